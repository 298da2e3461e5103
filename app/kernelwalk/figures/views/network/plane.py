"""A flat map of shaded cells, in its place in a network's figure."""

from typing import NamedTuple

import numpy as np

from kernelwalk.core.windows import Floats
from kernelwalk.figures import heat
from kernelwalk.figures.bitmap import Bitmap
from kernelwalk.figures.scene import Mark, Picture, Point, Pointer, Polygon, Target

_SMALLEST_FRAME = 3
_KEPT = np.array([*range(0, 127, 4), 127, *range(130, 256, 4), 255])
"""Of a palette: its ends, the zero in its middle, and its last entry, for what is no number."""
_COARSE = abs(np.arange(256)[:, None] - _KEPT).argmin(axis=1).astype(np.uint8)


def rectangle(left: float, top: float, right: float, bottom: float) -> Polygon:
    left, top, right, bottom = (round(edge, 1) for edge in (left, top, right, bottom))
    return (left, top), (right, top), (right, bottom), (left, bottom)


def shaded(planes: Floats, role: str, top: float) -> list[Bitmap]:
    """Each plane on one scale, on which `top` is the full colour."""
    ends = np.broadcast_to([[[0]], [[top]]], (2, *planes.shape[1:]))
    return heat.shade(np.concatenate([planes.clip(-top, top), ends]), role)[:-2]


def coarse(bitmap: Bitmap) -> Bitmap:
    """With a quarter of the shades. Most of a small map's bytes are its palette."""
    assert bitmap.palette is not None
    return Bitmap(_COARSE[bitmap.pixels], bitmap.palette[_KEPT])


class Plane(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    rows: int
    cols: int

    @property
    def outline(self) -> Polygon:
        return rectangle(self.x, self.y, self.x + self.width, self.y + self.height)

    def corner(self, row: float, col: float) -> Point:
        return self.x + col * self.width / self.cols, self.y + row * self.height / self.rows

    def around(self, rows: range, cols: range) -> Polygon:
        """The outline of some cells, never too small to see."""
        left, top = self.corner(rows.start, cols.start)
        right, bottom = self.corner(rows.stop, cols.stop)
        dx, dy = (max(_SMALLEST_FRAME - size, 0) / 2 for size in (right - left, bottom - top))
        return rectangle(left - dx, top - dy, right + dx, bottom + dy)

    def cell(self, flat: int) -> Polygon:
        row, col = divmod(flat, self.cols)
        return self.around(range(row, row + 1), range(col, col + 1))

    def picture(self, bitmap: Bitmap) -> Picture:
        corner = round(self.x, 1), round(self.y, 1)
        return Picture(bitmap, corner, (self.width, 0), (0, self.height))

    def gaps(self) -> Mark:
        """Paper between the cells, where they are large enough to be tiles."""
        if min(self.width / self.cols, self.height / self.rows) < 7:
            return Mark("gap", ())
        rows = ((self.corner(n, 0), self.corner(n, self.cols)) for n in range(1, self.rows))
        cols = ((self.corner(0, n), self.corner(self.rows, n)) for n in range(1, self.cols))
        lines = (tuple((round(x, 1), round(y, 1)) for x, y in line) for line in (*rows, *cols))
        return Mark("gap", tuple(lines))


def target(name: str, planes: list[Plane], overlay: Pointer | None) -> Target:
    _, _, width, height, rows, cols = planes[0]
    corners = [(plane.x, plane.y) for plane in planes]
    return Target(name, corners, rows, cols, width / cols, (0, height / rows), overlay)
