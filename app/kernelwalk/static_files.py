"""The files under /static, for the server and for a static copy of the guide."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from kernelwalk import assets
from kernelwalk.figures.fonts import font_file
from kernelwalk.figures.theme import CSS_VARIABLES
from kernelwalk.figures.writers.scripts import script

MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
}


@cache
def sources() -> dict[str, Path]:
    regular = font_file(False)
    package = find_spec("fastapi_swagger")  # found and not imported, which would load FastAPI
    swagger = Path(str(package and package.origin)).with_name("resources")
    return {file.name: file for file in assets.STATIC.iterdir() if file.suffix in MEDIA_TYPES} | {
        "regular.ttf": regular,
        "semibold.ttf": font_file(True),
        "italic.ttf": regular.with_name("SourceSansPro-It.ttf"),
        "swagger-ui-bundle.js": swagger / "swagger-ui-bundle.js",
        "swagger-ui.css": swagger / "swagger-ui.css",
    }


@cache
def content(name: str) -> bytes:
    file = sources()[name]
    if file.parent != assets.STATIC:
        return file.read_bytes()
    text = script(name) if file.suffix == ".js" else file.read_text("utf-8")
    if name == "site.css":  # pages take their colours from the figures
        text += f":root{{{CSS_VARIABLES}}}"
    return text.replace("@BUILD@", assets.build()).encode()
