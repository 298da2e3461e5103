import gzip
import io
import re
from urllib.parse import parse_qsl, urlsplit

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

COUNTING = "/?input=4x4&x=count&w=1,0;0,2&view=flat"
STRIDED = "/?input=6x6&kernel=3&stride=2&padding=1"


def fields(page):
    page.wait_for_timeout(380)  # the URL is written once a drag has settled
    return dict(parse_qsl(urlsplit(page.url).query))


def cell(page, name, row, col):
    """Where a cell is on the screen."""
    return page.evaluate(
        """([name, row, col]) => {
        const figure = document.querySelector("kernelwalk-figure");
        const target = figure.scene.targets.find((t) => t.name === name);
        const svg = figure.shadowRoot.querySelector("svg");
        const [x, y] = target.corners[0], [dx, dy] = target.down;
        const left = x + (col + .5) * target.cellWidth + (row + .5) * dx;
        const at = new DOMPoint(left, y + (row + .5) * dy).matrixTransform(svg.getScreenCTM());
        return [at.x, at.y];
    }""",
        [name, row, col],
    )


def opened(visit, url, **options):
    page = visit(url, **options)
    expect(page.locator(".caption")).not_to_be_empty()
    return page


def test_a_slider_changes_figure_and_url_and_back_restores_them(visit):
    page = opened(visit, f"{STRIDED}&utm_source=mail")
    page.get_by_label("Stride slider").fill("1")
    expect(page.locator(".sizes")).to_have_text("6 × 6 → 6 × 6")
    expect(page.locator(".count")).to_contain_text("of 36")
    assert fields(page) == {"input": "6x6", "kernel": "3", "stride": "1", "padding": "1"}
    page.get_by_role("button", name="Matrix", exact=True).click()
    assert fields(page)["view"] == "matrix"
    page.reload()
    expect(page.get_by_role("button", name="Matrix", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    page.go_back()
    page.go_back()
    expect(page.locator(".sizes")).to_have_text("6 × 6 → 3 × 3")
    expect(page.get_by_label("Stride slider")).to_have_value("2")


def test_it_plays_pauses_steps_and_scrubs(visit):
    page = opened(visit, f"{COUNTING}&speed=4", reduced_motion="no-preference")
    expect(page.locator(".count")).not_to_have_text("1 of 9")
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Step", exact=True).fill("7")
    page.get_by_label("Next step").click()
    expect(page.locator("[aria-live]")).to_have_text("y₃₃ = 11·1 + 12·0 + 15·0 + 16·2 = 43")
    assert fields(page).items() >= {"step": "8", "speed": "4"}.items()
    page.reload()
    expect(page.locator(".count")).to_have_text("9 of 9")


def test_pointing_pinning_and_keys(visit):
    page = opened(visit, COUNTING)
    caption = page.locator(".caption")
    page.mouse.move(*cell(page, "output", 0, 1))
    expect(caption).to_have_text("y₁₂ = 2·1 + 3·0 + 6·0 + 7·2 = 16")
    page.mouse.move(*cell(page, "kernel", 1, 1))
    expect(caption).to_have_text("w₄ = 2 multiplies 9 inputs")
    page.mouse.click(*cell(page, "input", 1, 1))
    page.mouse.move(0, 0)
    expect(caption).to_have_text("x₂₂ = 6 feeds 4 outputs")
    page.keyboard.press("ArrowUp")
    expect(page.locator("[aria-live]")).to_have_text("x₁₂ = 2 feeds 2 outputs")
    assert "pin" in fields(page)
    page.reload()
    expect(caption).to_have_text("x₁₂ = 2 feeds 2 outputs")


def test_a_cell_is_edited_in_place_by_tapping(visit):
    page = opened(visit, COUNTING, width=390, has_touch=True)
    page.touchscreen.tap(*cell(page, "input", 0, 0))
    expect(page.locator(".caption")).to_have_text("x₁₁ = 1 feeds 1 output")
    page.touchscreen.tap(*cell(page, "input", 0, 0))
    page.get_by_label("New value").fill("1/2")
    page.keyboard.press("Enter")
    expect(page.locator(".caption")).to_have_text("x₁₁ = 0.5 feeds 1 output")
    assert fields(page)["x"].startswith("0.5,2,3,4;5,")


def test_a_double_click_edits_a_weight(visit):
    page = opened(visit, COUNTING)
    page.mouse.dblclick(*cell(page, "kernel", 0, 1))
    page.get_by_label("New value").fill("-3")
    page.keyboard.press("Enter")
    assert fields(page)["w"] == "1,-3;0,2"


def test_a_kernel_is_filled_in_by_keyboard_and_a_slip_is_named(visit):
    page = opened(visit, COUNTING)
    page.mouse.click(*cell(page, "kernel", 0, 0))
    page.mouse.move(0, 0)
    for typed, caption in (("7q", "w₁ = 1 "), ("7", "w₁ = 7 ")):
        page.keyboard.press("Enter")
        page.get_by_label("New value").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("“7q”")
        expect(page.locator(".caption")).to_contain_text(caption)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".caption")).to_contain_text("w₂ = 0 ")


def held_updates(page):
    """The page's requests wait in the list until the test lets them go."""
    held = []
    page.route("**/update?*", lambda route: held.append(route), times=1)
    return held


def test_a_late_reply_does_not_undo_back(visit):
    page = opened(visit, STRIDED)
    page.get_by_role("button", name="Flat").click()
    assert fields(page)["view"] == "flat"
    held = held_updates(page)
    page.get_by_role("button", name="Matrix", exact=True).click()
    page.go_back()
    page.wait_for_timeout(100)
    held[0].continue_()
    expect(page.get_by_role("button", name="Oblique")).to_have_attribute("aria-pressed", "true")
    assert "view" not in fields(page)


def test_a_snippet_waits_for_the_change_under_way(visit):
    page = opened(visit, STRIDED)
    held = held_updates(page)
    page.locator("#kernel").fill("5")
    page.get_by_role("button", name="Embed").click()
    page.wait_for_timeout(100)
    held[0].continue_()
    expect(page.locator("#snippet-element")).to_have_value(re.compile('kernel="5"'))


def test_sliders_keep_a_single_row_and_their_boxes_follow(visit):
    page = opened(visit, "/?input=1x9&kernel=1x3")
    page.locator("#kernel").fill("1x3")
    page.get_by_label("Kernel slider").fill("4")
    expect(page.locator(".sizes")).to_have_text("1 × 9 → 1 × 6")
    expect(page.locator("#kernel")).to_have_value("1x4")


def test_an_impossible_layer_offers_the_nearest_value(visit):
    page = opened(visit, "/?input=5x5&kernel=3")
    page.get_by_label("Kernel slider").fill("7")
    expect(page.locator(".size:has(#kernel) .fault")).to_contain_text(
        "nearest kernel that fits is 5"
    )
    expect(page.locator(".caption")).to_be_hidden()
    expect(page.locator(".sizes")).to_have_count(0)
    page.get_by_role("button", name="Use kernel 5").click()
    expect(page.locator(".sizes")).to_have_text("5 × 5 → 1 × 1")


def test_a_bad_paste_is_kept_and_explained(visit):
    page = opened(visit, STRIDED)
    page.get_by_text("Values", exact=False).first.click()
    page.locator("#w").fill("1 2\n3 four")
    page.locator("#w").blur()
    expect(page.locator("#fault")).to_contain_text("row 2, cell 2")
    expect(page.locator("#w")).to_have_value("1 2\n3 four")
    page.locator("#w").fill("1 2\n3 4")
    page.locator("#w").blur()
    expect(page.locator("#kernel")).to_have_attribute("placeholder", "2")


def test_enter_applies_a_typed_size(visit):
    page = opened(visit, STRIDED)
    page.locator("#input").fill("9 × 7")
    page.keyboard.press("Enter")
    expect(page.locator(".sizes")).to_have_text("9 × 7 → 5 × 4")


def test_no_old_answer_looks_current_when_the_server_is_gone(visit):
    page = opened(visit, STRIDED, expect_errors=True)
    page.context.set_offline(True)
    page.get_by_label("Stride slider").fill("1")
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    expect(page.locator(".sizes")).to_be_hidden()
    page.context.set_offline(False)
    expect(page.locator(".sizes")).to_have_text("6 × 6 → 6 × 6")  # the change was kept
    page.get_by_label("Stride slider").fill("3")
    expect(page.locator(".sizes")).to_have_text("6 × 6 → 2 × 2")


def test_a_layer_too_large_to_draw_keeps_its_shape(visit):
    page = visit("/?input=100000x100000&kernel=3")
    expect(page.locator(".sizes")).to_contain_text("99998 × 99998")
    expect(page.locator(".message")).to_contain_text("Too large to draw")


def test_any_cell_of_a_large_layer_has_its_sum(visit):
    page = opened(visit, "/?input=512x512&x=ones&w=ones&view=flat")
    page.get_by_label("Step", exact=True).fill("260099")
    expect(page.locator(".caption")).to_have_text("y₅₁₀,₅₁₀ = " + " + ".join(["1·1"] * 9) + " = 9")


def test_an_own_picture_is_scaled_filtered_and_survives_a_reload(visit):
    file = io.BytesIO()
    Image.new("RGB", (640, 320), (200, 100, 50)).save(file, "PNG")
    page = opened(visit, "/?input=5x5&w=identity")
    page.get_by_text("Values", exact=False).first.click()
    page.locator("#picture").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": file.getvalue()}
    )
    expect(page.locator(".sizes")).to_have_text("64 × 128 → 62 × 126")
    expect(page.locator(".caption")).to_contain_text("= 124")
    page.locator("#in-colour").check()
    expect(page.locator(".caption")).to_contain_text("= 200")
    expect(visit(page.url).locator(".caption")).to_contain_text("= 200")
    page.reload()
    expect(page.locator(".caption")).to_contain_text("= 200")


def test_export_and_copying(visit):
    page = opened(
        visit, "/?input=3&w=5,7&view=matrix", permissions=["clipboard-read", "clipboard-write"]
    )
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="GIF").click()
    with Image.open(download.value.path()) as gif:
        assert gif.n_frames == 2
    page.get_by_role("button", name="CSV").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "5,7,0\n0,5,7\n"


def test_frameworks_are_compared_and_sizes_solved(visit):
    page = opened(visit, STRIDED)
    page.get_by_text("Code and frameworks").click()
    page.get_by_role("button", name="Compare the frameworks").click()
    expect(page.locator(".verdict", has_text="Keras").first).to_contain_text("other values")
    page.locator("#want").fill("12")
    page.keyboard.press("Enter")
    page.locator(".facts li a").first.click()
    expect(page.locator(".sizes")).to_have_text("6 × 6 → 12 × 12")


def test_the_form_works_without_scripts(visit):
    page = visit(STRIDED, java_script_enabled=False)
    page.locator("#input").fill("8x8")
    page.get_by_role("button", name="same", exact=True).click()
    expect(page.locator(".sizes")).to_have_text("8 × 8 → 4 × 4")
    expect(page.locator(".stage img")).to_be_visible()
    page.get_by_text("Values", exact=False).first.click()
    page.locator("#x").fill("1 2 3\n4 5 6\n7 8 9")
    page.get_by_role("button", name="Update").click()
    expect(page.locator(".sizes")).to_have_text("3 × 3 → 2 × 2")


def test_the_layout_fits_a_laptop_and_a_phone(visit):
    page = opened(visit, STRIDED)
    for part in (".controls", ".bar", ".formula"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768
    phone = opened(visit, "/", width=390)
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    phone.get_by_label("Padding slider").scroll_into_view_if_needed()
    expect(phone.locator("section.stage")).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize(
    ("url", "width"),
    [
        ("/?view=matrix&compare=1&want=12", 1366),
        ("/?input=2x2&kernel=3", 1366),
        ("/", 390),
        ("/embed?adjust=stride,view", 390),
    ],
)
def test_axe_finds_nothing(visit, axe, url, width, scheme):
    page = visit(url, width=width, color_scheme=scheme)
    expect(page.locator(".player")).to_be_visible()
    page.evaluate("for (const fold of document.querySelectorAll('.fold')) fold.open = true")
    assert axe(page) == {}


def test_axe_finds_nothing_in_the_menus_and_the_dialog(visit, axe):
    page = opened(visit, STRIDED)
    page.get_by_text("Examples", exact=True).click()
    assert axe(page) == {}
    page.get_by_role("button", name="Embed").click()
    expect(page.locator("dialog .caption")).not_to_be_empty()
    assert axe(page) == {}


def test_the_scripts_total_at_most_25_kb(visit, client):
    loaded = opened(visit, STRIDED).evaluate(
        "performance.getEntriesByType('resource').map((r) => r.name)"
    )
    sizes = [len(gzip.compress(client.get(url).content)) for url in loaded if ".js" in url]
    assert 0 < sum(sizes) <= 25_000


def test_the_api_reference_works_offline(visit):
    page = visit("/docs")
    page.locator("#operations-One_layer-get_shape").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("multiply_adds")


def test_a_slider_that_the_pointer_rests_on_moves_without_a_request(visit):
    page, asked = opened(visit, "/?input=128x128&kernel=3"), []
    slider = page.get_by_label("Stride slider")
    with page.expect_response("**/sweep?*") as sweep:
        slider.hover()
    sweep.value.finished()
    page.wait_for_timeout(100)
    page.on("request", lambda request: asked.append(request.url))
    for stride, side in (("2", 63), ("5", 26), ("1", 126)):
        slider.fill(stride)
        expect(page.locator(".formula")).to_contain_text(f"= {side}")
        assert f"output of {side} × {side}" in page.locator(".player .stage").get_attribute(
            "aria-label"
        )
    assert asked == []


def test_a_paste_takes_effect_at_once(visit):
    page = opened(visit, STRIDED, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_text("Values", exact=False).first.click()
    page.evaluate("navigator.clipboard.writeText('1 2 3\\n4 5 6\\n7 8 9')")
    page.locator("#x").press("Control+v")
    expect(page.locator(".sizes")).to_have_text("3 × 3 → 2 × 2")
    expect(page.locator("#x")).to_be_focused()


def test_a_change_of_view_keeps_the_paused_cell(visit):
    page = opened(visit, f"{COUNTING}&step=7")
    page.get_by_role("button", name="Matrix", exact=True).click()
    assert fields(page).items() >= {"view": "matrix", "step": "7"}.items()
    page.get_by_role("button", name="Flat").click()
    page.wait_for_url(re.compile("flat"))
    page.mouse.click(*cell(page, "input", 1, 1))
    page.get_by_role("button", name="Oblique").click()
    page.wait_for_url(re.compile("oblique"))
    expect(page.locator(".caption")).to_contain_text("x₂₂ = 6 feeds")


def test_a_link_without_its_end_says_so_and_shows_no_other_figure(visit):
    page = visit("/network?packed=fragment&input=8x8", expect_errors=True)
    expect(page.get_by_text("lost its end")).to_be_visible()
    expect(page.locator("#layers")).to_be_hidden()


def test_full_screen_fills_the_screen_and_a_clicker_steps_it(visit):
    page = opened(visit, f"{COUNTING}&step=0")
    page.get_by_label("Full screen").click()
    expect(page.locator(".player")).to_have_css("height", "768px")
    page.keyboard.press("PageUp")
    expect(page.locator(".count")).to_have_text("9 of 9")


def test_a_phone_shows_the_figure_the_result_and_a_slider_at_first(visit):
    page = opened(visit, "/", width=390)
    page.set_viewport_size({"width": 390, "height": 664})
    for part in (
        page.locator("section.stage"),
        page.locator(".sizes"),
        page.get_by_label("Input slider"),
    ):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_the_api_reference_saves_a_pdf_whole(visit):
    page = visit("/docs")
    page.locator("#operations-Figures-get_figure_pdf").click()
    page.get_by_role("button", name="Execute").click()
    with page.expect_download() as download:
        page.get_by_text("Download file").click()
    assert download.value.suggested_filename == "kernelwalk.pdf"
    assert len(pypdfium2.PdfDocument(download.value.path().read_bytes())) == 9
