"""Each window unrolls into a row, which meets the flattened kernel (im2col)."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core.plan import times
from kernelwalk.core.windows import Floats
from kernelwalk.figures.grid import Cells
from kernelwalk.figures.grid_spec import GridSpec
from kernelwalk.figures.layout import Column, LayoutBox, Panel, Row, Sheet, Sign, fit
from kernelwalk.figures.scene import Item, Overlay, Scene
from kernelwalk.figures.views.shared import grids, legend, pointing
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_SHADED, _MOST_WITH_DIGITS = 200_000, 40


def _patch_panel(context: ViewContext, source: GridSpec) -> Panel:
    index, channels = context.index, range(context.plan.in_channels)
    rows, cols = index.positions, len(channels) * index.taps
    drawn = min(rows, 400 if context.numbers.is_small else 100, _MOST_SHADED // cols + 1)
    spans = (index.window(n * rows // drawn)[1:] for n in range(drawn))
    values = np.reshape([index.patch([channels, *span]) for span in spans], (1, drawn, cols))

    def name(flat: int) -> str:
        row, col = divmod(flat, cols)
        channel, tap = divmod(col, index.taps)
        return context.sums.padded_name(
            index.padded_flats(row)[tap] + channel * prod(index.padded_shape)
        )

    labels = grids.labels(context, values, name)
    if context.symbols and source.labels:
        labels = source.labels._replace(text=name)
    # A tall matrix of a few columns would be a hairline.
    aspect = min(rows / cols / 2.5, 150 / cols) if rows > max(4 * cols, 28) else 1
    if cols > _MOST_WITH_DIGITS:  # and a wide one would leave no room for the rest
        labels, aspect = None, min(aspect, max(2.5 * rows, 20) / cols)
    grid = GridSpec(
        "patches", (1, rows, cols), "input", labels, values, fills_in=True, aspect=aspect
    )
    return Panel(grid, "Patches", times([rows, cols]))


def _filter_panel(context: ViewContext, w: Floats) -> Panel:
    """One column to each filter. In a grouped layer, most of a column is zeros."""
    plan, index = context.plan, context.index
    table = np.full((plan.in_channels, index.taps, index.shown_out), -1)
    for channel in range(index.shown_out):
        table[plan.channels_read_by(channel), :, channel] = context.numbers.weight_flats(
            channel, plan.windows_flip
        )
    flats = table.reshape(1, -1, index.shown_out)
    values = np.where(flats < 0, 0, w.ravel()[flats])

    def name(flat: int) -> str:
        return context.names.w(flats.item(flat)) if flats.item(flat) >= 0 else "0"

    labels, least = (
        grids.labels(context, values, name, int(flats.argmax())),
        min(20, 300 / flats.shape[1]),
    )
    grid = GridSpec("w", flats.shape, "kernel", labels, values, {"blank": flats < 0}, least=least)
    if flats.shape[1] > _MOST_WITH_DIGITS:
        grid = replace(grid, labels=None, tallest=200 / flats.shape[1], least=8, most=12)
    return Panel(grid, "w", "flipped" if plan.windows_flip else "")


def _lay_out(context: ViewContext) -> Sheet:
    plan, w = context.plan, context.tensors.w
    rows, filters = context.index.positions, context.index.shown_out
    source, result = (
        replace(grid, least=min(18, 150 / max(grid.shape[1:]) / grid.shape[0]))
        for grid in (grids.padded_input(context), grids.output(context))
    )
    y = context.tensors.readable("y").reshape(-1, rows)[:filters].T.copy()[None]
    labels = grids.labels(context, y, lambda n: context.names.y(n % filters * rows + n // filters))
    column = Panel(GridSpec("y", y.shape, "output", labels, y, fills_in=True), "y")
    middle: list[LayoutBox] = [Sign("→", "max" if plan.takes_max else "mean")]
    if w is not None:
        middle = [Sign("·"), _filter_panel(context, w), Sign("=")]
    product = Row(_patch_panel(context, source), *middle, column, gap=7)
    before = [grids.panel(context, source, "Input", plan.input, wide) for wide in (False, True)]
    after = [grids.panel(context, result, "Output", plan.output, wide) for wide in (False, True)]
    arrangements = [
        Row(before[0], Sign("→", "unroll"), product, Sign("→", "fold"), after[0], gap=7),
        Row(Column(before[0], after[0], align=0), product, gap=26),
        Column(Row(before[1], after[1], gap=28), product),
        Column(before[1], product, after[1]),
    ]
    zeros = legend.inserted_zeros(context) if plan.transposed else ""
    shows = "Each window is unrolled into a row. The column y is then folded into the output."
    return fit(arrangements, context.page, legend.note(context, shows, zeros), 40).place()


def patches(context: ViewContext) -> Scene:
    index, sheet = context.index, _lay_out(context)
    source, result, unrolled, y = (sheet.grids[n] for n in ("input", "output", "patches", "y"))

    def step(output: int) -> Overlay:
        out_channel, row = divmod(output, y.rows)
        window, channels = index.padded_cells(output), index.window(output)[0]
        used = range(channels.start * index.taps, channels.stop * index.taps)
        line = Cells([0], [row], used)
        below = grids.reveal(result, output)
        if below and y.tiled:
            below.append(y.cover(output <= np.arange(y.count).reshape(y.cols, y.rows).T))
            if not out_channel:
                below.append(unrolled.cover_from((row + 1) * unrolled.cols))
        below += [*unrolled.touch(line), source.tiles("window", window)]
        above: list[Item] = [source.frame("frame", window), unrolled.frame("frame", line)]
        if "w" in sheet.grids:
            above.append(sheet.grids["w"].frame("frame", Cells([0], used, [out_channel])))
        above += y.solid(row * y.cols + out_channel) + result.solid(output)
        return Overlay(below, above, context.sums(output))

    feeds = pointing.at_input(context, source, result)
    targets = [result.target(), source.target(feeds), unrolled.target(by_row=True)]
    shows = "Each window unrolls into one row of a matrix of patches."
    return context.scene(sheet, shows, step, targets)
