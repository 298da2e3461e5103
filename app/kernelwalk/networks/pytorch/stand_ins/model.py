"""A pasted PyTorch model, ready to be traced."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from kernelwalk.core.plan import direct_output, times
from kernelwalk.networks.graph import Graph, Tensor, current_graph
from kernelwalk.networks.model import Model
from kernelwalk.networks.pasted.functions import PastedFunction
from kernelwalk.networks.pasted.library import Library
from kernelwalk.networks.pasted.objects import call
from kernelwalk.networks.pasted.operators import known
from kernelwalk.networks.pasted.program import Program
from kernelwalk.networks.pasted.values import (
    Instance,
    ScriptError,
    Unknown,
    UnknownError,
    trusted,
    weigh,
)
from kernelwalk.networks.pytorch.inputs import Hint, all_inputs, with_input
from kernelwalk.networks.pytorch.stand_ins import packages, sequences
from kernelwalk.networks.pytorch.stand_ins.containers import SEQUENTIAL
from kernelwalk.networks.pytorch.stand_ins.module import (
    MODULE,
    named_modules,
    named_parameters,
)
from kernelwalk.networks.pytorch.stand_ins.script import script_model
from kernelwalk.networks.pytorch.stand_ins.tensor import is_tensor, stand_in, weights_of

_COST_OF_A_LAYER = 2
_MAY_HAVE_WEIGHTS = re.compile(
    r"“(torch\.nn\.(?!\w*Loss|functional|init|utils)|torchvision\.models|timm)"
)


def _model(program: Program, module: Instance) -> Model:
    with program.building():
        hints = [hint for _, part in named_modules(module) if (hint := _hint(part))]
    forward = partial(_forward, program, module)
    model = Model("pytorch", (), 1, forward, cost_of_a_layer=_COST_OF_A_LAYER)
    example = program.run.state.get("examples", {}).get(module)
    return with_input(model, program.spec, hints, example)


def _hint(module: Instance) -> Hint | None:
    def declared(name: str) -> int | None:
        value = module.attributes.get(name)
        return int(value) if isinstance(value, int) and value > 0 else None

    name = next(cls.name for cls in module.cls.lineage if not cls.is_pasted)
    if window := re.search(r"(?:Conv|Transpose|Pool|Pad)([123])d", name):
        return Hint("window", int(window[1]), 1 if "Lazy" in name else declared("in_channels"))
    if norm := re.search(r"Norm([23])d|GroupNorm", name):
        return Hint("norm", int(norm[1] or 0), declared("num_features") or declared("num_channels"))
    if name.endswith("Linear"):
        return Hint("linear", 0, declared("in_features"))
    if module.is_a(sequences.RECURRENT) or module.is_a(sequences.ATTENTION):
        return Hint("sequence", 1, declared("input_size") or declared("embed_dim"))
    return Hint("embedding") if name == "Embedding" else None


def _forward(program: Program, module: Instance, x: Tensor) -> list[Tensor]:
    graph, state = current_graph(), program.run.state
    with program.tracing():
        state["paths"] = {part: path for path, part in named_modules(module)}
        graph.kinds.update({path: part.cls.name for part, path in state["paths"].items()})
        forward = module.cls.find("forward")
        required = len(forward.required) - 1 if isinstance(forward, PastedFunction) else 1
        inputs = all_inputs(x, program.spec, required, graph.notes.append)
        state["variables"], graph.parameters = [], _parameters(module)
        try:
            program.run.line = module.line
            result = call(module, *map(stand_in, inputs))
            weigh(result)
            outputs = list(_tensors_in(result))
            graph.parameters = _parameters(module)  # lazy layers have theirs now
        finally:
            for variable, tensor in state["variables"][::-1]:
                variable.tensor, variable.written = tensor, None
            if program.code.is_printed:
                graph.notes += _hidden_ceil_modes(graph)
        if not outputs:
            raise ScriptError("", f"{module.cls.name}'s forward returns no tensor.")
        graph.notes += _unregistered(graph, module)
        return outputs


def _parameters(module: Instance) -> int:
    for _, part in named_modules(module):
        for value in part.attributes.values():
            if isinstance(value, Unknown) and _MAY_HAVE_WEIGHTS.search(value.why):
                raise UnknownError(value)
    weights = {weight for _, x in named_parameters(module) for weight in weights_of(x)}
    return sum(weight.count for weight in weights if weight.trainable)


def _tensors_in(value: Any) -> Iterator[Tensor]:
    known(value := trusted(value))
    if is_tensor(value):
        yield value.payload.read()
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item)
    elif isinstance(value, Instance):
        yield from (x.payload.read() for x in value.attributes.values() if is_tensor(x))


def _unregistered(graph: Graph, module: Instance) -> Iterator[str]:
    own = {weight for _, x in named_parameters(module) for weight in weights_of(x)}
    for node in graph.nodes:
        if any(weight not in own for x in node.inputs for weight in x.weights):
            yield (
                f"Line {node.line}: PyTorch does not count or train this layer's weights, since no "
                "module holds it. Make it in __init__, and keep layers in an nn.ModuleList."
            )
            return


def _hidden_ceil_modes(graph: Graph) -> Iterator[str]:
    for node in graph.nodes:
        if (plan := node.plan) and plan.op == "avg_pool":
            ceiled = tuple(
                direct_output(a.input, a.span, a.stride, a.before, a.after, True) for a in plan.axes
            )
            if ceiled != plan.output:
                yield (
                    f"Line {node.line}: a printed average pool hides ceil_mode. It is taken as "
                    f"False, which gives {times(plan.output)}; True would give {times(ceiled)}."
                )


PYTORCH = Library(
    packages.PACKAGES,
    packages.ASSUMED,
    MODULE,
    is_whole=lambda module: (
        module.is_a(SEQUENTIAL) or (module.cls.is_pasted and _has_layers(module))
    ),
    sequence=lambda items: call(SEQUENTIAL, *items),
    model=_model,
    script=script_model,
)


def _has_layers(module: Instance) -> bool:
    """Unlike a loss of the user's own, which is a module too."""
    has_weights = any(is_tensor(x) and weights_of(x) for x in module.attributes.values())
    return has_weights or bool(module.attributes.get("_modules")) or trusted(module) is not module
