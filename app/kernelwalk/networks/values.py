"""Numbers run through a traced network, by each op's own `compute`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kernelwalk.core import limits, windows
from kernelwalk.core.errors import InputError
from kernelwalk.core.windows import Floats
from kernelwalk.networks.analysis import AnalysedNode, Analysis
from kernelwalk.networks.graph import INPUT, NoWeightsError, Tensor, loaded
from kernelwalk.spec.base import quoted


class NoValuesError(InputError):
    """A layer whose numbers Kernelwalk cannot work out. Those before it stand."""


class Computed(NamedTuple):
    node: int
    inputs: list[Floats]
    """With the weights."""
    output: Floats


def as_maps(values: Floats, tensor: Tensor) -> Floats:
    """The first of the batch, as [channel, *sizes]."""
    if tensor.rank < 2:
        return values.reshape(-1)
    if tensor.channel_dim >= tensor.rank:
        return values[:1]
    return np.moveaxis(values, tensor.channel_dim, 0)[:, 0] if tensor.channel_dim else values


def _check_size(network: Analysis) -> None:
    cells = [network.graph.input.cells, *(node.node.output.cells for node in network.nodes)]
    plans = [node.plan for node in network.nodes if node.plan]
    padded = [p.in_channels * np.prod([float(axis.padded) for axis in p.axes]) for p in plans]
    limits.MAP_CELLS.check(int(max(cells + padded)), "input")
    limits.ALL_MAP_CELLS.check(sum(cells) + sum(map(windows.window_cells, plans)) // 8, "input")
    limits.MAP_WORK.check(sum(node.node.multiply_adds for node in network.nodes), "input")


def run(network: Analysis, x: Floats) -> Iterator[Computed]:
    """Each layer in turn. A result is let go once its last reader has had it."""
    _check_size(network)
    last_reader = {source: n for n, node in enumerate(network.nodes) for source in node.sources}
    held = {INPUT: x}
    for index, layer in enumerate(network.nodes):
        inputs = [_numbers(network, layer, tensor, held) for tensor in layer.node.inputs]
        if layer.node.compute is None:
            kind = layer.node.attributes.get("then", layer.node.kind)
            raise _no_values(layer, "a second input" if layer.op == "input" else kind)
        try:
            with np.errstate(all="ignore"):
                output = np.asarray(layer.node.compute(*inputs), np.float64)
        except NoWeightsError:
            raise (
                _no_weights(network, layer) if layer.plan else _no_values(layer, "a constant")
            ) from None
        held[index] = output = output.reshape(layer.node.output.shape)
        for source in (*layer.sources, index):
            if last_reader.get(source, index) == index:
                held.pop(source, None)
        yield Computed(index, inputs, output)


def _numbers(
    network: Analysis, layer: AnalysedNode, tensor: Tensor, held: dict[int, Floats]
) -> Floats:
    if not tensor.has_values:
        raise _no_values(
            layer, "indices, states, rounded numbers or a tensor changed through its view"
        )
    if tensor.node is not None:
        return held[tensor.node]
    limits.MAP_WEIGHTS.check(tensor.cells, "model")
    try:
        return loaded(tensor)
    except NoWeightsError:
        raise (
            _no_weights(network, layer) if tensor.weights else _no_values(layer, "a constant")
        ) from None


def _no_values(layer: AnalysedNode, what: str) -> NoValuesError:
    return NoValuesError("view", f"Kernelwalk has no values for {what}, in “{layer.name[:200]}”.")


def _no_weights(network: Analysis, layer: AnalysedNode) -> InputError:
    advice = "Use the preset digits, a live model or an ONNX file, or give each convolution its w."
    if network.model.framework == "onnx" and not network.model.links:
        advice = (
            "This ONNX file came without them. On the page, send the file's weights too. If they "
            "lie in a second file, keep that beside it and open the model from Python."
        )
    message = f"Maps need weights, and {quoted(layer.name)} has none. {advice}"
    return InputError("view", message, {"view": "field"})
