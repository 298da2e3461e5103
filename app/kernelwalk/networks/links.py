"""Layers that know their names and their sources."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.spec.base import quoted


class Link(NamedTuple):
    layer: NetworkLayer
    name: str
    sources: tuple[int, ...]


def linked(layers: Sequence[NetworkLayer]) -> list[Link]:
    limits.LINKS.check(sum(len(layer.sources or ()) for layer in layers), "layers")
    chosen = {layer.name for layer in layers}
    index_of = {"input": INPUT}
    links = []
    for index, layer in enumerate(layers):
        name = layer.name or f"{layer.op}_{index + 1}"
        while not layer.name and name in chosen:
            name += "_"
        if name in index_of:
            message = f"Layer {index + 1}: the name {quoted(name)} is taken. Choose another."
            raise InputError(("layers", index, "name"), message)
        for source in layer.sources or ():
            if source not in index_of:
                raise InputError(
                    ("layers", index, "from"),
                    f"Layer {index + 1}: no earlier layer is named {quoted(source)}. "
                    f"The latest names are {', '.join(list(index_of)[-6:])}.",
                )
        sources = tuple(index_of[source] for source in layer.sources or ()) or (index - 1,)
        links.append(Link(layer, name, sources))
        index_of[name] = index
    return links


def unread(links: Sequence[Link]) -> list[int]:
    """The layers that nothing reads: the last, and any other output."""
    read = {source for link in links for source in link.sources}
    return [index for index in range(len(links)) if index not in read]
