"""Where a model's bytes are, and the arrays in them, which are read only when asked for."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks.onnx.sources import Source, opened
from kernelwalk.networks.onnx.wire import BrokenError, ByteRange, varints
from kernelwalk.spec.base import quoted

Array = NDArray[Any]

DTYPES = {1: "<f4", 2: "u1", 3: "i1", 4: "<u2", 5: "<i2", 6: "<i4", 7: "<i8", 9: "?"}
DTYPES |= {10: "<f2", 11: "<f8", 12: "<u4", 13: "<u8"}
"""NumPy's names for ONNX's element types."""
INT32, INT64, STRING, BOOL = 6, 7, 8, 9

MOST_FOLDED, _MOST_SETTINGS = 1024, 8
"""The cells of an array that can bear on a shape: of int64, and of any other type."""


@dataclass(frozen=True, slots=True)
class Stored:
    source: Source
    shape: Sizes
    element_type: int
    spans: list[ByteRange]
    as_varints: bool
    external: dict[str, str]
    """The location and offset of data in another file."""

    @property
    def is_small(self) -> bool:
        """static/modules/onnx.js keeps the same arrays."""
        return prod(self.shape) <= (MOST_FOLDED if self.element_type == INT64 else _MOST_SETTINGS)

    @property
    def is_present(self) -> bool:
        has_data = isinstance(self.source, Path) if self.external else bool(self.spans)
        return self.element_type in DTYPES and (has_data or 0 in self.shape)

    def read(self) -> Array:
        dtype, cells = np.dtype(DTYPES[self.element_type]), prod(self.shape)
        try:
            source, spans = self._beside(cells * dtype.itemsize) or (self.source, self.spans)
            if sum(span.size for span in spans) > 10 * cells:  # a varint takes up to 10 bytes
                raise ValueError("it holds more than its shape")
            with opened(source) as file:
                data = b"".join(_read(file, span) for span in spans)
            if not self.as_varints:
                return np.frombuffer(data, dtype).reshape(self.shape)
            # A half-precision number is stored as its bits.
            bits = np.array(varints(data), np.int64).astype(f"<i{dtype.itemsize}")
            return bits.view(dtype).reshape(self.shape)
        except InputError:
            raise
        except (OSError, ValueError, OverflowError, RuntimeError, BrokenError):
            where = quoted(self.external.get("location")) if self.external else "the file"
            raise InputError("model", f"An array in {where} is missing or damaged.") from None

    def _beside(self, size: int) -> tuple[Path, list[ByteRange]] | None:
        if not self.external or not isinstance(self.source, Path):
            return None
        folder, location = self.source.parent.resolve(), self.external.get("location", "")
        path = (folder / location).resolve()
        if not path.is_relative_to(folder):
            message = f"The external data, {quoted(location)}, is outside the model's folder."
            raise InputError("model", f"{message} Put it beside the model.")
        offset = int(self.external.get("offset", 0))
        if not path.is_file() or offset + size > path.stat().st_size:
            raise OSError(location)
        return path, [ByteRange(offset, size)]


def _read(file: BinaryIO, span: ByteRange) -> bytes:
    file.seek(span.start)
    return file.read(span.size)
