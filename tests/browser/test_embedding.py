"""Figures on another origin, and with no server at all."""

import re

import pytest
from playwright.sync_api import expect

from kernelwalk import Layer
from serving import hosting

MOVING = {"reduced_motion": "no-preference"}


@pytest.fixture
def course(tmp_path):
    """Publishes a page on a static host."""
    with hosting(tmp_path) as origin:

        def publish(body):
            head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">'
            (tmp_path / "index.html").write_text(head + body, "utf-8")
            return f"{origin}/index.html"

        yield publish


@pytest.fixture
def snippets(visit):
    page = visit("/?input=5x5&kernel=3")
    page.get_by_role("button", name="Embed").click()
    page.get_by_role("checkbox", name="stride").check()
    expect(page.locator("dialog .adjust")).to_contain_text("stride")
    return {
        name: page.locator(f"#snippet-{name}").input_value()
        for name in ("iframe", "element", "markdown")
    }


def test_the_element_snippet_works_from_another_origin(visit, course, snippets):
    page = visit(course(snippets["element"] * 2))
    first, second = page.locator("kernelwalk-figure").all()
    first.get_by_label("stride").fill("1")
    expect(first.locator(".count")).to_contain_text("of 4")
    second.scroll_into_view_if_needed()
    expect(second.locator(".count")).to_contain_text("of 9")
    first.scroll_into_view_if_needed()
    first.evaluate("(figure) => figure.setAttribute('input', '7x7')")
    expect(first.locator(".count")).to_contain_text("of 25")
    expect(first.locator("output")).to_have_text("1")


def element(server, attributes):
    script = f'<script src="{server}/static/player.js"></script>'
    return f"{script}<kernelwalk-figure {attributes}></kernelwalk-figure>"


def test_a_slider_leaves_the_others_at_the_values_that_they_show(visit, course, server):
    page = visit(
        course(element(server, 'op="max_pool" input="4x4" kernel="2" adjust="kernel,stride"'))
    )
    page.get_by_role("slider", name="kernel").fill("0")
    expect(page.locator("output")).to_have_text(["1", "2"])
    expect(page.locator(".stage")).to_have_attribute("aria-label", re.compile("output of 2 × 2"))


def test_an_element_has_room_in_an_outage_and_recovers(visit, course, server):
    page = visit(course(""), expect_errors=True)
    page.route("**/pages/**", lambda route: route.abort())
    page.goto(course(element(server, 'input="9x9" kernel="3"')))
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    page.unroute("**/pages/**")
    expect(page.locator(".count")).to_contain_text("of 49")
    page.route("**/pages/**", lambda route: route.abort())
    page.get_by_label("Step", exact=True).fill("48")
    expect(page.locator(".caption")).to_contain_text("cannot be reached")
    page.unroute("**/pages/**")
    expect(page.locator(".caption")).to_contain_text("y₇₇")


def test_an_element_takes_about_its_room_before_it_has_loaded(visit, course, server):
    page, held = visit(course("")), []
    page.route("**/pages/**", lambda route: held.append(route), times=1)
    page.goto(course(element(server, 'input="5x5" kernel="3"')))
    before = page.locator("kernelwalk-figure").bounding_box()["height"]
    held[0].continue_()
    expect(page.locator(".count")).to_be_visible()
    assert before == pytest.approx(
        page.locator("kernelwalk-figure").bounding_box()["height"], abs=40
    )


def test_an_element_takes_the_usual_attributes_and_keeps_its_width(visit, course, server):
    attributes = 'input="5x5" kernel="3" width="100%" height="200" name="a" fps="30"'
    body = f'<div style="display:flex"><p>Text</p>{element(server, attributes)}</div>'
    page, widths = visit(course(body), **MOVING), set()
    expect(page.locator(".stage")).to_have_css("height", "200px")
    for _ in range(6):
        widths.add(page.locator("kernelwalk-figure").bounding_box()["width"])
        page.wait_for_timeout(50)
    assert len(widths) == 1


def test_a_step_on_a_stage_of_no_size_does_no_harm(visit, course, server):
    page = visit(
        course(element(server, 'input="5x5" kernel="3" style="--stage-most:0px"')), **MOVING
    )
    expect(page.locator(".count")).to_have_text("3 of 9")


@pytest.mark.parametrize(("host", "paper"), [("", "255, 255, 255"), ("dark", "21, 27, 38")])
def test_an_iframe_follows_its_host_and_not_the_system(visit, course, snippets, host, paper):
    body = f"<style>:root{{color-scheme:{host}}}</style>{snippets['iframe']}"
    page = visit(course(body), color_scheme="light" if host else "dark")
    player = page.frame_locator("iframe").locator(".player")
    expect(player).to_have_css("background-color", f"rgb({paper})")


def test_the_offline_file_fills_its_window_and_obeys_a_clicker(visit, tmp_path):
    page = visit(Layer(input="4x4", kernel=2).figure(step=0).save(tmp_path / "a.html").as_uri())
    expect(page.locator(".player")).to_have_css("height", "768px")
    page.keyboard.press("PageDown")
    expect(page.locator(".count")).to_have_text("2 of 9")
    assert page.locator(".caption").evaluate("(c) => parseFloat(getComputedStyle(c).fontSize)") > 30


def test_the_iframe_snippet_reports_its_height(visit, course, snippets):
    page = visit(course(re.sub(r'height="\d+"', 'height="90"', snippets["iframe"])))
    expect(page.frame_locator("iframe").locator(".count")).to_contain_text("of 9")
    inner = page.frames[1].evaluate(
        "Math.ceil(document.documentElement.getBoundingClientRect().height)"
    )
    assert inner > 300
    expect(page.locator("iframe")).to_have_css("height", f"{inner}px")
    assert page.frames[1].evaluate("document.documentElement.scrollHeight") == inner


def test_the_iframe_snippet_is_tall_enough_without_its_script(visit, course, snippets):
    page = visit(course(snippets["iframe"].partition("<script")[0]))
    expect(page.frame_locator("iframe").locator(".adjust")).to_contain_text("stride")
    assert page.frames[1].evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_the_markdown_image_plays_inside_img(visit, course, snippets):
    alt, url = snippets["markdown"].removeprefix("![").removesuffix(")").split("](")
    assert "5 × 5 gives an output of 3 × 3" in alt
    page = visit(course(f'<img src="{url}&fps=8">'), **MOVING)
    seen = set()
    for _ in range(4):
        seen.add(page.locator("img").screenshot())
        page.wait_for_timeout(150)
    assert len(seen) > 1


def test_figures_stand_still_off_screen_and_leave_the_host_alone(visit, course, server):
    style = "<style>p,button,svg{color:red!important}body{letter-spacing:9px}</style>"
    spacer, script = (
        '<div style="height:1200px"></div>',
        f'<script src="{server}/static/player.js">',
    )
    figures = "".join(
        f'<kernelwalk-figure input="{n}x{n}" kernel="3" fps="20"></kernelwalk-figure>{spacer}'
        for n in range(5, 15)
    )
    page = visit(
        course(f'{style}{script}</script><b class="input">x</b>{figures}'),
        **MOVING,
    )
    first, last = page.locator("kernelwalk-figure").first, page.locator("kernelwalk-figure").last
    expect(first.locator(".count")).to_contain_text("of 9")
    expect(first.locator(".caption")).to_have_css("color", "rgb(22, 32, 46)")
    expect(first.locator(".caption")).to_have_css("letter-spacing", "normal")
    expect(page.locator("b")).to_have_css("color", "rgb(0, 0, 0)")
    expect(last.locator(".count")).to_have_text("1 of 144")  # there to print, and to tab to
    page.evaluate("scrollTo(0, document.querySelectorAll('kernelwalk-figure')[9].offsetTop)")
    expect(last.locator(".count")).to_contain_text("of 144")
    step = first.evaluate("(figure) => figure.step")
    page.wait_for_timeout(220)
    assert first.evaluate("(figure) => figure.step") == step


def test_a_wrong_attribute_is_explained(visit, course, server):
    page = visit(course(element(server, 'input="5" kernel="3" strde="2"')))
    expect(page.get_by_text("Did you mean stride?")).to_be_visible()


def test_the_html_file_works_from_disk_with_its_controls(visit, tmp_path):
    layer = Layer(input="4x4", x="count", w="ones", kernel=2)
    file = layer.figure(adjust="kernel,stride").save(tmp_path / "figure.html")
    page = visit(file.as_uri(), offline=True)
    expect(page.locator(".count")).to_contain_text("of 9")
    page.get_by_label("stride", exact=False).last.fill("1")
    expect(page.locator(".count")).to_contain_text("of 4")
    page.get_by_label("Step", exact=True).fill("0")
    expect(page.locator(".caption")).to_have_text("y₁₁ = 1·1 + 2·1 + 5·1 + 6·1 = 14")
    page.locator(".adjust input").first.fill("4")
    expect(page.locator(".message")).to_contain_text("nearest kernel that fits is 4")


def test_the_served_html_file_runs_under_its_own_policy(visit):
    expect(visit("/api/v1/figure.html?input=5&kernel=2").locator(".count")).to_contain_text("of 4")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_notebook_gets_the_player_or_else_a_picture(visit, course, scripts):
    shown = Layer(input=(5, 5), kernel=3).figure()._repr_mimebundle_()
    page = visit(course(shown["text/html"] * 2), java_script_enabled=scripts)
    expect(page.locator(".caption" if scripts else "img").first).to_be_visible()
    expect(page.locator("img" if scripts else ".caption").first).to_be_hidden()
