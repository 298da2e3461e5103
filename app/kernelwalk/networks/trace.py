"""The exact cells that some cells depend on, along one axis, in the layers before them.

Cells are kept as runs, so a field without holes costs the same at any size.
"""

from collections.abc import Container, Iterable, Iterator
from heapq import heappop, heappush

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.windows import source_of
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.stencils import OWN_CELL, Stencil

Run = tuple[int, int]
"""Neighbouring cells: the first, and the one after the last."""
_COST_OF_A_LAYER = 4
"""In runs."""


def joined(runs: Iterable[Run]) -> list[Run]:
    """The same cells as sorted runs that do not touch."""
    result: list[Run] = []
    for start, stop in sorted(runs):
        if not result or start > result[-1][1]:
            result.append((start, stop))
        elif stop > result[-1][1]:
            result[-1] = result[-1][0], stop
    return result


def hull(runs: list[Run]) -> Run:
    return runs[0][0], runs[-1][1]


def cells_in(runs: Iterable[Run]) -> int:
    return sum(stop - start for start, stop in runs)


class Tracer:
    """Nodes go by their index, with −1 for the input. One without a grid is the cell 0."""

    def __init__(self, network: Analysis, axis: int) -> None:
        self.network, self.axis = network, axis
        self.work = 0
        """Runs handled so far, over all traces."""
        self._started_at = 0

    def side(self, index: int) -> int:
        return self.network.side(index, self.axis)

    def back(
        self, index: int, cells: list[Run], until: Container[int] = ()
    ) -> dict[int, list[Run]]:
        """Follow each path from these cells to the first node in `until`, or else to the input."""
        self._started_at = self.work
        found, waiting, latest_first = {}, {index: cells}, [-index]
        while latest_first:
            node = -heappop(latest_first)
            runs = waiting.pop(node)
            if not (runs := joined(runs) if len(runs) > 1 else runs):
                continue
            if node == INPUT or (node != index and node in until):
                found[node] = runs
                continue
            analysed = self.network.nodes[node]
            stencils = analysed.axes[self.axis].stencils
            for source, reads in zip(analysed.sources, stencils, strict=False):
                if source not in waiting:
                    waiting[source] = []
                    heappush(latest_first, -source)
                waiting[source] += self._read(reads, self.side(source), runs)
        return found

    def _spend(self, runs: int) -> None:
        self.work += runs
        limits.TRACED_RUNS.check(self.work - self._started_at, "layer")
        limits.FIGURE_RUNS.check(self.work, "layer")

    def _read(self, reads: Stencil | None, side: int, runs: list[Run]) -> list[Run]:
        self._spend(len(runs) + _COST_OF_A_LAYER)
        if reads is OWN_CELL:
            return runs
        if reads is None:
            return [(0, side)]
        mode, real = reads.border, []
        for run in runs:
            for start, stop in self._under(reads, *run):
                if start < side and stop > 0:
                    real.append((max(start, 0), min(stop, side)))
                if mode != "zeros":
                    for padding in (range(start, min(stop, 0)), range(max(start, side), stop)):
                        self._spend(len(padding))
                        if padding:
                            copied = source_of(np.array(padding), side, mode).tolist()
                            real += [(cell, cell + 1) for cell in copied]
        return real

    def _under(self, reads: Stencil, start: int, stop: int) -> Iterator[Run]:
        """What a run reads, borders aside. Cells a period apart read the same taps, shifted."""
        phases = range(start, min(stop, start + reads.period))
        if len(phases) > 1:
            self._spend(len(phases))
        for cell in phases:
            if not (taps := reads.reads(cell)):
                continue
            repeats = len(range(cell, stop, reads.period))
            shifts = range(0, repeats * reads.step, reads.step)
            # The cells are all sums of a tap and a shift, so either can be the one that is solid.
            for solid, spaced in ((taps, shifts), (shifts, taps)):
                if len(solid) == 1 or solid.step == 1:
                    if len(spaced) == 1 or spaced.step <= len(solid):
                        yield solid[0] + spaced[0], solid[-1] + spaced[-1] + 1
                    else:
                        self._spend(len(spaced))
                        yield from ((n + solid[0], n + solid[-1] + 1) for n in spaced)
                    break
            else:
                self._spend(len(taps) * repeats)
                yield from ((tap + n, tap + n + 1) for tap in taps for n in shifts)
