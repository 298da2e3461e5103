"""A grid in its place in a figure: where each cell is, and the marks that can be put on them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from kernelwalk.core.plan import Sizes, ceil_div
from kernelwalk.core.windows import Bools
from kernelwalk.figures import lettering
from kernelwalk.figures.grid_spec import LEGIBLE, SMALLEST_TEXT, GridSpec, font_size
from kernelwalk.figures.scene import Item, Mark, Point, Pointer, Polygons, Target, Text

_RUN_OF_TRUE = re.compile(b"\x01+")
_ProductLayout = tuple[float, Point, Point]
"""The size of a cell's text, and where it and its weight stand from the cell's corner."""


def _nearest(x: float, y: float) -> Point:
    return round(x), round(y)


class Cells(NamedTuple):
    """The outer product of one list per axis, so its size follows the side and not the area."""

    planes: Sequence[int]
    rows: Sequence[int]
    cols: Sequence[int]


class Grid:
    def __init__(
        self, spec: GridSpec, x: float, y: float, scale: float, across: int, by_column: bool
    ) -> None:
        self.spec, self.count = spec, prod(spec.shape)
        self.planes, self.rows, self.cols = spec.shape
        self.width, self.height, self.shear = spec.cell_size(scale)
        self.stride = self.width * spec.pitch
        self._on_pixels = isinstance(self.stride + self.height + self.shear, int)
        self.tiled, self.labelled = spec.is_tiled(scale), spec.is_labelled(scale)
        width, height, gap, self.heading = spec.plane_size(scale)
        down = ceil_div(self.planes, across)
        self.corners: list[Point] = []
        for plane in range(self.planes):
            row, col = (plane % down, plane // down) if by_column else divmod(plane, across)
            left = x + col * (width + gap) + self.rows * self.shear + spec.indent * self.width
            top = y + self.heading + row * (height + gap + self.heading)
            self.corners.append((round(left), round(top)))
        font = font_size(self.height * (1.2 if spec.oblique else 1))
        if spec.labels:
            font = min(font, (self.width - 6 - self.shear / 2) / spec.labels.widest)
        self.font = round(max(font, SMALLEST_TEXT), 1)
        self._blocks: dict[tuple[int, int], Polygons] = {}
        self._patterns: dict[tuple[Sizes, Sizes], Polygons] = {}
        self._products: dict[tuple[float, float], _ProductLayout | None] = {}
        """A walk draws the same outline, tiles and weights at each step."""
        self._text_at = _nearest((self.width - self.shear) / 2, self.height / 2 + self.font / 3)
        inset = 1.5 if self.height >= 20 else 0.5 if self.height >= LEGIBLE else 0
        self.tile = self.block(1, 1, inset) if self.tiled else self.frame("", self.cell(0)).polygons

    def block(self, rows: int, cols: int, inset: float = 0) -> Polygons:
        """The outline of some cells from their top left corner, drawn `inset` inside them."""
        slope = self.shear / self.height
        side = round(2 * inset * (1 + slope * slope) ** 0.5) / 2
        right, bottom = (cols - 1) * self.stride + self.width - side, rows * self.height - inset
        high = round(inset * slope)
        low = round(rows * self.shear - inset * slope, 0 if self.tiled else 1)
        xs, ys = (
            (side - high, right - high, right - low, side - low),
            (inset, inset, bottom, bottom),
        )
        return (tuple((round(x, 1), round(y, 1)) for x, y in zip(xs, ys, strict=True)),)

    def corner(self, plane: int, row: int, col: int) -> Point:
        x, y = self.corners[plane]
        x, y = x + col * self.stride - row * self.shear, y + row * self.height
        return (x, y) if self._on_pixels else (round(x, 1), round(y, 1))

    def locate(self, flat: int) -> tuple[int, int, int]:
        rest, col = divmod(flat, self.cols)
        return *divmod(rest, self.rows), col

    @cached_property
    def _cell_corners(self) -> list[Point]:
        """Only for tiles, which are few."""
        offsets = [round(col * self.stride, 1) for col in range(self.cols)]
        starts = (self.corner(p, row, 0) for p in range(self.planes) for row in range(self.rows))
        return [(x + offset, y) for x, y in starts for offset in offsets]

    @cached_property
    def texts(self) -> list[str]:
        """Of each cell. Only for a labelled grid."""
        assert self.spec.labels
        return list(map(self.spec.labels.text, range(self.count)))

    def centre(self, flat: int) -> Point:
        x, y = self._cell_corners[flat] if self.tiled else self.corner(*self.locate(flat))
        return x + (self.width - self.shear) / 2, y + self.height / 2

    def cell(self, flat: int) -> Cells:
        plane, row, col = self.locate(flat)
        return Cells([plane], [row], [col])

    def flats(self, cells: Cells) -> list[int]:
        planes, rows, cols = cells
        return [(p * self.rows + r) * self.cols + c for p in planes for r in rows for c in cols]

    def tiles(self, style: str, cells: Cells) -> Mark:
        """Each cell on its own, or their bounding block where cells are too small to tell apart."""
        planes, rows, cols = cells
        if not (self.tiled and all(cells)):
            return self.frame(style, cells)
        top, left = rows[0], cols[0]
        key = downs, acrosses = tuple([r - top for r in rows]), tuple([c - left for c in cols])
        if key not in self._patterns:
            shifts = [
                (c * self.stride - r * self.shear, r * self.height) for r in downs for c in acrosses
            ]
            tiles = (tuple([(x + dx, y + dy) for x, y in self.tile[0]]) for dx, dy in shifts)
            self._patterns[key] = tuple(tiles)
        return Mark(style, self._patterns[key], [self.corner(p, top, left) for p in planes])

    def frame(self, style: str, cells: Cells) -> Mark:
        """One outline around the cells in each plane, never too small to see."""
        planes, rows, cols = cells
        if not all(cells):
            return Mark(style, (), ())
        size = down, across = rows[-1] - rows[0] + 1, cols[-1] - cols[0] + 1
        if size not in self._blocks:
            smallest = min(down * self.height, across * self.width)
            self._blocks[size] = self.block(down, across, min(0, (smallest - 4) / 2))
        return Mark(style, self._blocks[size], [self.corner(p, rows[0], cols[0]) for p in planes])

    def scatter(self, style: str, flats: Iterable[int]) -> Mark:
        if self.tiled:
            return Mark(style, self.tile, list(map(self._cell_corners.__getitem__, flats)))
        return Mark(style, self.tile, [self.corner(*self.locate(flat)) for flat in flats])

    def write(
        self, texts: Iterable[tuple[int, str]], ink: str = "text", bold: bool = False
    ) -> Text:
        """Text in cells, if they can hold any."""
        if not self.labelled:
            return Text([], self.font)
        at, (dx, dy) = self._cell_corners, self._text_at
        strings = [(text, at[flat][0] + dx, at[flat][1] + dy) for flat, text in texts if text]
        return Text(strings, self.font, ink, bold)

    def _product_layout(self, text_ems: float, weight_ems: float) -> _ProductLayout | None:
        small, room = SMALLEST_TEXT, self.width - 3 - self.shear / 2
        x, y = (self.width - self.shear) / 2, self.height / 2
        if self.height >= 24 and weight_ems * small <= room and not self.shear:
            size = max(min(self.font, self.height * 0.44), small)
            high = (size - small) / 3 - 1.5 - self.height / 40
            text, weight = (x, y + high), (x, y + round(high) + 9 + self.height // 10)
        else:
            size = min(self.font, (room - weight_ems * small - 1) / text_ems)
            left, y = x + (text_ems * size - weight_ems * small) / 2, y + size / 3
            text, weight = (left - text_ems * size / 2, y), (left + 1, y)
        if not self.labelled or size < small:
            return None
        return round(size, 1), _nearest(*text), _nearest(*weight)

    def write_products(self, flats: list[int], texts: list[str], weights: list[str]) -> list[Item]:
        """Each cell's text with its weight under it or beside it; nothing, if neither fits."""
        weights = ["×" + weight for weight in weights]
        ems = max(map(lettering.width, texts)) or 1, max(map(lettering.width, weights))
        if ems not in self._products:
            self._products[ems] = self._product_layout(*ems)
        if not (layout := self._products[ems]):
            return []
        size, (dx, dy), (wx, wy) = layout
        corners = list(map(self._cell_corners.__getitem__, flats))
        first = [(text, x + dx, y + dy) for text, (x, y) in zip(texts, corners, strict=True)]
        second = [(text, x + wx, y + wy) for text, (x, y) in zip(weights, corners, strict=True)]
        return [
            Text(first, size),
            Text(second, SMALLEST_TEXT, "weight", anchor="start" if dy == wy else "middle"),
        ]

    def label(self, flats: Iterable[int], ink: str = "text", bold: bool = False) -> Text:
        if not self.labelled:
            return Text([], self.font)
        texts = self.texts
        return self.write([(flat, texts[flat]) for flat in flats], ink, bold)

    def solid(self, flat: int) -> list[Item]:
        """One cell in its role's strong colour. Nothing, if it is not among those shown."""
        if flat >= self.count:
            return []
        return [self.scatter(f"{self.spec.role}-solid", [flat]), self.label([flat], "paper", True)]

    def touch(self, cells: Cells) -> list[Item]:
        """Cells in the kernel's colour, labels and all, to go on top of the rest."""
        if not self.tiled:
            return [self.frame("touched", cells)]
        return [self.tiles("kernel", cells), self.label(self.flats(cells))]

    def cover_from(self, flat: int) -> Mark:
        """Hide this cell and all later ones."""
        if flat >= self.count:
            return Mark("cover", (), ())
        (plane, row, col), rows, cols = self.locate(flat), self.rows, self.cols
        rest = [(row, col), (row, cols), (rows, cols), (rows, 0), (row + 1, 0), (row + 1, col)]
        whole = [(0, 0), (0, cols), (rows, cols), (rows, 0)]
        polygons = [
            tuple([self.corner(p, r, c) for r, c in (rest if p == plane else whole)])
            for p in range(plane, self.planes)
        ]
        return Mark("cover", tuple(polygons))

    def cover(self, hidden: Bools, style: str = "cover") -> Mark:
        """Hide any cells, one polygon to each run in a row."""
        polygons = []
        for line, flags in enumerate(hidden.reshape(-1, self.cols)):
            for run in _RUN_OF_TRUE.finditer(flags.tobytes()):
                (plane, row), (start, stop) = divmod(line, self.rows), run.span()
                corners = (row, start), (row, stop), (row + 1, stop), (row + 1, start)
                polygons.append(tuple(self.corner(plane, *at) for at in corners))
        return Mark(style, tuple(polygons))

    def target(self, overlay: Pointer | None = None, by_row: bool = False) -> Target:
        spare = (self.stride - self.width) / 2
        corners, down = [(x - spare, y) for x, y in self.corners], (-self.shear, self.height)
        cols, width = (1, self.width * self.cols) if by_row else (self.cols, self.stride)
        return Target(self.spec.name, corners, self.rows, cols, width, down, overlay)
