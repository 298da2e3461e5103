"""A name for each node: its module's path, and the function's own name where that is not enough."""

from collections import defaultdict
from collections.abc import Sequence

from kernelwalk.networks.graph import Node, Scope
from kernelwalk.networks.layer import LONGEST_NAME


def names_of(nodes: Sequence[Node]) -> list[str]:
    calls: dict[Scope, list[int]] = defaultdict(list)
    for index, node in enumerate(nodes):
        if node.scope.is_leaf and node.scope.path:
            calls[node.scope].append(index)

    def importance(index: int) -> tuple[bool, bool, int]:
        node = nodes[index]
        return bool(node.plan or node.multiply_adds), node.op == "norm", index

    # Of a layer that also pads or permutes, the convolution itself has the layer's name.
    chief = {max(call, key=importance) if call[1:] else call[0] for call in calls.values()}
    paths = {scope.path for scope in calls}
    names, taken, calls_so_far = [], {"input"}, defaultdict[str, int](int)
    for index, node in enumerate(nodes):
        path = node.scope.path[:LONGEST_NAME]
        name = wanted = path if index in chief else f"{path}.{node.kind}".lstrip(".")
        while name in taken or (name in paths and (index not in chief or name != wanted)):
            calls_so_far[wanted] += 1
            name = f"{wanted}_{calls_so_far[wanted] + 1}"
        taken.add(name)
        names.append(name)
    return names
