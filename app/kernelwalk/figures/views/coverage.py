"""How many outputs read each input, and how many real inputs reach each output."""

from dataclasses import replace

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import times
from kernelwalk.figures.grid_spec import GridSpec
from kernelwalk.figures.layout import Column, Panel, Row, fit
from kernelwalk.figures.lettering import INPUT, OUTPUT, PLAIN
from kernelwalk.figures.painting import shades
from kernelwalk.figures.scene import Overlay, Scene
from kernelwalk.figures.views.shared import legend, naming
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.tour import toured


def _panel(context: ViewContext, counts: windows.Ints, role: str, detail: str) -> Panel:
    values, depth = counts.astype(np.float64), len(counts)
    kinds = shades(values, role, counts > 0) | {"blank": counts == 0, "hatch": counts == 0}
    labels = None if context.spec.labels == "none" else naming.number_labels(values)
    grid = GridSpec(role, counts.shape, role, labels, values, kinds, lambda z: [f"z = {z + 1}"])
    across = min(depth, max(5, round(depth**0.5 * 1.5)))
    detail = f"{times(counts.shape[-context.plan.rank :])}, {detail}"
    return Panel(replace(grid, shaded=False), role.title(), detail, across)


def _how_many(counts: windows.Ints, noun: str) -> str:
    most = counted(int(counts.max()), noun)
    return f"{counts.min():,} to {most}" if counts.min() < counts.max() else most


def coverage(context: ViewContext) -> Scene:
    plan, index = context.plan, context.index
    reads, reaches = (windows.outer([axis.coverage[n] for axis in index.axes]) for n in (0, 1))
    before = _panel(context, reads, "input", "times each is read")
    after = _panel(context, reaches, "output", "inputs each one sees")
    findings = [f"Each input is read by {_how_many(reads, 'output')}."]
    findings.append(f"Each output sees {_how_many(reaches, 'input')}, padding aside.")
    if unread := int((reads == 0).sum()):
        findings.append(f"No window reads the {counted(unread, 'hatched cell')}.")
    if max(context.layer.in_channels, context.layer.out_channels) > 1:
        findings.append("The counts are for one channel and one filter.")
    arrangements = [Row(before, after, gap=32), Column(before, after, gap=14)]
    sheet = fit(
        arrangements, context.page, " ".join(findings + legend.about_excerpt(context)), 46
    ).place()
    source, result = sheet.grids["input"], sheet.grids["output"]
    y_name, x_name = naming.indexed("y", (1, *plan.output)), naming.indexed("x", (1, *plan.input))

    def step(output: int) -> Overlay:
        cells = index.input_cells(output)
        cells = cells._replace(planes=[z for z in cells.planes if z < source.planes])
        seen = counted(reaches.item(output), "input")
        caption = f"{OUTPUT}{y_name(output)}{PLAIN} sees {INPUT}{seen}"
        return Overlay([], [source.tiles("kernel-ring", cells), *result.solid(output)], caption)

    def point_at_input(flat: int) -> Overlay:
        cells = index.fed_by(flat)[0]
        cells = cells._replace(planes=[z for z in cells.planes if z < result.planes])
        readers = counted(reads.item(flat), "output")
        caption = f"{INPUT}{x_name(flat)}{PLAIN} is read by {OUTPUT}{readers}"
        return Overlay([], [result.tiles("kernel-ring", cells), *source.solid(flat)], caption)

    targets = [result.target(), source.target(point_at_input)]
    scene = context.scene(sheet, " ".join(findings[:2]), step, targets)
    return toured(scene, 1, index.output)
