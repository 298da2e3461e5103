"""A Keras model that pasted code has built, as one that can be traced."""

from kernelwalk.networks.graph import Tensor
from kernelwalk.networks.keras.classes import declarations, declared_input, made, with_parts
from kernelwalk.networks.keras.inputs import all_inputs, start_of
from kernelwalk.networks.keras.layer import KerasLayer
from kernelwalk.networks.keras.symbols import (
    KerasRun,
    is_tensor,
    keras_run,
    mapped,
    ours,
    tensors_in,
    theirs,
)
from kernelwalk.networks.model import Model
from kernelwalk.networks.pasted.entry import chosen_model
from kernelwalk.networks.pasted.objects import call, unknown_in
from kernelwalk.networks.pasted.program import Program
from kernelwalk.networks.pasted.values import CodeRun, Instance, UnknownError


def pasted_model(program: Program, model: Instance) -> Model:
    spec = program.spec
    with program.following():
        declared = declarations(tensors_in(declared_input(model)))
        shapes = [each.shape for each in declared]
        # What the model needs, and the code does not tell, comes before any question of size.
        if (unknown := unknown_in([model.attributes.get("layers")])) is not None:
            raise UnknownError(unknown)
        layers = [KerasLayer(made(each).kind, made(each).settings) for each in with_parts(model)]
        start = start_of(shapes, layers, spec)
        reads_shapes = keras_run().reads_shapes

    def forward(x: Tensor) -> list[Tensor]:
        inputs = all_inputs(x, shapes, spec)
        pairs = zip(declared, inputs, strict=False)
        resized = {d.number: given.shape[1:] for d, given in pairs if d.built != given.shape[1:]}
        if resized and reads_shapes:
            return _traced(*_built_again(program, resized), inputs)
        return _traced(program, model, inputs)

    cost = 8 if reads_shapes else 4
    return Model("keras", start.sizes, start.channels, forward, start.layout, cost_of_a_layer=cost)


def _built_again(first: Program, resized: dict[int, tuple[int, ...]]) -> tuple[Program, Instance]:
    """Code that reads a shape may build other layers for another input."""
    run = CodeRun(steps=first.run.steps, state={"keras": KerasRun(resized)})
    program = Program(first.spec, first.code, first.libraries, run)
    with program.building():
        program.follow_all()
        model = chosen_model(program)
    first.run.steps = run.steps
    return program, model


def _traced(program: Program, model: Instance, inputs: list[Tensor]) -> list[Tensor]:
    with program.tracing():
        given, structure = theirs(inputs), declared_input(model)
        if structure is not None:
            remaining = iter(given)
            given = mapped(lambda x: next(remaining) if is_tensor(x) else x, structure)
        elif len(given) == 1:
            given = given[0]
        keras_run().built, program.run.line = {}, model.line
        outputs: list[Tensor] = ours(tensors_in(call(model, given)))
        return outputs
