"""What the explorer's controls show for a state."""

from functools import lru_cache
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import AXIS_NAMES, Sizes
from kernelwalk.spec.layer import IDLE_FIELDS
from kernelwalk.spec.sizes import padding_text, parse_padding, parse_sizes, sizes_text
from kernelwalk.web.explorer.state import State

_LONGEST_SHOWN = 4000
SIZES = {
    # field: label, symbol, the slider's ends
    "input": ("Input", "i", 1, 16),
    "kernel": ("Kernel", "k", 1, 7),
    "stride": ("Stride", "s", 1, 5),
    "dilation": ("Dilation", "d", 1, 4),
    "padding": ("Padding", "p", 0, 6),
    "output_padding": ("Output padding", "a", 0, 4),
    "output_size": ("Output size", "o", 1, 12),
}


class Slider(NamedTuple):
    label: str
    value: int
    least: int
    most: int
    template: str
    """The field's text, with {} where this slider's value goes."""


class Size(NamedTuple):
    field: str
    symbol: str
    in_force: str
    linked: Slider
    per_axis: tuple[Slider, ...]


def _numbers(state: State, field: str, rank: int) -> list[tuple[int, ...]]:
    """Per axis: one number, or padding's two. An impossible layer still has these."""
    if state.plan:
        attribute = "output" if field == "output_size" else field
        if field == "padding":
            return [(axis.before, axis.after) for axis in state.plan.axes]
        return [(getattr(axis, attribute),) for axis in state.plan.axes]
    least = SIZES[field][2]
    try:
        text = state.fields.get(field, least)
        parsed = (
            parse_padding(text)
            if field == "padding"
            else [(n,) for n in parse_sizes(text, field, least)]
        )
    except InputError:
        parsed = "valid"
    numbers = (
        [(least,) * (2 if field == "padding" else 1)] if isinstance(parsed, str) else list(parsed)
    )
    return (numbers * rank)[:rank]


def rank_of(state: State) -> int:
    try:
        return (
            state.plan.rank
            if state.plan
            else len(parse_sizes(state.fields.get("input"), "input", 0))
        )
    except InputError:
        return 2


@lru_cache(maxsize=1024)
def _size(field: str, numbers: tuple[Sizes, ...], thin: tuple[bool, ...]) -> Size:
    """The main slider leaves alone the `thin` axes, as the height of a 1 × 9 input."""
    label, symbol, least, most = SIZES[field]
    rank, largest = len(numbers), max(map(max, numbers))
    # A large layer keeps its slider's range while it is dragged within it.
    most = next((end for end in (most, 16, 64, 512) if largest <= end), largest)
    per_axis = []
    for n, name in enumerate(AXIS_NAMES[rank]):
        for side, value in enumerate(numbers[n]):
            parts = [
                ":".join("{}" if (m, s) == (n, side) else str(v) for s, v in enumerate(axis))
                for m, axis in enumerate(numbers)
            ]
            where = f"{name} {('before', 'after')[side]}" if field == "padding" else name
            per_axis.append(Slider(where, value, least, most, "x".join(parts)))
    if field == "padding":
        in_force = padding_text((axis[0], axis[-1]) for axis in numbers)
    else:
        in_force = sizes_text((axis[0] for axis in numbers), collapse=field != "input")
    texts = [
        ":".join(map(str, axis)) if stays else "{}"
        for axis, stays in zip(numbers, thin, strict=True)
    ]
    template = "x".join(texts) if field == "input" or any(thin) else "{}"
    return Size(
        field, symbol, in_force, Slider(label, largest, least, most, template), tuple(per_axis)
    )


def size_of(state: State, field: str, rank: int) -> Size | None:
    """Nothing for a field that has no slider under this op."""
    if field in IDLE_FIELDS[state.op] or (field, state.op) == ("output_size", "conv_transpose"):
        return None
    sides = [side for (side,) in _numbers(state, "input", rank)]
    thin = tuple(side == 1 < max(sides) for side in sides)
    return _size(field, tuple(_numbers(state, field, rank)), thin)


def texts(state: State) -> dict[str, str]:
    """Each field as its box shows it. A picture is too long for any."""
    shown = {}
    for name, value in state.fields.items():
        if isinstance(value, str) and (len(value) <= _LONGEST_SHOWN or state.error):
            shown[name] = value
    return shown
