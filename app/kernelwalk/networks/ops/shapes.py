"""What the rules share: naming dimensions, broadcasting, and saying why tensors do not join."""

from collections.abc import Sequence

from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats
from kernelwalk.networks.graph import CELL_FOR_CELL, Along, Compute, MisfitError, Tensor, misfit
from kernelwalk.networks.stencils import shifted


def dim_of(op: str, x: Tensor, dim: int, added: int = 0) -> int:
    """Counted from the front, among x's dimensions and those that the op adds."""
    rank = max(x.rank + added, 1)
    if not -rank <= dim < rank:
        raise misfit(op, [x], f"it works on dimension {dim}, but gets only {shown(x)}")
    return dim % rank


def shown(x: Tensor) -> str:
    return times(x.shape) or "a single number"


def every_axis(x: Tensor) -> Sizes:
    """Also for a flat tensor, whose features grow with each axis of the input."""
    return tuple(range(len(x.grid) or 3))


def expect_channels(op: str, x: Tensor, found: int, declared: int | None) -> None:
    if declared is not None and declared != found:
        reason = f"it was declared for {declared:,} channels, but gets {found:,}"
        raise misfit(op, [x], reason, fix={"expects": str(found)})


def leading(tensors: Sequence[Tensor]) -> Tensor:
    """The one whose layout the result takes."""
    return max(tensors, key=lambda x: (x.node is not None, x.rank, x.cells))


def broadcast(op: str, tensors: Sequence[Tensor], shapes: Sequence[Sizes]) -> Sizes:
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    sizes = [set(column) - {1} for column in columns]
    if uneven := [dim for dim, found in enumerate(sizes) if len(found) > 1]:
        raise unjoinable(op, tensors, uneven)
    return tuple([min(found, default=1) for found in sizes])


def spread(x: Tensor, shape: Sizes) -> Along:
    """How x is read where it is broadcast to this shape."""
    if x.shape == shape:
        return CELL_FOR_CELL
    added = len(shape) - x.rank
    stretched = [dim for dim, size in enumerate(x.shape) if size != shape[dim + added]]
    dims = [None if dim in stretched else dim + added for dim in range(x.rank)]
    return Along(dict.fromkeys(stretched), dims)


def centred(x: Tensor, sizes: Sizes) -> Along:
    """How x is read where its grid is cut to these sizes."""
    spare = {dim: x.shape[dim] - size for dim, size in zip(x.grid, sizes, strict=True)}
    return Along({dim: shifted(cells // 2) for dim, cells in spare.items() if cells})


def cropping(compute: Compute, shape: Sizes, but: int | None = None) -> Compute:
    """The same on the middle of each input, cut to this shape along all dimensions but one."""

    def middle(x: Floats) -> Floats:
        starts = [(size - kept) // 2 for size, kept in zip(x.shape, shape, strict=True)]
        keys = [slice(at, at + kept) for at, kept in zip(starts, shape, strict=True)]
        return x[tuple(slice(None) if dim == but else key for dim, key in enumerate(keys))]

    return lambda *inputs: compute(*map(middle, inputs))


def unjoinable(op: str, tensors: Sequence[Tensor], uneven: Sequence[int]) -> MisfitError:
    lead = leading(tensors)
    if any(x.rank != lead.rank for x in tensors) or 0 in uneven:
        shapes = " and ".join(list(dict.fromkeys(map(shown, tensors)))[:4])
        return misfit(op, tensors, f"it joins {shapes}", axes=every_axis(lead))
    if axes := tuple(n for n, dim in enumerate(lead.grid) if dim in uneven):
        grids = dict.fromkeys(times([x.shape[dim] for dim in lead.grid]) for x in tensors)
        reason = f"it joins {' and '.join(list(grids)[:4])}"
        return misfit(op, tensors, reason, axes=axes, fix={"center_crop": "true"})
    counts = [x.shape[uneven[0]] for x in tensors]
    verb = "adds" if op == "add" else "joins"
    return misfit(
        op,
        tensors,
        f"it {verb} {min(counts):,} channels to {max(counts):,}. Put a 1×1 conv with "
        f"out_channels={max(counts)} on the narrower branch",
    )


def without(x: Tensor, gone: Sequence[int]) -> tuple[Sizes, list[int | None], int]:
    """x less these dimensions: its shape, where each dimension goes, and the channels' place."""
    kept = [dim for dim in range(x.rank) if dim not in gone]
    dims = [kept.index(dim) if dim in kept else None for dim in range(x.rank)]
    channel_dim = kept.index(x.channel_dim) if x.channel_dim in kept else len(kept) - 1
    return tuple([x.shape[dim] for dim in kept]), dims, max(channel_dim, 0)
