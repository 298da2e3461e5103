"""The service as a static site has it. This runs in the browser's worker, and in the builder."""

import re
from hashlib import sha256
from html import unescape
from pathlib import Path
from typing import Any

from jinja2 import FileSystemBytecodeCache

from kernelwalk import assets, hosting
from kernelwalk.service.decoding import Incoming
from kernelwalk.service.messages import Reply
from kernelwalk.templating import environment

PAGES = ("", "network", "practice", "practice/embed", "practice/key", "embed")
ORIGIN = "$KERNELWALK/"
"""Only the browser knows the site's address, and puts it in the place of this."""
DRAWN = "drawn/"
"""The folder of the images that a server would draw on request."""
_DRAWN_IMAGE = re.compile(r'(<img src="[./]+/)(?!static/)(\w[\w/.]*)\?([^"]*)"')


def service_reply(path: str, query: str = "", body: bytes | None = None) -> Reply:
    with hosting.static():
        return Incoming(path, query.encode(), body, ORIGIN, takes_gzip=False).reply()


def with_image_files(html: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """A page whose images are files, and the route and query that draw each of those."""
    images = {}

    def as_file(image: re.Match[str]) -> str:
        start, route, query = image.groups()
        name = f"{DRAWN}{sha256(f'{route}?{query}'.encode()).hexdigest()[:12]}.svg"
        images[name] = route, unescape(query).removesuffix(f"&v={assets.build()}")
        return f'{start}{name}?v={assets.build()}"'

    return _DRAWN_IMAGE.sub(as_file, html), images


def answer(path: str, query: str, body: Any) -> tuple[int, dict[str, str], bytes]:
    """The status, headers and body of a response. `body` is JavaScript's array, if any."""
    reply = service_reply(path, query, None if body is None else body.to_bytes())
    content = reply.body
    if path in PAGES:
        content = with_image_files(content.decode())[0].encode()
    return reply.status, {"content-type": reply.media_type, **reply.headers}, content


def keep_compiled_templates() -> Path:
    """In the folder that is returned. The builder fills it, and the browser finds it filled."""
    folder = Path(__file__).with_name("compiled")
    folder.mkdir(exist_ok=True)
    environment.bytecode_cache = FileSystemBytecodeCache(str(folder))
    return folder
