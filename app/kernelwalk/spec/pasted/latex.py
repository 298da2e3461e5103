"""A LaTeX matrix or array, or the rows of one."""

import re
from typing import Any

from kernelwalk.spec.pasted.table import as_numbers
from kernelwalk.spec.pasted.titles import is_title, outside

_OPENING = re.compile(
    r"\\begin ?\{(\w{0,9}matrix\*?|array|tabular)\}(?:\[[lcr]\])?(?: ?\{[lcr| ]*+\})?"
)
_SPACING = re.compile(
    r"\\(?:begin|end)\{[\w*]{1,20}\}|\\(?:left|right)(?:\\?[()\[\]{}|.])?|\\[\[\](),;:! ]|[$~]"
    r"|\\(?:hline|(?:top|mid|bottom)rule|q?quad|displaystyle)|\\h?phantom\{[^{}]{0,9}\}"
)
_FONT = re.compile(r"\\(?:math|text)(?:bf|rm|it)?\{([^{}]{0,40})\}")
_BRACED = re.compile(r"\{([^{}]*+)\}")
_ROW_END = re.compile(r"\\\\(?:\[[\w.]{1,9}\])?|\\cr\b")


def recognises(text: str) -> bool:
    return "\\begin" in text or "\\\\" in text or bool(re.search(r"[\d}][ \t]*+&", text))


def read(text: str) -> list[Any]:
    if opening := _OPENING.search(text):
        body, _, after = text[opening.end() :].partition("\\end{" + opening[1] + "}")
        _refuse_factors(text[: opening.start()].rpartition("=")[2], after)
        text = body
    text = _FONT.sub(r"\1", text).replace("{,}", ",")
    if _ROW_END.search(text):
        text = _ROW_END.sub("\n", text.replace("\n", " "))
    lines = [line for line in _SPACING.sub("", text).split("\n") if line.strip()]
    if len(lines) > 1 and is_title(lines[0].replace("&", " "), could_be_row=True):
        del lines[0]
    return as_numbers([[_bare(cell.strip()) for cell in line.split("&")] for line in lines])


def _bare(cell: str) -> str:
    braced = _BRACED.fullmatch(cell) if cell.startswith("{") else None
    return braced[1].strip() if braced else cell


def _refuse_factors(before: str, after: str) -> None:
    """A factor, a sign, a power or a second matrix would change the numbers."""
    before, after = (_SPACING.sub("", part).strip(" \t\n.,;()[]") for part in (before, after))
    arithmetic = re.compile(r"[-\d^'\\]")
    if arithmetic.search(before) and ("\\" in before or not is_title(before.rpartition("\n")[2])):
        raise outside(before)
    if arithmetic.search(after):
        raise outside(after)
