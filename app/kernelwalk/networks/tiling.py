"""How to cut a large input into tiles, or a stream into chunks, and get the same output."""

from fractions import Fraction
from math import lcm

from pydantic import BaseModel, Field

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes, ceil_div
from kernelwalk.networks.analysis import AnalysedNode, Analysis, pools_statistics
from kernelwalk.networks.fields import AxisField
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.ops.cells import spreads
from kernelwalk.networks.reach import Pattern, hull

_NO_TILES = (
    "This matters only for an input that is too large to run at once: it cannot be cut into "
    "tiles, since"
)


class Milliseconds(BaseModel):
    """The last axis in time."""

    alignment: float
    context: list[float]
    halo: list[float]


class Tiling(BaseModel):
    alignment: list[int] = Field(
        description="Per axis, the least shift of the input that shifts every layer's grid by "
        "whole cells."
    )
    context: list[list[int]] = Field(
        description="Per axis, the input cells that the outputs of one aligned block read before "
        "it and after it. For a stream: the left context and the look-ahead."
    )
    halo: list[list[int]] = Field(description="`context` rounded up to multiples of `alignment`.")
    milliseconds: Milliseconds | None = Field(
        description="The last axis in time, if `sample_rate` is given."
    )


def tiling_of(analysis: Analysis, sample_rate: float | None = None) -> Tiling | str | None:
    """The tiling, or a sentence that says why there is none. None where it is no question."""
    graph = analysis.graph
    outputs = [x.node for x in graph.outputs if x.node is not None and x.node != INPUT]
    if analysis.problem or not outputs or not analysis.model.input:
        return None
    numbers = [n for n in sorted(graph.ancestors(*outputs)) if _follows_input(analysis.nodes[n])]
    nodes = [analysis.nodes[number] for number in numbers]
    for number, node in zip(numbers, nodes, strict=True):
        if why := _obstacle(node, is_output=number in outputs):
            return f"{_NO_TILES} {node.name} {why}."
    rank = len(analysis.input)
    alignment = [lcm(*(_pattern(node.axes[n]).shift for node in nodes)) for n in range(rank)]
    if why := _rigid_layer(analysis, numbers, alignment):
        return f"{_NO_TILES} {why}."
    ends = [analysis.nodes[number] for number in outputs if number in numbers]
    if not ends:
        return None
    context = [_context([node.axes[n] for node in ends], alignment[n]) for n in range(rank)]
    halo = [
        [ceil_div(cells, block) * block for cells in pair]
        for pair, block in zip(context, alignment, strict=True)
    ]
    in_time = None
    if sample_rate:
        cell = 1000 / sample_rate
        in_time = Milliseconds(
            alignment=alignment[-1] * cell,
            context=[cells * cell for cells in context[-1]],
            halo=[cells * cell for cells in halo[-1]],
        )
    return Tiling(alignment=alignment, context=context, halo=halo, milliseconds=in_time)


def _follows_input(node: AnalysedNode) -> bool:
    return any(axis.full is None or axis.full.reach for axis in node.axes)


def _pattern(axis: AxisField) -> Pattern:
    assert axis.full
    return axis.full.reach[0]


def _obstacle(node: AnalysedNode, is_output: bool) -> str | None:
    if pools_statistics(node):
        return "takes statistics over the whole map"
    for axis in node.axes:
        if axis.full is None:
            return "is a layer that Kernelwalk has no rule for"
        if spreads(node.node) and not _only_constants(axis):
            return "joins a branch that reads the whole map"
        if len(axis.full.reach) > 1:
            return "joins branches that have shrunk the map by different factors"
        for stencil in axis.stencils:
            if (stencil is None or stencil.is_summary) and not _only_constants(axis):
                return "reads the whole map"
            if stencil and stencil.border == "circular":
                return "wraps around the map's borders"
            if stencil and not stencil.is_exact:
                return "resizes by a factor that depends on the input's size"
        if not axis.track or (node.op == "flatten" and is_output) or not _pattern(axis).shift:
            return "flattens the map"
    if is_output and len({d.dim for axis in node.axes for d in axis.track}) < len(node.axes):
        return "flattens the map"
    return None


def _only_constants(axis: AxisField) -> bool:
    """Whether all that it reads whole is a second input, such as a label."""
    return axis.full is axis.local


def _rigid_layer(analysis: Analysis, numbers: list[int], alignment: list[int]) -> str | None:
    """A size may be written into the code. So see whether each layer grows with the input."""
    larger = tuple(size + block for size, block in zip(analysis.input, alignment, strict=True))
    try:
        grown = analysis.model.trace(larger)
    except InputError:
        return "no larger input can be traced"
    if grown.misfit or len(grown.nodes) != len(analysis.nodes):
        return "the network is written for this one input size"
    for number in numbers:
        node = analysis.nodes[number]
        if not _grows(node, grown.nodes[number].output.shape, alignment):
            return f"what {node.name} reads depends on the input's size"
    return None


def _grows(node: AnalysedNode, grown: Sizes, alignment: list[int]) -> bool:
    shape = node.node.output.shape
    for axis, block in zip(node.axes, alignment, strict=True):
        pattern, (dim, _, size) = _pattern(axis), axis.track[0]
        growth = Fraction(block * len(pattern.spans), pattern.shift)
        if len(axis.track) == 1 and size == shape[dim] and grown[dim] - size != growth:
            return False
    return True


def _context(outputs: list[AxisField], alignment: int) -> list[int]:
    spans = []
    for pattern in map(_pattern, outputs):
        # The block's outputs are whole periods, so its first and its last hold the extremes.
        last = alignment // pattern.shift - 1
        for first, end in filter(None, pattern.spans):
            spans.append((first, end + last * pattern.shift))
    first, end = hull(spans) or (0, 0)
    return [max(-first, 0), max(end - (alignment - 1), 0)]
