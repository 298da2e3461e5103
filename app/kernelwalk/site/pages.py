"""Every page of the app, rendered in advance in its opening state."""

import json
import re
from html import unescape
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps

from kernelwalk import hosting
from kernelwalk.learn.guide import CHAPTERS, Guide
from kernelwalk.learn.guide_figures import Edition
from kernelwalk.service.links import Fields, query_of
from kernelwalk.site.engine import PAGES, service_reply, with_image_files
from kernelwalk.templating import render

_OPENING = re.compile(r'data-page="(.+?)".*data-driven.*id="opening">(.*?)</script>', re.DOTALL)
_ELEMENT = re.compile(r"<kernelwalk-figure ((?:\w+=\"[^\"]*\" ?)+)>")


def _first_requests(html: str) -> list[tuple[str, Fields]]:
    """What a page asks for before it shows its figure: on a phone, another layout."""
    if page := _OPENING.search(html):
        opening = json.loads(page[2])["changes"]
        return [(page[1], opening | {"layout": layout}) for layout in ("narrow", "short")]
    return [
        ("element", {name: unescape(text) for name, text in fields} | layout)
        for element in _ELEMENT.findall(html)
        for fields in [re.findall(r'(\w+)="([^"]*)"', element)]
        for layout in ({}, {"layout": "narrow"})
    ]


def _page(path: str) -> dict[str, bytes]:
    """Its scripts wait for site.js, which knows whether the address asks for another state."""
    html, images = with_image_files(service_reply(path).body.decode())
    answers = [
        (route, fields, service_reply(route, query_of(fields)).body.decode())
        for page, fields in _first_requests(html)
        for route in [f"pages/{page}/update"]
    ]
    ending = render("site/ending.html", path=path, answers=htmlsafe_json_dumps(answers))
    html = html.replace("<script defer ", '<script defer type="held" ')
    files = {name: service_reply(*request).body for name, request in images.items()}
    return files | {_file_of(path): html.replace("</body>", f"{ending}</body>").encode()}


def _file_of(path: str) -> str:
    return f"{path}/index.html".lstrip("/")


def page_files() -> dict[str, bytes]:
    return {name: content for path in PAGES for name, content in _page(path).items()}


def chapter_files(chapters: Path | None) -> dict[str, bytes]:
    guide = Guide(chapters or CHAPTERS)
    with hosting.static():
        pages = {"guide": guide.contents(Edition("../", "../", static=False))}
        edition = Edition("../../", "../../", static=False)
        pages |= {f"guide/{slug}": guide.chapter(slug, edition) for slug in guide.chapters}
    return {_file_of(path): page.encode() for path, page in pages.items()}
