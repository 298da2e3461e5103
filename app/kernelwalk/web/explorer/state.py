"""The explorer's state is a dict of fields. This applies a user's change to it.

A page is gentler than the API: it drops what a change makes idle, and supplies what it needs.
"""

from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Op, Plan
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.views.catalogue import views_for
from kernelwalk.spec.arrays import array_text
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import IDLE_FIELDS
from kernelwalk.spec.pasted import read_number
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.sizes import sizes_text, whole_number
from kernelwalk.spec.tensors import tensors, with_dy
from kernelwalk.spec.twin import explicit_fields, twin

Fields = dict[str, Any]

OPENING: Fields = {"input": "6x6", "kernel": "3", "stride": "2", "padding": "1"}
PAGE_ONLY = ("pin", "speed", "compare", "want")
"""In the explorer's URL, but no concern of the figure's."""
VALUES = ("x", "w", "bias", "dy")
_LOOK = ("view", "labels", "shading", "theme", "speed", "fps")
_PER_AXIS = ("kernel", "stride", "dilation", "padding", "output_padding", "output_size")
_IMPLIED_BY = {"x": ("input", "in_channels"), "w": ("kernel", "out_channels")}
_KEPT = (FigureSpec.known | set(PAGE_ONLY)) - {"adjust", "width", "every", "caption"}


@dataclass
class State:
    fields: Fields
    """As the URL has them."""
    spec: FigureSpec | None = None
    plan: Plan | None = None
    error: InputError | None = None
    set_aside: dict[str, str] = field(default_factory=dict)
    """Own numbers that do not fit the present sizes, and why. They stay in the URL."""
    refusal: str = ""
    """Why a cell's edit was not made."""

    @property
    def op(self) -> Op:
        return op_of(self.fields)

    @property
    def drawn(self) -> Fields:
        """The fields that the figure is made from."""
        return {
            k: v for k, v in self.fields.items() if k not in PAGE_ONLY and k not in self.set_aside
        }


def op_of(fields: Fields) -> Op:
    return next((op for op in IDLE_FIELDS if op == as_name(fields.get("op"))), "conv")


def _is_array(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and value.strip().isalpha())


def _tidy(fields: Fields) -> Fields:
    op = op_of(fields)
    tidy = {
        k: v
        for k, v in fields.items()
        if k in _KEPT
        and v not in ("", None)
        and (k not in IDLE_FIELDS[op] or (k in VALUES and _is_array(v)))
    }
    if not tidy.keys() - {"op", "step", *_LOOK, *PAGE_ONLY}:
        tidy = {k: v for k, v in OPENING.items() if k not in IDLE_FIELDS[op]} | tidy
    if not _is_array(tidy.get("x")):
        tidy.setdefault("input", OPENING["input"])
    if op.startswith("adaptive"):
        tidy.setdefault("output_size", "4")
    elif "w" not in tidy or op.endswith("pool"):
        tidy.setdefault("kernel", "3")
    if op.endswith("pool"):
        tidy.pop("out_channels", None)
    if op == "conv_transpose":
        tidy.pop("padding_mode", None)
    if as_name(tidy.get("view")) in ("stamp", "patches") and as_name(tidy["view"]) not in views_for(
        op
    ):
        tidy["view"] = "flat"
    return tidy


def settle(fields: Fields) -> State:
    state = State(_tidy(fields))
    for name in VALUES:
        if name in state.fields and name in IDLE_FIELDS[state.op]:
            state.set_aside[name] = "A pool has no use for it."
    try:
        state.spec = FigureSpec.parse(state.drawn)
        while state.plan is None:
            try:
                plan = resolve(state.spec)
                if state.spec.dy is not None:
                    with_dy(tensors(state.spec, plan), state.spec.dy)
                state.plan = plan
            except InputError as error:
                name = str(error.where[0])
                if name not in VALUES or name in state.set_aside:
                    raise
                state.set_aside[name] = error.message
                state.spec = FigureSpec.parse(_tidy(state.drawn))
    except InputError as error:
        state.error = error
    return state


def _with_rank(before: State, rank: int) -> Fields:
    """Axes come and go at the front. A new depth is small, so that the slices stay legible."""
    if before.plan is None:
        return {"input": "x".join("6" * rank)}
    plan, fields = before.plan, {}
    explicit = explicit_fields(plan)
    for name in _PER_AXIS:
        given = before.fields.get(name) or (explicit.get(name) if name == "kernel" else None)
        if given and not str(given).replace("_", "").isalpha():
            sizes = explicit.get(name, "").split("x")
            fields[name] = sizes_text((sizes[:1] * 3 + sizes)[-rank:])
    front = [min(plan.input[0], max(plan.axes[0].span, 3)), min(plan.input[0], 16)]
    return fields | {
        "input": sizes_text((front[: 3 - plan.rank] + list(plan.input))[-rank:], False)
    }


def has_twin(plan: Plan) -> bool:
    return plan.weighted and all(a.before >= 0 and a.output_padding < a.stride for a in plan.axes)


def _twin(before: State) -> Fields:
    if before.plan is None or not has_twin(before.plan):
        return {}
    explicit = explicit_fields(twin(before.plan))
    idle = (*_PER_AXIS, "in_channels", "out_channels", "framework", "padding_mode")
    return dict.fromkeys(idle, "") | explicit


def _with_cell(before: State, edit: str) -> Fields:
    """`edit` is the field, the flat index and the text typed, as in x:12:-3."""
    name, index, text = [*edit.split(":", 2), "", ""][:3]
    if before.spec is None or before.plan is None or name not in ("x", "w", "dy"):
        return {}
    numbers = with_dy(tensors(before.spec, before.plan), before.spec.dy)
    typed = read_number(text, name)
    array, flat = getattr(numbers, name), whole_number(index, name, 0)
    if array is None or flat >= array.size:
        return {}
    array = array.copy()
    array.flat[flat] = typed
    if array.size == prod(array.shape[-before.plan.rank :]):  # one channel needs no channel axes
        array = array.reshape(array.shape[-before.plan.rank :])
    return {name: array_text(array)}


def changed(fields: Fields, changes: Fields) -> State:
    """`changes` holds fields, or `rank`, `twin` or `cell`. An empty value removes a field."""
    if not changes:
        return settle(fields)
    fields, changes = _tidy(fields), dict(changes)
    if changes.keys() & {"rank", "twin", "cell", "op", *VALUES, *_IMPLIED_BY["x"], "kernel"}:
        before = settle(fields)
        if before.plan:  # pin the sizes that own numbers implied, in case those are set aside
            sizes = explicit_fields(before.plan)
            owned = [n for v, names in _IMPLIED_BY.items() if v in fields for n in names]
            fields = {name: sizes[name] for name in owned if name in sizes} | fields
        if (
            "op" in changes
            and op_of(changes) != before.op
            and not op_of(changes).startswith("adaptive")
        ):
            changes.setdefault("output_size", "")
        if str(changes.get("rank")) in ("1", "2", "3"):
            changes |= _with_rank(before, int(changes["rank"]))
        if "twin" in changes:
            changes |= _twin(before)
        if "cell" in changes:
            try:
                changes |= _with_cell(before, str(changes["cell"]))
            except InputError as error:
                return replace(before, refusal=f"The cell is unchanged. {error.message}")
    if not changes.keys() <= {"labels", "theme", "shading", "cell", *VALUES, *PAGE_ONLY}:
        changes = {"step": "", "pin": ""} | changes
    return _making_room(fields | changes, changes)


def _making_room(fields: Fields, changes: Fields) -> State:
    """New numbers bring their own sizes, and those win over the old ones."""
    state = settle(fields)
    for name, implied in _IMPLIED_BY.items():
        for size in implied:
            if name in changes and name in state.set_aside:
                fields = fields | {size: ""}
                state = settle(fields)
    return state
