"""The guide's pages. They are constant, so each is rendered once, off the event loop."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from kernelwalk.learn.guide import Guide
from kernelwalk.learn.guide_figures import Edition

_AT_CONTENTS = Edition("./", "./", static=False)
_IN_CHAPTER = Edition("../", "../", static=False)
# Not a bounded queue: the work is finite, and nobody should be turned away on a cold start.
_THREAD = ThreadPoolExecutor(1, "guide")
_guide = cache(Guide)
_rendered: dict[str, bytes] = {}


@cache
def _contents(missing: bool) -> bytes:
    return _guide().contents(_IN_CHAPTER if missing else _AT_CONTENTS, missing).encode()


def _render(slug: str) -> None:
    if slug not in _rendered:  # a whole class may have queued for the same chapter
        _rendered[slug] = _guide().chapter(slug, _IN_CHAPTER).encode()


async def contents(request: Request) -> Response:
    return HTMLResponse(_contents(False))


async def chapter(request: Request) -> Response:
    slug = request.path_params["slug"]
    if slug not in _guide().chapters:
        return HTMLResponse(_contents(True), 404)
    if slug not in _rendered:
        await asyncio.get_running_loop().run_in_executor(_THREAD, _render, slug)
    return HTMLResponse(_rendered[slug])
