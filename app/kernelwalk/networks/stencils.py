"""Which cells of its source one cell of a layer reads, along one axis and borders aside."""

from collections.abc import Callable
from math import gcd
from typing import NamedTuple

from kernelwalk.core.plan import Axis, Plan, Sizes
from kernelwalk.core.windows import taps
from kernelwalk.networks.layer import MERGES, NetworkLayer
from kernelwalk.networks.nodes import Fitted, margins, per_axis


class Stencil(NamedTuple):
    """Cell j + `period` reads what cell j reads, moved on by `step`."""

    period: int
    step: int
    reads: Callable[[int], range]


def stencil(layer: NetworkLayer, fitted: Fitted, source: Sizes, axis: int) -> Stencil | None:
    """None where every cell reads the whole source."""
    sizes, plan = fitted.shape.sizes, fitted.plan
    if not sizes or layer.op == "reshape" or (plan and plan.adaptive and sizes[axis] == 1):
        return None
    if plan:
        return _of_window(plan, plan.axes[axis])
    if layer.scale:
        scale = per_axis(layer.scale, len(sizes), "scale")[axis]
        if layer.mode == "linear":
            return Stencil(scale, 1, lambda j: _around(2 * j + 1 - scale, 2 * scale))
        return Stencil(scale, 1, lambda j: range(j // scale, j // scale + 1))
    offset = 0
    if layer.op in MERGES:
        offset = (source[axis] - sizes[axis]) // 2
    elif layer.op in ("pad", "crop"):
        offset = -margins(layer, len(sizes))[axis][0]
    return Stencil(1, 1, lambda j: range(j + offset, j + offset + 1))


def _around(numerator: int, denominator: int) -> range:
    """The cells on either side of a fractional position; one, if it is whole."""
    cell, remainder = divmod(numerator, denominator)
    return range(cell, cell + 1 + (remainder > 0))


def _of_window(plan: Plan, axis: Axis) -> Stencil:
    if plan.transposed:
        return Stencil(axis.stride, 1, lambda j: _stamps_on(axis, j))
    if plan.adaptive:
        common = gcd(axis.input, axis.output)
        return Stencil(axis.output // common, axis.input // common, lambda j: taps(plan, axis, j))
    return Stencil(1, axis.stride, lambda j: taps(plan, axis, j))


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
