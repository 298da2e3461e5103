"""1-D grids lined up over one another, so that a layer reads like a timeline."""

from dataclasses import replace

from kernelwalk.core.plan import Plan
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import GridSpec, Labels
from kernelwalk.figures.layout import Column, LayoutBox, Panel
from kernelwalk.figures.lettering import MUTED
from kernelwalk.figures.scene import Mark
from kernelwalk.figures.views.shared.grids import widened
from kernelwalk.figures.views.shared.layer_index import LayerIndex

_LONGEST = 64
_MOST_LINKS = 300


def with_numbers(panel: Panel, numbers: list[str]) -> LayoutBox:
    """A panel whose title is below, with a row of plain numbers between the two."""
    if not numbers:
        return panel
    widest = panel.grid.labels.widest if panel.grid.labels else 1
    labels = Labels(lambda n: numbers[n] and MUTED + numbers[n], widest)
    row = GridSpec("numbers", (1, 1, len(numbers)), "text", labels, tallest=22)
    titled = replace(panel, grid=row, across=1, ink=panel.grid.role)
    return Column(replace(panel, name=""), titled, gap=0, align=0)


def in_columns(grids: list[GridSpec], length: int) -> list[GridSpec]:
    """The grids with one cell width and one overall width."""
    widest = max([1, *(grid.labels.widest for grid in grids if grid.labels)])
    return [replace(widened(grid, widest), reach=length) for grid in grids]


def is_causal(plan: Plan) -> bool:
    axis = plan.axes[-1]
    return not plan.transposed and axis.span > 1 and (axis.before, axis.after) == (axis.span - 1, 0)


def time_steps(index: LayerIndex) -> list[str]:
    """The number under each padded cell, or none where the rows cannot be lined up."""
    padded, axis = index.axes[2], index.plan.axes[0]
    if padded.length > _LONGEST or (index.plan.adaptive and axis.output > axis.input):
        return []
    steps = {padded.origin + n * padded.pitch: str(n + 1) for n in range(axis.input)}
    return [steps.get(cell, "") for cell in range(padded.length)]


def line_up(index: LayerIndex, source: GridSpec, result: GridSpec) -> list[GridSpec]:
    """Put each output over the middle of its window, or over its last cell if it is causal."""
    padded, outputs = index.axes[2], index.output[2]
    ends = padded.window(0), padded.window(outputs - 1)
    first, last = (w[-1] if is_causal(index.plan) else (w[0] + w[-1]) / 2 for w in ends)
    pitch = max((last - first) / max(outputs - 1, 1), 1)
    return in_columns([source, replace(result, indent=first, pitch=pitch)], padded.length)


def links(index: LayerIndex, source: Grid, result: Grid) -> Mark:
    """A faint line from every output to each input that it reads."""
    lines = []
    if source.planes == result.planes == 1 and index.steps * index.taps <= _MOST_LINKS:
        for output in range(index.steps):
            x, y = result.centre(output)
            for tap in index.padded_flats(output):
                to_x, to_y = source.centre(tap)
                if index.source(tap) is not None:
                    lines.append(((x, y + result.height / 2), (to_x, to_y - source.height / 2)))
    return Mark("link", tuple(lines))
