"""The layers that a diagram shows. Activations, norms and reshapes go with the layer before."""

from dataclasses import dataclass, field
from math import log2, prod

from kernelwalk.core.plan import Sizes
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT, Node, Tensor

_RESIZES = ("upsample", "pixel_shuffle", "pixel_unshuffle", "unfold")
_ALWAYS_SHOWN = ("input", "linear", "attention", "recurrent", "embedding", "reduce", *_RESIZES)


@dataclass(eq=False)
class ShownLayer:
    index: int
    """Of its node. The layer that does not fit comes after the last."""
    name: str
    node: Node | None
    tensor: Tensor
    sources: list["ShownLayer"]
    sides: Sizes
    is_traced: bool
    """Whether `sides` are the input's axes, so that a cell has a place in it."""
    level: int = 0
    """How often the resolution has been halved."""
    fits: bool = True
    readers: list["ShownLayer"] = field(default_factory=list)
    batch: int = 1

    @property
    def op(self) -> str:
        return self.node.op if self.node else "input"

    @property
    def channels(self) -> int:
        return max(self.tensor.cells // max(self.batch * prod(self.sides), 1), 1)

    @property
    def is_flat(self) -> bool:
        return prod(self.sides) <= 1

    @property
    def is_merge(self) -> bool:
        return len(self.sources) > 1

    @property
    def is_pool(self) -> bool:
        return "pool" in self.op or self.op == "reduce"

    @property
    def descent(self) -> int:
        """In levels. Negative where it upsamples."""
        return self.level - self.sources[0].level if len(self.sources) == 1 else 0


def _is_shown(node: Node, sources: list[ShownLayer], is_output: bool) -> bool:
    if node.op == "input" or len(sources) != 1:
        return node.op == "input" or bool(sources)
    before, after = sources[0].tensor, node.output
    unflattens = sources[0].is_flat and node.op == "reshape" and after.rank > 3
    return (
        bool(node.plan or node.multiply_adds)
        or node.op in _ALWAYS_SHOWN
        or (unflattens and min(after.sizes) > 1)
        or ((is_output or node.op == "unknown") and before.cells != after.cells)
    )


def _level(layer: ShownLayer) -> int:
    """Cells that a window loses at the borders do not change the resolution."""
    if not layer.sources:
        return 0
    source = min(layer.sources, key=lambda other: abs(prod(other.sides) - prod(layer.sides)))
    plan = layer.node.plan if layer.node else None
    if plan and not plan.adaptive:
        stride = max(axis.stride for axis in plan.axes)
        return source.level + round(log2(stride)) * (-1 if plan.transposed else 1)
    if plan or layer.op in _RESIZES or (layer.is_traced and source.is_traced):
        before, after = (max((*x.sides, 1)) for x in (source, layer))
        return source.level + round(log2(before / after))
    return source.level


def layers_of(network: Analysis) -> list[ShownLayer]:
    """In the order in which they run, from the input to the last, or to one that does not fit."""
    graph = network.graph
    outputs = {x.node for x in graph.outputs if x.node is not None}
    needed = graph.ancestors(*outputs) if outputs else range(len(network.nodes))
    layers = [ShownLayer(INPUT, "input", None, graph.input, [], network.input, True)]
    origin = {INPUT: layers[0]}

    def sources_of(node: Node) -> list[ShownLayer]:
        return list(dict.fromkeys(origin[n] for n in node.sources if n in origin))

    for index, analysed in enumerate(network.nodes):
        node, x = analysed.node, analysed.node.output
        sources = sources_of(node) if index in needed else []
        if index not in needed or not _is_shown(node, sources, index in outputs):
            if sources:
                origin[index] = source = sources[0]
                restores_batch = source.tensor.shape[:1] != x.shape[:1] == (graph.batch,)
                if restores_batch and source.tensor.cells == x.cells:
                    # Attention moves the batch, or folds windows into it, and then puts it back.
                    source.tensor = x
                    source.sides = source.sides if source.is_traced else x.sizes[-3:]
            continue
        sides = tuple([axis.side for axis in analysed.axes])
        is_traced = all(axis.full and axis.full.reach for axis in analysed.axes)
        on_a_grid = sides == analysed.output or (min(sides, default=0) > 1 and x.rank > 2)
        if not (is_traced and on_a_grid):
            sides, is_traced = analysed.output[-3:], False
        origin[index] = layer = ShownLayer(index, analysed.name, node, x, sources, sides, is_traced)
        layer.level = _level(layer)
        layers.append(layer)
    if network.problem and graph.misfit:
        sources = sources_of(graph.misfit.node)
        like = max(sources or layers[-1:], key=lambda layer: layer.index)
        index, name, node = network.problem.layer, network.problem.name, graph.misfit.node
        sides = () if node.op == "linear" else like.sides
        layers.append(
            ShownLayer(
                index, name, node, like.tensor, sources, sides, False, like.level, fits=False
            )
        )
    for layer in layers:
        for source in layer.sources:
            source.readers.append(layer)
    for layer in layers:
        layer.batch = graph.batch
    return layers
