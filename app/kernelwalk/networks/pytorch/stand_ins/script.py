"""Code with no model, that makes a tensor and passes it through layers line by line."""

import ast
from collections import Counter
from typing import Any

from kernelwalk.networks.graph import current_graph
from kernelwalk.networks.pasted.expressions import CallFrame
from kernelwalk.networks.pasted.objects import call, put
from kernelwalk.networks.pasted.operators import known
from kernelwalk.networks.pasted.program import Program
from kernelwalk.networks.pasted.statements import dotted
from kernelwalk.networks.pasted.values import Class, Instance
from kernelwalk.networks.pytorch.stand_ins.module import MODULE, is_module
from kernelwalk.networks.pytorch.stand_ins.tensor import is_tensor, stand_in

_MAKERS = ("rand", "randn", "zeros", "ones", "empty", "Tensor", "FloatTensor", "Variable")


def _target(statement: ast.stmt) -> str:
    return dotted(statement.targets[0]) if isinstance(statement, ast.Assign) else ""


def script_model(program: Program) -> Instance | None:
    """A module that holds the script's layers, and whose forward is its lines after the tensor."""
    statements, names = program.code.tree.body, program.globals.names
    layers = {name: value for name, value in names.items() if is_module(value)}
    start = next(
        (
            number
            for number, statement in enumerate(statements)
            if isinstance(statement, ast.Assign)
            and isinstance(statement.value, ast.Call)
            and dotted(statement.value).rpartition(".")[2] in _MAKERS
        ),
        None,
    )
    made = Counter(map(_target, statements))
    if start is None or any(made[name] != 1 for name in layers):
        return None
    maker = statements[start]
    assert isinstance(maker, ast.Assign)
    example = program.value(maker.value, program.globals)
    steps = [step for step in statements[start + 1 :] if _target(step) not in layers]

    def forward(_: Instance, x: Any) -> Any:
        frame, graph = CallFrame({_target(maker): x}, program.globals), current_graph()
        for step in steps:
            if isinstance(step, ast.Expr):
                known(program.value(step.value, frame))
            else:
                program.follow(step, frame)
        known(*frame.names.values())
        return stand_in(graph.tensor(len(graph.nodes) - 1))

    if not is_tensor(example) or not steps:
        return None
    module: Instance = call(Class("Script", [MODULE], {"forward": forward}))
    for name, layer in layers.items():
        put(module, name, layer)
    program.run.state.setdefault("examples", {})[module] = example.payload.tensor.shape
    return module
