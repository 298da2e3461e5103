"""A figure on someone else's page: the Embed dialog, the page for an iframe, and oEmbed."""

import re
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import ceil_div
from kernelwalk.figures.adjust import adjustable_fields
from kernelwalk.figures.subjects import figure_model, parse_figure, scene_of
from kernelwalk.figures.theme import CSS_VARIABLES
from kernelwalk.figures.thumbnail import thumbnail as thumbnail_svg
from kernelwalk.hosting import base_of, is_static, page_path
from kernelwalk.service import links
from kernelwalk.service.explorer.page import Explorer
from kernelwalk.service.explorer.state import STORED_DEFAULT
from kernelwalk.service.exports import shared_fields
from kernelwalk.service.links import Fields, query_of
from kernelwalk.service.messages import Reply, Request, failure, json_reply
from kernelwalk.service.network.page import NetworkPage
from kernelwalk.service.page import FILE_OPTIONS
from kernelwalk.service.updates import PageRequest
from kernelwalk.spec.base import as_name
from kernelwalk.spec.sizes import whole_number
from kernelwalk.templating import render

CHOICES = ("adjust", "embed_theme")
"""The Embed dialog's own controls."""
_WIDEST_FRAME, _STAGE_HEIGHT, _BAR_HEIGHT, _CONTROL_HEIGHT = 840, 480, 130, 36
_LONGEST_IMAGE_ADDRESS = 7500
"""Proxies allow a request's first line 8 KB."""
_PRIVATE_NAME = re.compile(r"localhost|.*\.local(host)?")


def _is_private(home: str) -> bool:
    """Whether readers on another network cannot reach this address."""
    host = ""
    try:
        host = urlsplit(home).hostname or ""
        return not ip_address(host).is_global
    except ValueError:  # a name, or no address at all
        return bool(_PRIVATE_NAME.fullmatch(host))


def _snippets(home: str, fields: Fields, description: str, height: int) -> Fields:
    context = {
        "home": home,
        "description": description,
        "link": links.link(home + page_path("embed"), fields),
    }
    snippets = {
        name: render(f"snippets/{name}.html", fields=fields, height=height, **context).strip()
        for name in ("iframe", "element")
    }
    image = {name: text for name, text in fields.items() if name != "adjust"}
    address = f"{home}api/v1/figure.svg?{query_of(image)}"
    if len(address) <= _LONGEST_IMAGE_ADDRESS and not is_static():
        alt = re.sub(r"[\[\]\\<]", r"\\\g<0>", description)
        snippets["markdown"] = f"![{alt}]({address})"
    return snippets


def share(request: PageRequest) -> Reply:
    """The dialog's content. `home` is the explorer's address as the browser has it."""
    home = request.options.get("home", request.origin)
    fields = shared_fields(request.page(), request.options | {"adjust": ""})
    spec = parse_figure(fields)
    scene, offered = scene_of(spec), adjustable_fields(spec)
    chosen = [name for name in offered if name in request.options.get("adjust", "").split(",")]
    if chosen:
        fields["adjust"] = ",".join(chosen)
    stage = min(round(scene.height * _WIDEST_FRAME / scene.width), _STAGE_HEIGHT)
    height = stage + _BAR_HEIGHT + _CONTROL_HEIGHT * ceil_div(len(chosen), 2)  # two to a row
    snippets = _snippets(home, fields, scene.description, height)
    regions = {
        "embed-adjust": render("snippets/adjust.html", offered=offered, chosen=chosen),
        "embed-snippets": render(
            "snippets/list.html", snippets=snippets, private=_is_private(home), home=home
        ),
    }
    return json_reply({"regions": regions, "fields": fields})


def _figure_fields(sent: Fields, path: str) -> Fields:
    """A page's link means the same here as it does there."""
    sent = links.unpacked(sent)
    model = figure_model(sent)
    known = {name: text for name, text in sent.items() if name in model.known and text}
    if "layers" in model.known:
        return known
    if path == "network":
        page = NetworkPage(sent).drawn
    else:
        page = Explorer(sent if known or path == "" else STORED_DEFAULT).drawn
    return page | {name: known[name] for name in known if name in FILE_OPTIONS - {"every"}}


def embed(request: Request) -> Reply:
    sent = {name: text for name, text in request.fields.items() if name != "apply"}
    fields, description, failed, spec = sent, "A Kernelwalk figure", False, None
    if sent.get("packed") == links.IN_FRAGMENT:  # the element reads the rest from the address
        names = figure_model({}).known | figure_model({"preset": "any"}).known | {"packed"}
        fields = {name: text for name, text in sent.items() if name in names}
    else:
        try:
            fields = _figure_fields(sent, "embed")
            description = scene_of(spec := parse_figure(fields)).description
        except InputError as error:
            description, failed = error.message, True
    query = query_of({name: text for name, text in fields.items() if name != "adjust"})
    html = render(
        "embed.html",
        base=base_of("embed"),
        origin=request.origin,
        fields=fields,
        here=query_of(fields),
        query=query if spec else "",
        description=description,
        failed=failed,
        theme=fields.get("theme"),
    )
    return Reply(html.encode(), "text/html", embeddable=True)


def thumbnail(request: Request) -> Reply:
    """A still for the Examples menu. It follows the system's theme, as the page does."""
    drawn = thumbnail_svg(parse_figure(Explorer(request.fields).drawn))
    style = f"<style>svg{{color-scheme:light dark;{CSS_VARIABLES}}}</style></svg>"
    policy = {
        "content-security-policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    }
    return Reply((drawn.removesuffix("</svg>") + style).encode(), "image/svg+xml", headers=policy)


def oembed(request: Request) -> Reply:
    asked, origin = request
    if asked.get("format", "json") != "json":
        return failure(501, "format", "Only the JSON format is offered.")
    try:
        url, home = urlsplit(asked.get("url", "")), urlsplit(origin)
    except ValueError:
        raise InputError("url", "url is not a URL.") from None
    # The URL is only ever read, never fetched.
    path = (url.path or "/").removeprefix(home.path)
    if url.netloc != home.netloc or path not in ("", "embed", "network"):
        return failure(404, "missing", "That URL is no figure on this server.")
    sent = {as_name(name): text for name, text in parse_qsl(url.query)}
    if sent.get("packed") == links.IN_FRAGMENT:
        sent["packed"] = url.fragment or links.IN_FRAGMENT
    fields = _figure_fields(sent, path)
    scene = scene_of(parse_figure(fields))
    width = min(720, whole_number(asked.get("maxwidth") or 720, "maxwidth", 1))
    most_height = whole_number(asked.get("maxheight") or 4096, "maxheight", 1)
    stage = min(_STAGE_HEIGHT, round(scene.height * width / scene.width))
    height = min(stage + _BAR_HEIGHT, most_height)
    frame = {"link": links.link(f"{origin}embed", fields), "width": width, "height": height}
    answer = {
        "version": "1.0",
        "type": "rich",
        "provider_name": "Kernelwalk",
        "provider_url": origin,
        "title": scene.description,
        "html": render("snippets/iframe.html", home=None, description=scene.description, **frame),
        "width": width,
        "height": height,
    }
    return json_reply(answer | _oembed_picture(origin, fields, width, most_height))


def _oembed_picture(origin: str, fields: Fields, width: int, most_height: int) -> dict[str, Any]:
    """The widest that is no taller than asked, or none. A narrower figure is laid out anew."""
    still = {name: text for name, text in fields.items() if name != "adjust"}
    while width >= 64 and len(query_of(still)) <= _LONGEST_IMAGE_ADDRESS:
        still |= {"width": str(width), "caption": "false"}
        scene = scene_of(parse_figure(still))
        height = round(scene.height * width / scene.width)
        if height <= most_height:
            address = f"{origin}api/v1/figure.png?{query_of(still)}"
            return {"thumbnail_url": address, "thumbnail_width": width, "thumbnail_height": height}
        width = min(width * most_height // height, width * 9 // 10)
    return {}
