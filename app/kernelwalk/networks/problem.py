"""Why a network does not fit: the layer to blame, the input sizes that work, and a fix."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Axis, Sizes, times
from kernelwalk.networks.editing import changed
from kernelwalk.networks.graph import INPUT, Graph
from kernelwalk.networks.layer import MERGES
from kernelwalk.networks.nodes import Fitted, MisfitError, Shape, fit
from kernelwalk.networks.text import layers_text
from kernelwalk.spec.sizes import sizes_text

# What the search for an input size may spend in each direction: about a tenth of a second.
_SEARCH_BUDGET = 100_000
_COST_OF_FITTING = 40


class Fix(BaseModel):
    layer: int = Field(description="The 0-based layer to change.")
    fields: dict[str, str] = Field(description="Its new fields as text; an empty one is removed.")


class Problem(BaseModel):
    layer: int = Field(description="The 0-based layer that fails.")
    name: str = Field(description="That layer's name.")
    message: str = Field(description="What fails, why, and what would work.")
    cause: int | None = Field(description="The earlier layer that lost or gained the cell, if any.")
    inputs: list[list[int]] = Field(
        description="The nearest smaller and larger input on which the whole network fits, as far "
        "as a bounded search finds them."
    )
    fix: Fix | None = Field(description="A change that lets the failing layer fit this input.")


def explain(graph: Graph, fitted: dict[int, Fitted], index: int, misfit: MisfitError) -> Problem:
    link = graph.links[index]
    sentences = [f"Layer {index + 1} ({link.name}) does not fit: {misfit.reason}."]
    cause = None
    if misfit.axes and (found := _cause(graph, fitted, index, misfit.axes[0])):
        cause, what = found
        sentences.append(f"Earlier, layer {cause + 1} ({graph.links[cause].name}) {what}.")
    inputs = [list(size) for step in (-1, 1) if (size := _nearest_input(graph, misfit, step))]
    if inputs:
        subject = "inputs that work are" if len(inputs) > 1 else "input that works is"
        sentences.append(f"The nearest {subject} {' and '.join(map(times, inputs))}.")
    fix = _output_padding(graph, fitted, index) if misfit.axes else None
    if misfit.fix and not fix:
        fix = Fix(layer=index, fields=misfit.fix)
    if fix:
        changes = " and ".join(f"{k}={v}" if v else f"no {k}" for k, v in fix.fields.items())
        advice = f"give {graph.links[fix.layer].name} {changes}"
        if later := _fails_after(graph, fix):
            sentences.append(f"To get past this layer, {advice}; {later} then fails.")
        else:
            sentences.append(f"To keep this input, {advice}.")
    message = " ".join(sentences)
    return Problem(
        layer=index, name=link.name, message=message, cause=cause, inputs=inputs, fix=fix
    )


def _fails_after(graph: Graph, fix: Fix) -> str | None:
    """The name of the first layer that does not fit once the fix is made."""
    shapes = {INPUT: graph.input}
    for index, (layer, name, sources) in enumerate(graph.links):
        try:
            if index == fix.layer:
                layer = changed(graph.links, index, fix.fields)[index]
            shapes[index] = fit(layer, tuple(shapes[n] for n in sources), graph.framework).shape
        except (MisfitError, InputError):
            return name
    return None


def _ancestors(graph: Graph, last: int) -> set[int]:
    found = {last}
    for index in range(last, INPUT, -1):
        if index in found:
            found.update(graph.links[index].sources)
    return found - {INPUT}


def _cause(
    graph: Graph, fitted: dict[int, Fitted], index: int, axis: int
) -> tuple[int, str] | None:
    link = graph.links[index]
    if link.layer.op in MERGES:  # what both branches went through cannot set them apart
        ordered = sorted(link.sources, key=lambda source: fitted[source].shape.sizes[axis])
        suspects = _ancestors(graph, ordered[0]) ^ _ancestors(graph, ordered[-1])
    else:
        suspects = _ancestors(graph, link.sources[0])
    windows = [
        (number, plan.axes[axis], plan.transposed)
        for number in sorted(suspects)
        if (plan := fitted[number].plan) and not plan.adaptive
    ]
    return next(_changes(windows, link.layer.op in MERGES), None)


def _changes(windows: list[tuple[int, Axis, bool]], merge: bool) -> Iterator[tuple[int, str]]:
    """What the layers did to the size, the likeliest cause first."""
    for number, a, transposed in windows:
        if not transposed and (lost := a.leftover - a.after) > 0:
            cells = "a cell" if lost == 1 else f"{lost:,} cells"
            yield number, f"took {a.input:,} to {a.output:,}, and its floor lost {cells}"
    for number, a, transposed in windows if merge else ():
        if not transposed and a.output * a.stride > a.input and a.input % a.stride:
            yield number, f"rounded {a.input:,} ÷ {a.stride:,} up to {a.output:,}"
    for number, a, transposed in windows if merge else ():
        if (a.input * a.stride != a.output) if transposed else (a.output * a.stride != a.input):
            yield number, f"took {a.input:,} to {a.output:,} at stride {a.stride:,}"


def _output_padding(graph: Graph, fitted: dict[int, Fitted], index: int) -> Fix | None:
    """The usual cure where a transposed layer comes back short of its skip."""
    link = graph.links[index]
    if link.layer.op not in MERGES or len(link.sources) != 2:
        return None
    short, full = sorted(link.sources, key=lambda source: fitted[source].shape.sizes)
    while short != INPUT and graph.links[short].layer.op in ("identity", "norm"):
        short = graph.links[short].sources[0]
    plan, wanted = fitted[short].plan, fitted[full].shape.sizes
    if not plan or not plan.transposed or short in _ancestors(graph, full):
        return None
    pairs = list(zip(plan.axes, wanted, strict=True))
    extra = tuple(a.output_padding + size - a.output for a, size in pairs)
    if not all(0 <= cells < a.stride for cells, a in zip(extra, plan.axes, strict=True)):
        return None
    changed = graph.links[short].layer.model_copy(update={"output_padding": extra})
    try:
        result = fit(changed, (Shape(plan.in_channels, plan.input),), graph.framework)
    except (MisfitError, InputError):
        return None
    fix = Fix(layer=short, fields={"output_padding": sizes_text(extra)})
    return fix if result.shape.sizes == wanted else None


def _nearest_input(graph: Graph, misfit: MisfitError, step: int) -> Sizes | None:
    """Move the axes at fault a cell at a time. Axes are independent, so each stops at its best."""
    kinds = [layers_text([link.layer]).partition(" name=")[0] for link in graph.links]
    known: dict[tuple[str, tuple[Shape, ...]], Shape] = {}
    sizes, spent = graph.input.sizes, 0
    while misfit.axes and spent < _SEARCH_BUDGET and not (misfit.too_small and step < 0):
        sizes = tuple(size + step * (n in misfit.axes) for n, size in enumerate(sizes))
        if min(sizes) < 1:
            break
        shapes = {INPUT: Shape(graph.input.channels, sizes)}
        try:
            for index, (layer, _, sources) in enumerate(graph.links):
                key = (kinds[index], tuple([shapes[source] for source in sources]))
                spent += len(sources)
                if key not in known:
                    spent += _COST_OF_FITTING if layer.kernel else 5
                    known[key] = fit(layer, key[1], graph.framework).shape
                shapes[index] = known[key]
        except MisfitError as next_misfit:
            misfit, spent = next_misfit, spent + _COST_OF_FITTING
        except InputError:
            break
        else:
            return sizes
    return None
