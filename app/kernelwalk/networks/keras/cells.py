"""Keras's functions of one cell that have settings, under its own names and defaults."""

from typing import Any

import numpy as np

from kernelwalk.core.windows import Floats
from kernelwalk.networks.graph import Compute
from kernelwalk.networks.ops import functions


def relu(negative_slope: Any = 0, max_value: Any = None, threshold: Any = 0) -> Compute:
    def compute(x: Floats) -> Any:
        kept = functions.hardtanh(x, None, max_value)
        return np.where(x > threshold, kept, negative_slope * (x - threshold))

    return compute


def relu_kind(negative_slope: Any = 0, max_value: Any = None, threshold: Any = 0, **_: Any) -> str:
    """Keras calls them all relu, but a figure explains that as the plain one."""
    settings = negative_slope, max_value, threshold
    if not all(isinstance(each, int | float | None) for each in settings):
        return "relu"  # pasted code need not tell them, as they bear on no shape
    if threshold:
        return "thresholded_relu"
    if max_value is not None:
        return "relu6" if max_value == 6 and not negative_slope else "clipped_relu"
    return "leaky_relu" if negative_slope else "relu"


def _gelu(approximate: Any = False) -> Compute:
    return lambda x: functions.gelu(x, "tanh" if approximate else "none")


WITH_SETTINGS: dict[str, Any] = {
    "relu": relu,
    "leaky_relu": lambda negative_slope=0.2: relu(negative_slope),
    "elu": lambda alpha=1: lambda x: functions.elu(x, alpha),
    "gelu": _gelu,
    "clip": lambda x_min, x_max: lambda x: functions.hardtanh(x, x_min, x_max),
    "hard_sigmoid": lambda: functions.hardsigmoid,
    "softplus": lambda: functions.softplus,
}
"""Each takes the settings, and gives the function."""


def by_name(name: str) -> Compute | None:
    """As a layer's `activation` has it. A softmax always takes the last axis."""
    if name in functions.ALONG:
        return lambda x: functions.ALONG[name](x, -1)
    return WITH_SETTINGS[name]() if name in WITH_SETTINGS else functions.OF_ONE.get(name)
