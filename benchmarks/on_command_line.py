"""Whole commands, against the time that Python takes to load numpy and pydantic."""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from random import Random

import kernelwalk
from benchmarks.measuring import layer, show, typical


def run(rng: Random) -> None:
    def flags(side: int) -> list[str]:
        return [f"--{name}={value}" for name, value in layer(rng, side // 2, side).items()]

    # pip does this on installing, but a checkout may hold no bytecode.
    compileall.compile_dir(kernelwalk.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:

        def timed(*arguments: str) -> float:
            command = [sys.executable, *arguments]
            return typical(
                [partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)] * 5
            )

        start = "the imports", timed("-c", "import numpy; from pydantic import BaseModel")
        for work, arguments in {
            "shape, up to 8×8": ["shape", *flags(8)],
            "shape, up to 100000×100000": ["shape", *flags(100_000)],
            "figure as GIF, up to 8×8": ["figure", *flags(8), "-o", "a.gif"],
            "figure as PNG, up to 512×512": ["figure", *flags(512), "-o", "a.png"],
            "network, ResNet-50": ["network", "--preset", "resnet50"],
        }.items():
            show(work, timed("-m", "kernelwalk", *arguments), start, 1.5 if "shape" in work else 0)
