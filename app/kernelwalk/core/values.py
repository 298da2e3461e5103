"""Outputs and gradients."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from kernelwalk.core import depthwise, windows
from kernelwalk.core.plan import Plan
from kernelwalk.core.windows import Floats, Ints

# Overflow and 0/0 are answers here (shown as ∞, sent as null), not accidents.
quietly = np.errstate(all="ignore")


_CACHED_CELLS = 2**15
NOISE = 1e-14
"""Relative to its terms, a sum below this is a zero that floating point has missed."""


def without_noise(sums: ArrayLike, magnitudes: ArrayLike) -> Floats:
    """For people to read. `magnitudes` are the same sums of absolute values."""
    return np.where(np.abs(sums) < NOISE * np.asarray(magnitudes), 0.0, sums)


@dataclass(frozen=True)
class Tensors:
    """A layer with its numbers. Arrays have all their channel axes."""

    plan: Plan
    x: Floats
    w: Floats | None = None
    bias: Floats | None = None
    dy: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def filters(self) -> Floats:
        """The weights as applied, `flip` included, as [group, walk channel, ground channel·tap]."""
        assert self.w is not None
        return self.as_applied(self.w).reshape(self.plan.groups, -1, prod(self.w.shape[1:]))

    def as_applied(self, weights: Floats) -> Floats:
        return np.flip(weights, tuple(range(2, weights.ndim))) if self.plan.flip else weights

    @cached_property
    @quietly
    def y(self) -> Floats:
        plan = self.plan
        if not plan.weighted:
            return self._pool()
        y = self._spread(self.x) if plan.transposed else self._collect(self.x)
        if self.bias is not None:
            y += self.bias.reshape(-1, *[1] * plan.rank)
        return y

    @cached_property
    def winners(self) -> Ints:
        """For a max pool, the flat input cell that wins each [channel, output]; a tie goes to
        the first. A window that misses the input gets the count of cells."""
        tap = np.empty((self.plan.in_channels, prod(self.plan.output)), np.int64)
        for run, patches in windows.unfold_slabs(self.plan, self.x, -np.inf):
            tap[:, run] = patches.argmax(axis=1)
        return windows.cells_under(self.plan, tap)

    @cached_property
    @quietly
    def dx(self) -> Floats:
        plan = self.plan
        if plan.weighted:
            return self._collect(self.dy) if plan.transposed else self._spread(self.dy)
        dy = self.dy.reshape(plan.out_channels, -1)
        if plan.takes_max:
            slots = prod(plan.input) + 1
            cells = self.winners + slots * np.arange(len(dy))[:, None]
            dx = np.bincount(cells.ravel(), dy.ravel(), slots * len(dy)).astype(np.float64)
            return dx.reshape(-1, slots)[:, :-1].reshape(plan.x_shape)
        shares = (dy / windows.divisors(plan).ravel())[:, None]
        stamps = np.broadcast_to(shares, (len(dy), prod(plan.kernel), dy.shape[1]))
        return windows.fold_slabs(plan, len(dy), lambda run: stamps[:, :, run])

    @cached_property
    @quietly
    def dw(self) -> Floats | None:
        plan = self.plan
        if not plan.weighted:
            return None
        walk, ground = (self.x, self.dy) if plan.transposed else (self.dy, self.x)
        walk = walk.reshape(plan.groups, -1, prod(plan.position_shape))
        dw = np.zeros(self.filters.shape)
        # A slab is no smaller than dw, or adding them up would be most of the work.
        for run, patches in windows.unfold_slabs(plan, ground, slab=dw.size):
            by_group = patches.reshape(plan.groups, prod(plan.w_shape[1:]), -1)
            dw += walk[:, :, run] @ by_group.swapaxes(1, 2)
        return self.as_applied(dw.reshape(plan.w_shape))

    @quietly
    def readable(self, name: Literal["y", "dx", "dw"]) -> Floats:
        """One of the results, with 0 where its terms cancel."""
        result: Floats = getattr(self, name)
        if (name == "y" and self.plan.takes_max) or result.size > 2**14 or not (result % 1).any():
            return result
        x = self.x if self.plan.takes_max else abs(self.x)
        w, bias = (None if array is None else abs(array) for array in (self.w, self.bias))
        return without_noise(result, getattr(Tensors(self.plan, x, w, bias, abs(self.dy)), name))

    def _collect(self, ground: Floats) -> Floats:
        """Each window times the filters: C·x."""
        groups, channels, depth = self.filters.shape
        if groups > 1 and depthwise.suits(self.plan):
            return depthwise.collect(self.plan, ground, self.filters)
        result = np.empty((groups, channels, prod(self.plan.position_shape)))
        # Many groups go a few at a time, so that their padded input stays in the CPU's cache too.
        some = max(_CACHED_CELLS * groups // ground.size, 1)
        for first in range(0, groups, some):
            filters, out = self.filters[first : first + some], result[first : first + some]
            part = ground.reshape(groups, -1)[first : first + some].reshape(-1, *ground.shape[1:])
            for run, patches in windows.unfold_slabs(self.plan, part):
                np.matmul(filters, patches.reshape(len(filters), depth, -1), out=out[:, :, run])
        return result.reshape(-1, *self.plan.position_shape)

    def _spread(self, walk: Floats) -> Floats:
        """Each cell stamps the filters, and the stamps add up: Cᵀ·x."""
        plan, filters = self.plan, self.filters.swapaxes(1, 2)
        walk = walk.reshape(plan.groups, -1, prod(plan.position_shape))
        # With one channel the product is an outer one, at which matmul is slow.
        product = np.multiply if walk.shape[1] == 1 else np.matmul
        channels = plan.groups * plan.w_shape[1]
        return windows.fold_slabs(plan, channels, lambda run: product(filters, walk[:, :, run]))

    def _pool(self) -> Floats:
        if self.plan.takes_max:
            return windows.pooled(self.plan, self.x, np.maximum, -np.inf)
        sums = windows.pooled(self.plan, self.x, np.add, 0)
        if self.plan.adaptive and not any(axis.input % axis.output for axis in self.plan.axes):
            return np.divide(sums, prod(self.plan.kernel), out=sums)
        return np.divide(sums, windows.divisors(self.plan).astype(np.float64), out=sums)
