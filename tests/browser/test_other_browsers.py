"""The main flows in Firefox and WebKit. All other browser tests use Chromium."""

import pytest
from selenium.webdriver import ActionChains, Keys

from other_browsers import RECORD_ERRORS, Tab
from serving import hosting

# Selenium raises this against its own WebKit class.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")


@pytest.fixture
def tab(driver, server):
    tab = Tab(driver, server)
    yield tab
    assert tab.run("return window.errors") == []


def test_a_slider_changes_the_figure_the_result_and_the_link(tab):
    tab.open("/?input=7x7&kernel=3")
    tab.expect_figure("output of 5 × 5")
    tab.press("#size-stride [type=range]", Keys.ARROW_RIGHT)
    tab.expect_figure("output of 3 × 3")
    tab.expect("#result", "3 × 3")
    tab.until("location.search.includes('stride=2')")


def test_the_figure_plays_and_outlasts_a_step_on_a_stage_of_no_size(tab):
    tab.open("/?input=9x9&kernel=3&step=0&fps=10")
    tab.expect_figure("output of 7 × 7")
    tab.find(".play").click()
    tab.expect_to_play()
    tab.run("""
      const { style } = find("kernelwalk-figure");
      style.display = "none";
      find(".next").click();
      setTimeout(() => {
        find(".next").click();
        style.display = "";
        window.isBack = true;
      }, 300);""")
    tab.until("window.isBack")
    tab.find(".play").click()
    tab.expect_to_play()


def test_a_matrix_is_copied(tab):
    tab.open("/?input=3&w=5,7&view=matrix")
    tab.expect_figure("output of 2")
    tab.find("[value='matrix.csv']").click()
    tab.expect("#toast", "Copied")
    tab.run("document.body.append(Object.assign(document.createElement('textarea'), {id: 'pad'}))")
    tab.find("#pad").click()
    ActionChains(tab.driver).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    assert tab.until("find('#pad').value").split() == ["5,7,0", "0,5,7"]


def test_an_exported_caption_fits_in_whatever_font_stands_in(tab):
    tab.open("/api/v1/figure.svg?input=6x6&kernel=4&step=4&view=flat")
    width, texts = tab.run("""
      const left = document.documentElement.getBoundingClientRect().left;
      const texts = [...document.querySelectorAll("text")].map((text) => {
        const box = text.getBoundingClientRect();
        return [text.textContent, box.left - left, box.right - left];
      });
      return [document.documentElement.width.baseVal.value, texts];""")
    assert "=" in "".join(text for text, _, _ in texts)
    assert [text for text, left, right in texts if left < 0 or right > width] == []


def test_an_element_works_on_another_origin(tab, tmp_path):
    (tmp_path / "index.html").write_text(
        f'<!doctype html><script src="{tab.server}/static/player.js" defer></script>'
        '<kernelwalk-figure input="7x7" kernel="3" adjust="stride" fps="10"></kernelwalk-figure>'
    )
    with hosting(tmp_path) as host:
        tab.open(host)
        tab.expect_figure("output of 5 × 5")
        tab.expect_to_play()
        tab.press(".adjust input", Keys.ARROW_RIGHT)
        tab.expect_figure("output of 3 × 3")


def test_a_layer_of_a_network_is_edited(tab):
    tab.open("/network?input=9x9&layers=conv+kernel%3D3")
    tab.find("#edit-0").click()
    tab.press("#set_kernel", Keys.END, Keys.BACKSPACE, "5", Keys.ENTER)
    tab.expect("#parameters", "25")


def test_a_practice_answer_is_marked_and_outlasts_a_reload(tab):
    tab.open("/practice?seed=1")
    tab.press("[name=a1]", "2x2", Keys.ENTER)
    tab.expect("#score", "1 of 6 right")
    tab.driver.refresh()
    tab.run(RECORD_ERRORS)
    tab.expect("#score", "1 of 6 right")
