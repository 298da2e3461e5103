"""A quick seeded run of schemathesis, and the same kind of mischief on the pages."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.service.routes import handle

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"
WORDS = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "5x5",
    "2x3x2",
    "0:1",
    "same",
    "causal",
    "true",
    "1e9",
    "999999999",
    "x",
    "é",
    "%",
    " ",
]
WORDS += [
    "max_pool",
    "conv_transpose",
    "adaptive_avg_pool",
    "stamp",
    "matrix",
    "backward",
    "keras",
    "sobel",
    "1,2;3,4",
]
WORDS += [
    "rank=3",
    "twin=1",
    "cell=x:0:7",
    "cell=w:99:",
    "cell=dy:0:q",
    "op=avg_pool",
    "x=1,2",
    "symbols",
    "reflect",
]


def test_schemathesis_finds_nothing(server, tmp_path):
    program = Path(sys.executable).with_name("schemathesis")
    options = ["--seed", "1", "--max-examples", "8", "--phases", "fuzzing", "--checks", CHECKS]
    options += ["--suppress-health-check", "all", "--include-method", "POST"]
    run = subprocess.run(
        [program, "run", f"{server}/openapi.json", *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-4000:]


@pytest.mark.parametrize("path", ["/", "/pages/explorer/update", "/embed"])
def test_pages_open_whatever_the_link(client, path):
    rng = random.Random(path)
    names = [*sorted(FigureSpec.known), "apply", "apply", "want", "compare", "pin", "utm_source"]
    for _ in range(250):
        fields = {rng.choice(names): rng.choice(WORDS) for _ in range(rng.randint(1, 3))}
        assert client.get(path, params=fields).status_code == 200, fields


@pytest.mark.parametrize("page", ["explorer", "network", "practice", "element"])
def test_the_pages_own_routes_refuse_what_they_cannot_answer(page):
    rng = random.Random(page)
    names = [*sorted(NetworkFigureSpec.known | FigureSpec.known), "edit", "paste", "text", "packed"]
    names += [
        "batch",
        "cell",
        "slider",
        "values",
        "layout",
        "was",
        "before_op",
        "before_rank",
        "a1",
    ]
    actions = ["picture", "file", "reading", "restore", "do", "check", "weighted_model", "set_op"]
    words = [
        *WORDS,
        "lenet5",
        "digits",
        "maps",
        "architecture",
        "coverage",
        "other",
        "remove",
        "wide",
    ]
    for _ in range(int(os.environ.get("REQUESTS", "120"))):
        fields = {rng.choice(names): rng.choice(words) for _ in range(rng.randint(1, 4))}
        if rng.random() < 0.5:
            fields["apply"] = {rng.choice(names + 5 * actions): rng.choice(words)}
        route = rng.choice(["update", "update", "sweep", "overlays", "share", "cell", "export"])
        fields |= {"export": "still"} if route == "export" else {}
        assert handle(f"pages/{page}/{route}", fields).status in (200, 422), (route, fields)


def test_updates_survive_any_json(client):
    rng = random.Random(0)
    values = [
        None,
        True,
        3,
        2.5,
        [],
        [[1, 2], [3, 4]],
        {},
        {"a": 1},
        ["x"],
        "3",
        {"rank": 3},
        {"cell": []},
    ]
    names = [*sorted(FigureSpec.known), "apply", "apply", "want", "compare"]
    for _ in range(250):
        fields = {rng.choice(names): rng.choice(values) for _ in range(rng.randint(1, 3))}
        assert client.post("/pages/explorer/update", json=fields).status_code in (200, 422), fields
