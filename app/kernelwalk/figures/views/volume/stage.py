"""Where the input's and the output's blocks stand, and where each cell lies in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log2
from typing import NamedTuple, TypeVar

from kernelwalk.core.notes import counted
from kernelwalk.core.padded import PaddedAxis
from kernelwalk.core.plan import AXIS_NAMES, Plan, Sizes, times
from kernelwalk.figures import lettering
from kernelwalk.figures.blocks import CELLS_SHOW, RECEDE, Block, Span, at_least
from kernelwalk.figures.layout import Sheet, title, title_width
from kernelwalk.figures.scene import Point, Text
from kernelwalk.figures.views.shared.context import ViewContext

LABEL_SIZE = 12
_SIDE = 5.6
"""The longest side of a map, per unit of the layout's scale."""
THINNEST = 7
"""No block is thinner, or it would be lost."""
_THINNEST_PADDING, _MAP_PITCH = 4, 16
T = TypeVar("T")


def thickness(channels: int) -> float:
    """In single channels. Past eight, each doubling adds the same."""
    return channels if channels <= 8 else 8 + 1.4 * log2(channels / 8)


def on_block(rank: int, sizes: Sequence[T]) -> tuple[T, T, T]:
    """Depth, height and width as a block has them: a 1-D signal runs downwards."""
    depth, height, width = sizes
    return (depth, width, height) if rank == 1 else (depth, height, width)


class Ruler(NamedTuple):
    """One axis of the input, measured from its first real cell. Thin padding is drawn thicker."""

    axis: PaddedAxis
    cell: float
    before: float
    inner: float
    after: float

    @classmethod
    def of(cls, axis: PaddedAxis, cell: float) -> "Ruler":
        if cell < CELLS_SHOW:  # inserted zeros would not show, and only make the input look large
            cell /= axis.pitch
        inner = (axis.axis.input - 1) * axis.pitch + 1
        sides = axis.origin, axis.length - axis.origin - inner
        before, after = (max(n * cell, _THINNEST_PADDING) if n else 0 for n in sides)
        return cls(axis, cell, before, max(inner * cell, THINNEST), after)

    @property
    def cells(self) -> int:
        """Between the paddings, inserted zeros included."""
        return (self.axis.axis.input - 1) * self.axis.pitch + 1

    @property
    def whole(self) -> Span:
        return -self.before, self.inner + self.after

    def at(self, cell: int) -> float:
        """The near edge of a padded cell."""
        cell -= self.axis.origin
        if cell < 0:
            return self.before * cell / self.axis.origin
        if cell <= self.cells:
            return self.inner * cell / self.cells
        padding = self.axis.length - self.axis.origin - self.cells
        return self.inner + self.after * (cell - self.cells) / padding

    def span(self, cells: range) -> Span:
        return at_least(
            (self.at(cells[0]), self.at(cells[-1] + 1)),
            min(max(self.inner / 20, THINNEST), 14),
            self.whole,
        )


class Staging(NamedTuple):
    rulers: list[Ruler]
    inputs: dict[int, Block]
    """By first channel, without padding: one for all channels, or in 3-D one for each shown."""
    maps: dict[int, Block]
    """By output channel."""
    earlier: Block | None
    later: Block | None
    """The maps that are not drawn one by one."""
    width: float
    height: float

    def padded(self, block: Block, is_3d: bool) -> Block:
        along, down, back = (ruler.whole for ruler in self.rulers)
        return block.part(along if is_3d else None, down, back)


@dataclass
class Volumes:
    """The input and the output side by side, as a box of a layout."""

    context: ViewContext
    channels: range
    filters: range

    def __post_init__(self) -> None:
        self.plan, index = self.context.plan, self.context.index
        self.axes = on_block(self.plan.rank, index.axes)
        self.output = on_block(self.plan.rank, index.output)
        self.is_3d, self.narrow = self.plan.rank == 3, self.context.page.narrow
        self.titles = [
            ("Input", _detail(self.plan, self.plan.input, self.plan.in_channels)),
            ("Output", _detail(self.plan, self.plan.output, self.plan.out_channels)),
        ]
        self.gap = 0.11 if self.narrow else 0.5 if (self.context.page.aspect or 0) > 1.5 else 0.36
        """Between the input and the output, as a share of their side."""
        self._sizes: dict[float, Point] = {}

    def _cell_sizes(self, side: float) -> list[float]:
        """Cells are cubes, unless that would make a sliver, or too long a row of blocks."""
        compact = [max(a.length / a.pitch, n) for a, n in zip(self.axes, self.output, strict=True)]
        spread = [max(a.length, n) for a, n in zip(self.axes, self.output, strict=True)]
        cells = spread if side / max(spread) >= CELLS_SHOW else compact
        cell = side / max(*cells, 5)
        along, down, back = (max(cell, side / 5 / max(n, 2.5)) for n in cells)
        blocks = len(self.channels) + len(self.filters)
        return [min(along, 2.4 * side / blocks / cells[0]), down, back]

    def stage(self, scale: float, x: float = 0, y: float = 0) -> Staging:
        plan, side = self.plan, max(scale, 2) * _SIDE
        cell_sizes = self._cell_sizes(side)
        rulers = list(map(Ruler.of, self.axes, cell_sizes))
        # However great the stride, a map of many cells stays large enough to be seen filling up.
        sizes = [
            max(n * cell, min(n * THINNEST, side / 4), THINNEST)
            for n, cell in zip(self.output, cell_sizes, strict=True)
        ]
        sizes[0] = max(self.output[0] * cell_sizes[0], THINNEST)
        channel = min(max(cell_sizes[1], side / 18), side / 10)
        along, down, back = rulers
        above = (back.inner + back.after) * -RECEDE[1] + down.before
        below = down.inner + down.after - back.before * RECEDE[1]
        tall = max(above + below, sizes[1] - sizes[2] * RECEDE[1])
        left = x + self._margin() + along.before + back.before * RECEDE[0]
        first = Block(
            left, y + (tall - above - below) / 2 + above, along.inner, down.inner, back.inner
        )
        if self.is_3d:
            pitch = max(along.before + along.inner + along.after + side / 20, _MAP_PITCH)
            inputs = {c: first._replace(x=left + n * pitch) for n, c in enumerate(self.channels)}
        else:
            inputs = {0: first._replace(length=channel * thickness(plan.in_channels))}
        end = [*inputs.values()][-1].right + along.after + back.after * RECEDE[0]
        room = [title_width(name, detail) for name, detail in self.titles]
        labelled = end - (back.before + back.inner + back.after) * RECEDE[0] / 2 + 13
        labelled += lettering.width(self._width_label(), LABEL_SIZE)
        start = max(end + max(side * self.gap, 20), x + room[0] + 16, labelled)
        top = y + (tall - sizes[1] - sizes[2] * RECEDE[1]) / 2
        one = Block(start, top, sizes[0] if self.is_3d else min(channel, side / 16), *sizes[1:])
        earlier, maps, later = self._stack(one, channel, side / 30)
        width = max((later or maps[self.filters[-1]]).right, start + room[1]) - x
        return Staging(rulers, inputs, maps, earlier, later, width, tall + 46)

    def _stack(
        self, one: Block, channel: float, gap: float
    ) -> tuple[Block | None, dict[int, Block], Block | None]:
        count, x = self.plan.out_channels, one.x
        gap = max(gap, _MAP_PITCH - one.length, 3)
        rest = max(channel * (thickness(count) - 4), 24)
        earlier = later = None
        if before := self.filters.start:
            earlier = one._replace(length=max(rest * before / count, one.length))
            x += earlier.length + gap
        maps = {f: one._replace(x=x + n * (one.length + gap)) for n, f in enumerate(self.filters)}
        if after := count - self.filters.stop:
            x += len(maps) * (one.length + gap)
            later = one._replace(x=x, length=max(rest * after / count, 24))
        return earlier, maps, later

    def _height_label(self) -> list[str]:
        name = AXIS_NAMES[self.plan.rank][-2:][0]
        size = f"{self.axes[1].axis.input:,}"
        return [size] if self.narrow and not self.is_3d else [name, size]

    def _width_label(self) -> str:
        if self.plan.rank == 1:
            return ""
        return f"width {self.plan.input[-1]:,}".removeprefix(
            "width " if self.narrow and not self.is_3d else ""
        )

    def _margin(self) -> float:
        return max(lettering.width(line, LABEL_SIZE) for line in self._height_label()) + 7

    def size(self, scale: float) -> Point:
        if scale not in self._sizes:
            self._sizes[scale] = self.stage(scale)[-2:]
        return self._sizes[scale]

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        sheet.anchors["volumes"] = x, y
        stage, plan = self.stage(scale, x, y), self.plan
        first, last = (stage.padded([*stage.inputs.values()][n], self.is_3d) for n in (0, -1))
        lines = self._height_label()
        top = first.y + first.height / 2 + 4 - 7 * (len(lines) - 1)
        left = [(line, round(first.x - 6), round(top + 14 * n)) for n, line in enumerate(lines)]
        foot = round(first.bottom + 15)
        along = f"depth {plan.input[0]:,}" if self.is_3d else counted(plan.in_channels, "channel")
        half = lettering.width(along, LABEL_SIZE) / 2
        starts = [(along, round(max(first.x + first.length / 2 - half, x)), foot)]
        if across := self._width_label():
            at_x, at_y = last.point(last.length, last.height, last.depth / 2)
            clear = starts[0][1] + 2 * half + 8 if at_y + 14 > foot - 13 else 0
            starts.append((across, round(max(at_x + 5, clear)), round(min(at_y + 14, foot))))
        baseline, maps = round(y + stage.height - 6), stage.earlier or stage.maps[self.filters[0]]
        sheet.decorations += [
            Text(left, LABEL_SIZE, "muted", anchor="end"),
            Text(starts, LABEL_SIZE, "muted", anchor="start"),
            *title(
                *self.titles[0],
                "input",
                max(min(first.x, maps.x - 16 - title_width(*self.titles[0])), x),
                baseline,
            ),
            *title(*self.titles[1], "output", maps.x, baseline),
        ]


def _detail(plan: Plan, sizes: Sizes, channels: int) -> str:
    return times(sizes) if plan.rank == 3 else times((*sizes, channels))
