"""Tensors in pasted Keras code. Those that come from an Input remember how they were made."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from kernelwalk.networks.graph import INPUT, Graph, MisfitError, Tensor, current_graph, recording
from kernelwalk.networks.keras.inputs import Declared
from kernelwalk.networks.keras.layer import whole
from kernelwalk.networks.pasted.objects import call
from kernelwalk.networks.pasted.values import (
    Class,
    Instance,
    ScriptError,
    Unknown,
    UnknownError,
    current_run,
    spend,
    trusted,
    undoing,
)

TENSOR = Class("Tensor", [], {})
"""`stand_ins.py` gives it its operators."""
_OPEN_SIZE = 256
"""Stands for a size that an Input leaves open, until the model is built for the real one."""
_COST_OF_A_STEP = 10


@dataclass(eq=False)
class Declaration:
    """A shape that the code gives for an input."""

    number: int
    shape: Declared
    built: tuple[int, ...]


@dataclass(eq=False)
class SymbolicCall:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    options: dict[str, Any]
    line: int | None
    number: int
    outputs: list[Instance] = field(default_factory=list)


@dataclass(eq=False)
class Symbol:
    tensor: Tensor
    origin: SymbolicCall | Declaration | None = None
    """None for a tensor that stands for actual numbers."""


@dataclass
class KerasRun:
    """Of one reading of pasted code."""

    resized: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """Shapes to use in place of declared ones, by their number."""
    count: int = 0
    reads_shapes: bool = False
    """Whether the code has looked at a shape while it was building the model."""
    data_format: str | None = None
    built: dict[Any, Any] | None = None
    """During a trace or a trial: the layers that it has built."""
    callers: list[Instance] = field(default_factory=list)


def keras_run() -> KerasRun:
    found: KerasRun = current_run().state.setdefault("keras", KerasRun())
    return found


def declare(shape: Any) -> Declaration:
    shape = (shape,) if isinstance(shape, int) else shape
    if not isinstance(shape, list | tuple) or len(shape) > 5:
        raise ValueError("an input's shape is a tuple, as in (28, 28, 1)")
    sizes = tuple(None if size is None else whole(size, "An input's size") for size in shape)
    own = keras_run()
    own.count += 1
    built = own.resized.get(own.count) or tuple(size or _OPEN_SIZE for size in sizes)
    return Declaration(own.count, sizes, built)


def input_of(declaration: Declaration) -> Instance:
    tensor = Tensor((1, *declaration.built), len(declaration.built), INPUT)
    return Instance(TENSOR, payload=Symbol(tensor, declaration))


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """The same lists, tuples and dicts, with the function applied to all else."""
    spend(1)
    value = trusted(value)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(mapped(function, v) for v in value)
    if isinstance(value, dict):
        return {key: mapped(function, each) for key, each in value.items()}
    return function(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, value)
    return found


def is_tensor(value: Any) -> bool:
    return isinstance(value, Instance) and isinstance(value.payload, Symbol)


def tensors_in(value: Any) -> list[Instance]:
    found = leaves(value)
    for each in found:
        if isinstance(each, Unknown):
            raise UnknownError(each)
    return list(filter(is_tensor, found))


def ours(value: Any) -> Any:
    return mapped(lambda each: each.payload.tensor if is_tensor(each) else each, value)


def theirs(value: Any) -> Any:
    return mapped(
        lambda x: Instance(TENSOR, payload=Symbol(x)) if isinstance(x, Tensor) else x, value
    )


@contextmanager
def trial() -> Iterator[None]:
    """Code that runs only to find a shape. It makes no rows, and leaves no layer built."""
    run, own = current_run(), keras_run()
    before, made = (own.built, own.callers), len(run.instances)
    own.built, own.callers = {}, []
    try:
        with recording(Graph("keras")), undoing():
            yield
    finally:
        own.built, own.callers = before
        del run.instances[made:]


def step(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """A call on tensors. If one is symbolic, so is the result, and the call is remembered."""
    run, own = current_run(), keras_run()
    spend(_COST_OF_A_STEP)
    given = tensors_in(args) + list(filter(is_tensor, leaves(options)))
    if not any(x.payload.origin for x in given):
        if own.built is not None:
            current_graph().line = run.line
            return function(*args, **options)
        with trial():
            result = function(*args, **options)
        return mapped(lambda x: _detached(x, None), result)
    own.count += 1
    args, options = mapped(lambda x: x, (args, options))  # the code may change its lists later
    made = SymbolicCall(function, args, options, run.line, own.count)
    try:
        with trial():
            actual, settings = mapped(lambda x: _detached(x, None), (args, options))
            result = function(*actual, **settings)
    except MisfitError:
        result = given[0]  # the trace will stop here, so any shape will do
    except ScriptError as error:
        if not error.is_about_shapes:
            raise
        result = given[0]
    result = mapped(lambda x: _detached(x, made), result)
    made.outputs = tensors_in(result)
    return result


def _detached(value: Any, origin: SymbolicCall | None) -> Any:
    """The same tensor, apart from the graph that it was made in."""
    if not is_tensor(value):
        return value
    tensor = value.payload.tensor
    tensor = tensor if tensor.node is None else replace(tensor, node=INPUT)
    return Instance(TENSOR, payload=Symbol(tensor, origin))


def steps_between(inputs: list[Instance], outputs: list[Instance]) -> list[SymbolicCall]:
    """In the order in which the code made them."""
    found, waiting, starts = set[SymbolicCall](), list(outputs), set(inputs)
    while waiting:
        x = waiting.pop()
        origin = x.payload.origin
        if x in starts or origin is None or origin in found:
            continue
        if isinstance(origin, Declaration):
            raise ValueError("its outputs come from an Input that is not among its inputs")
        found.add(origin)
        waiting += filter(is_tensor, leaves((origin.args, origin.options)))
    return sorted(found, key=lambda each: each.number)


def replay(steps: list[SymbolicCall], made: dict[Instance, Instance], outputs: Any) -> Any:
    """The outputs, with `made` in place of the inputs."""

    def actual(value: Any) -> Any:
        return mapped(lambda x: made.get(x, x) if is_tensor(x) else x, value)

    for each in steps:
        current_run().line = each.line
        result = call(step, each.function, *actual(each.args), **actual(each.options))
        made.update(zip(each.outputs, tensors_in(result), strict=False))
    return actual(outputs)
