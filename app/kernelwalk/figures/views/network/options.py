"""How a network's figure is asked for."""

from typing import Annotated, Literal

from pydantic import Field

from kernelwalk.figures.options import Look
from kernelwalk.networks.feeding import FedSpec
from kernelwalk.networks.layer import LayerName, LayerNames
from kernelwalk.spec.base import Name
from kernelwalk.spec.layer import described

NetworkView = Literal["field", "architecture", "coverage", "maps"]


class NetworkFigureSpec(Look, FedSpec):
    """A network, and how to draw it."""

    view: Annotated[NetworkView, Name] = Field("field", description="The way of seeing it.")
    layer: LayerName | None = described(
        "For a network: the name of the layer whose cells the steps walk. Default: the last with "
        "a grid of its own. For maps, the one layer to show with all its channels."
    )
    axis: Annotated[int, Field(ge=0, le=2)] | None = described(
        "For a network: the spatial axis to draw, from 0. Default: the last."
    )
    open: LayerNames | None = described(
        "For view=architecture: the folded blocks or modules to unfold, as in layer1,layer2.0."
    )

    @property
    def wants_tour(self) -> bool:
        return self.view == "coverage"
