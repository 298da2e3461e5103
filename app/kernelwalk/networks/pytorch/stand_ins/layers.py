"""The stand-ins for convolutions, pools, norms, activations and linear layers."""

from functools import partial
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, constant, misfit
from kernelwalk.networks.ops.shapes import expect_channels, shown
from kernelwalk.networks.pasted.objects import get
from kernelwalk.networks.pasted.values import Class, Instance, current_run
from kernelwalk.networks.pytorch.functions import layers, rule_for, tensors
from kernelwalk.networks.pytorch.stand_ins.layer import (
    LAYERS,
    NEEDED,
    calling,
    functional,
    layer_class,
    lazy,
    optional,
)
from kernelwalk.networks.pytorch.stand_ins.module import MODULE
from kernelwalk.networks.pytorch.stand_ins.tensor import apply, parameter, stand_in
from kernelwalk.networks.pytorch.table import per_axis, whole, wholes

CONVOLUTION, BATCH_NORM = Class("_ConvNd", [MODULE], {}), Class("_BatchNorm", [MODULE], {})


def _conv_weights(rank: int, transposed: bool, /, **given: Any) -> dict[str, Any]:
    ins, outs, groups = wholes(given["in_channels"], given["out_channels"], given["groups"])
    if groups < 1 or ins % groups or outs % groups:
        raise ValueError(
            f"groups ({groups}) must divide in_channels ({ins}) and out_channels ({outs})"
        )
    if given["padding_mode"] not in ("zeros", *(() if transposed else layers.PADDING_MODES)):
        raise ValueError("it has no such padding_mode")
    names = ("kernel_size", "stride", "dilation", "padding", "output_padding")
    sizes = {n: per_axis(given[n], rank) for n in names if not isinstance(given.get(n, ""), str)}
    channels = (ins, outs // groups) if transposed else (outs, ins // groups)
    weights = {"weight": parameter(*channels, *sizes["kernel_size"])}
    return sizes | weights | {"bias": optional(given["bias"], outs)}


def _conv_forward(rank: int, own: Instance, input: Any, weight: Any, bias: Any) -> Any:
    forward = calling(partial(layers.conv, rank), "stride padding dilation groups padding_mode")
    return forward(own, input, weight, bias)


def _transposed_forward(rank: int, own: Instance, input: Any, output_size: Any = None) -> Any:
    names = "weight bias stride padding output_padding groups dilation"
    return calling(partial(layers.conv_transpose, rank), names)(own, input, output_size=output_size)


def _norm_arrays(
    num_features: int, affine: Any, track_running_stats: Any, **more: Any
) -> dict[str, Any]:
    statistics = stand_in(constant([whole(num_features)])) if track_running_stats else None
    return {
        "weight": optional(affine, num_features),
        "bias": optional(affine and more["bias"], num_features),
        "running_mean": statistics,
        "running_var": statistics,
    }


def _norm(name: str, ranks: tuple[int, ...], x: Tensor, **arrays: Any) -> Tensor:
    if x.rank not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise misfit("norm", [x], f"it takes {wanted} dimensions, but gets {shown(x)}")
    own_statistics = arrays["running_mean"] is None
    if name == "batch":
        return layers.batch_norm(x, training=own_statistics, **arrays)
    if x.rank == ranks[0]:  # without a batch
        declared = arrays["weight"].cells if arrays["weight"] else None
        expect_channels("norm", x, x.shape[0], declared)
        given = [array for array in arrays.values() if array]
        return ops.norm("instance_norm", x, *given, pooled=range(1, x.rank))
    return layers.instance_norm(x, use_input_stats=own_statistics, **arrays)


def _norm_layer(name: str, kind: str, ranks: tuple[int, ...]) -> Class:
    is_batch = kind == "batch"
    return layer_class(
        name,
        calling(partial(_norm, kind, ranks), "running_mean running_var weight bias"),
        _norm_arrays,
        BATCH_NORM if is_batch else MODULE,
        num_features=NEEDED,
        eps=1e-5,
        momentum=0.1,
        affine=is_batch,
        track_running_stats=is_batch,
        bias=True,
    )


def _padded(rank: int, mode: str, x: Tensor, padding: Any) -> Tensor:
    return layers.pad(
        x, padding if isinstance(padding, list | tuple) else [padding] * 2 * rank, mode
    )


for _rank in (1, 2, 3):
    _window = {"kernel_size": NEEDED, "stride": 1, "padding": 0}
    _channels = {"in_channels": NEEDED, "out_channels": NEEDED}
    _conv = layer_class(
        f"Conv{_rank}d",
        calling(
            partial(layers.conv, _rank), "weight bias stride padding dilation groups padding_mode"
        ),
        partial(_conv_weights, _rank, False),
        CONVOLUTION,
        **_channels | _window | {"dilation": 1, "groups": 1, "bias": True, "padding_mode": "zeros"},
    )
    _conv.members["_conv_forward"] = partial(_conv_forward, _rank)
    _transposed = layer_class(
        f"ConvTranspose{_rank}d",
        partial(_transposed_forward, _rank),
        partial(_conv_weights, _rank, True),
        CONVOLUTION,
        **_channels | _window | {"output_padding": 0, "groups": 1, "bias": True, "dilation": 1},
        padding_mode="zeros",
    )
    _batch = _norm_layer(f"BatchNorm{_rank}d", "batch", (2, 3) if _rank == 1 else (_rank + 2,))
    _instance = _norm_layer(f"InstanceNorm{_rank}d", "instance", (_rank + 1, _rank + 2))
    lazy(_conv, "in_channels", -_rank - 1)
    lazy(_transposed, "in_channels", -_rank - 1)
    lazy(_batch, "num_features", 1)
    lazy(_instance, "num_features", 1)

    _window["stride"] = None
    functional(
        f"MaxPool{_rank}d",
        f"max_pool{_rank}d",
        **_window,
        dilation=1,
        return_indices=False,
        ceil_mode=False,
    )
    functional(
        f"AvgPool{_rank}d",
        f"avg_pool{_rank}d",
        **_window,
        ceil_mode=False,
        count_include_pad=True,
        divisor_override=None,
    )
    functional(f"MaxUnpool{_rank}d", f"max_unpool{_rank}d", **_window)
    functional(
        f"LPPool{_rank}d",
        f"lp_pool{_rank}d",
        norm_type=NEEDED,
        kernel_size=NEEDED,
        stride=None,
        ceil_mode=False,
    )
    functional(f"AdaptiveAvgPool{_rank}d", f"adaptive_avg_pool{_rank}d", output_size=NEEDED)
    functional(
        f"AdaptiveMaxPool{_rank}d",
        f"adaptive_max_pool{_rank}d",
        output_size=NEEDED,
        return_indices=False,
    )
    functional(f"Dropout{_rank}d", "dropout", p=0.5, inplace=False)
    _modes = {
        "Zero": "zeros",
        "Reflection": "reflect",
        "Replication": "replicate",
        "Circular": "circular",
        "Constant": "zeros",
    }
    for _name, _mode in _modes.items():
        _more = {"value": NEEDED} if _name == "Constant" else {}
        _forward = calling(partial(_padded, _rank, _mode), "padding")
        layer_class(f"{_name}Pad{_rank}d", _forward, padding=NEEDED, **_more)

_norm_layer("SyncBatchNorm", "batch", (2, 3, 4, 5))

_ACTIVATIONS: dict[str, dict[str, Any]] = {
    **{name: {} for name in ("Sigmoid", "Tanh", "LogSigmoid", "Softsign", "Tanhshrink")},
    **{name: {"inplace": False} for name in ("ReLU", "ReLU6", "SELU", "SiLU", "Mish")},
    **{name: {"inplace": False} for name in ("Hardswish", "Hardsigmoid")},
    **{name: {"alpha": 1.0, "inplace": False} for name in ("ELU", "CELU")},
    **{name: {"lambd": 0.5} for name in ("Hardshrink", "Softshrink")},
    **{name: {"dim": None} for name in ("Softmax", "Softmin")},
    "GELU": {"approximate": "none"},
    "GLU": {"dim": -1},
    "RReLU": {"lower": 1 / 8, "upper": 1 / 3, "inplace": False},
    "Hardtanh": {"min_val": -1.0, "max_val": 1.0, "inplace": False},
    "Softplus": {"beta": 1.0, "threshold": 20.0},
    "Threshold": {"threshold": NEEDED, "value": NEEDED, "inplace": False},
}
for _name, _defaults in _ACTIVATIONS.items():
    functional(_name, _name.lower(), **_defaults)
for _name in ("Dropout", "AlphaDropout", "FeatureAlphaDropout"):
    functional(_name, "dropout", p=0.5, inplace=False)
functional("LeakyReLU", "leaky_relu", negative_slope=0.01, inplace=False)
functional("LogSoftmax", "log_softmax", dim=None)
functional("Flatten", "flatten", start_dim=1, end_dim=-1)
functional("PixelShuffle", "pixel_shuffle", upscale_factor=NEEDED)
functional("PixelUnshuffle", "pixel_unshuffle", downscale_factor=NEEDED)
functional("ChannelShuffle", "channel_shuffle", groups=NEEDED)
functional("LocalResponseNorm", "local_response_norm", size=NEEDED, alpha=1e-4, beta=0.75, k=1.0)
functional("CosineSimilarity", "cosine_similarity", dim=1, eps=1e-8)
functional("Unfold", "unfold", kernel_size=NEEDED, dilation=1, padding=0, stride=1)
functional("UpsamplingNearest2d", "upsample_nearest", size=None, scale_factor=None)
functional("UpsamplingBilinear2d", "upsample_bilinear", size=None, scale_factor=None)
functional(
    "Upsample",
    "interpolate",
    size=None,
    scale_factor=None,
    mode="nearest",
    align_corners=None,
    recompute_scale_factor=None,
)
layer_class("Softmax2d", lambda _, x: apply(ops.mix, "softmax", x, [-3]))
layer_class(
    "Unflatten",
    lambda own, x: apply(tensors.unflatten, x, get(own, "dim"), get(own, "unflattened_size")),
    dim=NEEDED,
    unflattened_size=NEEDED,
)


def _unchanged(kind: str) -> Class:
    def forward(own: Instance, x: Any) -> Any:
        current_run().line = own.line
        return apply(ops.elementwise, kind, x) if isinstance(x, Instance) else x

    return Class(kind.title().replace("_", ""), [MODULE], {"forward": forward})


LAYERS["Identity"], DROP_PATH = _unchanged("identity"), _unchanged("drop_path")

LINEAR = layer_class(
    "Linear",
    calling(rule_for("linear"), "weight bias"),
    lambda in_features, out_features, bias: {
        "weight": parameter(out_features, in_features),
        "bias": optional(bias, out_features),
    },
    in_features=NEEDED,
    out_features=NEEDED,
    bias=True,
)
lazy(LINEAR, "in_features", -1)
layer_class(
    "PReLU",
    calling(rule_for("prelu"), "weight"),
    lambda num_parameters, init: {"weight": parameter(num_parameters)},
    num_parameters=1,
    init=0.25,
)
layer_class(
    "Embedding",
    calling(rule_for("embedding", True), "weight"),
    lambda num_embeddings, embedding_dim, **_: {"weight": parameter(num_embeddings, embedding_dim)},
    num_embeddings=NEEDED,
    embedding_dim=NEEDED,
    **dict.fromkeys(("padding_idx", "max_norm", "norm_type", "scale_grad_by_freq", "sparse")),
)


def _group_arrays(
    num_groups: int, num_channels: int, affine: Any, bias: Any, eps: Any
) -> dict[str, Any]:
    if whole(num_channels) % whole(num_groups):
        raise ValueError(f"{num_groups} groups do not divide {num_channels} channels")
    return {
        "weight": optional(affine, num_channels),
        "bias": optional(affine and bias, num_channels),
    }


def _layer_arrays(
    normalized_shape: Any, elementwise_affine: Any, bias: Any = False, **_: Any
) -> dict[str, Any]:
    shape = wholes(normalized_shape)
    return {
        "normalized_shape": shape,
        "weight": optional(elementwise_affine, *shape),
        "bias": optional(elementwise_affine and bias, *shape),
    }


layer_class(
    "GroupNorm",
    calling(rule_for("group_norm"), "num_groups weight bias"),
    _group_arrays,
    **{"num_groups": NEEDED, "num_channels": NEEDED, "eps": 1e-5, "affine": True, "bias": True},
)
for _name, _more in (("Layer", {"bias": True}), ("RMS", {})):
    layer_class(
        f"{_name}Norm",
        calling(rule_for(f"{_name.lower()}_norm"), "normalized_shape weight bias"),
        _layer_arrays,
        **{"normalized_shape": NEEDED, "eps": 1e-5, "elementwise_affine": True, **_more},
    )
