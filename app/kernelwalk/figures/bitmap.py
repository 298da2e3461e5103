"""A picture's pixels, with no imaging library behind them."""

import struct
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
_RGB, _INDEXED = 2, 3


class Bitmap(NamedTuple):
    pixels: Bytes
    """[row, column] of indices into the palette, or without one [row, column, RGB]."""
    palette: Bytes | None = None
    """[index, RGBA]."""

    def colours(self) -> Bytes:
        return self.pixels if self.palette is None else self.palette[self.pixels]

    def on_paper(self, paper: tuple[int, int, int]) -> Bytes:
        """RGB, for formats whose pictures are opaque."""
        if self.palette is None:
            return self.pixels
        ink, alpha = self.palette[:, :3], self.palette[:, 3:] / 255
        return np.asarray(np.rint(ink * alpha + paper * (1 - alpha)), np.uint8)[self.pixels]

    def png(self) -> bytes:
        rows, cols = self.pixels.shape[:2]
        kind = _RGB if self.palette is None else _INDEXED
        chunks = {b"IHDR": struct.pack(">IIBBBBB", cols, rows, 8, kind, 0, 0, 0)}
        if self.palette is not None:
            chunks[b"PLTE"] = self.palette[:, :3].tobytes()
            chunks[b"tRNS"] = self.palette[:, 3].tobytes()
        unfiltered = np.concatenate(
            [np.zeros((rows, 1), np.uint8), self.pixels.reshape(rows, -1)], 1
        )
        chunks |= {b"IDAT": zlib.compress(unfiltered.tobytes(), 1), b"IEND": b""}
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)
            for name, data in chunks.items()
        )
