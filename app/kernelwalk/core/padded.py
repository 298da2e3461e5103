"""The row of cells that a window slides along on each axis, padding and all.

A transposed layer's is that of its equivalent direct convolution: zeros between the inputs,
a stride of 1, and a flipped kernel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from kernelwalk.core import limits, windows
from kernelwalk.core.plan import Axis, Op, PaddingMode, Plan, ceil_div
from kernelwalk.core.windows import Bools, Floats, Ints


class Kind(IntEnum):
    """What a cell of a padded axis is. In N-D a cell has the greatest kind of its axes."""

    DATA = 0
    INSERTED = 1
    PADDING = 2
    OVERHANG = 3


@dataclass(frozen=True)
class PaddedAxis:
    plan: Plan
    axis: Axis

    @cached_property
    def pitch(self) -> int:
        """Padded cells from one input to the next."""
        return self.axis.stride if self.plan.transposed else 1

    @cached_property
    def lead(self) -> int:
        """Zeros before the first input; negative where a transposed layer's crop reaches it."""
        axis = self.axis
        return axis.span - 1 - axis.before if self.plan.transposed else axis.before

    @cached_property
    def origin(self) -> int:
        """The padded cell of input 0."""
        return max(self.lead, 0)

    @cached_property
    def length(self) -> int:
        last_input = self.origin + (self.axis.input - 1) * self.pitch
        after = 0 if self.plan.transposed else self.axis.after
        return max(last_input + after, self.window(self.axis.output - 1)[-1]) + 1

    def window(self, output: int) -> range:
        """The padded cells that one output reads."""
        if self.plan.transposed:
            first = output + self.origin - self.lead
            return range(first, first + self.axis.span, self.axis.dilation)
        taps = windows.taps(self.plan, self.axis, output)
        return range(taps.start + self.origin, taps.stop + self.origin, taps.step)

    def windows_of(self, outputs: Ints) -> Ints:
        """`window` as [tap, output]; a ragged window is filled with `length`."""
        if not self.plan.transposed:
            return windows.positions(self.plan, self.axis, outputs) + self.origin
        return np.array(self.window(0), np.int64)[:, None] + outputs

    @cached_property
    def table(self) -> Ints:
        return self.windows_of(np.arange(self.axis.output))

    def kinds_of(self, cells: Ints) -> Ints:
        inputs, between = np.divmod(cells - self.origin, self.pitch)
        kinds = np.where(between, Kind.INSERTED.value, Kind.DATA.value)
        kinds[(inputs < 0) | (inputs + (between > 0) >= self.axis.input)] = Kind.PADDING.value
        if not self.plan.transposed:
            kinds[cells >= self.axis.padded] = Kind.OVERHANG.value
        return kinds

    @cached_property
    def kinds(self) -> Ints:
        return self.kinds_of(np.arange(self.length))

    def sources_of(self, cells: Ints) -> Ints:
        """The input that supplies each cell's value, or the input's size where none does."""
        inputs, between = np.divmod(cells - self.origin, self.pitch)
        source = windows.source_of(inputs, self.axis.input, self.plan.padding_mode)
        return np.where(between, self.axis.input, source)

    @cached_property
    def source(self) -> Ints:
        return self.sources_of(np.arange(self.length))

    @cached_property
    def source_at(self) -> Callable[[int], int]:
        if self.length > 2**14:
            return lambda cell: int(self.sources_of(np.array(cell)).item())
        return self.source.item

    @cached_property
    def read(self) -> Bools:
        """Whether any window reads each cell, itself or through a copy in the padding."""
        read = np.zeros(self.length + 1, bool)
        read[self.table] = True
        read = read[:-1]
        copied = self.source[read]
        read[self.origin + copied[copied < self.axis.input] * self.pitch] = True
        return read

    @cached_property
    def inputs_read(self) -> Ints:
        """The input at each [tap, output], or the input's size where there is none."""
        return np.append(self.source, self.axis.input)[self.table]

    def outputs_fed_by(self, input_index: int) -> list[int]:
        axis = self.axis
        if self.plan.adaptive:
            end = ceil_div((input_index + 1) * axis.output, axis.input)
            return list(range(input_index * axis.output // axis.input, end))
        cells = np.array([self.origin + input_index * self.pitch])
        if self.plan.padding_mode != "zeros":  # and its copies
            edges = np.r_[: axis.before, axis.before + axis.input : axis.padded]
            cells = np.append(cells, edges[self.sources_of(edges) == input_index])
        moved = np.subtract.outer(cells, self.window(0))
        outputs, rest = np.divmod(moved, 1 if self.plan.transposed else axis.stride)
        return list(
            np.unique(outputs[(rest == 0) & (moved >= 0) & (outputs < axis.output)]).tolist()
        )

    @cached_property
    def coverage(self) -> tuple[Ints, Ints]:
        """How many outputs read each input, and how many distinct inputs reach each output."""
        ordered = np.sort(self.inputs_read, axis=0)
        fresh = ordered < self.axis.input
        fresh[1:] &= ordered[1:] != ordered[:-1]
        return np.bincount(ordered[fresh], minlength=self.axis.input), fresh.sum(axis=0)


@lru_cache(maxsize=256)
def _kept(op: Op, mode: PaddingMode, axis: Axis) -> PaddedAxis:
    return PaddedAxis(Plan(op, (axis,), padding_mode=mode), axis)


def padded_axis(plan: Plan, axis: Axis) -> PaddedAxis:
    """Short ones are kept, below 20 MB in all: their tables are mostly NumPy's overhead."""
    short = (
        abs(axis.before)
        + abs(axis.after)
        + axis.input * axis.stride
        + axis.output * axis.kernel
        + axis.span
        <= 1024
    )
    return _kept(plan.op, plan.padding_mode, axis) if short else PaddedAxis(plan, axis)


def pad_axes(plan: Plan) -> list[PaddedAxis]:
    result = [padded_axis(plan, axis) for axis in plan.axes]
    limits.CELLS.check(plan.in_channels * prod(axis.length for axis in result), "padding")
    # A table is held twice over: by padded cell, and by the input that it reads.
    limits.WINDOW_CELLS.check(2 * sum(axis.kernel * axis.output for axis in plan.axes), "kernel")
    return result


def pad(x: Floats, along: list[PaddedAxis], fill: float = 0.0) -> Floats:
    """x as the windows meet it: padded, and with any inserted zeros."""
    padded = np.full((len(x), *(size + 1 for size in x.shape[1:])), fill, np.float64)
    padded[(slice(None), *map(slice, x.shape[1:]))] = x
    for dimension, axis in enumerate(along, start=1):
        padded = padded.take(axis.source, axis=dimension)
    return padded
