"""GIF with one palette for the whole animation, and in each frame only the pixels that changed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from kernelwalk.figures.scene import Picture
from kernelwalk.figures.writers.animation import Animation
from kernelwalk.figures.writers.raster import Painter

_UNCHANGED = 0
Pixels = NDArray[np.uint32]


def _pixels(image: Image.Image) -> Pixels:
    """Each colour as one number, 0xBBGGRR."""
    packed = np.frombuffer(image.tobytes("raw", "RGBX"), "<u4") & np.uint32(0xFFFFFF)
    return np.asarray(packed, np.uint32).reshape(image.height, image.width)


def _channels(colours: Pixels) -> NDArray[np.uint8]:
    return colours.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]


class _Palette:
    """The commonest colours of some frames exactly, so that flat areas stay flat, and then a
    spread over the rest."""

    def __init__(self, samples: list[Pixels], size: int) -> None:
        seen = np.concatenate([sample[::2].ravel() for sample in samples])
        colours, counts = np.unique(seen, return_counts=True)
        by_use = colours[np.argsort(-counts, kind="stable")]
        common, rest = _channels(by_use[: size // 4]), _channels(by_use[size // 4 :])
        if len(rest):
            some = Image.fromarray(rest[None, :: len(rest) // 4000 + 1].copy())
            spread = some.quantize(size - len(common) - 1)
            common = np.vstack([common, np.array(spread.getpalette(), np.uint8).reshape(-1, 3)])
        self.colours = common[: size - 1]
        # Filled in as colours turn up; untouched pages of it are never allocated.
        self._index = np.zeros(2**24, np.uint8)

    def __call__(self, pixels: Pixels) -> NDArray[np.uint8]:
        indices = self._index.take(pixels)
        if not indices.all():
            fresh = np.unique(pixels[indices == _UNCHANGED])
            known = self.colours.astype(np.float32)
            for start in range(0, len(fresh), 8192):
                batch = fresh[start : start + 8192]
                products = _channels(batch).astype(np.float32) @ known.T
                distance = (known**2).sum(axis=1) - 2 * products
                self._index[batch] = distance.argmin(axis=1) + 1
            indices = self._index.take(pixels)
        return indices


def write(animation: Animation) -> bytes:
    painter = Painter(animation)
    chosen = {0, animation.poster, len(animation.frames) - 1}
    samples = {n: _pixels(painter.frame(animation.frames[n])) for n in sorted(chosen)}
    shaded = any(isinstance(item, Picture) for items in animation.backdrop for item in items)
    palette = _Palette(list(samples.values()), 256 if shaded else 64)
    previous = samples[0]
    first = Image.fromarray(palette(previous))
    first.putpalette(bytes(3) + palette.colours.tobytes())
    timing: dict[str, Any] = {"duration": round(100 / animation.fps) * 10, "disposal": 1}
    parts = GifImagePlugin.getheader(first, info={"loop": 0, "optimize": False})[0]
    parts += GifImagePlugin.getdata(first, **timing)
    for n, frame in enumerate(animation.frames[1:], start=1):
        pixels = samples[n] if n in samples else _pixels(painter.frame(frame))
        changed = pixels != previous
        rows, cols = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        top, left = (rows[0], cols[0]) if len(rows) else (0, 0)
        box = slice(top, rows.max(initial=0) + 1), slice(left, cols.max(initial=0) + 1)
        patch = np.full(changed[box].shape, _UNCHANGED, np.uint8)
        patch[changed[box]] = palette(pixels[changed])
        parts += GifImagePlugin.getdata(
            Image.fromarray(patch), (int(left), int(top)), transparency=_UNCHANGED, **timing
        )
        previous = pixels
    return b"".join([*parts, b";"])
