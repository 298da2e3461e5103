"""Rows of cells without brackets: typed, or from a spreadsheet, a CSV file, Markdown or pandas."""

import re
from typing import Any

from kernelwalk.spec.numerals import looks_numeric, read_rows
from kernelwalk.spec.pasted.cells import Rows, separator_of, split_cells
from kernelwalk.spec.pasted.titles import MOST_TITLES, UnreadableError, is_title, without_label

_RULE = re.compile(r"^(?:(?=.*?(?:--|==|\|))[-:|+= \t]++|sep=.)$", re.M)
_BLANK = ' \t\u00a0,;|"'
# R heads its columns [,1] and its rows [1,].
R_INDEX = re.compile(r"\[(?:,\d+|\d+,)\]")


def read(text: str) -> list[Any]:
    return as_numbers(*read_cells(text))


def as_numbers(rows: Rows, comma_is_decimal: bool = False) -> list[Any]:
    if not any(rows):
        raise UnreadableError("the text holds no numbers")
    numbers = read_rows(rows, comma_is_decimal)
    return numbers[0] if len(numbers) == 1 else numbers


def read_cells(text: str) -> tuple[Rows, bool]:
    """The cells of each row, and whether their separator implies decimal commas."""
    header, lines = after_titles(_RULE.sub("", R_INDEX.sub("", text)).split("\n"))
    if not lines:
        return [], False
    if without_label(lines[0]) != lines[0].lstrip():  # an indent alone can be an empty cell
        lines[0] = without_label(lines[0])
    separator = _sheet_separator(header, lines)
    if separator == "|":
        lines = [line.strip().removeprefix("|").removesuffix("|") for line in lines]
    if separator is None or (separator == "|" and not any("|" in line for line in lines)):
        separator = None
        lines = [row for row in ";".join(lines).split(";") if row.strip(_BLANK)]
    if not lines:
        return [], False
    rows = split_cells(lines, separator)
    return _without_margins(_without_index(header, lines[0], rows)), separator == ";"


def after_titles(all_lines: list[str]) -> tuple[str, list[str]]:
    """The last title or header, if any, and the lines of numbers."""
    filled = [n for n, line in enumerate(all_lines) if line.strip(_BLANK).strip()]
    lines = [all_lines[n] for n in filled]
    header, count = "", 0
    while count < min(len(lines) - 1, MOST_TITLES):
        line, last = lines[count], lines[-1]
        set_apart = filled[count + 1] > filled[count] + 1 and filled[-1] == filled[-2] + 1
        units = header and not line.strip(_BLANK + "-")
        if not units and not is_title(line, not set_apart and _could_be_row(line, last)):
            break
        header, count = line, count + 1
    return header, lines[count:]


def _could_be_row(line: str, row: str) -> bool:
    line, row = line[:2000].strip(_BLANK), row[:2000].strip(_BLANK)
    separator = next((mark for mark in "|;" if mark in row), None) or separator_of([row])
    if separator != " ":
        return any(looks_numeric(cell.strip(_BLANK)) for cell in line.split(separator))
    width = len(row.split())
    return width in (len(line.split()), line.count(",") + 1) or not line[:1].isalpha()


def _sheet_separator(header: str, lines: list[str]) -> str | None:
    """A bar or a semicolon that separates cells. On a single line, semicolons separate rows."""
    if "|" in lines[0]:
        return "|"
    inner = any(";" in line.rstrip("; \t") for line in lines)
    return ";" if inner and (len(lines) > 1 or ";" in header.strip(_BLANK)) else None


def _without_index(header: str, first_line: str, rows: Rows) -> Rows:
    """pandas numbers the rows from 0, under a header whose corner is empty."""

    def counts(cells: list[str]) -> bool:
        return all(cell == str(n) for n, cell in enumerate(cells))

    body = rows
    if not header and len(rows) > 2 and first_line[0] in " \t,;":
        names = [cell for cell in rows[0] if cell]
        if len(names) == len(rows[1]) - 1 and counts(names):
            header, body = first_line, rows[1:]
    aligned = header[:1] == " " and len(header) == len(first_line)
    named = len(re.findall(r"[^\s,;]+", header)) == len(body[0]) - 1 > 0
    if named and (aligned or header[0] in "\t,;") and counts([row[0] for row in body]):
        return [row[1:] for row in body]
    return rows


def _without_margins(rows: Rows) -> Rows:
    """Columns at either edge that are empty in every row are no cells."""
    used = {n for row in rows for n, cell in enumerate(row) if cell}
    first, end = min(used, default=0), max(used, default=0) + 1
    return [row[first:end] for row in rows]
