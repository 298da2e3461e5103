"""A network as a front end hands it over: something that can be traced at any input size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes, times
from kernelwalk.networks.graph import INPUT, Graph, MisfitError, Tensor, recording
from kernelwalk.networks.links import Link
from kernelwalk.spec.layer import Framework
from kernelwalk.spec.sizes import sizes_text

Layout = Literal["channels_first", "channels_last", "no_channels", "flat"]
SET_CHANNELS = "Set Channels: 1 for grey pictures, or 3 for colour (in code, in_channels=3)."


class Fix(BaseModel):
    layer: int = Field(description="The 0-based layer to change.")
    fields: dict[str, str] = Field(description="Its new fields as text; an empty one is removed.")


class Edit(BaseModel):
    line: int = Field(description="The line of `source`, from 1.")
    text: str = Field(description="The whole new line, with its indentation.")


@dataclass(frozen=True)
class Model:
    framework: Framework | None
    input: Sizes
    """The spatial sizes; none if the model starts flat."""
    in_channels: int
    """Or the features, if it starts flat."""
    forward: Callable[[Tensor], Iterable[Tensor]]
    """Calls ops on the input, and returns the outputs."""
    layout: Layout = "channels_first"
    notes: tuple[str, ...] = ()
    mended: Callable[[Graph, Fix], Iterable["Model"]] | None = None
    """This model with the fix made, in each way that there is to make it."""
    edits: tuple[Edit, ...] = ()
    """Those by which `mended` made this model from the user's code."""
    links: Sequence[Link] = ()
    """The layers, if the network was given as layers."""
    cost_of_a_layer: int = 1
    """How much longer a layer takes to trace than one from a list."""
    traced: Graph | None = None
    """The trace at `input`, if the front end has made it already."""
    batch: int = 1

    def trace(self, sizes: Sizes | None = None) -> Graph:
        if self.traced and not sizes:
            return self.traced
        graph = Graph(self.framework, input=self.input_of(sizes or self.input), batch=self.batch)
        with recording(graph):
            try:
                graph.outputs = list(self.forward(graph.input))
            except MisfitError as misfit:
                graph.misfit = misfit.with_traceback(None)
        return graph

    def input_of(self, sizes: Sizes) -> Tensor:
        if self.layout == "no_channels":
            return Tensor((self.batch, *sizes), len(sizes) + 1, INPUT)
        if self.layout == "channels_last":
            return Tensor((self.batch, *sizes, self.in_channels), len(sizes) + 1, INPUT)
        return Tensor((self.batch, self.in_channels, *sizes), 1, INPUT)


def read_input(
    given: Sizes | None, in_channels: int | None, rank: int, usual_channels: int | None
) -> tuple[Sizes, int | None]:
    """The sizes and channels that `input` and `in_channels` mean to a model of this rank.

    People write 224, 224x224, 3x224x224, 224x224x3 and (1, 3, 224, 224).
    """
    example = sizes_text((max(given or (224,)),) * rank, collapse=False)
    if given is None:
        message = f"The model does not give the input's size. Set Input (in code, input={example})."
        raise InputError("input", message, {"input": example})
    if len(given) in (1, rank):
        return given * (rank // len(given)), in_channels or usual_channels
    if len(given) in (rank + 1, rank + 2):
        shape = given[-rank - 1 :]
        readings = [(shape[1:], shape[0]), (shape[:-1], shape[-1])]
        for wanted in [in_channels] if in_channels else [usual_channels, 3, 1, 2, 4]:
            for sizes, channels in readings:
                if channels == wanted:
                    return sizes, channels
        for sizes, channels in readings:
            if not in_channels and rank > 1 and len(set(sizes)) == 1 and channels != sizes[0]:
                return sizes, channels
    with_channels = f", with {in_channels:,} channels" if in_channels else ""
    message = f"The model is {rank}-D{with_channels}, but input is {times(given)}. Try {example}."
    raise InputError("input", message, {"input": example})


def read_features(given: Sizes | None, in_channels: int | None, usual: int | None) -> int | None:
    """What they mean to a model that starts flat; None if they describe a grid."""
    sizes = [size for size in (*(given or ()), in_channels or 1) if size > 1]
    if len(sizes) > 1:
        return None
    return sizes[0] if sizes else usual or 1
