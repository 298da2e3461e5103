"""An axis's table in a form that is cheap to apply: a row of cells, and two strides along it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class StridedAxis(NamedTuple):
    """The cells that windows read, laid out so that all windows are one strided view."""

    size: int
    """Cells on the ground."""
    taps: int
    positions: int
    tap_step: int
    position_step: int
    sources: Callable[[], NDArray[np.int64]]
    """The ground cell that each cell copies, or `size` for none."""
    lead: int | None = None
    """Where the ground starts, if the row is just the ground between blanks."""

    @property
    def length(self) -> int:
        return (self.taps - 1) * self.tap_step + (self.positions - 1) * self.position_step + 1

    def gather(self, ground: Floats, dimension: int, fill: float) -> Floats:
        """The ground with one dimension laid out as this axis."""
        if self.lead is None:
            blank = _resized(ground, dimension, 1, fill)
            return np.concatenate([ground, blank], dimension).take(self.sources(), dimension)
        on_ground, on_axis = self._overlap_on(dimension)
        real: Floats = ground[on_ground]
        if real.shape[dimension] == self.length:
            return real
        padded = _resized(ground, dimension, self.length, fill)
        padded[on_axis] = real
        return padded

    def scatter(self, padded: Floats, dimension: int) -> Floats:
        """The transpose of `gather`: each cell adds to the one that it copies."""
        if self.lead is None:
            ground = _resized(padded, dimension, self.size + 1, 0)
            np.add.at(ground, _along(dimension, self.sources()), padded)
            return np.delete(ground, self.size, dimension)
        on_ground, on_axis = self._overlap_on(dimension)
        ground = _resized(padded, dimension, self.size, 0)
        ground[on_ground] = padded[on_axis]
        return ground

    def overlap(self) -> tuple[slice, slice]:
        """The cells that the ground and this axis share: on the one, and on the other."""
        assert self.lead is not None
        first = max(-self.lead, 0)
        end = max(min(self.size, self.length - self.lead), first)
        return slice(first, end), slice(first + self.lead, end + self.lead)

    def _overlap_on(self, dimension: int) -> tuple[Any, Any]:
        on_ground, on_axis = self.overlap()
        return _along(dimension, on_ground), _along(dimension, on_axis)


def _along(dimension: int, index: Any) -> Any:
    return (*[slice(None)] * dimension, index)


def _resized(cells: Floats, dimension: int, length: int, fill: float) -> Floats:
    return np.full((*cells.shape[:dimension], length, *cells.shape[dimension + 1 :]), fill, float)


def window_view(padded: Floats, axes: list[StridedAxis]) -> Floats:
    """The windows on the last dimensions, as [others…, taps…, positions…]. Nothing is copied."""
    steps = list(zip(axes, padded.strides[-len(axes) :], strict=True))
    others = zip(padded.shape[: -len(axes)], padded.strides, strict=False)
    taps = [(strided.taps, strided.tap_step * step) for strided, step in steps]
    positions = [(strided.positions, strided.position_step * step) for strided, step in steps]
    shape, strides = zip(*others, *taps, *positions, strict=True)
    # A stride that is never taken may be too long for a browser's 32 bits.
    taken = [stride if size > 1 else 0 for size, stride in zip(shape, strides, strict=True)]
    return as_strided(padded, shape, taken)
