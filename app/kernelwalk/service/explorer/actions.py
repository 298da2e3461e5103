"""What the explorer's buttons and boxes do. Each action gives the fields that it changes."""

from base64 import b64decode
from contextlib import suppress
from math import prod
from urllib.parse import parse_qsl

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan, Sizes
from kernelwalk.service.explorer.state import OPENING, LayerState, is_own, op_of, plan_of
from kernelwalk.service.links import Fields, query_of
from kernelwalk.spec.ambiguity import ambiguity, channels_reading
from kernelwalk.spec.arrays import ARRAY_FIELDS, as_array, compact_text
from kernelwalk.spec.files import decode, read_file
from kernelwalk.spec.layer import field_text
from kernelwalk.spec.pasted import read_number
from kernelwalk.spec.sizes import parse_padding, parse_sizes, sizes_text, whole_number
from kernelwalk.spec.tensors import tensors, with_dy
from kernelwalk.spec.twin import explicit_fields, twin

LONGEST_SHOWN = 7000
"""Characters of a matrix that its box still shows."""
_PER_AXIS = ("kernel", "stride", "dilation", "padding", "output_padding", "output_size")
_OF_RANK = ("input", "in_channels", "out_channels", *_PER_AXIS)
_OF_TWIN = ("op", "input", *_PER_AXIS, "in_channels", "out_channels", "framework")


def _implied_sizes(before: LayerState) -> Fields:
    """The sizes that only own numbers give, which must stay when those numbers are set aside."""
    sizes: Fields = {}
    if own := before.own_input():
        sizes |= {name: explicit_fields(own).get(name, "") for name in ("input", "in_channels")}
    if before.plan and is_own(before.drawn.get("w")):
        explicit = explicit_fields(before.plan)
        sizes |= {name: explicit.get(name, "") for name in ("kernel", "out_channels")}
    return {name: text for name, text in sizes.items() if name not in before.fields}


def _with_op(before: LayerState, op: str) -> Fields:
    """`output_size` is an adaptive pool's own size, but a wish of a transposed layer's."""
    change = _implied_sizes(before) | {"op": op}
    if op_of(change).startswith("adaptive") != before.op.startswith("adaptive"):
        sizes = before.fields.get("other_output_size", ""), before.fields.get("output_size", "")
        change["output_size"], change["other_output_size"] = sizes
    return change


def _with_rank(before: LayerState, rank: int) -> Fields:
    """Axes come and go at the front. A new depth is small, so that the slices stay legible."""
    fields = before.drawn | _implied_sizes(before) | before.fields
    change: Fields = {}
    for name in _PER_AXIS:
        with suppress(InputError, KeyError):  # a text that is no size keeps its message
            text = fields[name]
            sizes = parse_padding(text) if name == "padding" else parse_sizes(text, name, 0)
            if not isinstance(sizes, str):
                axes = field_text(name, sizes).split("x")
                change[name] = sizes_text((axes[:1] * 3 + axes)[-rank:])
    with suppress(InputError):
        sides = parse_sizes(fields.get("input"), "input", 1)
        span = before.plan.axes[0].span if before.plan else 3
        front = [min(sides[0], max(span, 3)), min(sides[0], 16)][: 3 - len(sides)]
        change["input"] = sizes_text([*front, *sides][-rank:], collapse=False)
    # Said outright, so that neither a depth nor an own matrix's rows are taken for channels.
    if rank == 3 or is_own(fields.get("x")):
        change["in_channels"] = fields.get("in_channels") or "1"
    return _implied_sizes(before) | change


def _switched_rank(before: LayerState, rank: int) -> Fields:
    """Sizes that the user has not changed since the last switch go back to what they were."""
    blank = dict.fromkeys(_OF_RANK, "")
    earlier = {k: v for k, v in parse_qsl(before.fields.get("before_rank", "")) if k in _OF_RANK}
    start = LayerState(before.fields | blank | earlier)
    unchanged = LayerState(start.fields | _with_rank(start, before.rank)).fields == before.fields
    if not (earlier and unchanged):
        start = before
    sizes = {name: text for name, text in start.fields.items() if name in _OF_RANK}
    if start.rank == rank:
        return blank | sizes | {"before_rank": ""}
    return (
        blank
        | sizes
        | _with_rank(start, rank)
        | {"before_rank": query_of(sizes | _implied_sizes(start))}
    )


def _with_input(before: LayerState, text: str) -> Fields:
    """With 2-D chosen, three sizes are two axes and the channels."""
    picture = channels_reading(text) if before.rank == 2 else None
    return picture | {"typed_input": text} if picture else {"input": text, "typed_input": ""}


def _with_reading(before: LayerState, which: str) -> Fields:
    """`which` of two readings the user meant: the one `drawn`, or the `other`."""
    typed = before.fields.get("typed_input")
    if doubt := ambiguity(before.drawn):
        change = doubt.other.changes if which == "other" else doubt.drawn.changes
        return (_with_rank(before, 2) if "input" in change else {}) | change
    if typed and which == "other":
        return _with_rank(before, 3) | {"input": typed, "in_channels": "1", "typed_input": ""}
    return {"typed_input": ""}


def has_twin(plan: Plan) -> bool:
    return plan.weighted and all(a.before >= 0 and a.output_padding < a.stride for a in plan.axes)


def _twin(before: LayerState) -> Fields:
    """Of the ways to write the twin, the nearest to how the user wrote it."""
    if before.plan is None or not has_twin(before.plan):
        return {}
    wanted, blank = twin(before.plan), dict.fromkeys(_OF_TWIN, "")
    now = {name: text for name, text in before.fields.items() if name in _OF_TWIN}
    earlier = {k: v for k, v in parse_qsl(before.fields.get("before_twin", "")) if k in _OF_TWIN}
    explicit = blank | explicit_fields(wanted)
    framework = {"framework": now.get("framework") or earlier.get("framework", "")}
    named = {"padding": earlier.get("padding") or now.get("padding", "")}
    tries = [blank | earlier, explicit | framework | named, explicit | framework, explicit | named]

    def is_twin(change: Fields) -> bool:
        plan = LayerState(before.fields | change).plan
        return plan is not None and (plan.op, plan.axes, plan.x_shape, plan.y_shape) == (
            (wanted.op, wanted.axes, wanted.x_shape, wanted.y_shape)
        )

    change = next(filter(is_twin, tries), explicit)
    return change | {"before_twin": "" if change == blank | earlier else query_of(now)}


def _with_cell(before: LayerState, edit: str) -> Fields:
    """`edit` is the field, the flat index and the text typed, as in x:12:-3."""
    name, index, text = [*edit.split(":", 2), "", ""][:3]
    if before.spec is None or before.plan is None or name not in ("x", "w", "dy"):
        return {}
    if name in before.set_aside:
        raise InputError(name, f"Your own {name} is set aside. Bring it back or discard it first.")
    array = getattr(with_dy(tensors(before.spec, before.plan), before.spec.dy), name)
    flat = whole_number(index, name, 0)
    if array is None or flat >= array.size:
        return {}
    array = array.copy()
    array.flat[flat] = read_number(text, name)
    if array.size == prod(array.shape[-before.plan.rank :]):  # one channel needs no channel axes
        array = array.reshape(array.shape[-before.plan.rank :])
    return {name: compact_text(array)}


def _room_for_x(fields: Fields) -> Fields:
    own = LayerState(fields).own_input()
    if own is None or plan_of(fields, "x", "input", "in_channels"):
        return {}
    if own.in_channels == 1 and own.input[1:] == (1,):  # a spreadsheet's column is a signal
        return _with_rank(LayerState(fields), 1) | {"input": str(own.input[0]), "in_channels": ""}
    return {name: explicit_fields(own).get(name, "") for name in ("input", "in_channels")}


def _room_for_w(fields: Fields) -> Fields:
    """As few sizes as possible give way. The probe's padding keeps the kernel's size out of it."""
    sizes = ["kernel", "out_channels", "groups"]
    if not is_own(fields.get("x")):
        sizes.append("in_channels")
    probe = LayerState(fields).drawn | {"w": fields["w"], "padding": "same"}
    names = ("op", "input", "x", "w", "padding", "in_channels", *sizes)
    for count in range(len(sizes) + 1):
        change = dict.fromkeys(sizes[:count], "")
        if plan_of(probe | change, *names):
            return change
    return {"kernel": ""}


def _with_values(fields: Fields, name: str) -> Fields:
    """New numbers bring their own sizes, and those win over the old ones."""
    if not is_own(text := fields.get(name, "")):
        return {}
    try:
        array = as_array(text, name)
    except InputError:
        return {}  # the text stays in its box, with this message
    long = name != "bias" and len(text) > LONGEST_SHOWN and not ambiguity({name: text})
    change = {name: compact_text(array)} if long else {}
    room = {"x": _room_for_x, "w": _room_for_w}.get(name)
    return change | room(fields | change) if room else change


def _with_picture(before: LayerState, values: str) -> Fields:
    """`values` is `sample`, or a picture's numbers by channel, row and column."""
    shape: Sizes = (1, 128, 128)
    if values != "sample":
        array = as_array(values, "x")
        shape, values = (1, 1, *array.shape)[-3:], compact_text(array)
    channels = str(shape[0]) if shape[0] > 1 else ""
    change = _with_rank(before, 2) | dict.fromkeys(
        ("in_channels", "out_channels", "groups"), channels
    )
    kernel = before.fields.get("w") or ("blur" if channels else "sobel")
    look = {"shading": "picture", "view": "flat"}
    return change | look | {"x": values, "w": kernel, "input": sizes_text(shape[1:], False)}


def _with_file(name: str, content: str) -> Fields:
    """A short text goes into its box as it is, so that the user sees what was read."""
    try:
        data = b64decode(content)
    except ValueError:
        raise InputError("x", f"{name} did not arrive whole.") from None
    if len(data) <= LONGEST_SHOWN and not name.lower().endswith(".npy"):
        return {"x": decode(data, "x")}
    values = read_file("x", name, data).value
    return {"x": values if isinstance(values, str) else compact_text(values)}


def can_restore(state: LayerState, name: str) -> bool:
    return name not in LayerState(applied(state, {"restore": name})).set_aside


def _without_opening_values(fields: Fields, action: Fields) -> Fields:
    """They suit the first layer alone: any other's sums would be mostly zeros."""
    values = {name: OPENING[name] for name in ("x", "w", "shading")}
    kind = {"op", "rank", "twin", "in_channels", "out_channels", "groups"}
    if action.keys() & kind and values.items() <= fields.items():
        return fields | dict.fromkeys(values, "")
    return fields


def applied(before: LayerState, action: Fields) -> Fields:
    """The fields after an action, which holds fields or names one of the functions above."""
    fields = dict(before.fields)
    if "reading" in action:
        action = _with_reading(before, action["reading"])
    elif "file" in action:
        action = _with_file(action.get("file_name", "The file"), action["file"])
    elif "input" in action:
        action = action | _with_input(before, action["input"])
    if "op" in action:
        fields |= _with_op(before, action["op"])
    if action.get("rank") in ("1", "2", "3"):
        fields |= _switched_rank(before, int(action["rank"]))
    if "twin" in action:
        fields |= _twin(before)
    if "picture" in action:
        fields |= _with_picture(before, action["picture"])
    if "cell" in action:
        fields |= _with_cell(before, action["cell"])
    if action.keys() & {*ARRAY_FIELDS, "input", "kernel"}:
        fields |= _implied_sizes(before)
    fields |= action
    for name in ARRAY_FIELDS:
        if name in action or action.get("restore") == name:
            fields |= _with_values(fields, name)
    if "input" in action and (doubt := ambiguity(fields)) and doubt.field == "input":
        fields["in_channels"] = "1"  # the switch says 3-D, so it is a volume
    return _without_opening_values(fields, action)
