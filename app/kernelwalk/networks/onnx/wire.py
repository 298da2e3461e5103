"""Protocol buffers, read from a file without touching the large fields.

The generated parser would copy every weight, and cannot be stopped before a file of empty messages
has filled the memory.
"""

import struct
from collections.abc import Mapping
from typing import Any, BinaryIO, Literal, NamedTuple

from kernelwalk.core import limits

Schema = Mapping[int, tuple[str, "Literal['int', 'float', 'text', 'span'] | Schema"]]
"""The fields to read, by number: a name, and a kind or a message's own schema."""
Message = dict[str, list[Any]]
"""Any field may be repeated, or missing."""

_VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5
_LONGEST_TEXT = 4096
_DEEPEST = 60


class BrokenError(Exception):
    """The bytes are not what the schema describes."""


class ByteRange(NamedTuple):
    start: int
    size: int


class Reader:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.fields = file, 0

    def message(self, schema: Schema, at: int, end: int, depth: int = 0) -> Message:
        if depth > _DEEPEST:
            raise BrokenError("its parts are nested too deeply")
        file = self.file
        message: Message = {}
        while at < end:
            self._spend(1)
            file.seek(at)
            head = file.read(20)
            tag, used = _varint(head, 0)
            wire, start = tag & 7, at + used
            if wire == _SIZED:
                size, used = _varint(head, used)
                start = at + used
                at = start + size
            elif wire == _VARINT:
                at += _varint(head, used)[1]
            elif wire in (_FIXED_32, _FIXED_64):
                at = start + (4 if wire == _FIXED_32 else 8)
            else:
                raise BrokenError("it is in another format")
            if tag < 8:
                raise BrokenError("it is in another format")
            if at > end:
                raise BrokenError("it is cut short, or in another format")
            if field := schema.get(tag >> 3):
                name, kind = field
                values = message.setdefault(name, [])
                if not isinstance(kind, str):
                    values.append(self.message(kind, start, at, depth + 1))
                elif kind == "span":
                    values.append(ByteRange(start, at - start))
                else:
                    values += self._values(kind, start, at - start)
        return message

    def _values(self, kind: str, start: int, size: int) -> list[Any]:
        self.file.seek(start)
        if kind == "text":
            self._spend(min(size, _LONGEST_TEXT) // 256)
            return [self.file.read(min(size, _LONGEST_TEXT)).decode(errors="replace")]
        self._spend(size // 2)
        data = self.file.read(size)
        return varints(data) if kind == "int" else [*struct.unpack_from(f"<{size // 4}f", data)]

    def _spend(self, fields: int) -> None:
        self.fields += fields
        if self.fields > limits.MODEL_FIELDS.most:
            limits.MODEL_FIELDS.check(self.fields, "model")


def varints(data: bytes) -> list[int]:
    """Signed, of 64 bits."""
    values, at = [], 0
    while at < len(data):
        value, at = _varint(data, at)
        values.append((value + 2**63) % 2**64 - 2**63)
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    if at < len(data) and data[at] < 128:
        return data[at], at + 1
    value = 0
    for n, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << 7 * n
        if byte < 128:
            return value, at + n + 1
    raise BrokenError("it is cut short, or in another format")
