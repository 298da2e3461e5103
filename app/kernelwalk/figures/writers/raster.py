"""Frames as pixels. Each mark and glyph is antialiased once, and then only pasted."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kernelwalk.figures import lettering
from kernelwalk.figures.fonts import font_file
from kernelwalk.figures.scene import Item, Mark, Overlay, Picture, Point, Polygons, Text
from kernelwalk.figures.theme import DASH, STYLES, Style, rgb
from kernelwalk.figures.writers.animation import Animation

_PHASES = 4
"""Places within a pixel at which a mark or a glyph can start."""
_KEPT_PIXELS = 8_000_000
_BAND = 32

Sprite = tuple[Image.Image, int, int]
"""A mask, and its offset from the place where it is drawn."""


@lru_cache(maxsize=64)
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(bold), size, layout_engine=ImageFont.Layout.BASIC)


def _dashes(points: Sequence[Point], on: float, off: float) -> Iterator[list[Point]]:
    travelled = 0.0
    for (x0, y0), (x1, y1) in pairwise(points):
        length = math.hypot(x1 - x0, y1 - y0)
        start = -(travelled % (on + off))
        while start < length:
            if start + on > 0:
                ends = (max(start, 0) / length, min(start + on, length) / length)
                yield [(x0 + (x1 - x0) * t, y0 + (y1 - y0) * t) for t in ends]
            start += on + off
        travelled += length


def _stroke(draw: ImageDraw.ImageDraw, points: Sequence[Point], width: float) -> None:
    # Quadrilaterals, since Pillow's wide lines are a whole number of pixels thick on one axis.
    half = max(width - 1, 0.01) / 2
    for (x0, y0), (x1, y1) in pairwise(points):
        if length := math.hypot(x1 - x0, y1 - y0):
            dx, dy = (x1 - x0) * half / length, (y1 - y0) * half / length
            corners = [
                (x0 - dx - dy, y0 - dy + dx),
                (x1 + dx - dy, y1 + dy + dx),
                (x1 + dx + dy, y1 + dy - dx),
                (x0 - dx + dy, y0 - dy - dx),
            ]
            draw.polygon(corners, 255)


def _inked_bands(layer: Image.Image) -> Iterator[Sprite]:
    """Without its clear margins, which cost as much to paste as ink does."""
    for top in range(0, layer.height, _BAND):
        band = layer.crop((0, top, layer.width, top + _BAND))
        if box := band.getbbox():
            yield band.crop(box), box[0], top + box[1]


class Painter:
    def __init__(self, animation: Animation, ground: str | None = None) -> None:
        self.animation, self.zoom = animation, animation.zoom
        self.size = round(animation.width * self.zoom), round(animation.height * self.zoom)
        self.samples = 4 if self.zoom < 1.5 else 3 if self.zoom < 3 else 2
        self.colours = {name: rgb(colour) for name, colour in animation.palette.items()}
        self._sprites: dict[object, Sprite] = {}
        self._kept = 0
        self.under = Image.new("RGB", self.size, ground or self.colours["paper"])
        self.draw(self.under, animation.backdrop.under)
        over = Image.new("RGBA", self.size)
        self.draw(over, animation.backdrop.over)
        self.over = list(_inked_bands(over))

    def frame(self, overlay: Overlay) -> Image.Image:
        image = self.under.copy()
        self.draw(image, overlay.below)
        for band, left, top in self.over:
            image.paste(band, (left, top), band)
        self.draw(image, overlay.above)
        return image

    def draw(self, image: Image.Image, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Mark):
                self._mark(image, item)
            elif isinstance(item, Text):
                self._text(image, item)
            else:
                self._picture(image, item)

    def _paste(self, image: Image.Image, colour: str, sprite: Sprite, x: int, y: int) -> None:
        mask, left, top = sprite
        ink = (*self.colours[colour], 255)[: len(image.mode)]
        image.paste(ink, (x + left, y + top, x + left + mask.width, y + top + mask.height), mask)

    def _keep(self, key: object, sprite: Sprite) -> None:
        self._kept += sprite[0].width * sprite[0].height
        if self._kept > _KEPT_PIXELS:
            self._sprites, self._kept = {}, 0
        self._sprites[key] = sprite

    def _mark(self, image: Image.Image, mark: Mark) -> None:
        style = STYLES[mark.style]
        for x, y in mark.at if mark.polygons else ():
            left, across = divmod(round(x * self.zoom * _PHASES), _PHASES)
            top, down = divmod(round(y * self.zoom * _PHASES), _PHASES)
            for colour, outline in ((style.fill, False), (style.stroke, True)):
                if colour:
                    key = (mark.polygons, mark.style, outline, across, down)
                    if key not in self._sprites:
                        phase = across / _PHASES, down / _PHASES
                        self._keep(key, self._mask(mark.polygons, style, outline, phase))
                    self._paste(image, colour, self._sprites[key], left, top)

    def _mask(self, polygons: Polygons, style: Style, outline: bool, phase: Point) -> Sprite:
        zoom, samples = self.zoom, self.samples
        xs, ys = zip(*(point for polygon in polygons for point in polygon), strict=True)
        margin = style.width * zoom + 2
        left, top = math.floor(min(xs) * zoom - margin), math.floor(min(ys) * zoom - margin)
        size = math.ceil(max(xs) * zoom + margin) - left, math.ceil(max(ys) * zoom + margin) - top
        if size[0] * size[1] > 10_000:
            # Large masks are most of the work. Their fills are pale, so those edges barely show.
            samples = min(samples, 3) if outline else 2
        mask = Image.new("L", (size[0] * samples, size[1] * samples))
        draw, scale = ImageDraw.Draw(mask), zoom * samples
        for polygon in polygons:
            points = [
                ((x * zoom + phase[0] - left) * samples, (y * zoom + phase[1] - top) * samples)
                for x, y in polygon
            ]
            if not outline:
                draw.polygon(points, round(255 * style.opacity))
                continue
            points += points[:1] if len(points) > 2 else []
            for line in (
                _dashes(points, DASH[0] * scale, DASH[1] * scale) if style.dashed else [points]
            ):
                _stroke(draw, line, style.width * scale)
        return mask.reduce(samples), left, top

    def _glyph(self, letter: str, size: float, bold: bool, phase: int) -> Sprite:
        # Drawn large and reduced, since hinting would shift the strokes.
        samples = 3 if size < 40 else 1
        font = _font(round(size * samples, 1), bold)
        left, top, right, bottom = (
            round(edge / samples) for edge in font.getbbox(letter, anchor="ls")
        )
        left, top = left - 1, top - 1
        mask = Image.new("L", ((right + 2 - left) * samples, (bottom + 1 - top) * samples))
        ImageDraw.Draw(mask).text(
            (phase * samples // 3 - left * samples, -top * samples), letter, 255, font, "ls"
        )
        return mask.reduce(samples), left, top

    def _text(self, image: Image.Image, text: Text) -> None:
        size = text.size * self.zoom
        for string, x, y in text.strings:
            pen = text.left_of(string, x) * self.zoom
            for run, ink in lettering.runs(string, text.ink):
                for letter in run:
                    if letter != " ":
                        left, phase = divmod(round(pen * 3), 3)
                        key = (letter, size, text.bold, phase)
                        if key not in self._sprites:
                            self._keep(key, self._glyph(*key))
                        self._paste(image, ink, self._sprites[key], left, round(y * self.zoom))
                    pen += lettering.width(letter, size, text.bold)

    def _picture(self, image: Image.Image, picture: Picture) -> None:
        corner, sides = np.array(picture.corner) * self.zoom, np.array(picture[2:]) * self.zoom
        source = Image.fromarray(picture.bitmap.colours()).convert("RGBA")
        fitting = np.minimum(source.size, np.hypot(*sides.T).round().clip(1)).astype(int)
        source = source.resize(tuple(fitting.tolist()), Image.Resampling.BOX)
        start = np.floor(corner + sides.clip(max=0).sum(axis=0))
        (left, top), size = start.astype(int).tolist(), np.ceil(abs(sides).sum(axis=0) + 1)
        to_source = np.linalg.inv(sides.T / fitting)
        inverse = np.column_stack([to_source, to_source @ (start - corner)]).ravel().tolist()
        placed = source.transform(tuple(size.astype(int).tolist()), Image.Transform.AFFINE, inverse)
        image.paste(placed, (left, top), placed)


def _cut_out(animation: Animation) -> Image.Image:
    """What differs between the frame on black and on white is what shows through it."""
    frames = (
        Painter(animation, ground).frame(animation.frames[0]) for ground in ("black", "white")
    )
    on_black, on_white = (np.asarray(frame) for frame in frames)
    alpha = 255 - (np.maximum(on_white, on_black) - on_black).max(axis=2)
    premultiplied = np.dstack([np.minimum(on_black, alpha[..., None]), alpha])
    return Image.frombytes("RGBa", alpha.shape[::-1], premultiplied.tobytes()).convert("RGBA")


def write(animation: Animation) -> bytes:
    file = BytesIO()
    image = (
        _cut_out(animation)
        if animation.transparent
        else Painter(animation).frame(animation.frames[0])
    )
    image.save(file, "PNG", compress_level=4)
    return file.getvalue()
