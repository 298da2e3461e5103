"""Partial maps: what each input channel adds to each filter's output."""

from dataclasses import replace

import numpy as np

from kernelwalk.core.matrix import subscript
from kernelwalk.core.values import Tensors
from kernelwalk.figures.grid_spec import GridSpec
from kernelwalk.figures.views.shared import grids
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_PLANES = 12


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
