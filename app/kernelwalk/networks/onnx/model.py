"""An ONNX file as a model that can be traced."""

from dataclasses import replace
from functools import partial
from typing import Any

from kernelwalk.core.errors import InputError
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Graph, Tensor, current_graph
from kernelwalk.networks.model import Model
from kernelwalk.networks.onnx.file import read_file
from kernelwalk.networks.onnx.inputs import main_input, shapes_of
from kernelwalk.networks.onnx.sources import Source
from kernelwalk.networks.onnx.tracing import FileTrace
from kernelwalk.networks.spec import NetworkSpec

_PARAMETERS = (
    "An ONNX file does not say what was trained. Parameters are the stored arrays that its layers "
    "use; exporters often fold a batch norm into the convolution before it."
)


def onnx_model(source: Source, spec: NetworkSpec) -> Model:
    file = read_file(source)
    body, prepared = file.graph, dict[int, Any]()
    main = main_input(body, spec)
    declared = body.declared.get(main.name, ("",))
    batch = declared[0] if main.has_batch and isinstance(declared[0], int) else 1

    def forward(x: Tensor, whole_batch: bool = False) -> list[Tensor]:
        if whole_batch:
            x = current_graph().input = replace(x, shape=(batch, *x.shape[1:]))
        if not main.has_batch:
            x = ops.index(x, [0], "picture")
        shapes, symbols = shapes_of(body, main.name, x.shape, spec.other_inputs or ())
        inputs = [
            x if name == main.name else _other_input(shape, x)
            for name, shape in zip(body.inputs, shapes, strict=True)
        ]
        if symbols is None:
            current_graph().notes.append(
                f"The file was exported for {' × '.join(str(s or '?') for s in declared)}, and "
                "runtimes refuse other sizes. Sizes that it holds as constants stay as they are."
            )
        return FileTrace(file, symbols, prepared, 1 if whole_batch else batch).outputs(inputs)

    model = Model(
        "onnx", main.sizes, main.channels, forward, main.layout, (_PARAMETERS,), cost_of_a_layer=3
    )
    if batch == 1:
        return model
    note = (
        f"The file is fixed to a batch of {batch:,}, and multiply-adds and memory are for it all."
    )
    whole = replace(model, forward=partial(forward, whole_batch=True), notes=(_PARAMETERS, note))
    try:
        return model if _is_one_of(model.trace(), whole.trace(), batch) else whole
    except InputError:
        return whole


def _other_input(shape: tuple[int, ...], main: Tensor) -> Tensor:
    return ops.other_input(shape, main.channel_dim if len(shape) == main.rank else 1)


def _is_one_of(single: Graph, whole: Graph, batch: int) -> bool:
    """Whether each layer has the same shape, but for a dimension that holds the batch."""
    if len(single.nodes) != len(whole.nodes):
        return False
    pairs = ((a.output, b.output) for a, b in zip(single.nodes, whole.nodes, strict=True))
    return all(a.cells * batch == b.cells and _differences(a, b) == 1 for a, b in pairs)


def _differences(a: Tensor, b: Tensor) -> int:
    return sum(m != n for m, n in zip(a.shape, b.shape, strict=False))
