"""The views of a whole network."""

from collections.abc import Callable
from typing import NamedTuple

from kernelwalk.figures.scene import Scene
from kernelwalk.figures.views.network.architecture.view import architecture_scene
from kernelwalk.figures.views.network.field import field_scene
from kernelwalk.figures.views.network.options import NetworkFigureSpec, NetworkView
from kernelwalk.networks.analysis import Analysis


class NetworkViewEntry(NamedTuple):
    title: str
    summary: str
    build: Callable[[NetworkFigureSpec, Analysis], Scene]


NETWORK_VIEWS: dict[NetworkView, NetworkViewEntry] = {
    "architecture": NetworkViewEntry(
        "Architecture", "The whole network as blocks, sized by their shapes.", architecture_scene
    ),
    "field": NetworkViewEntry(
        "Field", "The input cells that one cell sees, traced along one axis.", field_scene
    ),
}


def network_scene(spec: NetworkFigureSpec, network: Analysis) -> Scene:
    return NETWORK_VIEWS[spec.view].build(spec, network)
