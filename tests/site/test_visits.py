"""A first visit, a second one, one without the host, and one after the site was rebuilt."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from kernelwalk import assets
from static_site import build, site_in, static_host

_KEPT = "navigator.serviceWorker.controller !== null"
_RECORD_RESULTS = """
  window.seen = new Set();
  (function look() {
    const result = document.querySelector("#result");
    if (result?.checkVisibility()) seen.add(result.textContent);
    requestAnimationFrame(look);
  })();"""


@pytest.fixture
def page(browser):
    """With a worker of the page's own, as on a phone. It ends with each visit."""
    context = browser.new_context(viewport={"width": 390, "height": 844}, reduced_motion="reduce")
    context.set_default_timeout(60_000)
    context.add_init_script("delete window.SharedWorker")
    yield context.new_page()
    context.close()


def shows(page, words):
    page.locator(f".stage[aria-label*='{words}']").first.wait_for()


def test_pages_open_without_the_runtime_and_a_link_says_that_it_needs_it(page, root, tmp_path):
    shutil.copytree(root, tmp_path / "host", ignore=shutil.ignore_patterns("worker.js"))
    with static_host(tmp_path / "host") as host:
        page.goto(f"{host.home}guide/stride/")
        page.locator(".adjust input").first.press("ArrowRight")
        shows(page, "output")
        assert page.workers == []
        for path in ("", "network/", "embed/"):
            page.goto(host.home + path)
            page.locator("kernelwalk-figure .stage[aria-label]").wait_for()
        page.goto(f"{host.home}?input=9x9")
        expect(page.get_by_role("alert")).to_contain_text("cannot be loaded")
        expect(page.locator("main")).to_be_hidden()


def test_a_second_visit_downloads_nothing_and_a_third_needs_no_host(page, root):
    page.add_init_script(_RECORD_RESULTS)
    with static_host(root) as host:
        page.goto(f"{host.home}?input=19x19&kernel=3")
        expect(page.locator("#kernelwalk-progress")).to_contain_text("Kernelwalk")
        shows(page, "output of 17 × 17")
        expect(page.locator("#kernelwalk-progress")).to_have_count(0)
        page.wait_for_function(f"{_KEPT} && seen.size")
        assert ["17 × 17" in text for text in page.evaluate("[...seen]")] == [True]
        files = [site_in(root) / path for path in host.downloads()]
        sizes = [(f / "index.html" if f.is_dir() else f).stat().st_size for f in files]
        assert 10e6 < sum(sizes) <= 14e6
        page.goto(f"{host.home}?input=8x8&kernel=3")
        shows(page, "output of 6 × 6")
        assert host.downloads() == []
        page.goto(f"{host.home}guide/stride/")
        host.stop()
        page.context.new_cdp_session(page).send("Network.clearBrowserCache")
        page.reload()
        shows(page, "output")
        page.goto(f"{host.home}network?input=30x30&layers=conv+kernel%3D7")
        expect(page.locator("#parameters")).to_contain_text("49", timeout=60_000)


def changed_checkout(folder):
    """The environment in which `python -m kernelwalk` is a later version."""
    for name, file in assets.files().items():
        (copy := folder / "kernelwalk" / name).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes().replace(b"Start the guide", b"Read the news"))
    return os.environ | {"PYTHONPATH": str(folder)}


def test_after_a_rebuild_an_old_page_meets_no_new_data(page, root, few_chapters, tmp_path):
    shutil.copytree(root, tmp_path / "host")
    with static_host(tmp_path / "host") as host:
        page.goto(f"{host.home}?input=7x7&kernel=3")
        shows(page, "output of 5 × 5")
        page.wait_for_function(_KEPT)
        old_player = (site_in(root) / "static/player.js").read_text("utf-8")
        later = changed_checkout(tmp_path / "later")
        assert build(tmp_path / "host", "--chapters", few_chapters, env=later).returncode == 0
        host.requests()

        page.get_by_label("Stride slider").fill("2")
        shows(page, "output of 3 × 3")
        expect(page.locator("#intro")).to_contain_text("Start the guide")
        page.wait_for_url("**stride=2*")
        page.reload()
        shows(page, "output of 3 × 3")
        expect(page.locator("#intro")).to_contain_text("Read the news")
        parts = [path.split("-")[0] for path in host.downloads() if path.startswith("runtime/")]
        assert parts == ["runtime/app"]

        # A course page whose browser still has the old script.
        (tmp_path / "host/course.html").write_text(
            f'<script src="{host.home}static/player.js"></script><kernelwalk-figure input="5">'
        )
        page.route("**/player.js", lambda route: route.fulfill(body=old_player))
        page.goto(host.home + "../../course.html")
        expect(page.get_by_role("alert")).to_contain_text("updated. Reload", timeout=30_000)
