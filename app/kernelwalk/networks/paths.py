"""How many paths join the input's cells to a layer's, with one channel and all weights 1.

Each op reads the outer product of what it reads along each axis, so counts go through it one axis
at a time. Only the box around the cells that are reached is held.
"""

from collections import defaultdict
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.core.values import quietly
from kernelwalk.core.windows import Floats, Ints, source_of
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.stencils import OWN_CELL, Stencil

_DENSE = 2**19
"""Up to this many entries, a matrix product beats adding up rows."""


class Counts(NamedTuple):
    """A box of cells. All others count 0."""

    corner: Sizes
    values: Floats

    @property
    def box(self) -> list[range]:
        return [range(at, at + n) for at, n in zip(self.corner, self.values.shape, strict=True)]

    def within(self, box: list[range]) -> Floats:
        result = np.zeros([len(cells) for cells in box])
        both = [
            range(max(a.start, b.start), min(a.stop, b.stop))
            for a, b in zip(self.box, box, strict=True)
        ]

        def part(of: list[range]) -> tuple[slice, ...]:
            pairs = zip(both, of, strict=True)
            return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in pairs)

        if all(both):
            result[part(box)] = self.values[part(self.box)]
        return result


def _sum(a: Counts, b: Counts) -> Counts:
    pairs = zip(a.box, b.box, strict=True)
    box = [range(min(p.start, q.start), max(p.stop, q.stop)) for p, q in pairs]
    limits.CELLS.check(prod(map(len, box)), "input", "Use a smaller input.")
    return Counts(tuple(cells.start for cells in box), a.within(box) + b.within(box))


class _Links(NamedTuple):
    """Along one axis, each cell with a cell of the source that it reads."""

    cells: Ints
    sources: Ints
    weights: Floats


def _links(stencil: Stencil | None, side: int, source_side: int) -> _Links:
    stencil = stencil or Stencil(1, 0, lambda _: range(source_side))
    cells, sources = [], []
    for phase in range(min(stencil.period, side)):
        alike, taps = np.arange(phase, side, stencil.period), stencil.reads(phase)
        limits.CELLS.check(side * len(taps), "input", "Use a smaller input.")
        shifts = np.arange(len(alike)) * stencil.step
        cells.append(alike.repeat(len(taps)))
        sources.append(np.add.outer(shifts, np.array(taps, np.intp)).ravel())
    read = source_of(np.concatenate(sources), source_side, stencil.border)
    real = read < source_side
    return _Links(np.concatenate(cells)[real], read[real], np.ones(real.sum()))


def _carried(counts: Counts, axis: int, starts: Ints, ends: Ints, weights: Floats) -> Counts | None:
    """The counts at the other end of some links; None where none leads there."""
    held = counts.box[axis]
    used = (starts >= held.start) & (starts < held.stop)
    if not used.any():
        return None
    first = int(ends[used].min())
    starts, ends, weights = starts[used] - held.start, ends[used] - first, weights[used]
    size, rows = int(ends.max()) + 1, np.moveaxis(counts.values, axis, -1)
    limits.CELLS.check(rows.size // len(held) * size, "input", "Use a smaller input.")
    if size * len(held) <= _DENSE:
        matrix = np.bincount(starts * size + ends, weights, len(held) * size)
        result = rows @ matrix.reshape(-1, size)
    else:
        lines = [np.bincount(ends, line[starts] * weights) for line in rows.reshape(-1, len(held))]
        result = np.reshape(lines, (*rows.shape[:-1], size))
    corner = (*counts.corner[:axis], first, *counts.corner[axis + 1 :])
    return Counts(corner, np.moveaxis(result, -1, axis))


class Paths:
    """Between the input and one layer."""

    def __init__(self, network: Analysis, last: int) -> None:
        self.network, self.last = network, last
        self._nodes = sorted(network.graph.ancestors(last))
        self._known: dict[object, _Links] = {}
        self.work = 0
        """Cells handled so far."""

    def sides(self, index: int) -> Sizes:
        return tuple(self.network.side(index, axis) for axis in range(len(self.network.input)))

    def _links(self, index: int, slot: int, axis: int) -> _Links | None:
        """None where each cell reads the one at its own place."""
        node = self.network.nodes[index]
        stencil, track = node.axes[axis].stencils[slot], node.axes[axis].track
        sides = node.axes[axis].side, self.network.side(node.sources[slot], axis)
        if stencil is OWN_CELL and sides[0] == sides[1]:
            return None
        limits.CELLS.check(max(sides), "input", "Use a smaller input.")
        # An interpolation shares each path among the cells that it reads.
        for resized in node.node.attributes.get("resized", ()):
            if [(resized.dim, 1, resized.output)] == list(track):
                sources, weights = resized.taps()
                cells = np.broadcast_to(np.arange(resized.output), sources.shape)
                return _Links(cells[weights != 0], sources[weights != 0], weights[weights != 0])
        if (stencil, sides) not in self._known:
            self._known[stencil, sides] = _links(stencil, *sides)
        return self._known[stencil, sides]

    def _through(self, counts: Counts, index: int, slot: int, back: bool) -> list[Counts]:
        for axis in range(len(counts.corner)):
            if links := self._links(index, slot, axis):
                ends = (links.cells, links.sources) if back else (links.sources, links.cells)
                if (carried := _carried(counts, axis, *ends, links.weights)) is None:
                    return []
                counts = carried
        self.work += counts.values.size + 2000
        limits.PATH_WORK.check(self.work, "layer")
        return [counts]

    def _total(self, parts: list[Counts]) -> Counts:
        rank = len(self.network.input)
        total = reduce(_sum, parts) if parts else Counts((0,) * rank, np.zeros((0,) * rank))
        if not np.isfinite(total.values).all():
            raise InputError("layer", "There are over 1e308 paths. Choose an earlier layer.")
        return total

    @quietly
    def to(self, cell: Sizes) -> Counts:
        """From each input cell to this cell of the layer."""
        waiting = defaultdict(list, {self.last: [Counts(cell, np.ones((1,) * len(cell)))]})
        for index in reversed(self._nodes):
            if parts := waiting.pop(index, None):
                counts = self._total(parts)
                for slot, source in enumerate(self.network.nodes[index].sources):
                    waiting[source] += self._through(counts, index, slot, back=True)
        return self._total(waiting[INPUT])

    @quietly
    def starting_at(self, cells: Counts) -> Counts:
        """From these input cells to each cell of the layer."""
        nodes, found = self.network.nodes, {INPUT: cells}
        last_reader = {source: index for index in self._nodes for source in nodes[index].sources}
        for index in self._nodes:
            parts = []
            for slot, source in enumerate(nodes[index].sources):
                parts += self._through(found[source], index, slot, back=False)
            found = {n: counts for n, counts in found.items() if last_reader.get(n) != index}
            found[index] = self._total(parts)
        return found[self.last]
