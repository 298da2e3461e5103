"""A diagram down a phone: labels on the right, and skips and branches passing on the left."""

from kernelwalk.figures.scene import Text
from kernelwalk.figures.views.network.architecture.arrangement import Edge
from kernelwalk.figures.views.network.architecture.diagram import (
    BRACKET,
    LINE,
    MARGIN,
    BlockDiagram,
    Contents,
    Size,
    label_lines,
    rounded,
)
from kernelwalk.figures.views.network.architecture.folding import Part
from kernelwalk.figures.views.network.architecture.solids import line
from kernelwalk.figures.views.network.architecture.wording import DETAIL_SIZE, name

_SIZES: tuple[Size, ...] = (80, 0.9), (72, 0.6), (60, 0.4), (44, 0.2)


def _tracks(edges: list[Edge], place: dict[Part, int]) -> dict[Edge, int]:
    """For each edge that passes other parts, how far out it runs. Shorter ones stay inside."""
    tracks: dict[Edge, int] = {}
    for edge in sorted(edges, key=lambda e: place[e.reader] - place[e.source]):
        if (start := place[edge.source]) + 1 < (stop := place[edge.reader]):
            beside = (
                track + (other.source is not edge.source or other.is_skip != edge.is_skip)
                for other, track in tracks.items()
                if place[other.source] < stop and place[other.reader] > start
            )
            tracks[edge] = max(beside, default=0)
    return tracks


def down(contents: Contents, width: float, y: float) -> BlockDiagram:
    diagram, arrangement, parts = (
        BlockDiagram(width, anchor="start"),
        contents.arrangement,
        list(contents.slabs),
    )
    place = {part: n for n, part in enumerate(parts)}
    tracks = _tracks(arrangement.edges, place)
    count = max(tracks.values(), default=-1) + 1
    left, text_x = MARGIN + min(9 * count, 45), 0.56 * width
    room = text_x - 12 - left
    sized = (contents.solids(size) for size in _SIZES)
    fitting = (s for s in sized if all(2 * solid.right <= room for solid in s.values()))
    solids, x = next(fitting, contents.solids(_SIZES[-1])), left + room / 2
    for part in parts:
        for opened in reversed(contents.opened):
            if part is min(opened.inside, key=place.__getitem__):
                string = f"In {name(opened.part)}:", round(text_x), round(y + 14)
                diagram.texts.append(Text([string], DETAIL_SIZE + 1, "muted", True, "start"))
                diagram.brackets.append((opened, (text_x, y - 4, width, y + BRACKET)))
                y += BRACKET
        lines = [x for x in label_lines(contents.labels[part], width - text_x - 30, True) if x[0]]
        solid, tall = solids[part], len(lines) * LINE
        half = max(-solid.top, solid.bottom, tall / 2 - 4)
        diagram.solids[part] = solid.moved(x, y + half)
        diagram.label(part, lines, text_x, y + half - tall / 2)
        diagram.boxes[part] = left, y, width, y + 2 * half
        y += 2 * half + 22
    for opened, (_, top, _, _) in diagram.brackets:
        edge_x, foot = (
            width - 3 - 4 * opened.height,
            max(diagram.boxes[p][3] for p in opened.inside),
        )
        ends = (edge_x - 4, top + 6), (edge_x, top + 6), (edge_x, foot), (edge_x - 4, foot)
        diagram.lines.append(line("bracket", list(ends)))
    for edge in arrangement.edges:
        source, reader = diagram.solids[edge.source], diagram.solids[edge.reader]
        points = [(x, source.bottom + 3), (x, reader.top - 3)]
        if edge in tracks:
            side = left - 4 - (left - MARGIN) * tracks[edge] / count
            y0, y1 = source.middle[1] + 4, reader.middle[1] - 2
            points = rounded([(source.left - 4, y0), (side, y0), (side, y1), (reader.left - 4, y1)])
        diagram.arrow(edge, points)
    diagram.height = y - 22
    return diagram
