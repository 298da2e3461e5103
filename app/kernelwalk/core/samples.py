"""Numbers for those who bring none: defaults, a test picture and well-known kernels."""

from collections.abc import Callable
from functools import reduce
from math import prod

import numpy as np

from kernelwalk.core.plan import Sizes
from kernelwalk.core.windows import Floats

# From this side up a figure shows shades and no digits, and noise would show nothing.
_PICTURE_SIDE = 28


def _scrambled(shape: Sizes, choices: tuple[int, ...], seed: int) -> Floats:
    """Fixed picks that depend on a cell's coordinates alone, so resizing keeps the old cells."""
    key = np.array(seed)
    for size, prime in zip(shape[::-1], (7919, 104729, 1299709, 611953, 15485863), strict=False):
        key = np.add.outer(np.arange(size) * prime, key)
    key %= 1000003
    return np.asarray(np.take(choices, key * key % 10007 % len(choices)), np.float64)


def default_x(shape: Sizes) -> Floats:
    """Never zero, so that real cells stand out from padding."""
    if len(shape) > 2 and min(shape[-2:]) >= _PICTURE_SIDE:
        return np.asarray(picture(shape) // 32 + 1, np.float64)
    return _scrambled(shape, (1, 2, 3, 4, 5), 4242)


def default_w(shape: Sizes) -> Floats:
    """Lopsided, so that a flip shows."""
    cycle = np.array([1.0, 2, -1, 0, 1, 2, -2, 1, 3, -1, 2])
    return cycle[np.arange(prod(shape)) % len(cycle)].reshape(shape)


def default_bias(shape: Sizes) -> Floats:
    return np.resize(np.array([1.0, 2, 3]), shape[0])


def default_dy(shape: Sizes) -> Floats:
    return np.resize(np.array([1.0, -1, 2, 1, 2, -2, 3]), shape)


def picture(shape: Sizes) -> Floats:
    """A disc, a ring, a diamond and stripes on a gradient, 0 to 255: edges in every direction."""
    height, width = (1, *shape[1:])[-2:]
    v = ((np.arange(height) + 0.5) / height)[:, None]
    u = (np.arange(width) + 0.5) / width
    figures = np.zeros((height, width), np.intp)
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
    tones = np.array([red, green, blue] if shape[0] == 3 else [grey], dtype=np.float64)
    planes = tones[:, figures] + (figures == 0) * np.rint(30 * (u + v))
    if len(shape) == 4:
        planes = planes[:, None]
    return np.broadcast_to(planes[:, 0] if len(shape) == 2 else planes, shape).copy()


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
NAMED_INPUTS: dict[str, Callable[[Sizes], Floats]] = {
    "sample": picture,
    "edge": lambda shape: np.broadcast_to(
        np.where(np.arange(shape[-1]) < shape[-1] / 2, 2.0, 0), shape
    ).copy(),
    "count": lambda shape: np.arange(1.0, prod(shape) + 1).reshape(shape),
    "ones": np.ones,
}
