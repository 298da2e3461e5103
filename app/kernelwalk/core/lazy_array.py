"""An array whose cells are made only when they are asked for."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod

import numpy as np

from kernelwalk.core.plan import Sizes
from kernelwalk.core.windows import Floats, Ints, indices, unravel

Mesh = Sequence[Ints]
"""The coordinates of some cells: an array for each axis, which broadcast together."""
Pattern = Callable[[Sizes, Mesh], Floats]
"""The values at those coordinates in an array of some shape. They may need broadcasting."""
Picks = Sequence[int] | Ints

_MADE_AT_ONCE = 2**14


class LazyArray:
    def __init__(self, shape: Sizes, pattern: Pattern) -> None:
        self.shape, self.size, self._pattern = shape, prod(shape), pattern
        self.full_shape = shape
        """Of the array that this one is a part of."""

    @cached_property
    def whole(self) -> Floats:
        mesh = np.ix_(*map(indices, self.shape))
        return np.ascontiguousarray(self._made(mesh))

    def _made(self, mesh: Mesh) -> Floats:
        values = np.asarray(self._pattern(self.shape, mesh), np.float64)
        shape = np.broadcast(*mesh).shape
        return values if values.shape == shape else np.broadcast_to(values, shape).copy()

    def block(self, *picks: Picks) -> Floats:
        """The outer product of some cells on each axis."""
        return self._made(np.ix_(*(np.asarray(pick, np.int64) for pick in picks)))

    def take(self, flats: Ints) -> Floats:
        if self.size <= _MADE_AT_ONCE:
            return self.whole.ravel()[flats]
        mesh, rest = [], flats.astype(np.int64)  # np.unravel_index stops at 2³¹ in a browser
        for size in reversed(self.shape):
            rest, cells = np.divmod(rest, size)
            mesh.append(cells)
        return self._made(mesh[::-1])

    def item(self, flat: int) -> float:
        if self.size <= _MADE_AT_ONCE:
            return self.whole.item(flat)
        return self.block(*([cell] for cell in unravel(flat, self.shape))).item()

    def origin(self, flat: int) -> int:
        """A cell's flat index in the array that this one is a part of."""
        return flat


class StoredArray(LazyArray):
    """The user's own numbers, or a view that repeats them."""

    def __init__(self, array: Floats) -> None:
        super().__init__(array.shape, lambda _, mesh: array[tuple(mesh)])
        self._array = array

    @cached_property
    def whole(self) -> Floats:
        return np.ascontiguousarray(self._array) if 0 in self._array.strides else self._array


def _picked(picks: Picks, at: Ints) -> Ints:
    """A range is never written out, since it may have a billion cells."""
    if isinstance(picks, range):
        return picks.start + picks.step * np.asarray(at, np.int64)
    return np.asarray(picks, np.int64)[at]


class ArrayPart(LazyArray):
    """The outer product of some cells on each axis of another array, in any order."""

    def __init__(self, array: LazyArray, *picks: Picks) -> None:
        cells = self._cells = picks

        def pattern(_: Sizes, mesh: Mesh) -> Floats:
            return array._pattern(array.shape, list(map(_picked, cells, mesh)))

        super().__init__(tuple(map(len, cells)), pattern)
        self.full_shape = array.shape

    def origin(self, flat: int) -> int:
        origin = 0
        for cells, at, size in zip(
            self._cells, unravel(flat, self.shape), self.full_shape, strict=True
        ):
            origin = origin * size + int(cells[at])
        return origin
