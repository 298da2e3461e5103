"""Turns archives of source into archives of bytecode, which start in about half the time.

This runs inside Pyodide, at build time, with the archives in /work.
"""

import marshal
import site
from importlib import import_module, invalidate_caches
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZipFile, ZipInfo

_WORK = Path("/work")
_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
"""Says that there is no source to check the bytecode against."""
_READ_THEIR_DOCSTRINGS = ("pyodide/", "_pyodide/")


def _compile(name: str) -> None:
    """A bare ZipInfo has a fixed date, so the same source always gives the same archive."""
    with ZipFile(_WORK / f"{name}-source.zip") as source, ZipFile(_WORK / name, "w") as archive:
        for path in source.namelist():
            content = source.read(path)
            if path.endswith(".py"):
                level = 0 if path.startswith(_READ_THEIR_DOCSTRINGS) else 2
                code = compile(content, path, "exec", dont_inherit=True, optimize=level)
                path, content = f"{path}c", _HEADER + marshal.dumps(code)
            archive.writestr(ZipInfo(path), content)


def runtime() -> None:
    _compile("stdlib")
    _compile("libraries")


def app() -> None:
    """The engine is started here as a browser starts it, so a fault in it stops the build."""
    _compile("app")
    packages = Path(site.getsitepackages()[0])
    for name in ("libraries", "app"):
        with ZipFile(_WORK / name) as archive:
            archive.extractall(packages)
    invalidate_caches()
    compiled = import_module("kernelwalk.site.engine").keep_compiled_templates()
    environment = import_module("kernelwalk.templating").environment
    for name in environment.list_templates():
        environment.get_template(name)
    with ZipFile(_WORK / "app", "a") as archive:
        for file in sorted(compiled.iterdir()):
            archive.writestr(ZipInfo(str(file.relative_to(packages))), file.read_bytes())
