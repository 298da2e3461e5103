"""The sparse matrix that takes flattened x to flattened y, and the matrix of patches."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from kernelwalk.core import limits, windows
from kernelwalk.core.padded import pad, pad_axes
from kernelwalk.core.values import Tensors, quietly
from kernelwalk.core.windows import Floats, Ints

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(number: int | str) -> str:
    return str(number).translate(_SUBSCRIPTS)


def weight_symbol(flat_index: int) -> str:
    return "w" + subscript(flat_index + 1)


@dataclass(frozen=True)
class Sparse:
    """Entries in row-major order, each once.

    An entry is the sum of one or more terms, since padding by reflection, replication or wrapping
    can read a cell twice. `terms` holds each term's weight (its flat index in w) or, for a pool,
    its divisor, and `starts` says where each entry's terms begin.
    """

    shape: tuple[int, int]
    rows: Ints
    cols: Ints
    values: Floats
    terms: Ints
    starts: Ints
    weighted: bool

    @cached_property
    def symbols(self) -> list[str]:
        distinct, which = np.unique(self.terms, return_inverse=True)
        name = weight_symbol if self.weighted else lambda n: "1" if n == 1 else f"1/{n}"
        names = np.array([name(term) for term in distinct.tolist()], dtype=object)[which].tolist()
        if len(names) == len(self.starts):
            return list(names)
        starts = self.starts.tolist()
        return [" + ".join(names[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]

    def dense(self) -> Floats:
        limits.MATRIX_ENTRIES.check(prod(self.shape), "input")
        dense = np.zeros(self.shape)
        dense[self.rows, self.cols] = self.values
        return dense


@quietly
def sparse(tensors: Tensors, transpose: bool = False) -> Sparse:
    plan = tensors.plan
    walk_count, ground_count = prod(plan.position_shape), prod(plan.covered_shape)
    walk_channels, per_group = plan.w_shape[:2]
    terms_per_output = 1 if plan.takes_max else per_group * prod(plan.kernel)
    limits.MATRIX_ENTRIES.check(walk_channels * walk_count * terms_per_output, "input")

    # Every array below broadcasts to [walk channel, ground channel in group, tap, position].
    channel = np.arange(walk_channels).reshape(-1, 1, 1, 1)
    group = channel // (walk_channels // plan.groups)
    ground_channel = group * per_group + np.arange(per_group).reshape(-1, 1, 1)
    cell = tensors.winners[:, None, None] if plan.takes_max else windows.flat_sources(plan)
    term: Ints
    if tensors.w is not None:
        index = tensors.as_applied(np.arange(tensors.w.size, dtype=float).reshape(plan.w_shape))
        term = index.astype(np.int64).reshape(walk_channels, per_group, -1, 1)
    else:
        term = np.ones(1, np.int64) if plan.takes_max else windows.divisors(plan).ravel()
    visited = channel * walk_count + np.arange(walk_count)
    walk, ground, term, real = np.broadcast_arrays(
        visited, ground_channel * ground_count + cell, term, cell < ground_count
    )
    rows, cols, terms = walk[real], ground[real], term[real]
    shape = (walk_channels * walk_count, per_group * plan.groups * ground_count)
    if plan.transposed != transpose:
        rows, cols, shape = cols, rows, (shape[1], shape[0])

    keys = rows * shape[1] + cols
    order = np.lexsort((terms, keys))
    keys, terms = keys[order], terms[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    amounts = 1 / terms if tensors.w is None else tensors.w.ravel()[terms]
    values = np.add.reduceat(amounts, starts) if len(starts) else np.empty(0)
    rows, cols = np.divmod(keys[starts], shape[1])
    return Sparse(shape, rows, cols, values, terms, starts, plan.weighted)


def patches(tensors: Tensors) -> Floats:
    """One row per output position, columns by channel and then tap.

    A transposed layer gives the patches of its equivalent direct convolution. Cells that a max
    pool ignores are −∞.
    """
    plan, x = tensors.plan, tensors.x
    entries = prod(plan.output) * plan.in_channels * prod(plan.kernel)
    limits.MATRIX_ENTRIES.check(entries, "input")
    if not plan.transposed:
        return _as_rows(windows.unfold(plan, x, -np.inf if plan.takes_max else 0))
    stretched = pad_axes(plan)
    axes = tuple(
        axis._replace(input=padded_axis.length, stride=1, before=-padded_axis.window(0)[0], after=0)
        for axis, padded_axis in zip(plan.axes, stretched, strict=True)
    )
    return _as_rows(windows.unfold(replace(plan, op="conv", axes=axes), pad(x, stretched)))


def _as_rows(unfolded: Floats) -> Floats:
    return unfolded.reshape(-1, unfolded.shape[2]).T
