"""The exact receptive field along one axis.

The first and last input cell that a cell depends on repeat with a period: 1 in a plain stack, and
more after upsampling. One period is all that is kept, so the input's size costs nothing.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.networks.stencils import OWN_CELL, Stencil

Span = tuple[int, int] | None
"""The first and last input cell; None in a gap between a transposed layer's stamps."""


class Pattern(NamedTuple):
    """The spans of one period of cells. The next period's lie `shift` further on."""

    spans: Sequence[Span]
    shift: int

    def at(self, cell: int) -> Span:
        periods, phase = divmod(cell, len(self.spans))
        span, moved = self.spans[phase], periods * self.shift
        return span and (span[0] + moved, span[1] + moved)


Reach = list[Pattern]
"""One pattern, unless branches with different jumps have met: those share no period."""

INPUT: Reach = [Pattern([(0, 0)], 1)]


def hull(spans: Iterable[Span]) -> Span:
    found = None
    for span in spans:
        if span:
            found = (min(found[0], span[0]), max(found[1], span[1])) if found else span
    return found


def _ends(cells: range, period: int) -> Sequence[int]:
    """The extremes lie within a period of either end, however many cells there are."""
    return cells if not cells[2 * period :] else [*cells[:period], *cells[-period:]]


def _common_period(patterns: list[Pattern]) -> int:
    return lcm(*(len(pattern.spans) for pattern in patterns))


class Tracker:
    """Carries reaches through the layers of one network, within one budget of work."""

    def __init__(self) -> None:
        self._work = 0

    def _spend(self, work: int) -> None:
        self._work += work
        limits.FIELD_WORK.check(self._work, "op")

    def through(self, reach: Reach, stencil: Stencil) -> Reach:
        if stencil is OWN_CELL:
            return reach
        return [self._through(pattern, stencil) for pattern in reach]

    def _through(self, pattern: Pattern, stencil: Stencil) -> Pattern:
        if not pattern.shift and pattern.spans[0] and stencil.period == len(pattern.spans) == 1:
            self._spend(1)
            return pattern
        period = len(pattern.spans)
        common = gcd(period, stencil.step)
        count = stencil.period * period // common
        self._spend(count * (2 + min(len(stencil.reads(0)[: 2 * period]) + 1, 2 * period)))
        spans = [hull(map(pattern.at, _ends(stencil.reads(j), period))) for j in range(count)]
        return Pattern(spans, pattern.shift * stencil.step // common)

    def whole(self, reach: Reach, size: int) -> Reach:
        """The reach of a cell that reads all `size` cells."""
        self._spend(sum(2 * len(pattern.spans) for pattern in reach))
        spans = (p.at(cell) for p in reach for cell in _ends(range(size), len(p.spans)))
        return [Pattern([hull(spans)], 0)]

    def joined(self, reaches: list[Reach]) -> Reach:
        if len(reaches) == 1:
            return reaches[0]
        by_jump: dict[Fraction, list[Pattern]] = {}
        for pattern in (pattern for reach in reaches for pattern in reach):
            by_jump.setdefault(Fraction(pattern.shift, len(pattern.spans)), []).append(pattern)
        joined = []
        for jump, patterns in by_jump.items():
            period = _common_period(patterns)
            self._spend(period * (2 + len(patterns)))
            spans = [hull(pattern.at(j) for pattern in patterns) for j in range(period)]
            joined.append(Pattern(spans, int(jump * period)))
        return joined

    def widest(self, reach: Reach, size: int) -> int:
        spans = reach[0].spans
        if len(reach) > 1:  # the branches drift apart, so the widest cell is near an end
            period = _common_period(reach)
            self._spend(min(period, size) * (2 + len(reach)))
            cells = _ends(range(size), period)
            spans = [hull(pattern.at(cell) for pattern in reach) for cell in cells]
        return max((span[1] - span[0] + 1 for span in spans if span), default=0)
