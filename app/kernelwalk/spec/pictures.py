"""A picture file's pixels, as they are seen: upright, and on white where it is transparent."""

import io
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes

# For a photo with more cells than an array may have. Its details still show at this size.
_LONGEST_SIDE = 512


def read_picture(field: str, data: bytes, grey: bool, size: Sizes) -> tuple[NDArray[Any], Sizes]:
    """The pixels, channels first, at `size` if that has two axes; and the picture's own size."""
    picture = _opened(field, data)
    own = (picture.height, picture.width)
    grey = grey or Image.getmodebase(picture.mode) == "L"
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    deep = picture.mode.startswith(("I", "F"))  # more than 8 bits, which are kept
    picture = picture.convert("F" if deep else "L" if grey else "RGB")
    channels = len(picture.getbands())
    if len(size) == 2:
        limits.CELLS.check(prod(size) * channels, field)
        picture = picture.resize((size[1], size[0]), Image.Resampling.LANCZOS)
    elif prod(own) * channels > limits.CELLS.most:
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    pixels = np.asarray(picture)
    return (np.moveaxis(pixels, -1, 0) if channels > 1 else pixels), own


def _opened(field: str, data: bytes) -> Image.Image:
    try:
        picture = Image.open(io.BytesIO(data))
        limits.PICTURE.check(picture.width * picture.height, field)
        return ImageOps.exif_transpose(picture)
    except Image.DecompressionBombError:
        raise InputError(field, "The picture has too many pixels. Scale it down first.") from None
    except (OSError, SyntaxError):
        raise InputError(field, "The picture is damaged, or of an unknown kind.") from None
