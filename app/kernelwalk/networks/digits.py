"""The trained digit classifier's numbers, and drawings made to look like what it learned from.

MNIST's digits are white on black, fit a box of 20 cells, and have their centre of mass in the
middle of 28. scripts/train_digits.py writes the file.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator, WithJsonSchema

from kernelwalk.core import limits
from kernelwalk.core.windows import Floats
from kernelwalk.networks.ops.interpolation import resized

SIDE, _BOX = 28, 20
_PEN = 2.4
"""The usual width of a stroke in MNIST, in cells."""
_POINT = re.compile(r"(-?[0-9]{1,5}(?:\.[0-9]+)?),(-?[0-9]{1,5}(?:\.[0-9]+)?)")


@cache
def stored() -> Mapping[str, Any]:
    """Weights under PyTorch's names, and as `samples` one of each digit that it did not learn."""
    with np.load(Path(__file__).with_name("digits.npz")) as arrays:
        return dict(arrays)


def _strokes(text: Any) -> tuple[Floats, ...]:
    if text == "none":
        return ()
    words = [stroke.split() for stroke in text.split(";")] if isinstance(text, str) else []
    limits.STROKE_POINTS.check(sum(map(len, words)), "strokes")
    points = [[_POINT.fullmatch(word) for word in stroke] for stroke in words if stroke]
    if not points or not all(map(all, points)):
        raise ValueError("it takes points as x,y, with a semicolon between strokes: 2,1 8,1 4,9")
    return tuple(np.array([point.groups() for point in s if point], np.float64) for s in points)


Strokes = Annotated[
    tuple[Floats, ...], PlainValidator(_strokes), WithJsonSchema({"type": "string"})
]


def drawn(strokes: tuple[Floats, ...]) -> Floats:
    """Lines through points (x, y), in a pen that is as wide however large the drawing is."""
    if not strokes:
        return np.zeros((SIDE, SIDE))
    points = np.concatenate(strokes)
    low, size = points.min(axis=0), np.ptp(points, axis=0).max()
    # A point is a complex number here, which keeps the distance to a line short to write.
    lines = [(stroke - low) @ np.array([1, 1j]) * (_BOX - _PEN) / (size or 1) for stroke in strokes]
    starts = np.concatenate([line[:-1] if len(line) > 1 else line for line in lines])
    ways = np.concatenate([line[1:] if len(line) > 1 else line for line in lines]) - starts
    across = np.arange(_BOX) + 0.5 - _PEN / 2
    offsets = (across + 1j * across[:, None])[..., None] - starts
    along = ((offsets * ways.conj()).real / np.maximum(abs(ways) ** 2, 1e-12)).clip(0, 1)
    distance = abs(offsets - along * ways).min(axis=-1)
    return _centred((_PEN / 2 + 0.5 - distance).clip(0, 1))


def scanned(grey: Floats) -> Floats:
    """A picture of a digit, of any size, in dark ink or in light."""
    ink = grey - np.median(grey)
    ink = ink if ink.max() >= -ink.min() else -ink
    ink = (2 * ink / (ink.max() or 1) - 0.5).clip(0, 1)  # paper's grain and shadows drop out
    rows, cols = np.nonzero(ink > 0.25)
    if not rows.size:
        return np.zeros((SIDE, SIDE))
    ink = ink[rows.min() : rows.max() + 1, cols.min() : cols.max() + 1]
    height, width = (max(round(_BOX * side / max(ink.shape)), 1) for side in ink.shape)
    small = resized(resized(ink, 0, height), 1, width)
    # A fine pen leaves faint lines at this size.
    return _centred((small / np.quantile(small[small > 0], 0.7)).clip(0, 1))


def _centred(ink: Floats) -> Floats:
    middle = [round(float((at * ink).sum() / ink.sum())) for at in np.indices(ink.shape)]
    top, left = (SIDE // 2 + at for at in middle)
    room = np.pad(ink, SIDE)
    return room[top : top + SIDE, left : left + SIDE]
