"""The stand-ins for the layers of `torch.nn`: their arguments, weights and functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, constant, misfit
from kernelwalk.networks.ops.shapes import expect_channels, shown
from kernelwalk.networks.pasted.objects import call, changes_first, get, put
from kernelwalk.networks.pasted.operators import known
from kernelwalk.networks.pasted.packages import deep_copy
from kernelwalk.networks.pasted.values import Class, Instance, current_run, spend
from kernelwalk.networks.pytorch.functions import layers, rule_for, tensors
from kernelwalk.networks.pytorch.stand_ins.module import MODULE, MODULE_LIST, start
from kernelwalk.networks.pytorch.stand_ins.tensor import apply, function, parameter, stand_in
from kernelwalk.networks.pytorch.table import Rule, per_axis, whole, wholes

LAYERS: dict[str, Class] = {}
_NEEDED: Any = object()
_RANKS = (1, 2, 3)
Build = Callable[..., dict[str, Any]]


def _layer(
    name: str,
    forward: Callable[..., Any],
    build: Build | None = None,
    base: Class = MODULE,
    /,
    **defaults: Any,
) -> Class:
    """Its arguments become its attributes, along with what `build` makes of them."""

    def init(
        own: Instance, /, *args: Any, device: Any = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        given = dict(zip(defaults, args, strict=False))
        if len(args) > len(defaults):
            raise TypeError("it has too many positional arguments")
        for key in kwargs:
            if key in given or key not in defaults:
                raise TypeError(
                    f"it is given {key} twice" if key in given else f"it has no argument “{key}”"
                )
        settings = defaults | given | kwargs
        if missing := [key for key, value in settings.items() if value is _NEEDED]:
            raise TypeError(f"it needs {' and '.join(missing)}")
        spend(10)
        start(own)
        own.payload = settings
        own.attributes.update(settings)
        for key, value in (build(**settings) if build else {}).items():
            put(own, key, value)

    def at_its_line(own: Instance, /, *args: Any, **kwargs: Any) -> Any:
        run = current_run()
        run.line, run.site = own.line or run.line, own.site
        return forward(own, *args, **kwargs)

    LAYERS[name] = Class(name, [base], {"__init__": changes_first(init), "forward": at_its_line})
    return LAYERS[name]


def _calling(rule: Rule | None, names: str) -> Callable[..., Any]:
    """A `forward` that hands the rule its inputs, and then these attributes by name."""
    assert rule

    def forward(own: Instance, /, *inputs: Any, **more: Any) -> Any:
        return apply(rule, *inputs, **{name: get(own, name) for name in names.split()}, **more)

    return forward


def _functional(name: str, function: str, base: Class = MODULE, /, **defaults: Any) -> None:
    """A layer without weights, whose arguments are its function's."""
    _layer(name, _calling(rule_for(function, True), " ".join(defaults)), None, base, **defaults)


def _lazy(cls: Class, argument: str, dim: int) -> None:
    """The layer is made at its first call, from the input's size along `dim`."""

    def init(own: Instance, /, *args: Any, **kwargs: Any) -> None:
        start(own)
        own.attributes["_arguments"] = args, kwargs

    def forward(own: Instance, x: Any) -> Any:
        if argument not in own.attributes:
            args, kwargs = own.attributes["_arguments"]
            made = call(cls, get(x, "shape")[dim], *args, **kwargs)
            for name, value in made.attributes.items():
                put(own, name, value)
        return cls.members["forward"](own, x)

    LAYERS[f"Lazy{cls.name}"] = Class(
        f"Lazy{cls.name}", [cls], {"__init__": init, "forward": forward}
    )


def _bias(wanted: Any, *shape: int) -> Instance | None:
    return parameter(*shape) if wanted else None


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
    return sizes | weights | {"bias": _bias(given["bias"], outs)}


def _conv_forward(rank: int, own: Instance, input: Any, weight: Any, bias: Any) -> Any:
    forward = _calling(partial(layers.conv, rank), "stride padding dilation groups padding_mode")
    return forward(own, input, weight, bias)


def _transposed_forward(rank: int, own: Instance, input: Any, output_size: Any = None) -> Any:
    names = "weight bias stride padding output_padding groups dilation"
    return _calling(partial(layers.conv_transpose, rank), names)(
        own, input, output_size=output_size
    )


def _norm_arrays(
    num_features: int, affine: Any, track_running_stats: Any, **more: Any
) -> dict[str, Any]:
    statistics = stand_in(constant([whole(num_features)])) if track_running_stats else None
    return {
        "weight": _bias(affine, num_features),
        "bias": _bias(affine and more["bias"], num_features),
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
    return _layer(
        name,
        _calling(partial(_norm, kind, ranks), "running_mean running_var weight bias"),
        _norm_arrays,
        BATCH_NORM if is_batch else MODULE,
        num_features=_NEEDED,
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


for _rank in _RANKS:
    _window = {"kernel_size": _NEEDED, "stride": 1, "padding": 0}
    _channels = {"in_channels": _NEEDED, "out_channels": _NEEDED}
    _conv = _layer(
        f"Conv{_rank}d",
        _calling(
            partial(layers.conv, _rank), "weight bias stride padding dilation groups padding_mode"
        ),
        partial(_conv_weights, _rank, False),
        CONVOLUTION,
        **_channels | _window | {"dilation": 1, "groups": 1, "bias": True, "padding_mode": "zeros"},
    )
    _conv.members["_conv_forward"] = partial(_conv_forward, _rank)
    _transposed = _layer(
        f"ConvTranspose{_rank}d",
        partial(_transposed_forward, _rank),
        partial(_conv_weights, _rank, True),
        CONVOLUTION,
        **_channels | _window | {"output_padding": 0, "groups": 1, "bias": True, "dilation": 1},
        padding_mode="zeros",
    )
    _batch = _norm_layer(f"BatchNorm{_rank}d", "batch", (2, 3) if _rank == 1 else (_rank + 2,))
    _instance = _norm_layer(f"InstanceNorm{_rank}d", "instance", (_rank + 1, _rank + 2))
    _lazy(_conv, "in_channels", -_rank - 1)
    _lazy(_transposed, "in_channels", -_rank - 1)
    _lazy(_batch, "num_features", 1)
    _lazy(_instance, "num_features", 1)

    _window["stride"] = None
    _functional(
        f"MaxPool{_rank}d",
        f"max_pool{_rank}d",
        **_window,
        dilation=1,
        return_indices=False,
        ceil_mode=False,
    )
    _functional(
        f"AvgPool{_rank}d",
        f"avg_pool{_rank}d",
        **_window,
        ceil_mode=False,
        count_include_pad=True,
        divisor_override=None,
    )
    _functional(f"MaxUnpool{_rank}d", f"max_unpool{_rank}d", **_window)
    _functional(
        f"LPPool{_rank}d",
        f"lp_pool{_rank}d",
        norm_type=_NEEDED,
        kernel_size=_NEEDED,
        stride=None,
        ceil_mode=False,
    )
    _functional(f"AdaptiveAvgPool{_rank}d", f"adaptive_avg_pool{_rank}d", output_size=_NEEDED)
    _functional(
        f"AdaptiveMaxPool{_rank}d",
        f"adaptive_max_pool{_rank}d",
        output_size=_NEEDED,
        return_indices=False,
    )
    _functional(f"Dropout{_rank}d", "dropout", p=0.5, inplace=False)
    _modes = {
        "Zero": "zeros",
        "Reflection": "reflect",
        "Replication": "replicate",
        "Circular": "circular",
        "Constant": "zeros",
    }
    for _name, _mode in _modes.items():
        _more = {"value": _NEEDED} if _name == "Constant" else {}
        _forward = _calling(partial(_padded, _rank, _mode), "padding")
        _layer(f"{_name}Pad{_rank}d", _forward, padding=_NEEDED, **_more)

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
    "Threshold": {"threshold": _NEEDED, "value": _NEEDED, "inplace": False},
}
for _name, _defaults in _ACTIVATIONS.items():
    _functional(_name, _name.lower(), **_defaults)
for _name in ("Dropout", "AlphaDropout", "FeatureAlphaDropout"):
    _functional(_name, "dropout", p=0.5, inplace=False)
_functional("LeakyReLU", "leaky_relu", negative_slope=0.01, inplace=False)
_functional("LogSoftmax", "log_softmax", dim=None)
_functional("Flatten", "flatten", start_dim=1, end_dim=-1)
_functional("PixelShuffle", "pixel_shuffle", upscale_factor=_NEEDED)
_functional("PixelUnshuffle", "pixel_unshuffle", downscale_factor=_NEEDED)
_functional("ChannelShuffle", "channel_shuffle", groups=_NEEDED)
_functional("LocalResponseNorm", "local_response_norm", size=_NEEDED, alpha=1e-4, beta=0.75, k=1.0)
_functional("CosineSimilarity", "cosine_similarity", dim=1, eps=1e-8)
_functional("Unfold", "unfold", kernel_size=_NEEDED, dilation=1, padding=0, stride=1)
_functional("UpsamplingNearest2d", "upsample_nearest", size=None, scale_factor=None)
_functional("UpsamplingBilinear2d", "upsample_bilinear", size=None, scale_factor=None)
_functional(
    "Upsample",
    "interpolate",
    size=None,
    scale_factor=None,
    mode="nearest",
    align_corners=None,
    recompute_scale_factor=None,
)
_layer("Softmax2d", lambda _, x: apply(ops.mix, "softmax", x, [-3]))
_layer(
    "Unflatten",
    lambda own, x: apply(tensors.unflatten, x, get(own, "dim"), get(own, "unflattened_size")),
    dim=_NEEDED,
    unflattened_size=_NEEDED,
)


def _unchanged(kind: str) -> Class:
    def forward(own: Instance, x: Any) -> Any:
        current_run().line = own.line
        return apply(ops.elementwise, kind, x) if isinstance(x, Instance) else x

    return Class(kind.title().replace("_", ""), [MODULE], {"forward": forward})


LAYERS["Identity"], DROP_PATH = _unchanged("identity"), _unchanged("drop_path")

_linear = _layer(
    "Linear",
    _calling(rule_for("linear"), "weight bias"),
    lambda in_features, out_features, bias: {
        "weight": parameter(out_features, in_features),
        "bias": _bias(bias, out_features),
    },
    in_features=_NEEDED,
    out_features=_NEEDED,
    bias=True,
)
_lazy(_linear, "in_features", -1)
_layer(
    "PReLU",
    _calling(rule_for("prelu"), "weight"),
    lambda num_parameters, init: {"weight": parameter(num_parameters)},
    num_parameters=1,
    init=0.25,
)
_layer(
    "Embedding",
    _calling(rule_for("embedding", True), "weight"),
    lambda num_embeddings, embedding_dim, **_: {"weight": parameter(num_embeddings, embedding_dim)},
    num_embeddings=_NEEDED,
    embedding_dim=_NEEDED,
    **dict.fromkeys(("padding_idx", "max_norm", "norm_type", "scale_grad_by_freq", "sparse")),
)


def _group_arrays(
    num_groups: int, num_channels: int, affine: Any, bias: Any, eps: Any
) -> dict[str, Any]:
    if whole(num_channels) % whole(num_groups):
        raise ValueError(f"{num_groups} groups do not divide {num_channels} channels")
    return {"weight": _bias(affine, num_channels), "bias": _bias(affine and bias, num_channels)}


def _layer_arrays(
    normalized_shape: Any, elementwise_affine: Any, bias: Any = False, **_: Any
) -> dict[str, Any]:
    shape = wholes(normalized_shape)
    return {
        "normalized_shape": shape,
        "weight": _bias(elementwise_affine, *shape),
        "bias": _bias(elementwise_affine and bias, *shape),
    }


_layer(
    "GroupNorm",
    _calling(rule_for("group_norm"), "num_groups weight bias"),
    _group_arrays,
    **{"num_groups": _NEEDED, "num_channels": _NEEDED, "eps": 1e-5, "affine": True, "bias": True},
)
for _name, _more in (("Layer", {"bias": True}), ("RMS", {})):
    _layer(
        f"{_name}Norm",
        _calling(rule_for(f"{_name.lower()}_norm"), "normalized_shape weight bias"),
        _layer_arrays,
        **{"normalized_shape": _NEEDED, "eps": 1e-5, "elementwise_affine": True, **_more},
    )


def _recurrent_weights(gates: int, /, **given: Any) -> dict[str, Any]:
    features, hidden, depth = wholes(given["input_size"], given["hidden_size"], given["num_layers"])
    if given["proj_size"]:
        raise ValueError("proj_size is not followed")
    spend(40 * depth)
    directions, weights = ["", "_reverse"][: 2 if given["bidirectional"] else 1], {}
    for level in range(depth):
        for side in directions:
            weights[f"weight_ih_l{level}{side}"] = parameter(gates * hidden, features)
            weights[f"weight_hh_l{level}{side}"] = parameter(gates * hidden, hidden)
            for part in ("ih", "hh") if given["bias"] else ():
                weights[f"bias_{part}_l{level}{side}"] = parameter(gates * hidden)
        features = hidden * len(directions)
    return weights


def _recurrent_forward(kind: str, own: Instance, input: Any, hx: Any = None) -> Any:
    weights = [get(own, name) for name in own.attributes if name.startswith(("weight_", "bias_"))]
    directions = 2 if get(own, "bidirectional") else 1
    result = apply(
        layers.recurrent,
        kind,
        input,
        weights,
        get(own, "num_layers"),
        directions,
        get(own, "batch_first"),
    )
    output, last = result
    return output, (last, last) if kind == "lstm" else last


RECURRENT = Class("RNNBase", [MODULE], {})
for _name, _gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
    _layer(
        _name,
        partial(_recurrent_forward, _name.lower()),
        partial(_recurrent_weights, _gates),
        RECURRENT,
        **{"input_size": _NEEDED, "hidden_size": _NEEDED, "num_layers": 1},
        **({"nonlinearity": "tanh"} if _name == "RNN" else {}),
        **{
            "bias": True,
            "batch_first": False,
            "dropout": 0,
            "bidirectional": False,
            "proj_size": 0,
        },
    )


def _attention_weights(embed_dim: int, num_heads: int, bias: Any, **given: Any) -> dict[str, Any]:
    width = whole(embed_dim)
    if width % whole(num_heads):
        raise ValueError(f"{num_heads} heads do not divide {width} features")
    keys, values = (
        width if given[name] is None else whole(given[name]) for name in ("kdim", "vdim")
    )
    return {
        "kdim": keys,
        "vdim": values,
        "in_proj_weight": parameter(width, width + keys + values),
        "in_proj_bias": _bias(bias, 3 * width),
        "bias_k": _bias(given["add_bias_kv"], 2 * width),
        "out_proj": call(_linear, width, width, bias),
    }


def _attention_forward(own: Instance, query: Any, key: Any, value: Any, *_: Any, **__: Any) -> Any:
    out = get(own, "out_proj")
    arrays = [get(own, name) for name in ("in_proj_weight", "in_proj_bias", "bias_k")]
    weights = [x for x in (*arrays, get(out, "weight"), get(out, "bias")) if x is not None]
    features = [get(own, name) for name in ("embed_dim", "kdim", "vdim")]
    return apply(
        layers.multi_head,
        [query, key, value],
        features,
        weights,
        int(bool(get(own, "batch_first"))),
    )


ATTENTION = _layer(
    "MultiheadAttention",
    _attention_forward,
    _attention_weights,
    **{
        "embed_dim": _NEEDED,
        "num_heads": _NEEDED,
        "dropout": 0,
        "bias": True,
        "add_bias_kv": False,
    },
    **{"add_zero_attn": False, "kdim": None, "vdim": None, "batch_first": False},
)


def _encoder_parts(
    d_model: int, nhead: int, dim_feedforward: int, bias: Any, **given: Any
) -> dict[str, Any]:
    activation = given["activation"]
    return {
        "self_attn": call(ATTENTION, d_model, nhead, bias=bias, batch_first=given["batch_first"]),
        "linear1": call(_linear, d_model, dim_feedforward, bias),
        "linear2": call(_linear, dim_feedforward, d_model, bias),
        "norm1": call(LAYERS["LayerNorm"], d_model, bias=bias),
        "norm2": call(LAYERS["LayerNorm"], d_model, bias=bias),
        "activation": function(activation) if activation in ("relu", "gelu") else activation,
    }


def _encoder_layer_forward(own: Instance, src: Any, *_: Any, **__: Any) -> Any:
    def part(name: str, *inputs: Any) -> Any:
        known(result := call(get(own, name), *inputs))
        return result

    branches: dict[str, Callable[[Any], Any]] = {
        "norm1": lambda x: part("self_attn", x, x, x)[0],
        "norm2": lambda x: part("linear2", part("activation", part("linear1", x))),
    }
    for norm, branch in branches.items():
        if get(own, "norm_first"):
            src = apply(ops.elementwise, "add", src, branch(part(norm, src)))
        else:
            src = part(norm, apply(ops.elementwise, "add", src, branch(src)))
    return src


def _encoder_copies(encoder_layer: Any, num_layers: int, norm: Any, **_: Any) -> dict[str, Any]:
    known(encoder_layer)
    copies = [deep_copy(encoder_layer) for _ in range(whole(num_layers))]
    return {"layers": call(MODULE_LIST, copies), "norm": norm}


def _encoder_forward(own: Instance, src: Any, *_: Any, **__: Any) -> Any:
    for layer in [*call(get(get(own, "layers"), "__iter__")), get(own, "norm")]:
        src = src if layer is None else call(layer, src)
    return src


_layer(
    "TransformerEncoderLayer",
    _encoder_layer_forward,
    _encoder_parts,
    **{"d_model": _NEEDED, "nhead": _NEEDED, "dim_feedforward": 2048, "dropout": 0.1},
    **{"activation": "relu", "layer_norm_eps": 1e-5, "batch_first": False, "norm_first": False},
    bias=True,
)
_layer(
    "TransformerEncoder",
    _encoder_forward,
    _encoder_copies,
    **{"encoder_layer": _NEEDED, "num_layers": _NEEDED, "norm": None},
    **{"enable_nested_tensor": True, "mask_check": True},
)
