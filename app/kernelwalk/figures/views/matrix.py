"""The layer as one matrix product, C·x = y, with each row tied to its window."""

from math import prod

import numpy as np

from kernelwalk.core import matrix as sparse_matrices
from kernelwalk.core.plan import times
from kernelwalk.core.windows import Floats
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import MOST_TILES, Cells, Grid, Labels
from kernelwalk.figures.layout import Box, Column, Panel, Row, Sign, fit
from kernelwalk.figures.scene import Item, Moment, Scene, Shape
from kernelwalk.figures.views import legend, pointing
from kernelwalk.figures.views.parts import Parts

_MOST_EXACT = 40_000
_PATTERN_SIDE = 320


def _columns(parts: Parts, output: int) -> list[int]:
    """The non-zero columns of one row, or an even sample of very many."""
    if parts.plan.takes_max:
        winner = parts.winner(output)
        flats = [] if winner is None else [winner]
    else:
        flats = (
            parts.laid_flats(output)
            if parts.taps * len(parts.channels(0)) <= 600
            else _sampled(parts, output)
        )
    return sorted({source for flat in flats if (source := parts.source(flat)) is not None})


def _sampled(parts: Parts, output: int) -> list[int]:
    channel, *spans = parts.window(output)
    spans.insert(0, parts.channels(channel))
    shape = [len(span) for span in spans]
    taps = np.unravel_index(np.linspace(0, prod(shape) - 1, 600).astype(int), shape)
    cells = [span.start + tap * span.step for span, tap in zip(spans, taps, strict=True)]
    return list(np.ravel_multi_index(cells, parts.laid.shape).tolist())


def _pattern(parts: Parts, rows: int, cols: int) -> Floats:
    """Where the non-zeros of a large matrix are, from a sample of its rows."""
    pattern = np.zeros((1, min(rows, _PATTERN_SIDE), min(cols, _PATTERN_SIDE)))
    _, height, width = pattern.shape
    for line in range(height):
        pattern[
            0, line, [col * width // cols for col in _columns(parts, line * rows // height)]
        ] = 1
    return pattern


def _matrix_grid(parts: Parts, rows: int, cols: int) -> tuple[Grid, str]:
    if rows * cols > _MOST_EXACT or parts.plan.multiply_adds > 10 * _MOST_EXACT:
        return Grid(
            (1, rows, cols), "kernel", values=_pattern(parts, rows, cols)
        ), "pattern of non-zeros"
    entries = sparse_matrices.sparse(parts.tensors)
    flats = (entries.rows * cols + entries.cols).tolist()
    zero = np.ones((1, rows, cols), bool)
    zero.ravel()[flats] = False
    grid = Grid((1, rows, cols), "kernel")
    if grid.count > MOST_TILES:
        grid.values = 1.0 - zero
        return grid, f"{len(flats):,} entries"
    grid.kinds = {"blank": zero}
    if parts.spec.labels != "none":
        exact = parts.symbols or not parts.plan.weighted
        texts = entries.symbols if exact else map(lettering.brief, entries.values.tolist())
        cells = dict(zip(flats, (text.replace(" ", "") for text in texts), strict=True))
        widest = max(map(lettering.width, set(cells.values())), default=1)
        grid.labels = Labels(lambda flat: cells.get(flat, ""), widest)
    grid.values = 1.0 - zero
    grid.shaded = False
    return grid, f"{len(flats):,} entries"


def matrix(parts: Parts) -> Scene:
    plan, tensors = parts.plan, parts.tensors
    rows, cols = tensors.y.size, tensors.x.size
    big, filled = _matrix_grid(parts, rows, cols)
    x_labels = parts.labels(tensors.x, parts.sums.x_name)
    x_column = Grid((1, cols, 1), "input", x_labels, tensors.x.reshape(1, -1, 1))
    x_row = Grid((1, 1, cols), "input", x_labels, tensors.x.reshape(1, 1, -1))
    y = Grid(
        (1, rows, 1),
        "output",
        parts.labels(tensors.y, parts.sums.y_name),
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
            parts.laid_shape[1] * (parts.shown_in if plan.rank == 3 else 1),
            parts.output[1] * (parts.shown_out if plan.rank == 3 else 1),
        ),
        (parts.width - 140)
        / 1.4
        / (
            parts.shown_in * parts.laid_shape[0] * parts.laid_shape[2]
            + parts.shown_out * parts.output[0] * parts.output[2]
        ),
    )
    small = {"labels": None, "least": side, "most": side}
    source, result = parts.laid_grid(**small), parts.output_grid(**small)
    maps: list[Box] = [
        parts.panel(source, "Input", plan.input, True),
        Sign("→"),
        parts.panel(result, "Output", plan.output, True),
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
            f"{cols}, laid over the columns that it multiplies" if parts.width > 400 else str(cols),
        ),
        Row(Panel(big, name, size), Sign("=", "·x"), y_panel, gap=8),
        gap=4,
        align=0,
    )
    beside = Column(*maps[::2], align=0)
    arrangements: list[Box] = [Column(Row(*maps), lying), Column(beside, lying)]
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
        parts.width,
        legend.note(
            parts, "Each row holds one window; blank entries are zero", blocks, depends, bias
        ),
        36,
    )
    x = x_column if x_column in sheet.grids else x_row
    if blocks and max(plan.in_channels, plan.out_channels) <= 32:
        lines = [
            (big.corner(0, r, 0), big.corner(0, r, cols))
            for r in range(parts.positions, rows, parts.positions)
        ]
        per_channel = prod(parts.input)
        lines += [
            (big.corner(0, 0, c), big.corner(0, rows, c))
            for c in range(per_channel, cols, per_channel)
        ]
        sheet.decorations.append(Shape("rule", tuple(lines)))

    def step(output: int) -> Moment:
        window = parts.laid_cells(output)
        used = _columns(parts, output)
        marks: list[Item] = [*parts.reveal(y, output), source.tiles("window", window)]
        tops: list[Item] = [
            big.frame("frame", Cells((0,), (output,), range(cols))),
            source.frame("frame", window),
        ]
        if x.tiled:
            tops += [item for col in used for item in x.solid(col)]
        else:
            tops.append(x.scatter("input-solid", used))
        return Moment(marks, tops + y.solid(output) + result.solid(output), parts.sums(output))

    feeds = pointing.at_input(parts, x, result, laid=False)

    def point_at_column(flat: int) -> Moment:
        moment = feeds(flat)
        moment.tops.extend(
            [
                big.frame("input-ring", Cells((0,), range(rows), (flat,))),
                *source.solid(parts.home(flat)),
            ]
        )
        return moment

    targets = [
        result.target("output"),
        source.target("input", pointing.at_input(parts, source, result)),
        y.target("y"),
        x.target("x", point_at_column),
        big.target("matrix")._replace(cols=1, cell_width=big.width * cols),
    ]
    shows = (
        "The layer is one matrix product: each row of the matrix holds the weights of one window."
    )
    return parts.scene(sheet, shows, step, targets, rows)
