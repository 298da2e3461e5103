"""The bank of filters: a small block for each, above the input and the output."""

from dataclasses import dataclass

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, times
from kernelwalk.figures import lettering
from kernelwalk.figures.blocks import RECEDE, Block
from kernelwalk.figures.layout import TITLE, Sheet, title, title_width
from kernelwalk.figures.scene import Item, Point, Pointer, Target, Text
from kernelwalk.figures.views.volume.stage import LABEL_SIZE, on_block, thickness

_DOTS = 26
"""Room for the … that stands for filters left out."""


@dataclass
class Bank:
    plan: Plan
    filters: range
    room: float

    def __post_init__(self) -> None:
        plan, count = self.plan, self.plan.out_channels
        channels = len(plan.channels_read_by(0))
        depth, height, width = on_block(plan.rank, (1, 1, *plan.kernel)[-3:])
        self.name = counted(count, "filter")
        self.detail = times(plan.kernel if plan.rank == 3 else (*plan.kernel, channels))
        self.detail += f" on {channels:,} channels" if plan.rank == 3 and channels > 1 else ""
        self.detail = ("each " if count > 1 else "") + self.detail
        self.counts = depth if plan.rank == 3 else channels, height, width
        cell = min(34 / max(height, width, depth), 11)
        length = cell * depth if plan.rank == 3 else max(cell, 5) * thickness(channels)
        sizes = length, max(cell * height, 6), max(cell * width, 6)
        self.dots = [self.filters.start > 0, self.filters.stop < count]
        most = (self.room - _DOTS * sum(self.dots)) / len(self.filters)
        shrink = min((most - 8) / (sizes[0] + sizes[2] * RECEDE[0]), 1)
        self.block = Block(0, 0, *(round(size * shrink, 1) for size in sizes))
        number = lettering.width(str(self.filters.stop), LABEL_SIZE, True)
        self.pitch = min(max(self.block.right + 14, number + 8), most)

    def size(self, scale: float) -> Point:
        row = self.pitch * len(self.filters) + _DOTS * sum(self.dots)
        tall = self.block.bottom - self.block.top
        return max(row, title_width(self.name, self.detail)), TITLE + 2 + tall + (
            18 if self.plan.out_channels > 1 else 4
        )

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        middle = x + self.size(scale)[0] / 2
        left = middle - (self.pitch * len(self.filters) + _DOTS * (self.dots[1] - self.dots[0])) / 2
        start = left + (self.pitch - self.block.right) / 2, y + TITLE + 2 - self.block.top
        sheet.anchors["bank"] = start
        blocks = self._blocks(sheet)
        for block in blocks.values():
            sheet.beneath += [*block.solid("idle"), block.cells("idle-rule", self.counts)]
        ends = left - _DOTS / 2, left + self.pitch * len(blocks) + _DOTS / 2
        level = round(start[1] + (self.block.top + self.block.bottom) / 2 + 2)
        dots = [("…", round(at), level) for at, has in zip(ends, self.dots, strict=True) if has]
        heading = middle - title_width(self.name, self.detail) / 2, round(y + 16)
        sheet.decorations += [
            *title(self.name, self.detail, "kernel", *heading),
            Text(dots, 16, "muted"),
        ]

    def _blocks(self, sheet: Sheet) -> dict[int, Block]:
        x, y = sheet.anchors["bank"]
        return {
            f: self.block._replace(x=round(x + n * self.pitch), y=round(y))
            for n, f in enumerate(self.filters)
        }

    def draw(self, sheet: Sheet, current: int | None) -> list[Item]:
        """The filters' numbers, and the one at work in full colour."""
        blocks, items = self._blocks(sheet), list[Item]()
        if current is not None:
            items += [
                *blocks[current].solid("kernel"),
                blocks[current].cells("kernel-rule", self.counts),
            ]
        return items + numbers(blocks, current, "kernel") if self.plan.out_channels > 1 else items

    def target(self, sheet: Sheet, overlay: Pointer) -> Target:
        x, y = sheet.anchors["bank"]
        corner, down = (round(x - 7), round(y + self.block.top)), self.block.bottom - self.block.top
        return Target(
            "filters", [corner], 1, len(self.filters), self.pitch, (0, down + 18), overlay
        )


def numbers(blocks: dict[int, Block], current: int | None, ink: str) -> list[Item]:
    """Each block's number under it, the current one's in bold; the others only where they fit."""
    placed: dict[int, tuple[str, float, float]] = {}
    for n in sorted(blocks, key=lambda n: n != current):
        block, text = blocks[n], str(n + 1)
        x, width = round(block.x + block.length / 2), lettering.width(text, LABEL_SIZE, True)
        if all(abs(x - other) >= width + 4 for _, other, _ in placed.values()):
            placed[n] = text, x, round(block.bottom + 15)
    return [
        Text([string for n, string in placed.items() if n != current], LABEL_SIZE, "muted"),
        Text([string for n, string in placed.items() if n == current], LABEL_SIZE, ink, True),
    ]
