"""PyTorch's recorded answers, and the rules of Keras and ONNX one by one."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelwalk.core.errors import InputError
from kernelwalk.porting.code import code_for
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.tensors import with_dy
from layers import OPS, computed, planned, random_layer

RECORDED = [
    json.loads(line) for line in Path(__file__).with_name("pytorch.jsonl").read_text().splitlines()
]
STAMPS = {"op": "conv_transpose", "x": "1 10 100", "w": "1 2 3"}
PAIR = {"op": "conv_transpose", "x": "1 10", "w": "1 2"}
MAX, AVG = ({"op": op, "x": "1 2 3 4 5"} for op in ("max_pool", "avg_pool"))
CONV = {"x": "1 2 3 4 5 6", "w": "1 10 100"}


@pytest.mark.parametrize("op", OPS)
def test_pytorch_values_and_gradients(op):
    cases = [case for case in RECORDED if case["layer"]["op"] == op and "y" in case]
    assert len(cases) >= 10
    for case in cases:
        numbers = computed(**case["layer"], framework="pytorch")
        numbers = with_dy(numbers, np.array(case["dy"], float) if "dy" in case else None)
        for name in case.keys() & {"y", "dx", "dw"}:
            expected = np.array(case[name], float)
            assert_allclose(getattr(numbers, name), expected, atol=1e-8, strict=True)


def test_pytorch_refusals():
    refused = [case["layer"] for case in RECORDED if "refused" in case]
    assert len(refused) >= 40
    for layer in refused:
        with pytest.raises(InputError):
            planned(**layer, framework="pytorch")


@pytest.mark.parametrize(
    ("framework", "fields", "y"),
    [
        ("pytorch", STAMPS | {"stride": 2, "padding": 1, "output_size": 6}, "2 13 20 130 200 300"),
        ("pytorch", MAX | {"x": "1 2", "kernel": 3, "stride": 2, "ceil_mode": True}, "2"),
        ("keras", CONV | {"stride": 2, "padding": "same"}, "321 543 65"),
        ("keras", CONV | {"stride": 2, "padding": "causal"}, "100 321 543"),
        ("keras", MAX | {"kernel": 2}, "2 4"),
        ("keras", AVG | {"kernel": 2, "padding": "same"}, "1.5 3.5 5"),
        ("keras", STAMPS | {"stride": 2, "padding": "same"}, "1 2 13 20 130 200"),
        (
            "keras",
            STAMPS | {"stride": 2, "padding": "same", "output_padding": 0},
            "2 13 20 130 200",
        ),
        ("keras", PAIR | {"stride": 3}, "1 2 0 10 20 0"),
        ("keras", PAIR | {"stride": 3, "output_padding": 0}, "1 2 0 10 20"),
        ("keras", PAIR | {"stride": 3, "padding": "same"}, "1 2 0 10 20 0"),
        ("onnx", MAX | {"kernel": 2}, "2 3 4 5"),
        ("onnx", AVG | {"kernel": 2, "padding": "1:0"}, "1 1.5 2.5 3.5 4.5"),
        ("onnx", CONV | {"stride": 2, "padding": "SAME_UPPER"}, "321 543 65"),
        ("onnx", CONV | {"stride": 2, "padding": "SAME_LOWER"}, "210 432 654"),
        ("onnx", STAMPS | {"stride": 2, "padding": "same"}, "1 2 13 20 130 200"),
        ("onnx", STAMPS | {"stride": 2, "padding": "same_lower"}, "2 13 20 130 200 300"),
        ("onnx", STAMPS | {"stride": 2, "output_size": 6}, "2 13 20 130 200 300"),
        ("onnx", STAMPS | {"stride": 2, "output_size": 8}, "1 2 13 20 130 200 300 0"),
        ("onnx", AVG | {"x": "1 2 3 4", "kernel": 3, "stride": 3, "ceil_mode": True}, "2 4"),
        ("onnx", {"op": "adaptive_avg_pool", "x": "1 2 6", "output_size": 1}, "3"),
    ],
)
def test_meanings(framework, fields, y):
    numbers = computed(**fields, framework=framework)
    assert numbers.y.tolist() == [[float(value) for value in y.split()]]
    assert not any("differ" in remark for remark in numbers.plan.remarks)


@pytest.mark.parametrize(
    ("framework", "fields", "y"),
    [
        ("keras", PAIR | {"stride": 2, "padding": "same", "output_padding": 0}, "2 10"),
        ("onnx", MAX | {"kernel": 2, "dilation": 2, "padding": "same"}, "2 3 4 5 4"),
        ("onnx", {"x": "1 2 3 4", "w": "1", "stride": 4, "padding": "same"}, "1"),
        ("onnx", PAIR | {"stride": 3, "padding": "same"}, "0 1 2 0 10 20"),
        (
            "onnx",
            STAMPS | {"stride": 2, "padding": "same", "output_padding": 1},
            "2 13 20 130 200 300",
        ),
        ("onnx", MAX | {"kernel": 2, "stride": 2, "padding": "valid", "ceil_mode": True}, "2 4 5"),
        ("onnx", MAX | {"kernel": 2, "stride": 2, "padding": 1, "ceil_mode": True}, "1 3 5"),
    ],
)
def test_where_runtimes_differ_the_rule_holds_and_a_note_says_so(framework, fields, y):
    numbers = computed(**fields, framework=framework)
    assert numbers.y.tolist() == [[float(value) for value in y.split()]]
    assert "differ" in numbers.plan.remarks[0]


@pytest.mark.parametrize(
    ("framework", "fields", "field"),
    [
        ("PyTorch", CONV | {"padding": "0:1"}, "padding"),
        ("PyTorch", CONV | {"padding": "same", "stride": 2}, "padding"),
        ("PyTorch", CONV | {"flip": True}, "flip"),
        ("PyTorch", STAMPS | {"padding": "same"}, "padding"),
        ("PyTorch", AVG | {"kernel": 2, "dilation": 2}, "dilation"),
        ("PyTorch", {"op": "avg_pool", "input": "2x3x3", "kernel": 3, "padding": 1}, "kernel"),
        ("Keras", CONV | {"padding": 1}, "padding"),
        ("Keras", CONV | {"padding_mode": "reflect"}, "padding_mode"),
        ("Keras", {"input": "5x5", "kernel": 3, "padding": "causal"}, "padding"),
        ("Keras", {"input": "7x7", "kernel": 3, "stride": "2x1", "dilation": "1x2"}, "dilation"),
        ("Keras", STAMPS | {"stride": 2, "output_padding": 2}, "output_padding"),
        ("Keras", STAMPS | {"output_size": 5}, "output_size"),
        ("Keras", PAIR | {"x": None, "input": 2, "in_channels": 2, "groups": 2}, "groups"),
        ("Keras", MAX | {"kernel": 2, "ceil_mode": True}, "ceil_mode"),
        ("Keras", AVG | {"kernel": 2, "count_include_pad": True}, "count_include_pad"),
        ("ONNX", STAMPS | {"dilation": 2, "output_padding": 1}, "output_padding"),
        ("ONNX", MAX | {"kernel": 2, "padding": "0:2"}, "padding"),
        ("ONNX", CONV | {"padding": "causal"}, "padding"),
        ("ONNX", {"op": "adaptive_max_pool", "input": 4, "output_size": 2}, "output_size"),
    ],
)
def test_a_refusal_says_whose_rule_it_is(framework, fields, field):
    fields = fields | {"out_channels": fields.get("groups")}
    planned(**fields)
    with pytest.raises(InputError, match=framework) as refusal:
        planned(**fields, framework=framework)
    assert refusal.value.where == (field,)
    planned(**fields | refusal.value.fix, framework=framework)


def refusal_of(layer, framework):
    try:
        planned(**layer, framework=framework)
    except InputError as error:
        return error
    return None


@pytest.mark.parametrize("framework", ["pytorch", "keras", "onnx"])
def test_a_refusal_says_truly_whether_its_fix_keeps_the_values(framework):
    rng, said = Random(1), set()
    for _ in range(400):
        # To Keras and ONNX, a transposed layer's fields can mean another layer to begin with.
        ops = ("conv", "max_pool", "conv_transpose") if framework == "pytorch" else OPS[:3:2]
        layer = random_layer(rng, ops=ops, ranks=(1, 2))
        if (error := refusal_of(layer, framework)) is None or refusal_of(
            layer | error.fix, framework
        ):
            continue
        plan, noise = planned(**layer), np.random.default_rng(0)
        layer["w"] = noise.normal(size=plan.w_shape) if plan.weighted else None
        runs = [layer | {"x": x} for x in noise.normal(size=(20, *plan.x_shape))]
        fixed = [computed(**run | error.fix, framework=framework).y for run in runs]
        same = np.array_equal(fixed, [computed(**run).y for run in runs])
        assert ("the same values" in error.message) == same, (layer, error.message)
        assert ("values change" in error.message) != same
        said.add(same)
    assert said == {True, False}


def test_keras_runs_a_depthwise_layer_with_stride_and_dilation():
    layer = {"input": "9x9", "kernel": 3, "stride": 2, "dilation": 2, "framework": "keras"}
    plan = planned(**layer, in_channels=2, out_channels=4, groups=2)
    assert plan.y_shape == (4, 3, 3)
    assert "DepthwiseConv2D" in plan.remarks[0]
    with pytest.raises(InputError, match="Keras refuses a stride"):
        planned(**layer, in_channels=4, out_channels=4, groups=2)


@pytest.mark.parametrize(
    ("fields", "version"),
    [
        (STAMPS | {"stride": 2, "output_padding": 1}, "3.11"),
        ({"op": "adaptive_max_pool", "input": 7, "output_size": 3}, "3.13"),
    ],
)
def test_what_only_a_newer_keras_has_names_the_version(fields, version):
    assert version in planned(**fields, framework="keras").remarks[0]
    assert version in code_for(LayerSpec.parse(fields)).keras
