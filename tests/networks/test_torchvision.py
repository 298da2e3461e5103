"""torchvision's blocks and model files as pasted code, against torchvision itself."""

import inspect

import pytest

from kernelwalk import InputError, Network


def check_against(model, network, shape):
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        output = model.eval()(torch.zeros(1, *shape))
    assert network.problem is None
    assert network.layers[-1].shape == list(output.shape)
    assert network.parameters == sum(p.numel() for p in model.parameters())
    assert 2 * network.multiply_adds == counter.get_total_flops()


@pytest.mark.parametrize(
    "entry",
    [
        "resnet18(num_classes=7)",
        "resnet18(pretrained=True)",
        "resnet18(weights='DEFAULT')",
        "resnet18(weights=ResNet18_Weights.IMAGENET1K_V1)",
        "shufflenet_v2_x0_5()",
        "mobilenet_v2(width_mult=0.35)",
        "mobilenet_v3_small()",
    ],
)
def test_its_files_are_read_at_their_usual_entries(entry):
    models = pytest.importorskip("torchvision.models")
    builder = inspect.unwrap(getattr(models, entry.partition("(")[0]))
    network = Network(source=inspect.getsource(inspect.getmodule(builder)), entry=entry, input=64)
    has_weights = "weights" in entry or "pretrained" in entry  # they would be downloaded
    check_against(builder() if has_weights else eval(entry, vars(models)), network, (3, 64, 64))


def test_its_blocks_are_read():
    pytest.importorskip("torchvision")
    source = """
from torch import nn
from torchvision.ops import MLP, Conv2dNormActivation, Permute, SqueezeExcitation
net = nn.Sequential(
    Conv2dNormActivation(3, 8, (5, 4), 2, dilation=2),
    Conv2dNormActivation(8, 8, groups=4, norm_layer=None, activation_layer=nn.GELU, inplace=None),
    SqueezeExcitation(8, 2),
    Permute([0, 2, 3, 1]),
    MLP(8, [6, 5], nn.LayerNorm),
)"""
    names = {}
    exec(source, names)
    check_against(names["net"], Network(source=source, input=20), (3, 20, 20))


@pytest.mark.parametrize(
    "source",
    [
        "import torchvision\nnet = torchvision.models.resnet18()\nnet.fc = nn.Linear(512, 2)",
        "from torchvision.models import vgg16\nnet = vgg16(weights='DEFAULT')",
        "import timm\nnet = timm.create_model('resnet18')",
        "net = torch.hub.load('pytorch/vision', 'resnet18')",
        "import keras\nmodel = keras.applications.VGG16()",
        "from tensorflow.keras.applications.vgg16 import VGG16\n"
        "model = Sequential([VGG16(include_top=False), Flatten(), Dense(2)])",
    ],
)
def test_a_ready_made_model_is_refused_with_what_to_do_instead(source):
    with pytest.raises(InputError, match=r"preset.*live model.*ONNX"):
        Network(source=source, input="3x32x32")


def test_a_block_from_the_users_own_file_is_not_taken_for_torchvisions():
    with pytest.raises(InputError, match="Paste its definition"):
        Network(source="from .ops import MLP\nnet = nn.Sequential(MLP(8, [4]))", input=8)
