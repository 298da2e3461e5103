"""Where the rows of a network's figure go, with their labels and their skips."""

from fractions import Fraction
from itertools import pairwise

from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Backdrop, Item, Mark, Point, Text
from kernelwalk.figures.views.network.cell_row import CellRow
from kernelwalk.figures.views.network.rows import LayerRow
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.trace import Tracer

_MARGIN, _HEADER, _NOTE_SIZE, _NOTE_LINE = 10, 28, 13, 17
_ROWS_HEIGHT, _WIDEST_CELL, _TWO_LINES = 430, 44, 33
_LANE, _MOST_LANES = 6, 5


def _shortened(text: str, size: float, room: float, bold: bool = False) -> str:
    """Cut in the middle: names such as layer3.4.conv2 differ at their ends."""
    text = lettering.printable(text)
    if text.count(".") > 2 and lettering.width(text, size, bold) > room:
        text = f"…{text.partition('.')[2]}"  # most rows share a long path's first part
    kept = len(text)
    short = text
    while kept > 1 and lettering.width(short, size, bold) > room:
        kept -= 1
        short = f"{text[: kept - kept // 2]}…{text[len(text) - kept // 2 :]}"
    return short


def _described(row: LayerRow, size: float, room: float) -> str:
    """As many of the label's details as there is room for."""
    details, more = row.label.split(", "), f" (+{row.folded})" * bool(row.folded)
    while len(details) > 1 and lettering.width(", ".join(details) + more, size) > room:
        details.pop()
    return _shortened(", ".join(details) + more, size, room)


def _number(value: int) -> str:
    return f"{value:,}" if value < 10**6 else lettering.format_cell(float(value))


class Diagram:
    """A cell is as wide as its layer's jump, so it stands about where it looks in the input."""

    def __init__(
        self, tracer: Tracer, rows: list[LayerRow], shown: dict[int, range], width: int, note: str
    ) -> None:
        self.rows, self.width = rows, width
        self._narrow = width < 520
        self.pitch = min(max(_ROWS_HEIGHT // len(rows), 23), 56 if self._narrow else 84)
        self._size = 14 if self.pitch >= _TWO_LINES and not self._narrow else 12.5
        fields = [tracer.network.field(row.node, tracer.axis) for row in rows]
        self._columns = {
            "cells": [_number(tracer.side(row.node)) for row in rows],
            "field": [_number(field) for field in fields],
        }
        self._lanes = self._assign_lanes()
        lanes = max(self._lanes.values(), default=-1) + 1
        self._lane_left = self._column_edges()[0] - (lanes * _LANE + 10) * bool(lanes)
        self._fit_labels()
        cropped = any(len(cells) < tracer.side(index) for index, cells in shown.items())
        left = _MARGIN + self._label_width + 10 + 16 * cropped
        self._place(tracer, shown, left, self._lane_left - 6 - 14 * cropped - left)
        self._notes = lettering.wrap(note, _NOTE_SIZE, width - 2 * _MARGIN)
        self._notes_top = self.cell_rows[rows[-1].node].bottom + 30
        self.height = self._notes_top + (len(self._notes) - 1) * _NOTE_LINE + _MARGIN

    def _column_edges(self) -> list[float]:
        """The left of the first column of numbers, and then the right of each."""
        edges: list[float] = [self.width - _MARGIN]
        for title, numbers in reversed(self._columns.items()):
            widest = max(lettering.width(text, self._size) for text in (title, *numbers))
            edges.insert(0, round(edges[0] - widest - (6 if self._narrow else 12)))
        return edges

    def _assign_lanes(self) -> dict[tuple[int, int], int]:
        """Short skips go innermost, so that nested ones do not cross."""
        skips = [(source, row.node) for row in self.rows for source in row.skips]
        lanes: dict[tuple[int, int], int] = {}
        for start, end in sorted(skips, key=lambda skip: skip[1] - skip[0]):
            taken = [lane for (a, b), lane in lanes.items() if a < end and start < b]
            lanes[start, end] = min(max(taken, default=-1) + 1, _MOST_LANES - 1)
        return lanes

    def _fit_labels(self) -> None:
        most = self.width * (0.27 if self.pitch >= _TWO_LINES or self._narrow else 0.31)
        small = self._size - 1.5
        names = max(lettering.width(row.name, self._size, True) for row in self.rows)
        labels = max(lettering.width(_described(row, small, most), small) for row in self.rows)
        if self.pitch >= _TWO_LINES:
            self._label_left = 0.0
            self._name_width = self._label_width = min(max(names, labels), most)
        else:
            self._name_width = min(names, most if self._narrow else most / 2)
            self._label_left = self._name_width + 8
            self._label_width = min(self._label_left + labels, most)
            if self._narrow:
                self._label_width = self._name_width

    def _place(self, tracer: Tracer, shown: dict[int, range], left: float, room: float) -> None:
        extents = {}
        for index, cells in shown.items():
            jump = Fraction(1) if index == INPUT else tracer.network.nodes[index].jump[tracer.axis]
            extents[index] = (len(cells) - 1) * jump + min(jump, Fraction(len(shown[INPUT])))
        widest, height = max(extents.values()), min(max(self.pitch * 2 // 5, 10), 26)
        used = min(room, _WIDEST_CELL * max(map(len, shown.values())))
        self.cell_rows: dict[int, CellRow] = {}
        for n, row in enumerate(self.rows):
            cells, top = shown[row.node], _HEADER + n * self.pitch
            # However far the jumps differ, a row stays wide enough to point at.
            width = max(used * float(extents[row.node] / widest), min(len(cells) * 6, 24))
            at = left + (room - width) / 2
            self.cell_rows[row.node] = CellRow(cells, tracer.side(row.node), at, top, width, height)

    def _middle(self, index: int) -> int:
        return self.cell_rows[index].top + self.cell_rows[index].height // 2

    def skip(self, source: int, index: int) -> list[tuple[Point, Point]]:
        """An arrow beside the rows, as lines."""
        x, top, end = self._lane_left, self._middle(source) + 2, self._middle(index) - 2
        lane = x + 8 + self._lanes[source, index] * _LANE
        path = [(x, top), (lane - 3, top), (lane - 1, top + 1), (lane, top + 3)]
        path += [(lane, end - 3), (lane - 1, end - 1), (lane - 3, end), (x, end)]
        head = [((x + 3, end + dy), (x, end)) for dy in (-2.5, 2.5)]
        return [*pairwise(path), *head]

    def _labels(self) -> list[Item]:
        size, small, stacked = self._size, self._size - 1.5, self.pitch >= _TWO_LINES
        names: list[tuple[str, float, float]] = []
        labels, room = [], self._label_width - self._label_left
        for row in self.rows:
            y = self._middle(row.node) + 4
            name = _shortened(row.name, size, self._name_width + 0.1, True)
            ink = {INPUT: lettering.INPUT, self.rows[-1].node: lettering.OUTPUT}.get(row.node, "")
            names.append((ink + name, _MARGIN, y - 7 * (stacked and bool(row.label))))
            if room > 20:
                left = round(_MARGIN + self._label_left)
                labels.append((_described(row, small, room + 0.1), left, y + 7 * stacked))
        items: list[Item] = [
            Text(names, size, "text", True, "start", True),
            Text(labels, small, "muted", False, "start", True),
        ]
        columns = zip(
            self._columns.items(), self._column_edges()[1:], ("muted", "text"), strict=True
        )
        for (title, numbers), x, ink in columns:
            ys = [self._middle(row.node) + 4 for row in self.rows]
            strings = [(text, x, y) for text, y in zip(numbers, ys, strict=True)]
            items.append(Text([(title, x, _HEADER - 10)], small, "muted", anchor="end"))
            items.append(Text(strings, size, ink, anchor="end"))
        notes = [
            (line, self.width // 2, self._notes_top + n * _NOTE_LINE)
            for n, line in enumerate(self._notes)
        ]
        return [*items, Text(notes, _NOTE_SIZE, "muted", fitted=True)]

    def backdrop(self) -> Backdrop:
        under: list[Item] = []
        for index, cell_row in self.cell_rows.items():
            under += cell_row.at_rest("output" if index == self.rows[-1].node else "input")
        arrows = tuple(line for skip in self._lanes for line in self.skip(*skip))
        return Backdrop([*under, Mark("rule", arrows)], self._labels())
