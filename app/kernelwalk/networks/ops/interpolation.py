"""The cells that each cell of a resized axis is made from, and their weights."""

from fractions import Fraction
from math import ceil
from typing import NamedTuple

import numpy as np

from kernelwalk.core.windows import Floats, Ints
from kernelwalk.networks.stencils import Alignment, Interpolation

_CUBIC = -0.75
"""The slope of the cubic at 1, as in PyTorch and OpenCV."""


class ResizedAxis(NamedTuple):
    dim: int
    input: int
    output: int
    ratio: Fraction
    """Neighbouring outputs lie this many inputs apart."""
    mode: Interpolation
    alignment: Alignment = "centres"
    antialias: bool = False

    def taps(self) -> tuple[Ints, Floats]:
        """Inputs and weights, as [tap, output]."""
        step, period = self.ratio.numerator, self.ratio.denominator
        # In halves of a period, as in a stencil, so that a tie is rounded the same way.
        places = 2 * step * np.arange(self.output, dtype=np.int64)
        places += step - period if self.alignment == "centres" else 0
        if self.mode == "nearest":
            cells = (places + (0 if self.alignment == "starts" else period)) // (2 * period)
            return cells.clip(0, self.input - 1)[None], np.ones((1, self.output))
        spread = max(step / period, 1) if self.antialias else 1
        radius = ceil(spread) * (2 if self.mode == "cubic" else 1)
        cells = places // (2 * period) + np.arange(1 - radius, radius + 1)[:, None]
        t = abs(cells - places / (2 * period)) / spread
        weights = np.maximum(1 - t, 0)
        if self.mode == "cubic":
            near = ((_CUBIC + 2) * t - _CUBIC - 3) * t * t + 1
            weights = np.where(t < 1, near, _CUBIC * (t - 1) * (t - 2) ** 2)
        if self.antialias:
            weights *= (cells >= 0) & (cells < self.input)
        return cells.clip(0, self.input - 1), weights / weights.sum(axis=0)

    def __call__(self, x: Floats) -> Floats:
        x = np.moveaxis(x, self.dim, -1)
        terms = (x[..., cells] * weights for cells, weights in zip(*self.taps(), strict=True))
        return np.moveaxis(sum(terms, np.zeros(())), -1, self.dim)


def resized(x: Floats, dim: int, size: int) -> Floats:
    """A picture at another size along one dimension."""
    ratio = Fraction(x.shape[dim], size)
    return ResizedAxis(dim, x.shape[dim], size, ratio, "linear", antialias=True)(x)
