"""Record PyTorch's values, gradients and refusals for the tests. Needs torch, and not Kernelwalk.

python scripts/record_pytorch.py [--count 240] [--output tests/spec/pytorch.jsonl]
"""

import argparse
import json
import warnings
from pathlib import Path
from random import Random

import torch
from torch import nn

MODULES = {
    "conv": "Conv",
    "conv_transpose": "ConvTranspose",
    "max_pool": "MaxPool",
    "avg_pool": "AvgPool",
    "adaptive_max_pool": "AdaptiveMaxPool",
    "adaptive_avg_pool": "AdaptiveAvgPool",
}


def draw_layer(rng):
    """A layer in PyTorch's own terms. About half break some rule."""
    op = rng.choice([*MODULES, "conv", "conv", "conv_transpose", "max_pool", "avg_pool"])
    rank = rng.choice((1, 1, 1, 2, 2, 3))

    def per_axis(*choices):
        return [rng.choice(choices[: len(choices) + 1 - rank]) for _ in range(rank)]

    sizes = range(1, {1: 9, 2: 6, 3: 6}[rank])
    layer = {"op": op, "input": per_axis(*sizes), "in_channels": rng.choice((1, 1, 2))}
    if op.startswith("adaptive"):
        return layer | {"output_size": per_axis(*sizes)}
    layer |= {"kernel": per_axis(2, 1, 3, 2, 4), "padding": per_axis(0, 0, 1, 1, 2, 3)}
    if rng.random() < 0.8:
        layer["stride"] = per_axis(1, 2, 1, 3, 4)
    if op != "avg_pool":
        layer["dilation"] = per_axis(1, 1, 1, 2, 2, 3)
    if op.endswith("pool"):
        layer["ceil_mode"] = rng.random() < 0.5
        if op == "avg_pool" and rng.random() < 0.6:
            layer["count_include_pad"] = rng.random() < 0.3
        return layer
    layer |= {"out_channels": rng.choice((1, 2)), "groups": rng.choice((1, 1, 1, 1, 2))}
    if op == "conv":
        layer["padding_mode"] = rng.choice(("zeros", "zeros", "reflect", "replicate", "circular"))
        layer["padding"] = rng.choice([layer["padding"]] * 3 + ["same", "valid"])
    elif rng.random() < 0.75:
        layer["output_padding"] = per_axis(0, 0, 1, 0, 2)
    else:
        layer["output_size"] = [size * 2 + rng.randint(-1, 1) for size in layer["input"]]
    return layer


def build(layer):
    left_out = {"op", "input"}
    left_out |= {"in_channels"} if layer["op"].endswith("pool") else {"output_size"}
    options = {
        name.replace("kernel", "kernel_size"): tuple(value) if isinstance(value, list) else value
        for name, value in layer.items()
        if name not in left_out
    }
    return getattr(nn, f"{MODULES[layer['op']]}{len(layer['input'])}d")(**options).double()


def integers(shape):
    return torch.randint(-4, 5, tuple(shape)).double()


def listed(tensor):
    def short(value):
        if isinstance(value, list):
            return [short(item) for item in value]
        return int(value) if value.is_integer() else round(value, 9)

    return short(tensor.tolist())


def record(layer):
    x = integers([layer["in_channels"], *layer["input"]]).requires_grad_()
    wanted = layer.get("output_size") if layer["op"] == "conv_transpose" else None
    try:
        module = build(layer)
        for parameter in module.parameters():
            parameter.data = integers(parameter.shape)
        y = (module(x[None], output_size=wanted) if wanted else module(x[None]))[0]
    except (ValueError, RuntimeError):
        return {"layer": layer, "refused": True}
    if y.numel() == 0:
        return {"layer": layer, "refused": True}
    case = {"layer": layer | {"x": listed(x)}, "y": listed(y)}
    # Where a window misses the input, PyTorch's gradient lands on an arbitrary cell.
    if y.isfinite().all():
        y.backward(dy := integers(y.shape))
        case |= {"dy": listed(dy), "dx": listed(x.grad)}
    if hasattr(module, "weight"):
        case["layer"] |= {"w": listed(module.weight), "bias": listed(module.bias)}
        case["dw"] = listed(module.weight.grad)
    return case


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=240)
    default = Path(__file__).parents[1] / "tests/spec/pytorch.jsonl"
    parser.add_argument("--output", type=Path, default=default)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    rng = Random(0)
    with arguments.output.open("w") as output:
        for _ in range(arguments.count):
            print(json.dumps(record(draw_layer(rng)), separators=(",", ":")), file=output)


if __name__ == "__main__":
    main()
