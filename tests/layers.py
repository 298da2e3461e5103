"""Small valid layers of every op, drawn from a seed, and the short way to their answers."""

from collections.abc import Sequence
from random import Random
from typing import Any

from kernelwalk.core.plan import Plan
from kernelwalk.core.values import Tensors
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import tensors

OPS = ("conv", "conv_transpose", "max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool")
PADDING_NAMES = ("valid", "same", "same_lower", "half", "full", "causal")
_SAME = {"kernel": 3, "padding": 1}
REAL_LAYERS: dict[str, dict[str, Any]] = {
    "audio": {"input": 48000, "kernel": 400, "stride": 160, "out_channels": 512},
    "plain audio": {"input": 48000, "kernel": 251},
    "1080p": _SAME | {"input": "1080x1920", "in_channels": 3, "out_channels": 64},
    "grey 1080p": {"input": "1080x1920", "x": "sample", "w": "sobel", "shading": "picture"},
    "scan": {"input": "155x240x240", "kernel": "3x3x3", "in_channels": 4, "out_channels": 32},
    "wide": _SAME | {"input": "7x7", "in_channels": 2048, "out_channels": 2048},
    "U-Net": {"input": "570x570", "kernel": 3, "in_channels": 64, "out_channels": 64},
    "depthwise": _SAME | {"input": "112x112", "in_channels": 96, "out_channels": 96, "groups": 96},
    "up": {
        "op": "conv_transpose",
        "input": "196x196",
        "kernel": 2,
        "stride": 2,
        "in_channels": 128,
        "out_channels": 64,
    },
    "pool": {"op": "max_pool", "input": "568x568", "kernel": 2, "in_channels": 64},
    "global pool": {
        "op": "adaptive_avg_pool",
        "input": "65x65",
        "output_size": 1,
        "in_channels": 2048,
    },
}


def random_layer(
    rng: Random, ops: Sequence[str] = OPS[:2] + OPS, ranks: Sequence[int] = (1, 1, 2, 2, 3)
) -> dict[str, Any]:
    """The fields of a layer, as in a JSON body, with no values and no framework."""
    op, rank = rng.choice(ops), rng.choice(ranks)
    longest = {1: 9, 2: 6, 3: 3}[rank]

    def per_axis(*choices: int) -> list[int]:
        return [rng.choice(choices) for _ in range(rank)]

    layer: dict[str, Any] = {"op": op, "input": per_axis(*range(1, longest + 1))}
    layer["in_channels"] = rng.choice((1, 1, 2))
    if op.startswith("adaptive"):
        return layer | {"output_size": per_axis(*range(1, longest + 1))}
    while True:
        layer["kernel"] = per_axis(*range(1, 6 - rank))
        layer["stride"] = per_axis(*(1, 1, 2, 2, 3, 4)[: 7 - rank])
        layer["dilation"] = per_axis(*(1, 1, 1, 2, 3)[: 7 - rank])
        pairs = [list(pair) for pair in zip(per_axis(0, 1, 2), per_axis(0, 1, 3), strict=True)]
        layer["padding"] = rng.choice([0, per_axis(0, 1, 2), pairs, rng.choice(PADDING_NAMES)])
        if _surely_fits(layer):
            break
    if op.endswith("pool"):
        layer["ceil_mode"] = rng.random() < 0.4
        if op == "avg_pool":
            layer["count_include_pad"] = rng.random() < 0.5
        return layer
    layer["groups"] = groups = rng.choice((1, 1, 2))
    layer["in_channels"] *= groups
    layer["out_channels"] = groups * rng.choice((1, 1, 2))
    layer["flip"] = rng.random() < 0.25
    if op == "conv":
        modes = ("zeros", "zeros", "reflect", "symmetric", "replicate", "circular")
        layer["padding_mode"] = rng.choice(modes)
    elif not isinstance(layer["padding"], str):
        layer["output_padding"] = [rng.randrange(stride) for stride in layer["stride"]]
    return layer


def _surely_fits(layer: dict[str, Any]) -> bool:
    padding = layer["padding"]
    for axis, size in enumerate(layer["input"]):
        span = (layer["kernel"][axis] - 1) * layer["dilation"][axis] + 1
        if padding in ("same", "same_lower"):
            continue
        if isinstance(padding, str):
            total = {"valid": 0, "half": (span - 1) // 2 * 2, "causal": span - 1}.get(
                padding, 2 * span - 2
            )
        else:
            sides = padding[axis] if padding else 0
            total = sum(sides) if isinstance(sides, list) else 2 * sides
        if layer["op"] == "conv_transpose":
            if (size - 1) * layer["stride"][axis] + span <= total:
                return False
        elif size + total < span:
            return False
    return True


def random_values(rng: Random, shape: Sequence[int]) -> Any:
    """Nested lists of small integers, whose sums are exact and among which ties are common."""
    if not shape:
        return rng.randint(-5, 5)
    return [random_values(rng, shape[1:]) for _ in range(shape[0])]


def with_values(rng: Random, layer: dict[str, Any]) -> dict[str, Any]:
    """A layer from `random_layer` with x and, where it has them, w and perhaps a bias."""
    ins = layer["in_channels"]
    layer = layer | {"x": random_values(rng, [ins, *layer["input"]])}
    if "out_channels" in layer:
        outs = layer["out_channels"]
        first, second = (ins, outs) if layer["op"] == "conv_transpose" else (outs, ins)
        layer["w"] = random_values(rng, [first, second // layer["groups"], *layer["kernel"]])
        if rng.random() < 0.4:
            layer["bias"] = random_values(rng, [outs])
    return layer


def planned(**fields: Any) -> Plan:
    return resolve(LayerSpec.parse(fields))


def computed(**fields: Any) -> Tensors:
    spec = LayerSpec.parse(fields)
    return tensors(spec, resolve(spec))
