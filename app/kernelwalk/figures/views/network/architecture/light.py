"""One cell's receptive field: a patch on each solid before it, and beams from patch to patch."""

from collections import defaultdict
from functools import cache
from itertools import product
from math import inf

from kernelwalk.core.plan import Sizes
from kernelwalk.figures.beams import cone
from kernelwalk.figures.blocks import Block, Span, at_least
from kernelwalk.figures.scene import Item, Mark, Point
from kernelwalk.figures.views.network.architecture.arrangement import Edge
from kernelwalk.figures.views.network.architecture.diagram import BlockDiagram
from kernelwalk.figures.views.network.architecture.layers import ShownLayer
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.trace import Run, Tracer, hull, joined

Cells = list[list[Run]]
"""For each axis."""
_SMALLEST_PATCH, _MOST_PATCHES = 5, 400


def _spans(runs: list[Run], cells: int, size: float) -> list[Span]:
    """Holes show where they are wide enough to."""
    if size < 1.5 * cells or len(runs) ** 2 > _MOST_PATCHES:
        runs = [hull(runs)]
    least = _SMALLEST_PATCH if len(runs) == 1 else 0
    return [at_least((size * a / cells, size * b / cells), least, (0, size)) for a, b in runs]


def patches(block: Block, layer: ShownLayer, cells: Cells) -> list[Block]:
    """The parts of a slab that hold these cells. Of a volume, its last two axes show."""
    if layer.is_flat or not layer.is_traced:
        return [block]
    axes = zip(cells[-2:], layer.sides[-2:], (block.height, block.depth), strict=False)
    return [block.part(None, *spans) for spans in product(*(_spans(*axis) for axis in axes))]


def _around(block: Block, layer: ShownLayer, cells: Cells) -> Block:
    return patches(block, layer, [[hull(runs)] for runs in cells])[0]


def _rays(start: list[Point], end: list[Point], cut: float) -> Mark:
    """As far to the right as `cut`."""
    rays = []
    for (x0, y0), (x1, y1) in zip(start, end, strict=True):
        share = min((cut - x0) / (x1 - x0), 1)
        rays.append(
            ((x0, y0), (round(x0 + share * (x1 - x0), 1), round(y0 + share * (y1 - y0), 1)))
        )
    return Mark("light-ray", tuple(rays))


class Light:
    def __init__(self, network: Analysis, diagram: BlockDiagram, edges: list[Edge]) -> None:
        self.network, self.diagram = network, diagram
        self.ends = {part.last.index for part in diagram.solids}
        self.edges = [edge for edge in edges if self._is_level(edge)]
        self._along = cache(self._trace)

    def _is_level(self, edge: Edge) -> bool:
        source, reader = self.diagram.solids[edge.source], self.diagram.solids[edge.reader]
        is_level = abs(source.middle[1] - reader.middle[1]) < 1
        return is_level and not edge.is_skip and source.right < reader.left

    def _trace(self, index: int, axis: int, cell: int | None) -> dict[int, list[Run]]:
        tracer = Tracer(self.network, axis)
        found: dict[int, list[Run]] = defaultdict(list)
        found[index] = [(0, tracer.side(index)) if cell is None else (cell, cell + 1)]
        for end in sorted({index, *self.ends}, reverse=True):
            if end in found:
                found[end] = joined(found[end])
                for source, runs in tracer.back(end, found[end], self.ends).items():
                    if source != end:
                        found[source] += runs
        return found

    def reach(self, layer: ShownLayer, cell: Sizes) -> dict[int, Cells]:
        """By node, the cells that it depends on in each part's last layer."""
        axes = [self._along(layer.index, axis, n) for axis, n in enumerate(cell)]
        return {n: [a[n] for a in axes] for n in axes[0] if all(a.get(n) for a in axes)}

    def draw(self, layer: ShownLayer, reach: dict[int, Cells]) -> tuple[list[Item], list[Item]]:
        """What goes behind the solids, and what goes over them."""
        solids, below, above = self.diagram.solids, list[Item](), list[Item]()
        lit = {p: p.last for p in solids if p.last.index in reach and p.last is not layer}
        for part, last in lit.items():
            found = patches(solids[part].slabs[-1][1], last, reach[last.index])
            above.append(Mark("patch", tuple(tuple(patch.side()) for patch in found)))
        for source, reader, _ in self.edges:
            seer = layer if layer in reader.layers else lit.get(reader)
            if source in lit and seer:
                near, far = solids[source].slabs[-1][1], solids[reader].slabs[0][1]
                start = _around(near, source.last, reach[source.last.index]).side()
                end = _around(far, seer, reach[seer.index])._replace(length=0).side()
                below += [cone(start, end)._replace(style="light"), _rays(start, end, inf)]
                above.insert(0, _rays(start, end, near.right))
        return below, above
