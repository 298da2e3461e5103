"""The network page: its changes over HTTP, and the whole of it in a browser."""

import re
from html import unescape

import numpy as np
import pytest
from onnx import helper, numpy_helper
from playwright.sync_api import expect

SMALL, LARGE = "conv kernel=3 padding=same", "conv kernel=5 padding=same"
THREE = f"{SMALL};{LARGE};add from=conv_1,conv_2"


def changed(client, apply, **fields):
    """The page's fields after a change, and the messages that it shows."""
    reply = client.post(
        "/pages/network/update", json={"input": "9", **fields, "apply": apply}
    ).json()
    messages = re.findall(r'class="fault"[^>]*>([^<]*)', "".join(reply["regions"].values()))
    return {k: v for k, v in (fields | reply["changes"]).items() if v}, unescape("".join(messages))


@pytest.mark.parametrize(
    ("apply", "edit", "layers"),
    [
        ("set_name=a b", "0", f"{SMALL} name=a%20b;{LARGE};add from=a%20b,conv_2"),
        ("set_op=norm", "1", f"{SMALL};norm;add from=conv_1,norm_2"),
        ("set_padding=", "1", f"{SMALL};conv kernel=5;add from=conv_1,conv_2"),
        ("do=remove", "0", f"{LARGE} name=conv_2;add from=input,conv_2"),
        ("do=down", "0", f"{LARGE} name=conv_2;{SMALL} name=conv_1;add from=conv_2,conv_1"),
    ],
)
def test_references_survive_an_edit(client, apply, edit, layers):
    fields, message = changed(client, apply, layers=THREE, edit=edit)
    assert (fields["layers"], message) == (layers, "")


@pytest.mark.parametrize(
    ("apply", "said"),
    [
        ("set_from=conv_1", "two or more names"),
        ("set_name=conv_1", "Layer 3"),
        ("text=conv kernl=3", "Did you mean kernel?"),
        ("paste=nn.Sequential(%0AMystery())", "Line 2"),
    ],
)
def test_a_bad_change_keeps_the_network(client, apply, said):
    layers = THREE.replace("kernel=3", "kernel=3 name=conv_1")
    fields, message = changed(client, apply, layers=layers, edit="2")
    assert fields["layers"] == layers
    assert said in message


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("preset=VGG16&utm_source=mail&layer=gone&axis=7&step=999&theme=pink", "138,357,544"),
        ("preset=nope", "There is no preset"),
        ("preset=unet&input=abc", "abc"),
        ("preset=unet&layers=norm", "Give one of"),
        ("layers=conv", "conv needs kernel"),
        ("layers=norm", "input is required"),
        ("input=4&layers=conv+kernel=9&edit=99&apply=do%3Dremove", "The shapes do not fit"),
        ("input=8&framework=pytorch&layers=conv+kernel=3+stride=2+padding=same", "PyTorch"),
        ("input=1000000000&layers=conv+kernel=10000000+dilation=2&view=field", "past the limit"),
        ("source=<script>alert(1)</script>", "&lt;script&gt;alert"),
    ],
)
def test_any_link_gives_a_page(client, query, said):
    response = client.get(f"/network?{query}")
    assert response.status_code == 200
    assert said in response.text


def enter(page, box, text):
    page.fill(box, text)
    page.press(box, "Enter")


def test_an_edited_resnet_lives_in_the_url(visit):
    page = visit("/network")
    page.get_by_text("ResNet-50").click()
    expect(page.locator("#parameters")).to_have_text("25,557,032")
    page.click("#edit-0")
    enter(page, "#set_kernel", "seven")
    expect(page.locator("#set_kernel")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#fault-layer")).to_contain_text("seven")
    enter(page, "#set_kernel", "5")
    edited = f"{25_557_032 - 3 * 64 * (49 - 25):,}"
    expect(page.locator("#parameters")).to_have_text(edited)
    page.wait_for_url(re.compile("packed=fragment.*#"))
    assert len(page.url) < 2000
    expect(visit(page.url).locator("#parameters")).to_have_text(edited)
    page.go_back()
    expect(page.locator("#parameters")).to_have_text("25,557,032")


def test_paste_rearrange_and_explore(visit):
    page = visit("/network")
    page.get_by_text("Paste PyTorch or Keras code").click()
    page.fill("#paste", "nn.Sequential(\n  nn.Conv2d(1, 8, 5),\n  nn.MaxPool2d(2),\n)")
    page.get_by_text("Read the code").click()
    expect(page.locator(".totals")).to_contain_text(re.compile(r"8\s×\s14\s×\s14"))
    page.click("#edit-1")
    page.click("#move-up")
    expect(page.locator(".totals")).to_contain_text(re.compile(r"8\s×\s12\s×\s12"))
    expect(page.locator("#set_op")).to_be_focused()
    page.get_by_text("Add a layer below").click()
    expect(page.locator("tbody")).to_have_count(3)
    page.get_by_text("Remove").click()
    expect(page.locator("tbody")).to_have_count(2)
    page.get_by_label("Explore conv2d_1").click()
    expect(page.locator(".sizes")).to_contain_text(re.compile(r"16\s×\s16\s×\s1 → 12"))


def test_a_problem_is_marked_and_mended(visit):
    page = visit("/network?preset=unet_padded&input=101x101")
    expect(page.locator(".fails .name")).to_have_text("skip3")
    expect(page.locator(".cause .name")).to_have_text("pool3")
    page.get_by_role("button", name="Give up3").click()
    expect(page.locator(".fails .name")).to_have_text("skip1")  # 101 was halved to 50 too
    page.go_back()
    page.get_by_role("button", name="Use input 96").click()
    expect(page.locator(".fails")).to_have_count(0)
    expect(page.locator("#input")).to_have_value("96x96")


def test_pointing_embedding_and_export(visit):
    page = visit("/network?preset=lenet5")
    page.get_by_role("button", name="s2", exact=True).click()
    figure = page.locator(".tracing kernelwalk-figure")
    expect(figure.locator(".caption")).to_contain_text("of s2 sees 6 input cells")
    figure.locator(".stage").hover()  # the middle of three rows
    expect(figure.locator(".caption")).to_contain_text("of c1 sees 5 input cells")
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_text("Animated SVG").click()
    assert "Cell 14 of s2" in download.value.path().read_text()
    page.click("#open-embed")
    expect(page.locator("#embed-preview .caption")).to_contain_text("of s2 sees 6")
    source = re.search(r'src="([^"]*)', page.input_value("#snippet-iframe"))[1]
    expect(visit(unescape(source)).locator(".caption")).to_contain_text("of s2 sees 6")


def test_without_scripts(visit):
    page = visit("/network?preset=shrinking", java_script_enabled=False)
    page.click("#edit-0")
    page.fill("#set_kernel", "3")
    page.get_by_text("Done").click()
    expect(page.locator("#parameters")).to_have_text(str(9 + 36 + 36))
    enter(page, "#input", "20x20")
    expect(page.locator(".totals .output")).to_have_text(re.compile(r"1\s×\s8\s×\s8"))
    page.get_by_text("LeNet-5").click()
    expect(page.locator("#parameters")).to_have_text("61,706")
    assert page.locator(".tracing img").get_attribute("alt")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
def test_accessible_and_no_wider_than_the_screen(visit, axe, scheme, width):
    layers = "norm name=a;max_pool kernel=2;upsample scale=2 name=b;add from=a,b"
    page = visit(
        f"/network?input=9x9&layers={layers}&edit=1&set_kernel=0", width, color_scheme=scheme
    )
    page.get_by_text("Paste PyTorch or Keras code").click()
    expect(page.locator(".caption")).to_contain_text("does not fit")
    assert axe(page) == {}
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_drawn_digit_is_read_and_survives_a_reload(visit):
    page = visit("/network")
    page.get_by_role("button", name="Digit classifier").click()
    expect(page.locator(".pad svg")).to_be_visible()
    box = page.locator(".pad svg").bounding_box()
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.2 * box["height"])
    page.mouse.down()
    for x, y in ((0.8, 0.2), (0.4, 0.9)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=8)
    page.mouse.up()
    page.wait_for_url(re.compile("strokes="))
    for _ in range(2):
        expect(page.locator(".player .stage")).to_have_attribute(
            "aria-label", re.compile("class 7")
        )
        expect(page.locator(".pad path")).to_have_attribute("d", re.compile("^M20,20"))
        page.reload()


def test_an_onnx_file_opens_and_its_weights_go_only_when_asked(visit, tmp_path):
    weights = numpy_helper.from_array(np.arange(36, dtype="f4").reshape(4, 1, 3, 3), "w")
    ends = [helper.make_tensor_value_info(n, 1, s) for n, s in (("x", [1, 1, 8, 8]), ("y", None))]
    graph = helper.make_graph(
        [helper.make_node("Conv", ["x", "w"], ["y"])], "g", ends[:1], ends[1:], [weights]
    )
    (file := tmp_path / "small.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    page = visit("/network")
    page.set_input_files("#model-file", file)
    expect(page.locator("#layers-title")).to_contain_text("small.onnx")
    expect(page.locator("#parameters")).to_have_text("36")
    page.get_by_role("button", name="Maps").click()
    expect(page.locator(".message")).to_contain_text("weights")
    page.click("#send-weights")
    expect(page.locator(".message")).to_be_hidden()
