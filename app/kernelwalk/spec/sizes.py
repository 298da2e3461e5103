"""Sizes and paddings as people write them: 6x5, 6×5, (6, 5), 0:1x0:1, same."""

import re
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Annotated, Any, Literal, cast, get_args

import numpy as np
from pydantic import PlainValidator, WithJsonSchema

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.spec.base import FULL_WIDTH, as_name, quoted

PaddingName = Literal["valid", "same", "same_lower", "half", "full", "causal"]
Pairs = tuple[tuple[int, int], ...]
PADDING_NAMES: tuple[PaddingName, ...] = get_args(PaddingName)
PICTURE_CHANNELS = (1, 3, 4)

_SEPARATOR = re.compile(r"\s*(?:[x×X✕✖⨯*,;]|by)\s*|\s+")
_WHOLE = re.compile(r"[-+−]?[0-9]+(\.0{1,2})?")
_BRACKETED_PAIR = re.compile(r"[(\[]\s*([^\s,()\[\]]+)\s*[,\s]\s*([^\s,()\[\]]+)\s*[)\]]")
_WRAPPED = re.compile(r"(?:torch\.Size(?=\())?[(\[]((?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*)[)\]]")
_PLAIN_SIZES = re.compile(r"[1-9][0-9]{0,8}(?:x[1-9][0-9]{0,8}){0,2}")
_LONGEST_TEXT = 200


def whole_number(value: Any, field: str, least: int) -> int:
    if isinstance(value, str) and len(value) < 40 and _WHOLE.fullmatch(value.strip()):
        number = int(value.replace("−", "-").partition(".")[0])
    elif (isinstance(value, Integral) and not isinstance(value, bool)) or (
        isinstance(value, float) and value.is_integer()
    ):
        number = int(value)
    else:
        message = f"{field} takes whole numbers up to {limits.SIZE.most:,}, not {quoted(value)}."
        raise InputError(field, message)
    if not least <= number <= limits.SIZE.most:
        bound, nearest = ("least", least) if number < least else ("most", limits.SIZE.most)
        message = f"{field} must be at {bound} {nearest:,}, not {quoted(number).strip('“”')}."
        raise InputError(field, message, {field: str(nearest)})
    return number


def _unwrapped(text: str) -> str:
    """The text inside one pair of brackets that holds all of it."""
    wrapped = _WRAPPED.fullmatch(text := text.strip())
    return wrapped[1].strip() if wrapped else text


def _per_axis(value: Any, field: str, most: int = 3) -> list[Any]:
    if isinstance(value, str):
        if len(value) > _LONGEST_TEXT:
            return [value]
        text = _unwrapped(_unwrapped(value.translate(FULL_WIDTH).strip("'\" ")))
        parts = _SEPARATOR.split(text.removesuffix(",").strip())
    else:
        value = value.tolist() if isinstance(value, np.ndarray) and value.size < 9 else value
        parts = list(value) if isinstance(value, list | tuple) else [value]
    if not 1 <= len(parts) <= most:
        raise InputError(
            field,
            f"{field} has {len(parts)} sizes, but takes 1 to 3, one per spatial axis, as in 6x5. "
            + (
                "Write before and after as 0:1x0:1."
                if field == "padding"
                else "Leave out the batch size, and give the channels as in_channels."
            ),
        )
    return parts


def parse_sizes(value: Any, field: str, least: int, most: int = 3) -> Sizes:
    if isinstance(value, str) and _PLAIN_SIZES.fullmatch(value):  # a third of a shape's time
        return tuple(map(int, value.split("x")))
    parts = _per_axis(value, field, most)
    if isinstance(value, str) and any(re.fullmatch(r"0[0-9]{2}", part) for part in parts):
        raise InputError(
            field, f"{quoted(value)} could be one size or two. Write 1000, and not 1,000."
        )
    try:
        return tuple(whole_number(part, field, least) for part in parts)
    except InputError as error:
        if error.fix:  # keep the axes that were fine
            error.fix = {field: "x".join(_nearest(part, field, least) for part in parts)}
        raise


def _nearest(part: Any, field: str, least: int) -> str:
    try:
        return str(whole_number(part, field, least))
    except InputError as error:
        return error.fix.get(field, str(least))


def parse_padding(value: Any) -> Pairs | PaddingName:
    if isinstance(value, str) and len(value) <= _LONGEST_TEXT:
        name = as_name(value.strip("'\" ")).replace("same_upper", "same")
        if name in PADDING_NAMES:
            return cast(PaddingName, name)
        if name[:1].isalpha():
            names = ", ".join(PADDING_NAMES)
            message = f"padding {quoted(value)} is unknown. Use a number, 0x2, 0:1, or {names}."
            raise InputError("padding", message)
        value = _BRACKETED_PAIR.sub(r"\1:\2", _unwrapped(value.translate(FULL_WIDTH)))
        value = re.sub(r"\s*:\s*", ":", value)
    axes = [_sides(part) for part in _per_axis(value, "padding")]
    try:
        return tuple(
            (whole_number(a, "padding", 0), whole_number(b, "padding", 0)) for a, b in axes
        )
    except InputError as error:
        if error.fix:
            nearest = [[int(_nearest(side, "padding", 0)) for side in sides] for sides in axes]
            error.fix = {"padding": padding_text((a, b) for a, b in nearest)}
        raise


def _sides(part: Any) -> tuple[Any, Any]:
    sides = part.split(":") if isinstance(part, str) else part
    sides = sides if isinstance(sides, list | tuple) else [sides]
    if len(sides) not in (1, 2):
        raise InputError("padding", "Each axis of padding is a number or [before, after].")
    return sides[0], sides[-1]


def looks_like_picture(sizes: Sizes) -> bool:
    """Whether three sizes are as people write a picture's shape: 32x32x3, or 1x28x28."""
    return len(sizes) == 3 and any(
        channels in PICTURE_CHANNELS and min(axes) > max(PICTURE_CHANNELS)
        for channels, axes in ((sizes[0], sizes[1:]), (sizes[2], sizes[:2]))
    )


def sizes_text(sizes: Iterable[int | str], collapse: bool = True) -> str:
    """Sizes as a URL has them; one size stands for all where they are equal."""
    parts = [str(size) for size in sizes]
    return parts[0] if collapse and len(set(parts)) == 1 else "x".join(parts)


def padding_text(padding: Iterable[tuple[int, int]] | str, collapse: bool = True) -> str:
    if isinstance(padding, str):
        return padding
    return sizes_text((a if a == b else f"{a}:{b}" for a, b in padding), collapse)


def _number_schema(least: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": least, "maximum": limits.SIZE.most}


def _axes_schema(item: dict[str, Any], least: int) -> WithJsonSchema:
    axes = {"type": "array", "items": item, "minItems": 1, "maxItems": 3}
    return WithJsonSchema({"anyOf": [_number_schema(least), axes, {"type": "string"}]})


def _read_by(parse: Callable[[Any, str, int], Any], least: int) -> PlainValidator:
    return PlainValidator(lambda value, info: parse(value, info.field_name, least))


_PAIR = {"type": "array", "items": _number_schema(0), "minItems": 2, "maxItems": 2}

PositiveSizes = Annotated[Sizes, _read_by(parse_sizes, 1), _axes_schema(_number_schema(1), 1)]
NaturalSizes = Annotated[Sizes, _read_by(parse_sizes, 0), _axes_schema(_number_schema(0), 0)]
Count = Annotated[int, _read_by(whole_number, 1), WithJsonSchema(_number_schema(1))]
Padding = Annotated[
    Pairs | PaddingName,
    PlainValidator(parse_padding),
    _axes_schema({"anyOf": [_number_schema(0), _PAIR]}, 0),
]
