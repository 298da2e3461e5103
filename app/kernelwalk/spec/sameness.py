"""Whether two layers give the same output from the same input and weights."""

from collections.abc import Hashable
from dataclasses import replace

from kernelwalk.core import windows
from kernelwalk.core.plan import Axis, Plan

# Windows that lie differently can still read the same cells, but only where the border cuts all
# of them short. That takes a short axis, so only those are compared cell by cell.
_MOST_TAPS = 4096


def same_values(first: Plan, second: Plan) -> bool:
    if first.y_shape != second.y_shape or (first.weighted and first.w_shape != second.w_shape):
        return False
    pairs = list(zip(_by_axis(first), _by_axis(second), strict=True))
    if all(_placement(a) == _placement(b) or _same_cells(a, b) for a, b in pairs):
        return True
    return first.weighted and _reads_nothing(first) and _reads_nothing(second)


def _by_axis(plan: Plan) -> list[Plan]:
    return [replace(plan, axes=(axis,)) for axis in plan.axes]


def _placement(line: Plan) -> Hashable:
    """All that the values along one axis depend on, in closed form."""
    axis: Axis = line.axes[0]
    stride = axis.stride if line.position_shape[0] > 1 else 0
    taps = (axis.kernel, axis.dilation, line.flip) if axis.kernel > 1 else ()
    padding_read = (axis.before, max(min(axis.after, axis.after - axis.leftover), 0))
    mode = line.padding_mode if line.op == "conv" and any(padding_read) else "zeros"
    counted = padding_read if line.op == "avg_pool" and line.count_include_pad else (0, 0)
    return stride, taps, axis.before, mode, counted


def _is_short(line: Plan) -> bool:
    return line.position_shape[0] * line.kernel[0] <= _MOST_TAPS


def _same_cells(a: Plan, b: Plan) -> bool:
    return _is_short(a) and _is_short(b) and _cells(a) == _cells(b)


def _sources(line: Plan) -> windows.Ints:
    """As [tap, position]. Unlike `flat_sources`, it costs nothing for a long input."""
    coordinates = windows.positions(line, line.axes[0])
    return windows.source_of(coordinates, line.covered_shape[0], line.padding_mode)


def _cells(line: Plan) -> object:
    """The cell under each weight or, for a pool, each window's cells and its divisor."""
    table = _sources(line)
    if line.weighted:
        return (table[::-1] if line.flip else table).tolist()
    read = [set(window) - {line.input[0]} for window in table.T.tolist()]
    return read if line.takes_max else (read, windows.divisors(line).tolist())


def _reads_nothing(plan: Plan) -> bool:
    return any(
        _is_short(line) and (_sources(line) == line.covered_shape[0]).all()
        for line in _by_axis(plan)
    )
