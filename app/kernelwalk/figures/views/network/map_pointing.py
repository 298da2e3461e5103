"""What pointing at a cell of a map shows: the cells that it was made from, and its value."""

from functools import partial
from itertools import pairwise
from math import prod

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Sizes
from kernelwalk.core.windows import Floats
from kernelwalk.figures import lettering
from kernelwalk.figures.lettering import KERNEL, OUTPUT, PLAIN
from kernelwalk.figures.scene import Item, Mark, Overlay, Polygon, Target
from kernelwalk.figures.views.network.map_columns import MapColumn
from kernelwalk.figures.views.network.plane import target
from kernelwalk.figures.views.network.rows import is_traceable
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.one_cell import layer_of_cell, window_behind
from kernelwalk.networks.trace import Tracer, hull


def format_score(score: float, is_probability: bool) -> str:
    return f"{score:.0%}" if is_probability else lettering.format_cell(round(score, 2))


def made_by(network: Analysis, index: int, source: int) -> int | None:
    """The layer that does the work between two, if they lie on one line without branches."""
    line = []
    while index > source and len(network.nodes[index].sources) == 1:
        line.append(index)
        index = network.nodes[index].sources[0]
    works = [n for n in line if network.nodes[n].node.multiply_adds]
    return (works or line)[0] if index == source and line else None


class MapPointing:
    def __init__(self, network: Analysis, x: Floats, columns: list[MapColumn]) -> None:
        self.network, self.x = network, x
        self.columns = {column.node: column for column in columns}
        self._before = {b.node: a for a, b in pairwise(columns)}
        self.is_probability = bool(network.nodes) and "softmax" in (
            network.nodes[-1].node.kind,
            network.nodes[-1].node.attributes.get("then"),
        )

    def _is_upright(self, index: int) -> bool:
        """Whether its maps' axes are the input's, in the same order."""
        if index == INPUT:
            return True
        node = self.network.nodes[index]
        dims = [[digit.dim for digit in axis.track] for axis in node.axes]
        return is_traceable(node) and dims == [[dim] for dim in node.node.output.grid]

    def _read(self, column: MapColumn, cell: Sizes, until: set[int]) -> dict[int, list[range]]:
        """The box that the cell reads in each of these layers that it reaches first."""
        if not self._is_upright(column.node):
            return {}
        found = [
            Tracer(self.network, axis).back(column.node, [(at, at + 1)], until)
            for axis, at in enumerate(cell[1:])
        ]
        return {
            n: [range(1), *(range(*hull(runs[n])) for runs in found)][-2:]
            for n in until
            if found and all(n in runs for runs in found) and self._is_upright(n)
        }

    def _windows(
        self, column: MapColumn, source: MapColumn, channel: int, box: list[range]
    ) -> list[Polygon]:
        planes, maker = source.planes, made_by(self.network, column.node, source.node)
        if source.is_flat:
            return [planes[0].outline]
        if maker is not None and source.label != "picture":
            node = self.network.nodes[maker].node
            if node.plan and node.plan.weighted:
                read = node.plan.channels_read_by(channel)
                planes = planes[read.start : read.stop]
            elif not node.multiply_adds and source.shape[0] == column.shape[0]:
                planes = planes[channel : channel + 1]
        return [plane.around(*box) for plane in planes]

    def overlay(self, column: MapColumn, flat: int) -> Overlay:
        plane, within = divmod(flat, column.values[0].size)
        ring, cell = column.planes[plane].cell(within), column.cell(flat)
        items: list[Item] = []
        if before := self._before.get(column.node):
            boxes = self._read(column, cell, set(self.columns))
            if column.is_flat and made_by(self.network, column.node, before.node) is not None:
                boxes = {before.node: [range(size) for size in before.values.shape[1:]]}
            (left, top), _, _, (_, bottom) = ring
            for node, box in boxes.items():
                windows = self._windows(column, self.columns[node], cell[0], box)
                if node == before.node and before.top == column.top:
                    beams = ((w[1], (left, top), (left, bottom), w[2]) for w in windows)
                    items.append(Mark("sight", tuple(beams)))
                items.append(Mark("read", tuple(windows)))
            if INPUT not in boxes and (field := self._read(column, cell, {INPUT}).get(INPUT)):
                items += [Mark("field", (p.around(*field),)) for p in self.columns[INPUT].planes]
        items.append(Mark("cursor", (ring,)))
        return Overlay([], items, self._caption(column, cell, column.values.item(flat)))

    def target(self, column: MapColumn) -> Target:
        plain = target(column.name, column.planes, partial(self.overlay, column))
        if window_behind(self.network, column.node) is None:
            return plain
        return plain._replace(
            opens=lambda flat: layer_of_cell(self.network, self.x, column.node, column.cell(flat))
        )

    def _caption(self, column: MapColumn, cell: Sizes, value: float) -> str:
        number = lettering.format_cell(value)
        if column.classes:
            noun = "probability" if self.is_probability else "score"
            text = f"{value:.1%}" if self.is_probability else number
            return f"{OUTPUT}Class {cell[0]}{PLAIN} has the {noun} {OUTPUT}{text}"
        place = f"map {cell[0] + 1}, cell ({', '.join(str(at + 1) for at in cell[1:])})"
        place = f"feature {cell[0] + 1}" if column.is_flat else place
        if column.node == INPUT:
            return f"{lettering.INPUT}Input, {place}{PLAIN} is {lettering.INPUT}{number}"
        subject = f"Layer {column.name}, {place}"
        return f"{OUTPUT}{subject}{PLAIN} is {OUTPUT}{number}{PLAIN}{self._how(column)}"

    def _how(self, column: MapColumn) -> str:
        node = self.network.nodes[column.node].node
        plan, then = node.plan, node.attributes.get("then")
        if node.kind == "relu":
            return ": the cell before it, or 0 if that is negative"
        if plan is None or plan.transposed or plan.adaptive:
            return ""
        if not plan.weighted:
            cells = counted(prod(plan.kernel), "cell")
            return f": the {'largest' if plan.takes_max else 'mean'} of {KERNEL}{cells}"
        how = f": the sum of {KERNEL}{counted(prod(plan.w_shape[1:]), 'product')}{PLAIN}"
        return how + (" and a bias" if plan.has_bias else "") + (f", after {then}" if then else "")
