"""Partial maps and sums: what each input channel adds to each filter's output."""

from dataclasses import replace

import numpy as np

from kernelwalk.core.matrix import subscript
from kernelwalk.core.values import Tensors
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import GridSpec
from kernelwalk.figures.scene import Text
from kernelwalk.figures.views.shared import grids
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_PLANES = 12
_SUM_SIZE = 14


def partial_maps(context: ViewContext, kernel: GridSpec) -> GridSpec | None:
    """Laid out like the kernel's slices. A filter that reads one channel has nothing to add up."""
    plan, index = context.plan, context.index
    planes = index.shown_in * index.shown_out * index.output[0]
    if plan.in_channels == plan.groups or planes > _MOST_PLANES or not context.numbers.is_small:
        return None
    x, w = context.tensors.x, context.tensors.w
    assert w is not None
    table = index.weight_table(flipped=False)
    single = replace(plan, in_channels=1, out_channels=1, groups=1)
    slices = w.ravel()[table].reshape(*table.shape[:2], *single.w_shape)
    parts = [
        Tensors(single, x[c : c + 1], slices[c, f]).readable("y")
        for c, f in np.ndindex(table.shape[:2])
    ]
    maps = np.reshape(parts, (planes, *index.output[1:]))
    apart = np.repeat(table[:, :, 0] < 0, index.positions).reshape(maps.shape)
    labels = grids.labels(context, maps, lambda n: "p" + subscript(n // index.steps + 1))
    names = kernel.plane_names if plan.rank < 3 else None
    grid = GridSpec("partials", maps.shape, "output", grids.except_in(apart, labels), maps)
    return replace(grid, kinds={"cover": apart}, plane_names=names, fills_in=True)


def partial_sums(context: ViewContext, grid: Grid, output: int) -> Text:
    """What each channel adds to an output, under that channel's planes in a row of them."""
    partials, depth = context.sums.partials(output), context.index.kernel[0]
    digits, room = context.sums.total_of(partials, output).digits, grid.cols * grid.width * depth
    texts = [lettering.format_term(partial, digits) for partial in partials]
    worded = [f"{lettering.MUTED}sum {lettering.INPUT}{text}" for text in texts]
    choices = worded, texts, list(map(lettering.format_cell, partials))
    fitting = (
        c for c in choices if all(lettering.width(t, _SUM_SIZE, True) <= room + 4 for t in c)
    )
    strings = [
        (text, round(x + room / 2), y + grid.rows * grid.height + 17)
        for text, (x, y) in zip(next(fitting, choices[-1]), grid.corners[::depth], strict=True)
        if lettering.width(text, _SUM_SIZE, True) <= room + 4
    ]
    return Text(strings, _SUM_SIZE, "input", True)
