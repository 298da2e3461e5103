"""Each page's main job on a static host, and what a lecturer's course page can do with the site."""

import io
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from onnx import helper, numpy_helper
from PIL import Image
from playwright.sync_api import expect

from serving import hosting


@pytest.fixture
def page(reader):
    """A new tab. The test fails if its console is not clean, or if it leaves this machine."""
    page, complaints = reader.new_page(), []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda message: complaints.append(message.text))
    allowed = ("http://127.0.0.1:", "http://localhost:", "blob:", "data:")
    page.on("request", lambda r: r.url.startswith(allowed) or complaints.append(r.url))
    yield page
    page.close()
    assert complaints == []


def shows(place, words):
    place.locator(f".stage[aria-label*='{words}']").first.wait_for()


def exported(page, entry):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.locator(f"#export [value={entry}]").click()
    return download.value


def test_the_explorer_follows_a_slider_an_example_back_and_a_reload(page, host):
    page.goto(f"{host.home}?input=7x7&kernel=3")
    shows(page, "output of 5 × 5")
    page.get_by_label("Stride slider").fill("2")
    shows(page, "output of 3 × 3")
    page.wait_for_url("**stride=2*")
    page.get_by_text("Examples", exact=True).click()
    page.locator(".examples a[href*=conv_transpose]").first.click()
    expect(page.locator("#op")).to_have_value("conv_transpose")
    page.go_back()
    shows(page, "output of 3 × 3")
    page.reload()
    shows(page, "output of 3 × 3")


def test_a_long_link_opens(page, host, client):
    numbers = ";".join(",".join(str(r * c % 97) for c in range(40)) for r in range(40))
    update = client.post("/pages/explorer/update", json={"x": numbers, "kernel": "3"}).json()
    page.goto(f"{host.home}?packed=fragment&kernel=3#{update['changes']['packed']}")
    shows(page, "output of 38 × 38")


def test_the_network_page_reads_pasted_code_and_an_onnx_file(page, host, tmp_path):
    page.goto(f"{host.home}network?preset=lenet5")
    shows(page, " ")
    page.get_by_text("Paste PyTorch or Keras code").click()
    page.locator("#paste").fill("net = nn.Sequential(nn.Conv2d(1, 7, 5))")
    page.locator("#paste").blur()
    expect(page.locator("#parameters")).to_contain_text(str(7 * 5 * 5 + 7), timeout=30_000)
    x = helper.make_tensor_value_info("x", 1, [1, 3, 16, 16])
    y = helper.make_tensor_value_info("y", 1, None)
    w = numpy_helper.from_array(np.ones((11, 3, 4, 4), np.float32), "w")
    graph = helper.make_graph([helper.make_node("Conv", ["x", "w"], ["y"])], "net", [x], [y], [w])
    (tmp_path / "net.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    page.set_input_files("#model-file", tmp_path / "net.onnx")
    expect(page.locator("#parameters")).to_contain_text(str(11 * 3 * 4 * 4), timeout=30_000)


def test_practice_deals_a_new_set_marks_it_and_has_its_key(page, host):
    page.goto(f"{host.home}practice/?topics=size")
    page.get_by_role("button", name="New set").click()
    page.wait_for_url(re.compile(r"^(?!.*set=).*seed=\d{6}"))
    page.get_by_role("link", name="Answer key").click()
    answer = page.locator(".key #title1 b:visible").inner_text()
    page.get_by_role("link", name="Back to the questions").click()
    page.wait_for_function("!!customElements.get('kernelwalk-figure')")
    page.locator("#q1 [data-draft]").first.fill(answer)
    page.keyboard.press("Enter")
    expect(page.locator("#score")).to_contain_text("1 of 6 right")
    assert page.locator("#snippet-link").input_value().startswith(f"{host.home}practice/?")


def test_a_chapter_leads_to_the_explorer(page, host):
    page.goto(f"{host.home}guide/")
    page.get_by_role("link", name="Stride").first.click()
    description = page.locator("kernelwalk-figure .stage[aria-label]").first.get_attribute(
        "aria-label"
    )
    page.get_by_role("link", name="Open in the explorer").first.click()
    page.wait_for_selector("#result")
    shows(page, description)


def test_a_digit_drawn_in_the_guide_is_read_by_the_engine(page, host):
    page.goto(f"{host.home}guide/pad/")
    shows(page, "class")
    pad = page.locator(".pad svg").bounding_box()
    page.mouse.move(pad["x"] + pad["width"] / 2, pad["y"] + pad["height"] * 0.1)
    page.mouse.down()
    page.mouse.move(pad["x"] + pad["width"] / 2, pad["y"] + pad["height"] * 0.9, steps=8)
    page.mouse.up()
    shows(page, "class 1")


@pytest.mark.parametrize("entry", ["svg", "tex", "html"])
def test_an_export_is_the_server_s_file(page, host, client, entry):
    page.goto(f"{host.home}?input=5x5&kernel=3&step=2")
    shows(page, "output of 3 × 3")
    served = client.get(f"/pages/explorer/export?input=5x5&kernel=3&step=2&export={entry}")
    file = exported(page, entry)
    assert file.suggested_filename == f"kernelwalk.{entry}"
    if entry == "html":  # its states are compressed, and each zlib does that in its own way
        page.goto(host.home + "guide/")
        page.set_content(file.path().read_text("utf-8"))
        shows(page, "output of 3 × 3")
    else:
        assert file.path().read_bytes() == served.content


def test_a_png_looks_like_the_server_s(page, host, client):
    page.goto(f"{host.home}?input=5x5&kernel=3&step=2")
    shows(page, "output of 3 × 3")
    served = client.get("/pages/explorer/export?input=5x5&kernel=3&step=2&export=png").content
    ours, theirs = Image.open(exported(page, "png").path()), Image.open(io.BytesIO(served))
    assert (ours.format, ours.size) == ("PNG", theirs.size)
    coarse = [np.asarray(image.convert("L").reduce(4), float) for image in (ours, theirs)]
    assert np.abs(coarse[0] - coarse[1]).mean() < 1


@pytest.mark.parametrize(
    ("query", "entry"), [("input=4x4&kernel=2&flip=true", "gif"), ("x=1,2,3&w=-1,1", "pdf")]
)
def test_the_command_makes_what_the_browser_cannot(page, host, client, tmp_path, query, entry):
    page.goto(f"{host.home}?{query}")
    shows(page, "output")
    if entry == "pdf":
        exported(page, entry).save_as(tmp_path / "kernelwalk.json")
    else:
        page.get_by_text("Export", exact=True).click()
        page.locator(f"#export [value={entry}]").click()
    command = page.get_by_role("textbox", name="Command").input_value()
    subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=tmp_path, check=True)
    served = client.get(f"/pages/explorer/export?{query}&export={entry}").content
    assert (tmp_path / f"kernelwalk.{entry}").read_bytes() == served


def test_a_course_page_of_another_origin_has_twenty_figures_and_one_worker(page, host, tmp_path):
    page.goto(f"{host.home}?input=30x30&kernel=3")
    shows(page, "output of 28 × 28")
    page.get_by_role("button", name="Embed").click()
    for field in ("kernel", "stride", "padding", "dilation"):
        page.locator(f"#adjust-{field} input").check()
    element, frame = page.locator("#snippet-element"), page.locator("#snippet-iframe")
    expect(element).to_have_value(re.compile(r'adjust="(\w+,){3}\w+"'))
    figures = "".join(element.input_value().replace("30x30", f"{n}x{n}") for n in range(11, 31))
    head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">'
    (tmp_path / "index.html").write_text(head + frame.input_value() + figures, "utf-8")
    with hosting(tmp_path) as course:
        page.goto(course.replace("127.0.0.1", "localhost"))
        for n in range(11, 31):
            shows(page, f"output of {n - 2} × {n - 2}")
        assert sum("bridge" in frame.url for frame in page.frames) == 1
        last = page.locator("kernelwalk-figure").last
        last.get_by_label("stride").fill("2")
        shows(last, "output of 10 × 10")
        page.locator("iframe").first.scroll_into_view_if_needed()
        shows(page.frame_locator("iframe[title]"), "output of 28 × 28")
