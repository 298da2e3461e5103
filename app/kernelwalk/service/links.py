"""A page's state as a link. Long fields are compressed into one, `packed`, which goes after the #.

The query then begins with `packed=fragment`, so a link that has lost its end can be told.
"""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlencode

from pydantic import TypeAdapter
from pydantic_core import to_json

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError

Fields = dict[str, str]
IN_FRAGMENT = "fragment"
_LONGEST_QUERY = 2000
"""What mail programs and course systems pass on unharmed."""
_SHORT_FIELD = 200
"""Fields that sliders and answer boxes set are shorter, so the browser can change them in place."""
_FIELDS = TypeAdapter(Fields)
_LOST = (
    "This link has lost its end: the part after the # is missing or cut short. "
    "Ask for the whole link, or copy it again."
)


def query_of(fields: Mapping[str, str]) -> str:
    return urlencode(fields, safe=",:")


@lru_cache(maxsize=2)  # every state of a sweep has the same long fields
def _compressed(text: bytes) -> str:
    return urlsafe_b64encode(zlib.compress(text)).decode().rstrip("=")


def packed(fields: Fields) -> Fields:
    long = {name: text for name, text in sorted(fields.items()) if len(text) > _SHORT_FIELD}
    if not long or (
        sum(map(len, long.values())) <= _LONGEST_QUERY and len(query_of(fields)) <= _LONGEST_QUERY
    ):
        return fields
    text, longest = to_json(long), max(long, key=lambda name: len(long[name]))
    limits.UNPACKED.check(len(text), longest)
    limits.LINK.check(len(data := _compressed(text)), longest)
    return {name: text for name, text in fields.items() if name not in long} | {"packed": data}


def unpacked(fields: Fields) -> Fields:
    rest = dict(fields)
    if not (data := rest.pop("packed", "")):
        return rest
    limits.LINK.check(len(data), "packed")
    try:
        stream = zlib.decompressobj()
        text = stream.decompress(urlsafe_b64decode(data + "=="), limits.UNPACKED.most)
        long = _FIELDS.validate_json(text)
    except (ValueError, zlib.error):
        raise InputError("packed", _LOST) from None
    limits.FIELDS.check(len(long), "packed")
    return long | rest


def link(path: str, fields: Fields) -> str:
    short = dict(packed(fields))
    if data := short.pop("packed", ""):
        return f"{path}?{query_of({'packed': IN_FRAGMENT} | short)}#{data}"
    return f"{path}?{query_of(short)}"
