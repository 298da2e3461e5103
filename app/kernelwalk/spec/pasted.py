"""Matrices as people type or paste them. The text is only ever read, never evaluated."""

import csv
import re
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import quoted
from kernelwalk.spec.numerals import NotANumberError, looks_numeric, read_rows

Rows = list[list[str]]

_PLAIN = str.maketrans(
    {"\ufeff": "", "\u200b": "", "⁄": "/", "，": ",", "“": '"', "”": '"'}
    | dict.fromkeys("−–—‐‑－", "-")
)
_LATEX_MATRIX = re.compile(r"\\begin\{(\w*matrix\*?|array|tabular)\}(\{[lcr| ]*\}|\[[lcr]\])?")
_LATEX_NOISE = re.compile(
    r"\\(begin|end)\{[\w*]{1,20}\}|\\(left|right)(\\?[()\[\]{}|.])?|\\[\[\](),;:! ]|\$"
    r"|\\(hline|quad|displaystyle)|\\phantom\{[^{}]{0,9}\}"
)
_LATEX_FRACTION = re.compile(
    r"\\[dt]?frac\s*(?:\{([^{}]{1,40})\}|(\d))\s*(?:\{([^{}]{1,40})\}|(\d))"
)
_ASSIGNMENT = re.compile(r"\A\s*(?:>>>? |Out\[\d+\]:)?\s*(?:[^\W\d][\w. ]{0,40}=)?\s*")
_CALL = re.compile(r"(?:[\w.]{0,20}(?:array|matrix|tensor|constant|parameter)\w{0,9}\(\s*)+", re.I)
_KEYWORD = re.compile(
    r",\s*(?:(?:dtype|device|requires_grad|grad_fn|shape|size)\s*=\s*"
    r"(?:\([\d, ]*\)|<\w+>|[\w.:'\"]+)|(?:np|numpy|torch|tf)\.\w+)"
)
_TOKEN = re.compile(r"[\[\](){},;\n]|[^\s\[\](){},;]+")
_MATLAB_SCALE = re.compile(r"1\.0+e([-+]\d{1,3}) \*")
_MATLAB_COLUMNS = re.compile(r"Columns? \d+( (through|and) \d+)?:?")


class _UnreadableError(Exception):
    pass


def read_matrix(text: str, field: str) -> list[Any]:
    """The numbers in `text` as nested lists, which the caller checks for raggedness."""
    limits.PASTED_TEXT.check(len(text), field)
    text = "\n".join(line.rstrip() for line in text.translate(_PLAIN).splitlines())
    try:
        if "..." in text or "…" in text or ("dots" in text and "\\" in text):
            raise _UnreadableError(
                "an ellipsis stands for numbers that are missing. Print them all"
            )
        if "\\begin" in text or "\\\\" in text or re.search(r"\d\s?&", text):
            return _numbers(_latex_rows(text))
        text = re.sub(r"(?<=\d) ?/ ?(?=\d)", "/", text)
        if (start := _find_brackets(text)) is not None:
            return _bracketed(text[start:])
        return _table(_ASSIGNMENT.sub("", text) if "\n" not in text else text)
    except (_UnreadableError, NotANumberError, csv.Error) as error:
        raise InputError(field, f"{field}: {error}.") from None


def _numbers(rows: Rows, comma_is_decimal: bool = False) -> list[Any]:
    if not rows:
        raise _UnreadableError("the text holds no numbers")
    numbers = read_rows(rows, comma_is_decimal)
    return numbers[0] if len(numbers) == 1 else numbers


def _outside(text: str) -> _UnreadableError:
    return _UnreadableError(
        f"{quoted(text.strip())} stands outside the matrix. Nothing is evaluated: write any "
        "factor into the cells, as in 1/9"
    )


def _latex_rows(text: str) -> Rows:
    text = _LATEX_FRACTION.sub(lambda m: f"{m[1] or m[2]}/{m[3] or m[4]}", text)
    if opening := _LATEX_MATRIX.search(text):
        body, _, after = text[opening.end() :].partition("\\end{" + opening[1] + "}")
        before = text[: opening.start()].rpartition("=")[2]
        for rest in (before.rstrip().rpartition("\n")[2], after):
            rest = _LATEX_NOISE.sub("", rest).strip(" \n.,;()[]")
            if re.search(r"[-\d^'\\]", rest):
                raise _outside(rest)
        text = body
    rows = [
        [_LATEX_NOISE.sub("", cell).replace("{,}", ",").strip(" \t\n{}") for cell in row.split("&")]
        for row in re.split(
            r"\\\\(?:\[\w{1,9}\])?|\\cr\b" if "\\\\" in text else r"\n|\\cr\b", text
        )
    ]
    return [row for row in rows if any(row)]


def _find_brackets(text: str) -> int | None:
    """Where a bracketed array begins, after any title lines."""
    offset = 0
    for line in text.split("\n"):
        rest = line[_ASSIGNMENT.match(line).end() :] if line.strip() else ""  # type: ignore[union-attr]
        if _CALL.match(rest) or re.match(r"[\[({]\s*([-+.\d\[({]|$)", rest):
            return offset + len(line) - len(rest)
        if re.match(r"[^\[]{0,60}?\[[-+.\d\[ ]", rest) and not re.search(r"\[\d+ ?[x×]", rest):
            label, _, _ = rest.partition("[")
            if label.rstrip().endswith(":"):
                return offset + len(line) - len(rest) + len(label)
            raise _outside(label)
        if any(map(looks_numeric, re.split(r"[\s,;]+", rest)[:1])):
            return None
        offset += len(line) + 1
    return None


def _bracketed(text: str) -> list[Any]:
    """Python, NumPy, PyTorch, TensorFlow, MATLAB and C arrays."""
    if call := _CALL.match(text):
        text = "(" * call[0].count("(") + _KEYWORD.sub("", text[call.end() :])
    text = re.sub(
        r"(np\.\w{1,9})\(([^()]{1,40})\)",
        r"\2",
        re.sub(r"[#%].*", "", text) if "# " in text or "% " in text else text,
    )
    wrappers = call[0].count("(") if call else 0
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token in "[({":
            stack.append([])
            if len(stack) > 10:
                raise _UnreadableError("the brackets are nested too deeply")
        elif token in "])}":
            if len(stack) == 1:
                raise _UnreadableError(f"a closing {token} has no opening bracket")
            closed = stack.pop()
            stack[-1].append(closed)
        else:
            stack[-1].append(token)
    if len(stack) > 1:
        raise _UnreadableError("a bracket is never closed")
    top = stack[0]
    for _ in range(wrappers):
        top = _only_lists(top)[0] if len(_only_lists(top)) == 1 else top
    lists = _only_lists(top)
    rows: Rows = []
    nested = _split_rows(lists[0] if len(lists) == 1 else lists, rows, outermost=True)
    for row, numbers in zip(rows, read_rows(rows), strict=True):
        row[:] = numbers  # type: ignore[assignment]
    return nested


def _only_lists(items: list[Any]) -> list[Any]:
    words = [item for item in items if isinstance(item, str) and item not in ",;\n"]
    if words:
        raise _outside(" ".join(words[:5]))
    return [item for item in items if isinstance(item, list)]


def _split_rows(items: list[Any], rows: Rows, outermost: bool = False) -> list[Any]:
    """Drop the separators from one bracket's tokens, and note each innermost row in `rows`."""
    if any(isinstance(item, list) for item in items):
        return [_split_rows(inner, rows) for inner in _only_lists(items)]
    text = " ".join(items).strip()
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    # NumPy wraps one long row over lines, where MATLAB would start a new row.
    lengths = [len(line.split()) for line in lines]
    wrapped = not outermost or all(line.endswith(",") for line in lines[:-1])
    wrapped |= len(set(lengths)) > 1 and lengths[0] >= 6 and set(lengths[:-1]) == {lengths[0]}
    parts = re.split(r"[;\n]" if ";" in text or not wrapped else ";", text)
    found = [_cells(part.strip().removesuffix(",")) for part in parts if part.strip()]
    rows.extend(found)
    return found[0] if len(found) == 1 else found


def _cells(line: str) -> list[str]:
    return re.split(r"\s*,\s*|\s+", " ".join(line.split()))


def _table(text: str) -> list[Any]:
    """Rows of cells: typed, from a spreadsheet, or printed by MATLAB."""
    lines = [line for line in text.split("\n") if not re.fullmatch(r"[\s,;\"]*|[-:|+= ]{3,}", line)]
    while len(lines) > 1 and _is_title(lines[0], lines[-1], text):
        del lines[0]
    if lines:
        lines[0] = re.sub(r"\A\s*[^\W\d][\w.]{0,40} ?=", "", lines[0])
    exponent = ""
    if lines and (scale := _MATLAB_SCALE.fullmatch(lines[0].strip())):
        exponent, lines = f"e{scale[1]}", lines[1:]
    lines = _join_column_blocks(lines)
    rows, comma_is_decimal = _split_cells(lines)
    rows = [[cell.strip() + exponent for cell in row] for row in rows]
    # A sheet's empty margins are no cells.
    width = max((n for row in rows for n, cell in enumerate(row, 1) if cell), default=0)
    margin = min((n for row in rows for n, cell in enumerate(row) if cell), default=0)
    return _numbers([row[margin:width] for row in rows], comma_is_decimal)


def _is_title(line: str, sample_row: str, text: str) -> bool:
    """A line of words. One that could be a row with a typing slip is no title."""
    bare = line.strip(' \t",;|')
    if (
        _MATLAB_COLUMNS.fullmatch(bare)
        or _MATLAB_SCALE.fullmatch(bare)
        or re.search(r"=\s*[-+.\d]+[\s,;]", bare)
    ):
        return False
    if bare.startswith(("#", "%", "//")) or bare.endswith((":", "=")):
        return True
    words = re.split(r"[\s,;|\"]+", bare)
    numeric = sum(map(looks_numeric, words))
    if not numeric:
        return any(re.match(r"[^\W\d]", word) for word in words)
    if not re.search(r"[^\W\d]{3}", bare) or numeric == len(words):
        return False
    row = sample_row.strip(' \t",;|')
    separator = next((s for s in "\t;|," if s in row), None)
    if separator and separator not in bare:
        return True
    set_apart = f"{line}\n\n" in text and f"\n\n{sample_row}" not in text
    return not looks_numeric(words[0]) and (
        set_apart or numeric + 1 < len(words) or len(words) != len(re.split(r"[\s,;|]+", row))
    )


def _join_column_blocks(lines: list[str]) -> list[str]:
    """MATLAB prints a wide matrix in blocks headed "Columns 1 through 7"."""
    if not lines or not _MATLAB_COLUMNS.fullmatch(lines[0].strip()):
        return lines
    blocks: Rows = []
    for line in lines:
        if _MATLAB_COLUMNS.fullmatch(line.strip()):
            blocks.append([])
        else:
            blocks[-1].append(line)
    if len({len(block) for block in blocks}) > 1:
        raise _UnreadableError("the blocks of columns have different numbers of rows")
    return [" ".join(parts) for parts in zip(*blocks, strict=True)]


def _split_cells(lines: list[str]) -> tuple[Rows, bool]:
    """The cells of each row, and whether the separator implies decimal commas."""
    text = "\n".join(line.rstrip(";") for line in lines)
    spaced = re.search(r"[\d.],? +[-+.\d]", text)
    if "|" in text:
        return [line.strip().strip("|").split("|") for line in lines], False
    if ";" in text and len(lines) > 1 and not spaced:
        return list(csv.reader(lines, delimiter=";")), True
    if ";" in text or all(line.endswith(";") for line in lines):
        lines = [part for part in re.split(r"[;\n]", text) if part.strip()]
    if "\t" in text and not spaced and not re.search(r",\t", text):
        return list(csv.reader(lines, delimiter="\t")), False
    if '"' in text and not spaced:
        return list(csv.reader(lines, skipinitialspace=True)), False
    if (
        re.search(r"\d +[-+]?\d", text)
        and re.search(r"\d,\d", text)
        and not re.search(r",\s|\s,", text)
    ):
        return [line.split() for line in lines], False
    return [_cells(line) for line in lines], False
