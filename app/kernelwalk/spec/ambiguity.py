"""Fields that have two readings: a picture's shape as `input`, and some pasted tables.

A figure draws the reading that stored links have, and its page offers the other. An answer in
numbers would hide the choice, so it is refused.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import model_validator

from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats
from kernelwalk.spec.arrays import array_text, as_array
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.pasted import plain_text
from kernelwalk.spec.pasted.doubts import Doubt, doubt_in
from kernelwalk.spec.sizes import (
    PICTURE_CHANNELS,
    looks_like_picture,
    parse_padding,
    parse_sizes,
    sizes_text,
)

RawFields = Mapping[str, Any]
_PER_AXIS = ("kernel", "stride", "dilation", "output_padding", "output_size", "output")
_SIZED_BY = {"x": "input", "w": "kernel", "dy": ""}


class Reading(NamedTuple):
    label: str
    changes: dict[str, str]
    """Fields that say this reading beyond doubt."""


class Ambiguity(NamedTuple):
    field: str
    message: str
    drawn: Reading
    other: Reading


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _given(fields: RawFields) -> dict[str, Any]:
    return {as_name(name): value for name, value in fields.items() if not _is_blank(value)}


def _sizes(fields: RawFields, name: str) -> Sizes:
    """Empty where the field is absent or faulty, which its own parser reports."""
    with suppress(InputError):
        if name in fields:
            return parse_sizes(fields[name], name, 0)
    return ()


def channels_reading(shape: Any) -> dict[str, str] | None:
    """Three sizes as two axes and the channels, which stand at the end that is the odd one out."""
    sizes = _sizes({"input": shape}, "input")
    if len(sizes) != 3:
        return None
    first, middle, last = sizes
    if middle in (first, last):
        channels_first = first != middle
    elif (first in PICTURE_CHANNELS) != (last in PICTURE_CHANNELS):
        channels_first = first in PICTURE_CHANNELS
    else:
        channels_first = first < last
    channels, axes = (first, sizes[1:]) if channels_first else (last, sizes[:2])
    return {"input": sizes_text(axes, collapse=False), "in_channels": str(channels)}


def _says_three_axes(fields: RawFields) -> bool:
    with suppress(InputError):
        padding = parse_padding(fields.get("padding", 0))
        if not isinstance(padding, str) and len(padding) == 3:
            return True
        if "w" in fields and as_array(fields["w"], "w").ndim == 5:
            return True
    return any(len(_sizes(fields, name)) == 3 for name in _PER_AXIS)


def _picture_shape(fields: RawFields) -> Ambiguity | None:
    if "x" in fields or "in_channels" in fields:
        return None
    sizes = _sizes(fields, "input")
    if not looks_like_picture(sizes) or _says_three_axes(fields):
        return None
    picture = channels_reading(sizes)
    assert picture is not None
    volume = {"in_channels": "1"}
    if len(kernel := _sizes(fields, "kernel")) == 1:
        volume = {"kernel": sizes_text(kernel * 3, collapse=False)}
    channels = counted(int(picture["in_channels"]), "channel")
    described = f"a {picture['input'].replace('x', ' × ')} picture with {channels}"
    message = f"{times(sizes)} could be {described}, or a volume with three axes."
    return Ambiguity("input", message, Reading("a volume", volume), Reading(described, picture))


def refuse_picture_shape(fields: RawFields) -> None:
    if found := _picture_shape(_given(fields)):
        picture, volume = (
            "&".join(map("=".join, r.changes.items())) for r in (found.other, found.drawn)
        )
        advice = f"For the picture, write {picture}. For the volume, write {volume}."
        raise InputError(
            "input", f"input is ambiguous: {found.message} {advice}", found.other.changes
        )


def _has_sizes(array: Floats | None, field: str, fields: RawFields) -> bool:
    if array is None or not (sizes := _sizes(fields, _SIZED_BY[field])):
        return False
    shape = array.squeeze().shape
    if field == "w" and len(sizes) == 1:
        return set(shape) == set(sizes)
    sizes = tuple(size for size in sizes if size > 1)
    return shape == sizes or (shape[1:] == sizes and shape[:1] == _sizes(fields, "in_channels"))


def _read(text: str, field: str) -> Floats | None:
    with suppress(InputError):
        return as_array(text, field)
    return None


def _readings(field: str, text: Any) -> tuple[Doubt, Floats | None, Floats] | None:
    if field not in _SIZED_BY or not isinstance(text, str) or "\n" not in text.strip():
        return None
    if not (doubt := doubt_in(plain_text(text, field))):
        return None
    second = _read(type(text)(doubt.text), field)
    return None if second is None else (doubt, _read(text, field), second)


def settled_table(field: str, text: Any, fields: RawFields) -> Any:
    """The reading that has the sizes given in `fields`. Refuses if they leave it open."""
    if not (found := _readings(field, text)):
        return text
    doubt, first, second = found
    fits_first, fits_second = (_has_sizes(a, field, _given(fields)) for a in (first, second))
    if fits_first != fits_second:
        return first if fits_first else second
    size = _SIZED_BY[field]
    ways = [(doubt.first, first), (doubt.second, second)]
    advice = [
        f"For {words}, give {size}={sizes_text(array.squeeze().shape or (1,), collapse=False)}."
        for words, array in ways
        if size and array is not None
    ]
    advice = advice or ["Write the numbers in brackets, with points for decimals."]
    message = f"{field} is ambiguous: {doubt.why}. {' '.join(advice)}"
    raise InputError(field, message, {field: array_text(second)} if second.size < 1000 else {})


def ambiguity(fields: RawFields) -> Ambiguity | None:
    """What a page should say beside the figure of these fields."""
    fields = _given(fields)
    for field in _SIZED_BY:
        with suppress(InputError):
            if found := _readings(field, fields.get(field)):
                doubt, first, second = found
                drawn = Reading(doubt.first, {} if first is None else {field: array_text(first)})
                other = Reading(doubt.second, {field: array_text(second)})
                return Ambiguity(field, f"In {field}, {doubt.why}.", drawn, other)
    return _picture_shape(fields)


def as_drawn(fields: RawFields) -> dict[str, Any]:
    """The same fields, spelled so that an answer in numbers accepts them."""
    spelled = dict(fields)
    while (found := ambiguity(spelled)) and found.drawn.changes:
        spelled |= found.drawn.changes
    return spelled


class UnambiguousSpec(LayerSpec):
    """One layer. Fields that could be read in two ways are refused, with both readings."""

    @model_validator(mode="before")
    @classmethod
    def _settle(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        refuse_picture_shape(data)
        return {name: settled_table(as_name(name), value, data) for name, value in data.items()}
