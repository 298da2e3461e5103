"""Keras's layers that slide over a grid, or change its size."""

from collections.abc import Callable
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, followed_by, misfit
from kernelwalk.networks.keras import cells, functions
from kernelwalk.networks.keras.functions import ACTIVATIONS, FUNCTIONS, window
from kernelwalk.networks.keras.layer import KerasLayer, grid_of, is_last, per_axis, whole
from kernelwalk.networks.ops.shapes import expect_channels, shown
from kernelwalk.spec.base import quoted

ACTIVATION_NAMES = (*ACTIVATIONS.split(), "softmax", "log_softmax", "sparsemax", "glu")
_AS_LAYERS = {"LeakyReLU": "leaky_relu", "ReLU": "relu", "ELU": "elu", "Softmax": "softmax"}


def named(activation: Any) -> Callable[..., Any]:
    name = _AS_LAYERS.get(activation, activation or "linear")
    if name not in ACTIVATION_NAMES:
        raise ValueError(f"Keras has no activation {quoted(activation)}")
    return FUNCTIONS[name]


def activated(x: Tensor, activation: Any) -> Tensor:
    """An activation by name stays inside its layer's row, unless it changes the shape."""
    function = activation if callable(activation) else named(activation)
    if callable(activation) or activation == "glu":
        result: Tensor = function(x)
        return result
    if activation in (None, "linear"):
        return x
    return followed_by(x, cells.by_name(activation), activation)


def _channels(layer: KerasLayer, x: Tensor, data_format: Any, built_for: int | None) -> int:
    layer.expect_rank(x)
    channels = x.shape[-1 if is_last(data_format) else 1]
    expect_channels("conv", x, channels, built_for)
    return channels


def conv(
    layer: KerasLayer,
    x: Tensor,
    filters: Any,
    kernel_size: Any,
    strides: Any = 1,
    padding: Any = "valid",
    data_format: Any = None,
    dilation_rate: Any = 1,
    groups: Any = 1,
    activation: Any = None,
    use_bias: Any = True,
) -> Tensor:
    filters, groups = whole(filters, "filters"), whole(groups, "groups")
    channels = _channels(layer, x, data_format, (layer.built_for(-2) or 0) * groups or None)
    kernel = per_axis(kernel_size, layer.rank, "kernel_size")
    y = window(
        "conv",
        x,
        *layer.build(x, (*kernel, channels // groups, filters), (filters,) if use_bias else None),
        kernel=kernel,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilation_rate=dilation_rate,
        out_channels=filters,
        groups=groups if groups > 1 else None,
        bias=bool(use_bias),
    )
    return activated(y, activation)


def conv_transpose(
    layer: KerasLayer,
    x: Tensor,
    filters: Any,
    kernel_size: Any,
    strides: Any = 1,
    padding: Any = "valid",
    output_padding: Any = None,
    data_format: Any = None,
    dilation_rate: Any = 1,
    activation: Any = None,
    use_bias: Any = True,
) -> Tensor:
    channels = _channels(layer, x, data_format, layer.built_for(-1))
    kernel, filters = per_axis(kernel_size, layer.rank, "kernel_size"), whole(filters, "filters")
    if output_padding is not None:
        output_padding = per_axis(output_padding, layer.rank, "output_padding", 0)
    y = window(
        "conv_transpose",
        x,
        *layer.build(x, (*kernel, filters, channels), (filters,) if use_bias else None),
        kernel=kernel,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilation_rate=dilation_rate,
        out_channels=filters,
        output_padding=output_padding,
        bias=bool(use_bias),
    )
    return activated(y, activation)


def depthwise_conv(
    layer: KerasLayer,
    x: Tensor,
    kernel_size: Any,
    strides: Any = 1,
    padding: Any = "valid",
    depth_multiplier: Any = 1,
    data_format: Any = None,
    dilation_rate: Any = 1,
    activation: Any = None,
    use_bias: Any = True,
) -> Tensor:
    channels = _channels(layer, x, data_format, layer.built_for(-2))
    kernel = per_axis(kernel_size, layer.rank, "kernel_size")
    filters = channels * whole(depth_multiplier, "depth_multiplier")
    y = window(
        "conv",
        x,
        *layer.build(x, (*kernel, channels, depth_multiplier), (filters,) if use_bias else None),
        kernel=kernel,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilation_rate=dilation_rate,
        out_channels=filters,
        groups=channels,
        bias=bool(use_bias),
    )
    return activated(y, activation)


def separable_conv(
    layer: KerasLayer,
    x: Tensor,
    filters: Any,
    kernel_size: Any,
    strides: Any = 1,
    padding: Any = "valid",
    data_format: Any = None,
    dilation_rate: Any = 1,
    depth_multiplier: Any = 1,
    activation: Any = None,
    use_bias: Any = True,
) -> Tensor:
    channels = _channels(layer, x, data_format, layer.built_for(-2))
    kernel, filters = per_axis(kernel_size, layer.rank, "kernel_size"), whole(filters, "filters")
    between = channels * whole(depth_multiplier, "depth_multiplier")
    shapes = (*kernel, channels, depth_multiplier), (*[1] * layer.rank, between, filters)
    first, *rest = layer.build(x, *shapes, (filters,) if use_bias else None)
    depthwise = KerasLayer(layer.kind, {}, weights=[first])
    settings = strides, padding, depth_multiplier, data_format, dilation_rate
    x = depthwise_conv(depthwise, x, kernel, *settings, use_bias=False)
    layer.next_row(layer.kind, "pointwise")
    pointwise = KerasLayer(layer.kind, {}, weights=rest)
    return conv(
        pointwise, x, filters, 1, data_format=data_format, activation=activation, use_bias=use_bias
    )


def pool(
    layer: KerasLayer,
    x: Tensor,
    pool_size: Any = 2,
    strides: Any = None,
    padding: Any = "valid",
    data_format: Any = None,
) -> Tensor:
    layer.expect_rank(x)
    op = "max_pool" if "Max" in layer.kind else "avg_pool"
    return functions.pool(op, x, pool_size, strides, padding, data_format)


def adaptive_pool(
    layer: KerasLayer, x: Tensor, output_size: Any, data_format: Any = None
) -> Tensor:
    layer.expect_rank(x)
    op = "adaptive_max_pool" if "Max" in layer.kind else "adaptive_avg_pool"
    sizes = per_axis(output_size, layer.rank, "output_size")
    return ops.window(op, x, rank=layer.rank, channels_last=is_last(data_format), output_size=sizes)


def global_pool(
    layer: KerasLayer, x: Tensor, data_format: Any = None, keepdims: Any = False
) -> Tensor:
    pooled = adaptive_pool(layer, x, 1, data_format)
    if keepdims:
        return pooled
    layer.next_row("Flatten", "flatten")
    return ops.flatten(pooled)


def upsampling(
    layer: KerasLayer,
    x: Tensor,
    size: Any = 2,
    data_format: Any = None,
    interpolation: Any = "nearest",
) -> Tensor:
    layer.expect_rank(x)
    scales = per_axis(size, layer.rank, "size")
    return functions.upsample(x, grid_of(x, data_format), scales, interpolation)


def _margins(layer: KerasLayer, x: Tensor, cells: Any, data_format: Any, op: str) -> Tensor:
    layer.expect_rank(x)
    # In 1-D a pair is before and after; otherwise it is one entry per axis.
    if layer.rank == 1 or not isinstance(cells, list | tuple):
        cells = [cells] * layer.rank
    if len(cells) != layer.rank:
        raise ValueError(f"it takes margins for {layer.rank} axes, not {len(cells)}")
    sign = 1 if op == "pad" else -1
    pairs = (per_axis(pair, 2, "A margin", 0) for pair in cells)
    dims = grid_of(x, data_format)
    margins = {dim: (sign * a, sign * b) for dim, (a, b) in zip(dims, pairs, strict=True)}
    return ops.pad(x, margins, op=op)


def zero_padding(layer: KerasLayer, x: Tensor, padding: Any = 1, data_format: Any = None) -> Tensor:
    return _margins(layer, x, padding, data_format, "pad")


def cropping(layer: KerasLayer, x: Tensor, cropping: Any = None, data_format: Any = None) -> Tensor:
    usual = 0 if layer.rank == 2 else 1
    return _margins(layer, x, usual if cropping is None else cropping, data_format, "crop")


def resizing(
    layer: KerasLayer,
    x: Tensor,
    height: Any,
    width: Any,
    interpolation: Any = "bilinear",
    crop_to_aspect_ratio: Any = False,
    pad_to_aspect_ratio: Any = False,
    fill_mode: Any = None,
    fill_value: Any = None,
    antialias: Any = False,
    data_format: Any = None,
) -> Tensor:
    settings = interpolation, antialias, crop_to_aspect_ratio, pad_to_aspect_ratio
    return functions.resize(x, (height, width), *settings, data_format=data_format)


def center_crop(
    layer: KerasLayer, x: Tensor, height: Any, width: Any, data_format: Any = None, seed: Any = None
) -> Tensor:
    """Outside training, a random crop is this too."""
    dims, sizes = grid_of(x, data_format), per_axis((height, width), 2, "The crop's size")
    if len(dims) != 2:
        raise misfit("crop", [x], f"it crops images, but gets {shown(x)}")
    spare = {dim: x.shape[dim] - size for dim, size in zip(dims, sizes, strict=True)}
    if min(spare.values()) < 0:
        return functions.resize(x, sizes, crop_to_aspect_ratio=True, data_format=data_format)
    return ops.pad(x, {dim: (-(n // 2), n // 2 - n) for dim, n in spare.items()}, op="crop")
