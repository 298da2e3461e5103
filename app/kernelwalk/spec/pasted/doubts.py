"""Tables that can be read in two ways, of which `read_matrix` takes the first."""

import re
from typing import NamedTuple

from kernelwalk.spec.pasted.table import after_titles

_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+(,[0-9]+(e[-+]?[0-9]+)?)?", re.I)
_BELOW_ONE = re.compile(r"-?0,[0-9]*[1-9]")


class Doubt(NamedTuple):
    why: str
    first: str
    """The first reading, in a few words."""
    second: str
    text: str
    """A text that has the second reading only."""


def doubt_in(text: str) -> Doubt | None:
    """`text` has been through `plain_text`."""
    header, lines = after_titles(text.split("\n"))
    lines = [line.strip() for line in lines]
    if len(lines) < 2:
        return None
    if "," not in header.strip(",") and _is_decimal_column(lines):
        comma = next(line for line in lines if "," in line)
        why = f"the comma in “{comma[:20]}” could separate two columns or mark a decimal"
        return Doubt(
            why, "two columns", "one column of decimals", "\n".join(lines).replace(",", ".")
        )
    if _is_pandas_header(lines) and not re.search(r"[,;\t]", header.strip(",;\t")):
        why = f"the first row, “{lines[0][:20]}”, could be data or the header that pandas writes"
        return Doubt(why, "a first row of data", "a header", "\n".join(lines[1:]))
    return None


def _is_decimal_column(lines: list[str]) -> bool:
    if not all(map(_DECIMAL_COMMA.fullmatch, lines)) or not any("," in line for line in lines):
        return False
    # Two rows are a 2 × 2 matrix, unless its first column would be all zeros.
    return len(lines) > 2 or all(map(_BELOW_ONE.fullmatch, lines))


def _is_pandas_header(lines: list[str]) -> bool:
    """A frame without names heads its columns 0, 1, 2…, and writes each float with a point."""
    names = re.split(r"[,;\t]", lines[0])
    if names != [str(n) for n in range(len(names))]:
        return False
    cells = re.split(r"[,;\t]", lines[1])
    if len(cells) != len(names):
        return False
    if all("." in line for line in lines[1:]):
        return True
    counts_on = cells == [str(len(names) + n) for n in range(len(names))]
    return len(names) > 1 and len(lines) > 2 and not counts_on
