"""The parts that a browser's worker starts from: Pyodide, the libraries and Kernelwalk."""

import gzip
import re
import shutil
import tarfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from kernelwalk import assets
from kernelwalk.api.figure import write_whole
from kernelwalk.site import downloads

_HERE = Path(__file__).parent
_PYODIDE_PARTS = {
    "loader": "pyodide.mjs",
    "glue": "pyodide.asm.mjs",
    "wasm": "pyodide.asm.wasm",
    "lock": "pyodide-lock.json",
}
_RECIPE = ("pins.toml", "runtime.py", "compiling.py", "in_pyodide.mjs")
_NOT_FOR_THE_ENGINE = ("cli/", "web/", "static/site/", "templates/guide/")
_NOT_CODE = re.compile(r".*(/tests/|\.dist-info/|-linux-gnu\.so$|/$|\.(pyi|pxd|h|c|a)$)")
UNUSED = (
    *("_pyrepl", "bdb", "doctest", "ftplib", "http", "imaplib", "mailbox", "multiprocessing"),
    *("optparse", "pdb", "pickletools", "pydoc", "smtplib", "unittest", "wsgiref", "xml", "xmlrpc"),
    *("numpy.f2py", "numpy.fft", "numpy.polynomial", "numpy.random", "numpy.testing"),
    *("pydantic.mypy", "pydantic.v1"),
)
"""Modules that the service never imports. Leaving them out saves 2 MB."""


def _pack(archive: Path, files: dict[str, bytes]) -> None:
    with ZipFile(archive, "w") as packed:
        for name in sorted(files):
            packed.writestr(name, files[name])


def _used_files(archives: list[Path]) -> dict[str, bytes]:
    unused = tuple(name.replace(".", "/") + end for name in UNUSED for end in ("/", ".py"))
    files: dict[str, bytes] = {}
    for path in archives:
        with ZipFile(path) as archive:
            names = (name for name in archive.namelist() if not name.startswith(unused))
            files |= {name: archive.read(name) for name in names if not _NOT_CODE.match(name)}
    return files


def _app() -> dict[str, bytes]:
    files = {
        name: file.read_bytes()
        for name, file in assets.files().items()
        if not name.startswith(_NOT_FOR_THE_ENGINE)
    }
    files[assets.BUILD_STAMP] = assets.build().encode()
    return {f"kernelwalk/{name}": content for name, content in files.items()}


def _compile(work: Path, task: str) -> None:
    shutil.copy(_HERE / "compiling.py", work)
    failure = "Kernelwalk could not be compiled for the browser."
    downloads.run("node", _HERE / "in_pyodide.mjs", work, task, failure=failure)


def _gzipped(file: Path) -> bytes:
    """A plain host compresses nothing, so the parts come compressed."""
    return gzip.compress(file.read_bytes(), mtime=0)


def _shared_parts(work: Path) -> dict[str, bytes]:
    """Those that follow from the pins alone, and so are kept for next time."""
    recipe = b"".join((_HERE / name).read_bytes() for name in _RECIPE)
    kept = downloads.cache_folder() / f"runtime-{sha256(recipe).hexdigest()[:12]}.zip"
    with suppress(FileNotFoundError, BadZipFile), ZipFile(kept) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
    _pack(work / "libraries-source.zip", _used_files(list(map(downloads.wheel, downloads.WHEELS))))
    _pack(work / "stdlib-source.zip", _used_files([work / "python_stdlib.zip"]))
    downloads.progress("Compiling Python's libraries for the browser (only the first time)")
    _compile(work, "runtime")
    files = _PYODIDE_PARTS | {"stdlib": "stdlib", "libraries": "libraries"}
    parts = {name: _gzipped(work / file) for name, file in sorted(files.items())}
    _pack(work / "kept.zip", parts)
    write_whole(kept, (work / "kept.zip").read_bytes())
    return parts


def runtime_parts() -> dict[str, bytes]:
    """By the names that static/site/python.js knows them by."""
    with TemporaryDirectory() as folder, tarfile.open(downloads.npm_package("pyodide")) as pyodide:
        work = Path(folder)
        for member in pyodide:
            if file := pyodide.extractfile(member):
                (work / Path(member.name).name).write_bytes(file.read())
        parts = _shared_parts(work)
        downloads.progress("Compiling Kernelwalk for the browser")
        (work / "libraries").write_bytes(gzip.decompress(parts["libraries"]))
        _pack(work / "app-source.zip", _app())
        _compile(work, "app")
        return parts | {"app": _gzipped(work / "app")}
