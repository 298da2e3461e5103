"""Finding a network's blocks: layers that branch and meet again, and the modules around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from kernelwalk.figures.views.network.architecture.layers import ShownLayer

Members = frozenset[ShownLayer]
CONTAINERS = ("", "Sequential", "ModuleList", "ModuleDict", "Functional", "Model")
_LARGEST_BLOCK = 400
"""In layers. It keeps the search linear where every layer reaches far back."""


def _paths(name: str) -> list[str]:
    """The innermost first. Keras has no modules, but names such as block_3_expand."""
    ends = re.finditer(r"\." if "." in name else r"(?:\d[a-z]?)(?=_.*[a-z])", name)
    return [name, *reversed([name[: end.end()].removesuffix(".") for end in ends])]


def modules_of(layers: list[ShownLayer]) -> dict[str, Members]:
    """The layers under each path."""
    found = defaultdict(list)
    for layer in layers:
        for path in _paths(layer.name):
            found[path].append(layer)
    return {path: frozenset(members) for path, members in found.items()}


def last_of(members: Members) -> ShownLayer:
    return max(members, key=lambda layer: layer.index)


def _is_closed(members: Members) -> bool:
    """Whether only its last layer is read from outside."""
    last = last_of(members)
    return all(members.issuperset(layer.readers) for layer in members if layer is not last)


def _may_fold(members: Members) -> bool:
    """A way down and up again is a U, which stays open, as does a layer that does not fit."""
    strided = [x for x in members if x.node and x.node.plan and not x.node.plan.adaptive]
    goes_down = any(layer.descent > 0 for layer in strided)
    return last_of(members).fits and not (goes_down and any(layer.descent < 0 for layer in members))


def _branchings(layers: list[ShownLayer]) -> list[Members]:
    """For each merge, all since the last layer that every path to it passes: its dominator."""
    dominator = {layers[0]: layers[0]}
    found = []
    for layer in layers[1:]:
        heads = {source for source in layer.sources if source in dominator}
        is_merge, waiting = len(heads) > 1, list(heads)
        while len(heads) > 1:
            heads.remove(latest := max(heads, key=lambda head: head.index))
            heads.add(dominator[latest])
        if not heads:  # only a further input reaches it
            continue
        fork = dominator[layer] = heads.pop()
        members = {layer}
        while is_merge and waiting and len(members) <= _LARGEST_BLOCK:
            if (other := waiting.pop()) is not fork and other not in members:
                members.add(other)
                waiting += [source for source in other.sources if source in dominator]
        if is_merge and not waiting:
            found.append(frozenset(members))
    return [members for members in found if _is_closed(members) and _may_fold(members)]


def _module_around(members: Members, modules: Mapping[str, Members]) -> str:
    return next((path for path in _paths(last_of(members).name) if members <= modules[path]), "")


def blocks_of(
    layers: list[ShownLayer], modules: Mapping[str, Members], kinds: Mapping[str, str]
) -> dict[ShownLayer, list[Members]]:
    """By their last layer, the largest first.

    Where a class of module holds a branching or two, every module of that class is a block: a
    transformer's two halves stay together, and a block without its skip still counts as one.
    Where classes are not known, names that differ only in their numbers stand for one.
    """
    found = _branchings(layers)
    around = Counter(_module_around(members, modules) for members in found)

    def class_of(path: str) -> str:
        return kinds.get(path) or re.sub(r"\d+[a-z]?\b", "#", path)

    classes = {class_of(path) for path, count in around.items() if path and count <= 2}
    classes.difference_update(CONTAINERS)
    place = {layer: n for n, layer in enumerate(layers)}
    for path, members in modules.items():
        if len(members) > 1 and class_of(path) in classes and _may_fold(members):
            places = [place[layer] for layer in members]
            if max(places) - min(places) < len(members) or _is_closed(members):
                found.append(members)
    blocks = defaultdict(list)
    for members in sorted(dict.fromkeys(found), key=len, reverse=True):
        blocks[last_of(members)].append(members)
    return blocks
