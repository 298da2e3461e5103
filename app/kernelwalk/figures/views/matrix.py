"""The layer as one matrix product, C·x = y, with each row tied to its window."""

from math import prod

import numpy as np

from kernelwalk.core import matrix as sparse_matrices
from kernelwalk.core.plan import times
from kernelwalk.core.windows import Floats
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import MOST_TILES, Cells, Grid, Labels
from kernelwalk.figures.layout import Column, LayoutBox, Panel, Row, Sign, fit
from kernelwalk.figures.scene import Item, Mark, Overlay, Scene
from kernelwalk.figures.views.shared import legend, pointing
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_EXACT = 40_000
_PATTERN_SIDE = 320


def _columns(context: ViewContext, output: int) -> list[int]:
    """The non-zero columns of one row, or an even sample of very many."""
    if context.plan.takes_max:
        winner = context.winner(output)
        flats = [] if winner is None else [winner]
    else:
        flats = (
            context.padded_flats(output)
            if context.taps * len(context.channels(0)) <= 600
            else _sampled(context, output)
        )
    return sorted({source for flat in flats if (source := context.source(flat)) is not None})


def _sampled(context: ViewContext, output: int) -> list[int]:
    channel, *spans = context.window(output)
    spans.insert(0, context.channels(channel))
    shape = [len(span) for span in spans]
    taps = np.unravel_index(np.linspace(0, prod(shape) - 1, 600).astype(int), shape)
    cells = [span.start + tap * span.step for span, tap in zip(spans, taps, strict=True)]
    return list(np.ravel_multi_index(cells, context.padded.shape).tolist())


def _pattern(context: ViewContext, rows: int, cols: int) -> Floats:
    """Where the non-zeros of a large matrix are, from a sample of its rows."""
    pattern = np.zeros((1, min(rows, _PATTERN_SIDE), min(cols, _PATTERN_SIDE)))
    _, height, width = pattern.shape
    for line in range(height):
        pattern[
            0, line, [col * width // cols for col in _columns(context, line * rows // height)]
        ] = 1
    return pattern


def _matrix_grid(context: ViewContext, rows: int, cols: int) -> tuple[Grid, str]:
    if rows * cols > _MOST_EXACT or context.plan.multiply_adds > 10 * _MOST_EXACT:
        return Grid(
            (1, rows, cols), "kernel", values=_pattern(context, rows, cols)
        ), "pattern of non-zeros"
    entries = sparse_matrices.sparse(context.tensors)
    flats = (entries.rows * cols + entries.cols).tolist()
    zero = np.ones((1, rows, cols), bool)
    zero.ravel()[flats] = False
    grid = Grid((1, rows, cols), "kernel")
    if grid.count > MOST_TILES:
        grid.values = 1.0 - zero
        return grid, f"{len(flats):,} entries"
    grid.kinds = {"blank": zero}
    if context.spec.labels != "none":
        exact = context.symbols or not context.plan.weighted
        texts = entries.symbols if exact else map(lettering.format_cell, entries.values.tolist())
        cells = dict(zip(flats, (text.replace(" ", "") for text in texts), strict=True))
        widest = max(map(lettering.width, set(cells.values())), default=1)
        grid.labels = Labels(lambda flat: cells.get(flat, ""), widest)
    grid.values = 1.0 - zero
    grid.shaded = False
    return grid, f"{len(flats):,} entries"


def matrix(context: ViewContext) -> Scene:
    plan, tensors = context.plan, context.tensors
    rows, cols = tensors.y.size, tensors.x.size
    big, filled = _matrix_grid(context, rows, cols)
    x_labels = context.labels(tensors.x, context.sums.x_name)
    x_column = Grid((1, cols, 1), "input", x_labels, tensors.x.reshape(1, -1, 1))
    x_row = Grid((1, 1, cols), "input", x_labels, tensors.x.reshape(1, 1, -1))
    y = Grid(
        (1, rows, 1),
        "output",
        context.labels(tensors.y, context.sums.y_name),
        tensors.y.reshape(1, -1, 1),
        fills_in=True,
    )
    if big.labels and x_labels:  # columns of C stand under their x
        widest = max(big.labels.widest, x_labels.widest)
        big.labels, x_row.labels = (
            big.labels._replace(widest=widest),
            x_labels._replace(widest=widest),
        )
    elif x_labels:
        x_row.labels = None
    side = min(
        16,
        110
        / max(
            context.padded_shape[1] * (context.shown_in if plan.rank == 3 else 1),
            context.output[1] * (context.shown_out if plan.rank == 3 else 1),
        ),
        (context.width - 140)
        / 1.4
        / (
            context.shown_in * context.padded_shape[0] * context.padded_shape[2]
            + context.shown_out * context.output[0] * context.output[2]
        ),
    )
    small = {"labels": None, "least": side, "most": side}
    source, result = context.padded_grid(**small), context.output_grid(**small)
    maps: list[LayoutBox] = [
        context.panel(source, "Input", plan.input, True),
        Sign("→"),
        context.panel(result, "Output", plan.output, True),
    ]
    name, size = "Cᵀ" if plan.transposed else "C", f"{times([rows, cols])}, {filled}"
    y_panel = Panel(y, "y", str(rows))
    upright = Row(
        Panel(big, name, size),
        Sign("·"),
        Panel(x_column, "x", str(cols)),
        Sign("="),
        y_panel,
        gap=8,
    )
    lying = Column(
        Panel(
            x_row,
            "x",
            f"{cols}, laid over the columns that it multiplies"
            if context.width > 400
            else str(cols),
        ),
        Row(Panel(big, name, size), Sign("=", "·x"), y_panel, gap=8),
        gap=4,
        align=0,
    )
    beside = Column(*maps[::2], align=0)
    arrangements: list[LayoutBox] = [Column(Row(*maps), lying), Column(beside, lying)]
    # An upright x as tall as a wide C is long would leave the figure mostly empty.
    at = 0 if cols <= max(2 * rows, 9) else len(arrangements)
    arrangements[at:at] = [Column(Row(*maps), upright), Row(beside, upright, gap=28)]
    blocks = (
        "lines part the channels’ blocks" if max(plan.in_channels, plan.out_channels) > 1 else ""
    )
    depends = "a max pool’s matrix depends on x" if plan.takes_max else ""
    bias = "y includes the bias" if plan.has_bias else ""
    sheet = fit(
        arrangements,
        context.width,
        legend.note(
            context, "Each row holds one window; blank entries are zero", blocks, depends, bias
        ),
        36,
    )
    x = x_column if x_column in sheet.grids else x_row
    if blocks and max(plan.in_channels, plan.out_channels) <= 32:
        lines = [
            (big.corner(0, r, 0), big.corner(0, r, cols))
            for r in range(context.positions, rows, context.positions)
        ]
        per_channel = prod(context.input)
        lines += [
            (big.corner(0, 0, c), big.corner(0, rows, c))
            for c in range(per_channel, cols, per_channel)
        ]
        sheet.decorations.append(Mark("rule", tuple(lines)))

    def step(output: int) -> Overlay:
        window = context.padded_cells(output)
        used = _columns(context, output)
        below: list[Item] = [*context.reveal(y, output), source.tiles("window", window)]
        above: list[Item] = [
            big.frame("frame", Cells((0,), (output,), range(cols))),
            source.frame("frame", window),
        ]
        if x.tiled:
            above += [item for col in used for item in x.solid(col)]
        else:
            above.append(x.scatter("input-solid", used))
        return Overlay(below, above + y.solid(output) + result.solid(output), context.sums(output))

    feeds = pointing.at_input(context, x, result, padded=False)

    def point_at_column(flat: int) -> Overlay:
        overlay = feeds(flat)
        overlay.above.extend(
            [
                big.frame("input-ring", Cells((0,), range(rows), (flat,))),
                *source.solid(context.home(flat)),
            ]
        )
        return overlay

    targets = [
        result.target("output"),
        source.target("input", pointing.at_input(context, source, result)),
        y.target("y"),
        x.target("x", point_at_column),
        big.target("matrix")._replace(cols=1, cell_width=big.width * cols),
    ]
    shows = (
        "The layer is one matrix product: each row of the matrix holds the weights of one window."
    )
    return context.scene(sheet, shows, step, targets, rows)
