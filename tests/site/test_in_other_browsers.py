"""Each page's main job on a static host in Firefox, and a course page there and in WebKit."""

import pytest
from selenium.webdriver import Keys

from other_browsers import Tab
from serving import hosting

# Selenium raises this against its own WebKit class.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")


@pytest.mark.parametrize("driver", ["firefox"], indirect=True)
def test_each_page_does_its_main_job(driver, host):
    tab = Tab(driver, host.home.rstrip("/"), patience=90)
    tab.open("/?input=7x7&kernel=3")
    tab.expect_figure("output of 5 × 5")
    tab.press("#size-stride [type=range]", Keys.ARROW_RIGHT)
    tab.expect_figure("output of 3 × 3")
    assert tab.run("return errors") == []
    driver.switch_to.new_window("tab")  # the first one keeps the engine running

    tab.open("/network/?source=nn.Sequential(nn.Conv2d(3,7,5))&input=9x9")
    tab.expect("#parameters", "532")

    tab.open("/practice/?seed=1")
    tab.until("!!customElements.get('kernelwalk-figure')")
    tab.press("[name=a1]", "2x2", Keys.ENTER)
    tab.expect("#score", "1 of 6 right")

    tab.open("/guide/stride/")
    tab.expect_figure("output of")

    tab.open("/embed/?input=9x9&kernel=3&adjust=stride")
    tab.expect_figure("output of 7 × 7")


def test_an_element_works_on_another_origin(driver, host, tmp_path):
    tab = Tab(driver, "", patience=90)
    (tmp_path / "index.html").write_text(
        f'<!doctype html><script src="{host.home}static/player.js" defer></script>'
        '<kernelwalk-figure input="7x7" kernel="3" adjust="stride"></kernelwalk-figure>'
    )
    with hosting(tmp_path) as course:
        tab.open(course)
        tab.expect_figure("output of 5 × 5")
        tab.press(".adjust input", Keys.ARROW_RIGHT)
        tab.expect_figure("output of 3 × 3")
    assert tab.run("return errors") == []
