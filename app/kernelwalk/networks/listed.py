"""The front end for a network that is given as a list of layers, or as a preset."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, TypeVar

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes, times
from kernelwalk.networks import digits, ops
from kernelwalk.networks.editing import changed
from kernelwalk.networks.graph import (
    INPUT,
    Along,
    Graph,
    Scope,
    Tensor,
    current_graph,
    misfit,
    record,
    weight,
)
from kernelwalk.networks.layer import MERGES, WINDOW_FIELDS, NetworkLayer
from kernelwalk.networks.links import Link, linked, unread
from kernelwalk.networks.model import Fix, Model, read_input
from kernelwalk.networks.ops.cells import spreads
from kernelwalk.networks.ops.functions import OF_ONE, same, softmax
from kernelwalk.networks.ops.shapes import expect_channels, unjoinable
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.spec import NetworkSpec, in_layer
from kernelwalk.networks.stencils import Alignment
from kernelwalk.spec.layer import IDLE_FIELDS, Framework

T = TypeVar("T")


def preset_model(spec: NetworkSpec) -> Model:
    preset = PRESETS[spec.preset or ""]
    given, rank = spec.input or preset.input, len(preset.input)
    sizes, channels = read_input(given, spec.in_channels, rank, preset.in_channels)
    layers = preset.layers
    if spec.framework == "onnx":  # whose pools have stride 1 unless they say otherwise
        layers = tuple(
            layer.model_copy(update={"stride": layer.stride or layer.kernel})
            if layer.op in ("max_pool", "avg_pool")
            else layer
            for layer in layers
        )
    note = f"{preset.title}: {preset.variant}."
    model = listed_model(layers, sizes, channels or 1, spec.framework, note)
    if spec.preset == "digits" and (sizes, channels) == (preset.input, preset.in_channels):
        return replace(model, forward=partial(_forward, model.links, trained=digits.stored()))
    return model


def layers_model(spec: NetworkSpec) -> Model:
    if spec.input is None:
        raise InputError("input", "input is required, as in input=32x32.", {"input": "32x32"})
    if len(spec.input) > 3:
        raise InputError(
            "input",
            f"input has {len(spec.input)} sizes, but takes 1 to 3, one per spatial axis, as in "
            "6x5. Channels go in in_channels, and the batch size plays no part.",
        )
    return listed_model(spec.layers or [], spec.input, spec.in_channels or 1, spec.framework)


def listed_model(
    layers: Sequence[NetworkLayer],
    sizes: Sizes,
    channels: int,
    framework: Framework | None,
    *notes: str,
) -> Model:
    links = linked(layers)

    def mended(_: Graph, fix: Fix) -> Iterator[Model]:
        yield listed_model(changed(links, fix.layer, fix.fields), sizes, channels, framework)

    if loose := [links[index].name for index in unread(links)[:-1]]:
        names = ", ".join(loose[:5]) + (" and others" if loose[5:] else "")
        notes += (f"Nothing reads {names}. Such a layer counts as a further output.",)
    forward = partial(_forward, links)
    return Model(framework, sizes, channels, forward, notes=notes, mended=mended, links=links)


def _forward(links: Sequence[Link], x: Tensor, trained: Mapping[str, Any] = {}) -> list[Tensor]:
    graph, tensors = current_graph(), {INPUT: x}
    for index, (layer, name, sources) in enumerate(links):
        graph.scope = Scope(name, is_leaf=True)
        arrays = [trained[key] for key in (f"{name}.weight", f"{name}.bias") if key in trained]
        weights = [weight(array.shape, load=array.view) for array in arrays]
        try:
            tensors[index] = _call(layer, [tensors[n] for n in sources], len(x.grid), weights)
        except InputError as error:
            raise in_layer(index, error) from None
    return [tensors[index] for index in unread(links)]


def _call(layer: NetworkLayer, sources: list[Tensor], rank: int, weights: list[Tensor]) -> Tensor:
    x, framework = sources[0], layer.framework or current_graph().framework
    if layer.op == "linear":
        return _linear(layer, x, framework, weights)
    expect_channels(layer.op, x, x.channels, layer.expects)
    if layer.op in MERGES:
        return _merge(layer, sources)
    if layer.op in ("identity", "norm"):
        return _cell_for_cell(layer, x)
    if layer.op == "flatten":
        return ops.flatten(x)
    if layer.op == "reshape":
        return _reshape(layer, x, rank)
    if not x.grid:
        reason = "it needs spatial axes, and its input is flat. Put a reshape before it"
        raise misfit(layer.op, [x], reason)
    if layer.op in IDLE_FIELDS:
        given = WINDOW_FIELDS & layer.model_fields_set - {"op"}
        fields = {name: getattr(layer, name) for name in sorted(given)}
        return ops.window(layer.op, x, *weights, rank=rank, **fields)
    if layer.scale:
        scales = _per_axis(layer.scale, rank, "scale")
        alignment: Alignment = (
            "corners" if layer.align_corners and layer.mode == "linear" else "centres"
        )
        return ops.resize(
            x, x.grid, scales=scales, mode=layer.mode or "nearest", alignment=alignment
        )
    assert isinstance(layer.padding, tuple)
    sign = 1 if layer.op == "pad" else -1
    pairs = [(sign * a, sign * b) for a, b in _per_axis(layer.padding, rank, "padding")]
    margins = dict(zip(x.grid, pairs, strict=True))
    return ops.pad(x, margins, layer.padding_mode or "zeros", layer.op)


def _per_axis(values: tuple[T, ...], rank: int, name: str) -> tuple[T, ...]:
    if len(values) not in (1, rank):
        message = f"{name} has {len(values)} sizes, but the input has {rank}. Give one, or {rank}."
        raise InputError(name, message)
    return values * (rank // len(values))


def _cell_for_cell(layer: NetworkLayer, x: Tensor) -> Tensor:
    count = layer.parameters or (2 * x.channels if layer.op == "norm" else 0)
    inputs = [x, weight([count])] if count else [x]
    reading = Along(pooled=x.grid if layer.pooled else ())
    functions = OF_ONE | {"softmax": partial(softmax, axis=1)}
    compute = None if count or layer.pooled else functions.get(layer.kind or "identity")
    return record(layer.op, inputs, x.shape, [reading], kind=layer.kind or "", compute=compute)


def _merge(layer: NetworkLayer, sources: list[Tensor]) -> Tensor:
    if len({x.rank for x in sources}) > 1:
        reason = "some of its sources are flat and some are not. Flatten them all"
        raise misfit(layer.op, sources, reason)
    crop = bool(layer.center_crop)
    if layer.op == "concat":
        limits.SIZE.check(sum(x.channels for x in sources), "from", "Concatenate fewer channels.")
        return ops.concat(sources, 1, crop)
    # Only a summary of the whole map is spread. Any other 1 is more likely a slip than meant.
    grids = [x.shape for x in sources if prod(x.sizes) > 1]
    uneven = [dim for dim in sources[0].grid if len({shape[dim] for shape in grids}) > 1]
    if uneven and not crop:
        raise unjoinable(layer.op, sources, uneven)
    gate = {1} if layer.op == "multiply" else set()
    if len({x.channels for x in sources} - gate) > 1:
        raise unjoinable(layer.op, sources, [1])
    merged, graph = ops.elementwise(layer.op, *sources, center_crop=crop), current_graph()
    if spreads(graph.nodes[-1]):
        name, sizes = graph.scope.path, times(merged.sizes)
        graph.notes.append(f"{name} spreads a map of one cell over {sizes}, by broadcasting.")
    return merged


def _reshape(layer: NetworkLayer, x: Tensor, rank: int) -> Tensor:
    sizes = layer.output_size or ()
    shape = (layer.out_channels or max(x.cells // prod(sizes), 1), *sizes)
    if prod(shape) != x.cells:
        reason = f"{times(shape)} takes {prod(shape):,} values, but it gets {x.cells:,}"
        raise misfit("reshape", [x], reason)
    if len(sizes) != rank:
        message = f"reshape needs {rank} sizes in output_size, as the input has."
        raise InputError("output_size", message)
    return record("reshape", [x], (1, *shape), compute=same)


def _linear(
    layer: NetworkLayer, x: Tensor, framework: Framework | None, trained: list[Tensor]
) -> Tensor:
    if layer.expects and x.grid and framework == "pytorch":
        reason = "nn.Linear would work on the last axis alone. Put nn.Flatten() before it"
        raise misfit("linear", [x], reason)
    # Keras's Dense works on each position's channels. Elsewhere a flatten is implied.
    dims = [1] if framework == "keras" else range(1, x.rank)
    outputs = layer.out_features or 1
    weights = [weight([outputs, prod(x.shape[dim] for dim in dims)])]
    if layer.bias is not None and layer.bias is not False:
        weights.append(weight([outputs]))
    return ops.linear(
        x, outputs, *(trained or weights), in_features=layer.expects, dims=dims, outputs_first=True
    )
