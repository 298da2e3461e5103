"""The table of each axis: which cell lies under each tap at each kernel position.

A transposed layer has the same table, read the other way. N-D is the outer product of the axes.
"""

from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.typing import NDArray

from kernelwalk.core import limits
from kernelwalk.core.plan import Axis, PaddingMode, Plan, Sizes, ceil_div

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

# Patches are made in slabs of about this many cells, so that they stay in the CPU's cache.
_SLAB = 2**16


def taps(plan: Plan, axis: Axis, position: int) -> range:
    """The coordinates under the kernel, unclipped: padding is below 0 or past the size."""
    if plan.adaptive:
        end = ceil_div((position + 1) * axis.input, axis.output)
        return range(position * axis.input // axis.output, end)
    first = position * axis.stride - axis.before
    return range(first, first + axis.span, axis.dilation)


def unravel(index: int, shape: Sizes) -> Sizes:
    """Row-major coordinates, in Python's integers: a layer's positions can outnumber int64."""
    position = []
    for size in reversed(shape):
        index, coordinate = divmod(index, size)
        position.append(coordinate)
    return tuple(position[::-1])


def source_of(coordinates: Ints, size: int, mode: PaddingMode) -> Ints:
    """The cell that supplies the value at each coordinate, or `size` where none does."""
    if mode == "replicate":
        return np.clip(coordinates, 0, size - 1)
    if mode == "circular":
        return coordinates % size
    if mode == "reflect":
        period = max(2 * size - 2, 1)
        return np.minimum(coordinates % period, -coordinates % period)
    return np.where((coordinates < 0) | (coordinates >= size), size, coordinates)


def positions(plan: Plan, axis: Axis) -> Ints:
    """`taps` for all kernel positions at once, as [tap, position].

    A ragged adaptive window is filled up with a coordinate outside the input.
    """
    walk = np.arange(axis.input if plan.transposed else axis.output)
    tap = np.arange(axis.kernel)[:, None]
    if not plan.adaptive:
        return walk * axis.stride - axis.before + tap * axis.dilation
    table = walk * axis.input // axis.output + tap
    return np.where(table * axis.output < (walk + 1) * axis.input, table, axis.input)


def sources(plan: Plan) -> list[Ints]:
    return [
        source_of(positions(plan, axis), size, plan.padding_mode)
        for axis, size in zip(plan.axes, plan.ground, strict=True)
    ]


def window_cells(plan: Plan) -> int:
    """An upper bound on the cells that unfolding the layer touches."""
    channels = plan.out_channels if plan.transposed else plan.in_channels
    return channels * prod(
        max(size, axis.kernel * count)
        for axis, size, count in zip(plan.axes, plan.ground, plan.walk, strict=True)
    )


def check_size(plan: Plan) -> None:
    """Refuse a layer whose values would not fit, before any of them is made."""
    limits.CELLS.check(prod(plan.x_shape), "input")
    limits.CELLS.check(prod(plan.y_shape), "input")
    if plan.weighted:
        limits.CELLS.check(prod(plan.w_shape), "kernel")
    limits.WINDOW_CELLS.check(window_cells(plan), "kernel")
    limits.MULTIPLY_ADDS.check(plan.multiply_adds, "kernel")


def unfold_slabs(
    plan: Plan, ground: Floats, fill: float = 0.0, slab: int = _SLAB
) -> Iterator[tuple[slice, Floats]]:
    """The windows over `ground` as [channel, tap, position], a run of positions at a time."""
    channels = len(ground)
    gathered = np.full((channels, *(size + 1 for size in plan.ground)), fill, np.float64)
    gathered[(slice(None), *(slice(size) for size in plan.ground))] = ground
    tables = sources(plan)
    tap_count = run = 1
    # Inner axes first: the outermost gather, the only large one, then copies whole rows.
    for table, size in zip(tables[:0:-1], plan.ground[:0:-1], strict=True):
        picked = gathered.reshape(channels, -1, size + 1, run).take(table, axis=2)
        gathered = np.ascontiguousarray(picked.swapaxes(1, 2))
        tap_count *= table.shape[0]
        run *= table.shape[1]
    rows = gathered.reshape(channels, -1, run)
    row_of = tables[0][:, None, :] + (np.arange(tap_count) * (plan.ground[0] + 1))[:, None]
    tap_count *= len(row_of)
    # Short runs would starve the matrix product that follows.
    step = max(slab // (channels * tap_count * run), ceil_div(256, run))
    for start in range(0, plan.walk[0], step):
        part = rows.take(row_of[:, :, start : start + step], axis=1)
        yield slice(start * run, (start + step) * run), part.reshape(channels, tap_count, -1)


def unfold(plan: Plan, ground: Floats, fill: float = 0.0) -> Floats:
    """All windows over `ground`, as [channel, tap, position] (im2col)."""
    return next(unfold_slabs(plan, ground, fill, limits.WINDOW_CELLS.most))[1]


def flat_sources(plan: Plan) -> Ints:
    """The flat ground cell at each [tap, position], or the count of cells where there is none."""
    count = prod(plan.ground)
    cells = np.arange(count, dtype=np.float64).reshape(1, *plan.ground)
    return np.asarray(unfold(plan, cells, count)[0], np.int64)


def fold(plan: Plan, windows: Floats) -> Floats:
    """Add [channel, tap, position] back onto the ground: the transpose of `unfold`."""
    channels, slots = len(windows), prod(plan.ground) + 1
    cells = flat_sources(plan).ravel() + (np.arange(channels) * slots)[:, None]
    sums = np.bincount(cells.ravel(), windows.ravel(), channels * slots).astype(np.float64)
    return sums.reshape(channels, slots)[:, :-1].reshape(channels, *plan.ground)


def outer(per_axis: list[Ints]) -> Ints:
    product = per_axis[0]
    for counts in per_axis[1:]:
        product = np.multiply.outer(product, counts)
    return product


def divisors(plan: Plan) -> Ints:
    """What an average divides by at each output. A `ceil_mode` overhang never counts."""
    per_axis = []
    for axis in plan.axes:
        table = positions(plan, axis)
        low, high = (axis.before, axis.after) if plan.count_include_pad else (0, 0)
        per_axis.append(((table >= -low) & (table < axis.input + high)).sum(axis=0))
    return outer(per_axis)
