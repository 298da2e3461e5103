"""Recent answers, kept as they were sent: a class that starts from one link asks for the same."""

from typing import NamedTuple

from cachetools import LRUCache
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kernelwalk.core import limits
from kernelwalk.web.headers import is_cacheable

_BOOKKEEPING = 1500
"""Bytes that an entry's objects take beyond their text."""
_LARGEST_SHARE = 16
"""No one answer may push out more than this part of the others."""
_HIT = (b"cache-status", b"kernelwalk; hit")


class KeptAnswer(NamedTuple):
    headers: tuple[tuple[bytes, bytes], ...]
    body: bytes
    size: int


class ResponseCache:
    def __init__(self, app: ASGIApp, room: int = limits.KEPT_ANSWERS.most) -> None:
        self.app = app
        self.answers: LRUCache[str, KeptAnswer] = LRUCache(room, lambda answer: answer.size)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not is_cacheable(scope):
            return await self.app(scope, receive, send)
        asked = Headers(scope=scope)
        if "no-cache" in asked.get("cache-control", ""):
            return await self.app(scope, receive, send)
        # Pages hold their own address, so one host's must never go to another.
        origin = scope["scheme"], asked.get("host") or scope["server"]
        key = ascii((origin, scope["path"], scope["query_string"], asked.get("accept-encoding")))
        if answer := self.answers.get(key):
            headers = [*answer.headers, _HIT]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            return await send({"type": "http.response.body", "body": answer.body})
        start: Message = {}

        async def send_and_keep(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(status=message["status"], headers=tuple(message["headers"]))
            elif message.get("more_body"):
                start.clear()
            elif start.get("status") == 200:
                size = len(key) + len(message["body"]) + _BOOKKEEPING
                if size * _LARGEST_SHARE <= self.answers.maxsize:
                    self.answers[key] = KeptAnswer(start["headers"], message["body"], size)
            await send(message)

        return await self.app(scope, receive, send_and_keep)
