"""A folded block opens on a click, where there is a server to draw it."""

import re

from playwright.sync_api import expect

from kernelwalk import Network
from serving import hosting

ATTRIBUTES = 'preset="resnet18" view="architecture"'


def point_at(page, text):
    box = page.locator(".stage svg").get_by_text(text, exact=True).first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def click(page):
    page.mouse.down()
    page.mouse.up()


def test_a_block_opens_and_folds_again_in_an_element(visit, server, tmp_path):
    (tmp_path / "index.html").write_text(
        f'<link rel="icon" href="data:,"><script src="{server}/static/player.js"></script>'
        f"<kernelwalk-figure {ATTRIBUTES}></kernelwalk-figure>"
    )
    with hosting(tmp_path) as origin:
        page = visit(f"{origin}/index.html")
        for hint, listed in (("open layer2", "layer2.0 .* layer2.1"), ("fold it", r"layer2 \(")):
            point_at(page, "layer2")
            expect(page.locator(".caption")).to_contain_text(f"Click to {hint}.")
            click(page)
            expect(page.locator(".stage")).to_have_attribute("aria-label", re.compile(listed))


def test_a_file_offers_no_click(visit, tmp_path):
    figure = Network(preset="wavenet").figure(view="architecture")
    (tmp_path / "index.html").write_bytes(figure.render("html"))
    with hosting(tmp_path) as origin:
        page = visit(f"{origin}/index.html")
        point_at(page, "block1–10")
        expect(page.locator(".caption")).to_contain_text("block10 adds")
        expect(page.locator(".caption")).not_to_contain_text("Click")
