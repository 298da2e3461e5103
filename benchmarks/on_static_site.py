"""The whole app with no server: its weight, its start, and its updates against native Python's."""

import json
import shutil
import tarfile
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.in_browser import FRAME, MOVE
from benchmarks.measuring import layer, seconds, show, stack
from kernelwalk.site import downloads
from kernelwalk.site.engine import service_reply
from serving import launch_chromium, running
from static_site import Host, ask_engine, build, site_in, static_host

_BARE = """
import { loadPyodide } from "./package/pyodide.mjs";
const wheels = WHEELS.map(async (name) => (await fetch(name)).arrayBuffer());
const pyodide = await loadPyodide();
for (const wheel of wheels) pyodide.unpackArchive(await wheel, "zip");
pyodide.runPython("import numpy; from pydantic import BaseModel");
postMessage(null);
"""
_START_BARE = """async () => {
  await new Promise((done) => (new Worker("worker.js", { type: "module" }).onmessage = done));
  return performance.now() / 1000;
}"""


def _write_bare(folder: Path) -> None:
    """Pyodide and the wheels as they are published."""
    with tarfile.open(downloads.npm_package("pyodide")) as archive:
        archive.extractall(folder, filter="data")
    needed = [
        p for p in downloads.WHEELS if p.name.startswith(("numpy", "pydantic", "typing", "annot"))
    ]
    names = [Path(shutil.copy(downloads.wheel(package), folder)).name for package in needed]
    (folder / "worker.js").write_text(_BARE.replace("WHEELS", json.dumps(names)))
    (folder / "index.html").write_text("<!doctype html>")


def _first_visit(browser: Browser, host: Host) -> tuple[Page, float]:
    """Until the engine's first answer."""
    page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    page.goto(host.home)
    ask_engine(page, [("api/v1/shape", {"input": "5", "kernel": "3"})])
    return page, page.evaluate("performance.now() / 1000")


def _start(browser: Browser, host: Host, root: Path) -> None:
    bare, ours = [], []
    for _ in range(3):
        page = browser.new_page()
        page.goto(f"{host.home}../../bare/")
        bare.append(page.evaluate(_START_BARE))
        page.close()
        host.requests()
        page, taken = _first_visit(browser, host)
        ours.append(taken)
        page.wait_for_function("navigator.serviceWorker.controller")
        page.close()
    files = [site_in(root) / path for path in host.downloads()]
    size = sum((f / "index.html" if f.is_dir() else f).stat().st_size for f in files) / 1e6
    print(f"  a first visit: {size:.1f} MB  target ≤ 14 MB: {'met' if size <= 14 else 'MISSED'}")
    show("the engine's first answer", median(ours), ("bare Pyodide", median(bare)), 1.5)


def _updates(page: Page, rng: Random) -> None:
    kinds = {
        "up to 8×8": lambda: ("explorer", layer(rng, 4, 8)),
        "up to 128×128": lambda: ("explorer", layer(rng, 64, 128)),
        "a network of 20 layers": lambda: ("network", {"input": "32x32", "layers": stack(rng, 20)}),
    }
    for name, draw in kinds.items():
        ours, native = [], []
        for _ in range(60):
            kind, fields = draw()
            route = f"pages/{kind}/update"
            ours.append(ask_engine(page, [(route, fields)])[0][2])
            native.append(seconds(partial(service_reply, route, "", json.dumps(fields).encode())))
        show(f"an update, {name}", median(ours), ("native", median(native)), 2.5)


def _move(page: Page, url: str) -> float:
    page.goto(url)
    slider = page.get_by_role("slider", name="Stride slider")
    slider.hover()
    page.wait_for_timeout(500)
    slider.dispatch_event("pointerdown")
    return median(slider.evaluate(MOVE, stop) for stop in (2, 3, 4, 5, 4, 3, 2))


def _sliders(page: Page, home: str) -> None:
    with running(stderr=DEVNULL) as (server, _):
        for side in (8, 16, 128):
            query = f"?input={side}x{side}&kernel=3"
            show(
                f"a move to the painted figure, {side}×{side}",
                _move(page, home + query),
                most=FRAME,
            )
            show("  the same with a server", _move(page, f"{server}/{query}"))


def run(rng: Random) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        root, browser = Path(folder), launch_chromium(playwright)
        (root / "10-only.html").write_text("<h1>The guide is not measured</h1>")
        build(root, "--chapters", root).check_returncode()
        _write_bare(root / "bare")
        with static_host(root) as host:
            _start(browser, host, root)
            page, _ = _first_visit(browser, host)
            _updates(page, rng)
            _sliders(page, host.home)
