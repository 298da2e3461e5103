"""The column and the row of each part. Branches get rows of their own, and so do a U's levels."""

from collections import Counter
from typing import NamedTuple

from kernelwalk.figures.views.network.architecture.folding import Part


class Edge(NamedTuple):
    source: Part
    reader: Part
    is_skip: bool
    """Whether a longer way leads from the one to the other."""


class Arrangement(NamedTuple):
    columns: dict[Part, int]
    rows: dict[Part, int]
    edges: list[Edge]
    is_u: bool
    conditions: list[Part]
    """Vectors that many parts read, such as a time step. Only the first arrow of each is drawn."""


def _edges(parts: list[Part]) -> list[Edge]:
    owner = {layer: part for part in parts for layer in part.layers}
    edges: list[Edge] = []
    ancestors: dict[Part, set[Part]] = {}
    for part in parts:
        sources = list(dict.fromkeys(owner[x] for x in part.sources if x in owner))
        earlier = set[Part]().union(*(ancestors.get(source, ()) for source in sources))
        ancestors[part] = earlier.union(sources)
        edges += [Edge(source, part, source in earlier) for source in sources]
    return edges


def _conditions(edges: list[Edge]) -> dict[Part, Edge]:
    """Each with its first edge."""
    readers = Counter(edge.source for edge in edges if not edge.reader.last.is_flat)
    many = {part for part, count in readers.items() if count > 3 and part.last.is_flat}
    return {edge.source: edge for edge in reversed(edges) if edge.source in many}


def _lanes(parts: list[Part], edges: list[Edge], columns: dict[Part, int]) -> dict[Part, int]:
    """The longest path is lane 0. Each other path takes the nearest lane that is free all along."""
    sources: dict[Part, list[Part]] = {part: [] for part in parts}
    readers: dict[Part, list[Part]] = {part: [] for part in parts}
    for source, reader, _ in edges:
        sources[reader].append(source)
        readers[source].append(reader)
    lanes: dict[Part, int] = {}
    taken: set[tuple[int, int]] = set()
    for end in sorted(parts, key=lambda part: (-columns[part], -part.last.index)):
        if end in lanes:
            continue
        path = [end]
        while free := [source for source in sources[path[-1]] if source not in lanes]:
            path.append(max(free, key=lambda p: (not p.last.is_flat, columns[p], len(p.layers))))
        stop = min((columns[reader] for reader in readers[end]), default=columns[end] + 1)
        nearest = ((n + 1) // 2 * (1 if n % 2 else -1) for n in range(2 * len(parts)))
        span = range(columns[path[-1]], stop)
        lane = next(n for n in nearest if all((column, n) not in taken for column in span))
        taken.update((column, lane) for column in span)
        lanes.update(dict.fromkeys(path, lane))
    for part in parts:  # many branches between one fork and one merge go in their own order
        branches = [[source] for source in sources[part]]
        for branch in branches:
            while len(before := sources[branch[-1]]) == 1 == len(readers[before[0]]):
                branch += before
        forks = {tuple(sources[branch[-1]]) for branch in branches}
        if branches[2:] and len(forks) == 1 and all(len(readers[b[0]]) == 1 for b in branches):
            for branch, lane in zip(branches, sorted(lanes[b[0]] for b in branches), strict=True):
                lanes.update(dict.fromkeys(branch, lane))
    return lanes


def _is_u(parts: list[Part], columns: dict[Part, int], edges: list[Edge]) -> bool:
    """Whether some edge passes over a lower resolution."""
    maps = [part for part in parts if not part.last.is_flat]
    return any(
        columns[source] < columns[part] < columns[reader]
        and part.last.level > max(source.last.level, reader.last.level)
        and part.last.descent >= 0
        for source, reader, _ in edges
        if columns[reader] - columns[source] > 1 and not source.last.is_flat
        for part in maps
    )


def arranged(parts: list[Part]) -> Arrangement:
    edges, columns = _edges(parts), dict.fromkeys(parts, 0)
    for source, reader, _ in edges:
        columns[reader] = max(columns[reader], columns[source] + 1)
    conditions = _conditions(edges)
    edges = [edge for edge in edges if conditions.get(edge.source, edge) is edge]
    lanes = _lanes(parts, edges, columns)
    places = {part: (0, lane) for part, lane in lanes.items()}
    if is_u := _is_u(parts, columns, edges):
        lowest = max(parts, key=lambda part: (not part.last.is_flat, part.last.level))
        rim = min(part.last.level for part in parts if columns[part] >= columns[lowest])
        levels = {part: max(part.last.level, rim) for part in parts}
        for source, reader, _ in edges:
            if reader.last.is_flat and (reader.last.is_pool or reader.last.descent <= 0):
                levels[reader] = levels[source]
        taken: set[tuple[int, int, int]] = set()
        for part in sorted(parts, key=lambda part: abs(lanes[part])):
            first = bool(lanes[part]) and part.last.is_flat  # a further input stays aside
            spots = ((columns[part], levels[part], n) for n in range(first, len(parts) + 1))
            taken.add(spot := next(spot for spot in spots if spot not in taken))
            places[part] = spot[1:]
    order = sorted(set(places.values()))
    return Arrangement(
        columns, {part: order.index(places[part]) for part in parts}, edges, is_u, [*conditions]
    )
