"""Numbers for those who bring none: defaults, a test picture and well-known kernels.

Each is a function of a cell's coordinates, so a figure makes only the cells that it shows.
"""

from collections.abc import Callable
from functools import reduce
from math import prod

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.lazy_array import Mesh, Pattern
from kernelwalk.core.plan import Sizes
from kernelwalk.core.windows import Floats, Ints

# From this side up a figure shows shades and no digits, and noise would show nothing.
_PICTURE_SIDE = 28


def _flat(shape: Sizes, mesh: Mesh) -> Ints:
    return sum((at * prod(shape[n + 1 :]) for n, at in enumerate(mesh[:-1])), mesh[-1])


def _cycle(*numbers: float) -> Pattern:
    def pattern(shape: Sizes, mesh: Mesh) -> Floats:
        # Each axis's share of the flat index is reduced first, so nothing overflows.
        count = len(numbers)
        shares = (at * (prod(shape[n + 1 :]) % count) % count for n, at in enumerate(mesh))
        return np.array(numbers * len(shape), np.float64)[reduce(np.add, shares)]

    return pattern


def default_x(shape: Sizes, mesh: Mesh) -> Floats:
    """Never zero, so that real cells stand out from padding. Resizing keeps the old cells."""
    # Of very large feature maps, a figure shows one corner, where the picture is blank.
    only_a_corner = shape[0] > 4 and prod(shape) > limits.CELLS.most
    if len(shape) > 2 and min(shape[-2:]) >= _PICTURE_SIDE and not only_a_corner:
        return np.floor(picture(shape, mesh) / 32) + 1
    primes = 7919, 104729, 1299709, 611953
    key = sum((at * prime for at, prime in zip(mesh[::-1], primes, strict=False)), np.array(4242))
    key %= 1000003
    return np.asarray(key * key % 10007 % 5 + 1, np.float64)


default_w = _cycle(1, 2, -1, 0, 1, 2, -2, 1, 3, -1, 2)
"""Lopsided, so that a flip shows."""
default_bias = _cycle(1, 2, 3)
default_dy = _cycle(1, -1, 2, 1, 2, -2, 3)


def picture(shape: Sizes, mesh: Mesh) -> Floats:
    """A disc, a ring, a diamond and stripes on a gradient, 0 to 255: edges in every direction."""
    u = (mesh[-1] + 0.5) / shape[-1]
    v = (mesh[-2] + 0.5) / shape[-2] if len(shape) > 2 else np.array(0.5)
    figures = np.zeros(np.broadcast(u, v).shape, np.intp)
    figures[(u - 0.3) ** 2 + (v - 0.32) ** 2 < 0.042] = 1
    figures[abs(u - 0.74) + abs(v - 0.3) < 0.2] = 2
    figures[abs((u - 0.72) ** 2 + (v - 0.74) ** 2 - 0.022) < 0.012] = 3
    figures[(abs(u - 0.28) < 0.2) & (abs(v - 0.76) < 0.14) & (u * 12.5 % 1 > 0.5)] = 4
    grey, red, green, blue = np.array(
        [
            [25, 235, 170, 205, 140],
            [20, 245, 235, 50, 110],
            [25, 190, 80, 205, 160],
            [50, 50, 90, 160, 250],
        ]
    )
    tones = np.array([red, green, blue])[mesh[0], figures] if shape[0] == 3 else grey[figures]
    return np.asarray(tones + (figures == 0) * np.rint(30 * (u + v)), np.float64)


def _identity(shape: Sizes) -> Floats:
    kernel = np.zeros(shape)
    kernel[tuple(size // 2 for size in shape)] = 1
    return kernel


def _sharpen(shape: Sizes) -> Floats:
    distance = sum(
        abs(index - size // 2) for index, size in zip(np.indices(shape), shape, strict=True)
    )
    neighbours = np.equal(distance, 1).astype(np.float64)
    return np.asarray(_identity(shape) * (neighbours.sum() + 1) - neighbours)


def _sobel(shape: Sizes) -> Floats:
    """A difference along the last axis, smoothed along the others."""

    def smoothing(size: int) -> Floats:
        if size > 15:  # binomial weights outgrow "small integers", and then floats
            return np.ones(size)
        return reduce(np.convolve, [np.ones(2)] * (size - 1), np.ones(1))

    kernel = np.convolve(smoothing(shape[-1] - 1), [1.0, -1.0])[: shape[-1]]
    for size in shape[-2::-1]:
        kernel = np.multiply.outer(smoothing(size), kernel)
    return kernel + 0.0


NAMED_KERNELS: dict[str, Callable[[Sizes], Floats]] = {
    "edges": lambda shape: _identity(shape) * prod(shape) - 1,
    "sobel": _sobel,
    "blur": lambda shape: np.full(shape, 1 / prod(shape)),
    "sharpen": _sharpen,
    "identity": _identity,
    "ones": np.ones,
}
NAMED_INPUTS: dict[str, Pattern] = {
    "sample": picture,
    "edge": lambda shape, mesh: np.where(mesh[-1] < shape[-1] / 2, 2.0, 0),
    "count": lambda shape, mesh: _flat(shape, mesh) + 1.0,
    "ones": lambda _shape, _mesh: np.ones(()),
}
