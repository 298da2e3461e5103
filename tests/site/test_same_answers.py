"""The worker answers as the server does, though its integers are 32 bits wide by default."""

import json
import re
from base64 import b64encode
from random import Random
from typing import get_args

import numpy as np
import pytest
from onnx import helper, numpy_helper

from kernelwalk.figures.options import View
from kernelwalk.figures.views.network.options import NetworkView
from kernelwalk.learn.practice.sets import TOPICS
from kernelwalk.networks.presets import PRESETS
from layers import random_layer
from static_site import ask_engine

BILLION = 10**9
_LINK_PATH = re.compile(r'(?<=")\.\.?/[\w/.]*')
_MODEL = """
class Block(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.conv = nn.Conv2d(c, 2 * c, 3, stride=2, padding=1)
    def forward(self, x):
        return F.relu(self.conv(x))
net = nn.Sequential(*[Block(2**n) for n in range(4)], nn.Flatten())
"""


def small_layers(rng):
    for _ in range(40):
        layer = random_layer(rng)
        yield f"api/v1/{rng.choice(('values', 'gradients', 'matrix', 'frames', 'code'))}", layer
        yield "api/v1/figure.svg", layer | {"view": rng.choice(get_args(View)), "step": 0}


def huge_layers(rng):
    def huge():
        return rng.choice((BILLION, BILLION - 1, rng.randrange(2**16, BILLION)))

    for _ in range(60):
        layer = random_layer(rng)
        for name in rng.sample(("stride", "dilation", "kernel", "padding", "output_size"), 2):
            if name in layer:
                layer[name] = huge()
        if rng.random() < 0.7:
            layer["input"] = [huge() for _ in layer["input"]]
        for route in ("shape", "frames", "values", "compare", "figure.svg"):
            yield f"api/v1/{route}", layer
    yield "api/v1/solve", {"input": BILLION // 2, "output": BILLION}


def large_figures(rng):
    """Their arrays have more than 2³¹ cells, of which they draw a few."""
    for _ in range(30):
        layer = random_layer(rng)
        longest = {1: BILLION, 2: 31_000, 3: 1000}[len(layer["input"])]
        layer["input"] = [rng.choice((longest, min(longest, 8000), 100)) for _ in layer["input"]]
        for name in sorted({"in_channels", "out_channels"} & layer.keys()):
            layer[name] *= rng.choice((1, 1, 3, 1024, 20_000))
        look = {"view": rng.choice((*get_args(View), "oblique", "oblique", "flat"))}
        look["x"] = rng.choice(("count", "sample", None))
        yield "api/v1/figure.svg", layer | look | {"step": rng.choice((0, 99, 99, 10**6))}


def onnx_files(_):
    for size in (32, 100_000):
        ends = [[helper.make_tensor_value_info(name, 1, [1, 3, size, size])] for name in "xy"]
        weights = [numpy_helper.from_array(np.ones((3, 3, 3, 3), np.float32), "w")]
        nodes = [
            helper.make_node("Conv", ["x", "w"], ["a"], pads=[1] * 4),
            helper.make_node("Shape", ["a"], ["sizes"]),
            helper.make_node("ReduceProd", ["sizes"], ["cells"]),
            helper.make_node("Reshape", ["a", "cells"], ["flat"]),
            helper.make_node("Reshape", ["flat", "sizes"], ["y"]),
        ]
        model = helper.make_model(helper.make_graph(nodes, "net", *ends, weights))
        yield "api/v1/network", {"model": b64encode(model.SerializeToString()).decode()}


def networks(rng):
    for preset in PRESETS:
        yield "api/v1/network", {"preset": preset}
    for view in get_args(NetworkView):
        for preset in ("digits", "lenet5", "unet" if view != "maps" else "digits"):
            yield "api/v1/figure.svg", {"preset": preset, "view": view, "step": rng.randrange(3)}
    yield (
        "api/v1/figure.svg",
        {"preset": "digits", "view": "maps", "strokes": "20,20 80,20 40,90", "step": 0},
    )
    for size in (64, 70_001, BILLION):
        yield "api/v1/network", {"source": _MODEL, "input": [size, size], "in_channels": 1}
        for _ in range(6):
            layers = "; ".join(
                f"{rng.choice(('conv', 'conv', 'max_pool', 'conv_transpose'))} "
                f"kernel={rng.randint(2, 5)} stride={rng.choice((1, 2, 3, 1 + size // 999))}"
                for _ in range(4)
            )
            yield "api/v1/network", {"layers": layers, "input": [size, size]}
            yield (
                "api/v1/figure.svg",
                {
                    "layers": layers,
                    "input": [size],
                    "step": 0,
                    "view": rng.choice(get_args(NetworkView)),
                },
            )


def pages(rng):
    for topic in TOPICS:
        chosen = {"topics": topic, "seed": str(rng.randrange(999)), "count": "2"}
        yield "pages/practice/update", chosen | {"show1": "1", "a2": "3"}
    for view in get_args(View):
        yield (
            "pages/explorer/update",
            {"input": f"{rng.randint(20, 200)}x60", "kernel": "3", "view": view},
        )
    yield "pages/explorer/update", {"input": f"{BILLION}x{BILLION}", "kernel": "70000"}
    yield "pages/network/update", {"preset": "resnet18"}


def comparable(text):
    """JSON with its last bits rounded off. A static host has other links, and no curl command."""
    if not text.startswith("{"):
        return text
    answer = json.loads(text, parse_float=lambda number: float(f"{float(number):.10g}"))
    regions = answer.pop("regions", {})
    return answer, {id: _LINK_PATH.sub("", regions[id]) for id in regions if id != "tools"}


@pytest.mark.parametrize(
    "sample", [small_layers, huge_layers, large_figures, networks, onnx_files, pages]
)
def test_the_worker_answers_as_the_server_does(sample, reader, client):
    requests = list(sample(Random(15)))
    answers = ask_engine(reader.pages[0], requests)
    for (route, fields), (status, text, _) in zip(requests, answers, strict=True):
        served = client.post(f"/{route}", json=fields)
        assert (status, comparable(text)) == (served.status_code, comparable(served.text)), fields
    assert sum(status == 200 for status, _, _ in answers) > len(answers) / 4
