"""The table of routes, and the one way into it."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import PurePath
from typing import Any, NamedTuple

from kernelwalk import static_files
from kernelwalk.core.errors import InputError
from kernelwalk.learn.guide import Guide
from kernelwalk.learn.guide_figures import Edition
from kernelwalk.service import cells, embedding, exports, practice, updates
from kernelwalk.service.api import API_ROUTES
from kernelwalk.service.explorer.page import Explorer
from kernelwalk.service.messages import Cost, Reply, Request, Route, failure, refusal
from kernelwalk.service.network import page as network
from kernelwalk.service.network.page import NetworkPage
from kernelwalk.service.page import Element, Page
from kernelwalk.service.updates import PLACE, PageRequest
from kernelwalk.templating import render

_guide = cache(Guide)


@cache
def _chapter(slug: str) -> Reply:
    return Reply(_guide().chapter(slug, Edition("../", "../", static=False)).encode(), "text/html")


def _guide_page(request: Request) -> Reply:
    slug = request.fields.get("file")
    if slug in _guide().chapters:
        return _chapter(slug)
    base = "./" if slug is None else "../"
    contents = _guide().contents(Edition(base, base, static=False), missing=slug is not None)
    return Reply(contents.encode(), "text/html", 200 if slug is None else 404)


def _static_file(request: Request) -> Reply:
    if (name := request.fields["file"]) not in static_files.sources():
        return _missing(request)
    return Reply(static_files.content(name), static_files.MEDIA_TYPES[PurePath(name).suffix])


def _missing(_: Request) -> Reply:
    return failure(404, "missing", "There is nothing at this address.")


def _page_route(
    kind: type[Page],
    answer: Callable[[PageRequest], Reply],
    *options: str,
    cost: Callable[[PageRequest], Cost] = PageRequest.cost,
) -> Route:
    return Route(answer, cost, partial(PageRequest.parse, kind, options))


def _page_routes(kind: type[Page]) -> dict[str, Route]:
    """What a page's script asks for."""
    route = partial(_page_route, kind)
    routes = {
        "update": route(updates.update, "layout"),
        "sweep": route(updates.sweep, "layout", "slider", "values", cost=lambda _: "ahead"),
        "overlays": route(updates.overlays, "layout", "batch"),
        "cell": route(cells.link, "layout", "cell"),
        "export": route(
            exports.export, *exports.OPTIONS, *PLACE, *embedding.CHOICES, cost=exports.cost
        ),
        "share": route(embedding.share, "home", *PLACE, *embedding.CHOICES, cost=lambda _: "large"),
    }
    return {f"pages/{kind.name}/{action}": route for action, route in routes.items()}


ROUTES: dict[str, Route] = {
    **{f"api/v1/{name}": route for name, route in API_ROUTES.items()},
    "": _page_route(Explorer, updates.whole, *PLACE),
    "network": _page_route(NetworkPage, network.whole, *PLACE),
    **{kind.path: _page_route(kind, practice.whole) for kind in practice.PAGES},
    **{
        path: route
        for kind in (Explorer, NetworkPage, Element, practice.Practice, practice.EmbeddedPractice)
        for path, route in _page_routes(kind).items()
    },
    "embed": Route(embedding.embed, lambda _: "large"),
    "thumbnail": Route(embedding.thumbnail, lambda _: "large"),
    "oembed": Route(embedding.oembed, lambda _: "large"),
    "docs": Route(lambda _: Reply(render("docs.html", base="./").encode(), "text/html")),
    "guide": Route(_guide_page, lambda _: "large"),
    "guide/{file}": Route(_guide_page, lambda _: "large"),
    "static/{file}": Route(_static_file, lambda _: "large"),
}


class Job(NamedTuple):
    cost: Cost
    run: Callable[[], Reply]
    check: Callable[[], Reply] | None = None
    """Its reply is empty if `run` can go ahead."""


def prepare(path: str, fields: dict[str, Any], origin: str) -> Job:
    """Parse a request and judge its cost. This and the job raise `InputError` for bad input."""
    folder, _, file = path.partition("/")
    if path not in ROUTES or file == "{file}":
        path, fields = f"{folder}/{{file}}", {"file": file}
    route = ROUTES.get(path, Route(_missing))
    parsed = route.parse(Request(fields, origin))

    def check() -> Reply:
        if route.check:
            route.check(parsed)
        return Reply(b"", status=204)

    return Job(route.cost(parsed), partial(route.answer, parsed), route.check and check)


def handle(path: str, fields: dict[str, Any], origin: str = "/") -> Reply:
    """`path` is relative to `origin`, as in `api/v1/shape`."""
    try:
        return prepare(path, fields, origin).run()
    except InputError as error:
        return refusal(error)
