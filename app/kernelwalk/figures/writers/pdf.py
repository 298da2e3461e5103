"""Vector PDF with its fonts embedded, and a page to each step."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from itertools import groupby
from math import ceil
from threading import Lock
from typing import Any

from PIL import Image
from reportlab import rl_config
from reportlab.lib.colors import HexColor
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from kernelwalk.figures import lettering
from kernelwalk.figures.fonts import font_file
from kernelwalk.figures.scene import Item, Mark, Picture, Text
from kernelwalk.figures.theme import DASH, STYLES, Palette, rgb
from kernelwalk.figures.writers.animation import POINTS_PER_PIXEL, Animation

# reportlab's fonts are global, and read their files through one shared cursor.
_FONT_LOCK = Lock()


@cache
def _font(bold: bool) -> str:
    name = "KernelwalkBold" if bold else "Kernelwalk"
    pdfmetrics.registerFont(TTFont(name, font_file(bold)))
    return name


_colour = cache(HexColor)


def _opacity(item: Item) -> float:
    return STYLES[item.style].opacity if isinstance(item, Mark) else 1


def _mark(canvas: Canvas, mark: Mark, palette: Palette) -> None:
    """Its path is written here: reportlab takes fifty times as long over each number."""
    style, path = STYLES[mark.style], []
    for x, y in mark.at:
        for polygon in mark.polygons:
            first, *rest = (f"{x + dx:g} {-y - dy:g}" for dx, dy in polygon)
            path.append(f"{first} m {' l '.join(rest)} l{' h' if len(rest) > 1 else ''}")
    if style.fill:
        canvas.addLiteral("{:.3f} {:.3f} {:.3f} rg".format(*_colour(palette[style.fill]).rgb()))
    if style.stroke:
        canvas.setStrokeColorRGB(*_colour(palette[style.stroke]).rgb())
        canvas.setLineWidth(style.width)
        canvas.setDash(list(DASH) if style.dashed else [])
    paint = "B" if style.fill and style.stroke else "f" if style.fill else "S"
    canvas.addLiteral(f"1 j {' '.join(path)} {paint}")


def _text(canvas: Canvas, text: Text, palette: Palette) -> None:
    lines, current = canvas.beginText(), None
    lines.setFont(_font(text.bold), text.size)
    for string, x, y in text.strings:
        lines.setTextOrigin(text.left_of(string, x), -y)
        for run, ink in lettering.runs(string, text.ink):
            if ink != current:
                lines.setFillColor(_colour(palette[current := ink]))
            lines.textOut(run)
    canvas.drawText(lines)


def _picture(canvas: Canvas, picture: Picture, paper: str) -> None:
    (x, y), (ax, ay), (dx, dy) = picture.corner, picture.across, picture.down
    canvas.transform(ax, -ay, -dx, dy, x + dx, -y - dy)
    image = Image.fromarray(picture.bitmap.on_paper(rgb(paper)))
    canvas.drawImage(ImageReader(image), 0, 0, 1, 1)


def _draw(canvas: Canvas, items: Iterable[Item], palette: Palette) -> None:
    for item in items:
        if isinstance(item, Text):
            _text(canvas, item, palette)
        elif isinstance(item, Picture):
            canvas.saveState()
            _picture(canvas, item, palette["paper"])
            canvas.restoreState()
        elif item.at and item.polygons:
            _mark(canvas, item, palette)


@contextmanager
def _reportlab() -> Iterator[None]:
    """To ourselves, and with binary streams: its ASCII ones are larger, and slow to make."""
    with _FONT_LOCK:
        was, rl_config.useA85 = rl_config.useA85, 0
        try:
            yield
        finally:
            rl_config.useA85 = was


def _forms(canvas: Canvas, animation: Animation, layer: str) -> dict[str, float]:
    """Store a layer of the backdrop once, as forms, each with the opacity to draw it at.

    reportlab's forms cannot hold an opacity of their own, but they inherit the page's.
    """
    forms: dict[str, float] = {}
    for opacity, items in groupby(getattr(animation.backdrop, layer), _opacity):
        forms[name := f"{layer}{len(forms)}"] = opacity
        canvas.beginForm(name, 0, -ceil(animation.height), ceil(animation.width), 0)
        _draw(canvas, items, animation.palette)
        canvas.endForm()
    return forms


def write(animation: Animation) -> bytes:
    file, scale = BytesIO(), animation.zoom * POINTS_PER_PIXEL
    size = animation.width * scale, animation.height * scale
    with _reportlab():
        # Without a font of ours from the start, each page would name one that is not embedded.
        options: dict[str, Any] = {"initialFontName": _font(False), "pageCompression": 1}
        canvas = Canvas(file, size, invariant=True, **options)
        canvas.setTitle(animation.description)
        canvas.setCreator("Kernelwalk")
        canvas.setAuthor("")
        canvas.setSubject("")
        under, over = (_forms(canvas, animation, layer) for layer in ("under", "over"))
        for frame in animation.frames:
            canvas.transform(scale, 0, 0, scale, 0, size[1])
            canvas.setFillColor(animation.palette["paper"])
            canvas.rect(
                0,
                -animation.height,
                animation.width,
                animation.height,
                stroke=0,
                fill=not animation.transparent,
            )
            for forms, moving in ((under, frame.below), (over, frame.above)):
                for name, opacity in forms.items():
                    canvas.setFillAlpha(opacity)
                    canvas.doForm(name)
                for opacity, items in groupby(moving, _opacity):
                    canvas.setFillAlpha(opacity)
                    _draw(canvas, items, animation.palette)
            canvas.showPage()
        canvas.save()
    return file.getvalue()
