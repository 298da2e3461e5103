"""ONNX's ops that move cells about, and those that make shapes and constants."""

from itertools import pairwise
from math import ceil, prod

import numpy as np

from kernelwalk.core.plan import Sizes, ceil_div
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Along, Tensor, checked, constant, loaded, record
from kernelwalk.networks.onnx.call import Call, Known, NoOnnxRuleError, known
from kernelwalk.networks.ops.shapes import broadcast, dim_of

_WHOLE = slice(None)


def shape(call: Call) -> Tensor:
    start, end = call.integer("start", 0), call.integer("end", call.x.rank)
    return known(np.array(call.x.shape[start:end], np.int64))


def count_up(call: Call) -> Tensor:
    (start,), (end,), (step,) = (call.numbers("", slot) for slot in range(3))
    return constant((max(ceil((end - start) / step), 0),))


def reshape(call: Call) -> Tensor:
    x, sizes = call.x, call.integers("shape", 1)
    if not call.integer("allowzero", 0):
        sizes = tuple([size or x.shape[dim] for dim, size in enumerate(sizes)])
    return ops.reshape(x, sizes)


def flatten(call: Call) -> Tensor:
    axis, sizes = call.integer("axis", 1), call.x.shape
    return ops.reshape(call.x, (prod(sizes[:axis]), prod(sizes[axis:])), "flatten")


def squeeze(call: Call) -> Tensor:
    x = call.x
    dims = {dim_of("squeeze", x, dim) for dim in call.integers("axes", 1)}
    dims = dims or {dim for dim, size in enumerate(x.shape) if size == 1}
    return ops.reshape(x, [size for dim, size in enumerate(x.shape) if dim not in dims], "squeeze")


def unsqueeze(call: Call) -> Tensor:
    axes, sizes = call.integers("axes", 1), list(call.x.shape)
    for dim in sorted(dim_of("unsqueeze", call.x, dim, len(axes)) for dim in axes):
        sizes.insert(dim, 1)
    return ops.reshape(call.x, sizes, "unsqueeze")


def order_of(call: Call) -> Sizes:
    return call.integers("perm") or tuple(reversed(range(call.x.rank)))


def slices_of(call: Call) -> tuple[slice, ...]:
    starts, ends = call.integers("starts", 1), call.integers("ends", 2)
    dims = call.integers("axes", 3) or range(len(starts))
    steps = call.integers("steps", 4) or (1,) * len(starts)
    keys = [_WHOLE] * call.x.rank
    for dim, start, end, step in zip(dims, starts, ends, steps, strict=True):
        keys[dim_of("slice", call.x, dim)] = slice(start, end, step)
    return tuple(keys)


def gather(call: Call) -> Tensor:
    x, indices = call.x, call.tensor(1)
    dim = dim_of("gather", x, call.integer("axis", 0))
    if x.node is None and indices.node is not None and dim == 0:
        return ops.embed(indices, x)
    if x.node is not None and isinstance(indices, Known) and indices.rank < 2 and indices.cells:
        cells = call.integers("", 1)
        steps = {b - a for a, b in pairwise(cells)} or {1}
        if not indices.rank:
            return ops.index(x, [*[_WHOLE] * dim, cells[0]])
        if len(steps) == 1 and min(steps) > 0 and 0 <= cells[0] <= cells[-1] < x.shape[dim]:
            return ops.index(x, [*[_WHOLE] * dim, slice(cells[0], cells[-1] + 1, min(steps))])
    sizes = (*x.shape[:dim], *indices.shape, *x.shape[dim + 1 :])
    if dim == x.channel_dim and indices.rank == 1 and indices.node is None:
        return record(
            "slice",
            [x],
            sizes,
            [Along({dim: None})],
            kind="gather",
            compute=lambda values: values.take(loaded(indices).astype(int), dim),
        )
    return ops.unknown("gather", [x, indices], sizes)


def parts_of(call: Call) -> Sizes:
    size = call.x.shape[dim_of("split", call.x, call.integer("axis", 0))]
    parts = call.integers("split", 1)
    if parts and (call.op == "Split" or call.tensor(1).rank):
        return parts
    part = ceil_div(size, call.outputs) if call.op == "Split" else parts[0] if parts else 1
    if size > 256 * part:
        raise NoOnnxRuleError
    return tuple(min(part, size - start) for start in range(0, size, part))


def split(call: Call) -> list[Tensor]:
    return ops.split(call.x, parts_of(call), call.integer("axis", 0))


def split_to_sequence(call: Call) -> list[list[Tensor]]:
    if not call.has(1) and not call.integer("keepdims", 1):
        before = [_WHOLE] * dim_of("split", call.x, call.integer("axis", 0))
        return [[ops.index(call.x, [*before, n]) for n in range(len(parts_of(call)))]]
    return [split(call)]


def concat(call: Call) -> Tensor:
    tensors = call.inputs[0] if call.op == "ConcatFromSequence" else call.tensors
    if call.integer("new_axis", 0):
        return ops.stack(tensors, call.integer("axis"))
    return tensors[0] if len(tensors) == 1 else ops.concat(tensors, call.integer("axis", 1))


def expand(call: Call) -> Tensor:
    sizes = checked(call.integers("shape", 1))
    return ops.expand(call.x, broadcast("expand", [call.x, Tensor(sizes)], [call.x.shape, sizes]))
