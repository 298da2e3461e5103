"""The input as a block of glass, and the window inside it."""

from collections.abc import Iterator
from itertools import product
from math import prod

from kernelwalk.figures import heat
from kernelwalk.figures.blocks import CELLS_SHOW, FACES, Block, Span, at_least, divisions, share
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import spread
from kernelwalk.figures.views.volume.stage import Ruler, Staging, on_block

_MOST_RODS, _MOST_TILES, _PICTURE_SIDE = 27, 400, 224


class InputBlocks:
    def __init__(self, context: ViewContext, stage: Staging) -> None:
        self.context, self.plan, self.stage = context, context.plan, stage
        self.rulers, self.is_3d = stage.rulers, context.plan.rank == 3
        along, down, back = (ruler.cells for ruler in stage.rulers)
        self.counts = along if self.is_3d else self.plan.in_channels, down, back

    def _parts(self, channels: range, along: Span, down: Span, back: Span) -> list[Block]:
        """One for each block that holds some of these channels."""
        blocks = self.stage.inputs
        if self.is_3d:
            return [block.part(along, down, back) for c, block in blocks.items() if c in channels]
        length = blocks[0].length
        along = at_least(share(length, channels, self.plan.in_channels), 4, (0, length))
        return [blocks[0].part(along, down, back)]

    def cells(self, channels: range, *padded: range) -> list[Block]:
        """`padded` are the cells along the depth, the height and the width."""
        spans = map(Ruler.span, self.rulers, on_block(self.plan.rank, padded))
        return self._parts(channels, *spans)

    def planes(self, channels: range) -> Iterator[Block]:
        """A block behind each plane of padded cells."""
        along, down, back = self.rulers
        for c, z in product(channels, range(min(along.axis.length, 1024))):
            yield from self._parts(
                range(c, c + 1), (along.at(z), along.at(z + 1)), down.whole, back.whole
            )

    def _among_zeros(self, block: Block) -> list[Item]:
        """A transposed layer's own cells, where the zeros between them are large enough to see."""
        spread_out = any(ruler.axis.pitch > 1 and ruler.cell >= CELLS_SHOW for ruler in self.rulers)
        if not spread_out or prod(self.plan.input[-2:]) > _MOST_TILES:
            return []

        def cuts(size: float, count: int, ruler: Ruler) -> list[Span]:
            if ruler.axis.pitch == 1:
                return [(0, size)]
            return [share(size, range(n, n + 1), count) for n in range(0, count, ruler.axis.pitch)]

        along, down, back = map(cuts, block[2:], self.counts, self.rulers)
        on_faces = (along, down, back[:1]), (along, down[:1], back), (along[-1:], down, back)
        items: list[Item] = [block.faces("inserted")]
        for face, spans in zip(FACES, on_faces, strict=True):
            cells = [block.part(*cell) for cell in product(*spans)]
            one = cells[0].faces(f"input-{face}", [face])
            items.append(one._replace(at=[(cell.x, cell.y) for cell in cells]))
        return items

    def _picture(self, block: Block) -> list[Item]:
        chosen = self.context.spec.first_channel
        in_colour = self.plan.in_channels == 3 and chosen is None
        channels = range(3) if in_colour else [(chosen or 1) - 1]
        x = self.context.numbers.x.block(
            channels, *(spread(n, _PICTURE_SIDE) for n in self.plan.input)
        )
        items: list[Item] = [block.picture(heat.shade(x, "rgb" if in_colour else "grey")[0])]
        for n, colour in enumerate(("red", "green", "blue") if in_colour else ()):
            stripe = block.part(share(block.length, range(n, n + 1), 3))
            items.append(stripe.faces(f"channel-{colour}", ["front", "top"]))
        return items

    def at_rest(self, as_picture: bool) -> list[Item]:
        items: list[Item] = []
        is_padded = any(ruler.before or ruler.after for ruler in self.rulers)
        groups = self.plan.groups if self.plan.groups <= 16 and not self.is_3d else 1
        for block in self.stage.inputs.values():
            shell = self.stage.padded(block, self.is_3d)
            items += [shell.faces("shell"), shell.hidden_edges("padding")] if is_padded else []
            items += self._among_zeros(block) or block.solid("input")
            items.append(block.cells("input-rule", self.counts))
            items += self._picture(block) if as_picture else [block.hidden_edges("input-hidden")]
            items.append(block.rules("input-outline", divisions(block.length, groups), [], []))
            items.append(block.faces("input-outline"))
            items += [shell.faces("padding")] if is_padded else []
        return items

    def _window(self, channels: range, *spans: range) -> list[Item]:
        """One block; or a rod for each tap, where dilation leaves gaps that can be seen."""
        windows, items = self.cells(channels, *spans), list[Item]()
        gaps = (
            any(span.step > 1 and len(span) > 1 for span in spans)
            and self.rulers[1].cell >= CELLS_SHOW
        )
        rods = prod(len(span) for span in spans if span.step > 1) * len(windows)
        if gaps and rods <= _MOST_RODS:
            layers, rows, cols = (
                [range(n, n + 1) for n in s] if s.step > 1 else [s] for s in spans
            )
            for rod in product(layers, rows[::-1], cols[::-1]):  # the farthest first
                items += [
                    face for block in self.cells(channels, *rod) for face in block.solid("kernel")
                ]
            return [*items, *(window.faces("bypass") for window in windows)]
        along, down, back = map(len, on_block(self.plan.rank, spans))
        for window in windows:
            counts = along if self.is_3d else len(channels), down, back
            items += [*window.solid("window"), window.cells("window-rule", counts)]
        return items

    def with_window(self, output: int) -> list[Item]:
        """The window, its channels where those are not all, and where a stride takes it next."""
        plan, index = self.plan, self.context.index
        items, channels = self._window(*index.window(output)), index.window(output)[0]
        if plan.groups > 1 and not self.is_3d:
            _, _, _, height, depth = self.stage.inputs[0]
            (group,) = self._parts(channels, (0, 0), (0, height), (0, depth))
            items += [
                group.faces("input-lit", ["front", "top"]),
                group.faces("input-hidden", ["side"]),
            ]
        if (output + 1) % index.output[2] and plan.axes[-1].stride > 1 and not plan.transposed:
            items += [
                then.faces("bypass", ["side"])
                for then in self.cells(*index.window(output + 1))[-1:]
            ]
        for glass in self.stage.inputs.values():  # its edges pass in front of the window
            between = [] if self.is_3d else divisions(glass.length, plan.in_channels)
            items += [glass.rules("input-rule", between, [], []), glass.faces("input-outline")]
        return items
