"""The stand-ins for recurrent layers, attention and encoders."""

from collections.abc import Callable
from functools import partial
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.pasted.objects import call, get
from kernelwalk.networks.pasted.operators import known
from kernelwalk.networks.pasted.packages import deep_copy
from kernelwalk.networks.pasted.values import Class, Instance, spend
from kernelwalk.networks.pytorch.functions import layers
from kernelwalk.networks.pytorch.stand_ins.containers import MODULE_LIST
from kernelwalk.networks.pytorch.stand_ins.layer import (
    LAYERS,
    NEEDED,
    layer_class,
    optional,
)
from kernelwalk.networks.pytorch.stand_ins.layers import LINEAR
from kernelwalk.networks.pytorch.stand_ins.module import MODULE
from kernelwalk.networks.pytorch.stand_ins.tensor import apply, function, parameter
from kernelwalk.networks.pytorch.table import whole, wholes


def _recurrent_weights(gates: int, /, **given: Any) -> dict[str, Any]:
    features, hidden, depth = wholes(given["input_size"], given["hidden_size"], given["num_layers"])
    if given["proj_size"]:
        raise ValueError("proj_size is not followed")
    spend(40 * depth)
    directions, weights = ["", "_reverse"][: 2 if given["bidirectional"] else 1], {}
    for level in range(depth):
        for side in directions:
            weights[f"weight_ih_l{level}{side}"] = parameter(gates * hidden, features)
            weights[f"weight_hh_l{level}{side}"] = parameter(gates * hidden, hidden)
            for part in ("ih", "hh") if given["bias"] else ():
                weights[f"bias_{part}_l{level}{side}"] = parameter(gates * hidden)
        features = hidden * len(directions)
    return weights


def _recurrent_forward(kind: str, own: Instance, input: Any, hx: Any = None) -> Any:
    weights = [get(own, name) for name in own.attributes if name.startswith(("weight_", "bias_"))]
    directions = 2 if get(own, "bidirectional") else 1
    result = apply(
        layers.recurrent,
        kind,
        input,
        weights,
        get(own, "num_layers"),
        directions,
        get(own, "batch_first"),
    )
    output, last = result
    return output, (last, last) if kind == "lstm" else last


RECURRENT = Class("RNNBase", [MODULE], {})
for _name, _gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
    layer_class(
        _name,
        partial(_recurrent_forward, _name.lower()),
        partial(_recurrent_weights, _gates),
        RECURRENT,
        **{"input_size": NEEDED, "hidden_size": NEEDED, "num_layers": 1},
        **({"nonlinearity": "tanh"} if _name == "RNN" else {}),
        **{
            "bias": True,
            "batch_first": False,
            "dropout": 0,
            "bidirectional": False,
            "proj_size": 0,
        },
    )


def _attention_weights(embed_dim: int, num_heads: int, bias: Any, **given: Any) -> dict[str, Any]:
    width = whole(embed_dim)
    if width % whole(num_heads):
        raise ValueError(f"{num_heads} heads do not divide {width} features")
    keys, values = (
        width if given[name] is None else whole(given[name]) for name in ("kdim", "vdim")
    )
    return {
        "kdim": keys,
        "vdim": values,
        "in_proj_weight": parameter(width, width + keys + values),
        "in_proj_bias": optional(bias, 3 * width),
        "bias_k": optional(given["add_bias_kv"], 2 * width),
        "out_proj": call(LINEAR, width, width, bias),
    }


def _attention_forward(own: Instance, query: Any, key: Any, value: Any, *_: Any, **__: Any) -> Any:
    out = get(own, "out_proj")
    arrays = [get(own, name) for name in ("in_proj_weight", "in_proj_bias", "bias_k")]
    weights = [x for x in (*arrays, get(out, "weight"), get(out, "bias")) if x is not None]
    features = [get(own, name) for name in ("embed_dim", "kdim", "vdim")]
    return apply(
        layers.multi_head,
        [query, key, value],
        features,
        weights,
        int(bool(get(own, "batch_first"))),
    )


ATTENTION = layer_class(
    "MultiheadAttention",
    _attention_forward,
    _attention_weights,
    **{
        "embed_dim": NEEDED,
        "num_heads": NEEDED,
        "dropout": 0,
        "bias": True,
        "add_bias_kv": False,
    },
    **{"add_zero_attn": False, "kdim": None, "vdim": None, "batch_first": False},
)


def _encoder_parts(
    d_model: int, nhead: int, dim_feedforward: int, bias: Any, **given: Any
) -> dict[str, Any]:
    activation = given["activation"]
    return {
        "self_attn": call(ATTENTION, d_model, nhead, bias=bias, batch_first=given["batch_first"]),
        "linear1": call(LINEAR, d_model, dim_feedforward, bias),
        "linear2": call(LINEAR, dim_feedforward, d_model, bias),
        "norm1": call(LAYERS["LayerNorm"], d_model, bias=bias),
        "norm2": call(LAYERS["LayerNorm"], d_model, bias=bias),
        "activation": function(activation) if activation in ("relu", "gelu") else activation,
    }


def _encoder_layer_forward(own: Instance, src: Any, *_: Any, **__: Any) -> Any:
    def part(name: str, *inputs: Any) -> Any:
        known(result := call(get(own, name), *inputs))
        return result

    branches: dict[str, Callable[[Any], Any]] = {
        "norm1": lambda x: part("self_attn", x, x, x)[0],
        "norm2": lambda x: part("linear2", part("activation", part("linear1", x))),
    }
    for norm, branch in branches.items():
        if get(own, "norm_first"):
            src = apply(ops.elementwise, "add", src, branch(part(norm, src)))
        else:
            src = part(norm, apply(ops.elementwise, "add", src, branch(src)))
    return src


def _encoder_copies(encoder_layer: Any, num_layers: int, norm: Any, **_: Any) -> dict[str, Any]:
    known(encoder_layer)
    copies = [deep_copy(encoder_layer) for _ in range(whole(num_layers))]
    return {"layers": call(MODULE_LIST, copies), "norm": norm}


def _encoder_forward(own: Instance, src: Any, *_: Any, **__: Any) -> Any:
    for layer in [*call(get(get(own, "layers"), "__iter__")), get(own, "norm")]:
        src = src if layer is None else call(layer, src)
    return src


layer_class(
    "TransformerEncoderLayer",
    _encoder_layer_forward,
    _encoder_parts,
    **{"d_model": NEEDED, "nhead": NEEDED, "dim_feedforward": 2048, "dropout": 0.1},
    **{"activation": "relu", "layer_norm_eps": 1e-5, "batch_first": False, "norm_first": False},
    bias=True,
)
ENCODER = layer_class(
    "TransformerEncoder",
    _encoder_forward,
    _encoder_copies,
    **{"encoder_layer": NEEDED, "num_layers": NEEDED, "norm": None},
    **{"enable_nested_tensor": True, "mask_check": True},
)
