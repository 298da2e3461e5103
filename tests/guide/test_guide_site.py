"""`kernelwalk site`: the static copy, a lecturer's own chapters, and the care taken over files."""

import gzip
import json
import re
import subprocess
import sys
from base64 import b64decode
from html import unescape

import pytest
from playwright.sync_api import expect

from kernelwalk.core.errors import InputError
from kernelwalk.learn.guide_maths import typeset
from kernelwalk.site.folder import RECORD, write_site
from kernelwalk.site.guide import copy_chapters, guide_files
from serving import hosting

OWN = """<h1>Mine</h1>
{% set a = layer(input=10, kernel=4, stride=3) %}
<p>It gives {{ a.o + 0 }}. See {{ see("other", "the other") }} and {{ see("gone", "no more") }}.</p>
{% call figure("it", a, adjust="stride:1-3") %}A caption.{% endcall %}
{{ practice("size") }}"""


def run(*arguments):
    command = [sys.executable, "-m", "kernelwalk", "site", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def contents_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / "a course" / "week 3"
    assert run(folder).stdout.strip() == str(folder / "index.html")
    return folder


@pytest.fixture
def chapters(tmp_path):
    folder = tmp_path / "chapters"
    folder.mkdir()
    (folder / "20-mine.html").write_text(OWN, "utf-8")
    (folder / "3-other.html").write_text("<h1>Other</h1>", "utf-8")
    return folder


def test_no_link_is_dead_or_leaves_for_a_server(site):
    links = {
        unescape(link).partition("?")[0]
        for page in site.glob("*.html")
        for link in re.findall(r'(?:href|src)="(?!data:|#)([^"]*)"', page.read_text("utf-8"))
    }
    fonts = re.findall(r'url\("([^?]*)', (site / "static/site.css").read_text("utf-8"))
    links |= {f"static/{font}" for font in fonts}
    outside = {link for link in links if not (site / link).is_file()}
    assert outside == {"https://arxiv.org/abs/1603.07285"}


def test_the_font_comes_with_its_licence(site):
    assert "SIL OPEN FONT LICENSE" in (site / "static/font-licence.txt").read_text("utf-8")


def test_every_setting_of_every_control_is_a_layer(site):
    bundles = {
        (page.name, name): json.loads(bundle)
        for page in site.glob("*.html")
        for name, bundle in re.findall(
            r"""<figure id="(.*?)">\s*<[^>]* data-bundle='(.*?)'""", page.read_text("utf-8")
        )
    }
    assert ("size.html", "count") in bundles
    refused = [
        (figure, setting)
        for figure, bundle in bundles.items()
        for setting, packed in bundle["states"].items()
        if gzip.decompress(b64decode(packed)).startswith(b'{"detail"')
    ]
    assert refused == []


def test_the_copied_chapters_give_the_same_bytes_in_another_process(site, tmp_path):
    copy_chapters(tmp_path / "chapters")
    write_site(tmp_path / "again", guide_files(tmp_path / "chapters"))
    assert contents_of(tmp_path / "again") == contents_of(site)


@pytest.mark.parametrize("hosted", [True, False], ids=["under a prefix", "from a file"])
def test_controls_work_with_no_server(browser, site, hosted):
    with hosting(site.parents[1]) as host, browser.new_context() as context:
        root = f"{host}/a%20course/week%203" if hosted else site.as_uri()
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(f"{root}/index.html")
        page.get_by_role("link", name="The size of the output").click()
        figure = page.locator("#count")
        figure.scroll_into_view_if_needed()
        figure.locator(".adjust input").last.press("End")
        expect(figure.locator(".stage")).to_have_attribute("aria-label", re.compile("output of 7"))
        expect(figure.locator(".formula:visible b")).to_have_text("7")
    assert [url for url in requests if not url.startswith((root, "blob:", "data:"))] == []
    assert errors == []


def test_own_chapters_are_ordered_by_number_and_link_to_what_exists(chapters):
    files = guide_files(chapters)
    assert re.findall(r'<li><a href="(\w+)', files["index.html"].decode()) == ["other", "mine"]
    page = files["mine.html"].decode()
    assert 'It gives 3. See <a href="other.html">the other</a> and no more.' in page
    assert "Figure 2.1." in page


def test_a_server_adds_the_explorer_and_practice(chapters):
    page = guide_files(chapters, "https://example.edu/kw")["mine.html"].decode()
    assert 'href="https://example.edu/kw/?input=10&amp;kernel=4&amp;stride=3"' in page
    assert 'href="https://example.edu/kw/practice?topics=size"' in page
    with pytest.raises(InputError, match="no server's address"):
        guide_files(chapters, "example.edu")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{{ layer(input=3, kernal=2).o }}", "Did you mean kernel"),
        ("{{ layer(input=3, kernel=2).size }}", "no attribute 'size'"),
        ("{{ layer(input=3, kernel=2).sum(9) }}", "outputs are 0 to 1"),
        ("{% call figure('f', layer(input=3, kernel=2), view='stamp') %}{% endcall %}", "no stamp"),
        ("{{ figure('f', layer(input=3, kernel=2)) }}", "caption"),
        ("{% if %}", "Expected an expression"),
        ("{{ layer.__init__.__globals__ }}", "unsafe"),
    ],
)
def test_a_slip_in_a_chapter_names_its_file_and_line(chapters, line, complaint):
    (chapters / "5-slip.html").write_text(f"<h1>Slip</h1>\n\n{line}", "utf-8")
    with pytest.raises(InputError, match=rf"5-slip\.html, line 3: .*{complaint}"):
        guide_files(chapters)


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("notes.html", "<h1>N</h1>", "name a chapter"),
        ("7-mine.html", "<h1>N</h1>", "is taken"),
        ("7-index.html", "<h1>N</h1>", "is taken"),
        ("7-bare.html", "<p>N</p>", "plain title"),
    ],
)
def test_a_file_that_is_no_chapter_is_refused(chapters, name, text, complaint):
    (chapters / name).write_text(text)
    with pytest.raises(InputError, match=complaint):
        guide_files(chapters)


def test_a_rerun_replaces_and_removes_only_its_own_unedited_files(tmp_path):
    write_site(tmp_path, {"a.html": b"1", "gone.html": b"1", "edited.html": b"1"})
    (tmp_path / "edited.html").write_bytes(b"mine")
    (tmp_path / "CNAME").write_bytes(b"mine")
    write_site(tmp_path, {"a.html": b"2"})
    found = contents_of(tmp_path)
    assert list(json.loads(found.pop(RECORD))["files"]) == ["a.html"]
    assert found == {"a.html": b"2", "edited.html": b"mine", "CNAME": b"mine"}


@pytest.mark.parametrize("written_before", [False, True])
def test_nothing_is_written_if_someone_s_file_is_in_the_way(tmp_path, chapters, written_before):
    out = tmp_path / "out"
    write_site(out, guide_files(chapters) if written_before else {})
    (out / "index.html").write_text("my home page")
    before = contents_of(out)
    result = run(out, "--chapters", chapters, "--server", "https://example.edu")
    assert result.returncode == 1
    assert "edited index.html" in result.stderr
    assert contents_of(out) == before


def test_chapters_are_not_copied_over_a_lecturer_s_own(chapters):
    with pytest.raises(InputError, match="not empty"):
        copy_chapters(chapters)
    assert len(list(chapters.iterdir())) == 2


def test_formulas_are_coloured_and_code_is_left_alone():
    assert typeset("$2k′ mod s$") == (
        '<span class="maths">2<var class="kernel">k′</var> mod <var>s</var></span>'
    )
    untouched = '<code>$a $b</code> <a href="$x$">&#36;5</a>'
    assert typeset(untouched) == untouched
