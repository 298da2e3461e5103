"""Each input of a transposed layer stamps a scaled kernel; the stamps add up, and are cropped."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core import matrix, windows
from kernelwalk.core.plan import Axis, times, uncropped_output
from kernelwalk.core.values import Tensors
from kernelwalk.figures import beams, lettering
from kernelwalk.figures.grid import MOST_TILES, Cells, Grid, Labels
from kernelwalk.figures.layout import Column, LayoutBox, Panel, Row, Sign, Space, fit
from kernelwalk.figures.lettering import INPUT, KERNEL, OUTPUT, PLAIN, factor
from kernelwalk.figures.painting import hatching
from kernelwalk.figures.scene import Item, Mark, Overlay, Scene
from kernelwalk.figures.views.shared import legend, pointing, timeline
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import central
from kernelwalk.figures.views.shared.running_sums import MOST_TRACKED, RunningSums

_MOST_LISTED, _LARGEST_STAMP = 25, 49


def _uncropped(axis: Axis) -> Axis:
    """The same stamps on a canvas that holds all of them, and the whole output too."""
    stamped = uncropped_output(axis.input, axis.span, axis.stride)
    before = min(axis.before, 0)
    output = max(stamped, axis.before + axis.output) - before
    return axis._replace(output=output, before=before, after=0, output_padding=0)


class Stamps:
    stamp: Grid | None = None
    counts: Grid | None = None

    def __init__(self, context: ViewContext) -> None:
        self.context, self.plan = context, context.plan
        plan, tensors = context.plan, context.tensors
        assert tensors.w is not None
        self.axes = [_uncropped(axis) for axis in context.solid.axes]
        whole = replace(plan, axes=tuple(self.axes[-plan.rank :]), has_bias=False)
        windows.check_size(whole)
        self.whole = Tensors(whole, tensors.x, tensors.w)
        self.size = tuple(axis.output for axis in self.axes)
        self.stamps = context.shown_in * prod(context.input)
        self.kept = [
            range(axis.before - wide.before, axis.before - wide.before + axis.output)
            for axis, wide in zip(context.solid.axes, self.axes, strict=True)
        ]
        self.finishing = [
            name
            for name, needed in (
                ("crop", any(axis.before or axis.after for axis in plan.axes)),
                ("pad", any(axis.output_padding for axis in plan.axes)),
                ("bias", plan.has_bias),
            )
            if needed
        ]
        cells = context.shown_out * prod(self.size)
        self.running = None
        if whole.multiply_adds <= MOST_TRACKED and cells <= MOST_TILES:
            self.running = RunningSums(matrix.sparse(self.whole), tensors.x, cells, self.stamps)
        self.table = context.weight_table(reverse=plan.flip)
        self.kernel = context.kernel_grid(self.table, tensors.w)
        self.input = context.input_grid()
        sums = self.whole.y.reshape(-1, *self.size)
        self.canvas = context.channel_grid(
            sums, "output", str, fills_in=True, labels=self._labels(sums, cells)
        )
        self.output = context.output_grid(fills_in=True) if self.finishing else None
        self.sheet = fit(
            self._in_line() if plan.rank == 1 else self._in_rows(),
            context.width,
            legend.note(context, self._note()),
            46,
        )

    def _labels(self, sums: windows.Floats, cells: int) -> Labels | None:
        context, running = self.context, self.running
        if not context.symbols:
            labels = context.labels(sums[: context.shown_out], str)
            return labels and labels._replace(widest=max(labels.widest, 1.5))
        if running is None:
            return Labels(lambda _: "", 1)
        texts = [self._text(cell, self.stamps) for cell in range(cells)]
        return Labels(texts.__getitem__, max(lettering.width(text, bold=True) for text in texts))

    def _text(self, cell: int, step: int) -> str:
        running = self.running
        assert running is not None
        if not self.context.symbols:
            return running.number(cell, step)
        entries, name = running.entries(cell, step), self.context.sums.x_name
        if len(entries) > 2 and (self.plan.rank > 1 or len(entries) > 3):
            return f"{len(entries)} terms"
        return (
            " + ".join(name(running.columns[n]) + running.matrix.symbols[n] for n in entries) or "0"
        )

    def _note(self) -> str:
        strides = times([axis.stride for axis in self.plan.axes])
        note = f"Stamps land a stride ({strides}) apart, and overlaps add up"
        return note + (" · small numbers count the terms in each sum" if self.counts else "")

    def _canvas_panel(self, **options: bool) -> Panel:
        name = "Sum of stamps" if self.output else "Output"
        return self.context.panel(self.canvas, name, self.whole.plan.output, **options)

    def _in_line(self) -> list[LayoutBox]:
        """1-D: each input stands over its stamp, and the output under what it keeps."""
        context, axis, length = self.context, self.axes[2], self.size[2]
        grids = [self.input, self.canvas, *([self.output] if self.output else [])]
        self.input.indent, self.input.pitch = (axis.span - 1) / 2 - axis.before, axis.stride
        if self.output:
            self.output.indent = self.kept[2].start
        if self.running and self.canvas.shape[0] == 1 and self.canvas.labels:
            terms = np.diff(self.running.bounds).tolist()
            self.counts = timeline.small_numbers(list(map(str, terms)))
            grids.append(self.counts)
        timeline.share_columns(grids, length)
        sums = timeline.with_numbers(self._canvas_panel(title_below=True), self.counts)
        result = None
        if self.output:
            panel = context.panel(self.output, "Output", self.plan.output, title_below=True)
            result = Column(Space(0), panel, gap=0)
        tower = Column(
            context.panel(self.input, "Input", self.plan.input),
            Space(1.5),
            sums,
            result,
            gap=0,
            align=0,
        )
        return [Column(context.kernel_panel(self.kernel, flipped=self.plan.flip), tower, gap=4)]

    def _in_rows(self) -> list[LayoutBox]:
        context, plan = self.context, self.plan
        source = context.panel(self.input, "Input", plan.input)
        kernel = context.kernel_panel(self.kernel, flipped=plan.flip)
        making: list[LayoutBox] = [source, Sign("×"), kernel]
        if self.kernel.shape[0] == 1 and self.kernel.labels and context.taps <= _LARGEST_STAMP:
            blank = Labels(lambda _: "", 2.4 if context.symbols else self.kernel.labels.widest + 1)
            self.stamp = replace(self.kernel, labels=blank, values=None)
            making += [Sign("="), Panel(self.stamp, "Stamp")]
        adding: list[LayoutBox] = [self._canvas_panel()]
        if self.output:
            adding += [
                Sign("→", self.finishing[0]),
                context.panel(self.output, "Output", plan.output),
            ]
        stacked = Column(*(box for box in making if isinstance(box, Panel)), gap=6, align=0)
        return [
            Column(Row(*making), Row(*adding)),
            Row(stacked, Sign("→"), *adding),
            Column(Row(*making[:3]), Row(*making[3:], *adding[:1]), Row(*adding[1:]))
            if self.output
            else Column(stacked, *adding),
            Column(stacked, *adding[::2]),
        ]

    def _stamped(self, step: int) -> tuple[int, Cells]:
        channel, *position = windows.unravel(step, (self.plan.in_channels, *self.context.input))
        layers, rows, cols = (
            windows.taps(self.plan, a, n) for a, n in zip(self.axes, position, strict=True)
        )
        filters = [
            f for f in range(self.context.shown_out) if f in self.context.filters_reading(channel)
        ]
        return channel, Cells([f * self.size[0] + z for f in filters for z in layers], rows, cols)

    def step(self, step: int) -> Overlay:
        if step >= self.stamps:
            return self._finish(self.finishing[step - self.stamps])
        context = self.context
        channel, hot = self._stamped(step)
        below: list[Item] = [self.canvas.tiles("kernel", hot)]
        texts: list[Item] = []
        if self.running:
            below, texts = self.running.draw(self.canvas, step, hot, self._text)
        if self.output and self.running:
            below.append(
                self.output.cover(np.ones(self.output.count, bool))._replace(style="faded")
            )
        frame = self.canvas.frame("frame", hot)
        above: list[Item] = [frame]
        if self.plan.rank == 1 and hot.planes:
            tip = self.input.outline(step)
            feet = self.canvas.tiles("", hot) if self.axes[2].dilation > 1 else frame
            below.append(beams.curtain([tip], beams.outlines(feet)))
        if self.kernel.shape[0] > context.kernel[0]:
            planes = context.kernel_planes(
                range(channel, channel + 1), context.filters_reading(channel)
            )
            above.append(self.kernel.frame("frame", planes))
        products = self._products(step, channel)
        if self.stamp:
            texts.append(self.stamp.write(enumerate(products)))
        listed = ", ".join(products[:_MOST_LISTED]) + ", …" * (len(products) > _MOST_LISTED)
        scale = f"{INPUT}{factor(context.sums.x_text(step))}{PLAIN}"
        caption = f"{scale} × {KERNEL}kernel{PLAIN} adds {KERNEL}{listed}"
        edit = ("x", step, context.tensors.x.item(step))
        return Overlay(below, above + texts + self.input.solid(step), caption, edit)

    def _products(self, step: int, channel: int) -> list[str]:
        context, x, w = self.context, self.context.tensors.x.item(step), self.context.tensors.w
        assert w is not None
        weights = self.table[channel][self.table[channel] >= 0][: _LARGEST_STAMP + 1].tolist()
        if context.symbols:
            return [context.sums.x_name(step) + matrix.weight_symbol(n) for n in weights]
        return [lettering.format_cell(x * w.item(n)) for n in weights]

    def _finish(self, stage: str) -> Overlay:
        context, plan, canvas, output = self.context, self.plan, self.canvas, self.output
        assert output is not None
        axes = context.solid.axes
        counts = [a.output - a.output_padding * (stage == "crop") for a in axes]
        layers, rows, cols = (kept[: max(n, 0)] for kept, n in zip(self.kept, counts, strict=True))
        kept = Cells(
            [f * self.size[0] + z for f in range(context.shown_out) for z in layers], rows, cols
        )
        below: list[Item] = []
        above: list[Item] = [canvas.frame("frame", kept)]
        if self.stamp:  # the last one stays in sight
            above.append(self.stamp.write(enumerate(self._products(self.stamps - 1, 0))))
        if canvas.tiled and output.tiled:
            dropped = sorted(set(range(canvas.count)).difference(canvas.flats(kept)))
            below += [
                canvas.scatter("faded", dropped),
                Mark("hatch", hatching(canvas), canvas.corners_of(dropped)),
            ]
            added = np.ones((context.shown_out, *context.output), bool)
            added[(slice(None), *(slice(max(a.output - a.output_padding, 0)) for a in axes))] = (
                False
            )
            if stage != "bias" and plan.has_bias:
                below.append(output.cover(np.ones_like(added)))
            elif stage == "crop":
                below.append(output.cover(added))
            elif stage == "pad":
                above.append(output.scatter("kernel-ring", np.flatnonzero(added).tolist()))
        crop = " and ".join(dict.fromkeys(f"{a.before} before, {a.after} after" for a in plan.axes))
        cropped = times([max(n, 0) for n in counts[-plan.rank :]])
        extra = " and ".join(dict.fromkeys(str(a.output_padding) for a in plan.axes))
        captions = {
            "crop": f"Padding crops the sum ({crop}), leaving {OUTPUT}{cropped}",
            "pad": f"Output padding keeps {extra} more at the end: {OUTPUT}{times(plan.output)}",
            "bias": f"Last, each output channel adds its {KERNEL}bias",
        }
        return Overlay(below, above, captions[stage])

    def scene(self) -> Scene:
        context = self.context
        result = self.output or self.canvas

        def point_at_output(flat: int) -> Overlay:
            return Overlay(
                [],
                self.input.touch(context.input_cells(flat)) + result.solid(flat),
                context.sums(flat),
            )

        weight = pointing.at_weight(context, self.kernel, self.table, self.input, stamps=True)
        targets = [
            self.input.target("input"),
            result.target("output", point_at_output),
            self.kernel.target("kernel", weight),
        ]
        middle = central(context.input)
        shows = "Each input stamps a scaled copy of the kernel, and the stamps add up."
        return context.scene(
            self.sheet, shows, self.step, targets, self.stamps + len(self.finishing), middle
        )


def stamp(context: ViewContext) -> Scene:
    return Stamps(context).scene()
