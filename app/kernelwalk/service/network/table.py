"""The rows of the network page's table, and the boxes that edit one of them."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from kernelwalk.core.plan import PaddingMode
from kernelwalk.networks.editing import editable_fields
from kernelwalk.networks.layer import FIELDS_OF, NetworkOp
from kernelwalk.networks.links import Link
from kernelwalk.networks.report import LayerReport, NetworkReport
from kernelwalk.networks.table import Table, TableRow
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


class PageRow(NamedTuple):
    row: TableRow
    level: int = 0
    number: int | None = None
    """From 0. None for a module."""
    layer: LayerReport | None = None
    """None from the layer that fails onwards."""
    is_open: bool = False
    toggled: str | None = None
    """For a module that folds: `open` after a click on it."""


class FieldBox(NamedTuple):
    field: str
    value: str
    default: str
    choices: tuple[str, ...]


def _fitting_rows(state: NetworkState, answer: NetworkReport, table: Table) -> Iterator[PageRow]:
    """A module stays open while it holds the layer being edited or the cause of a problem."""
    index_of = {layer.name: index for index, layer in enumerate(answer.layers)}
    opened = [name for name in state.fields.get("open", "").split(",") if name]
    edited = (
        state.links[index].name if state.links and (index := state.open_layer) is not None else ""
    )
    depth = table.depth_at_a_glance

    def rows(items: list[TableRow], level: int) -> Iterator[PageRow]:
        for row in items:
            if not row.inside:
                index = index_of.get(row.name, len(answer.layers))
                yield PageRow(row, level, index, (*answer.layers[index : index + 1], None)[0])
                continue
            stays = level + 1 < depth or bool(row.role) or f"{edited}.".startswith(f"{row.name}.")
            others = [name for name in opened if name != row.name]
            toggled = ",".join(others if row.name in opened else [*others, row.name])
            is_open = stays or row.name in opened
            yield PageRow(row, level, is_open=is_open, toggled=None if stays else toggled)
            if is_open:
                yield from rows(row.inside, level + 1)

    return rows(table.rows, 0)


def page_rows(
    state: NetworkState, answer: NetworkReport | None, table: Table | None
) -> list[PageRow]:
    """The layers past a fault have no numbers, but can still be edited."""
    rows = list(_fitting_rows(state, answer, table)) if answer and table else []
    first = len(answer.layers) + bool(answer.problem) if answer else 0
    for index, link in list(enumerate(state.links or ()))[first:]:
        role = "fails" if state.error and state.error.where[:2] == ("layers", index) else ""
        rows.append(
            PageRow(TableRow(link.name, link.layer.op.replace("_", " "), [], [], role), 0, index)
        )
    return rows


def boxes(state: NetworkState, link: Link) -> list[FieldBox]:
    """The usual fields of the layer's op, and any other that it has been given."""
    given, pool = editable_fields(link.layer), link.layer.op.endswith("pool")
    usual = (FIELDS_OF[link.layer.op] | {"from"}) - ({"out_channels"} if pool else set())
    defaults = _DEFAULTS | {"name": link.name, "stride": "its kernel" if pool else "1"}
    found = []
    for name in dict.fromkeys([*(name for name in _ORDER if name in usual), *given]):
        value = state.fields.get(f"set_{name}", given.get(name, ""))
        choices = _CHOICES.get(name, ())
        if choices and value not in choices:
            choices += (value,)
        found.append(FieldBox(name, value, defaults.get(name, ""), choices))
    return found
