"""Values as shades, for grids whose cells are too small for digits."""

from functools import cache

import numpy as np
from PIL import Image

from kernelwalk.core.plan import ceil_div
from kernelwalk.core.values import quietly
from kernelwalk.core.windows import Bools, Floats

# A picture cannot follow the page's theme, so these ramps have to sit well on both.
_RAMPS = {
    "input": [(236, 244, 254), (125, 172, 236), (22, 66, 148)],
    "kernel": [(246, 244, 240), (240, 170, 60), (168, 95, 0)],
    "output": [(238, 250, 245), (104, 200, 168), (6, 92, 70)],
    "grey": [(0, 0, 0), (255, 255, 255)],
}
_NEGATIVE = [(96, 44, 140), (186, 150, 214)]
_ABSENT, _TOP = 255, 254
_LONGEST_SIDE = 640


@cache
def _palette(ramp: str, signed: bool) -> bytes:
    stops = np.array(_NEGATIVE * signed + _RAMPS[ramp])
    at = np.linspace(0, len(stops) - 1, _TOP + 1)
    shades = np.stack([np.interp(at, range(len(stops)), part) for part in stops.T], axis=1)
    return np.vstack([shades.round(), [200, 206, 216]]).astype(np.uint8).tobytes()


@quietly
def shade(values: Floats, ramp: str, absent: Bools | None = None) -> list[Image.Image]:
    """An image of each plane, on one scale. The ramp `rgb` makes one image of three planes."""
    every = [slice(None, None, ceil_div(side, _LONGEST_SIDE)) for side in values.shape[1:]]
    values = values[:, every[0], every[1]]
    hidden = ~np.isfinite(values)
    if absent is not None:
        hidden |= absent[:, every[0], every[1]]
    shown = values[~hidden] if hidden.any() else values
    low, high = (shown.min(), shown.max()) if shown.size else (0, 1)
    signed = bool(low < 0) and ramp not in ("grey", "rgb")
    if signed:
        low, high = -max(-low, high), max(-low, high)
    elif ramp in ("grey", "rgb") and low >= 0 and 64 < high <= 255:
        low, high = 0, 255  # these are a picture's own tones
    elif ramp in ("grey", "rgb") and low < 0 < high:  # a few strong edges must not dim the rest
        high = float(np.quantile(abs(shown.ravel()[:: shown.size // 5000 + 1]), 0.99)) or high
        low, values = -high, values.clip(-high, high)
    elif low == high:
        low, high = (0, 2 * high) if high > 0 else (low, low + 1)
    levels = ((values / 2 - low / 2) * (_TOP / (high / 2 - low / 2)) + 0.5).astype(np.uint8)
    levels[hidden] = _ABSENT
    images = [Image.fromarray(plane) for plane in levels]
    if ramp == "rgb":
        return [Image.merge("RGB", images)]
    for image in images:
        image.putpalette(_palette(ramp, signed))
    return images
