"""x, w, bias and dy as they arrive: lists, arrays, pasted text or the name of a sample."""

import json
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from kernelwalk.core import limits, samples
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats
from kernelwalk.spec.base import as_name, quoted
from kernelwalk.spec.pasted import read_matrix

_MOST_AXES = 6


def _find_fault(nested: Any, field: str) -> InputError:
    """Name the first row or cell that keeps nested lists from being an array of numbers."""
    level: list[tuple[Sizes, Any]] = [((), nested)]

    def place(path: Sizes, last: str) -> str:
        words = [*["block"] * len(path), *(["row", "cell"] if last == "cell" else ["row"])]
        return ", ".join(f"{w} {n + 1}" for w, n in zip(words[-len(path) :], path, strict=True))

    for _ in range(_MOST_AXES):
        first_path, first = level[0]
        if not isinstance(first, list | tuple):
            break
        if not first:
            return InputError(field, f"{field} holds an empty list where numbers belong.")
        for path, row in level:
            length = len(row) if isinstance(row, list | tuple) else 1
            if length != len(first) or not isinstance(row, list | tuple):
                return InputError(
                    field,
                    f"{field} is ragged: {place(first_path, 'row')} has {len(first)} cells, but "
                    f"{place(path, 'row')} has {length}. "
                    f"Look at its cell {min(length, len(first)) + 1}.",
                )
        if not isinstance(first[0], list | tuple):
            for path, row in level:
                for n, cell in enumerate(row):
                    if type(cell) not in (int, float) or not abs(cell) < 1.8e308:
                        where = place((*path, n), "cell")
                        return InputError(
                            field, f"{field}: {where} is {quoted(cell)}, not a finite number."
                        )
        level = [((*path, n), item) for path, row in level for n, item in enumerate(row)]
    return InputError(field, f"{field} must be finite numbers in lists at most {_MOST_AXES} deep.")


def as_array(value: Any, field: str) -> Floats:
    if isinstance(value, str):
        value = read_matrix(value, field)
    try:
        # No cast to float yet, which would pass "1" and null for numbers.
        array = np.asarray(value) if not _holds_text(value) else np.empty(0)
        if array.dtype == object and all(type(cell) in (int, float) for cell in array.flat):
            array = array.astype(np.float64)
    except (ValueError, OverflowError, RuntimeError):
        raise _find_fault(value, field) from None
    limits.CELLS.check(array.size, field)
    sound = array.dtype.kind in "iuf" and array.size and array.ndim <= _MOST_AXES
    if not sound or not np.isfinite(array).all():
        raise _find_fault(value.tolist() if isinstance(value, np.ndarray) else value, field)
    return np.array(array, dtype=np.float64, ndmin=1)


def _holds_text(value: Any, depth: int = 0) -> bool:
    """numpy would widen every cell to the longest string, which can take gigabytes."""
    if not isinstance(value, list | tuple) or depth > _MOST_AXES:
        return isinstance(value, str | list | tuple)
    kinds = set(map(type, value))
    if kinds <= {int, float}:
        return False
    return str in kinds or any(_holds_text(item, depth + 1) for item in value)


def _values(value: Any, info: ValidationInfo) -> Floats | str:
    field = info.field_name or "values"
    names = samples.NAMED_KERNELS if field == "w" else samples.NAMED_INPUTS
    if isinstance(value, str) and len(value) < 40 and value.strip().isalpha():
        if as_name(value) in names:
            return str(as_name(value))
        message = f"{field} is {quoted(value)}, but takes numbers or one of: {', '.join(names)}."
        raise InputError(field, message)
    return as_array(value, field)


def _bias(value: Any) -> Floats | bool:
    if isinstance(value, str) and as_name(value[:10]) in ("true", "false"):
        return bool(as_name(value) == "true")
    return value if isinstance(value, bool) else as_array(value, "bias")


def with_axes(array: Floats, count: int) -> Floats | None:
    """The array with `count` axes, by adding or dropping axes of one cell; None if it cannot."""
    shape = [1] * (count - array.ndim) + list(array.shape)
    while len(shape) > count and 1 in shape:
        shape.remove(1)
    return array.reshape(shape) if len(shape) == count else None


def shaped(array: Floats, shape: Sizes, field: str, layout: str) -> Floats:
    """The array as `shape`, from which it may differ only by axes of one cell."""
    fitted = with_axes(array, len(shape))
    if fitted is None or fitted.shape != shape:
        # One typed line of numbers may stand for a column too.
        if array.ndim == 1 and array.size == max(shape) == np.prod(shape):
            return array.reshape(shape)
        message = (
            f"{field} is {times(array.shape)}, but this layer needs {times(shape)} ({layout})."
        )
        raise InputError(field, message)
    return fitted


def array_text(array: Floats) -> str:
    """Text that reads back as exactly this array: `1,2;3,4`, or brackets past two axes."""
    text = json.dumps(array.tolist(), separators=(",", ":"))
    text = text.replace(".0,", ",").replace(".0]", "]")
    if array.ndim > 2 or (array.ndim == 2 and len(array) == 1):
        return text
    return text.replace("],[", ";").strip("[]")


_SCHEMAS = [{"type": "array", "items": {}}, {"type": "number"}, {"type": "string"}]
Values = Annotated[Floats | str, PlainValidator(_values), WithJsonSchema({"anyOf": _SCHEMAS})]
Bias = Annotated[
    Floats | bool,
    PlainValidator(_bias),
    WithJsonSchema({"anyOf": [*_SCHEMAS, {"type": "boolean"}]}),
]
