"""The cells of a pasted matrix as numbers: decimal commas, fractions, and no guessing."""

import math
import re
import unicodedata
from itertools import chain

_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{0,30})?")
_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
_NUMBER = re.compile(rf"([-+]?{_DECIMAL})f?(?:/([-+]?{_DECIMAL}))?")
_VULGAR = re.compile(r"([-+]?)([¼-¾⅐-⅞])")
_LATEX_FRACTION = re.compile(
    r"([-+]?)\\(?:[cdst]|nice)?frac ?(?:\{([^{}]*)\}|([0-9])) ?(?:\{([^{}]*)\}|([0-9]))"
)
_TIMES_TEN = re.compile(r" ?(?:[×x*·]|\\times|\\cdot) ?10\^(?:\{([-+]?[0-9]+)\}|([-+]?[0-9]+))$")
_THOUSANDS_SPACE = re.compile(r"(?<=[0-9])[\u00a0\u2009\u202f](?=[0-9]{3}(?![0-9]))")
_GROUPED_BY_COMMAS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?")
# What programs print in the place of a number.
_STAND_IN = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|true|false|#[\w/]+[!?]|#n/a", re.I)
_LONGEST = 60


class NotANumberError(Exception):
    pass


def looks_numeric(word: str) -> bool:
    """Whether a word was meant as a number, even one that will be refused."""
    word = word[:_LONGEST].replace(",", ".")
    return any(form.fullmatch(word) for form in (_NUMBER, _VULGAR, _LATEX_FRACTION, _STAND_IN))


def at_cell(row: int, column: int, cell: str, fault: str) -> NotANumberError:
    shown = "".join(c if c.isprintable() else " " for c in cell[:30])
    what = f"is “{shown}”, {fault}" if cell else "is empty. Write 0 for a zero"
    return NotANumberError(f"row {row + 1}, cell {column + 1} {what}")


def read_rows(rows: list[list[str]], comma_is_decimal: bool = False) -> list[list[float]]:
    """Each cell as a number. What a comma means is settled by all cells together."""
    distinct = list(dict.fromkeys(chain.from_iterable(rows)))
    marks = _marks(distinct, comma_is_decimal)
    known: dict[str, float] = {}
    for cell in distinct:
        try:
            known[cell] = _read(cell, marks)
        except NotANumberError as error:
            row = next(n for n, cells in enumerate(rows) if cell in cells)
            raise at_cell(row, rows[row].index(cell), cell, str(error)) from None
    return [[known[cell] for cell in row] for row in rows]


def read_one(cell: str) -> float:
    return _read(cell, _marks([cell], comma_is_decimal=False))


def _marks(cells: list[str], comma_is_decimal: bool) -> str:
    """The marks that numbers use, in order: `,` alone, `,.` as in 1,250.75, `.,` as in 1.250,75.

    Empty where the cells leave it open.
    """
    commas = [cell for cell in cells if "," in cell]
    if not commas:
        return ",."
    if any("." in cell and _GROUPED_BY_POINTS.fullmatch(cell) for cell in commas):
        return ".,"
    if not all(map(_GROUPED_BY_COMMAS.fullmatch, commas)):
        return ","
    if any("." in cell and not _GROUPED_BY_POINTS.fullmatch(cell) for cell in cells):
        return ",."
    return "," if comma_is_decimal else ""


def _read(cell: str, marks: str) -> float:
    if len(cell) > _LONGEST:
        raise NotANumberError("which is too long for a number")
    cell = _with_point(cell, marks)
    if _PLAIN.fullmatch(cell):
        return float(cell)
    if vulgar := _VULGAR.fullmatch(cell):
        return unicodedata.numeric(vulgar[2]) * (-1 if vulgar[1] == "-" else 1)
    if match := _NUMBER.fullmatch(cell) or _NUMBER.fullmatch(_respelled(cell)):
        return _quotient(match[1], match[2] or "1")
    if any(dots in cell for dots in ("...", "…", "dots")):
        raise NotANumberError("an ellipsis for numbers that are missing. Print them all")
    raise NotANumberError("which is not a finite number")


def _respelled(cell: str) -> str:
    """Typeset forms as typed ones."""
    cell = re.sub(r"^([-+]) ", r"\1", _THOUSANDS_SPACE.sub("", cell))
    if fraction := _LATEX_FRACTION.fullmatch(cell):
        sign, top, bottom = fraction[1], fraction[2] or fraction[3], fraction[4] or fraction[5]
        return f"{sign}{(top or '').strip()}/{(bottom or '').strip()}".removeprefix("--")
    return _TIMES_TEN.sub(lambda power: f"e{power[1] or power[2]}", cell)


def _quotient(top: str, bottom: str) -> float:
    if float(bottom) == 0:
        raise NotANumberError("a division by zero")
    value = float(top) / float(bottom)
    underflow = value == 0 and re.match(r"[^eE]*[1-9]", top)
    inexact = top.lstrip("+-").isdigit() and int(top) != float(top)
    if not math.isfinite(value) or underflow or inexact:
        raise NotANumberError("which a 64-bit float cannot hold")
    return value


def _with_point(cell: str, marks: str) -> str:
    if not marks and "," in cell:
        raise NotANumberError(
            "where the comma could mark decimals or thousands. For a decimal, use a point. "
            f"Otherwise write {cell.replace(',', '')}"
        )
    if marks in ("", ",."):
        return cell.replace(",", "")
    if marks == ".," and _GROUPED_BY_POINTS.fullmatch(cell):
        cell = cell.replace(".", "")
    elif "." in cell and _NUMBER.fullmatch(cell):
        raise NotANumberError("but other cells have decimal commas. Use one kind")
    return cell.replace(",", ".")
