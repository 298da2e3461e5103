"""A network walked once from its input: shapes, costs, receptive fields and jumps."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan, Sizes, direct_output, times
from kernelwalk.networks import reach
from kernelwalk.networks.graph import INPUT, Graph, Link, graph_of
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.nodes import Fitted, MisfitError, Shape, fit
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.problem import Problem, explain
from kernelwalk.networks.spec import NetworkSpec, in_layer
from kernelwalk.networks.stencils import stencil
from kernelwalk.spec.layer import Framework


@dataclass(frozen=True, slots=True)
class Node:
    """A layer that fits. `sources` index `Network.nodes`, with −1 (`INPUT`) for the input."""

    name: str
    layer: NetworkLayer
    sources: tuple[int, ...]
    fitted: Fitted
    receptive_field: Sizes
    jump: tuple[Fraction, ...]

    @property
    def op(self) -> str:
        return self.layer.op

    @property
    def plan(self) -> Plan | None:
        return self.fitted.plan

    @property
    def output(self) -> Sizes:
        """The spatial sizes; none once flattened."""
        return self.fitted.shape.sizes

    @property
    def out_channels(self) -> int:
        return self.fitted.shape.channels


@dataclass(frozen=True)
class Network:
    input: Sizes
    in_channels: int
    framework: Framework | None
    layers: tuple[NetworkLayer, ...]
    """Every layer that was asked for, also those from the problem on."""
    nodes: tuple[Node, ...]
    """The layers before the problem."""
    problem: Problem | None
    notes: tuple[str, ...]
    preset: str | None

    def size_of(self, index: int) -> Sizes:
        return self.input if index == INPUT else self.nodes[index].output


class _Walk:
    """The nodes so far. Index −1 is a key like any other, and holds the input."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.rank = graph, len(graph.input.sizes)
        self.tracker = reach.Tracker()
        ones = (1,) * self.rank
        layer, jump = NetworkLayer(op="identity"), (Fraction(1),) * self.rank
        self.nodes = {INPUT: Node("input", layer, (), Fitted(graph.input), ones, jump)}
        self.reaches = {INPUT: [reach.INPUT] * self.rank}

    def add(self, index: int, link: Link) -> None:
        layer, first = link.layer, self.nodes[link.sources[0]]
        shapes = tuple(self.nodes[source].fitted.shape for source in link.sources)
        fitted = fit(layer, shapes, self.graph.framework)
        if len(fitted.shape.sizes) not in (0, self.rank):
            message = f"reshape needs {self.rank} sizes in output_size, as the input has."
            raise InputError("output_size", message)
        if layer.op in ("identity", "norm"):
            reaches, field, jump = self.reaches[link.sources[0]], first.receptive_field, first.jump
        else:
            axes = [self._along(axis, link, fitted) for axis in range(self.rank)]
            reaches, jump = [found for found, _ in axes], tuple(step for _, step in axes)
            field = tuple(map(self.tracker.widest, reaches, self._extent(fitted.shape)))
        if layer.op == "flatten":  # it only renumbers cells; the layer after it reads them all
            field, jump = first.receptive_field, first.jump
        largest = max(*field, *(max(step.numerator, step.denominator) for step in jump))
        limits.FIELD_DIGITS.check(len(str(largest)), "stride")
        self.nodes[index] = Node(link.name, layer, link.sources, fitted, field, jump)
        self.reaches[index] = reaches

    def _extent(self, shape: Shape) -> Sizes:
        return shape.sizes or (1,) * self.rank

    def _along(self, axis: int, link: Link, fitted: Fitted) -> tuple[reach.Reach, Fraction]:
        reaches, jumps = [], []
        for index in link.sources:
            source, before = self.nodes[index], self.reaches[index][axis]
            sizes, jump = self._extent(source.fitted.shape), source.jump[axis]
            if reads := stencil(link.layer, fitted, sizes, axis):
                reaches.append(self.tracker.through(before, reads))
                jumps.append(
                    jump if reads.step == reads.period else jump * reads.step / reads.period
                )
            else:
                reaches.append(self.tracker.whole(before, sizes[axis]))
                jumps.append(jump * sizes[axis] / self._extent(fitted.shape)[axis])
        return self.tracker.joined(reaches), max(jumps)


def analyse(spec: NetworkSpec) -> Network:
    graph = graph_of(spec)
    walk, problem = _Walk(graph), None
    for index, link in enumerate(graph.links):
        try:
            with in_layer(index):
                walk.add(index, link)
        except MisfitError as misfit:
            fitted = {number: node.fitted for number, node in walk.nodes.items()}
            problem = explain(graph, fitted, index, misfit)
            break
        except InputError as error:
            if graph.pasted:
                reason = error.message.partition(": ")[2]
                raise InputError("source", f"Line {graph.pasted.lines[index]}: {reason}") from None
            raise
    nodes = tuple(walk.nodes.values())[1:]
    notes = (
        [f"{PRESETS[spec.preset].title}: {PRESETS[spec.preset].variant}."] if spec.preset else []
    )
    return Network(
        graph.input.sizes,
        graph.input.channels,
        graph.framework,
        tuple(link.layer for link in graph.links),
        nodes,
        problem,
        tuple(dict.fromkeys([*notes, *_notes(graph, nodes)])),
        spec.preset,
    )


def _notes(graph: Graph, nodes: tuple[Node, ...]) -> Iterator[str]:
    if graph.pasted:
        yield from graph.pasted.notes
        for index in graph.pasted.hides_ceil_mode:
            if index < len(nodes) and (plan := nodes[index].plan):
                ceiled = tuple(
                    direct_output(a.input, a.span, a.stride, a.before, a.after, True)
                    for a in plan.axes
                )
                if ceiled != plan.output:
                    yield (
                        f"Line {graph.pasted.lines[index]}: a printed average pool hides "
                        f"ceil_mode. It is taken as False, which gives {times(plan.output)}; "
                        f"True would give {times(ceiled)}."
                    )
    for node in nodes:
        yield from node.plan.remarks if node.plan else ()
        if any(f > size for f, size in zip(node.receptive_field, graph.input.sizes, strict=True)):
            yield (
                "A receptive field is measured as if the input had no borders, so it can be "
                "wider than the input."
            )
