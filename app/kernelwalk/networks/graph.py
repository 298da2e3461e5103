"""The graph that every front end builds, by calling ops on tensors that hold only a shape."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.plan import Plan, Sizes, ceil_div
from kernelwalk.core.windows import Floats
from kernelwalk.networks.stencils import Stencil
from kernelwalk.spec.layer import Framework, LayerSpec

INPUT = -1
"""The index that stands for the network's own input."""
Compute = Callable[..., Any]
"""An op on numbers: from an array for each of its inputs to its result."""


@dataclass(slots=True, eq=False)
class Weight:
    """One array of parameters. It counts once, however many layers use it."""

    count: int
    trainable: bool = True


@dataclass(slots=True, eq=False)
class Tensor:
    """A shape as the framework has it, with the batch."""

    shape: Sizes
    channel_dim: int = 1
    node: int | None = None
    """The node that made it; None for a constant, which the input does not reach."""
    weights: tuple[Weight, ...] = ()
    """Those that a constant is made from."""
    load: Callable[[], Any] | None = None
    """Gives a constant's numbers, where the front end has them."""
    is_by_product: bool = False
    has_values: bool = True
    """False where it has the shape of its node's result, but other numbers."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def cells(self) -> int:
        return prod(self.shape)

    @property
    def channels(self) -> int:
        """Or features, once flattened."""
        return self.shape[min(self.channel_dim, self.rank - 1)] if self.shape else 1

    @property
    def grid(self) -> Sizes:
        """The dimensions that are neither the batch nor the channels."""
        return tuple([dim for dim in range(1, len(self.shape)) if dim != self.channel_dim])

    @property
    def sizes(self) -> Sizes:
        return tuple([self.shape[dim] for dim in self.grid])


class Along(NamedTuple):
    """What a cell reads of one input, dimension by dimension. By default, the cell at its place."""

    stencils: Mapping[int, Stencil | None] = {}
    """For the input's dimensions that are read otherwise. None reads all of one."""
    dims: Sequence[int | None] | None = None
    """Where each of the input's dimensions goes, if any moves. None for one that is gone."""
    pooled: Sizes = ()
    """The dimensions that a norm takes statistics over."""


Reading = Along | Literal["reshaped", "whole", "unknown"]
CELL_FOR_CELL = Along()


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    """One call of a module."""

    path: str
    kind: str = ""
    is_leaf: bool = False
    argument: Callable[[str], Any] | None = None
    """In pasted code: where the layer is given one of its fields, for an edit."""


class Node(NamedTuple):
    op: str
    kind: str
    """The function under its own name, such as relu where the op is identity."""
    inputs: tuple[Tensor, ...]
    readings: tuple[Reading, ...]
    output: Tensor
    attributes: Mapping[str, Any]
    scope: Scope
    line: int | None
    multiply_adds: int = 0
    """For one input of the batch."""
    plan: Plan | None = None
    spec: LayerSpec | None = None
    compute: Compute | None = None
    """None for an op that has no values."""

    @property
    def sources(self) -> tuple[int, ...]:
        return tuple([x.node for x in self.inputs if x.node is not None])


@dataclass(eq=False)
class MisfitError(Exception):
    """Shapes that do not fit. That is an answer, unlike an `InputError`."""

    node: Node
    """The call that fails. Its output means nothing."""
    reason: str
    axes: Sizes = ()
    """The axes of its grid on which another input size could help."""
    wants: Literal["more", "fewer", "other"] = "other"
    """Of cells along those axes."""
    fix: dict[str, str] = field(default_factory=dict)
    """Fields of the layer that would fit, as in the text form."""
    since: str = ""
    """The sum behind the fix."""
    argument: Any = None
    """In pasted code: where a function is given what the fix changes."""


@dataclass(eq=False)
class Graph:
    framework: Framework | None
    limit: limits.Limit = limits.TRACED_LAYERS
    input: Tensor = field(default_factory=lambda: Tensor((), node=INPUT))
    batch: int = 1
    nodes: list[Node] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    misfit: MisfitError | None = None
    parameters: int | None = None
    """The model's own count, which takes in those that no call used."""
    notes: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    """The class of each module, by path."""
    scope: Scope = Scope("")
    line: int | None = None
    """The front end keeps `scope` and `line` up to date, and each new node takes them."""

    def tensor(self, index: int) -> Tensor:
        return self.input if index == INPUT else self.nodes[index].output

    def ancestors(self, *last: int) -> set[int]:
        """These nodes, and all that they depend on."""
        found = set(last)
        for index in range(max(last, default=INPUT), INPUT, -1):
            if index in found:
                found.update(self.nodes[index].sources)
        return found - {INPUT}


_current: ContextVar[Graph] = ContextVar("graph")
current_graph = _current.get


@contextmanager
def recording(graph: Graph) -> Iterator[Graph]:
    """Ops that are called inside add their nodes to this graph."""
    token = _current.set(graph)
    try:
        yield graph
    finally:
        _current.reset(token)


@contextmanager
def scope(path: str, kind: str = "", is_leaf: bool = True) -> Iterator[None]:
    """Nodes are named after the module that they are made in. A path's parts are joined by dots."""
    graph = current_graph()
    outer, graph.scope = graph.scope, Scope(path, kind, is_leaf)
    graph.kinds[path] = kind
    try:
        yield
    finally:
        graph.scope = outer


def constant(shape: Sequence[int], load: Callable[[], Any] | None = None) -> Tensor:
    return Tensor(checked(shape), load=load)


def weight(
    shape: Sequence[int], trainable: bool = True, load: Callable[[], Any] | None = None
) -> Tensor:
    shape = checked(shape)
    return Tensor(shape, weights=(Weight(prod(shape), trainable),), load=load)


class NoWeightsError(Exception):
    """A constant is known by its shape alone."""


def loaded(tensor: Tensor) -> Floats:
    if tensor.load is None:
        raise NoWeightsError
    return np.asarray(tensor.load(), np.float64).reshape(tensor.shape)


def checked(shape: Sequence[int]) -> Sizes:
    limits.DIMENSIONS.check(len(shape), "input")
    if shape:
        limits.TENSOR_SIDE.check(max(shape), "input")
        if min(shape) < 0:
            raise ValueError(f"a size cannot be {min(shape)}")
    return tuple(shape)


def record(
    op: str,
    inputs: Sequence[Tensor],
    shape: Sequence[int],
    readings: Sequence[Reading] = (),
    *,
    kind: str = "",
    channel_dim: int | None = None,
    multiply_adds: int = 0,
    plan: Plan | None = None,
    spec: LayerSpec | None = None,
    attributes: Mapping[str, Any] | None = None,
    compute: Compute | None = None,
) -> Tensor:
    """An op's result. Inputs past the last of `readings` are read whole, as weights are."""
    graph, shape = current_graph(), checked(shape)
    if channel_dim is None:
        channel_dim = inputs[0].channel_dim
    if op != "input" and not multiply_adds and all(x.node is None for x in inputs):
        weights = dict.fromkeys(weight for x in inputs for weight in x.weights)
        result = Tensor(shape, channel_dim, weights=tuple(weights))
        if compute and all(x.load for x in inputs):
            result.load = lambda: np.reshape(compute(*map(loaded, inputs)), shape)
        return result
    graph.limit.check(len(graph.nodes) + 1, "layers")
    if any(x.node is not None for x in inputs):
        multiply_adds = ceil_div(multiply_adds, graph.batch)
    output = Tensor(shape, channel_dim, len(graph.nodes))
    readings = [
        readings[n] if n < len(readings) and not x.is_by_product else "whole"
        for n, x in enumerate(inputs)
    ]
    graph.nodes.append(
        Node(
            op,
            kind or op,
            tuple(inputs),
            tuple(readings),
            output,
            attributes or {},
            graph.scope,
            graph.line,
            multiply_adds,
            plan,
            spec,
            compute,
        )
    )
    return output


def followed_by(x: Tensor, function: Compute | None, kind: str) -> Tensor:
    """x's own layer goes on to apply this function, or with None one that has no values."""
    if x.node is None or x.node == INPUT:
        return Tensor(x.shape, x.channel_dim, x.node, x.weights)
    nodes = current_graph().nodes
    node = nodes[x.node]
    first = node.compute
    both = (lambda *inputs: function(first(*inputs))) if first and function else None
    attributes = {**node.attributes, "then": kind}
    nodes[x.node] = node._replace(compute=both, attributes=attributes)
    return x


def misfit(op: str, inputs: Sequence[Tensor], reason: str, **details: Any) -> MisfitError:
    graph = current_graph()
    node = Node(op, op, tuple(inputs), (), Tensor(()), {}, graph.scope, graph.line)
    return MisfitError(node, reason, **details)
