"""The figure alone, for an iframe, and oEmbed for sites that turn links into embeds."""

from html import escape
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from fastapi import FastAPI, HTTPException, Request, Response
from typing_extensions import TypedDict

from kernelwalk.core.errors import InputError
from kernelwalk.figures.subjects import AnyFigure, figure_model, parse_figure, scene_of
from kernelwalk.spec.base import as_name
from kernelwalk.spec.sizes import whole_number
from kernelwalk.web.explorer.state import settle
from kernelwalk.web.rendering import page, query_of
from kernelwalk.web.requests import known_to, page_fields, raw_fields
from kernelwalk.web.routing import json_response
from kernelwalk.web.workers import LARGE

_PLAYER_HEIGHT = 130
_FIGURE_ONLY = ("adjust", "width", "caption")


def _figure_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """An explorer's link means the same here as it does there."""
    known = known_to(figure_model(fields), fields)
    if "view" not in figure_model(fields).known:
        return known
    return settle(known).drawn | {name: known[name] for name in _FIGURE_ONLY if name in known}


def _embed(request: Request, raw: bytes) -> Response:
    fields = _figure_fields(page_fields(request, raw))
    spec: AnyFigure | None = None
    try:
        spec = parse_figure(fields)
        description, failed = scene_of(spec).description, False
    except InputError as error:
        description, failed = error.message, True
    still = query_of({name: value for name, value in fields.items() if name != "adjust"})
    context: dict[str, Any] = {
        "fields": fields,
        "query": still,
        "description": description,
        "failed": failed,
    }
    return page(request, "embed.html", embeddable=True, theme=spec and spec.theme, **context)


async def embed(request: Request) -> Response:
    raw = await raw_fields(request)
    return await LARGE.run(lambda: _embed(request, raw))


class OEmbed(TypedDict):
    version: Literal["1.0"]
    type: Literal["rich"]
    provider_name: str
    provider_url: str
    title: str
    html: str
    width: int
    height: int
    thumbnail_url: str
    thumbnail_width: int
    thumbnail_height: int


def _oembed(origin: str, asked: dict[str, Any]) -> OEmbed:
    if asked.get("format", "json") != "json":
        raise HTTPException(501, "Only the JSON format is offered.")
    try:
        url = urlsplit(asked.get("url", ""))
    except ValueError:
        raise InputError("url", "url is not a URL.") from None
    # The URL is only ever read, never fetched.
    if url.netloc != urlsplit(origin).netloc or url.path.rpartition("/")[2] not in (
        "",
        "embed",
        "network",
    ):
        raise HTTPException(404, "That URL is no figure on this server.")
    fields = _figure_fields({as_name(name): value for name, value in parse_qsl(url.query)})
    scene = scene_of(parse_figure(fields))
    width = min(720, whole_number(asked.get("maxwidth") or 720, "maxwidth", 1))
    height = min(440, round(scene.height * width / scene.width)) + _PLAYER_HEIGHT
    height = min(height, whole_number(asked.get("maxheight") or height, "maxheight", 1))
    still = {k: v for k, v in fields.items() if k not in _FIGURE_ONLY} | {
        "width": str(max(width, 64)),
        "caption": "false",
    }
    thumbnail = scene_of(parse_figure(still))
    source, title = escape(f"{origin}embed?{query_of(fields)}"), escape(scene.description)
    return {
        "version": "1.0",
        "type": "rich",
        "provider_name": "Kernelwalk",
        "provider_url": origin,
        "title": scene.description,
        "html": f'<iframe src="{source}" title="{title}" width="{width}" height="{height}" '
        'loading="lazy" style="border:0"></iframe>',
        "width": width,
        "height": height,
        "thumbnail_url": f"{origin}api/v1/figure.png?{query_of(still)}",
        "thumbnail_width": max(width, 64),
        "thumbnail_height": round(thumbnail.height * max(width, 64) / thumbnail.width),
    }


async def oembed(request: Request) -> Response:
    asked = page_fields(request, await raw_fields(request))
    return json_response(await LARGE.run(lambda: _oembed(str(request.base_url), asked)))


def add_routes(app: FastAPI) -> None:
    app.add_route("/embed", embed, include_in_schema=False)
    app.add_route("/oembed", oembed, include_in_schema=False)
