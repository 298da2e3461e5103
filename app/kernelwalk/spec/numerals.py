"""The cells of a pasted matrix as numbers: decimal commas, fractions, and no guessing."""

import math
import re
import unicodedata

_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
_NUMBER = re.compile(rf"([-+]?{_DECIMAL})f?(?:/({_DECIMAL}))?")
_VULGAR = re.compile(r"([-+]?)([¼-¾⅐-⅞])")
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?"),
    ".": re.compile(r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?"),
}
_LONGEST = 60


class NotANumberError(Exception):
    pass


def looks_numeric(word: str) -> bool:
    """Whether a word was meant as a number, even one that will be refused."""
    word = word.strip('"')[:_LONGEST].replace(",", ".")
    not_finite = word.lower().lstrip("+-") in ("nan", "inf", "infinity")
    return bool(not_finite or _NUMBER.fullmatch(word) or _VULGAR.fullmatch(word))


def read_rows(rows: list[list[str]], comma_is_decimal: bool = False) -> list[list[float]]:
    """Each cell as a number. What a comma means is settled by all cells together."""
    distinct = {cell for row in rows for cell in row}
    commas = [cell for cell in distinct if "," in cell]
    decimal = None
    if any(not _GROUPED[","].fullmatch(cell) for cell in commas):
        decimal = ","
    elif any("." in cell and not _GROUPED["."].fullmatch(cell) for cell in distinct):
        decimal = "."
    elif commas and comma_is_decimal:
        decimal = ","
    elif not commas:
        decimal = "."
    known: dict[str, float] = {}
    for r, row in enumerate(rows, start=1):
        for c, cell in enumerate(row, start=1):
            if cell not in known:
                try:
                    known[cell] = _read(cell, decimal)
                except NotANumberError as error:
                    shown = "".join(filter(str.isprintable, cell[:30]))
                    what = f"is “{shown}”, {error}" if cell else "is empty. Write 0 for a zero"
                    raise NotANumberError(f"row {r}, cell {c} {what}") from None
    return [[known[cell] for cell in row] for row in rows]


def _read(cell: str, decimal: str | None) -> float:
    if len(cell) > _LONGEST:
        raise NotANumberError("which is too long for a number")
    if "," in cell or (decimal == "," and "." in cell):
        cell = _with_point(cell, decimal)
    if vulgar := _VULGAR.fullmatch(cell):
        return unicodedata.numeric(vulgar[2]) * (-1 if vulgar[1] == "-" else 1)
    if not (match := _NUMBER.fullmatch(cell)):
        raise NotANumberError("which is not a finite number")
    if re.fullmatch(r"[-+]?0[0-9]+", cell) and int(cell):
        raise NotANumberError("which looks like the end of a number split at a comma")
    if cell == "000":
        raise NotANumberError("which looks like thousands: leave out their separator")
    value, divisor = float(match[1]), float(match[2] or 1)
    if divisor == 0:
        raise NotANumberError("a division by zero")
    value /= divisor
    underflow = value == 0 and re.match(r"[^eE/]*[1-9]", cell)
    inexact = cell.lstrip("+-").isdigit() and int(cell) != value
    if not math.isfinite(value) or underflow or inexact:
        raise NotANumberError("which a 64-bit float cannot hold")
    return value


def _with_point(cell: str, decimal: str | None) -> str:
    if decimal is None:
        raise NotANumberError(
            f"where the comma could mark decimals or thousands. Write {cell.replace(',', '.')} "
            f"or {cell.replace(',', '')}"
        )
    if decimal == ".":
        return cell.replace(",", "")
    if "." in cell and not ("," in cell and _GROUPED["."].fullmatch(cell)):
        raise NotANumberError("but other cells have decimal commas. Use one kind")
    return cell.replace(".", "").replace(",", ".")
