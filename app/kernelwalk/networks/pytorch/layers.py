"""The functions behind PyTorch's layers: `torch.nn.functional`."""

from collections.abc import Sequence
from functools import partial
from math import floor, prod
from typing import Any

import numpy as np

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import PaddingMode, Sizes, times
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Along, Tensor, followed_by, misfit, record
from kernelwalk.networks.ops.functions import Normalise, leaky_relu, local_response, sigmoid
from kernelwalk.networks.ops.shapes import dim_of, every_axis, expect_channels, shown
from kernelwalk.networks.pytorch.table import (
    FUNCTIONAL,
    FUNCTIONS,
    NoRuleError,
    operand,
    per_axis,
    present,
    ranked_rule,
    rule,
    whole,
    wholes,
)
from kernelwalk.networks.stencils import Alignment, Interpolation
from kernelwalk.spec.base import quoted
from kernelwalk.spec.sizes import whole_number

PADDING_MODES: dict[str, PaddingMode] = {
    "constant": "zeros",
    "zeros": "zeros",
    "reflect": "reflect",
    "replicate": "replicate",
    "circular": "circular",
}
_INTERPOLATIONS: dict[str, tuple[Interpolation, int | None]] = {
    "nearest": ("nearest", None),
    "nearest-exact": ("nearest", None),
    "linear": ("linear", 1),
    "bilinear": ("linear", 2),
    "trilinear": ("linear", 3),
    "bicubic": ("cubic", 2),
}
"""Each with the rank that it needs."""


def _sizes(
    value: Any, rank: int, name: str, least: int = 1, usual: int | None = None
) -> Sizes | None:
    """None where every size is the usual one, which then goes unsaid."""
    if value == usual and type(value) is int:
        return None
    sizes = per_axis(value, rank)
    if not least <= min(sizes) <= max(sizes) <= 10**9:
        sizes = tuple(whole_number(size, name, least) for size in sizes)
    return None if sizes == (usual,) * rank else sizes


def _padding(padding: Any, rank: int) -> Any:
    if isinstance(padding, str):
        if padding not in ("same", "valid"):
            raise InputError("padding", f"PyTorch has no padding {quoted(padding)}.")
        return padding
    sizes = _sizes(padding, rank, "padding", least=0, usual=0)
    return sizes and tuple(zip(sizes, sizes, strict=True))


def _convolution(op: str, rank: int, x: Tensor, w: Tensor, bias: Any, **fields: Any) -> Tensor:
    if w.rank != rank + 2:
        raise misfit(op, [x], f"it is {rank}-D, but its weight is {shown(w)}")
    groups = whole_number(whole(fields["groups"]), "groups", 1)
    ins, outs = w.shape[1] * groups, w.shape[0]
    if op == "conv_transpose":
        ins, outs = outs, ins
    if bias is not None and bias.shape != (outs,):
        raise misfit(op, [x], f"it has {outs:,} filters, but its bias is {shown(bias)}")
    fields |= {
        "kernel": _sizes(w.shape[2:], rank, "kernel_size"),
        "stride": _sizes(fields["stride"], rank, "stride", usual=1),
        "dilation": _sizes(fields["dilation"], rank, "dilation", usual=1),
        "padding": _padding(fields["padding"], rank),
        "groups": groups if groups > 1 else None,
        "out_channels": whole_number(outs, "out_channels", 1),
        "bias": bias is not None,
    }
    return ops.window(op, x, *present(w, bias), rank=rank, expects=ins, **fields)


@ranked_rule("conv")
def conv(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    padding_mode: str = "zeros",
) -> Tensor:
    window = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    mode = None if padding_mode == "zeros" else PADDING_MODES[padding_mode]
    return _convolution("conv", rank, input, weight, bias, padding_mode=mode, **window)


@ranked_rule("conv_transpose")
def conv_transpose(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
    output_size: Any = None,
) -> Tensor:
    window = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    if output_size is None:
        window["output_padding"] = _sizes(output_padding, rank, "output_padding", 0, usual=0)
    else:
        window["output_size"] = _sizes(output_size[-rank:], rank, "output_size")
    return _convolution("conv_transpose", rank, input, weight, bias, **window)


def _pool(
    op: str, rank: int, x: Tensor, kernel: Any, stride: Any, padding: Any, **more: Any
) -> Tensor:
    return ops.window(
        op,
        x,
        rank=rank,
        kernel=_sizes(kernel, rank, "kernel_size"),
        stride=None if stride in (None, [], ()) else _sizes(stride, rank, "stride"),
        padding=_padding(padding, rank),
        **more,
    )


@ranked_rule("max_pool")
def _max_pool(
    rank: int,
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    more = {"dilation": _sizes(dilation, rank, "dilation", usual=1)}
    more["ceil_mode"] = True if ceil_mode else None  # type: ignore[assignment]
    pooled = _pool("max_pool", rank, input, kernel_size, stride, padding, **more)
    return (pooled, ops.places(pooled)) if return_indices else pooled


@ranked_rule("avg_pool")
def _avg_pool(
    rank: int,
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: Any = None,
) -> Tensor:
    more = {"ceil_mode": True if ceil_mode else None}
    more["count_include_pad"] = None if count_include_pad else False
    pooled = _pool("avg_pool", rank, input, kernel_size, stride, padding, **more)
    return followed_by(pooled, None, "divisor_override") if divisor_override else pooled


@ranked_rule("lp_pool")
def _lp_pool(
    rank: int,
    input: Tensor,
    norm_type: float,
    kernel_size: Any,
    stride: Any = None,
    ceil_mode: bool = False,
) -> Tensor:
    return followed_by(_avg_pool(rank, input, kernel_size, stride, 0, ceil_mode), None, "lp_pool")


def _adaptive(
    op: str, rank: int, input: Tensor, output_size: Any, return_indices: bool = False
) -> Tensor | tuple[Tensor, Tensor]:
    if isinstance(output_size, list | tuple):  # None keeps a size
        pairs = zip(output_size, input.shape[-rank:], strict=False)
        output_size = [own if size is None else size for size, own in pairs]
    pooled = ops.window(op, input, rank=rank, output_size=_sizes(output_size, rank, "output_size"))
    return (pooled, ops.places(pooled)) if return_indices else pooled


for _op in ("adaptive_avg_pool", "adaptive_max_pool"):
    ranked_rule(_op)(partial(_adaptive, _op))
for _name in [name for name in FUNCTIONS if "max_pool" in name]:
    FUNCTIONS[f"{_name}_with_indices"] = partial(FUNCTIONS[_name], return_indices=True)


@ranked_rule("max_unpool")
def _max_unpool(
    rank: int,
    input: Tensor,
    indices: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    output_size: Any = None,
) -> Tensor:
    if indices.shape != input.shape:
        reason = f"it gets {shown(input)}, but indices for {shown(indices)}"
        raise misfit("max_unpool", [input, indices], reason, axes=every_axis(input))
    kernel, stride = per_axis(kernel_size, rank), per_axis(stride or kernel_size, rank)
    dims = range(input.rank - rank, input.rank)
    shape, along = list(input.shape), {}
    for dim, k, s, p in zip(dims, kernel, stride, per_axis(padding, rank), strict=True):
        shape[dim] = (shape[dim] - 1) * s + k - 2 * p
        along[dim] = ops.stamps(k, s, p)
    if output_size is not None:
        wanted = wholes(output_size)[-rank:]
        if any(abs(a - b) >= s for a, b, s in zip(wanted, shape[-rank:], stride, strict=True)):
            reason = f"it gives about {times(shape[-rank:])}, not {times(wanted)}"
            raise misfit("max_unpool", [input, indices], reason, axes=every_axis(input))
        shape[-rank:] = wanted
    return record("max_unpool", [input, indices], shape, [Along(along)] * 2)


@rule("unfold", FUNCTIONAL)
def _unfold(
    input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
) -> Tensor:
    window = [_sizes(v, 2, "a window's size") or () for v in (kernel_size, stride, dilation)]
    return ops.patches(input, window[0], window[1], window[2], per_axis(padding, 2))


@rule("affine_grid")
def _affine_grid(theta: Tensor, size: Any, align_corners: Any = None) -> Tensor:
    batch, _, *sizes = wholes(size)
    return record("affine_grid", [theta], (batch, *sizes, len(sizes)), channel_dim=len(sizes) + 1)


@rule("grid_sample")
def _grid_sample(input: Tensor, grid: Tensor, *_: Any, **__: Any) -> Tensor:
    """The grid's numbers say where each cell reads, so it may read anywhere."""
    if grid.rank != input.rank or grid.shape[-1] != input.rank - 2:
        raise misfit("grid_sample", [input, grid], f"it samples {shown(input)} at {shown(grid)}")
    return record("grid_sample", [input, grid], (*input.shape[:2], *grid.shape[1:-1]))


@rule("pad")
def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: Any = None) -> Tensor:
    cells, kind = wholes(pad), PADDING_MODES[mode]
    count = len(cells) // 2
    if (
        len(cells) % 2
        or count > input.rank
        or (kind != "zeros" and input.rank - count not in (1, 2))
    ):
        raise misfit("pad", [input], f"its {len(cells)} margins do not suit {shown(input)}")
    # PyTorch lists the last axis first.
    margins = {input.rank - 1 - n: (cells[2 * n], cells[2 * n + 1]) for n in range(count)}
    if kind in ("reflect", "circular"):
        room = {dim: input.shape[dim] - (kind == "reflect") for dim in margins}
        if short := [dim for dim, pair in margins.items() if max(pair) > room[dim]]:
            reason = (
                f"{kind} padding of {max(margins[short[0]]):,} needs more cells than "
                f"{times(input.sizes)} has"
            )
            axes = tuple(n for n, dim in enumerate(input.grid) if dim in short)
            raise misfit("pad", [input], reason, axes=axes, wants="more")
    return ops.pad(input, margins, kind, value=value or 0)


@rule("interpolate")
def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    rank, dims = input.rank - 2, range(2, input.rank)
    if (size is None) == (scale_factor is None):
        raise ValueError("it takes either size or scale_factor")
    if mode != "area" and mode not in _INTERPOLATIONS:
        raise ValueError(f"there is no mode {quoted(mode)}")
    kind, needed = _INTERPOLATIONS.get(mode, ("nearest", None))
    if align_corners is not None and kind == "nearest":
        raise misfit("upsample", [input], f"mode {quoted(mode)} takes no align_corners")
    given = scale_factor if size is None else size
    given = list(given) if isinstance(given, list | tuple) else [given] * rank
    if not 1 <= rank <= 3 or rank != len(given) or needed not in (None, rank):
        reason = f"it resizes {needed or len(given)} axes, but gets {shown(input)}"
        raise misfit("upsample", [input], reason)
    sizes, scales = (wholes(given), None) if size is not None else (None, list(map(float, given)))
    if scales and (recompute_scale_factor or mode == "area"):
        sizes = tuple(floor(input.shape[dim] * by) for dim, by in zip(dims, scales, strict=True))
        scales = None
    if mode == "area":
        return ops.window(
            "adaptive_avg_pool", input, rank=rank, output_size=_sizes(sizes, rank, "size")
        )
    alignment: Alignment = "corners" if align_corners else "centres"
    return ops.resize(
        input,
        dims,
        sizes=sizes,
        scales=scales,
        mode=kind,
        alignment="starts" if mode == "nearest" else alignment,
        antialias=bool(antialias),
    )


FUNCTIONS["upsample"] = FUNCTIONS["upsample_nearest"] = interpolate
FUNCTIONS["upsample_bilinear"] = partial(interpolate, mode="bilinear", align_corners=True)


@rule("pixel_shuffle")
def _pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    return ops.pixel_shuffle(input, whole(upscale_factor))


@rule("pixel_unshuffle")
def _pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    return ops.pixel_unshuffle(input, whole(downscale_factor))


def _channels(op: str, x: Tensor) -> int:
    return x.shape[dim_of(op, x, 1)]


def _in_groups(op: str, x: Tensor, groups: int) -> None:
    if _channels(op, x) % whole(groups):
        raise misfit(op, [x], f"its {groups:,} groups do not divide {x.shape[1]:,} channels")


@rule("channel_shuffle")
def _channel_shuffle(input: Tensor, groups: int) -> Tensor:
    _in_groups("identity", input, groups)
    return ops.mix(
        "channel_shuffle",
        input,
        [1],
        lambda x: x.reshape(len(x), groups, x.shape[1] // groups, -1).swapaxes(1, 2),
    )


@rule("linear")
def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.rank != 2:
        raise NoRuleError
    return ops.linear(
        input,
        weight.shape[0],
        *present(weight, bias),
        in_features=weight.shape[1],
        outputs_first=True,
    )


@rule("embedding", FUNCTIONAL)
def _embedding(input: Tensor, weight: Tensor, *_: Any, **__: Any) -> Tensor:
    return ops.embed(input, weight)


@rule("prelu")
def _prelu(input: Tensor, weight: Tensor) -> Tensor:
    if weight.cells > 1:
        expect_channels("identity", input, _channels("identity", input), weight.cells)
    return record(
        "identity",
        [input, weight],
        input.shape,
        [Along()],
        kind="prelu",
        compute=lambda x, slopes: leaky_relu(x, slopes.reshape(-1, *[1] * (x.ndim - 2))),
    )


@rule("glu")
def _glu(input: Tensor, dim: int = -1) -> Tensor:
    dim = dim_of("glu", input, whole(dim))
    if input.shape[dim] % 2:
        raise misfit("glu", [input], f"it halves dimension {dim}, but gets {shown(input)}")
    shape = [size // 2 if n == dim else size for n, size in enumerate(input.shape)]
    return record(
        "glu",
        [input],
        shape,
        [Along({dim: None})],
        compute=lambda x: np.split(x, 2, dim)[0] * sigmoid(np.split(x, 2, dim)[1]),
    )


def _norm_arrays(*arrays: Any) -> dict[str, Tensor]:
    named = zip(("scale", "shift", "mean", "variance"), arrays, strict=False)
    return {name: operand(array) for name, array in named if array is not None}


def _channel_norm(
    kind: str, x: Tensor, given: Sequence[Any], pooled: Sequence[int], eps: float, groups: int = 0
) -> Tensor:
    arrays = _norm_arrays(*given)
    for array in arrays.values():
        expect_channels("norm", x, _channels("norm", x), array.cells)
    compute = Normalise(list(arrays), eps, [1], pooled, groups)
    return ops.norm(kind, x, *arrays.values(), pooled=pooled, compute=compute)


@rule("batch_norm", FUNCTIONAL)
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: Any = None,
    eps: float = 1e-5,
    *_: Any,
    **__: Any,
) -> Tensor:
    pooled = range(2, input.rank) if training else ()
    return _channel_norm(
        "batch_norm", input, (weight, bias, running_mean, running_var), pooled, eps
    )


@rule("instance_norm", FUNCTIONAL)
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: Any = None,
    eps: float = 1e-5,
    *_: Any,
    **__: Any,
) -> Tensor:
    if use_input_stats and prod(input.shape[2:]) == 1:
        reason = "an instance norm needs more than one cell"
        raise misfit("norm", [input], reason, axes=every_axis(input), wants="more")
    pooled = range(2, input.rank) if use_input_stats else ()
    arrays = weight, bias, running_mean, running_var
    return _channel_norm("instance_norm", input, arrays, pooled, eps)


@rule("group_norm")
def _group_norm(
    input: Tensor,
    num_groups: int,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
    *_: Any,
    **__: Any,
) -> Tensor:
    if weight is not None:
        expect_channels("norm", input, _channels("norm", input), weight.cells)
    _in_groups("norm", input, num_groups)
    return _channel_norm("group_norm", input, (weight, bias), range(2, input.rank), eps, num_groups)


def _last_axes_norm(
    kind: str,
    input: Tensor,
    normalized_shape: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float | None = None,
    *_: Any,
    **__: Any,
) -> Tensor:
    sizes = wholes(normalized_shape)
    found = input.shape[-len(sizes) :]
    if found != sizes:
        reason = f"it was declared for {times(sizes)}, but its input ends in {times(found)}"
        fix = {"expects": str(found[0])} if len(sizes) == len(found) == 1 else {}
        raise misfit("norm", [input], reason, fix=fix)
    if kind == "rms_norm":  # it has no bias, so its eps comes a place earlier
        bias, eps = None, next(e for e in (eps, bias, 2**-23) if e is not None)
    arrays, dims = _norm_arrays(weight, bias), range(-len(sizes), 0)
    compute = Normalise(
        list(arrays), 1e-5 if eps is None else eps, dims, dims, centred=kind != "rms_norm"
    )
    return ops.norm(kind, input, *arrays.values(), pooled=dims, compute=compute)


FUNCTIONS["layer_norm"] = partial(_last_axes_norm, "layer_norm")
FUNCTIONS["rms_norm"] = partial(_last_axes_norm, "rms_norm")


@rule("local_response_norm")
def _local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1
) -> Tensor:
    return ops.mix(
        "local_response_norm",
        input,
        [1],
        lambda x: local_response(x, size // 2, (size - 1) // 2, alpha, beta, k),
    )


@rule("normalize")
def _normalize(
    input: Tensor, p: float = 2, dim: Any = 1, eps: float = 1e-12, *_: Any, **__: Any
) -> Tensor:
    dims = wholes(dim)
    return ops.mix(
        "normalize",
        input,
        dims,
        lambda x: x / np.linalg.vector_norm(x, axis=dims, keepdims=True, ord=p).clip(eps),
    )


@rule("cosine_similarity")
def _cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 0) -> Tensor:
    return ops.reduce("cosine_similarity", ops.elementwise("multiply", x1, x2), [whole(dim)])


@rule("scaled_dot_product_attention")
def _attention(query: Tensor, key: Tensor, value: Tensor, *masks: Any, **more: Any) -> Tensor:
    if more.get("enable_gqa"):
        key, value = (
            ops.repeat(x, [1] * (x.rank - 3) + [query.shape[-3] // x.shape[-3], 1, 1], True)
            for x in (key, value)
        )
    mask = masks[0] if masks else more.get("attn_mask")
    is_causal = more.get("is_causal") or any(masks[2:3])
    scale = None if is_causal else more.get("scale") or max(query.shape[-1], 1) ** -0.5
    return ops.attention(query, key, value, mask=mask, scale=scale)


def multi_head(
    tensors: Sequence[Tensor], features: Sequence[int], weights: list[Tensor], token_dim: int
) -> tuple[Tensor, Tensor]:
    """A whole `nn.MultiheadAttention`, from the features that its three inputs must have."""
    for x, declared in zip(tensors, features, strict=True):
        if x.rank not in (2, 3) or x.shape[-1] != declared:
            reason = f"it takes sequences of {declared:,} features, but gets {shown(x)}"
            raise misfit("attention", [x], reason)
    (query, key, _), width = tensors, features[0]
    token_dim = min(token_dim, query.rank - 2)
    projections = width * (sum(x.cells for x in tensors) + query.cells)
    result = ops.attention(
        *tensors, *weights, token_dim=token_dim, out_features=width, projections=projections
    )
    batch = query.shape[1 - token_dim : 2 - token_dim] if query.rank == 3 else ()
    scores = (*batch, query.shape[token_dim], key.shape[token_dim])
    return result, ops.by_product(result, scores)


@rule("multi_head_attention_forward")
def _multi_head(
    query: Tensor, key: Tensor, value: Tensor, width: int, *rest: Any, **more: Any
) -> Any:
    own = [more.get(f"{name}_proj_weight") for name in "qkv"]
    features = [width if matrix is None else matrix.shape[1] for matrix in own]
    weights = [x for x in (*rest, *own) if isinstance(x, Tensor) and x.node is None]
    return multi_head([query, key, value], features, weights, 0)


def recurrent(
    kind: str, x: Tensor, weights: list[Tensor], layers: int, directions: int, batch_first: bool
) -> tuple[Tensor, Tensor]:
    """The output of an RNN, LSTM or GRU, and its last state."""
    features, hidden = weights[0].shape[1], weights[1].shape[1]
    if x.rank not in (2, 3) or x.shape[-1] != features:
        reason = f"it takes sequences of {features:,} features, but gets {shown(x)}"
        fix = {"expects": str(x.shape[-1])} if x.rank in (2, 3) else {}
        raise misfit("recurrent", [x], reason, fix=fix)
    time_dim = 1 if batch_first and x.rank == 3 else 0
    output = ops.recurrent(kind, x, directions * hidden, *weights, time_dim=time_dim)
    batch = x.shape[1 - time_dim : 2 - time_dim] if x.rank == 3 else ()
    return output, ops.by_product(output, (layers * directions, *batch, hidden))


def _recurrent(
    kind: str, x: Tensor, state: Any, weights: Any, *settings: Any
) -> tuple[Tensor, ...]:
    if not isinstance(weights, list | tuple):  # a packed sequence
        raise NoRuleError
    _, layers, _, _, bidirectional, batch_first = settings
    output, last = recurrent(kind, x, list(weights), layers, 1 + bidirectional, batch_first)
    return (output, last, last) if kind == "lstm" else (output, last)


for _name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
    FUNCTIONS[_name] = partial(_recurrent, _name)
