"""A traced network with what follows from it: names, parameters, receptive fields and jumps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan, Sizes
from kernelwalk.networks.batch import for_one_input
from kernelwalk.networks.fields import AxisField, Fields
from kernelwalk.networks.front_ends import model_of
from kernelwalk.networks.graph import INPUT, Graph, Node, Weight
from kernelwalk.networks.model import Edit, Model
from kernelwalk.networks.naming import names_of
from kernelwalk.networks.problem import Problem, changed_batch, explain
from kernelwalk.networks.spec import NetworkSpec, in_layer
from kernelwalk.spec.base import quoted


@dataclass(frozen=True, slots=True)
class AnalysedNode:
    """A layer that fits. `sources` index `Analysis.nodes`, with −1 (`INPUT`) for the input."""

    name: str
    node: Node
    sources: tuple[int, ...]
    parameters: int
    """The trainable ones that no earlier layer used."""
    axes: list[AxisField]

    @property
    def op(self) -> str:
        return self.node.op

    @property
    def plan(self) -> Plan | None:
        return self.node.plan

    @property
    def output(self) -> Sizes:
        """The spatial sizes; none once flattened."""
        return self.plan.output if self.plan else self.node.output.sizes

    @property
    def out_channels(self) -> int:
        return self.node.output.channels

    @property
    def receptive_field(self) -> Sizes | None:
        widths = tuple([axis.full.widest for axis in self.axes if axis.full])
        return widths if len(widths) == len(self.axes) else None

    @property
    def local_field(self) -> tuple[int | None, ...] | None:
        spans = [axis.local for axis in self.axes]
        widths = tuple([span.widest if span and span.reach else None for span in spans])
        return widths if any(widths) else None

    @property
    def jump(self) -> tuple[Fraction, ...]:
        return tuple([axis.jump for axis in self.axes])


@dataclass(frozen=True)
class Analysis:
    model: Model
    graph: Graph
    input: Sizes
    """A flat input is one cell, with its features as channels."""
    nodes: tuple[AnalysedNode, ...]
    """The layers before the problem."""
    problem: Problem | None
    notes: tuple[str, ...]
    sample_rate: float | None = None
    edits: tuple[Edit, ...] = ()
    """Those that keep the batch, where the network fits but does not keep it."""

    @property
    def parameters(self) -> int:
        counted = self.graph.parameters
        return sum(node.parameters for node in self.nodes) if counted is None else counted

    def index_of(self, name: str) -> int:
        """A layer in a module also answers to the end of its path, or to its class and number."""
        names = ["input", *(node.name for node in self.nodes)]
        if name in names:
            return names.index(name) - 1
        for index, node in enumerate(self.nodes):
            if name in (
                node.name.rpartition(".")[2],
                f"{node.node.scope.kind.lower()}_{index + 1}",
            ):
                return index
        message = f"No layer that fits is named {quoted(name)}."
        raise InputError("layer", f"{message} The last are {', '.join(names[-6:])}.", {"layer": ""})

    def field(self, index: int, axis: int) -> int:
        """The receptive field of a node that has one."""
        return 1 if index == INPUT else (self.nodes[index].receptive_field or ())[axis]

    def side(self, index: int, axis: int) -> int:
        """The cells of a node along an axis of the input."""
        return self.input[axis] if index == INPUT else self.nodes[index].axes[axis].side


def analyse(spec: NetworkSpec) -> Analysis:
    return replace(analyse_model(model_of(spec)), sample_rate=spec.sample_rate)


def analyse_model(model: Model) -> Analysis:
    graph = model.trace()
    if single := for_one_input(model, graph):
        model, graph = single, single.trace()
    names = names_of([*graph.nodes, graph.misfit.node] if graph.misfit else graph.nodes)
    sizes = model.input or (1,) * next((n.plan.rank for n in graph.nodes if n.plan), 1)
    fields = Fields(graph, graph.input.grid or [None] * len(sizes))
    notes = [*model.notes, *graph.notes]
    understood, counted, nodes = True, set[Weight](), []
    for index, node in enumerate(graph.nodes):
        try:
            fields.add(index, understood)
        except InputError as error:
            if model.links:
                raise in_layer(index, error) from None
            understood = False
            notes.append(f"From {names[index]} on, the fields are not known: {error.message}")
            fields.add(index, understood)
        parameters = _new_parameters(node, counted)
        nodes.append(AnalysedNode(names[index], node, node.sources, parameters, fields.of[index]))
    if fields.inexact_from is not None:
        notes.append(
            f"From {names[fields.inexact_from]} on, the receptive fields are estimates: its cells "
            "do not lie on a regular grid."
        )
    problem = explain(model, graph, names, fields) if graph.misfit else None
    notes += _notes(graph, nodes, sizes)
    warning, edits = changed_batch(model, graph, names)
    distinct = tuple(dict.fromkeys([*warning, *notes]))
    return Analysis(model, graph, sizes, tuple(nodes), problem, distinct, edits=tuple(edits))


def _new_parameters(node: Node, counted: set[Weight]) -> int:
    weights = {weight for x in node.inputs for weight in x.weights}
    if not weights:  # a window without weights of its own is counted by its plan
        return node.plan.parameters if node.plan and len(node.inputs) == 1 else 0
    weights -= counted
    counted |= weights
    return sum(weight.count for weight in weights if weight.trainable)


def _notes(graph: Graph, nodes: list[AnalysedNode], sizes: Sizes) -> Iterator[str]:
    hidden = [node for node in nodes if node.op == "unknown"]
    if hidden:
        kinds = ", ".join(list(dict.fromkeys(node.node.kind for node in hidden))[:5])
        yield (
            f"Kernelwalk has no rule for {kinds}. The shapes are the framework's, but fields from "
            f"{hidden[0].name} on are not known, and multiply-adds leave such layers out."
        )
    for node in nodes:
        yield from node.plan.remarks if node.plan else ()
        for axis, size in zip(node.axes, sizes, strict=True):
            if axis.full and axis.full.widest > size:
                yield (
                    "A receptive field is measured as if the input had no borders, so it can be "
                    "wider than the input."
                )
        if pools_statistics(node):
            yield (
                "A norm's statistics can draw on every cell. The receptive field leaves that out, "
                "as is usual."
            )
    if graph.batch > 1 and not graph.misfit:
        yield (
            f"The shapes are for the batch of {graph.batch:,} that was given. Multiply-adds and "
            "memory are for one input."
        )


def pools_statistics(node: AnalysedNode) -> bool:
    """Whether it is a norm that takes statistics along an axis of the input."""
    reading = node.node.readings[0] if node.node.readings else None
    pooled = getattr(reading, "pooled", ())
    return bool(pooled) and any(d.dim in pooled for axis in node.axes for d in axis.track)
