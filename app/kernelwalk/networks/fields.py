"""Receptive fields, local fields and jumps, carried through a graph one axis at a time."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.networks import reach, tracks
from kernelwalk.networks.graph import CELL_FOR_CELL, INPUT, Along, Graph, Node, Reading, Tensor
from kernelwalk.networks.reach import Reach
from kernelwalk.networks.stencils import OWN_CELL, Stencil
from kernelwalk.networks.tracks import Followed, Track


class Span(NamedTuple):
    reach: Reach
    """Empty where no path leads here."""
    widest: int


_NO_PATH = Span([], 0)


class AxisField(NamedTuple):
    """One axis of the input, as one node sees it."""

    track: Track
    jump: Fraction
    full: Span | None
    """None past an op that is not understood."""
    local: Span | None
    """The same, less the paths through a summary of the whole map."""
    stencils: tuple[Stencil | None, ...] = ()
    """What a cell reads of each source. None is all of it."""

    @property
    def side(self) -> int:
        return tracks.side(self.track)


class Fields:
    """`of[index]` holds each axis of a node, or of the input."""

    def __init__(self, graph: Graph, dims: Sequence[int | None]) -> None:
        """`dims` are the input's dimensions that hold its axes; None for a flat input."""
        self._graph, self._tracker = graph, reach.Tracker()
        own = Span(reach.INPUT, 1)
        first = [() if dim is None else tracks.whole_dim(dim, graph.input.shape) for dim in dims]
        self.of = {INPUT: [AxisField(track, Fraction(1), own, own) for track in first]}
        self.inexact_from: int | None = None
        """The first node whose field may be wider than the true one."""
        self._spans: dict[object, Span] = {}

    def add(self, index: int, understood: bool = True) -> None:
        node = self._graph.nodes[index]
        inputs = [
            (x, reading, self.of[x.node])
            for x, reading in zip(node.inputs, node.readings, strict=True)
            if x.node is not None
        ]
        if not inputs:
            self.of[index] = self._start(node)
        elif len(inputs) == 1 and inputs[0][1] is CELL_FOR_CELL:
            self.of[index] = [AxisField(*axis[:4], (OWN_CELL,)) for axis in inputs[0][2]]
        else:
            self.of[index] = self._after(index, inputs, understood and node.op != "unknown")

    def _start(self, node: Node) -> list[AxisField]:
        first = self._graph.input
        if node.op == "input" and (node.output.grid, node.output.sizes) == (
            first.grid,
            first.sizes,
        ):
            return self.of[INPUT]
        return [AxisField((), Fraction(1), _NO_PATH, _NO_PATH)] * len(self.of[INPUT])

    def _after(
        self, index: int, inputs: list[tuple[Tensor, Reading, list[AxisField]]], understood: bool
    ) -> list[AxisField]:
        node = self._graph.nodes[index]
        followed = [_followed(x, reading, axes, node.output) for x, reading, axes in inputs]
        by_axis = [
            list(zip(before, after, strict=True))
            for before, after in zip(
                zip(*(axes for _, _, axes in inputs), strict=True),
                zip(*followed, strict=True),
                strict=True,
            )
        ]
        found = []
        for track, sources in zip(_tracks_of(node.output, by_axis), by_axis, strict=True):
            stencils = tuple([tracks.stencil_onto(track, after) for _, after in sources])
            if understood and self.inexact_from is None and not _is_exact(sources):
                self.inexact_from = index
            before = [axis for axis, _ in sources]
            found.append(self._axis(node, track, before, stencils, understood))
        return found

    def _axis(
        self,
        node: Node,
        track: Track,
        before: list[AxisField],
        stencils: tuple[Stencil | None, ...],
        understood: bool,
    ) -> AxisField:
        side, jumps, full, local = tracks.side(track), [], [], []
        for axis, stencil in zip(before, stencils, strict=True):
            if axis.full is _NO_PATH:
                continue
            if stencil is None or (node.op == "upsample" and stencil is not OWN_CELL):
                jumps.append(axis.jump * _spread(node, axis.side, side))
            elif stencil.step == stencil.period:
                jumps.append(axis.jump)
            else:
                jumps.append(axis.jump * stencil.step / stencil.period)
            if axis.full is None or axis.local is None:
                understood = False
                continue
            full.append((axis.full, stencil, axis.side))
            if stencil and not stencil.is_summary and axis.local is not _NO_PATH:
                local.append((axis.local, stencil, axis.side))
        jump = max(jumps) if jumps else Fraction(1)
        _check_digits(max(jump.numerator, jump.denominator))
        if not understood:
            return AxisField(track, jump, None, None, stencils)
        return AxisField(track, jump, self._span(full, side), self._span(local, side), stencils)

    def _span(self, sources: Sequence[tuple[Span, Stencil | None, int]], side: int) -> Span:
        """Worked out once where axes are alike, or the local field is the full one."""
        if not sources:
            return _NO_PATH
        key = (side, *[(id(span), stencil, cells) for span, stencil, cells in sources])
        if key not in self._spans:
            tracker = self._tracker
            joined = tracker.joined(
                [
                    tracker.through(span.reach, stencil)
                    if stencil
                    else tracker.whole(span.reach, cells)
                    for span, stencil, cells in sources
                ]
            )
            self._spans[key] = Span(joined, tracker.widest(joined, side))
            _check_digits(self._spans[key].widest)
        return self._spans[key]


def _spread(node: Node, before: int, after: int) -> Fraction:
    """How much further apart cells lie if `after` of them cover what `before` did."""
    # Features have no neighbours, so a flat tensor counts as one cell.
    was_flat = all(x.rank < 3 for x in node.inputs if x.node is not None)
    return Fraction(1 if was_flat else before or 1, 1 if node.output.rank < 3 else after or 1)


def _check_digits(number: int) -> None:
    if number >> 64:
        limits.FIELD_DIGITS.check(len(str(number)), "stride")


def _followed(x: Tensor, reading: Reading, axes: list[AxisField], result: Tensor) -> list[Followed]:
    if isinstance(reading, Along):
        return [tracks.follow(axis.track, x.shape, reading, result.shape) for axis in axes]
    if reading == "reshaped":
        return tracks.reshaped([axis.track for axis in axes], x.shape, result.shape)
    return [Followed((), None)] * len(axes)


def _tracks_of(result: Tensor, by_axis: list[list[tuple[AxisField, Followed]]]) -> list[Track]:
    """The finest that a source brings. A new grid, as after a linear layer, takes up the axes."""

    def fineness(source: tuple[AxisField, Followed]) -> tuple[bool, bool, int]:
        before, after = source
        return bool(after.track), before.local is not _NO_PATH, tracks.side(after.track)

    found = [
        (sources[0] if len(sources) == 1 else max(sources, key=fineness))[1].track
        for sources in by_axis
    ]
    if not all(found) and len(grid := result.grid) == len(found):
        taken = {digit.dim for track in found for digit in track}
        return [
            track or (() if dim in taken else tracks.whole_dim(dim, result.shape))
            for track, dim in zip(found, grid, strict=True)
        ]
    return found


def _is_exact(sources: list[tuple[AxisField, Followed]]) -> bool:
    return all(
        before.local is _NO_PATH or (after.is_exact and (after.stencil or OWN_CELL).is_exact)
        for before, after in sources
    )
