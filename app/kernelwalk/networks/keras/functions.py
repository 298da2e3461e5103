"""The functions of keras.ops, with their own names for their arguments."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import prod
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.plan import PaddingMode
from kernelwalk.networks import ops
from kernelwalk.networks.graph import (
    INPUT,
    Graph,
    Tensor,
    constant,
    current_graph,
    misfit,
    record,
    recording,
)
from kernelwalk.networks.keras.cells import WITH_SETTINGS, relu_kind
from kernelwalk.networks.keras.layer import choice, grid_of, integers, is_last, per_axis, whole
from kernelwalk.networks.ops.shapes import dim_of, shown
from kernelwalk.networks.stencils import Interpolation

ACTIVATIONS = (
    "celu elu exponential gelu hard_shrink hard_sigmoid hard_silu hard_swish hard_tanh leaky_relu "
    "linear log_sigmoid mish relu relu6 selu sigmoid silu soft_shrink softplus softsign "
    "sparse_plus sparse_sigmoid squareplus swish tanh tanh_shrink threshold"
)
_CELLWISE = (
    "abs absolute arctan cast ceil clip convert_to_tensor copy cos erf exp expm1 floor log log1p "
    "logical_not nan_to_num negative reciprocal round rsqrt sign sin sqrt square stop_gradient tan"
)
_ARITHMETIC = (
    "add divide divide_no_nan equal floor_divide greater greater_equal less less_equal logical_and "
    "logical_or maximum minimum mod multiply not_equal power subtract true_divide where"
)
_REDUCTIONS = "all amax amin any argmax argmin logsumexp max mean median min prod std sum var"
_PAD_MODES: dict[str, PaddingMode] = {"constant": "zeros", "reflect": "reflect"}
_PAD_MODES |= {"symmetric": "symmetric"}
_INTERPOLATIONS: dict[str, Interpolation] = {"nearest": "nearest", "bilinear": "linear"}
_INTERPOLATIONS |= {"bicubic": "cubic"}


def tensor(value: Any) -> Tensor:
    """A number, or nested lists of them, is a constant."""
    if isinstance(value, Tensor):
        return value
    shape, numbers = [], value
    while isinstance(value, list | tuple) and value:
        shape.append(len(value))
        limits.DIMENSIONS.check(len(shape), "source")
        value = value[0]
    if not isinstance(value, int | float):
        raise ValueError("it takes a tensor here")
    return constant(shape, lambda: numbers)


def tensors(values: Any) -> list[Tensor]:
    if not isinstance(values, list | tuple) or not values:
        raise ValueError("it takes a list of tensors")
    return [tensor(value) for value in values]


def _cellwise(kind: str, x: Any, *given: Any, **named: Any) -> Tensor:
    if kind not in WITH_SETTINGS:
        return ops.elementwise(kind, tensor(x))
    name = relu_kind(*given, **named) if kind == "relu" else kind
    return ops.elementwise(
        name, tensor(x), compute=lambda a: WITH_SETTINGS[kind](*given, **named)(a)
    )


def _arithmetic(kind: str, x1: Any, x2: Any, *more: Any) -> Tensor:
    return ops.elementwise(kind, *tensors([x1, x2, *more]))


def _reduce(kind: str, x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    return ops.reduce(kind, tensor(x), None if axis is None else integers(axis), bool(keepdims))


def _mix(kind: str, x: Any, axis: Any = -1) -> Tensor:
    return ops.mix(kind, x, range(x.rank) if axis is None else integers(axis))


def glu(x: Tensor, axis: int = -1) -> Tensor:
    return ops.elementwise("glu", *split(x, 2, axis))


def reshape(x: Tensor, newshape: Any) -> Tensor:
    return ops.reshape(x, integers(newshape))


def transpose(x: Tensor, axes: Any = None) -> Tensor:
    return ops.permute(x, range(x.rank)[::-1] if axes is None else integers(axes))


def swapaxes(x: Tensor, axis1: int, axis2: int) -> Tensor:
    order = list(range(x.rank))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return ops.permute(x, order)


def moveaxis(x: Tensor, source: int, destination: int) -> Tensor:
    order = list(range(x.rank))
    order.insert(dim_of("permute", x, destination), order.pop(source))
    return ops.permute(x, order)


def expand_dims(x: Tensor, axis: Any) -> Tensor:
    axes, shape = integers(axis), list(x.shape)
    for dim in sorted(dim_of("reshape", x, dim, len(axes)) for dim in axes):
        shape.insert(dim, 1)
    return ops.reshape(x, shape, "expand_dims")


def squeeze(x: Tensor, axis: Any = None) -> Tensor:
    ones = [dim for dim, size in enumerate(x.shape) if size == 1 and dim]
    dims = ones if axis is None else [dim_of("reshape", x, dim) for dim in integers(axis)]
    return ops.reshape(x, [size for dim, size in enumerate(x.shape) if dim not in dims], "squeeze")


def split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    size, cuts = x.shape[dim_of("split", x, axis)], indices_or_sections
    if isinstance(cuts, list | tuple):
        return ops.split(x, [b - a for a, b in pairwise([0, *integers(cuts), size])], axis)
    limits.LAYERS.check(whole(cuts, "The number of parts"), "source")
    return ops.split(x, [size // cuts] * cuts, axis)


def unstack(x: Tensor, num: Any = None, axis: int = 0) -> list[Tensor]:
    dim = dim_of("slice", x, axis)
    limits.LAYERS.check(x.shape[dim], "source")
    return [ops.index(x, [*[slice(None)] * dim, n]) for n in range(x.shape[dim])]


def get_item(x: Tensor, key: Any) -> Tensor:
    keys = key if isinstance(key, tuple) else (key,)
    if any(not isinstance(key, int | slice) and key not in (None, ...) for key in keys):
        raise ValueError("only numbers and slices are understood as indices")
    return ops.index(x, keys)


def take(x: Tensor, indices: Any, axis: int | None = None) -> Tensor:
    """Which cells it takes depends on values. Without an axis, it takes from them all."""
    if axis is None:
        return ops.unknown("take", [x, tensor(indices)], tensor(indices).shape)
    dim, chosen = dim_of("take", x, axis), tensor(indices)
    return ops.unknown("take", [x, chosen], (*x.shape[:dim], *chosen.shape, *x.shape[dim + 1 :]))


def tile(x: Tensor, repeats: Any) -> Tensor:
    counts = integers(repeats)
    return ops.repeat(x, (1,) * (x.rank - len(counts)) + counts)


def repeat(x: Tensor, repeats: int, axis: int) -> Tensor:
    counts = [1] * x.rank
    counts[dim_of("repeat", x, axis)] = whole(repeats, "repeats")
    return ops.repeat(x, counts, each_cell=True)


def pad(x: Tensor, pad_width: Any, mode: str = "constant", constant_values: Any = None) -> Tensor:
    pairs = [per_axis(pair, 2, "pad_width", 0) for pair in pad_width[: x.rank + 1]]
    if len(pairs) != x.rank:
        raise misfit("pad", [x], f"it needs one pair of margins for each dimension of {shown(x)}")
    mode = choice(mode, "mode", *_PAD_MODES)
    margins = {dim: (a, b) for dim, (a, b) in enumerate(pairs) if a or b}
    spare = {"reflect": 1, "symmetric": 0}.get(mode)
    if spare is not None and any(max(m) > x.shape[dim] - spare for dim, m in margins.items()):
        reason = f"its reflection is wider than {shown(x)} can supply"
        raise misfit("pad", [x], reason, axes=(0, 1, 2), wants="more")
    return ops.pad(x, margins, _PAD_MODES[mode], value=constant_values or 0)


def resize(
    images: Tensor,
    size: Any,
    interpolation: str = "bilinear",
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_mode: Any = None,
    fill_value: Any = None,
    data_format: Any = None,
) -> Tensor:
    dims, sizes = grid_of(images, data_format), per_axis(size, 2, "size")
    if len(dims) != 2:
        raise misfit("upsample", [images], f"it resizes images, but gets {shown(images)}")
    if interpolation not in _INTERPOLATIONS or crop_to_aspect_ratio or pad_to_aspect_ratio:
        shape = [*images.shape[: dims[0]], *sizes, *images.shape[dims[1] + 1 :]]
        return ops.unknown("resize", [images], shape)
    mode = _INTERPOLATIONS[interpolation]
    return ops.resize(images, dims, sizes=sizes, mode=mode, antialias=bool(antialias))


def upsample(x: Tensor, dims: range, scales: tuple[int, ...], interpolation: str) -> Tensor:
    interpolation = choice(interpolation, "interpolation", *_INTERPOLATIONS, "lanczos3", "lanczos5")
    if interpolation not in _INTERPOLATIONS:
        by = dict(zip(dims, scales, strict=True))
        return ops.unknown("lanczos", [x], [n * by.get(d, 1) for d, n in enumerate(x.shape)])
    return ops.resize(x, dims, scales=scales, mode=_INTERPOLATIONS[interpolation])


def window(
    op: str,
    x: Tensor,
    *weights: Tensor,
    kernel: Any,
    strides: Any,
    padding: Any,
    data_format: Any,
    dilation_rate: Any = 1,
    **fields: Any,
) -> Tensor:
    rank = x.rank - 2
    if not 1 <= rank <= 3:
        raise misfit(op, [x], f"it needs 1 to 3 spatial axes, but gets {shown(x)}")
    stride = None if strides is None else per_axis(strides, rank, "strides")
    dilation = per_axis(dilation_rate, rank, "dilation_rate")
    padding = choice(padding, "padding", "valid", "same", "causal")
    if weights:  # Keras has the channels last, and a depthwise kernel's filters on two axes
        w = weights[0]
        if (fields.get("groups") or 1) > 1 and w.shape[-1] != fields["out_channels"]:
            w = ops.reshape(w, (*w.shape[:-2], 1, fields["out_channels"]))
        weights = (ops.permute(w, (-1, -2, *range(w.rank - 2))), *weights[1:])
    return ops.window(
        op,
        x,
        *weights,
        rank=rank,
        channels_last=is_last(data_format),
        kernel=per_axis(kernel, rank, "The kernel's size"),
        stride=None if stride == (1,) * rank and "conv" in op else stride,
        dilation=dilation if max(dilation) > 1 else None,
        padding=padding if padding != "valid" else None,
        **fields,
    )


def _conv(
    is_depthwise: bool,
    inputs: Tensor,
    kernel: Tensor,
    strides: Any = 1,
    padding: Any = "valid",
    data_format: Any = None,
    dilation_rate: Any = 1,
) -> Tensor:
    *sizes, ins, outs = kernel.shape
    groups = ins if is_depthwise else inputs.shape[-1 if is_last(data_format) else 1] // ins or 1
    return window(
        "conv",
        inputs,
        kernel,
        kernel=sizes,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilation_rate=dilation_rate,
        groups=groups,
        expects=ins if is_depthwise else ins * groups,
        out_channels=outs * ins if is_depthwise else outs,
    )


def pool(
    op: str,
    inputs: Tensor,
    pool_size: Any,
    strides: Any = None,
    padding: Any = "valid",
    data_format: Any = None,
) -> Tensor:
    return window(
        op, inputs, kernel=pool_size, strides=strides, padding=padding, data_format=data_format
    )


def extract_patches(
    images: Tensor,
    size: Any,
    strides: Any = None,
    dilation_rate: Any = 1,
    padding: Any = "valid",
    data_format: Any = None,
) -> Tensor:
    """Each window's cells as channels. It reads what a pool would."""
    graph = current_graph()
    with recording(Graph(None, scope=graph.scope, line=graph.line)) as trial:
        settings = {"strides": strides, "padding": padding, "dilation_rate": dilation_rate}
        x = replace(images, node=INPUT)
        pooled = window("max_pool", x, kernel=size, data_format=data_format, **settings)
    shape = list(pooled.shape)
    shape[pooled.channel_dim] *= prod(per_axis(size, images.rank - 2, "size"))
    return record("unfold", [images], shape, trial.nodes[0].readings)


def _matmul(x1: Tensor, x2: Tensor) -> Tensor:
    if x2.weights and x2.rank == 2 and x1.node is not None:
        return ops.linear(x1, x2.shape[1], x2, in_features=x2.shape[0])
    return ops.matmul(x1, x2)


def _einsum(subscripts: str, *operands: Tensor) -> Tensor:
    if not isinstance(subscripts, str) or len(subscripts) > 100:
        raise ValueError("its subscripts are not understood")
    return ops.einsum(subscripts, *operands)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_cellwise, name) for name in f"{ACTIVATIONS} {_CELLWISE}".split()},
    **{name: partial(_arithmetic, name) for name in _ARITHMETIC.split()},
    **{name: partial(_reduce, name) for name in _REDUCTIONS.split()},
    **{name: partial(_mix, name) for name in ("softmax", "log_softmax", "sparsemax", "sort")},
    **{name: partial(_mix, name, axis=None) for name in ("cumsum", "flip")},
    **{f.__name__: f for f in (glu, reshape, transpose, swapaxes, moveaxis, expand_dims, squeeze)},
    **{
        f.__name__: f
        for f in (split, unstack, get_item, take, tile, repeat, pad, resize, extract_patches)
    },
    "normalize": lambda x, axis=-1, order=2, epsilon=None: _mix("normalize", x, axis),
    "concatenate": lambda xs, axis=0: ops.concat(tensors(xs), axis),
    "stack": lambda x, axis=0: ops.stack(tensors(x), axis),
    "broadcast_to": lambda x, shape: ops.expand(tensor(x), integers(shape)),
    "roll": lambda x, shift, axis: ops.roll(x, integers(shift), integers(axis)),
    "zeros_like": lambda x, dtype=None: constant(x.shape),
    "ones_like": lambda x, dtype=None: constant(x.shape),
    "matmul": _matmul,
    "einsum": _einsum,
    "conv": partial(_conv, False),
    "depthwise_conv": partial(_conv, True),
    "max_pool": partial(pool, "max_pool"),
    "average_pool": partial(pool, "avg_pool"),
}
