"""A diagram from left to right, in as many lines as it takes."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import ceil, inf
from typing import NamedTuple

from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Point, Text
from kernelwalk.figures.views.network.architecture.arrangement import Edge
from kernelwalk.figures.views.network.architecture.diagram import (
    BRACKET,
    LINE,
    MARGIN,
    BlockDiagram,
    Contents,
    Size,
    label_lines,
    rounded,
)
from kernelwalk.figures.views.network.architecture.folding import Part
from kernelwalk.figures.views.network.architecture.solids import Solid, curve, line
from kernelwalk.figures.views.network.architecture.wording import (
    DETAIL_SIZE,
    NAME_SIZE,
    name,
)

_LABEL_WIDTH, _GUTTER, _DEPTH_OF_A_U = 78, 26, 310


class Bounds(NamedTuple):
    """Of a column."""

    left: float
    right: float
    line: int


def _width(lines: list[tuple[str, str]]) -> float:
    details = (lettering.width(text, DETAIL_SIZE) for text, _ in lines[1:])
    return max(lettering.width(lines[0][0], NAME_SIZE, True), *details)


class Across:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.arrangement = contents, contents.arrangement
        self.columns: list[list[Part]] = [
            [] for _ in range(max(self.arrangement.columns.values()) + 1)
        ]
        for part, column in self.arrangement.columns.items():
            self.columns[column].append(part)
        self.has_one_row = not any(self.arrangement.rows.values())
        self.has_fields = self.has_one_row and any(x.field for x in contents.labels.values())
        self.label_widths = {
            part: _width(label_lines(label, _LABEL_WIDTH, self.has_fields))
            for part, label in contents.labels.items()
        }

    def _widths(self, solids: dict[Part, Solid]) -> list[float]:
        """Of each column, with half the gap on either side."""
        widths = []
        for column in self.columns:
            width = max(max(2 * solids[p].right + 12, self.label_widths[p]) for p in column)
            widths.append(width + (22 if column[1:] else 14 if self.arrangement.is_u else 10))
        return widths

    def fit(
        self, width: float, height: float, top: float, sizes: Iterable[Size], wraps: bool
    ) -> BlockDiagram | None:
        """The largest that fits between `top` and `height`, in one line unless it `wraps`."""
        room = width - 2 * MARGIN
        least = sum(max(self.label_widths[p] for p in column) + 10 for column in self.columns)
        if least > room and not wraps:
            return None
        for size in sizes:
            solids = self.contents.solids(size)
            if sum(widths := self._widths(solids)) <= room or wraps:
                diagram = self._placed(solids, widths, width, top)
                if diagram.height <= height:
                    return diagram
        return None

    def _breaks(self, widths: list[float], room: float) -> Iterator[range]:
        """Lines of about equal length, which end where few results have to go on to the next."""
        columns, start = self.arrangement.columns, 0
        crossing = [set[Part]() for _ in range(len(widths) + 1)]
        for source, reader, _ in self.arrangement.edges:
            for column in range(columns[source], columns[reader]):
                crossing[column + 1].add(source)
        while sum(widths[start:]) > room and start < len(widths) - 1:
            even = sum(widths[start:]) / ceil(sum(widths[start:]) / room)
            ends = enumerate(accumulate(widths[start:-1]), start + 1)
            costs = [
                (abs(x - even) + 150 * min(len(crossing[n]), 3), n) for n, x in ends if x <= room
            ]
            stop = min(costs, default=(0, start + 1))[1]
            yield range(start, stop)
            start = stop
        yield range(start, len(widths))

    def _passes_over(self, edge: Edge) -> list[Part]:
        """The parts that stand in the way of a straight arrow."""
        columns, rows = self.arrangement.columns, self.arrangement.rows
        between = self.columns[columns[edge.source] + 1 : columns[edge.reader]]
        return [part for column in between for part in column if rows[part] == rows[edge.source]]

    def _rise(self, edge: Edge) -> float:
        return min(14 + 5 * len(passed), 50) if (passed := self._passes_over(edge)) else 0

    def _placed(
        self, solids: dict[Part, Solid], widths: list[float], width: float, y: float
    ) -> BlockDiagram:
        diagram, room = BlockDiagram(width), width - 2 * MARGIN
        breaks = list(self._breaks(widths, room))
        bounds: dict[int, Bounds] = {}
        gutters = []
        for number, columns in enumerate(breaks):
            spare = room - sum(widths[n] for n in columns)
            extra = min(spare / len(columns), 70)
            x = MARGIN + (spare - extra * len(columns)) / 2
            for n in columns:
                bounds[n] = Bounds(x, x + widths[n] + extra, number)
                x = bounds[n].right
            y = self._brackets(diagram, columns, bounds, y)
            y = self._line(diagram, solids, columns, bounds, y)
            gutters.append(y + _GUTTER / 2)
            y += _GUTTER
        diagram.height = y - _GUTTER
        for edge in self.arrangement.edges:
            diagram.arrow(edge, self._route(diagram, edge, bounds, gutters))
        return diagram

    def _brackets(
        self, diagram: BlockDiagram, columns: range, bounds: dict[int, Bounds], y: float
    ) -> float:
        """Over the parts that an opened one has become. Returns the height below them."""
        spans = [
            (opened, own)
            for opened in self.contents.opened
            if (own := [n for p in opened.inside if (n := self.arrangement.columns[p]) in columns])
        ]
        tiers: list[set[int]] = []
        placed = []
        for opened, own in spans:  # inner ones come first, and go lowest
            span = set(range(min(own), max(own) + 1))
            tier = max((n + 1 for n, used in enumerate(tiers) if used & span), default=0)
            if tier == len(tiers):
                tiers.append(set())
            tiers[tier] |= span
            placed.append((opened, bounds[min(own)].left + 4, bounds[max(own)].right - 4, tier))
        for opened, left, right, tier in placed:
            top = y + (len(tiers) - 1 - tier) * BRACKET
            corners = (left, top + 23), (left, top + 17), (right, top + 17), (right, top + 23)
            diagram.lines.append(line("bracket", list(corners)))
            title = name(opened.part)
            if lettering.width(title, DETAIL_SIZE + 1, True) < right - left + 6:
                string = title, round((left + right) / 2), round(top + 12)
                diagram.texts.append(Text([string], DETAIL_SIZE + 1, "muted", True, fitted=True))
            diagram.brackets.append((opened, (left, top, right, top + BRACKET)))
        return y + len(tiers) * BRACKET + 6 * bool(tiers)

    def _line(
        self,
        diagram: BlockDiagram,
        solids: dict[Part, Solid],
        columns: range,
        bounds: dict[int, Bounds],
        top: float,
    ) -> float:
        """Row by row. A row may reach up beside those above, but stays under their arrows."""
        arrangement, parts = self.arrangement, [part for n in columns for part in self.columns[n]]
        pitch = min(_DEPTH_OF_A_U / (max(arrangement.rows.values()) or 1), 90)
        floors, axis = dict.fromkeys(columns, top), -inf
        for row in sorted({arrangement.rows[part] for part in parts}):
            own = [part for part in parts if arrangement.rows[part] == row]
            edges = [
                e
                for e in arrangement.edges
                if e.source in own and arrangement.columns[e.reader] in columns
            ]
            above = max(-solids[part].top for part in own) + max(map(self._rise, edges), default=0)
            used = {arrangement.columns[part] for part in own}
            for edge in edges:
                used.update(
                    range(arrangement.columns[edge.source], arrangement.columns[edge.reader])
                )
            axis = max(axis + max(above + 16, pitch), *(floors[n] + above for n in used))
            below = max(solids[part].bottom for part in own)
            spans = {part: bounds[arrangement.columns[part]][:2] for part in own}
            labels = {
                part: label_lines(self.contents.labels[part], right - left - 12, self.has_fields)
                for part, (left, right) in spans.items()
            }
            count = max(map(len, labels.values()))
            for part, (left, right) in spans.items():
                solid = diagram.solids[part] = solids[part].moved((left + right) / 2, axis)
                lines, y = labels[part], axis + below + 12
                if not self.has_one_row:  # near its own solid, or it would seem the next row's
                    y = min(axis + below, solid.bottom + 12) + 4
                if self.has_fields:  # they line up
                    lines = [*lines[:-1], *[("", "")] * (count - len(lines)), lines[-1]]
                diagram.label(part, lines, (left + right) / 2, y)
                foot = y + len(lines) * LINE + 2
                floors[arrangement.columns[part]] = foot + 8
                diagram.boxes[part] = left + 4, solid.top, right - 4, foot
        return max(floors.values()) - 8

    def _route(
        self,
        diagram: BlockDiagram,
        edge: Edge,
        bounds: dict[int, Bounds],
        gutters: list[float],
    ) -> list[Point]:
        """Arrows turn between columns and between lines, where there is no label."""
        source, reader = diagram.solids[edge.source], diagram.solids[edge.reader]
        (x0, y0), (x1, y1) = (
            (source.right + 4, source.middle[1]),
            (reader.left - 4, reader.middle[1]),
        )
        _, out, first = bounds[self.arrangement.columns[edge.source]]
        into, _, last = bounds[self.arrangement.columns[edge.reader]]
        if first != last:
            shift = 4 * edge.is_skip
            down, back = gutters[first] + shift, gutters[last - 1] + shift
            margin = [(MARGIN / 2, down), (MARGIN / 2, back)] if last > first + 1 else []
            corners = [(out, y0), (out, down), *margin, (into - 6, back), (into - 6, y1)]
            return rounded([(x0, y0), *corners, (x1, y1)])
        if passed := self._passes_over(edge):
            start = source.right - 4, source.top - 3
            peak = min(start[1], *(diagram.solids[part].top for part in passed)) - self._rise(edge)
            if abs(y1 - y0) < 1:
                end = reader.middle[0], reader.top - 3
                return curve(start, end, min(peak + 4 - (start[1] + end[1]) / 2, -8))
            corners = [(out, y0), (out, peak + 6), (into, peak + 6), (into, y1)]
            return rounded([(x0, y0), *corners, (x1, y1)])
        if abs(y1 - y0) < 1:
            return [(x0, y0), (x1, y0)]
        return rounded([(x0, y0), (into - 2, y0), (into - 2, y1), (x1, y1)])
