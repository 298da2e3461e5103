"""What lies behind a misfit: a floor that lost a cell, or branches with different strides."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from kernelwalk.core.plan import Axis
from kernelwalk.networks.fields import Fields
from kernelwalk.networks.graph import INPUT, Graph, Tensor
from kernelwalk.networks.model import Fix
from kernelwalk.spec.sizes import sizes_text


class Diagnosis(NamedTuple):
    fixes: list[Fix]
    """The likeliest first. None has been tried yet."""
    cause: int | None = None
    what: str = ""
    lead: str = "Earlier,"
    input_matters: bool = True


def diagnose(graph: Graph, fields: Fields | None) -> Diagnosis:
    assert graph.misfit
    misfit = graph.misfit
    own = [Fix(layer=len(graph.nodes), fields=misfit.fix)] if misfit.fix else []
    inputs = [x for x in misfit.node.inputs if x.node is not None]
    if not misfit.axes or not inputs:
        return Diagnosis(own)
    axis = misfit.axes[0]
    if len(inputs) == 1 or any(len(x.sizes) <= axis or x.rank != inputs[0].rank for x in inputs):
        suspects = graph.ancestors(*misfit.node.sources)
        return Diagnosis(own, *next(_floors(_windows(graph, suspects, axis)), (None, "")))
    short, *_, long = sorted(inputs, key=lambda x: x.sizes[axis])
    # What both branches went through cannot set them apart.
    shorter, longer = graph.ancestors(_index(short)), graph.ancestors(_index(long))
    if fields and (found := _strides(graph, fields, short, long, axis, shorter ^ longer)):
        return found
    windows = _windows(graph, shorter ^ longer, axis)
    fixes = [*_output_padding(graph, short, long), *own]
    if not graph.misfit.node.scope.is_leaf:  # code cannot be told to crop
        fixes += _kept_size(graph, shorter - longer)
    return Diagnosis(fixes, *next(_resizings(windows), (None, "")))


def _index(x: Tensor) -> int:
    return INPUT if x.node is None else x.node


Windows = list[tuple[int, Axis, bool]]


def _windows(graph: Graph, suspects: set[int], axis: int) -> Windows:
    plans = [(number, graph.nodes[number].plan) for number in sorted(suspects)]
    return [
        (number, plan.axes[axis], plan.transposed)
        for number, plan in plans
        if plan and not plan.adaptive and axis < plan.rank
    ]


def _floors(windows: Windows) -> Iterator[tuple[int, str]]:
    for number, a, transposed in windows:
        if not transposed and (lost := a.leftover - a.after) > 0:
            cells = "a cell" if lost == 1 else f"{lost:,} cells"
            yield number, f"took {a.input:,} to {a.output:,}, and its floor lost {cells}"


def _resizings(windows: Windows) -> Iterator[tuple[int, str]]:
    """What the layers did to the size, the likeliest cause first."""
    # A floor that leaves a cell unread is harmless where the size still divides evenly.
    yield from _floors([w for w in windows if w[1].output * w[1].stride != w[1].input])
    for number, a, transposed in windows:
        if not transposed and a.output * a.stride > a.input and a.input % a.stride:
            yield number, f"rounded {a.input:,} ÷ {a.stride:,} up to {a.output:,}"
    for number, a, transposed in windows:
        if (a.input * a.stride != a.output) if transposed else (a.output * a.stride != a.input):
            yield number, f"took {a.input:,} to {a.output:,} at stride {a.stride:,}"


def _strides(
    graph: Graph, fields: Fields, short: Tensor, long: Tensor, axis: int, suspects: set[int]
) -> Diagnosis | None:
    """Branches whose cells lie at different distances fit on no input, and no crop aligns them."""
    if axis >= len(fields.of[INPUT]):
        return None
    coarse, fine = (fields.of[_index(x)][axis].jump for x in (short, long))
    if coarse == fine:
        return None
    lead = (
        f"The strides along one branch multiply to {_number(fine)}, and those along the other to "
        f"{_number(coarse)}, so the two maps shrink by different factors:"
    )
    shorter, fixes, cause, what = graph.ancestors(_index(short)), [], None, ""
    for number in sorted(suspects, reverse=True):
        node, jump = graph.nodes[number], fields.of[number][axis].jump
        change = jump / fields.of[node.sources[0]][axis].jump if node.sources else 1
        if change == 1 or (change > 1) != (number in shorter):
            continue
        if cause is None:
            before = node.inputs[0].sizes[axis : axis + 1] or (1,)
            after = node.output.sizes[axis : axis + 1] or (1,)
            cause, what = number, f"took {before[0]:,} to {after[0]:,} on one branch alone"
        if (plan := node.plan) and not plan.adaptive and plan.rank == len(short.sizes):
            jumps = zip(fields.of[_index(short)], fields.of[_index(long)], strict=True)
            strides = [
                a.stride * b.jump / c.jump for a, (c, b) in zip(plan.axes, jumps, strict=False)
            ]
            if all(stride.denominator == 1 for stride in strides):
                fixes.append(Fix(layer=number, fields={"stride": sizes_text(map(int, strides))}))
    if cause is None:
        return Diagnosis([], input_matters=False)
    return Diagnosis(fixes[:3], cause, what, lead, input_matters=False)


def _number(jump: Fraction) -> str:
    return f"{int(jump):,}" if jump.denominator == 1 else str(jump)


def _output_padding(graph: Graph, short: Tensor, full: Tensor) -> Iterator[Fix]:
    """The usual cure where a transposed layer comes back short of its skip."""
    number = _index(short)
    while number != INPUT and graph.nodes[number].op in ("identity", "norm"):
        number = graph.nodes[number].sources[0]
    plan = None if number == INPUT else graph.nodes[number].plan
    if plan and plan.transposed and number not in graph.ancestors(_index(full)):
        pairs = zip(plan.axes, full.sizes, strict=False)
        extra = [a.output_padding + size - a.output for a, size in pairs]
        if all(0 <= cells < a.stride for cells, a in zip(extra, plan.axes, strict=False)):
            yield Fix(layer=number, fields={"output_padding": sizes_text(extra)})


def _kept_size(graph: Graph, branch: set[int]) -> Iterator[Fix]:
    """The usual cure where a convolution beside a skip lacks its padding."""
    for number in sorted(branch):
        plan = graph.nodes[number].plan
        if plan and plan.op == "conv" and all(a.span % 2 for a in plan.axes):
            halves = [a.span // 2 for a in plan.axes]
            if halves != [a.before for a in plan.axes]:
                yield Fix(layer=number, fields={"padding": sizes_text(halves)})
                return
