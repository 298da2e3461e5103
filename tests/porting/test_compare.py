from random import Random

import numpy as np
import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.porting.compare import compare
from kernelwalk.spec.layer import LayerSpec
from layers import computed, random_layer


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
    assert "other cells" in answer.summary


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


def test_same_means_the_same_values():
    rng, verdicts = Random(0), set()
    for seed in range(200):
        layer = random_layer(rng, ranks=(1, 1, 2))
        shapes, noise = computed(**layer).plan, np.random.default_rng(seed)
        values = {"x": noise.normal(size=shapes.x_shape)}
        if shapes.weighted:
            values["w"] = noise.normal(size=shapes.w_shape)
        y = computed(**layer, **values).y
        for row in compared(**layer).frameworks:
            for reading in filter(None, (row.reading, row.equivalent)):
                verdicts.add(reading.same)
                if reading.same:
                    np.testing.assert_allclose(computed(**reading.fields, **values).y, y, atol=1e-9)
    assert verdicts == {True, False}
