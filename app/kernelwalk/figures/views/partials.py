"""Partial maps: what each input channel adds to each filter's output."""

from dataclasses import replace

import numpy as np

from kernelwalk.core.matrix import subscript
from kernelwalk.core.values import Tensors
from kernelwalk.figures.grid import Grid, Labels
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.parts import Parts

_MOST_PLANES = 12


def partial_maps(parts: Parts, kernel: Grid) -> Grid | None:
    """Laid out like the kernel's slices. A filter that reads one channel has nothing to add up."""
    plan, x, w = parts.plan, parts.tensors.x, parts.tensors.w
    depth, height, width = parts.output
    planes = parts.shown_in * parts.shown_out * depth
    if w is None or plan.in_channels == plan.groups or planes > _MOST_PLANES:
        return None
    table = parts.weight_table(reverse=False)
    single = replace(plan, in_channels=1, out_channels=1, groups=1)
    slices = w.ravel()[table].reshape(*table.shape[:2], *single.w_shape)
    maps = np.array(
        [Tensors(single, x[c : c + 1], slices[c, f]).y for c, f in np.ndindex(table.shape[:2])]
    ).reshape(planes, height, width)
    apart = np.repeat(table[:, :, 0] < 0, parts.positions).reshape(maps.shape)
    labels = parts.labels(maps, lambda n: "p" + subscript(n // parts.steps + 1))
    if labels:
        text = labels.text
        labels = Labels(lambda n: "" if apart.item(n) else text(n), labels.widest)
    names = kernel.plane_names if plan.rank < 3 else None
    kinds = {"cover": apart}
    return Grid((planes, height, width), "output", labels, maps, kinds, names, fills_in=True)


def mark_partials(parts: Parts, grid: Grid, output: int) -> tuple[list[Item], list[Item]]:
    marks: list[Item] = []
    if grid.tiled:
        marks.append(grid.cover(np.arange(grid.count) % parts.steps >= output))
    channels = parts.channels(output // parts.positions)[: parts.shown_in]
    return marks, [item for c in channels for item in grid.solid(c * parts.steps + output)]
