"""The Export menu. Each of its entries gives a file, fitted to the limits where need be."""

from typing import NamedTuple

from kernelwalk.api.matrix_text import MatrixTextSpec
from kernelwalk.core.errors import InputError
from kernelwalk.figures.options import Format
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.hosting import is_static
from kernelwalk.service import browser_exports
from kernelwalk.service.api import API_ROUTES, figure_file
from kernelwalk.service.links import Fields
from kernelwalk.service.messages import Cost, Reply
from kernelwalk.service.page import Page
from kernelwalk.service.updates import PageRequest
from kernelwalk.spec.ambiguity import as_drawn
from kernelwalk.spec.base import as_name, quoted
from kernelwalk.spec.layer import LayerSpec

OPTIONS = ("export", "aspect", "background")
"""The menu's own controls."""


class Export(NamedTuple):
    suffix: Format
    title: str
    use: str
    still: bool = False

    @property
    def by_command(self) -> bool:
        """Whether a static site has to leave it to the command line."""
        return self.suffix in browser_exports.BY_COMMAND


EXPORTS = {
    "gif": Export("gif", "GIF", "for slides and chats"),
    "svg": Export("svg", "Animated SVG", "for web pages"),
    "still": Export("svg", "SVG of this step", "for a vector editor", still=True),
    "png": Export("png", "PNG of this step", "", still=True),
    "pdf": Export("pdf", "PDF", "a page a step, for Beamer"),
    "tex": Export("tex", "TikZ of this step", "for pdflatex", still=True),
    "html": Export("html", "HTML", "with the player, works offline"),
}
_SAID = {
    "every": "one step in every {}",
    "width": "a width of {} pixels",
    "adjust": "controls for {} only",
}


def shared_fields(page: Page, options: Fields) -> Fields:
    """The figure as the reader has set it up: its speed, and the Embed dialog's choices."""
    spec = page.figure_spec()
    fields = dict(page.drawn)
    if (speed := options.get("speed")) in ("0.5", "2", "4", "16"):
        fields["fps"] = f"{min(max(spec.fps * float(speed), 0.1), 50):g}"
    chosen = {"adjust": options.get("adjust"), "theme": options.get("embed_theme")}
    return fields | {name: text for name, text in chosen.items() if text}


def cost(request: PageRequest) -> Cost:
    return "large" if request.options.get("export") in ("still", "tex") else "heavy"


def _matrix(drawn: Fields, route: str) -> Reply:
    fields = {name: text for name, text in as_drawn(drawn).items() if name in LayerSpec.known}
    if as_name(drawn.get("view")) == "patches":
        fields["form"] = "patches"
    elif as_name(drawn.get("labels")) == "symbols" and route != "matrix.py":
        fields["symbols"] = "true"
    return API_ROUTES[route].answer(MatrixTextSpec.parse(fields))


def _fitted(fields: Fields, suffix: Format) -> tuple[Reply, Fields]:
    """The file, and the fixes that it took."""
    fixed: Fields = {}
    while True:
        try:
            if is_static():
                return browser_exports.file(fields | fixed, suffix), fixed
            return figure_file(parse_figure(fields | fixed), suffix), fixed
        except InputError as error:
            if error.fix.items() <= fixed.items():
                raise
            fixed |= error.fix


def export(request: PageRequest) -> Reply:
    name = request.options.get("export", "")
    if name.startswith("matrix.") and name in API_ROUTES:
        return _matrix(request.page().drawn, name)
    if name == "output":
        return _fitted(request.page().drawn | {"only": "output"}, "png")[0]
    if name not in EXPORTS:
        raise InputError("export", f"{quoted(name)} is no entry of the Export menu.")
    entry, page = EXPORTS[name], request.page()
    options = ("aspect", "background", *(("step", "pin") if entry.still else ()))
    fields = shared_fields(page, request.options)
    fields |= {name: text for name in options if (text := request.options.get(name))}
    if entry.still and "step" not in fields:
        fields["step"] = str(scene_of(parse_figure(fields)).poster)
    reply, fixed = _fitted(fields, entry.suffix)
    said = [_SAID[name].format(text) for name, text in fixed.items() if name in _SAID and text]
    return reply._replace(headers={**reply.headers, "kernelwalk-fitted": " and ".join(said)})
