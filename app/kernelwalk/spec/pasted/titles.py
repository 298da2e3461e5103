"""What may stand around a matrix and be passed over: titles, headers and a variable's name."""

import re

from kernelwalk.spec.base import quoted
from kernelwalk.spec.numerals import looks_numeric

MOST_TITLES = 20
# "w =", "kernel:", "int k[3][3] =", or the head of a printed TensorFlow or Keras variable.
LABEL = re.compile(
    r"\s*+(?:<.{0,200}?(?:numpy|value)=|[^\W\d](?:[\w. '-]|\[\w{0,4}\]){0,60}(?::?=|:|<-))?\s*+"
)
_WORD = re.compile(r"[^\s,;|\"()\[\]]+")
_SIZE = re.compile(r"\d{1,4}( ?[x×] ?\d{1,4})+|(?<=[\w ]\()\[?\d{1,4}(, ?\d{1,4})+\]?(?=\))")
_LONGEST = 2000


class UnreadableError(Exception):
    pass


def outside(text: str) -> UnreadableError:
    if "..." in text or "…" in text:
        return UnreadableError("an ellipsis stands for rows that are missing. Print them all")
    return UnreadableError(
        f"{quoted(text.strip())} stands outside the matrix. Only numbers are read, so write "
        "any factor into each cell, as in 1/9"
    )


def without_label(line: str) -> str:
    return LABEL.sub("", line[:300], count=1) + line[300:]


def is_title(line: str, could_be_row: bool = False) -> bool:
    """Whether a line is words. Where it could be a row with a typing slip, it is no title."""
    line = line[:_LONGEST].strip(' \t",;|')
    words = _WORD.findall(_SIZE.sub("size", line))
    numbers = sum(map(looks_numeric, words))
    if not any(re.match(r"[#*_%/<]*[^\W\d]", word) for word in words) or numbers == len(words):
        return False
    if not numbers or line.endswith((":", "=")):
        return True
    values = [looks_numeric(word) for word in _WORD.findall(without_label(line))]
    assigned = "=" in line and 2 * sum(values) >= len(values)
    if 2 * numbers > len(words) or all(values) or assigned:
        return False
    return not could_be_row or bool(
        re.search(r"kernel|filter|layer|weight|input|matrix|table|figure|example", line, re.I)
    )
