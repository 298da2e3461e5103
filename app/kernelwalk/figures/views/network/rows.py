"""Which layers of a network get a row in its figure, and how those rows are connected."""

from itertools import accumulate
from typing import NamedTuple

from kernelwalk.networks.analysis import Network, Node
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.report import label

MOST_ROWS = 20
_KEEPS_CELLS = ("identity", "norm")


class LayerRow(NamedTuple):
    node: int
    name: str
    label: str
    folded: int
    """Layers without a row of their own that this one stands for."""
    skips: tuple[int, ...]
    """The rows, by node, whose cells come here past other layers."""


def last_worth_tracing(network: Network, axis: int) -> int:
    """The last layer with a grid of its own. A global pool's one cell simply sees everything."""
    for index, node in reversed(list(enumerate(network.nodes))):
        is_global = node.plan and node.plan.adaptive and node.output[axis] == 1
        if node.output and node.op not in _KEEPS_CELLS and not is_global:
            return index
    return INPUT


def _span(node: Node, axis: int) -> int:
    return node.plan.axes[axis].span if node.plan and not node.plan.adaptive else 0


def _sources(nodes: tuple[Node, ...]) -> dict[int, list[int]]:
    """Of each node that moves cells, and of the last; seen through those that do not."""
    origin, sources = {INPUT: INPUT}, {}
    for index, node in enumerate(nodes):
        origin[index] = index
        if node.op in _KEEPS_CELLS and index < len(nodes) - 1:
            origin[index] = origin[node.sources[0]]
        else:
            sources[index] = sorted({origin[source] for source in node.sources})
    return sources


def _chosen(network: Network, sources: dict[int, list[int]], axis: int) -> set[int]:
    """Whole ranks of importance, as many as fit, so that repeated blocks are all drawn alike."""
    readers, passing = dict.fromkeys([INPUT, *sources], 0), [0] * (len(network.nodes) + 1)
    for index, earlier in sources.items():
        for source in earlier:
            readers[source] += 1
            passing[source + 1] += 1
            passing[index] -= 1
    bypassed = list(accumulate(passing))
    ranks: list[list[int]] = [[], [], [], []]
    for index in list(sources)[:-1]:
        node = network.nodes[index]
        source = node.sources[0]
        resizes = node.jump[axis] != (1 if source == INPUT else network.nodes[source].jump[axis])
        if readers[index] != 1 or len(sources[index]) > 1:
            ranks[0].append(index)
        elif resizes and (node.op != "conv" or not bypassed[index]):
            ranks[1].append(index)
        else:
            ranks[2 if _span(node, axis) > 1 else 3].append(index)
    chosen = {INPUT, *list(sources)[-1:]}
    for rank in ranks:
        if len(rank) > (room := MOST_ROWS - len(chosen)):
            if room > MOST_ROWS // 2:
                chosen.update(rank[(n + 1) * len(rank) // (room + 1)] for n in range(room))
            break
        chosen.update(rank)
    return chosen


def rows_of(network: Network, last: int, axis: int) -> list[LayerRow]:
    nodes = network.nodes[: last + 1]
    sources = _sources(nodes)
    chosen = _chosen(network, sources, axis)
    # For each node, the rows that reach it through layers that have none.
    reached_from = {INPUT: {INPUT}}
    rows, folded = [LayerRow(INPUT, "input", "", 0, ())], []
    for index, earlier in sources.items():
        feeding = set().union(*(reached_from[source] for source in earlier))
        reached_from[index] = {index} if index in chosen else feeding
        if index not in chosen:
            folded.append(nodes[index])
            continue
        node = nodes[index]
        skips = feeding - {rows[-1].node} or (feeding if len(earlier) > 1 else ())
        telling = node
        if len(earlier) > 1 or _span(node, axis) == 1:  # its own label would not explain its field
            telling = max([node, *folded], key=lambda other: _span(other, axis))
        rows.append(LayerRow(index, node.name, label(telling), len(folded), tuple(sorted(skips))))
        folded = []
    return rows
