"""A grid of cells in a figure: where each cell is, and the marks that can be put on them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.plan import ceil_div
from kernelwalk.core.windows import Bools, Floats
from kernelwalk.figures.scene import Item, Mark, Overlay, Point, Polygons, Target, Text

LEGIBLE = 14
"""The height of the smallest cell that holds digits."""
PLANE_NAME_SIZE = 11
_SMALLEST_TILE = 6
MOST_TILES = 3000
_SQUASH, _SHEAR = 0.56, 0.42
_RUN_OF_TRUE = re.compile(b"\x01+")


class Cells(NamedTuple):
    """The outer product of one list per axis, so its size follows the side and not the area."""

    planes: Sequence[int]
    rows: Sequence[int]
    cols: Sequence[int]


class Labels(NamedTuple):
    text: Callable[[int], str]
    """Of the cell with this flat index."""
    widest: float
    """In ems."""


def _font_size(cell_height: float) -> float:
    return min(18, 3.4 + cell_height * 0.37)


@dataclass(eq=False)
class Grid:
    """Planes of rows × columns. Channels and depth are both drawn as planes."""

    shape: tuple[int, int, int]
    role: str
    """input, kernel or output: its colour."""
    labels: Labels | None = None
    values: Floats | None = None
    """For shading. A sample of the rows or columns will do."""
    kinds: dict[str, Bools] = field(default_factory=dict)
    """Cells that have another style than the role's; `hatch` goes on top of any."""
    plane_names: Callable[[int], Sequence[str]] | None = None
    """Longest first; the first that fits is used."""
    ramp: str | None = None
    """grey or rgb, to shade like a picture."""
    shaded: bool = True
    """Whether tiles too small for their digits are tinted by value."""
    fills_in: bool = False
    """Whether a cover may hide its cells, leaving their outlines."""
    oblique: bool = False
    least: float = 0
    most: float = 60
    tallest: float = 60
    aspect: float = 1
    pitch: float = 1
    indent: float = 0
    reach: float | None = None
    """`pitch`, `indent` and `reach` line a row of cells up with a longer one, in cells."""

    def __post_init__(self) -> None:
        limits.DRAWN_SLICES.check(self.shape[0], "input")
        self.count = self.shape[0] * self.shape[1] * self.shape[2]

    def merge_colours(self) -> None:
        """Show three planes as the red, green and blue of one picture."""
        if self.shape[0] == 3:
            self.shape, self.ramp, self.count = (1, *self.shape[1:]), "rgb", self.count // 3

    def cell_size(self, scale: float) -> tuple[float, float, float]:
        """A cell's width and height, and how far each row sits left of the one above."""
        _, rows, cols = self.shape
        side = min(max(scale, self.least), self.most)
        height, shear = (side * _SQUASH, side * _SHEAR) if self.oblique else (side, 0)
        width = side * self.aspect
        if self.labels and height >= LEGIBLE - 0.5:
            width = max(width, 0.85 * _font_size(height) * self.labels.widest + 6 + shear / 2)
        if side >= _SMALLEST_TILE:
            even = 2 if side >= LEGIBLE else 1  # so that centres are whole numbers
            width, height, shear = round(width / even) * even, round(height), round(shear)
        height = min(height, self.tallest)
        # A strip of very many cells stays thick enough to see.
        if cols > 8 * rows and rows * height < 12:
            height = 12 / rows
        if rows > 8 * cols and cols * width < 12:
            width = 12 / cols
        return width, height, shear

    def _plane_size(self, scale: float) -> tuple[float, float, float, float]:
        planes, rows, cols = self.shape
        width, height, shear = self.cell_size(scale)
        gap = min(max(4, width / 3), 12) if planes > 1 else 0
        named = self.plane_names and planes > 1 and not self.oblique and cols * width >= 24
        heading = PLANE_NAME_SIZE + 5 if named else 0
        return (self.reach or cols) * width + rows * shear, rows * height, gap, heading

    def extent(self, scale: float, across: int) -> tuple[float, float]:
        width, height, gap, heading = self._plane_size(scale)
        down = ceil_div(self.shape[0], across)
        return across * (width + gap) - gap, down * (height + gap + heading) - gap

    def place(self, x: float, y: float, scale: float, across: int) -> None:
        """Planes go in rows of `across`; oblique ones pile up in columns."""
        planes, rows, _ = self.shape
        self.width, self.height, self.shear = self.cell_size(scale)
        width, height, gap, heading = self._plane_size(scale)
        down = ceil_div(planes, across)
        self.headed = bool(heading)
        self._patterns: dict[object, Polygons] = {}
        self.corners: list[Point] = []
        for plane in range(planes):
            row, col = (plane % down, plane // down) if self.oblique else divmod(plane, across)
            left = x + col * (width + gap) + rows * self.shear + self.indent * self.width
            self.corners.append((round(left), round(y + heading + row * (height + gap + heading))))
        self.stride = self.width * self.pitch
        self.tiled = min(self.width, self.height) >= _SMALLEST_TILE and self.count <= MOST_TILES
        self.labelled = bool(self.labels) and self.tiled and self.height >= LEGIBLE
        self.font = _font_size(self.height * (1.2 if self.oblique else 1))
        if self.labels:
            self.font = min(self.font, (self.width - 6 - self.shear / 2) / self.labels.widest)
        self.font = round(self.font, 1)
        self._to_label = (
            round((self.width - self.shear) / 2),
            round(self.height / 2 + self.font / 3),
        )
        self._whole = all(type(n) is int for n in (self.stride, self.height, self.shear))
        self.tile: Polygons = (self.block(1, 1, self.inset),)
        self._spot = self.tile if self.tiled else self.frame("", self.cell(0)).polygons

    @property
    def inset(self) -> float:
        return 1.5 if self.height >= 20 else 0.5 if self.height >= LEGIBLE else 0

    def block(self, rows: int, cols: int, inset: float = 0) -> tuple[Point, ...]:
        """The outline of some cells from their top left corner, drawn `inset` inside them."""
        slope = self.shear / self.height
        side = round(2 * inset * (1 + slope * slope) ** 0.5) / 2
        right, bottom = (cols - 1) * self.stride + self.width - side, rows * self.height - inset
        corners = ((side, inset), (right, inset), (right, bottom), (side, bottom))
        lean = round(inset * slope), round(rows * self.shear - inset * slope, 1 - self.tiled)
        return tuple((round(x - lean[n // 2], 1), round(y, 1)) for n, (x, y) in enumerate(corners))

    def corner(self, plane: int, row: int, col: int) -> Point:
        x, y = self.corners[plane]
        x, y = x + col * self.stride - row * self.shear, y + row * self.height
        return (x, y) if self._whole else (round(x, 1), round(y, 1))

    def locate(self, flat: int) -> tuple[int, int, int]:
        rest, col = divmod(flat, self.shape[2])
        return *divmod(rest, self.shape[1]), col

    @cached_property
    def _all_corners(self) -> list[Point]:
        _, rows, cols = self.shape
        offsets = [round(col * self.stride, 1) for col in range(cols)]
        starts = [self.corner(p, row, 0) for p in range(len(self.corners)) for row in range(rows)]
        return [(x + offset, y) for x, y in starts for offset in offsets]

    def corners_of(self, flats: Iterable[int]) -> list[Point]:
        if self.tiled:
            return list(map(self._all_corners.__getitem__, flats))
        return [self.corner(*self.locate(flat)) for flat in flats]

    def centre(self, flat: int) -> Point:
        x, y = self.corner(*self.locate(flat))
        return x + (self.width - self.shear) / 2, y + self.height / 2

    def outline(self, flat: int) -> list[Point]:
        x, y = self.corner(*self.locate(flat))
        return [(round(x + dx), round(y + dy)) for dx, dy in self._spot[0]]

    def cell(self, flat: int) -> Cells:
        plane, row, col = self.locate(flat)
        return Cells((plane,), range(row, row + 1), range(col, col + 1))

    def flats(self, cells: Cells) -> list[int]:
        _, rows, cols = self.shape
        return [
            (p * rows + r) * cols + c for p in cells.planes for r in cells.rows for c in cells.cols
        ]

    def tiles(self, style: str, cells: Cells) -> Mark:
        """Each cell on its own, or their bounding block where cells are too small to tell apart."""
        planes, rows, cols = cells
        if not (planes and rows and cols):
            return Mark(style, (), ())
        if not self.tiled:
            return self.frame(style, cells)
        top, left = rows[0], cols[0]
        if isinstance(rows, range) and isinstance(cols, range):
            key: object = (len(rows), rows.step, len(cols), cols.step)
        else:
            key = (tuple(r - top for r in rows), tuple(c - left for c in cols))
        if key not in self._patterns:
            shifts = [
                ((c - left) * self.stride - (r - top) * self.shear, (r - top) * self.height)
                for r in rows
                for c in cols
            ]
            self._patterns[key] = tuple(
                tuple([(x + dx, y + dy) for x, y in self.tile[0]]) for dx, dy in shifts
            )
        return Mark(style, self._patterns[key], [self.corner(p, top, left) for p in planes])

    def frame(self, style: str, cells: Cells, inset: float = 0) -> Mark:
        """One outline around the cells in each plane, never too small to see."""
        planes, rows, cols = cells
        if not (planes and rows and cols):
            return Mark(style, (), ())
        key = down, across, _ = rows[-1] - rows[0] + 1, cols[-1] - cols[0] + 1, inset
        if key not in self._patterns:
            smallest = min(down * self.height, across * self.width)
            self._patterns[key] = (self.block(down, across, min(inset, (smallest - 4) / 2)),)
        return Mark(style, self._patterns[key], [self.corner(p, rows[0], cols[0]) for p in planes])

    def scatter(self, style: str, flats: Iterable[int]) -> Mark:
        return Mark(style, self._spot, self.corners_of(flats))

    def write(
        self, texts: Iterable[tuple[int, str]], ink: str = "text", bold: bool = False
    ) -> Text:
        """Text in cells, if they can hold any."""
        strings = []
        if self.labelled:
            dx, dy = self._to_label
            for flat, text in texts:
                if text:
                    x, y = self._all_corners[flat]
                    strings.append((text, x + dx, y + dy))
        return Text(strings, self.font, ink, bold)

    def solid(self, flat: int, text: str | None = None) -> list[Item]:
        """One cell in its role's strong colour. Nothing, if it is not among those shown."""
        if flat >= self.count:
            return []
        x, y = corner = self.corner(*self.locate(flat))
        tile = Mark(f"{self.role}-solid", self._spot, [corner])
        if not (self.labels and self.labelled):
            return [tile]
        label, (dx, dy) = self.labels.text(flat) if text is None else text, self._to_label
        return [tile, Text([(label, x + dx, y + dy)], self.font, "paper", True)]

    def touch(self, cells: Cells) -> list[Item]:
        """Cells in the kernel's colour, labels and all, to go on top of the rest."""
        if not (self.labels and self.labelled):
            return [self.tiles("kernel" if self.tiled else "touched", cells)]
        text = self.labels.text
        return [self.tiles("kernel", cells), self.write((n, text(n)) for n in self.flats(cells))]

    def cover_from(self, flat: int) -> Mark:
        """Hide this cell and all later ones."""
        planes, rows, cols = self.shape
        plane, row, col = self.locate(flat)
        if plane >= planes:
            return Mark("cover", (), ())
        width, height = self.stride, self.height
        lean, (x, y) = self.shear, self.corner(plane, row, col)
        right, left, below = x + (cols - col) * width, x - col * width, rows - row
        rest = (
            (x, y),
            (right, y),
            (right - below * lean, y + below * height),
            (left - below * lean, y + below * height),
            (left - lean, y + height),
            (x - lean, y + height),
        )
        whole = [(0, 0), (0, cols), (rows, cols), (rows, 0)]
        later = [tuple([self.corner(p, r, c) for r, c in whole]) for p in range(plane + 1, planes)]
        return Mark("cover", (rest, *later))

    def cover(self, hidden: Bools) -> Mark:
        """Hide any cells, one polygon to each run in a row."""
        _, rows, cols = self.shape
        flags, corner, form = hidden.tobytes(), self.corner, []
        for line, first in enumerate(range(0, len(flags), cols)):
            for run in _RUN_OF_TRUE.finditer(flags[first : first + cols]):
                (p, r), (a, b) = divmod(line, rows), run.span()
                form.append(
                    (corner(p, r, a), corner(p, r, b), corner(p, r + 1, b), corner(p, r + 1, a))
                )
        return Mark("cover", tuple(form))

    def target(self, name: str, overlay: Callable[[int], Overlay] | None = None) -> Target:
        spare = (self.stride - self.width) / 2
        corners = [(x - spare, y) for x, y in self.corners]
        return Target(
            name, corners, *self.shape[1:], self.stride, (-self.shear, self.height), overlay
        )
