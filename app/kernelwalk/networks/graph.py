"""From a request to layers that know their names and their sources."""

from dataclasses import dataclass
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.nodes import Shape
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.source import read_source
from kernelwalk.networks.source.model import PastedModel
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.spec.base import quoted
from kernelwalk.spec.layer import Framework

INPUT = -1
"""The index that stands for the network's own input."""


class Link(NamedTuple):
    layer: NetworkLayer
    name: str
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Graph:
    input: Shape
    framework: Framework | None
    links: list[Link]
    pasted: PastedModel | None = None


def graph_of(spec: NetworkSpec) -> Graph:
    if spec.preset:
        preset = PRESETS[spec.preset]
        shape = Shape(spec.in_channels or preset.in_channels, spec.input or preset.input)
        return Graph(shape, spec.framework, linked(list(preset.layers)))
    if spec.source:
        model = read_source(spec.source, spec.in_channels)
        shape = Shape(model.in_channels or 1, model.input_size(spec.input))
        return Graph(shape, spec.framework or model.framework, linked(model.layers), model)
    if spec.input is None:
        raise InputError("input", "input is required, as in input=32x32.", {"input": "32x32"})
    shape = Shape(spec.in_channels or 1, spec.input)
    return Graph(shape, spec.framework, linked(spec.layers or []))


def linked(layers: list[NetworkLayer]) -> list[Link]:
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
