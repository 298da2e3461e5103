"""The views, and the layers for which each means something."""

from collections.abc import Callable
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Op, Plan
from kernelwalk.figures.options import FigureSpec, View
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.views import backward, coverage, matrix, patches, stamp, walk
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.spec.tensors import tensors, with_dy


class ViewEntry(NamedTuple):
    title: str
    build: Callable[[ViewContext], Scene]
    suits: Callable[[Op], bool] = lambda _: True


VIEWS: dict[View, ViewEntry] = {
    "oblique": ViewEntry("Oblique", walk.oblique),
    "flat": ViewEntry("Flat", walk.flat),
    "stamp": ViewEntry("Stamp", stamp.stamp, lambda op: op == "conv_transpose"),
    # Ragged windows make no matrix of patches.
    "patches": ViewEntry("Patches", patches.patches, lambda op: not op.startswith("adaptive")),
    "matrix": ViewEntry("Matrix", matrix.matrix),
    "coverage": ViewEntry("Coverage", coverage.coverage),
    "backward": ViewEntry("Backward", backward.backward),
}


def views_for(op: Op) -> list[View]:
    return [view for view, entry in VIEWS.items() if entry.suits(op)]


def layer_scene(spec: FigureSpec, plan: Plan) -> Scene:
    if not VIEWS[spec.view].suits(plan.op):
        message = f"{plan.op} has no {spec.view} view. It has: {', '.join(views_for(plan.op))}."
        raise InputError("view", message, {"view": "flat"})
    numbers = tensors(spec, plan)
    if spec.view == "backward" or spec.dy is not None:
        numbers = with_dy(numbers, spec.dy)
    return VIEWS[spec.view].build(ViewContext(numbers, spec))
