"""dy flows back through the transposed matrix to dx, and the kernel's gradient builds up."""

from dataclasses import replace

import numpy as np

from kernelwalk.core import matrix
from kernelwalk.core.windows import Ints
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import MOST_TILES, Grid
from kernelwalk.figures.layout import Column, LayoutBox, Row, Sign, fit
from kernelwalk.figures.lettering import INPUT, KERNEL, MUTED, OUTPUT, PLAIN, factor, format_term
from kernelwalk.figures.scene import Item, Overlay, Scene
from kernelwalk.figures.views.shared import legend, naming, pointing
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.running_sums import MOST_TRACKED, RunningSums
from kernelwalk.figures.views.shared.sums import MOST_TERMS, PLUS


class Backward:
    def __init__(self, context: ViewContext) -> None:
        self.context, self.plan = context, context.plan
        plan, tensors = context.plan, context.tensors
        self.dy_name, self.dx_name = (
            naming.indexed("dy", plan.y_shape),
            naming.indexed("dx", plan.x_shape),
        )
        self.dy = context.channel_grid(
            tensors.dy.reshape(-1, *context.output), "output", self.dy_name
        )
        self.dx = context.channel_grid(
            tensors.dx.reshape(-1, *context.input), "input", self.dx_name, fills_in=True
        )
        self.x = context.padded_grid()
        self.running = None
        if (
            tensors.y.size * context.taps * len(context.channels(0)) <= MOST_TRACKED
            and self.dx.count <= MOST_TILES
        ):
            self.running = RunningSums(
                matrix.sparse(tensors, transpose=True), tensors.dy, self.dx.count, context.steps
            )
        self.w = self.dw = None
        source = context.panel(self.dy, "dy", plan.output)
        dx, x = context.panel(self.dx, "dx", plan.input), context.panel(self.x, "x", plan.input)
        if tensors.w is not None and tensors.dw is not None:
            self.table = context.weight_table()
            self.w = context.kernel_grid(self.table, tensors.w)
            self.dw = context.kernel_grid(self.table, tensors.dw, "d", fills_in=True)
            flipped = plan.transposed != plan.flip
            w, dw = (
                context.kernel_panel(self.w, "w", flipped),
                context.kernel_panel(self.dw, "dw", flipped),
            )
            to_input, to_kernel = (
                Row(Sign("×"), w, Sign("→", "add"), dx, gap=8),
                Row(Sign("×"), x, Sign("→", "add"), dw, gap=8),
            )
            arrangements: list[LayoutBox] = [
                Row(source, Column(to_input, to_kernel, align=0), gap=8),
                Column(source, to_input, to_kernel, gap=4),
            ]
            note = "Each dy adds to dx through the kernel, and to dw through its window of x"
        else:
            arrow = Sign("→", "route" if plan.takes_max else "share")
            arrangements = [
                Row(x, Row(source, arrow, dx), gap=30),
                Column(x, Row(source, arrow, dx)),
                Column(Row(x, source, gap=20), dx),
            ]
            note = (
                "Each dy goes to the winner of its window"
                if plan.takes_max
                else "Each dy is shared evenly over its window"
            )
        for grid in (self.dx, self.dw):  # a running sum can be longer than any finished one
            if grid and grid.labels:
                grid.labels = grid.labels._replace(widest=max(grid.labels.widest, 1.5))
        self.sheet = fit(arrangements, context.width, legend.note(context, note), 40)

    def _dy_factor(self, output: int) -> str:
        context = self.context
        return (
            self.dy_name(output)
            if context.symbols
            else factor(format_term(context.tensors.dy.item(output)))
        )

    def _dx_text(self, cell: int, step: int) -> str:
        assert self.running is not None
        return self.dx_name(cell) if self.context.symbols else self.running.number(cell, step)

    def _dw_so_far(self, dw: Grid, table: Ints, step: int) -> tuple[list[Item], list[Item]]:
        context = self.context
        if not (dw.labelled and self.running) or context.symbols:
            return [], []
        dy = context.tensors.dy.copy()
        dy.ravel()[step + 1 :] = 0
        so_far = replace(context.tensors, dy=dy).dw
        assert so_far is not None
        started = np.arange(context.shown_out)[:, None] <= step // context.positions
        cells = np.flatnonzero((table >= 0) & started).tolist()
        texts = dw.write((n, lettering.format_cell(so_far.item(table.item(n)))) for n in cells)
        return [dw.cover(table >= 0), dw.scatter("kernel-fill", cells)], [texts]

    def step(self, output: int) -> Overlay:
        context, plan = self.context, self.plan
        window, hot = context.padded_cells(output), context.input_cells(output)
        dy, amount = OUTPUT + self.dy_name(output), self._dy_factor(output)
        dy += "" if context.symbols else f" = {format_term(context.tensors.dy.item(output))}"
        above: list[Item] = [self.x.frame("frame", window)]
        if plan.weighted:
            caption = (
                f"{dy}{PLAIN} adds {OUTPUT}{amount}{PLAIN} × {KERNEL}w{PLAIN} to {INPUT}dx{PLAIN}, "
                f"and {OUTPUT}{amount}{PLAIN} × {INPUT}the window of x{PLAIN} to {KERNEL}dw"
            )
        elif not plan.takes_max:
            share = f"{OUTPUT}{amount}{PLAIN} ÷ {KERNEL}{context.sums.divisor(output)}"
            caption = f"{dy}{PLAIN} adds {share}{PLAIN} to each input of its window"
        elif (winner := context.winner(output)) is None or (
            source := context.source(winner)
        ) is None:
            caption = f"{dy}{PLAIN} goes nowhere: its window holds no input"
        else:
            hot = self.dx.cell(source)
            above += self.x.solid(winner)
            caption = f"{dy}{PLAIN} goes to the winner, {INPUT}{self.dx_name(source)}"
        below: list[Item] = [self.dx.tiles("kernel", hot)]
        if self.running:
            below, texts = self.running.draw(self.dx, output, hot, self._dx_text)
            above += texts
        if self.w and self.dw:
            covers, texts = self._dw_so_far(self.dw, self.table, output)
            below += covers
            above += texts
            if self.w.shape[0] > context.kernel[0]:
                planes = context.filter_of(output)
                above += [grid.frame("kernel-ring", planes) for grid in (self.w, self.dw)]
        below.append(self.x.tiles("window", window))
        return Overlay(
            below,
            above + self.dy.solid(output),
            caption,
            ("dy", output, context.tensors.dy.item(output)),
        )

    def point_at_dx(self, cell: int) -> Overlay:
        context, running = self.context, self.running
        fed, _ = context.fed_by(cell)
        above = self.dy.touch(fed)
        caption = INPUT + self.dx_name(cell)
        if running and len(entries := running.entries(cell, context.steps)) <= MOST_TERMS:
            sources = [running.columns[n] for n in entries]
            shown = [n for n in sources if n < self.dy.count]
            above = [item for n in shown for item in self.dy.touch(self.dy.cell(n))]
            weights = [
                running.matrix.symbols[n]
                if context.symbols
                else format_term(running.matrix.values.item(n))
                for n in entries
            ]
            terms = [
                f"{OUTPUT}{self._dy_factor(source)}·{KERNEL}{factor(weight)}"
                for source, weight in zip(sources, weights, strict=True)
            ]
            caption += f"{PLAIN} = " + (PLUS.join(terms) or f"{MUTED}0 (nothing flows here)")
        if not context.symbols:
            caption += context.sums.equals(context.tensors.dx.item(cell), INPUT)
        return Overlay([], above + self.dx.solid(cell), caption)

    def scene(self) -> Scene:
        context = self.context
        targets = [
            self.dy.target("dy"),
            self.dx.target("dx", self.point_at_dx),
            self.x.target("input", pointing.at_input(context, self.x, self.dy)),
        ]
        if self.w:
            targets.append(
                self.w.target("kernel", pointing.at_weight(context, self.w, self.table, self.x))
            )
        return context.scene(
            self.sheet,
            "The gradient dy flows back from each output to the inputs that it read.",
            self.step,
            targets,
        )


def backward(context: ViewContext) -> Scene:
    return Backward(context).scene()
