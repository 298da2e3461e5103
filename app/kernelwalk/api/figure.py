"""A figure in Python: saved to a file, or shown in a notebook."""

import os
import shutil
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from kernelwalk.core.errors import InputError
from kernelwalk.figures.export import FILE_FORMATS, export
from kernelwalk.figures.options import FigureSpec, Format
from kernelwalk.figures.subjects import AnyFigure, scene_of
from kernelwalk.spec.base import quoted

_OTHER_SUFFIXES = {"htm": "html", "tikz": "tex"}


def format_named(name: str) -> Format:
    suffix = name.lower().lstrip(".")
    if (known := _OTHER_SUFFIXES.get(suffix, suffix)) in FILE_FORMATS:
        return known
    endings = ", ".join(f".{known}" for known in FILE_FORMATS)
    raise InputError("file", f"The format {quoted(name)} is unknown. End the name in {endings}.")


def format_of(file: Path) -> Format:
    return format_named(file.suffix or file.name)


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one move, so that a failure leaves the old one as it was."""
    path = path.resolve()
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


class Figure:
    """Made by `Layer.figure` or `Network.figure`."""

    def __init__(self, spec: AnyFigure) -> None:
        self._spec = spec
        scene = scene_of(spec)
        self.steps: int = scene.steps
        self.alt: str = scene.description
        """A description for those who cannot see the figure."""

    def render(self, format: Format) -> bytes:
        return export(self._spec, format_named(format))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the figure in the format that the file's name ends in."""
        file = Path(path)
        write_whole(file, self.render(format_of(file)))
        return file

    def __repr__(self) -> str:
        return f"<Figure: {self.alt}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        """The player, around a picture that stays where scripts are stripped."""
        from kernelwalk.figures.writers import html  # Jinja loads only when it is needed

        spec = self._spec
        still = spec.model_copy(update={"adjust": None}) if isinstance(spec, FigureSpec) else spec
        picture = b64encode(export(still, "png")).decode()
        player = html.write(spec, "notebook.html", picture=picture)
        return {"text/plain": repr(self), "image/png": picture, "text/html": player}
