"""The kernel walks over the input: the oblique and the flat view."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core.matrix import subscript
from kernelwalk.core.plan import times
from kernelwalk.core.values import Tensors
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid, Labels
from kernelwalk.figures.layout import Box, Column, Panel, Row, Sheet, Sign, Space, fit
from kernelwalk.figures.scene import Backdrop, Item, Moment, Scene, Shape, Text
from kernelwalk.figures.views.parts import Parts

_MOST_PARTIALS = 12
_MOST_MAGNIFIED = 150


class Walk:
    def __init__(self, parts: Parts, oblique: bool) -> None:
        self.parts, self.oblique = parts, oblique
        self.plan = plan = parts.plan
        self.timeline = plan.rank == 1 and not oblique
        self.input = parts.laid_grid(oblique=oblique)
        self.output = parts.output_grid(oblique=oblique, fills_in=True)
        self.kernel = self.partials = self.lens = self.ruler = None
        self.word = Sign("→", "max" if plan.takes_max else "mean")
        if parts.tensors.w is not None:
            self.table = parts.weight_table()
            self.kernel = parts.kernel_grid(self.table, parts.tensors.w, most=30 if oblique else 40)
            if not oblique and plan.rank > 1:
                self.partials = self._partial_maps()
        if self.timeline:
            self._line_up()
        self.sheet = self._lay_out()
        self.in_colour = False
        if self.input.labels and not self.input.labelled:
            self._magnify()

    def _partial_maps(self) -> Grid | None:
        """What each input channel adds to each filter's output."""
        parts, plan = self.parts, self.plan
        pairs = parts.shown_in * parts.shown_out
        if plan.in_channels == plan.groups or pairs * parts.output[0] > _MOST_PARTIALS:
            return None
        assert parts.tensors.w is not None and self.kernel is not None
        table = parts.weight_table(reverse=False)
        single = replace(plan, in_channels=1, out_channels=1, groups=1)
        maps = np.array(
            [
                Tensors(
                    single,
                    parts.tensors.x[c : c + 1],
                    parts.tensors.w.ravel()[table[c, f]].reshape(single.w_shape),
                ).y
                for c, f in np.ndindex(table.shape[:2])
            ]
        ).reshape(-1, *parts.output[1:])
        apart = np.repeat(table[:, :, 0] < 0, parts.positions).reshape(maps.shape)
        labels = parts.labels(
            maps, lambda n: "p" + subscript(n // parts.positions // parts.shown_out + 1)
        )
        if labels:
            text = labels.text
            labels = labels._replace(text=lambda n: "" if apart.item(n) else text(n))
        names = self.kernel.plane_names if plan.rank == 2 else None
        return Grid(
            (len(maps), *parts.output[1:]),
            "output",
            labels,
            maps,
            {"cover": apart},
            names,
            fills_in=True,
        )

    def _line_up(self) -> None:
        """Put each output over the middle of its window, or over its last cell if it is causal."""
        lane, axis = self.parts.lanes[2], self.plan.axes[0]
        if lane.length > 64 or (self.plan.adaptive and axis.output > axis.input):
            return
        first, last = lane.window(0), lane.window(axis.output - 1)
        causal = axis.span > 1 and (axis.before, axis.after) == (axis.span - 1, 0)
        at = [
            w[-1] if causal and not self.plan.transposed else (w[0] + w[-1]) / 2
            for w in (first, last)
        ]
        self.output.indent, self.output.reach = at[0], lane.length
        self.output.pitch = max((at[1] - at[0]) / max(axis.output - 1, 1), 1)
        times_ = {lane.origin + n * lane.pitch: str(n + 1) for n in range(axis.input)}
        ticks = Labels(lambda n: "\x04" + times_[n] if n in times_ else "", 1.0)
        self.ruler = Grid((1, 1, lane.length), "text", ticks)
        labelled = [grid for grid in (self.input, self.output, self.ruler) if grid.labels]
        widest = max(grid.labels.widest for grid in labelled if grid.labels)
        for grid in (self.input, self.output, self.ruler):
            grid.labels = grid.labels and grid.labels._replace(widest=widest)

    def _magnify(self) -> None:
        """Digits gave way to shades, so show the window's numbers in a grid of their own."""
        parts = self.parts
        if parts.spec.shading == "picture" and self.plan.rank == 2:
            for grid in (self.input, self.output):
                if grid.shape[0] == 3:
                    grid.shape, grid.ramp = (1, *grid.shape[1:]), "rgb"
                    grid.count //= 3
                    self.in_colour = True
        self.partials = None if self.in_colour else self.partials
        planes = min(len(parts.channels(0)), parts.shown_in) * parts.kernel[0]
        if planes * prod(parts.kernel[1:]) <= _MOST_MAGNIFIED and self.input.labels:
            side = min(
                30,
                parts.width / 3.4 / (parts.kernel[2] * parts.kernel[0]),
                170 / (parts.kernel[1] * planes / parts.kernel[0]),
            )
            blank = Labels(lambda _: "", self.input.labels.widest)
            if side >= 16:
                self.lens = Grid((planes, *parts.kernel[1:]), "input", blank, least=side, most=side)
        self.sheet = self._lay_out()

    def _lay_out(self) -> Sheet:
        parts, plan = self.parts, self.plan
        notes = parts.laid_notes()
        if self.timeline and self.ruler:
            notes.append("time runs left to right")
        if self.partials:
            notes.append(
                "each filter’s partial maps add up"
                + ", with its bias," * plan.has_bias
                + " to one output channel"
            )
        if self.lens:
            notes.append("deeper shades are larger values" if parts.spec.shading == "heat" else "")
        build = self._stacked if self.oblique or self.timeline else self._side_by_side
        return fit(build(), parts.width, parts.note(*notes), 56 if self.oblique else 46)

    def _side_panels(self) -> tuple[Box | None, Box | None]:
        parts, plan = self.parts, self.plan
        kernel = self.kernel and parts.kernel_panel(
            self.kernel, flipped=plan.transposed != plan.flip
        )
        lens = self.lens and Panel(
            self.lens, "Window", "" if kernel else times(plan.kernel), parts.kernel[0]
        )
        return kernel, lens

    def _stacked(self) -> list[Box]:
        parts, plan = self.parts, self.plan
        kernel, lens = self._side_panels()
        self.word = Sign("", "")
        arrangements: list[Box] = []
        for wide in (
            (False, True)
            if self.oblique and self.input.shape[0] + self.output.shape[0] > 2
            else (False,)
        ):
            below = parts.panel(self.input, "Input", plan.input, wide, title_below=True)
            above = parts.panel(self.output, "Output", plan.output, wide, align=0.5 * self.oblique)
            if self.ruler:
                bottom: Box = Column(
                    replace(below, name=""),
                    replace(below, grid=self.ruler, across=1, ink="input"),
                    gap=-8,
                    align=0,
                )
            else:
                bottom = below
            if self.timeline:
                extras = Row(lens, kernel, gap=24) if lens or kernel else None
                return [
                    Column(
                        extras,
                        Column(above, Space(1.5), bottom, gap=0, align=0 if self.ruler else 0.5),
                    )
                ]
            tower = Column(above, Space(0.9), bottom, gap=0)
            if not (kernel or lens):
                arrangements.append(tower)
                continue
            left = lens if lens and kernel else Space(like=kernel or lens)
            beside = Row(tower, Column(lens, kernel), gap=8, align=0)
            crowned = [
                Column(Row(*top, gap=22, align=1), Space(0.9), bottom, gap=0)
                for top in ((left, above, kernel or lens), (lens, above, kernel))
            ]
            arrangements += [*crowned, beside, Column(Row(lens, kernel, gap=24), tower)]
        return arrangements

    def _side_by_side(self) -> list[Box]:
        parts, plan = self.parts, self.plan
        kernel, lens = self._side_panels()
        arrangements: list[Box] = []
        for wide in (False, True) if self.input.shape[0] + self.output.shape[0] > 2 else (False,):
            source = parts.panel(self.input, "Input", plan.input, wide)
            result: Box = parts.panel(self.output, "Output", plan.output, wide)
            if self.partials:
                maps = Panel(self.partials, "Partial maps", "", parts.shown_out * parts.output[0])
                result = Row(
                    maps, Sign("→", "sum + bias" if plan.has_bias else "sum"), result, gap=8
                )
            if lens:
                arrangements.append(
                    Column(
                        Row(source, Sign("→") if kernel else self.word, result),
                        Row(lens, kernel and Sign("⋆"), kernel),
                    )
                )
            middle = (
                [Sign("⋆"), Column(lens, kernel), Sign("=")]
                if kernel
                else [Column(lens, self.word)]
            )
            arrangements += [
                Row(source, *middle, result),
                Column(source, Row(*middle, result)),
                Column(Row(source, *middle[:-1]), Row(middle[-1], result)),
                Column(source, Row(*middle), result),
            ]
        return arrangements

    def backdrop(self) -> Backdrop:
        backdrop = self.sheet.backdrop()
        parts = self.parts
        if (
            self.ruler
            and self.input.shape[0] == self.output.shape[0] == 1
            and parts.steps * parts.taps <= 300
        ):
            links = []
            for n in range(parts.steps):
                x, y = self.output.centre(n)
                for tap in parts.laid_flats(n):
                    to_x, to_y = self.input.centre(tap)
                    if parts.source(tap) is not None:
                        links.append(
                            ((x, y + self.output.height / 2), (to_x, to_y - self.input.height / 2))
                        )
            backdrop.under.insert(0, Shape("link", tuple(links)))
        return backdrop

    def step(self, output: int) -> Moment:
        parts, plan, grid = self.parts, self.plan, self.input
        window, shown = parts.laid_cells(output), output
        if grid.ramp == "rgb":
            window = window._replace(planes=[0])
        if self.output.ramp == "rgb":
            shown = output % parts.positions
        marks = parts.reveal(self.output, shown)
        tiles, frame = grid.tiles("window", window), grid.frame("frame", window)
        active = self.output.solid(shown)
        tops: list[Item] = [frame]
        if self.partials:
            self._mark_partials(output, marks, active)
        marks.append(tiles)
        if window.planes and self.oblique:
            tip = beams.outline(self.output.frame("", self.output.cell(shown), self.output.inset))
            top, bottom = beams.outline(frame), beams.outline(frame, -1)
            marks += beams.frustum(top, tip)
            if top != bottom and top[0][0] == bottom[0][0]:
                marks += beams.frustum(bottom, top)
        elif window.planes and self.timeline:
            tip = beams.outline(self.output.frame("", self.output.cell(shown), self.output.inset))
            marks.append(
                beams.curtain([tip], beams.outlines(tiles if plan.axes[0].dilation > 1 else frame))
            )
        if self.kernel and self.kernel.shape[0] > parts.kernel[0]:
            out_channel = output // parts.positions
            planes = parts.kernel_planes(
                parts.channels(out_channel), range(out_channel, out_channel + 1)
            )
            tops.append(self.kernel.frame("frame", planes))
        if "copy" in parts.kinds and grid.tiled and window.planes:
            tops += parts.copies(grid, grid.flats(window._replace(planes=window.planes[:1])))
        winner = parts.winner(output) if plan.takes_max else None
        if winner is not None and grid.tiled:
            tops += grid.solid(winner)
        if self.lens:
            tops += self._fill_lens(output, winner)
        if not plan.weighted and not plan.takes_max:
            tops.append(self._divisor(output, shown))
        return Moment(marks, tops + active, parts.sums(output))

    def _divisor(self, output: int, shown: int) -> Text:
        text = f"÷ {self.parts.sums.divisor(output):,}"
        if self.word.text:
            return Text([(text, self.word.centre[0], self.word.centre[1] + 26)], 15, "kernel", True)
        x, _ = self.output.centre(shown)
        return Text([(text, round(x), self.input.corners[0][1] - 12)], 15, "kernel", True)

    def _mark_partials(self, output: int, marks: list[Item], tops: list[Item]) -> None:
        parts, grid = self.parts, self.partials
        assert grid is not None
        out_channel, position = divmod(output, parts.positions)
        if grid.tiled:
            marks.append(grid.cover(np.arange(grid.count) % parts.steps >= output))
        for channel in parts.channels(out_channel)[: parts.shown_in]:
            tops += grid.solid(
                (channel * parts.shown_out + out_channel) * parts.positions + position
            )

    def _fill_lens(self, output: int, winner: int | None) -> list[Item]:
        parts, lens = self.parts, self.lens
        assert lens is not None and self.input.labels is not None
        _, layers, rows, cols = parts.window(output)
        depth = parts.kernel[0]
        planes = [p for p in range(lens.shape[0]) if p % depth < len(layers)]
        places = lens.flats(Cells(planes, range(len(rows)), range(len(cols))))
        flats = parts.laid_flats(output)[: len(places)]
        shown = parts.shown_in * prod(parts.laid_shape)
        texts = {
            place: self.input.labels.text(flat)
            for place, flat in zip(places, flats, strict=True)
            if flat < shown
        }
        items: list[Item] = [lens.write(texts.items())]
        if winner in flats:
            place = places[flats.index(winner)]
            items += lens.solid(place, texts.get(place, ""))
        return items

    def scene(self) -> Scene:
        parts = self.parts
        targets = [self.output.target("output")]
        if not self.in_colour:
            targets.append(
                self.input.target("input", parts.point_at_input(self.input, self.output))
            )
            if self.kernel:
                targets.append(
                    self.kernel.target(
                        "kernel", parts.point_at_weight(self.kernel, self.table, self.input)
                    )
                )
        shows = "A window slides over the input, and each place that it stops makes one output."
        return replace(
            parts.scene(self.sheet, shows, self.step, targets), draw_backdrop=self.backdrop
        )


def oblique(parts: Parts) -> Scene:
    return Walk(parts, oblique=True).scene()


def flat(parts: Parts) -> Scene:
    return Walk(parts, oblique=False).scene()
