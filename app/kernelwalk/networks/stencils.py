"""Which cells of its source one cell of a layer reads, along one axis and borders aside."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import gcd
from typing import Literal, NamedTuple

from kernelwalk.core.plan import Axis, PaddingMode, Plan, ceil_div
from kernelwalk.core.windows import taps

Interpolation = Literal["nearest", "linear", "cubic"]
Alignment = Literal["centres", "corners", "starts"]
"""What a resized map keeps in place: the map's extent, its corner cells, or its first cell."""


class Stencil(NamedTuple):
    """Cell j + `period` reads what cell j reads, moved on by `step`."""

    period: int
    step: int
    reads: Callable[[int], range]
    border: PaddingMode = "zeros"
    """What is read past the ends."""
    is_summary: bool = False
    """A window that was made as large as the map."""
    is_exact: bool = True


# The caches make equal stencils one object, so that equal axes are worked out once.
@lru_cache(maxsize=256)
def shifted(offset: int, step: int = 1, border: PaddingMode = "zeros") -> Stencil:
    return Stencil(1, step, lambda j: range(j * step + offset, j * step + offset + 1), border)


OWN_CELL = Stencil(1, 1, lambda j: range(j, j + 1))


@lru_cache(maxsize=256)
def blocks(cells: int, source_cells: int) -> Stencil:
    """Each block of `cells` reads a whole block of `source_cells`."""
    return Stencil(
        cells,
        source_cells,
        lambda j: range(j // cells * source_cells, (j // cells + 1) * source_cells),
    )


def over_blocks(stencil: Stencil, block: int) -> Stencil:
    """The same, where each cell that it reads stands for a block of cells."""

    def reads(cell: int) -> range:
        read = stencil.reads(cell)
        return read and range(read[0] * block, (read[-1] + 1) * block)

    return stencil._replace(step=stencil.step * block, reads=reads)


@lru_cache(maxsize=256)
def resized(
    ratio: Fraction, mode: Interpolation, alignment: Alignment, antialias: bool = False
) -> Stencil:
    """Neighbouring cells lie `ratio` source cells apart."""
    step, period = ratio.numerator, ratio.denominator
    # Positions are counted in parts of a source cell, so that they stay whole numbers.
    parts = 2 * period
    first = step - period if alignment == "centres" else 0
    radius = (2 if mode == "cubic" else 1) * (max(2 * step, parts) if antialias else parts)

    def reads(cell: int) -> range:
        position = first + 2 * step * cell
        if mode == "nearest":
            nearest = (position + (0 if alignment == "starts" else period)) // parts
            return range(nearest, nearest + 1)
        return range((position - radius) // parts + 1, ceil_div(position + radius, parts))

    return Stencil(period, step, reads)


def of_window(plan: Plan, axis: Axis) -> Stencil | None:
    """None where every cell reads the whole source."""
    if plan.transposed:
        return Stencil(axis.stride, 1, lambda j: _stamps_on(axis, j))
    if plan.adaptive:
        if axis.output == 1:
            return None
        common = gcd(axis.input, axis.output)
        return Stencil(axis.output // common, axis.input // common, lambda j: taps(plan, axis, j))
    # A pool of 2 is the usual halving, even where the map happens to have 2 cells.
    is_summary = plan.op == "avg_pool" and axis.span == axis.padded > 2
    return Stencil(1, axis.stride, lambda j: taps(plan, axis, j), plan.padding_mode, is_summary)


def _stamps_on(axis: Axis, cell: int) -> range:
    """The inputs i for which i·stride + tap·dilation − before is `cell` for some tap."""
    target, common = cell + axis.before, gcd(axis.stride, axis.dilation)
    if target % common:
        return range(0)
    tap_step, input_step = axis.stride // common, axis.dilation // common
    first_tap = target // common * pow(input_step, -1, tap_step) % tap_step
    count = len(range(first_tap, axis.kernel, tap_step))
    last = (target - first_tap * axis.dilation) // axis.stride
    return range(last - (count - 1) * input_step, last + 1, input_step)
