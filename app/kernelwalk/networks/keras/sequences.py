"""Keras's attention, its recurrent layers and their wrappers."""

from math import prod
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Graph, Tensor, constant, misfit, recording
from kernelwalk.networks.keras.functions import tensors, window
from kernelwalk.networks.keras.layer import KerasLayer, choice, integers, is_last, per_axis, whole
from kernelwalk.networks.ops.shapes import shown

_GATES = {"SimpleRNN": 1, "GRU": 3, "LSTM": 4}


def _attended(x: Any) -> list[Tensor]:
    """The query, the value and the key, which by default is the value."""
    if len(given := tensors(x)) < 2:
        raise ValueError("it takes a query and a value")
    return [*given, given[1]][:3]


def multi_head_attention(
    layer: KerasLayer,
    x: list[Tensor],
    num_heads: Any,
    key_dim: Any,
    value_dim: Any = None,
    dropout: Any = None,
    use_bias: Any = True,
    output_shape: Any = None,
    attention_axes: Any = None,
    flash_attention: Any = None,
    seed: Any = None,
) -> Tensor:
    query, value, key = _attended(x)
    if query.rank < 3 or {value.rank, key.rank} != {query.rank}:
        reason = f"its query is {shown(query)}, and its value {shown(value)}"
        raise misfit("attention", [query, value], reason)
    heads, key_dim = whole(num_heads, "num_heads"), whole(key_dim, "key_dim")
    value_dim = whole(value_dim or key_dim, "value_dim")
    outs = integers(output_shape or query.shape[-1])
    shapes: list[Any] = []
    for source, size in ((query, key_dim), (key, key_dim), (value, value_dim)):
        shapes += [(source.shape[-1], heads, size), (heads, size) if use_bias else None]
    weights = layer.build(query, *shapes, (heads, value_dim, *outs), outs if use_bias else None)
    grid = query.shape[1:-1]
    axes = integers(attention_axes or range(1, query.rank - 1))
    if len(axes) > 1 and len(axes) < len(grid):
        return ops.unknown("attention", [query, key, value, *weights], (*query.shape[:-1], *outs))
    if len(axes) > 1:
        query, key, value = (ops.flatten(each, 1, -2) for each in (query, key, value))
    token_dim = axes[0] if len(axes) == 1 else 1
    queries = prod(query.shape[:-1])
    pairs = queries * key.shape[token_dim]
    work = heads * (key_dim * (query.cells + key.cells) + value_dim * value.cells)
    work += heads * (value_dim * queries * prod(outs) + pairs * (key_dim + value_dim))
    y = ops.attention(
        query,
        key,
        value,
        *weights,
        token_dim=token_dim,
        out_features=prod(outs),
        # The op takes the heads to be as wide as the input and the output; here they need not be.
        projections=work - pairs * (query.shape[-1] + prod(outs)),
    )
    shape = (query.shape[0], *grid, *outs)
    return y if y.shape == shape else ops.reshape(y, shape)


def attention(
    layer: KerasLayer,
    x: Any,
    use_scale: Any = False,
    score_mode: Any = "dot",
    dropout: Any = None,
    seed: Any = None,
) -> Tensor:
    query, value, key = _attended(x)
    concatenates = choice(score_mode, "score_mode", "dot", "concat") == "concat"
    return ops.attention(
        query, key, value, *layer.build(query, *[()] * (bool(use_scale) + concatenates))
    )


def with_options(layer: KerasLayer, x: Any, result: Any, options: dict[str, Any]) -> Any:
    """The options of a call that add an input or an output."""
    if options.get("return_attention_scores"):
        heads = [layer.settings["num_heads"]] if "num_heads" in layer.settings else []
        shape = (x[0].shape[0], *heads, *x[0].shape[1:-1], *x[1].shape[1:-1])
        return result, ops.by_product(result, shape)
    if (states := options.get("initial_state")) is not None:
        states = tensors(states if isinstance(states, list | tuple) else [states])
        first, *rest = result if isinstance(result, list) else [result]
        # The output reads the states too, which may come from anywhere in the input.
        started = ops.elementwise(
            "with_state", first, *(ops.reduce("state", s, None) for s in states)
        )
        return [started, *rest] if rest else started
    return result


def recurrent(
    layer: KerasLayer,
    x: Tensor,
    units: Any,
    activation: Any = None,
    *,
    use_bias: Any = True,
    return_sequences: Any = False,
    return_state: Any = False,
    reset_after: Any = True,
    **_: Any,
) -> Any:
    if x.rank != 3:
        raise misfit("recurrent", [x], f"it takes a batch of sequences, but gets {shown(x)}")
    width = _GATES[layer.kind] * whole(units, "units")
    bias = (2, width) if layer.kind == "GRU" and reset_after else (width,)
    weights = layer.build(x, (x.shape[-1], width), (units, width), bias if use_bias else None)
    # The op takes every matrix for a product, and a GRU's bias has two rows.
    weights = [*weights[:2], *(ops.flatten(w, 0) for w in weights[2:])]
    steps = ops.recurrent(layer.kind.lower(), x, units, *weights)
    return _returned(layer, steps, return_sequences, return_state)


def _returned(layer: KerasLayer, steps: Tensor, all_steps: Any, with_state: Any) -> Any:
    if all_steps and not with_state:
        return steps
    last = ops.index(steps, [slice(None), -1], "last_step")
    if not with_state:
        return last
    return [steps if all_steps else last, *[last] * (2 if "LSTM" in layer.kind else 1)]


def conv_lstm(
    layer: KerasLayer,
    x: Tensor,
    filters: Any,
    kernel_size: Any,
    strides: Any = 1,
    padding: Any = "valid",
    data_format: Any = None,
    dilation_rate: Any = 1,
    *,
    use_bias: Any = True,
    return_sequences: Any = False,
    return_state: Any = False,
    **_: Any,
) -> Any:
    """The state spreads with each step, so the field is left unknown."""
    if x.rank != layer.rank + 3:
        raise misfit("conv_lstm", [x], f"it takes sequences of maps, but gets {shown(x)}")
    kernel, filters = per_axis(kernel_size, layer.rank, "kernel_size"), whole(filters, "filters")
    channels = x.shape[-1 if is_last(data_format) else 2]
    shapes = [(*kernel, ins, 4 * filters) for ins in (channels, filters)]
    weights = layer.build(x, *shapes, (4 * filters,) if use_bias else None)
    with recording(Graph("keras")):  # only for the shape of one step
        frame = window(
            "conv",
            constant((1, *x.shape[2:])),
            kernel=kernel,
            strides=strides,
            padding=padding,
            data_format=data_format,
            dilation_rate=dilation_rate,
            out_channels=filters,
        )
    steps = ops.unknown("conv_lstm", [x, *weights], (*x.shape[:2], *frame.shape[1:]))
    return _returned(layer, steps, return_sequences, return_state)


def bidirectional(
    own: KerasLayer, x: Tensor, layer: Any, merge_mode: Any = "concat", backward_layer: Any = None
) -> Any:
    """The front end supplies the backward layer, a copy unless one is given."""
    results = [each(x) for each in (layer, backward_layer)]
    (forward, *states), (backward, *more) = (r if isinstance(r, list) else [r] for r in results)
    if merge_mode is None:
        merged = [forward, backward]
    elif choice(merge_mode, "merge_mode", "concat", "sum", "mul", "ave") == "concat":
        merged = [ops.concat([forward, backward], -1)]
    else:
        kind = {"sum": "add", "mul": "multiply", "ave": "average"}[merge_mode.lower()]
        merged = [ops.elementwise(kind, forward, backward)]
    outputs = [*merged, *states, *more]
    return outputs if outputs[1:] else outputs[0]


def time_distributed(own: KerasLayer, x: Tensor, layer: Any) -> Tensor:
    if x.rank < 3:
        raise misfit("reshape", [x], f"it takes a batch of sequences, but gets {shown(x)}")
    frames = layer(ops.flatten(x, 0, 1))
    steps = ops.reshape(frames, (*x.shape[:2], *frames.shape[1:]))
    steps.channel_dim = frames.channel_dim + 1
    return steps
