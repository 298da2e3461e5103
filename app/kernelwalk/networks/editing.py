"""Changes to a list of layers that keep its references whole."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from kernelwalk.networks.graph import INPUT, Link, linked
from kernelwalk.networks.layer import FIELDS_OF, MERGES, REQUIRED, NetworkLayer
from kernelwalk.networks.text import layer_fields

Layers = list[NetworkLayer]
_NEW_LAYER = {"op": "conv", "kernel": "3", "padding": "same"}


def editable_fields(layer: NetworkLayer) -> dict[str, str]:
    """As a form shows them. Only `from`, being a list, keeps its names encoded."""
    return layer_fields(layer) | ({"name": layer.name} if layer.name else {})


def _pinned(links: Sequence[Link]) -> Layers:
    """A default name holds its layer's number, so those in use are fixed before layers move."""
    used = {name for link in links for name in link.layer.sources or ()}
    return [
        layer.model_copy(update={"name": name}) if name in used and not layer.name else layer
        for layer, name, _ in links
    ]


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
        if op in ("pad", "crop") and isinstance(layers[index].padding, str):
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


def inserted(links: Sequence[Link], index: int, channels: int | None) -> Layers:
    """A convolution that keeps the shape, so that the layers after it still fit."""
    layers = _pinned(links)
    layers.insert(index, NetworkLayer.parse({**_NEW_LAYER, "out_channels": channels}))
    return layers


def removed(links: Sequence[Link], index: int) -> Layers:
    """Whatever read the layer now reads its source."""
    layers, source = _pinned(links), links[index].sources[-1]
    name = _name_of(links, source)
    if source != index - 1 and index + 1 < len(layers) and not layers[index + 1].sources:
        layers[index + 1] = layers[index + 1].model_copy(update={"sources": (name,)})
    del layers[index]
    layers = _redirected(layers, links[index].name, name)
    if source != INPUT and any(name in (layer.sources or ()) for layer in layers):
        layers[source] = layers[source].model_copy(update={"name": name})
    return layers


def swapped(links: Sequence[Link], index: int, other: int) -> Layers:
    layers = _pinned(links)
    layers[index], layers[other] = layers[other], layers[index]
    return layers
