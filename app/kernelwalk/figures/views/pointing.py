"""What pointing at an input or a weight shows."""

from collections.abc import Callable
from math import prod

import numpy as np

from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.notes import counted
from kernelwalk.core.windows import Ints
from kernelwalk.figures import beams
from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.lettering import INPUT, KERNEL, OUTPUT, PLAIN, worked
from kernelwalk.figures.scene import Item, Moment
from kernelwalk.figures.views.parts import Parts

Pointer = Callable[[int], Moment]

_FILLERS = {
    "inserted": "An inserted zero: it spaces the inputs out by the stride, and adds nothing.",
    "blank": "Overhang: ceil_mode lets the last window reach here, but nothing is counted.",
    "padding": "Padding: it is no part of the input, and adds nothing.",
}


def _named(parts: Parts, name: str, value: float) -> str:
    return name if parts.symbols else f"{name} = {worked(value)}"


def copies(parts: Parts, grid: Grid, flats: list[int]) -> list[Item]:
    """Arrows to padded cells from the inputs that they copy."""
    homes = [(parts.home(source), n) for n in flats if (source := parts.source(n)) is not None]
    ends = [(grid.centre(home), grid.centre(copy)) for home, copy in homes if home != copy]
    return [beams.arrows("origin", ends, grid.height * 0.33)]


def at_input(parts: Parts, grid: Grid, outputs: Grid, laid: bool = True) -> Pointer:
    """`laid` says that the grid has its padding."""

    def moment(flat: int) -> Moment:
        source = parts.source(flat) if laid else flat
        if source is None:
            kind = next(k for k in _FILLERS if k in parts.kinds and parts.kinds[k].item(flat))
            return Moment([], [grid.scatter("input-ring", [flat])], _FILLERS[kind])
        fed, count = parts.fed_by(source)
        tops = [*outputs.touch(fed), *grid.solid(flat)]
        value = parts.tensors.x.item(source)
        fate = f"feeds {OUTPUT}{counted(count, 'output')}" if count else "is never read"
        caption = f"{INPUT}{_named(parts, parts.sums.x_name(source), value)}{PLAIN} {fate}"
        if laid and parts.home(source) != flat:
            tops += copies(parts, grid, [flat])
            caption = f"This padding is a copy. {caption}"
        return Moment([], tops, caption, ("x", source, value))

    return moment


def at_weight(parts: Parts, grid: Grid, table: Ints, inputs: Grid, stamps: bool = False) -> Pointer:
    """With `stamps`, the inputs have no padding, and the taps run opposite to the windows'."""

    def moment(flat: int) -> Moment:
        index = table.item(flat)
        if index < 0:
            return Moment([], [], "These channels are in different groups: no weight joins them.")
        assert parts.tensors.w is not None
        pair, tap = divmod(flat, parts.taps)
        taps = np.unravel_index(parts.taps - 1 - tap if stamps else tap, parts.kernel)
        real, cells = [], []
        for lane, t in zip(parts.lanes, taps, strict=True):
            under = lane.table[t][lane.inputs_read[t] < lane.axis.input]
            real.append(np.unique(lane.source[under]).tolist())
            cells.append(real[-1] if stamps else under.tolist())
        depth = (parts.input if stamps else parts.laid_shape)[0]
        planes = parts.planes([pair // parts.shown_out], cells[0], depth)
        value = parts.tensors.w.item(index)
        name, count = _named(parts, weight_symbol(index), value), prod(map(len, real))
        caption = f"{KERNEL}{name}{PLAIN} multiplies {INPUT}{counted(count, 'input')}"
        touched = inputs.touch(Cells(planes, cells[1], cells[2]))
        return Moment([], touched + grid.solid(flat), caption, ("w", index, value))

    return moment
