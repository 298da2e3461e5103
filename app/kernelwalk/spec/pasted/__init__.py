"""Matrices as people type or paste them. The text is only ever read, never evaluated."""

import re
from itertools import islice
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import FULL_WIDTH, quoted
from kernelwalk.spec.numerals import NotANumberError, read_one
from kernelwalk.spec.pasted import brackets, latex, matlab, table
from kernelwalk.spec.pasted.titles import UnreadableError

_PLAIN = FULL_WIDTH | str.maketrans(
    dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060", "")
    | dict.fromkeys("−–—‐‑‒", "-")
    | dict.fromkeys("⁄∕", "/")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("⎡⎢⎣⎤⎥⎦⎛⎜⎝⎞⎟⎠", " ")
)
# A comment needs its space, and after a number a word too: #N/A and 50 % are faulty cells.
_COMMENT = re.compile(r"^[ \t]*+(?:#|%|//){1,6} .*|(?<=[ \t,;\]])(?:#|%|//) [^\W\d].*", re.M)
_FENCE_OR_PROMPT = re.compile(r"```(?:[a-z]{1,12}$)?|^(?:>>>?|(?:In |Out)\[\d+\]:)", re.M)
_SPACED_SLASH = re.compile(r"(?<=\d) ?/ ?(?=\d)")
_CELL = re.compile(r"[^\s,;]+")


class FileText(str):
    """Text that came as a file, which may be as long as the array in it needs."""


def plain_text(text: str, field: str) -> str:
    """Without typography, comments and prompts. Refuses a text past the limits."""
    if isinstance(text, FileText):
        limits.CELLS.check(
            sum(1 for _ in islice(_CELL.finditer(text), limits.CELLS.most + 1)), field
        )
        most_rows = limits.FILE_ROWS
    else:
        limits.PASTED_TEXT.check(len(text), field)
        most_rows = limits.PASTED_ROWS
    text = "\n".join(text.translate(_PLAIN).splitlines())
    most_rows.check(_rows_in(text), field)
    text = _COMMENT.sub("", _FENCE_OR_PROMPT.sub("", text)).replace("`", "")
    return _SPACED_SLASH.sub("/", text)


def read_matrix(text: str, field: str) -> list[Any]:
    """The numbers in `text` as nested lists, which the caller checks for raggedness."""
    text = plain_text(text, field)
    try:
        if latex.recognises(text):
            return latex.read(text)
        if matlab.recognises(text):
            return matlab.read(text)
        if (start := brackets.find(text)) is not None:
            return brackets.read(text[start:])
        return table.read(text)
    except (UnreadableError, NotANumberError) as error:
        raise InputError(field, f"{field}: {error}.") from None


def read_number(text: str, field: str) -> float:
    """What was typed into one cell."""
    limits.PASTED_TEXT.check(len(text), field)
    cell = _SPACED_SLASH.sub("/", text.translate(_PLAIN).strip())
    try:
        return read_one(cell)
    except NotANumberError as error:
        raise InputError(field, f"You typed {quoted(cell)}, {error}.") from None


def _rows_in(text: str) -> int:
    """About how many. A row costs far more to read than a cell does."""
    lines, brackets = text.split("\n"), sum(map(text.count, "[({"))
    if brackets:
        return len(lines) + brackets + text.count(";")
    return len(lines) + max(line.count(";") for line in lines)
