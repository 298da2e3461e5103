"""A network as rows of cells, in which any cell is traced back to the input."""

from collections import defaultdict
from functools import partial
from itertools import pairwise
from math import ceil

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted
from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Item, Mark, Overlay, Polygon, Scene
from kernelwalk.figures.views.network.cell_row import is_thread, ribbon
from kernelwalk.figures.views.network.layout import Diagram
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.figures.views.network.rows import (
    LayerRow,
    is_traceable,
    last_worth_tracing,
    rows_of,
)
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.trace import Run, Tracer, cells_in, hull, joined
from kernelwalk.spec.base import quoted

AXIS_NAMES = {1: ("length",), 2: ("height", "width"), 3: ("depth", "height", "width")}
"""By rank."""
_MOST_STEPS, _ALWAYS_WHOLE, _MOST_RIBBONS = 256, 96, 16
_WORK_OF_A_WALK = 200_000


def traced(spec: NetworkFigureSpec, network: Analysis) -> tuple[int, int]:
    """The node whose cells the steps walk, and the axis."""
    last_axis = len(network.input) - 1
    axis = last_axis if spec.axis is None else spec.axis
    if axis > last_axis:
        message = f"axis is {axis}, but the last axis of this input is {last_axis}."
        raise InputError("axis", message, {"axis": str(last_axis)})
    if spec.layer is None:
        return last_worth_tracing(network, axis), axis
    index = network.index_of(spec.layer)
    if index != INPUT and not is_traceable(network.nodes[index]):
        message = f"It is not known which input cells {quoted(spec.layer)} reads."
        raise InputError("layer", message, {"layer": ""})
    return index, axis


def _middle(side: int, count: int) -> range:
    start = max(side - count, 0) // 2
    return range(start, min(start + count, side))


class _Tracing:
    def __init__(self, tracer: Tracer, rows: list[LayerRow]) -> None:
        self.tracer, self.rows = tracer, {row.node: row for row in rows}
        self.last = rows[-1].node
        self._above = {row.node: above.node for above, row in pairwise(rows)}

    def follow(
        self, index: int, cells: Run
    ) -> tuple[dict[int, list[Run]], list[tuple[int, Run, int, list[Run]]]]:
        """The cells in each row that these depend on, and which of them read which."""
        marks: dict[int, list[Run]] = defaultdict(list, {index: [cells]})
        links, started_at = [], self.tracer.work
        for row in reversed(self.rows):
            runs = marks[row] = joined(marks[row])
            if row == INPUT or not runs:
                continue
            for group in [[run] for run in runs] if len(runs) <= _MOST_RIBBONS else [runs]:
                for source, read in self.tracer.back(row, group, self.rows).items():
                    marks[source] += read
                    links.append((row, hull(group), source, read))
                limits.TRACED_RUNS.check(self.tracer.work - started_at, "layer")
        return marks, links

    def shown(self) -> dict[int, range]:
        """Whole rows, unless they are so long that the field would be lost in them."""
        sides = {index: self.tracer.side(index) for index in self.rows}
        side = sides[self.last]
        seen = self.follow(self.last, (side // 2, side // 2 + 1))[0][INPUT]
        steps = min(max(_WORK_OF_A_WALK // (self.tracer.work + 1), 8), _MOST_STEPS)
        span = cells_in([hull(seen)]) if seen else 1
        if side <= steps and (max(sides.values()) <= _ALWAYS_WHOLE or 5 * span >= sides[INPUT]):
            return {index: range(side) for index, side in sides.items()}
        wanted = ceil(max(span / 2, 24) * side / sides[INPUT])
        walked = _middle(side, min(max(wanted, 5), steps, max(span, 48)))
        marks = self.follow(self.last, (walked.start, walked.stop))[0]
        return {
            index: range(*hull(marks[index]))
            if marks[index]
            else _middle(sides[index], ceil(len(walked) * sides[index] / side))
            for index in sides
        }

    def overlay(self, diagram: Diagram, index: int, cell: int) -> Overlay:
        marks, links = self.follow(index, (cell, cell + 1))
        cell_rows = diagram.cell_rows
        ribbons: list[Polygon] = []
        bypassing: dict[tuple[int, int], list[tuple[Run, Run]]] = defaultdict(list)
        for row, run, source, read in links:
            if source != self._above[row]:
                bypassing[source, row].append((hull(read), run))
                continue
            upper, lower = cell_rows[source], (*cell_rows[row].extent(run), cell_rows[row].top)
            parts = read if len(read) <= _MOST_RIBBONS // 2 else [hull(read)]
            ribbons += [ribbon((*upper.extent(part), upper.bottom), lower) for part in parts]
        bypasses = []
        for (source, row), pairs in bypassing.items():
            above, below = (hull(joined(runs)) for runs in zip(*pairs, strict=True))
            upper = cell_rows[source]
            lower = (*cell_rows[row].extent(below), cell_rows[row].top)
            bypasses.append(ribbon((*upper.extent(above), upper.bottom), lower))
        threads = tuple(filter(is_thread, ribbons))
        items: list[Item] = [Mark("ribbon", tuple(ribbons)), Mark("kernel-edge", threads)]
        for row, runs in marks.items():
            items += cell_rows[row].marked(runs) if runs and row != index else []
        items.append(Mark("bypass", tuple(bypasses)))
        items.append(cell_rows[index].picked(cell, "input" if index == INPUT else "output"))
        return Overlay(items, [], self._caption(index, cell, marks[INPUT]))

    def _caption(self, index: int, cell: int, seen: list[Run]) -> str:
        name, plain = lettering.printable(self.rows[index].name), lettering.PLAIN
        if index == INPUT:
            return f"{lettering.INPUT}Input cell {cell + 1:,}{plain} of {self.tracer.side(INPUT):,}"
        subject = f"{lettering.OUTPUT}Cell {cell + 1:,} of {name}{plain} sees"
        if not seen:
            return f"{subject} no input cell: only padding, or a gap between stamps"
        (start, stop), count = hull(seen), cells_in(seen)
        where = f"{start + 1:,}" + f" to {stop:,}" * (count > 1)
        holes = stop - start - count
        text = f"{subject} {lettering.KERNEL}{counted(count, 'input cell')}{plain}: {where}"
        return text + f", less {holes:,} in holes" * bool(holes)


def _note(tracer: Tracer, rows: list[LayerRow], shown: dict[int, range], width: int) -> str:
    network, cells = tracer.network, shown[INPUT]
    parts = [f"Along the {AXIS_NAMES[len(network.input)][tracer.axis]}"]
    if len(cells) < tracer.side(INPUT):
        parts[0] += f", input cells {cells.start + 1:,} to {cells.stop:,}"
    if any(row.folded for row in rows):
        parts.append("(+n) layers are folded into a row" if width >= 520 else "layers are folded")
    if any(row.skips for row in rows):
        parts.append("arrows are skips")
    if problem := network.problem:
        parts.append(
            f"layer {problem.layer + 1} ({lettering.printable(problem.name)}) does not fit"
        )
    return " · ".join(parts)


def field_scene(spec: NetworkFigureSpec, network: Analysis) -> Scene:
    last, axis = traced(spec, network)
    tracer, rows, width = Tracer(network, axis), rows_of(network, last, axis), spec.layout_width
    tracing = _Tracing(tracer, rows)
    shown = tracing.shown()
    note = _note(tracer, rows, shown, width)
    diagram = Diagram(tracer, rows, shown, width, note)
    walked, overlay = shown[last], partial(tracing.overlay, diagram)
    reach = min((diagram.pitch - diagram.cell_rows[last].height) // 2, 18)
    targets = [
        diagram.cell_rows[row.node].target(
            row.name, None if row.node == last else partial(overlay, row.node), reach
        )
        for row in reversed(rows)
    ]
    field = network.field(last, axis)
    description = (
        f"A network as rows of cells, from an input of {tracer.side(INPUT):,} through "
        f"{counted(last + 1, 'layer')} to {tracer.side(last):,} in "
        f"{lettering.printable(rows[-1].name)}, whose receptive field is {field:,}. "
        f"Each step traces one cell back to the input. {note.replace(' ·', ';')}."
    )

    def check_whole() -> None:
        """Each row's middle cell stands for the row."""
        estimate = 0
        for row, target in zip(reversed(rows), targets, strict=True):
            before, cells = tracer.work, shown[row.node]
            overlay(row.node, cells[len(cells) // 2])
            estimate += (tracer.work - before) * target.cells
            limits.FIGURE_RUNS.check(estimate, "layer")

    return Scene(
        diagram.width,
        diagram.height,
        description,
        diagram.backdrop,
        len(walked),
        lambda step: overlay(last, walked[step]),
        len(walked) // 2,
        targets,
        check_whole=check_whole,
    )
