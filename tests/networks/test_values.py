"""Maps and path counts against the frameworks' own numbers."""

import os

import numpy as np
import pytest

from kernelwalk import InputError, Layer, Network
from kernelwalk.networks import digits
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.one_cell import layer_of_cell
from kernelwalk.networks.paths import Counts, Paths
from kernelwalk.networks.spec import NetworkSpec

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
pytestmark = pytest.mark.filterwarnings("ignore")


def close(ours, theirs):
    np.testing.assert_allclose(ours, np.asarray(theirs), rtol=1e-4, atol=1e-4)


def last(network, x):
    return list(network.maps(x=x).values())[-1]


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.first, self.function = nn.Conv2d(3, 8, 3), function

    def forward(self, x):
        return self.function(self.first(x))


def unsettled(model):
    """A fresh norm does nothing, which would hide a fault."""
    for name, array in model.state_dict().items():
        if array.is_floating_point() and array.ndim == 1:
            array.uniform_(0.5, 1.5) if "var" in name else array.normal_()
    return model.eval()


def written(x):
    y = torch.zeros_like(x)
    y[:, :2] = x[:, 4:6]
    return y


def attended(x):
    tokens = x.flatten(2).transpose(1, 2)[:, None]
    return F.scaled_dot_product_attention(tokens, tokens, tokens)


STEPS = [
    nn.Conv2d(8, 4, (3, 2), 2, (1, 2), 2, groups=2, padding_mode="reflect"),
    nn.Conv2d(8, 8, 4, padding="same", groups=8),
    nn.ConvTranspose2d(8, 6, 3, 2, 1, 1, groups=2),
    nn.MaxPool2d(3, 2, 1, ceil_mode=True),
    nn.AvgPool2d(3, 2, 1, ceil_mode=True),
    nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    nn.AdaptiveAvgPool2d((3, 4)),
    *(nn.BatchNorm2d(8, 0.1), nn.BatchNorm2d(8, affine=False), nn.GroupNorm(2, 8, 0.1)),
    *(nn.InstanceNorm2d(8, affine=True), nn.LayerNorm([10, 8], 0.1), nn.RMSNorm(8, 0.1)),
    *(nn.LocalResponseNorm(3, 0.5), nn.PReLU(8), nn.LeakyReLU(0.3, True), nn.ELU(0.5), nn.SELU()),
    *(nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Mish(), nn.ReLU6(), nn.Hardtanh(-0.2, 0.3)),
    *(nn.Hardswish(), nn.Hardsigmoid(), nn.Softplus(2), nn.Softmax(1), nn.GLU(1), nn.Dropout()),
    *(nn.PixelShuffle(2), nn.PixelUnshuffle(2), nn.ChannelShuffle(2), nn.Linear(8, 3)),
    *(nn.ConstantPad2d((1, -1, 2, 0), 3.0), nn.ReplicationPad2d(2), nn.CircularPad2d(1)),
    *(nn.Upsample((7, 13), mode=mode) for mode in ("nearest", "bilinear", "bicubic")),
    nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
    lambda x: F.interpolate(x, (4, 3), mode="bilinear", antialias=True),
    lambda x: torch.cat([x, 1 - x[:, :2] / 2], 1).permute(0, 3, 1, 2).flip(2),
    lambda x: x * x.mean((2, 3), keepdim=True).sigmoid() + x.clamp(max=0.1) ** 2,
    lambda x: torch.stack([x.amax(1), x.sum(1)], 1).roll(2, 3).repeat(1, 2, 1, 1),
    lambda x: F.normalize(x).repeat_interleave(2, 3) @ torch.ones(16, 2),
    written,
    attended,
]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: getattr(step, "__name__", str(step)))
def test_each_op_gives_pytorchs_values(step):
    torch.manual_seed(0)
    model, x = unsettled(Calls(step)), torch.randn(1, 3, 12, 10)
    close(last(Network(model=model, input="12x10"), x), model(x).detach())


@pytest.mark.parametrize("step", STEPS[:-2], ids=lambda step: getattr(step, "__name__", str(step)))
def test_an_onnx_file_gives_the_values_of_the_model_that_it_came_from(step, tmp_path):
    pytest.importorskip("onnx")
    torch.manual_seed(0)
    model, x = unsettled(Calls(step)), torch.randn(1, 3, 12, 10)
    try:
        torch.onnx.export(model, (x,), tmp_path / "m.onnx", dynamo=False)
    except RuntimeError:
        pytest.skip("PyTorch cannot export it")
    network = Network(model=tmp_path / "m.onnx")
    if "bicubic" in str(step) or "l2" in network.table():
        with pytest.raises(InputError, match="no values for"):
            network.maps(x=x)
    else:
        close(last(network, x), model(x).detach())


def test_keras_gives_the_same_values():
    os.environ.setdefault("KERAS_BACKEND", "torch")
    keras = pytest.importorskip("keras")
    layers = keras.layers
    y = start = keras.Input((16, 14, 3))
    for layer in [
        layers.Rescaling(0.5, 1),
        layers.Normalization(mean=[1, 2, 0], variance=[4, 1, 2]),
        layers.Conv2D(4, (3, 2), 2, "same", activation="gelu"),
        layers.BatchNormalization(scale=False),
        layers.DepthwiseConv2D(3, padding="same", depth_multiplier=2, activation="hard_sigmoid"),
        layers.SeparableConv2D(6, 3, padding="same", activation="leaky_relu"),
        layers.Conv2DTranspose(4, 3, 2, "same"),
        layers.ReLU(0.5, 0.1, 0.2),
        layers.Conv2D(6, 3, groups=2),
        layers.GroupNormalization(2),
        layers.LeakyReLU(),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.MaxPooling2D(3, 2, "same"),
        layers.LayerNormalization(),
        layers.Lambda(lambda x: keras.activations.relu(x, max_value=1.0) * 2),
        layers.ZeroPadding2D(((1, 0), (0, 2))),
        layers.Flatten(),
        layers.Dense(5, "softmax"),
    ]:
        y = layer(y)
    model, random = keras.Model(start, y), np.random.default_rng(0)
    model.set_weights(
        [w * 2 if w.ndim > 1 else random.uniform(0.1, 1, w.shape) for w in model.get_weights()]
    )
    x = random.normal(size=(1, 16, 14, 3)).astype("f4")
    maps = Network(model=model).maps(x=x)
    close(list(maps.values())[-1], model.predict(x, verbose=0))
    for layer in model.layers[1:]:
        if not isinstance(layer, layers.SeparableConv2D):
            close(maps[layer.name], keras.Model(start, layer.output).predict(x, verbose=0))


def test_keras_takes_a_softmax_along_the_last_axis_also_with_channels_first():
    os.environ.setdefault("KERAS_BACKEND", "torch")
    keras = pytest.importorskip("keras")
    conv = keras.layers.Conv2D(4, 3, data_format="channels_first", activation="softmax")
    model = keras.Sequential([keras.Input((3, 8, 9)), conv])
    x = np.random.default_rng(0).normal(size=(1, 3, 8, 9)).astype("f4")
    close(last(Network(model=model), x), model.predict(x, verbose=0))


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (lambda x: x.cumsum(1), "cumsum"),
        (lambda x: torch.add(x, x, alpha=2), "alpha"),
        (lambda x: x.max(1)[1] * 2, "indices"),
        (lambda x: x + torch.randn_like(x), "constant"),
        (nn.LPPool2d(2, 2), "lp_pool"),
    ],
)
def test_an_op_without_values_is_named_and_the_maps_before_it_are_drawn(step, named):
    network = Network(model=Calls(step), input=8)
    with pytest.raises(InputError, match=f"no values for .*{named}"):
        network.maps()
    figure = network.figure(view="maps")
    assert named in figure.alt
    assert b">first<" in figure.render("svg")


def test_the_preset_gives_pytorchs_activations():
    stored = {name: torch.tensor(array) for name, array in digits.stored().items()}
    for digit in range(10):
        maps, x = Network(preset="digits").maps(digit=digit), stored["samples"][digit] / 255
        x = x[None, None]
        for n in "12":
            close(
                maps[f"conv{n}"],
                x := F.conv2d(x, stored[f"conv{n}.weight"], stored[f"conv{n}.bias"]),
            )
            close(maps[f"pool{n}"], x := F.max_pool2d(x.relu(), 2))
        close(
            maps["scores"], F.linear(x.flatten(1), stored["scores.weight"], stored["scores.bias"])
        )


@pytest.mark.parametrize("step", STEPS[:7], ids=str)
def test_a_cell_opens_as_a_layer_whose_step_has_its_value(step):
    torch.manual_seed(1)
    model, x = Calls(step), torch.randn(1, 3, 12, 10)
    network, expected = analyse(NetworkSpec.parse({"model": model, "input": "12x10"})), model(x)[0]
    for row, col in np.ndindex(expected.shape[1:]):
        cell = (len(expected) - 1 - col % 3, row, col)
        fields = layer_of_cell(network, x.double().numpy(), len(network.nodes) - 1, cell)
        at, _ = fields.pop("step"), fields.pop("view")
        close(Layer(**fields).y.ravel()[at], expected[cell].item())


def ones(x, kernel, **settings):
    return F.conv2d(x, torch.ones(1, x.shape[1], *kernel, dtype=x.dtype), **settings)


class Branches(nn.Module):
    def __init__(self, pool):
        super().__init__()
        self.pool = pool

    def forward(self, x):
        x = ones(F.pad(x, (2, 1, 1, 1), "reflect"), (3, 4))
        x = x + ones(x, (3, 3), padding=2, dilation=2) + x
        down = ones(self.pool(x), (2, 3), padding=1)
        up = F.conv_transpose2d(down, torch.ones(1, 1, 3, 3, dtype=x.dtype), stride=2, padding=1)
        wide = F.interpolate(down, x.shape[2:], mode="bilinear")
        return ones(torch.cat([F.pad(up, (1, 0, -1, 0)), wide, x], 1), (3, 3), stride=(1, 2))


def test_path_counts_are_pytorchs_gradients_with_weights_1_and_sums_for_pools():
    model = Branches(nn.MaxPool2d(3, 2, 1))
    summing = Branches(lambda x: ones(x, (3, 3), stride=2, padding=1))
    x = torch.ones(1, 1, 14, 12, dtype=torch.float64)
    gradients = torch.autograd.functional.jacobian(summing, x)[0, 0, :, :, 0, 0].numpy()
    network = Network(model=model, input="14x12", in_channels=1)
    for cell in np.ndindex(gradients.shape[:2]):
        close(network.paths(network.layers[-1].name, cell), gradients[cell])
    analysis = analyse(NetworkSpec.parse({"model": model, "input": "14x12", "in_channels": 1}))
    paths, whole = Paths(analysis, len(analysis.nodes) - 1), list(map(range, gradients.shape[:2]))
    for cell in np.ndindex(14, 12):
        close(paths.starting_at(Counts(cell, np.ones((1, 1)))).within(whole), gradients[..., *cell])


@pytest.mark.parametrize(
    ("code", "has_values"),
    [
        ("x[:, 0].relu_()", False),
        ("x[:, 0].zero_()", False),
        ("view = x.view(1, 8, -1); x.relu_(); x = view", False),
        ("x.flatten(2).mul_(2)", False),
        ("x.contiguous().relu_()", False),
        ("F.dropout(x, training=False).relu_()", False),
        ("x = (x * 3).to(torch.long)", False),
        ("x = (x * 3).type(torch.int32)", False),
        ("x = nn.ReLU(inplace=True)(x) + x", True),
        ("x[:, :2] += x[:, 2:4]", True),
        ("x.clone().relu_()", True),
        ("x = x.flatten(2).relu_()", True),
    ],
)
def test_a_change_in_place_or_of_type_gives_the_right_values_or_none(code, has_values):
    def step(x):
        names = {"x": x, "torch": torch, "nn": nn, "F": F}
        exec(code, names)
        return names["x"] * 1.0

    model, x = Calls(step), torch.randn(1, 3, 6, 6)
    network = Network(model=model, input=6)
    if has_values:
        close(last(network, x.numpy()), model(x).detach())
    else:
        with pytest.raises(InputError, match="no values"):
            last(network, x.numpy())
