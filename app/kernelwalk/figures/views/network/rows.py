"""Which layers of a network get a row in its figure, and how those rows are connected."""

from itertools import accumulate
from typing import NamedTuple

from kernelwalk.networks.analysis import AnalysedNode, Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.labels import label

MOST_ROWS = 20
_KEEPS_CELLS = ("identity", "norm", "permute")


class LayerRow(NamedTuple):
    node: int
    name: str
    label: str
    folded: int
    """Layers without a row of their own that this one stands for."""
    skips: tuple[int, ...]
    """The rows, by node, whose cells come here past other layers."""


def is_traceable(node: AnalysedNode) -> bool:
    return all(axis.full and axis.full.reach for axis in node.axes) and bool(node.sources)


def last_worth_tracing(network: Analysis, axis: int) -> int:
    """The last layer with a grid of its own. A global pool's one cell simply sees everything."""
    for index, node in reversed(list(enumerate(network.nodes))):
        is_global = node.plan and node.plan.adaptive and node.axes[axis].side == 1
        has_grid = node.output and node.axes[axis].track and node.op != "reduce"
        if has_grid and is_traceable(node) and node.op not in _KEEPS_CELLS and not is_global:
            return index
    return INPUT


def _span(node: AnalysedNode, axis: int) -> int:
    plan = node.plan
    return plan.axes[axis].span if plan and not plan.adaptive and axis < plan.rank else 0


def _sources(nodes: tuple[AnalysedNode, ...]) -> dict[int, list[int]]:
    """Of each node that moves cells, and of the last; seen through those that do not."""
    origin, sources = {INPUT: INPUT}, {}
    for index, node in enumerate(nodes):
        earlier = sorted({origin[source] for source in node.sources if source in origin})
        if not earlier:  # the first input does not reach it
            continue
        if node.op in _KEEPS_CELLS and index < len(nodes) - 1:
            origin[index] = earlier[0]
        else:
            origin[index], sources[index] = index, earlier
    return sources


def _chosen(network: Analysis, sources: dict[int, list[int]], axis: int) -> set[int]:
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
        source = sources[index][0]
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


def rows_of(network: Analysis, last: int, axis: int) -> list[LayerRow]:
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
        rows.append(
            LayerRow(index, node.name, label(telling.node), len(folded), tuple(sorted(skips)))
        )
        folded = []
    return rows
