"""The files under /static, for the server and for a static copy of the guide."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

from kernelwalk import assets
from kernelwalk.figures.lettering import FONT_FILES
from kernelwalk.figures.theme import CSS_VARIABLES
from kernelwalk.figures.writers import player

MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
}


@cache
def sources() -> dict[str, Path]:
    regular, swagger = Path(FONT_FILES[False]), Path(str(files("fastapi_swagger") / "resources"))
    return {file.name: file for file in assets.STATIC.iterdir() if file.suffix in MEDIA_TYPES} | {
        "regular.ttf": regular,
        "semibold.ttf": Path(FONT_FILES[True]),
        "italic.ttf": regular.with_name("SourceSansPro-It.ttf"),
        "swagger-ui-bundle.js": swagger / "swagger-ui-bundle.js",
        "swagger-ui.css": swagger / "swagger-ui.css",
    }


@cache
def content(name: str) -> bytes:
    if name == "player.js":
        return player.script().encode()
    data = sources()[name].read_bytes()
    if name == "site.css":  # pages take their colours from the figures
        data += f":root{{{CSS_VARIABLES}}}".encode()
    if sources()[name].parent != assets.STATIC:
        return data
    # A module's imports must come from its own build.
    data = re.sub(rb'(from "\./[\w-]+\.js)"', rb'\1?v=@BUILD@"', data)
    return data.replace(b"@BUILD@", assets.build().encode())
