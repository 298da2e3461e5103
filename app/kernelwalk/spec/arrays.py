"""x, w, bias and dy as they arrive: lists, arrays, pasted text or the name of a sample."""

import json
import re
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from itertools import chain
from math import isfinite, prod
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from kernelwalk.core import limits, samples
from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats, unravel
from kernelwalk.spec.base import as_name, quoted
from kernelwalk.spec.pasted import read_matrix

ARRAY_FIELDS = ("x", "w", "bias", "dy")
_MOST_AXES = 6
_LISTS = (list, tuple, range)
_EXACT_BELOW = 2.0**53
_CELL_TYPES = ("u1", "i1", "i2", "f4", "f8")
_PACKED = re.compile(
    rf"packed:((?:[0-9]{{1,7}}x){{0,5}}[0-9]{{1,7}}):({'|'.join(_CELL_TYPES)}):([A-Za-z0-9_-]+)"
)
_MOST_WRITTEN_CELLS = 1024


def as_array(value: Any, field: str) -> Floats:
    if isinstance(value, str):
        packed = _PACKED.fullmatch(value)
        value = _unpacked(packed, field) if packed else read_matrix(value, field)
    if hasattr(value, "__array__"):
        array = _from_library(value, field)
        if array.dtype.kind in "iuf" and array.size and array.ndim <= _MOST_AXES:
            floats: Floats = array.astype(np.float64)
            if -_EXACT_BELOW < floats.min() <= floats.max() < _EXACT_BELOW:
                return floats
        value = array.tolist()
    cells, shape = _flattened(value if isinstance(value, _LISTS) else [value], field)
    return _floats(cells, shape, field).reshape(shape)


def _from_library(value: Any, field: str) -> Any:
    try:
        array = np.atleast_1d(np.asarray(value))
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(field, f"{field} cannot be read as an array: {error}") from None
    limits.CELLS.check(array.size, field)
    return array


def _place(index: int, shape: Sizes, *innermost: str) -> str:
    names = [*["block"] * len(shape), *innermost][-len(shape) :]
    return ", ".join(f"{w} {n + 1}" for w, n in zip(names, unravel(index, shape), strict=True))


def _flattened(nested: Any, field: str) -> tuple[list[Any], Sizes]:
    """The cells of nested lists, and their shape. One level at a time, so limits come first."""
    level: list[Any] = [nested]
    shape: Sizes = ()
    while len(shape) <= _MOST_AXES:
        if isinstance(level[0], np.ndarray):
            limits.CELLS.check(len(level) * level[0].size, field)
            level = [row.tolist() if isinstance(row, np.ndarray) else row for row in level]
        if not isinstance(level[0], _LISTS):
            return level, shape
        if not (width := len(level[0])):
            raise InputError(field, f"{field} holds an empty list where numbers belong.")
        limits.CELLS.check(len(level) * width, field)
        if set(map(type, level)) != {list} or set(map(len, level)) != {width}:
            _check_rows(level, shape, field)
        level, shape = list(chain.from_iterable(level)), (*shape, width)
    raise InputError(field, f"{field} must be numbers in lists at most {_MOST_AXES} deep.")


def _check_rows(rows: list[Any], shape: Sizes, field: str) -> None:
    width = len(rows[0])
    whole, part = ("block", "row") if isinstance(rows[0][0], _LISTS) else ("row", "cell")
    for index, row in enumerate(rows):
        if not isinstance(row, _LISTS):
            message = f"{_place(index, shape, whole)} is {quoted(row)}, where a list belongs"
            raise InputError(field, f"{field}: {message}.")
        if len(row) != width:
            fault = "missing" if len(row) < width else "one too many"
            raise InputError(
                field,
                f"{field} has {whole}s of different lengths: {_place(0, shape, whole)} has "
                f"{counted(width, part)}, but {_place(index, shape, whole)} has {len(row)}. "
                f"Its {part} {min(len(row), width) + 1} is {fault}.",
            )


def _floats(cells: list[Any], shape: Sizes, field: str) -> Floats:
    # Types first: NumPy would take "1", true and null for numbers.
    kinds = list(map(type, cells))
    wrong = [kind for kind in set(kinds) if kind is bool or not issubclass(kind, Real)]
    suspects: Any = [min(map(kinds.index, wrong))] if wrong else range(len(cells))
    if not wrong:
        with suppress(OverflowError):
            floats = np.array(cells, np.float64)
            plain = np.isfinite(floats) if set(kinds) == {float} else abs(floats) < _EXACT_BELOW
            suspects = np.flatnonzero(~plain).tolist()
    for index in suspects:
        if fault := _fault(cells[index]):
            where = _place(index, (1, *shape) if len(shape) == 1 else shape, "row", "cell")
            raise InputError(field, f"{field}: {where} is {quoted(cells[index])}, {fault}.")
    return floats


def _fault(cell: Any) -> str | None:
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return "which is not a finite number"
    with suppress(OverflowError):
        if not isfinite(cell):
            return "which is not a finite number"
        if not isinstance(cell, int | np.integer) or float(cell) == int(cell):
            return None
    return "which a 64-bit float cannot hold"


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
    if isinstance(value, str) and as_name(value) in ("true", "false"):
        return bool(as_name(value) == "true")
    return bool(value) if isinstance(value, bool | np.bool_) else as_array(value, "bias")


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
        if array.ndim == 1 and array.size == max(shape) == prod(shape):
            return array.reshape(shape)
        needs = f"this layer needs {times(shape)} ({layout})"
        raise InputError(field, f"{field} is {times(array.shape)}, but {needs}.")
    return fitted


def array_text(array: Floats) -> str:
    """Text that reads back as exactly this array: `1,2;3,4`, or brackets past two axes."""
    text = json.dumps(array.tolist(), separators=(",", ":"))
    text = text.replace(".0,", ",").replace(".0]", "]")
    if array.ndim > 2 or (array.ndim == 2 and len(array) == 1):
        return text
    return text.replace("],[", ";").strip("[]")


def compact_text(array: Floats) -> str:
    """As `array_text`, but a large array is compressed: `packed:128x128:u1:` and then Base64."""
    if array.size <= _MOST_WRITTEN_CELLS:
        return array_text(array)
    with np.errstate(all="ignore"):
        kind = next(k for k in _CELL_TYPES if np.array_equal(array.astype(k), array))
    data = urlsafe_b64encode(zlib.compress(array.astype(f"<{kind}").tobytes())).decode()
    return f"packed:{'x'.join(map(str, array.shape))}:{kind}:{data.rstrip('=')}"


def _unpacked(packed: re.Match[str], field: str) -> Any:
    shape, kind = tuple(map(int, packed[1].split("x"))), np.dtype(f"<{packed[2]}")
    limits.CELLS.check(prod(shape), field)
    try:
        data = urlsafe_b64decode(packed[3] + "==")
        cells = zlib.decompressobj().decompress(data, prod(shape) * kind.itemsize + 1)
        return np.frombuffer(cells, kind).reshape(shape)
    except (ValueError, zlib.error):
        raise InputError(field, f"{field} is cut short or damaged. Copy it again.") from None


_SCHEMAS = [{"type": "array", "items": {}}, {"type": "number"}, {"type": "string"}]
Values = Annotated[Floats | str, PlainValidator(_values), WithJsonSchema({"anyOf": _SCHEMAS})]
Bias = Annotated[
    Floats | bool,
    PlainValidator(_bias),
    WithJsonSchema({"anyOf": [*_SCHEMAS, {"type": "boolean"}]}),
]
