"""The explicit steps around a layer that a framework cannot say directly."""

from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.plan import Axis, Plan, ceil_div
from kernelwalk.core.windows import Floats
from kernelwalk.porting.writing import call, comment
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.padding import widest_padding
from kernelwalk.spec.tensors import tensors

Pairs = list[tuple[int, int]]


class Weights(NamedTuple):
    """The numbers to write out, in the fixed layout and already reversed under `flip`."""

    w: Floats | None = None
    bias: Floats | None = None
    remark: str = ""


def weights_of(spec: LayerSpec, plan: Plan) -> Weights:
    flipped = "No framework flips its kernel, so load w reversed." if plan.flip else ""
    has_w, has_bias = spec.w is not None, isinstance(spec.bias, np.ndarray)
    if not has_w and not has_bias:
        return Weights(remark=comment(flipped))
    if (prod(plan.w_shape) if has_w else 0) + plan.out_channels > limits.WRITTEN_WEIGHTS.most:
        return Weights(remark=comment(f"The weights are too many to write out. {flipped}"))
    # The weights do not depend on the input, which may be far too large to make.
    point = replace(plan, axes=tuple(a._replace(input=1, output=1) for a in plan.axes))
    if not has_w:
        point = replace(point, axes=(Axis(1, 1, 1),), in_channels=1, groups=1)
    numbers = tensors(spec.model_copy(update={"x": None}), point)
    if not has_w or numbers.w is None:
        return Weights(None, numbers.bias, comment(flipped))
    remark = comment("No framework flips its kernel, so w is written reversed.") if flipped else ""
    return Weights(numbers.as_applied(numbers.w), numbers.bias, remark)


def declared(plan: Plan) -> Pairs:
    return [(axis.before, axis.after) for axis in plan.axes]


def under_windows(plan: Plan) -> Pairs:
    """Padding that gives the layer's windows without `ceil_mode`."""
    if not plan.ceil_mode:
        return declared(plan)
    return [(axis.before, max(axis.after - axis.leftover, 0)) for axis in plan.axes]


def any_cells(pairs: Pairs) -> bool:
    return any(before or after for before, after in pairs)


def zeros_count(plan: Plan) -> bool:
    """Whether an average is that of the zero-padded input: all that it reads is in its divisor."""
    if plan.count_include_pad:
        return all(axis.leftover >= 0 for axis in plan.axes)
    return not any(axis.before or axis.leftover < axis.after for axis in plan.axes)


def counted_cells(plan: Plan) -> tuple[tuple[int, ...], Pairs]:
    """The block of cells that count in an average's divisor, and the padding around that."""
    pads = under_windows(plan)
    if not plan.count_include_pad:
        return plan.input, pads
    pairs = list(zip(plan.axes, pads, strict=True))
    block = tuple(a.before + a.input + min(a.after, after) for a, (_, after) in pairs)
    return block, [(0, max(after - a.after, 0)) for a, (_, after) in pairs]


def pad_and_crop(plan: Plan) -> tuple[Pairs, Pairs]:
    """Zeros around a transposed layer's input, and the crop of its unpadded output.

    Cells beyond the stamps come from extra inputs, since padding the output would miss the bias.
    """
    pads, crops = [], []
    for axis in plan.axes:
        sides = (axis.before, axis.after - axis.output_padding)
        before, after = (ceil_div(max(-side, 0), axis.stride) for side in sides)
        pads.append((before, after))
        crops.append((sides[0] + before * axis.stride, sides[1] + after * axis.stride))
    return pads, crops


def needs_indexing(plan: Plan) -> bool:
    """Whether the pad operators refuse: they lack symmetric, and mirror or wrap only once."""
    if plan.padding_mode == "symmetric":
        return True
    return plan.padding_mode in ("reflect", "circular") and any(
        max(a.before, a.after) > widest_padding(plan.padding_mode, a.input) for a in plan.axes
    )


NUMPY_MODES = {
    "reflect": "reflect",
    "symmetric": "symmetric",
    "replicate": "edge",
    "circular": "wrap",
}


def padded_cells(plan: Plan, axis: Axis, target: str, indent: int = 0) -> str:
    """A statement that lists, for each padded cell of an axis, the input cell that it copies."""
    mode = f'"{NUMPY_MODES[plan.padding_mode]}"'
    cells = f"np.arange({axis.input})"
    return call(f"{target} = np.pad(", cells, (axis.before, axis.after), mode, indent=indent)


def each_tap(axis: Axis, position: int) -> tuple[str, str]:
    """The slice of x under tap t at every window, and the loop over the taps."""
    reach = (axis.output - 1) * axis.stride + 1
    cut = f"x[{':, ' * position}t : t + {reach} : {axis.stride}]"
    return cut, f"for t in range(0, {axis.span}, {axis.dilation})"
