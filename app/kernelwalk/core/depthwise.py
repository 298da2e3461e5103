"""The outputs of a layer whose groups have one channel each.

Such a layer does little arithmetic, so its time goes into copying windows. Its channels take turns
in one padded buffer, which stays in the CPU's cache.
"""

from math import prod

import numpy as np
from numpy.lib.stride_tricks import as_strided

from kernelwalk.core.plan import Plan
from kernelwalk.core.strided import window_view
from kernelwalk.core.windows import Floats, strided_axes

_CACHED_CELLS = 2**16
_MOST_CELLS = 2**21
"""In the windows of one channel. Larger maps go in slabs, as those of other layers do."""


def suits(plan: Plan) -> bool:
    """Whether it is depthwise, is padded with zeros, and has maps of a usual size."""
    along = strided_axes(plan)
    return (
        plan.w_shape[1] == 1
        and all(strided.lead is not None for strided in along)
        and prod(plan.kernel) * prod(plan.position_shape) <= _MOST_CELLS
        and prod(strided.length for strided in along) <= _MOST_CELLS
    )


def collect(plan: Plan, ground: Floats, filters: Floats) -> Floats:
    """Each window times the filters, which are [channel, filter, tap]."""
    along, positions = strided_axes(plan), plan.position_shape
    (channels, each, taps), lengths = filters.shape, [strided.length for strided in along]
    some = min(max(_CACHED_CELLS // max(taps * prod(positions), prod(lengths)), 1), channels)
    padded = np.zeros((some, *lengths))
    on_ground, on_padded = zip(*(strided.overlap() for strided in along), strict=True)
    windows, made = window_view(padded, along), positions
    if all(strided.position_step == 1 for strided in along) and prod(lengths) < 2 * prod(positions):
        # A tap then reads one unbroken run of cells, if windows that wrap round a row count too.
        made = (positions[0], *lengths[1:])
        run = int(np.ravel_multi_index([n - 1 for n in positions], made)) + 1
        shape, strides = windows.shape[: -plan.rank], windows.strides[: -plan.rank]
        windows = as_strided(padded, (*shape, run), (*strides, padded.itemsize))
    patches, sums = np.empty(windows.shape), np.empty((some, each, prod(made)))
    columns = patches.reshape(some, taps, -1)
    wanted = sums.reshape(some, each, *made)[tuple(map(slice, (some, each, *positions)))]
    result = np.empty((channels, each, *positions))
    for first in (*range(0, channels - some, some), channels - some):
        turn = slice(first, first + some)
        padded[:, *on_padded] = ground[turn, *on_ground]
        patches[...] = windows
        np.matmul(filters[turn], columns, out=sums[..., : columns.shape[2]])
        result[turn] = wanted
    return result.reshape(-1, *positions)
