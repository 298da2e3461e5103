"""The functions that tensors have: arithmetic, reductions, products, and moving cells about."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from math import prod
from operator import mul
from typing import Any

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.plan import ceil_div
from kernelwalk.networks import ops
from kernelwalk.networks.graph import (
    Along,
    Tensor,
    constant,
    current_graph,
    followed_by,
    misfit,
    record,
)
from kernelwalk.networks.ops import functions
from kernelwalk.networks.ops.shapes import broadcast, dim_of, shown, without
from kernelwalk.networks.pytorch.table import (
    NoRuleError,
    named_rule,
    operand,
    present,
    rule,
    whole,
    wholes,
)
from kernelwalk.networks.stencils import Stencil

_KINDS = {"mul": "multiply", "sub": "subtract", "div": "divide", "truediv": "divide"}


@rule(
    "contiguous clone detach to type_as cpu cuda float double half bfloat16 "
    "requires_grad pos positive data real"
)
def _same(input: Tensor, *_: Any, **__: Any) -> Tensor:
    return replace(input)


@rule("long int bool byte")
def _rounded(input: Tensor, *_: Any, **__: Any) -> Tensor:
    return ops.places(input)


@rule("type")
def _type(input: Tensor, dtype: Any = None, *_: Any, **__: Any) -> Tensor | str:
    return "torch.FloatTensor" if dtype is None else input


@named_rule(
    "relu relu6 leaky_relu rrelu elu selu celu gelu silu mish hardswish hardsigmoid hardtanh "
    "hardshrink softshrink tanhshrink softplus softsign sigmoid logsigmoid log_sigmoid tanh "
    "threshold dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout "
    "feature_dropout abs neg negative exp exp2 expm1 log log2 log10 log1p sqrt rsqrt square sin "
    "cos tan asin acos atan sinh cosh asinh atanh erf sign sgn floor ceil round trunc frac "
    "reciprocal logit nan_to_num isnan isinf isfinite invert logical_not angle tril triu"
)
def _activation(name: str, input: Tensor, *arguments: Any, **settings: Any) -> Tensor:
    settings.pop("inplace", None)
    compute = None
    if name in ("leaky_relu", "elu", "gelu", "hardtanh", "hardsigmoid", "softplus"):
        given = [value for value in arguments if not isinstance(value, bool)]  # in place or not
        compute = lambda x: getattr(functions, name)(x, *given, **settings)  # noqa: E731
    return ops.elementwise(name, operand(input), compute=compute)


@named_rule(
    "add sub subtract rsub mul multiply div divide truediv true_divide floordiv floor_divide mod "
    "fmod remainder pow maximum minimum atan2 hypot eq ne lt le gt ge and or xor logical_and "
    "logical_or where masked_fill lerp addcmul addcdiv clamp clip clamp_min clamp_max copy"
)
def _arithmetic(name: str, *operands: Any, **named: Any) -> Tensor:
    if name == "where" and len(operands) + len(named) == 1:
        raise NoRuleError
    settings = ("alpha", "rounding_mode", "non_blocking")
    given = [*operands, *(value for key, value in named.items() if key not in settings)]
    kind, tensors = _KINDS.get(name, name), present(*given)
    if len(tensors) < len(given) and name not in ("clamp", "clip"):
        raise TypeError("it takes tensors and numbers, not None")
    if name in ("clamp", "clip"):
        bounds = dict(zip(("min", "max"), operands[1:], strict=False)) | named
        sides = [side for side, bound in bounds.items() if bound is not None]

        def clamp(x: Any, *values: Any) -> Any:
            own = dict(zip(sides, values, strict=False))
            return functions.hardtanh(x, own.get("min"), own.get("max"))

        return ops.elementwise(kind, *tensors, compute=clamp)
    result = ops.elementwise(kind, *tensors)
    if named.get("alpha", 1) != 1 or named.get("rounding_mode"):
        return followed_by(result, None, f"{name} with alpha or rounding")
    return result


def _filled(name: str, shape: Sequence[int]) -> Tensor:
    if not any(word in name for word in ("zero", "empty", "ones")):
        return constant(shape)
    return constant(shape, lambda: np.full(shape, float("ones" in name)))


@named_rule(
    "zeros_like ones_like empty_like full_like rand_like randn_like zero fill normal uniform "
    "bernoulli"
)
def _like(name: str, input: Tensor, *_: Any, **__: Any) -> Tensor:
    return replace(_filled(name, input.shape), channel_dim=input.channel_dim)


@named_rule("new_zeros new_ones new_empty")
def _new(name: str, _: Tensor, *sizes: Any, size: Any = None, **__: Any) -> Tensor:
    return _filled(name, wholes(*sizes) if size is None else wholes(size))


@rule("new_full")
def _new_full(_: Tensor, size: Any, *__: Any, **___: Any) -> Tensor:
    return constant(wholes(size))


@named_rule("mean sum prod amax amin argmax argmin logsumexp any all nansum nanmean")
def _reduce(
    name: str, input: Tensor, dim: Any = None, keepdim: bool = False, **more: Any
) -> Tensor:
    dim, keepdim = more.get("axis", dim), more.get("keepdims", keepdim)
    dims = None if dim is None else wholes(dim) or None
    return ops.reduce(name, input, dims, bool(keepdim))


@named_rule("std var std_mean var_mean")
def _spread(
    name: str,
    input: Tensor,
    dim: Any = None,
    unbiased: Any = None,
    keepdim: Any = False,
    **more: Any,
) -> Tensor | tuple[Tensor, Tensor]:
    result = _reduce(name, input, None if isinstance(dim, bool) else dim, keepdim, **more)
    return (result, result) if name.endswith("mean") else result


@named_rule("norm linalg_norm linalg_vector_norm")
def _length(
    name: str, input: Tensor, p: Any = 2, dim: Any = None, keepdim: bool = False, **more: Any
) -> Tensor:
    return _reduce("length", input, dim, keepdim, **more)


class Extremes(tuple[Tensor, Tensor]):
    """`values` and `indices`."""


@named_rule("max min median")
def _extreme(
    name: str, input: Tensor, dim: Any = None, keepdim: bool = False, **more: Any
) -> Tensor | Extremes:
    if isinstance(other := more.get("other", dim), Tensor):
        return ops.elementwise(name, input, other)
    result = _reduce(name, input, dim, keepdim, **more)
    return result if more.get("axis", dim) is None else Extremes((result, ops.places(result)))


@named_rule("softmax log_softmax softmin cumsum cumprod")
def _along(name: str, input: Tensor, dim: Any = None, *_: Any, **more: Any) -> Tensor:
    dim = more.get("axis", dim)
    if dim is None:  # PyTorch's own guess
        dim = 0 if input.rank in (0, 1, 3) else 1
    return ops.mix(name, input, [whole(dim)])


def _resized_along(kind: str, x: Tensor, dim: int, size: int, *more: Tensor) -> Tensor:
    """Each cell may come from anywhere along `dim`."""
    dim = dim_of(kind, x, whole(dim))
    shape = (*x.shape[:dim], size, *x.shape[dim + 1 :])
    return record("gather", [x, *more], shape, [Along({dim: None})], kind=kind)


@rule("topk")
def _topk(input: Tensor, k: int, dim: int = -1, *_: Any, **__: Any) -> Extremes:
    return Extremes([_resized_along("topk", input, dim, whole(k))] * 2)


@rule("sort")
def _sort(input: Tensor, dim: int = -1, *_: Any, **__: Any) -> Extremes:
    return Extremes([ops.mix("sort", input, [whole(dim)])] * 2)


@rule("gather")
def _gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    dim = dim_of("gather", input, whole(dim))
    return record("gather", [input, index], index.shape, [Along({dim: None}), Along()])


@rule("outer")
def _outer(input: Tensor, vec2: Tensor) -> Tensor:
    return ops.einsum("i,j->ij", input, vec2)


@rule("meshgrid")
def _meshgrid(*given: Any, indexing: str = "ij") -> tuple[Tensor, ...]:
    lines = present(*(given[0] if isinstance(given[0], list | tuple) else given))
    shape = [x.cells for x in lines]
    shape[:2] = shape[1::-1] if indexing == "xy" else shape[:2]
    return tuple(record("expand", [x], shape) for x in lines)


@rule("flip")
def _flip(input: Tensor, *each: Any, dims: Any = None) -> Tensor:
    return ops.mix("flip", input, wholes(*each) if dims is None else wholes(dims))


@rule("roll")
def _roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    if dims is None:
        return ops.mix("roll", input, range(input.rank))
    return ops.roll(input, wholes(shifts), wholes(dims))


@rule("matmul mm bmm")
def _matmul(input: Tensor, other: Tensor | None = None, mat2: Tensor | None = None) -> Tensor:
    return ops.matmul(operand(input), operand(other or mat2))


@rule("addmm baddbmm")
def _add_product(input: Tensor, a: Tensor, b: Tensor, **factors: Any) -> Tensor:
    result = ops.elementwise("add", ops.matmul(a, b), input)
    return followed_by(result, None, "a scaled product") if factors else result


@rule("einsum")
def _einsum(equation: str, *operands: Any) -> Tensor:
    if not isinstance(equation, str):
        raise NoRuleError
    return ops.einsum(
        equation, *(operands[0] if isinstance(operands[0], list | tuple) else operands)
    )


@named_rule("view reshape")
def _reshape(name: str, input: Tensor, *sizes: Any, **named: Any) -> Tensor:
    shape = wholes(*sizes, *named.values())
    if name == "view" and (runs := _runs_in_memory(input)):
        result = ops.reshape(Tensor(input.shape), shape)
        if not set(accumulate(runs, mul)) <= set(accumulate(result.shape, mul)):
            reason = "a view cannot join dimensions that were permuted. Write reshape instead"
            raise misfit("reshape", [input], reason)
    return ops.reshape(input, shape, name)


def _runs_in_memory(x: Tensor) -> list[int]:
    """The sizes of the runs of dimensions that still lie in order, just after a permute."""
    nodes = current_graph().nodes
    node = nodes[x.node] if x.node is not None and x.node >= 0 else None
    if not node or node.op != "permute" or node.output is not x:
        return []
    # Most layers pass on the order in memory that they get, so an earlier permute leaves it open.
    source = nodes[node.sources[0]].op if node.sources[0] >= 0 else ""
    if source not in ("linear", "matmul") and any(n.op == "permute" for n in nodes[: x.node]):
        return []
    shape = node.inputs[0].shape
    dims = [dim for dim in range(len(shape)) if shape[dim] > 1]
    order = [dims.index(dim) for dim in node.attributes["order"] if dim in dims]
    runs = groupby(enumerate(order), key=lambda pair: pair[1] - pair[0])
    return [prod(shape[dims[place]] for _, place in run) for _, run in runs]


@rule("view_as reshape_as")
def _reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return ops.reshape(input, other.shape)


@rule("flatten ravel")
def _flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    return ops.flatten(input, whole(start_dim), whole(end_dim))


@rule("unflatten")
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    dim, sizes = dim_of("reshape", input, whole(dim)), wholes(sizes)
    if -1 not in sizes and prod(sizes) != input.shape[dim]:
        reason = f"it splits dimension {dim} into {prod(sizes):,} values, but gets {shown(input)}"
        raise misfit("reshape", [input], reason)
    return ops.reshape(input, (*input.shape[:dim], *sizes, *input.shape[dim + 1 :]), "unflatten")


@rule("squeeze")
def _squeeze(input: Tensor, dim: Any = None, axis: Any = None) -> Tensor:
    dim = axis if dim is None else dim
    dims = range(input.rank) if dim is None else [dim_of("reshape", input, n) for n in wholes(dim)]
    gone = [n for n in dims if input.shape[n : n + 1] == (1,)]
    shape, moves, channel_dim = without(input, gone)
    reading = Along(dict.fromkeys(gone), moves)
    return record(
        "reshape",
        [input],
        shape,
        [reading],
        kind="squeeze",
        channel_dim=channel_dim,
        compute=functions.same,
    )


@rule("unsqueeze")
def _unsqueeze(input: Tensor, dim: Any = None, axis: Any = None) -> Tensor:
    dim = dim_of("reshape", input, whole(axis if dim is None else dim), added=1)
    return ops.index(input, [*[slice(None)] * dim, None], "unsqueeze")


@rule("permute")
def _permute(input: Tensor, *each: Any, dims: Any = None) -> Tensor:
    return ops.permute(input, wholes(*each) if dims is None else wholes(dims))


@rule("transpose swapaxes swapdims")
def _transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    a, b = (dim_of("permute", input, whole(dim)) for dim in (dim0, dim1))
    return ops.permute(input, [{a: b, b: a}.get(dim, dim) for dim in range(input.rank)])


@rule("t T")
def _reversed(input: Tensor) -> Tensor:
    return ops.permute(input, range(input.rank)[::-1])


@rule("mT")
def _matrices_transposed(input: Tensor) -> Tensor:
    return _transpose(input, -1, -2)


@rule("movedim moveaxis")
def _movedim(input: Tensor, source: Any, destination: Any) -> Tensor:
    old, new = ([dim_of("permute", input, n) for n in wholes(d)] for d in (source, destination))
    order = [dim for dim in range(input.rank) if dim not in old]
    for place, dim in sorted(zip(new, old, strict=True)):
        order.insert(place, dim)
    return ops.permute(input, order)


@rule("expand broadcast_to")
def _expand(input: Tensor, *sizes: Any, **named: Any) -> Tensor:
    wanted = wholes(*sizes, *named.values())
    own = (-1,) * (len(wanted) - input.rank) + input.shape
    return ops.expand(input, [b if a == -1 else a for a, b in zip(wanted, own, strict=False)])


@rule("expand_as")
def _expand_as(input: Tensor, other: Tensor) -> Tensor:
    return ops.expand(input, other.shape)


@rule("repeat")
def _repeat(input: Tensor, *counts: Any) -> Tensor:
    return ops.repeat(input, wholes(*counts))


@rule("tile")
def _tile(input: Tensor, *counts: Any) -> Tensor:
    given = wholes(*counts)
    return ops.repeat(input, (1,) * (input.rank - len(given)) + given)


@rule("repeat_interleave")
def _repeat_cells(input: Tensor, repeats: Any, dim: Any = None) -> Tensor:
    if dim is None or isinstance(repeats, Tensor):
        raise NoRuleError
    dim = dim_of("repeat", input, whole(dim))
    return ops.repeat(input, [whole(repeats) if n == dim else 1 for n in range(input.rank)], True)


@rule("cat concat concatenate")
def _cat(tensors: Sequence[Tensor], dim: int = 0, axis: int | None = None) -> Tensor:
    # PyTorch skips a tensor of shape (0,), with which code starts a concatenation.
    tensors = [x for x in present(*tensors) if x.shape != (0,)] or tensors
    return ops.concat(tensors, whole(dim if axis is None else axis))


@rule("stack")
def _stack(tensors: Sequence[Tensor], dim: int = 0, axis: int | None = None) -> Tensor:
    return ops.stack(present(*tensors), whole(dim if axis is None else axis))


@rule("split split_with_sizes")
def _split(input: Tensor, *given: Any, dim: int = 0, **named: Any) -> tuple[Tensor, ...]:
    sizes, dim = (*given, *named.values(), dim)[:2]
    if not isinstance(sizes, list | tuple):
        count, rest = divmod(input.shape[dim_of("split", input, whole(dim))], whole(sizes))
        limits.LAYERS.check(count, "source")
        sizes = [sizes] * count + ([rest] if rest else [])
    return tuple(ops.split(input, wholes(sizes), whole(dim)))


@rule("chunk")
def _chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    size = input.shape[dim_of("split", input, whole(dim))]
    return _split(input, ceil_div(size, whole(chunks)), dim)


@rule("tensor_split")
def _tensor_split(input: Tensor, *parts: Any, dim: int = 0, **named: Any) -> tuple[Tensor, ...]:
    given, dim = (*parts, *named.values(), dim)[:2]
    size = input.shape[dim_of("split", input, whole(dim))]
    if isinstance(given, list | tuple):
        return _split(input, [b - a for a, b in pairwise([0, *wholes(given), size])], dim)
    limits.LAYERS.check(count := whole(given), "source")
    return _split(input, [size // count + (n < size % count) for n in range(count)], dim)


@rule("unfold")
def _windows(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Each window's cells go into a new last dimension."""
    dim, (size, step) = dim_of("unfold", input, whole(dimension)), wholes(size, step)
    if not 0 < size <= input.shape[dim] or step < 1:
        raise misfit("unfold", [input], f"it takes {size:,} cells at a time from {shown(input)}")
    shape = [*input.shape, size]
    shape[dim] = (shape[dim] - size) // step + 1
    reads = Stencil(1, step, lambda j: range(j * step, j * step + size))
    return record("unfold", [input], shape, [Along({dim: reads})])


@rule("unbind")
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    size = input.shape[dim_of("split", input, whole(dim))]
    limits.LAYERS.check(size, "source")
    return tuple(_select(input, dim, n) for n in range(size))


@rule("select")
def _select(input: Tensor, dim: int, index: Any) -> Tensor:
    return _getitem(input, (*[slice(None)] * dim_of("slice", input, whole(dim)), index))


@rule("narrow")
def _narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    size = input.shape[dim_of("slice", input, whole(dim))]
    start = whole(start) + (size if start < 0 else 0)
    if start + whole(length) > size:
        reason = f"it takes {length:,} cells from {start:,} on, but gets {shown(input)}"
        raise misfit("slice", [input], reason, axes=(0, 1, 2), wants="more")
    return _select(input, dim, slice(start, start + length))


@rule("index_select")
def _index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    return _select(input, dim, index)


def _keys(key: Any) -> list[Any]:
    def checked(key: Any) -> Any:
        if isinstance(key, slice):
            ends = (key.start, key.stop, key.step)
            return slice(*(None if end is None else whole(end) for end in ends))
        if isinstance(key, list | tuple):
            return constant([len(wholes(key))])
        return key if key is None or key is ... or isinstance(key, Tensor) else whole(key)

    return [checked(part) for part in (key if isinstance(key, tuple) else [key])]


@rule("__getitem__")
def _getitem(input: Tensor, key: Any) -> Tensor:
    keys = _keys(key)
    picks = [n for n, part in enumerate(keys) if isinstance(part, Tensor)]
    if not picks:
        return ops.index(input, keys)
    others = [part for part in keys if not isinstance(part, Tensor) and part is not ...]
    if picks[-1] - picks[0] >= len(picks) or any(part != slice(None) for part in others):
        raise NoRuleError
    if any(keys[n].node is not None for n in picks):  # perhaps a mask, whose values set the shape
        raise NoRuleError
    first = picks[0] if ... not in keys[: picks[0]] else input.rank - len(keys) + picks[0]
    dims = range(first, dim_of("slice", input, first + len(picks) - 1) + 1)
    picked = broadcast("slice", [keys[n] for n in picks], [keys[n].shape for n in picks])
    shape = (*input.shape[:first], *picked, *input.shape[dims.stop :])
    added = len(shape) - input.rank
    moves = [None if n in dims else n + (added if n > first else 0) for n in range(input.rank)]
    return record("gather", [input], shape, [Along(dict.fromkeys(dims), moves)])


@rule("__setitem__")
def _setitem(input: Tensor, key: Any, value: Any) -> Tensor:
    keys = _keys(key)
    if not any(isinstance(part, Tensor) for part in keys):
        return ops.assign(input, keys, operand(value))
    if len(keys) == 1 and keys[0].shape == input.shape and not operand(value).rank:
        return ops.elementwise("masked_fill", input, keys[0], operand(value))
    inputs = [input, operand(value), *(part for part in keys if isinstance(part, Tensor))]
    return ops.unknown("indexed assignment", inputs, input.shape)
