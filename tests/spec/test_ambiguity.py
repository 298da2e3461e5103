"""What has two readings is refused in an answer, and keeps its stored meaning in a figure."""

import numpy as np
import pytest

from kernelwalk import InputError, Layer
from kernelwalk.figures.subjects import parse_figure
from kernelwalk.porting.solve import SolveSpec, solve
from kernelwalk.spec.ambiguity import ambiguity, as_drawn, channels_reading
from kernelwalk.spec.resolve import resolve

COMMAS = "0,5\n1,5\n-2,25\n"
PANDAS = "0,1,2\r\n7,8,9\r\n4,5,6\r\n"


@pytest.mark.parametrize(
    ("shape", "axes", "channels"),
    [
        ("32x32x3", "32x32", "3"),
        ("3×224×224", "224x224", "3"),
        ((1, 28, 28), "28x28", "1"),
        ("480, 640, 4", "480x640", "4"),
        ("3x480x640", "480x640", "3"),
        ("7x7x512", "7x7", "512"),
        ("512x7x7", "7x7", "512"),
        ("3x3x64", "3x3", "64"),
        ("5x5x5", "5x5", "5"),
        ("60x80x16", "60x80", "16"),
    ],
)
def test_three_sizes_as_a_picture(shape, axes, channels):
    assert channels_reading(shape) == {"input": axes, "in_channels": channels}


@pytest.mark.parametrize("shape", ["32x32", "3", "a x b x c", "1x3x8x8"])
def test_only_three_sizes_have_that_reading(shape):
    assert channels_reading(shape) is None


@pytest.mark.parametrize("shape", ["32x32x3", (3, 32, 32)])
def test_a_pictures_shape_is_refused_with_both_readings(shape):
    with pytest.raises(InputError, match=r"input=32x32&in_channels=3.*kernel=3x3x3") as refusal:
        Layer(input=shape, kernel=3)
    assert Layer(kernel=3, **refusal.value.fix).output == (30, 30)
    assert resolve(parse_figure({"input": shape, "kernel": 3})).rank == 3
    assert sorted(Layer(**as_drawn({"input": shape, "kernel": 3})).output) == [1, 30, 30]


@pytest.mark.parametrize(
    "fields",
    [
        {"kernel": "3x3x3"},
        {"stride": (1, 1, 1)},
        {"padding": "0x0:0x0"},
        {"in_channels": 1},
        {"x": "ones"},
        {"input": "3x4x8"},
        {"input": "5x8x8"},
        {"input": "8x3x8"},
        {"w": [[[[[1] * 3] * 3] * 3]]},
    ],
)
def test_any_sign_of_a_volume_settles_it(fields):
    layer = Layer(**{"input": "3x8x8", "kernel": 3} | fields)
    assert len(layer.output) == 3
    assert layer.twin().twin().output == eval(repr(layer)).output == layer.output


def test_solutions_for_a_volume_are_not_ambiguous():
    solutions = solve(SolveSpec.parse({"input": "4x8x8", "output": "2x4x4"})).solutions
    assert {Layer(**fields).output for fields in solutions} == {(2, 4, 4)}


@pytest.mark.parametrize(
    "route", ["shape", "values", "frames", "gradients", "matrix", "code", "compare"]
)
def test_every_answer_in_numbers_refuses(client, route):
    for fields in ({"input": "8x8x3", "kernel": 3}, {"x": COMMAS, "kernel": 1}):
        response = client.post(f"/api/v1/{route}", json=fields)
        assert "ambiguous" in response.json()["detail"][0]["msg"]
        assert client.post("/api/v1/figure.svg", json=fields | {"step": 0}).status_code == 200


@pytest.mark.parametrize(
    ("text", "drawn", "other"),
    [
        (COMMAS, [[0, 5], [1, 5], [-2, 25]], [0.5, 1.5, -2.25]),
        ("Wert\n0,5\n0,25", [[0, 5], [0, 25]], [0.5, 0.25]),
        (PANDAS, [[0, 1, 2], [7, 8, 9], [4, 5, 6]], [[7, 8, 9], [4, 5, 6]]),
        ("0;1\n0.5;1.0", [[0, 1], [0.5, 1]], [0.5, 1]),
        ("0\n0.5\n1.0", [0, 0.5, 1], [0.5, 1]),
    ],
)
def test_a_table_with_two_readings(text, drawn, other):
    def x(**fields):
        return Layer(kernel=1, **fields).x.squeeze().tolist()

    with pytest.raises(InputError, match=r"ambiguous.*input=.*input=") as refusal:
        x(x=text)
    assert x(**refusal.value.fix) == x(**ambiguity({"x": text}).other.changes) == other
    assert x(**as_drawn({"x": text})) == parse_figure({"x": text}).x.squeeze().tolist() == drawn
    for reading in (drawn, other):
        assert x(x=text, input=np.shape(reading)) == reading


def test_a_column_with_whole_numbers_among_its_decimals():
    with pytest.raises(InputError, match="input=3"):
        Layer(x="0,5\n1\n1,05", kernel=1)
    assert Layer(x="0,5\n1\n1,05", kernel=1, input=3).x.tolist() == [[0.5, 1, 1.05]]


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n3,4",
        "0,1\n1,0",
        "0,1,2\n3,4,5\n6,7,8",
        "a,b\n1,2\n3,4\n5,6",
        "1,-1\n2,2\n3,3",
        "0\n1\n2",
        "0 1\n5 5\n6 6",
        ",0,1\n0,5,6\n1,7,8",
    ],
)
def test_ordinary_tables_have_one_reading(text):
    assert ambiguity({"x": text}) is None
    assert Layer(x=text, kernel=1).x.size > 2
