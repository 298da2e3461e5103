"""What every page's template is given."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse

from kernelwalk.templating import render
from kernelwalk.web.policy import EMBEDDABLE


def query_of(fields: Mapping[str, Any]) -> str:
    """The fields that a URL can hold."""
    return urlencode({k: v for k, v in fields.items() if isinstance(v, str)}, safe=",:")


def page(
    request: Request, template: str, /, embeddable: bool = False, status: int = 200, **context: Any
) -> HTMLResponse:
    """Links are relative to `base`, so pages work under any path prefix without being told it."""
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    base = "../" * (path.count("/") - 1) or "./"
    origin = str(request.base_url)
    html = render(template, base=base, origin=origin, here=str(request.url), **context)
    return HTMLResponse(html, status, EMBEDDABLE if embeddable else None)
