"""One cell of a network's map as a layer of its own, with the real window and weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Axis, Plan, Sizes, ceil_div, times, uncropped_output
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Floats
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.ops.windows import Sliding
from kernelwalk.networks.values import run

_MOST_CELLS = 1500
"""Of the input, for the cell's neighbours to come with it."""


def window_behind(network: Analysis, index: int) -> int | None:
    """The convolution or pool that made this layer's cells, seen through activations and sums."""
    while index != INPUT:
        node = network.nodes[index]
        if node.plan:
            return index
        alike = [x.node for x in node.node.inputs if x.shape == node.node.output.shape]
        earlier = [source for source in alike if source is not None]
        if node.op not in ("identity", "norm", "add", "multiply", "combine") or not earlier:
            break
        index = max(earlier)
    return None


def check_cell(cell: Sequence[int], shape: Sizes) -> None:
    if len(cell) != len(shape) or any(
        at not in range(n) for at, n in zip(cell, shape, strict=False)
    ):
        raise InputError("cell", f"The layer is {times(shape)}, so it has no cell {tuple(cell)}.")


def layer_of_cell(network: Analysis, x: Floats, layer: int, cell: Sequence[int]) -> dict[str, Any]:
    """A figure's fields for the convolution or pool behind a cell, (channel, *position).

    The layer is cut down to the cell's own filter and its nearest neighbours, so that its numbers
    can be read. `step` is the cell.
    """
    if (index := window_behind(network, layer)) is None:
        raise InputError("layer", "No convolution or pool made this layer's cells.")
    sliding: Sliding = network.nodes[index].node.attributes["sliding"]
    check_cell(cell, sliding.plan.y_shape)
    computed = next(each for each in run(network, x) if each.node == index)
    numbers = sliding.numbers(*computed.inputs)
    plan, (channel, *position) = numbers.plan, cell
    channels = plan.channels_read_by(channel) if plan.weighted else range(channel, channel + 1)
    values = numbers.x[channels.start : channels.stop]
    around = int(len(channels) * np.prod([a.span + 2 * a.stride for a in plan.axes]) <= _MOST_CELLS)
    axes, place = [], []
    for dim, (axis, at) in enumerate(zip(plan.axes, position, strict=True), start=1):
        cells, cut, at = (_stamps if plan.transposed else _windows)(plan, axis, at, around)
        values = values.take(windows.source_of(np.array(cells), axis.input, plan.padding_mode), dim)
        axes.append(cut)
        place.append(at)
    fields: dict[str, Any] = {"op": plan.op, "input": values.shape[1:], "x": values, "view": "flat"}
    fields |= {"in_channels": len(channels)} | _settings(plan, axes) | _filter(numbers, channel)
    return fields | {"step": int(np.ravel_multi_index(place, [axis.output for axis in axes]))}


def _windows(plan: Plan, axis: Axis, at: int, around: int) -> tuple[range, Axis, int]:
    """The input cells to keep, the axis on them, and the cell's place on that."""
    if plan.adaptive:
        return windows.taps(plan, axis, at), axis._replace(output=1), 0
    first, last = max(at - around, 0), min(at + around, axis.output - 1)
    start, stop = windows.taps(plan, axis, first).start, windows.taps(plan, axis, last)[-1] + 1
    cells = range(start, stop)
    if plan.padding_mode == "zeros":  # any other padding comes along as the cells that it copies
        cells = range(min(max(start, 0), axis.input - 1), max(min(stop, axis.input), 1))
        if cells.start < start or cells.stop > stop:  # the windows hold nothing but padding
            return range(axis.input), axis, at
    before, after = cells.start - start, min(stop - cells.stop, axis.after)
    return cells, axis._replace(output=last - first + 1, before=before, after=after), at - first


def _stamps(plan: Plan, axis: Axis, at: int, around: int) -> tuple[range, Axis, int]:
    at += axis.before
    last = min(at // axis.stride, axis.input - 1)
    first = min(max(ceil_div(at - axis.span + 1, axis.stride), 0), last)
    at -= first * axis.stride
    stamped = uncropped_output(last - first + 1, axis.span, axis.stride)
    extra = max(at + 1 - stamped, 0)
    cut = axis._replace(output=stamped + extra, before=0, after=0, output_padding=extra)
    return range(first, last + 1), cut, at


def _settings(plan: Plan, axes: list[Axis]) -> dict[str, Any]:
    if plan.adaptive:
        return {"output_size": (1,)}
    fields: dict[str, Any] = {
        name: tuple(getattr(axis, name) for axis in axes)
        for name in ("kernel", "stride", "dilation", "output_padding")
    }
    if not any(fields["output_padding"]):
        del fields["output_padding"]
    if set(fields["dilation"]) == {1}:
        del fields["dilation"]
    fields["padding"] = tuple((axis.before, axis.after) for axis in axes)
    if plan.ceil_mode:
        fields["ceil_mode"] = True
    if plan.op == "avg_pool":
        fields["count_include_pad"] = plan.count_include_pad
    return fields


def _filter(numbers: Tensors, channel: int) -> dict[str, Any]:
    if numbers.w is None:
        return {}
    plan, w = numbers.plan, numbers.as_applied(numbers.w)
    if plan.transposed:
        read, column = plan.channels_read_by(channel), channel % w.shape[1]
        w = w[read.start : read.stop, column : column + 1]
    else:
        w = w[channel : channel + 1]
    bias = {} if numbers.bias is None else {"bias": numbers.bias[channel : channel + 1]}
    return {"out_channels": 1, "w": w, **bias}
