"""A layer's numbers for a figure, which computes only the cells that it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.lazy_array import ArrayPart, LazyArray, Picks
from kernelwalk.core.padded import PaddedAxis, padded_axis
from kernelwalk.core.plan import Axis, Plan
from kernelwalk.core.values import Tensors, quietly
from kernelwalk.core.windows import Floats, Ints, indices


@dataclass(frozen=True)
class LazyTensors:
    plan: Plan
    x: LazyArray
    w: LazyArray | None
    bias: LazyArray | None
    dy: LazyArray

    @cached_property
    def whole(self) -> Tensors:
        """Without dy."""
        windows.check_size(self.plan)
        w, bias = (array.whole if array else None for array in (self.w, self.bias))
        return Tensors(self.plan, self.x.whole, w, bias)

    @cached_property
    def is_small(self) -> bool:
        """Whether computing all of the layer takes only milliseconds."""
        plan = self.plan
        cells = max(self.x.size, self.dy.size, self.w.size if self.w else 0)
        padded = plan.in_channels * prod(axis.length for axis in self.axes)
        work = max(windows.window_cells(plan), plan.multiply_adds // 8)
        return max(cells, padded) <= 2**19 and work <= 2**22

    @cached_property
    def axes(self) -> list[PaddedAxis]:
        return [padded_axis(self.plan, axis) for axis in self.plan.axes]

    def part(
        self, groups: Ints, channels: Ints, filters: Ints, axes: Sequence[Axis]
    ) -> "LazyTensors":
        """A smaller layer: these channels and filters of each of these groups, on a corner."""
        old = self.plan
        ins = np.add.outer(groups * (old.in_channels // old.groups), channels).ravel()
        outs = np.add.outer(groups * (old.out_channels // old.groups), filters).ravel()
        plan = replace(
            old, axes=tuple(axes), in_channels=len(ins), out_channels=len(outs), groups=len(groups)
        )
        pairs = (ins, filters) if plan.transposed else (outs, channels)
        x = ArrayPart(self.x, ins, *map(range, plan.input))
        w = self.w and ArrayPart(self.w, *pairs, *map(range, plan.kernel))
        dy = ArrayPart(self.dy, outs, *map(range, plan.output))
        return LazyTensors(plan, x, w, self.bias and ArrayPart(self.bias, outs), dy)

    def padded(self, channels: Picks, cells: Sequence[Picks]) -> Floats:
        """Some cells of x as the windows meet it: padded, and with any inserted zeros."""
        sources = [a.sources_of(np.asarray(c)) for a, c in zip(self.axes, cells, strict=True)]
        missing = [source == size for source, size in zip(sources, self.plan.input, strict=True)]
        block = self.x.block(
            channels, *(np.where(m, 0, s) for m, s in zip(missing, sources, strict=True))
        )
        for dimension, blank in enumerate(missing, start=1):
            block.swapaxes(0, dimension)[blank] = -np.inf if self.plan.takes_max else 0
        return block

    def weight_flats(self, out_channel: int, flipped: bool) -> Ints:
        """The flat index in w for each [channel in the group, tap] of a filter."""
        plan = self.plan
        channels, taps = plan.channels_read_by(out_channel), prod(plan.kernel)
        if plan.transposed:
            slices = (
                np.arange(channels.start, channels.stop, dtype=np.int64) * plan.w_shape[1]
                + out_channel % plan.w_shape[1]
            )
        else:
            slices = out_channel * len(channels) + indices(len(channels))
        flats: Ints = np.add.outer(slices * taps, np.arange(taps))
        return flats[:, ::-1] if flipped else flats

    @quietly
    def outputs(self, filters: range, positions: Sequence[Ints]) -> Floats:
        """Some cells of y. Their windows, set side by side, are the input of a small layer."""
        plan, maps = self.plan, []
        cells = [
            axis.windows_of(at).T.ravel() for axis, at in zip(self.axes, positions, strict=True)
        ]
        axes = tuple(
            Axis(len(at) * k, len(at), k, k) for at, k in zip(positions, plan.kernel, strict=True)
        )
        for channels in dict.fromkeys(map(plan.channels_read_by, filters)):
            x = self.padded(channels, cells)
            if self.w:
                group = [f for f in filters if plan.channels_read_by(f) == channels]
                small = Plan("conv", axes, len(channels), len(group))
                w = self.w.take(np.array([self.weight_flats(f, plan.windows_flip) for f in group]))
                bias = self.bias.block(group) if self.bias else None
                maps.append(Tensors(small, x, w.reshape(small.w_shape), bias).y)
            elif plan.takes_max:
                maps.append(Tensors(Plan("max_pool", axes), x).y)
            else:
                sums = windows.pooled(Plan("avg_pool", axes), x, np.add, 0)
                maps.append(sums / windows.divisors(plan, positions))
        return np.concatenate(maps)
