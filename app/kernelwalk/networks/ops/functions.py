"""Activations, norms and the like, on numbers. Names and defaults are PyTorch's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from kernelwalk.core.windows import Floats
from kernelwalk.networks.graph import Compute


def same(x: Floats) -> Floats:
    return x


def erf(x: Floats) -> Any:
    """NumPy has none. Between these points a straight line is within 1e-8 of it."""
    points = np.linspace(-6, 6, 50_001)
    return np.interp(x, points, list(map(math.erf, points.tolist())))


def sigmoid(x: Floats) -> Any:
    return 0.5 + 0.5 * np.tanh(x / 2)


def softplus(x: Floats, beta: float = 1, threshold: float = 20) -> Any:
    return np.where(beta * x > threshold, x, np.logaddexp(0, beta * x) / beta)


def leaky_relu(x: Floats, negative_slope: Any = 0.01) -> Any:
    return np.where(x > 0, x, negative_slope * x)


def elu(x: Floats, alpha: float = 1) -> Any:
    return np.where(x > 0, x, alpha * np.expm1(x))


def gelu(x: Floats, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    return x * (1 + erf(x / math.sqrt(2))) / 2


def hardtanh(x: Floats, min_val: Any = -1, max_val: Any = 1) -> Any:
    return x if min_val is None and max_val is None else np.clip(x, min_val, max_val)


def hardsigmoid(x: Floats, slope: float = 1 / 6, offset: float = 0.5) -> Any:
    return np.clip(slope * x + offset, 0, 1)


def _each(names: str, function: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), function)


def _own(names: str) -> dict[str, Any]:
    return {name: getattr(np, name) for name in names.split()}


def _folded(function: Any) -> Compute:
    return lambda *operands: reduce(function, operands)


OF_ONE: dict[str, Compute] = {
    **_own("abs exp expm1 log log1p sqrt square sin cos tanh sign floor ceil reciprocal negative"),
    **_each("identity linear dropout dropout1d dropout2d dropout3d noise augment", same),
    **_each("silu swish", lambda x: x * sigmoid(x)),
    **_each("hardswish hard_swish hard_silu", lambda x: x * hardsigmoid(x)),
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: hardtanh(x, 0, 6),
    "selu": lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772),
    "mish": lambda x: x * np.tanh(softplus(x)),
    "softsign": lambda x: x / (1 + abs(x)),
    "rsqrt": lambda x: x**-0.5,
    "neg": np.negative,
    "sigmoid": sigmoid,
    "erf": erf,
}
"""Functions of one cell that need no settings. One with settings is its front end's to give."""

OF_SEVERAL: dict[str, Compute] = {
    **_own("subtract divide"),
    **_each("pow power", np.power),
    **_each("maximum max clamp_min", _folded(np.maximum)),
    **_each("minimum min clamp_max", _folded(np.minimum)),
    **_each("average mean", lambda *operands: sum(operands) / len(operands)),
    **_each("gt greater", np.greater),
    **_each("lt less", np.less),
    "add": _folded(np.add),
    "multiply": _folded(np.multiply),
    "rsub": lambda a, b: b - a,
    "prelu": leaky_relu,
}

REDUCTIONS: dict[str, Any] = _own("mean sum prod max min amax amin")


def log_softmax(x: Floats, axis: Any) -> Any:
    x = x - x.max(axis, keepdims=True)
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def softmax(x: Floats, axis: Any) -> Any:
    return np.exp(log_softmax(x, axis))


ALONG: dict[str, Any] = {"softmax": softmax, "log_softmax": log_softmax, "flip": np.flip}


def local_response(x: Floats, before: int, after: int, alpha: float, beta: float, k: float) -> Any:
    """Each cell is damped by the mean square of the channels around its own."""
    squares = np.pad(x**2, [(0, 0), (before, after), *[(0, 0)] * (x.ndim - 2)])
    around = np.lib.stride_tricks.sliding_window_view(squares, before + after + 1, axis=1)
    return x / (k + alpha * around.mean(-1)) ** beta


@dataclass(slots=True)
class Normalise:
    """(x − mean) / √(variance + eps) · scale + shift."""

    arrays: Sequence[str]
    """Which of scale, shift, mean and variance follow x."""
    eps: float
    along: Sequence[int]
    """The dimensions of x that those arrays have."""
    over: Sequence[int] = ()
    """Those that statistics are taken over, unless the stored ones are used."""
    groups: int = 0
    """Statistics are also taken within each of so many groups of channels."""
    centred: bool = True

    def __call__(self, x: Floats, *arrays: Floats) -> Any:
        along = [dim % x.ndim for dim in self.along]
        shape = [size if dim in along else 1 for dim, size in enumerate(x.shape)]
        given = {name: a.reshape(shape) for name, a in zip(self.arrays, arrays, strict=True)}
        if self.over or self.groups:
            x = self._standardised(x, along[0])
        else:
            x = (x - given["mean"]) / np.sqrt(given["variance"] + self.eps)
        return x * given.get("scale", 1) + given.get("shift", 0)

    def _standardised(self, x: Floats, channel_dim: int) -> Any:
        mean = partial(np.mean, axis=tuple(self.over), keepdims=True)
        if self.groups:
            parts = np.split(x, self.groups, channel_dim)
            within = replace(self, over=(*self.over, channel_dim), groups=0)
            return np.concatenate([within._standardised(p, 0) for p in parts], channel_dim)
        x = x - mean(x) if self.centred else x
        return x / np.sqrt(mean(x**2) + self.eps)
