"""Each window unrolls into a row, which meets the flattened kernel (im2col)."""

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.plan import times
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.layout import Column, LayoutBox, Panel, Row, Sign, fit
from kernelwalk.figures.scene import Item, Overlay, Scene
from kernelwalk.figures.views.shared import legend, pointing
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_SHADED = 200_000


def _patch_grid(context: ViewContext, source: Grid) -> Grid:
    rows, cols = context.positions, context.plan.in_channels * context.taps
    limits.DRAWN_SIDE.check(cols, "kernel")
    drawn = min(rows, 400, _MOST_SHADED // cols)
    every = range(context.plan.in_channels)
    values = np.array([context.patch(n * rows // drawn, every).ravel() for n in range(drawn)])[None]

    def name(flat: int) -> str:
        row, col = divmod(flat, cols)
        channel, tap = divmod(col, context.taps)
        return context.padded_name(
            context.padded_flats(row)[tap] + channel * context.padded[0].size
        )

    labels = context.labels(values, name)
    if context.symbols and source.labels:
        labels = source.labels._replace(text=name)
    return Grid((1, rows, cols), "input", labels, values, fills_in=True)


def _filter_grid(context: ViewContext) -> Grid | None:
    """One column to each filter. In a grouped layer, most of a column is zeros."""
    if context.tensors.w is None:
        return None
    index = np.full((context.plan.in_channels, context.taps, context.shown_out), -1)
    for out_channel in range(context.shown_out):
        index[context.channels(out_channel), :, out_channel] = context.weights(out_channel)
    index = index.reshape(1, -1, context.shown_out)
    values = np.where(index < 0, 0, context.tensors.w.ravel()[index])
    labels = context.labels(
        values,
        lambda n: weight_symbol(index.item(n)) if index.item(n) >= 0 else "0",
        int(index.argmax()),
    )
    return Grid(
        (1, index.shape[1], context.shown_out), "kernel", labels, values, {"blank": index < 0}
    )


def patches(context: ViewContext) -> Scene:
    plan = context.plan
    rows, filters = context.positions, context.shown_out
    source, result = context.padded_grid(), context.output_grid(fills_in=True)
    for grid in (source, result):
        grid.least = min(18, 150 / max(grid.shape[1:]) / grid.shape[0])
    unrolled, weights = _patch_grid(context, source), _filter_grid(context)
    cols = unrolled.shape[2]
    y = context.tensors.y.reshape(-1, rows)[:filters].T.copy()[None]
    column = Grid(
        (1, rows, filters),
        "output",
        context.labels(y, lambda n: context.sums.y_name(n % filters * rows + n // filters)),
        y,
        fills_in=True,
    )
    if rows > 4 * cols:  # a tall matrix of a few columns would be a hairline
        unrolled.aspect = min(rows / cols / 2.5, 150 / cols) if rows > 28 else 1
    product: list[LayoutBox] = [Panel(unrolled, "Patches", times([rows, cols]))]
    if weights:
        weights.least = min(20, 300 / cols)
        product += [
            Sign("·"),
            Panel(weights, "w", "flipped" if plan.transposed != plan.flip else ""),
            Sign("="),
        ]
    else:
        product.append(Sign("→", "max" if plan.takes_max else "mean"))
    product.append(Panel(column, "y"))
    before, after = (
        [context.panel(grid, name, size, wide) for wide in (False, True)]
        for grid, name, size in ((source, "Input", plan.input), (result, "Output", plan.output))
    )
    arrangements: list[LayoutBox] = [
        Row(before[0], Sign("→", "unroll"), *product, Sign("→", "fold"), after[0], gap=7),
        Row(Column(before[0], after[0], align=0), Row(*product, gap=7), gap=26),
        Column(Row(before[1], after[1], gap=28), Row(*product, gap=7)),
        Column(before[1], Row(*product, gap=7), after[1]),
    ]
    note = legend.note(
        context,
        "Each window unrolls into a row, and y folds back into the output",
        *legend.about_padding(context)[: plan.transposed],
    )
    sheet = fit(arrangements, context.width, note, 40)

    def step(output: int) -> Overlay:
        out_channel, row = divmod(output, rows)
        window, channels = context.padded_cells(output), context.channels(out_channel)
        used = range(channels.start * context.taps, channels.stop * context.taps)
        line = Cells((0,), range(row, row + 1), used)
        below: list[Item] = context.reveal(result, output)
        if below and column.tiled:
            order = np.arange(filters) * rows + np.arange(rows)[:, None]
            below.append(column.cover(order >= output))
            if not out_channel:
                below.append(unrolled.cover_from((row + 1) * cols))
        below += [*unrolled.touch(line), source.tiles("window", window)]
        above: list[Item] = [source.frame("frame", window), unrolled.frame("frame", line)]
        if weights:
            above.append(weights.frame("frame", Cells((0,), used, (out_channel,))))
        above += column.solid(row * filters + out_channel) + result.solid(output)
        return Overlay(below, above, context.sums(output))

    targets = [
        result.target("output"),
        source.target("input", pointing.at_input(context, source, result)),
        unrolled.target("patches")._replace(cols=1, cell_width=unrolled.width * cols),
    ]
    return context.scene(
        sheet, "Each window unrolls into one row of a matrix of patches.", step, targets
    )
