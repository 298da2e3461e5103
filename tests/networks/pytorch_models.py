"""Small models as text. Each builds `net`, and is given with the shape of one input."""

IMPORTS = """
import copy, math
from collections import OrderedDict, namedtuple
from dataclasses import dataclass, field
from functools import partial
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
"""


def module(layers, *steps, before=""):
    """A class with these attributes, and these lines in its forward."""
    made = "".join(f"\n        self.{line}" for line in layers.split("; ") if line)
    body = "".join(f"\n        {line}" for line in steps)
    return (
        f"{IMPORTS}{before}\nclass Net(nn.Module):\n    def __init__(self):\n"
        f"        super().__init__(){made}\n    def forward(self, x):{body}\nnet = Net()\n"
    )


def sequence(layers):
    return f"{IMPORTS}net = nn.Sequential({layers})\n"


def unet(up):
    return module(
        "down = nn.ModuleList(nn.Conv2d(c, 2, 3, padding=1) for c in (1, 2, 2)); "
        f"up = nn.ModuleList([{up} for _ in range(2)]); "
        "join = nn.ModuleList([nn.Conv2d(4, 2, 3, padding=1) for _ in self.up])",
        "skips = []",
        "for n, conv in enumerate(self.down):",
        "    x = conv(F.avg_pool2d(x, 2) if n else x)",
        "    skips.append(x)",
        "skips.pop()",
        "for up, join in zip(self.up, self.join):",
        "    x = join(torch.cat([skips.pop(), up(x)], dim=1))",
        "return x",
    )


# Every cell of the output reads only nearby cells, so these can be tiled.
LOCAL = {
    "unet": (unet("nn.ConvTranspose2d(2, 2, 2, stride=2)"), (1, 96, 96)),
    "bilinear unet": (unet("nn.Upsample(scale_factor=2, mode='bilinear')"), (1, 96, 96)),
    "bicubic": (
        sequence("nn.Conv2d(1, 1, 3, 2, 1), nn.Upsample(scale_factor=2, mode='bicubic')"),
        (1, 48, 48),
    ),
    "three halves": (
        sequence("nn.Upsample(scale_factor=1.5), nn.Conv1d(1, 1, 3, padding=1)"),
        (1, 96),
    ),
    "to the skip's size": (
        module(
            "a = nn.Conv2d(1, 1, 3, 4, 1)",
            "return x + F.interpolate(self.a(x), size=x.shape[-2:], mode='bilinear')",
        ),
        (1, 64, 64),
    ),
    "causal": (
        module(
            "convs = nn.ModuleList(nn.Conv1d(2, 4, 3, dilation=2**n) for n in range(3))",
            "for conv in self.convs:",
            "    a, b = conv(F.pad(x, (2 * conv.dilation[0], 0))).chunk(2, dim=1)",
            "    x = x + a.tanh() * torch.sigmoid(b)",
            "return x",
        ),
        (2, 80),
    ),
    "channels last": (
        module(
            "a = nn.Conv2d(2, 2, 5, padding='same', groups=2); norm = nn.LayerNorm(2); "
            "b = nn.Linear(2, 2); gamma = nn.Parameter(torch.ones(2))",
            "y = self.b(self.norm(self.a(x).permute(0, 2, 3, 1)))",
            "return x + (self.gamma * y).permute(0, 3, 1, 2)",
        ),
        (2, 24, 32),
    ),
    "tokens and back": (
        module(
            "a = nn.Conv2d(1, 3, 3, 2, 1); b = nn.Linear(3, 3); c = nn.Conv2d(3, 1, 3, 1, 1)",
            "n, c, h, w = (x := self.a(x)).shape",
            "x = self.b(x.flatten(2).transpose(1, 2))",
            "return self.c(x.transpose(1, 2).reshape(n, c, h, w))",
        ),
        (1, 32, 40),
    ),
    "pixel shuffles": (
        sequence(
            "nn.PixelUnshuffle(2), nn.Conv2d(4, 4, 3, padding=1), nn.PixelShuffle(2), "
            "nn.Conv2d(1, 1, 3, padding=1, padding_mode='reflect')"
        ),
        (1, 40, 40),
    ),
    "shuffles by hand": (
        module(
            "a = nn.Conv2d(4, 4, 3, padding=1); b = nn.Conv2d(1, 1, 3, padding=1)",
            "n, c, h, w = x.size()",
            "x = x.view(n, c, h // 2, 2, w // 2, 2).permute(0, 1, 3, 5, 2, 4)",
            "x = self.a(x.reshape(n, 4, h // 2, w // 2)).view(n, 1, 2, 2, h // 2, w // 2)",
            "return self.b(x.permute(0, 1, 4, 2, 5, 3).reshape(n, 1, h, w))",
        ),
        (1, 40, 40),
    ),
    "strided slices": (
        module(
            "a = nn.Conv2d(4, 1, 3, padding=1)",
            "parts = [x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)]",
            "return self.a(torch.cat(parts, 1))",
        ),
        (1, 40, 40),
    ),
    "attention in windows": (
        module(
            "qkv = nn.Linear(2, 6); a = nn.Conv1d(2, 2, 3, padding=1)",
            "q, k, v = self.qkv(x.transpose(1, 2).reshape(-1, 4, 2)).chunk(3, -1)",
            "y = (q @ k.transpose(-2, -1) / math.sqrt(2)).softmax(-1) @ v",
            "return self.a(x + y.reshape(1, -1, 2).transpose(1, 2))",
        ),
        (2, 64),
    ),
    "windows by hand": (module("", "return F.pad(x, (2, 0)).unfold(2, 4, 2).amax(-1)"), (1, 60)),
    "written in place": (
        module(
            "a = nn.Conv1d(1, 1, 5, padding=2)",
            "y = torch.zeros_like(x)",
            "y[:, :1] += self.a(x[:, 1:])",
            "y[:, 1] = x[:, 0]",
            "y.add_(x)",
            "return y",
        ),
        (2, 40),
    ),
}

WHOLE = {
    "squeeze and excite": (
        module(
            "a = nn.Conv2d(1, 4, 3); gate = nn.Linear(4, 4); b = nn.Conv2d(4, 1, 3)",
            "x = self.a(x)",
            "return self.b(x * self.gate(x.mean((2, 3))).sigmoid()[:, :, None, None])",
        ),
        (1, 16, 16),
    ),
    "instance norm": (sequence("nn.Conv2d(1, 2, 3), nn.InstanceNorm2d(2)"), (1, 9, 9)),
    "group norm": (sequence("nn.Conv2d(1, 2, 3), nn.GroupNorm(1, 2)"), (1, 9, 9)),
    "flatten": (sequence("nn.Conv2d(1, 2, 3), nn.Flatten()"), (1, 9, 9)),
    "fixed size": (sequence("nn.Conv2d(1, 2, 3), nn.Upsample(size=(14, 14))"), (1, 9, 9)),
    "aligned corners": (sequence("nn.UpsamplingBilinear2d(scale_factor=2)"), (1, 9, 9)),
    "adaptive": (sequence("nn.Conv2d(1, 2, 3), nn.AdaptiveAvgPool2d((None, 4))"), (1, 10, 10)),
    "circular": (sequence("nn.Conv1d(1, 1, 3, padding=1, padding_mode='circular')"), (1, 9)),
    "transformer": (
        module(
            "a = nn.Conv2d(3, 8, 4, 4); token = nn.Parameter(torch.zeros(1, 1, 8)); "
            "body = nn.TransformerEncoder("
            "nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 2)",
            "x = self.a(x).flatten(2).transpose(1, 2)",
            "return self.body(torch.cat([self.token.expand(len(x), -1, -1), x], 1))[:, 0]",
        ),
        (3, 16, 16),
    ),
    "recurrent": (
        module(
            "a = nn.Conv2d(1, 4, (8, 3)); rnn = nn.LSTM(4, 5, 2, bidirectional=True); "
            "b = nn.Linear(10, 3)",
            "y, (h, _) = self.rnn(self.a(x).squeeze(2).permute(2, 0, 1))",
            "return self.b(y), h[-1]",
        ),
        (1, 8, 20),
    ),
    "generator": (
        sequence(
            "nn.Linear(10, 32), nn.BatchNorm1d(32), nn.Unflatten(1, (2, 4, 4)), "
            "nn.ConvTranspose2d(2, 1, 4, 2, 1), nn.PReLU()"
        ),
        (10,),
    ),
    "unpooling": (
        module(
            "pool = nn.MaxPool2d(2, return_indices=True); unpool = nn.MaxUnpool2d(2)",
            "y, where = self.pool(x)",
            "return self.unpool(y, where, output_size=x.size()).amax((2, 3))",
        ),
        (1, 9, 9),
    ),
    "shared, frozen and unused": (
        module(
            "a = nn.Conv1d(2, 2, 3); b = nn.Conv1d(2, 2, 1).requires_grad_(False); "
            "c = copy.deepcopy(self.a); unused = nn.Linear(3, 3); c.bias.requires_grad = False",
            "return torch.max(self.c(self.b(self.a(self.a(x)))), dim=2).values",
        ),
        (2, 20),
    ),
    "measured in __init__": (
        module(
            "a = nn.Conv2d(1, 2, 3); "
            "b = nn.Linear(int(np.prod(self.a(torch.zeros(1, 1, 8, 8)).shape[1:])), 3)",
            "return F.log_softmax(self.b(torch.flatten(self.a(x), 1)), dim=-1)",
        ),
        (1, 8, 8),
    ),
    "inheritance and settings": (
        module(
            "body = nn.Sequential(*blocks(Settings(widths=[2, 4])))",
            "return {'out': F.adaptive_max_pool1d(self.body(x), 1)}",
            before="""
@dataclass
class Settings:
    widths: list = field(default_factory=list)
    kernel: int = 3
class Causal(nn.Conv1d):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.add_module(f"norm{self.out_channels:02d}", nn.BatchNorm1d(self.out_channels))
    @property
    def margin(self):
        return self.kernel_size[0] - 1
    def forward(self, x):
        norm = getattr(self, "norm%02d" % self.out_channels)
        return norm(super().forward(F.pad(x, [self.margin, 0])))
def blocks(settings):
    layer = partial(Causal, kernel_size=settings.kernel, bias=False)
    rates = [rate.item() for rate in torch.linspace(0, 0.5, 2)]
    for a, b, rate in zip([1] + settings.widths, settings.widths, rates):
        yield layer(a, b)
        yield nn.Dropout(rate) if rate > 0 else nn.GELU()
""",
        ),
        (1, 20),
    ),
    "sizes in a tensor": (
        module(
            "a = nn.Conv1d(1, 1, 4)",
            "gap = torch.tensor([x.size(2) - (y := self.a(x)).size(2)])",
            "return (x + F.pad(y, [gap // 2, gap - gap // 2])).sum(2)",
        ),
        (1, 9),
    ),
    "products": (
        module(
            "w = nn.Parameter(torch.ones(4, 1, 3, 3)); e = nn.Parameter(torch.ones(4, 5))",
            "x = F.conv2d(x, self.w - self.w.mean(), stride=2)",
            "gram = torch.bmm(x.flatten(2), x.flatten(2).mT)",
            "return torch.einsum('bij,jk->bik', gram, self.e), F.unfold(x, 2)",
        ),
        (1, 9, 9),
    ),
}

# Each raises in PyTorch. With the line that an edit should change, where one can mend it.
FAILING = {
    "features": (
        module(
            "a = nn.Conv2d(1, 16, 3); b = nn.Linear(16 * 5 * 5, 120)",
            "return self.b(F.max_pool2d(self.a(x), 2).flatten(1))",
        ),
        (1, 28, 28),
        ["self.b = nn.Linear(2704, 120)"],
    ),
    "features twice": (
        module(
            "a = nn.Conv2d(1, 2, 3); b = nn.Linear(in_features=50, out_features=3)",
            "return self.b(self.a(x).view(-1, 50))",
        ),
        (1, 8, 8),
        [
            "return self.b(self.a(x).view(-1, 72))",
            "self.b = nn.Linear(in_features=72, out_features=3)",
        ],
    ),
    "channels through a helper": (
        module(
            "a = block(1, 4); b = block(8, 2)  # größer",
            "return self.b(self.a(x))",
            before="def block(a, b): return nn.Sequential(nn.Conv2d(a, b, 1), nn.BatchNorm2d(b))",
        ),
        (1, 8, 8),
        ["self.b = block(4, 2)  # größer"],
    ),
    "a norm's count": (
        module("a = nn.Conv1d(1, 4, 3); b = nn.BatchNorm1d(8)", "return self.b(self.a(x))"),
        (1, 8),
        ["self.b = nn.BatchNorm1d(4)"],
    ),
    "output padding": (
        module(
            "a = nn.Conv2d(1, 1, 3, 2, 1); b = nn.ConvTranspose2d(1, 1, 3, 2, 1)",
            "return x + self.b(self.a(x))",
        ),
        (1, 8, 8),
        ["self.b = nn.ConvTranspose2d(1, 1, 3, 2, 1, output_padding=1)"],
    ),
    "padding beside a skip": (
        module("a = nn.Conv2d(1, 1, 5)", "return x + self.a(x)"),
        (1, 8, 8),
        ["self.a = nn.Conv2d(1, 1, 5, padding=2)"],
    ),
    "strides": (
        module(
            "a = nn.Conv2d(1, 1, 3, stride=2, padding=1); b = nn.Conv2d(1, 1, 1)",
            "return self.a(x) + self.b(x)",
        ),
        (1, 8, 8),
        ["self.a = nn.Conv2d(1, 1, 3, stride=1, padding=1)"],
    ),
    "a kernel too large": (
        module("a = nn.Conv2d(1, 1, 7)", "return self.a(x)"),
        (1, 5, 5),
        ["self.a = nn.Conv2d(1, 1, 5)"],
    ),
    "a norm's rank": (sequence("nn.Conv2d(1, 2, 3), nn.BatchNorm1d(2)"), (1, 8, 8), []),
    "a wide reflection": (sequence("nn.ReflectionPad2d(4), nn.Conv2d(1, 1, 3)"), (1, 4, 4), []),
    "a reshape's total": (module("", "return x.reshape(1, 7, 3)"), (1, 4, 5), []),
    "an assertion": (
        module("", "assert x.shape[-1] == 32, 'too small'", "return x"),
        (1, 8, 8),
        [],
    ),
    "no flatten": (sequence("nn.Conv2d(1, 2, 3), nn.Linear(72, 3)"), (1, 8, 8), []),
    "in place, too large": (module("", "y = x.mean(2, True)", "y += x", "return y"), (1, 8), []),
    "a view across strides": (module("", "return x.transpose(1, 2).view(1, -1)"), (2, 8), []),
}
