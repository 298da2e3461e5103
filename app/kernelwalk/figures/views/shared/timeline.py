"""1-D grids lined up over one another, so that a layer reads like a timeline."""

from dataclasses import replace

from kernelwalk.core.plan import Plan
from kernelwalk.figures.grid import Grid, Labels
from kernelwalk.figures.layout import Column, LayoutBox, Panel
from kernelwalk.figures.lettering import MUTED
from kernelwalk.figures.scene import Mark
from kernelwalk.figures.views.shared.context import ViewContext

_LONGEST = 64
_MOST_LINKS = 300


def small_numbers(texts: list[str]) -> Grid:
    """A row of plain numbers to stand under a grid's cells."""
    labels = Labels(lambda n: texts[n] and MUTED + texts[n], 1)
    return Grid((1, 1, len(texts)), "text", labels, tallest=22)


def with_numbers(panel: Panel, numbers: Grid | None) -> LayoutBox:
    """A panel whose title is below, with a row of numbers between the two."""
    if numbers is None:
        return panel
    titled = replace(panel, grid=numbers, across=1, ink=panel.grid.role)
    return Column(replace(panel, name=""), titled, gap=0, align=0)


def share_columns(grids: list[Grid], length: int) -> None:
    """Give the grids one cell width and one overall width."""
    widest = max((grid.labels.widest for grid in grids if grid.labels), default=1)
    for grid in grids:
        grid.reach = length
        grid.labels = grid.labels and grid.labels._replace(widest=widest)


def is_causal(plan: Plan) -> bool:
    axis = plan.axes[-1]
    return not plan.transposed and axis.span > 1 and (axis.before, axis.after) == (axis.span - 1, 0)


def line_up(context: ViewContext, source: Grid, result: Grid) -> Grid | None:
    """Put each output over the middle of its window, or over its last cell if it is causal.

    Returns the numbers of the time steps, or nothing where the rows cannot be lined up.
    """
    plan, padded_axis, axis = context.plan, context.padded_axes[2], context.plan.axes[0]
    if padded_axis.length > _LONGEST or (plan.adaptive and axis.output > axis.input):
        return None
    ends = padded_axis.window(0), padded_axis.window(axis.output - 1)
    first, last = (w[-1] if is_causal(plan) else (w[0] + w[-1]) / 2 for w in ends)
    result.indent, result.pitch = first, max((last - first) / max(axis.output - 1, 1), 1)
    steps = {padded_axis.origin + n * padded_axis.pitch: str(n + 1) for n in range(axis.input)}
    ruler = small_numbers([steps.get(cell, "") for cell in range(padded_axis.length)])
    share_columns([source, result, ruler], padded_axis.length)
    return ruler


def links(context: ViewContext, source: Grid, result: Grid) -> Mark:
    """A faint line from every output to each input that it reads."""
    lines = []
    if source.shape[0] == result.shape[0] == 1 and context.steps * context.taps <= _MOST_LINKS:
        for output in range(context.steps):
            x, y = result.centre(output)
            for tap in context.padded_flats(output):
                to_x, to_y = source.centre(tap)
                if context.source(tap) is not None:
                    lines.append(((x, y + result.height / 2), (to_x, to_y - source.height / 2)))
    return Mark("link", tuple(lines))
