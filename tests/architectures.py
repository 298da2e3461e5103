"""Small models of the kinds that people draw, and random graphs."""

SOURCE = """
import torch
from torch import nn
import torch.nn.functional as F

def conv(a, b, k=3, s=1, d=1):
    return nn.Sequential(nn.Conv2d(a, b, k, s, k // 2 * d, d), nn.BatchNorm2d(b), nn.ReLU())

class Residual(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.body = nn.Sequential(conv(c, c), conv(c, c))
    def forward(self, x):
        return x + self.body(x)

class Mixed(nn.Module):
    def __init__(self, c, rates=(1, 2, 4)):
        super().__init__()
        self.paths = nn.ModuleList([nn.Sequential(conv(c, 8, 1), conv(8, 16, d=d)) for d in rates])
    def forward(self, x):
        return torch.cat([path(x) for path in self.paths], 1)

class Inception(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 48, 7, 2)
        self.blocks = nn.Sequential(*[Mixed(48) for _ in range(3)])
        self.head = nn.Sequential(nn.MaxPool2d(2), conv(48, 64), conv(64, 64, s=2), conv(64, 64))
        self.pool, self.fc = nn.AdaptiveAvgPool2d(1), nn.Linear(64, 10)
    def forward(self, x):
        return self.fc(self.pool(self.head(self.blocks(self.stem(x)))).flatten(1))

class Atrous(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = nn.Sequential(conv(3, 32, s=2), *[Residual(32) for _ in range(9)])
        self.pyramid, self.classes = Mixed(32, (1, 6, 12, 18, 24)), nn.Conv2d(80, 21, 1)
    def forward(self, x):
        return F.interpolate(self.classes(self.pyramid(self.backbone(x))), scale_factor=2)

class Dense(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = conv(3, 12)
        self.layers = nn.ModuleList([conv(12 * n, 12) for n in range(1, 7)])
        self.last = conv(84, 10, s=2)
    def forward(self, x):
        maps = [self.stem(x)]
        for layer in self.layers:
            maps.append(layer(torch.cat(maps, 1)))
        return self.last(torch.cat(maps, 1))

class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(32, 4, batch_first=True)
        self.mlp = nn.Sequential(nn.Linear(32, 128), nn.GELU(), nn.Linear(128, 32))
    def forward(self, x):
        x = x + self.attention(x, x, x)[0]
        return x + self.mlp(x)

class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches, self.head = nn.Conv2d(3, 32, 8, 8), nn.Linear(32, 10)
        self.blocks = nn.Sequential(*[Encoder() for _ in range(10)])
    def forward(self, x):
        return self.head(self.blocks(self.patches(x).flatten(2).transpose(1, 2)).mean(1))

class ResidualUNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.middle = conv(3, 8), Residual(64)
        self.encoder = nn.ModuleList([Residual(8 << n) for n in range(3)])
        self.down = nn.ModuleList([conv(8 << n, 16 << n, s=2) for n in range(3)])
        self.up = nn.ModuleList([nn.ConvTranspose2d(64 >> n, 32 >> n, 2, 2) for n in range(3)])
        self.decoder = nn.ModuleList([Residual(32 >> n) for n in range(3)])
    def forward(self, x):
        x, skips = self.first(x), []
        for block, down in zip(self.encoder, self.down):
            skips.append(block(x))
            x = down(skips[-1])
        x = self.middle(x)
        for up, block in zip(self.up, self.decoder):
            x = block(up(x) + skips.pop())
        return x

class Pyramid(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList([conv(c, 16, s=2) for c in (3, 16, 16)])
        self.lateral = nn.ModuleList([conv(16, 8, 1) for _ in range(3)])
        self.head = conv(8, 4)
    def forward(self, x):
        maps = []
        for stage, lateral in zip(self.stages, self.lateral):
            x = stage(x)
            maps.append(lateral(x))
        for n in (1, 0):
            maps[n] = maps[n] + F.interpolate(maps[n + 1], scale_factor=2)
        return [self.head(m) for m in maps]

class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.filter, self.gate, self.on, self.out = [nn.Conv2d(3, 3, 1) for _ in range(4)]
    def forward(self, x):
        z = torch.tanh(self.filter(x)) * torch.sigmoid(self.gate(x))
        return x + self.on(z), self.out(z)

class SkipSums(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers, self.head = nn.ModuleList([Gated() for _ in range(16)]), conv(3, 8)
    def forward(self, x):
        total = 0
        for layer in self.layers:
            x, out = layer(x)
            total = total + out
        return self.head(total)

class Twins(nn.Module):
    def __init__(self):
        super().__init__()
        self.tower = conv(3, 8, 5)
    def forward(self, a, b):
        return self.tower(a) - self.tower(b)

class Timed(nn.Module):
    def __init__(self):
        super().__init__()
        self.time = nn.Linear(16, 3)
        self.stages = nn.ModuleList([conv(3, 3, s=2) for _ in range(4)])
    def forward(self, x, t):
        t = self.time(t)[:, :, None, None]
        for stage in self.stages:
            x = stage(x) + t
        return x
"""

_DOWN = [f"conv name=down{n} kernel=4 stride=2 padding=1 out_channels=512" for n in range(8)]
_UP = "conv_transpose name=up{0} kernel=4 stride=2 padding=1 out_channels=512"
_PIX2PIX = [*_DOWN, *(f"{_UP}; concat from=up{{0}},down{{0}}".format(n) for n in range(6, -1, -1))]
_ENTRIES = {
    "inception": "Inception",
    "atrous": "Atrous",
    "dense": "Dense",
    "transformer": "Transformer",
    "residual_unet": "ResidualUNet",
    "pyramid": "Pyramid",
    "skip_sums": "SkipSums",
    "twins": "Twins",
}
MODELS = {
    name: {"source": SOURCE, "entry": f"{entry}()", "input": "3x64x64"}
    for name, entry in _ENTRIES.items()
} | {
    "timed": {"source": SOURCE, "entry": "Timed()", "input": "3x64x64", "other_inputs": "16"},
    "pix2pix": {"layers": "; ".join([*_PIX2PIX, _UP.format("_last")]), "input": "256x256"},
    "twenty_branches": {
        "layers": "".join(f"conv name=b{n} kernel=1 from=input; " for n in range(20))
        + f"add from={','.join(f'b{n}' for n in range(20))}",
        "input": "8x8",
    },
    "video": {"layers": "conv kernel=3 out_channels=8; max_pool kernel=2", "input": "16x64x48"},
    "one_activation": {"layers": "identity", "input": "4x4"},
    "long_names": {"layers": f"conv kernel=3 name={'W' * 150}; flatten", "input": "9000x12"},
}


def random_layers(rng):
    """Convolutions, pools, upsamplings and merges, which read any earlier layer that fits."""
    lines, sides = [], {"input": 32}
    for number in range(rng.randint(1, 45)):
        source = rng.choice(list(sides)[-rng.choice([1, 1, 1, 4]) :])
        side, name = sides[source], rng.choice(["n", "a.", "a.b.", "c1_x"]) + str(number)
        alike = [other for other in sides if sides[other] == side and other != source]
        choices = [
            (f"conv kernel=3 padding=1 out_channels={rng.choice([4, 64])} from={source}", side)
        ] * 2
        choices += [(f"max_pool kernel=2 from={source}", side // 2)] * (side > 1)
        choices += [(f"upsample scale=2 from={source}", side * 2)] * (side < 32)
        choices += [(f"concat from={source},{other}", side) for other in alike[-2:]]
        line, sides[name] = rng.choice(choices)
        lines.append(f"{line} name={name}")
    return "; ".join(lines)
