"""How fields are spelled, what x and w imply, and the way back to text."""

from random import Random

import numpy as np
import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from layers import computed, planned, random_layer, with_values


@pytest.mark.parametrize(
    "size",
    [
        *["6x5", "6×5", "6X5", "6,5", "(6, 5)", "[6 5]", " 6 x 5 ", "6*5", "6 by 5", "6, 5,"],
        *["６ｘ５", "torch.Size([6, 5])", '"6x5"', "6.0x5", [6, 5], (6.0, "5"), np.array([6, 5])],
    ],
    ids=str,
)
def test_sizes(size):
    assert LayerSpec.parse({"Input": size}).input == (6, 5)


@pytest.mark.parametrize(
    "size", ["6x", "x5", "6.5", "1,000", "-6", "0x5", "1x2x3x4", "6px", True, [[6]], [], 10**9 + 1]
)
def test_what_is_no_size(size):
    with pytest.raises(InputError) as refusal:
        LayerSpec.parse({"input": size})
    assert refusal.value.where == ("input",)


@pytest.mark.parametrize(
    ("spellings", "padding"),
    [
        ([1, "1", " 1 ", "(1,)", "1:1", [1]], ((1, 1),)),
        (["0x2", "0,2", "(0, 2)", [0, 2]], ((0, 0), (2, 2))),
        (["0:1", "[[0, 1]]", "0 : 1", [[0, 1]]], ((0, 1),)),
        (
            ["0:1x2", "(0,1)x2", "((0, 1), (2, 2))", "(0,1),(2,2)", "[0,1] x [2,2]", [[0, 1], 2]],
            ((0, 1), (2, 2)),
        ),
        (["SAME", "'same'", "SAME_UPPER"], "same"),
        (["Same Lower", "same-lower"], "same_lower"),
    ],
)
def test_paddings(spellings, padding):
    assert {LayerSpec.parse({"padding": text}).padding for text in spellings} == {padding}


def test_names_ignore_case_and_empty_fields_are_absent():
    plan = planned(**{"OP": "Max-Pool", "input": 5, "kernel": 2, "Ceil_Mode": "TRUE", "w": " "})
    assert (plan.op, plan.output) == ("max_pool", (3,))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"strde": 2}, "Did you mean stride"),
        ({"KERNEL": 2}, "given twice"),
        ({"ceil_mode": False}, "no use for ceil_mode"),
        ({"x": "1 2 3"}, "x is 3, but this layer needs 1 × 5"),
        ({"w": "1 2"}, "w is 2, but this layer needs 3"),
        ({"bias": "1 2"}, "bias is 2"),
        ({"bias": "true      5"}, "not a finite number"),
    ],
)
def test_a_slip_never_answers_another_question(fields, message):
    with pytest.raises(InputError, match=message):
        planned(input=5, kernel=3, **fields)


@pytest.mark.parametrize(
    ("x", "w", "fields", "x_shape", "w_shape"),
    [
        ((5,), (3,), {}, (1, 5), (1, 1, 3)),
        ((5, 1), (3, 1), {"input": 5}, (1, 5), (1, 1, 3)),
        ((5, 4), (3, 2), {}, (1, 5, 4), (1, 1, 3, 2)),
        ((5, 4), (3,), {}, (1, 5, 4), (1, 1, 1, 3)),
        ((2, 5), (2, 3), {"in_channels": 2}, (2, 5), (1, 2, 3)),
        ((5, 4), (6, 3, 3), {}, (1, 5, 4), (6, 1, 3, 3)),
        ((5, 4), (6, 3, 3), {"op": "conv_transpose"}, (1, 5, 4), (1, 6, 3, 3)),
        ((3, 5, 4), (2, 2), {}, (3, 5, 4), (1, 3, 2, 2)),
        ((3, 5, 4), (3, 1, 2), {"input": "5x4"}, (3, 5, 4), (1, 3, 1, 2)),
        ((3, 5, 4), (3, 2, 2), {"input": "5x4", "groups": 3}, (3, 5, 4), (3, 1, 2, 2)),
        ((3, 5, 4), (2, 2, 2), {}, (1, 3, 5, 4), (1, 1, 2, 2, 2)),
        ((1, 5, 4), (1, 2, 2), {}, (1, 5, 4), (1, 1, 2, 2)),
        ((1, 3, 5, 4), (6, 3, 2, 2), {}, (3, 5, 4), (6, 3, 2, 2)),
        ((3, 5, 4), None, {"kernel": 2}, (3, 5, 4), (1, 3, 2, 2)),
        ((3, 5, 4), None, {"kernel": "2x2x2"}, (1, 3, 5, 4), (1, 1, 2, 2, 2)),
        ((3, 5, 4), None, {"kernel": 2, "in_channels": 1}, (1, 3, 5, 4), (1, 1, 2, 2, 2)),
        ((1, 5), None, {"kernel": 1, "padding": "0x1"}, (1, 1, 5), (1, 1, 1, 1)),
    ],
)
def test_rank_and_channels_follow_from_the_values(x, w, fields, x_shape, w_shape):
    numbers = computed(x=np.ones(x), w=w and np.ones(w), **fields)
    assert (numbers.x.shape, numbers.w.shape) == (x_shape, w_shape)


def test_values_sent_back_mean_the_same_layer():
    rng = Random(0)
    for _ in range(400):
        layer = random_layer(rng)
        first = computed(**layer)
        implied = {"input", "in_channels", "out_channels"}
        if first.plan.weighted:
            implied.add("kernel")
        elif first.plan.rank == 1:  # channels × length is also how a matrix looks
            implied.remove("in_channels")
        rest = {
            name: value[:1] if name != "padding" and len(set(value)) == 1 else value
            for name, value in layer.items()
            if isinstance(value, list) and name not in implied
        }
        rest = {name: layer[name] for name in layer.keys() - implied} | rest
        values = {"x": first.x.tolist(), "w": None if first.w is None else first.w.tolist()}
        assert planned(**rest, **values) == first.plan, layer


def test_a_query_reads_back_as_the_same_request():
    rng = Random(1)
    for _ in range(200):
        layer = with_values(rng, random_layer(rng))
        layer["x"] = np.multiply(layer["x"], rng.choice([1, 0.1, 1 / 3, 1e-30, 1e16])).squeeze()
        spec = LayerSpec.parse(layer)
        again = LayerSpec.parse(spec.as_query())
        assert again.model_fields_set == spec.model_fields_set
        for name, value in spec:
            assert np.array_equal(getattr(again, name), value), name


def test_a_query_keeps_the_sizes_that_give_the_rank():
    spec = LayerSpec.parse({"x": np.ones((3, 3, 3)), "kernel": [2, 2, 2]})
    assert resolve(LayerSpec.parse(spec.as_query())).output == (2, 2, 2)


@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("Sobel", [[1, 0, -1], [2, 0, -2], [1, 0, -1]]),
        ("edges", [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]),
        ("sharpen", [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
        ("identity", [[0, 0, 0], [0, 1, 0], [0, 0, 0]]),
        ("blur", [[1 / 9] * 3] * 3),
    ],
)
def test_named_kernels(name, kernel):
    assert computed(input="5x5", w=name).w.tolist() == [[kernel]]
