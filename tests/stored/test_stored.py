"""What people stored with release 0.1.0 still means what it meant.

The expected values in the .jsonl files are what that release (commit 996b103) answered to the
functions of `meanings.py`. If a test fails, mend the product: do not record them again.
"""

import json
import subprocess
import sys
from html import escape
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from kernelwalk import Layer, Network
from serving import hosting
from stored import meanings

HERE = Path(__file__).parent


def stored(name, key):
    cases = map(json.loads, (HERE / f"{name}.jsonl").read_text("utf-8").splitlines())
    return pytest.mark.parametrize("case", list(cases), ids=lambda case: str(case[key])[:70])


@stored("links", "link")
def test_a_link_opens_the_same_figure(client, case):
    assert case["meaning"].items() <= meanings.link_meaning(client, case["link"]).items()


@stored("networks", "fields")
def test_a_network_text_gives_the_same_layers(client, case):
    assert meanings.network_meaning(client, case["fields"]) == case["meaning"]


@stored("sets", "link")
def test_a_practice_link_asks_the_same_questions(client, case):
    texts = meanings.question_texts(client, case["link"])
    for text, givens in zip(texts, case["givens"], strict=True):
        assert [given for given in givens if f" {given} " not in f" {text} "] == []
    answered = case["link"] + ("&" if "?" in case["link"] else "?") + urlencode(case["answers"])
    assert meanings.marks(client, answered)["score"] == f"{len(texts)} of {len(texts)} right"


@stored("answers", "link")
def test_a_practice_link_keeps_its_answers(client, case):
    assert meanings.marks(client, case["link"]) == case["meaning"]


@stored("elements", "attributes")
def test_an_element_draws_the_same_figure(visit, server, tmp_path, case):
    attributes = " ".join(f'{name}="{escape(text)}"' for name, text in case["attributes"].items())
    (tmp_path / "index.html").write_text(
        f'<!doctype html><link rel="icon" href="data:,"><title>Notes</title>'
        f'<script src="{server}/static/player.js" defer></script>'
        f"<kernelwalk-figure {attributes}></kernelwalk-figure>"
    )
    with hosting(tmp_path) as host:
        page = visit(host)
        steps = page.get_by_role("slider", name="Step")
        expect(steps).to_have_attribute("max", str(case["steps"] - 1))
        for control in case["controls"]:
            expect(page.get_by_label(control).first).to_be_visible()


@pytest.mark.parametrize("name", ["week3.csv", "week3.json"])
def test_a_batch_file_makes_the_same_figures(tmp_path, name):
    command = ["figure", "--batch", HERE / name, "--theme", "dark", "-o", tmp_path]
    subprocess.run([sys.executable, "-m", "kernelwalk", *command], check=True)
    pool = Layer(op="max_pool", x=[[1, 2, 3], [4, 5, 6]], kernel=2, ceil_mode=True)
    volume = Layer(input=(3, 5, 5), in_channels=1, kernel=2)
    figures = {
        "same.svg": Layer(input=(5, 5), kernel=3, padding="same").figure(theme="dark", fps=0.5),
        "pools/max.png": pool.figure(theme="light", view="flat", step=1),
        "volume.tex": volume.figure(theme="dark", step=0),
        "field.svg": Network(input=9, layers="conv kernel=3; conv kernel=2").figure(theme="dark"),
    }
    made = {file.relative_to(tmp_path).as_posix() for file in tmp_path.rglob("*.*")}
    assert made == figures.keys()
    for file, figure in figures.items():
        assert (tmp_path / file).read_bytes() == figure.render(file.rpartition(".")[2]), file
