"""The network page's state: its URL's fields, with the change that the reader has just made.

A draft is text that was typed: a layer's field (`set_kernel`), pasted code (`paste`) or all layers
(`text`). One that works becomes part of the network. One that does not stays in its box beside its
message, and the network stays as it was.
"""

from contextlib import suppress
from dataclasses import replace

from kernelwalk.core.errors import InputError
from kernelwalk.figures.views.network.field import traced
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.networks import editing
from kernelwalk.networks.analysis import Analysis, analyse_model
from kernelwalk.networks.front_ends import model_of
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.links import linked
from kernelwalk.networks.listing import links_of
from kernelwalk.networks.model import Model
from kernelwalk.networks.spec import DEFINITIONS, NetworkSpec
from kernelwalk.networks.text import layers_text
from kernelwalk.service.links import Fields
from kernelwalk.service.page import Page
from kernelwalk.spec.sizes import sizes_text

SETS = {f"set_{name}": name for name in NetworkLayer.known}
_LOOK = ("theme", "fps", "layer", "axis")
_PAGE_ONLY = frozenset({"edit", "paste", "text", *SETS})
_KNOWN = NetworkSpec.known | _PAGE_ONLY | {*_LOOK}
_OPENING = {
    "input": "32x32",
    "in_channels": "3",
    "layers": "conv name=stem kernel=3 padding=same out_channels=16;max_pool name=pool kernel=2;"
    "conv name=dilated kernel=3 dilation=3 padding=same out_channels=16;"
    "add name=skip from=pool,dilated",
}


def _spec(fields: Fields) -> NetworkSpec:
    return NetworkSpec.parse({k: v for k, v in fields.items() if k in NetworkSpec.known})


def _analysed(model: Model, spec: NetworkSpec) -> tuple[Model, Analysis]:
    """The model comes back with the layers to edit, if the text form can say them."""
    network = replace(analyse_model(model), sample_rate=spec.sample_rate)
    return replace(model, input=network.input, links=links_of(network) or ()), network


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.replace(";", "\n").splitlines() if line.strip()]


class NetworkState(Page):
    graph: Model | None = None
    network: Analysis | None = None
    spec: NetworkFigureSpec | None

    def __init__(self, fields: Fields, change: Fields | None = None) -> None:
        fields, change = _tidy(fields), change or {}
        if change.get("preset"):
            fields = {name: fields[name] for name in fields.keys() & {"theme"}}
        elif not fields.keys() & {*DEFINITIONS}:
            # Without scripts the text box stands in for `layers`, so that the URL holds it once.
            text = ";".join(_lines(fields.pop("text", "")))
            fields = fields | {"layers": text} if text else _OPENING | fields
        self.fields = fields
        self.refusals: dict[str, str] = {}
        """Messages by the box that they go beside; under `edit`, about the open layer."""
        if "edit" in change:  # what was typed belongs to the layer that was open
            self.read()
            self.take_drafts()
            self.drop(*SETS)
        self.fields = _tidy(self.fields | change)
        self.read()
        self.take_drafts()
        self.rearrange(change.get("do", ""))
        if self.graph and self.open_layer is None:
            self.drop("edit")
        self.spec = self._figure_spec()
        self.drawn = {name: text for name, text in self.fields.items() if name not in _PAGE_ONLY}

    @property
    def open_layer(self) -> int | None:
        text, count = self.fields.get("edit", ""), len(self.graph.links) if self.graph else 0
        return next((n for n in range(count) if text == str(n)), None)

    @property
    def text(self) -> str:
        if self.graph is None:
            return "\n".join(_lines(self.fields.get("layers", "")))
        return layers_text((link.layer for link in self.graph.links), "\n")

    def drop(self, *names: str) -> None:
        for name in names:
            self.fields.pop(name, None)

    def read(self) -> None:
        self.graph = self.network = self.error = None
        try:
            spec = _spec(self.fields)
            self.graph = model_of(spec)
            self.graph, self.network = _analysed(self.graph, spec)
        except InputError as error:
            self.error = error

    def _become(self, fields: Fields) -> None:
        """Raises rather than trade a network that works for one that does not."""
        spec, network, error = _spec(fields), None, None
        graph = model_of(spec)
        try:
            graph, network = _analysed(graph, spec)
        except InputError as caught:
            if self.network:
                raise
            error = caught
        self.fields = {k: v for k, v in self.fields.items() if k not in NetworkSpec.known} | fields
        self.graph, self.network, self.error = graph, network, error

    def _use_layers(self, text: str) -> None:
        around = {k: v for k, v in self.fields.items() if k in NetworkSpec.known - {*DEFINITIONS}}
        if graph := self.graph:  # what a preset or the code supplied
            around = {k: v for k, v in around.items() if k not in ("entry", "other_inputs")}
            around["input"] = sizes_text(graph.input, collapse=False)
            around |= {"in_channels": str(graph.in_channels)} if graph.in_channels > 1 else {}
            around |= {"framework": graph.framework} if graph.framework else {}
        self._become({"input": _OPENING["input"], **around, "layers": text})

    def _use_code(self, source: str) -> None:
        """The code's own input size if it has one, and else the one on the page."""
        try:
            return self._become({"source": source})
        except InputError as error:
            if error.where != ("input",) or not error.fix:
                raise
            usual = error.fix["input"]
        sizes = self.graph.input if self.graph else ()
        same_rank = len(sizes) == usual.count("x") + 1
        size = sizes_text(sizes, collapse=False) if same_rank else usual
        return self._become({"source": source, "input": size})

    def take_drafts(self) -> None:
        text, paste, box = self.fields.get("text", ""), self.fields.get("paste", ""), "text"
        self.refusals = {}
        try:
            if text and _lines(text) != _lines(self.text):
                self._use_layers(";".join(_lines(text)))
                self.drop(*SETS)
            self.drop("text")
            box = "paste"
            if paste and paste != self.fields.get("source"):
                self._use_code(paste)
                self.drop("edit", "layer", "axis", *SETS)
            self.drop("paste")
        except InputError as error:
            self.refusals[box] = error.message
        self._take_layer_draft()

    def _take_layer_draft(self) -> None:
        if self.graph and (index := self.open_layer) is not None:
            links = self.graph.links
            current = editing.editable_fields(links[index].layer)
            draft = {name: self.fields[box] for box, name in SETS.items() if box in self.fields}
            try:
                if any(text != current.get(name, "") for name, text in draft.items()):
                    self._use_layers(layers_text(editing.changed(links, index, draft), ";"))
            except InputError as error:
                own = error.where[0] != "layers" or error.where[1:2] == (index,)
                box = f"set_{error.where[-1]}" if own else "edit"
                self.refusals[box if box in SETS else "edit"] = error.message
                return
        self.drop(*SETS)

    def rearrange(self, action: str) -> None:
        if not self.graph or not self.graph.links:
            return
        links, index = self.graph.links, self.open_layer
        other = (index or 0) + (-1 if action == "up" else 1)
        opened: int | None
        if action in ("add", "append"):
            opened = len(links) if action == "append" or index is None else index + 1
            nodes = self.network.nodes if self.network else ()
            channels = nodes[opened - 1].out_channels if opened <= len(nodes) else None
            layers = editing.inserted(links, opened, channels)
        elif index is not None and action == "remove" and len(links) > 1:
            layers, opened = editing.removed(links, index), None
        elif index is not None and action in ("up", "down") and 0 <= other < len(links):
            layers, opened = editing.swapped(links, index, other), other
        else:
            return
        try:
            linked(layers)
            self._use_layers(layers_text(layers, ";"))
        except InputError as error:
            self.refusals["edit"] = f"That would break the network. {error.message}"
        else:
            self.drop("edit", *SETS)
            self.refusals = {k: v for k, v in self.refusals.items() if k in ("text", "paste")}
            self.fields |= {} if opened is None else {"edit": str(opened)}

    def _figure_spec(self) -> NetworkFigureSpec | None:
        """A way of looking that does not suit this network gives way to the default."""
        if not self.network:
            return None
        spec = NetworkFigureSpec.parse(
            {k: v for k, v in self.fields.items() if k in NetworkSpec.known}
        )
        kept = {name: getattr(spec, name) for name in spec.model_fields_set}
        for name in _LOOK:
            if text := self.fields.pop(name, ""):
                with suppress(InputError):
                    tried = NetworkFigureSpec.parse({**kept, name: text})
                    traced(tried, self.network)
                    spec, kept[name], self.fields[name] = tried, text, text
        return spec


def _tidy(fields: Fields) -> Fields:
    """An emptied box of the open layer is a change. Any other empty field is an absent one."""
    texts = {k: v for k, v in fields.items() if k in _KNOWN}
    return {k: v.replace("\r", "").strip() for k, v in texts.items() if v.strip() or k in SETS}
