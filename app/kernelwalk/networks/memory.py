"""The memory that a network's activations take, for one input in 32-bit floats."""

from pydantic import BaseModel, Field

from kernelwalk.networks.graph import INPUT, Graph, Node

_BYTES = 4
_VIEWS = ("flatten", "reshape", "permute", "slice", "expand")


class Memory(BaseModel):
    total: int = Field(description="Bytes of all layers' outputs: about what training keeps.")
    peak: int = Field(
        description="The most bytes that are needed at once, the input's included, if each output "
        "is freed after its last use: about what inference takes."
    )


def activation_bytes(node: Node, batch: int) -> int:
    """A view of another layer's output takes none."""
    return 0 if node.op in _VIEWS else _BYTES * node.output.cells // batch


def memory_of(graph: Graph) -> Memory:
    sizes = {INPUT: _BYTES * graph.input.cells // graph.batch}
    owner, last_use = {INPUT: INPUT}, {INPUT: INPUT}
    for index, node in enumerate(graph.nodes):
        sources = node.sources
        sizes[index] = activation_bytes(node, graph.batch)
        owner[index] = owner[sources[0]] if node.op in _VIEWS and sources else index
        for used in (*sources, index):
            last_use[owner[used]] = index
    for output in graph.outputs:
        if output.node is not None:
            last_use[owner[output.node]] = len(graph.nodes)
    freed = [0] * (len(graph.nodes) + 1)
    for index, last in last_use.items():
        freed[last] += sizes[index]
    peak = held = sizes[INPUT]
    for index in range(len(graph.nodes)):
        peak = max(peak, held + sizes[index])
        held += sizes[index] - freed[index]
    return Memory(total=sum(sizes.values()) - sizes[INPUT], peak=peak)
