"""Pasted Keras code. test_keras_live.py checks the same figures against Keras itself."""

import re
from random import Random

import pytest

from keras_models import IMPORTS, MODELS, SUBCLASSED, UNET, chain
from kernelwalk import InputError, Network


@pytest.mark.parametrize("imports", [IMPORTS, ""], ids=["imports", "bare"])
@pytest.mark.parametrize("name", MODELS)
def test_parameters_and_shape(name, imports):
    source, parameters, shape = MODELS[name]
    network = Network(source=imports + source)
    assert (network.problem, network.parameters) == (None, parameters)
    assert [1, *shape] in [row.shape for row in network.layers[-2:]]


def test_fields_run_through_functions_and_own_layers():
    network = Network(source=SUBCLASSED, input="21x21x3")
    convs = [row for row in network.layers if row.op == "conv"]
    assert [row.receptive_field[0] for row in convs] == [3, 7, 11, 15, 19]
    assert (convs[0].name, convs[0].line) == ("stem", 29)
    assert convs[1].name == "blocks.block_2.convs.0"


def test_rows_have_their_name_or_their_kind_and_number():
    layers = "SeparableConv2D(2, 3, name='light'), GlobalMaxPool2D(), Dense(2, activation='relu')"
    names = [row.name for row in Network(source=chain((8, 8, 1), layers)).layers]
    assert names == ["light", "separableconv2d_2", "globalmaxpool2d_3", "flatten_4", "dense_5"]


def test_a_join_that_does_not_fit_is_a_problem_with_its_line():
    problem = Network(source=UNET, input="18x20").problem
    assert (problem.line, problem.inputs) == (14, [[16, 20], [20, 20]])


def test_code_that_reads_a_size_is_built_again_for_another_input():
    source = """
x = image = Input((None, None, 1))
while x.shape[1] > 4:
    x = Conv2D(1, 2, strides=2)(x)
model = Model(image, x)
"""
    assert [len(Network(source=source, input=size).layers) for size in (8, 64)] == [1, 4]


def test_a_kernel_that_is_too_large_gets_an_edit():
    source = "Sequential([\n  Conv2D(2, 3, input_shape=(6, 6, 1)),\n  Conv2D(2, 5),\n])"
    edit = Network(source=source).problem.edit
    assert (edit.line, edit.text) == (3, "  Conv2D(2, 4),")


def test_a_setting_that_the_code_changes_later_is_followed_or_refused():
    source = "model = Sequential([Input((8, 8, 1)), conv := Conv2D(2, 3, strides=2)])\n"
    assert Network(source=source + "conv.strides = (1, 1)").layers[0].shape == [1, 6, 6, 2]
    with pytest.raises(InputError, match=r"^Line 2:"):
        Network(source=source + "conv.dilation_rate = args.rate")


def test_a_constant_has_the_shape_that_it_is_given():
    source = """
class Shift(Layer):
    def __init__(self):
        super().__init__()
        self.bias = tf.Variable(tf.constant(0.1, shape=[4]))
    def call(self, x):
        return x + self.bias
model = Sequential([Input((8, 8, 4)), Shift()])
"""
    assert Network(source=source).parameters == 4


@pytest.mark.parametrize(("take", "shape"), [("ops.take", [2]), ("tf.gather", [2, 8, 8, 4])])
def test_each_package_has_its_own_default_axis(take, shape):
    source = chain((8, 8, 4), f"Lambda(lambda x: {take}(x, [0, 0]))")
    assert Network(source=source).layers[-1].shape == shape


def test_only_the_plain_relu_is_called_so():
    layers = "ReLU(), ReLU(6), ReLU(1), Lambda(lambda x: keras.activations.relu(x, 0.1))"
    labels = [row.label.replace("_", " ") for row in Network(source=chain((8, 1), layers)).layers]
    assert labels == ["relu", "relu6", "clipped relu", "leaky relu"]
    assert Network(source=chain((8, 1), "ReLU(args.cap)")).layers[0].shape == [1, 8, 1]


NOTEBOOK = """
%matplotlib inline
import tensorflow as tf
from tensorflow.keras import datasets, layers, models
(images, labels), _ = datasets.cifar10.load_data()
model = models.Sequential()
model.add(layers.Conv2D(8, (3, 3), activation=tf.nn.relu, input_shape=(32, 32, 3),
                        kernel_regularizer=tf.keras.regularizers.l2(0.01)))
assert model.output_shape == (None, 30, 30, 8)
model.add(layers.Lambda(lambda x: tf.nn.depth_to_space(x, 2)))
model.add(layers.Flatten())
model.add(layers.Dense(10))
model.summary()
model.compile(optimizer="adam", loss=tf.keras.losses.Hinge())
history = model.fit(images / 255, labels, epochs=10)
plt.plot(history.history["accuracy"])
"""


def test_a_notebook():
    network = Network(source=NOTEBOOK)
    assert network.layers[1].shape == [1, 60, 60, 2]
    assert network.parameters == (27 * 8 + 8) + (7200 * 10 + 10)


def test_the_default_data_format_is_followed():
    source = "keras.backend.set_image_data_format('channels_first')\n"
    network = Network(source=source + chain((3, 8, 9), "Conv2D(4, 3)"))
    assert (network.input, network.layers[0].shape) == ((8, 9), [1, 4, 6, 7])


@pytest.mark.parametrize("given", [{"input": "8x8x3"}, {"input": 8, "in_channels": 3}])
def test_a_model_without_an_input_needs_its_channels(given):
    source = "Sequential([Conv2D(2, 3)])"
    assert Network(source=source, **given).parameters == 56
    with pytest.raises(InputError, match="in_channels=3"):
        Network(source=source, input="8x8")


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ("Conv2D(2, 3), Reshape((72,))", "it gets 32 values, but the shape 1 × 72 holds 72"),
        ("Conv1D(2, 3)", "1-D maps"),
        ("Conv2D(6, 3), GroupNormalization(4)", "4 groups do not divide 6"),
        ("(twice := Conv2D(2, 1)), twice", "declared for 1 channels, but gets 2"),
    ],
)
def test_where_keras_raises_there_is_a_problem(layers, words):
    assert words in Network(source=chain((6, 6, 1), layers)).problem.message


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ("\nConv2D(2)", "Line 2: .*kernel_size"),
        ("\nConv2D(2, 3, stride=2)", "Line 2: .*stride"),
        ("\nConv2D(2.5, 3)", "Line 2: Conv2D: filters takes a whole number"),
        ("\nConv2D(width, 3)", "Line 2: .*width"),
        ("\nConv2D(2, 3, activation='rule')", "Line 2: .*no activation"),
        ("\nLambda(mystery)", "Line 2: .*mystery"),
        ("\nkeras.applications.VGG16()", "Line 2: .*applications"),
    ],
)
def test_refusals(layers, words):
    with pytest.raises(InputError, match=words):
        Network(source=chain((6, 6, 1), layers))


SCRAPS = [
    *("0", "-1", "None", "True", "2.5", "'x'", "()", "(1, 2, 3, 4)", "[]", "{}", "10**9", "x"),
    *("10**30", "Input((2,))", "Dense(1)", "model", "layers", "(None, 3)", "[[1]]", "lambda y: y"),
]


def test_damaged_code_gets_an_answer_or_a_refusal():
    random, outcomes = Random(0), set()
    for _ in range(500):
        source = random.choice(list(MODELS.values()))[0]
        start, end = random.choice(list(re.finditer(r"\b\d+\b|\b[xy]\b|'\w+'", source))).span()
        try:
            network = Network(source=source[:start] + random.choice(SCRAPS) + source[end:])
            outcomes.add("problem" if network.problem else "answer")
        except InputError:
            outcomes.add("refusal")
    assert outcomes == {"answer", "problem", "refusal"}
