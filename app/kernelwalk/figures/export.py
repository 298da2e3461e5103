"""A figure as the bytes of a file. The same request always gives the same bytes."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.figures.options import FigureSpec, Format
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure, scene_of
from kernelwalk.figures.writers.animation import Animation, animate, frames_of

_RASTER = ("png", "gif")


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


def _scene(spec: AnyFigure, suffix: Format) -> Scene:
    if isinstance(spec, FigureSpec) and spec.adjust:
        message = f"adjust gives controls to HTML only, not to {suffix}. Leave it out."
        raise InputError("adjust", message, {"adjust": ""})
    return scene_of(spec)


def _writer(suffix: Format) -> ModuleType:
    return import_module(f"kernelwalk.figures.writers.{FILE_FORMATS[suffix].writer}")


def check_export(spec: AnyFigure, suffix: Format) -> None:
    """Raise what `export` would, without drawing anything."""
    if suffix == "html":
        _writer(suffix).stored_states(spec)
    else:
        frames_of(_scene(spec, suffix), spec, still=suffix == "png", raster=suffix in _RASTER)


def export(spec: AnyFigure, suffix: Format) -> bytes:
    if suffix == "html":
        return str(_writer(suffix).write(spec)).encode()
    write: Callable[[Animation], bytes] = _writer(suffix).write
    return write(animate(_scene(spec, suffix), spec, suffix == "png", suffix in _RASTER))
