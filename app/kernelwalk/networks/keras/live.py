"""A live Keras model. Its layers are read, and never called, so it stays as it was found."""

import inspect
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import keras

from kernelwalk.core.errors import InputError
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, constant, current_graph, scope, weight
from kernelwalk.networks.keras.cells import WITH_SETTINGS
from kernelwalk.networks.keras.functions import FUNCTIONS
from kernelwalk.networks.keras.inputs import Declared, all_inputs, start_of
from kernelwalk.networks.keras.layer import KerasLayer
from kernelwalk.networks.keras.layers import LAYERS, WRAPPERS, apply
from kernelwalk.networks.keras.own_code import OwnCode
from kernelwalk.networks.model import Model
from kernelwalk.networks.spec import NetworkSpec

_UNRULED = ("use_gate", "sliding_window")
"""Settings that the table does not have."""
_parameters_of = cache(lambda function: inspect.signature(function).parameters)


def keras_model(spec: NetworkSpec) -> Model:
    model = spec.model
    if not hasattr(keras, "KerasTensor") or not isinstance(model, keras.Layer):
        message = "This model is one of Keras 2. Paste its code, or export it to ONNX."
        raise InputError("model", message)
    structure, shapes = _declared_inputs(model)
    described = {id(each): _described(each) for each in model._flatten_layers()}
    layers = [layer for layer in described.values() if layer]
    start = start_of(shapes, layers, spec)

    def forward(x: Tensor) -> list[Tensor]:
        trace = LiveTrace(model, described)
        if model.built:
            current_graph().parameters = sum(
                trace.variable(v).cells for v in model.trainable_weights
            )
        inputs = all_inputs(x, shapes, spec)
        if structure is None:
            arguments = [inputs if inputs[1:] else x]
        else:
            arguments = keras.tree.pack_sequence_as(structure, inputs)
        outputs = trace.call(model, "", model.trainable, *arguments)
        if trace.has_built:
            current_graph().parameters = None
        return [each for each in keras.tree.flatten(outputs) if isinstance(each, Tensor)]

    return Model("keras", start.sizes, start.channels, forward, start.layout, cost_of_a_layer=3)


def _declared_inputs(model: Any) -> tuple[Any, list[Declared]]:
    """The model's arguments, nested as it takes them, and each one's shape."""
    graph = getattr(model, "_functional", None) or model
    if isinstance(graph, keras.Function):
        return [graph.input], [tuple(x.shape[1:]) for x in keras.tree.flatten(graph.input)]
    if not (built_with := getattr(model, "_build_shapes_dict", None)):
        return None, []
    inputs = [
        keras.tree.map_shape_structure(keras.KerasTensor, each) for each in built_with.values()
    ]
    return inputs, [tuple(x.shape[1:]) for x in keras.tree.flatten(inputs)]


def _described(layer: Any) -> KerasLayer | None:
    """None for a layer with code of its own."""
    kind: Any
    for kind in type(layer).__mro__:
        if kind.__name__ in LAYERS and kind.__module__.startswith("keras."):
            config = kind.get_config(layer)
            if type(layer).call is not kind.call or any(map(config.get, _UNRULED)):
                return None
            names = list(_parameters_of(LAYERS[kind.__name__]))[2:]
            return KerasLayer(
                kind.__name__, {name: config[name] for name in names if name in config}
            )
    return None


class LiveTrace:
    def __init__(self, model: Any, described: dict[int, KerasLayer | None]) -> None:
        self._described = described
        self._trainable = {id(variable) for variable in model.trainable_weights}
        self._own = {id(variable) for variable in model.weights}
        # Each entry holds its key's object, so that no other can get its id.
        self._variables: dict[int, tuple[Any, Tensor]] = {}
        self._layers: dict[int, tuple[Any, KerasLayer | OwnCode]] = {}
        self.has_built = False

    def variable(self, variable: Any) -> Tensor:
        if id(variable) not in self._variables:
            is_own = id(variable) in self._own
            trainable = id(variable) in self._trainable if is_own else variable.trainable
            self._variables[id(variable)] = (
                variable,
                weight(variable.shape, trainable, variable.numpy),
            )
        return self._variables[id(variable)][1]

    def call(self, layer: Any, path: str, trainable: bool, /, *args: Any, **options: Any) -> Any:
        self.has_built |= not layer.built
        inner = partial(self.inner, path, trainable)
        is_sequential = type(layer).call is keras.Sequential.call
        is_functional = isinstance(layer, keras.Function) and _is_keras(type(layer).call)
        if is_sequential or is_functional:
            with scope(path, type(layer).__name__, is_leaf=False):
                x = (*args, *options.values())[0]
                if is_functional:
                    return self._functional(layer, inner, x)
                for each in layer.layers:
                    x = inner(each)(x)
                return x
        if id(layer) not in self._layers:
            known = self._known(layer, inner, trainable)
            self._layers[id(layer)] = layer, known or OwnCode(self, layer, inner, trainable)
        found = self._layers[id(layer)][1]
        is_leaf = not layer._layers or (
            isinstance(found, KerasLayer) and found.kind not in WRAPPERS
        )
        with scope(path or (layer.name if is_leaf else ""), type(layer).__name__, is_leaf):
            if isinstance(found, OwnCode):
                return found.call(*args, **options)
            try:
                return apply(found, *args, **options)
            except ValueError as error:
                raise InputError("model", f"{path}: {str(error).rstrip('.')}.") from None

    def inner(self, path: str, trainable: bool, layer: Any) -> Any:
        """A layer inside another, as a function of tensors."""
        name = f"{path}.{layer.name}".lstrip(".")
        return partial(self.call, layer, name, trainable and layer.trainable)

    def _known(self, layer: Any, inner: Any, trainable: bool) -> KerasLayer | None:
        if not (described := self._described.get(id(layer)) or _described(layer)):
            return None
        settings = dict(described.settings)
        if "activation" in settings and not isinstance(settings["activation"], str):
            settings["activation"] = inner(_as_layer(layer.activation))
        if described.kind in WRAPPERS:
            settings["layer"] = inner(getattr(layer, "forward_layer", None) or layer.layer)
        if described.kind == "Bidirectional":
            settings["backward_layer"] = inner(layer.backward_layer)
        weights = None
        if layer.built:
            variables = layer.weights
            if isinstance(getattr(layer, "activation", None), keras.Layer):
                variables = [
                    v for v in variables if all(v is not w for w in layer.activation.weights)
                ]
            weights = [self.variable(variable) for variable in variables]
        return KerasLayer(described.kind, settings, trainable, weights)

    def _functional(self, model: Any, inner: Any, x: Any) -> Any:
        made = dict(zip(map(id, model._inputs), keras.tree.flatten(x), strict=False))
        for depth in sorted(model._nodes_by_depth, reverse=True):
            for node in model._nodes_by_depth[depth]:
                if not node.is_input and any(id(output) not in made for output in node.outputs):
                    self.follow(node, inner, made)
        return keras.tree.map_structure(lambda output: made[id(output)], model._outputs_struct)

    def follow(self, node: Any, inner: Any, made: dict[int, Tensor]) -> None:
        """Makes one node of Keras's own graph. `made` has the tensors so far, by id."""

        def ours(value: Any) -> Any:
            if isinstance(value, keras.KerasTensor):
                return made[id(value)]
            if isinstance(value, keras.Variable):
                return self.variable(value)
            if isinstance(value, list | tuple):
                return (list if isinstance(value, list) else tuple)(map(ours, value))
            if isinstance(value, dict):
                return {key: ours(each) for key, each in value.items()}
            return (
                constant(tuple(value.shape), partial(keras.ops.convert_to_numpy, value))
                if hasattr(value, "shape")
                else value
            )

        args, options = ours(node.arguments.args), ours(node.arguments.kwargs)
        if isinstance(node.operation, keras.Layer):
            results = inner(node.operation)(*args, **options)
        else:
            results = _operation(node, args, options)
        made.update(zip(map(id, node.outputs), keras.tree.flatten(results), strict=False))


def _is_keras(function: Any) -> bool:
    return str(function.__module__).startswith("keras.")


def _as_layer(activation: Any) -> Any:
    if isinstance(activation, keras.Layer):
        return activation
    return keras.layers.Lambda(activation, name="activation")


def _operation(node: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A function of keras.ops keeps its settings as attributes."""
    kind = type(node.operation).__name__.replace("ReLU", "Relu")
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind).lower()
    if function := FUNCTIONS.get(name):
        names = list(_parameters_of(function))[len(args) :]
        names += _parameters_of(WITH_SETTINGS[name]) if name in WITH_SETTINGS else ()
        settings = {n: getattr(node.operation, n) for n in names if hasattr(node.operation, n)}
        if name == "einsum":
            args = (node.operation.subscripts, *args)
        try:
            return function(*args, **settings | options)
        except (ValueError, TypeError):
            pass  # a form that the table lacks is like an op that it lacks
    inputs = [x for x in keras.tree.flatten([args, options]) if isinstance(x, Tensor)]
    return list(_unknown(name, node, inputs))


def _unknown(name: str, node: Any, inputs: list[Tensor]) -> Iterator[Tensor]:
    shapes = iter([x.shape for x in inputs])

    def resized(value: Any) -> Any:
        shape = next(shapes) if hasattr(value, "shape") else None
        return value if shape is None else keras.KerasTensor(shape, getattr(value, "dtype", None))

    args, options = keras.tree.map_structure(resized, [node.arguments.args, node.arguments.kwargs])
    for output in keras.tree.flatten(node.operation.compute_output_spec(*args, **options)):
        if None in output.shape:
            message = f"The shape after keras.ops.{name} depends on the input's values."
            raise InputError("model", message)
        yield ops.unknown(name, inputs, output.shape)
