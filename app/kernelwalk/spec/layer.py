"""The fields of a layer: one vocabulary for JSON, URLs, forms, the command line and Python."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from kernelwalk.core.plan import Op, PaddingMode
from kernelwalk.spec.arrays import Bias, Values, array_text
from kernelwalk.spec.base import Name, Spec
from kernelwalk.spec.sizes import (
    Count,
    NaturalSizes,
    Padding,
    PositiveSizes,
    padding_text,
    sizes_text,
)

Framework = Literal["pytorch", "keras", "onnx"]
FRAMEWORK_NAMES: dict[Framework, str] = {"pytorch": "PyTorch", "keras": "Keras", "onnx": "ONNX"}
OP_NAMES: dict[Op, str] = {
    "conv": "a convolution",
    "conv_transpose": "a transposed convolution",
    "max_pool": "a max pool",
    "avg_pool": "an average pool",
    "adaptive_max_pool": "an adaptive max pool",
    "adaptive_avg_pool": "an adaptive average pool",
}

_WINDOW = {"kernel", "stride", "dilation", "padding"}
_WEIGHTS = {"groups", "flip", "w", "bias", "padding_mode"}
_USED_BY: dict[Op, set[str]] = {
    "conv": _WINDOW | _WEIGHTS,
    "conv_transpose": _WINDOW | _WEIGHTS | {"output_padding", "output_size"},
    "max_pool": _WINDOW | {"ceil_mode"},
    "avg_pool": _WINDOW | {"ceil_mode", "count_include_pad"},
    "adaptive_max_pool": {"output_size"},
    "adaptive_avg_pool": {"output_size"},
}
IDLE_FIELDS = {op: frozenset().union(*_USED_BY.values()) - used for op, used in _USED_BY.items()}
"""The fields that each op has no use for."""


def described(description: str, *examples: Any) -> Any:
    """An optional field with its line of documentation."""
    return Field(None, description=description, examples=list(examples) or None)


class LayerSpec(Spec):
    """One layer. `None` is an absent field; `resolve` supplies the defaults."""

    op: Annotated[Op, Name] = Field("conv", description="The kind of layer.")
    input: PositiveSizes | None = described(
        "1 to 3 spatial sizes of the layer's own input. Default: the shape of x.", "6x6"
    )
    kernel: PositiveSizes | None = described(
        "One size for all axes, or one per axis. Default: the shape of w.", "3"
    )
    stride: PositiveSizes | None = described(
        "The step between kernel positions. Default: 1; for a pool, its kernel."
    )
    dilation: PositiveSizes | None = described("The step between the kernel's taps. Default: 1.")
    padding: Padding | None = described(
        "A number; per axis a number or before:after, as in 0:1x2; or valid, same, same_lower, "
        "half, full or causal. It crops a transposed layer's output. Default: 0."
    )
    padding_mode: Annotated[PaddingMode, Name] | None = described(
        "What a convolution's padding holds. reflect mirrors without the edge cell, as PyTorch "
        "does; symmetric repeats it, and is what SciPy's ndimage calls reflect. Default: zeros."
    )
    output_padding: NaturalSizes | None = described(
        "Cells added to the end of a transposed layer's output."
    )
    output_size: PositiveSizes | None = described(
        "An adaptive pool's result, or the size wanted of a transposed layer."
    )
    ceil_mode: bool | None = described("Keep a pool's last, partial window. Default: false.")
    count_include_pad: bool | None = described(
        "Count padding in an average's divisor. Default: true."
    )
    in_channels: Count | None = described("Input channels. Default: as x or w has them, or 1.")
    out_channels: Count | None = described(
        "Filters. Default: as w has them, or 1. A pool keeps its channels."
    )
    groups: Count | None = described("Independent groups of channels. Default: 1.")
    flip: bool | None = described("True convolution instead of cross-correlation. Default: false.")
    framework: Annotated[Framework, Name] | None = described(
        "Apply this framework's defaults, meanings and refusals."
    )
    x: Values | None = described(
        "The input, [in_channels][…], as lists or pasted text such as 1,2;3,4; or sample, edge, "
        "count or ones. Default: small fixed integers."
    )
    w: Values | None = described(
        "The weights, [out_channels][in_channels/groups][…] or, when transposed, "
        "[in_channels][out_channels/groups][…]. Without channel axes one kernel serves every "
        "channel. Or edges, sobel, blur, sharpen, identity or ones. Default: small fixed integers."
    )
    bias: Bias | None = described("One number per filter, or true for fixed ones. Default: none.")

    def as_query(self) -> dict[str, str]:
        """The fields that were given, as text that parses back to the same request."""
        return {
            name: field_text(name, value)
            for name in type(self).model_fields
            if name in self.model_fields_set and (value := getattr(self, name)) is not None
        }


def field_text(name: str, value: Any) -> str:
    if name == "padding":
        return padding_text(value, collapse=False)
    if isinstance(value, np.ndarray):
        return array_text(value)
    if isinstance(value, tuple):
        # 3x3 stays 3x3: where there is no input, it is what gives the rank.
        numbers = all(isinstance(item, int) for item in value)
        return sizes_text(value, collapse=False) if numbers else ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
