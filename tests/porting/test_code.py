"""Generated code, and the Keras and ONNX rules, against what the real frameworks answered.

scripts/check_frameworks.py records the data files, and only code that ran and agreed.
"""

import ast
import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.porting.code import code_for
from kernelwalk.spec.layer import LayerSpec
from layers import computed, random_layer, with_values


def recorded(name):
    lines = Path(__file__).with_name(f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def code(**fields):
    return code_for(LayerSpec.parse(fields))


@pytest.mark.parametrize("case", recorded("code"))
def test_code_is_what_ran_in_the_frameworks(case):
    assert code(**case["layer"]).model_dump() == case["code"]


@pytest.mark.parametrize("case", recorded("keras") + recorded("onnx"))
def test_rules_give_what_the_framework_gave(case):
    if case["y"] is None:
        with pytest.raises(InputError):
            computed(**case["layer"])
    else:
        np.testing.assert_allclose(computed(**case["layer"]).y, case["y"], atol=1e-4)


def test_the_common_case_is_one_call():
    text = code(input="6x6", kernel=3, stride=2, padding=1).pytorch
    assert ast.unparse(ast.parse(text)).splitlines() == [
        "from torch import nn",
        "layer = nn.Conv2d(1, 1, kernel_size=3, stride=2, padding=1, bias=False)",
    ]


def test_all_code_is_narrow_python():
    rng = Random(1)
    for _ in range(300):
        for text in code(**with_values(rng, random_layer(rng))).model_dump().values():
            ast.parse(text)
            assert max(map(len, text.splitlines())) <= 52, text


def test_what_cannot_be_done_is_a_comment():
    text = code(op="adaptive_max_pool", input=7, output_size=3).onnx
    assert all(line.startswith("#") for line in text.splitlines())
    assert "no adaptive pool" in text


def test_weights_need_no_input_and_are_reversed_under_flip():
    assert "[[[3, 2, 1]]]" in code(input=10**9, w="1,2,3", flip=True).pytorch


def test_too_many_weights_are_left_out():
    text = code(input="9x9", w="sobel", in_channels=10**6, out_channels=10**6).keras
    assert "too many" in text
