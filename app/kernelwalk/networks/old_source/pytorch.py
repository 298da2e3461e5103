"""The PyTorch layers that may be pasted, and what each means."""

import re
from collections.abc import Callable
from math import prod
from typing import Any

from kernelwalk.core.errors import InputError
from kernelwalk.networks.old_source.model import POOLED_STATISTICS, PastedModel
from kernelwalk.networks.old_source.syntax import Call
from kernelwalk.spec.base import quoted
from kernelwalk.spec.layer import Framework
from kernelwalk.spec.sizes import whole_number

FRAMEWORK: Framework = "pytorch"
TITLE = "PyTorch"
_PLACEMENT = "device|dtype"
_OUR_NAMES = {"in_channels": "expects", "in_features": "expects", "kernel_size": "kernel"}
_PAD_MODES = {"Reflection": "reflect", "Replication": "replicate", "Circular": "circular"}


def _fields(call: Call, signature: str) -> dict[str, Any]:
    signature = (
        signature.replace("in_channels ", "").replace("in_features ", "")
        if (call.kind.startswith("Lazy"))
        else signature
    )
    return {_OUR_NAMES.get(k, k): v for k, v in call.bind(signature, _PLACEMENT).items()}


def _conv(call: Call, model: PastedModel) -> None:
    transposed = "Transpose" in call.kind
    rest = "output_padding groups bias dilation" if transposed else "dilation groups bias"
    fields = _fields(
        call, f"in_channels out_channels kernel_size stride padding {rest} padding_mode"
    )
    if fields.get("out_channels") is None:
        raise InputError("source", f"{call.kind} needs out_channels.")
    fields["bias"] = bool(fields.get("bias", True))
    model.add(call, "conv_transpose" if transposed else "conv", **fields)


def _pool(call: Call, model: PastedModel) -> None:
    if call.kind.startswith("Max"):
        signature = "kernel_size stride padding dilation _return_indices ceil_mode"
        model.add(call, "max_pool", **_fields(call, signature))
        return
    fields = _fields(
        call, "kernel_size stride padding ceil_mode count_include_pad _divisor_override"
    )
    if model.printed and "ceil_mode" not in fields:
        model.hides_ceil_mode.append(len(model.layers))
    model.add(call, "avg_pool", **fields)


def _adaptive(call: Call, model: PastedModel) -> None:
    op = "adaptive_max_pool" if "Max" in call.kind else "adaptive_avg_pool"
    model.add(call, op, **_fields(call, "output_size _return_indices"))


def _linear(call: Call, model: PastedModel) -> None:
    fields = _fields(call, "in_features out_features bias")
    model.add(call, "linear", **fields | {"bias": bool(fields.get("bias", True))})


def _flatten(call: Call, model: PastedModel) -> None:
    given = call.bind("start_dim end_dim")
    if (given.get("start_dim", 1), given.get("end_dim", -1)) != (1, -1):
        raise InputError("source", "Only a Flatten of all axes but the batch is understood.")
    model.add(call, "flatten")


def _unflatten(call: Call, model: PastedModel) -> None:
    given = call.bind("dim unflattened_size")
    shape = given.get("unflattened_size")
    if given.get("dim") not in (1, -1) or not isinstance(shape, tuple) or len(shape) < 2:
        raise InputError("source", "Only Unflatten(1, (channels, *sizes)) is understood.")
    model.set_rank(len(shape) - 1, call.kind)
    model.add(call, "reshape", out_channels=shape[0], output_size=shape[1:])


def _upsample(call: Call, model: PastedModel) -> None:
    given = call.bind("size scale_factor mode align_corners _recompute_scale_factor")
    mode = given.get("mode", "bilinear" if "Bilinear" in call.kind else "nearest")
    if given.get("size") is not None:
        raise InputError("source", f"{call.kind} is understood with scale_factor, not with size.")
    if mode not in ("nearest", "nearest-exact", "linear", "bilinear", "trilinear"):
        raise InputError("source", f"Upsampling is nearest or linear here, not {quoted(mode)}.")
    if given.get("align_corners") or "Bilinear" in call.kind:
        model.notes.append(
            f"Line {call.line}: the receptive field is that of align_corners=False. "
            "The shape is the same either way."
        )
    linear = "linear" if "linear" in mode else None
    model.add(call, "upsample", scale=given.get("scale_factor"), mode=linear)


def _pad(call: Call, model: PastedModel) -> None:
    padding = call.bind("padding _value").get("padding")
    if isinstance(padding, tuple):  # PyTorch lists the last axis first
        if len(padding) != 2 * (model.rank or 0):
            raise InputError("source", f"{call.kind} takes one number, or two per axis.")
        padding = [padding[n : n + 2] for n in range(0, len(padding), 2)][::-1]
    mode = _PAD_MODES.get(call.kind.partition("Pad")[0])
    model.add(call, "pad", padding=padding, padding_mode=mode)


def _norm(call: Call, model: PastedModel) -> None:
    if call.kind == "GroupNorm":
        given = call.bind("_num_groups num_features _eps affine", f"num_channels|bias|{_PLACEMENT}")
    else:
        counted = "" if call.kind.startswith("Lazy") else "num_features"
        signature = f"{counted} _eps _momentum affine _track_running_stats"
        given = call.bind(signature, f"bias|{_PLACEMENT}")
    if "Batch" not in call.kind:
        model.notes.append(POOLED_STATISTICS)
    affine = given.get("affine", not call.kind.startswith("Instance"))
    model.add(call, "norm" if affine else "identity", expects=given.get("num_features"))


def _layer_norm(call: Call, model: PastedModel) -> None:
    given = call.bind("normalized_shape _eps elementwise_affine bias", _PLACEMENT)
    shape = given.get("normalized_shape")
    sizes = shape if isinstance(shape, tuple) else (shape,)
    cells = prod(whole_number(size, "normalized_shape", 1) for size in sizes)
    model.notes.append(POOLED_STATISTICS)
    if given.get("elementwise_affine", True):
        model.add(call, "norm", parameters=cells * (2 if given.get("bias", True) else 1))
    else:
        model.add(call, "identity")


def _prelu(call: Call, model: PastedModel) -> None:
    given = call.bind("num_parameters _init", _PLACEMENT)
    model.add(call, "identity", parameters=given.get("num_parameters", 1))


_KEEPS_SHAPE = (
    "Identity|ReLU6?|LeakyReLU|RReLU|[CGS]?ELU|SiLU|Mish|(Log|Hard)?[Ss]igmoid|Tanh(shrink)?|"
    "Hard(tanh|swish|shrink)|Soft(plus|sign|shrink|min|max|max2d)|LogSoftmax|Threshold|"
    "(Alpha|FeatureAlpha)?Dropout|Dropout[123]d|LocalResponseNorm"
)
_READERS: dict[str, Callable[[Call, PastedModel], None]] = {
    "(Lazy)?Conv(Transpose)?[123]d": _conv,
    "(Max|Avg)Pool[123]d": _pool,
    "Adaptive(Max|Avg)Pool[123]d": _adaptive,
    "(Lazy)?Linear": _linear,
    "Flatten": _flatten,
    "Unflatten": _unflatten,
    "Upsample|Upsampling(Nearest|Bilinear)2d": _upsample,
    "(Zero|Constant|Reflection|Replication|Circular)Pad[123]d": _pad,
    "(Lazy)?(Batch|Instance)Norm[123]d|SyncBatchNorm|GroupNorm": _norm,
    "LayerNorm": _layer_norm,
    "PReLU": _prelu,
    _KEEPS_SHAPE: lambda call, model: model.add(call, "identity"),
}


def knows(kind: str) -> bool:
    return any(re.fullmatch(pattern, kind) for pattern in _READERS)


def read(call: Call, model: PastedModel) -> None:
    # BatchNorm1d and Dropout1d also serve flat features, so they say nothing of the rank.
    if rank := re.search(r"(?:Conv|Transpose|Pool|Pad)([123])d", call.kind):
        model.set_rank(int(rank[1]), call.kind)
    next(f for pattern, f in _READERS.items() if re.fullmatch(pattern, call.kind))(call, model)
