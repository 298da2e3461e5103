"""Every view, byte for byte. After a change that is meant, look at the new files and keep them:

.venv/bin/python tests/figures/test_snapshots.py
"""

import base64
import io
import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from PIL import Image

from kernelwalk.figures.export import export
from kernelwalk.figures.subjects import parse_figure

FOLDER = Path(__file__).parent / "snapshots"
SNAPSHOTS = {
    "oblique": "input=5x5&kernel=3&stride=2&padding=1&step=4",
    "oblique-playing": "input=4x4&kernel=3&labels=none",
    "oblique-reflect": "input=4x4&kernel=3&padding=1&padding_mode=reflect&theme=dark&step=0",
    "oblique-transposed": "op=conv_transpose&input=3x3&kernel=3&stride=2&padding=1&step=7",
    "oblique-channels": "input=4x4&kernel=2&in_channels=2&out_channels=2&bias=true&step=12",
    "oblique-3d": "input=3x3x3&kernel=2x2x2&step=5",
    "oblique-depthwise": "input=9x9&kernel=3&in_channels=12&out_channels=12&groups=12&step=70",
    "oblique-slide": "input=16x16&kernel=5&in_channels=3&out_channels=4&aspect=16:9&step=350",
    "oblique-pool": "op=avg_pool&input=5x5&kernel=2&ceil_mode=true&width=360&step=8",
    "flat": "input=6x6&kernel=3&dilation=2&labels=symbols&view=flat&step=1",
    "flat-channels": "input=4x4&kernel=3&in_channels=2&out_channels=2&view=flat&step=5",
    "flat-causal": "input=8&kernel=2&dilation=2&padding=causal&view=flat&step=5",
    "flat-picture": "input=64x64&x=sample&w=sobel&shading=picture&view=flat&step=1300",
    "flat-adaptive": "op=adaptive_max_pool&input=5x7&output_size=2x3&view=flat&width=360&step=4",
    "stamp": "op=conv_transpose&input=2x2&kernel=3&stride=2&padding=1&view=stamp&step=2",
    "stamp-1d": "op=conv_transpose&input=3&kernel=3&stride=2&labels=symbols&view=stamp&step=1",
    "patches": "input=4x4&kernel=2&stride=2&out_channels=2&view=patches&step=2",
    "matrix": "input=4x4&kernel=3&labels=symbols&view=matrix&step=1",
    "matrix-pattern": "input=20x20&kernel=3&view=matrix&step=100",
    "coverage": "input=6x6&kernel=3&stride=2&view=coverage&step=3",
    "backward": "input=4x4&kernel=3&view=backward&step=2",
    "backward-pool": "op=max_pool&input=4x4&kernel=2&view=backward&theme=dark&step=1",
}


def drawn(name):
    return export(parse_figure(dict(parse_qsl(SNAPSHOTS[name]))), "svg").decode()


def comparable(svg):
    """An element to a line, and pictures as their pixels: zlib's bytes vary with its version."""

    def pixels(match):
        return Image.open(io.BytesIO(base64.b64decode(match[1]))).convert("RGBA").tobytes().hex()

    return re.sub(r"base64,([^\"]+)", pixels, svg).split("><")


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_figure_is_as_it_was(name):
    assert comparable(drawn(name)) == comparable((FOLDER / f"{name}.svg").read_text("utf-8"))


if __name__ == "__main__":
    for name in SNAPSHOTS:
        (FOLDER / f"{name}.svg").write_text(drawn(name), "utf-8")
