"""Stand-ins for the blocks and helpers that torchvision's own model files import."""

from functools import partial
from typing import Any

from kernelwalk.networks.pasted.builtins import nothing
from kernelwalk.networks.pasted.objects import call, get, is_true, items_of, put, put_item
from kernelwalk.networks.pasted.operators import known
from kernelwalk.networks.pasted.packages import PLAIN_OBJECT, namespace
from kernelwalk.networks.pasted.values import (
    BUILT_ELSEWHERE,
    Class,
    Instance,
    Namespace,
    Unbound,
    Unknown,
)
from kernelwalk.networks.pytorch.stand_ins.containers import SEQUENTIAL
from kernelwalk.networks.pytorch.stand_ins.layer import LAYERS
from kernelwalk.networks.pytorch.stand_ins.layers import DROP_PATH
from kernelwalk.networks.pytorch.stand_ins.module import MODULE, start
from kernelwalk.networks.pytorch.table import per_axis, whole

_IMAGENET_CLASSES = 1000
_start_sequence = SEQUENTIAL.members["__init__"]


def _activation(make: Any, inplace: Any) -> Any:
    return call(make) if inplace is None else call(make, inplace=inplace)


def _conv_block(rank: int) -> Class:
    def init(
        own: Instance,
        in_channels: int,
        out_channels: int,
        kernel_size: Any = 3,
        stride: Any = 1,
        padding: Any = None,
        groups: int = 1,
        norm_layer: Any = LAYERS[f"BatchNorm{rank}d"],
        activation_layer: Any = LAYERS["ReLU"],
        dilation: Any = 1,
        inplace: Any = True,
        bias: Any = None,
    ) -> None:
        if padding is None:
            pairs = zip(per_axis(kernel_size, rank), per_axis(dilation, rank), strict=True)
            padding = tuple((taps - 1) // 2 * gap for taps, gap in pairs)
        settings = kernel_size, stride, padding, dilation, groups
        has_bias = norm_layer is None if bias is None else bias
        parts = [call(LAYERS[f"Conv{rank}d"], in_channels, out_channels, *settings, has_bias)]
        parts += [] if norm_layer is None else [call(norm_layer, out_channels)]
        parts += [] if activation_layer is None else [_activation(activation_layer, inplace)]
        _start_sequence(own, *map(_inner, parts))
        put(own, "out_channels", out_channels)

    return Class(f"Conv{rank}dNormActivation", [SEQUENTIAL], {"__init__": init})


def _inner(layer: Any) -> Any:
    """The call in the code is the block's, so an edit must not take it for this layer's."""
    if isinstance(layer, Instance):
        layer.site = None
    return layer


def _start_mlp(
    own: Instance,
    in_channels: int,
    hidden_channels: Any,
    norm_layer: Any = None,
    activation_layer: Any = LAYERS["ReLU"],
    inplace: Any = None,
    bias: Any = True,
    dropout: Any = 0.0,
) -> None:
    widths, parts = [in_channels, *items_of(hidden_channels)], []
    for number in range(1, len(widths)):
        parts.append(call(LAYERS["Linear"], widths[number - 1], widths[number], bias))
        if number < len(widths) - 1:
            parts += [] if norm_layer is None else [call(norm_layer, widths[number])]
            parts.append(_activation(activation_layer, inplace))
        parts.append(call(LAYERS["Dropout"], dropout))
    _start_sequence(own, *map(_inner, parts))


def _start_gate(
    own: Instance,
    input_channels: int,
    squeeze_channels: int,
    activation: Any = LAYERS["ReLU"],
    scale_activation: Any = LAYERS["Sigmoid"],
) -> None:
    start(own)
    parts = {
        "avgpool": call(LAYERS["AdaptiveAvgPool2d"], 1),
        "fc1": call(LAYERS["Conv2d"], input_channels, squeeze_channels, 1),
        "fc2": call(LAYERS["Conv2d"], squeeze_channels, input_channels, 1),
        "activation": call(activation),
        "scale_activation": call(scale_activation),
    }
    for name, part in parts.items():
        put(own, name, _inner(part))


def _gate(own: Instance, input: Any) -> Any:
    for name in ("avgpool", "fc1", "activation", "fc2", "scale_activation"):
        input = call(get(own, name), input)
    return input


def _gated(own: Instance, input: Any) -> Any:
    return call(get(call(get(own, "_scale"), input), "__mul__"), input)


def _start_permute(own: Instance, dims: Any) -> None:
    start(own)
    put(own, "dims", dims)


def _make_divisible(v: float, divisor: int, min_value: int | None = None) -> int:
    """The nearest multiple, or the next where that would lose more than a tenth."""
    step = whole(divisor)
    nearest = max(int(v + step / 2) // step * step, step if min_value is None else min_value)
    return nearest + step * (nearest < 0.9 * v)


def _weights(url: Any, transforms: Any, meta: Any) -> Instance:
    def get_state_dict(*_: Any, **__: Any) -> Unknown:
        return Unknown("a model's stored numbers are not known")

    members = {"url": url, "transforms": transforms, "meta": meta, "get_state_dict": get_state_dict}
    return Instance(PLAIN_OBJECT, members)


def _chosen_weights(cls: Class, given: Any) -> Any:
    known(given)
    return get(cls, given.rpartition(".")[2]) if isinstance(given, str) else given


def _with_old_arguments(builder: Any, renamed: dict[str, Any], /, *args: Any, **kwargs: Any) -> Any:
    """`pretrained=True`, or a bare True, stands for a builder's default weights."""
    if args[1:]:
        raise TypeError("it takes its arguments by name")
    kwargs |= {"weights": args[0]} if args else {}
    for name, (old_name, default) in renamed.items():
        given = kwargs.pop(old_name, kwargs.get(name))
        if isinstance(given, bool):
            usual = call(default, kwargs) if callable(default) else default
            kwargs[name] = usual if is_true(given) else None
    return call(builder, **kwargs)


def _set_by_weights(kwargs: dict[str, Any], name: str, value: Any) -> None:
    if name in kwargs and kwargs[name] != value:
        raise ValueError(f"these weights need another {name}")
    put_item(kwargs, name, value)


BLOCKS = {
    cls.name: cls
    for cls in (
        _conv_block(2),
        _conv_block(3),
        Class("MLP", [SEQUENTIAL], {"__init__": _start_mlp}),
        Class(
            "SqueezeExcitation",
            [MODULE],
            {"__init__": _start_gate, "_scale": _gate, "forward": _gated},
        ),
        Class(
            "Permute",
            [MODULE],
            {
                "__init__": _start_permute,
                "forward": lambda own, x: call(get(x, "permute"), get(own, "dims")),
            },
        ),
    )
}
_OPS_FILES = {
    "misc": Namespace("torchvision.ops.misc", BLOCKS),
    "stochastic_depth": namespace("torchvision.ops.stochastic_depth", StochasticDepth=DROP_PATH),
}
_MODELS_FILES = {
    "_api": namespace(
        "torchvision.models._api",
        register_model=lambda name=None: lambda builder: builder,
        Weights=_weights,
        WeightsEnum=Class("WeightsEnum", [], {"verify": Unbound(_chosen_weights, True)}),
    ),
    "_meta": namespace("torchvision.models._meta", _IMAGENET_CATEGORIES=range(_IMAGENET_CLASSES)),
    "_utils": namespace(
        "torchvision.models._utils",
        _make_divisible=_make_divisible,
        _ovewrite_named_param=_set_by_weights,
        handle_legacy_interface=lambda **renamed: (
            lambda builder: partial(_with_old_arguments, builder, renamed)
        ),
    ),
}
TORCHVISION = {
    "ops": Namespace("torchvision.ops", BLOCKS | _OPS_FILES | {"StochasticDepth": DROP_PATH}),
    "models": Namespace("torchvision.models", _MODELS_FILES, BUILT_ELSEWHERE),
    "utils": namespace("torchvision.utils", _log_api_usage_once=nothing),
}
RELATIVE_IMPORTS = {
    "..ops": Namespace("..ops", _OPS_FILES),
    **{f".{name}": Namespace(f".{name}", file.members) for name, file in _MODELS_FILES.items()},
}
"""As a file in torchvision's `models` spells them."""
