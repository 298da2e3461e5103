"""What a Keras model's input is, from its own shape, its first layers and the request."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor
from kernelwalk.networks.keras.layer import KerasLayer
from kernelwalk.networks.model import SET_CHANNELS, Layout, read_features, read_input
from kernelwalk.networks.spec import NetworkSpec

Declared = tuple[int | None, ...]
"""A shape without the batch. None is a size that is left open."""

_SEQUENCES = ("LSTM", "GRU", "SimpleRNN", "MultiHeadAttention")


class Start(NamedTuple):
    sizes: Sizes
    channels: int
    layout: Layout


def _main_of(shapes: Sequence[Declared]) -> int:
    """Which input the fields are measured on: the first with a grid, or else the first."""
    return next((n for n, shape in enumerate(shapes) if len(shape) > 1), 0)


def start_of(shapes: Sequence[Declared], layers: Sequence[KerasLayer], spec: NetworkSpec) -> Start:
    """`layers` are the model's, as far as they are known, in the order in which they were made."""
    telling = ("Dense", "Embedding", "Reshape", "Flatten", *_SEQUENCES)
    first = next((x for x in layers if x.rank or x.kind in telling), KerasLayer("", {}))
    declared = shapes[_main_of(shapes)] if shapes else _implied(first, spec)
    with_channel = tuple(first.settings.get("target_shape") or ()) == (*declared, 1)
    if first.kind == "Embedding" or (with_channel and len(declared) > 1):
        own = None if None in declared else tuple(size or 1 for size in declared)
        return Start(read_input(spec.input or own, 1, len(declared), 1)[0], 1, "no_channels")
    if len(declared) < 2:
        if not (declared and declared[0]) and not (spec.input or spec.in_channels):
            message = "The model does not give the number of its input's features. Add it, as in "
            raise InputError("input", f"{message}input=784.", {"input": "784"})
        if features := read_features(spec.input, spec.in_channels, (*declared, 1)[0]):
            return Start((), features, "flat")
        return Start(spec.input or (), spec.in_channels or declared[0] or 1, "channels_last")
    is_first = first.settings.get("data_format") == "channels_first"
    channels, *grid = declared if is_first else (declared[-1], *declared[:-1])
    own = None if None in grid else tuple(size or 1 for size in grid)
    sizes, found = read_input(spec.input or own, spec.in_channels, len(grid), channels)
    if not found:
        message = f"The model does not say how many channels its input has. {SET_CHANNELS}"
        raise InputError("in_channels", message, {"in_channels": "3"})
    return Start(sizes, found, "channels_first" if is_first else "channels_last")


def _implied(first: KerasLayer, spec: NetworkSpec) -> Declared:
    """The shape of a model that has no Input."""
    if first.rank or first.kind in _SEQUENCES:
        return (None,) * ((first.rank or 1) + 1)
    if first.kind == "Embedding" or (first.kind == "Dense" and len(spec.input or ()) < 2):
        return (None,)
    # Nothing tells the rank, so input is the sizes, with or without the channels.
    given = len(spec.input or (224, 224))
    return (None,) * (given + 1 if given < 3 or spec.in_channels else given)


def all_inputs(x: Tensor, shapes: Sequence[Declared], spec: NetworkSpec) -> list[Tensor]:
    """Further inputs that were declared like the main one follow it to another size."""
    given = list(spec.other_inputs or ())
    shapes = shapes or [x.shape[1:], *given]
    main, inputs = _main_of(shapes), []
    for n, declared in enumerate(shapes):
        if n == main:
            inputs.append(x)
            continue
        if given:
            shape = given.pop(0)
        elif len(declared) == len(shapes[main]):
            sizes = zip(declared, shapes[main], x.shape[1:], strict=True)
            shape = tuple(
                size if own is None or own == mains else own for own, mains, size in sizes
            )
        elif None in declared:
            message = f"The size of input {n + 1} is left open. Give it in other_inputs."
            raise InputError("other_inputs", message)
        else:
            shape = tuple(size or 1 for size in declared)
        inputs.append(ops.other_input((1, *shape), 1 if x.channel_dim < x.rank - 1 else len(shape)))
    return inputs
