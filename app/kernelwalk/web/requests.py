"""The fields of a request, from its query or its JSON body."""

from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from pydantic_core import from_json

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import Spec, as_name, quoted


async def raw_fields(request: Request) -> bytes:
    if request.method != "POST":
        return bytes(request.scope["query_string"])
    declared = request.headers.get("content-length", "")
    size, chunks = int(declared) if declared.isdigit() else 0, bytearray()
    try:
        limits.BODY.check(size, "body")
        async for chunk in request.stream():
            chunks += chunk
            limits.BODY.check(len(chunks), "body")
    except InputError as error:
        raise HTTPException(
            413, [{"loc": ["body"], "msg": error.message, "type": "too_large"}]
        ) from None
    return bytes(chunks)


def _pairs(query: bytes) -> list[tuple[str, str]]:
    return parse_qsl(query.decode(errors="replace"), keep_blank_values=True)


def _body(raw: bytes) -> dict[str, Any]:
    try:
        fields = from_json(raw, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise InputError((), f"The body is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise InputError((), f"The body must be a JSON object of fields, not {quoted(fields)}.")
    return fields


def strict_fields(request: Request, raw: bytes) -> dict[str, Any]:
    """For the API, where a slip must not give the answer to another question."""
    if request.method == "POST":
        if request.scope["query_string"]:
            raise InputError((), "A POST takes its fields in the JSON body, not in the URL.")
        return _body(raw)
    fields: dict[str, str] = {}
    for name, value in _pairs(raw):
        if value and fields.setdefault(name, value) != value:
            name = quoted(name)[1:-1]
            raise InputError(name, f"{name} is given twice. Write per-axis sizes as in 6x5.")
    return fields


def page_fields(request: Request, raw: bytes) -> dict[str, Any]:
    """For pages, where the last of two values counts, and an HTML-escaped link still opens."""
    pairs = _body(raw).items() if request.method == "POST" else _pairs(raw)
    return {as_name(name.removeprefix("amp;")): value for name, value in pairs}


def known_to(model: type[Spec], fields: dict[str, Any]) -> dict[str, Any]:
    """Without whatever a mail or course system has added to a link."""
    return {name: value for name, value in fields.items() if name in model.known and value != ""}
