"""The fields of a request, from its query or its JSON body."""

import gc
from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from pydantic_core import from_json

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import Spec, as_name, quoted

_LARGE_BODY = 50_000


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
    limits.FIELDS.check(query.count(b"&") + 1, "query")
    return parse_qsl(query.decode(errors="replace"), keep_blank_values=True)


def _body(raw: bytes) -> dict[str, Any]:
    limits.BODY_LISTS.check(raw.count(b"[") + raw.count(b"{"), "body")
    if len(raw) > _LARGE_BODY:
        gc.collect()  # a refused body lives on in its error's traceback, which is a cycle
    gc.disable()  # the parser holds the interpreter, and collecting would take most of that time
    try:
        fields = from_json(raw, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise InputError((), f"The body is not JSON: {error}.") from None
    finally:
        gc.enable()
    if not isinstance(fields, dict):
        raise InputError((), f"The body must be a JSON object of fields, not {quoted(fields)}.")
    limits.FIELDS.check(len(fields), "body")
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
    """For pages, where the last of two values counts, and an HTML-escaped link still opens.

    A form's button names its changes in `apply`, as a query or an object. It becomes a dict.
    """
    pairs = _body(raw).items() if request.method == "POST" else _pairs(raw)
    fields: dict[str, Any] = {as_name(name.removeprefix("amp;")): value for name, value in pairs}
    changes = fields.pop("apply", None)
    if isinstance(changes, str):
        changes = dict(_pairs(changes.encode()))
    if changes and isinstance(changes, dict):
        limits.FIELDS.check(len(changes), "apply")
        fields["apply"] = changes
    # A page shows a refused text again in its box, so its length is bounded here.
    for name, text in (*fields.items(), *fields.get("apply", {}).items()):
        if isinstance(text, str):
            limits.PASTED_TEXT.check(len(text), quoted(name)[1:-1])
    return fields


def known_to(model: type[Spec], fields: dict[str, Any]) -> dict[str, Any]:
    """Without whatever a mail or course system has added to a link."""
    return {name: value for name, value in fields.items() if name in model.known and value != ""}
