"""How many outputs read each input, and how many real inputs reach each output."""

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import times
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.layout import Column, Panel, Row, fit
from kernelwalk.figures.lettering import INPUT, OUTPUT, PLAIN
from kernelwalk.figures.painting import shades
from kernelwalk.figures.scene import Overlay, Scene
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.context import ViewContext


def _count_grid(context: ViewContext, counts: windows.Ints, role: str) -> Grid:
    values = counts.astype(np.float64)
    kinds = shades(values, role, counts > 0) | {"blank": counts == 0, "hatch": counts == 0}
    labels = None if context.spec.labels == "none" else naming.number_labels(values)
    depth, height, width = counts.shape
    return Grid(
        (depth, height, width),
        role,
        labels,
        values,
        kinds,
        lambda z: [f"z = {z + 1}"],
        shaded=False,
    )


def coverage(context: ViewContext) -> Scene:
    plan = context.plan
    reads, reaches = (
        windows.outer([padded_axis.coverage[n] for padded_axis in context.padded_axes])
        for n in (0, 1)
    )
    source, result = _count_grid(context, reads, "input"), _count_grid(context, reaches, "output")
    panels = [
        Panel(
            grid,
            name,
            f"{times(size)}, {detail}",
            min(grid.shape[0], max(5, round(grid.shape[0] ** 0.5 * 1.5))),
        )
        for grid, name, size, detail in (
            (source, "Input", plan.input, "outputs that read it"),
            (result, "Output", plan.output, "inputs that reach it"),
        )
    ]
    findings = [
        f"{who} {counts.min():,}"
        + (f" to {counts.max():,}" if counts.max() > counts.min() else "")
        + f" {what}{'s' * bool(counts.max() != 1)}"
        for who, counts, what in (
            ("Each input feeds", reads, "output"),
            ("each output sees", reaches, "real input"),
        )
    ]
    if unread := int((reads == 0).sum()):
        findings.append(f"never read: {counted(unread, 'input')}")
    if max(plan.in_channels, plan.out_channels) > 1:
        findings.append("counted for one pair of channels")
    sheet = fit(
        [Row(*panels, gap=32), Column(*panels, gap=14)], context.width, " · ".join(findings), 46
    )
    y_name, x_name = naming.indexed("y", (1, *plan.output)), naming.indexed("x", (1, *plan.input))

    def step(output: int) -> Overlay:
        cells = context.input_cells(output)
        cells = cells._replace(planes=[z for z in cells.planes if z < context.input[0]])
        seen = counted(reaches.item(output), "real input")
        caption = f"{OUTPUT}{y_name(output)}{PLAIN} sees {INPUT}{seen}"
        return Overlay([], [source.tiles("kernel-ring", cells), *result.solid(output)], caption)

    def point_at_input(flat: int) -> Overlay:
        cells = context.fed_by(flat)[0]
        cells = cells._replace(planes=[z for z in cells.planes if z < context.output[0]])
        caption = (
            f"{INPUT}{x_name(flat)}{PLAIN} is read by {OUTPUT}{counted(reads.item(flat), 'output')}"
        )
        return Overlay([], [result.tiles("kernel-ring", cells), *source.solid(flat)], caption)

    targets = [result.target("output"), source.target("input", point_at_input)]
    return context.scene(sheet, ", and ".join(findings[:2]) + ".", step, targets, context.positions)
