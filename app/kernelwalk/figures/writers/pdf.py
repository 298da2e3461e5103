"""Vector PDF with its fonts embedded, and a page to each step."""

from collections.abc import Iterable
from functools import cache
from io import BytesIO
from math import ceil
from threading import Lock
from typing import Any

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from kernelwalk.figures import lettering
from kernelwalk.figures.fonts import font_file
from kernelwalk.figures.scene import Item, Mark, Picture, Text
from kernelwalk.figures.theme import DASH, STYLES, Palette, rgb
from kernelwalk.figures.writers.animation import POINTS_PER_PIXEL, Animation

_NON_ZERO = 1
# reportlab's fonts are global, and read their files through one shared cursor.
_FONT_LOCK = Lock()


@cache
def _font(bold: bool) -> str:
    name = "KernelwalkBold" if bold else "Kernelwalk"
    pdfmetrics.registerFont(TTFont(name, font_file(bold)))
    return name


def _mark(canvas: Canvas, mark: Mark, palette: Palette) -> None:
    style, path = STYLES[mark.style], canvas.beginPath()
    for x, y in mark.at:
        for (dx, dy), *rest in mark.polygons:
            path.moveTo(x + dx, -y - dy)
            for dx, dy in rest:
                path.lineTo(x + dx, -y - dy)
            if len(rest) > 1:
                path.close()
    canvas.setFillColor(palette[style.fill or "paper"], alpha=style.opacity)
    canvas.setStrokeColor(palette[style.stroke or "paper"])
    canvas.setLineWidth(style.width)
    canvas.setLineJoin(1)
    canvas.setDash(list(DASH) if style.dashed else [])
    canvas.drawPath(path, stroke=bool(style.stroke), fill=bool(style.fill), fillMode=_NON_ZERO)


def _text(canvas: Canvas, text: Text, palette: Palette) -> None:
    for string, x, y in text.strings:
        line = canvas.beginText(text.left_of(string, x), -y)
        line.setFont(_font(text.bold), text.size)
        for run, ink in lettering.runs(string, text.ink):
            line.setFillColor(palette[ink])
            line.textOut(run)
        canvas.drawText(line)


def _picture(canvas: Canvas, picture: Picture, paper: str) -> None:
    (x, y), (ax, ay), (dx, dy) = picture.corner, picture.across, picture.down
    canvas.transform(ax, -ay, -dx, dy, x + dx, -y - dy)
    image = Image.fromarray(picture.bitmap.on_paper(rgb(paper)))
    canvas.drawImage(ImageReader(image), 0, 0, 1, 1)


def _draw(canvas: Canvas, items: Iterable[Item], palette: Palette) -> None:
    for item in items:
        canvas.saveState()
        if isinstance(item, Text):
            _text(canvas, item, palette)
        elif isinstance(item, Picture):
            _picture(canvas, item, palette["paper"])
        elif item.at and item.polygons:
            _mark(canvas, item, palette)
        canvas.restoreState()


def write(animation: Animation) -> bytes:
    file, scale = BytesIO(), animation.zoom * POINTS_PER_PIXEL
    size = animation.width * scale, animation.height * scale
    with _FONT_LOCK:
        # Without a font of ours from the start, each page would name one that is not embedded.
        options: dict[str, Any] = {"initialFontName": _font(False), "pageCompression": 1}
        canvas = Canvas(file, size, invariant=True, **options)
        canvas.setTitle(animation.description)
        canvas.setCreator("Kernelwalk")
        canvas.setAuthor("")
        canvas.setSubject("")
        # The backdrop is stored once, as two forms. A form cannot hold reportlab's transparency.
        shared = {
            name: items
            for name, items in animation.backdrop._asdict().items()
            if all(not isinstance(item, Mark) or STYLES[item.style].opacity == 1 for item in items)
        }
        for name, items in shared.items():
            canvas.beginForm(name, 0, -ceil(animation.height), ceil(animation.width), 0)
            _draw(canvas, items, animation.palette)
            canvas.endForm()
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
            for name, moving in (("under", frame.below), ("over", frame.above)):
                if name in shared:
                    canvas.doForm(name)
                else:
                    _draw(canvas, getattr(animation.backdrop, name), animation.palette)
                _draw(canvas, moving, animation.palette)
            canvas.showPage()
        canvas.save()
    return file.getvalue()
