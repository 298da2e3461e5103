"""From lines to cells: which separator the text uses, and what that makes of its commas."""

import csv
import re

from kernelwalk.spec.numerals import at_cell
from kernelwalk.spec.pasted.titles import UnreadableError

Rows = list[list[str]]

_TIGHT_COMMA = re.compile(r"\d,\d")
_LOOSE_COMMA = re.compile(r",[ \t]|[ \t],")
_SPACE_BETWEEN_NUMBERS = re.compile(r"\d[ \t]++[-+]?\d")
_SPLIT_NUMBER = re.compile(r"[-+]?[0-9]{1,9},0[0-9]{1,9}(?![0-9.])")


def split_cells(lines: list[str], separator: str | None = None) -> Rows:
    separator = separator or separator_of(lines)
    if separator == " ":
        rows = [line.split() for line in lines]
    elif any('"' in line for line in lines):
        rows = _unquoted(lines, separator)
    else:
        # One row may have commas where the next has spaces.
        rows = [
            line.split() if separator == "," and "," not in line else line.split(separator)
            for line in lines
        ]
        if separator == ",":
            _refuse_split_numbers(lines)
    if separator == " " and len(rows) == 1:
        _refuse_joined_rows(rows[0])
    return [[cell.strip().strip("\"'").strip() for cell in row] for row in rows]


def separator_of(lines: list[str]) -> str:
    """A tab, a comma, or a space for any run of white space."""
    text = "\n".join([line.strip() for line in lines])
    if "\t" in text and ",\t" not in text:
        typed = _SPACE_BETWEEN_NUMBERS.search(text.replace("\t", "|"))
        if not typed or len({line.count("\t") for line in lines}) == 1:
            return "\t"
    if "," not in text:
        return " "
    if _LOOSE_COMMA.search(text) or not _SPACE_BETWEEN_NUMBERS.search(text):
        return ","
    # Spaces and commas both: the commas are in the numbers if the spaces make even rows.
    return " " if len({len(line.split()) for line in lines}) == 1 else ","


def _unquoted(lines: list[str], separator: str) -> Rows:
    for number, line in enumerate(lines, start=1):
        if line.count('"') % 2:
            raise UnreadableError(f"row {number} has a quotation mark that is never closed")
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell of enormous length
        rows = []
    if len(rows) != len(lines):
        raise UnreadableError("the quotation marks do not enclose single cells")
    return rows


def _refuse_split_numbers(lines: list[str]) -> None:
    """Commas that separate cells cannot also mark thousands (1,000) or decimals (0,5, 2)."""
    fault = "where the comma could separate cells or belong to one number. Use points for decimals"
    text = "\n".join(lines)
    if re.search(r"\d,0\d", text) and (split := _SPLIT_NUMBER.search(text)):
        before = text[: split.start()]
        column = before.rpartition("\n")[2].count(",")
        raise at_cell(before.count("\n"), column, split[0], fault + ", and no mark for thousands")
    if ", " not in text or "." in text or not _TIGHT_COMMA.search(text):
        return
    rows = [line.strip().removesuffix(",").split(", ") for line in lines]
    even = len(rows[0]) > 1 and len(set(map(len, rows))) == 1
    if even and all(cell.count(",") < 2 for row in rows for cell in row):
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                if _TIGHT_COMMA.search(cell):
                    raise at_cell(r, c, cell, fault)


def _refuse_joined_rows(row: list[str]) -> None:
    """A one-line field turns line breaks into spaces, so 1,2 3,4 may have been two rows."""
    if len(row) > 1 and all("," in cell for cell in row):
        fault = "which could be a decimal or a row. Use points for decimals, or ; between rows"
        raise at_cell(0, 0, row[0], fault)
