"""Folding a network until it can be taken in at a glance, and opening it again part by part."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from typing import Literal, NamedTuple

from kernelwalk.core.plan import ceil_div
from kernelwalk.figures.views.network.architecture.blocks import Members, blocks_of, modules_of
from kernelwalk.figures.views.network.architecture.layers import ShownLayer, layers_of
from kernelwalk.networks.analysis import Analysis

_FEW, _AT_A_GLANCE, _TOO_MANY = 9, 13, 32
"""Numbers of parts: those that need no folding, the aim of it, and the most that it leaves."""
_MOST_BRANCHES, _MOST_SHOWN = 7, 200


@dataclass(eq=False)
class Part:
    """A layer, a block whose layers branch and meet, or a stack of parts that follow each other."""

    kind: Literal["layer", "block", "stack"]
    layers: list[ShownLayer]
    stacked: list["Part"] = field(default_factory=list)
    module: str = ""
    """The path of the module that has just these layers."""

    @property
    def last(self) -> ShownLayer:
        return self.layers[-1]

    @property
    def key(self) -> str:
        """Its name in `open`."""
        return (self.module or f"{self.layers[0].name}..{self.last.name}").replace(",", ";")

    @cached_property
    def sources(self) -> list[ShownLayer]:
        inside = set(self.layers)
        read = (source for layer in self.layers for source in layer.sources)
        return list(dict.fromkeys(source for source in read if source not in inside))

    @cached_property
    def is_dense(self) -> bool:
        """Whether its layers read all earlier ones."""
        joins = [layer for layer in self.layers if layer.op == "concat"]
        is_long = self.kind == "block" and len(joins) > 2
        return is_long and all(joins[0].sources[0] in join.sources for join in joins)

    @cached_property
    def branches(self) -> int:
        """The parallel paths through a block that hold layers."""
        if self.kind != "block" or self.is_dense or not self.sources:
            return 0
        return sum(self.sources[0] in x.sources and not x.is_merge for x in self.layers)

    @property
    def has_skip(self) -> bool:
        merges = [layer for layer in self.layers if layer.is_merge]
        return self.kind == "block" and any(
            (layer.node and layer.node.kind == "add") or self.sources[0] in layer.sources
            for layer in merges
        )


class Opened(NamedTuple):
    part: Part
    inside: list[Part]
    """The parts that show in its place."""
    keys: set[str]
    """Those in `open` that hold it open."""
    height: int
    """How many opened parts lie within each other here, itself included."""


def _likeness(strictness: int, part: Part) -> Hashable:
    """Parts stack if this is equal."""
    last, is_block = part.last, part.kind == "block"
    if last.op == "input" or not last.fits or (last.is_flat and last.is_pool):
        return part
    if not (last.readers or last.is_flat or is_block):
        return part
    if strictness == 1 and not is_block:  # such as a stem, or a transition between blocks
        return last.is_flat
    traits = (last.level, last.is_flat), is_block, is_block, is_block and last.channels
    return traits[: strictness + 1]


def _module_at(depth: int, part: Part) -> str:
    return ".".join(part.last.name.split(".")[:depth])


def _length(parts: list[Part]) -> int:
    """Of the longest path through them."""
    reached: dict[ShownLayer, int] = {}
    for part in parts:
        length = 1 + max((reached.get(x, 0) for x in part.sources), default=0)
        reached.update(dict.fromkeys(part.layers, length))
    return max(reached.values())


class Folding:
    def __init__(self, network: Analysis) -> None:
        self.layers = layers_of(network)
        self._modules = modules_of(self.layers)
        self._paths = {members: path for path, members in self._modules.items()}
        self._blocks = blocks_of(self.layers, self._modules, network.graph.kinds)

    def _single(self, layer: ShownLayer) -> Part:
        module = self._paths.get(frozenset([layer]), "") if "." in layer.name else ""
        return Part("layer", [layer], module=module)

    def _part(self, kind: Literal["block", "stack"], parts: list[Part]) -> Part:
        if len(parts) == 1:
            return parts[0]
        layers = sorted((x for part in parts for x in part.layers), key=lambda x: x.index)
        module = self._paths.get(frozenset(layers), "")
        return Part(kind, layers, parts if kind == "stack" else [], module)

    def _outermost(self, layers: list[ShownLayer]) -> list[Part]:
        """The largest blocks among some layers, and the layers between them."""
        left, parts = set(layers), []
        for layer in reversed(layers):
            if layer in left:
                blocks = self._blocks.get(layer, ())
                members = next((b for b in blocks if len(b) < len(layers) and b <= left), [layer])
                left.difference_update(members)
                parts.append(self._part("block", [self._single(x) for x in members]))
        return parts[::-1]

    def _stacks(self, parts: list[Part], likeness: Callable[[Part], Hashable]) -> list[Part]:
        stacks: dict[ShownLayer, list[Part]] = {}
        for part in parts:
            stack = []
            for source in part.sources:
                before = stacks.get(source)
                if not before or likeness(before[-1]) != likeness(part):
                    continue
                # In a decoder, a skip joins the stack that has just come up to its level.
                has_come_up = any(
                    x.last.descent < 0 and not x.last.sources[0].is_flat for x in before
                )
                follows = len(part.sources) == 1 or part.kind == "block" or has_come_up
                if follows and all(reader in part.layers for reader in source.readers):
                    stack = stacks.pop(source)
                    break
            stack.append(part)
            stacks[part.last] = stack
        return [self._part("stack", stack) for stack in stacks.values()]

    def _grouped(self, parts: list[Part], key: Callable[[Part], Hashable]) -> list[Part]:
        """Stacks of neighbours, however they are connected."""
        return [self._part("stack", list(run)) for _, run in groupby(parts, key)]

    def _runs(self, parts: list[Part]) -> list[Part]:
        """The last resort: by module, or else in equal runs."""
        if len(parts) <= _TOO_MANY:
            return parts
        for depth in (4, 3, 2, 1):
            runs = self._grouped(parts, partial(_module_at, depth))
            if 1 < len(runs) <= _TOO_MANY // 2:
                return runs
        size = ceil_div(len(parts), _AT_A_GLANCE)
        return [self._part("stack", parts[n : n + size]) for n in range(0, len(parts), size)]

    def _folded(self, parts: list[Part]) -> list[Part]:
        """As little as will do. Only between blocks may a stack span resolutions."""
        if len(parts) <= _FEW:
            return parts
        has_blocks = 4 * sum(part.kind == "block" for part in parts) >= len(parts)
        # A U has to fit one line, since it cannot wrap and still be one.
        ways_up = sum(p.last.descent < 0 and not p.last.sources[0].is_flat for p in parts)
        for strictness in (3, 2, 1, 0) if has_blocks else (3, 2, 0):
            folded = self._stacks(parts, partial(_likeness, strictness))
            if _length(folded) <= _AT_A_GLANCE - 2 * (ways_up > 1):
                return folded
        by_level = self._grouped(parts, partial(_likeness, 0))
        return by_level if 1 < len(by_level) < len(folded) else folded

    def top(self) -> list[Part]:
        """A block that is most of the network, or the only one with many branches, starts open."""
        is_chain = not any(layer.is_merge for layer in self.layers)
        if len(self.layers) <= (_AT_A_GLANCE if is_chain else _FEW):
            return [self._single(layer) for layer in self.layers]
        parts = self._outermost(self.layers)
        while True:
            wide = [part for part in parts if part.branches > 2 and not part.has_skip]
            telling = [p for p in parts if 2 * len(p.layers) > len(self.layers) and not p.is_dense]
            telling += wide if len(wide) == 1 and len(wide[0].layers) <= _AT_A_GLANCE else []
            if not telling or telling[0].branches > _MOST_BRANCHES:
                break
            parts.remove(telling[0])
            parts += self._outermost(telling[0].layers)
            parts.sort(key=lambda part: part.last.index)
        first, *rest = self._folded(parts)
        return [first, *self._runs(rest)]

    def inside(self, part: Part) -> list[Part]:
        if part.is_dense:
            return self._runs(self.slabs(part))
        return self._runs(part.stacked or self._folded(self._outermost(part.layers)))

    def slabs(self, part: Part) -> list[Part]:
        """What a folded part is drawn as: one slab for each of these."""
        if not part.is_dense:
            return part.stacked or [part]
        steps: list[list[Part]] = []
        for layer in part.layers:
            if not steps or layer.op == "concat":
                steps.append([])
            steps[-1].append(self._single(layer))
        return [self._part("stack", step) for step in steps]

    def typical(self, parts: list[Part]) -> tuple[Part, list[Part]] | None:
        """The first of the commonest folded blocks, and its layers after the one that it reads."""
        alike: dict[Hashable, list[Part]] = {}
        for block in (b for part in parts for b in part.stacked or [part] if b.kind == "block"):
            if not block.sources:
                continue
            ops = block.is_dense or tuple([layer.op for layer in block.layers])
            alike.setdefault((ops, block.has_skip), []).append(block)
        blocks = max(alike.values(), key=len, default=[])
        if not blocks:
            return None
        # The first of a stack often differs, as it changes the shape.
        block = min(blocks, key=lambda b: b.sources[0].tensor.shape != b.last.tensor.shape)
        is_small = len(block.layers) <= _AT_A_GLANCE and not block.is_dense
        inside = [self._single(x) for x in block.layers] if is_small else self.inside(block)
        return block, [*map(self._single, block.sources), *inside]

    def _named(self, key: str) -> Members:
        """A module's layers, or the two ends of a run."""
        ends = [self._modules.get(name, frozenset()) for name in key.split("..", 1)]
        return ends[0] | ends[-1] if all(ends) else frozenset()

    def shown(self, keys: Sequence[str]) -> tuple[list[Part], list[Opened]]:
        """A key opens what it names, and all that is around that."""
        named = {key: self._named(key) for key in set(keys)}
        opened: list[Opened] = []
        top = self.top()
        room = _MOST_SHOWN - len(top)

        def unfolded(parts: list[Part]) -> Iterator[Part]:
            nonlocal room
            for part in parts:
                layers = set(part.layers)
                own = {
                    key for key, members in named.items() if len(members) > 1 and members <= layers
                }
                own |= {part.key} & named.keys()
                if part.kind == "layer" or room <= 0 or not own:
                    yield part
                    continue
                children, before = self.inside(part), len(opened)
                room -= len(children)
                inside = list(unfolded(children))
                height = 1 + max((other.height for other in opened[before:]), default=0)
                opened.append(Opened(part, inside, own, height))
                yield from inside

        return sorted(unfolded(top), key=lambda part: part.last.index), opened
