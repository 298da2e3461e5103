"""The table of each axis: which cell lies under each tap at each kernel position.

A transposed layer has the same table, read the other way. N-D is the outer product of the axes.
"""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from kernelwalk.core import limits
from kernelwalk.core.plan import Axis, PaddingMode, Plan, Sizes, ceil_div, uncropped_output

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


def _ground_channels(plan: Plan) -> int:
    return plan.out_channels if plan.transposed else plan.in_channels


def window_cells(plan: Plan) -> int:
    """An upper bound on the cells that unfolding the layer touches."""
    return _ground_channels(plan) * prod(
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
    padded = prod(max(strip.length, strip.size) for strip in strips(plan))
    limits.PADDED_CELLS.check(padded * _ground_channels(plan), "padding")
    limits.MULTIPLY_ADDS.check(plan.multiply_adds, "kernel")


class Strip(NamedTuple):
    """The cells that one axis's windows read, laid out so that the windows are a strided view.

    That is the padded input. Where windows are ragged or lie far apart, it is the table itself.
    """

    plan: Plan
    axis: Axis
    size: int
    positions: int
    length: int
    tap_step: int
    position_step: int
    is_table: bool

    def sources(self) -> Ints:
        if self.is_table:
            coordinates = positions(self.plan, self.axis).ravel()
        else:
            coordinates = np.arange(-self.axis.before, self.length - self.axis.before)
        return source_of(coordinates, self.size, self.plan.padding_mode)

    def overlap(self) -> tuple[slice, slice] | None:
        """The real cells, on the ground and on the strip, if all the others are blank."""
        if self.is_table or self.plan.padding_mode != "zeros":
            return None
        before = self.axis.before
        first = max(-before, 0)
        end = max(min(self.size, self.length - before), first)
        return slice(first, end), slice(first + before, end + before)


def strips(plan: Plan) -> list[Strip]:
    found = []
    for axis, size, count in zip(plan.axes, plan.ground, plan.walk, strict=True):
        length, table = uncropped_output(count, axis.span, axis.stride), axis.kernel * count
        if plan.adaptive or table < length:
            found.append(Strip(plan, axis, size, count, table, count, 1, True))
        else:
            found.append(Strip(plan, axis, size, count, length, axis.dilation, axis.stride, False))
    return found


def _resized(cells: Floats, dimension: int, length: int, fill: float) -> Floats:
    return np.full((*cells.shape[:dimension], length, *cells.shape[dimension + 1 :]), fill, float)


def _gathered(ground: Floats, dimension: int, strip: Strip, fill: float) -> Floats:
    """The ground with one axis laid out as its strip."""
    along = (slice(None),) * dimension
    if not (overlap := strip.overlap()):
        blank = _resized(ground, dimension, 1, fill)
        return np.concatenate([ground, blank], dimension).take(strip.sources(), dimension)
    real = ground[(*along, overlap[0])]
    if real.shape[dimension] == strip.length:
        return real
    laid = _resized(ground, dimension, strip.length, fill)
    laid[(*along, overlap[1])] = real
    return laid


def _scattered(laid: Floats, dimension: int, strip: Strip) -> Floats:
    """The transpose of `_gathered`: each cell adds to the one that it was copied from."""
    along = (slice(None),) * dimension
    if overlap := strip.overlap():
        ground = _resized(laid, dimension, strip.size, 0)
        ground[(*along, overlap[0])] = laid[(*along, overlap[1])]
        return ground
    ground = _resized(laid, dimension, strip.size + 1, 0)
    np.add.at(ground, (*along, strip.sources()), laid)
    return ground[(*along, slice(-1))]


def _view(laid: Floats, along: list[Strip]) -> Floats:
    """The windows on the last axes, as [other axes…, taps…, positions…]. Nothing is copied."""
    kept = laid.ndim - len(along)
    steps = list(zip(along, laid.strides[kept:], strict=True))
    taps = [(strip.axis.kernel, strip.tap_step * step) for strip, step in steps]
    walk = [(strip.positions, strip.position_step * step) for strip, step in steps]
    others = zip(laid.shape[:kept], laid.strides, strict=False)
    shape, strides = zip(*others, *taps, *walk, strict=True)
    return as_strided(laid, shape, strides)


def _slabs(plan: Plan, view: Floats, slab: int) -> Iterator[tuple[slice, Floats]]:
    """`view` cut along the outermost positions, each part with its run of flat positions."""
    outermost, run = plan.walk[0], prod(plan.walk[1:])
    # Short runs would starve the matrix product that follows.
    step = max(slab * outermost // view.size, ceil_div(256, run))
    channels_and_taps = (slice(None),) * (1 + plan.rank)
    for start in range(0, outermost, step):
        part = view[(*channels_and_taps, slice(start, start + step))]
        yield slice(start * run, (start + step) * run), part


def unfold_slabs(
    plan: Plan, ground: Floats, fill: float = 0.0, slab: int = _SLAB
) -> Iterator[tuple[slice, Floats]]:
    """The windows over `ground` as [channel, tap, position], a run of positions at a time."""
    along, laid = strips(plan), ground
    for dimension, strip in enumerate(along, start=1):
        laid = _gathered(laid, dimension, strip, fill)
    for run, part in _slabs(plan, _view(laid, along), slab):
        yield run, np.ascontiguousarray(part).reshape(len(ground), prod(plan.kernel), -1)


def unfold(plan: Plan, ground: Floats, fill: float = 0.0) -> Floats:
    """All windows over `ground`, as [channel, tap, position] (im2col)."""
    patches = next(unfold_slabs(plan, ground, fill, 2**62))[1]
    # Windows that are the ground itself come as a view of it.
    return patches.copy() if np.may_share_memory(patches, ground) else patches


def fold_slabs(plan: Plan, channels: int, windows_at: Callable[[slice], Floats]) -> Floats:
    """Add windows back onto the ground, asking for a run of positions at a time."""
    along = strips(plan)
    laid = np.zeros((channels, *(strip.length for strip in along)))
    for run, part in _slabs(plan, _view(laid, along), 4 * _SLAB):
        stamps = windows_at(run).reshape(part.shape)
        # Windows overlap, but one tap of all of them does not, nor do all taps of one.
        kernel, walk = part.shape[1 : 1 + plan.rank], part.shape[1 + plan.rank :]
        by_tap = prod(kernel) <= prod(walk)
        for index in product(*map(range, kernel if by_tap else walk)):
            cells = (slice(None), *index) if by_tap else (..., *index)
            part[cells] += stamps[cells]
    for dimension, strip in enumerate(along, start=1):
        laid = _scattered(laid, dimension, strip)
    return laid


def fold(plan: Plan, windows: Floats) -> Floats:
    """Add [channel, tap, position] back onto the ground: the transpose of `unfold`."""
    return fold_slabs(plan, len(windows), lambda run: windows[:, :, run])


def pooled(plan: Plan, ground: Floats, combine: np.ufunc, fill: float) -> Floats:
    """The maximum or the sum of each window. Either can be taken one axis at a time."""
    for dimension, strip in enumerate(strips(plan), start=1):
        laid = _gathered(ground, dimension, strip, fill).swapaxes(dimension, -1)
        view = _view(laid, [strip])
        if strip.axis.kernel > 16:
            ground = combine.reduce(view, axis=-2)
        else:  # NumPy reduces a short axis slowly
            ground = view[..., 0, :].copy(order="K")
            for tap in range(1, strip.axis.kernel):
                combine(ground, view[..., tap, :], out=ground)
        ground = ground.swapaxes(dimension, -1)
    return np.ascontiguousarray(ground)


def cells_under(plan: Plan, tap: Ints) -> Ints:
    """The flat ground cell under one tap for each [channel, position], as `flat_sources` has it."""
    cells, missing = np.zeros_like(tap), np.zeros(tap.shape, bool)
    walk = np.unravel_index(np.arange(prod(plan.walk)), plan.walk)
    offsets = np.unravel_index(tap.ravel(), plan.kernel)
    for strip, offset, position in zip(strips(plan), offsets, walk, strict=True):
        at = offset.reshape(tap.shape) * strip.tap_step + position * strip.position_step
        source = strip.sources()[at]
        cells = cells * strip.size + source
        missing |= source == strip.size
    return np.where(missing, prod(plan.ground), cells)


def flat_sources(plan: Plan) -> Ints:
    """The flat ground cell at each [tap, position], or the count of cells where there is none."""
    count = prod(plan.ground)
    cells = np.arange(count, dtype=np.float64).reshape(1, *plan.ground)
    return np.asarray(unfold(plan, cells, count)[0], np.int64)


def outer(per_axis: list[Ints]) -> Ints:
    product = per_axis[0]
    for counts in per_axis[1:]:
        product = np.multiply.outer(product, counts)
    return product


def divisors(plan: Plan) -> Ints:
    """What an average divides by at each output. A `ceil_mode` overhang never counts."""
    per_axis = []
    for axis in plan.axes:
        walk = np.arange(axis.output)
        if plan.adaptive:
            ends = -(-(walk + 1) * axis.input // axis.output)
            per_axis.append(ends - walk * axis.input // axis.output)
            continue
        low, high = (axis.before, axis.after) if plan.count_include_pad else (0, 0)
        edges = np.array([[-low], [axis.input + high]]) - (walk * axis.stride - axis.before)
        first, end = np.clip(-(-edges // axis.dilation), 0, axis.kernel)
        per_axis.append(end - first)
    return outer(per_axis)
