"""What pointing at an input or a weight shows."""

from math import prod

import numpy as np

from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.notes import counted
from kernelwalk.core.windows import Ints, unravel
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.lettering import INPUT, KERNEL, OUTPUT, PLAIN
from kernelwalk.figures.scene import Mark, Overlay, Pointer
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import LayerIndex

_FILLERS = {
    "inserted": "An inserted zero: it spaces the inputs out by the stride, and adds nothing.",
    "blank": "Overhang: ceil_mode lets the last window reach here, but nothing is counted.",
    "padding": "Padding: it is no part of the input, and adds nothing.",
}


def copies(index: LayerIndex, grid: Grid, flats: list[int]) -> Mark:
    """Arrows to padded cells from the inputs that they copy."""
    homes = [(index.home(source), n) for n in flats if (source := index.source(n)) is not None]
    ends = [(grid.centre(home), grid.centre(copy)) for home, copy in homes if home != copy]
    return beams.arrows("origin", ends, grid.height * 0.33)


def at_input(context: ViewContext, grid: Grid, outputs: Grid, padded: bool = True) -> Pointer:
    """`padded` says that the grid has its padding."""
    index, sums = context.index, context.sums

    def overlay(flat: int) -> Overlay:
        source = index.source(flat) if padded else flat
        if source is None:
            kind = next(k for k in _FILLERS if k in index.kinds and index.kinds[k].item(flat))
            return Overlay([], [grid.scatter("input-ring", [flat])], _FILLERS[kind])
        fed, count = index.fed_by(source)
        above, value = [*outputs.touch(fed), *grid.solid(flat)], context.tensors.x.item(source)
        fate = f"feeds {OUTPUT}{counted(count, 'output')}" if count else "is never read"
        caption = f"{INPUT}{sums.named(sums.x_name(source), value)}{PLAIN} {fate}"
        if padded and index.home(source) != flat:
            above.append(copies(index, grid, [flat]))
            caption = f"This padding is a copy. {caption}"
        return Overlay([], above, caption, ("x", source, value))

    return overlay


def at_weight(
    context: ViewContext, grid: Grid, table: Ints, inputs: Grid, stamps: bool = False
) -> Pointer:
    """With `stamps`, the inputs have no padding, and the taps run opposite to the windows'."""
    index, w = context.index, context.tensors.w

    def overlay(flat: int) -> Overlay:
        weight, (pair, tap) = table.item(flat), divmod(flat, index.taps)
        if w is None or weight < 0:
            return Overlay([], [], "These channels are in different groups: no weight joins them.")
        taps = unravel(index.taps - 1 - tap if stamps else tap, index.kernel)
        real, cells = [], []
        for axis, t in zip(index.axes, taps, strict=True):
            under = axis.table[t][axis.inputs_read[t] < axis.axis.input]
            real.append(np.unique(axis.source[under]).tolist())
            cells.append(real[-1] if stamps else under.tolist())
        first_plane = pair // index.shown_out * inputs.planes // index.shown_in
        touched = inputs.touch(Cells([first_plane + z for z in cells[0]], cells[1], cells[2]))
        name, count = (
            context.sums.named(weight_symbol(weight), w.item(weight)),
            prod(map(len, real)),
        )
        caption = f"{KERNEL}{name}{PLAIN} multiplies {INPUT}{counted(count, 'input')}"
        return Overlay([], touched + grid.solid(flat), caption, ("w", weight, w.item(weight)))

    return overlay
