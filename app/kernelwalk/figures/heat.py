"""Values as shades, for grids whose cells are too small for digits."""

from functools import cache

import numpy as np

from kernelwalk.core.values import quietly
from kernelwalk.core.windows import Bools, Floats
from kernelwalk.figures.bitmap import Bitmap, Bytes

# A picture cannot follow the page's theme, so a small value is a faint ink that shows the paper.
_INKS = {"input": (44, 116, 230), "kernel": (220, 134, 8), "output": (12, 152, 114)}
_NEGATIVE, _FAINTEST = (156, 88, 214), 20
_ABSENT_INK = (130, 140, 158, 80)
_ABSENT = 255


@cache
def _palette(ramp: str, signed: bool, top: int) -> Bytes:
    strengths = np.linspace(-1 if signed else 0, 1, top + 1)
    shades = [
        (*(_NEGATIVE if s < 0 else _INKS[ramp]), _FAINTEST + (255 - _FAINTEST) * abs(s))
        if ramp in _INKS
        else (255 * s, 255 * s, 255 * s, 255)
        for s in strengths
    ]
    return np.array([*shades, _ABSENT_INK][:256]).round().astype(np.uint8)


def _are_tones(values: Floats, low: float, high: float) -> bool:
    """Whether these are a picture's own, 0 to 255, though sharpening may have overshot at edges."""
    if high <= 64 or (low >= 0 and high <= 255):
        return bool(high > 64)
    few = values.ravel()[:: values.size // 5000 + 1]
    return bool(np.median(few) > 16 and np.mean((few >= 0) & (few <= 255)) > 0.8)


@quietly
def shade(values: Floats, ramp: str, absent: Bools | None = None) -> list[Bitmap]:
    """An image of each plane, on one scale. The ramp `rgb` makes one image of three planes."""
    hidden = ~np.isfinite(values)
    if absent is not None:
        hidden |= absent
    shown = values[~hidden] if hidden.any() else values
    low, high = (shown.min(), shown.max()) if shown.size else (0, 1)
    signed = bool(low < 0) and ramp not in ("grey", "rgb")
    if signed:
        low, high = -max(-low, high), max(-low, high)
    elif ramp in ("grey", "rgb") and _are_tones(shown, low, high):
        low, high, values = 0, 255, values.clip(0, 255)
    elif ramp in ("grey", "rgb") and low < 0 < high:  # a few strong edges must not dim the rest
        high = float(np.quantile(abs(shown.ravel()[:: shown.size // 5000 + 1]), 0.99)) or high
        low, values = -high, values.clip(-high, high)
    elif low == high:
        low, high = (0, 2 * high) if high > 0 else (low, low + 1)
    top = 255 if ramp in ("grey", "rgb") and not hidden.any() else _ABSENT - 1
    levels = ((values / 2 - low / 2) * (top / ((high / 2 - low / 2) or 1)) + 0.5).astype(np.uint8)
    levels[hidden] = _ABSENT
    if ramp == "rgb":
        return [Bitmap(np.dstack(list(levels)))]
    return [Bitmap(plane, _palette(ramp, signed, top)) for plane in levels]
