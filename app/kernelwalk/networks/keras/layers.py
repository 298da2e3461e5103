"""Keras's layers. After the layer and its input, each rule takes its constructor's arguments.

Initializers, regularizers and constraints are left out, as they bear on no shape.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, current_graph, followed_by, loaded, misfit
from kernelwalk.networks.keras import cells, functions, sequences, windows
from kernelwalk.networks.keras.functions import FUNCTIONS, tensors
from kernelwalk.networks.keras.layer import KerasLayer, integers, is_last, whole
from kernelwalk.networks.keras.windows import activated
from kernelwalk.networks.ops.functions import Normalise, elu
from kernelwalk.networks.ops.shapes import dim_of, shown

Rule = Callable[..., Any]


def dense(
    layer: KerasLayer, x: Tensor, units: Any, activation: Any = None, use_bias: Any = True
) -> Tensor:
    features, units = layer.built_for(0) or x.shape[-1], whole(units, "units")
    weights = layer.build(x, (features, units), (units,) if use_bias else None)
    declared = features if features != x.shape[-1] else None
    return activated(ops.linear(x, units, *weights, in_features=declared), activation)


def embedding(
    layer: KerasLayer, x: Tensor, input_dim: Any, output_dim: Any, *_: Any, **__: Any
) -> Tensor:
    shape = (whole(input_dim, "input_dim"), whole(output_dim, "output_dim"))
    return ops.embed(x, layer.build(x, shape)[0])


def activation(layer: KerasLayer, x: Tensor, activation: Any) -> Any:
    return activation(x) if callable(activation) else windows.named(activation)(x)


def prelu(
    layer: KerasLayer,
    x: Tensor,
    alpha_initializer: Any = None,
    alpha_regularizer: Any = None,
    alpha_constraint: Any = None,
    shared_axes: Any = None,
) -> Tensor:
    shared = [dim_of("prelu", x, dim) for dim in integers(shared_axes or ())]
    shape = [1 if dim in shared else size for dim, size in enumerate(x.shape)][1:]
    return ops.elementwise("prelu", x, *layer.build(x, shape))


def relu(
    layer: KerasLayer, x: Tensor, max_value: Any = None, negative_slope: Any = 0, threshold: Any = 0
) -> Any:
    return FUNCTIONS["relu"](x, negative_slope, max_value, threshold)


def leaky_relu(layer: KerasLayer, x: Tensor, negative_slope: Any = 0.3, **_: Any) -> Tensor:
    return ops.elementwise("leaky_relu", x, compute=cells.relu(negative_slope))


def rescaling(layer: KerasLayer, x: Tensor, scale: Any = 1, offset: Any = 0) -> Tensor:
    return ops.elementwise("rescale", x, compute=lambda a: a * np.array(scale) + np.array(offset))


def normalization(
    layer: KerasLayer,
    x: Tensor,
    axis: Any = -1,
    mean: Any = None,
    variance: Any = None,
    invert: Any = False,
) -> Tensor:
    def compute(values: Any) -> Any:
        adapted = (layer.weights or [Tensor(())] * 2)[:2]
        statistics = map(loaded, adapted) if mean is None else (mean, variance)
        along = [dim % x.rank for dim in integers(axis or ())]
        shape = [size if dim in along else 1 for dim, size in enumerate(x.shape)]
        middle, spread = (np.reshape(a, shape) if np.size(a) > 1 else a for a in statistics)
        spread = np.sqrt(spread).clip(1e-7)
        return values * spread + middle if invert else (values - middle) / spread

    return ops.elementwise("normalize", x, compute=compute)


def _norm(
    kind: str,
    layer: KerasLayer,
    x: Tensor,
    axis: Any,
    learned: tuple[Any, Any],
    eps: Any,
    pooled: Any,
    groups: int = 0,
) -> Tensor:
    """`learned` says whether it has a scale, and a shift."""
    dims = sorted(dim_of("norm", x, dim) for dim in integers(axis))
    names = [name for name, has in zip(("scale", "shift"), learned, strict=True) if has]
    weights = layer.build(x, *[[x.shape[dim] for dim in dims]] * len(names))
    over = [dim for dim in pooled if not (groups and dim in dims)]
    arrays = [*names, "mean", "variance"][: len(weights)]
    compute = Normalise(arrays, eps, dims, over, groups, centred=kind != "rms_norm")
    return ops.norm(
        kind, x, *weights, pooled=pooled, compute=compute if pooled or "mean" in arrays else None
    )


def batch_norm(
    layer: KerasLayer,
    x: Tensor,
    axis: Any = -1,
    momentum: Any = None,
    epsilon: Any = 1e-3,
    center: Any = True,
    scale: Any = True,
    **_: Any,
) -> Tensor:
    current_graph().notes.append(
        "Parameters are the trainable ones. Keras's total adds a batch norm's two moving "
        "statistics per channel."
    )
    return _norm("batch_norm", layer, x, axis, (scale, center), epsilon, ())


def layer_norm(
    layer: KerasLayer,
    x: Tensor,
    axis: Any = -1,
    epsilon: Any = 1e-3,
    center: Any = True,
    scale: Any = True,
    rms_scaling: Any = False,
) -> Tensor:
    learned = (True, False) if rms_scaling else (scale, center)
    result = _norm("layer_norm", layer, x, axis, learned, epsilon, integers(axis))
    return followed_by(result, None, "rms_scaling") if rms_scaling else result


def rms_norm(layer: KerasLayer, x: Tensor, axis: Any = -1, epsilon: Any = 1e-6) -> Tensor:
    return _norm("rms_norm", layer, x, axis, (True, False), epsilon, integers(axis))


def group_norm(
    layer: KerasLayer,
    x: Tensor,
    groups: Any = 32,
    axis: Any = -1,
    epsilon: Any = 1e-3,
    center: Any = True,
    scale: Any = True,
) -> Tensor:
    channels = x.shape[dim_of("norm", x, axis)]
    if groups != -1 and channels % whole(groups, "groups"):
        raise misfit("norm", [x], f"its {groups:,} groups do not divide {channels:,} channels")
    return _norm(
        "group_norm",
        layer,
        x,
        axis,
        (scale, center),
        epsilon,
        range(1, x.rank),
        channels if groups == -1 else groups,
    )


def flatten(layer: KerasLayer, x: Tensor, data_format: Any = None) -> Tensor:
    flat = ops.reshape(x, (x.shape[0], prod(x.shape[1:])), "flatten")
    if is_last(data_format) or x.rank < 3:
        return flat
    # Keras moves the channels last before it flattens them.
    return followed_by(flat, lambda values: np.moveaxis(values, 1, -1), "flatten")


def reshape(layer: KerasLayer, x: Tensor, target_shape: Any) -> Tensor:
    if not isinstance(target_shape, list | tuple):
        raise ValueError("it takes a tuple, as in (7, 7, 64)")
    shape = integers(target_shape)
    reshaped = ops.reshape(x, (x.shape[0], *shape))
    if x.channel_dim == x.rank - 1:  # also after a Dense, whose features could go either way
        reshaped.channel_dim = len(shape)
    return reshaped


def repeat_vector(layer: KerasLayer, x: Tensor, n: Any) -> Tensor:
    if x.rank != 2:
        raise misfit("repeat", [x], f"it takes flat features, but gets {shown(x)}")
    row = ops.index(x, [slice(None), None])
    return ops.repeat(row, (1, whole(n, "n"), 1))


def merge(layer: KerasLayer, x: Any) -> Tensor:
    inputs = tensors(x)
    if layer.kind == "Subtract" and len(inputs) != 2:
        raise ValueError("it takes exactly two tensors")
    return ops.elementwise(layer.kind.lower(), *inputs)


def dot(layer: KerasLayer, x: Any, axes: Any, normalize: Any = False) -> Tensor:
    a, b = tensors(x)
    first, second = (integers(axes) * 2)[:2]
    left, right = list("zabcdefghijkl"[: a.rank]), list("zmnopqrstuvwx"[: b.rank])
    left[first] = right[second] = "y"
    result = "".join([*left, *right[1:]]).replace("y", "")
    product = ops.einsum(f"{''.join(left)},{''.join(right)}->{result}", a, b, kind="dot")
    product = followed_by(product, None, "a normalised dot") if normalize else product
    return product if product.rank > 1 else functions.expand_dims(product, 1)


def _idle(kind: str) -> Rule:
    """It works cell by cell, or only in training."""
    return lambda layer, x, *_, **__: ops.elementwise(kind, x)


def _each(names: str, rule: Rule) -> dict[str, Rule]:
    """A # in a name stands for each rank."""
    return {name.replace("#", rank): rule for name in names.split() for rank in "123"}


_AUGMENTATIONS = (
    "AugMix CutMix MixUp RandAugment Solarization RandomBrightness RandomColorDegeneration "
    "RandomColorJitter RandomContrast RandomElasticTransform RandomErasing RandomFlip "
    "RandomGaussianBlur RandomGrayscale RandomHue RandomInvert RandomPerspective "
    "RandomPosterization RandomRotation RandomSaturation RandomSharpness RandomShear "
    "RandomTranslation RandomZoom"
)
_DROPOUTS = "Dropout AlphaDropout GaussianDropout SpatialDropout#D"

LAYERS: dict[str, Rule] = {
    **_each("Conv#D Convolution#D", windows.conv),
    **_each("Conv#DTranspose Convolution#DTranspose", windows.conv_transpose),
    **_each("DepthwiseConv1D DepthwiseConv2D", windows.depthwise_conv),
    **_each("SeparableConv1D SeparableConv2D", windows.separable_conv),
    **_each("SeparableConvolution1D SeparableConvolution2D", windows.separable_conv),
    **_each("MaxPooling#D MaxPool#D AveragePooling#D AvgPool#D", windows.pool),
    **_each("GlobalMaxPooling#D GlobalMaxPool#D", windows.global_pool),
    **_each("GlobalAveragePooling#D GlobalAvgPool#D", windows.global_pool),
    **_each("AdaptiveMaxPooling#D AdaptiveAveragePooling#D", windows.adaptive_pool),
    **_each("UpSampling#D", windows.upsampling),
    **_each("ZeroPadding#D", windows.zero_padding),
    **_each("Cropping#D", windows.cropping),
    "Resizing": windows.resizing,
    **_each("CenterCrop RandomCrop", windows.center_crop),
    "Dense": dense,
    "Embedding": embedding,
    "Activation": activation,
    "PReLU": prelu,
    "Softmax": lambda layer, x, axis=-1: FUNCTIONS["softmax"](x, axis),
    "BatchNormalization": batch_norm,
    "LayerNormalization": layer_norm,
    "RMSNormalization": rms_norm,
    "GroupNormalization": group_norm,
    "UnitNormalization": lambda layer, x, axis=-1: FUNCTIONS["normalize"](x, axis),
    "Flatten": flatten,
    "Reshape": reshape,
    "Permute": lambda layer, x, dims: ops.permute(x, (0, *integers(dims))),
    "RepeatVector": repeat_vector,
    **_each("Add Average Maximum Minimum Multiply Subtract", merge),
    "Concatenate": lambda layer, x, axis=-1: ops.concat(tensors(x), axis),
    "Dot": dot,
    "MultiHeadAttention": sequences.multi_head_attention,
    "Attention": sequences.attention,
    **_each("SimpleRNN GRU LSTM", sequences.recurrent),
    **_each("ConvLSTM#D", sequences.conv_lstm),
    "Bidirectional": sequences.bidirectional,
    "TimeDistributed": sequences.time_distributed,
    "SpectralNormalization": lambda own, x, layer, power_iterations=1: layer(x),
    "ReLU": relu,
    "LeakyReLU": leaky_relu,
    "ELU": lambda layer, x, alpha=1: ops.elementwise("elu", x, compute=lambda a: elu(a, alpha)),
    "ThresholdedReLU": lambda layer, x, theta=1: relu(layer, x, threshold=theta),
    "Rescaling": rescaling,
    "Normalization": normalization,
    "GaussianNoise": _idle("noise"),
    **_each("Identity ActivityRegularization Masking", _idle("identity")),
    **_each(_DROPOUTS, _idle("dropout")),
    **_each(_AUGMENTATIONS, _idle("augment")),
}

WRAPPERS = ("Bidirectional", "TimeDistributed", "SpectralNormalization")
_TAKE_LISTS = ("Concatenate", "Dot", "Attention", "MultiHeadAttention")
_SEVERAL_INPUTS = {"MultiHeadAttention": ("query", "value", "key")}


def apply(layer: KerasLayer, *args: Any, **options: Any) -> Any:
    """One call of a layer. Of its options, masks and `training` change no shape."""
    names = _SEVERAL_INPUTS.get(layer.kind, ("inputs",))
    given = dict(zip(names, args, strict=False)) | options
    inputs = [given[name] for name in names if given.get(name) is not None]
    if not inputs:
        raise ValueError("it is called without an input")
    x = inputs if layer.kind in _SEVERAL_INPUTS else inputs[0]
    takes_list = LAYERS[layer.kind] is merge or layer.kind in _TAKE_LISTS
    if not takes_list and isinstance(x, list | tuple) and len(x) == 1:
        x = x[0]
    if not takes_list and not isinstance(x, Tensor):
        raise ValueError("it takes one tensor")
    result = LAYERS[layer.kind](layer, x, **layer.settings)
    return sequences.with_options(layer, x, result, options)
