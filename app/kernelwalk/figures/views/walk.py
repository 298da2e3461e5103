"""The kernel walks over the input: the oblique and the flat view."""

from collections.abc import Iterator
from dataclasses import replace

from kernelwalk.core.plan import times
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.layout import (
    Apart,
    Column,
    Crown,
    LayoutBox,
    Panel,
    Row,
    Sheet,
    Sign,
    Space,
    fit,
)
from kernelwalk.figures.scene import Backdrop, Item, Mark, Overlay, Scene, Text
from kernelwalk.figures.views.shared import legend, pointing, timeline
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.lens import lens_for, magnify
from kernelwalk.figures.views.shared.partials import mark_partials, partial_maps

_ROOM_TO_CENTRE = 520


class Walk:
    kernel: Grid | None = None
    partials: Grid | None = None
    lens: Grid | None = None
    ruler: Grid | None = None
    arrow: Sign | None = None
    """A pool's, in place of the kernel."""

    def __init__(self, context: ViewContext, oblique: bool) -> None:
        self.context, self.plan, self.oblique = context, context.plan, oblique
        self.input = context.padded_grid(oblique=oblique)
        self.output = context.output_grid(oblique=oblique, fills_in=True)
        if context.tensors.w is not None:
            self.table = context.weight_table()
            self.kernel = context.kernel_grid(
                self.table, context.tensors.w, most=30 if oblique else 40
            )
            self.partials = None if oblique else partial_maps(context, self.kernel)
        self.is_timeline = self.plan.rank == 1 and not oblique and not self.partials
        if self.is_timeline:
            self.ruler = timeline.line_up(context, self.input, self.output)
        self.sheet = self._lay_out()
        if self.partials and self.input.labels and not self.input.labelled:
            self.partials = None  # the input's digits matter more
            self.sheet = self._lay_out()
        if self.input.labels and not self.input.labelled:
            self.lens = lens_for(context, self.input.labels)
            if context.spec.shading == "picture" and self.plan.rank == 2:
                self._show_in_colour()
            self.sheet = self._lay_out()
        if "hatch" in context.kinds and not self.input.tiled:
            self.sheet = self._lay_out(hatched=False)

    def _show_in_colour(self) -> None:
        """Three channels make one picture. A kernel that serves them alike is drawn once."""
        self.input.merge_colours()
        self.output.merge_colours()
        w = self.context.tensors.w
        if (
            w is not None
            and self.input.ramp == "rgb"
            and self.plan.groups == 3
            and (w == w[0]).all()
        ):
            self.kernel = self.context.kernel_grid(self.table[:1, :1], w)

    def _lay_out(self, hatched: bool = True) -> Sheet:
        context, plan = self.context, self.plan
        bias = ", with its bias," * plan.has_bias
        causal = bool(self.ruler) and timeline.is_causal(plan)
        note = legend.note(
            context,
            *legend.about_padding(context, hatched),
            "time runs left to right; no output reads a later input" * causal,
            f"each filter’s partial maps add up{bias} to one output" * bool(self.partials),
            "stronger colours are larger values"
            * bool(self.lens and context.spec.shading == "heat"),
        )
        flipped = plan.transposed != plan.flip
        kernel = context.kernel_panel(self.kernel, flipped=flipped) if self.kernel else None
        size = "" if kernel else times(plan.kernel)
        lens = Panel(self.lens, "Window", size, context.kernel[0]) if self.lens else None
        arrange = self._stacked if self.oblique or self.is_timeline else self._side_by_side
        several = self.input.shape[0] + self.output.shape[0] > 2 and not self.is_timeline
        boxes = [
            box for wide in (False, True)[: 1 + several] for box in arrange(kernel, lens, wide)
        ]
        return fit(boxes, context.width, note, 56 if self.oblique else 46)

    def _stacked(
        self, kernel: LayoutBox | None, lens: LayoutBox | None, wide: bool
    ) -> Iterator[LayoutBox]:
        context, plan = self.context, self.plan
        lower = context.panel(self.input, "Input", plan.input, wide, title_below=True)
        upper = context.panel(self.output, "Output", plan.output, wide, align=0.5 * self.oblique)
        bottom, gap = timeline.with_numbers(lower, self.ruler), Space(0.9 if self.oblique else 1.5)
        tower = Column(upper, gap, bottom, gap=0, align=0 if self.ruler else 0.5)
        if not (kernel or lens):
            yield tower
            return
        if self.oblique:
            if context.width > _ROOM_TO_CENTRE:
                crown = Crown(upper, gap, bottom)
                left = lens if lens and kernel else Space(like=kernel or lens)
                yield Column(Row(left, crown, kernel or lens, gap=10, align=1), gap, bottom, gap=0)
            # The input leans to the right, which leaves the top left corner clear of beams.
            yield Column(Apart(Row(lens, kernel), upper, bottom), gap, bottom, gap=0)
            yield Row(tower, Column(lens, kernel), gap=16, align=0)
            if self.input.shape[0] > 3:  # two piles side by side are half as tall as one
                source = replace(lower, title_below=False, align=0.5)
                yield Row(source, upper, Column(lens, kernel), gap=28, align=0)
        yield Column(Row(lens, kernel, gap=24), tower)
        if self.is_timeline and self.input.shape[0] > 1:
            yield Row(tower, Column(lens, kernel), gap=16)

    def _side_by_side(
        self, kernel: Panel | None, lens: LayoutBox | None, wide: bool
    ) -> Iterator[LayoutBox]:
        context, plan = self.context, self.plan
        source = context.panel(self.input, "Input", plan.input, wide)
        result: LayoutBox = context.panel(self.output, "Output", plan.output, wide)
        if self.partials:
            maps = Panel(self.partials, "Partial maps", "", context.shown_out * context.output[0])
            result = Row(maps, Sign("→", "+ bias" if plan.has_bias else "sum"), result, gap=8)
        middle: list[LayoutBox] = [Sign("⋆"), Column(lens, kernel), Sign("=")]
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
            output = context.panel(self.output, "Output", plan.output, wide)
            yield Column(source, slices, maps, output, gap=6)

    def backdrop(self) -> Backdrop:
        backdrop = self.sheet.backdrop()
        if self.ruler:
            backdrop.under.insert(0, timeline.links(self.context, self.input, self.output))
        return backdrop

    def _beams(self, window: Cells, frame: Mark, output: int) -> list[Item]:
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
        return Text([(f"÷ {self.context.sums.divisor(output):,}", x, y)], 15, "kernel", True)

    def step(self, output: int) -> Overlay:
        context, plan, grid = self.context, self.plan, self.input
        window = context.padded_cells(output)
        if grid.ramp == "rgb":
            window = window._replace(planes=[0])
        shown = output % self.output.count
        frame = grid.frame("frame", window)
        below, above = context.reveal(self.output, shown), list[Item]([frame])
        if self.kernel and self.kernel.shape[0] > context.kernel[0]:
            above.append(self.kernel.frame("frame", context.filter_of(output)))
        if self.partials:
            covers, actives = mark_partials(context, self.partials, output)
            below += covers
            above += actives
        below += [grid.tiles("window", window), *self._beams(window, frame, shown)]
        if "copy" in context.kinds and grid.tiled:
            flats = grid.flats(window._replace(planes=window.planes[:1]))
            above += pointing.copies(context, grid, flats)
        winner = context.winner(output) if plan.takes_max else None
        if winner is not None and grid.tiled:
            above += grid.solid(winner)
        if self.lens and grid.labels:
            above += magnify(context, self.lens, grid.labels, output, winner)
        if not plan.weighted and not plan.takes_max:
            above.append(self._divisor(output, shown))
        return Overlay(below, above + self.output.solid(shown), context.sums(output))

    def scene(self) -> Scene:
        context = self.context
        targets = [self.output.target("output")]
        if "rgb" not in (self.input.ramp, self.output.ramp):
            feeds = pointing.at_input(context, self.input, self.output)
            targets.append(self.input.target("input", feeds))
        if self.kernel and self.input.ramp != "rgb":
            multiplies = pointing.at_weight(context, self.kernel, self.table, self.input)
            targets.append(self.kernel.target("kernel", multiplies))
        shows = "A window slides over the input, and each place that it stops makes one output."
        scene = context.scene(self.sheet, shows, self.step, targets)
        return replace(scene, draw_backdrop=self.backdrop)


def oblique(context: ViewContext) -> Scene:
    return Walk(context, oblique=True).scene()


def flat(context: ViewContext) -> Scene:
    return Walk(context, oblique=False).scene()
