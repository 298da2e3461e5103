"""What a request will cost, judged from its sizes before any work is done."""

from math import prod

from kernelwalk.core import windows
from kernelwalk.core.plan import Plan
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.subjects import AnyFigure
from kernelwalk.service.messages import Cost
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve

_LIGHT_CELLS = 60_000
"""These take less time than a hand-over to a thread would save."""
_LARGE_CELLS = 500_000
"""Writing these as JSON holds the interpreter for up to 50 ms at a stretch."""


def of_cells(cells: int) -> Cost:
    if cells <= _LIGHT_CELLS:
        return "light"
    return "large" if cells <= _LARGE_CELLS else "heavy"


def of_plan(plan: Plan) -> Cost:
    arrays = prod(plan.x_shape) + prod(plan.y_shape) + plan.parameters
    padded = prod(a.padded * (a.stride if plan.transposed else 1) + a.span for a in plan.axes)
    tables = sum(axis.kernel * axis.output for axis in plan.axes)
    return of_cells(arrays + windows.window_cells(plan) + padded + tables + plan.multiply_adds // 4)


def of_values(spec: LayerSpec) -> Cost:
    return of_plan(resolve(spec))


def of_svg(spec: AnyFigure) -> Cost:
    """A still, or a short walk, costs about what a page's update does."""
    if not isinstance(spec, FigureSpec):
        return "heavy" if spec.step is None else "large"
    plan = resolve(spec)
    if spec.step is not None:
        return "light" if of_plan(plan) == "light" else "large"
    outputs = prod(plan.y_shape)
    arrows = 0 if plan.padding_mode == "zeros" else outputs * prod(plan.kernel)
    short = max(outputs, prod(plan.x_shape)) <= 150 and arrows <= 1500
    return "light" if short and of_plan(plan) == "light" else "heavy"
