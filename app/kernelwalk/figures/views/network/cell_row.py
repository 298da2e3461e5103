"""One layer's cells along one axis, as a row, and the ribbons between rows."""

from collections.abc import Callable
from dataclasses import dataclass

from kernelwalk.figures.scene import Item, Mark, Overlay, Point, Polygon, Target
from kernelwalk.networks.trace import Run

Edge = tuple[float, float, float]
"""A level line: its left, its right and its y."""

_SMALLEST_TILE, _THINNEST_MARK, _MOST_TARGETS = 4, 1.4, 110
_EASE = [(t, t * t * (3 - 2 * t)) for t in (0, 0.14, 0.3, 0.5, 0.7, 0.86, 1)]


def _side(x0: float, y0: float, x1: float, y1: float) -> list[Point]:
    ease = _EASE if abs(x1 - x0) > 1.5 else (_EASE[0], _EASE[-1])
    return [(round(x0 + (x1 - x0) * s, 1), round(y0 + (y1 - y0) * t, 1)) for t, s in ease]


def ribbon(upper: Edge, lower: Edge) -> Polygon:
    left, right = (_side(upper[n], upper[2], lower[n], lower[2]) for n in (0, 1))
    return (*right, *reversed(left))


def is_thread(polygon: Polygon) -> bool:
    """Whether a ribbon is so thin at its top that it needs an outline to be seen."""
    return polygon[0][0] - polygon[-1][0] < 2


@dataclass
class CellRow:
    shown: range
    """All of the layer's cells, or those around the field."""
    side: int
    left: float
    top: int
    width: float
    height: int

    def __post_init__(self) -> None:
        self.pitch = self.width / len(self.shown)
        self.tiled = self.pitch >= _SMALLEST_TILE
        self.bottom = self.top + self.height
        inset = 1.5 if self.pitch >= 20 else 1 if self.pitch >= 9 else 0.6
        self._tile = (self._box(inset, self.pitch - inset, 0),)

    def _box(self, left: float, right: float, top: int) -> Polygon:
        left, right, bottom = round(left, 1), round(right, 1), top + self.height
        return (left, top), (right, top), (right, bottom), (left, bottom)

    def extent(self, run: Run, least: float = _THINNEST_MARK) -> tuple[float, float]:
        """A run's left and right, never too close to see."""
        first, last = self.shown.start, self.shown.stop
        left = self.left + (min(max(run[0], first), last) - first) * self.pitch
        right = self.left + (min(max(run[1], first), last) - first) * self.pitch
        spare = max(least - (right - left), 0) / 2
        return left - spare, right + spare

    def _tiles(self, style: str, runs: list[Run]) -> Mark:
        first, last = self.shown.start, self.shown.stop
        cells = (cell for start, stop in runs for cell in range(max(start, first), min(stop, last)))
        places = [(round(self.left + (cell - first) * self.pitch, 1), self.top) for cell in cells]
        return Mark(style, self._tile, places)

    def at_rest(self, role: str) -> list[Item]:
        whole = (self.shown.start, self.shown.stop)
        left, right = self.extent(whole)
        if self.tiled:
            items: list[Item] = [self._tiles(role, [whole])]
        else:
            items = [Mark(role, (self._box(left, right, self.top),))]
        dot, y = ((0, 0), (1.6, 0), (1.6, 1.6), (0, 1.6)), self.top + self.height // 2 - 1
        dots = [left - 5 - 4 * n for n in range(3) if self.shown.start > 0]
        dots += [right + 3 + 4 * n for n in range(3) if self.shown.stop < self.side]
        return [*items, Mark("sign", (dot,), [(round(x), y) for x in dots])]

    def marked(self, runs: list[Run]) -> list[Item]:
        """Each cell; or, where holes are too fine to see, a lighter band in their place."""
        if self.tiled:
            return [self._tiles("kernel", runs)]
        bands: list[tuple[int, int, bool]] = []
        finest = (_THINNEST_MARK + 0.6) / self.pitch
        for start, stop in runs:
            if bands and start - bands[-1][1] < finest:
                bands[-1] = bands[-1][0], stop, True
            elif start < self.shown.stop and stop > self.shown.start:
                bands.append((start, stop, False))
        return [
            Mark(
                style,
                tuple(
                    self._box(*self.extent((start, stop)), self.top)
                    for start, stop, has_holes in bands
                    if has_holes == thinly
                ),
            )
            for style, thinly in (("traced", False), ("kernel", True))
        ]

    def picked(self, cell: int, role: str) -> Mark:
        if self.tiled:
            return self._tiles(f"{role}-solid", [(cell, cell + 1)])
        return Mark(f"{role}-solid", (self._box(*self.extent((cell, cell + 1), 3), self.top),))

    def target(self, name: str, overlay: Callable[[int], Overlay] | None, reach: int) -> Target:
        """Cells too thin for a pointer answer in groups, each through its middle one."""
        count = len(self.shown)
        cols = count if self.tiled or overlay is None else min(count, _MOST_TARGETS)
        corner, down = (round(self.left, 1), self.top - reach), (0, self.height + 2 * reach)
        if overlay is None:
            return Target(name, [corner], 1, cols, self.width / cols, down)

        def of_column(col: int) -> Overlay:
            return overlay(self.shown[(2 * col + 1) * count // (2 * cols)])

        return Target(name, [corner], 1, cols, self.width / cols, down, of_column)
