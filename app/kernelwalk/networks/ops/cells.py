"""Ops that work cell by cell, or on whole dimensions."""

from collections.abc import Sequence
from typing import Any

from kernelwalk.networks.graph import CELL_FOR_CELL, Along, Node, Tensor, misfit, record
from kernelwalk.networks.ops.shapes import broadcast, centred, dim_of, leading, spread, without


def elementwise(kind: str, *operands: Tensor, center_crop: bool = False, **settings: Any) -> Tensor:
    """An activation, or arithmetic with broadcasting. `kind` is relu, add, multiply and so on."""
    first = operands[0]
    if len(operands) == 1:
        return record(
            "identity", operands, first.shape, [CELL_FOR_CELL], kind=kind, attributes=settings
        )
    joins = sum(x.node is not None for x in operands) > 1
    op = (kind if kind in ("add", "multiply") else "combine") if joins else "identity"
    if center_crop:
        shape = tuple(map(min, *(x.shape for x in operands)))
        readings = [centred(x, tuple(shape[dim] for dim in x.grid)) for x in operands]
        settings["center_crop"] = True
    else:
        shape = first.shape
        if any(x.shape != shape for x in operands):
            shape = broadcast(op, operands, [x.shape for x in operands])
        readings = [spread(x, shape) for x in operands]
    lead = leading(operands)
    channel_dim = lead.channel_dim + len(shape) - lead.rank
    return record(
        op, operands, shape, readings, kind=kind, channel_dim=channel_dim, attributes=settings
    )


def spreads(node: Node) -> bool:
    """Whether it broadcasts one layer's cells over another's larger grid."""
    if node.op not in ("add", "multiply", "combine") or node.attributes.get("center_crop"):
        return False
    return len({x.sizes for x in node.inputs if x.node is not None}) > 1


def norm(
    kind: str, x: Tensor, *weights: Tensor, pooled: Sequence[int] = (), **settings: Any
) -> Tensor:
    """`pooled` are the dimensions that it takes statistics over; none, if they are stored."""
    op = "norm" if any(tensor.weights for tensor in weights) else "identity"
    reading = Along(pooled=tuple(dim_of(op, x, dim) for dim in pooled)) if pooled else CELL_FOR_CELL
    return record(op, [x, *weights], x.shape, [reading], kind=kind, attributes=settings)


def mix(kind: str, x: Tensor, dims: Sequence[int]) -> Tensor:
    """Keeps the shape, but each cell reads all cells along `dims`, as a softmax does."""
    dims = [dim_of(kind, x, dim) for dim in dims]
    reading = Along(dict.fromkeys(dims))
    return record("identity", [x], x.shape, [reading], kind=kind, attributes={"dims": dims})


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
    return record(
        "reduce",
        [x],
        shape,
        [Along(dict.fromkeys(dims), moves)],
        kind=kind,
        channel_dim=channel_dim,
        attributes={"dims": tuple(dims), "keep": keep},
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
    return Tensor(tuple(shape), len(shape) - 1, x.node, is_by_product=True)


def other_input(shape: Sequence[int], channel_dim: int = 1) -> Tensor:
    """An input after the first. If it has the first one's grid, its cells count as that one's."""
    return record("input", [], shape, channel_dim=channel_dim)
