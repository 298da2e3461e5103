"""Input past a limit is refused by a server that could not survive allocating it."""

import gc
import os
import re
import resource
from pathlib import Path

import httpx
import pytest

from kernelwalk.core import limits
from kernelwalk.core.values import Tensors
from kernelwalk.figures.export import export
from kernelwalk.figures.subjects import parse_figure
from kernelwalk.figures.views.catalogue import VIEWS
from serving import running

HUGE = [
    {"input": "100000x100000", "kernel": 3},
    {"input": "5x5", "kernel": 3, "padding": 10**9},
    {"input": "1x1", "kernel": 1, "in_channels": 10**6, "out_channels": 10**6},
    {"input": "1400x1400", "kernel": 700},
    {"input": "5x5", "kernel": 10**8, "padding": "same", "w": "blur"},
    {"op": "conv_transpose", "input": "5x5", "kernel": 3, "stride": 10**8},
    {"op": "adaptive_avg_pool", "input": "5x5", "output_size": 10**6},
    {"input": "9" * 5000, "kernel": 3},
    {"input": 5, "w": "1 " * 300_000},
]


@pytest.fixture(scope="module")
def capped():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30, 2 * 2**30))

    # Each BLAS thread reserves address space, and their number follows the machine's cores.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with (
        running(preexec_fn=cap, env=environment) as (url, _),
        httpx.Client(base_url=url, timeout=30, trust_env=False) as client,
    ):
        yield client


@pytest.mark.parametrize("layer", HUGE, ids=range(len(HUGE)))
@pytest.mark.parametrize(
    "route", ["values", "gradients", "matrix", "matrix.csv", "figure.svg", "figure.html"]
)
def test_huge_layers(capped, layer, route):
    response = capped.post(f"/api/v1/{route}", json=layer)
    assert response.status_code == 422
    assert re.search(r"limit of|at most|up to", response.json()["detail"][0]["msg"])


@pytest.mark.parametrize(
    ("route", "fields"),
    [
        ("frames", {"input": 10**9, "kernel": 10**8}),
        ("figure.gif", {"input": "30x30", "kernel": 1, "width": 4096, "every": 1}),
        ("figure.png", {"input": 5, "kernel": 3, "padding": 10**9, "stride": 10**6}),
        ("figure.html", {"input": 5, "kernel": 1, "adjust": "stride:1-999999999"}),
        ("network", {"input": 5, "layers": [{"op": "identity"}] * 5000}),
    ],
)
def test_other_limits(capped, route, fields):
    response = capped.post(f"/api/v1/{route}", json=fields)
    assert response.status_code == 422
    assert "limit of" in response.json()["detail"][0]["msg"]


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/api/v1/shape", {"kernel": 1, "x": [[[[[]]]]] * 300_000}),
        ("/pages/explorer/update", {"apply": "a=1&" * 1000}),
        ("/pages/explorer/update", {"op": "<" * 600_000}),
        ("/pages/network/update", {"apply": "paste=" + "a" * 600_000}),
    ],
)
def test_bodies_that_would_swell(capped, path, fields):
    response = capped.post(path, json=fields)
    assert response.status_code == 422
    assert "limit of" in response.json()["detail"][0]["msg"]


def test_odd_numbers_get_an_answer(capped):
    squared = capped.get("/api/v1/figure.html?input=5x5&kernel=3&adjust=stride:²")
    assert "whole numbers" in squared.json()["detail"][0]["msg"]
    tiny = "x=5e-324,0;0,-5e-324&kernel=1&padding=20&shading=picture"
    assert capped.get(f"/api/v1/figure.png?{tiny}").status_code == 200


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("size", ["4x4", "60x60"])
def test_a_figure_frees_its_arrays_without_the_collector(view, size):
    spec = parse_figure({"op": "conv_transpose", "input": size, "kernel": 3, "view": view})
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(thing, Tensors) for thing in gc.get_objects())
        export(spec, "png")
        assert sum(isinstance(thing, Tensors) for thing in gc.get_objects()) == before
    finally:
        gc.enable()


def test_an_oversized_body_gets_413_with_or_without_a_length(capped):
    body = b" " * (limits.BODY.most + 1)
    for content in (body, iter([body])):
        assert capped.post("/api/v1/shape", content=content).status_code == 413


def test_the_docs_state_every_limit():
    table = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    stated = {
        name: int(most.replace(",", ""))
        for name, most in re.findall(r"\| `([A-Z_]+)` \| ([\d,]+) \|", table)
    }
    assert stated == {
        name: v.most for name, v in vars(limits).items() if isinstance(v, limits.Limit)
    }


@pytest.mark.parametrize(
    "figure", [{"input": 9000, "layers": [{"kernel": 3}] * 2000}, {"input": "500x500", "kernel": 1}]
)
def test_a_figure_too_large_to_store_whole_still_gives_a_file(capped, figure):
    assert capped.post("/api/v1/figure.html", json=figure).status_code == 200
