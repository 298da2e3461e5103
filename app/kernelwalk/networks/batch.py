"""The batch: which layer mixed it with a map's cells, and whether its size matters."""

from collections.abc import Iterable
from dataclasses import replace

from kernelwalk.core.errors import InputError
from kernelwalk.networks.graph import INPUT, Graph, Node, Tensor
from kernelwalk.networks.model import Fix, Model
from kernelwalk.networks.ops.shapes import shown

KEEP_BATCH = "keep_batch"
"""The field of a fix that has a layer leave the batch alone. Only an edit of code can make it."""


def keeping_batch(layer: int) -> Fix:
    return Fix(layer=layer, fields={KEEP_BATCH: "true"})


def batch_changer(graph: Graph) -> int | None:
    """The layer that changed the batch of the outputs, or of what the failing layer gets.

    A change that a later layer takes back, as around attention in windows, does not count.
    """
    batch, changer = graph.input.shape[:1], dict[int, int]()

    def inherited(tensors: Iterable[Tensor]) -> int | None:
        return next((changer[x.node] for x in tensors if x.node in changer), None)

    for index, node in enumerate(graph.nodes):
        if node.output.shape[:1] in (batch, ()):
            continue
        if (earlier := inherited(node.inputs)) is not None:
            changer[index] = earlier
        elif _regroups(node) and graph.tensor(node.sources[0]).shape[:1] == batch:
            changer[index] = index
    return inherited(graph.misfit.node.inputs if graph.misfit else graph.outputs)


def _regroups(node: Node) -> bool:
    return node.op in ("reshape", "flatten", "concat") and "squeeze" not in node.kind


def what_it_did(node: Node) -> str:
    """Of a layer that changed the batch."""
    before, after = next(x for x in node.inputs if x.node is not None), node.output
    if node.op == "concat":
        did = "joined its maps along the batch, not along the channels"
    elif after.rank == 1:
        did = "flattened the batch along with the cells"
    elif after.shape[0] > before.shape[0]:
        did = "moved cells into the batch"
    else:
        did = "merged different inputs of the batch"
    return f"{did}: {shown(before)} became {shown(after)}"


def for_one_input(model: Model, graph: Graph) -> Model | None:
    """The model at a batch of one, if the batch changes nothing but the number of inputs."""
    if graph.batch == 1 or graph.misfit or batch_changer(graph) is not None:
        return None
    single = replace(model, batch=1, traced=None)
    try:
        traced = single.trace()
    except InputError:
        return None
    if traced.misfit or len(traced.nodes) != len(graph.nodes):
        return None
    for index in range(INPUT, len(graph.nodes)):
        one, many = traced.tensor(index), graph.tensor(index)
        if one.rank != many.rank or many.cells not in (one.cells, one.cells * graph.batch):
            return None
    return replace(single, traced=traced)
