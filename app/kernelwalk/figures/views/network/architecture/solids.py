"""A part as a row of slabs: as tall and deep as its maps, and as thick as it has channels."""

from dataclasses import dataclass
from itertools import pairwise
from math import log2, pi, sin
from typing import NamedTuple

from kernelwalk.figures.blocks import RECEDE, Block, divisions
from kernelwalk.figures.scene import Item, Mark, Point
from kernelwalk.figures.views.network.architecture.folding import Part
from kernelwalk.figures.views.network.architecture.layers import ShownLayer

_MOST_SLABS, _GAP, _SMALLEST_SIDE, _SIGN = 24, 3, 9, 14
_DEPTH = 0.8
"""Of a square map's height."""


class Scale(NamedTuple):
    """Sizes grow more slowly than shapes do, or a 7 × 7 map would be a speck beside its input."""

    side: float
    """Of the longest side of any map, which has `cells` cells."""
    thickness: float
    cells: int

    def sizes(self, layer: ShownLayer) -> tuple[float, float, float]:
        """A signal runs downwards, and so do the features of a flat layer."""
        channels = layer.channels
        if layer.is_flat:
            return 9, self.side * min(0.12 + 0.065 * log2(channels), 1), _SMALLEST_SIDE
        *others, down, back = layer.sides if layer.sides[1:] else (*layer.sides, 0)
        longest = max(down, back, 1)
        side = self.side * (longest / self.cells) ** 0.5
        height, depth = (side * (n / longest) ** 0.7 for n in (down, back))
        length = 2 + self.thickness * min(channels * max((*others, 1)), 4096) ** 0.4 * 1.5
        return (
            length,
            max(height, _SMALLEST_SIDE),
            max(depth * _DEPTH if back else 22, _SMALLEST_SIDE),
        )


def curve(start: Point, end: Point, sag: float) -> list[Point]:
    """An arc that bulges downwards, or upwards if `sag` is negative."""
    (x0, y0), (x1, y1) = start, end
    count = 8 if abs(x1 - x0) < 50 else 24
    turns = [pi * n / count for n in range(count + 1)]
    return [
        (x0 + (x1 - x0) * (share := sin(t / 2) ** 2), y0 + (y1 - y0) * share + sag * sin(t))
        for t in turns
    ]


def line(style: str, points: list[Point]) -> Mark:
    """An open line. A longer polygon would be closed, so it goes piece by piece."""
    ends = [(round(x, 1), round(y, 1)) for x, y in points]
    return Mark(style, tuple(pairwise(ends)))


@dataclass
class Solid:
    part: Part
    slabs: list[tuple[Part, Block]]

    @classmethod
    def of(cls, part: Part, slabs: list[Part], scale: Scale) -> "Solid":
        """Centred on the origin. The more slabs, the thinner each."""
        if len(slabs) > _MOST_SLABS and any(slab.kind == "block" for slab in slabs):
            slabs = [slab for slab in slabs if slab.kind != "layer" or slab is slabs[-1]]
        if len(slabs) > _MOST_SLABS:
            slabs = [slabs[(n + 1) * len(slabs) // _MOST_SLABS - 1] for n in range(_MOST_SLABS)]
        squeeze, along, blocks = min((5 / len(slabs)) ** 0.6, 1), 0.0, []
        for slab in slabs:
            length, height, depth = scale.sizes(slab.last)
            length = max(length, 11 if slab.kind == "block" else 0) * squeeze
            x, y = along - depth * RECEDE[0] / 2, -(height + depth * RECEDE[1]) / 2
            blocks.append(Block(x, y, length, height, depth))
            along += length + (_GAP * squeeze if not slab.last.is_flat else 9)
        solid = cls(part, list(zip(slabs, blocks, strict=True)))
        return solid.moved(-(solid.left + solid.right) / 2, 0)

    def moved(self, dx: float, dy: float) -> "Solid":
        slabs = [(slab, Block(b.x + dx, b.y + dy, *b[2:])) for slab, b in self.slabs]
        return Solid(self.part, slabs)

    @property
    def left(self) -> float:
        return min(block.x for _, block in self.slabs)

    @property
    def right(self) -> float:
        return max(block.right for _, block in self.slabs)

    @property
    def top(self) -> float:
        return min(block.top for _, block in self.slabs)

    @property
    def bottom(self) -> float:
        has_signs = self.part.is_dense or any(slab.kind == "block" for slab, _ in self.slabs)
        return max(block.bottom for _, block in self.slabs) + _SIGN * has_signs

    @property
    def middle(self) -> Point:
        block = self.slabs[-1][1]
        return (self.left + self.right) / 2, (block.top + block.bottom) / 2

    def slab_with(self, layer: ShownLayer) -> int:
        later = (n for n, (slab, _) in enumerate(self.slabs) if slab.last.index >= layer.index)
        return next(later, len(self.slabs) - 1)

    def draw(self, lit: int | None = None, colour: str = "output") -> list[Item]:
        """With `lit`, that slab in a colour of its own, and those that stand in front of it."""
        items: list[Item] = []
        for n, (slab, block) in list(enumerate(self.slabs))[lit or 0 :]:
            layer = slab.last
            if not layer.fits:
                return [*items, *_misfit(block)]
            material = colour if n == lit else "pool" if layer.is_pool else "input"
            items += block.solid(material)
            if slab.kind == "layer" and layer.is_flat and layer.channels <= 16:
                items.append(block.cells(f"{material}-rule", (1, layer.channels, 1)))
            elif len(layer.sides) == 2 and n == len(self.slabs) - 1:
                down, back = map(divisions, block[3:], layer.sides)
                along = divisions(block.length, layer.channels)
                if down and back:
                    items.append(block.rules(f"{material}-rule", along, down, back))
        return items

    def signs(self) -> list[Item]:
        """Under each block, an arc for its skip, or one for each of its branches."""
        items: list[Item] = []
        first = self.slabs[0][1]
        for slab, block in self.slabs:
            start, end = (block.x, block.bottom + 3), (block.x + block.length, block.bottom + 3)
            if self.part.is_dense and slab.last is self.part.last:
                starts = ((end[0] + (first.x - end[0]) * n / 4, end[1]) for n in range(1, 5))
                items += [line("skip-sign", curve(p, end, 3 * n)) for n, p in enumerate(starts, 1)]
            elif slab.has_skip:
                items.append(line("skip-sign", curve(start, end, 8)))
            elif slab.branches > 1:
                count = min(slab.branches, 4)
                sags = (12 * n / (count - 1) for n in range(count))
                items += [line("branch-sign", curve(start, end, sag)) for sag in sags]
        return items


def _misfit(block: Block) -> list[Item]:
    x, y = block.point(block.length, block.height / 2, block.depth / 2)
    cross = ((-6, -6), (6, 6)), ((-6, 6), (6, -6))
    return [block.faces("misfit"), Mark("misfit-sign", cross, [(x, y)])]
