"""What MATLAB and Octave print: a common scale factor, blocks of columns, and pages."""

import re
from typing import Any

from kernelwalk.spec.numerals import read_rows
from kernelwalk.spec.pasted.cells import Rows
from kernelwalk.spec.pasted.table import as_numbers, read_cells
from kernelwalk.spec.pasted.titles import UnreadableError, is_title, outside

_SCALE = re.compile(r"^ *+1\.0++e([-+]\d{1,3}) +\* *+$", re.M)
_COLUMNS = re.compile(r"^ *+Columns? \d++(?: (?:through|and) \d++)?:? *+$", re.M)
_PAGE = re.compile(r"^ *+\w*+\(:, ?:, ?\d++\) =", re.M)
_MOST_BLOCKS = 2000


def recognises(text: str) -> bool:
    return any(form.search(text) for form in (_SCALE, _COLUMNS, _PAGE))


def read(text: str) -> list[Any]:
    if len(_PAGE.findall(text)) + len(_COLUMNS.findall(text)) > _MOST_BLOCKS:
        raise UnreadableError(f"the text has over {_MOST_BLOCKS:,} blocks. Send it in brackets")
    if _PAGE.search(text):
        return [read_rows(_page(page)) for page in _after_heading(_PAGE.split(text))]
    return as_numbers(_page(text))


def _after_heading(parts: list[str]) -> list[str]:
    heading = parts[0].strip()
    if heading and not is_title(heading):
        raise outside(heading)
    return parts[1:]


def _page(text: str) -> Rows:
    exponent = ""
    if _SCALE.search(text):
        power, text = _after_heading(_SCALE.split(text, maxsplit=1))
        exponent = f"e{power}"
    parts = _after_heading(_COLUMNS.split(text)) if _COLUMNS.search(text) else [text]
    blocks = [read_cells(part)[0] for part in parts]
    if len(set(map(len, blocks))) > 1:
        raise UnreadableError("the blocks of columns have different numbers of rows")
    rows = zip(*blocks, strict=True)
    return [[cell + exponent for piece in row for cell in piece] for row in rows]
