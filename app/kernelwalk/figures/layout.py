"""Rows and columns of titled grids, at the largest cell size that fits the page."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import LEGIBLE, GridSpec
from kernelwalk.figures.painting import paint
from kernelwalk.figures.scene import Backdrop, Item, Mark, Point, Text

FULL_WIDTH, NARROWEST = 720, 320
TITLE = 24
"""The height of a title's line."""
_MARGIN, _TITLE_SIZE, _NOTE_SIZE, _NOTE_LINE = 12, 15, 13, 17
_SCALES = [*range(56, 13, -2), *range(13, 5, -1), *(5.5 * 0.93**n for n in range(160))]
_STAR = tuple(
    (round(r * math.sin(n * math.pi / 5), 1), round(-r * math.cos(n * math.pi / 5), 1))
    for n, r in enumerate((6, 2.5) * 5)
)


@dataclass
class Sheet:
    """A finished layout."""

    width: int
    height: int
    grids: dict[str, Grid] = field(default_factory=dict)
    signs: dict[str, Point] = field(default_factory=dict)
    """The centre of each, by its word."""
    beneath: list[Item] = field(default_factory=list)
    decorations: list[Item] = field(default_factory=list)

    def backdrop(self) -> Backdrop:
        backdrop = Backdrop([*self.beneath], [])
        for grid in self.grids.values():
            paint(grid, backdrop)
        backdrop.over.extend(self.decorations)
        return backdrop


class LayoutBox(Protocol):
    def size(self, scale: float) -> Point: ...

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None: ...


@dataclass
class Panel:
    """A grid with its name and size."""

    grid: GridSpec
    name: str = ""
    detail: str = ""
    across: int = 1
    """Planes side by side."""
    title_below: bool = False
    align: float = 0
    ink: str = ""
    """Of the name, if not the grid's own."""

    def __post_init__(self) -> None:
        self._sizes: dict[float, Point] = {}
        self._name_width = lettering.width(self.name, _TITLE_SIZE, bold=True)
        self._title_width = self._name_width + 7 + lettering.width(self.detail, _TITLE_SIZE - 1)

    def size(self, scale: float) -> Point:
        if scale not in self._sizes:  # every arrangement that holds the panel asks again
            width, height = self.grid.extent(scale, self.across)
            titled = max(width, self._title_width), height + TITLE
            self._sizes[scale] = titled if self.name else (width, height)
        return self._sizes[scale]

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        width, height = self.grid.extent(scale, self.across)
        room = self.size(scale)[0]
        top = y + TITLE if self.name and not self.title_below else y
        placed = Grid(self.grid, x + (room - width) * self.align, top, scale, self.across)
        sheet.grids[self.grid.name] = placed
        if not self.name:
            return
        left = round(x + 1 + (room - self._title_width) * self.align)
        baseline = round(top + height + 20 if self.title_below else y + 16)
        name, ink = self.name.removesuffix("ᵀ"), self.ink or self.grid.role
        detail = [(self.detail, round(left + self._name_width + 7), baseline)]
        sheet.decorations += [
            Text([(name, left, baseline)], _TITLE_SIZE, ink, True, "start", True),
            Text(detail, _TITLE_SIZE - 1, "muted", False, "start", True),
        ]
        if name != self.name:  # the font has no raised T
            at = round(left + lettering.width(name, _TITLE_SIZE, bold=True) + 1)
            sheet.decorations.append(Text([("T", at, baseline - 5)], 10, ink, True, "start"))


@dataclass
class Sign:
    """An operator between panels, with an optional word above it."""

    text: str
    word: str = ""

    def size(self, scale: float) -> Point:
        return max(14, lettering.width(self.word, 13)), TITLE + 20

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        sheet.signs[self.word] = x, y = round(x + self.size(scale)[0] / 2), round(y + TITLE + 10)
        star, text = Mark("sign", (_STAR,), [(x, y)]), Text([(self.text, x, y + 6)], 20, "muted")
        sheet.decorations.append(star if self.text == "⋆" else text)
        if self.word:
            sheet.decorations.append(Text([(self.word, x, y - 12)], 13, "muted"))


@dataclass
class Space:
    """Room that grows with the cells, or that mirrors another box to keep its neighbour central."""

    cells: float = 0
    like: LayoutBox | None = None

    def size(self, scale: float) -> Point:
        return (self.like.size(scale)[0], 0) if self.like else (0, max(self.cells * scale, 20))

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        pass


@dataclass
class Crown:
    """A box above a wider one, with room at its sides for the beams that join their top corners."""

    box: LayoutBox
    gap: LayoutBox
    base: LayoutBox

    def size(self, scale: float) -> Point:
        width, height = self.box.size(scale)
        spread = max(self.base.size(scale)[0] - width, 0)
        share = (height - TITLE) / (height - TITLE + self.gap.size(scale)[1])
        return width + spread * share, height

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        self.box.place(x + (self.size(scale)[0] - self.box.size(scale)[0]) / 2, y, scale, sheet)


@dataclass
class Apart:
    """Two boxes that stand at the two ends of a third, or side by side if that is wider."""

    left: LayoutBox
    right: LayoutBox
    base: LayoutBox

    def size(self, scale: float) -> Point:
        left, right = self.left.size(scale), self.right.size(scale)
        return max(left[0] + 14 + right[0], self.base.size(scale)[0]), max(left[1], right[1])

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        width, height = self.size(scale)
        right_width, right_height = self.right.size(scale)
        self.left.place(x, y, scale, sheet)
        self.right.place(x + width - right_width, y + height - right_height, scale, sheet)


class Row:
    along = 0

    def __init__(self, *boxes: LayoutBox | None, gap: float = 12, align: float = 0.5) -> None:
        self.boxes = [box for box in boxes if box is not None]
        self.gap, self.align = gap, align

    def size(self, scale: float) -> Point:
        sizes = [box.size(scale) for box in self.boxes]
        length = sum([size[self.along] + self.gap for size in sizes]) - self.gap
        breadth = max([size[1 - self.along] for size in sizes])
        return (breadth, length) if self.along else (length, breadth)

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        sizes = [box.size(scale) for box in self.boxes]
        breadth = max([size[1 - self.along] for size in sizes])
        for box, (width, height) in zip(self.boxes, sizes, strict=True):
            if self.along:
                box.place(x + (breadth - width) * self.align, y, scale, sheet)
                y += height + self.gap
            else:
                box.place(x, y + (breadth - height) * self.align, scale, sheet)
                x += width + self.gap


class Column(Row):
    along = 1


def _best(arrangements: Sequence[LayoutBox], room: Point, largest: int) -> tuple[LayoutBox, float]:
    """The arrangement that allows the largest cells, and their size; 0 if none fits.

    Earlier arrangements are preferred: a later one has to give clearly larger cells.
    """

    def fits(box: LayoutBox, scale: float) -> bool:
        needed = box.size(scale)
        return needed[0] <= room[0] and needed[1] <= room[1]

    best, scale, first = arrangements[0], 0.0, _SCALES.index(largest)
    for box in arrangements:
        if scale < 28 and fits(box, max(scale * 1.15, _SCALES[-1])):
            best, scale = box, _SCALES[bisect_left(_SCALES, True, first, key=partial(fits, box))]
    return best, scale


class Layout(NamedTuple):
    """The chosen arrangement and the size of its cells, with nothing placed yet."""

    box: LayoutBox
    scale: float
    width: int
    note: list[str]

    def place(self) -> Sheet:
        (width, height), lines = self.box.size(self.scale), self.note
        needed = max(width, *(lettering.width(line, _NOTE_SIZE) for line in lines), 440)
        page = self.width if self.width < FULL_WIDTH else math.ceil(needed + 2 * _MARGIN)
        footer = len(lines) * _NOTE_LINE + 8 if lines else 0
        sheet = Sheet(max(page, math.ceil(width)), round(height + footer + 2 * _MARGIN))
        self.box.place((sheet.width - width) / 2, _MARGIN, self.scale, sheet)
        top = sheet.height - _MARGIN - len(lines) * _NOTE_LINE + _NOTE_SIZE
        notes = [(line, sheet.width // 2, top + n * _NOTE_LINE) for n, line in enumerate(lines)]
        sheet.decorations.append(Text(notes, _NOTE_SIZE, "muted", fitted=True))
        return sheet


def fit(boxes: Iterable[LayoutBox], width: int, note: str = "", largest: int = 56) -> Layout:
    """The best of some arrangements, with a note beneath it."""
    arrangements, room = list(boxes), width - 2 * _MARGIN
    lines = lettering.wrap(note, _NOTE_SIZE, room) if note else []
    footer = len(lines) * _NOTE_LINE + 8 if lines else 0
    tallest = min(480.0, width + 60) - 2 * _MARGIN - min(footer, 2 * _NOTE_LINE)
    best, scale = _best(arrangements, (room, tallest), largest)
    # Where titles and kernels take most of the height, a little more of it helps a lot.
    while scale < LEGIBLE and tallest < 4000:
        tallest *= 1.3
        taller = _best(arrangements, (room, tallest), largest)
        if taller[1] < 1.7 * scale:
            break
        best, scale = taller
    if not scale:  # titles alone are wider than the page, which then has to grow
        best, scale = min(arrangements, key=lambda box: box.size(0.1)[0]), 0.1
    return Layout(best, scale, width, lines)
