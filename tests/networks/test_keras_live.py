"""Live Keras models, against what Keras says of them."""

import os
from math import prod

import numpy as np
import pytest

from keras_models import IMPORTS, MODELS, SUBCLASSED, UNET, chain
from kernelwalk import InputError, Network

os.environ.setdefault("KERAS_BACKEND", "torch")
keras = pytest.importorskip("keras")
pytestmark = pytest.mark.filterwarnings("ignore")


def built(source):
    names = {}
    exec(IMPORTS + source, names)
    return names["model"]


def fingerprint(model):
    return [
        (layer.built, len(layer._inbound_nodes), len(layer._outbound_nodes), sorted(vars(layer)))
        for layer in model._flatten_layers()
    ], [variable.numpy().tolist() for variable in model.variables]


def convolutions(network):
    rows = [row for row in network.layers if row.op.startswith("conv")]
    return [(row.shape, row.receptive_field, row.multiply_adds) for row in rows]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_read_and_left_as_it_was(name):
    source, parameters, shape = MODELS[name]
    model = built(source)
    assert sum(prod(w.shape) for w in model.trainable_weights) == parameters
    assert name == "subclassed" or model.outputs[0].shape[1:] == shape
    before, network = fingerprint(model), Network(model=model)
    assert fingerprint(model) == before
    assert network.problem is None
    assert network.parameters == sum(row.parameters for row in network.layers) == parameters
    assert [1, *shape] in [row.shape for row in network.layers[-2:]]
    assert convolutions(network) == convolutions(Network(source=source))


def test_a_model_that_is_not_built_stays_so():
    model = built(SUBCLASSED)
    before, network = fingerprint(model), Network(model=model, input="11x11x3")
    assert (fingerprint(model), model.weights) == (before, [])
    assert network.parameters == MODELS["subclassed"][1]
    with pytest.raises(InputError, match="in_channels"):
        Network(model=model, input=11)


def test_the_field_is_what_a_change_of_the_input_reaches():
    layers = "Conv1D(1, 3, 2), Conv1D(1, 3, dilation_rate=2), AveragePooling1D(2), Conv1D(1, 2)"
    model = built(chain((40, 1), layers))
    model.set_weights([np.ones(w.shape) * (w.ndim > 1) for w in model.weights])
    reached = np.flatnonzero(model.predict(np.eye(40)[..., None], verbose=0)[:, 0, 0])
    assert Network(model=model).layers[-1].receptive_field == [reached[-1] - reached[0] + 1]


def test_another_size():
    assert Network(model=built(UNET), input=64).layers[-1].shape == [1, 64, 64, 2]
    dense = built(chain((6, 6, 1), "Conv2D(2, 3), Flatten(), Dense(1)"))
    problem = Network(model=dense, input=8).problem
    assert ("32 features, but gets 72" in problem.message, problem.inputs) == (True, [[6, 6]])


def test_code_of_the_back_end_keeps_the_shapes_and_hides_the_fields():
    class Raw(keras.Model):
        def __init__(self):
            super().__init__()
            self.first, self.second = keras.layers.Conv2D(2, 3), keras.layers.Conv2D(4, 3)

        def call(self, x):
            halved = keras.ops.convert_to_numpy(self.first(x))[:, ::2, ::2]
            return self.second(keras.ops.convert_to_tensor(halved))

    network = Network(model=Raw(), input="12x12x1")
    assert [(row.op, row.output, row.receptive_field) for row in network.layers] == [
        ("conv", [10, 10], [3, 3]),
        ("unknown", [5, 5], None),
        ("conv", [3, 3], None),
    ]
    assert network.parameters == 20 + 76


def test_layers_and_functions_that_the_tables_lack():
    source = """
x = Input((4, 6))
model = Model(x, ops.diff(EinsumDense("abc,cd->abd", (None, 5), bias_axes="d")(x), axis=1))
"""
    network = Network(model=built(source))
    assert (network.parameters, network.multiply_adds) == (35, 4 * 6 * 5)
    assert (network.layers[-1].op, network.layers[-1].shape) == ("unknown", [1, 3, 5])
