"""The filter as a block that moves inside the input, and the output's maps stacking up."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from math import prod

from kernelwalk.core.plan import Plan, Sizes
from kernelwalk.core.windows import unravel
from kernelwalk.figures import beams, heat
from kernelwalk.figures.bitmap import Bitmap
from kernelwalk.figures.blocks import FACES, RECEDE, Block, Span, divisions
from kernelwalk.figures.layout import Column, LayoutBox, Row, fit
from kernelwalk.figures.scene import Backdrop, Item, Mark, Overlay, Pointer, Scene, Target
from kernelwalk.figures.views.shared import pointing
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.excerpt import first_shown
from kernelwalk.figures.views.shared.layer_index import channels_shown, sample_side, spread
from kernelwalk.figures.views.shared.tour import toured
from kernelwalk.figures.views.volume import wording
from kernelwalk.figures.views.volume.bank import Bank, numbers
from kernelwalk.figures.views.volume.slices import fill_slices, slice_boxes
from kernelwalk.figures.views.volume.stage import (
    CELLS_SHOW,
    Volumes,
    at_least,
    on_block,
)

_MOST_RODS, _MOST_TILES, _MOST_PLANES, _SMALLEST_CELL = 27, 400, 1024, 7
_PICTURE_SIDE = 112


def _shown(first: int, count: int) -> range:
    start = min(first, count - channels_shown(count))
    return range(start, start + channels_shown(count))


def _share(block_size: float, cells: range, count: int) -> Span:
    return block_size * cells.start / count, block_size * cells.stop / count


def _seen(block: Block, cells: list[range], counts: Sizes) -> Block:
    """Some cells of an evenly divided block, never too small to see."""
    sizes = block[2:]
    spans = (_share(*axis) for axis in zip(sizes, cells, counts, strict=True))
    return block.part(
        *(at_least(span, _SMALLEST_CELL, (0, n)) for span, n in zip(spans, sizes, strict=True))
    )


def _target(
    name: str, planes: list[Block], rows: int, cols: int, overlay: Pointer | None
) -> Target:
    _, _, _, height, depth = planes[0]
    corners = [plane.point(plane.length, 0, 0) for plane in planes]
    width, rise = (depth / cols * n for n in (RECEDE[0], -RECEDE[1]))
    return Target(name, corners, rows, cols, width, (0, height / rows), overlay, rise)


class VolumeView:
    def __init__(self, context: ViewContext) -> None:
        self.context, self.plan, self.index = context, context.plan, context.index
        plan, index = context.plan, context.index
        channel, chosen = first_shown(context.spec, plan)
        self.channels, self.filters = (
            _shown(channel, plan.in_channels),
            _shown(chosen, plan.out_channels),
        )
        self.channel, self.solid = channel, plan.rank == 3
        self.output = on_block(plan.rank, index.output)
        self.first_step = self.filters.start * index.positions
        # Far enough in that some maps are finished, and one is half made.
        telling = chosen if chosen else self.filters[min(2, len(self.filters) - 1)]
        self.poster = self._middle(telling)
        volumes = Volumes(context, self.channels if self.solid else range(1), self.filters)
        self.bank = (
            Bank(plan, self.filters, min(context.page.width - 24, 400)) if plan.weighted else None
        )
        layout = fit(self._arrangements(volumes), context.page, wording.note(context), ample=56)
        self.sheet = layout.place()
        self.stage = volumes.stage(layout.scale, *self.sheet.anchors["volumes"])
        self.as_pictures = context.spec.shading == "picture" and plan.rank == 2
        self._pictures: dict[int, Bitmap | None] = {}

    def _middle(self, filter_: int) -> int:
        depth, height, width = self.index.output
        place = (
            (depth - 1) // 2 * height + (height - 1) * 2 // 5 + (height == 3)
        ) * width + width // 2
        return filter_ * self.index.positions + place

    def _arrangements(self, volumes: Volumes) -> Iterator[LayoutBox]:
        both, slices = Column(self.bank, volumes, gap=6), slice_boxes(self.context, self.poster)
        if not slices:
            yield both
            return
        if not self.context.page.narrow:
            yield Row(both, slices[0], gap=26)
        for box in slices[::-1]:
            yield Column(both, box, gap=6)

    # The input

    def _in_input(self, channels: range, spans: list[Span]) -> list[Block]:
        """The part of each of the input's blocks that holds these channels."""
        inputs, (along, down, back) = self.stage.inputs, spans
        if self.solid:
            return [block.part(along, down, back) for c, block in inputs.items() if c in channels]
        length = inputs[0].length
        along = at_least(_share(length, channels, self.plan.in_channels), 4, (0, length))
        return [inputs[0].part(along, down, back)]

    def _input_counts(self) -> tuple[int, int, int]:
        along, down, back = (ruler.cells for ruler in self.stage.rulers)
        return along if self.solid else self.plan.in_channels, down, back

    def _real_cells(self, block: Block) -> list[Item]:
        """A transposed layer's own cells, among the zeros that it inserts."""
        rulers = self.stage.rulers
        spread_out = [r for r in rulers if r.axis.pitch > 1 and r.cell >= CELLS_SHOW]
        if not spread_out or prod(self.plan.input[-2:]) > _MOST_TILES:
            return []
        counts = self._input_counts()
        pitches = [ruler.axis.pitch for ruler in rulers]
        cuts = [
            [_share(size, range(n, n + 1), count) for n in range(0, count, pitch)]
            if pitch > 1
            else [(0, size)]
            for size, count, pitch in zip(block[2:], counts, pitches, strict=True)
        ]
        along, down, back = cuts
        parts = {
            "front": [block.part(a, d, back[0]) for a in along for d in down],
            "top": [block.part(a, down[0], b) for a in along for b in back],
            "side": [block.part(along[-1], d, b) for d in down for b in back],
        }
        marks = [
            parts[face][0]
            .faces(f"input-{face}", [face])
            ._replace(at=[part[:2] for part in parts[face]])
            for face in FACES
        ]
        return [block.faces("inserted"), *marks]

    def _input(self) -> list[Item]:
        items: list[Item] = []
        for block in self.stage.inputs.values():
            shell = self.stage.padded(block, self.solid)
            if shell[2:] != block.part()[2:]:
                items += [shell.faces("shell"), shell.hidden_edges("padding")]
            items += self._real_cells(block) or block.solid("input")
            items.append(block.cells("input-rule", self._input_counts()))
            if self.as_pictures:
                items += self._input_picture(block)
            else:
                items.append(block.hidden_edges("input-hidden"))
            if 1 < self.plan.groups <= 16 and not self.solid:
                items.append(
                    block.rules("input-outline", divisions(block.length, self.plan.groups), [], [])
                )
            items.append(block.faces("input-outline"))
            if shell[2:] != block.part()[2:]:
                items.append(shell.faces("padding"))
        return items

    def _input_picture(self, block: Block) -> list[Item]:
        in_colour = self.plan.in_channels == 3 and self.context.spec.first_channel is None
        channels = range(3) if in_colour else [self.channel]
        x = self.context.numbers.x.block(
            channels, *(spread(n, 2 * _PICTURE_SIDE) for n in self.plan.input)
        )
        items: list[Item] = [block.picture(heat.shade(x, "rgb" if in_colour else "grey")[0])]
        for n, colour in enumerate(("red", "green", "blue") if in_colour else ()):
            stripe = block.part(_share(block.length, range(n, n + 1), 3))
            items.append(stripe.faces(f"channel-{colour}", ["front", "top"]))
        return items

    def _spans(self, output: int) -> list[range]:
        window = self.index.window(output)[1:]
        return [window[n] for n in on_block(self.plan.rank, (0, 1, 2))]

    def _windows(self, output: int) -> list[Block]:
        spans = [
            r.span(cells) for r, cells in zip(self.stage.rulers, self._spans(output), strict=True)
        ]
        return self._in_input(self.index.window(output)[0], spans)

    def _window(self, output: int, windows: list[Block]) -> list[Item]:
        """One block; or a rod for each tap, where dilation leaves gaps that can be seen."""
        rulers, spans, channels = (
            self.stage.rulers,
            self._spans(output),
            self.index.window(output)[0],
        )
        dilated = any(
            s.step > 1 and len(s) > 1 and r.cell >= CELLS_SHOW
            for s, r in zip(spans, rulers, strict=True)
        )
        taps = [[range(n, n + 1) for n in s] if s.step > 1 else [s] for s in spans]
        items: list[Item] = []
        if dilated and prod(map(len, taps)) * len(windows) <= _MOST_RODS:
            for cells in product(taps[0], taps[1][::-1], taps[2][::-1]):  # the farthest first
                for rod in self._in_input(
                    channels, [r.span(c) for r, c in zip(rulers, cells, strict=True)]
                ):
                    items += rod.solid("kernel")
            return [*items, *(window.faces("bypass") for window in windows)]
        counts = len(spans[0]) if self.solid else len(channels), len(spans[1]), len(spans[2])
        for window in windows:
            items += [*window.solid("window"), window.cells("window-rule", counts)]
        return items

    def _around_window(self, output: int) -> list[Item]:
        """The channels that it reads, where those are not all, and where it goes after a stride."""
        items: list[Item] = []
        channels, position = self.index.window(output)[0], output % self.index.output[2]
        if self.plan.groups > 1 and not self.solid:
            block = self.stage.inputs[0]
            (group,) = self._in_input(channels, [(0, 0), (0, block.height), (0, block.depth)])
            items += [
                group.faces("input-lit", ["front", "top"]),
                group.faces("input-hidden", ["side"]),
            ]
        if (
            position + 1 < self.index.output[2]
            and self.plan.axes[-1].stride > 1
            and not self.plan.transposed
        ):
            items += [after.faces("bypass", ["side"]) for after in self._windows(output + 1)[-1:]]
        return items

    # The output

    def _map_picture(self, filter_: int) -> Bitmap | None:
        if filter_ not in self._pictures:
            side = sample_side(self.plan, 1) if self.as_pictures else None
            self._pictures[filter_] = None
            if side:
                positions = [spread(n, min(side, _PICTURE_SIDE)) for n in self.plan.output]
                y = self.context.numbers.outputs(range(filter_, filter_ + 1), positions)
                self._pictures[filter_] = heat.shade(y, "grey")[0]
        return self._pictures[filter_]

    def _finished(self, block: Block, counts: Sizes, ruled: bool = True) -> list[Item]:
        rules = [block.cells("output-rule", (counts[0], counts[1], counts[2]))] if ruled else []
        return [*block.solid("output"), *rules]

    def _under_way(self, block: Block, position: Sizes) -> list[Item]:
        """One map, or one slice of a 3-D output, made up to a cell."""
        (_, row, col), (_, rows, cols) = position, self.output
        done = _share(block.height, range(row), rows)
        line = block.part(
            None,
            _share(block.height, range(row, row + 1), rows),
            _share(block.depth, range(col + 1), cols),
        )
        items: list[Item] = [block.faces("empty"), *self._finished(line, (1, 1, col + 1))]
        if row:
            items += self._finished(block.part(None, done), (1, row, cols))
        return [*items, block.faces("output-outline")]

    def _stack(self, current: int, position: Sizes | None) -> list[Item]:
        """Finished maps, the current one up to a position or whole, and outlines of the rest."""
        stage, counts = self.stage, self.output
        items: list[Item] = [*stage.earlier.solid("output")] if stage.earlier else []
        for filter_ in range(self.filters.start, current):
            items += self._finished(
                stage.maps[filter_], counts, len(self.filters) * sum(counts) <= 120
            )
        block, ghosts = stage.maps[current], [b for f, b in stage.maps.items() if f > current]
        if picture := self._map_picture(current):
            items += [*block.solid("output"), block.picture(picture), block.faces("output-outline")]
        elif position is None:
            items += self._finished(block, counts)
        else:
            layer = position[0]
            share = _share(block.length, range(layer, layer + 1), counts[0])
            start, stop = at_least(share, _SMALLEST_CELL, (0, block.length))
            if start > 0.5:
                items += self._finished(block.part((0, start)), (max(layer, 1), *counts[1:]))
            items += self._under_way(block.part((start, stop)), position)
            if stop < block.length - 0.5:
                ghosts.insert(0, block.part((stop, block.length)))
        ghosts += [stage.later] if stage.later else []
        items += [ghost.faces("ghost", ["front", "top"]) for ghost in ghosts]
        items += [ghost.faces("ghost-side", ["side"]) for ghost in ghosts[-1:]]
        return items + self._map_numbers(current)

    def _map_numbers(self, current: int) -> list[Item]:
        stage, count = self.stage, self.plan.out_channels
        if count == 1:
            return []
        blocks = dict(stage.maps)
        if later := stage.later:
            blocks[count - 1] = later.part((later.length - 8, later.length))
        return numbers(blocks, current, "output")

    def step(self, step: int) -> Overlay:
        return self._overlay(self.first_step + step)

    def _overlay(self, output: int) -> Overlay:
        current, *place = unravel(output, (self.plan.out_channels, *self.index.output))
        position, block = on_block(self.plan.rank, tuple(place)), self.stage.maps[current]
        cell = _seen(block, [range(n, n + 1) for n in position], self.output)
        windows, start = (
            self._windows(output),
            (self.stage.earlier or self.stage.maps[self.filters[0]]).x,
        )
        below: list[Item] = []
        above = self._window(output, windows) + self._around_window(output)
        for glass in self.stage.inputs.values():  # its edges pass in front of the window
            between = [] if self.solid else divisions(glass.length, self.plan.in_channels)
            above += [glass.rules("input-rule", between, [], []), glass.faces("input-outline")]
        hidden = []
        if windows:
            ends = list(zip(windows[-1].side(), cell.side(), strict=True))
            below.append(beams.cone(windows[-1].side(), cell.side()))
            above.insert(0, Mark("ray", tuple(ends)))
            for (x0, y0), (x1, y1) in ends:
                hidden.append(
                    (
                        (round(start, 1), round(y0 + (y1 - y0) * (start - x0) / (x1 - x0), 1)),
                        (x1, y1),
                    )
                )
        above += self._stack(current, position)
        above += [Mark("hidden-ray", tuple(hidden)), cell.faces("picked", ["side"])]
        above += self.bank.draw(self.sheet, current) if self.bank else []
        above += fill_slices(self.context, self.sheet, output)
        return Overlay(below, above, wording.caption(self.context, output))

    # Pointing

    def _input_planes(self) -> tuple[int, list[Block]]:
        """The first channel that can be pointed at, and a block behind each plane of cells."""
        along, count = self.stage.rulers[0], self.plan.in_channels
        whole = [ruler.whole for ruler in self.stage.rulers]
        channels = self.channels if self.solid or count <= 8 else range(count - 1, count)
        planes = (
            self._in_input(range(c, c + 1), [(along.at(z), along.at(z + 1)), *whole[1:]])[0]
            for c in channels
            for z in range(along.axis.length)
        )
        return channels.start, list(islice(planes, _MOST_PLANES))

    def _point_at_input(self, flat: int) -> Overlay:
        index, current, marks = self.index, self.filters[-1], list[Item]()
        channel, *place = unravel(flat, (self.plan.in_channels, *index.padded_shape))
        position = on_block(self.plan.rank, tuple(place))
        spans = [r.span(range(n, n + 1)) for r, n in zip(self.stage.rulers, position, strict=True)]
        (cell,) = self._in_input(range(channel, channel + 1), spans)
        if (source := index.source(flat)) is None:
            shown = Overlay([], [], pointing.filler(index, flat))
        else:
            cells = unravel(source, index.input)
            fed = [axis.outputs_fed_by(n) for axis, n in zip(index.axes, cells, strict=True)]
            readers = self.plan.filters_reading(channel)
            shown = pointing.feeding(self.context, source, len(readers) * prod(map(len, fed)))
            if all(fed) and (seen := [f for f in self.filters if f in readers]):
                current = seen[-1]
                hull = [
                    range(fed[n][0], fed[n][-1] + 1) for n in on_block(self.plan.rank, (0, 1, 2))
                ]
                marks += _seen(self.stage.maps[current], hull, self.output).solid("kernel")
        marks += self.bank.draw(self.sheet, None) if self.bank else []
        return shown._replace(
            above=[cell.faces("input-picked"), *self._stack(current, None), *marks]
        )

    def _targets(self) -> list[Target]:
        (depth, rows, cols), (first, inputs) = self.output, self._input_planes()
        slices = (
            b.part(_share(b.length, range(z, z + 1), depth))
            for b in self.stage.maps.values()
            for z in range(depth)
        )
        skipped, (_, down, back) = first * prod(self.index.padded_shape), self.stage.rulers
        targets = [
            _target("output", list(islice(slices, _MOST_PLANES)), rows, cols, None),
            _target(
                "input",
                inputs,
                down.axis.length,
                back.axis.length,
                lambda n: self._point_at_input(skipped + n),
            ),
        ]
        if self.bank:
            targets.append(
                self.bank.target(self.sheet, lambda n: self._overlay(self._middle(self.filters[n])))
            )
        return targets

    def _backdrop(self) -> Backdrop:
        backdrop = self.sheet.backdrop()
        return Backdrop(backdrop.under, self._input() + backdrop.over)

    def scene(self) -> Scene:
        scene = self.context.scene(
            self.sheet, wording.about_channels(self.plan), self.step, self._targets()
        )
        scene = replace(scene, draw_backdrop=self._backdrop, poster=self.poster - self.first_step)
        return toured(scene, len(self.filters), self.index.output)


def has_volumes(plan: Plan, as_picture: bool) -> bool:
    """A filter of a colour picture, channel by channel, is better seen as two colour pictures."""
    colour_filter = (
        as_picture and plan.rank == 2 and plan.in_channels == plan.out_channels == plan.groups == 3
    )
    return (plan.rank == 3 or max(plan.in_channels, plan.out_channels) > 1) and not colour_filter
