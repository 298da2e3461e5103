"""The output alone as a picture, a pixel to a cell: the filtered photo, ready to save."""

from dataclasses import replace
from math import prod

import numpy as np

from kernelwalk.core import limits, windows
from kernelwalk.core.lazy_tensors import LazyTensors
from kernelwalk.figures import heat
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Backdrop, Overlay, Picture, Scene
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.excerpt import first_shown

_BAND_CELLS = 2**21


def output_picture(numbers: LazyTensors, spec: FigureSpec) -> Scene:
    """Three channels are red, green and blue, unless one is chosen. A volume gives its middle."""
    plan, first = numbers.plan, first_shown(spec, numbers.plan)[1]
    in_colour = plan.out_channels == 3 and spec.first_filter is None
    filters = range(3) if in_colour else range(first, first + 1)
    rows, cols = (1, *plan.output)[-2:]
    window, advice = (
        prod(plan.w_shape[2:]) * len(plan.channels_read_by(0)),
        "Save the figure instead.",
    )
    limits.PICTURE_CELLS.check(rows * cols, "only", advice, {"only": ""})
    limits.PICTURE_WORK.check(rows * cols * window * len(filters), "only", advice, {"only": ""})
    limits.WINDOW_CELLS.check(cols * window, "only", advice, {"only": ""})

    def band(lines: windows.Ints) -> windows.Floats:
        positions = [np.array([plan.output[0] // 2]), lines, np.arange(cols)][-plan.rank :]
        return numbers.outputs(filters, positions).reshape(len(filters), -1, cols)

    def backdrop() -> Backdrop:
        bands = np.array_split(np.arange(rows), min(rows * cols * window // _BAND_CELLS + 1, rows))
        y = np.concatenate([band(lines) for lines in bands], axis=1)
        (bitmap,) = heat.shade(y, "rgb" if in_colour else "grey")
        return Backdrop([Picture(bitmap, (0, 0), (cols, 0), (0, rows))], [])

    description = f"{naming.describe(plan)} The output as a picture."
    scene = Scene(cols, rows, description, backdrop, 1, lambda _: Overlay([], [], ""), 0)
    return replace(scene, captioned=False, raster_zoom=1)
