"""What a grid of cells holds, and the room that it needs at each scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from kernelwalk.core.plan import Sizes, ceil_div
from kernelwalk.core.windows import Bools, Floats

LEGIBLE = 16
"""The height of the smallest cell that holds digits."""
SMALLEST_TEXT = PLANE_NAME_SIZE = 11
MOST_TILES = 3000
_SMALLEST_TILE = 6
_SQUASH, _SHEAR = 0.56, 0.42
CellSize = tuple[float, float, float]
"""A cell's width and height, and how far each row sits left of the one above."""


class Labels(NamedTuple):
    text: Callable[[int], str]
    """Of the cell with this flat index."""
    widest: float
    """In ems."""


def font_size(cell_height: float) -> float:
    return max(min(18, 5 + cell_height * 0.39), SMALLEST_TEXT)


@dataclass(frozen=True, eq=False)
class GridSpec:
    """Planes of rows × columns. Channels and depth are both drawn as planes."""

    name: str
    shape: Sizes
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
    tinted: bool = False
    """Whether they are tinted even with their digits."""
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

    _cell_sizes: dict[float, CellSize] = field(default_factory=dict, init=False)

    def cell_size(self, scale: float) -> CellSize:
        if scale not in self._cell_sizes:  # each question about one scale starts from this
            self._cell_sizes[scale] = self._cell_size(scale)
        return self._cell_sizes[scale]

    def _cell_size(self, scale: float) -> CellSize:
        _, rows, cols = self.shape
        side = min(max(scale, self.least), self.most)
        height, shear = (side * _SQUASH, side * _SHEAR) if self.oblique else (side, 0)
        width = side * self.aspect
        if self.labels and height >= LEGIBLE - 0.5:
            smallest = max(0.85 * font_size(height), SMALLEST_TEXT)
            width = max(width, smallest * self.labels.widest + 6 + shear / 2)
        if min(side, width) >= _SMALLEST_TILE:
            even = 2 if side >= LEGIBLE else 1  # so that centres are whole numbers
            width, height, shear = round(width / even) * even, round(height), round(shear)
        height = min(height, self.tallest)
        # A strip of very many cells stays thick enough to see.
        if cols > 8 * rows and rows * height < 12:
            height = 12 / rows
        if rows > 8 * cols and cols * width < 12:
            width = 12 / cols
        return width, height, shear

    def is_tiled(self, scale: float) -> bool:
        return min(self.cell_size(scale)[:2]) >= _SMALLEST_TILE and prod(self.shape) <= MOST_TILES

    def is_labelled(self, scale: float) -> bool:
        return bool(self.labels) and self.is_tiled(scale) and self.cell_size(scale)[1] >= LEGIBLE

    def plane_size(self, scale: float) -> tuple[float, float, float, float]:
        """A plane's width and height, the gap after it, and the height of its name."""
        planes, rows, cols = self.shape
        width, height, shear = self.cell_size(scale)
        gap = min(max(4, width / 3), 12) if planes > 1 else 0
        named = self.plane_names and planes > 1 and cols * width >= 24
        heading = PLANE_NAME_SIZE + 5 if named else 0
        return (self.reach or cols) * width + rows * shear, rows * height, gap, heading

    def extent(self, scale: float, across: int) -> tuple[float, float]:
        width, height, gap, heading = self.plane_size(scale)
        down = ceil_div(self.shape[0], across)
        return across * (width + gap) - gap, down * (height + gap + heading) - gap
