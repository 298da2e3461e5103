"""Each input of a transposed layer stamps a scaled kernel; the stamps add up, and are cropped."""

from collections.abc import Callable
from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core import matrix, windows
from kernelwalk.core.lazy_array import StoredArray
from kernelwalk.core.plan import Axis, times, uncropped_output
from kernelwalk.core.values import Tensors
from kernelwalk.figures import beams, lettering
from kernelwalk.figures.grid import Cells
from kernelwalk.figures.grid_spec import MOST_TILES, GridSpec, Labels
from kernelwalk.figures.layout import Column, LayoutBox, Panel, Row, Sheet, Sign, Space, fit
from kernelwalk.figures.lettering import INPUT, KERNEL, OUTPUT, PLAIN, factor
from kernelwalk.figures.painting import hatching
from kernelwalk.figures.scene import Item, Overlay, Scene
from kernelwalk.figures.views.shared import grids, legend, pointing, timeline
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import central
from kernelwalk.figures.views.shared.running_sums import MOST_TRACKED, RUNNING_EMS, RunningSums
from kernelwalk.figures.views.shared.tour import toured

_MOST_LISTED, _LARGEST_STAMP = 25, 49


def _uncropped(axis: Axis) -> Axis:
    """The same stamps on a canvas that holds all of them, and the whole output too."""
    stamped = uncropped_output(axis.input, axis.span, axis.stride)
    before = min(axis.before, 0)
    output = max(stamped, axis.before + axis.output) - before
    return axis._replace(output=output, before=before, after=0, output_padding=0)


class Stamps:
    def __init__(self, context: ViewContext) -> None:
        self.context, self.plan, self.index = context, context.plan, context.index
        plan, index, x, w = context.plan, context.index, context.tensors.x, context.tensors.w
        assert w is not None
        self.w, self.table = w, index.weight_table(plan.flip)
        self.axes = [_uncropped(padded.axis) for padded in index.axes]
        self.whole = Tensors(
            replace(plan, axes=tuple(self.axes[-plan.rank :]), has_bias=False), x, w
        )
        windows.check_size(self.whole.plan)
        self.size = tuple(axis.output for axis in self.axes)
        self.stamps, cells = index.shown_in * prod(index.input), index.shown_out * prod(self.size)
        needed = {
            "crop": any(axis.before or axis.after for axis in plan.axes),
            "pad": any(axis.output_padding for axis in plan.axes),
            "bias": plan.has_bias,
        }
        self.finishing = [stage for stage in needed if needed[stage]]
        self.running = None
        if plan.multiply_adds <= MOST_TRACKED and cells <= MOST_TILES:
            self.running = RunningSums(matrix.sparse(self.whole), x, cells, self.stamps)
            self._symbols = context.names.in_matrix(self.running.matrix) if context.symbols else []
        # A sum of symbols that has more terms than this is only counted. Fewer take less room.
        for most_terms in range(3 if plan.rank == 1 else 2, 0, -1):
            self._most_terms = most_terms
            self.sheet = self._lay_out()
            if not context.symbols or all(grid.labelled for grid in self.sheet.grids.values()):
                break
        self.input, self.kernel = self.sheet.grids["input"], self.sheet.grids["kernel"]
        self.output, self.stamp = self.sheet.grids["output"], self.sheet.grids.get("stamp")
        self.canvas = self.sheet.grids.get("canvas", self.output)

    def _text(self, cell: int, step: int) -> str:
        running = self.running
        if running is None:
            return ""
        if not self.context.symbols:
            return running.number(cell, step)
        entries, name = running.entries(cell, step), self.context.names.x
        if len(entries) > self._most_terms:
            return f"{len(entries)} terms"
        return " + ".join(name(running.columns[n]) + self._symbols[n] for n in entries) or "0"

    def _canvas_grid(self) -> GridSpec:
        name, sums = (
            "canvas" if self.finishing else "output",
            self.whole.readable("y").reshape(-1, *self.size),
        )
        grid = grids.widened(grids.channels(self.context, name, "output", sums, str), RUNNING_EMS)
        if self.context.symbols:
            texts = [
                self._text(cell, self.stamps) for cell in range(min(prod(grid.shape), MOST_TILES))
            ]
            widest = max(lettering.width(text, bold=True) for text in texts)
            grid = replace(grid, labels=Labels(texts.__getitem__, widest or 1))
        return replace(grid, fills_in=True)

    def _lay_out(self) -> Sheet:
        context, plan, counts = self.context, self.plan, []
        x = context.tensors.x.reshape(-1, *self.index.input)
        shown = [
            grids.channels(context, "input", "input", x, context.names.x),
            self._canvas_grid(),
        ]
        shown += [grids.output(context)] if self.finishing else []
        if plan.rank == 1:  # each input stands over its stamp, and the output under what it keeps
            axis = self.axes[2]
            shown[0] = replace(
                shown[0], indent=(axis.span - 1) / 2 - axis.before, pitch=axis.stride
            )
            shown[2:] = [replace(grid, indent=max(plan.axes[0].before, 0)) for grid in shown[2:]]
            shown = timeline.in_columns(shown, axis.output)
            if self.running and shown[1].shape[0] == 1 and shown[1].labels:
                counts = list(map(str, np.diff(self.running.bounds)))
        names = "Input", "Sum of stamps" if self.finishing else "Output", "Output"
        sizes = plan.input, self.whole.plan.output, plan.output
        source, *sums = (
            grids.panel(context, *part) for part in zip(shown, names, sizes, strict=False)
        )
        kernel = grids.kernel_panel(
            context, grids.kernel(context, self.table, StoredArray(self.w)), "Kernel", plan.flip
        )
        if plan.rank == 1:
            canvas, *result = (replace(panel, title_below=True) for panel in sums)
            tower: list[LayoutBox] = [source, Space(1.5), timeline.with_numbers(canvas, counts)]
            tower += [Space(0), *result] if result else []
            arrangements = [Column(kernel, Column(*tower, gap=0, align=0), gap=4)]
        else:
            arrangements = self._in_rows(source, kernel, sums)
        strides = times([axis.stride for axis in plan.axes])
        counting = "The small numbers count the terms in each sum." if counts else ""
        note = legend.note(
            context,
            f"Stamps land one stride ({strides}) apart, and add up where they overlap.",
            counting,
        )
        return fit(arrangements, context.page, note, 46).place()

    def _in_rows(self, source: Panel, kernel: Panel, sums: list[Panel]) -> list[Column]:
        making: list[LayoutBox] = [source, Sign("×"), kernel]
        labels = kernel.grid.labels
        if kernel.grid.shape[0] == 1 and labels and self.index.taps <= _LARGEST_STAMP:
            blank = Labels(lambda _: "", 2.4 if self.context.symbols else labels.widest + 1)
            stamp = replace(kernel.grid, name="stamp", labels=blank, values=None)
            making += [Sign("="), Panel(stamp, "Stamp")]
        canvas, stacked = sums[0], Column(*making[::2], gap=6, align=0)
        finish: list[LayoutBox] = [Sign("→", self.finishing[0]), sums[1]] if self.finishing else []
        in_three = (
            [Column(Row(*making[:3]), Row(*making[3:], canvas), Row(*finish))] if finish else []
        )
        in_one = Column(Row(stacked, Sign("→"), canvas, *finish))
        return [
            Column(Row(*making), Row(canvas, *finish)),
            in_one,
            *in_three,
            Column(stacked, *sums),
        ]

    def _products(
        self, step: int, write: Callable[[float], str] = lettering.format_cell
    ) -> list[str]:
        row = self.table[step // prod(self.index.input)]
        weights, x = row[row >= 0][: _LARGEST_STAMP + 1].tolist(), self.context.tensors.x.item(step)
        if self.context.symbols:
            return [self.context.names.x(step) + self.context.names.w(n) for n in weights]
        return [write(x * self.w.item(n)) for n in weights]

    def _on_canvas(self, filters: range, layers: range, rows: range, cols: range) -> Cells:
        shown = [f for f in range(self.index.shown_out) if f in filters]
        return Cells([f * self.size[0] + z for f in shown for z in layers], rows, cols)

    def step(self, step: int) -> Overlay:
        if step >= self.stamps:
            return self._finish(self.finishing[step - self.stamps])
        plan, index, canvas = self.plan, self.index, self.canvas
        channel, *position = windows.unravel(step, (plan.in_channels, *index.input))
        spans = (windows.taps(plan, a, n) for a, n in zip(self.axes, position, strict=True))
        hot = self._on_canvas(plan.filters_reading(channel), *spans)
        below: list[Item] = [canvas.tiles("kernel", hot)]
        texts: list[Item] = []
        if self.running:
            below, texts = self.running.draw(canvas, step, hot, self._text)
            if self.finishing:
                below.append(self.output.cover(np.ones(self.output.count, bool), "faded"))
        frame = canvas.frame("frame", hot)
        above: list[Item] = [frame]
        if plan.rank == 1 and hot.planes:
            feet = canvas.tiles("", hot) if self.axes[2].dilation > 1 else frame
            gap = canvas.corners[0][1], self.input.corner(self.input.planes - 1, 1, 0)[1]
            below.append(beams.curtain(self.input.scatter("", [step]), feet, gap))
        if self.kernel.planes > index.kernel[0]:
            planes = index.kernel_planes(range(channel, channel + 1), plan.filters_reading(channel))
            above.append(self.kernel.frame("frame", planes))
        if self.stamp:
            texts.append(self.stamp.write(enumerate(self._products(step))))
        products, x = self._products(step, lettering.format_term), self.context.numbers.x
        listed = ", ".join(products[:_MOST_LISTED]) + (
            ", …" if len(products) > _MOST_LISTED else ""
        )
        name = (
            self.context.names.x(step)
            if self.context.symbols
            else lettering.format_term(x.item(step))
        )
        scale = f"{INPUT}{factor(name)}{PLAIN}"
        caption = f"{scale} × {KERNEL}the kernel{PLAIN} stamps {KERNEL}{listed}"
        edit = ("x", x.origin(step), x.item(step))
        return Overlay(below, above + texts + self.input.solid(step), caption, edit)

    def _finish(self, stage: str) -> Overlay:
        plan, index, canvas, output = self.plan, self.index, self.canvas, self.output
        axes = [padded.axis for padded in index.axes]
        cropped = [max(axis.output - axis.output_padding, 0) for axis in axes]
        counts = zip(axes, cropped if stage == "crop" else index.output, strict=True)
        spans = (range(max(axis.before, 0), max(axis.before, 0) + count) for axis, count in counts)
        kept = self._on_canvas(range(plan.out_channels), *spans)
        below: list[Item] = []
        above: list[Item] = [canvas.frame("frame", kept)]
        if self.stamp:  # the last one stays in sight
            above.append(self.stamp.write(enumerate(self._products(self.stamps - 1))))
        if canvas.tiled and output.tiled:
            dropped = sorted(set(range(canvas.count)).difference(canvas.flats(kept)))
            below += [canvas.scatter("faded", dropped), hatching(canvas, dropped)]
            added = np.ones((index.shown_out, *index.output), bool)
            added[:, : cropped[0], : cropped[1], : cropped[2]] = False
            if stage != "bias" and plan.has_bias:
                below.append(output.cover(np.ones_like(added)))
            elif stage == "crop":
                below.append(output.cover(added))
            elif stage == "pad":
                above.append(output.scatter("kernel-ring", np.flatnonzero(added).tolist()))
        crop = " and ".join(dict.fromkeys(f"{a.before} before, {a.after} after" for a in plan.axes))
        extra = " and ".join(dict.fromkeys(str(a.output_padding) for a in plan.axes))
        left = times(cropped[-plan.rank :])
        captions = {
            "crop": f"Padding crops the sum ({crop}), leaving {OUTPUT}{left}",
            "pad": f"Output padding keeps {extra} more at the end: {OUTPUT}{times(plan.output)}",
            "bias": f"Last, each output channel adds its {KERNEL}bias",
        }
        return Overlay(below, above, captions[stage])

    def point_at_output(self, flat: int) -> Overlay:
        above = self.input.touch(self.index.input_cells(flat)) + self.output.solid(flat)
        return Overlay([], above, self.context.sums(flat))

    def scene(self) -> Scene:
        weight = pointing.at_weight(self.context, self.kernel, self.table, self.input, stamps=True)
        targets = [self.input.target(), self.output.target(self.point_at_output)]
        shows = "Each input stamps a scaled copy of the kernel, and the stamps add up."
        scene = self.context.scene(
            self.sheet, shows, self.step, [*targets, self.kernel.target(weight)]
        )
        scene = replace(scene, poster=central(self.index.input))
        return toured(scene, self.index.shown_in, self.index.input, len(self.finishing))


def stamp(context: ViewContext) -> Scene:
    return Stamps(context).scene()
