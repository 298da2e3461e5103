"""Marks, text and pictures as SVG elements, for files and for the player."""

import re
from base64 import b64encode
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from itertools import chain

from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Item, Mark, Picture, Polygons, Text
from kernelwalk.figures.theme import DASH, STYLES, Palette

ROOT_ATTRIBUTES = (
    "font-family=\"'Source Sans Pro','Source Sans 3',Calibri,'Helvetica Neue',Arial,sans-serif\""
    ' text-anchor="middle" stroke-linejoin="round"'
)
_NEEDS_CARE = re.compile(f"[&<>{''.join(lettering.INKS)}]")


@lru_cache(maxsize=64)  # a walk draws the same window at each step
def _relative(polygons: Polygons) -> str:
    """Path data that continues from wherever the pen stands, and so serves every copy."""
    parts: list[str] = []
    pen_x = pen_y = 0
    for polygon in polygons:
        # In whole tenths, so that rounding cannot add up from step to step.
        points = [(round(x * 10), round(y * 10)) for x, y in polygon]
        command = "m"
        for x, y in points:
            parts.append(f"{command}{(x - pen_x) / 10:g} {(y - pen_y) / 10:g}")
            pen_x, pen_y, command = x, y, " "
        if len(points) > 2:
            parts.append("z")
            pen_x, pen_y = points[0]
    return "".join(parts).replace(" -", "-")


@lru_cache(maxsize=64)
def _outline(corners: int) -> str:
    return "M" + " ".join(["%s %s"] * corners) + ("z" if corners > 2 else "")


def _absolute(polygons: Polygons) -> str:
    numbers = chain.from_iterable(chain.from_iterable(polygons))
    return "".join(map(_outline, map(len, polygons))) % tuple(numbers)


@lru_cache(maxsize=8192)  # printing a float takes several times as long as finding it
def _decimal(tenths: int) -> str:
    return f"{tenths / 10:g}"


class Markup:
    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self._styles: dict[str, str] = {}
        self._tspans = [
            (mark, f'</tspan><tspan fill="{palette[ink]}">') for mark, ink in lettering.INKS.items()
        ]

    def __call__(self, items: Iterable[Item]) -> str:
        parts = []
        for item in items:
            if isinstance(item, Mark):
                if item.at and item.polygons:
                    parts.append(f'<path {self.style(item.style)} d="{self.path(item)}"/>')
            else:
                parts.append(self._text(item) if isinstance(item, Text) else self._image(item))
        return "".join(parts)

    def style(self, name: str) -> str:
        return self._styles.get(name) or self._styles.setdefault(name, self._attributes(name))

    def _attributes(self, name: str) -> str:
        style, colours = STYLES[name], self.palette
        text = f'fill="{colours[style.fill] if style.fill else "none"}"'
        text += f' fill-opacity="{style.opacity:.2f}"' if style.opacity < 1 else ""
        text += f' stroke="{colours[style.stroke]}"' if style.stroke else ""
        text += f' stroke-width="{style.width}"' if style.width != 1 else ""
        return text + (f' stroke-dasharray="{DASH[0]} {DASH[1]}"' if style.dashed else "")

    def path(self, mark: Mark) -> str:
        if mark.at == ((0, 0),):
            return _absolute(mark.polygons)
        relative = _relative(mark.polygons)
        return "".join([f"M{x} {y}{relative}" for x, y in mark.at])

    def _coloured(self, string: str) -> str:
        content = escape(string, quote=False)
        for mark, tspan in self._tspans:
            content = content.replace(mark, tspan)
        return f"<tspan>{content}</tspan>".removeprefix("<tspan></tspan>")

    def _string(self, text: Text, string: str, x: float, y: float) -> str:
        place, plain = f'x="{x}"', string.isprintable()
        if text.fitted and plain:
            length = lettering.width(string, text.size, text.bold)
            place += f' textLength="{length:.1f}" lengthAdjust="spacingAndGlyphs"'
        elif text.fitted:  # WebKit ignores textLength around tspans, so each letter gets its x
            lefts = lettering.lefts(string, text.left_of(string, x), text.size, text.bold)
            place = f'text-anchor="start" x="{" ".join(map(_decimal, lefts))}"'
        content = escape(string, quote=False) if plain else self._coloured(string)
        return f'<text {place} y="{y}">{content}</text>'

    def _text(self, text: Text) -> str:
        strings, size, ink, bold, anchor, fitted = text
        if fitted or _NEEDS_CARE.search("".join([string for string, _, _ in strings])):
            parts = [self._string(text, string, x, y) for string, x, y in strings if string]
        else:
            parts = [f'<text x="{x}" y="{y}">{string}</text>' for string, x, y in strings if string]
        if not parts:
            return ""
        look = ' font-weight="600"' if bold else ""
        look += "" if anchor == "middle" else f' text-anchor="{anchor}"'
        return f'<g font-size="{size}" fill="{self.palette[ink]}"{look}>{"".join(parts)}</g>'

    def _image(self, picture: Picture) -> str:
        rows, columns = picture.bitmap.pixels.shape[:2]
        (ax, ay), (dx, dy), (x, y) = picture.across, picture.down, picture.corner
        matrix = f"{ax / columns:.5g} {ay / columns:.5g} {dx / rows:.5g} {dy / rows:.5g} {x} {y}"
        rendering = ' image-rendering="optimizeSpeed"' if ax >= columns or dy >= rows else ""
        return (
            f'<image width="{columns}" height="{rows}" transform="matrix({matrix})"{rendering} '
            f'xlink:href="data:image/png;base64,{b64encode(picture.bitmap.png()).decode()}"/>'
        )
