"""The ASGI application: HTTP in front of the service."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from importlib.metadata import version
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.requests import ClientDisconnect
from typing_extensions import TypedDict

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.onnx.sources import Upload
from kernelwalk.service.decoding import Incoming
from kernelwalk.service.messages import Reply, failure, refusal
from kernelwalk.service.routes import ROUTES
from kernelwalk.web.cache import ResponseCache
from kernelwalk.web.headers import EMBEDDABLE, HeadersMiddleware
from kernelwalk.web.openapi import document
from kernelwalk.web.scheduling import BUSY, Scheduler
from kernelwalk.web.uploads import Uploads, is_upload

_DESCRIPTION = """
Every route takes a JSON body by POST, or the same fields in a query by GET. In a query, sizes are
text: `input=6x5`, `padding=0:1x2`, `x=1,2;3,4`. Names ignore letter case, and an empty field is an
absent one. An unknown field, or one that the `op` has no use for, is an error.

A route that takes a network also takes an ONNX file as an `application/octet-stream` body, with the
other fields in the query.
"""
_UNFINISHED = failure(408, "unfinished", "The request did not arrive whole. Send it again.")


class Health(TypedDict):
    status: Literal["ok"]


async def healthz() -> Health:
    return {"status": "ok"}


async def _chunks(request: Request, limit: limits.Limit) -> AsyncIterator[bytes]:
    declared, size = request.headers.get("content-length", ""), 0
    limit.check(int(declared) if declared.isdecimal() else 0, "body")
    async for chunk in request.stream():
        limit.check(size := size + len(chunk), "body")
        yield chunk


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in _chunks(request, limits.BODY):
        body += chunk
    return bytes(body)


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _reply(request: Request, scheduler: Scheduler, uploads: Uploads) -> Reply:
    if request.method != "POST":
        return await _answer(request, scheduler)
    body = upload = None
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(limits.UPLOAD_SECONDS.most):
                if not is_upload(request):
                    body = await _body(request)
                elif uploads.is_full:
                    return BUSY
                else:
                    chunks = _chunks(request, limits.MODEL_BODY)
                    upload = await stack.enter_async_context(uploads.kept(chunks))
        except InputError as error:
            return refusal(error, "body")._replace(status=413)
        except (ClientDisconnect, TimeoutError, asyncio.CancelledError):  # the last, on shutdown
            return _UNFINISHED
        except OSError:  # the disk is full
            return BUSY
        return await _answer(request, scheduler, body, upload)


async def _answer(
    request: Request, scheduler: Scheduler, body: bytes | None = None, upload: Upload | None = None
) -> Reply:
    path, query = request.path_params["path"], request.scope["query_string"]
    # The API's answers hold no address, and finding it takes a fifth of a shape's time.
    origin = "" if path.startswith("api/") else str(request.base_url)
    takes_gzip = "gzip" in request.headers.get("accept-encoding", "")
    reply = scheduler.reply(Incoming(path, query, body, origin, takes_gzip, upload))
    if isinstance(reply, Reply):
        return reply
    answer, departure = asyncio.ensure_future(reply), asyncio.ensure_future(_departure(request))
    try:
        await asyncio.wait((answer, departure), return_when=asyncio.FIRST_COMPLETED)
        return answer.result() if answer.done() else _UNFINISHED
    finally:
        answer.cancel()
        departure.cancel()


def create_app() -> FastAPI:
    app = FastAPI(
        title="Kernelwalk",
        summary="Convolution arithmetic as JSON and as figures.",
        description=_DESCRIPTION,
        version=version("kernelwalk"),
        docs_url=None,
        redoc_url=None,
    )
    scheduler, uploads = Scheduler(), Uploads()

    async def serve(request: Request) -> Response:
        path = request.path_params["path"]
        if path.endswith("/") and path[:-1] in ROUTES and (name := path.split("/")[-2]):
            return RedirectResponse(f"../{name}?{request.url.query}".rstrip("?"))
        reply = await _reply(request, scheduler, uploads)
        headers = {**reply.headers, **EMBEDDABLE} if reply.embeddable else reply.headers
        return Response(reply.body, reply.status, headers, reply.media_type)

    app.add_api_route("/healthz", healthz, summary="Whether the server is up", tags=["Server"])
    app.add_route("/{path:path}", serve, ["GET", "POST"], include_in_schema=False)
    app.openapi = lambda: document(app)  # type: ignore[method-assign]
    app.add_middleware(ResponseCache)
    app.add_middleware(HeadersMiddleware)
    return app


def create_worker() -> FastAPI:
    """The app, for a process that does nothing else."""
    # The event loop gives up the interpreter at each socket call. By default it would then wait
    # 5 ms to get it back from a busy thread, several times a request.
    sys.setswitchinterval(0.0002)
    return create_app()
