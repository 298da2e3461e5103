"""The part of a layer that a view draws: the chosen channels first, and no more than fits."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core import limits, windows
from kernelwalk.core.errors import InputError
from kernelwalk.core.lazy_tensors import LazyTensors
from kernelwalk.core.padded import pad_axes
from kernelwalk.core.plan import Axis, Plan, adaptive_axis, ceil_div
from kernelwalk.core.windows import Ints
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.views.shared.layer_index import can_sample, channels_shown

_POSITIONS = {1: (12,), 2: (4, 4), 3: (2, 3, 3)}
"""By rank, the places of the kernel that a corner keeps: few enough for digits."""


def first_shown(spec: FigureSpec, plan: Plan) -> tuple[int, int]:
    """The first input channel and the first filter to show, from 0 and in the same group."""
    for field, count in (("first_channel", plan.in_channels), ("first_filter", plan.out_channels)):
        if (getattr(spec, field) or 1) > count:
            message = f"{field} is {getattr(spec, field):,}, but this layer has only {count:,}."
            raise InputError(field, message, {field: str(count)})
    channel = (spec.first_channel or 1) - 1
    if spec.first_filter is None:
        return channel, plan.filters_reading(channel).start
    read = plan.channels_read_by(spec.first_filter - 1)
    return channel if channel in read else read.start, spec.first_filter - 1


def check_whole(plan: Plan) -> None:
    """Refuse a layer that is too large to compute and to draw in full."""
    windows.check_size(plan)
    limits.DRAWN_SIDE.check(max(axis.length for axis in pad_axes(plan)), "input")
    if plan.rank == 3:
        depth = max(plan.axes[0].padded, plan.output[0] + plan.axes[0].span)
        shown = channels_shown(max(plan.in_channels, plan.out_channels))
        limits.DRAWN_SLICES.check(depth * shown, "input")


def fits_whole(plan: Plan) -> bool:
    try:
        check_whole(plan)
    except InputError:
        return False
    return True


def check_window(numbers: LazyTensors) -> None:
    """Refuse a layer that is too large even for a figure that computes one window at a time."""
    plan = numbers.plan
    for sizes in ([axis.length for axis in numbers.axes], plan.output):
        limits.DRAWN_CELLS.check(prod(sizes), "input")
    limits.CELLS.check(prod(plan.kernel), "kernel")
    if plan.padding_mode != "zeros":  # an input's copies are looked for cell by cell
        limits.CELLS.check(max(axis.before + axis.after for axis in plan.axes), "padding")
    products = prod(plan.kernel) * len(plan.channels_read_by(0))
    if plan.weighted and products > limits.DRAWN_WINDOW.most and not fits_whole(plan):
        limits.DRAWN_WINDOW.check(products, "kernel")


def _corner(plan: Plan, axis: Axis, positions: int) -> Axis:
    """The axis less whole strides, so that both of its borders stay as they are."""
    if plan.adaptive:
        output = min(axis.output, positions)
        return adaptive_axis(min(ceil_div(axis.input * output, axis.output), 8 * output), output)
    walked, covered = (axis.input, axis.output) if plan.transposed else (axis.output, axis.input)
    wanted = positions // 2 + 1 if plan.transposed else positions
    cut = max(min(walked - wanted, (covered - 1) // axis.stride), 0)
    walked, covered = walked - cut, covered - cut * axis.stride
    size, output = (walked, covered) if plan.transposed else (covered, walked)
    return axis._replace(input=size, output=output)


def _from(first: int, count: int, kept: int) -> Ints:
    limits.CELLS.check(kept, "in_channels")
    return (first + np.arange(kept)) % count


def excerpt(numbers: LazyTensors, spec: FigureSpec) -> LazyTensors:
    plan = numbers.plan
    (channel, filter_), groups = first_shown(spec, plan), plan.groups
    ins, outs = plan.in_channels // groups, plan.out_channels // groups
    tiny = numbers.is_small and max(axis.length for axis in numbers.axes) <= 16
    whole = tiny or ((numbers.is_small or spec.view == "matrix") and fits_whole(plan))
    if whole and not (channel or filter_):
        return numbers
    check_window(numbers)
    kept = [groups, ins, outs]
    if not whole:
        # An output needs all the channels of its group, and a cell of dx all the filters.
        shown_in, shown_out = channels_shown(plan.in_channels), channels_shown(plan.out_channels)
        kept[0] = min(groups, max(ceil_div(shown_in, ins), ceil_div(shown_out, outs)))
        if kept[0] == 1 and spec.view in ("backward", "coverage"):
            kept[1] = shown_in
        if kept[0] == 1 and spec.view != "backward":
            kept[2] = shown_out
    fewer = replace(
        plan, groups=kept[0], in_channels=prod(kept[:2]), out_channels=kept[0] * kept[2]
    )
    axes = plan.axes
    if not (spec.view in ("oblique", "flat") and can_sample(fewer)) and not fits_whole(fewer):
        axes = tuple(_corner(plan, *pair) for pair in zip(axes, _POSITIONS[plan.rank], strict=True))
        check_whole(replace(fewer, axes=axes))
        unneeded = 1 if spec.view == "backward" else 2
        kept[unneeded] = min(kept[unneeded], 2)  # which leaves room for digits
    firsts, counts = (filter_ // outs, channel, filter_), (groups, ins, outs)
    picks = [_from(*which) for which in zip(firsts, counts, kept, strict=True)]
    return numbers.part(picks[0], picks[1], picks[2], axes)
