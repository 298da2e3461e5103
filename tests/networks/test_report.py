"""What a report tells beside the shapes, how `input` is read, and edits at skips."""

import re
import webbrowser

import pytest

from kernelwalk import InputError, Network
from kernelwalk.networks import editing
from kernelwalk.networks.front_ends import model_of
from kernelwalk.networks.links import linked, unread
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.networks.text import layers_text


@pytest.mark.parametrize("given", ["224", "3x224x224", "224x224x3", "(1, 3, 224, 224)"])
def test_a_preset_keeps_its_rank(given):
    network = Network(preset="resnet50", input=given)
    assert (network.input, network.parameters) == ((224, 224), 25_557_032)


def test_a_preset_is_the_same_network_under_onnx():
    assert Network(preset="vgg16", framework="onnx").parameters == 138_357_544


def test_a_pictures_shape_is_ambiguous_only_in_numbers(client):
    fields = {"input": "32x32x3", "layers": "conv kernel=3"}
    with pytest.raises(InputError, match="ambiguous") as caught:
        Network(**fields)
    assert caught.value.fix == {"input": "32x32", "in_channels": "3"}
    assert client.post("/api/v1/network", json=fields).status_code == 422
    assert client.get("/api/v1/figure.svg", params=fields).status_code == 200
    assert Network(input="32x32x3", layers="conv kernel=3x3x3").layers[0].output == [30, 30, 1]


def test_unequal_strides_are_blamed_and_not_a_floor():
    lines = Network(preset="resnet50").text.split("; ")
    lines = [n.replace("stride=2", "") if n.endswith("layer4.0.conv2") else n for n in lines]
    network = Network(layers=";".join(lines), input="224x224", in_channels=3)
    problem = network.problem
    assert (problem.name, network.layers[problem.cause].name) == ("layer4.0", "layer4.0.down")
    assert (problem.fix.layer, problem.fix.fields) == (problem.cause, {"stride": "1"})
    assert "strides" in problem.message
    assert not re.search("floor|crop", problem.message)


def test_a_summary_is_spread_by_add_and_not_cropped_to():
    layers = "adaptive_avg_pool output_size=1 name=mean; {} from=input,mean"
    last = Network(input="32x32", layers=layers.format("add")).layers[-1]
    assert (last.output, last.receptive_field, last.local_field) == ([32, 32], [32, 32], [1, 1])
    problem = Network(input="32x32", layers=layers.format("concat")).problem
    assert (problem.cause, problem.fix) == (0, None)


@pytest.mark.parametrize("preset", ["resnet18", "unet_padded", "wavenet"])
def test_no_edit_leaves_a_layer_that_nothing_reads(preset):
    links = model_of(NetworkSpec(preset=preset)).links
    for index in range(len(links)):
        edits = [editing.inserted(links, index + 1, 1), editing.removed(links, index)]
        edits += [editing.swapped(links, index, index - 1)] if index else []
        for layers in edits:
            again = linked(NetworkSpec(layers=layers_text(layers)).layers)
            assert unread(again) == [len(layers) - 1]


def test_a_layer_that_nothing_reads_is_named():
    network = Network(input=9, layers="conv kernel=3 name=a; conv kernel=1 from=input")
    assert network.report.outputs == ["a", "conv_2"]
    assert "Nothing reads a." in network.notes[0]


def test_memory_keeps_a_skip_alive():
    layers = "conv kernel=1 out_channels=2 name=a; conv kernel=1 out_channels=5; "
    layers += "conv kernel=1 out_channels=2 name=c; add from=a,c; flatten"
    memory = Network(input=10, layers=layers).memory
    assert (memory.total, memory.peak) == (4 * 10 * (2 + 5 + 2 + 2), 4 * 10 * (2 + 5 + 2))


def test_a_stream_in_milliseconds():
    tiling = Network(preset="wavenet", sample_rate=16_000).tiling
    assert (tiling.alignment, tiling.context) == ([1], [[1023, 0]])
    assert tiling.milliseconds.context == [1023 / 16, 0]


def test_the_table_folds_by_module():
    network = Network(preset="resnet18")
    rows = {line.split()[0]: line for line in network.table(depth=1).splitlines()}
    assert "8,393,728" in rows["layer4"]  # as torchvision has it
    assert "layer4.0.conv1" not in rows
    assert len(network.table().splitlines()) > len(network.layers)
    assert network._repr_html_().count("<details") == len(network.modules)


def test_names_stay_text_in_a_notebook_and_in_the_browser(monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    network = Network(input=9, layers=[{"kernel": 3, "name": "<img src=x>"}])
    file = network.open()
    page = file.read_text("utf-8")
    file.unlink()
    assert opened == [file.as_uri()]
    for html in (page, network._repr_html_()):
        assert "&lt;img src=x&gt;" in html
        assert "<img src=x>" not in html


def test_a_convolution_and_its_own_norm_make_no_fold():
    names = [module.name for module in Network(preset="resnet18").modules]
    assert [name for name in names if name.startswith("layer4")] == [
        "layer4",
        "layer4.0",
        "layer4.1",
    ]


@pytest.mark.parametrize(
    ("made", "body", "words"),
    [
        ("", "return nn.ReLU(self.conv(x)).flatten(1)", r"Line 6: .*nn\.ReLU\(\)\(x\)"),
        ("", "return self.conv(nn.MaxPool2d(x))", r"Line 6: .*nn\.MaxPool2d\(…\)\(x\)"),
        ("", "return nn.Softmax(self.conv(x))", r"Line 6: .*nn\.Softmax\(\)\(x\)"),
        (",", "return self.conv(x)", "comma at the end of line 4"),
        ("", "x = self.conv(x),\n        return x.flatten(1)", "comma at the end"),
        ("", "x = x.relu(),\n        return self.conv(x)", "comma at the end"),
    ],
)
def test_a_beginners_slip_is_named(made, body, words):
    source = f"""class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3){made}
    def forward(self, x):
        {body}"""
    with pytest.raises(InputError, match=words):
        Network(source=source, input="3x8x8")


def test_a_branch_that_reads_the_whole_map_is_why_there_are_no_tiles():
    network = Network(layers="conv kernel=8 name=a; add from=a,input", input="8x8")
    assert any("a branch that reads the whole map" in note for note in network.notes)


def test_a_kind_with_a_space_is_read_back_from_the_text():
    text = Network(source="nn.Sequential(nn.Conv2d(1, 2, 3), nn.LeakyReLU())", input=8).report.text
    assert Network(layers=text, input="8x8").layers[1].label == "leaky relu"
    text = Network(layers=[{"op": "identity", "kind": "a b;c=%"}], input="8x8").report.text
    assert Network(layers=text, input="8x8").layers[0].label == "a b;c=%"
