"""The whole app as files: its pages, its scripts, and the engine that answers for the server."""

import json
from codecs import BOM_UTF8
from hashlib import sha256
from pathlib import Path

from kernelwalk import static_files
from kernelwalk.figures.writers.scripts import script
from kernelwalk.site import downloads
from kernelwalk.site.engine import DRAWN
from kernelwalk.site.licences import licence_files
from kernelwalk.site.pages import chapter_files, page_files
from kernelwalk.site.runtime import runtime_parts
from kernelwalk.templating import render

_FOR_THE_API = ("docs", "swagger")


def _script(name: str, data: object = None) -> bytes:
    return script(f"site/{name}").replace('"@DATA@"', json.dumps(data)).encode()


def _static_files() -> dict[str, bytes]:
    names = sorted(name for name in static_files.sources() if not name.startswith(_FOR_THE_API))
    files = {name: static_files.content(name) for name in names}
    # A course page loads this one script, so it brings the way to the engine with it.
    # That page may have another encoding, and a host may name none.
    files["player.js"] = BOM_UTF8 + _script("engine.js") + files["player.js"]
    files |= {name: _script(name) for name in ("site.js", "bridge.js")}
    files["bridge.html"] = render("site/bridge.html").encode()
    return {f"static/{name}": content for name, content in files.items()}


def _engine_files() -> tuple[dict[str, bytes], bytes]:
    """The parts, named by their content, and the worker that loads them."""
    files, parts = {}, {}
    for name, content in runtime_parts().items():
        # Some hosts would unpack a file that ends in .gz.
        file = f"runtime/{name}-{sha256(content).hexdigest()[:12]}.bin"
        files[file], parts[name] = content, {"file": file, "size": len(content)}
    return files, _script("worker.js", parts)


def app_files(chapters: Path | None = None) -> dict[str, bytes]:
    downloads.check_installed()
    downloads.progress("Drawing the guide and the pages")
    guide, shell = chapter_files(chapters), _static_files() | page_files()
    runtime, shell["static/worker.js"] = _engine_files()
    at_once = [name for name in shell if not name.startswith(DRAWN)]
    offline = {"service-worker.js": _script("service-worker.js", at_once)}
    # In this order, a site that is being written never points at a file that is still to come.
    return licence_files() | runtime | shell | guide | offline
