"""A list of figures in one file: a CSV table, or JSON."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kernelwalk.api.figure import format_of
from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.figures.export import check_export
from kernelwalk.figures.options import Format
from kernelwalk.figures.subjects import AnyFigure, parse_figure
from kernelwalk.networks.spec import with_local_model
from kernelwalk.spec.base import FULL_WIDTH, as_name, quoted
from kernelwalk.spec.files import decode

BatchRow = tuple[str, dict[str, Any]]
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "description"}


class BatchFigure(NamedTuple):
    place: str
    """Where the batch file has it."""
    file: Path
    format: Format
    spec: AnyFigure


def _table_rows(text: str) -> Iterator[BatchRow]:
    """The header is the first row with a cell that says `file`, so a title does no harm."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header = next((row for row in reader if "file" in map(as_name, row)), None)
        if header is not None:
            break
    else:
        raise InputError("file", "No header row names a column “file”, as in: file,input,kernel")
    names = [as_name(name) for name in header]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError("file", f"The header names the column {quoted(repeated[0])} twice.")
    for row in reader:
        cells = {n: cell.strip() for n, cell in enumerate(row) if cell.strip()}
        place = f"line {reader.line_num}"
        if not cells or row == header or row[0].startswith("#"):
            continue
        for n, cell in cells.items():
            if n >= len(names) or not names[n]:
                advice = f"Quote any cell that holds “{delimiter}”."
                raise InputError("file", f"{place}: {quoted(cell)} has no column. {advice}")
        fields = {names[n]: cell for n, cell in cells.items() if names[n] not in _REMARKS}
        if "fps" in fields:  # a spreadsheet's decimal comma
            fields["fps"] = fields["fps"].translate(FULL_WIDTH).replace(",", ".")
        yield place, fields


def _json_rows(text: str) -> Iterator[BatchRow]:
    figures = json.loads(text)
    for number, fields in enumerate(figures if isinstance(figures, list) else [figures], start=1):
        if not isinstance(fields, dict):
            raise InputError("file", f"figure {number} is {quoted(fields)}, not an object.")
        yield f"figure {number}", {as_name(name): value for name, value in fields.items()}


def _check_writable(file: Path, figures: dict[Path, BatchFigure], folders: set[Path]) -> None:
    """`figures` and `folders` are those that the batch makes."""
    if file.is_dir() or file in folders:
        raise InputError("file", f"{quoted(file.name)} is a folder.")
    for folder in file.parents:
        if folder in figures or folder.is_file():
            raise InputError("file", f"{quoted(folder.name)} is a file, and not a folder.")


def read_batch(batch: Path, folder: Path, defaults: dict[str, Any]) -> list[BatchFigure]:
    """Every figure, checked before any is written."""
    limits.BODY.check(batch.stat().st_size, "file")
    try:
        text = decode(batch.read_bytes(), "file")
        rows = list(_json_rows(text) if batch.suffix.lower() == ".json" else _table_rows(text))
    except json.JSONDecodeError as error:
        raise InputError("file", f"{batch.name} is not valid JSON. {error}") from None
    except (ValueError, RecursionError, csv.Error) as error:
        raise InputError("file", f"{batch.name}: {error}") from None
    figures: dict[Path, BatchFigure] = {}
    folders: set[Path] = set()
    for place, fields in rows:
        try:
            name = fields.pop("file", None)
            if not isinstance(name, str) or not name.isprintable():
                raise InputError("file", "file is required, as in same.gif.")
            file = folder / name
            if not file.resolve().is_relative_to(folder.resolve()):
                raise InputError("file", f"{quoted(name)} lies outside the output folder.")
            if earlier := figures.get(file.resolve()):
                raise InputError("file", f"{quoted(name)} is already made by {earlier.place}.")
            spec = parse_figure(with_local_model(defaults | fields))
            listed = figures[file.resolve()] = BatchFigure(place, file, format_of(file), spec)
            check_export(spec, listed.format)
            _check_writable(file.resolve(), figures, folders)
            folders.update(file.resolve().parents)
        except InputError as error:
            raise InputError(error.where, f"{batch.name}, {place}: {error.message}") from None
    if not figures:
        raise InputError("file", f"{batch.name} lists no figures.")
    return list(figures.values())
