"""Ops that only move cells about."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from types import EllipsisType

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats
from kernelwalk.networks.graph import (
    CELL_FOR_CELL,
    Along,
    Compute,
    MisfitError,
    Tensor,
    checked,
    misfit,
    record,
)
from kernelwalk.networks.ops.functions import same
from kernelwalk.networks.ops.shapes import (
    broadcast,
    centred,
    cropping,
    dim_of,
    every_axis,
    leading,
    shown,
    spread,
    unjoinable,
)
from kernelwalk.networks.stencils import Stencil, blocks, shifted

Key = int | slice | EllipsisType | None


def reshape(x: Tensor, shape: Sequence[int], kind: str = "") -> Tensor:
    """One size may be −1, for whatever is left."""
    known = prod(checked([size for size in shape if size != -1]))
    free = list(shape).count(-1)
    if free > 1:
        raise misfit("reshape", [x], "only one of its sizes can be −1")
    if (not known or x.cells % known) if free else known != x.cells:
        raise _wrong_total(x, shape, known)
    shape = tuple(x.cells // known if size == -1 else size for size in shape)
    op = "flatten" if len(shape) == 2 and x.rank >= 2 and shape[0] == x.shape[0] else "reshape"
    return record(
        op, [x], shape, ["reshaped"], kind=kind, channel_dim=_channel_dim(x, shape), compute=same
    )


def _wrong_total(x: Tensor, shape: Sequence[int], known: int) -> MisfitError:
    wanted = times(list(shape)).replace("-", "−")
    reason = f"it gets {x.cells:,} values, but the shape {wanted} holds {known:,}"
    if -1 in shape:
        reason = (
            f"it gets {x.cells:,} values, which cannot be split into groups of {known:,}, as the "
            f"shape {wanted} asks (−1 stands for the number of groups)"
        )
    wants = "more" if x.cells < known else "fewer"
    error = misfit("reshape", [x], reason, axes=every_axis(x))
    if -1 not in shape[1:]:  # the batch is to stay as it is
        error.wants = wants  # type: ignore[assignment]
    if len(shape) == 2 and shape[1] != -1 and x.rank > 1:
        error.fix = {"out_features": str(prod(x.shape[1:]))}
        error.since = f"{times(x.shape[1:])} = {prod(x.shape[1:])}"
    return error


def _channel_dim(x: Tensor, shape: Sizes) -> int:
    """Where the channels end up, if they stay whole; else at the end that they were at."""
    inner = prod(x.shape[x.channel_dim + 1 :])
    for dim in range(1, len(shape)):
        if shape[dim] == x.channels and prod(shape[dim + 1 :]) == inner and x.rank > 2:
            return dim
    return max(len(shape) - 1, 0) if x.channel_dim == x.rank - 1 > 1 or len(shape) < 2 else 1


def flatten(x: Tensor, first: int = 1, last: int = -1) -> Tensor:
    first, last = dim_of("flatten", x, first), dim_of("flatten", x, last)
    if first > last:
        raise misfit("flatten", [x], f"it starts at dimension {first}, past its end at {last}")
    merged = prod(x.shape[first : last + 1])
    return reshape(x, (*x.shape[:first], merged, *x.shape[last + 1 :]), "flatten")


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    order = [dim_of("permute", x, dim) for dim in order]
    if sorted(order) != list(range(x.rank)):
        raise misfit("permute", [x], f"it orders dimensions {tuple(order)}, but gets {shown(x)}")
    dims = [order.index(dim) for dim in range(x.rank)]
    return record(
        "permute",
        [x],
        [x.shape[dim] for dim in order],
        [Along({}, dims)],
        channel_dim=dims[x.channel_dim] if x.channel_dim < x.rank else 0,
        attributes={"order": order},
        compute=lambda values: values.transpose(order),
    )


def _spelled_out(x: Tensor, keys: Sequence[Key]) -> list[int | slice | None]:
    """One key for each dimension, and a None for each new one."""
    limits.DIMENSIONS.check(len(keys), "input")
    spare = x.rank - sum(key is not None and key is not ... for key in keys)
    if spare < 0:
        raise misfit("slice", [x], f"it has too many indices for {shown(x)}")
    at = next((n for n, key in enumerate(keys) if key is ...), len(keys))
    rest = [key for key in keys if not isinstance(key, EllipsisType)]
    return [*rest[:at], *[slice(None)] * spare, *rest[at:]]


def index(x: Tensor, keys: Sequence[Key], kind: str = "") -> Tensor:
    """x[keys], with whole numbers, slices, None and the ellipsis, as in NumPy."""
    shape: list[int] = []
    dims: list[int | None] = []
    stencils: dict[int, Stencil | None] = {}
    for key in _spelled_out(x, keys):
        if key is None:
            shape.append(1)
            continue
        dim, size = len(dims), x.shape[len(dims)]
        if isinstance(key, slice):
            cells = range(size)[key]
            if cells != range(size):
                stencils[dim] = shifted(cells.start, cells.step) if cells.step > 0 else None
            dims.append(len(shape))
            shape.append(-((cells.start - cells.stop) // cells.step) if cells else 0)
        elif -size <= key < size:
            stencils[dim] = shifted(key % size)
            dims.append(None)
        else:
            reason = f"it takes index {key} of dimension {dim}, but gets {shown(x)}"
            raise misfit("slice", [x], reason, axes=every_axis(x), wants="more")
    channel_dim = dims[x.channel_dim] if x.channel_dim < x.rank else None
    return record(
        "slice",
        [x],
        shape,
        [Along(stencils, dims)],
        kind=kind,
        channel_dim=min(1, len(shape) - 1) if channel_dim is None else channel_dim,
        attributes={"keys": tuple(keys)},
        compute=lambda values: values[tuple(keys)],
    )


def assign(x: Tensor, keys: Sequence[Key], value: Tensor) -> Tensor:
    """x after x[keys] = value."""
    part = index(Tensor(x.shape), keys)
    shape = broadcast("assign", [value, part], [part.shape, value.shape])
    if shape[len(shape) - part.rank :] != part.shape:
        raise misfit("assign", [x, value], f"it writes {shown(value)} into {shown(part)}")
    places = [
        (dim, key) for dim, key in enumerate(k for k in _spelled_out(x, keys) if k is not None)
    ]
    slices = [(dim, range(x.shape[dim])[key]) for dim, key in places if isinstance(key, slice)]
    stencils: dict[int, Stencil | None] = dict.fromkeys(range(value.rank))
    dims: list[int | None] = [None] * value.rank
    for own, (dim, cells) in zip(reversed(range(value.rank)), reversed(slices), strict=False):
        if cells.step == 1 and cells.stop - cells.start == value.shape[own] and None not in keys:
            dims[own], stencils[own] = dim, shifted(-cells.start)
            if value.shape[own] == x.shape[dim]:
                del stencils[own]
    readings = [CELL_FOR_CELL, Along(stencils, dims)]

    def compute(old: Floats, written: Floats) -> Floats:
        new = old.copy()
        new[tuple(keys)] = written
        return new

    return record(
        "assign", [x, value], x.shape, readings, attributes={"keys": tuple(keys)}, compute=compute
    )


def split(x: Tensor, sizes: Sequence[int], dim: int) -> list[Tensor]:
    dim = dim_of("split", x, dim)
    if sum(sizes) != x.shape[dim]:
        reason = f"its parts add up to {sum(sizes):,}, but dimension {dim} has {x.shape[dim]:,}"
        raise misfit("split", [x], reason)
    before = [slice(None)] * dim
    ends = zip(sizes, accumulate(sizes), strict=True)
    return [index(x, [*before, slice(end - size, end)], "split") for size, end in ends]


def concat(tensors: Sequence[Tensor], dim: int, center_crop: bool = False) -> Tensor:
    lead = leading(tensors)
    dim = dim_of("concat", lead, dim)
    if any(x.rank != lead.rank for x in tensors) or not lead.rank:
        raise unjoinable("concat", tensors, ())
    columns = list(zip(*(x.shape for x in tensors), strict=True))
    uneven = [n for n, column in enumerate(columns) if n != dim and len(set(column)) > 1]
    if uneven and not center_crop:
        raise unjoinable("concat", tensors, uneven)
    shape = [sum(column) if n == dim else min(column) for n, column in enumerate(columns)]
    readings = []
    traced = sum(x.shape[dim] for x in tensors if x.node is not None)
    for x, end in zip(tensors, accumulate(columns[dim]), strict=True):
        size = x.shape[dim]
        crop = centred(x, tuple(shape[n] for n in x.grid)).stencils if center_crop else {}
        # Borders aside, only a map that has the dimension to itself keeps its place along it.
        along = shifted(size - end) if size == traced else None
        readings.append(Along({**crop, dim: along}))
    attributes = {"dim": dim, "center_crop": center_crop}
    join: Compute = lambda *parts: np.concatenate(parts, dim)  # noqa: E731
    return record(
        "concat",
        tensors,
        shape,
        readings,
        channel_dim=lead.channel_dim,
        attributes=attributes,
        compute=cropping(join, tuple(shape), but=dim) if uneven else join,
    )


def stack(tensors: Sequence[Tensor], dim: int) -> Tensor:
    lead = leading(tensors)
    dim = dim_of("stack", lead, dim, added=1)
    if other := next((x for x in tensors if x.shape != lead.shape), None):
        pairs = enumerate(zip(lead.shape, other.shape, strict=False))
        raise unjoinable("stack", tensors, [n for n, (a, b) in pairs if a != b])
    reading = Along({}, [n + (n >= dim) for n in range(lead.rank)])
    return record(
        "stack",
        tensors,
        (*lead.shape[:dim], len(tensors), *lead.shape[dim:]),
        [reading] * len(tensors),
        channel_dim=lead.channel_dim + (lead.channel_dim >= dim),
        attributes={"dim": dim},
        compute=lambda *parts: np.stack(parts, dim),
    )


def expand(x: Tensor, shape: Sequence[int]) -> Tensor:
    shape = checked(shape)
    pairs = zip(reversed(x.shape), reversed(shape), strict=False)
    if len(shape) < x.rank or any(size not in (1, wanted) for size, wanted in pairs):
        raise misfit("expand", [x], f"it cannot stretch {shown(x)} to {times(shape)}")
    channel_dim = x.channel_dim + len(shape) - x.rank
    return record(
        "expand",
        [x],
        shape,
        [spread(x, shape)],
        channel_dim=channel_dim,
        compute=lambda values: np.broadcast_to(values, shape),
    )


def repeat(x: Tensor, counts: Sequence[int], each_cell: bool = False) -> Tensor:
    """Copies of x along each dimension, or of each cell. Extra counts add leading dimensions."""
    added = len(checked(counts)) - x.rank
    if added < 0:
        raise misfit("repeat", [x], f"it has {len(counts)} counts, but gets {shown(x)}")
    shape = [size * count for size, count in zip((1,) * added + x.shape, counts, strict=True)]
    stencils = {
        dim: blocks(count, 1) if each_cell and count else None
        for dim, count in enumerate(counts[added:])
        if count != 1
    }
    return record(
        "repeat",
        [x],
        shape,
        [Along(stencils, range(added, len(shape)))],
        channel_dim=x.channel_dim + added,
        attributes={"counts": tuple(counts), "each_cell": each_cell},
        compute=lambda values: (
            np.kron(values, np.ones(counts)) if each_cell else np.tile(values, counts)
        ),
    )


def roll(x: Tensor, shifts: Sequence[int], dims: Sequence[int]) -> Tensor:
    moves = {dim_of("roll", x, dim): shift for dim, shift in zip(dims, shifts, strict=True)}
    stencils = {dim: shifted(-shift, 1, "circular") for dim, shift in moves.items() if shift}
    return record(
        "roll",
        [x],
        x.shape,
        [Along(stencils)],
        attributes={"shifts": moves},
        compute=lambda values: np.roll(values, shifts, dims),
    )
