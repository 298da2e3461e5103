"""What a figure can show: a layer or a network. Both take every format, and embed alike."""

from collections.abc import Mapping
from typing import Any

from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.views.catalogue import layer_scene
from kernelwalk.spec.resolve import resolve

AnyFigure = FigureSpec
FIGURE_MODELS = (FigureSpec,)


def figure_model(fields: Mapping[str, Any]) -> type[AnyFigure]:
    return FigureSpec


def parse_figure(fields: Mapping[str, Any]) -> AnyFigure:
    return figure_model(fields).parse(fields)


def scene_of(spec: AnyFigure) -> Scene:
    return layer_scene(spec, resolve(spec))
