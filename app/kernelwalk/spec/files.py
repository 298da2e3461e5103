"""A user's file as the value of a field: text in any encoding, a NumPy array, or a picture."""

import io
import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

import charset_normalizer
import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.errors import FileError, InputError
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats
from kernelwalk.spec.ambiguity import settled_table
from kernelwalk.spec.arrays import ARRAY_FIELDS, as_array
from kernelwalk.spec.pasted import FileText
from kernelwalk.spec.sizes import looks_like_picture, parse_sizes, whole_number

_PICTURE_SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".bmp",
    ".webp",
    ".avif",
    ".tif",
    ".tiff",
    ".pgm",
    ".ppm",
}
_SIGNATURES = {b"\x93NUMPY": ".npy", b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


class FileValue(NamedTuple):
    value: Floats | str
    note: str = ""
    """What was done to make it fit, for the user to be told."""
    is_picture: bool = False


def decode(data: bytes, field: str) -> str:
    # Numbers are no language, so the detector's ranking is no guide: the first that fits wins.
    fitting = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = str(min(fitting, key=lambda match: _ENCODINGS.index(match.encoding)))
    if "\0" in text:
        raise InputError(field, "This is not a text file. Save a spreadsheet as CSV.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_file(field: str, name: str, data: bytes, fields: Mapping[str, Any] = {}) -> FileValue:
    """`fields` are the request's others: their sizes settle what the file leaves open."""
    suffix = PurePath(name).suffix.lower()
    suffix = next((kind for mark, kind in _SIGNATURES.items() if data.startswith(mark)), suffix)
    try:
        limits.FILE.check(len(data), field)
        if field not in ARRAY_FIELDS:
            return FileValue(decode(data, field))
        if suffix in _PICTURE_SUFFIXES:
            return _picture(field, data, fields)
        if suffix in (".npy", ".npz"):
            return _numpy_array(field, data, fields)
        text = FileText(decode(data, field))
        if text.strip().isalpha():  # the name of a sample
            return FileValue(text)
        return FileValue(as_array(settled_table(field, text, fields), field))
    except InputError as error:
        raise FileError(field, f"{name}: {error.message}", error.fix) from None


def _sizes_for(field: str, fields: Mapping[str, Any]) -> Sizes:
    given = fields.get("input") if field == "x" else None
    return parse_sizes(given, "input", 1) if given else ()


def _numpy_array(field: str, data: bytes, fields: Mapping[str, Any]) -> FileValue:
    if not data.startswith(b"\x93NUMPY"):
        raise InputError(field, "This is not one NumPy array. Save it with np.save.")
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, OverflowError) as error:
        raise InputError(field, f"NumPy cannot read it: {error}") from None
    note, sizes = "", _sizes_for(field, fields)
    channels_last = array.ndim == 3 and looks_like_picture(array.shape) and array.shape[0] > 4
    if field == "x" and channels_last and sizes in ((), array.shape[:2]):
        note = f"The array is {times(array.shape)}, so its last axis was taken for the channels."
        array = np.moveaxis(array, -1, 0)
    return FileValue(as_array(array.astype(float) if array.dtype == bool else array, field), note)


def _picture(field: str, data: bytes, fields: Mapping[str, Any]) -> FileValue:
    from kernelwalk.spec.pictures import read_picture  # it needs Pillow, which not every host has

    channels = fields.get("in_channels")
    grey = bool(channels) and whole_number(channels, "in_channels", 1) == 1
    pixels, own = read_picture(field, data, grey, _sizes_for(field, fields))
    scaled = pixels.shape[-2:]
    note = "" if scaled == own else f"The picture was scaled from {times(own)} to {times(scaled)}."
    return FileValue(as_array(pixels, field), note, is_picture=True)
