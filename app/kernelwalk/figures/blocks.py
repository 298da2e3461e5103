"""Solid blocks, seen from the front, the right and above.

A block's `length` runs to the right, its `height` down, and its `depth` into the page. A layer's
channels lie along the length, so a map is the side that faces right.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from kernelwalk.figures.bitmap import Bitmap
from kernelwalk.figures.scene import Mark, Picture, Point

RECEDE = 0.68, -0.34
"""Where one unit of depth goes on the page."""
Span = tuple[float, float]
Face = Literal["front", "top", "side"]
FACES: tuple[Face, ...] = "front", "top", "side"
CELLS_SHOW = 4.5
"""The size from which single cells can be told apart."""


def _offset(along: float, down: float, back: float) -> Point:
    return round(along + back * RECEDE[0], 1), round(down + back * RECEDE[1], 1)


def share(size: float, cells: range, count: int) -> Span:
    """Where some of a row of even cells lie."""
    return size * cells.start / count, size * cells.stop / count


def at_least(span: Span, size: float, within: Span) -> Span:
    """A span widened about its middle to a size that can be seen, but kept within bounds."""
    size = min(max(span[1] - span[0], size), within[1] - within[0])
    start = min(max((span[0] + span[1] - size) / 2, within[0]), within[1] - size)
    return start, start + size


def divisions(size: float, cells: int) -> list[float]:
    """Where the lines between cells go, or nowhere if they would run together."""
    return [size * n / cells for n in range(1, cells)] if size >= cells * CELLS_SHOW else []


class Block(NamedTuple):
    x: float
    y: float
    """Of the top left corner of its front."""
    length: float
    height: float
    depth: float

    @property
    def right(self) -> float:
        return self.x + self.length + self.depth * RECEDE[0]

    @property
    def top(self) -> float:
        return self.y + self.depth * RECEDE[1]

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def point(self, along: float, down: float, back: float) -> Point:
        return _offset(self.x + along, self.y + down, back)

    def part(
        self, along: Span | None = None, down: Span | None = None, back: Span | None = None
    ) -> "Block":
        """Measured from this block's corner. It may stick out."""
        spans = along or (0, self.length), down or (0, self.height), back or (0, self.depth)
        sizes = (round(stop - start, 2) for start, stop in spans)
        return Block(*self.point(*(start for start, _ in spans)), *sizes)

    def _outline(self, face: Face) -> tuple[Point, ...]:
        _, _, a, b, c = self
        corners = {
            "front": ((0, 0, 0), (a, 0, 0), (a, b, 0), (0, b, 0)),
            "top": ((0, 0, 0), (0, 0, c), (a, 0, c), (a, 0, 0)),
            "side": ((a, 0, 0), (a, 0, c), (a, b, c), (a, b, 0)),
        }
        return tuple(_offset(*corner) for corner in corners[face])

    def _mark(self, style: str, polygons: Iterable[tuple[Point, ...]]) -> Mark:
        return Mark(style, tuple(polygons), [(round(self.x, 1), round(self.y, 1))])

    def side(self) -> list[Point]:
        """The corners of the face on the right, clockwise from its top front."""
        return [(round(self.x + x, 1), round(self.y + y, 1)) for x, y in self._outline("side")]

    def faces(self, style: str, faces: Iterable[Face] = FACES) -> Mark:
        return self._mark(style, map(self._outline, faces))

    def solid(self, material: str) -> list[Mark]:
        """Each face in its own shade of a material, such as input, kernel or output."""
        return [self.faces(f"{material}-{face}", [face]) for face in FACES]

    def hidden_edges(self, style: str) -> Mark:
        _, _, a, b, c = self
        ends = _offset(0, 0, c), _offset(0, b, 0), _offset(a, b, c)
        return self._mark(style, ((_offset(0, b, c), end) for end in ends))

    def rules(
        self, style: str, along: Iterable[float], down: Iterable[float], back: Iterable[float]
    ) -> Mark:
        """Lines around the visible faces, at these distances from the corner."""
        _, _, a, b, c = self
        bends: list[tuple[tuple[float, float, float], ...]] = [
            ((n, b, 0), (n, 0, 0), (n, 0, c)) for n in along
        ]
        bends += [((0, n, 0), (a, n, 0), (a, n, c)) for n in down]
        bends += [((0, 0, n), (a, 0, n), (a, b, n)) for n in back]
        lines = ((_offset(*bend[1]), _offset(*end)) for bend in bends for end in bend[::2])
        return self._mark(style, lines)

    def cells(self, style: str, counts: tuple[int, int, int]) -> Mark:
        """`rules` between evenly sized cells."""
        return self.rules(style, *map(divisions, self[2:], counts))

    def picture(self, bitmap: Bitmap) -> Picture:
        """On the face on the right."""
        return Picture(
            bitmap, self.point(self.length, 0, 0), _offset(0, 0, self.depth), (0, self.height)
        )
