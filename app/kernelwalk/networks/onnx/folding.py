"""The numbers in shape arithmetic. A rule has already shown that the result is small."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from kernelwalk.core.plan import Sizes
from kernelwalk.networks.graph import Tensor
from kernelwalk.networks.onnx.call import Call, Known
from kernelwalk.networks.onnx.layout import order_of, parts_of, slices_of
from kernelwalk.networks.onnx.stored import DTYPES, MOST_FOLDED, Array

Fold = Callable[..., Any]
"""Takes the call and the numbers of its inputs. The result is then given the rule's shape."""


def folded(call: Call, outputs: list[Any]) -> list[Any]:
    """The same outputs, with their numbers if the inputs' are known."""
    fold = _FOLDS.get(call.op)
    given = [x for x in call.inputs if x is not None]
    if not fold or not all(isinstance(x, Known) for x in given):
        return outputs
    if any(max(x.cells, *x.shape, 0) > MOST_FOLDED for x in outputs):
        return outputs
    with np.errstate(all="ignore"):
        results = fold(call, *(x.numbers for x in given))
    results = results if call.op == "Split" else [results]
    return [_with(x, np.asarray(numbers)) for x, numbers in zip(outputs, results, strict=True)]


def _with(x: Tensor, numbers: Array) -> Known:
    numbers = numbers.reshape(x.shape)
    return Known(x.shape, x.channel_dim, None, x.weights, lambda: numbers, numbers=numbers)


def _divide(a: Array, b: Array) -> Any:
    """Whole numbers round towards zero."""
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def _cast(call: Call, a: Array) -> Any:
    return a.astype(DTYPES.get(call.attributes["to"], "<f4"))


def _filled(call: Call, shape: Array) -> Any:
    value = call.attributes.get("value")
    return np.full(shape, value.read().ravel()[0] if value else np.float32(0))


def _clip(call: Call, a: Array, *_: Array) -> Any:
    low, high = (
        call.inputs[slot].numbers if call.has(slot) else call.attributes.get(name)
        for slot, name in ((1, "min"), (2, "max"))
    )
    return a if low is None and high is None else np.clip(a, low, high)


def _axes(call: Call) -> Sizes | None:
    given = call.integers("axes", 1)
    return given if given or call.integer("noop_with_empty_axes", 0) else None


def _scatter(_: Call, a: Array, places: Array, values: Array) -> Any:
    a = a.copy()
    a[tuple(np.moveaxis(places, -1, 0))] = values
    return a


def _plain(function: Fold) -> Fold:
    return lambda _, *arrays: function(*arrays)


def _across(function: Fold) -> Fold:
    return lambda _, *arrays: reduce(function, arrays)


def _along(function: Fold) -> Fold:
    return lambda call, a, *_: function(a, _axes(call))


_FOLDS: dict[str, Fold] = {
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), lambda call, a, *_: a),
    "Transpose": lambda call, a: a.transpose(order_of(call)),
    "Slice": lambda call, a, *_: a[slices_of(call)],
    "Gather": lambda call, a, indices: a.take(indices, call.integer("axis", 0)),
    "Concat": lambda call, *arrays: np.concatenate(arrays, call.integer("axis", 1)),
    "Split": lambda call, a, *_: np.split(
        a, np.cumsum(parts_of(call))[:-1], call.integer("axis", 0)
    ),
    "Expand": lambda _, a, shape: a * np.ones(shape, a.dtype),
    "Tile": _plain(np.tile),
    "ScatterND": _scatter,
    "Range": lambda _, *ends: np.arange(*(a.item() for a in ends), dtype=ends[0].dtype),
    "ConstantOfShape": _filled,
    "Cast": _cast,
    "CastLike": lambda _, a, like: a.astype(like.dtype),
    "Clip": _clip,
    "Mod": lambda call, a, b: (np.fmod if call.integer("fmod", 0) else np.mod)(a, b),
    "Pow": lambda _, a, b: np.float_power(a, b).astype(a.dtype),
    "Relu": lambda _, a: np.maximum(a, 0),
    "Div": _plain(_divide),
    "Where": _plain(np.where),
    **dict.fromkeys(("Add", "Sum"), _across(np.add)),
    "Sub": _across(np.subtract),
    "Mul": _across(np.multiply),
    "Max": _across(np.maximum),
    "Min": _across(np.minimum),
    "Equal": _across(np.equal),
    "Less": _across(np.less),
    "LessOrEqual": _across(np.less_equal),
    "Greater": _across(np.greater),
    "GreaterOrEqual": _across(np.greater_equal),
    "And": _across(np.logical_and),
    "Or": _across(np.logical_or),
    "Xor": _across(np.logical_xor),
    "Not": lambda _, a: np.logical_not(a),
    "Neg": lambda _, a: -a,
    "Abs": lambda _, a: abs(a),
    "Sign": lambda _, a: np.sign(a),
    "Floor": lambda _, a: np.floor(a),
    "Ceil": lambda _, a: np.ceil(a),
    "Round": lambda _, a: np.round(a),
    "Sqrt": lambda _, a: np.sqrt(a),
    "Reciprocal": lambda _, a: 1 / a,
    "ReduceProd": _along(np.prod),
    "ReduceSum": _along(np.sum),
    "ReduceMax": _along(np.max),
    "ReduceMin": _along(np.min),
}
