"""What the cells of a layer's arrays are called: their numbers, or symbols."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from string import ascii_lowercase

import numpy as np

from kernelwalk.core.lazy_array import ArrayPart
from kernelwalk.core.lazy_tensors import LazyTensors
from kernelwalk.core.matrix import Sparse, subscript, weight_symbol
from kernelwalk.core.plan import Plan, Sizes, times
from kernelwalk.core.windows import Floats, unravel
from kernelwalk.figures import lettering
from kernelwalk.figures.grid_spec import MOST_TILES, Labels

OP_NAMES = {
    "conv": "convolution",
    "conv_transpose": "transposed convolution",
    "max_pool": "max pool",
    "avg_pool": "average pool",
    "adaptive_max_pool": "adaptive max pool",
    "adaptive_avg_pool": "adaptive average pool",
}


def indexed(letter: str, shape: Sizes) -> Callable[[int], str]:
    """Names such as x₂₃, counted from 1. A lone channel gets no index."""
    shape = shape[1:] if shape[0] == 1 else shape
    joint = "," if max(shape) > 9 else ""
    return lambda flat: letter + joint.join(subscript(n + 1) for n in unravel(flat, shape))


class Names:
    """Symbols by flat index. Cells of an excerpt keep the names that they have in the layer."""

    def __init__(self, numbers: LazyTensors) -> None:
        self.numbers = numbers
        self._inputs = indexed("x", numbers.x.full_shape)
        self._outputs = indexed("y", numbers.dy.full_shape)
        self._lettered = numbers.plan.transposed and prod(numbers.x.full_shape) <= 16

    def x(self, flat: int) -> str:
        """A small transposed layer's are a, b, c…, which leaves room for sums of products."""
        origin = self.numbers.x.origin(flat)
        return ascii_lowercase[origin] if self._lettered else self._inputs(origin)

    def y(self, flat: int) -> str:
        return self._outputs(self.numbers.dy.origin(flat))

    def dx(self, flat: int) -> str:
        return "d" + self._inputs(self.numbers.x.origin(flat))

    def dy(self, flat: int) -> str:
        return "d" + self.y(flat)

    def w(self, flat: int) -> str:
        return weight_symbol(self.numbers.w.origin(flat) if self.numbers.w else flat)

    def bias(self, out_channel: int) -> str:
        return "b" + subscript(self.channel("output", out_channel))

    def channel(self, role: str, channel: int) -> int:
        """The number of an input or an output channel, from 1."""
        array = self.numbers.x if role == "input" else self.numbers.dy
        return array.origin(channel * prod(array.shape[1:])) // prod(array.full_shape[1:]) + 1

    def in_matrix(self, matrix: Sparse) -> list[str]:
        """The symbol of each entry."""
        if isinstance(w := self.numbers.w, ArrayPart):
            matrix = replace(
                matrix, terms=np.array([w.origin(n) for n in matrix.terms.tolist()], np.int64)
            )
        return matrix.symbols


def number_labels(values: Floats) -> Labels:
    if values.size > MOST_TILES:
        return Labels(lambda flat: lettering.format_cell(values.item(flat)), 2.5)
    texts = list(map(lettering.format_cell, values.ravel().tolist()))
    return Labels(texts.__getitem__, max(map(lettering.width, set(texts))))


def describe(plan: Plan) -> str:
    """The layer in a sentence, for those who cannot see the figure."""
    parts = []
    if not plan.adaptive:
        parts.append(f"{'kernel' if plan.weighted else 'window'} {times(plan.kernel)}")
        per_axis = {
            "stride": [str(axis.stride) for axis in plan.axes],
            "dilation": [str(axis.dilation) for axis in plan.axes],
            "padding": [
                str(a.before) if a.before == a.after else f"{a.before} before and {a.after} after"
                for a in plan.axes
            ],
            "output padding": [str(axis.output_padding) for axis in plan.axes],
        }
        for name, texts in per_axis.items():
            if set(texts) != {"0" if "padding" in name else "1"}:
                parts.append(f"{name} {texts[0] if len(set(texts)) == 1 else ' by '.join(texts)}")
    if plan.padding_mode != "zeros":
        parts.append(f"padded in {plan.padding_mode} mode")
    if max(plan.in_channels, plan.out_channels) > 1:
        parts.append(f"channels {plan.in_channels} to {plan.out_channels}")
    name = OP_NAMES[plan.op].capitalize() + (f" with {', '.join(parts)}" if parts else "")
    return f"{name}: an input of {times(plan.input)} gives an output of {times(plan.output)}."
