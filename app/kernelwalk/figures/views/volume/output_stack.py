"""The output's maps, which stack up as one filter after another makes its own."""

from collections.abc import Iterator

from kernelwalk.core.plan import Sizes
from kernelwalk.figures import heat
from kernelwalk.figures.bitmap import Bitmap
from kernelwalk.figures.blocks import Block, at_least, share
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import sample_side, spread
from kernelwalk.figures.views.volume.bank import numbers
from kernelwalk.figures.views.volume.stage import THINNEST, Staging, on_block

_PICTURE_SIDE, _MOST_RULES = 112, 120


def _finished(block: Block, counts: tuple[int, int, int]) -> list[Item]:
    return [*block.solid("output"), block.cells("output-rule", counts)]


class OutputStack:
    def __init__(self, context: ViewContext, stage: Staging, as_pictures: bool) -> None:
        self.context, self.plan, self.stage = context, context.plan, stage
        self.counts = on_block(self.plan.rank, context.index.output)
        self.left = (stage.earlier or next(iter(stage.maps.values()))).x
        self._side = sample_side(self.plan, 1) if as_pictures else None
        self._pictures: dict[int, Bitmap] = {}

    def cells(self, channel: int, *cells: range) -> Block:
        """Along the depth, the height and the width; never too small to see."""
        block = self.stage.maps[channel]
        axes = zip(block[2:], on_block(self.plan.rank, cells), self.counts, strict=True)
        return block.part(
            *(at_least(share(size, some, n), THINNEST, (0, size)) for size, some, n in axes)
        )

    def planes(self) -> Iterator[Block]:
        """A block behind each plane of cells."""
        for block in self.stage.maps.values():
            for layer in range(self.counts[0]):
                yield block.part(share(block.length, range(layer, layer + 1), self.counts[0]))

    def _picture(self, channel: int, side: int) -> Bitmap:
        if channel not in self._pictures:
            positions = [spread(n, min(side, _PICTURE_SIDE)) for n in self.plan.output]
            y = self.context.numbers.outputs(range(channel, channel + 1), positions)
            self._pictures[channel] = heat.shade(y, "grey")[0]
        return self._pictures[channel]

    def _under_way(self, block: Block, position: Sizes) -> tuple[list[Item], list[Block]]:
        """A map that is made up to a cell; and in 3-D, the slices still to come."""
        (layer, row, col), (layers, rows, cols) = on_block(self.plan.rank, position), self.counts
        span = share(block.length, range(layer, layer + 1), layers)
        start, stop = at_least(span, THINNEST, (0, block.length))
        items = _finished(block.part((0, start)), (layer, rows, cols)) if start > 0.5 else []
        plane = block.part((start, stop))
        line = (
            share(block.height, range(row, row + 1), rows),
            share(block.depth, range(col + 1), cols),
        )
        items += [plane.faces("empty"), *_finished(plane.part(None, *line), (1, 1, col + 1))]
        items += _finished(plane.part(None, (0, line[0][0])), (1, row, cols)) if row else []
        to_come = [block.part((stop, block.length))] if stop < block.length - 0.5 else []
        return [*items, plane.faces("output-outline")], to_come

    def up_to(self, current: int, position: Sizes | None) -> list[Item]:
        """Finished maps, the current one up to a position or whole, and outlines of the rest."""
        maps, earlier, later = self.stage.maps, self.stage.earlier, self.stage.later
        ruled = self.counts if len(maps) * sum(self.counts) <= _MOST_RULES else (1, 1, 1)
        items: list[Item] = [*earlier.solid("output")] if earlier else []
        items += [item for n in maps if n < current for item in _finished(maps[n], ruled)]
        block, ghosts = maps[current], [maps[n] for n in maps if n > current]
        if self._side:
            picture = block.picture(self._picture(current, self._side))
            items += [*block.solid("output"), picture, block.faces("output-outline")]
        elif position is None:
            items += _finished(block, self.counts)
        else:
            made, to_come = self._under_way(block, position)
            items, ghosts = items + made, to_come + ghosts
        numbered = dict(maps)
        if later:
            ghosts.append(later)
            numbered[self.plan.out_channels - 1] = later.part((later.length - 8, later.length))
        # A tint would cloud a picture behind it.
        items += [
            ghost.faces("ghost-side" if self._side else "ghost", ["front", "top"])
            for ghost in ghosts
        ]
        items += [ghost.faces("ghost-side", ["side"]) for ghost in ghosts[-1:]]
        return items + numbers(numbered, current, "output")
