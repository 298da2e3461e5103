"""The front end for pasted code."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kernelwalk.networks.graph import Graph
from kernelwalk.networks.keras.stand_ins import KERAS
from kernelwalk.networks.model import Edit, Fix, Model
from kernelwalk.networks.pasted.edits import applied, edits_for
from kernelwalk.networks.pasted.entry import chosen_model
from kernelwalk.networks.pasted.library import Library
from kernelwalk.networks.pasted.program import Program
from kernelwalk.networks.pasted.text import parse
from kernelwalk.networks.pasted.values import CodeRun
from kernelwalk.networks.pytorch.stand_ins.model import PYTORCH
from kernelwalk.networks.spec import NetworkSpec

_OF_KERAS = re.compile(
    r"keras|tensorflow|[a-z][123]D\b|[123]DTranspose|\bDense\(|\bInput\(|input_shape="
)
_OF_PYTORCH = re.compile(r"torch|(?<!tf\.)\bnn\.|[a-z][123]d\(|\bLinear\(")


def _libraries(source: str) -> list[Library]:
    """The likelier first. Both have a Sequential, a ReLU and a Flatten."""
    is_keras = len(_OF_KERAS.findall(source)) > len(_OF_PYTORCH.findall(source))
    return [KERAS, PYTORCH] if is_keras else [PYTORCH, KERAS]


def source_model(
    spec: NetworkSpec, edits: tuple[Edit, ...] = (), spent: CodeRun | None = None
) -> Model:
    """`edits` have made this source of the user's. Their trials share one budget, in `spent`."""
    source = spec.source or ""
    code, run = parse(source), CodeRun(steps=spent.steps + len(source) // 2 if spent else 0)
    program = Program(spec, code, _libraries(source), run)
    try:
        with program.building():
            program.follow_all()
            layer = chosen_model(program)
        library = program.library_of(layer)
        assert library
        model = library.model(program, layer)
    finally:
        if spent:
            spent.steps = run.steps

    def mended(graph: Graph, fix: Fix) -> Iterator[Model]:
        for edit in edits_for(code, graph, fix):
            edited = spec.model_copy(update={"source": applied(code, edit)})
            yield source_model(edited, (*edits, edit), spent or run)

    return replace(model, notes=(*model.notes, *run.notes), mended=mended, edits=edits)
