"""A network as it is asked for: by its layers, as a preset, or as pasted code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self

from pydantic import field_validator, model_validator

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.text import read_layers
from kernelwalk.spec.base import Name, Spec, quoted
from kernelwalk.spec.layer import Framework, described
from kernelwalk.spec.sizes import Count, PositiveSizes

DEFINITIONS = ("layers", "preset", "source")
"""The three ways to say what a network is."""


@contextmanager
def in_layer(index: int) -> Iterator[None]:
    """Say which layer an error is about."""
    try:
        yield
    except InputError as error:
        message = f"Layer {index + 1}: {error.message}"
        raise InputError(("layers", index, *error.where), message, error.fix) from None


class NetworkSpec(Spec):
    """A network. Give exactly one of `layers`, `preset` and `source`."""

    input: PositiveSizes | None = described(
        "1 to 3 spatial sizes. Default: the preset's, or the input shape in Keras source.", "32x32"
    )
    in_channels: Count | None = described("Default: as the preset or the source has it, or 1.")
    framework: Annotated[Framework, Name] | None = described(
        "Apply this framework's defaults, meanings and refusals. Default: that of the source."
    )
    layers: list[NetworkLayer] | None = described(
        "The layers in order: a list, or text with one layer per line or semicolon.",
        "conv kernel=3 padding=same; max_pool kernel=2",
    )
    preset: Annotated[str, Name] | None = described(f"One of {', '.join(PRESETS)}.")
    source: str | None = described(
        "An nn.Sequential, its printed form, or a Keras Sequential. It is parsed and never run."
    )

    @field_validator(
        "layers", mode="before", json_schema_input_type=list[NetworkLayer] | str | None
    )
    @classmethod
    def _read_layers(cls, given: Any) -> list[NetworkLayer]:
        given = read_layers(given) if isinstance(given, str) else given
        if not isinstance(given, list | tuple) or not given:
            raise InputError("layers", "layers takes one or more layers, as in: conv kernel=3.")
        limits.LAYERS.check(len(given), "layers")
        layers = []
        for index, fields in enumerate(given):
            try:
                layers.append(NetworkLayer.parse(fields))
            except InputError as error:  # pydantic puts "layers" in front of the location
                message = f"Layer {index + 1}: {error.message}"
                raise InputError((index, *error.where), message, error.fix) from None
        return layers

    @model_validator(mode="after")
    def _check_choice(self) -> Self:
        given = [field for field in DEFINITIONS if getattr(self, field)]
        if len(given) != 1:
            message = f"Give one of layers, preset and source, not {' and '.join(given) or 'none'}."
            raise InputError(given[-1] if given else "layers", message)
        if self.preset and self.preset not in PRESETS:
            message = f"There is no preset {quoted(self.preset)}. Known: {', '.join(PRESETS)}."
            raise InputError("preset", message)
        return self
