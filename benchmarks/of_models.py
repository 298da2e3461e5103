"""Reading whole models: live ones against torchinfo, and pasted code."""

import importlib
import importlib.util
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random

from benchmarks.measuring import show, typical
from kernelwalk import InputError, Network

_STACK = """
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(8, 8, {kernel}, padding="same"), nn.BatchNorm2d(8)

    def forward(self, x):
        return x + F.relu(self.norm(self.conv(x)))

net = nn.Sequential(*[Block() for _ in range({depth})])
"""


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _live(rng: Random) -> None:
    if not all(map(importlib.util.find_spec, ("torchvision", "torchinfo"))):
        return print("  live models need torchvision and torchinfo")
    torch, models, torchinfo = map(
        importlib.import_module, ("torch", "torchvision.models", "torchinfo")
    )
    torch.set_num_threads(1)
    for title, model, side, most in (
        ("ResNet-50", models.resnet50(), 224, 1 / 5),
        ("FCN-ResNet-50", models.segmentation.fcn_resnet50(weights_backbone=None), 520, 1 / 50),
    ):
        usual, huge = (
            partial(Network, model=model.eval(), input=size)
            for size in (side, 8 * rng.randint(10**5, 10**6))
        )
        ours = typical([usual] * 9)
        theirs = typical([partial(torchinfo.summary, model, (1, 3, side, side), verbose=0)] * 3)
        show(f"live {title} at {side}", ours, ("torchinfo", theirs), most)
        show("the same, millions of cells a side", typical([huge] * 9), (f"at {side}", ours), 1.5)
        print(f"  its peak memory is {_peak_bytes(huge) / _peak_bytes(usual):.2f}× that at {side}")
    return None


def _refuse(source: str) -> None:
    with suppress(InputError):
        Network(source=source, input=8)


def run(rng: Random) -> None:
    _live(rng)
    kernel = rng.choice((3, 5, 7))
    few, many = (
        typical([partial(Network, source=_STACK.format(kernel=kernel, depth=n), input=64)] * 5)
        for n in (12, 120)
    )
    show("pasted class, 48 layers", few)
    show("pasted class, 480 layers", many, ("48 layers", few), 12)
    for name, source in (
        ("an endless loop", "while True: pass"),
        ("endless layers", "while True: nn.Conv1d(1, 1, 1)(torch.zeros(1, 1, 9))"),
    ):
        show(f"refusing {name}", typical([partial(_refuse, source)] * 3), most=0.5)
