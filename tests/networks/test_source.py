"""Pasted models. The shapes and totals are those that PyTorch and Keras give for them."""

from random import Random

import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.report import report
from kernelwalk.networks.spec import NetworkSpec

PYTORCH = """
import torch.nn as nn
width = 8
stem = nn.Sequential(nn.Conv2d(3, width * 2, 4, padding="same"), nn.BatchNorm2d(16), nn.ReLU(True))
model = nn.Sequential(
    stem,
    nn.ReflectionPad2d((1, 0, 2, 2)),
    nn.AvgPool2d(2),  # a comment
    nn.ConvTranspose2d(16, 4, 3, 2, 1, 1, 2, False),
    nn.Upsample(scale_factor=2),
    nn.Flatten(),
)
model.append(nn.Linear(4 * 28 * 20, 10))
print(model)
"""
PRINTED = """Sequential(
  (0): Sequential(
    (0): Conv2d(3, 16, kernel_size=(4, 4), stride=(1, 1), padding=same)
    (1): BatchNorm2d(16, eps=1e-05, momentum=0.1, affine=True, track_running_stats=True)
    (2): ReLU(inplace=True)
  )
  (1): ReflectionPad2d((1, 0, 2, 2))
  (2): AvgPool2d(kernel_size=2, stride=2, padding=0)
  (3): ConvTranspose2d(16, 4, kernel_size=(3, 3), stride=(2, 2), padding=(1, 1), \
output_padding=(1, 1), groups=2, bias=False)
  (4): Upsample(scale_factor=2.0, mode='nearest')
  (5): Flatten(start_dim=1, end_dim=-1)
  (6): Linear(in_features=2240, out_features=10, bias=True)
)"""
KERAS_LIST = """
model = keras.Sequential([
    keras.Input(shape=(28, 28, 3)),
    layers.Conv2D(8, (3, 3), activation="relu", kernel_initializer=initializers.HeNormal()),
    layers.MaxPooling2D(padding="same", pool_size=3),
    layers.SeparableConv2D(4, 3, depth_multiplier=2, name="light"),
    layers.ZeroPadding2D(((0, 1), (2, 2))),
    layers.GlobalAveragePooling2D(),
    layers.Dropout(0.5),
    layers.Dense(10, activation=keras.activations.softmax),
])
model.summary()
"""
KERAS_ADD = """
def generator():
    model = keras.Sequential()
    model.add(layers.Dense(7 * 7 * 16, use_bias=False, input_shape=(100,)))
    model.add(layers.BatchNormalization())
    model.add(layers.Reshape((7, 7, 16)))
    model.add(layers.Conv2DTranspose(1, (5, 5), strides=(2, 2), padding="same"))
    return model
"""


def pasted(source, **fields):
    return report(analyse(NetworkSpec.parse({"source": source, **fields})))


@pytest.mark.parametrize("source", [PYTORCH, PRINTED], ids=["code", "printed"])
def test_pytorch(source):
    answer = pasted(source, input="10x10")
    assert (answer.framework, answer.in_channels, answer.problem) == ("pytorch", 3, None)
    assert [row.output for row in answer.layers[3:7]] == [[14, 11], [7, 5], [14, 10], [28, 20]]
    assert answer.parameters == 23_514


def test_keras_list():
    answer = pasted(KERAS_LIST)
    assert (answer.framework, answer.input, answer.in_channels) == ("keras", [28, 28], 3)
    assert [row.output for row in answer.layers[:5]] == [[26, 26], [9, 9], [7, 7], [7, 7], [8, 11]]
    assert answer.parameters == 486


def test_keras_add_calls():
    answer = pasted(KERAS_ADD)
    assert (answer.layers[-1].output, answer.parameters) == ([14, 14], 80_369)


@pytest.mark.parametrize("source", [PYTORCH, KERAS_LIST, KERAS_ADD], ids=["pytorch", "list", "add"])
def test_pasted_source_survives_as_text(source):
    answer = pasted(source, input="10x10" if source is PYTORCH else None)
    fields = answer.model_dump(include={"input", "in_channels", "framework"})
    again = report(analyse(NetworkSpec.parse(fields | {"layers": answer.text})))
    numbers = {"name", "label", "out_channels", "parameters", "receptive_field", "jump"}
    assert [row.model_dump(include=numbers) for row in again.layers] == [
        row.model_dump(include=numbers) for row in answer.layers
    ]


def test_hidden_ceil_mode_is_noted_only_where_it_matters():
    def warned(source, size):
        return any("ceil_mode" in note for note in pasted(source, input=size).notes)

    assert warned(PRINTED, "10x10")
    assert not warned(PRINTED, "10x11")
    assert not warned(PYTORCH, "10x10")


def test_a_wrong_declaration_is_a_problem():
    source = "nn.Sequential(nn.Conv2d(1, 4, 3), nn.Conv2d(8, 8, 3))"
    assert "declared for 8 channels, but gets 4" in pasted(source, input="9x9").problem.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("nn.Sequential(\n nn.ReLU(),\n nn.Mystery(2))", "Line 3: “torch.nn.Mystery”"),
        ("Sequential([Input((8, 8, 1)),\n Conv2D(1, 3),\n Mystery(2)])", "Line 3: “Mystery”"),
        ("Net(\n  (fc): Linear(4, 2)\n  (conv): Conv2d(1, 1, 3)\n)", "Line 1: “Net” is not a Seq"),
        ("Sequential(\n  (0): Block(\n    (a): ReLU()\n  )\n)", "Line 2: “Block” is not a Seq"),
        ("class Net(nn.Module):\n  pass", "Net has no forward"),
        ("a = nn.Conv2d(1, 1, 3)\nb = nn.ReLU()", "Line 2: .* order"),
        ("m = nn.Sequential()\nfor n in widths:\n  m.append(nn.ReLU())", "Line 2: .*“widths”"),
        ("nn.Sequential(nn.Conv2d(1, n, 3))", "“n” has no value"),
        ("nn.Conv2d(1, 1, 9**9**9)", "Line 1: .* limit"),
        ("nn.Conv2d(1, 1, 3, strides=2)", "no argument “strides”"),
        ("\nnn.Conv2d(1, 1, 3, 2, 'same')", "Line 2: PyTorch allows"),
        ("nn.Conv1d(1, 1, 3)", "1-D"),
        ("nn.Sequential(", "not Python"),
        pytest.param("(" * 5000 + ")" * 5000, "not Python|too deeply", id="brackets"),
        pytest.param("x = " + "-" * 50_000 + "1", "not Python|too deeply", id="signs"),
        pytest.param("x = " + "1+" * 50_000 + "1", "too deeply", id="sums"),
        pytest.param("import a" + ".a" * 90_000, "too deeply", id="dots"),
        pytest.param("x = " + "9" * 5000, "not Python", id="digits"),
        pytest.param("a = ReLU()\n" + "a = Sequential(a, a)\n" * 60, "limit", id="doubling"),
    ],
)
def test_refusals(source, words):
    with pytest.raises(InputError, match=words):
        pasted(source, input="8x8")


def test_source_is_never_run(tmp_path):
    target = tmp_path / "written"
    with pytest.raises(InputError):
        pasted(f"nn.Conv2d(1, 1, open({str(target)!r}, 'w').write('abc'))", input="8x8")
    assert not target.exists()


SCRAPS = [
    *("0", "-1", "None", "True", "2.5", "1e999", "'x'", "()", "(1, 2, 3, 4)", "((1, 2), 3)", "[]"),
    *("10**9", "{}", "*a", "**a", "b''", "\0", "\ud800", "(", ")", ",", "\n", "same", "lambda: 0"),
]


def mutated(rng, source):
    for _ in range(rng.randint(1, 2)):
        digits = [n for n, character in enumerate(source) if character.isdigit()]
        start = rng.choice(digits) if rng.random() < 0.7 else rng.randrange(len(source))
        source = source[:start] + rng.choice(SCRAPS) + source[start + rng.choice((0, 1, 1, 4)) :]
    return source


def test_mangled_source_gives_an_answer_or_a_refusal():
    rng, outcomes = Random(0), set()
    for _ in range(1200):
        source = mutated(rng, rng.choice((PYTORCH, PRINTED, KERAS_LIST, KERAS_ADD)))
        try:
            outcomes.add(bool(pasted(source, input="10x10").model_dump_json()))
        except InputError as error:
            outcomes.add(not error.message)
    assert outcomes == {True, False}
