"""Changes to a list of layers that keep it connected: no layer is left that nothing reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.layer import FIELDS_OF, MERGES, REQUIRED, NetworkLayer
from kernelwalk.networks.links import Link, linked, unread
from kernelwalk.networks.text import layer_fields

Layers = list[NetworkLayer]
_NEW_LAYER = {"op": "conv", "kernel": "3", "padding": "same"}


def editable_fields(layer: NetworkLayer) -> dict[str, str]:
    """As a form shows them. Only `from`, being a list, keeps its names encoded."""
    unescaped = {"name": layer.name, "kind": layer.kind}
    return layer_fields(layer) | {field: text for field, text in unescaped.items() if text}


def _name_of(links: Sequence[Link], index: int) -> str:
    return "input" if index == INPUT else links[index].name


def _redirected(layers: Layers, old: str, new: str) -> Layers:
    return [
        layer.model_copy(update={"sources": tuple(new if n == old else n for n in layer.sources)})
        if layer.sources and old in layer.sources
        else layer
        for layer in layers
    ]


def changed(links: Sequence[Link], index: int, changes: Mapping[str, str]) -> Layers:
    """A new op drops the fields that it has no use for, and brings those that it needs."""
    layers = [link.layer for link in links]
    fields: dict[str, Any] = {**editable_fields(layers[index]), **changes}
    if fields.get("from"):
        fields["from"] = [unquote(name) for name in fields["from"].split(",")]
    if (op := fields["op"]) != layers[index].op and op in FIELDS_OF:
        kept = {k: v for k, v in fields.items() if v and k in FIELDS_OF[op]}
        if op in ("pad", "crop") and kept.get("padding", "0")[0].isalpha():
            kept.pop("padding", None)
        if op.endswith("pool"):
            kept.pop("out_channels", None)
        sources = fields.get("from") or []
        if op in MERGES and len(sources) < 2:
            sources = [_name_of(links, max(index - back, INPUT)) for back in (2, 1)]
        fields = {**REQUIRED.get(op, {}), **kept}
        fields["from"] = (sources if op in MERGES else sources[:1]) or None
    layers[index] = NetworkLayer.parse(fields)
    name = linked(layers[: index + 1])[index].name
    return _redirected(layers, links[index].name, name)


@dataclass(eq=False)
class _Wired:
    """A layer that refers to its sources themselves, so that layers can move. None is the input."""

    layer: NetworkLayer
    name: str
    sources: list["_Wired | None"]


def _wired(links: Sequence[Link]) -> list[_Wired]:
    wired: list[_Wired] = []
    for layer, name, sources in links:
        wired.append(_Wired(layer, name, [None if n == INPUT else wired[n] for n in sources]))
    return wired


def _rewire(readers: Sequence[_Wired], old: _Wired | None, new: _Wired | None) -> None:
    for reader in readers:
        reader.sources = [new if source is old else source for source in reader.sources]


def _written(wired: list[_Wired]) -> Layers:
    """`from` is written where it is needed, and the layers that it names keep their names."""
    before: list[_Wired | None] = [None, *wired]
    explicit = [item for item, last in zip(wired, before, strict=False) if item.sources != [last]]
    named = {source for item in explicit for source in item.sources}
    layers = []
    for item in wired:
        fields = {name: getattr(item.layer, name) for name in item.layer.model_fields_set}
        fields.pop("sources", None)
        if item in named:
            fields["name"] = item.name
        if item in explicit:
            fields["sources"] = tuple(source.name if source else "input" for source in item.sources)
        layers.append(NetworkLayer.model_construct(set(fields), **fields))
    return layers


def inserted(links: Sequence[Link], index: int, channels: int | None) -> Layers:
    """A convolution that keeps the shape. Whatever read the layer before it now reads it."""
    wired, name = _wired(links), f"conv_{index + 1}"
    while any(item.name == name for item in wired):
        name += "_"
    source = wired[index - 1] if index else None
    new = _Wired(NetworkLayer.parse({**_NEW_LAYER, "out_channels": channels}), name, [source])
    _rewire(wired, source, new)
    return _written([*wired[:index], new, *wired[index:]])


def _trunk(links: Sequence[Link], index: int) -> int:
    """Of a merge's sources, the one that most layers lead to."""
    depth = {INPUT: 0}
    for number, link in enumerate(links[:index]):
        depth[number] = 1 + max(depth[source] for source in link.sources)
    return max(links[index].sources, key=lambda source: (depth[source], source))


def removed(links: Sequence[Link], index: int) -> Layers:
    """Whatever read the layer now reads its source. A branch that only it read goes with it."""
    wired, trunk = _wired(links), _trunk(links, index)
    source = None if trunk == INPUT else wired[trunk]
    _rewire(wired, wired[index], source)
    needed = {source if number == index else wired[number] for number in unread(links)}
    for item in reversed(wired):
        if item in needed:
            needed.update(item.sources)
    return _written([item for item in wired if item in needed] or wired[:1])


def swapped(links: Sequence[Link], index: int, other: int) -> Layers:
    """Neighbours change places: in the flow too, if one reads the other."""
    wired, at = _wired(links), min(index, other)
    first, second = wired[at : at + 2]
    if first in second.sources:
        trunk = _trunk(links, at)
        source = None if trunk == INPUT else wired[trunk]
        _rewire([second], first, source)
        first.sources[first.sources.index(source)] = second
        later = wired[at + 2 :]
        # At a fork, whoever read the first layer reads what now stands in its place.
        for reader in later:
            places = {first: second, second: first}
            reader.sources = [places.get(item, item) if item else None for item in reader.sources]
    return _written([*wired[:at], second, first, *wired[at + 2 :]])
