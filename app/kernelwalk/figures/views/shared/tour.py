"""A short way through a long walk: the steps that are played when all would take too long."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core.plan import Sizes
from kernelwalk.core.values import quietly
from kernelwalk.core.windows import Floats
from kernelwalk.figures.scene import Scene

LONGEST_WALK = 150
"""Steps. A 12 × 12 output is still played whole."""
_STOPS = 40
"""At the default speed, 27 seconds."""
_RUN = 8


def _flat(position: list[int], sizes: Sizes) -> int:
    flat = 0
    for cell, size in zip(position, sizes, strict=True):
        flat = flat * size + cell
    return flat


def across_maps(maps: int, sizes: Sizes) -> list[int]:
    """In each map the first few steps, which show the stride, and then its diagonal to the end."""
    stops, cells = max(_STOPS // maps, 2), prod(sizes)
    first = min(stops // 3 + 1, 4, cells)
    rest = stops - first
    diagonal = [
        _flat([(size - 1) * n // rest for size in sizes], sizes) for n in range(1, rest + 1)
    ]
    return [n * cells + stop for n in range(maps) for stop in sorted({*range(first), *diagonal})]


def toured(scene: Scene, maps: int, sizes: Sizes, after: int = 0) -> Scene:
    """With a step for each cell of some maps and then `after` more, and a tour if that is long."""
    cells = maps * prod(sizes)
    tour = sorted(
        {*across_maps(min(maps, _STOPS // 2), sizes), scene.poster, *range(cells, cells + after)}
    )
    return replace(scene, steps=cells + after, tour=tour if cells > LONGEST_WALK else None)


@quietly
def across_edges(sample: Floats, rows: int, cols: int) -> list[int]:
    """Short runs across the sharpest changes in a picture, each in its own band of rows.

    `sample` is the output at evenly spaced rows and columns. The sharpest comes first.
    """
    beside = np.pad(sample, [(0, 0), (2, 2)], "edge")
    change = np.nan_to_num(abs(2 * sample - beside[:, :-4] - beside[:, 4:]))
    # A border is an edge too, but tells nothing about the picture.
    change *= np.outer(*(np.hanning(side + 2)[1:-1] ** 0.5 for side in sample.shape))
    runs = []
    for band in np.array_split(np.arange(len(sample)), min(_STOPS // _RUN, len(sample))):
        line, at = divmod(int(change[band].argmax()), sample.shape[1])
        row, col = int(band[line]) * rows // len(sample), at * cols // sample.shape[1]
        start = row * cols + max(min(col - _RUN // 2, cols - _RUN), 0)
        runs.append((-change[band].max(), start))
    return [start + n for _, start in sorted(runs) for n in range(min(_RUN, cols))]
