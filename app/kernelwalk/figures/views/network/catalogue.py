"""The views of a whole network."""

from collections.abc import Callable
from typing import NamedTuple

from kernelwalk.figures.scene import Scene
from kernelwalk.figures.views.network.architecture.view import architecture_scene
from kernelwalk.figures.views.network.coverage import coverage_scene
from kernelwalk.figures.views.network.field import field_scene
from kernelwalk.figures.views.network.maps import maps_scene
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
    "coverage": NetworkViewEntry(
        "Coverage", "How many paths lead from each input cell to one cell.", coverage_scene
    ),
    "maps": NetworkViewEntry(
        "Maps", "What each layer makes of a picture, in a network that has weights.", maps_scene
    ),
}


def network_scene(spec: NetworkFigureSpec, network: Analysis) -> Scene:
    return NETWORK_VIEWS[spec.view].build(spec, network)
