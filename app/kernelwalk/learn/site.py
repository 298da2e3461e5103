"""The guide as static files, written without harm to whatever else the folder holds."""

import json
import re
import shutil
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from kernelwalk import static_files
from kernelwalk.api.figure import write_whole
from kernelwalk.core.errors import InputError
from kernelwalk.figures.lettering import FONT_FILES
from kernelwalk.learn.guide import CHAPTERS, Guide
from kernelwalk.learn.guide_figures import Edition
from kernelwalk.spec.base import quoted

RECORD = ".kernelwalk-site.json"
"""The digest of each file that the last run wrote."""
_STATIC = (
    *("site.css", "guide.css", "player.js", "guide.js", "icon.svg"),
    *("regular.ttf", "semibold.ttf", "italic.ttf"),
)
_OWN_NAME = re.compile(r"(static/)?[a-z0-9][a-z0-9-]*\.[a-z]+")


def _app_url(server: str) -> str:
    try:
        parts = urlsplit(server)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        message = f"{quoted(server)} is no server's address. Write it as in https://example.edu/kw."
        raise InputError("server", message)
    return server.rstrip("/") + "/"


def site_files(chapters: Path | None = None, server: str | None = None) -> dict[str, bytes]:
    guide = Guide(chapters or CHAPTERS)
    edition = Edition("./", None if server is None else _app_url(server), static=True)
    pages = {edition.link(): guide.contents(edition)}
    pages |= {edition.link(slug): guide.chapter(slug, edition) for slug in guide.chapters}
    files = {name: page.encode() for name, page in pages.items()}
    files["static/font-licence.txt"] = (Path(FONT_FILES[False]).parent / "LICENSE.txt").read_bytes()
    return files | {f"static/{name}": static_files.content(name) for name in _STATIC}


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _digest_at(file: Path) -> str | None:
    """None for a link or a folder, which no run has written."""
    return _digest(file.read_bytes()) if file.is_file() and not file.is_symlink() else None


def _written_before(record: Path) -> dict[str, str]:
    if not record.exists():
        return {}
    try:
        digests = json.loads(record.read_bytes())["files"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError("folder", f"{record} is damaged. Write to an empty folder.") from None
    return {name: str(digest) for name, digest in digests if _OWN_NAME.fullmatch(name)}


def write_site(folder: Path, files: dict[str, bytes]) -> None:
    """Replace or remove a file only if an earlier run wrote it and nobody has changed it since."""
    before = _written_before(folder / RECORD)
    digests = {name: _digest(content) for name, content in files.items()}
    foreign = [
        name
        for name, digest in digests.items()
        if ((file := folder / name).exists() or file.is_symlink())
        and _digest_at(file) not in (digest, before.get(name, digest))
    ]
    if foreign:
        message = (
            f"Nothing was written: {folder} has its own or an edited {', '.join(foreign)}. "
            "Move that away, or choose another folder."
        )
        raise InputError("folder", message)
    (folder / "static").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_whole(folder / name, content)
    for name in before.keys() - files.keys():
        if _digest_at(folder / name) == before[name]:
            (folder / name).unlink()
    write_whole(folder / RECORD, json.dumps({"files": digests}, indent=1).encode())


def copy_chapters(folder: Path) -> None:
    """Start a lecturer's own folder with the built-in chapters."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError("chapters", f"{folder} is not empty, so no chapters were copied into it.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in CHAPTERS.iterdir():
        shutil.copyfile(file, folder / file.name)
