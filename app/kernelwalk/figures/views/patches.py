"""Each window unrolls into a row, which meets the flattened kernel (im2col)."""

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.plan import times
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.layout import Box, Column, Panel, Row, Sign, fit
from kernelwalk.figures.scene import Item, Moment, Scene
from kernelwalk.figures.views import legend, pointing
from kernelwalk.figures.views.parts import Parts

_MOST_SHADED = 200_000


def _patch_grid(parts: Parts, source: Grid) -> Grid:
    rows, cols = parts.positions, parts.plan.in_channels * parts.taps
    limits.DRAWN_SIDE.check(cols, "kernel")
    drawn = min(rows, 400, _MOST_SHADED // cols)
    every = range(parts.plan.in_channels)
    values = np.array([parts.patch(n * rows // drawn, every).ravel() for n in range(drawn)])[None]

    def name(flat: int) -> str:
        row, col = divmod(flat, cols)
        channel, tap = divmod(col, parts.taps)
        return parts.laid_name(parts.laid_flats(row)[tap] + channel * parts.laid[0].size)

    labels = parts.labels(values, name)
    if parts.symbols and source.labels:
        labels = source.labels._replace(text=name)
    return Grid((1, rows, cols), "input", labels, values, fills_in=True)


def _filter_grid(parts: Parts) -> Grid | None:
    """One column to each filter. In a grouped layer, most of a column is zeros."""
    if parts.tensors.w is None:
        return None
    index = np.full((parts.plan.in_channels, parts.taps, parts.shown_out), -1)
    for out_channel in range(parts.shown_out):
        index[parts.channels(out_channel), :, out_channel] = parts.weights(out_channel)
    index = index.reshape(1, -1, parts.shown_out)
    values = np.where(index < 0, 0, parts.tensors.w.ravel()[index])
    labels = parts.labels(
        values,
        lambda n: weight_symbol(index.item(n)) if index.item(n) >= 0 else "0",
        int(index.argmax()),
    )
    return Grid(
        (1, index.shape[1], parts.shown_out), "kernel", labels, values, {"blank": index < 0}
    )


def patches(parts: Parts) -> Scene:
    plan = parts.plan
    rows, filters = parts.positions, parts.shown_out
    source, result = parts.laid_grid(), parts.output_grid(fills_in=True)
    for grid in (source, result):
        grid.least = min(18, 150 / max(grid.shape[1:]) / grid.shape[0])
    unrolled, weights = _patch_grid(parts, source), _filter_grid(parts)
    cols = unrolled.shape[2]
    y = parts.tensors.y.reshape(-1, rows)[:filters].T.copy()[None]
    column = Grid(
        (1, rows, filters),
        "output",
        parts.labels(y, lambda n: parts.sums.y_name(n % filters * rows + n // filters)),
        y,
        fills_in=True,
    )
    if rows > 4 * cols:  # a tall matrix of a few columns would be a hairline
        unrolled.aspect = min(rows / cols / 2.5, 150 / cols) if rows > 28 else 1
    product: list[Box] = [Panel(unrolled, "Patches", times([rows, cols]))]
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
        [parts.panel(grid, name, size, wide) for wide in (False, True)]
        for grid, name, size in ((source, "Input", plan.input), (result, "Output", plan.output))
    )
    arrangements: list[Box] = [
        Row(before[0], Sign("→", "unroll"), *product, Sign("→", "fold"), after[0], gap=7),
        Row(Column(before[0], after[0], align=0), Row(*product, gap=7), gap=26),
        Column(Row(before[1], after[1], gap=28), Row(*product, gap=7)),
        Column(before[1], Row(*product, gap=7), after[1]),
    ]
    note = legend.note(
        parts,
        "Each window unrolls into a row, and y folds back into the output",
        *legend.about_padding(parts)[: plan.transposed],
    )
    sheet = fit(arrangements, parts.width, note, 40)

    def step(output: int) -> Moment:
        out_channel, row = divmod(output, rows)
        window, channels = parts.laid_cells(output), parts.channels(out_channel)
        used = range(channels.start * parts.taps, channels.stop * parts.taps)
        line = Cells((0,), range(row, row + 1), used)
        marks: list[Item] = parts.reveal(result, output)
        if marks and column.tiled:
            order = np.arange(filters) * rows + np.arange(rows)[:, None]
            marks.append(column.cover(order >= output))
            if not out_channel:
                marks.append(unrolled.cover_from((row + 1) * cols))
        marks += [*unrolled.touch(line), source.tiles("window", window)]
        tops: list[Item] = [source.frame("frame", window), unrolled.frame("frame", line)]
        if weights:
            tops.append(weights.frame("frame", Cells((0,), used, (out_channel,))))
        tops += column.solid(row * filters + out_channel) + result.solid(output)
        return Moment(marks, tops, parts.sums(output))

    targets = [
        result.target("output"),
        source.target("input", pointing.at_input(parts, source, result)),
        unrolled.target("patches")._replace(cols=1, cell_width=unrolled.width * cols),
    ]
    return parts.scene(
        sheet, "Each window unrolls into one row of a matrix of patches.", step, targets
    )
