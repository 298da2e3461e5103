"""What each output reads and what each input feeds, in the flat indices that grids use.

Every layer is taken as 3-D here, with leading axes of one cell, so that views need one case only.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.padded import Kind, PaddedAxis, pad, pad_axes
from kernelwalk.core.plan import Axis, Sizes
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Bools, Floats, Ints, unravel
from kernelwalk.figures.grid import Cells


def channels_shown(channels: int) -> int:
    return channels if channels <= 8 else 4


def central(sizes: Sizes) -> int:
    """The flat index of the middle cell."""
    depth, height, width = sizes
    return (depth // 2 * height + height // 2) * width + width // 2


def _planes(shown: int, channels: range, layers: Sequence[int], depth: int) -> list[int]:
    return [c * depth + z for c in range(shown) if c in channels for z in layers]


class LayerIndex:
    def __init__(self, tensors: Tensors) -> None:
        self.tensors, self.plan = tensors, tensors.plan
        solid = replace(self.plan, axes=(Axis(1, 1, 1),) * (3 - self.plan.rank) + self.plan.axes)
        self.axes = pad_axes(solid)
        self.padded_shape = tuple(axis.length for axis in self.axes)
        limits.DRAWN_SIDE.check(max(self.padded_shape), "input")
        self.input, self.output, self.kernel = solid.input, solid.output, solid.kernel
        self.shown_in = channels_shown(solid.in_channels)
        self.shown_out = channels_shown(solid.out_channels)
        self.positions, self.taps = prod(self.output), prod(self.kernel)
        self.steps = self.shown_out * self.positions
        self._sources: list[list[int]] = [axis.source.tolist() for axis in self.axes]
        self._latest: tuple[int, tuple[range, ...]] = -1, ()

    @cached_property
    def padded(self) -> Floats:
        """x with its padding and inserted zeros, as [channel, depth, height, width]."""
        x = self.tensors.x.reshape(-1, *self.input)
        return pad(x, self.axes, -np.inf if self.plan.takes_max else 0)

    @cached_property
    def kinds(self) -> dict[str, Bools]:
        """The style of each padded cell that is not plain input."""
        depth, height, width = self.axes
        kind = np.maximum(np.maximum.outer(depth.kinds, height.kinds)[:, :, None], width.kinds)
        read = np.logical_and.outer(depth.read, height.read)[:, :, None] & width.read
        padding = "padding" if self.plan.padding_mode == "zeros" else "copy"
        styles = {"inserted": Kind.INSERTED, padding: Kind.PADDING, "blank": Kind.OVERHANG}
        masks = {style: kind == value for style, value in styles.items()} | {"hatch": ~read}
        return {style: np.tile(m, (self.shown_in, 1, 1)) for style, m in masks.items() if m.any()}

    def window(self, output: int) -> tuple[range, ...]:
        """The channels that an output reads, and the padded cells on each axis."""
        latest, window = self._latest
        if output != latest:  # a step asks several times
            channel, *position = unravel(output, (self.plan.out_channels, *self.output))
            spans = map(PaddedAxis.window, self.axes, position)
            window = self.plan.channels_read_by(channel), *spans
            self._latest = output, window
        return window

    def padded_cells(self, output: int) -> Cells:
        channels, layers, rows, cols = self.window(output)
        return Cells(_planes(self.shown_in, channels, layers, self.padded_shape[0]), rows, cols)

    def input_cells(self, output: int) -> Cells:
        """The real inputs that reach an output, in a grid without padding."""
        channels, *spans = self.window(output)
        layers, rows, cols = (
            sorted({source[cell] for cell in span} - {size})
            for span, source, size in zip(spans, self._sources, self.input, strict=True)
        )
        return Cells(_planes(self.shown_in, channels, layers, self.input[0]), rows, cols)

    def padded_flats(self, output: int) -> list[int]:
        """Every padded cell that an output reads, by channel and then tap."""
        (channels, layers, rows, cols), (depth, height, width) = (
            self.window(output),
            self.padded_shape,
        )
        lines = [(c * depth + z) * height + r for c in channels for z in layers for r in rows]
        return [line * width + col for line in lines for col in cols]

    def patch(self, window: Sequence[range]) -> Floats:
        return self.padded[tuple(slice(span.start, span.stop, span.step) for span in window)]

    def winner(self, output: int) -> int | None:
        """The padded cell that wins a max pool's window."""
        patch = self.patch(self.window(output))
        return None if patch.max() == -np.inf else self.padded_flats(output)[patch.argmax()]

    def source(self, padded_flat: int) -> int | None:
        """The flat index in x of the value in a padded cell."""
        flat, *cells = unravel(padded_flat, (self.plan.in_channels, *self.padded_shape))
        for cell, source, size in zip(cells, self._sources, self.input, strict=True):
            if source[cell] == size:
                return None
            flat = flat * size + source[cell]
        return flat

    def home(self, x_flat: int) -> int:
        """The padded cell where an input itself lies."""
        flat, *cells = unravel(x_flat, (self.plan.in_channels, *self.input))
        for cell, axis in zip(cells, self.axes, strict=True):
            flat = flat * axis.length + axis.origin + cell * axis.pitch
        return flat

    def fed_by(self, x_flat: int) -> tuple[Cells, int]:
        """The shown outputs that an input feeds, and how many it feeds in all."""
        channel, *cells = unravel(x_flat, (self.plan.in_channels, *self.input))
        layers, rows, cols = (a.outputs_fed_by(n) for a, n in zip(self.axes, cells, strict=True))
        filters = self.plan.filters_reading(channel)
        planes = _planes(self.shown_out, filters, layers, self.output[0])
        return Cells(planes, rows, cols), len(filters) * len(layers) * len(rows) * len(cols)

    def weights(self, out_channel: int, flipped: bool) -> Ints:
        """The flat index in w for each [channel in the group, tap]."""
        plan, channels = self.plan, self.plan.channels_read_by(out_channel)
        if plan.transposed:
            slices = np.array(channels) * plan.w_shape[1] + out_channel % plan.w_shape[1]
        else:
            slices = out_channel * len(channels) + np.arange(len(channels))
        flats: Ints = np.add.outer(slices * self.taps, np.arange(self.taps))
        return flats[:, ::-1] if flipped else flats

    def weight_table(self, flipped: bool) -> Ints:
        """The flat index in w at each shown [input channel, filter, tap], or −1 across groups."""
        limits.CELLS.check(self.shown_in * self.shown_out * self.taps, "kernel")
        table = np.full((self.shown_in, self.shown_out, self.taps), -1)
        for out_channel in range(self.shown_out):
            first = self.plan.channels_read_by(out_channel).start
            weights = self.weights(out_channel, flipped)[: max(self.shown_in - first, 0)]
            table[first : first + len(weights), out_channel] = weights
        return table

    def kernel_planes(self, channels: range, filters: range) -> Cells:
        """The slices of the kernel's grid that join these channels to these filters."""
        depth, height, width = self.kernel
        in_row = _planes(self.shown_out, filters, range(depth), depth)
        planes = _planes(self.shown_in, channels, in_row, self.shown_out * depth)
        return Cells(planes, range(height), range(width))

    def filter_of(self, output: int) -> Cells:
        channel = output // self.positions
        return self.kernel_planes(self.plan.channels_read_by(channel), range(channel, channel + 1))
