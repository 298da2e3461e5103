"""A picture as Python programs hold it: a path, an image of Pillow's, or an array of any size."""

import os
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from kernelwalk.core import limits, samples
from kernelwalk.spec.files import read_file


def as_x(given: Any) -> Any:
    """What the field `x` takes."""
    is_name = isinstance(given, str) and given not in samples.NAMED_INPUTS and given[-1:].isalpha()
    if isinstance(given, os.PathLike) or (is_name and Path(given).suffix):
        path = Path(given).expanduser()
        return read_file("x", path.name, path.read_bytes()).value
    if hasattr(given, "getbands"):
        given = np.asarray(given.convert("L" if given.mode in ("1", "L") else "RGBA"))
    if hasattr(given, "detach"):
        given = given.detach().cpu().numpy()
    if isinstance(given, np.ndarray) and given.dtype == np.uint8:
        every = ceil((1.1 * given.size / limits.CELLS.most) ** 0.5) or 1
        return given[tuple(slice(None, None, every if side > 4 else 1) for side in given.shape)]
    return given
