"""The Keras layers that may be pasted, and what each means."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kernelwalk.core.errors import InputError
from kernelwalk.networks.old_source.literals import literal
from kernelwalk.networks.old_source.model import POOLED_STATISTICS, PastedModel
from kernelwalk.networks.old_source.syntax import Call
from kernelwalk.spec.base import quoted
from kernelwalk.spec.layer import Framework
from kernelwalk.spec.sizes import parse_sizes, whole_number

FRAMEWORK: Framework = "keras"
TITLE = "Keras"
_IDLE = r"\w+_(initializer|regularizer|constraint)|activation|dtype|trainable|batch_size"
_OUR_NAMES = {
    "filters": "out_channels",
    "units": "out_features",
    "kernel_size": "kernel",
    "pool_size": "kernel",
    "strides": "stride",
    "dilation_rate": "dilation",
    "use_bias": "bias",
}


def _fields(call: Call, signature: str, ignored: str = _IDLE) -> dict[str, Any]:
    given = call.bind(signature, ignored)
    if given.pop("data_format", None) not in (None, "channels_last"):
        raise InputError("source", "Only channels_last is understood. Leave data_format out.")
    if "use_bias" in signature:
        given["use_bias"] = bool(given.get("use_bias", True))
    if "filters" in signature and given.get("filters") is None:
        raise InputError("source", f"{call.kind} needs filters.")
    return {_OUR_NAMES.get(name, name): value for name, value in given.items()}


def _set_input(shape: Any, model: PastedModel) -> None:
    if not isinstance(shape, tuple) or not shape:
        raise InputError("source", "An input shape is a tuple, as in (28, 28, 1).")
    if model.layers:  # Keras ignores it on any layer but the first
        return
    *sizes, channels = shape
    if channels is not None and model.in_channels is None:
        model.in_channels = model.channels = whole_number(channels, "The input's channels", 1)
    model.flat_input = not sizes
    if sizes:
        model.set_rank(len(sizes), "The input")
        model.input = None if None in sizes else parse_sizes(sizes, "The input shape", 1)


def _input(call: Call, model: PastedModel) -> None:
    given = call.bind("shape _batch_size _dtype batch_shape")
    if isinstance(batched := given.get("batch_shape"), tuple):
        _set_input(batched[1:], model)
    elif given:
        _set_input(given.get("shape"), model)


def _conv(call: Call, model: PastedModel) -> None:
    window = "filters kernel_size strides padding"
    if "Transpose" in call.kind:
        signature = f"{window} output_padding data_format dilation_rate _activation use_bias"
        model.add(call, "conv_transpose", **_fields(call, signature))
    else:
        signature = f"{window} data_format dilation_rate groups _activation use_bias"
        model.add(call, "conv", **_fields(call, signature))


def _depthwise(call: Call, model: PastedModel) -> None:
    separable = call.kind.startswith("Separable")
    signature = "kernel_size strides padding depth_multiplier data_format dilation_rate"
    if separable:
        signature = "filters kernel_size strides padding data_format dilation_rate depth_multiplier"
    fields = _fields(call, f"{signature} _activation use_bias")
    groups = model.channels or 1
    channels = groups * whole_number(fields.pop("depth_multiplier", 1), "depth_multiplier", 1)
    pointwise = {name: fields.pop(name) for name in ("out_channels", "bias") if separable}
    model.add(call, "conv", groups=groups, out_channels=channels, **fields)
    if separable:
        model.add(call, "conv", kernel=1, **pointwise)


def _pool(call: Call, model: PastedModel) -> None:
    fields = {"kernel": 2} | _fields(call, "pool_size strides padding data_format")
    model.add(call, "max_pool" if "Max" in call.kind else "avg_pool", **fields)


def _adaptive(call: Call, model: PastedModel) -> None:
    op = "adaptive_max_pool" if "Max" in call.kind else "adaptive_avg_pool"
    if call.kind.startswith("Adaptive"):
        model.add(call, op, **_fields(call, "output_size data_format"))
        return
    keeps_axes = _fields(call, "data_format keepdims").get("keepdims")
    model.add(call, op, output_size=1)
    if not keeps_axes:
        model.add(replace(call, kind="Flatten", name=None), "flatten")


def _upsample(call: Call, model: PastedModel) -> None:
    given = _fields(call, "size data_format interpolation")
    if (mode := given.get("interpolation", "nearest")) not in ("nearest", "bilinear"):
        raise InputError("source", f"Upsampling is nearest or bilinear here, not {quoted(mode)}.")
    linear = "linear" if mode == "bilinear" else None
    model.add(call, "upsample", scale=given.get("size", 2), mode=linear)


def _margins(call: Call, model: PastedModel) -> None:
    op, name = ("crop", "cropping") if "Cropping" in call.kind else ("pad", "padding")
    cells = _fields(call, f"{name} data_format").get(name, int(call.kind != "Cropping2D"))
    # In 1-D a pair is before and after; otherwise it is one number per axis.
    model.add(call, op, padding=[cells] if model.rank == 1 else cells)


def _reshape(call: Call, model: PastedModel) -> None:
    shape = _fields(call, "target_shape").get("target_shape")
    if not isinstance(shape, tuple) or not shape:
        raise InputError("source", "Reshape takes a tuple, as in (7, 7, 64).")
    if len(shape) == 1:
        model.add(call, "flatten")
        return
    model.set_rank(len(shape) - 1, call.kind)
    model.add(call, "reshape", output_size=shape[:-1], out_channels=shape[-1])


def _norm(call: Call, model: PastedModel) -> None:
    first = "_groups axis" if "Group" in call.kind else "axis"
    momentum = "_momentum" if "Batch" in call.kind else ""
    given = _fields(call, f"{first} {momentum} _epsilon center scale", f"{_IDLE}|synchronized")
    if given.get("axis", -1) not in (-1, (model.rank or 0) + 1):
        raise InputError("source", f"{call.kind} is understood on the channel axis, axis=-1.")
    model.notes.append(
        "Parameters are the trainable ones. Keras's total adds a batch norm's two moving "
        "statistics per channel."
        if momentum
        else POOLED_STATISTICS
    )
    vectors = bool(given.get("center", True)) + bool(given.get("scale", True))
    count = (model.channels or 1) if vectors == 1 else None
    model.add(call, "norm" if vectors else "identity", parameters=count)


_KEEPS_SHAPE = (
    "Activation|ReLU|LeakyReLU|ELU|Softmax|Identity|(Alpha|Gaussian)?Dropout|SpatialDropout[123]D|"
    "GaussianNoise|Rescaling|Normalization|UnitNormalization|ActivityRegularization"
)
_READERS: dict[str, Callable[[Call, PastedModel], None]] = {
    "Input|InputLayer": _input,
    "Conv(olution)?[123]D(Transpose)?": _conv,
    "(Depthwise|Separable)Conv[12]D": _depthwise,
    "(Max|Avg|Average)Pool(ing)?[123]D": _pool,
    "(Global|Adaptive)(Max|Avg|Average)Pool(ing)?[123]D": _adaptive,
    "UpSampling[123]D": _upsample,
    "(ZeroPadding|Cropping)[123]D": _margins,
    "Reshape": _reshape,
    "(Batch|Layer|Group)Normalization": _norm,
    "Dense": lambda c, model: model.add(c, "linear", **_fields(c, "units _activation use_bias")),
    "Flatten": lambda call, model: model.add(call, "flatten", **_fields(call, "data_format")),
    _KEEPS_SHAPE: lambda call, model: model.add(call, "identity"),
}


def knows(kind: str) -> bool:
    return any(re.fullmatch(pattern, kind) for pattern in _READERS)


def read(call: Call, model: PastedModel) -> None:
    keywords = dict(call.keywords)
    if shape := keywords.pop("input_shape", None):
        _set_input(literal(shape, call.constants), model)
    if features := keywords.pop("input_dim", None):
        _set_input((literal(features, call.constants),), model)
    if rank := re.search(r"([123])D", call.kind):
        model.set_rank(int(rank[1]), call.kind)
    reader = next(f for pattern, f in _READERS.items() if re.fullmatch(pattern, call.kind))
    reader(replace(call, keywords=keywords), model)
