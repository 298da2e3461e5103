"""The filter as a block that moves inside the input, and the output's maps stacking up."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import prod

from kernelwalk.core.plan import Plan, Sizes
from kernelwalk.core.windows import unravel
from kernelwalk.figures import beams
from kernelwalk.figures.blocks import RECEDE, Block
from kernelwalk.figures.layout import Column, LayoutBox, Row, fit
from kernelwalk.figures.scene import Backdrop, Item, Mark, Overlay, Pointer, Scene, Target
from kernelwalk.figures.views.shared import pointing
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.excerpt import first_shown
from kernelwalk.figures.views.shared.layer_index import channels_shown
from kernelwalk.figures.views.shared.tour import toured
from kernelwalk.figures.views.volume import wording
from kernelwalk.figures.views.volume.bank import Bank
from kernelwalk.figures.views.volume.input_blocks import InputBlocks
from kernelwalk.figures.views.volume.output_stack import OutputStack
from kernelwalk.figures.views.volume.slices import fill_slices, slice_boxes
from kernelwalk.figures.views.volume.stage import Volumes, on_block

_MOST_PLANES = 1024
"""That can be pointed at."""


def has_volumes(plan: Plan, as_picture: bool) -> bool:
    """A filter of a colour picture, channel by channel, is better seen as two colour pictures."""
    if as_picture and plan.rank == 2 and plan.in_channels == plan.out_channels == plan.groups == 3:
        return False
    return plan.rank == 3 or max(plan.in_channels, plan.out_channels) > 1


def _shown(first: int, count: int) -> range:
    start = min(first, count - channels_shown(count))
    return range(start, start + channels_shown(count))


def _one(cell: int) -> range:
    return range(cell, cell + 1)


def _beam(window: Block, cell: Block, behind: float) -> tuple[Mark, Mark, Mark]:
    """Its light, its edges, and their dashed parts to the right of where maps hide them."""
    ends = tuple(zip(window.side(), cell.side(), strict=True))
    hidden = []
    for (x0, y0), (x1, y1) in ends:
        entry = round(behind, 1), round(y0 + (y1 - y0) * (behind - x0) / (x1 - x0), 1)
        hidden.append((entry, (x1, y1)))
    return (
        beams.cone(window.side(), cell.side()),
        Mark("ray", ends),
        Mark("hidden-ray", tuple(hidden)),
    )


class VolumeView:
    def __init__(self, context: ViewContext) -> None:
        self.context, self.plan, self.index = context, context.plan, context.index
        plan, (channel, chosen) = context.plan, first_shown(context.spec, context.plan)
        self.channels = _shown(channel, plan.in_channels)
        self.filters = _shown(chosen, plan.out_channels)
        # Far enough in that some maps are finished, and one is half made.
        self.poster = self._middle(chosen or self.filters[:3][-1])
        volumes = Volumes(context, self.channels if plan.rank == 3 else range(1), self.filters)
        banks = [Bank(plan, self.filters, context.page, upright) for upright in (False, True)]
        boxes = self._arrangements(volumes, *banks if plan.weighted else ())
        layout = fit(boxes, context.page, wording.note(context), ample=56)
        self.sheet = layout.place()
        self.bank = next((bank for bank in banks if bank.anchor in self.sheet.anchors), None)
        stage = volumes.stage(layout.scale, *self.sheet.anchors["volumes"])
        self.as_pictures = context.spec.shading == "picture" and plan.rank == 2
        self.input = InputBlocks(context, stage)
        self.output = OutputStack(context, stage, self.as_pictures)

    def _middle(self, filter_: int) -> int:
        """The output a little above the middle of a filter's map."""
        depth, height, width = self.index.output
        line = (depth - 1) // 2 * height + round((height - 1) * 0.4)
        return filter_ * self.index.positions + line * width + width // 2

    def _arrangements(
        self, volumes: Volumes, lying: Bank | None = None, upright: Bank | None = None
    ) -> Iterator[LayoutBox]:
        slices, wide = slice_boxes(self.context, self.poster), not self.context.page.narrow
        under = Column(lying, volumes, gap=6)
        for both in [under, Row(upright, volumes, gap=20)] if wide and upright else [under]:
            if not slices:
                yield both
            elif wide:
                yield Row(both, slices[0], gap=26)
        yield from (Column(under, box, gap=6) for box in slices[::-1])

    def _bank(self, current: int | None) -> list[Item]:
        return self.bank.draw(self.sheet, current) if self.bank else []

    def _at_output(self, output: int) -> Overlay:
        channel, *position = unravel(output, (self.plan.out_channels, *self.index.output))
        cell = self.output.cells(channel, *map(_one, position))
        below: list[Item] = []
        above = self.input.with_window(output) + self.output.up_to(channel, tuple(position))
        for window in self.input.cells(*self.index.window(output))[-1:]:
            light, edges, hidden = _beam(window, cell, self.output.left)
            below, above = [light], [edges, *above, hidden]
        above += [cell.faces("picked", ["side"]), *self._bank(channel)]
        above += fill_slices(self.context, self.sheet, output)
        return Overlay(below, above, wording.caption(self.context, output))

    def _at_input(self, flat: int) -> Overlay:
        index, current, marks = self.index, self.filters[-1], self._bank(None)
        channel, *position = unravel(flat, (self.plan.in_channels, *index.padded_shape))
        sliced = self.poster
        (cell,) = self.input.cells(_one(channel), *map(_one, position))
        if (source := index.source(flat)) is None:
            shown = Overlay([], [], pointing.filler(index, flat))
        else:
            readers, cells = self.plan.filters_reading(channel), unravel(source, index.input)
            fed = [axis.outputs_fed_by(n) for axis, n in zip(index.axes, cells, strict=True)]
            shown = pointing.feeding(self.context, source, len(readers) * prod(map(len, fed)))
            if all(fed) and (seen := [f for f in self.filters if f in readers]):
                current, hull = seen[-1], (range(some[0], some[-1] + 1) for some in fed)
                marks += self.output.cells(current, *hull).solid("kernel")
                sliced = current  # the slices show the first output that it feeds
                for some, size in zip(fed, index.output, strict=True):
                    sliced = sliced * size + some[0]
        marks += fill_slices(self.context, self.sheet, sliced)
        stack = self.output.up_to(current, None)
        return shown._replace(above=[cell.faces("input-picked"), *stack, *marks])

    def _target(
        self, name: str, planes: Iterator[Block], sizes: Sizes, overlay: Pointer | None
    ) -> Target:
        (_, rows, cols), blocks = (
            on_block(self.plan.rank, sizes),
            list(islice(planes, _MOST_PLANES)),
        )
        corners = [block.point(block.length, 0, 0) for block in blocks]
        across, down = blocks[0].depth / cols, (0, blocks[0].height / rows)
        return Target(
            name, corners, rows, cols, across * RECEDE[0], down, overlay, -across * RECEDE[1]
        )

    def _targets(self) -> list[Target]:
        index, count = self.index, self.plan.in_channels
        # Of many channels, only the one on the visible side can be pointed at.
        channels = self.channels if self.plan.rank == 3 or count <= 8 else _one(count - 1)

        def at_input(flat: int) -> Overlay:
            return self._at_input(channels.start * prod(index.padded_shape) + flat)

        def at_filter(n: int) -> Overlay:
            return self._at_output(self._middle(self.filters[n]))

        return [
            self._target("output", self.output.planes(), index.output, None),
            self._target("input", self.input.planes(channels), index.padded_shape, at_input),
            *([self.bank.target(self.sheet, at_filter)] if self.bank else []),
        ]

    def _backdrop(self) -> Backdrop:
        """The input lies over the beam's light, which so shows only between the blocks."""
        under, over = self.sheet.backdrop()
        return Backdrop(under, self.input.at_rest(self.as_pictures) + over)

    def scene(self) -> Scene:
        first, shows = self.filters.start * self.index.positions, wording.about_channels(self.plan)
        scene = self.context.scene(
            self.sheet, shows, lambda n: self._at_output(first + n), self._targets()
        )
        scene = replace(scene, draw_backdrop=self._backdrop, poster=self.poster - first)
        return toured(scene, len(self.filters), self.index.output)
