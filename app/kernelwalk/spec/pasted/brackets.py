"""Arrays in brackets, as Python, NumPy, PyTorch, TensorFlow, JSON, MATLAB and C write them."""

import re
from itertools import islice
from typing import Any, TypeAlias

from kernelwalk.spec.numerals import read_rows
from kernelwalk.spec.pasted.cells import split_cells
from kernelwalk.spec.pasted.table import R_INDEX
from kernelwalk.spec.pasted.titles import (
    MOST_TITLES,
    UnreadableError,
    is_title,
    outside,
    without_label,
)

Layout: TypeAlias = "int | list[Layout]"
"""Row numbers, nested as the rows are."""

_CALL = re.compile(
    r"(?:[\w.]{0,30}?(?:array|matrix|tensor|constant|parameter|variable|float\d{0,2})\(\s*+)++",
    re.I,
)
_OPENING = re.compile(r"[\[({]\s*+(?!\d+ ?[x×])(?:[-+.\d\[({\"']|$)|\[(?!\d+ ?[x×])[^\]]*\d")
_KEYWORD = re.compile(
    r",\s*+(?:(?:dtype|device|requires_grad|grad_fn|shape|size|weak_type|name)\s*+=\s*+"
    r"(?:\([\d, ]*+\)|<\w++>|[\w.:'\"]++)|(?:np|numpy|torch|tf)\.\w++(?=\s*+\)))"
)
_AS_FLOAT = re.compile(r"\.(?:float|double)\(\)|\.astype\([\w.'\"]{0,9}float[\d'\"]{0,3}\)")
_SCALAR = re.compile(r"\b(?:np\.(?:float|u?int)\d{1,2}|tensor)\(([^()\[\]]{1,40})\)")
_BRACKET = re.compile(r"([\[\](){}])")
_CLOSES = {"[": "]", "(": ")", "{": "}"}
_DEEPEST = 10
# NumPy wraps a row at 75 characters, so a wrapped line is within one cell of that.
_WRAPPED_WIDTHS = range(58, 77)


def find(text: str) -> int | None:
    """Where an array in brackets begins, after any titles."""
    if R_INDEX.search(text) or not _BRACKET.search(text):
        return None
    for line in islice(re.finditer(r"\S.*", text), MOST_TITLES):
        rest = without_label(line[0])
        if _CALL.match(rest) or _OPENING.match(rest):
            return line.end() - len(rest)
        if "[[" in rest:
            raise outside(rest.partition("[")[0])
        if rest and not is_title(line[0]):
            break
    return None


def read(text: str) -> list[Any]:
    text = _SCALAR.sub(r"\1", _AS_FLOAT.sub("", text)).rstrip().removesuffix(">")
    calls = 0
    if call := _CALL.match(text):
        calls = call[0].count("(")
        text = "(" * calls + _KEYWORD.sub("", text[call.end() :])
    lines: list[str] = []
    layout = _layout(text, calls, lines)
    return _filled(layout, read_rows(split_cells(lines)))


def _filled(layout: Layout, rows: list[list[float]]) -> list[Any]:
    return rows[layout] if isinstance(layout, int) else [_filled(part, rows) for part in layout]


def _layout(text: str, calls: int, lines: list[str]) -> Layout:
    """Match the brackets, and add the text of each innermost row to `lines`."""
    pieces = _BRACKET.split(text)
    open_brackets: list[str] = []
    members: list[list[Layout]] = [[]]
    for between, bracket in zip(pieces[::2], pieces[1::2], strict=False):
        innermost = bracket not in _CLOSES and not members[-1]
        if not innermost and between.strip(" \t\n\u00a0,;"):
            raise outside(between)
        if bracket in _CLOSES:
            open_brackets.append(bracket)
            members.append([])
            if len(open_brackets) > _DEEPEST:
                raise UnreadableError("the brackets are nested too deeply")
            continue
        if not open_brackets or _CLOSES[open_brackets.pop()] != bracket:
            raise UnreadableError(f"a closing {bracket} has no opening bracket")
        inside, depth = members.pop(), len(open_brackets)
        if innermost:
            members[-1].append(_rows(between, lines, outermost=depth <= calls))
        else:
            members[-1].append(_only(inside) if depth < calls else inside)
    if open_brackets:
        raise UnreadableError("a bracket is never closed")
    if pieces[-1].strip(" \t\n,;.") or "..." in pieces[-1]:
        raise outside(pieces[-1])
    return _only(members[0])


def _only(members: list[Layout]) -> Layout:
    return members[0] if len(members) == 1 else members


def _rows(text: str, lines: list[str], outermost: bool) -> Layout:
    if "\n" in text:
        breaks_rows = ";" in text or (outermost and not _is_wrapped(text))
        text = text.replace("\n", ";" if breaks_rows else " ")
    first = len(lines)
    for row in text.split(";"):
        if row := row.strip().removesuffix(","):
            lines.append(row)
    if len(lines) == first:
        raise UnreadableError(f"row {first + 1} is empty")
    return first if len(lines) == first + 1 else list(range(first, len(lines)))


def _is_wrapped(text: str) -> bool:
    """Whether line breaks continue one row, as in Python, or start new ones, as in MATLAB."""
    *full, last = [line.rstrip() for line in text.split("\n") if line.strip()] or [""]
    if all(line.endswith(",") for line in full):
        return True
    widths = {len(line.split()) for line in full}
    if "," in text or len(widths) > 1 or any(len(line) not in _WRAPPED_WIDTHS for line in full):
        return False
    if len(last.split()) in widths:
        raise UnreadableError(
            "row 2, cell 1 could also continue row 1, as NumPy wraps long rows. End each row "
            "with a semicolon, or join the lines"
        )
    return len(last.split()) < min(widths)
