"""The kernel walks over the input: the oblique and the flat view."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kernelwalk.core.plan import ceil_div, times
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells
from kernelwalk.figures.grid_spec import LEGIBLE, GridSpec
from kernelwalk.figures.layout import Apart, Column, Crown, LayoutBox, Panel, Row, Sign, Space, fit
from kernelwalk.figures.scene import Item, Mark, Overlay, Scene, Text
from kernelwalk.figures.views.shared import grids, legend, pointing, timeline
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.lens import lens_for, magnify, weight_texts
from kernelwalk.figures.views.shared.partials import partial_maps, partial_sums
from kernelwalk.figures.views.shared.tour import across_edges

_ROOM_TO_CENTRE = 520
_PARTIALS_COST = 4
"""Partial maps are shown only where cells stay this much larger than digits need."""
_MOST_COLUMNS = 72
Grids = dict[str, GridSpec]


def _named(*specs: GridSpec | None) -> Grids:
    return {spec.name: spec for spec in specs if spec}


def _in_colour(grid: GridSpec) -> GridSpec:
    """Three planes as the red, green and blue of one picture."""
    return replace(grid, shape=(1, *grid.shape[1:]), ramp="rgb") if grid.shape[0] == 3 else grid


class Walk:
    def __init__(self, context: ViewContext, oblique: bool) -> None:
        self.context, self.plan, self.index = context, context.plan, context.index
        self.oblique, self.is_timeline = oblique, self.plan.rank == 1 and not oblique
        self.time_steps = timeline.time_steps(self.index) if self.is_timeline else []
        self.table = self.index.weight_table(self.plan.windows_flip)
        self._in_columns = False
        for shown in self._choices():
            boxes, largest = self._arrangements(shown), 56 if oblique else 46
            legible = (
                0 if "partials" in shown else 28 if oblique and shown["input"].labels else LEGIBLE
            )
            layout = fit(boxes, context.page, self._note(shown), largest, legible=legible)
            spare = _PARTIALS_COST if "partials" in shown else 0
            if not shown["input"].labels or shown["input"].is_labelled(layout.scale - spare):
                break
        self.sheet = layout.place()
        self.input, self.output = self.sheet.grids["input"], self.sheet.grids["output"]
        self.kernel = self.sheet.grids.get("kernel")
        only_shades = self.input.tiled and self.input.spec.labels and not self.input.labelled
        self._window_style = "clear-window" if only_shades and "lens" not in shown else "window"
        self._weights: dict[int, list[str]] = {}
        cells = range(self.input.count if oblique and self.input.labelled else 0)
        self._digits = beams.lines_of(self.input.label(cells))
        if "numbers" in self.sheet.grids:
            self.sheet.beneath.append(timeline.links(self.index, self.input, self.output))

    def _choices(self) -> Iterator[Grids]:
        """What to show, best first. Each gives something up for the input's digits."""
        context, w, kernel = self.context, self.context.numbers.w, None
        source = replace(grids.padded_input(context), oblique=self.oblique)
        result = replace(grids.output(context), oblique=self.oblique)
        if w is not None:
            kernel = replace(grids.kernel(context, self.table, w), most=30 if self.oblique else 40)
            if not self.oblique and (partials := partial_maps(context, kernel)):
                yield _named(source, result, kernel, partials)
        if self.time_steps:
            source, result = timeline.line_up(self.index, source, result)
        yield _named(source, result, kernel)
        if context.spec.shading == "picture" and self.plan.rank == 2:
            source, result = _in_colour(source), _in_colour(result)
            if (
                w is not None
                and source.ramp == "rgb"
                and self.plan.groups == 3
                and (w.whole == w.whole[0]).all()
            ):
                kernel = grids.kernel(context, self.table[:1, :1], w)  # one serves all three
        lens = source.labels and lens_for(context, source.labels)
        if kernel and not lens and self._suits_columns(source, result):
            spare = source.shape[2] - kernel.shape[2]
            kernel = replace(kernel, least=0, reach=source.shape[2], indent=spare / 2)
            self._in_columns, result = True, replace(result, least=30)
        yield _named(source, result, kernel, lens)

    def _suits_columns(self, source: GridSpec, result: GridSpec) -> bool:
        """Whether one filter reads so many small channels that only their sums can have digits."""
        plan, (planes, rows, cols) = self.plan, source.shape
        return (
            not self.oblique
            and self.context.spec.labels == "numbers"
            and (plan.rank, plan.out_channels, plan.in_channels) == (2, 1, planes)
            and planes > 1
            and planes * cols <= _MOST_COLUMNS
            and rows <= 10
            and max(result.shape) <= 4
        )

    def _note(self, shown: Grids) -> str:
        largest = self.context.page.width / max(shown["input"].shape[1:])
        notes = legend.about_padding(self.context, hatched=shown["input"].is_tiled(largest))
        if "partials" in shown:
            bias = " and its bias" if self.plan.has_bias else ""
            notes.append(f"A filter’s partial maps{bias} add up to one output channel.")
        elif self._in_columns and not self.context.page.narrow:
            notes.append("Under each channel is its sum.")
        elif self.time_steps and timeline.is_causal(self.plan):
            notes.append("Time runs from left to right, and no output reads a later input.")
        if self.index.drawn_output.shape[1:] != self.index.output:
            notes.append("The maps show an even sample of their cells.")
        return legend.note(self.context, *notes)

    def _arrangements(self, shown: Grids) -> Iterator[LayoutBox]:
        context, plan, kernel, lens = self.context, self.plan, None, None
        if "kernel" in shown:
            kernel = grids.kernel_panel(context, shown["kernel"], "Kernel", plan.windows_flip)
            if self._in_columns:
                yield self._columns(shown, kernel)
                return
        if "lens" in shown:
            size = "" if kernel else times(plan.kernel)
            lens = Panel(shown["lens"], "Window", size, self.index.kernel[0])
        in_line = self.is_timeline and "partials" not in shown
        several = shown["input"].shape[0] + shown["output"].shape[0] > 2
        for wide in [False, True] if several and not in_line else [False]:
            source = grids.panel(context, shown["input"], "Input", plan.input, wide)
            result = grids.panel(context, shown["output"], "Output", plan.output, wide)
            if wide and lens and plan.rank < 3:  # a column for each channel here too
                lens = replace(lens, across=lens.grid.shape[0])
                kernel = kernel and replace(
                    kernel, across=min(self.index.shown_in, kernel.grid.shape[0]), by_column=True
                )
            if self.oblique or in_line:
                yield from self._stacked(source, result, kernel, lens)
            elif kernel and (partials := shown.get("partials")):
                maps = Panel(
                    partials, "Partial maps", "", self.index.shown_out * self.index.output[0]
                )
                added = Row(maps, Sign("→", "+ bias" if plan.has_bias else "sum"), result, gap=8)
                yield from self._side_by_side(source, added, kernel, lens)
                middle = [replace(p, across=p.grid.shape[0]) if wide else p for p in (kernel, maps)]
                yield Column(source, *middle, result, gap=6)  # for a phone
            else:
                yield from self._side_by_side(source, result, kernel, lens)
                if wide and kernel and plan.rank == 2 and self.index.shown_in > 1 and not lens:
                    yield from self._as_table(source, shown["output"], kernel)

    def _columns(self, shown: Grids, kernel: Panel) -> LayoutBox:
        """A column for each channel: its input, its weights, and room for its sum."""
        source = grids.panel(self.context, shown["input"], "Input", self.plan.input, wide=True)
        result = grids.panel(self.context, shown["output"], "Output", self.plan.output)
        added = Row(Sign("=", "sum + bias" if self.plan.has_bias else "sum"), result, gap=14)
        if self.context.page.narrow:  # two rows, which leaves the sums to the caption
            halved = (replace(p, across=ceil_div(source.across, 2)) for p in (source, kernel))
            return Column(*halved, added, gap=6)
        weights = replace(kernel, across=source.across)
        return Column(source, weights, Space(0), added, gap=6)

    def _as_table(self, source: Panel, output: GridSpec, kernel: Panel) -> Iterator[LayoutBox]:
        """A column for each channel, and under it a row for each filter, which ends in its map."""
        filters = replace(
            kernel, grid=replace(kernel.grid, least=0), across=self.index.shown_in, by_column=True
        )
        maps = grids.panel(self.context, output, "Output", self.plan.output)
        wide_maps = replace(maps, across=output.shape[0], detail=times(self.plan.output))
        yield Column(source, Row(filters, Sign("→"), maps, gap=14), gap=6)
        source = grids.panel(self.context, source.grid, "Input", self.plan.input)
        yield Row(source, Sign("⋆"), replace(kernel, grid=filters.grid), Sign("="), maps)
        yield Row(source, Column(replace(kernel, grid=filters.grid), wide_maps, align=0), align=0)

    def _mean(self, sign: str) -> Sign | None:
        """An average's, with room for its divisor."""
        averages = not (self.plan.weighted or self.plan.takes_max)
        return Sign(sign, "mean", f"÷ {self.index.taps:,}") if averages else None

    def _stacked(
        self, source: Panel, result: Panel, kernel: LayoutBox | None, lens: Panel | None
    ) -> Iterator[LayoutBox]:
        kernel = kernel or self._mean("Σ")
        top = replace(result, align=0.5 if self.oblique else 0)
        bottom = timeline.with_numbers(replace(source, title_below=True), self.time_steps)
        gap = Space(0.9 if self.oblique else 1.5)
        tower = Column(top, gap, bottom, gap=0, align=0 if self.time_steps else 0.5)
        if not (kernel or lens):
            yield tower
            return
        if self.oblique:
            if self.context.page.width > _ROOM_TO_CENTRE:
                left = lens if lens and kernel else Space(like=kernel or lens)
                crown = Row(left, Crown(top, gap, bottom), kernel or lens, gap=10, align=1)
                yield Column(crown, gap, bottom, gap=0)
            # The input leans to the right, which leaves the top left corner clear of beams.
            yield Column(Apart(Row(lens, kernel), top, bottom), gap, bottom, gap=0)
            yield Row(tower, Column(lens, kernel), gap=16, align=0)
        yield Column(Row(lens, kernel, gap=24), tower)
        if not self.oblique and source.grid.shape[0] > 1:
            yield Row(tower, Column(lens, kernel), gap=16)

    def _side_by_side(
        self, source: Panel, result: LayoutBox, kernel: Panel | None, lens: Panel | None
    ) -> Iterator[LayoutBox]:
        arrow = self._mean("→") or Sign("→", "" if kernel else "max")
        middle: list[LayoutBox] = (
            [Sign("⋆"), Column(lens, kernel), Sign("=")] if kernel else [Column(lens, arrow)]
        )
        if lens:
            yield Column(Row(source, arrow, result), Row(lens, kernel and Sign("⋆"), kernel))
        yield Row(source, *middle, result)
        yield Column(source, Row(*middle, result))
        yield Column(Row(source, *middle[:-1]), Row(middle[-1], result))
        yield Column(source, Row(*middle), result)

    def _beam(self, window: Cells, frame: Mark, output: int) -> list[Item]:
        """Its light stops short of the input, whose cells would change colour under it."""
        tip = self.output.scatter("", [output])
        if window.planes and self.is_timeline and "partials" not in self.sheet.grids:
            feet = self.input.tiles("", window) if self.plan.axes[0].dilation > 1 else frame
            edge = self.input.corners[0][1], self.output.corner(self.output.planes - 1, 1, 0)[1]
            return [beams.curtain(tip, feet, edge)]
        if not (window.planes and self.oblique):
            return []
        ends = list(zip(beams.outlines(frame)[0], beams.outlines(tip)[0], strict=True))
        low = [beams.level(*pair, self.input.corners[0][1]) for pair in ends]
        if grids.fills_in(self.output):  # the cells under the light are still empty
            high = [end for _, end in ends]
        else:
            high = [
                beams.level(*pair, self.output.corner(0, self.output.rows, 0)[1]) for pair in ends
            ]
        return [beams.sheet(low, high), beams.rays(ends, self._digits)]

    def _products(self, window: Cells, output: int) -> list[Item]:
        """Each cell of the window with the weight that multiplies it, where there is room."""
        index, grid = self.index, self.input
        if not (self.plan.weighted and grid.labelled and all(window)):
            return []
        channel, flats = output // index.positions, grid.flats(window)
        if channel not in self._weights:
            channels = index.window(output)[0][: len(window.planes) // index.kernel[0]]
            self._weights[channel] = weight_texts(self.context, output, channels)
        texts = list(map(grid.texts.__getitem__, flats))
        return grid.write_products(flats, texts, self._weights[channel])

    def _divisor(self, output: int) -> Text:
        x, y = self.sheet.anchors["mean"]
        return Text([(f"÷ {self.context.sums.divisor(output):,}", x, y + 26)], 15, "kernel", True)

    def step(self, output: int) -> Overlay:
        index, plan, grid = self.index, self.plan, self.input
        window, shown = index.padded_cells(output), output % self.output.count
        if grid.spec.ramp == "rgb":
            window = window._replace(planes=[0])
        frame = grid.frame("frame", window)
        below, above = grids.reveal(self.output, shown), list[Item]([frame])
        if self.kernel and self.kernel.planes > index.kernel[0]:
            above.append(self.kernel.frame("frame", index.filter_of(output)))
        if partials := self.sheet.grids.get("partials"):
            if partials.tiled:
                below.append(partials.cover(np.arange(partials.count) % index.steps >= output))
            for channel in index.window(output)[0][: index.shown_in]:
                above += partials.solid(channel * index.steps + output)
        if self._in_columns and self.kernel and not self.context.page.narrow:
            above.append(partial_sums(self.context, self.kernel, output))
        tiles = grid.tiles(self._window_style, window)
        products = self._products(window, output)
        # With its weights the window hides the digits beneath it, and brings its own.
        if products:
            above = [tiles, *above, *products]
        else:
            below.append(tiles)
        below += self._beam(window, frame, shown)
        if "copy" in index.kinds and grid.tiled:
            flats = grid.flats(window._replace(planes=window.planes[:1]))
            above.append(pointing.copies(index, grid, flats))
        if plan.takes_max and grid.tiled and (winner := index.winner(output)) is not None:
            above += grid.solid(winner)
        if lens := self.sheet.grids.get("lens"):
            above += magnify(self.context, lens, output)
        if "mean" in self.sheet.anchors:
            above.append(self._divisor(shown))
        return Overlay(below, above + self.output.solid(shown), self.context.sums(output))

    def scene(self) -> Scene:
        context, source, kernel = self.context, self.input, self.kernel
        targets = [self.output.target()]
        if "rgb" not in (source.spec.ramp, self.output.spec.ramp):
            targets.append(source.target(pointing.at_input(context, source, self.output)))
        if kernel and source.spec.ramp != "rgb":
            targets.append(kernel.target(pointing.at_weight(context, kernel, self.table, source)))
        shows = "A window slides over the input, and each place that it stops makes one output."
        scene, result = context.scene(self.sheet, shows, self.step, targets), self.output
        if (
            scene.tour
            and result.spec.ramp
            and result.spec.values is not None
            and self.plan.rank == 2
        ):
            tour = across_edges(result.spec.values[0], result.rows, result.cols)
            return replace(scene, tour=tour, poster=tour[min(4, len(tour) - 1)])
        return scene


def oblique(context: ViewContext) -> Scene:
    return Walk(context, oblique=True).scene()


def flat(context: ViewContext) -> Scene:
    return Walk(context, oblique=False).scene()
