"""dy flows back through the transposed matrix to dx, and the kernel's gradient builds up."""

from dataclasses import replace

import numpy as np

from kernelwalk.core import matrix
from kernelwalk.core.lazy_array import StoredArray
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import MOST_TILES
from kernelwalk.figures.layout import Column, Row, Sheet, Sign, fit
from kernelwalk.figures.lettering import (
    INPUT,
    KERNEL,
    MUTED,
    OUTPUT,
    PLAIN,
    factor,
    format_term,
)
from kernelwalk.figures.rounding import total
from kernelwalk.figures.scene import Item, Overlay, Scene
from kernelwalk.figures.views.shared import grids, legend, pointing
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.running_sums import MOST_TRACKED, RUNNING_EMS, RunningSums
from kernelwalk.figures.views.shared.sums import MOST_TERMS, PLUS, equals


class Backward:
    def __init__(self, context: ViewContext) -> None:
        self.context, self.index, self.names = context, context.index, context.names
        plan, index = context.plan, context.index
        self.tensors = tensors = replace(context.tensors, dy=context.numbers.dy.whole)
        self.table = index.weight_table(plan.windows_flip)
        self.sheet = self._lay_out()
        self.dy, self.dx, self.x = (self.sheet.grids[name] for name in ("dy", "dx", "input"))
        self.w, self.dw = self.sheet.grids.get("kernel"), self.sheet.grids.get("dw")
        self.running = None
        terms = tensors.dy.size * index.taps * len(plan.channels_read_by(0))
        if terms <= MOST_TRACKED and self.dx.count <= MOST_TILES:
            back = matrix.sparse(tensors, transpose=True)
            self.running = RunningSums(back, tensors.dy, self.dx.count, index.steps)
            self._symbols = self.names.in_matrix(back) if context.symbols else []

    def _lay_out(self) -> Sheet:
        context, plan, tensors = self.context, self.context.plan, self.tensors
        arriving = tensors.dy.reshape(-1, *self.index.output)
        leaving = tensors.readable("dx").reshape(-1, *self.index.input)
        dy_grid = grids.channels(context, "dy", "output", arriving, self.names.dy)
        dx_grid = grids.channels(context, "dx", "input", leaving, self.names.dx)
        dx_grid = replace(grids.widened(dx_grid, RUNNING_EMS), fills_in=True)
        dy = grids.panel(context, dy_grid, "dy", plan.output)
        dx = grids.panel(context, dx_grid, "dx", plan.input)
        x = grids.panel(context, grids.padded_input(context), "x", plan.input)
        if context.numbers.w:
            w_grid = grids.kernel(context, self.table, context.numbers.w)
            dw_grid = grids.widened(
                grids.kernel(context, self.table, StoredArray(tensors.readable("dw")), "d"),
                RUNNING_EMS,
            )
            w = grids.kernel_panel(context, w_grid, "w", plan.windows_flip)
            dw = grids.kernel_panel(
                context, replace(dw_grid, fills_in=True), "dw", plan.windows_flip
            )
            to_input = Row(Sign("×"), w, Sign("→", "add"), dx, gap=8)
            to_kernel = Row(Sign("×"), x, Sign("→", "add"), dw, gap=8)
            both = Column(to_input, to_kernel, align=0)
            arrangements = [Row(dy, both, gap=8), Column(dy, to_input, to_kernel, gap=4)]
            if self.index.shown_in > 1 and plan.rank < 3:  # a column for each channel
                dy, dx, x = (replace(p, across=p.grid.shape[0]) for p in (dy, dx, x))
                w, dw = (
                    replace(
                        p, grid=replace(p.grid, least=0), across=self.index.shown_in, by_column=True
                    )
                    for p in (w, dw)
                )
                through = [
                    Row(Sign("×"), a, Sign("→", "add"), b, gap=8) for a, b in ((w, dx), (x, dw))
                ]
                arrangements.append(Column(dy, *through, gap=4))
            note = "Each cell of dy, the output’s gradient, adds a share of w to dx and of x to dw."
        else:
            back = Row(dy, Sign("→", "route" if plan.takes_max else "share"), dx)
            arrangements = [Row(x, back, gap=30), Column(x, back), Column(Row(x, dy, gap=20), dx)]
            fate = "goes to the largest cell of" if plan.takes_max else "is shared evenly over"
            note = f"dy is the gradient at the output. Each of its cells {fate} its window."
        return fit(arrangements, context.page, legend.note(context, note), 40).place()

    def _dy_factor(self, output: int, digits: int | None = None) -> str:
        value = self.tensors.dy.item(output)
        return self.names.dy(output) if self.context.symbols else factor(format_term(value, digits))

    def _dw_so_far(self, dw: Grid, step: int) -> tuple[list[Item], list[Item]]:
        index, table, dy = self.index, self.table, self.tensors.dy.copy()
        dy.ravel()[step + 1 :] = 0
        so_far = replace(self.tensors, dy=dy).readable("dw")
        started = np.arange(index.shown_out)[:, None] <= step // index.positions
        cells = np.flatnonzero((table >= 0) & started).tolist()
        texts = dw.write((n, lettering.format_cell(so_far.item(table.item(n)))) for n in cells)
        return [dw.cover(table >= 0), dw.scatter("kernel-fill", cells)], [texts]

    def step(self, output: int) -> Overlay:
        context, plan, index = self.context, self.context.plan, self.index
        window, hot = index.padded_cells(output), index.input_cells(output)
        value, amount = self.tensors.dy.item(output), f"{OUTPUT}{self._dy_factor(output)}{PLAIN}"
        above: list[Item] = [self.x.frame("frame", window)]
        if plan.weighted:
            fate = f"adds {amount} × {KERNEL}w{PLAIN} to {INPUT}dx{PLAIN}, "
            fate += f"and {amount} × {INPUT}the window of x{PLAIN} to {KERNEL}dw"
        elif not plan.takes_max:
            share = f"{amount} ÷ {KERNEL}{context.sums.divisor(output)}"
            fate = f"adds {share}{PLAIN} to each input of its window"
        elif (winner := index.winner(output)) is None or (source := index.source(winner)) is None:
            fate = "goes nowhere: its window holds no input"
        else:
            hot = self.dx.cell(source)
            above += self.x.solid(winner)
            fate = f"goes to {INPUT}{self.names.dx(source)}{PLAIN}, whose x was the largest"
        below: list[Item] = [self.dx.tiles("kernel", hot)]
        if running := self.running:
            text = (lambda cell, _: self.names.dx(cell)) if context.symbols else running.number
            below, texts = running.draw(self.dx, output, hot, text)
            above += texts
            if self.dw and self.dw.labelled and not context.symbols:
                covers, texts = self._dw_so_far(self.dw, output)
                below, above = below + covers, above + texts
        if self.w and self.dw and self.w.planes > index.kernel[0]:
            above += [
                grid.frame("kernel-ring", index.filter_of(output)) for grid in (self.w, self.dw)
            ]
        below.append(self.x.tiles("window", window))
        caption = f"{OUTPUT}{context.sums.named(self.names.dy(output), value)}{PLAIN} {fate}"
        return Overlay(
            below,
            above + self.dy.solid(output),
            caption,
            ("dy", context.numbers.dy.origin(output), value),
        )

    def point_at_dx(self, cell: int) -> Overlay:
        context, running = self.context, self.running
        above, caption = self.dy.touch(self.index.fed_by(cell)[0]), INPUT + self.names.dx(cell)
        result = total([[self.tensors.readable("dx").item(cell)]])
        if running and len(entries := running.entries(cell, self.index.steps)) <= MOST_TERMS:
            pairs = [(running.columns[n], running.matrix.values.item(n)) for n in entries]
            result = total([(self.tensors.dy.item(source), value) for source, value in pairs])
            above, terms = [], []
            for n, (source, value) in zip(entries, pairs, strict=True):
                weight = self._symbols[n] if context.symbols else format_term(value, result.digits)
                terms.append(
                    f"{OUTPUT}{self._dy_factor(source, result.digits)}·{KERNEL}{factor(weight)}"
                )
                above += self.dy.touch(self.dy.cell(source)) if source < self.dy.count else []
            caption += f"{PLAIN} = " + (PLUS.join(terms) or f"{MUTED}0 (nothing flows here)")
        caption += "" if context.symbols else equals(result, INPUT)
        return Overlay([], above + self.dx.solid(cell), caption)

    def point_at_dw(self, flat: int) -> Overlay:
        dw, weight = self.sheet.grids["dw"], self.table.item(flat)
        overlay = pointing.at_weight(self.context, dw, self.table, self.x)(flat)
        if weight < 0 or self.tensors.dw is None:
            return overlay
        name = self.context.sums.named(
            "d" + self.names.w(weight), self.tensors.readable("dw").item(weight)
        )
        how = (
            f"the sum of each marked {INPUT}input{PLAIN} times the {OUTPUT}dy{PLAIN} of its window"
        )
        return Overlay([], overlay.above, f"{KERNEL}{name}{PLAIN}: {how}")

    def scene(self) -> Scene:
        context, feeds = self.context, pointing.at_input(self.context, self.x, self.dy)
        targets = [self.dy.target(), self.dx.target(self.point_at_dx), self.x.target(feeds)]
        if self.w and self.dw:
            targets.append(self.w.target(pointing.at_weight(context, self.w, self.table, self.x)))
            targets.append(self.dw.target(self.point_at_dw))
        shows = "The gradient dy flows back from each output to the inputs that it read."
        return context.scene(self.sheet, shows, self.step, targets)


def backward(context: ViewContext) -> Scene:
    return Backward(context).scene()
