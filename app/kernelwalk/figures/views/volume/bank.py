"""The bank of filters: a small block for each, in a row above the layer or a column beside it."""

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, times
from kernelwalk.figures import lettering
from kernelwalk.figures.blocks import Block
from kernelwalk.figures.layout import TITLE, FigurePage, Sheet, title, title_width
from kernelwalk.figures.scene import Item, Point, Pointer, Target, Text
from kernelwalk.figures.views.volume.stage import LABEL_SIZE, on_block, thickness

_DOTS = 24
"""Room for the … that stands for filters left out."""


def _detail(plan: Plan, channels: int) -> str:
    size = times(plan.kernel if plan.rank == 3 else (*plan.kernel, channels))
    size += f" on {channels:,} channels" if plan.rank == 3 and channels > 1 else ""
    return f"each {size}" if plan.out_channels > 1 else size


class Bank:
    def __init__(self, plan: Plan, filters: range, page: FigurePage, upright: bool) -> None:
        self.filters, self.upright = filters, upright
        self.anchor = "upright bank" if upright else "lying bank"
        channels, count = len(plan.channels_read_by(0)), plan.out_channels
        self.title = counted(count, "filter"), _detail(plan, channels)
        self.dots = filters.start > 0, filters.stop < count
        self.foot = 18 if count > 1 else 4
        depth, height, width = on_block(plan.rank, (1, 1, *plan.kernel)[-3:])
        self.counts = depth if plan.rank == 3 else channels, height, width
        cell = min((44 if upright else 34) / max(height, width, depth), 14 if upright else 11)
        length = cell * depth if plan.rank == 3 else max(cell, 5) * thickness(channels)
        full = Block(0, 0, length, max(cell * height, 6), max(cell * width, 6))
        room = page.height - 100 if upright else min(page.width - 24, 400)
        most = (room - _DOTS * sum(self.dots)) / len(filters)
        if upright:
            shrink = min(max(most - 24, 8) / (full.bottom - full.top), 130 / full.right, 1)
        else:
            shrink = min((most - 8) / full.right, 1)
        self.block = Block(0, 0, *(round(size * shrink, 1) for size in full[2:]))
        self.tall = self.block.bottom - self.block.top + self.foot
        number = lettering.width(str(filters.stop), LABEL_SIZE, True)
        self.pitch = self.tall + 6 if upright else min(max(self.block.right + 14, number + 8), most)

    def size(self, scale: float) -> Point:
        length = self.pitch * len(self.filters) + _DOTS * sum(self.dots)
        width, height = (self.block.right, length) if self.upright else (length, self.tall)
        return max(width, title_width(*self.title)), TITLE + 2 + height

    def place(self, x: float, y: float, scale: float, sheet: Sheet) -> None:
        middle, top = x + self.size(scale)[0] / 2, y + TITLE + 2
        length, lead = self.pitch * len(self.filters), _DOTS if self.dots[0] else 0
        if self.upright:
            left, top = middle - self.block.right / 2, top + lead
            ends = [(middle, top - _DOTS / 2), (middle, top + length + 6)]
        else:
            start = middle - (length + _DOTS * sum(self.dots)) / 2 + lead
            left, level = start + (self.pitch - self.block.right) / 2, top + (self.tall - 14) / 2
            ends = [(start - _DOTS / 2, level), (start + length + _DOTS / 2, level)]
        sheet.anchors[self.anchor] = left, top - self.block.top
        for block in self._blocks(sheet).values():
            sheet.beneath += [*block.solid("idle"), block.cells("idle-rule", self.counts)]
        dots = [
            ("…", round(a), round(b)) for (a, b), has in zip(ends, self.dots, strict=True) if has
        ]
        heading = title(*self.title, "kernel", middle - title_width(*self.title) / 2, round(y + 16))
        sheet.decorations += [*heading, Text(dots, 16, "muted")]

    def _blocks(self, sheet: Sheet) -> dict[int, Block]:
        (x, y), (dx, dy) = (
            sheet.anchors[self.anchor],
            (0, self.pitch) if self.upright else (self.pitch, 0),
        )
        places = ((round(x + n * dx), round(y + n * dy)) for n in range(len(self.filters)))
        return {f: Block(*at, *self.block[2:]) for f, at in zip(self.filters, places, strict=True)}

    def draw(self, sheet: Sheet, current: int | None) -> list[Item]:
        """The filters' numbers, and the one at work in full colour."""
        blocks = self._blocks(sheet)
        items = numbers(blocks, current, "kernel")
        if current is not None:
            items += [
                *blocks[current].solid("kernel"),
                blocks[current].cells("kernel-rule", self.counts),
            ]
        return items

    def target(self, sheet: Sheet, overlay: Pointer) -> Target:
        (x, y), count = sheet.anchors[self.anchor], len(self.filters)
        corners = [(round(x - 7), round(y + self.block.top))]
        if self.upright:
            return Target(
                "filters", corners, count, 1, self.block.right + 14, (0, self.pitch), overlay
            )
        return Target("filters", corners, 1, count, self.pitch, (0, self.tall), overlay)


def numbers(blocks: dict[int, Block], current: int | None, ink: str) -> list[Item]:
    """Each block's number under it, the current one's in bold; the others only where they fit."""
    placed: dict[int, tuple[str, float, float]] = {}
    for n in sorted(blocks, key=lambda n: n != current) if len(blocks) > 1 else ():
        block, text = blocks[n], str(n + 1)
        x, y = round(block.x + block.length / 2), round(block.bottom + 15)
        room = lettering.width(text, LABEL_SIZE, True) + 4
        if all(abs(x - at) >= room or y != level for _, at, level in placed.values()):
            placed[n] = text, x, y
    return [
        Text([string for n, string in placed.items() if n != current], LABEL_SIZE, "muted"),
        Text([string for n, string in placed.items() if n == current], LABEL_SIZE, ink, True),
    ]
