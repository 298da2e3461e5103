"""Bad input gets an InputError, and the fix that it offers works."""

import tracemalloc
from contextlib import suppress
from random import Random

import numpy as np
import pytest

from kernelwalk.core import matrix
from kernelwalk.core.derivation import derivation
from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import notes
from kernelwalk.core.padded import pad_axes
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.tensors import with_dy
from layers import computed, planned, random_layer

FRAGMENTS = [
    *"0112359  ,,;;\t\n\n.-+/ex×:=[[]](){}|&\"'#%$\\\x00\ud800−½²٣",
    *["\\\\", "\\frac", "\\begin{matrix}", "\\end{matrix}", "array(", "tensor(", ", dtype=a"],
    *["Column 1\n", "1.0e+03 *\n", "A(:,:,1) =", "title\n", "nan", "same", "1e308", "[,1]"],
]
ODD_VALUES = [
    *[None, True, 0, -1, 1, 2, 3, 7, 10**9, 10**5000, 1.5, 1e308, float("nan"), float("inf")],
    *["9" * 5000, "\ud800", "same", "full", "sobel", "sample", "reflect", "keras", "onnx", b"1"],
    *[[], [[]], {}, {"a": 1}, [None], [True, 1], [1, [2]], [[1, 2], [3, 4]], [10**5000], [1e308]],
    *[np.ones((2, 2)), np.array(3), np.array([]), np.array(["a"]), [np.ones(2), 1], 1j],
]


def refusal(**fields):
    try:
        planned(**fields)
    except InputError as error:
        return error
    return None


def test_any_text_is_read_or_refused():
    rng, read = Random(0), 0
    for _ in range(4000):
        text = "".join(rng.choices(FRAGMENTS, k=rng.randint(1, 10)))
        for field in ("x", "padding", "kernel"):
            try:
                LayerSpec.parse({field: text})
                read += 1
            except InputError as error:
                error.message.encode()
    assert 100 < read < 3000


def test_any_fields_are_answered_or_refused():
    rng, answered = Random(0), 0
    for _ in range(5000):
        layer = random_layer(rng)
        for name in rng.sample([*LayerSpec.model_fields, "\ud800"], rng.randint(1, 2)):
            layer[name] = rng.choice(ODD_VALUES)
        try:
            numbers = with_dy(computed(**layer), None)
        except InputError as error:
            f"{error.where} {error.message} {error.fix}".encode()
            continue
        plan, answered = numbers.plan, answered + 1
        assert (numbers.y.shape, numbers.dx.shape) == (plan.y_shape, plan.x_shape)
        assert derivation(plan)
        assert all(notes(plan))
        with suppress(InputError):
            assert matrix.sparse(numbers).shape == (numbers.y.size, numbers.x.size)
            assert len(matrix.patches(numbers)) == numbers.y[0].size
            assert len(pad_axes(plan)) == plan.rank
    assert answered > 100


@pytest.mark.parametrize(
    "fields",
    [
        {"input": "5x5", "kernel": 3, "padding": 10**9},
        {"input": 1, "kernel": 1, "in_channels": 10**6, "out_channels": 10**6},
        {"input": "5x5x5", "kernel": 10**9, "padding": "same", "w": "sobel"},
        {"input": "5x5", "w": "1 2; 3 4", "in_channels": 10**4, "out_channels": 10**4},
        {"input": 10**6, "kernel": 10**5},
        {"input": 1, "kernel": 16, "stride": 1000, "padding": 10**9, "padding_mode": "reflect"},
        {"op": "conv_transpose", "input": "5x5", "kernel": 3, "stride": 10**9},
        {"op": "max_pool", "input": "5x5", "kernel": 10**9, "padding": "same"},
        {"op": "adaptive_max_pool", "input": "1000000x1", "output_size": "1x1000000"},
        {"x": [[0] * 10**4] * 10**4, "kernel": 1},
        {"x": np.broadcast_to(0.0, (10**5, 10**5)), "kernel": 1},
    ],
)
def test_products_of_innocent_fields_are_refused_before_allocation(fields):
    planned(input=1, kernel=1)  # the model's validator is built on first use
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="past the limit"):
            computed(**fields)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("unit", ["1\n", "1;", "[1]", "1 " * 5])
def test_too_much_pasted_text_is_refused(unit):
    with pytest.raises(InputError, match="past the limit"):
        LayerSpec.parse({"x": unit * 60_000})


def test_windows_far_apart_cost_no_more_than_close_ones():
    far = computed(x="1 2 3", w="5 7", stride=10**9, padding=10**9, padding_mode="replicate")
    assert far.y.tolist() == [[12, 19, 36]]


def awkward_layer(rng, ranks):
    layer = random_layer(rng, ranks=ranks)
    layer["framework"] = rng.choice([None, None, "pytorch", "keras", "onnx"])
    names = ["kernel", "dilation", "padding", "groups", "output_padding", "output_size"]
    for name in rng.sample(names, 2):
        if name in layer or layer["op"] == "conv_transpose":
            sizes = [rng.randint(-1, 12) for _ in layer["input"]]
            layer[name] = sizes[0] if name == "groups" else sizes
    return layer


def test_following_the_fixes_ends_in_a_layer():
    rng = Random(0)
    for _ in range(2000):
        layer, seen = awkward_layer(rng, [1, 2, 3]), []
        while error := refusal(**layer):
            assert error.fix, error
            assert error.message not in seen, (layer, seen)
            assert len(seen) < 10
            seen.append(error.message)
            layer |= error.fix


def test_a_fix_is_the_nearest_value_that_works():
    rng, fields = Random(0), set()
    for _ in range(3000):
        layer = awkward_layer(rng, [1])
        if not (error := refusal(**layer)) or refusal(**layer | error.fix):
            continue
        ((name, fix),) = error.fix.items()
        given = layer.get(name)
        given = given[0] if isinstance(given, list) else given
        if type(given) is int and fix.isdigit():
            distance = abs(given - int(fix))
            nearer = range(given - distance + 1, given + distance)
            assert all(refusal(**layer | {name: value}) for value in nearer), (layer, fix)
            fields.add(name)
    assert fields == {"kernel", "dilation", "padding", "groups", "output_padding", "output_size"}


@pytest.mark.parametrize(
    ("fields", "fix"),
    [
        ({"input": "5x9", "kernel": 7}, {"kernel": "5x7"}),
        ({"input": "5x5", "kernel": 3, "padding": "-1x2"}, {"padding": "0x2"}),
        ({"op": "conv_transpose", "input": 2, "kernel": 3, "padding": "0:9"}, {"padding": "0:3"}),
        (
            {"input": 5, "kernel": 3, "in_channels": 6, "out_channels": 6, "groups": 4},
            {"groups": "3"},
        ),
    ],
)
def test_a_fix_changes_only_what_it_must(fields, fix):
    assert refusal(**fields).fix == fix
