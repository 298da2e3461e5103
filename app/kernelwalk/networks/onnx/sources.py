"""The forms in which an ONNX file arrives."""

import io
import zlib
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError


@dataclass(frozen=True)
class Upload:
    """A stranger's file, kept on disk for the length of a request. It has no folder to read."""

    path: Path


Source = Path | Upload | bytes
"""Only a `Path` may have external data."""
_GZIP, _WITH_GZIP_HEADER = b"\x1f\x8b", 31


def opened(source: Source) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    return (source if isinstance(source, Path) else source.path).open("rb")


def from_text(text: str) -> bytes:
    """Base64 in either alphabet, of the file or of its gzip. A text is never taken for a path."""
    try:
        # A URL's query turns each + into a space.
        digits = (
            text.strip("\r\n").replace(" ", "+").replace("\n", "").replace("\r", "").rstrip("=")
        )
        data = b64decode(digits + "=" * (-len(digits) % 4), b"-_", validate=True)
        if not data.startswith(_GZIP):
            return data
        data = zlib.decompressobj(_WITH_GZIP_HEADER).decompress(data, limits.BODY.most + 1)
    except (ValueError, zlib.error):
        message = "As text, model is an ONNX file in Base64. Or send the file as the body."
        raise InputError("model", message) from None
    if len(data) > limits.BODY.most:
        message = f"model unpacks to more than {limits.BODY.most:,} bytes. Send it as the body."
        raise InputError("model", message)
    return data
