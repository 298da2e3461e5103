"""What each output reads and what each input feeds, in the flat indices that grids use.

Every layer is taken as 3-D here, with leading axes of one cell, so that views need one case only.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from math import prod

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.lanes import lanes, lay_out
from kernelwalk.core.plan import Axis, Sizes
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Floats, Ints
from kernelwalk.figures.grid import Cells


def channels_shown(channels: int) -> int:
    return channels if channels <= 8 else 4


def central(sizes: Sizes) -> int:
    """The flat index of the middle cell."""
    depth, height, width = sizes
    return (depth // 2 * height + height // 2) * width + width // 2


class Reading:
    def __init__(self, tensors: Tensors) -> None:
        self.tensors, self.plan = tensors, tensors.plan
        plan = tensors.plan
        self.solid = replace(plan, axes=(Axis(1, 1, 1),) * (3 - plan.rank) + plan.axes)
        self.lanes = lanes(self.solid)
        self.laid_shape = tuple([lane.length for lane in self.lanes])
        limits.DRAWN_SIDE.check(max(self.laid_shape), "input")
        self.input, self.output, self.kernel = (
            self.solid.input,
            self.solid.output,
            self.solid.kernel,
        )
        self.shown_in, self.shown_out = (
            channels_shown(plan.in_channels),
            channels_shown(plan.out_channels),
        )
        self.positions, self.taps = prod(self.output), prod(self.kernel)
        self.steps = self.shown_out * self.positions
        self._windows = [cache(lane.window) for lane in self.lanes]
        self.channels: Callable[[int], range] = cache(plan.channels_read_by)

    @cached_property
    def laid(self) -> Floats:
        """x with its padding and inserted zeros, as [channel, depth, height, width]."""
        x = self.tensors.x.reshape(-1, *self.input)
        return lay_out(x, self.lanes, -np.inf if self.plan.takes_max else 0)

    @cached_property
    def sources(self) -> list[list[int]]:
        return [lane.source.tolist() for lane in self.lanes]

    def window(self, output: int) -> tuple[int, range, range, range]:
        """An output's filter, and the lane cells that it reads on each axis."""
        rest, col = divmod(output, self.output[2])
        rest, row = divmod(rest, self.output[1])
        channel, layer = divmod(rest, self.output[0])
        depth, height, width = self._windows
        return channel, depth(layer), height(row), width(col)

    def planes(self, channels: Sequence[int], layers: Sequence[int], depth: int) -> list[int]:
        """The planes that show these input channels at these depths."""
        return [
            c * depth + z for c in channels[: self.shown_in] if c < self.shown_in for z in layers
        ]

    def laid_cells(self, output: int) -> Cells:
        channel, layers, rows, cols = self.window(output)
        return Cells(self.planes(self.channels(channel), layers, self.laid_shape[0]), rows, cols)

    def input_cells(self, output: int) -> Cells:
        """The real inputs that reach an output, in a grid without padding."""
        channel, *spans = self.window(output)
        layers, rows, cols = (
            sorted({source[cell] for cell in span} - {size})
            for span, source, size in zip(spans, self.sources, self.input, strict=True)
        )
        return Cells(self.planes(self.channels(channel), layers, self.input[0]), rows, cols)

    def laid_flats(self, output: int) -> list[int]:
        """Every laid cell that an output reads, by channel and then tap."""
        channel, layers, rows, cols = self.window(output)
        depth, height, width = self.laid_shape
        starts = [
            ((c * depth + z) * height + r) * width
            for c in self.channels(channel)
            for z in layers
            for r in rows
        ]
        return [start + col for start in starts for col in cols]

    def patch(self, output: int, channels: range | None = None) -> Floats:
        """The values in an output's window."""
        channel, *spans = self.window(output)
        spans.insert(0, channels or self.channels(channel))
        return self.laid[tuple(slice(span.start, span.stop, span.step) for span in spans)]

    def source(self, laid_flat: int) -> int | None:
        """The flat index in x of the value in a laid cell."""
        (depth, height, width), (layers, rows, cols) = self.input, self.sources
        rest, col = divmod(laid_flat, len(cols))
        rest, row = divmod(rest, len(rows))
        channel, layer = divmod(rest, len(layers))
        layer, row, col = layers[layer], rows[row], cols[col]
        if layer == depth or row == height or col == width:
            return None
        return ((channel * depth + layer) * height + row) * width + col

    def home(self, x_flat: int) -> int:
        """The laid cell where an input itself lies."""
        flat, *cells = map(int, np.unravel_index(x_flat, (self.plan.in_channels, *self.input)))
        for cell, lane in zip(cells, self.lanes, strict=True):
            flat = flat * lane.length + lane.origin + cell * lane.pitch
        return flat

    def weights(self, out_channel: int, reverse: bool | None = None) -> Ints:
        """The flat index in w for each [channel in the group, tap], as a window meets them."""
        plan = self.plan
        ins, outs = plan.in_channels // plan.groups, plan.out_channels // plan.groups
        if plan.transposed:
            slices = np.array(self.channels(out_channel)) * outs + out_channel % outs
        else:
            slices = out_channel * ins + np.arange(ins)
        index: Ints = np.add.outer(slices * self.taps, np.arange(self.taps))
        flipped = plan.transposed != plan.flip if reverse is None else reverse
        return index[:, ::-1] if flipped else index

    def filters_reading(self, in_channel: int) -> range:
        plan = self.plan
        outs = plan.out_channels // plan.groups
        group = in_channel // (plan.in_channels // plan.groups)
        return range(group * outs, (group + 1) * outs)

    def fed_by(self, x_flat: int) -> tuple[Cells, int]:
        """The shown outputs that an input feeds, and how many it feeds in all."""
        channel, *cells = map(int, np.unravel_index(x_flat, (self.plan.in_channels, *self.input)))
        layers, rows, cols = (
            lane.outputs_fed_by(n) for lane, n in zip(self.lanes, cells, strict=True)
        )
        filters = self.filters_reading(channel)
        planes = [
            f * self.output[0] + z for f in range(self.shown_out) if f in filters for z in layers
        ]
        return Cells(planes, rows, cols), len(filters) * len(layers) * len(rows) * len(cols)
