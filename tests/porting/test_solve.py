import json
from random import Random
from urllib.parse import parse_qsl

import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.porting.solve import SolveSpec, solve, solve_like
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from layers import computed, planned, random_layer


def solved(**fields):
    return solve(SolveSpec.parse(fields))


def test_seven_to_fourteen():
    answer = solved(input=7, output=14)
    firsts = [
        (s["op"], s["kernel"], s["stride"], s["padding"], about.uneven_overlap)
        for s, about in zip(answer.solutions[:3], answer.about, strict=False)
    ]
    assert firsts == [
        ("conv_transpose", 2, 2, 0, False),
        ("conv_transpose", 4, 2, 1, False),
        ("conv_transpose", 3, 2, 1, True),
    ]


def test_getting_74_back_in_keras():
    answer = solved(input=36, output=74, kernel=3, stride=2, framework="keras")
    assert [layer["output_padding"] for layer in answer.solutions] == [1]


@pytest.mark.parametrize(
    ("size", "output"), [(10**9, 3), (1, 10**9), (10**9, 10**9 - 1), ("7x90x5", "14x45x5")]
)
def test_any_size_has_valid_solutions(size, output):
    answer = solved(input=size, output=output)
    wanted = tuple(map(int, str(output).split("x")))
    assert {planned(**layer).output for layer in answer.solutions} == {wanted}


def check_hidden_layer_is_matched(rng):
    """Hide some fields of a real layer: a solution exists, so one must be found."""
    layer = random_layer(rng) | {"framework": rng.choice((None, "pytorch", "keras", "onnx"))}
    try:
        output = planned(**layer).output
    except InputError:
        layer["framework"] = None
        output = planned(**layer).output
    # The search does not vary these, so they stay.
    kept = ("input", "dilation", "ceil_mode", "framework", "groups", "in_channels", "out_channels")
    given = {k: v for k, v in layer.items() if v is not None and (k in kept or rng.random() < 0.6)}
    answer = solved(**given, output=output)
    assert answer.solutions, (given, output)
    for solution, about in zip(answer.solutions, answer.about, strict=True):
        plan = planned(**json.loads(json.dumps(solution)))
        assert plan.output == output
        assert plan == planned(**solution | given) == planned(**dict(parse_qsl(about.query)))


def test_solutions_exist_work_and_keep_what_was_given():
    rng = Random(0)
    for _ in range(150):
        check_hidden_layer_is_matched(rng)


def test_no_solution_is_an_answer():
    answer = solved(op="conv", input=7, output=14, kernel=3, padding=0)
    assert answer.solutions == answer.about == []


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"output": "3x3"}, "output"),
        ({"op": "conv", "ceil_mode": True}, "ceil_mode"),
        ({"groups": 2, "in_channels": 3}, "groups"),
    ],
)
def test_bad_input(fields, where):
    with pytest.raises(InputError) as caught:
        solved(**{"input": 7, "output": 3} | fields)
    assert caught.value.where == (where,)


def test_solutions_for_a_layer_keep_its_channels_and_bias():
    fields = {"in_channels": 4, "out_channels": 6, "groups": 2, "bias": "1,2,3,4,5,6"}
    spec = LayerSpec.parse({"input": "8x8", "kernel": 3, **fields})
    about = solve_like(spec, resolve(spec), "4x4").about
    assert about
    for solution in about:
        linked = computed(**dict(parse_qsl(solution.query)))
        assert (linked.y.shape, linked.w.shape[:2]) in [((6, 4, 4), (6, 2)), ((6, 4, 4), (4, 3))]
        assert linked.bias.tolist() == [1, 2, 3, 4, 5, 6]
