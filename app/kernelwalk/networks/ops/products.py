"""Ops that sum products over whole dimensions."""

from collections.abc import Sequence
from math import prod
from string import ascii_uppercase
from typing import Any

import numpy as np

from kernelwalk.core.plan import times
from kernelwalk.core.windows import Floats
from kernelwalk.networks.graph import INPUT, Along, Tensor, current_graph, misfit, record
from kernelwalk.networks.ops.functions import softmax
from kernelwalk.networks.ops.shapes import broadcast, dim_of, every_axis, leading, shown


def linear(
    x: Tensor,
    out_features: int,
    *weights: Tensor,
    in_features: int | None = None,
    dims: Sequence[int] = (-1,),
    outputs_first: bool = False,
) -> Tensor:
    """The neighbouring `dims` become one of `out_features`. The matrix is [input, output], unless
    it has its `outputs_first`."""
    dims = [dim_of("linear", x, dim) for dim in dims]
    first, last = dims[0], dims[-1]
    features = prod(x.shape[first : last + 1])
    if in_features is not None and in_features != features:
        raise _wrong_features(x, features, in_features, flat=x.rank - len(dims) < 2)
    shape = (*x.shape[:first], out_features, *x.shape[last + 1 :])
    moves = [None if dim in dims else dim - (dim > last) * (last - first) for dim in range(x.rank)]

    def compute(values: Floats, matrix: Floats, bias: Any = 0) -> Any:
        rows = values.reshape(*x.shape[:first], features, *x.shape[last + 1 :])
        product = np.moveaxis(rows, first, -1) @ (matrix.T if outputs_first else matrix)
        return np.moveaxis(product + bias, -1, first)

    return record(
        "linear",
        [x, *weights],
        shape,
        [Along(dict.fromkeys(dims), moves)],
        channel_dim=min(x.channel_dim, len(shape) - 1),
        multiply_adds=x.cells * out_features,
        attributes={"dims": dims, "expects": in_features, "bias": len(weights) > 1},
        compute=compute,
    )


def _wrong_features(x: Tensor, features: int, declared: int, flat: bool) -> Exception:
    reason = f"it was declared for {declared:,} features, but gets {features:,}"
    if not flat and x.channel_dim != x.rank - 1:
        reason += f": it works on the last axis of {shown(x)} alone. Put nn.Flatten() before it"
        return misfit("linear", [x], reason)
    wants = "more" if features < declared else "fewer"
    error = misfit("linear", [x], reason, axes=every_axis(x), wants=wants)
    error.fix = {"expects": str(features)}
    nodes, grid = current_graph().nodes, x
    while grid.node not in (None, INPUT) and grid.rank == 2 and grid.cells == features:
        grid = (nodes[grid.node or 0].inputs or [Tensor(())])[0]
    if grid.rank > 2 and grid.cells == features:
        error.since = f"{times(grid.shape[1:])} = {features}"
    return error


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """As NumPy's: stacks broadcast, and a vector is a row or a column."""
    if not a.rank or not b.rank or a.shape[-1] != b.shape[max(b.rank - 2, 0)]:
        reason = f"it multiplies {shown(a)} by {shown(b)}"
        raise misfit("matmul", [a, b], reason, axes=every_axis(leading([a, b])))
    rows, columns = "i" if a.rank > 1 else "", "k" if b.rank > 1 else ""
    return einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", a, b, kind="matmul")


def einsum(equation: str, *operands: Tensor, kind: str = "einsum") -> Tensor:
    terms, result = _letters(equation, operands)
    sizes: dict[str, int] = {}
    for term, x in zip(terms, operands, strict=True):
        for letter, size in zip(term, x.shape, strict=True):
            if size != 1 and sizes.get(letter, 1) not in (1, size):
                shapes = " and ".join(map(shown, operands))
                raise misfit(kind, operands, f"it multiplies {shapes}", axes=every_axis(x))
            sizes[letter] = size if size != 1 else sizes.get(letter, 1)
    readings = []
    for term, x in zip(terms, operands, strict=True):
        dims = [
            result.index(letter) if letter in result and size == sizes[letter] else None
            for letter, size in zip(term, x.shape, strict=True)
        ]
        readings.append(Along({n: None for n, dim in enumerate(dims) if dim is None}, dims))
    lead = leading(operands)
    channel = terms[operands.index(lead)][lead.channel_dim : lead.channel_dim + 1]
    kept = channel and channel in result
    sums = len(operands) > 1 and len(sizes) > len(result)
    return record(
        "matmul",
        operands,
        [sizes[letter] for letter in result],
        readings,
        kind=kind,
        channel_dim=result.index(channel) if kept else min(lead.channel_dim, len(result) - 1),
        multiply_adds=prod(sizes.values()) if sums else 0,
        attributes={"equation": equation},
        compute=lambda *values: np.einsum(f"{','.join(terms)}->{result}", *values, optimize=True),
    )


def _letters(equation: str, operands: Sequence[Tensor]) -> tuple[list[str], str]:
    """A letter for each dimension of each operand and of the result."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    terms, spare = left.split(","), "".join(c for c in ascii_uppercase if c not in equation)
    if not arrow:
        result = "..." + "".join(sorted(c for c in set(left) if c.isalpha() and left.count(c) == 1))
    counts = [x.rank - len(t.replace("...", "")) for t, x in zip(terms, operands, strict=False)]
    stack = spare[: max(counts)]
    terms = [t.replace("...", stack[len(stack) - n :]) for t, n in zip(terms, counts, strict=False)]
    result = result.replace("...", stack)
    if [len(term) for term in terms] != [x.rank for x in operands] or set(result) - {*left, *stack}:
        shapes = " and ".join(map(shown, operands))
        raise misfit("einsum", operands, f"its equation does not suit {shapes}")
    return terms, result


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *weights: Tensor,
    mask: Tensor | None = None,
    token_dim: int = -2,
    out_features: int | None = None,
    projections: int = 0,
    scale: float | None = None,
) -> Tensor:
    """Each query reads all keys and values. Features are last.

    A whole attention layer also gives its weights, and the multiply-adds of its `projections`.
    Only the plain product has values, and only if its `scale` is given.
    """
    tensors = [query, key, value]
    token_dim = dim_of("attention", query, token_dim)
    if (
        len({x.rank for x in tensors}) > 1
        or key.shape[token_dim] != value.shape[token_dim]
        or (not weights and query.shape[-1] != key.shape[-1])
    ):
        shapes = ", ".join(map(shown, tensors))
        raise misfit("attention", tensors, f"its query, key and value are {shapes}")
    last = query.rank - 1
    stacks = [(*x.shape[:token_dim], 1, *x.shape[token_dim + 1 : last], 1) for x in tensors]
    stack = broadcast("attention", tensors, stacks)
    shape = [*stack[:last], out_features or value.shape[-1]]
    shape[token_dim] = query.shape[token_dim]

    def reading(*whole: int) -> Along:
        return Along(dict.fromkeys(whole), [None if n in whole else n for n in range(last + 1)])

    def compute(q: Floats, k: Floats, v: Floats) -> Any:
        return softmax(q @ k.swapaxes(-1, -2) * (scale or 1), -1) @ v

    pairs = prod(shape[:last]) * key.shape[token_dim]
    return record(
        "attention",
        [*tensors, *weights, *([mask] if mask else [])],
        shape,
        [reading(last), reading(token_dim, last), reading(token_dim, last)],
        channel_dim=last,
        multiply_adds=pairs * (query.shape[-1] + shape[-1]) + projections,
        compute=compute if scale and not weights and not mask else None,
    )


def recurrent(
    kind: str, x: Tensor, out_features: int, *weights: Tensor, time_dim: int = 1
) -> Tensor:
    """The whole output sequence. Its last step reads every step, and so each is said to."""
    time_dim, last = dim_of(kind, x, time_dim), x.rank - 1
    per_step = sum(w.cells for w in weights if w.rank == 2 and w.node is None)
    return record(
        "recurrent",
        [x, *weights],
        (*x.shape[:-1], out_features),
        [Along({time_dim: None, last: None}, [*range(last), None])],
        kind=kind,
        channel_dim=last,
        multiply_adds=prod(x.shape[:-1]) * per_step,
    )


def embed(indices: Tensor, table: Tensor) -> Tensor:
    """A row of the table for each index."""
    shape = (*indices.shape, *table.shape[1:])
    reading = Along({}, range(indices.rank))
    return record(
        "embedding",
        [indices, table],
        shape,
        [reading],
        channel_dim=len(shape) - 1,
        compute=lambda rows, values: values.take(rows.astype(int), 0, mode="clip"),
    )
