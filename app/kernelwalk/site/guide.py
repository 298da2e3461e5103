"""The guide alone, whose figures carry their states and so need no engine."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

from kernelwalk import static_files
from kernelwalk.core.errors import InputError
from kernelwalk.figures.fonts import font_file
from kernelwalk.learn.guide import CHAPTERS, Guide
from kernelwalk.learn.guide_figures import Edition
from kernelwalk.spec.base import quoted

_STATIC = (
    *("site.css", "guide.css", "player.js", "guide.js", "icon.svg"),
    *("regular.ttf", "semibold.ttf", "italic.ttf"),
)


def _app_url(server: str) -> str:
    try:
        parts = urlsplit(server)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        message = f"{quoted(server)} is no server's address. Write it as in https://example.edu/kw."
        raise InputError("server", message)
    return server.rstrip("/") + "/"


def guide_files(chapters: Path | None = None, server: str | None = None) -> dict[str, bytes]:
    guide = Guide(chapters or CHAPTERS)
    edition = Edition("./", None if server is None else _app_url(server), static=True)
    pages = {edition.link(): guide.contents(edition)}
    pages |= {edition.link(slug): guide.chapter(slug, edition) for slug in guide.chapters}
    files = {name: page.encode() for name, page in pages.items()}
    files["static/font-licence.txt"] = font_licence()
    return files | {f"static/{name}": static_files.content(name) for name in _STATIC}


def font_licence() -> bytes:
    return font_file(False).with_name("LICENSE.txt").read_bytes()


def copy_chapters(folder: Path) -> None:
    """Start a lecturer's own folder with the built-in chapters."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError("chapters", f"{folder} is not empty, so no chapters were copied into it.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in CHAPTERS.iterdir():
        shutil.copyfile(file, folder / file.name)
