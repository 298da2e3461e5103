"""The kernel walks over the input: the oblique and the flat view."""

from collections.abc import Iterator
from dataclasses import replace

from kernelwalk.core.plan import times
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.layout import Apart, Box, Column, Crown, Panel, Row, Sheet, Sign, Space, fit
from kernelwalk.figures.scene import Backdrop, Item, Moment, Scene, Shape, Text
from kernelwalk.figures.views import legend, pointing, timeline
from kernelwalk.figures.views.lens import lens_for, magnify
from kernelwalk.figures.views.partials import mark_partials, partial_maps
from kernelwalk.figures.views.parts import Parts

_ROOM_TO_CENTRE = 520


class Walk:
    kernel: Grid | None = None
    partials: Grid | None = None
    lens: Grid | None = None
    ruler: Grid | None = None
    arrow: Sign | None = None
    """A pool's, in place of the kernel."""

    def __init__(self, parts: Parts, oblique: bool) -> None:
        self.parts, self.plan, self.oblique = parts, parts.plan, oblique
        self.input = parts.laid_grid(oblique=oblique)
        self.output = parts.output_grid(oblique=oblique, fills_in=True)
        if parts.tensors.w is not None:
            self.table = parts.weight_table()
            self.kernel = parts.kernel_grid(self.table, parts.tensors.w, most=30 if oblique else 40)
            self.partials = None if oblique else partial_maps(parts, self.kernel)
        self.is_timeline = self.plan.rank == 1 and not oblique and not self.partials
        if self.is_timeline:
            self.ruler = timeline.line_up(parts, self.input, self.output)
        self.sheet = self._lay_out()
        if self.partials and self.input.labels and not self.input.labelled:
            self.partials = None  # the input's digits matter more
            self.sheet = self._lay_out()
        if self.input.labels and not self.input.labelled:
            self.lens = lens_for(parts, self.input.labels)
            if parts.spec.shading == "picture" and self.plan.rank == 2:
                self._show_in_colour()
            self.sheet = self._lay_out()
        if "hatch" in parts.kinds and not self.input.tiled:
            self.sheet = self._lay_out(hatched=False)

    def _show_in_colour(self) -> None:
        """Three channels make one picture. A kernel that serves them alike is drawn once."""
        self.input.merge_colours()
        self.output.merge_colours()
        w = self.parts.tensors.w
        if (
            w is not None
            and self.input.ramp == "rgb"
            and self.plan.groups == 3
            and (w == w[0]).all()
        ):
            self.kernel = self.parts.kernel_grid(self.table[:1, :1], w)

    def _lay_out(self, hatched: bool = True) -> Sheet:
        parts, plan = self.parts, self.plan
        bias = ", with its bias," * plan.has_bias
        causal = bool(self.ruler) and timeline.is_causal(plan)
        note = legend.note(
            parts,
            *legend.about_padding(parts, hatched),
            "time runs left to right; no output reads a later input" * causal,
            f"each filter’s partial maps add up{bias} to one output" * bool(self.partials),
            "stronger colours are larger values" * bool(self.lens and parts.spec.shading == "heat"),
        )
        flipped = plan.transposed != plan.flip
        kernel = parts.kernel_panel(self.kernel, flipped=flipped) if self.kernel else None
        size = "" if kernel else times(plan.kernel)
        lens = Panel(self.lens, "Window", size, parts.kernel[0]) if self.lens else None
        arrange = self._stacked if self.oblique or self.is_timeline else self._side_by_side
        several = self.input.shape[0] + self.output.shape[0] > 2 and not self.is_timeline
        boxes = [
            box for wide in (False, True)[: 1 + several] for box in arrange(kernel, lens, wide)
        ]
        return fit(boxes, parts.width, note, 56 if self.oblique else 46)

    def _stacked(self, kernel: Box | None, lens: Box | None, wide: bool) -> Iterator[Box]:
        parts, plan = self.parts, self.plan
        below = parts.panel(self.input, "Input", plan.input, wide, title_below=True)
        above = parts.panel(self.output, "Output", plan.output, wide, align=0.5 * self.oblique)
        bottom, gap = timeline.with_numbers(below, self.ruler), Space(0.9 if self.oblique else 1.5)
        tower = Column(above, gap, bottom, gap=0, align=0 if self.ruler else 0.5)
        if not (kernel or lens):
            yield tower
            return
        if self.oblique:
            if parts.width > _ROOM_TO_CENTRE:
                crown = Crown(above, gap, bottom)
                left = lens if lens and kernel else Space(like=kernel or lens)
                yield Column(Row(left, crown, kernel or lens, gap=10, align=1), gap, bottom, gap=0)
            # The input leans to the right, which leaves the top left corner clear of beams.
            yield Column(Apart(Row(lens, kernel), above, bottom), gap, bottom, gap=0)
            yield Row(tower, Column(lens, kernel), gap=16, align=0)
            if self.input.shape[0] > 3:  # two piles side by side are half as tall as one
                source = replace(below, title_below=False, align=0.5)
                yield Row(source, above, Column(lens, kernel), gap=28, align=0)
        yield Column(Row(lens, kernel, gap=24), tower)
        if self.is_timeline and self.input.shape[0] > 1:
            yield Row(tower, Column(lens, kernel), gap=16)

    def _side_by_side(self, kernel: Panel | None, lens: Box | None, wide: bool) -> Iterator[Box]:
        parts, plan = self.parts, self.plan
        source = parts.panel(self.input, "Input", plan.input, wide)
        result: Box = parts.panel(self.output, "Output", plan.output, wide)
        if self.partials:
            maps = Panel(self.partials, "Partial maps", "", parts.shown_out * parts.output[0])
            result = Row(maps, Sign("→", "+ bias" if plan.has_bias else "sum"), result, gap=8)
        middle: list[Box] = [Sign("⋆"), Column(lens, kernel), Sign("=")]
        if not kernel:
            self.arrow = self.arrow or Sign("→", "max" if plan.takes_max else "mean")
            middle = [Column(lens, self.arrow)]
        if lens:
            detail = Row(lens, Sign("⋆") if kernel else None, kernel)
            yield Column(Row(source, self.arrow or Sign("→"), result), detail)
        yield Row(source, *middle, result)
        yield Column(source, Row(*middle, result))
        yield Column(Row(source, *middle[:-1]), Row(middle[-1], result))
        yield Column(source, Row(*middle), result)
        if self.partials and kernel:  # for a phone: each stage on a line of its own
            maps = replace(maps, across=self.partials.shape[0] if wide else maps.across)
            slices = replace(kernel, across=kernel.grid.shape[0]) if wide else kernel
            output = parts.panel(self.output, "Output", plan.output, wide)
            yield Column(source, slices, maps, output, gap=6)

    def backdrop(self) -> Backdrop:
        backdrop = self.sheet.backdrop()
        if self.ruler:
            backdrop.under.insert(0, timeline.links(self.parts, self.input, self.output))
        return backdrop

    def _beams(self, window: Cells, frame: Shape, output: int) -> list[Item]:
        if not window.planes or not (self.oblique or self.is_timeline):
            return []
        tip = self.output.outline(output)
        if self.is_timeline:
            feet = self.input.tiles("", window) if self.plan.axes[0].dilation > 1 else frame
            return [beams.curtain([tip], beams.outlines(feet))]
        top = beams.outline(frame)
        items = beams.frustum(top, tip)
        if len(frame.at) > 1 and frame.at[0][0] == frame.at[-1][0]:  # on through the planes below
            items += beams.frustum(beams.outline(frame, -1), top)
        return items

    def _divisor(self, output: int, shown: int) -> Text:
        if self.arrow:
            x, y = self.arrow.centre[0], self.arrow.centre[1] + 26
        else:
            foot = self.output.corner(self.output.shape[0] - 1, self.output.shape[1], 0)[1]
            x, y = round(self.output.centre(shown)[0]), round(foot + 16)
        return Text([(f"÷ {self.parts.sums.divisor(output):,}", x, y)], 15, "kernel", True)

    def step(self, output: int) -> Moment:
        parts, plan, grid = self.parts, self.plan, self.input
        window = parts.laid_cells(output)
        if grid.ramp == "rgb":
            window = window._replace(planes=[0])
        shown = output % self.output.count
        frame = grid.frame("frame", window)
        marks, tops = parts.reveal(self.output, shown), list[Item]([frame])
        if self.kernel and self.kernel.shape[0] > parts.kernel[0]:
            tops.append(self.kernel.frame("frame", parts.filter_of(output)))
        if self.partials:
            covers, actives = mark_partials(parts, self.partials, output)
            marks += covers
            tops += actives
        marks += [grid.tiles("window", window), *self._beams(window, frame, shown)]
        if "copy" in parts.kinds and grid.tiled:
            flats = grid.flats(window._replace(planes=window.planes[:1]))
            tops += pointing.copies(parts, grid, flats)
        winner = parts.winner(output) if plan.takes_max else None
        if winner is not None and grid.tiled:
            tops += grid.solid(winner)
        if self.lens and grid.labels:
            tops += magnify(parts, self.lens, grid.labels, output, winner)
        if not plan.weighted and not plan.takes_max:
            tops.append(self._divisor(output, shown))
        return Moment(marks, tops + self.output.solid(shown), parts.sums(output))

    def scene(self) -> Scene:
        parts = self.parts
        targets = [self.output.target("output")]
        if "rgb" not in (self.input.ramp, self.output.ramp):
            feeds = pointing.at_input(parts, self.input, self.output)
            targets.append(self.input.target("input", feeds))
        if self.kernel and self.input.ramp != "rgb":
            multiplies = pointing.at_weight(parts, self.kernel, self.table, self.input)
            targets.append(self.kernel.target("kernel", multiplies))
        shows = "A window slides over the input, and each place that it stops makes one output."
        scene = parts.scene(self.sheet, shows, self.step, targets)
        return replace(scene, draw_backdrop=self.backdrop)


def oblique(parts: Parts) -> Scene:
    return Walk(parts, oblique=True).scene()


def flat(parts: Parts) -> Scene:
    return Walk(parts, oblique=False).scene()
