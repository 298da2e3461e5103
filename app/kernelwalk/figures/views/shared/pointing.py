"""What pointing at an input or a weight shows."""

from math import prod

import numpy as np

from kernelwalk.core.notes import counted
from kernelwalk.core.padded import Kind
from kernelwalk.core.windows import Ints, indices, unravel
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.lettering import INPUT, KERNEL, OUTPUT, PLAIN
from kernelwalk.figures.scene import Mark, Overlay, Pointer
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import LayerIndex

_FILLERS = {
    Kind.INSERTED: "This zero was inserted to space the inputs out. It adds nothing.",
    Kind.OVERHANG: "With ceil_mode the last window may reach here, but this cell does not count.",
    Kind.PADDING: "This cell is padding. It is no part of the input, and adds nothing.",
}


def filler(index: LayerIndex, flat: int) -> str:
    """What a padded cell that holds no input is."""
    return _FILLERS[index.kind(flat)]


def feeding(context: ViewContext, source: int, count: int) -> Overlay:
    """The caption and the editable number of an input that feeds some outputs."""
    x, name = context.numbers.x, context.names.x(source)
    fate = f"feeds {OUTPUT}{counted(count, 'output')}" if count else "is never read"
    caption = f"{INPUT}{context.sums.named(name, x.item(source))}{PLAIN} {fate}"
    return Overlay([], [], caption, ("x", x.origin(source), x.item(source)))


def copies(index: LayerIndex, grid: Grid, flats: list[int]) -> Mark:
    """Arrows to padded cells from the inputs that they copy."""
    homes = [(index.home(source), n) for n in flats if (source := index.source(n)) is not None]
    ends = [(grid.centre(home), grid.centre(copy)) for home, copy in homes if home != copy]
    return beams.arrows("origin", ends, grid.height * 0.33)


def at_input(context: ViewContext, grid: Grid, outputs: Grid, padded: bool = True) -> Pointer:
    """`padded` says that the grid has its padding."""
    index = context.index

    def overlay(flat: int) -> Overlay:
        source = index.source(flat) if padded else flat
        if source is None:
            return Overlay([], [grid.scatter("input-ring", [flat])], filler(index, flat))
        fed, count = index.fed_by(source)
        shown, above = feeding(context, source, count), [*outputs.touch(fed), *grid.solid(flat)]
        if padded and index.home(source) != flat:
            above.append(copies(index, grid, [flat]))
            shown = shown._replace(caption=f"This padding is a copy. {shown.caption}")
        return shown._replace(above=above)

    return overlay


def at_weight(
    context: ViewContext, grid: Grid, table: Ints, inputs: Grid, stamps: bool = False
) -> Pointer:
    """With `stamps`, the inputs have no padding, and the taps run opposite to the windows'."""
    index, w = context.index, context.numbers.w

    def overlay(flat: int) -> Overlay:
        weight, (pair, tap) = table.item(flat), divmod(flat, index.taps)
        if w is None or weight < 0:
            return Overlay(
                [], [], "This filter does not read this channel: they are in different groups."
            )
        taps = unravel(index.taps - 1 - tap if stamps else tap, index.kernel)
        real, cells = [], []
        for axis, t in zip(index.axes, taps, strict=True):
            step = 1 if context.plan.transposed else axis.axis.stride
            under = axis.window(0)[t] + step * indices(axis.axis.output)
            sources = axis.sources_of(under)
            real.append(np.unique(sources[sources < axis.axis.input]).tolist())
            cells.append(real[-1] if stamps else under[sources < axis.axis.input].tolist())
        first_plane = pair // index.shown_out * inputs.planes // index.shown_in
        touched = inputs.touch(Cells([first_plane + z for z in cells[0]], cells[1], cells[2]))
        name, count = (
            context.sums.named(context.names.w(weight), w.item(weight)),
            prod(map(len, real)),
        )
        caption = f"{KERNEL}{name}{PLAIN} multiplies {INPUT}{counted(count, 'input')}"
        return Overlay(
            [], touched + grid.solid(flat), caption, ("w", w.origin(weight), w.item(weight))
        )

    return overlay
