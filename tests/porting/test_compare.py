from collections import Counter
from random import Random

import numpy as np
import pytest

import reference
from kernelwalk.core.errors import InputError
from kernelwalk.porting.compare import compare
from kernelwalk.spec.layer import LayerSpec
from layers import computed, planned, random_layer


def compared(**fields):
    return compare(LayerSpec.parse(fields))


def test_same_shape_but_other_cells():
    answer = compared(input="6x6", kernel=3, stride=2, padding="same", framework="keras")
    pytorch, keras, onnx = answer.frameworks
    assert "stride 1" in pytorch.refusal
    assert pytorch.reading.changes == {"padding": "1"}
    assert pytorch.reading.output == keras.reading.output == [3, 3]
    assert (pytorch.reading.reads, keras.reading.reads) == ("−1…1 × −1…1", "0…2 × 0…2")
    assert [row.reading.same for row in (pytorch, keras, onnx)] == [False, True, True]
    assert pytorch.equivalent is None
    assert "other cells (its first window starts 1 cell before the input)" in answer.summary
    assert keras.reading.starts == "at the input's first cell"


def test_on_an_odd_input_they_agree():
    answer = compared(input="5x5", kernel=3, stride=2, padding="same")
    assert all(row.reading.same for row in answer.frameworks)


def test_a_different_default_comes_with_its_cure():
    onnx = compared(op="max_pool", input=6, kernel=2).frameworks[2]
    assert (onnx.refusal, onnx.reading.output) == (None, [5])
    assert onnx.equivalent.changes == {"stride": "2"}


def test_a_refused_layer_can_be_compared_but_an_impossible_one_cannot():
    refused = {"input": 6, "kernel": 3, "stride": 2, "padding": "same", "framework": "pytorch"}
    assert compared(**refused).frameworks[0].refusal
    with pytest.raises(InputError, match="kernel"):
        compared(input=2, kernel=3)


def agree(layer, spelling, noise):
    """By the nested loops, on random numbers. Several tries, since a max hides most of them."""
    plan = planned(**layer)
    if tuple(spelling.output) != plan.output:
        return False
    for _ in range(30):
        values = {"x": noise.normal(size=plan.x_shape)}
        if plan.weighted:
            values["w"] = noise.normal(size=plan.w_shape)
        ours = reference.values(layer | values)
        try:
            theirs = computed(**spelling.fields, **values).y
        except InputError:  # the weights do not even fit
            return False
        if not np.allclose(theirs, ours, equal_nan=True):
            return False
    return True


def test_the_verdict_on_the_values_is_true_either_way():
    rng, noise, verdicts = Random(0), np.random.default_rng(0), Counter()
    for _ in range(300):
        layer = random_layer(rng, ranks=(1, 1, 2))
        for row in compared(**layer).frameworks:
            for spelling in filter(None, (row.reading, row.equivalent)):
                assert spelling.same == agree(layer, spelling, noise), (layer, spelling.fields)
                verdicts[spelling.same, tuple(spelling.output) == planned(**layer).output] += 1
    assert min(verdicts[True, True], verdicts[False, True], verdicts[False, False]) > 20


def test_the_advice_belongs_to_the_verdict_beside_it():
    pool = {"op": "max_pool", "kernel": 3, "stride": 2, "padding": "same", "framework": "keras"}
    pytorch = compared(input="28x28", **pool).frameworks[0]
    assert pytorch.reading.same
    assert "ceil_mode=True, it gives the same values" in pytorch.refusal
    assert "padding=1" not in pytorch.refusal
    pytorch = compared(input="28x28", **pool | {"op": "conv"}).frameworks[0]
    assert "With padding=1, the size is the same, but the values change" in pytorch.refusal
    assert "0 before and 1 after" in pytorch.refusal
