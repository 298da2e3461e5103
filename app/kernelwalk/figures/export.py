"""A figure as the bytes of a file. The same request always gives the same bytes."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.figures.options import FigureSpec, Format
from kernelwalk.figures.subjects import AnyFigure, scene_of
from kernelwalk.figures.writers.animation import Animation, animate


class FileFormat(NamedTuple):
    media_type: str
    writer: str
    """A module of `writers`, imported on first use: some load large libraries."""
    summary: str


FILE_FORMATS: dict[Format, FileFormat] = {
    "svg": FileFormat("image/svg+xml", "svg", "SVG that plays with no script; with step, a still"),
    "gif": FileFormat("image/gif", "gif", "GIF, one frame a step"),
    "png": FileFormat("image/png", "raster", "PNG of one step"),
    "pdf": FileFormat("application/pdf", "pdf", "Vector PDF, one page a step"),
    "tex": FileFormat("text/x-tex", "tikz", "TikZ document for pdflatex"),
    "html": FileFormat("text/html", "html", "One HTML file with the player, which needs no server"),
}


def export(spec: AnyFigure, suffix: Format) -> bytes:
    writer = import_module(f"kernelwalk.figures.writers.{FILE_FORMATS[suffix].writer}")
    if suffix == "html":
        return str(writer.write(spec)).encode()
    if isinstance(spec, FigureSpec) and spec.adjust:
        message = f"adjust gives controls to HTML only, not to {suffix}. Leave it out."
        raise InputError("adjust", message, {"adjust": ""})
    write: Callable[[Animation], bytes] = writer.write
    return write(
        animate(scene_of(spec), spec, still=suffix == "png", raster=suffix in ("png", "gif"))
    )
