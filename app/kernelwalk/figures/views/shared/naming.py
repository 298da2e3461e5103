"""What the cells of a layer's arrays are called: their numbers, or symbols."""

from collections.abc import Callable
from string import ascii_lowercase

import numpy as np

from kernelwalk.core.matrix import subscript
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


def input_names(plan: Plan) -> Callable[[int], str]:
    """A small transposed layer's inputs are a, b, c…, which leaves room for sums of products."""
    if plan.transposed and np.prod(plan.x_shape) <= 16:
        return ascii_lowercase.__getitem__
    return indexed("x", plan.x_shape)


def number_labels(values: Floats) -> Labels:
    if values.size > MOST_TILES:
        return Labels(lambda flat: lettering.format_cell(values.item(flat)), 2.5)
    numbers = values.ravel().tolist()
    widest = max(lettering.width(lettering.format_cell(number)) for number in set(numbers))
    return Labels(lambda flat: lettering.format_cell(numbers[flat]), widest)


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
