"""The views, and the layers for which each means something."""

from collections.abc import Callable
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Op, Plan
from kernelwalk.figures.options import FigureSpec, View
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.views import backward, coverage, matrix, patches, stamp, walk
from kernelwalk.figures.views.output_picture import output_picture
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.excerpt import check_window, excerpt
from kernelwalk.figures.views.volume.view import VolumeView, has_volumes
from kernelwalk.spec.tensors import lazy_tensors


class ViewEntry(NamedTuple):
    title: str
    summary: str
    """What it shows, in one line."""
    build: Callable[[ViewContext], Scene]
    suits: Callable[[Op], bool] = lambda _: True


VIEWS: dict[View, ViewEntry] = {
    "oblique": ViewEntry(
        "Oblique", "A window slides over the input, and each stop makes one output.", walk.oblique
    ),
    "flat": ViewEntry(
        "Flat", "The input, the kernel and the output side by side, with their numbers.", walk.flat
    ),
    "stamp": ViewEntry(
        "Stamp",
        "Each input stamps a scaled copy of the kernel, and the stamps add up.",
        stamp.stamp,
        lambda op: op == "conv_transpose",
    ),
    "patches": ViewEntry(
        "Patches",
        "Each window becomes one row of a table, which then meets the kernel (im2col).",
        patches.patches,
        lambda op: not op.startswith("adaptive"),  # ragged windows make no table
    ),
    "matrix": ViewEntry(
        "Matrix", "The whole layer as one matrix, with a row for each output.", matrix.matrix
    ),
    "coverage": ViewEntry(
        "Coverage",
        "How often each input is read, and how many inputs each output sees.",
        coverage.coverage,
    ),
    "backward": ViewEntry(
        "Backward",
        "How the gradient flows back from the output, as it does in training.",
        backward.backward,
    ),
}


def views_for(op: Op) -> list[View]:
    return [view for view, entry in VIEWS.items() if entry.suits(op)]


def layer_scene(spec: FigureSpec, plan: Plan) -> Scene:
    if not VIEWS[spec.view].suits(plan.op):
        message = f"{plan.op} has no {spec.view} view. It has: {', '.join(views_for(plan.op))}."
        raise InputError("view", message, {"view": "flat"})
    numbers = lazy_tensors(spec, plan, spec.dy)
    if spec.only:
        return output_picture(numbers, spec)
    if spec.view == "oblique" and has_volumes(plan, spec.shading == "picture"):
        check_window(numbers)
        return VolumeView(ViewContext(numbers, spec, plan)).scene()
    return VIEWS[spec.view].build(ViewContext(excerpt(numbers, spec), spec, plan))
