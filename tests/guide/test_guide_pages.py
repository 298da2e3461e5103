"""The guide on the server, in a browser and on paper."""

import re
from html import unescape
from urllib.parse import urljoin

import pypdfium2
import pytest
from playwright.sync_api import expect

from kernelwalk.learn.guide import Guide

SLUGS = list(Guide().chapters)
PAGES = ["/guide", *(f"/guide/{slug}" for slug in SLUGS)]
# A theme changes only colours, so the axe-core that is already in the page reruns just those rules.
COLOUR_FINDINGS = """axe
  .run({runOnly: ["color-contrast", "link-in-text-block"],
        resultTypes: ["violations"], preload: false})
  .then((results) => results.violations.map((rule) => rule.nodes[0].html))"""


def test_every_link_into_the_app_opens(client):
    links = {
        urljoin(path, unescape(href))
        for path in PAGES
        for href in re.findall(r'(?:href|src)="(?!https:|data:|#)([^"]*)"', client.get(path).text)
    }
    assert set(PAGES) <= links
    assert any(link.startswith("/network?") for link in links)
    assert any(link.startswith("/practice?topics=") for link in links)
    assert [link for link in sorted(links) if client.get(link).status_code != 200] == []


def test_an_unknown_chapter_gets_the_contents(client):
    response = client.get("/guide/nothing")
    assert response.status_code == 404
    assert 'href="../guide/stride"' in response.text


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_accessible_in_both_themes_and_fits_a_phone(visit, axe, path):
    page = visit(path, width=390)
    whole = page.evaluate("document.body.offsetHeight") + 1500  # every figure comes into view
    page.set_viewport_size({"width": 390, "height": whole})
    expect(page.locator("kernelwalk-figure > .still")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for player in page.locator("kernelwalk-figure").all():
        assert player.locator(".adjust label").count() <= 2
    assert axe(page) == {}
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(COLOUR_FINDINGS) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_wide_layout_with_its_list_of_chapters_is_accessible(visit, axe, scheme):
    page = visit("/guide/formulas", color_scheme=scheme)
    expect(page.get_by_role("navigation", name="Chapters")).to_be_visible()
    assert axe(page) == {}


def test_the_formula_and_the_link_follow_the_controls(visit):
    figure = visit("/guide/size#floor").locator("#floor")
    expect(figure.locator(".formula:visible b")).to_have_text("3")
    figure.get_by_role("slider", name="stride").press("Home")
    expect(figure.locator(".stage")).to_have_attribute("aria-label", re.compile("output of 6"))
    expect(figure.locator(".formula:visible b")).to_have_text("6")
    expect(figure.get_by_role("link")).to_have_attribute("href", re.compile(r"stride=1\b"))


def test_figures_show_without_scripts(visit):
    page = visit("/guide/stride", java_script_enabled=False)
    expect(page.locator("figure svg:visible")).to_have_count(3)


def _printed(page):
    document = pypdfium2.PdfDocument(page.pdf(format="Letter"))
    sheets = [" ".join(sheet.get_textpage().get_text_range().split()) for sheet in document]
    document.close()
    return sheets


def test_paper_has_each_figure_once_as_the_text_describes_it(visit):
    page = visit("/guide/stride")
    page.locator("#steps").scroll_into_view_if_needed()
    page.locator("#steps").get_by_role("slider", name="stride").press("End")
    expect(page.locator("#steps .stage")).to_have_attribute("aria-label", re.compile("stride 4"))
    text = " ".join(_printed(page))
    assert re.findall(r"Output (\d(?: × \d)?)", text.replace("Stride Output", "")) == [
        "4",
        "2 × 2",
        "3 × 3",
    ]


def test_the_formulas_print_on_one_sheet(visit):
    (sheet,) = _printed(visit("/guide/formulas"))
    assert "Receptive field" in sheet
