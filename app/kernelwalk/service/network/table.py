"""The rows of the network page's table, and the boxes that edit one of them."""

from typing import NamedTuple, get_args

from kernelwalk.core.plan import PaddingMode, times
from kernelwalk.networks.editing import editable_fields
from kernelwalk.networks.layer import FIELDS_OF, NetworkOp
from kernelwalk.networks.links import Link
from kernelwalk.networks.report import LayerReport, NetworkReport
from kernelwalk.service.network.state import NetworkState

_YES_OR_NO = ("", "true", "false")
_CHOICES: dict[str, tuple[str, ...]] = {
    "op": get_args(NetworkOp),
    "padding_mode": ("", *get_args(PaddingMode)),
    "mode": ("", "nearest", "linear"),
    **dict.fromkeys(("bias", "ceil_mode", "count_include_pad", "center_crop", "flip"), _YES_OR_NO),
}
_ORDER = (
    *("op", "name", "from", "kernel", "stride", "dilation", "padding", "scale", "output_padding"),
    *("output_size", "out_channels", "out_features", "groups", "bias", "padding_mode", "mode"),
    *("ceil_mode", "count_include_pad", "center_crop", "parameters"),
)
_DEFAULTS = {"from": "the layer before", "dilation": "1", "padding": "0", "groups": "1"}


class TableRow(NamedTuple):
    name: str
    label: str
    layer: LayerReport | None
    """None from the layer that fails onwards."""
    figures: list[str]
    """Output, parameters, multiply-adds, field and jump."""
    role: str
    """`fails`, `cause` or nothing."""


class FieldBox(NamedTuple):
    field: str
    value: str
    default: str
    choices: tuple[str, ...]


def _per_axis(numbers: list[int] | list[int | float]) -> str:
    texts = [f"{n:,}" if isinstance(n, int) and n < 10**12 else f"{n:.4g}" for n in numbers]
    return texts[0] if len(set(texts)) == 1 else " × ".join(texts)


def _figures(layer: LayerReport) -> list[str]:
    costs = [f"{n:,}" if n else "" for n in (layer.parameters, layer.multiply_adds)]
    shape = times([layer.out_channels, *layer.output])
    return [shape, *costs, _per_axis(layer.receptive_field or []), _per_axis(layer.jump or [])]


def table_rows(state: NetworkState, answer: NetworkReport | None) -> list[TableRow]:
    roles: dict[int | str | None, str] = {}
    if answer and answer.problem:
        roles = {answer.problem.cause: "cause", answer.problem.layer: "fails"}
    elif state.error and state.error.where[0] == "layers":
        roles = dict.fromkeys(state.error.where[1:2], "fails")
    if answer and state.graph and not state.graph.links:  # code that has no text form
        rows = [
            TableRow(layer.name, layer.label, layer, _figures(layer), roles.get(index, ""))
            for index, layer in enumerate(answer.layers)
        ]
        return rows + [TableRow(p.name, "", None, [], "fails") for p in [answer.problem] if p]
    rows = []
    for index, link in enumerate(state.graph.links if state.graph else ()):
        layer = answer.layers[index] if answer and index < len(answer.layers) else None
        label = layer.label if layer else link.layer.op.replace("_", " ")
        label += f" ← {', '.join(link.layer.sources)}" if link.layer.sources else ""
        figures = _figures(layer) if layer else []
        rows.append(TableRow(link.name, label, layer, figures, roles.get(index, "")))
    return rows


def boxes(state: NetworkState, link: Link) -> list[FieldBox]:
    """The usual fields of the layer's op, and any other that it has been given."""
    given, pool = editable_fields(link.layer), link.layer.op.endswith("pool")
    usual = (FIELDS_OF[link.layer.op] | {"from"}) - ({"out_channels"} if pool else set())
    defaults = _DEFAULTS | {"name": link.name, "stride": "its kernel" if pool else "1"}
    found = []
    for name in dict.fromkeys([*(name for name in _ORDER if name in usual), *given]):
        value, choices = (
            state.fields.get(f"set_{name}", given.get(name, "")),
            _CHOICES.get(name, ()),
        )
        choices += (value,) if choices and value not in choices else ()
        found.append(FieldBox(name, value, defaults.get(name, ""), choices))
    return found
