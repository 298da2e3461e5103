"""What pointing at an input or a weight shows."""

from collections.abc import Callable
from math import prod

import numpy as np

from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.notes import counted
from kernelwalk.core.windows import Ints
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.lettering import INPUT, KERNEL, OUTPUT, PLAIN, format_term
from kernelwalk.figures.scene import Item, Overlay
from kernelwalk.figures.views.shared.context import ViewContext

Pointer = Callable[[int], Overlay]

_FILLERS = {
    "inserted": "An inserted zero: it spaces the inputs out by the stride, and adds nothing.",
    "blank": "Overhang: ceil_mode lets the last window reach here, but nothing is counted.",
    "padding": "Padding: it is no part of the input, and adds nothing.",
}


def _named(context: ViewContext, name: str, value: float) -> str:
    return name if context.symbols else f"{name} = {format_term(value)}"


def copies(context: ViewContext, grid: Grid, flats: list[int]) -> list[Item]:
    """Arrows to padded cells from the inputs that they copy."""
    homes = [(context.home(source), n) for n in flats if (source := context.source(n)) is not None]
    ends = [(grid.centre(home), grid.centre(copy)) for home, copy in homes if home != copy]
    return [beams.arrows("origin", ends, grid.height * 0.33)]


def at_input(context: ViewContext, grid: Grid, outputs: Grid, padded: bool = True) -> Pointer:
    """`padded` says that the grid has its padding."""

    def overlay(flat: int) -> Overlay:
        source = context.source(flat) if padded else flat
        if source is None:
            kind = next(k for k in _FILLERS if k in context.kinds and context.kinds[k].item(flat))
            return Overlay([], [grid.scatter("input-ring", [flat])], _FILLERS[kind])
        fed, count = context.fed_by(source)
        above = [*outputs.touch(fed), *grid.solid(flat)]
        value = context.tensors.x.item(source)
        fate = f"feeds {OUTPUT}{counted(count, 'output')}" if count else "is never read"
        caption = f"{INPUT}{_named(context, context.sums.x_name(source), value)}{PLAIN} {fate}"
        if padded and context.home(source) != flat:
            above += copies(context, grid, [flat])
            caption = f"This padding is a copy. {caption}"
        return Overlay([], above, caption, ("x", source, value))

    return overlay


def at_weight(
    context: ViewContext, grid: Grid, table: Ints, inputs: Grid, stamps: bool = False
) -> Pointer:
    """With `stamps`, the inputs have no padding, and the taps run opposite to the windows'."""

    def overlay(flat: int) -> Overlay:
        index = table.item(flat)
        if index < 0:
            return Overlay([], [], "These channels are in different groups: no weight joins them.")
        assert context.tensors.w is not None
        pair, tap = divmod(flat, context.taps)
        taps = np.unravel_index(context.taps - 1 - tap if stamps else tap, context.kernel)
        real, cells = [], []
        for padded_axis, t in zip(context.padded_axes, taps, strict=True):
            under = padded_axis.table[t][padded_axis.inputs_read[t] < padded_axis.axis.input]
            real.append(np.unique(padded_axis.source[under]).tolist())
            cells.append(real[-1] if stamps else under.tolist())
        depth = (context.input if stamps else context.padded_shape)[0]
        planes = context.planes([pair // context.shown_out], cells[0], depth)
        value = context.tensors.w.item(index)
        name, count = _named(context, weight_symbol(index), value), prod(map(len, real))
        caption = f"{KERNEL}{name}{PLAIN} multiplies {INPUT}{counted(count, 'input')}"
        touched = inputs.touch(Cells(planes, cells[1], cells[2]))
        return Overlay([], touched + grid.solid(flat), caption, ("w", index, value))

    return overlay
