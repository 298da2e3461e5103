"""Keras's Layer, Model and Sequential, and a class for each layer of the table, for pasted code."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from kernelwalk.core import limits
from kernelwalk.networks.graph import Scope, Tensor, current_graph, weight
from kernelwalk.networks.keras.layer import KerasLayer, integers, numbered
from kernelwalk.networks.keras.layers import LAYERS, WRAPPERS, apply
from kernelwalk.networks.keras.symbols import (
    Declaration,
    SymbolicCall,
    declare,
    input_of,
    is_tensor,
    keras_run,
    leaves,
    mapped,
    ours,
    replay,
    step,
    steps_between,
    tensors_in,
    theirs,
    trial,
)
from kernelwalk.networks.pasted.library import Argument
from kernelwalk.networks.pasted.objects import (
    Function,
    call,
    changes_first,
    get,
    items_of,
    kind_of,
    store,
    unknown_in,
)
from kernelwalk.networks.pasted.operators import text_of
from kernelwalk.networks.pasted.packages import deep_copy
from kernelwalk.networks.pasted.values import (
    Bound,
    Class,
    Instance,
    Property,
    ScriptError,
    Unknown,
    UnknownError,
    changing,
    current_run,
    spend,
    trusted,
    weigh,
    within,
)

NAME_OF_ACTIVATION: dict[Any, str] = {}
"""For the stand-ins that are activations. `stand_ins.py` fills it."""
_IDLE = re.compile(
    r"\w+_(initializer|regularizer|constraint)|dtype|autocast|batch_size|seed|weights"
)
_KERAS_NAMES = {"kernel": ("kernel_size", "pool_size"), "stride": ("strides",)}
_KERAS_NAMES |= {"dilation": ("dilation_rate",), "groups": ("groups",)}
_READ_AT_EACH_CALL = ("strides", "padding", "dilation_rate", "pool_size", "size", "activation")
_signature = cache(inspect.signature)


@dataclass
class Made:
    """What Keras knows of a layer, beyond its attributes."""

    kind: str = ""
    """Its name in the table, if it is there."""
    settings: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    declared: Any = None
    """Its input as symbolic tensors, where the code has given the shape."""
    steps: list[SymbolicCall] | None = None
    """Those of a functional model."""
    outputs: Any = None
    weights: list[Tensor] = field(default_factory=list)


def made(layer: Instance) -> Made:
    if layer.payload is None:
        layer.payload = Made()
    found: Made = layer.payload
    return found


def is_layer(value: Any) -> bool:
    return isinstance(value, Instance) and value.is_a(LAYER)


def is_trainable(layer: Instance) -> bool:
    return bool(layer.attributes.get("_trainable", True))


def parts_of(layer: Instance) -> Iterator[tuple[str, Instance]]:
    """The layers in its attributes, each with its path."""
    for name, value in list(layer.attributes.items()):
        spend(1)
        if is_layer(value):
            yield name, value
        elif isinstance(value, list | tuple | dict):
            for number, each in enumerate(filter(is_layer, leaves(value))):
                yield f"{name}.{number}", each


def with_parts(layer: Instance) -> list[Instance]:
    found, waiting = {}, [layer]
    while waiting:
        if (each := waiting.pop()) not in found:
            found[each] = True
            waiting += [part for _, part in parts_of(each)][::-1]
    return list(found)


def _set_trainable(layer: Instance, value: Any) -> None:
    for each in with_parts(layer):
        store(each.attributes, "_trainable", value)


def _init_layer(
    layer: Instance,
    /,
    trainable: Any = True,
    name: Any = None,
    *,
    input_shape: Any = None,
    input_dim: Any = None,
    batch_input_shape: Any = None,
    input_length: Any = None,
    **others: Any,
) -> None:
    if unexpected := [name for name in others if not _IDLE.fullmatch(name)]:
        raise TypeError(f"it has no argument “{unexpected[0][:40]}”")
    own = made(layer)
    own.name = name[:200] if isinstance(name, str) else ""
    store(layer.attributes, "_trainable", trainable)
    store(layer.attributes, "build", Bound(_build, (layer,)))  # in front of the code's own
    shapes = input_shape, input_dim, input_length, batch_input_shape and batch_input_shape[1:]
    if (shape := next((each for each in shapes if each is not None), None)) is not None:
        own.declared = input_of(declare(shape))


_OF_EVERY_LAYER = set(_signature(_init_layer).parameters) - {"layer", "others"}


def _init_known(kind: str, layer: Instance, /, *args: Any, **options: Any) -> None:
    weigh((args, options))
    signature = _signature(LAYERS[kind])
    common = {
        name: options.pop(name)
        for name in list(options)
        if name not in signature.parameters and (name in _OF_EVERY_LAYER or _IDLE.fullmatch(name))
    }
    _init_layer(layer, **common)
    own, names = made(layer), list(signature.parameters)
    given = signature.bind(None, None, *args, **options).arguments
    own.kind, own.settings = kind, {n: given[n] for n in names[2:] if n in given and n[0] != "_"}
    if "data_format" in names and not own.settings.get("data_format"):
        own.settings["data_format"] = keras_run().data_format
    if kind == "Bidirectional" and not own.settings.get("backward_layer"):
        twin = own.settings["backward_layer"] = deep_copy(own.settings["layer"])
        twin.payload = Made(made(twin).kind, made(twin).settings)
    if kind in WRAPPERS and is_layer(inner := own.settings["layer"]):
        own.declared = own.declared or made(inner).declared
    for name, value in own.settings.items():  # so that the code, and the choice of model, see them
        store(layer.attributes, name, value)


def _call(layer: Instance, /, *args: Any, **options: Any) -> Any:
    own, given = made(layer), tensors_in(args)
    if keras_run().built is None and given and not own.declared and layer.is_a(MODEL):
        # A model that is tried on an example shows its input's shape.
        own.declared = mapped(
            lambda x: input_of(declare(ours(x).shape[1:])) if is_tensor(x) else x, args[0]
        )
    result = step(_run, layer, *args, **options)
    if keras_run().built is None and own.steps is None and any(x.payload.origin for x in given):
        layer.attributes.setdefault("input", args[0])
        layer.attributes.setdefault("output", result)
    return result


def _run(layer: Instance, /, *args: Any, **options: Any) -> Any:
    graph, own, callers = current_graph(), made(layer), keras_run().callers
    within(limits.CODE_DEPTH, len(callers))
    outer, is_known = graph.scope, bool(own.kind) and not _has_own_code(layer)
    is_leaf = own.kind not in WRAPPERS if is_known else not any(parts_of(layer))
    path = _path(layer, outer.path, callers[-1] if callers else None, is_leaf)
    graph.scope = Scope(path, layer.cls.name, is_leaf, partial(_argument, layer))
    graph.kinds[path] = layer.cls.name
    callers.append(layer)
    try:
        _build(layer, *_shapes(args[:1]))
        for each in own.weights:
            each.weights[0].trainable &= is_trainable(layer) and is_trainable(callers[0])
        method = layer.cls.find("call")
        if "training" in getattr(method, "required", ())[len(args) + 1 :]:
            options = {"training": False} | options
        return call(method, layer, *args, **options)
    finally:
        graph.scope = outer
        callers.pop()


def _has_own_code(layer: Instance) -> bool:
    return isinstance(layer.cls.find("call"), Function)


def _is_container(layer: Instance) -> bool:
    return layer.is_a(MODEL) and not _has_own_code(layer)


def _path(layer: Instance, outer: str, caller: Instance | None, is_leaf: bool) -> str:
    """A layer goes by its name, or else by its attribute, or else by its kind and its row."""
    if caller is None and not is_leaf:
        return ""
    name = "" if layer.is_a(SEQUENTIAL) else made(layer).name
    if caller and not name and not _is_container(caller):
        name = next((path for path, part in parts_of(caller) if part is layer), "")
    if not name and not _is_container(layer):
        name = numbered(layer.cls.name)
    return f"{outer}.{name}".strip(".")[:400]


def _argument(layer: Instance, field: str) -> Argument | None:
    own = made(layer)
    names = list(_signature(LAYERS[own.kind]).parameters)[2:] if own.kind else []
    for name in _KERAS_NAMES.get(field, ()):
        if name in names and not layer.cls.is_pasted:
            return Argument(layer.site, name, names.index(name), own.settings.get(name))
    return None


def _on_tensors(function: Any) -> Callable[..., Any]:
    def run(*args: Any) -> Any:
        result = call(function, *theirs(args))
        tensors_in(result)
        return ours(result)

    return run


def _setting(name: str, value: Any) -> Any:
    if name == "activation" and isinstance(value, Unknown):
        current_graph().notes.append("An activation that is not known is taken to be cell by cell.")
        return None
    if name in ("activation", "layer", "backward_layer") and not isinstance(value, str | None):
        return NAME_OF_ACTIVATION.get(value) or _on_tensors(value)
    return trusted(value)


def _settings_now(layer: Instance) -> dict[str, Any]:
    """The code may have changed some since it made the layer, as in `conv.strides = (1, 1)`."""
    own = made(layer)
    taken = _signature(LAYERS[own.kind]).parameters
    changeable = [name for name in _READ_AT_EACH_CALL if name in taken and name in layer.attributes]
    return own.settings | {name: layer.attributes[name] for name in changeable}


def _call_known(layer: Instance, /, *args: Any, **options: Any) -> Any:
    own, now = made(layer), keras_run()
    if now.built is None or not now.callers:
        return _call(layer, *args, **options)
    if layer not in now.built:
        settings = {name: _setting(name, value) for name, value in _settings_now(layer).items()}
        trainable = is_trainable(layer) and is_trainable(now.callers[0])
        is_numbered = "." not in current_graph().scope.path
        now.built[layer] = KerasLayer(own.kind, settings, trainable, is_numbered=is_numbered)
    try:
        return theirs(apply(now.built[layer], *ours(args), **ours(options)))
    except (ValueError, TypeError) as error:
        if (unknown := unknown_in(_settings_now(layer).values())) is not None:
            raise UnknownError(unknown) from None
        current_run().line = layer.line
        raise ScriptError("ValueError", f"{own.kind}: {str(error)[:300].rstrip('.')}.") from None


def _add_weight(layer: Instance, /, *args: Any, **options: Any) -> Any:
    # Keras 2 took the name first, and Keras 3 takes the shape first.
    shape = options.get("shape", next((a for a in args if not isinstance(a, str)), None))
    trainable = bool(options.get("trainable", True)) and is_trainable(layer)
    tensor = weight(integers(shape or ()), trainable)
    if keras_run().built is None:
        made(layer).weights.append(tensor)
    return theirs(tensor)


def _shapes(value: Any) -> Any:
    return mapped(lambda x: (None, *ours(x).shape[1:]) if is_tensor(x) else x, value)


def _inputs_like(shapes: Any) -> Any:
    are_several = isinstance(shapes[0], list | tuple)
    inputs = [input_of(declare(shape[1:])) for shape in (shapes if are_several else [shapes])]
    return inputs if are_several else inputs[0]


def _build(layer: Instance, input_shape: Any = None) -> None:
    """Each trace builds a layer anew, and once. Outside one, this only tells the input's shape."""
    own, built = made(layer), keras_run().built
    if built is None:
        if layer.is_a(MODEL) and not own.declared:
            own.declared = _inputs_like(input_shape)
    elif isinstance(build := layer.cls.find("build"), Function) and (layer, "own") not in built:
        built[layer, "own"] = True
        call(build, layer, input_shape)


def _compute_output_shape(layer: Instance, input_shape: Any) -> Any:
    return _shapes(step(_run, layer, _inputs_like(input_shape)))


def _no_call(layer: Instance, /, *_: Any, **__: Any) -> None:
    advice = " Set Entry to one of its parts." if any(parts_of(layer)) else ""
    raise ScriptError("NotImplementedError", f"{layer.cls.name} has no call method.{advice}")


def _not_followed(name: str) -> Callable[..., Unknown]:
    return lambda *_, **__: Unknown(f"a model's {name} is not followed")


def _output_shape(layer: Instance) -> Any:
    keras_run().reads_shapes = True
    output = layer.attributes.get("output") or made(layer).outputs
    if output is None and (declared := declared_input(layer)):
        with trial():
            output = _call(layer, declared)
    if not is_tensor(output):
        return Unknown("this layer's output_shape is not known")
    return (None, *ours(output).shape[1:])


def _input_of(layer: Instance) -> Any:
    return declared_input(layer) or Unknown("this model has no Input")


def _output_of(model: Instance) -> Any:
    if made(model).outputs is None and model.is_a(SEQUENTIAL):
        return _run_in_turn(model, _input_of(model))
    return made(model).outputs or Unknown("this model has no Input")


_METHODS = (
    "compile fit fit_generator evaluate evaluate_generator predict predict_classes summary save "
    "save_weights load_weights export to_json get_config get_weights set_weights count_params "
    "train_on_batch test_on_batch predict_on_batch add_loss add_metric adapt reset_states"
)
_PROPERTIES = (
    "weights trainable_weights non_trainable_weights variables trainable_variables losses metrics "
    "metrics_names optimizer history dtype compute_dtype input_shape"
)

LAYER = Class(
    "Layer",
    [],
    {
        **{name: _not_followed(name) for name in _METHODS.split()},
        "__init__": _init_layer,
        "__call__": _call,
        "call": _no_call,
        "build": lambda *_: None,
        "__setattr__": lambda layer, name, value: store(layer.attributes, text_of(name), value),
        "built": Property(lambda layer: (layer, "own") in (keras_run().built or ())),
        "compute_output_shape": _compute_output_shape,
        "add_weight": _add_weight,
        "trainable": Property(is_trainable, _set_trainable),
        "name": Property(lambda layer: made(layer).name or Unknown("this layer has no name=")),
        "output_shape": Property(_output_shape),
        **{name: Property(_not_followed(name)) for name in _PROPERTIES.split()},
    },
)


def _init_model(model: Instance, /, *args: Any, **options: Any) -> None:
    given = dict(zip(("inputs", "outputs", "name"), args, strict=False)) | options
    inputs = given.pop("inputs", None) or given.pop("input", None)
    outputs = given.pop("outputs", None) or given.pop("output", None)
    _init_layer(model, **given)
    if inputs is None and outputs is None:
        return
    own, ends = made(model), (tensors_in(inputs), tensors_in(outputs))
    if not all(ends) or not all(x.payload.origin for x in ends[0]):
        raise ValueError("it takes the tensors of keras.Input, and those made from them")
    own.declared, own.outputs = mapped(lambda x: x, (inputs, outputs))
    own.steps = steps_between(*ends)
    layers = [each.args[0] for each in own.steps if each.function is _run]
    # Keras lists an InputLayer for each input first, which matters to model.layers[n].
    starts = [Instance(INPUT_LAYER, {"output": x, "input": x}) for x in ends[0]]
    store(model.attributes, "layers", [*starts, *dict.fromkeys(layers)])
    if not is_trainable(model):
        _set_trainable(model, False)


def _call_functional(model: Instance, inputs: Any, *_: Any, **__: Any) -> Any:
    own = made(model)
    if own.steps is None:
        _no_call(model)
    symbols, given = tensors_in(own.declared), tensors_in(inputs)
    if len(symbols) != len(given):
        raise ValueError(f"it takes {len(symbols)} inputs, but gets {len(given)}")
    outputs = replay(own.steps or [], dict(zip(symbols, given, strict=True)), own.outputs)
    return outputs[0] if isinstance(outputs, list) and len(outputs) == 1 else outputs


def _get_layer(model: Instance, name: Any = None, index: Any = None) -> Any:
    layers = get(model, "layers")
    if index is not None:
        return layers[index]
    named = (layer for layer in items_of(layers) if is_layer(layer) and made(layer).name == name)
    return next(named, None) or Unknown("no layer is given this name")


MODEL = Class(
    "Model",
    [LAYER],
    {
        "__init__": _init_model,
        "call": _call_functional,
        "get_layer": _get_layer,
        "layers": Property(lambda model: [part for _, part in parts_of(model)]),
        "input": Property(_input_of),
        "inputs": Property(lambda model: tensors_in(_input_of(model))),
        "output": Property(_output_of),
        "outputs": Property(lambda model: tensors_in(_output_of(model))),
    },
)


def _init_sequential(model: Instance, layers: Any = None, *args: Any, **options: Any) -> None:
    _init_layer(model, *args, **options)
    store(model.attributes, "layers", [])
    for layer in items_of(layers or []):
        _add(model, layer)
    if not is_trainable(model):
        _set_trainable(model, False)


@changes_first
def _add(model: Instance, layer: Any, rebuild: Any = True) -> None:
    layers = model.attributes["layers"]
    changing(layers, model)
    if is_tensor(layer) or (is_layer(layer) and layer.is_a(INPUT_LAYER)):
        if not layers:  # Keras takes an input's shape only from the first
            made(model).declared = layer if is_tensor(layer) else layer.attributes["output"]
        if is_layer(layer):
            store(model.attributes, "_input_layer", layer)
        return
    if not is_layer(layer) and not isinstance(layer, Unknown):
        raise TypeError(f"a Sequential takes layers, not {kind_of(layer)}")
    layers.append(layer)
    within(limits.LAYERS, len(layers))


def _run_in_turn(model: Instance, inputs: Any, *_: Any, **__: Any) -> Any:
    for layer in items_of(model.attributes["layers"]):
        if isinstance(layer := trusted(layer), Unknown):
            raise UnknownError(layer)
        current_run().line = layer.line
        inputs = call(layer, inputs)
    return inputs


def declared_input(model: Instance) -> Any:
    """A Sequential without an Input may have its shape from its first layer."""
    for _ in range(limits.CODE_DEPTH.most):
        layers = model.attributes.get("layers") if model.is_a(SEQUENTIAL) else None
        if made(model).declared or not layers or not is_layer(layers[0]):
            break
        model = layers[0]
    return made(model).declared


SEQUENTIAL = Class(
    "Sequential",
    [MODEL],
    {
        "__init__": _init_sequential,
        "add": _add,
        "pop": changes_first(lambda model: call(get(model.attributes["layers"], "pop"))),
        "call": _run_in_turn,
    },
)


def new_input(shape: Any = None, *_: Any, **options: Any) -> Instance:
    if batched := options.get("batch_shape") or options.get("batch_input_shape"):
        shape = batched[1:]
    return input_of(declare(options.get("input_shape") if shape is None else shape))


def _init_input(layer: Instance, /, *args: Any, **options: Any) -> None:
    store(layer.attributes, "output", new_input(*args, **options))


def _init_lambda(
    layer: Instance,
    /,
    function: Any,
    output_shape: Any = None,
    mask: Any = None,
    arguments: Any = None,
    **options: Any,
) -> None:
    _init_layer(layer, **options)
    layer.attributes.update(function=function, arguments=arguments or {})


def _call_lambda(layer: Instance, inputs: Any, **_: Any) -> Any:
    return call(get(layer, "function"), inputs, **get(layer, "arguments"))


INPUT_LAYER = Class("InputLayer", [LAYER], {"__init__": _init_input})
CLASSES = {
    "Layer": LAYER,
    "InputLayer": INPUT_LAYER,
    "Lambda": Class("Lambda", [LAYER], {"__init__": _init_lambda, "call": _call_lambda}),
    **{
        kind: Class(kind, [LAYER], {"__init__": partial(_init_known, kind), "call": _call_known})
        for kind in LAYERS
    },
}


def declarations(inputs: list[Instance]) -> list[Declaration]:
    """A model may also start in the middle of another."""
    return [
        x.payload.origin
        if isinstance(x.payload.origin, Declaration)
        else declare(ours(x).shape[1:])
        for x in inputs
    ]
