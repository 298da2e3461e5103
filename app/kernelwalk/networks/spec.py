"""A network as it is asked for: by its layers, as a preset, as pasted code, or as a model."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.onnx.sources import from_text
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.text import read_layers
from kernelwalk.spec.ambiguity import refuse_picture_shape
from kernelwalk.spec.base import Name, Spec, quoted
from kernelwalk.spec.layer import Framework, described
from kernelwalk.spec.sizes import Count, parse_sizes

DEFINITIONS = ("layers", "preset", "source", "model")
"""The ways to say what a network is."""
_MOST_SIZES, _MOST_INPUTS = 5, 8
_OPEN_BATCH = re.compile(r"^(\W*|torch\.Size\(\[)(None|-1|[NB?])(?= ?[,x×])")


def _shape(value: Any, info: ValidationInfo) -> Sizes:
    """Sizes, which may include the channels and a batch that is left open."""
    if isinstance(value, str):
        value = _OPEN_BATCH.sub(r"\g<1>1", value) if len(value) < 100 else value
    elif isinstance(value, list | tuple) and len(value) > 1 and value[0] in (None, -1):
        value = (1, *value[1:])
    return parse_sizes(value, info.field_name or "input", 1, most=_MOST_SIZES)


def _shapes(value: Any, info: ValidationInfo) -> tuple[Sizes, ...]:
    shapes = value.split(";") if isinstance(value, str) else value
    if not isinstance(shapes, list | tuple) or len(shapes) > _MOST_INPUTS:
        raise ValueError(f"it takes up to {_MOST_INPUTS} shapes, as in 3x64x64; 10")
    return tuple(_shape(shape, info) for shape in shapes)


def _model(value: Any) -> Any:
    if isinstance(value, PathLike):
        return Path(value).expanduser().absolute()
    return from_text(value) if isinstance(value, str) else value


def with_local_model(fields: Mapping[str, Any]) -> dict[str, Any]:
    """On the user's own machine, and only there, a text names a file."""
    model = fields.get("model")
    return {**fields, "model": Path(model)} if isinstance(model, str) and model else dict(fields)


_SIZE = {"type": "integer", "minimum": 1, "maximum": limits.SIZE.most}
_SIZES = {"type": "array", "items": _SIZE, "minItems": 1, "maxItems": _MOST_SIZES}
Shape = Annotated[
    Sizes, PlainValidator(_shape), WithJsonSchema({"anyOf": [_SIZE, _SIZES, {"type": "string"}]})
]
Shapes = Annotated[
    tuple[Sizes, ...],
    PlainValidator(_shapes),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _SIZES}, {"type": "string"}]}),
]


def in_layer(index: int, error: InputError) -> InputError:
    """The error, saying which layer it is about."""
    message = f"Layer {index + 1}: {error.message}"
    return InputError(("layers", index, *error.where), message, error.fix)


class NetworkSpec(Spec):
    """A network. Give exactly one of `layers`, `preset`, `source` and `model`."""

    input: Shape | None = described(
        "1 to 3 spatial sizes. Where the model tells its rank, also 224, 3x224x224 or 224x224x3. "
        "Default: as the preset or the model has it.",
        "32x32",
    )
    in_channels: Count | None = described("Default: as the preset or the model has it, or 1.")
    framework: Annotated[Framework, Name] | None = described(
        "Apply this framework's defaults, meanings and refusals. Default: that of the source."
    )
    layers: list[NetworkLayer] | None = described(
        "The layers in order: a list, or text with one layer per line or semicolon.",
        "conv kernel=3 padding=same; max_pool kernel=2",
    )
    preset: Annotated[str, Name] | None = described(f"One of {', '.join(PRESETS)}.")
    source: str | None = described(
        "Pasted PyTorch or Keras code: a line, a class or a whole file. It is never executed."
    )
    entry: str | None = described(
        "The expression that builds the model in source, as in UNet(3, 2). Default: the model "
        "that the code builds, or its one class or function that no other uses."
    )
    other_inputs: Shapes | None = described(
        "The shapes of a model's further inputs, without the batch, as in 3x64x64; 10. "
        "Default: like the first."
    )
    sample_rate: Annotated[float, Field(ge=1e-9, le=1e12)] | None = described(
        "Cells per second along the last axis, to give the tiling in milliseconds too."
    )
    model: Annotated[Any, BeforeValidator(_model), WithJsonSchema({"type": "string"})] = described(
        "An ONNX file: its path on the command line, and in a request its Base64, gzipped or not."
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
        given = [field for field in DEFINITIONS if getattr(self, field) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "none"
            message = f"Give one of layers, preset, source and model, not {found}."
            raise InputError(given[-1] if given else "layers", message)
        if self.entry and not self.source:
            message = "entry names a model in source, and there is no source. Leave it out."
            raise InputError("entry", message, {"entry": ""})
        if self.preset and self.preset not in PRESETS:
            message = f"There is no preset {quoted(self.preset)}. Known: {', '.join(PRESETS)}."
            raise InputError("preset", message)
        return self


def unambiguous(spec: NetworkSpec) -> NetworkSpec:
    """For an answer in numbers. Layers do not tell their rank, so 32x32x3 may be a picture."""
    values = (value for layer in spec.layers or () for name, value in layer if name != "sources")
    if spec.layers and not any(isinstance(value, tuple) and len(value) == 3 for value in values):
        refuse_picture_shape({"input": spec.input, "in_channels": spec.in_channels})
    return spec
