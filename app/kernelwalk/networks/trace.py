"""The exact cells that one cell depends on, in every layer back to the input."""

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.windows import Bools, Ints, source_of
from kernelwalk.networks.analysis import Network, Node
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.stencils import stencil


def trace(network: Network, layer_index: int, axis: int, cell: int) -> dict[int, Ints]:
    """Sorted real cells along `axis`, by node index; −1 is the input.

    Nodes that do not feed the layer are left out. A flat node counts as the one cell 0.
    """
    _check("layer", layer_index, len(network.nodes))
    _check("axis", axis, len(network.input))
    _check("cell", cell, _side(network, layer_index, axis))
    marks = {layer_index: np.arange(_side(network, layer_index, axis)) == cell}
    work = 0
    for index in range(layer_index, INPUT, -1):
        if index not in marks:
            continue
        node, cells = network.nodes[index], np.flatnonzero(marks[index])
        for source in node.sources:
            side = _side(network, source, axis)
            # Zero padding marks a window with one slice; the other modes list its taps.
            copies = node.plan if node.plan and node.plan.padding_mode != "zeros" else None
            work += len(cells) * (8 + copies.axes[axis].kernel // 8 if copies else 1)
            limits.TRACED_CELLS.check(work, "layer")
            marked = marks.setdefault(source, np.zeros(side, np.bool_))
            _mark(marked, node, network.size_of(source), axis, cells)
    return {index: np.flatnonzero(marks[index]) for index in sorted(marks)}


def _check(field: str, value: int, count: int) -> None:
    if not 0 <= value < count:
        raise InputError(field, f"{field} must be from 0 to {count - 1:,} here.", {field: "0"})


def _side(network: Network, index: int, axis: int) -> int:
    sizes = network.size_of(index)
    side = sizes[axis] if sizes else 1
    limits.DRAWN_SIDE.check(side, "input", "Use a smaller input. The table has no such limit.")
    return side


def _mark(marked: Bools, node: Node, source: tuple[int, ...], axis: int, cells: Ints) -> None:
    reads, side = stencil(node.layer, node.fitted, source, axis), len(marked)
    if reads is None:
        marked |= len(cells) > 0
        return
    mode = node.layer.padding_mode or "zeros"
    for cell in cells.tolist():
        taps = reads.reads(cell)
        if mode == "zeros":
            first = taps.start if taps.start >= 0 else taps.start % taps.step
            marked[first : max(taps.stop, 0) : taps.step] = True
        else:
            marked[source_of(np.arange(taps.start, taps.stop, taps.step), side, mode)] = True
