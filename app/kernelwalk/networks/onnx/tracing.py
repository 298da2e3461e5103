"""A file's operations, called in order on tensors that hold only a shape."""

from collections import ChainMap
from collections.abc import MutableMapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Scope, Tensor, Weight, current_graph
from kernelwalk.networks.onnx.call import Call, Known, NoOnnxRuleError, known
from kernelwalk.networks.onnx.file import STANDARD, AttributeReference, Body, File, Operation
from kernelwalk.networks.onnx.folding import folded
from kernelwalk.networks.onnx.names import scopes_of
from kernelwalk.networks.onnx.parameters import arrays_of, plain
from kernelwalk.networks.onnx.rules import RULES, kind_of
from kernelwalk.networks.onnx.stored import MOST_FOLDED, Stored
from kernelwalk.spec.base import quoted

Values = MutableMapping[str, Any]
_SHAPELESS = object()
"""Stands for a value whose shape cannot be known."""
_OF_JUNK = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)


class _Prepared(NamedTuple):
    """What is the same in each trace of a body."""

    constants: dict[str, Tensor]
    steps: list[tuple[Operation, Scope]]


@dataclass
class FileTrace:
    file: File
    symbols: dict[str, int] | None
    """The open sizes of the inputs. None if the file's declared shapes are for other inputs."""
    prepared: dict[int, _Prepared]
    batch: int = 1
    """That of the file, if its reshapes are to be cut down to a batch of one."""
    ends: list[Tensor] = field(default_factory=list)
    """The layers past which no shape is known."""
    left_out: int = 0

    def outputs(self, inputs: list[Tensor]) -> list[Tensor]:
        body, graph = self.file.graph, current_graph()
        weights = {w for x in self._prepare(body).constants.values() for w in x.weights}
        if len(self.prepared) == 1 and not self.file.functions:
            graph.parameters = sum(weight.count for weight in weights)
        results = self._run(body, dict(zip(body.inputs, inputs, strict=True)), {})
        if len(self.prepared) > 1:  # branches can hold weights too, and so the rows must tell
            graph.parameters = None
        if self.ends:
            kinds = ", ".join(
                list(dict.fromkeys(graph.nodes[x.node or 0].kind for x in self.ends))[:5]
            )
            graph.notes.append(
                f"The shape after {kinds} is not known: it depends on the input's values, or the "
                f"file does not give it for this input. Nodes left out after it: {self.left_out:,}."
            )
        return [x for x in results if isinstance(x, Tensor)] + self.ends

    def _prepare(self, body: Body) -> _Prepared:
        if id(body) not in self.prepared:
            constants = {name: _constant(*array) for name, array in arrays_of(body).items()}
            steps = [
                (plain(operation), scope)
                for operation, scope in zip(body.operations, scopes_of(body), strict=True)
                if operation.outputs and operation.outputs[0] not in constants
            ]
            self.prepared[id(body)] = _Prepared(constants, steps)
        return self.prepared[id(body)]

    def _run(self, body: Body, values: Values, given: dict[str, Any]) -> list[Any]:
        """`given` are the attributes of the function that the body is in."""
        graph, (constants, steps) = current_graph(), self._prepare(body)
        outer = graph.scope
        values.update(constants)
        for operation, scope in steps:
            graph.scope = scope if body is self.file.graph else _inside(outer, scope, operation)
            if scope.kind:
                graph.kinds[graph.scope.path] = scope.kind
            inputs = [_value(values, name) if name else None for name in operation.inputs]
            results = self._apply(body, operation, inputs, values, given)
            results += [_SHAPELESS] * (len(operation.outputs) - len(results))
            values.update(zip(operation.outputs, results, strict=False))
        graph.scope = outer
        return [_value(values, name) for name in body.outputs]

    def _apply(
        self,
        body: Body,
        operation: Operation,
        inputs: list[Any],
        values: Values,
        given: dict[str, Any],
    ) -> list[Any]:
        if any(x is _SHAPELESS for x in inputs):
            self.left_out += 1
            return []
        attributes = {
            name: given[value.name] if isinstance(value, AttributeReference) else value
            for name, value in operation.attributes.items()
            if not isinstance(value, AttributeReference)
            or (value.name in given and not isinstance(given[value.name], Body))
        }
        if function := self.file.function(operation):
            arguments = dict.fromkeys(function.inputs)
            arguments.update(zip(function.inputs, inputs, strict=False))
            return self._run(function, arguments, function.defaults | attributes)
        call = Call(operation.op, inputs, attributes, len(operation.outputs), self.file.opset)
        try:
            if operation.op == "If" and isinstance(call.x, Known):
                branch = attributes["then_branch" if call.x.numbers.item() else "else_branch"]
                return self._run(branch, ChainMap({}, values), given)
            try:
                return self._by_rule(operation, call)
            except NoOnnxRuleError:
                return self._without_rule(body, operation, call)
        except _OF_JUNK as error:
            if isinstance(error, InputError) and error.where == ("model",):
                raise
            raise _invalid(operation, error) from None

    def _by_rule(self, operation: Operation, call: Call) -> list[Any]:
        is_runtimes = operation.domain == "com.microsoft" and call.op != "Attention"
        if call.op == "Constant":
            (value,) = call.attributes.values()
            return [_constant(value, False) if isinstance(value, Stored) else _listed(value)]
        if call.op not in RULES or not (operation.domain in STANDARD or is_runtimes):
            raise NoOnnxRuleError
        if self.batch > 1 and call.op in ("Reshape", "Resize", "Expand"):
            self._cut_batch(call)
        results = RULES[call.op](call)
        return folded(call, results if isinstance(results, list) else [results])

    def _cut_batch(self, call: Call) -> None:
        """A guess, which `model.py` checks against a trace of the whole batch."""
        if isinstance(sizes := call.inputs[-1], Known) and sizes.numbers.dtype.kind == "i":
            first = sizes.numbers.ravel()[:1]
            if first.size and first[0] > 0 and first[0] % self.batch == 0:
                call.inputs[-1] = known(np.append(first // self.batch, sizes.numbers.ravel()[1:]))

    def _without_rule(self, body: Body, operation: Operation, call: Call) -> list[Any]:
        kind = kind_of(operation.op)
        tensors = [x for x in call.inputs if isinstance(x, Tensor)]
        if any(isinstance(value, Body) for value in call.attributes.values()):
            tensors.append(current_graph().input)  # its branches can read anything
        shapes = [self._declared(body, name) for name in operation.outputs]
        if shapes[0] is None:
            self.ends.append(ops.unknown(kind, [*tensors, current_graph().input], ()))
            return []
        return [
            _SHAPELESS if shape is None else ops.unknown(kind, tensors or [Tensor(())], shape)
            for shape in shapes
        ]

    def _declared(self, body: Body, name: str) -> Sizes | None:
        if self.symbols is None or name not in body.declared:
            return None
        sizes = [self.symbols.get(s, 0) if isinstance(s, str) else s for s in body.declared[name]]
        if sizes and self.batch > 1 and sizes[0] % self.batch == 0:
            sizes[0] //= self.batch
        return tuple(sizes) if all(sizes) else None


def _inside(outer: Scope, scope: Scope, operation: Operation) -> Scope:
    """In a function or a branch, only TorchScript's names are whole paths."""
    return scope if scope.path and operation.name.startswith("/") else outer


def _value(values: Values, name: str) -> Any:
    if name not in values:
        message = f"The file reads {quoted(name)} before any node has made it, so it is not valid."
        raise InputError("model", message)
    return values[name]


def _constant(array: Stored, is_parameter: bool) -> Tensor:
    weights = (Weight(prod(array.shape)),) if is_parameter else ()
    if not array.is_present:
        return Tensor(array.shape, weights=weights)
    # A parameter sets no shape, and external data need not be there to count it.
    if array.is_small and not (is_parameter and array.external):
        return replace(known(array.read()), weights=weights)
    return Tensor(array.shape, weights=weights, load=array.read)


def _listed(value: Any) -> Tensor:
    numbers = np.array(value)
    if numbers.size > MOST_FOLDED or numbers.dtype.kind not in "if":
        return Tensor(numbers.shape)
    return known(numbers.astype(np.float32) if numbers.dtype.kind == "f" else numbers)


def _invalid(operation: Operation, error: Exception) -> InputError:
    node = f"The node {quoted(operation.name or operation.outputs[0])}, of type "
    if isinstance(error, InputError):
        return InputError("model", f"{node}{quoted(operation.op)}: {error.message}")
    is_ours = type(error) is ValueError and str(error).startswith(("it", "a size"))
    reason = error if is_ours else "its inputs or attributes are not as ONNX defines them"
    return InputError("model", f"{node}{quoted(operation.op)}, is not valid: {reason}.")
