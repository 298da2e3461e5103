"""`kernelwalk site --app`: what it writes, and what it says when it cannot."""

import gzip
import os
import re
from html import unescape
from urllib.parse import urljoin, urlsplit

import pytest

from kernelwalk import assets
from kernelwalk.core.errors import InputError
from kernelwalk.site import downloads
from kernelwalk.site.folder import RECORD, write_site
from kernelwalk.site.runtime import UNUSED
from serving import free_port
from static_site import build, site_in


def test_every_link_leads_to_a_file_of_the_site_with_no_redirect(root):
    site, dead = site_in(root), set()
    pages = list(site.rglob("index.html"))
    assert {page.parent.relative_to(site).as_posix() for page in pages} == {
        *(".", "network", "embed", "guide", "guide/stride", "guide/pad"),
        *("practice", "practice/key", "practice/embed"),
    }
    for page in pages:
        here = f"http://host/kw/{page.relative_to(site).as_posix()}"
        for link in re.findall(r' (?:href|src|action)="(?!data:)([^"]*)"', page.read_text("utf-8")):
            path = urlsplit(urljoin(here, unescape(link))).path.removeprefix("/kw/")
            file = f"{path}index.html" if path.endswith("/") or not path else path
            if not (site / file).is_file():
                dead.add(link)
    assert dead == {"https://arxiv.org/abs/1603.07285"}


def test_all_that_is_bundled_comes_with_its_licence(root):
    texts = {file.stem: file.read_text("utf-8") for file in site_in(root).glob("licences/*")}
    assert "Mozilla Public License Version 2.0" in texts["pyodide"]
    assert "PYTHON SOFTWARE FOUNDATION" in texts["python"]
    assert "SIL OPEN FONT LICENSE" in texts["source-sans-pro"]
    for name in ("kernelwalk", *(package.name for package in downloads.WHEELS)):
        assert "copyright" in texts[name].lower(), name


def test_a_page_s_scripts_stay_small(root):
    site = site_in(root)
    for page in site.rglob("index.html"):
        names = re.findall(r'<script [^>]*src="[./]+(static/[\w-]+\.js)', page.read_text("utf-8"))
        scripts = [(site / name).read_bytes() for name in names]
        assert 0 < sum(len(gzip.compress(script)) for script in scripts) < 25_000, page


def test_no_module_that_is_left_out_is_used():
    in_numpy = "|".join(name.removeprefix("numpy.") for name in UNUSED if "numpy." in name)
    use = re.compile(rf"(import|from) ({'|'.join(UNUSED)})\b|\bnp\.({in_numpy})\b")
    assert use.search("x = np.random.default_rng()")
    users = [
        name
        for name, file in assets.files().items()
        if name.endswith(".py") and use.search(file.read_text("utf-8"))
    ]
    assert users == ["web/scheduling.py"]


@pytest.fixture
def no_registry(tmp_path):
    """An empty cache, and a registry on this machine that is not there."""
    registry = f"http://127.0.0.1:{free_port()}/"
    settings = {"npm_config_registry": registry, "npm_config_fetch_retries": "0"}
    settings |= {"npm_config_cache": str(tmp_path / "npm"), "npm_config_noproxy": "127.0.0.1"}
    ours = {name: text for name, text in os.environ.items() if name.lower() not in settings}
    return ours | settings | {"KERNELWALK_CACHE": str(tmp_path / "cache")}


def test_a_failed_download_is_named_and_nothing_is_written(tmp_path, few_chapters, no_registry):
    done = build(tmp_path, "--chapters", few_chapters, env=no_registry)
    assert done.returncode == 1
    assert re.match(
        r"kernelwalk: pyodide \S+ could not be fetched.*ECONNREFUSED", done.stderr.splitlines()[-1]
    )
    assert not site_in(tmp_path).exists()


def test_a_download_is_checked_and_then_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELWALK_CACHE", str(tmp_path))
    sent = [b"tampered", b"abc", b"abc"]

    def pip(*arguments, failure):
        (tmp_path / arguments[-1] / "a_b-1.0-py3-none-any.whl").write_bytes(sent.pop(0))

    monkeypatch.setattr(downloads, "run", pip)
    of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180-2
    package = downloads.Package("a-b", "1.0", of_abc)
    with pytest.raises(InputError, match="checksum differs"):
        downloads.wheel(package)
    assert list(tmp_path.iterdir()) == []
    assert downloads.wheel(package) == downloads.wheel(package)
    assert len(sent) == 1
    downloads.wheel(package).write_bytes(b"damaged since")
    assert downloads.wheel(package).read_bytes() == b"abc"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(downloads, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=re.escape("pip install '.[site]'")):
        downloads.check_installed()


def test_a_rebuild_removes_its_own_files_and_no_others(tmp_path):
    write_site(
        tmp_path, {"guide/a/index.html": b"a", "guide/b/index.html": b"b", "runtime/x": b"x"}
    )
    (tmp_path / "guide/b/notes.txt").write_text("mine")
    write_site(tmp_path, {"index.html": b"new"})
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert left == {RECORD, "index.html", "guide", "guide/b", "guide/b/notes.txt"}


def test_a_file_where_a_folder_must_go_stops_all_writing(tmp_path):
    (tmp_path / "network").write_text("mine")
    with pytest.raises(InputError, match=r"Nothing was written.*network"):
        write_site(tmp_path, {"index.html": b"", "network/index.html": b""})
    assert [path.name for path in tmp_path.iterdir()] == ["network"]
