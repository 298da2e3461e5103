"""Headers for caches and browsers, set in one place for every response."""

import re
from hashlib import blake2b

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kernelwalk import assets
from kernelwalk.service.messages import failure

_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "font-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'"
)
EMBEDDABLE = {"content-security-policy": _PAGE_POLICY}
"""For the pages that are meant to be framed. All others refuse it."""
_UNFRAMED = f"{_PAGE_POLICY}; frame-ancestors 'none'".encode()
_ALWAYS = [
    # On every response, and not only when a request names its origin: caches share them.
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", b"ETag, Retry-After"),
    (b"vary", b"Accept-Encoding"),
    (b"x-content-type-options", b"nosniff"),
]
_PREFLIGHT = {
    "access-control-allow-origin": "*",
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": "*",
    "access-control-max-age": "86400",
}
_BUILD_IN_QUERY = re.compile(rb"(?:^|&)v=([0-9a-f]{12})$")
_OUTDATED = failure(409, "outdated", "Kernelwalk was updated. Reload the page.")


def is_cacheable(scope: Scope) -> bool:
    return scope.get("method") in ("GET", "HEAD") and not scope["path"].endswith("/healthz")


class HeadersMiddleware:
    """A GET's answer depends on its URL and the build alone, so an ETag needs no work done.

    Our own scripts end their URLs with `v=` and their build. A match may be cached for good, and a
    mismatch is refused, so that an old player never meets new data.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.build = assets.build().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        app, query, path = self.app, scope["query_string"], scope["path"]
        caching = b"public, max-age=3600" if "/api/v1/" in path else b"no-cache"
        if asked := _BUILD_IN_QUERY.search(query):
            scope["query_string"] = query[: asked.start()]
            if asked[1] == self.build:
                caching = b"public, max-age=31536000, immutable"
            elif "/static/" not in path:
                app = Response(_OUTDATED.body, _OUTDATED.status, media_type=_OUTDATED.media_type)
        cacheable = is_cacheable(scope)
        digest = blake2b(path.encode() + b"?" + query, digest_size=10, key=self.build)
        tag = digest.hexdigest().encode()
        if scope["method"] == "HEAD":
            scope = {**scope, "method": "GET"}  # the server drops the body
        for name, value in scope["headers"]:
            if name == b"if-none-match" and cacheable and tag in value:
                app = Response(status_code=304)
            elif name == b"access-control-request-method" and scope["method"] == "OPTIONS":
                return await Response(None, 204, _PREFLIGHT)(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                headers = [*message["headers"], *_ALWAYS]
                # A 304's headers replace the stored ones, and only the page knows its own policy.
                if b"content-security-policy" not in own and message["status"] != 304:
                    headers.append((b"content-security-policy", _UNFRAMED))
                if cacheable and message["status"] in (200, 304):
                    headers += [(b"etag", b'W/"' + tag + b'"'), (b"cache-control", caching)]
                else:
                    headers.append((b"cache-control", b"no-store"))
                message["headers"] = headers
            await send(message)

        return await app(scope, receive, send_with_headers)
