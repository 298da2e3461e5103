"""Input past a limit is refused by a server that could not survive allocating it."""

import os
import re
import resource
from pathlib import Path

import httpx
import pytest

from kernelwalk.core import limits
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
        ("figure.gif", {"input": "30x30", "kernel": 1, "width": 4096}),
        ("figure.png", {"input": 5, "kernel": 3, "padding": 10**6, "stride": 10**6}),
        ("figure.html", {"input": "500x500", "kernel": 1}),
        ("figure.html", {"input": 5, "kernel": 1, "adjust": "stride:1-999999999"}),
        ("network", {"input": 5, "layers": [{"op": "identity"}] * 5000}),
    ],
)
def test_other_limits(capped, route, fields):
    response = capped.post(f"/api/v1/{route}", json=fields)
    assert response.status_code == 422
    assert "limit of" in response.json()["detail"][0]["msg"]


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


def test_a_deep_network_is_refused_as_html_but_not_as_a_picture(capped):
    network = {"input": 9000, "layers": [{"kernel": 3}] * 2000}
    assert capped.post("/api/v1/figure.png", json=network).status_code == 200
    assert "runs of cells in one figure" in capped.post("/api/v1/figure.html", json=network).text
