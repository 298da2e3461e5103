"""Values against PyTorch, and GIFs against the LaTeX route."""

import importlib
import importlib.util
import io
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from html import unescape
from pathlib import Path
from random import Random
from statistics import median
from typing import Any
from urllib.parse import parse_qsl

import numpy as np
from PIL import Image, ImageSequence

from benchmarks.measuring import layer, seconds, show, stack, typical
from kernelwalk import Layer, Network
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.figures.writers import player
from kernelwalk.figures.writers.player import payload
from kernelwalk.networks.presets import PRESETS
from kernelwalk.service.routes import handle


def _values(rng: Random) -> None:
    normal = np.random.default_rng(rng.randrange(2**32)).normal
    rgb, stem = normal(size=(3, 224, 224)), normal(size=(64, 3, 7, 7))
    maps, slices, last = (
        normal(size=(144, 56, 56)),
        normal(size=(144, 1, 3, 3)),
        normal(size=(512, 14, 14)),
    )
    cases: dict[str, tuple[dict[str, Any], str, tuple[Any, ...]]] = {
        "224×224×3, 64 filters of 7×7, stride 2": (
            {"x": rgb, "w": stem, "stride": 2, "padding": 3},
            "conv2d",
            (stem, None, 2, 3),
        ),
        "56×56×144, depthwise 3×3": (
            {"x": maps, "w": slices, "groups": 144, "padding": 1},
            "conv2d",
            (slices, None, 1, 1, 1, 144),
        ),
        "14×14×512, adaptive average to 7×7": (
            {"x": last, "op": "adaptive_avg_pool", "output_size": 7},
            "adaptive_avg_pool2d",
            (7,),
        ),
    }
    for name, (fields, function, arguments) in cases.items():
        ours = typical([lambda fields=fields: Layer(**fields).y] * 40)
        if not importlib.util.find_spec("torch"):
            show(f"values, {name} (no PyTorch)", ours)
            continue
        torch = importlib.import_module("torch")
        torch.set_num_threads(1)
        given = [
            torch.tensor(a) if isinstance(a, np.ndarray) else a
            for a in (fields["x"][None], *arguments)
        ]
        theirs = typical([partial(getattr(torch.nn.functional, function), *given)] * 40)
        show(f"values, {name}", ours, ("PyTorch", theirs), 1)


def _long_walk() -> None:
    mnist, small = (Layer(input=(side, side), kernel=k).figure() for side, k in ((28, 5), (5, 3)))
    show(
        f"PDF of a 28×28 walk, {len(mnist.render('pdf')):,} bytes",
        seconds(partial(mnist.render, "pdf")),
        None,
        2,
    )
    per_step = []
    for figure in (mnist, small):
        with Image.open(io.BytesIO(gif := figure.render("gif"))) as image:
            per_step.append(
                np.array([typical([partial(figure.render, "gif")] * 3), len(gif)]) / image.n_frames
            )
    (taken, size), (base, base_size) = per_step
    show(f"GIF of 28×28, a step; {size / base_size:.2f}× the bytes", taken, ("5×5", base), 2)


def _latex_route(sources: list[bytes], folder: Path) -> None:
    """pdflatex on each step's TikZ, rasterise, assemble."""
    call = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    for n, source in enumerate(sources):
        (folder / f"{n:02}.tex").write_bytes(source)
        call(["pdflatex", "-halt-on-error", f"{n:02}.tex"])
        call(
            [
                "pdftoppm",
                "-png",
                "-singlefile",
                "-scale-to-x",
                "395",
                "-scale-to-y",
                "-1",
                f"{n:02}.pdf",
                f"{n:02}",
            ]
        )
    first, *rest = (Image.open(file).convert("RGB") for file in sorted(folder.glob("*.png")))
    first.save(folder / "all.gif", save_all=True, append_images=rest)


def _gif() -> None:
    same = Layer(input=(5, 5), kernel=3, padding=1)
    figure = partial(same.figure, labels="none", width=395)
    ours = typical([lambda: figure().render("gif")] * 9)
    with Image.open(io.BytesIO(figure().render("gif"))) as gif:
        first, *rest = (frame.convert("RGB") for frame in ImageSequence.Iterator(gif))
    encode = partial(first.save, format="GIF", save_all=True, append_images=rest)
    show(
        "GIF, 25 steps, 395 px",
        ours,
        ("Pillow's encoding", typical([lambda: encode(io.BytesIO())] * 3)),
        0.5,
    )
    if shutil.which("pdflatex") and shutil.which("pdftoppm"):
        sources = [figure(step=step).render("tex") for step in range(25)]
        with tempfile.TemporaryDirectory() as folder:
            latex = seconds(partial(_latex_route, sources, Path(folder)))
        show("the LaTeX route", latex)
        show("GIF, 25 steps, 395 px", ours, ("the LaTeX route", latex), 1 / 150)
    for name, published, subject in (
        ("i=5, k=3, p=1", 276_460, same),
        ("i=5, k=3, p=1, s=2", 118_422, Layer(input=(5, 5), kernel=3, padding=1, stride=2)),
        ("i=7, k=3, d=2", 124_951, Layer(input=(7, 7), kernel=3, dilation=2)),
        (
            "transposed, a=1",
            303_965,
            Layer(
                op="conv_transpose", input=(3, 3), kernel=3, stride=2, padding=1, output_padding=1
            ),
        ),
    ):
        width, target = (445, 0.4) if "transposed" in name else (395, 0.5)
        drawn = subject.figure(labels="none", width=width)
        gif_size, svg_size = len(drawn.render("gif")), len(drawn.render("svg"))
        print(
            f"  {name:<20}GIF {gif_size:,} bytes, {gif_size / published:.2f}× the paper's (target "
            f"{target}); SVG {svg_size:,}, {svg_size / published:.3f}× (target 0.1)"
        )


_EXPLORE_LINK = r'\?([^"]*)" aria-label="Explore'
_SAME = {"kernel": 3, "padding": 1}
_REAL_LAYERS: dict[str, dict[str, object]] = {
    "3 s of audio, 512 filters": {
        "input": 48000,
        "kernel": 400,
        "stride": 160,
        "out_channels": 512,
    },
    "1080p RGB, 64 filters": _SAME | {"input": "1080x1920", "in_channels": 3, "out_channels": 64},
    "1080p grey, as a picture": {"input": "1080x1920", "w": "sobel", "shading": "picture"},
    "a 155×240×240 scan": _SAME | {"input": "155x240x240", "in_channels": 4, "out_channels": 32},
    "2048 → 2048 channels": _SAME | {"input": "7x7", "in_channels": 2048, "out_channels": 2048},
}


def _drawing(fields: Mapping[str, object], runs: int = 9) -> float:
    """From the fields to what the player starts with."""

    def draw() -> None:
        spec = parse_figure(fields)
        player.payload(scene_of(spec), spec)

    return typical([draw] * runs)


def _real_layers() -> None:
    small = "5×5", _drawing({"input": "5x5", "kernel": 3}, 99)
    for name, fields in _REAL_LAYERS.items():
        show(f"draw {name}", _drawing(fields), small, 50)
    pages = (handle("network", {"preset": preset}).body.decode() for preset in PRESETS)
    links = {unescape(link) for page in pages for link in re.findall(_EXPLORE_LINK, page)}
    slowest = max(_drawing(dict(parse_qsl(link)), 3) for link in links)
    show(f"draw the slowest of the presets' {len(links)} layers", slowest, small, 50)


def _architecture(rng: Random) -> None:
    """Each from the request on, at sizes that no cache has seen."""

    def drawn(side: int) -> object:
        spec = parse_figure({"preset": "resnet50", "input": side, "view": "architecture"})
        return payload(scene_of(spec), spec)

    sides = rng.sample(range(200, 400), 42)
    pairs = [
        (
            seconds(partial(drawn, a)),
            seconds(lambda b=b: Network(preset="resnet50", input=b).table()),
        )
        for a, b in zip(sides[::2], sides[1::2], strict=True)
    ]
    figure, table = map(median, zip(*pairs, strict=True))
    show("ResNet-50's architecture, ready to play", figure, ("its table", table), 2)


def run(rng: Random) -> None:
    _values(rng)
    _gif()
    _architecture(rng)
    _long_walk()
    _real_layers()
    jobs: dict[str, Callable[[Layer], object]] = {
        "shape": Layer.shape,
        "values": lambda subject: subject.y,
        "still PNG": lambda subject: subject.figure().render("png"),
    }
    for name, job in jobs.items():
        for side in (8, 512):
            fields = [layer(rng, side // 2, side) for _ in range(7)]
            show(
                f"{name}, up to {side}×{side}",
                typical(lambda f=f, job=job: job(Layer(**f)) for f in fields),
            )
    few, many = (
        typical([partial(Network, input=(64, 64), layers=stack(rng, depth))] * 9)
        for depth in (50, 500)
    )
    show("network, 500 layers", many, ("50 layers", few), 12)
