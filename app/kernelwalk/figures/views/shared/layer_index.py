"""What each output reads and what each input feeds, in the flat indices that grids use.

Every layer is taken as 3-D here, with leading axes of one cell, so that views need one case only.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.lazy_tensors import LazyTensors
from kernelwalk.core.padded import Kind, PaddedAxis, pad, padded_axis
from kernelwalk.core.plan import Axis, Plan, Sizes, ceil_div
from kernelwalk.core.windows import Bools, Floats, Ints, indices, unravel
from kernelwalk.figures.grid import Cells
from kernelwalk.figures.grid_spec import MOST_TILES
from kernelwalk.figures.painting import LONGEST_SIDE

_SAMPLED_CELLS = 600_000
"""Cells of the input that a sample of a large layer's output may read."""
_SAMPLE_SIDES = 320, 224, 160, 112, 80, 56
"""Even the smallest has too many cells for digits, so no digit stands for a sample."""


def sample_side(plan: Plan, maps: int) -> int | None:
    """The most rows and columns of some output maps that are cheap to compute."""
    groups = ceil_div(maps * plan.groups, plan.out_channels)
    window = groups * len(plan.channels_read_by(0)) * prod(plan.kernel)
    cheap = (
        n for n in _SAMPLE_SIDES if window * prod(min(n, o) for o in plan.output) <= _SAMPLED_CELLS
    )
    return next(cheap, None)


def can_sample(plan: Plan) -> bool:
    return plan.rank < 3 and sample_side(plan, channels_shown(plan.out_channels)) is not None


def spread(size: int, most: int) -> Ints:
    """Evenly spaced cells of an axis, or all of them."""
    count = min(size, most)
    return (2 * indices(count) + 1) * size // (2 * count)


def channels_shown(channels: int) -> int:
    return channels if channels <= 8 else 4


def central(sizes: Sizes) -> int:
    """The flat index of the middle cell."""
    depth, height, width = sizes
    return (depth // 2 * height + height // 2) * width + width // 2


def _planes(shown: int, channels: range, layers: Sequence[int], depth: int) -> list[int]:
    return [c * depth + z for c in range(shown) if c in channels for z in layers]


class LayerIndex:
    def __init__(self, numbers: LazyTensors) -> None:
        self.numbers, self.plan = numbers, numbers.plan
        flat_axes = (Axis(1, 1, 1),) * (3 - self.plan.rank)
        solid = replace(self.plan, axes=flat_axes + self.plan.axes)
        self.axes = [padded_axis(solid, axis) for axis in flat_axes] + numbers.axes
        self.padded_shape = tuple(axis.length for axis in self.axes)
        self._at_hand = self.plan.in_channels * prod(self.padded_shape) <= 2**17
        self.input, self.output, self.kernel = solid.input, solid.output, solid.kernel
        self.shown_in = channels_shown(solid.in_channels)
        self.shown_out = channels_shown(solid.out_channels)
        self.positions, self.taps = prod(self.output), prod(self.kernel)
        self.steps = self.shown_out * self.positions
        self._latest: tuple[int, tuple[range, ...]] = -1, ()

    @cached_property
    def _padded(self) -> Floats:
        x = self.numbers.x.whole.reshape(-1, *self.input)
        return pad(x, self.axes, -np.inf if self.plan.takes_max else 0)

    def patch(self, window: Sequence[range]) -> Floats:
        """x with its padding and inserted zeros, in some channels and cells on each axis."""
        if self._at_hand:
            return self._padded[tuple([slice(span.start, span.stop, span.step) for span in window])]
        channels, *cells = (np.arange(span.start, span.stop, span.step) for span in window)
        return self.numbers.padded(channels, cells[-self.plan.rank :]).reshape(
            list(map(len, window))
        )

    @cached_property
    def _drawn_cells(self) -> list[Ints]:
        most = LONGEST_SIDE if self.numbers.is_small else _SAMPLE_SIDES[0]
        return [np.arange(self.padded_shape[0]), *(spread(n, most) for n in self.padded_shape[1:])]

    @cached_property
    def drawn_input(self) -> Floats:
        """The shown channels, padded, as [channel, depth, row, column]; if large, a sample."""
        if self._at_hand and max(self.padded_shape) <= _SAMPLE_SIDES[0]:
            return self._padded[: self.shown_in]
        cells = self._drawn_cells
        block = self.numbers.padded(range(self.shown_in), cells[-self.plan.rank :])
        return block.reshape(-1, *map(len, cells))

    @cached_property
    def drawn_output(self) -> Floats:
        """Likewise."""
        side = (
            None
            if self.numbers.is_small or self.plan.rank == 3
            else sample_side(self.plan, self.shown_out)
        )
        if side is None:
            return self.numbers.whole.readable("y").reshape(-1, *self.output)[: self.shown_out]
        positions = [spread(size, side) for size in self.output]
        y = self.numbers.outputs(range(self.shown_out), positions[-self.plan.rank :])
        return y.reshape(-1, *map(len, positions))

    @cached_property
    def kinds(self) -> dict[str, Bools]:
        """The style of each cell of `drawn_input` that is not plain input."""
        whole = self.drawn_input.shape[1:] == self.padded_shape
        depth, height, width = (
            [axis.kinds for axis in self.axes]
            if whole
            else map(PaddedAxis.kinds_of, self.axes, self._drawn_cells)
        )
        kind = np.maximum(np.maximum.outer(depth, height)[:, :, None], width)
        masks = {self.style_of(value): kind == value for value in range(1, kind.max() + 1)}
        if whole and kind.size <= MOST_TILES and not all(axis.read.all() for axis in self.axes):
            layers, rows, cols = (axis.read for axis in self.axes)
            masks["hatch"] = ~(np.logical_and.outer(layers, rows)[:, :, None] & cols)
        return {style: np.tile(m, (self.shown_in, 1, 1)) for style, m in masks.items() if m.any()}

    def style_of(self, kind: int) -> str:
        padding = "padding" if self.plan.padding_mode == "zeros" else "copy"
        return ("input", "inserted", padding, "blank")[kind]

    def kind(self, padded_flat: int) -> Kind:
        cells = unravel(padded_flat, self.padded_shape)
        return Kind(
            max(a.kinds_of(np.array([n])).item() for a, n in zip(self.axes, cells, strict=True))
        )

    def is_counted(self, padded_flat: int) -> bool:
        """Whether a cell that holds no input takes part, as a zero."""
        plan = self.plan
        return plan.weighted or (plan.counts_padding and self.kind(padded_flat) != Kind.OVERHANG)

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
            sorted(set(map(axis.source_at, span)) - {size})
            for span, axis, size in zip(spans, self.axes, self.input, strict=True)
        )
        return Cells(_planes(self.shown_in, channels, layers, self.input[0]), rows, cols)

    def padded_flats(self, output: int) -> list[int]:
        """Every padded cell that an output reads, by channel and then tap."""
        return self.flats_in(self.window(output))

    def flats_in(self, window: Sequence[range]) -> list[int]:
        (channels, layers, rows, cols), (depth, height, width) = window, self.padded_shape
        lines = [(c * depth + z) * height + r for c in channels for z in layers for r in rows]
        return [line * width + col for line in lines for col in cols]

    def winner(self, output: int) -> int | None:
        """The padded cell that wins a max pool's window."""
        patch = self.patch(window := self.window(output))
        if patch.max() == -np.inf:
            return None
        taps = unravel(int(patch.argmax()), patch.shape)
        return self.flats_in([span[n : n + 1] for span, n in zip(window, taps, strict=True)])[0]

    def source(self, padded_flat: int) -> int | None:
        """The flat index in x of the value in a padded cell."""
        flat, *cells = unravel(padded_flat, (self.plan.in_channels, *self.padded_shape))
        for cell, axis, size in zip(cells, self.axes, self.input, strict=True):
            if (source := axis.source_at(cell)) == size:
                return None
            flat = flat * size + source
        return flat

    def sources_in(self, window: Sequence[range]) -> list[int | None]:
        """`source` for each cell of a window."""
        flats: list[int | None] = list(window[0])
        rank = self.plan.rank
        for span, axis in zip(window[-rank:], self.numbers.axes, strict=True):
            size = axis.axis.input
            cells = list(map(axis.source_at, span))
            flats = [None if f is None or c == size else f * size + c for f in flats for c in cells]
        return flats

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

    def weight_table(self, flipped: bool) -> Ints:
        """The flat index in w at each shown [input channel, filter, tap], or −1 across groups."""
        limits.CELLS.check(self.shown_in * self.shown_out * self.taps, "kernel")
        table = np.full((self.shown_in, self.shown_out, self.taps), -1)
        for out_channel in range(self.shown_out):
            first = self.plan.channels_read_by(out_channel).start
            weights = self.numbers.weight_flats(out_channel, flipped)[
                : max(self.shown_in - first, 0)
            ]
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
