"""Presets, problems, the text form and bad requests."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.report import report
from kernelwalk.networks.spec import NetworkSpec
from layers import planned

LINES = Path(__file__).with_name("presets.jsonl").read_text().splitlines()
IN_PYTORCH = {case["preset"]: case["weighted"] for case in map(json.loads, LINES)}


def reported(**fields):
    return report(analyse(NetworkSpec.parse(fields)))


@pytest.mark.parametrize("preset", PRESETS)
def test_preset_agrees_with_pytorch_and_survives_as_text(preset):
    answer = reported(preset=preset)
    rows = [[r.parameters, r.out_channels, *r.output] for r in answer.layers if r.parameters]
    assert rows == IN_PYTORCH[preset]
    again = reported(layers=answer.text, input=answer.input, in_channels=answer.in_channels)
    assert again.layers == answer.layers


@pytest.mark.parametrize(
    ("preset", "layer", "field"),
    [("vgg16", "pool5", 212), ("patchgan", "patches", 70), ("alexnet", "pool5", 195)],
)
def test_published_receptive_fields(preset, layer, field):
    rows = {row.name: row for row in reported(preset=preset).layers}
    assert rows[layer].receptive_field == [field, field]


def test_published_totals():
    answer = reported(preset="resnet18")
    assert (answer.parameters, round(answer.multiply_adds / 1e9, 2)) == (11_689_512, 1.81)


def test_a_row_opens_as_the_same_layer():
    for row in reported(preset="unet", input="188x204").layers:
        if row.query:
            plan = planned(**dict(parse_qsl(row.query)))
            assert (list(plan.output), plan.parameters) == (row.output, row.parameters)


def test_a_lost_cell_is_traced_to_its_floor():
    answer = reported(preset="unet_padded", input="101x96")
    problem = answer.problem
    assert (problem.name, answer.layers[problem.cause].name) == ("skip3", "pool3")
    assert len(answer.layers) == problem.layer
    assert problem.inputs == [[96, 96], [112, 96]]  # four pools need multiples of 16
    assert (answer.layers[problem.fix.layer].name, problem.fix.fields) == (
        "up3",
        {"output_padding": "1x0"},
    )
    assert all(words in problem.message for words in ("skip3", "pool3", "25 to 12", "112 × 96"))


def test_rounding_up_is_blamed_too_and_the_fix_works():
    layers = "conv kernel=3 stride=2 padding=1; upsample scale=2 name=up; add from=input,up"
    problem = reported(input=7, layers=layers).problem
    assert (problem.cause, problem.inputs) == (0, [[6], [8]])
    fix = " ".join(f"{field}={text}" for field, text in problem.fix.fields.items())
    assert reported(input=7, layers=f"{layers} {fix}").problem is None


@pytest.mark.parametrize(
    ("layers", "failing", "words", "inputs"),
    [
        ("conv kernel=6;" * 4, 3, "kernel spans 6", [[21]]),
        ("conv kernel=1 out_channels=4 name=a; add from=a,input", 1, "1 channels to 4", []),
        ("conv kernel=1 out_channels=3; conv kernel=1 groups=2 out_channels=2", 1, "groups", []),
        ("flatten; conv kernel=1", 1, "flat", []),
        ("flatten; linear out_features=2 expects=12", 1, "12 features, but gets 16", [[12]]),
        ("conv kernel=3 name=a; add from=a,input", 1, "14 and 16", []),
        ("crop padding=8", 0, "crops all", [[17]]),
        ("reshape output_size=5", 0, "gets 16", []),
    ],
)
def test_a_misfit_is_an_answer(layers, failing, words, inputs):
    problem = reported(input=16, layers=layers).problem
    assert (problem.layer, problem.inputs) == (failing, inputs)
    assert words in problem.message


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"layers": "conv kernal=3"}, ("layers", 0, "kernal")),
        ({"layers": "conv"}, ("layers", 0, "kernel")),
        ({"layers": "conv 3"}, ("layers", 0)),
        ({"layers": [3]}, ("layers", 0)),
        ({"layers": "identity; flatten kernel=3"}, ("layers", 1, "kernel")),
        ({"layers": "conv kernel=3 in_channels=2"}, ("layers", 0, "in_channels")),
        ({"layers": "conv kernel=3x3"}, ("layers", 0, "kernel")),
        ({"layers": "identity name=a; add from=a"}, ("layers", 1, "from")),
        ({"layers": "identity from=later; identity name=later"}, ("layers", 0, "from")),
        ({"layers": "identity name=input"}, ("layers", 0, "name")),
        ({"layers": "conv kernel=3 padding=1", "framework": "keras"}, ("layers", 0, "padding")),
        ({"layers": "identity;" * 2001}, ("layers",)),
        ({"layers": "identity", "preset": "unet"}, ("preset",)),
        ({"preset": "resnet19"}, ("preset",)),
        ({}, ("layers",)),
    ],
)
def test_bad_input_names_its_place(fields, where):
    with pytest.raises(InputError) as caught:
        reported(input=16, **fields)
    assert caught.value.where == where


def test_text_keeps_odd_names_and_values():
    name = "a b;c=d,e%20"
    layers = [
        {
            "name": name,
            "w": [[1, 2], [3, 4.5]],
            "bias": [2],
            "padding": [[0, 1], 2],
            "stride": [1, 2],
        },
        {"op": "concat", "from": [name, name]},
    ]
    answer = reported(input="6x6", layers=layers)
    assert answer.layers[1].sources == [name, name]
    assert reported(input="6x6", layers=answer.text) == answer
