"""The update protocol: a page whole, one state of it, a slider's range, and the player's steps."""

from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from markupsafe import Markup

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure
from kernelwalk.figures.writers import player
from kernelwalk.service import links
from kernelwalk.service.links import Fields
from kernelwalk.service.messages import Cost, Reply, Request, json_reply
from kernelwalk.service.page import Page
from kernelwalk.spec.sizes import whole_number
from kernelwalk.templating import render

PLACE = ("step", "pin", "speed")
"""Where the reader is in the figure. A link holds it, but the player keeps it, not the state."""
_STEPS_AHEAD = 2
"""Sent with each state of a sweep, so that playing needs no request while a slider moves."""


class PageRequest(NamedTuple):
    kind: type[Page]
    sent: Fields
    """The state as the browser holds it, with its long fields packed."""
    change: Fields
    options: Fields
    """The route's own fields."""
    origin: str

    @classmethod
    def parse(cls, kind: type[Page], options: tuple[str, ...], request: Request) -> "PageRequest":
        sent = dict(request.fields)
        change = sent.pop("apply", {})
        own = {name: sent.pop(name) for name in options if name in sent}
        if "was" in sent:  # a form without scripts sends every box, and the state that it showed
            boxes, sent = sent, dict(parse_qsl(sent.pop("was")))
            change = {k: v for k, v in boxes.items() if v != sent.get(k, "")} | change
        return cls(kind, sent, change, own, request.origin)

    def cost(self) -> Cost:
        return "large" if "packed" in self.sent else self.kind.cost(self.sent, self.change)

    def page(self) -> Page:
        fields = links.unpacked(self.sent)
        return self.kind.changed(fields, self.change) if self.change else self.kind(fields)


def laid_out(page: Page, layout: str) -> tuple[AnyFigure, Scene]:
    spec = player.laid_out(page.figure_spec(), layout)
    return spec, page.scene(spec)


def _place(options: Fields) -> dict[str, int]:
    texts = {name: options.get(name, "") for name in ("step", "pin")}
    return {name: int(text[:18]) for name, text in texts.items() if text.isdecimal()}


def _update(page: Page, sent: Fields, options: Fields, ahead: int = 0) -> dict[str, Any]:
    scene, message = None, None
    try:
        spec, drawn = laid_out(page, options.get("layout", ""))
        scene = player.payload(
            drawn, spec, [*_place(options).values(), *player.after_poster(drawn, ahead)]
        )
    except InputError as error:
        message = error.message
    fields = links.packed(page.fields)
    gone = {name: None for name in sent if name not in fields}
    return {
        "changes": gone | {name: text for name, text in fields.items() if sent.get(name) != text},
        "refusal": page.refusal,
        "scene": scene,
        "message": message,
        "controls": page.controls(),
        "regions": page.regions(),
    }


def update(request: PageRequest) -> Reply:
    return json_reply(_update(request.page(), request.sent, request.options))


def sweep(request: PageRequest) -> Reply:
    """An update for each of a slider's values, with the regions that differ from the last one's."""
    slider, values = request.options.get("slider", ""), request.options.get("values", "").split("|")
    limits.SWEEP.check(len(values), "values")
    fields, updates = links.unpacked(request.sent), []
    last: Fields = {}
    for value in values:
        page = request.kind(fields | {slider: value})
        updates.append(_update(page, request.sent | {slider: value}, request.options, _STEPS_AHEAD))
        regions = updates[-1]["regions"]
        updates[-1]["regions"] = {id: html for id, html in regions.items() if html != last.get(id)}
        last = regions
    return json_reply(updates)


def overlays(request: PageRequest) -> Reply:
    _, scene = laid_out(request.page(), request.options.get("layout", ""))
    batch = whole_number(request.options.get("batch"), "batch", -1)
    return json_reply(player.batch(scene, batch))


def whole(request: PageRequest) -> Reply:
    """A server never sees what follows the #, so the page's script opens such a link."""
    unopened = request.sent.get("packed") == links.IN_FRAGMENT
    page = request.kind({}) if unopened else request.page()
    opening = _update(page, {}, request.options)
    regions = {id: Markup(html) for id, html in opening.pop("regions").items()}
    scene, step = opening["scene"], _place(request.options).get("step")
    still = {"step": str(step)} if scene and step is not None and step < scene["steps"] else {}
    short = "packed" not in opening["changes"] and not unopened
    html = render(
        page.template,
        page=page,
        base=page.base,
        origin=request.origin,
        unopened=unopened,
        opening=opening,
        regions=regions,
        description=scene["description"] if scene else opening["message"],
        query=links.query_of(page.drawn) if short else "",
        still=links.query_of(page.drawn | still) if short else "",
        theme=page.spec and page.spec.theme,
        **page.context(),
    )
    return Reply(html.encode(), "text/html", page.status, embeddable=page.embeddable)
