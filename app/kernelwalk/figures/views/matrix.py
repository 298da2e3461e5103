"""The layer as one matrix product, C·x = y, with each row tied to its window."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core.matrix import sparse
from kernelwalk.core.plan import times
from kernelwalk.core.windows import indices
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Cells
from kernelwalk.figures.grid_spec import MOST_TILES, GridSpec, Labels
from kernelwalk.figures.layout import Column, Panel, Row, Sheet, Sign, fit
from kernelwalk.figures.scene import Item, Mark, Overlay, Scene
from kernelwalk.figures.views.shared import grids, legend, pointing
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import LayerIndex
from kernelwalk.figures.views.shared.tour import toured

_MOST_EXACT, _MOST_MARKED = 40_000, 600
_PATTERN_SIDE, _MOST_TILED = 320, 110


def _columns(index: LayerIndex, output: int) -> list[int]:
    """The non-zero columns of one row, or an even sample of very many."""
    window = index.window(output)
    shape = [len(span) for span in window]
    if index.plan.takes_max:
        flats = [] if (winner := index.winner(output)) is None else [winner]
        return [source for flat in flats if (source := index.source(flat)) is not None]
    count = min(prod(shape), _MOST_MARKED)
    taps = np.unravel_index(indices(count) * prod(shape) // count, shape)
    columns, *cells = (span.start + tap * span.step for span, tap in zip(window, taps, strict=True))
    real = np.ones(count, bool)
    for axis, size, at in zip(index.axes, index.input, cells, strict=True):
        columns, real = columns * size + axis.source[at], real & (axis.source[at] < size)
    return list(np.unique(columns[real]).tolist())


def _matrix_grid(context: ViewContext, rows: int, cols: int) -> tuple[GridSpec, str]:
    grid = GridSpec("matrix", (1, rows, cols), "kernel", shaded=False)
    if rows * cols > _MOST_EXACT or context.plan.multiply_adds > 10 * _MOST_EXACT:
        height, width = min(rows, _PATTERN_SIDE), min(cols, _PATTERN_SIDE)
        pattern = np.zeros((1, height, width))
        for line in range(height):
            used = _columns(context.index, line * rows // height)
            pattern[0, line, [col * width // cols for col in used]] = 1
        return replace(grid, values=pattern), "non-zeros in colour"
    entries, zero = sparse(context.tensors), np.ones(grid.shape, bool)
    flats = (entries.rows * cols + entries.cols).tolist()
    zero.flat[flats] = False
    grid = replace(
        grid, values=1.0 - zero, kinds={"blank": zero} if zero.size <= MOST_TILES else {}
    )
    if grid.kinds and context.spec.labels != "none":
        exact = context.symbols or not context.plan.weighted
        texts = (
            context.names.in_matrix(entries)
            if exact
            else map(lettering.format_cell, entries.values.tolist())
        )
        cells = dict(zip(flats, (text.replace(" ", "") for text in texts), strict=True))
        widest = max(map(lettering.width, set(cells.values())), default=1)
        grid = replace(grid, labels=Labels(lambda flat: cells.get(flat, ""), widest))
    return grid, f"{len(flats):,} in use"


def _small_maps(context: ViewContext) -> list[Panel]:
    """The input and the output without digits, to show where a row's window is."""
    plan, index = context.plan, context.index
    source, result = grids.padded_input(context), replace(grids.output(context), fills_in=False)
    piled = (index.shown_in, index.shown_out) if plan.rank == 3 else (1, 1)
    down = max(source.shape[1] * piled[0], result.shape[1] * piled[1])
    across = sum(grid.shape[0] * grid.shape[2] for grid in (source, result))
    side = min(16, 110 / down, (context.page.width - 140) / 1.4 / across)
    return [
        grids.panel(context, replace(grid, labels=None, least=side, most=side), name, size, True)
        for grid, name, size in ((source, "Input", plan.input), (result, "Output", plan.output))
    ]


def _lay_out(context: ViewContext) -> Sheet:
    plan, x, y = context.plan, context.tensors.x.ravel(), context.tensors.readable("y").ravel()
    big, filled = _matrix_grid(context, y.size, x.size)
    x_labels = grids.labels(context, x, context.names.x)
    y_labels = grids.labels(context, y, context.names.y)
    x_column = GridSpec("x", (1, x.size, 1), "input", x_labels, x[None, :, None])
    x_row = GridSpec("x", (1, 1, x.size), "input", big.labels and x_labels, x[None, None])
    y_column = GridSpec("y", (1, y.size, 1), "output", y_labels, y[None, :, None], fills_in=True)
    if x.size > max(_MOST_TILED, 3 * y.size):  # square cells would make C a hairline
        aspect = 3 * y.size / x.size
        big, x_row = (
            replace(big, aspect=aspect, labels=None),
            replace(x_row, aspect=aspect, labels=None),
        )
    if big.labels and x_labels:  # columns of C stand under their x
        widest = max(big.labels.widest, x_labels.widest)
        big, x_row = grids.widened(big, widest), grids.widened(x_row, widest)
    size = times([y.size, x.size]) + ("" if context.page.narrow else f", {filled}")
    c_panel = Panel(big, "Cᵀ" if plan.transposed else "C", size)
    x_panel, y_panel = Panel(x_column, "x", str(x.size)), Panel(y_column, "y", str(y.size))
    upright = Row(c_panel, Sign("·"), x_panel, Sign("="), y_panel, gap=8)
    hint = ", each above the column that it multiplies" if context.page.width > 400 else ""
    product = Row(c_panel, Sign("=", "·x"), y_panel, gap=8)
    lying = Column(Panel(x_row, "x", f"{x.size}{hint}"), product, gap=4, align=0)
    source, result = _small_maps(context)
    over, beside = Row(source, Sign("→"), result), Column(source, result, align=0)
    with_row = [Column(over, lying), Column(beside, lying)]
    with_column = [Column(over, upright), Row(beside, upright, gap=28)]
    # An upright x as tall as a wide C is long would leave the figure mostly empty.
    wide = x.size > max(2 * y.size, 9)
    notes = ["Each row holds the weights of one window, and blank entries are zero."]
    if max(plan.in_channels, plan.out_channels) > 1:
        notes.append("Lines separate the channels.")
    if plan.takes_max:
        notes.append("A max pool’s matrix depends on x.")
    if plan.has_bias:
        notes.append("The bias is added to y afterwards.")
    arrangements = with_row + with_column if wide else with_column + with_row
    return fit(arrangements, context.page, legend.note(context, *notes), 36).place()


def matrix(context: ViewContext) -> Scene:
    plan, index, sheet = context.plan, context.index, _lay_out(context)
    source, result, big, x, y = (sheet.grids[n] for n in ("input", "output", "matrix", "x", "y"))
    if max(plan.in_channels, plan.out_channels) <= 32:
        rows = range(index.positions, big.rows, index.positions)
        cols = range(prod(index.input), big.cols, prod(index.input))
        lines = [(big.corner(0, row, 0), big.corner(0, row, big.cols)) for row in rows]
        lines += [(big.corner(0, 0, col), big.corner(0, big.rows, col)) for col in cols]
        sheet.decorations.append(Mark("rule", tuple(lines)))

    def step(output: int) -> Overlay:
        window, used = index.padded_cells(output), _columns(index, output)
        below = [*grids.reveal(y, output), source.tiles("window", window)]
        row = Cells([0], [output], range(big.cols))
        above: list[Item] = [big.frame("frame", row), source.frame("frame", window)]
        above += (
            [item for col in used for item in x.solid(col)]
            if x.tiled
            else [x.scatter("input-solid", used)]
        )
        return Overlay(below, above + y.solid(output) + result.solid(output), context.sums(output))

    feeds = pointing.at_input(context, x, result, padded=False)

    def point_at_column(flat: int) -> Overlay:
        overlay, column = feeds(flat), big.frame("input-ring", Cells([0], range(big.rows), [flat]))
        return overlay._replace(above=[*overlay.above, column, *source.solid(index.home(flat))])

    targets = [result.target(), source.target(pointing.at_input(context, source, result))]
    targets += [y.target(), x.target(point_at_column), big.target(by_row=True)]
    shows = (
        "The layer is one matrix product: each row of the matrix holds the weights of one window."
    )
    return toured(context.scene(sheet, shows, step, targets), plan.out_channels, index.output)
