"""Pasted PyTorch and Keras models, read with `ast` and an allow-list. Nothing is ever run."""

from kernelwalk.core.errors import InputError
from kernelwalk.networks.old_source import keras, pytorch
from kernelwalk.networks.old_source.literals import at_line
from kernelwalk.networks.old_source.model import PastedModel
from kernelwalk.networks.old_source.syntax import Call, read_calls
from kernelwalk.spec.base import quoted


def read_source(text: str, in_channels: int | None = None) -> PastedModel:
    calls, printed = read_calls(text)
    reader = keras if not printed and _is_keras(calls) else pytorch
    model = PastedModel(reader.FRAMEWORK, printed, in_channels, in_channels)
    for call in calls:
        try:
            if not reader.knows(call.kind):
                raise InputError(
                    "source",
                    f"{quoted(call.kind)} is no {reader.TITLE} layer that Kernelwalk knows, and "
                    "it may change the shape. Remove it, or give the network as layers.",
                )
            reader.read(call, model)
        except InputError as error:
            raise at_line(call.line, error.message) from None
    if not model.layers:
        raise InputError("source", "The model has no layers. Paste the whole Sequential.")
    return model


def _is_keras(calls: list[Call]) -> bool:
    """The first layer that only one of the two has decides."""
    for call in calls:
        if keras.knows(call.kind) != pytorch.knows(call.kind):
            return keras.knows(call.kind)
    return any("input_shape" in call.keywords for call in calls)
