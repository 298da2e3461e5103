"""From the bytes of an HTTP request to the service's fields, and from its reply to bytes."""

import gzip
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from pydantic_core import from_json

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.onnx.sources import Upload
from kernelwalk.service.messages import Reply, refusal
from kernelwalk.service.routes import Job, prepare
from kernelwalk.spec.base import as_name, quoted

UPLOAD_TYPE = "application/octet-stream"
_ONNX = b"\x08"
_CHECKBOXES = ("topics",)
_NEVER_SHOWN = ("packed", "model", "weighted_model", "file")
_ONE_PACKET = 1400
_COMPRESSED_ALREADY = ("image/gif", "image/png")


def _pairs(query: str) -> list[tuple[str, str]]:
    limits.FIELDS.check(query.count("&") + 1, "query")
    return parse_qsl(query, keep_blank_values=True)


def _json_object(body: bytes) -> dict[str, Any]:
    limits.BODY_LISTS.check(body.count(b"[") + body.count(b"{"), "body")
    try:
        fields = from_json(body, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise InputError((), f"The body is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise InputError((), f"The body must be a JSON object of fields, not {quoted(fields)}.")
    limits.FIELDS.check(len(fields), "body")
    return fields


def _api_fields(query: str, body: bytes | None) -> dict[str, Any]:
    """In the API, a slip must not give the answer to another question."""
    if body is not None:
        if body.startswith(_ONNX):
            message = f"The body is not JSON. Send an ONNX file with Content-Type: {UPLOAD_TYPE}."
            raise InputError((), message)
        if query:
            raise InputError((), "A POST takes its fields in the JSON body, not in the URL.")
        return _json_object(body)
    fields: dict[str, str] = {}
    for name, value in _pairs(query):
        if value and fields.setdefault(name, value) != value:
            name = quoted(name)[1:-1]
            raise InputError(name, f"{name} is given twice. Write per-axis sizes as in 6x5.")
    return fields


def _page_fields(query: str, body: bytes | None) -> dict[str, Any]:
    """On a page the last of two values counts, and an HTML-escaped link still opens.

    A form's button names its change in `apply`, as a query. That becomes a dict.
    """
    fields: dict[str, str] = {}
    for name, text in _pairs(query) if body is None else _json_object(body).items():
        name = as_name(name.removeprefix("amp;"))
        if isinstance(text, str):
            adds_up = name in _CHECKBOXES and name in fields
            fields[name] = f"{fields[name]},{text}" if adds_up else text
    change = dict(_pairs(fields.pop("apply", "")))
    # A page shows a refused text again in its box, so its length is bounded here.
    for name, text in (*fields.items(), *change.items()):
        limit = limits.UNPACKED if name in _NEVER_SHOWN else limits.PASTED_TEXT
        limit.check(len(text), quoted(name)[1:-1])
    return {**fields, "apply": change} if change else fields


class Incoming(NamedTuple):
    """All that a reply depends on. It can be sent to another process, and be a key."""

    path: str
    query: bytes
    body: bytes | None
    origin: str
    takes_gzip: bool
    upload: Upload | None = None
    """An ONNX file that came in place of a JSON body."""

    def job(self) -> Job:
        """A refusal is a job too, so nothing here raises for bad input."""
        decode = _api_fields if self.path.startswith("api/") else _page_fields
        try:
            fields = decode(self.query.decode(errors="replace"), self.body)
            if self.upload:
                if any(as_name(name) == "model" for name in fields):
                    raise InputError("model", "model is given twice: as the body, and in the URL.")
                fields["model"] = self.upload
            cost, run, check = prepare(self.path, fields, self.origin)
        except InputError as error:
            refused = self._refusal(error)
            return Job("light", lambda: refused)
        return Job(cost, lambda: self._finished(run), check and (lambda: self._finished(check)))

    def reply(self) -> Reply:
        return self.job().run()

    def _refusal(self, error: InputError) -> Reply:
        is_of_upload = self.upload and error.where == ("model",)
        return refusal(error, "query" if self.body is None and not is_of_upload else "body")

    def _finished(self, run: Callable[[], Reply]) -> Reply:
        try:
            reply = run()
        except InputError as error:
            return self._refusal(error)
        small = len(reply.body) < _ONE_PACKET or reply.media_type in _COMPRESSED_ALREADY
        if small or not self.takes_gzip:
            return reply
        # At the fastest level a figure shrinks nearly as much, in a third of the time.
        body = gzip.compress(reply.body, 6 if self.path.startswith("static/") else 1, mtime=0)
        return reply._replace(body=body, headers={**reply.headers, "content-encoding": "gzip"})
