"""A grid whose cells add up as the steps go by."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from kernelwalk.core.matrix import Sparse
from kernelwalk.core.values import NOISE, quietly
from kernelwalk.core.windows import Floats
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.scene import Item

RUNNING_EMS = 1.5
"""Room in a cell, since a running sum can be longer than any finished one."""
MOST_TRACKED = 60_000
"""Terms. Past this, cells are too small for running sums to show."""


class RunningSums:
    """The product of a matrix and a vector, one column a step.

    The backdrop holds the finished sums, so a step has to draw only the cells still under way.
    """

    @quietly
    def __init__(self, matrix: Sparse, vector: Floats, cells: int, steps: int) -> None:
        self.matrix = matrix
        self.bounds: list[int] = np.searchsorted(matrix.rows, np.arange(cells + 1)).tolist()
        self.columns: list[int] = matrix.cols.tolist()
        self.amounts: list[float] = (matrix.values * vector.ravel()[matrix.cols]).tolist()
        spans = [self.columns[a:b] or [steps - 1] for a, b in pairwise(self.bounds)]
        self.first = np.array([span[0] for span in spans])
        self.last = np.minimum([span[-1] for span in spans], steps - 1)
        self.steps = steps

    def entries(self, cell: int, step: int) -> range:
        """The matrix entries that a cell has received by the end of a step."""
        start, stop = self.bounds[cell], self.bounds[cell + 1]
        if step < self.steps - 1:
            stop = bisect_right(self.columns, step, start, stop)
        return range(start, stop)

    def number(self, cell: int, step: int) -> str:
        amounts = [self.amounts[n] for n in self.entries(cell, step)]
        total = sum(amounts)
        return lettering.format_cell(0 if abs(total) < NOISE * sum(map(abs, amounts)) else total)

    def draw(
        self, grid: Grid, step: int, hot: Cells, text: Callable[[int, int], str]
    ) -> tuple[list[Item], list[Item]]:
        """Items below and above, with `hot` the cells that this step adds to."""
        unfinished = self.last > step
        under_way = np.flatnonzero(unfinished & (self.first <= step)).tolist()
        now = grid.flats(hot)
        earlier = sorted(set(under_way).difference(now))
        fill = grid.scatter(f"{grid.spec.role}-fill", earlier)
        return [grid.cover(unfinished), fill, grid.tiles("kernel", hot)], [
            grid.write((cell, text(cell, step)) for cell in earlier),
            grid.write(((cell, text(cell, step)) for cell in now), bold=True),
        ]
