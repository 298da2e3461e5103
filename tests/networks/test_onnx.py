"""ONNX files. Shapes and fields are checked against ONNX's own reference evaluator."""

import gzip
import pickle
from base64 import b64encode, urlsafe_b64encode
from random import Random

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from kernelwalk import InputError, Network
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.spec import NetworkSpec
from onnx_models import ints, model, small_classifier

SCALES = "s = Constant<value = float[4] {1, 1, 1.5, 0.6}>()\n"
BRANCHES = """
    s = Shape<start = 3>(x)
    wide = Greater(s, limit)
    y = If(wide) <
        then_branch = a () => (z) { z = MaxPool<kernel_shape = [1, 3]>(x) },
        else_branch = b () => (z) { z = Relu(x) }
    >
"""
POOL = """
    <domain: "own", opset_import: ["": 18]>
    Pool <size> (a) => (b) { b = MaxPool<kernel_shape: ints = @size>(a) }
"""
MODELS = {
    "grouped": model("y = Conv<group = 2, dilations = [2, 1]>(x, w)", w=(6, 2, 3, 2)),
    "uneven": model("y = Conv<pads = [0, 1, 2, 3], strides = [2, 3]>(x, w)", w=(2, 4, 3, 3)),
    "same": model('y = Conv<auto_pad = "SAME_LOWER", strides = [3, 2]>(x, w)', w=(2, 4, 4, 4)),
    "transposed": model(
        "y = ConvTranspose<strides = [2, 3], pads = [1, 0, 0, 1], output_padding = [1, 2]>(x, w)",
        w=(4, 3, 3, 3),
    ),
    "ceil": model("y = AveragePool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1>(x)"),
    "pad": model(ints("p", 1, 2, 0, 3) + ints("a", 2, -1) + 'y = Pad<mode = "edge">(x, p, , a)'),
    "old pad": model("y = Pad<pads = [0, 0, 1, 2, 0, 0, 3, 4]>(x)", opset=9),
    "scales": model(SCALES + "y = Resize(x, , s)"),
    "sizes": model(ints("s", 5, 7) + 'y = Resize<axes = [2, 3], mode = "linear">(x, , , s)'),
    "blocks": model("a = DepthToSpace<blocksize = 2>(x) y = SpaceToDepth<blocksize = 4>(a)"),
    "slice": model(ints("a", -2) + ints("b", -99) + ints("d", 3) + "y = Slice(x, a, b, d, a)"),
    "old slice": model("y = Slice<starts = [1], ends = [-2], axes = [2]>(x)", opset=9),
    "split": model("a, b, y = Split<axis = 3, num_outputs = 3>(x)"),
    "sequence": model(
        "n = Constant<value_int = 1>() s = SplitToSequence<axis = 1>(x) y = SequenceAt(s, n)"
    ),
    "gather": model(ints("i", 2, 0, 3) + "y = Gather<axis = 1>(x, i)"),
    "reshape": model(ints("s", 0, -1, 5) + "a = Reshape(x, s) y = Transpose(a)"),
    "reduce": model(ints("a", 1) + "m = ReduceMean(x, a) s = Squeeze(m, a) y = Unsqueeze(s, a)"),
    "gate": model("g = GlobalMaxPool(x) m = Mul(x, g) y = Concat<axis = 1>(m, x)"),
    "products": model('a = MatMul(x, w) y = Einsum<equation = "nchw,ncvw->nhv">(a, a)', w=(10, 3)),
    "arithmetic": model(
        ints("k", 1, 2, -3, 3) + ints("one", 1, 1, 4, 1) + "s = Shape(x) d = Div(s, k) "
        "e = Add(d, one) c = ConstantOfShape(e) m = ReduceSum(x) y = Add(c, m)"
    ),
    "least size": model(
        ints("d", 1, 1, 1, 99) + "least = Constant<value_int = 2>() s = Shape(x) q = Div(s, d) "
        "e = Clip(q, least) c = ConstantOfShape(e) m = ReduceSum(x) y = Add(c, m)"
    ),
    "lstm": model("y = LSTM<hidden_size = 2>(x, w, r)", "1,1,3", w=(1, 8, 3), r=(1, 8, 2)),
    "branch": model(ints("limit", 9) + BRANCHES),
    "function": model("a = own.Pool<size = [2, 3]>(x) y = Relu(a)", functions=POOL),
}


def evaluate(proto, x):
    return ReferenceEvaluator(proto).run(None, {"x": x.astype("f")})[0]


@pytest.mark.parametrize("name", MODELS)
def test_shapes(name):
    proto = MODELS[name]
    x = np.ones([dim.dim_value for dim in proto.graph.input[0].type.tensor_type.shape.dim])
    analysis = analyse(NetworkSpec.parse({"model": proto}))
    assert analysis.graph.outputs[0].shape == evaluate(proto, x).shape
    assert "unknown" not in [node.op for node in analysis.nodes]


@pytest.mark.parametrize(
    "resize",
    [
        'mode = "linear"',
        'mode = "linear", coordinate_transformation_mode = "asymmetric"',
        'mode = "nearest", coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"',
    ],
)
def test_the_field_is_what_a_change_of_the_input_reaches(resize):
    nodes = f"""
        s = Constant<value = float[3] {{1, 1, 2}}>()
        a = Conv<strides = [2]>(x, w) b = Resize<{resize}>(a, , s) y = Conv<dilations = [2]>(b, w)
    """
    proto = model(nodes, "1,1,41", w=(1, 1, 3))
    reached = np.array([evaluate(proto, cell[None, None])[0, 0] for cell in np.eye(41)]) > 1e-6
    widest = max(np.ptp(np.flatnonzero(column)) + 1 for column in reached.T)
    assert Network(model=proto).layers[-1].receptive_field == [widest]


def test_open_axes():
    with pytest.raises(InputError, match="input=224x224"):
        Network(model=small_classifier())
    network = Network(model=small_classifier(), input="3x20x30")
    assert [row.output for row in network.layers[:3]] == [[10, 15], [10, 15], [20, 30]]
    assert network.parameters == 16 * 27 + 16 + 160


def test_a_fixed_batch_is_read_as_one():
    proto = model(ints("s", 8, -1) + "f = Reshape(x, s) y = MatMul(f, w)", "8,2,3,3", w=(18, 5))
    network = Network(model=proto)
    assert (network.layers[-1].shape, network.multiply_adds) == ([1, 5], 90)


def test_a_picture_without_a_batch():
    proto = model(ints("a", 0) + "b = Unsqueeze(x, a) y = Conv(b, w)", "3,9,7", w=(2, 3, 3, 3))
    network = Network(model=proto)
    assert (network.input, network.layers[-1].receptive_field) == ((9, 7), [3, 3])
    assert "batch" not in " ".join(note for note in network.notes if "batch norm" not in note)


def test_channels_last():
    proto = model("t = Transpose<perm = [0, 3, 1, 2]>(x) y = Conv(t, w)", "N,9,7,5", w=(2, 5, 3, 3))
    network = Network(model=proto)
    assert (network.input, network.layers[-1].receptive_field) == ((9, 7), [3, 3])


def test_a_further_input_follows_the_first():
    proto = model("y = Concat<axis = 1>(x, mask)", "N,3,H,W", inputs=", float[N,1,H,W] mask")
    assert Network(model=proto, input="6x5").layers[-1].shape == [1, 4, 6, 5]


def test_another_size_can_be_a_problem():
    proto = model("f = Flatten(x) y = MatMul(f, w)", "1,2,3,3", w=(18, 5))
    assert Network(model=proto, input=4).problem.inputs == [[3, 3]]


def test_statistics_and_settings_are_no_parameters():
    vectors = dict.fromkeys(("scale", "shift", "mean", "variance"), (4,))
    nodes = "a = BatchNormalization(x, scale, shift, mean, variance) again = Identity(scale) "
    nodes += "b = BatchNormalization(a, again, shift, mean, variance) y = Mul(b, half)"
    assert Network(model=model(nodes, half=(), **vectors)).parameters == 12


def test_quantised_layers():
    nodes = "q = QuantizeLinear(x, s) c = QLinearConv(q, s, s, w, s, s, s, s) y = Relu(c)"
    network = Network(model=model(nodes, s=(), w=(2, 4, 3, 3)))
    assert (network.layers[1].op, network.parameters) == ("conv", 72)


def test_an_unknown_op_has_the_declared_shape_or_ends_the_table():
    proto = model("a = own.Mystery(x) y = Conv(a, w)", w=(2, 4, 3, 3))
    network = Network(model=proto)
    assert ([row.op for row in network.layers], network.tiling) == (["unknown"], None)
    assert "left out after it: 1" in " ".join(network.notes)
    proto.graph.value_info.append(onnx.helper.make_tensor_value_info("a", 1, (1, 4, 5, 5)))
    last = Network(model=proto).layers[-1]
    assert (last.output, last.receptive_field) == ([3, 3], None)
    assert len(Network(model=proto, input=20).layers) == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
def test_both_of_pytorchs_exporters_give_the_module_paths(dynamo, tmp_path):
    torch = pytest.importorskip("torch")
    if dynamo:
        pytest.importorskip("onnxscript")
    nn, net = torch.nn, torch.nn.Sequential()
    net.add_module("body", nn.Sequential(nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.ReLU())))
    net.add_module("head", nn.Sequential(nn.Conv2d(4, 2, 3), nn.Upsample(scale_factor=2)))
    torch.onnx.export(net.eval(), (torch.zeros(1, 3, 15, 15),), tmp_path / "m.onnx", dynamo=dynamo)
    exported, live = Network(model=str(tmp_path / "m.onnx")), Network(model=net, input=15)
    facts = {"name", "op", "shape", "parameters", "multiply_adds", "receptive_field"}
    assert [row.model_dump(include=facts) for row in exported.layers] == [
        row.model_dump(include=facts) for row in live.layers
    ]


def saved_apart(folder, location="weights.bin"):
    """A model whose shape arithmetic needs its external data."""
    proto = model("y = Reshape(x, s)")
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, 320]), "s"))
    path = folder / "m.onnx"
    onnx.save(proto, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    proto.graph.initializer[0].external_data[0].value = location
    path.write_bytes(proto.SerializeToString())
    return path


def test_external_data_is_read_from_the_models_folder(tmp_path):
    assert Network(model=saved_apart(tmp_path)).layers[-1].shape == [1, 320]


@pytest.mark.parametrize("way", ["dots", "absolute", "link"])
def test_external_data_is_never_read_from_outside(way, tmp_path):
    (folder := tmp_path / "inner").mkdir()
    outside = tmp_path / "weights.bin"
    path = saved_apart(
        folder, {"dots": "../weights.bin", "absolute": str(outside)}.get(way, "link")
    )
    (folder / "weights.bin").rename(outside)
    (folder / "link").symlink_to(outside)
    with pytest.raises(InputError, match="outside the model's folder"):
        Network(model=path)


def test_bytes_have_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Network(model=saved_apart(tmp_path).read_bytes()).layers[-1].op == "unknown"


def test_weights_can_be_looked_up(tmp_path):
    proto, weights = small_classifier("1,3,8,8"), np.arange(432, dtype="f").reshape(16, 3, 3, 3)
    proto.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True)
    conv = analyse(NetworkSpec.parse({"model": tmp_path / "m.onnx"})).nodes[0].node
    assert np.array_equal(conv.inputs[1].load(), weights)


def test_text_is_base64_and_never_a_path(tmp_path):
    data = small_classifier("1,3,8,8").SerializeToString()
    for text in (b64encode(data), urlsafe_b64encode(gzip.compress(data)).rstrip(b"=")):
        assert NetworkSpec.parse({"model": text.decode()}).model == data
    (path := tmp_path / "m.onnx").write_bytes(data)
    with pytest.raises(InputError, match="Base64"):
        NetworkSpec.parse({"model": str(path)})
    with pytest.raises(InputError, match="unpacks to more"):
        NetworkSpec.parse({"model": b64encode(gzip.compress(bytes(2**25))).decode()})


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


@pytest.mark.parametrize("protocol", [0, 4])
def test_a_pickle_is_never_loaded(protocol, tmp_path):
    (path := tmp_path / "m.pth").write_bytes(pickle.dumps(Trap(), protocol))
    with pytest.raises(InputError, match=r"torch\.onnx\.export"):
        Network(model=path)


def doubling(levels):
    head = '<domain: "own", opset_import: ["": 18, "own": 1]>'
    twice = "{head} F{n} (a) => (c) {{ b = own.F{m}(a) c = own.F{m}(b) }}"
    functions = [twice.format(head=head, n=n, m=(n + 1) % 26) for n in range(levels)]
    return model("y = own.F0(x)", functions=" ".join(functions))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(small_classifier().SerializeToString()[:900], "cut short", id="truncated"),
        pytest.param(b"\x08\x01" * 10**6, "fields in an ONNX file", id="fields"),
        pytest.param(b"\x89HDF\r\n", "Keras file", id="h5"),
        pytest.param(doubling(25), "past the limit", id="doubling"),
        pytest.param(doubling(26), "nested", id="recursion"),
        pytest.param(model("y = Relu(z)"), "before any node", id="order"),
        pytest.param(
            model("y = Conv<strides = [0, 1]>(x, w)", w=(1, 4, 1, 1)), "strides", id="zero"
        ),
    ],
)
def test_refusals(given, words):
    with pytest.raises(InputError, match=words):
        Network(model=given)


def test_an_enormous_file_is_refused_unread(tmp_path):
    with (tmp_path / "m.onnx").open("wb") as file:
        file.truncate(3 * 2**30)
    with pytest.raises(InputError, match="past the limit"):
        Network(model=tmp_path / "m.onnx")


def damaged(random):
    proto = onnx.ModelProto()
    proto.CopyFrom(random.choice([*MODELS.values(), small_classifier("1,3,8,8")]))
    node, odd = random.choice(proto.graph.node), [0, -1, 1, 2, 5, -7, 10**9, 2**62, -(2**63)]
    way = random.randrange(5)
    if way == 0:
        node.op_type = random.choice(onnx.defs.get_all_schemas()).name
    elif way == 1 and node.input:
        node.input[random.randrange(len(node.input))] = random.choice(["", "x", *node.input])
    elif way == 2 and node.attribute:
        attribute = random.choice(node.attribute)
        for numbers in (attribute.ints, attribute.t.int64_data, attribute.t.dims):
            if numbers:
                numbers[random.randrange(len(numbers))] = random.choice(odd)
                break
        else:
            attribute.i = random.choice(odd)
    data = bytearray(proto.SerializeToString())
    for _ in range(2 * (way > 2)):
        data[random.randrange(len(data))] = random.choice(
            [0, 1, 2, 127, 255, random.randrange(256)]
        )
    return bytes(data)


def test_damaged_files_get_an_answer_or_a_refusal():
    random, outcomes = Random(0), set()
    for _ in range(2000):
        try:
            outcomes.add("problem" if Network(model=damaged(random)).report.problem else "answer")
        except InputError:
            outcomes.add("refusal")
    assert outcomes == {"answer", "problem", "refusal"}
