"""What each output reads and what each input feeds, in the flat indices that grids use.

Every layer is taken as 3-D here, with leading axes of one cell, so that views need one case only.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from math import prod

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.padded import pad, pad_axes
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


class LayerIndex:
    def __init__(self, tensors: Tensors) -> None:
        self.tensors, self.plan = tensors, tensors.plan
        plan = tensors.plan
        self.solid = replace(plan, axes=(Axis(1, 1, 1),) * (3 - plan.rank) + plan.axes)
        self.padded_axes = pad_axes(self.solid)
        self.padded_shape = tuple([padded_axis.length for padded_axis in self.padded_axes])
        limits.DRAWN_SIDE.check(max(self.padded_shape), "input")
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
        self._windows = [cache(padded_axis.window) for padded_axis in self.padded_axes]
        self.channels: Callable[[int], range] = cache(plan.channels_read_by)

    @cached_property
    def padded(self) -> Floats:
        """x with its padding and inserted zeros, as [channel, depth, height, width]."""
        x = self.tensors.x.reshape(-1, *self.input)
        return pad(x, self.padded_axes, -np.inf if self.plan.takes_max else 0)

    @cached_property
    def sources(self) -> list[list[int]]:
        return [padded_axis.source.tolist() for padded_axis in self.padded_axes]

    def window(self, output: int) -> tuple[int, range, range, range]:
        """An output's filter, and the padded cells that it reads on each axis."""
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

    def padded_cells(self, output: int) -> Cells:
        channel, layers, rows, cols = self.window(output)
        return Cells(self.planes(self.channels(channel), layers, self.padded_shape[0]), rows, cols)

    def input_cells(self, output: int) -> Cells:
        """The real inputs that reach an output, in a grid without padding."""
        channel, *spans = self.window(output)
        layers, rows, cols = (
            sorted({source[cell] for cell in span} - {size})
            for span, source, size in zip(spans, self.sources, self.input, strict=True)
        )
        return Cells(self.planes(self.channels(channel), layers, self.input[0]), rows, cols)

    def padded_flats(self, output: int) -> list[int]:
        """Every padded cell that an output reads, by channel and then tap."""
        channel, layers, rows, cols = self.window(output)
        depth, height, width = self.padded_shape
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
        return self.padded[tuple(slice(span.start, span.stop, span.step) for span in spans)]

    def source(self, padded_flat: int) -> int | None:
        """The flat index in x of the value in a padded cell."""
        (depth, height, width), (layers, rows, cols) = self.input, self.sources
        rest, col = divmod(padded_flat, len(cols))
        rest, row = divmod(rest, len(rows))
        channel, layer = divmod(rest, len(layers))
        layer, row, col = layers[layer], rows[row], cols[col]
        if layer == depth or row == height or col == width:
            return None
        return ((channel * depth + layer) * height + row) * width + col

    def home(self, x_flat: int) -> int:
        """The padded cell where an input itself lies."""
        flat, *cells = map(int, np.unravel_index(x_flat, (self.plan.in_channels, *self.input)))
        for cell, padded_axis in zip(cells, self.padded_axes, strict=True):
            flat = flat * padded_axis.length + padded_axis.origin + cell * padded_axis.pitch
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
            padded_axis.outputs_fed_by(n)
            for padded_axis, n in zip(self.padded_axes, cells, strict=True)
        )
        filters = self.filters_reading(channel)
        planes = [
            f * self.output[0] + z for f in range(self.shown_out) if f in filters for z in layers
        ]
        return Cells(planes, rows, cols), len(filters) * len(layers) * len(rows) * len(cols)
