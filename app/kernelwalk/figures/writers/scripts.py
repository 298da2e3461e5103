"""The browser's scripts. Each is served as one classic script, which also runs from file://."""

import json
import re
from functools import cache
from pathlib import Path

from kernelwalk import assets
from kernelwalk.figures.theme import CSS_VARIABLES

_IMPORT = re.compile(r'^import (?:\{[^}]*\} from )?"(.+?)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)
_NOT_CODE = re.compile(r"/\*\*.*?\*/|^ *//[^\n]*\n|^ +", re.MULTILINE | re.DOTALL)


def _add(file: Path, modules: dict[Path, str]) -> None:
    """A module comes after those that it imports, in a scope of its own."""
    source = file.read_text("utf-8")
    for name in _IMPORT.findall(source):
        _add((file.parent / name).resolve(), modules)
    names = ", ".join(name for _, name in _EXPORT.findall(source))
    body = _NOT_CODE.sub("", _EXPORT.sub(r"\1", _IMPORT.sub("", source)))
    modules.setdefault(file, f"const {{{names}}} = (() => {{\n{body}return {{{names}}};\n}})();")


@cache
def script(name: str) -> str:
    modules: dict[Path, str] = {}
    _add(assets.STATIC / name, modules)
    rules = " ".join((assets.STATIC / "player.css").read_text("utf-8").split())
    source = "\n".join(['(() => {\n"use strict";', *modules.values(), "})();\n"])
    source = source.replace('"@STYLES@"', json.dumps(f":host{{{CSS_VARIABLES}}}{rules}"))
    return source.replace("@BUILD@", assets.build())
