"""What a figure can show: a layer or a network. Both take every format, and embed alike."""

from collections.abc import Mapping
from typing import Any

from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.views.catalogue import layer_scene
from kernelwalk.figures.views.network.catalogue import network_scene
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.spec import DEFINITIONS
from kernelwalk.spec.base import as_name
from kernelwalk.spec.resolve import resolve

AnyFigure = FigureSpec | NetworkFigureSpec
FIGURE_MODELS = (FigureSpec, NetworkFigureSpec)


def figure_model(fields: Mapping[str, Any]) -> type[AnyFigure]:
    """A request with layers, preset or source is a network."""
    for name, value in fields.items():
        if as_name(name) in DEFINITIONS and value not in (None, ""):
            return NetworkFigureSpec
    return FigureSpec


def parse_figure(fields: Mapping[str, Any]) -> AnyFigure:
    model = figure_model(fields)
    # An empty field is an absent one, also where it belongs to the other subject.
    foreign = (FigureSpec.known | NetworkFigureSpec.known) - model.known
    return model.parse({k: v for k, v in fields.items() if k not in foreign or v not in (None, "")})


def scene_of(spec: AnyFigure) -> Scene:
    if isinstance(spec, NetworkFigureSpec):
        return network_scene(spec, analyse(spec))
    return layer_scene(spec, resolve(spec))
