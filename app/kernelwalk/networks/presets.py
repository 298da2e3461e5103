"""Well-known networks, in the text form. Only the trained one needs its activations."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from kernelwalk.core.plan import Sizes
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.text import read_layers


@dataclass(frozen=True)
class Preset:
    title: str
    variant: str
    input: Sizes
    in_channels: int
    lines: list[str]

    @cached_property
    def layers(self) -> tuple[NetworkLayer, ...]:
        return tuple(map(NetworkLayer.parse, read_layers("\n".join(self.lines))))


def _conv(name: str, channels: int, kernel: int, more: str = "", bias: bool = True) -> str:
    return f"conv name={name} out_channels={channels} kernel={kernel} bias={bias} {more}"


def _classifier(*widths: int) -> Iterator[str]:
    yield "flatten name=flatten"
    for n, width in enumerate(widths, start=1):
        yield f"linear name=fc{n} out_features={width} bias=true"


def _lenet5() -> Iterator[str]:
    yield from (_conv("c1", 6, 5), "avg_pool name=s2 kernel=2")
    yield from (_conv("c3", 16, 5), "avg_pool name=s4 kernel=2")
    yield _conv("c5", 120, 5)
    yield from _classifier(84, 10)


def _digits() -> Iterator[str]:
    for n, channels in ((1, 8), (2, 16)):
        yield _conv(f"conv{n}", channels, 5)
        yield from (f"identity name=relu{n} kind=relu", f"max_pool name=pool{n} kernel=2")
    yield from ("flatten name=flatten", "linear name=scores out_features=10 bias=true")
    yield "identity name=softmax kind=softmax"


def _alexnet() -> Iterator[str]:
    pool = "max_pool kernel=3 stride=2"
    yield from (_conv("conv1", 64, 11, "stride=4 padding=2"), f"{pool} name=pool1")
    yield from (_conv("conv2", 192, 5, "padding=2"), f"{pool} name=pool2")
    for n, channels in enumerate((384, 256, 256), start=3):
        yield _conv(f"conv{n}", channels, 3, "padding=1")
    yield from (f"{pool} name=pool5", "adaptive_avg_pool name=avgpool output_size=6")
    yield from _classifier(4096, 4096, 1000)


def _vgg16() -> Iterator[str]:
    for stage, (channels, depth) in enumerate(((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)), 1):
        for n in range(1, depth + 1):
            yield _conv(f"conv{stage}_{n}", channels, 3, "padding=1")
        yield f"max_pool name=pool{stage} kernel=2"
    yield from _classifier(4096, 4096, 1000)


def _normed(name: str, channels: int, kernel: int, stride: int, more: str = "") -> Iterator[str]:
    # Defaults go unsaid, so that an edited ResNet-50 still fits in a URL.
    window = f"stride={stride} " * (stride > 1) + f"padding={(kernel - 1) // 2} " * (kernel > 2)
    yield _conv(name, channels, kernel, window + more, bias=False)
    yield f"norm name={name}.bn"


def _resnet(depths: Sizes, bottleneck: bool) -> Iterator[str]:
    yield from _normed("conv1", 64, 7, 2)
    yield "max_pool name=pool kernel=3 stride=2 padding=1"
    shortcut, channels = "pool", 64
    for stage, depth in enumerate(depths):
        width = 64 << stage
        for n in range(depth):
            block, stride = f"layer{stage + 1}.{n}", 2 if stage and not n else 1
            convs = [(width, 3, stride), (width, 3, 1)]
            if bottleneck:
                convs = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            for number, conv in enumerate(convs, start=1):
                yield from _normed(f"{block}.conv{number}", *conv)
            if channels != convs[-1][0]:
                channels = convs[-1][0]
                yield from _normed(f"{block}.down", channels, 1, stride, f"from={shortcut}")
                shortcut = f"{block}.down.bn"
            yield f"add name={block} from={block}.conv{len(convs)}.bn,{shortcut}"
            shortcut = block
    yield "adaptive_avg_pool name=avgpool output_size=1"
    yield from _classifier(1000)


def _unet(padded: bool) -> Iterator[str]:
    def twice(name: str, level: int) -> list[str]:
        return [_conv(name + part, 32 << level, 3, "padding=1" * padded) for part in "ab"]

    for level in range(1, 5):
        yield from twice(f"down{level}", level)
        yield f"max_pool name=pool{level} kernel=2"
    yield from twice("bottom", 5)
    crop = "" if padded else "center_crop=true"
    for level in range(4, 0, -1):
        window = "kernel=2 stride=2 bias=true"
        yield f"conv_transpose name=up{level} out_channels={32 << level} {window}"
        yield f"concat name=skip{level} from=down{level}b,up{level} {crop}"
        yield from twice(f"up{level}", level)
    yield _conv("classes", 2, 1)


def _dcgan() -> Iterator[str]:
    for n, channels in enumerate((512, 256, 128, 64, 3), start=1):
        window = "kernel=4 stride=2 padding=1" if n > 1 else "kernel=4"
        yield f"conv_transpose name=up{n} out_channels={channels} {window}"
        if n < 5:
            yield f"norm name=up{n}.bn"


def _patchgan() -> Iterator[str]:
    yield _conv("conv1", 64, 4, "stride=2 padding=1")
    for n, (channels, stride) in enumerate(((128, 2), (256, 2), (512, 1)), start=2):
        yield from _normed(f"conv{n}", channels, 4, stride)
    yield _conv("patches", 1, 4, "padding=1")


def _wavenet() -> Iterator[str]:
    yield _conv("block0", 32, 1)
    for n in range(1, 11):
        yield _conv(f"dilated{n}", 32, 2, f"dilation={2 ** (n - 1)} padding=causal")
        yield f"add name=block{n} from=block{n - 1},dilated{n}"
    yield _conv("levels", 256, 1)


_IMAGENET = ((224, 224), 3)
_STAGES = (3, 4, 6, 3)
_DEFINITIONS: dict[str, tuple[str, str, Sizes, int, Iterator[str]]] = {
    "lenet5": ("LeNet-5", "Fully connected C3, plain average pools", (32, 32), 1, _lenet5()),
    "digits": ("Digit classifier", "Trained on MNIST's digits", (28, 28), 1, _digits()),
    "alexnet": ("AlexNet", "torchvision's single tower, 64 first filters", *_IMAGENET, _alexnet()),
    "vgg16": ("VGG-16", "Configuration D, without batch norm", *_IMAGENET, _vgg16()),
    "resnet18": ("ResNet-18", "torchvision's, basic blocks", *_IMAGENET, _resnet((2,) * 4, False)),
    "resnet50": ("ResNet-50", "v1.5: stride on the 3×3", *_IMAGENET, _resnet(_STAGES, True)),
    "unet": ("U-Net", "The original: no padding, cropped skips", (572, 572), 1, _unet(False)),
    "unet_padded": ("U-Net, padded", "Padding 1, skips not cropped", (256, 256), 1, _unet(True)),
    "dcgan": ("DCGAN", "The 64×64 generator of PyTorch's tutorial", (1, 1), 100, _dcgan()),
    "patchgan": ("PatchGAN", "The 70×70 discriminator, on one image", (256, 256), 3, _patchgan()),
    "wavenet": ("WaveNet", "One residual stack, dilations 1–512, no gates", (2048,), 1, _wavenet()),
    "shrinking": ("Shrinking stack", "6×6, no padding", (16, 16), 1, iter(["conv kernel=6"] * 3)),
}
PRESETS = {
    name: Preset(title, variant, size, channels, list(lines))
    for name, (title, variant, size, channels, lines) in _DEFINITIONS.items()
}
