"""Ops that work cell by cell, or on whole dimensions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from kernelwalk.networks.graph import CELL_FOR_CELL, Along, Compute, Node, Tensor, misfit, record
from kernelwalk.networks.ops import functions
from kernelwalk.networks.ops.shapes import (
    broadcast,
    centred,
    cropping,
    dim_of,
    leading,
    spread,
    without,
)


def elementwise(
    kind: str,
    *operands: Tensor,
    center_crop: bool = False,
    compute: Compute | None = None,
    **settings: Any,
) -> Tensor:
    """An activation, or arithmetic with broadcasting. `kind` is relu, add, multiply and so on.

    A function with settings, such as a slope, has values only if `compute` is given.
    """
    first = operands[0]
    compute = compute or (functions.OF_SEVERAL if operands[1:] else functions.OF_ONE).get(kind)
    if len(operands) == 1:
        return record(
            "identity",
            operands,
            first.shape,
            [CELL_FOR_CELL],
            kind=kind,
            attributes=settings,
            compute=compute,
        )
    joins = sum(x.node is not None for x in operands) > 1
    op = (kind if kind in ("add", "multiply") else "combine") if joins else "identity"
    if center_crop:
        shape = tuple(map(min, *(x.shape for x in operands)))
        readings = [centred(x, tuple(shape[dim] for dim in x.grid)) for x in operands]
        settings["center_crop"] = True
        compute = compute and cropping(compute, shape)
    else:
        shape = first.shape
        if any(x.shape != shape for x in operands):
            shape = broadcast(op, operands, [x.shape for x in operands])
        readings = [spread(x, shape) for x in operands]
    lead = leading(operands)
    channel_dim = lead.channel_dim + len(shape) - lead.rank
    return record(
        op,
        operands,
        shape,
        readings,
        kind=kind,
        channel_dim=channel_dim,
        attributes=settings,
        compute=compute,
    )


def spreads(node: Node) -> bool:
    """Whether it broadcasts one layer's cells over another's larger grid."""
    if node.op not in ("add", "multiply", "combine") or node.attributes.get("center_crop"):
        return False
    return len({x.sizes for x in node.inputs if x.node is not None}) > 1


def norm(
    kind: str,
    x: Tensor,
    *weights: Tensor,
    pooled: Sequence[int] = (),
    compute: Compute | None = None,
    **settings: Any,
) -> Tensor:
    """`pooled` are the dimensions that it takes statistics over; none, if they are stored."""
    op = "norm" if any(tensor.weights for tensor in weights) else "identity"
    reading = Along(pooled=tuple(dim_of(op, x, dim) for dim in pooled)) if pooled else CELL_FOR_CELL
    return record(
        op, [x, *weights], x.shape, [reading], kind=kind, attributes=settings, compute=compute
    )


def mix(kind: str, x: Tensor, dims: Sequence[int], compute: Compute | None = None) -> Tensor:
    """Keeps the shape, but each cell reads all cells along `dims`, as a softmax does."""
    dims = [dim_of(kind, x, dim) for dim in dims]
    reading = Along(dict.fromkeys(dims))
    if kind in functions.ALONG:
        compute = partial(functions.ALONG[kind], axis=tuple(dims))
    return record(
        "identity", [x], x.shape, [reading], kind=kind, attributes={"dims": dims}, compute=compute
    )


def reduce(kind: str, x: Tensor, dims: Sequence[int] | None, keep: bool = False) -> Tensor:
    """A mean, sum, max or the like along `dims`, or else of everything."""
    dims = range(x.rank) if dims is None else [dim_of(kind, x, dim) for dim in dims]
    if len(set(dims)) < len(dims):
        raise misfit("reduce", [x], "it names a dimension twice")
    if keep:
        shape = tuple(1 if dim in dims else size for dim, size in enumerate(x.shape))
        moves, channel_dim = None, x.channel_dim
    else:
        shape, moves, channel_dim = without(x, dims)
    function = functions.REDUCTIONS.get(kind)
    return record(
        "reduce",
        [x],
        shape,
        [Along(dict.fromkeys(dims), moves)],
        kind=kind,
        channel_dim=channel_dim,
        attributes={"dims": tuple(dims), "keep": keep},
        compute=function and partial(function, axis=tuple(dims)),
    )


def unknown(kind: str, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
    """An op without a rule has the shape that its framework gives, and hides what it reads."""
    lead = leading(inputs)
    channel_dim = lead.channel_dim if lead.rank == len(shape) else 1
    return record(
        "unknown", inputs, shape, ["unknown"] * len(inputs), kind=kind, channel_dim=channel_dim
    )


def by_product(x: Tensor, shape: Sequence[int]) -> Tensor:
    """A second result of x's layer, such as its last state. It is no row, and reads all of x."""
    return Tensor(tuple(shape), len(shape) - 1, x.node, is_by_product=True, has_values=False)


def places(x: Tensor) -> Tensor:
    """Stands for whole numbers that go with x's cells, such as where each maximum was found."""
    return replace(x, has_values=False)


def other_input(shape: Sequence[int], channel_dim: int = 1) -> Tensor:
    """An input after the first. If it has the first one's grid, its cells count as that one's."""
    return record("input", [], shape, channel_dim=channel_dim)
