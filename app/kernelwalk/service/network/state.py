"""The network that the page's fields make."""

from functools import lru_cache
from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.figures.views.network.field import traced
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.networks.analysis import Analysis, analyse
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.links import Link, linked
from kernelwalk.networks.listing import links_of
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.spec import DEFINITIONS, NetworkSpec
from kernelwalk.networks.text import layers_text
from kernelwalk.service.links import Fields
from kernelwalk.service.page import FILE_OPTIONS, Page

SETS = {f"set_{name}": name for name in NetworkLayer.known}
"""The boxes of the layer that is being edited, and their fields."""
LOOK = NetworkFigureSpec.known - NetworkSpec.known - FILE_OPTIONS
_PAGE_ONLY = {
    "edit",
    "before_op",
    "paste",
    "text",
    "earlier_code",
    "file_name",
    "with_weights",
    "too_large",
    *SETS,
}
_KNOWN = NetworkSpec.known | LOOK | _PAGE_ONLY
OPENING: Fields = {
    "input": "32x32",
    "in_channels": "3",
    "layers": "conv name=stem kernel=3 padding=same out_channels=16;max_pool name=pool kernel=2;"
    "conv name=dilated kernel=3 dilation=3 padding=same out_channels=16;"
    "add name=skip from=pool,dilated",
}


class NetworkReading(NamedTuple):
    spec: NetworkSpec | None = None
    network: Analysis | None = None
    links: list[Link] | None = None
    """The layers to edit, where the text form can say what the network does."""
    error: InputError | None = None


@lru_cache(maxsize=8)  # the player asks about one network again for each batch of overlays
def _read(definition: tuple[tuple[str, str], ...]) -> NetworkReading:
    spec, links = None, None
    try:
        spec = NetworkSpec.parse(dict(definition))
        if listed := spec.layers or (spec.preset and PRESETS[spec.preset].layers):
            links = linked(listed)
        network = analyse(spec)
    except InputError as error:
        return NetworkReading(spec, None, links, error.with_traceback(None))
    return NetworkReading(spec, network, None if spec.model else links or links_of(network))


def definition_of(fields: Fields) -> Fields:
    return {name: text for name, text in fields.items() if name in NetworkSpec.known}


def read(fields: Fields) -> NetworkReading:
    return _read(tuple(sorted(definition_of(fields).items())))


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.replace(";", "\n").splitlines() if line.strip()]


def tidy(fields: Fields) -> Fields:
    """An emptied box of the open layer is a change. Any other empty field is an absent one."""
    texts = {k: v.replace("\r", "").rstrip() for k, v in fields.items() if k in _KNOWN}
    return {name: text for name, text in texts.items() if text or name in SETS}


class NetworkState(Page):
    spec: NetworkFigureSpec | None

    def __init__(self, fields: Fields) -> None:
        fields = tidy(fields)
        if not fields.keys() & DEFINITIONS:
            # Without scripts the text box stands in for `layers`, so that the URL holds it once.
            text = ";".join(lines_of(fields.pop("text", "")))
            fields = fields | {"layers": text} if text else OPENING | fields
        traces = fields.keys() & {"layer", "axis"}
        fields.setdefault("view", "field" if traces else "architecture")
        self.fields = fields
        given, self.network, self.links, self.error = read(fields)
        if self.links and self.open_layer is None:
            self.fields.pop("edit", None)
        if given and self.network:
            self.spec = self._figure_spec(given, self.network)
        self.drawn = {k: v for k, v in self.fields.items() if k in NetworkFigureSpec.known}

    @property
    def open_layer(self) -> int | None:
        text = self.fields.get("edit", "")
        return next((n for n in range(len(self.links or ())) if text == str(n)), None)

    @property
    def text(self) -> str:
        if self.links:
            return layers_text((link.layer for link in self.links), "\n")
        return "\n".join(lines_of(self.fields.get("layers", "")))

    def _figure_spec(self, given: NetworkSpec, network: Analysis) -> NetworkFigureSpec:
        """A way of looking that does not suit this network gives way to the default."""
        parsed = given.given_fields()
        while True:
            look = {name: text for name, text in self.fields.items() if name in LOOK}
            try:
                spec = NetworkFigureSpec.parse(parsed | look)
                if look.keys() & {"layer", "axis"}:
                    traced(spec, network)
            except InputError as error:
                del self.fields[str(error.where[0])]
                self.fields.setdefault("view", "field")
            else:
                return spec
