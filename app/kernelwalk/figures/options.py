"""How a figure is to look."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from kernelwalk.core import limits
from kernelwalk.figures.layout import FULL_WIDTH, NARROWEST, FigurePage
from kernelwalk.figures.theme import Theme
from kernelwalk.spec.arrays import Values
from kernelwalk.spec.base import Name, Spec
from kernelwalk.spec.layer import LayerSpec, described

View = Literal["oblique", "flat", "stamp", "patches", "matrix", "coverage", "backward"]
LabelMode = Literal["numbers", "symbols", "none"]
Shading = Literal["heat", "picture", "tint"]
Background = Literal["paper", "none"]
Format = Literal["svg", "gif", "png", "pdf", "tex", "html"]
PHONE_WIDTH = 360
_SLIDE = 660
"""The side of a square canvas. At 16:9 it makes a title a thirtieth of the height."""


def _items(value: Any) -> Any:
    return re.split(r"[\s,;]+", value.lower().strip(" ,")) if isinstance(value, str) else value


Adjust = Annotated[
    tuple[str, ...],
    Field(min_length=1, max_length=12),
    BeforeValidator(_items),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]


def _aspect(value: Any) -> str:
    sides = re.fullmatch(
        r"([0-9]{1,5}(?:\.[0-9]{1,9})?)(?: *[:/x×] *([0-9]{1,5}))?", str(value).strip()
    )
    width, height = (float(sides[1]), float(sides[2] or 1)) if sides else (0, 0)
    if not (height and 1 / 4 <= width / height <= 4):
        raise ValueError("should be a width and a height, as in 16:9, from 1:4 to 4:1")
    return f"{width:g}:{height:g}"


class Look(Spec):
    """The options of any figure, whatever it shows."""

    theme: Annotated[Theme, Name] | None = described(
        "Default: light in a file; a player follows its page."
    )
    width: Annotated[int, Field(ge=64, le=limits.WIDTH.most)] | None = described(
        f"In pixels. Below {FULL_WIDTH} the figure is laid out anew, so its text stays legible."
    )
    fps: Annotated[float, Field(ge=0.1, le=50, allow_inf_nan=False)] = Field(
        1.5, description="Steps a second."
    )
    step: Annotated[int, Field(ge=0, le=10**18)] | None = described("One still, counted from 0.")
    every: Annotated[int, Field(ge=1, le=10**18)] = Field(
        1,
        description="Export every nth step. Left out, a picture or a walk too long for a file "
        "gives a short tour instead.",
    )
    pin: Annotated[int, Field(ge=0, le=10**18)] | None = described(
        "One still of what pointing at a cell shows, by the number that the explorer's link holds."
    )
    aspect: Annotated[str, BeforeValidator(_aspect)] | None = described(
        "The shape of the canvas, as in 16:9. The figure is laid out to fill it."
    )
    background: Annotated[Background, Name] = Field(
        "paper", description="none is transparent, in SVG, PNG, PDF and TikZ."
    )
    caption: bool | None = described(
        "Print the worked sum under the figure. Default: unless labels is none."
    )

    @property
    def ratio(self) -> float | None:
        """`aspect` as a number."""
        width, _, height = (self.aspect or "").partition(":")
        return float(width) / float(height) if self.aspect else None

    @property
    def wants_tour(self) -> bool:
        """Whether a file takes the tour even where all steps would fit."""
        return False

    @property
    def layout_width(self) -> int:
        """A canvas of any aspect has the same area, so text takes the same share of it."""
        full = round(_SLIDE * self.ratio**0.5) if self.ratio else FULL_WIDTH
        return max(
            min(self.width, full) if self.width and self.width < FULL_WIDTH else full, NARROWEST
        )

    @property
    def page(self) -> FigurePage:
        return FigurePage(self.layout_width, self.ratio, self.caption is not False)


class FigureSpec(Look, LayerSpec):
    """A layer, and how to draw it."""

    view: Annotated[View, Name] = Field("oblique", description="The way of seeing the layer.")
    labels: Annotated[LabelMode, Name] = Field("numbers", description="What the cells show.")
    shading: Annotated[Shading, Name] = Field(
        "heat",
        description="Cells too small for digits become a heat map, or a grey or RGB picture. "
        "tint shades cells by value even where they have digits.",
    )
    first_channel: Annotated[int, Field(ge=1, le=limits.SIZE.most)] | None = described(
        "The first input channel to draw, counted from 1 as in the figure."
    )
    first_filter: Annotated[int, Field(ge=1, le=limits.SIZE.most)] | None = described(
        "The first filter, or output channel, to draw, counted from 1."
    )
    only: Annotated[Literal["output"], Name] | None = described(
        "output gives the output alone as a picture, with a pixel to a cell."
    )
    dy: Values | None = described("The gradient at the output, for the backward view.")
    adjust: Adjust | None = described(
        "The fields that get controls, as in stride,padding. A field can list its values: "
        "stride:1-3, padding:valid|same."
    )

    @property
    def wants_tour(self) -> bool:
        return self.shading == "picture"
