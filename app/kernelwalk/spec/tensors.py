"""A layer's numbers: the sizes that they imply, and their place in the fixed layout."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core import limits, samples
from kernelwalk.core.errors import InputError
from kernelwalk.core.lazy_array import LazyArray, Pattern, StoredArray
from kernelwalk.core.lazy_tensors import LazyTensors
from kernelwalk.core.plan import Plan, Sizes, times
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Floats
from kernelwalk.spec.arrays import shaped, with_axes
from kernelwalk.spec.layer import LayerSpec


def _own_numbers(values: Floats | str | bool | None) -> Floats | None:
    return values if isinstance(values, np.ndarray) else None


def _rank_of(spec: LayerSpec, x: Floats, w: Floats | None) -> int:
    """How many of x's axes are spatial, when `input` does not say."""
    per_axis = [spec.kernel, spec.stride, spec.dilation, spec.output_padding, spec.output_size]
    counts = [len(sizes) for sizes in (*per_axis, spec.padding) if isinstance(sizes, tuple)]
    if max(counts, default=1) > 1:
        return max(counts)
    if w is not None and w.ndim > 2 and w.ndim > min(x.ndim, 3):
        # A matrix under a stack of kernels, unless its rows are the channels that w reads.
        reads = len(w) if spec.op == "conv_transpose" else w.shape[1] * (spec.groups or 1)
        return 2 if (x.ndim, w.ndim) == (2, 3) and len(x) != reads else min(w.ndim - 2, 3)
    if (spec.in_channels or 1) > 1:
        batch = x.ndim > 2 and len(x) == 1
        return min(max(x.ndim - 1 - batch, 1), 3)
    if w is not None and 1 < w.ndim <= x.ndim:
        return 2 if w.ndim == x.ndim == 3 and len(w) == len(x) == 1 else w.ndim
    has_channels = x.ndim > 1 and (len(x) == 1 or (x.ndim > 2 and spec.in_channels is None))
    return min(x.ndim - has_channels, 3)


def _along_length(x: Floats, size: Sizes | None) -> Floats:
    """A spreadsheet's column as the 1-D signal that it is."""
    return x.T if size and x.shape == (*size, 1) and len(size) == 1 else x


def implied_sizes(spec: LayerSpec) -> tuple[Sizes, Sizes | None, int, int]:
    """Input, kernel and both channel counts: as given, or else as x and w have them."""
    x, w = _own_numbers(spec.x), _own_numbers(spec.w)
    size, kernel = spec.input, spec.kernel
    ins, outs = spec.in_channels, spec.out_channels
    if x is not None:
        rank = len(size) if size else _rank_of(spec, x, w)
        if (full := with_axes(_along_length(x, size), rank + 1)) is None:
            message = f"x is {times(x.shape)}, but a {rank}-D input has channels and {rank} more."
            raise InputError("x", message, {"x": ""})
        size, ins = size or full.shape[1:], ins or len(full)
    if size is None:
        raise InputError("input", "input is required, as in input=5x5.", {"input": "5x5"})
    if w is not None and (single := _one_kernel(w, len(size))) is not None:
        kernel = kernel or single.shape
    elif w is not None:
        if (full := with_axes(w, len(size) + 2)) is None:
            message = f"w is {times(w.shape)}: too many axes for a {len(size)}-D input."
            raise InputError("w", message, {"w": ""})
        kernel = kernel or full.shape[2:]
        ins, outs = _channels_of(spec, w.shape[: -len(size)][-2:], ins, outs)
    elif isinstance(spec.w, str):
        kernel = kernel or (3,)
    ins = ins or 1
    return size, kernel, ins, outs or (ins if spec.op.endswith("pool") else 1)


def _channels_of(spec: LayerSpec, axes: Sizes, ins: int | None, outs: int | None) -> Sizes:
    """Both channel counts, from w's channel axes where they are not known already."""
    groups, transposed = spec.groups or 1, spec.op == "conv_transpose"
    if len(axes) == 1:
        # A stack of kernels: one for each filter if each reads one channel, else one per channel.
        per_filter = ins == (1 if transposed else groups) or (ins is None and outs == axes[0])
        axes = (axes[0], 1) if per_filter != transposed else (1, axes[0])
    first, second = axes[0], axes[1] * groups
    return (ins or first, outs or second) if transposed else (ins or second, outs or first)


def _one_kernel(w: Floats, rank: int) -> Floats | None:
    """w as a kernel without channel axes, if that is what it is."""
    column = rank == 1 and w.shape[1:] == (1,)
    bare = w.ndim <= rank or (w.ndim == rank + 1 and len(w) == 1) or column
    return with_axes(w, rank) if bare else None


def shares_one_kernel(spec: LayerSpec, plan: Plan) -> bool:
    if spec.w is None or prod(plan.w_shape[:2]) == 1:
        return False
    return isinstance(spec.w, str) or _one_kernel(spec.w, plan.rank) is not None


def _weights(w: Floats, plan: Plan) -> Floats:
    """w in the fixed layout. A repeated kernel is only a view, so this allocates nothing."""
    if _one_kernel(w, plan.rank) is not None:
        return shaped(w, plan.kernel, "w", "the kernel")
    if w.ndim == plan.rank + 1 and plan.w_shape[1] == 1:
        w = w[:, None]
    names = ("in_channels", "out_channels") if plan.transposed else ("out_channels", "in_channels")
    return shaped(w, plan.w_shape, "w", f"{names[0]}, {names[1]}/groups, kernel")


def _bias(bias: Floats, plan: Plan) -> Floats:
    if bias.size == 1:
        return bias.reshape(1)
    return shaped(bias, (plan.out_channels,), "bias", "one number per output channel")


def check_shapes(spec: LayerSpec, plan: Plan) -> None:
    """Refuse values that contradict the sizes, even where only the shape was asked for."""
    field = "x"
    try:
        if (x := _own_numbers(spec.x)) is not None:
            shaped(_along_length(x, spec.input), plan.x_shape, "x", "in_channels, input")
        field = "w"
        if (w := _own_numbers(spec.w)) is not None:
            _weights(w, plan)
        field = "bias"
        if (bias := _own_numbers(spec.bias)) is not None:
            _bias(bias, plan)
    except InputError as error:
        raise InputError(field, error.message, {field: ""}) from None


def _channels_first(
    values: Floats | str | None, shape: Sizes, field: str, default: Pattern
) -> LazyArray:
    if isinstance(values, np.ndarray):
        return StoredArray(shaped(_along_length(values, shape[1:]), shape, field, "channels first"))
    return LazyArray(shape, samples.NAMED_INPUTS[values] if values else default)


def _repeated(values: Floats, shape: Sizes) -> LazyArray:
    return StoredArray(values if values.shape == shape else np.broadcast_to(values, shape))


def lazy_tensors(spec: LayerSpec, plan: Plan, dy: Floats | str | None = None) -> LazyTensors:
    """Checks the shapes of the user's numbers, and makes none of its own yet."""
    x = _channels_first(spec.x, plan.x_shape, "x", samples.default_x)
    w = bias = None
    if plan.weighted:
        limits.CELLS.check(prod(plan.kernel), "kernel")
        if spec.w is None:
            w = LazyArray(plan.w_shape, samples.default_w)
        elif isinstance(spec.w, str):
            w = _repeated(samples.NAMED_KERNELS[spec.w](plan.kernel), plan.w_shape)
        else:
            w = _repeated(_weights(spec.w, plan), plan.w_shape)
        if (given := _own_numbers(spec.bias)) is not None:
            bias = _repeated(_bias(given, plan), (plan.out_channels,))
        elif plan.has_bias:
            bias = LazyArray((plan.out_channels,), samples.default_bias)
    return LazyTensors(
        plan, x, w, bias, _channels_first(dy, plan.y_shape, "dy", samples.default_dy)
    )


def tensors(spec: LayerSpec, plan: Plan) -> Tensors:
    return lazy_tensors(spec, plan).whole


def with_dy(numbers: Tensors, dy: Floats | str | None) -> Tensors:
    filled = _channels_first(dy, numbers.plan.y_shape, "dy", samples.default_dy)
    return replace(numbers, dy=filled.whole)
