"""Rows and columns of titled grids, at the largest cell size that fits the page."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import LEGIBLE, GridSpec
from kernelwalk.figures.painting import paint
from kernelwalk.figures.scene import Backdrop, Item, Mark, Point, Text

FULL_WIDTH, NARROWEST = 720, 320
_STAGE, _FOR_DIGITS = 428, 52
"""The height of the stage on a small laptop, and how much more is worth having digits."""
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
    anchors: dict[str, Point] = field(default_factory=dict)
    """Where other boxes went, such as a sign's centre by its word."""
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


def title_width(name: str, detail: str) -> float:
    return lettering.width(name, _TITLE_SIZE, True) + 7 + lettering.width(detail, _TITLE_SIZE - 1)


def title(name: str, detail: str, ink: str, left: float, baseline: float) -> list[Item]:
    """A name in its colour, and then its size."""
    left, bare = round(left), name.removesuffix("ᵀ")
    after = round(left + title_width(name, ""))
    items: list[Item] = [
        Text([(bare, left, baseline)], _TITLE_SIZE, ink, True, "start", True),
        Text([(detail, after, baseline)], _TITLE_SIZE - 1, "muted", False, "start", True),
    ]
    if bare != name:  # the font has no raised T
        at = round(left + lettering.width(bare, _TITLE_SIZE, bold=True) + 1)
        items.append(Text([("T", at, baseline - 5)], 11, ink, True, "start"))
    return items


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
    by_column: bool = False
    """Whether planes go down first, and then across."""

    def __post_init__(self) -> None:
        self._sizes: dict[float, Point] = {}
        self._title_width = title_width(self.name, self.detail)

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
        placed = Grid(
            self.grid, x + (room - width) * self.align, top, scale, self.across, self.by_column
        )
        sheet.grids[self.grid.name] = placed
        if not self.name:
            return
        left = round(x + 1 + (room - self._title_width) * self.align)
        baseline = round(top + height + 20 if self.title_below else y + 16)
        sheet.decorations += title(
            self.name, self.detail, self.ink or self.grid.role, left, baseline
        )


@dataclass
class Sign:
    """An operator between panels, with an optional word above it."""

    text: str
    word: str = ""
    under: str = ""
    """The longest text that a step writes beneath it."""

    def size(self, scale: float) -> Point:
        width = max(14, lettering.width(self.word, 13), lettering.width(self.under, 15, True))
        return width, TITLE + (40 if self.under else 20)

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        sheet.anchors[self.word] = x, y = round(x + self.size(scale)[0] / 2), round(y + TITLE + 10)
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
        widths, heights = zip(*[box.size(scale) for box in self.boxes], strict=True)
        gaps = self.gap * (len(widths) - 1)
        if self.along:
            return max(widths), sum(heights) + gaps
        return sum(widths) + gaps, max(heights)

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


class FigurePage(NamedTuple):
    width: int
    aspect: float | None = None
    captioned: bool = False

    @property
    def narrow(self) -> bool:
        return self.width < 500

    @property
    def caption_height(self) -> int:
        return 50 if self.captioned else 0

    @property
    def height(self) -> float:
        """For the figure alone. Without an aspect it may grow, if that pays."""
        if self.aspect:
            return max(self.width / self.aspect - self.caption_height, 160)
        return min(_STAGE, self.width + 60)


def _zoom(box: LayoutBox, room: Point, scale: float) -> float:
    width, height = box.size(scale)
    return min(room[0] / width, room[1] / height)


def _largest_scale(box: LayoutBox, room: Point, largest: int) -> float:
    """At which a box fits, or 0. Most fit at one of the few that hold digits."""
    first = _SCALES.index(largest)
    digits = max(_SCALES.index(LEGIBLE) + 1, first)
    for start, stop in (first, digits), (digits, len(_SCALES)):
        n = bisect_left(_SCALES, True, start, stop, key=lambda s: _zoom(box, room, s) >= 1)
        if n < stop:
            return _SCALES[n]
    return 0


def _best(
    arrangements: Sequence[LayoutBox], room: Point, largest: int, ample: float
) -> tuple[LayoutBox, float]:
    """The arrangement that allows the largest cells, and their size; 0 if none fits.

    A later one has to give clearly more, and none is tried once cells are `ample`.
    """
    best, scale, worth = arrangements[0], 0.0, 0.0
    for box in arrangements:
        if worth >= ample:
            break
        if scale and _zoom(box, room, min(scale * 1.1, largest)) < 1:
            continue
        if found := _largest_scale(box, room, largest):
            # What is left over at the largest size counts too: the figure is enlarged to fill it.
            gain = found * _zoom(box, room, found) if found == largest else found
            if gain >= 1.1 * worth:
                best, scale, worth = box, found, gain
    return best, scale


class Layout(NamedTuple):
    """The chosen arrangement and the size of its cells, with nothing placed yet."""

    box: LayoutBox
    scale: float
    page: FigurePage
    note: str

    def _sheet_width(self, width: float, height: float) -> int:
        page = self.page
        if page.aspect:
            filled = (height + 2 * _MARGIN + page.caption_height) * page.aspect
            return math.ceil(max(min(filled, page.width), width + 2 * _MARGIN))
        needed = max(width, min(lettering.width(self.note, _NOTE_SIZE), 600), 440) + 2 * _MARGIN
        return math.ceil(max(page.width if page.width < FULL_WIDTH else needed, width))

    def place(self) -> Sheet:
        width, height = self.box.size(self.scale)
        sheet = Sheet(self._sheet_width(width, height + (_NOTE_LINE + 8 if self.note else 0)), 0)
        self.box.place((sheet.width - width) / 2, _MARGIN, self.scale, sheet)
        note = f"{self.note} {_about_digits(sheet)}".strip()
        lines = lettering.wrap(note, _NOTE_SIZE, sheet.width - 2 * _MARGIN) if note else []
        top = round(_MARGIN + height + 8 + _NOTE_SIZE)
        notes = [(line, sheet.width // 2, top + n * _NOTE_LINE) for n, line in enumerate(lines)]
        sheet.decorations.append(Text(notes, _NOTE_SIZE, "muted", fitted=True))
        return replace(sheet, height=round(height + _footer(lines) + 2 * _MARGIN))


def _footer(lines: list[str]) -> int:
    return len(lines) * _NOTE_LINE + 8 if lines else 0


def _about_digits(sheet: Sheet) -> str:
    """What became of the digits, where they had to go. A picture needs no excuse."""
    bare = [g.spec for g in sheet.grids.values() if g.spec.labels and not g.labelled]
    if not any(spec.role != "text" and not spec.ramp for spec in bare):
        return ""
    if any(spec.shaded and spec.values is not None for spec in bare):
        return "Where cells are too small for digits, a stronger colour is a larger number."
    return "The cells are too small for digits."


def fit(
    boxes: Iterable[LayoutBox],
    page: FigurePage,
    note: str = "",
    largest: int = 56,
    ample: float = 28,
    legible: float = LEGIBLE,
) -> Layout:
    """The best of some arrangements, with a note. Below the `legible` scale it may grow taller."""
    arrangements, room = list(boxes), page.width - 2 * _MARGIN
    lines = lettering.wrap(note, _NOTE_SIZE, room) if note else []
    tallest = page.height - 2 * _MARGIN - _footer(lines if page.aspect else lines[:2])
    ample = math.inf if page.aspect else ample
    best, scale = _best(arrangements, (room, tallest), largest, ample)
    if scale < legible and not page.aspect:  # a phone scrolls, so there digits are worth more
        extra = tallest if page.narrow else _FOR_DIGITS
        for share in (0.25, 0.5, 0.75, 1) if page.narrow else (1,):
            taller = _best(arrangements, (room, tallest + share * extra), largest, legible)
            if taller[1] >= legible:
                return Layout(*taller, page, note)
    # Where titles and kernels take most of the height, a little more of it helps a lot.
    while scale < min(legible, LEGIBLE) and tallest < 4000:
        tallest *= 1.3
        taller = _best(arrangements, (room, tallest), largest, ample)
        if taller[1] < 1.7 * scale:
            break
        best, scale = taller
    if not scale:  # titles alone are wider than the page, which then has to grow
        best, scale = min(arrangements, key=lambda box: box.size(_SCALES[-1])[0]), _SCALES[-1]
    return Layout(best, scale, page, note)
