"""`kernelwalk figure`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from kernelwalk.api.batch import read_batch
from kernelwalk.api.figure import format_of, write_whole
from kernelwalk.cli.options import given, with_fields
from kernelwalk.core.errors import InputError
from kernelwalk.figures.export import export
from kernelwalk.figures.subjects import FIGURE_MODELS, parse_figure
from kernelwalk.networks.spec import DEFINITIONS, with_local_model


@with_fields(*FIGURE_MODELS)
def figure(
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="The file, whose ending picks the format. With --batch, the folder."
        ),
    ] = None,
    batch: Annotated[
        Path | None,
        typer.Option(help="A CSV or JSON list of figures. Other options are their defaults."),
    ] = None,
    **fields: Any,
) -> None:
    """Write a figure as SVG, GIF, PNG, PDF, TikZ (.tex) or HTML."""
    fields = given(with_local_model(fields), any(map(fields.get, DEFINITIONS)))
    if batch is None:
        if out is None:
            raise InputError("out", "Name the file to write, as in -o conv.gif.")
        write_whole(out, export(parse_figure(fields), format_of(out)))
        return
    figures = read_batch(batch, out or batch.parent, fields)
    for number, listed in enumerate(figures, start=1):
        print(f"Drawing figure {number} of {len(figures)}", file=sys.stderr, flush=True)
        listed.file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(listed.file, export(listed.spec, listed.format))
        print(listed.file, flush=True)
