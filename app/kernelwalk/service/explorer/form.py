"""What the explorer's controls show for a state."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import AXIS_NAMES, Sizes
from kernelwalk.service.explorer.actions import LONGEST_SHOWN
from kernelwalk.service.explorer.state import LayerState
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import field_text
from kernelwalk.spec.sizes import padding_text, parse_padding, parse_sizes, sizes_text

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
_LARGER_STOPS = (4, 8, 12, 16, 20, 24, 28, 32, 48, 64, 96, 128, 192, 256, 384, 512)
"""Past 16 a slider stops only at usual sizes, so that its whole range can be fetched at once."""
_CHOSEN = ("op", "view", "labels", "shading", "theme", "padding_mode", "framework", "code")
_SWITCHES = ("flip", "ceil_mode", "count_include_pad")
Numbers = tuple[Sizes, ...]
"""Per axis: one number, or padding's two."""


class Slider(NamedTuple):
    label: str
    number: int
    least: int
    position: int
    texts: tuple[str, ...]
    """The field's text at each stop."""


class SizeControl(NamedTuple):
    symbol: str
    in_force: str
    linked: Slider
    per_axis: tuple[Slider, ...]


def _numbers(state: LayerState, field: str, rank: int) -> Numbers:
    """An impossible layer still has these."""
    if state.plan and field == "padding":
        return tuple((max(axis.before, 0), axis.after) for axis in state.plan.axes)
    if state.plan:
        attribute = "output" if field == "output_size" else field
        return tuple((getattr(axis, attribute),) for axis in state.plan.axes)
    numbers: Numbers = ((0, 0),) if field == "padding" else ((SIZES[field][2],),)
    with suppress(InputError):
        text = state.drawn.get(field)
        if field != "padding":
            numbers = tuple((size,) for size in parse_sizes(text, field, SIZES[field][2]))
        elif not isinstance(pairs := parse_padding(text), str):
            numbers = pairs
    return (numbers * rank)[:rank]


def _text(field: str, numbers: Numbers) -> str:
    if field == "padding":
        return padding_text((axis[0], axis[-1]) for axis in numbers)
    return sizes_text((axis[0] for axis in numbers), collapse=field != "input")


@lru_cache(maxsize=1024)
def _size_control(field: str, numbers: Numbers, thin: tuple[bool, ...], own: Sizes) -> SizeControl:
    """The main slider leaves the `thin` axes alone, and has a stop at the size of an `own` x."""
    label, symbol, least, most = SIZES[field]
    largest = max(map(max, numbers))
    usual = {*range(least, (most if largest <= most else 16) + 1)}
    if largest > 16:
        usual = {least, *(size for size in _LARGER_STOPS if size <= 1.5 * largest)}

    def slider(label: str, number: int, at: dict[int, Numbers]) -> Slider:
        stops = sorted(at)
        texts = tuple(_text(field, at[stop]) for stop in stops)
        return Slider(label, number, least, least + stops.index(number), texts)

    per_axis = []
    for n, name in enumerate(AXIS_NAMES[len(numbers)]):
        for side, number in enumerate(axis := numbers[n]):
            at = {
                stop: (*numbers[:n], (*axis[:side], stop, *axis[side + 1 :]), *numbers[n + 1 :])
                for stop in usual | {number}
            }
            where = f"{name} {('before', 'after')[side]}" if field == "padding" else name
            per_axis.append(slider(where, number, at))
    linked = {
        stop: tuple(axis if stays else (stop,) for axis, stays in zip(numbers, thin, strict=True))
        for stop in usual
    }
    linked[largest] = numbers
    if own:
        linked[max(own)] = tuple((size,) for size in own)
    return SizeControl(
        symbol, _text(field, numbers), slider(label, largest, linked), tuple(per_axis)
    )


def size_control(state: LayerState, field: str, rank: int) -> SizeControl | None:
    """Nothing for a field that has no slider under this op."""
    if field in state.idle or (field, state.op) == ("output_size", "conv_transpose"):
        return None
    sides = [side for (side,) in _numbers(state, "input", rank)]
    thin = tuple(side == 1 < max(sides) for side in sides)
    own = state.own_input() if field == "input" and "x" in state.set_aside else None
    return _size_control(field, _numbers(state, field, rank), thin, own.input if own else ())


def texts(state: LayerState) -> dict[str, str]:
    """Each field as its control shows it. A picture is too long for any."""
    at_fault = state.error.where[:1] if state.error else ()
    shown = {}
    for name, text in state.fields.items():
        if name in _SWITCHES and state.spec and name in state.drawn:
            shown[name] = field_text(name, getattr(state.spec, name))
        elif len(text) <= LONGEST_SHOWN or name in at_fault or name not in ("x", "w", "dy"):
            shown[name] = as_name(text) if name in _CHOSEN else text
    return shown
