"""What the network page's boxes and buttons do.

A draft is text that was typed: a layer's field (`set_kernel`), pasted code (`paste`) or all layers
(`text`). One that works becomes part of the network. One that does not stays in its box beside its
message, and the network stays as it was.
"""

from urllib.parse import parse_qsl

from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted
from kernelwalk.networks import editing
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.links import linked
from kernelwalk.networks.spec import DEFINITIONS, NetworkSpec
from kernelwalk.networks.text import layers_text
from kernelwalk.service.links import Fields, query_of
from kernelwalk.service.network.state import (
    OPENING,
    SETS,
    NetworkState,
    definition_of,
    lines_of,
    read,
    tidy,
)
from kernelwalk.spec.arrays import as_array, compact_text
from kernelwalk.spec.sizes import sizes_text

_INPUTS = ("x", "digit", "strokes")
_OF_THE_EDITOR = ("edit", "before_op", *SETS)
_OF_ONE_NETWORK = (
    *NetworkSpec.known,
    *_OF_THE_EDITOR,
    "layer",
    "axis",
    "open",
    "file_name",
    "with_weights",
    "too_large",
    *_INPUTS,
)


def without(fields: Fields, *names: str) -> Fields:
    return {name: text for name, text in fields.items() if name not in names}


def _first_view(fields: Fields) -> Fields:
    """Another network comes without weights, and so without maps."""
    return without(fields, "view") if fields.get("view") == "maps" else fields


def _with_layers(state: NetworkState, text: str) -> Fields:
    """Raises rather than trade a network that works for one that does not."""
    fields = {"input": OPENING["input"]} | without(
        state.fields, *DEFINITIONS, "entry", "other_inputs"
    )
    if network := state.network:  # what a preset or the code supplied
        model = network.model
        fields["input"] = sizes_text(network.input, collapse=False)
        fields |= {"in_channels": str(model.in_channels)} if model.in_channels > 1 else {}
        fields |= {"framework": model.framework} if model.framework else {}
    if "source" in state.fields:
        fields["earlier_code"] = state.fields["source"]
    reading = read(fields := fields | {"layers": text})
    if reading.error and (state.network or not reading.links):
        raise reading.error
    return fields


def _sized(state: NetworkState, definition: Fields) -> Fields:
    """A model that gives no input size gets the one on the page. Another might hide its fault."""
    error = read(definition).error
    if "input" in definition or not error or error.where != ("input",) or not error.fix:
        return definition
    sizes, usual = state.network.input if state.network else (), error.fix["input"]
    size = sizes_text(sizes, collapse=False) if len(sizes) == usual.count("x") + 1 else usual
    return definition | {"input": size}


def _with_model(state: NetworkState, definition: Fields) -> Fields:
    """A fault in the code or file itself raises. Any other is for the boxes around it to mend."""
    definition = _sized(state, definition)
    error = read(definition).error
    if error and error.where[:1] in (("source",), ("model",), ()):
        raise error
    kept = without(state.fields, *_OF_ONE_NETWORK, "paste", "text", "earlier_code")
    return _first_view(kept) | definition


def _with_code(state: NetworkState, source: str) -> Fields:
    """Code that is mostly the same as before keeps the input and the entry that it was given."""
    old, new = set(state.fields.get("source", "").splitlines()), set(source.splitlines())
    edited = definition_of(state.fields) | {"source": source}
    if old and 2 * len(old & new) >= len(old) - 1 and not read(edited).error:
        return without(state.fields, "paste", "text") | edited
    return _with_model(state, {"source": source})


def _with_layer_draft(state: NetworkState) -> Fields:
    """Each choice of an op starts from the layer as it was, so browsing the list loses nothing."""
    links, index = state.links, state.open_layer
    if not links or index is None:
        return without(state.fields, *SETS)
    current = editing.editable_fields(links[index].layer)
    draft = {name: state.fields[box] for box, name in SETS.items() if box in state.fields}
    draft = {name: text for name, text in draft.items() if text != current.get(name, "")}
    if not draft:
        return without(state.fields, *SETS)
    before = dict(parse_qsl(state.fields.get("before_op", "")))
    remembered = {}
    if before or "op" in draft:
        before = {name: text for name, text in ((before or current) | draft).items() if text}
        remembered = {"before_op": query_of(before)}
    if "op" in draft:
        draft = dict.fromkeys(current, "") | before | draft
    text = layers_text(editing.changed(links, index, draft), ";")
    return without(_with_layers(state, text), *SETS) | remembered


def _box_at_fault(error: InputError, index: int | None) -> str:
    own = error.where[0] != "layers" or error.where[1:2] == (index,)
    return box if own and (box := f"set_{error.where[-1]}") in SETS else "edit"


def with_drafts(state: NetworkState) -> tuple[Fields, dict[str, str]]:
    """The fields with each draft that works, and the others' messages by their box."""
    refusals = {}
    text, paste = state.fields.get("text", ""), state.fields.get("paste", "")
    fields = without(state.fields, "text")
    if text and lines_of(text) != lines_of(state.text):
        try:
            fields = without(
                _with_layers(state, ";".join(lines_of(text))), "text", "before_op", *SETS
            )
        except InputError as error:
            fields["text"], refusals["text"] = text, error.message
    if paste in (fields.get("source"), fields.get("earlier_code")):
        fields = without(fields, "paste")
    elif paste:
        try:
            fields, refusals = _with_code(NetworkState(fields), paste), {}
        except InputError as error:
            refusals["paste"] = error.message
    if fields.keys() & SETS:
        state = NetworkState(fields)
        try:
            fields = _with_layer_draft(state)
        except InputError as error:
            refusals[_box_at_fault(error, state.open_layer)] = error.message
    return fields, refusals


def _rearranged(state: NetworkState, action: str) -> tuple[Fields, str]:
    links, index = state.links or [], state.open_layer
    other = (index or 0) + (-1 if action == "up" else 1)
    opened: int | None
    layers: list[NetworkLayer]
    if links and action in ("add", "append"):
        opened = len(links) if action == "append" or index is None else index + 1
        nodes = state.network.nodes if state.network else ()
        channels = nodes[opened - 1].out_channels if opened <= len(nodes) else None
        layers = editing.inserted(links, opened, channels)
    elif index is not None and action == "remove" and len(links) > 1:
        layers, opened = editing.removed(links, index), None
    elif index is not None and action in ("up", "down") and 0 <= other < len(links):
        layers, opened = editing.swapped(links, index, other), other
    else:
        return state.fields, ""
    try:
        linked(layers)
        fields = without(_with_layers(state, layers_text(layers, ";")), *_OF_THE_EDITOR)
    except InputError as error:
        return state.fields, f"That would break the network. {error.message}"
    more = len(links) - len(layers) - 1
    said = f"{counted(more, 'more layer')} that only it read went with it." if more > 0 else ""
    return fields | ({} if opened is None else {"edit": str(opened)}), said


def _with_edits(state: NetworkState) -> Fields:
    """The user's code, with the lines that mend its problem."""
    network = state.network
    if not network or "source" not in state.fields:
        return state.fields
    lines = state.fields["source"].split("\n")
    for edit in network.problem.edits if network.problem else network.edits:
        lines[edit.line - 1] = edit.text
    return without(state.fields, "paste") | {"source": "\n".join(lines)}


def applied(state: NetworkState, action: Fields) -> tuple[Fields, str]:
    """The fields after an action, and what to tell the user about it."""
    fields = state.fields
    if action.get("preset"):
        kept = {name: fields[name] for name in fields.keys() & {"theme", "view"}}
        return _first_view(kept) | action | (
            {"view": "maps"} if action["preset"] == "digits" else {}
        ), ""
    if "picture" in action:
        return without(fields, *_INPUTS) | {"x": compact_text(as_array(action["picture"], "x"))}, ""
    if "weighted_model" in action:
        return fields | {"model": action["weighted_model"], "with_weights": "1"}, ""
    if action.get("model"):
        try:
            model = _with_model(state, {"model": action["model"]})
        except InputError as error:
            return fields, f"{action.get('file_name', 'The file')} was not read. {error.message}"
        return model | {name: action.get(name, "") for name in ("file_name", "too_large")}, ""
    if "edit" in action:  # what was typed belongs to the layer that was open
        fields = without(fields, *_OF_THE_EDITOR)
    fields = tidy(fields | action)
    if "entry" in action:
        fields |= _sized(state, definition_of(fields))
    match action.get("do"):
        case None:
            return fields, ""
        case "mend":
            return _with_edits(state), ""
        case "read":
            code = fields.get("paste") or fields.get("earlier_code", "")
            return without(fields, "earlier_code") | {"paste": code}, ""
        case other:
            return _rearranged(state, other)
