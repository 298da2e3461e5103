"""What an ONNX file says: its nodes, its arrays and the shapes that it declares."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.onnx.sources import Source, opened
from kernelwalk.networks.onnx.stored import Stored
from kernelwalk.networks.onnx.wire import BrokenError, Message, Reader
from kernelwalk.spec.base import quoted

# The numbers are those of onnx.proto.
_PAIR: Any = {1: ("key", "text"), 2: ("value", "text")}
_TENSOR: Any = {1: ("dims", "int"), 2: ("type", "int"), 8: ("name", "text"), 13: ("beside", _PAIR)}
_TENSOR |= dict.fromkeys((4, 9, 10), ("data", "span"))
_TENSOR |= dict.fromkeys((5, 7, 11), ("varints", "span"))
_SHAPE: Any = {1: ("dim", {1: ("size", "int"), 2: ("symbol", "text")})}
_VALUE: Any = {1: ("name", "text"), 2: ("type", {1: ("tensor", {2: ("shape", _SHAPE)})})}
_GRAPH: Any = {5: ("stored", _TENSOR), 11: ("input", _VALUE), 12: ("output", _VALUE)}
_ATTRIBUTE: Any = {1: ("name", "text"), 20: ("type", "int"), 21: ("reference", "text")}
_ATTRIBUTE |= {2: ("f", "float"), 3: ("i", "int"), 4: ("s", "text"), 5: ("t", _TENSOR)}
_ATTRIBUTE |= {6: ("g", _GRAPH), 7: ("floats", "float"), 8: ("ints", "int")}
_NODE: Any = {1: ("input", "text"), 2: ("output", "text"), 3: ("name", "text"), 4: ("op", "text")}
_NODE |= {5: ("attribute", _ATTRIBUTE), 7: ("domain", "text"), 8: ("overload", "text")}
_NODE |= {9: ("metadata", _PAIR)}
_GRAPH |= {1: ("node", _NODE), 13: ("value", _VALUE)}
_FUNCTION: Any = {1: ("op", "text"), 4: ("input", "text"), 5: ("output", "text")}
_FUNCTION |= {7: ("node", _NODE), 10: ("domain", "text"), 11: ("attribute", _ATTRIBUTE)}
_FUNCTION |= {13: ("overload", "text")}
_OPSET: Any = {1: ("domain", "text"), 2: ("version", "int")}
_MODEL: Any = {7: ("graph", _GRAPH), 8: ("opset", _OPSET), 25: ("function", _FUNCTION)}
_EMPTY_ATTRIBUTES = {1: 0.0, 2: 0, 3: "", 6: (), 7: ()}
"""By type. Some writers leave a zero out."""

STANDARD = ("", "ai.onnx")
_DEEPEST = 30

_PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".bin", ".joblib")
_FROM_PYTORCH = (
    "Loading a pickle can run any code, so Kernelwalk never does. Paste the model's code, give the "
    'module to Network(model=…) in Python, or save it with torch.onnx.export(model, x, "m.onnx").'
)
_FROM_KERAS = (
    "Paste the model's code, give keras.saving.load_model(…) to Network(model=…) in Python, or "
    'save it with model.export("m.onnx", format="onnx").'
)

Declared = tuple[int | str, ...]
"""A shape. A size that is left open is its symbol, or an empty string."""


class AttributeReference(NamedTuple):
    """In a function, an attribute that the caller gives."""

    name: str


@dataclass(frozen=True, slots=True)
class Operation:
    """One of the file's nodes, which may become several of the graph's, or none."""

    op: str
    domain: str
    overload: str
    name: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]
    metadata: dict[str, str]


@dataclass(frozen=True)
class Body:
    """A graph, a branch of one, or a function."""

    inputs: list[str]
    outputs: list[str]
    operations: list[Operation]
    stored: dict[str, Stored]
    declared: dict[str, Declared]
    defaults: dict[str, Any]


@dataclass(frozen=True)
class File:
    graph: Body
    opset: int
    functions: dict[tuple[str, str, str], Body]

    def function(self, operation: Operation) -> Body | None:
        return self.functions.get((operation.domain, operation.op, operation.overload))


def read_file(source: Source) -> File:
    name = quoted(source.name) if isinstance(source, Path) else "The file"
    if isinstance(source, Path) and not source.is_file():
        raise InputError("model", f"There is no file {source}.")
    try:
        with opened(source) as stream:
            size = stream.seek(0, io.SEEK_END)
            _refuse_other_formats(stream, name, source.suffix if isinstance(source, Path) else "")
            limits.MODEL_FILE.check(size, "model")
            model = Reader(stream).message(_MODEL, 0, size)
        if "graph" not in model or "opset" not in model:
            raise BrokenError("it is cut short, or in another format" if size else "it is empty")
    except BrokenError as error:
        raise InputError("model", f"{name} is not an ONNX model: {error}.") from None
    except OSError as error:
        raise InputError("model", f"{name} cannot be read: {error.strerror}.") from None
    limits.MODEL_PARTS.check(_parts(model), "model")
    versions = [_one(o, "version", 1) for o in model["opset"] if _one(o, "domain") in STANDARD]
    functions = {
        (_one(f, "domain"), _one(f, "op"), _one(f, "overload")): _function(f, source)
        for f in model.get("function", ())
    }
    file = File(_graph(model["graph"][-1], source), max(versions, default=1), functions)
    limits.MODEL_STEPS.check(_steps(file, file.graph, {}, 0), "model")
    return file


def _refuse_other_formats(stream: BinaryIO, name: str, suffix: str) -> None:
    stream.seek(0)
    head = stream.read(200)
    if head.startswith(b"\x08"):  # how every exporter's file starts, whatever it is called
        return
    if head.startswith(b"\x89HDF") or (head.startswith(b"PK") and b"metadata.json" in head):
        raise InputError("model", f"{name} is a Keras file, not ONNX. {_FROM_KERAS}")
    if head.startswith((b"PK\x03\x04", b"\x80")) or suffix.lower() in _PICKLES:
        message = f"{name} is a pickle or an archive, as PyTorch saves them, not ONNX."
        raise InputError("model", f"{message} {_FROM_PYTORCH}")
    if head.startswith(b"version https://git-lfs"):
        raise InputError("model", f"{name} only points to the model. Fetch it with git lfs pull.")
    if head[8:10] == b'{"':
        message = f"{name} is a safetensors file, which has weights but no layers."
        raise InputError("model", f"{message} Paste the model's code, or export it to ONNX.")


def _one(message: Message, name: str, default: Any = "") -> Any:
    return values[-1] if (values := message.get(name)) else default


def _pairs(messages: list[Message]) -> dict[str, str]:
    return {_one(pair, "key"): _one(pair, "value") for pair in messages}


def _parts(message: Message) -> int:
    """Counted before any is made."""
    inner = (
        part
        for name in ("graph", "function", "node", "attribute", "g")
        for part in message.get(name, ())
    )
    own = sum(len(message.get(name, ())) for name in ("function", "node", "stored"))
    limits.MODEL_PARTS.check(own, "model")
    return own + sum(map(_parts, inner))


def _graph(graph: Message, source: Source) -> Body:
    stored = {_one(tensor, "name"): _stored(tensor, source) for tensor in graph.get("stored", ())}
    inputs, outputs = graph.get("input", []), graph.get("output", [])
    declared = {}
    for value in [*graph.get("value", ()), *outputs, *inputs]:
        shape = _one(_one(_one(value, "type", {}), "tensor", {}), "shape", None)
        if shape is not None:
            declared[_one(value, "name")] = tuple(map(_size, shape.get("dim", ())))
    return Body(
        # Old files list their weights among the inputs.
        [name for value in inputs if (name := _one(value, "name")) not in stored],
        [_one(value, "name") for value in outputs],
        [_operation(node, source) for node in graph.get("node", ())],
        stored,
        declared,
        {},
    )


def _size(dim: Message) -> int | str:
    size: int = _one(dim, "size", 0)
    return size if size > 0 else str(_one(dim, "symbol"))


def _function(function: Message, source: Source) -> Body:
    operations = [_operation(node, source) for node in function.get("node", ())]
    inputs, outputs = function.get("input", []), function.get("output", [])
    return Body(inputs, outputs, operations, {}, {}, _attributes(function, source))


def _operation(node: Message, source: Source) -> Operation:
    return Operation(
        _one(node, "op"),
        _one(node, "domain"),
        _one(node, "overload"),
        _one(node, "name"),
        node.get("input", []),
        node.get("output", []),
        _attributes(node, source),
        _pairs(node.get("metadata", [])),
    )


def _attributes(owner: Message, source: Source) -> dict[str, Any]:
    return {_one(each, "name"): _attribute(each, source) for each in owner.get("attribute", ())}


def _attribute(attribute: Message, source: Source) -> Any:
    if reference := _one(attribute, "reference"):
        return AttributeReference(reference)
    if "t" in attribute:
        return _stored(attribute["t"][-1], source)
    if "g" in attribute:
        return _graph(attribute["g"][-1], source)
    if values := attribute.get("ints") or attribute.get("floats"):
        return tuple(values)
    values = attribute.get("i") or attribute.get("f") or attribute.get("s")
    return values[-1] if values else _EMPTY_ATTRIBUTES.get(_one(attribute, "type"))


def _stored(tensor: Message, source: Source) -> Stored:
    shape = tuple(tensor.get("dims", ()))
    limits.DIMENSIONS.check(len(shape), "model")
    if min(shape, default=0) < 0:
        raise InputError("model", f"The array {quoted(_one(tensor, 'name'))} has a negative size.")
    spans = tensor.get("data") or tensor.get("varints", [])
    external = _pairs(tensor.get("beside", []))
    as_varints = "data" not in tensor and not external
    return Stored(source, shape, _one(tensor, "type", 0), spans, as_varints, external)


def _steps(file: File, body: Body, counted: dict[int, int], depth: int) -> int:
    """The work of one trace. Functions that call each other can make it vast, or endless."""
    if depth > _DEEPEST:
        raise InputError("model", f"The file's functions are nested more than {_DEEPEST} deep.")
    if id(body) not in counted:
        steps = len(body.inputs) + len(body.outputs) + len(body.stored) + len(body.defaults)
        for operation in body.operations:
            given = [*operation.attributes.values(), file.function(operation)]
            steps += len(operation.inputs) + len(operation.outputs) + len(given)
            steps += sum(len(value) for value in given if isinstance(value, tuple))
            steps += sum(_steps(file, b, counted, depth + 1) for b in given if isinstance(b, Body))
        counted[id(body)] = steps
    return counted[id(body)]
