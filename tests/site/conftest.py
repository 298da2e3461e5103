import shutil

import pytest

from kernelwalk.learn.guide import CHAPTERS
from static_site import build, static_host


@pytest.fixture(scope="session")
def few_chapters(tmp_path_factory):
    """Drawing the whole guide would take longer than all the rest."""
    folder = tmp_path_factory.mktemp("chapters")
    shutil.copy(CHAPTERS / "020-stride.html", folder)
    (folder / "30-pad.html").write_text(
        '<h1>Pad</h1>{% call figure("net", network(preset="digits"), view="maps", pad=true) %}'
        "Draw a digit.{% endcall %}"
    )
    return folder


@pytest.fixture(scope="session")
def root(tmp_path_factory, few_chapters):
    """The folder that a host serves, with the site under a sub-path."""
    folder = tmp_path_factory.mktemp("host")
    done = build(folder, "--chapters", few_chapters)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def host(root):
    with static_host(root) as host:
        yield host


@pytest.fixture(scope="module")
def reader(browser, host):
    """One reader's browser. A tab stays open, so that all tests share the engine that it starts."""
    context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    context.set_default_timeout(60_000)
    context.new_page().goto(f"{host.home}?input=4")
    context.pages[0].wait_for_selector("main")
    yield context
    context.close()
