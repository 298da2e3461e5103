"""GIF with one palette for the whole animation, and in each frame only the pixels that changed."""

import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kernelwalk.figures.scene import Picture, Text
from kernelwalk.figures.writers.animation import Animation
from kernelwalk.figures.writers.raster import Painter

_UNCHANGED = 0
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
Pixels = NDArray[np.uint32]
Indices = NDArray[np.uint8]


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
        exact = max(size // 4, 12)
        common, rest = _channels(by_use[:exact]), _channels(by_use[exact:])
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


def _changes(new: Indices, old: Indices) -> Indices:
    """What has not changed is see-through, unless that would break a run of one colour."""
    starts = np.ones(new.shape, bool)
    starts[:, 1:] = new[:, 1:] != new[:, :-1]
    changed = np.logical_or.reduceat((new != old).ravel(), firsts := np.flatnonzero(starts))
    drawn = changed.repeat(np.diff(firsts, append=new.size)).reshape(new.shape)
    return np.where(drawn, new, np.uint8(_UNCHANGED))


def _frame(patch: Indices, left: int, top: int, hundredths: int, bits: int) -> bytes:
    """Written here, since Pillow's own frames spend eight bits on a colour, however few."""
    keep_and_see_through = 0b101
    control = struct.pack("<3sBHBx", b"!\xf9\x04", keep_and_see_through, hundredths, _UNCHANGED)
    place = struct.pack("<c4HxB", b",", left, top, *patch.shape[::-1], bits)
    return control + place + Image.fromarray(patch).tobytes("gif", "L", bits) + b"\0"


def _bits(animation: Animation) -> int:
    """For a colour. Pictures need most, and then the smooth edges of digits."""
    items = [item for layer in animation.backdrop for item in layer]
    if any(isinstance(item, Picture) for item in items):
        return 8
    texts = [item for item in (*items, *animation.frames[0].above) if isinstance(item, Text)]
    return 6 if sum(len(text.strings) for text in texts) > 12 else 5


def write(animation: Animation) -> bytes:
    painter, bits = Painter(animation), _bits(animation)
    chosen = {0, animation.poster, len(animation.frames) - 1}
    samples = {n: _pixels(painter.frame(animation.frames[n])) for n in sorted(chosen)}
    palette, hundredths = _Palette(list(samples.values()), 2**bits), round(100 / animation.fps)
    previous, shown = samples[0], palette(samples[0])
    colours = (bytes(3) + palette.colours.tobytes()).ljust(3 * 2**bits, b"\0")
    screen = struct.pack("<6s2HB2x", b"GIF89a", *painter.size, 0xF0 + bits - 1)
    parts = [screen, colours, _LOOP_FOR_EVER, _frame(shown, 0, 0, hundredths, bits)]
    for n, frame in enumerate(animation.frames[1:], start=1):
        pixels = samples[n] if n in samples else _pixels(painter.frame(frame))
        changed = pixels != previous
        rows, cols = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        top, left = (int(rows[0]), int(cols[0])) if len(rows) else (0, 0)
        box = slice(top, rows.max(initial=0) + 1), slice(left, cols.max(initial=0) + 1)
        new = shown[box].copy()
        new[changed[box]] = palette(pixels[changed])
        parts.append(_frame(_changes(new, shown[box]), left, top, hundredths, bits))
        previous, shown[box] = pixels, new
    return b"".join([*parts, b";"])
