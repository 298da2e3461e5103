"""One layer of a network: a layer's fields, less its input, plus its name and its sources."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Op, PaddingMode
from kernelwalk.spec.arrays import Bias, Values
from kernelwalk.spec.base import Name, Spec, quoted
from kernelwalk.spec.layer import IDLE_FIELDS, Framework, LayerSpec, described
from kernelwalk.spec.sizes import Count, NaturalSizes, Padding, PositiveSizes

NetworkOp = Literal[
    Op,
    "add",
    "multiply",
    "concat",
    "upsample",
    "identity",
    "norm",
    "pad",
    "crop",
    "flatten",
    "reshape",
    "linear",
]
MERGES = ("add", "multiply", "concat")
LONGEST_NAME = 200


def _name(value: Any) -> str:
    if isinstance(value, str) and 0 < len(value.strip()) <= LONGEST_NAME and value.isprintable():
        return value.strip()
    raise ValueError(f"a name is 1 to {LONGEST_NAME} printable characters")


def _names(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not names:
        raise ValueError("it takes the names of one or more earlier layers")
    limits.LAYERS.check(len(names), "from")
    return tuple(map(_name, names))


_TEXT = {"type": "string"}
LayerName = Annotated[str, PlainValidator(_name), WithJsonSchema(_TEXT)]
LayerNames = Annotated[
    tuple[str, ...],
    PlainValidator(_names),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _TEXT}, _TEXT]}),
]


def _as_in_a_layer(field: str) -> Any:
    return described(LayerSpec.model_fields[field].description or "")


class NetworkLayer(Spec):
    """One layer of a network. Its input and in_channels come from the layers that it reads."""

    op: Annotated[NetworkOp, Name] = Field("conv", description="The kind of layer.")
    kernel: PositiveSizes | None = _as_in_a_layer("kernel")
    stride: PositiveSizes | None = _as_in_a_layer("stride")
    dilation: PositiveSizes | None = _as_in_a_layer("dilation")
    padding: Padding | None = _as_in_a_layer("padding")
    padding_mode: Annotated[PaddingMode, Name] | None = _as_in_a_layer("padding_mode")
    output_padding: NaturalSizes | None = _as_in_a_layer("output_padding")
    output_size: PositiveSizes | None = _as_in_a_layer("output_size")
    ceil_mode: bool | None = _as_in_a_layer("ceil_mode")
    count_include_pad: bool | None = _as_in_a_layer("count_include_pad")
    out_channels: Count | None = _as_in_a_layer("out_channels")
    out_features: Count | None = described("The outputs of a linear layer.")
    groups: Count | None = _as_in_a_layer("groups")
    flip: bool | None = _as_in_a_layer("flip")
    w: Values | None = _as_in_a_layer("w")
    bias: Bias | None = described("true to count one bias per output channel. Default: none.")
    scale: PositiveSizes | None = described("The factor of an upsample.")
    mode: Annotated[Literal["nearest", "linear"], Name] | None = described(
        "How an upsample interpolates. Default: nearest."
    )
    align_corners: bool | None = described("A linear upsample keeps its corner cells in place.")
    center_crop: bool | None = described(
        "Let add or concat cut its sources to the smallest, as the original U-Net does."
    )
    parameters: Count | None = described(
        "The parameters of an identity (default 0) or a norm (default 2 per channel)."
    )
    kind: LayerName | None = described("What an identity or a norm is called, such as relu.")
    pooled: bool | None = described(
        "An identity or a norm takes statistics over the whole map, as an instance norm does."
    )
    expects: Count | None = described(
        "The channels or features that the layer was declared with. Any other count is a problem."
    )
    framework: Annotated[Framework, Name] | None = described("Default: the network's.")
    name: LayerName | None = described("Default: the op and the layer's number, as in conv_1.")
    sources: LayerNames | None = Field(
        None,
        alias="from",
        description="Earlier layers by name, or input. Default: the layer before.",
    )

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        for field in sorted(self.model_fields_set - FIELDS_OF[self.op]):
            raise InputError(field, f"{self.op} has no use for {field}. Leave it out.", {field: ""})
        for field, example in REQUIRED.get(self.op, {}).items():
            if getattr(self, field) is None and self.w is None:
                message = f"{self.op} needs {field}, as in {field}={example}."
                raise InputError(field, message, {field: example})
        count = len(self.sources or ("the layer before",))
        if self.op in MERGES and count < 2:
            raise InputError("from", f"{self.op} needs two or more names in from, as in from=a,b.")
        if self.op not in MERGES and count > 1:
            message = f"{self.op} reads one layer, not {count}. Join them with add or concat first."
            raise InputError("from", message)
        if self.op in ("pad", "crop") and isinstance(self.padding, str):
            message = f"{self.op} has no kernel, so it takes numbers, not {quoted(self.padding)}."
            raise InputError("padding", message, {"padding": "1"})
        return self


WINDOW_FIELDS = frozenset(LayerSpec.model_fields.keys() & NetworkLayer.model_fields.keys())
_USED_BY: dict[str, set[str]] = {
    **{op: set(WINDOW_FIELDS - idle) for op, idle in IDLE_FIELDS.items()},
    "add": {"center_crop"},
    "multiply": {"center_crop"},
    "concat": {"center_crop"},
    "upsample": {"scale", "mode", "align_corners"},
    "identity": {"parameters", "kind", "pooled"},
    "norm": {"parameters", "kind", "pooled"},
    "pad": {"padding", "padding_mode"},
    "crop": {"padding"},
    "flatten": set(),
    "reshape": {"output_size", "out_channels"},
    "linear": {"out_features", "bias"},
}
FIELDS_OF = {
    op: frozenset({"op", "name", "sources", "expects", "framework", *used})
    for op, used in _USED_BY.items()
}
"""The fields that each op takes; `sources` is spelled `from` in a request."""

REQUIRED: dict[str, dict[str, str]] = {
    **{
        str(op): {"output_size": "1"} if "adaptive" in op else {"kernel": "3"} for op in IDLE_FIELDS
    },
    "upsample": {"scale": "2"},
    "pad": {"padding": "1"},
    "crop": {"padding": "1"},
    "reshape": {"output_size": "7x7"},
    "linear": {"out_features": "10"},
}
