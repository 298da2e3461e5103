"""Drawing a digit, bringing a picture and a model, and opening a cell's sum."""

import re

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image
from playwright.sync_api import expect

from handwriting import HANDS

DIGITS = "/network?preset=digits&view=maps"


def stage(page):
    return page.locator(".stage").last


def draw(page, strokes):
    page.get_by_role("button", name="Clear").click()
    box = page.get_by_role("img", name="A pad to draw a digit on").bounding_box()
    for stroke in strokes:
        points = [
            (box["x"] + x * box["width"] / 100, box["y"] + y * box["height"] / 100)
            for x, y in stroke
        ]
        page.mouse.move(*points[0])
        page.mouse.down()
        for point in points[1:]:
            page.mouse.move(*point)
        page.mouse.up()


def wait_for_the_whole_drawing(page):
    page.wait_for_function("""() => {
        const drawn = document.querySelector(".pad path").getAttribute("d").replace(/M.*?L/g, ",");
        const { strokes } = document.getElementById("toolbar").dataset;
        return drawn === "," + strokes.replace(/[ ;]/g, ",");
    }""")


def expect_class(page, digit):
    expect(stage(page)).to_have_attribute("aria-label", re.compile(f"that of class {digit}"))


@pytest.mark.parametrize("hand", ["angular", "small and slanted, in a corner"])
def test_all_ten_digits_are_read_as_they_are_drawn_with_a_mouse(visit, hand):
    page = visit(DIGITS)
    for digit, strokes in enumerate(HANDS[hand]):
        draw(page, strokes)
        wait_for_the_whole_drawing(page)
        expect_class(page, digit)


def test_a_drawing_survives_a_reload_and_gives_way_to_a_picked_digit(visit, axe):
    page = visit(DIGITS)
    draw(page, HANDS["round"][7])
    page.wait_for_url(re.compile("strokes=[0-9]+,[0-9]+.[0-9]+,[0-9]+.[0-9]"))
    page.reload()
    expect_class(page, 7)
    expect(page.locator(".pad path")).to_have_attribute("d", re.compile("^M"))
    page.get_by_role("button", name="5", exact=True).click()
    expect_class(page, 5)
    expect(page.locator(".pad path")).to_have_attribute("d", "")
    assert axe(page) == {}


def test_the_guide_has_a_pad_too(visit):
    page = visit("/guide/digits")
    page.locator(".pad").scroll_into_view_if_needed()
    draw(page, HANDS["angular"][4])
    expect_class(page, 4)


def test_a_click_on_a_cell_opens_its_sum_in_the_explorer(visit):
    page = visit(DIGITS)
    at = page.evaluate("""() => {
        const figure = document.querySelector("kernelwalk-figure");
        const { corners, cellWidth, down } = figure.scene.targets.find((t) => t.name === "conv2");
        const point = new DOMPoint(corners[2][0] + 4.5 * cellWidth, corners[2][1] + 3.5 * down[1]);
        const svg = figure.shadowRoot.querySelector("svg");
        const { x, y } = point.matrixTransform(svg.getScreenCTM());
        return [x, y];
    }""")
    page.mouse.move(*at)
    expect(page.locator(".caption")).to_contain_text("conv2, map 3, cell (4, 5)")
    value = float(page.locator(".caption .output").last.inner_text().replace("−", "-"))
    with page.context.expect_page() as opened:
        page.mouse.click(*at)
    total = opened.value.locator(".caption .output").last
    expect(total).to_have_text(re.compile(r"[0-9]\.[0-9]"))
    assert float(total.inner_text().replace("−", "-")) == pytest.approx(value, rel=0.006)


def test_an_onnx_file_runs_on_the_readers_picture_once_its_weights_are_sent(visit, tmp_path):
    """Its three scores are the picture's red, green and blue."""
    weights = numpy_helper.from_array(
        np.ones((3, 3, 5, 5), "f4") * np.eye(3, dtype="f4")[..., None, None], "w"
    )
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["y"]),
        helper.make_node("GlobalAveragePool", ["y"], ["z"]),
    ]
    ends = [[helper.make_tensor_value_info(n, 1, [1, 3, s, s])] for n, s in (("x", 16), ("z", 1))]
    onnx.save(
        helper.make_model(helper.make_graph(nodes, "colours", *ends, [weights])),
        tmp_path / "m.onnx",
    )
    page = visit("/network")
    page.locator("#model-file").set_input_files(tmp_path / "m.onnx")
    expect(page.get_by_text("m.onnx").first).to_be_visible()
    page.get_by_role("button", name="Maps").click()
    expect(page.get_by_role("alert").filter(has_text="need weights")).to_be_visible()
    page.click("#send-weights")
    for number, colour in ((2, "blue"), (0, "red")):
        Image.new("RGB", (300, 200), colour).save(tmp_path / "p.png")
        page.locator("#picture").set_input_files(tmp_path / "p.png")
        expect_class(page, number)
    page.get_by_label("How pixels become numbers").select_option("signed")
    expect(stage(page)).to_contain_text("−1 and white is 1")
