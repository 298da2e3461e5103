"""Shapes, text and pictures as SVG elements, for files and for the player."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape
from io import BytesIO

from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Item, Mark, Picture, Polygons, Text
from kernelwalk.figures.theme import DASH, STYLES, Palette

ROOT_ATTRIBUTES = (
    "font-family=\"'Source Sans Pro','Source Sans 3',Calibri,'Helvetica Neue',Arial,sans-serif\""
    ' text-anchor="middle" stroke-linejoin="round"'
)


def _relative(form: Polygons) -> str:
    """Path data that continues from wherever the pen stands, and so serves every copy."""
    parts: list[str] = []
    pen_x = pen_y = 0
    for polygon in form:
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


# Cells come in few sizes, so most figures share their small forms. All told, below 8 MB.
_known_relative, _SMALL_FORM = lru_cache(maxsize=1024)(_relative), 64


@cache
def _template(corners: int) -> str:
    return "M" + " ".join(["%s %s"] * corners) + "z" * (corners > 2)


def _absolute(form: Polygons) -> str:
    return "".join([_template(len(polygon)) % sum(polygon, ()) for polygon in form])


class Markup:
    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self._styles: dict[str, str] = {}
        self._forms: dict[int, tuple[Polygons, str]] = {}
        self._inks = [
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
        if name not in self._styles:
            style, colours = STYLES[name], self.palette
            text = f'fill="{colours[style.fill] if style.fill else "none"}"'
            text += f' fill-opacity="{style.opacity:.2f}"' * (style.opacity < 1)
            text += f' stroke="{colours[style.stroke]}"' if style.stroke else ""
            text += f' stroke-width="{style.width}"' * (style.width != 1)
            text += f' stroke-dasharray="{DASH[0]} {DASH[1]}"' * style.dashed
            self._styles[name] = text
        return self._styles[name]

    def path(self, shape: Mark) -> str:
        _, form, places = shape
        if places == ((0, 0),):
            return _absolute(form)
        # Grids hand out the same form again and again. Holding it keeps its id its own.
        if id(form) not in self._forms:
            small = sum(map(len, form)) <= _SMALL_FORM
            self._forms[id(form)] = form, (_known_relative if small else _relative)(form)
        relative = self._forms[id(form)][1]
        return "".join([f"M{x} {y}{relative}" for x, y in places])

    def _inked(self, string: str) -> str:
        content = escape(string, quote=False)
        if content.isprintable():
            return content
        for mark, span in self._inks:
            content = content.replace(mark, span)
        return f"<tspan>{content}</tspan>".removeprefix("<tspan></tspan>")

    def _text(self, text: Text) -> str:
        strings, size, ink, bold, anchor, fitted = text
        if fitted:
            parts = [
                f'<text x="{x}" y="{y}" textLength="{lettering.width(string, size, bold):.1f}" '
                f'lengthAdjust="spacingAndGlyphs">{self._inked(string)}</text>'
                for string, x, y in strings
                if string
            ]
        else:
            parts = [
                f'<text x="{x}" y="{y}">{s if s.isalnum() else self._inked(s)}</text>'
                for s, x, y in strings
            ]
        if not parts:
            return ""
        look = ' font-weight="600"' if bold else ""
        look += "" if anchor == "middle" else f' text-anchor="{anchor}"'
        return f'<g font-size="{size}" fill="{self.palette[ink]}"{look}>{"".join(parts)}</g>'

    def _image(self, picture: Picture) -> str:
        png = BytesIO()
        picture.image.save(png, "PNG", compress_level=1)
        columns, rows = picture.image.size
        (ax, ay), (dx, dy), (x, y) = picture.across, picture.down, picture.corner
        matrix = f"{ax / columns:.5g} {ay / columns:.5g} {dx / rows:.5g} {dy / rows:.5g} {x} {y}"
        rendering = ' image-rendering="optimizeSpeed"' if ax >= columns or dy >= rows else ""
        return (
            f'<image width="{columns}" height="{rows}" transform="matrix({matrix})"{rendering} '
            f'xlink:href="data:image/png;base64,{b64encode(png.getvalue()).decode()}"/>'
        )
