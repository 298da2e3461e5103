"""The table of each axis: which cell lies under each tap at each kernel position.

A transposed layer has the same table, read the other way. N-D is the outer product of the axes.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelwalk.core import limits
from kernelwalk.core.plan import Axis, PaddingMode, Plan, Sizes, ceil_div, uncropped_output
from kernelwalk.core.strided import StridedAxis, window_view

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

# Patches are made in slabs of about this many cells, so that they stay in the CPU's cache.
_SLAB = 2**16


def indices(count: int) -> Ints:
    """0 to `count` − 1. numpy's own choice would overflow in a browser, where it has 32 bits."""
    return np.arange(count, dtype=np.int64)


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
    if mode == "symmetric":
        return np.minimum(coordinates % (2 * size), (-1 - coordinates) % (2 * size))
    if mode == "reflect":
        period = max(2 * size - 2, 1)
        return np.minimum(coordinates % period, -coordinates % period)
    return np.where((coordinates < 0) | (coordinates >= size), size, coordinates)


def positions(plan: Plan, axis: Axis, some: Ints | None = None) -> Ints:
    """`taps` for some kernel positions, or for all, as [tap, position].

    A ragged adaptive window is filled up with a coordinate outside the input.
    """
    count = axis.input if plan.transposed else axis.output
    walk = indices(count) if some is None else some.astype(np.int64, copy=False)
    tap = indices(axis.kernel)[:, None]
    if not plan.adaptive:
        return walk * axis.stride - axis.before + tap * axis.dilation
    table = walk * axis.input // axis.output + tap
    return np.where(table * axis.output < (walk + 1) * axis.input, table, axis.input)


def _ground_channels(plan: Plan) -> int:
    return plan.out_channels if plan.transposed else plan.in_channels


def window_cells(plan: Plan) -> int:
    """An upper bound on the cells that unfolding the layer touches."""
    return _ground_channels(plan) * prod(
        max(size, axis.kernel * count)
        for axis, size, count in zip(
            plan.axes, plan.covered_shape, plan.position_shape, strict=True
        )
    )


def check_size(plan: Plan) -> None:
    """Refuse a layer whose values would not fit, before any of them is made."""
    limits.CELLS.check(prod(plan.x_shape), "input")
    limits.CELLS.check(prod(plan.y_shape), "input")
    if plan.weighted:
        limits.CELLS.check(prod(plan.w_shape), "kernel")
    limits.WINDOW_CELLS.check(window_cells(plan), "kernel")
    padded = prod(max(strided.length, strided.size) for strided in strided_axes(plan))
    limits.PADDED_CELLS.check(padded * _ground_channels(plan), "padding")
    limits.MULTIPLY_ADDS.check(plan.multiply_adds, "kernel")


def strided_axes(plan: Plan) -> list[StridedAxis]:
    return list(
        map(partial(_strided_axis, plan), plan.axes, plan.covered_shape, plan.position_shape)
    )


def _strided_axis(plan: Plan, axis: Axis, size: int, count: int) -> StridedAxis:
    """The padded ground or, where windows are ragged or lie far apart, the table itself."""
    length, mode = uncropped_output(count, axis.span, axis.stride), plan.padding_mode
    as_table = plan.adaptive or axis.kernel * count < length

    def copied() -> Ints:
        cells = positions(plan, axis).ravel() if as_table else np.arange(length) - axis.before
        return source_of(cells, size, mode)

    if as_table:
        return StridedAxis(size, axis.kernel, count, count, 1, copied)
    lead = axis.before if mode == "zeros" else None
    return StridedAxis(size, axis.kernel, count, axis.dilation, axis.stride, copied, lead)


def _slabs(plan: Plan, view: Floats, slab: int) -> Iterator[tuple[slice, Floats]]:
    """`view` cut along the outermost positions, each part with its run of flat positions."""
    outermost, run = plan.position_shape[0], prod(plan.position_shape[1:])
    # Short runs would starve the matrix product that follows.
    step = max(slab * outermost // view.size, ceil_div(256, run))
    channels_and_taps = (slice(None),) * (1 + plan.rank)
    for start in range(0, outermost, step):
        part = view[(*channels_and_taps, slice(start, start + step))]
        yield slice(start * run, (start + step) * run), part


def unfold_slabs(
    plan: Plan, ground: Floats, fill: float = 0.0, slab: int = 0
) -> Iterator[tuple[slice, Floats]]:
    """The windows over `ground` as [channel, tap, position], a run of positions at a time."""
    along, padded = strided_axes(plan), ground
    for dimension, strided in enumerate(along, start=1):
        padded = strided.gather(padded, dimension, fill)
    for run, part in _slabs(plan, window_view(padded, along), max(slab, _SLAB)):
        yield run, np.ascontiguousarray(part).reshape(len(ground), prod(plan.kernel), -1)


def unfold(plan: Plan, ground: Floats, fill: float = 0.0) -> Floats:
    """All windows over `ground`, as [channel, tap, position] (im2col)."""
    patches = next(unfold_slabs(plan, ground, fill, 2**62))[1]
    # Windows that are the ground itself come as a view of it.
    return patches.copy() if np.may_share_memory(patches, ground) else patches


def fold_slabs(plan: Plan, channels: int, windows_at: Callable[[slice], Floats]) -> Floats:
    """Add windows back onto the ground, asking for a run of positions at a time."""
    along = strided_axes(plan)
    padded = np.zeros((channels, *(strided.length for strided in along)))
    for run, part in _slabs(plan, window_view(padded, along), 4 * _SLAB):
        stamps = windows_at(run).reshape(part.shape)
        # Windows overlap, but one tap of all of them does not, nor do all taps of one.
        kernel, walk = part.shape[1 : 1 + plan.rank], part.shape[1 + plan.rank :]
        by_tap = prod(kernel) <= prod(walk)
        for index in product(*map(range, kernel if by_tap else walk)):
            cells: Any = (slice(None), *index) if by_tap else (..., *index)
            part[cells] += stamps[cells]
    for dimension, strided in enumerate(along, start=1):
        padded = strided.scatter(padded, dimension)
    return padded


def _members(axis: Axis) -> Floats:
    """1 at each [output, input] of an adaptive pool where the window holds the input."""
    members = np.zeros((axis.output, axis.input))
    for n, row in enumerate(members):
        row[n * axis.input // axis.output : ceil_div((n + 1) * axis.input, axis.output)] = 1
    return members


def _summed_in_few(plan: Plan, ground: Floats) -> Floats:
    """An adaptive pool's sums as matrix products: BLAS adds short rows faster than a reduction."""
    *others, last = plan.axes
    members, lead = _members(last), len(ground)
    if others and others[-1].input % others[-1].output == 0 and prod(plan.input[-2:]) <= 2**16:
        rows = others.pop()  # a window's rows follow one another, so one product adds them too
        members = np.tile(members, rows.input // rows.output)
    for axis in others:
        ground = _members(axis) @ ground.reshape(lead, axis.input, -1)
        lead *= axis.output
    sums = ground.reshape(-1, members.shape[1]) @ np.ascontiguousarray(members.T)
    return sums.reshape(-1, *plan.output)


def _pooled_in_few(plan: Plan, ground: Floats, combine: np.ufunc) -> Floats:
    """An adaptive pool's few, large windows, read where they lie with no copy made first."""
    if combine is np.add:
        return _summed_in_few(plan, ground)
    for dimension, axis in enumerate(plan.axes, start=1):
        spans = (taps(plan, axis, n) for n in range(axis.output))
        parts = (ground[(*[slice(None)] * dimension, slice(s.start, s.stop))] for s in spans)
        ground = np.stack([combine.reduce(part, dimension) for part in parts], dimension)
    return ground


def pooled(plan: Plan, ground: Floats, combine: np.ufunc, fill: float) -> Floats:
    """The maximum or the sum of each window. Either can be taken one axis at a time."""
    few = plan.adaptive and max(plan.output) <= 16 and max(plan.input) <= 4096
    if few and (combine is np.add or min(plan.kernel) > 8):
        result = _pooled_in_few(plan, ground, combine)
        if not np.isnan(result).any():  # an overflow times a zero would spoil other windows
            return result
    for dimension, strided in enumerate(strided_axes(plan), start=1):
        padded = strided.gather(ground, dimension, fill).swapaxes(dimension, -1)
        view = window_view(padded, [strided])
        if strided.taps > 16:
            ground = combine.reduce(view, axis=-2)
        else:  # NumPy reduces a short axis slowly
            ground = view[..., 0, :].copy(order="K")
            for tap in range(1, strided.taps):
                combine(ground, view[..., tap, :], out=ground)
        ground = ground.swapaxes(dimension, -1)
    return np.ascontiguousarray(ground)


def cells_under(plan: Plan, tap: Ints) -> Ints:
    """The flat ground cell under one tap for each [channel, position], as `flat_sources` has it."""
    cells, missing = np.zeros_like(tap), np.zeros(tap.shape, bool)
    walk = np.unravel_index(np.arange(prod(plan.position_shape)), plan.position_shape)
    offsets = np.unravel_index(tap.ravel(), plan.kernel)
    for strided, offset, position in zip(strided_axes(plan), offsets, walk, strict=True):
        at = offset.reshape(tap.shape) * strided.tap_step + position * strided.position_step
        source = strided.sources()[at]
        cells = cells * strided.size + source
        missing |= source == strided.size
    return np.where(missing, prod(plan.covered_shape), cells)


def flat_sources(plan: Plan) -> Ints:
    """The flat ground cell at each [tap, position], or the count of cells where there is none."""
    count = prod(plan.covered_shape)
    cells = np.arange(count, dtype=np.float64).reshape(1, *plan.covered_shape)
    return np.asarray(unfold(plan, cells, count)[0], np.int64)


def outer(per_axis: list[Ints]) -> Ints:
    return reduce(np.multiply.outer, per_axis)


def divisors(plan: Plan, some: Sequence[Ints] | None = None) -> Ints:
    """What an average divides by at some outputs, or all. A `ceil_mode` overhang never counts."""
    per_axis = []
    for axis, walk in zip(plan.axes, some or map(np.arange, plan.output), strict=True):
        if plan.adaptive:
            ends = -(-(walk + 1) * axis.input // axis.output)
            per_axis.append(ends - walk * axis.input // axis.output)
            continue
        low, high = (axis.before, axis.after) if plan.count_include_pad else (0, 0)
        edges = np.array([[-low], [axis.input + high]]) - (walk * axis.stride - axis.before)
        first, end = np.clip(-(-edges // axis.dilation), 0, axis.kernel)
        per_axis.append(end - first)
    return outer(per_axis)
