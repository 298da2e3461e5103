"""How many paths lead from each input cell to a layer's cells: coverage through a whole network."""

from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats, unravel
from kernelwalk.figures import lettering
from kernelwalk.figures.grid_spec import SMALLEST_TEXT
from kernelwalk.figures.lettering import INPUT as BLUE
from kernelwalk.figures.lettering import KERNEL, OUTPUT, PLAIN
from kernelwalk.figures.scene import Backdrop, Item, Mark, Overlay, Scene, Text
from kernelwalk.figures.views.network.field import traced
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.figures.views.network.plane import Plane, rectangle, shaded, target
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.ops.interpolation import resized
from kernelwalk.networks.paths import Counts, Paths

_MARGIN, _GAP, _TITLE, _PROFILE, _LINE = 12, 36, 44, 44, 17
_LARGEST_CELL, _ALWAYS_WHOLE, _MOST_BARS = 48, 24, 170
_FAINTEST = 0.13
"""One path among millions still has to look different from none."""
_MOST_STEPS, _MOST_PIXELS = 36, 640


def _number(count: float) -> str:
    return f"{count:,.0f}" if count < 1e9 and not count % 1 else lettering.format_cell(count)


def _paths(count: float) -> str:
    return f"{_number(count)} path{'' if count == 1 else 's'}"


def _flat(counts: Floats) -> Floats:
    """As rows and columns. A volume is summed over its depth."""
    return counts.sum(axis=0) if counts.ndim == 3 else np.atleast_2d(counts)


def _place(cell: Sizes) -> str:
    return f"({', '.join(str(at + 1) for at in cell)})" if cell[1:] else str(cell[0] + 1)


def _painted(plane: Plane, counts: Floats, role: str) -> list[Item]:
    """Shades, numbers where they fit, and beneath them the total of each column as a bar."""
    values = _flat(counts)
    size = min(plane.height / plane.rows * 0.6, 15)
    texts = (
        {n: _number(n) for n in np.unique(values).tolist() if n} if size >= SMALLEST_TEXT else {}
    )
    widest = max(map(lettering.width, texts.values()), default=1)
    size = round(min(size, (plane.width / plane.cols - 6) / widest), 1)
    has_numbers = size >= SMALLEST_TEXT
    tones = np.where(values, _FAINTEST + (1 - _FAINTEST) * abs(values) / (values.max() or 1), 0)
    for dim, side in enumerate(values.shape):  # picking every nth cell could miss a whole pattern
        tones = resized(tones, dim, _MOST_PIXELS) if side > _MOST_PIXELS else tones
    bitmap = shaded(tones[None], role, 1.7 if has_numbers or role == "output" else 1)[0]
    assert bitmap.palette is not None
    palette = np.vstack([np.zeros((1, 4), np.uint8), bitmap.palette[1:]])  # none is no ink at all
    items: list[Item] = [plane.picture(bitmap._replace(palette=palette))]
    if has_numbers:
        middles = ((r, c, *plane.corner(r + 0.5, c + 0.5)) for r, c in np.argwhere(values).tolist())
        strings = [(texts[values[r, c]], round(x), round(y + size / 3)) for r, c, x, y in middles]
        items.append(Text(strings, size))
    return [*items, _profile(plane, values.sum(axis=0), role)]


def _profile(plane: Plane, totals: Floats, role: str) -> Mark:
    starts = np.unique(np.linspace(0, len(totals), _MOST_BARS, endpoint=False).astype(int))
    heights = np.maximum.reduceat(totals, starts) * (_PROFILE - 8) / (totals.max() or 1)
    edges = [plane.corner(0, col)[0] for col in (*starts.tolist(), len(totals))]
    base, inset = plane.y + plane.height + _PROFILE, 1 if edges[1] - edges[0] >= 7 else 0
    bars = zip(edges, edges[1:], heights.tolist(), strict=False)
    return Mark(
        f"{role}-bar",
        tuple(rectangle(a + inset, base - max(h, 0.7), b - inset, base) for a, b, h in bars if h),
    )


def _planes(shapes: list[Sizes], width: int) -> list[Plane]:
    """Side by side, or on a narrow page and for long rows one above the other."""
    stacked = width < 560 or len(shapes[0]) == 1
    room = width - 2 * _MARGIN if stacked else (width - 2 * _MARGIN - _GAP) / 2
    planes, y = [], float(_MARGIN + _TITLE)
    for n, shape in enumerate(shapes):
        rows, cols = (1, *shape)[-2:]
        cell = min(room / cols, 340 / rows, _LARGEST_CELL)
        size = max(cell * cols, 12), max(cell * rows, 26)
        left = _MARGIN if stacked else _MARGIN + n * (room + _GAP)
        planes.append(Plane(round(left + (room - size[0]) / 2), y, *size, rows, cols))
        y += round(size[1] + _PROFILE + _TITLE + 14) if stacked else 0
    return planes


class _Coverage:
    def __init__(self, network: Analysis, last: int, width: int) -> None:
        self.paths, self.width = Paths(network, last), width
        self.name = "input" if last == INPUT else lettering.printable(network.nodes[last].name)
        self.inputs, self.outputs = self.paths.sides(INPUT), self.paths.sides(last)
        limits.CELLS.check(
            max(prod(self.inputs), prod(self.outputs)), "input", "Use a smaller one."
        )
        self.middle = tuple(side // 2 for side in self.outputs)
        fields = [network.field(last, axis) for axis in range(len(self.inputs))]
        # A small field would be lost in a large input, so the figure then follows it.
        self.shown = tuple(
            side if side <= max(_ALWAYS_WHOLE, 2 * field) else max(field + 2, 9)
            for side, field in zip(self.inputs, fields, strict=True)
        )
        self.before, self.after = _planes([self.shown, self.outputs], width)
        self.whole = [range(side) for side in self.outputs]
        everywhere = Counts((0,) * len(self.inputs), np.ones(self.inputs))
        self.totals = self.paths.starting_at(everywhere).within(self.whole)

    @cached_property
    def _painted_totals(self) -> list[Item]:
        return _painted(self.after, self.totals, "output")

    def cell_of(self, flat: int, sides: Sizes) -> Sizes:
        """In a volume, the cells to point at are those of the middle slice."""
        return (*(side // 2 for side in sides[:-2]), *unravel(flat, sides[-2:]))

    def _title(self, plane: Plane, name: str, size: str, detail: str, ink: str) -> list[Item]:
        room = self.width - 2 * _MARGIN if self.before.y != self.after.y else self.width / 2 - _GAP
        x, name = round(plane.x + plane.width / 2), lettering.shortened(name, 15, room - 100)
        title = f"{name} {lettering.MUTED}{size}"
        return [
            Text([(title, x, plane.y - 27)], 15, ink, True, fitted=True),
            Text(
                [(lettering.shortened(detail, 13, room), x, plane.y - 9)], 13, "muted", fitted=True
            ),
        ]

    def _overlay(
        self, before: Floats, after: list[Item], details: tuple[str, str], ring: Mark, caption: str
    ) -> Overlay:
        items = [*_painted(self.before, before, "input"), *after]
        items += self._title(self.before, "Input", times(self.inputs), details[0], "input")
        items += self._title(self.after, self.name, times(self.outputs), details[1], "output")
        return Overlay(items, [ring], caption)

    def to(self, flat: int) -> Overlay:
        cell = self.cell_of(flat, self.outputs)
        counts = self.paths.to(cell)
        box = []
        for cells, side, shown in zip(counts.box, self.inputs, self.shown, strict=True):
            start = min(max((cells.start + cells.stop - shown) // 2, 0), side - shown)
            box.append(range(start, start + shown))
        detail = "paths from each cell to the marked one"
        if self.shown != self.inputs:
            corners = (_place(tuple(cells[end] for cells in box)) for end in (0, -1))
            detail = f"paths from cells {' to '.join(corners)}"
        subject, values = f"{OUTPUT}Cell {_place(cell)} of {self.name}{PLAIN}", counts.values
        caption = f"No path reaches {subject}: it sees only padding, or a gap between stamps"
        if reached := int(np.count_nonzero(values)):
            caption = f"{subject} is reached by {KERNEL}{_paths(values.sum())}{PLAIN}, from "
            caption += f"{BLUE}{reached:,} of the " if reached < values.size else BLUE
            caption += f"{times(values.shape)} input cells" if values.size > 1 else "1 input cell"
        ring = Mark("kernel-ring", (self.after.cell(flat),))
        details = detail, "all paths that reach each cell"
        return self._overlay(counts.within(box), self._painted_totals, details, ring, caption)

    def starting_at(self, flat: int) -> Overlay:
        cell = self.cell_of(flat, self.inputs)
        source = Counts(cell, np.ones((1,) * len(cell)))
        counts = self.paths.starting_at(source).within(self.whole)
        caption = (
            f"{BLUE}Input cell {_place(cell)}{PLAIN} starts {KERNEL}{_paths(counts.sum())}{PLAIN}, "
            f"to {OUTPUT}{np.count_nonzero(counts):,} of the {counts.size:,}{PLAIN} "
            f"cells of {self.name}"
        )
        ring = Mark("kernel-ring", (self.before.cell(flat),))
        details = "one cell", "paths from the marked cell to each"
        before = source.within([range(side) for side in self.inputs])
        return self._overlay(before, _painted(self.after, counts, "output"), details, ring, caption)


def _tour(rows: int, cols: int) -> list[int]:
    """A few neighbours in the middle, which show any pattern, and then the way to a corner."""
    row, col = rows // 2, cols // 2
    near = [(row, col), (row, col + 1), (row + 1, col + 1), (row + 1, col)]
    away = [(row * n // 6, col * n // 6) for n in reversed(range(6))]
    return list(dict.fromkeys(r * cols + c for r, c in near + away if r < rows and c < cols))


def coverage_scene(spec: NetworkFigureSpec, network: Analysis) -> Scene:
    view = _Coverage(network, traced(spec, network)[0], spec.layout_width)
    before, after, width = view.before, view.after, view.width
    note = "Counted with one channel and all weights 1. Bars are the columns' totals."
    if len(view.inputs) == 3:
        note += " Depth is summed, and the marked cell lies in the middle slice."
    if (view.totals % 1).any() or (view.paths.to(view.middle).values % 1).any():
        note += " An interpolation shares a path among the cells that it reads."
    lines = lettering.wrap(note, 13, width - 2 * _MARGIN)
    top = round(max(plane.y + plane.height for plane in (before, after)) + _PROFILE + 24)
    notes = [(line, width // 2, top + n * _LINE) for n, line in enumerate(lines)]
    targets = [target(view.name, [after], None)]
    if view.shown == view.inputs:
        targets.append(target("input", [before], view.starting_at))
    tour, steps = _tour(after.rows, after.cols), after.rows * after.cols
    least, most = view.totals.min(), view.totals.max()
    total = _paths(most) if least == most else f"{_number(least)} to {_paths(most)}"
    description = (
        f"The number of paths from each cell of an input of {times(view.inputs)} to one cell of "
        f"{view.name}, which is {times(view.outputs)}. Each of its cells is reached by {total}."
    )

    def check_whole() -> None:
        before, overlays = view.paths.work, sum(each.cells for each in targets)
        view.paths.to(view.middle)
        drawn = 150_000 + 100 * (prod(view.shown) + prod(view.outputs))
        limits.PATH_WORK.check((view.paths.work - before + drawn) * overlays, "layer")

    scene = Scene(
        width,
        top + (len(lines) - 1) * _LINE + _MARGIN,
        description,
        lambda: Backdrop(
            [Mark("blank", (before.outline, after.outline))],
            [before.gaps(), after.gaps(), Text(notes, 13, "muted", fitted=True)],
        ),
        steps,
        view.to,
        tour[0],
        targets,
        check_whole=check_whole,
    )
    return replace(scene, tour=tour) if steps > _MOST_STEPS else scene
