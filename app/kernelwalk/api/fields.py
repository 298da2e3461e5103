"""The keywords of the Python API, for type checkers. The request models check their values."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from kernelwalk.core.plan import Op, PaddingMode
from kernelwalk.figures.options import Background, LabelMode, Shading, View
from kernelwalk.figures.theme import Theme
from kernelwalk.spec.layer import Framework

SizesLike = int | str | Sequence[int]


class LayerFields(TypedDict, total=False):
    op: Op
    input: SizesLike
    kernel: SizesLike
    stride: SizesLike
    dilation: SizesLike
    padding: int | str | Sequence[int | Sequence[int]]
    padding_mode: PaddingMode
    output_padding: SizesLike
    output_size: SizesLike
    ceil_mode: bool
    count_include_pad: bool
    in_channels: int
    out_channels: int
    groups: int
    flip: bool
    framework: Framework
    x: ArrayLike
    w: ArrayLike
    bias: ArrayLike


class LookOptions(TypedDict, total=False):
    theme: Theme
    width: int
    fps: float
    step: int
    every: int
    pin: int
    aspect: str
    background: Background
    caption: bool


class FigureOptions(LookOptions, total=False):
    view: View
    labels: LabelMode
    shading: Shading
    first_channel: int
    first_filter: int
    only: Literal["output"]
    dy: ArrayLike
    adjust: str | Sequence[str]
