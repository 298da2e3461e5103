"""Partial maps: what each input channel adds to each filter's output."""

from dataclasses import replace

import numpy as np

from kernelwalk.core.matrix import subscript
from kernelwalk.core.values import Tensors
from kernelwalk.figures.grid import Grid, Labels
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_PLANES = 12


def partial_maps(context: ViewContext, kernel: Grid) -> Grid | None:
    """Laid out like the kernel's slices. A filter that reads one channel has nothing to add up."""
    plan, x, w = context.plan, context.tensors.x, context.tensors.w
    depth, height, width = context.output
    planes = context.shown_in * context.shown_out * depth
    if w is None or plan.in_channels == plan.groups or planes > _MOST_PLANES:
        return None
    table = context.weight_table(reverse=False)
    single = replace(plan, in_channels=1, out_channels=1, groups=1)
    slices = w.ravel()[table].reshape(*table.shape[:2], *single.w_shape)
    maps = np.array(
        [Tensors(single, x[c : c + 1], slices[c, f]).y for c, f in np.ndindex(table.shape[:2])]
    ).reshape(planes, height, width)
    apart = np.repeat(table[:, :, 0] < 0, context.positions).reshape(maps.shape)
    labels = context.labels(maps, lambda n: "p" + subscript(n // context.steps + 1))
    if labels:
        text = labels.text
        labels = Labels(lambda n: "" if apart.item(n) else text(n), labels.widest)
    names = kernel.plane_names if plan.rank < 3 else None
    kinds = {"cover": apart}
    return Grid((planes, height, width), "output", labels, maps, kinds, names, fills_in=True)


def mark_partials(context: ViewContext, grid: Grid, output: int) -> tuple[list[Item], list[Item]]:
    below: list[Item] = []
    if grid.tiled:
        below.append(grid.cover(np.arange(grid.count) % context.steps >= output))
    channels = context.channels(output // context.positions)[: context.shown_in]
    return below, [item for c in channels for item in grid.solid(c * context.steps + output)]
