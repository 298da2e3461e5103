"""The licences of what a static site bundles."""

import json
import re
import tarfile
from importlib.metadata import files as installed_files
from zipfile import ZipFile

from kernelwalk.site import downloads
from kernelwalk.site.guide import font_licence

_IN_A_WHEEL = re.compile(r".*\.dist-info/licenses/.*[^/]")
_OF_PYODIDE = {"pyodide": "MPL-2.0", "python": "Python-2.0.1"}


def _heading(title: str) -> bytes:
    return f"\n{title}\n{'=' * len(title)}\n\n".encode()


def licence_files() -> dict[str, bytes]:
    own = [f for f in installed_files("kernelwalk") or [] if _IN_A_WHEEL.fullmatch(f.as_posix())]
    texts = {
        "kernelwalk": b"".join(f.read_binary() for f in own),
        "source-sans-pro": font_licence(),
    }
    for package in downloads.WHEELS:
        with ZipFile(downloads.wheel(package)) as wheel:
            names = filter(_IN_A_WHEEL.fullmatch, wheel.namelist())
            texts[package.name] = b"".join(_heading(name) + wheel.read(name) for name in names)
    with tarfile.open(downloads.npm_package("spdx-license-list")) as archive:
        for name, licence in _OF_PYODIDE.items():
            if file := archive.extractfile(f"package/licenses/{licence}.json"):
                texts[name] = json.load(file)["licenseText"].encode()
    version = downloads.NPM_PACKAGES["pyodide"].version
    source = (
        "Its source, with that of the libraries linked into it: https://github.com/pyodide/pyodide"
    )
    texts["pyodide"] = _heading(f"Pyodide {version}") + f"{source}\n\n".encode() + texts["pyodide"]
    return {f"licences/{name}.txt": text for name, text in texts.items()}
