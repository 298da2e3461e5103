"""The ASGI application."""

import gc
import gzip
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, HTTPException, Request, Response
from starlette.middleware.gzip import GZipMiddleware
from typing_extensions import TypedDict

from kernelwalk import static_files
from kernelwalk.core.errors import InputError
from kernelwalk.web import api, embedding, pages
from kernelwalk.web.policy import Policy
from kernelwalk.web.recent import Recent
from kernelwalk.web.routing import Routes, refuse

_DESCRIPTION = """
Every route takes a JSON body by POST, or the same fields in a query by GET. In a query, sizes are
text: `input=6x5`, `padding=0:1x2`, `x=1,2;3,4`. Names ignore letter case, and an empty field is an
absent one. An unknown field, or one that the `op` has no use for, is an error.
"""


class Health(TypedDict):
    status: Literal["ok"]


class Kernelwalk(FastAPI):
    routes_of_api: Routes

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            self.routes_of_api.describe_inputs(super().openapi())
        return super().openapi()


async def healthz() -> Health:
    return {"status": "ok"}


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(static_files.content(name), mtime=0)


async def static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in static_files.sources():
        raise HTTPException(404)
    media_type = static_files.MEDIA_TYPES[Path(name).suffix]
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(static_files.content(name), media_type=media_type)
    headers = {"content-encoding": "gzip", "vary": "Accept-Encoding"}
    return Response(_compressed(name), headers=headers, media_type=media_type)


def create_app() -> FastAPI:
    # The event loop gives up the interpreter at each socket call. By default it would then wait
    # 5 ms to get it back from a busy thread, several times a request.
    sys.setswitchinterval(0.0002)
    app = Kernelwalk(
        title="Kernelwalk",
        summary="Convolution arithmetic as JSON and as figures.",
        description=_DESCRIPTION,
        version=version("kernelwalk"),
        docs_url=None,
        redoc_url=None,
        exception_handlers={InputError: refuse},
    )
    app.add_api_route("/healthz", healthz, summary="Whether the server is up", tags=["Server"])
    app.routes_of_api = Routes(app)
    api.add_routes(app.routes_of_api)
    pages.add_routes(app)
    embedding.add_routes(app)
    app.add_route("/static/{name}", static, include_in_schema=False)
    # The fastest level: a figure shrinks nearly as much, in a third of the time.
    app.add_middleware(GZipMiddleware, minimum_size=1400, compresslevel=1)
    app.add_middleware(Recent)
    app.add_middleware(Policy)
    # Drawing makes thousands of short-lived tuples and few cycles: collect seldom, and never
    # rescan the modules.
    gc.freeze()
    gc.set_threshold(20_000)
    return app
