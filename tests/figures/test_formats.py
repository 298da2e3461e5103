"""Every format of one scene looks alike, judged by renderers that share nothing with ours."""

import io
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageFilter, ImageSequence

from kernelwalk import InputError
from kernelwalk.figures.export import FILE_FORMATS, check_export, export
from kernelwalk.figures.subjects import parse_figure
from kernelwalk.figures.writers.tikz import escape

SMALL = {"input": "5x5", "kernel": 3, "stride": 2, "padding": 1}
SCENES = [
    SMALL,
    SMALL | {"view": "matrix", "labels": "symbols", "theme": "dark"},
    SMALL | {"view": "coverage"},
    SMALL | {"view": "stamp", "op": "conv_transpose", "input": "3x3"},
    {"input": "90x90", "w": "sobel", "every": 2000},
    SMALL | {"in_channels": 3, "out_channels": 2, "aspect": "16:9"},
    {"input": "32x32", "kernel": 5, "in_channels": 3, "x": "sample", "shading": "picture"},
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def made(fields, suffix, **options):
    return export(parse_figure(fields | options), suffix)


def pages(pdf, width):
    document = pypdfium2.PdfDocument(pdf)
    images = [page.render(width / page.get_width()).to_pil() for page in document]
    document.close()
    return images


def compiled(tex, folder):
    (folder / "figure.tex").write_bytes(tex)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "figure.tex"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    return (folder / "figure.pdf").read_bytes()


def difference(a, b):
    """The share of pixels that differ plainly, once fonts and edges are blurred away."""
    assert b.size == pytest.approx(a.size, abs=2)
    pair = [i.convert("RGB").resize(a.size).filter(ImageFilter.GaussianBlur(4)) for i in (a, b)]
    first, second = (np.asarray(image, int) for image in pair)
    return (abs(first - second).max(axis=2) > 36).mean()


ALIKE = 0.002


def png(fields, step):
    return Image.open(io.BytesIO(made(fields, "png", step=step, width=800)))


def test_the_comparison_tells_two_steps_apart():
    assert difference(png(SMALL, 3), png(SMALL, 4)) > 3 * ALIKE


@pytest.mark.parametrize("fields", SCENES)
def test_gif_pdf_and_svg_look_like_the_png(fields, browser):
    expected = png(fields, 2)
    gif = Image.open(io.BytesIO(made(fields, "gif", step=2, width=800)))
    assert difference(expected, gif) < ALIKE
    assert difference(expected, pages(made(fields, "pdf", step=2), 800)[0]) < ALIKE
    page = browser.new_page()
    page.set_content(f"<body style='margin:0'>{made(fields, 'svg', step=2, width=800).decode()}")
    drawn = Image.open(io.BytesIO(page.locator("svg").screenshot()))
    page.close()
    assert difference(expected, drawn) < ALIKE


@needs_latex
@pytest.mark.parametrize("fields", SCENES)
def test_tikz_looks_like_the_png(fields, tmp_path):
    (page,) = pages(compiled(made(fields, "tex", step=2), tmp_path), 800)
    assert difference(png(fields, 2), page) < ALIKE


def test_animations_have_the_same_frames(browser):
    gif = Image.open(io.BytesIO(made(SMALL, "gif", width=800, fps=2)))
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    assert (len(frames), gif.info["duration"], gif.info["loop"]) == (9, 500, 0)
    page = browser.new_page()
    page.set_content(f"<body style='margin:0'>{made(SMALL, 'svg', width=800, fps=2).decode()}")
    for step, (frame, sheet) in enumerate(zip(frames, pages(made(SMALL, "pdf"), 800), strict=True)):
        assert difference(frame, sheet) < ALIKE
        if step % 4 == 0:
            page.eval_on_selector(
                "svg", "(s, t) => {s.pauseAnimations(); s.setCurrentTime(t)}", step / 2 + 0.4
            )
            assert (
                difference(frame, Image.open(io.BytesIO(page.locator("svg").screenshot()))) < ALIKE
            )
    page.close()


def test_pdf_is_vector_with_every_font_embedded():
    pdf = made(SMALL, "pdf")
    assert b"/Subtype /Image" not in pdf
    assert pdf.count(b"/FontFile2") == pdf.count(b"/BaseFont") > 0


def test_a_still_svg_is_plain_shapes_and_text():
    root = ElementTree.fromstring(made(SMALL, "svg", step=4))
    tags = {element.tag.partition("}")[2] for element in root.iter()}
    assert tags == {"svg", "title", "rect", "path", "g", "text", "tspan"}


def test_the_same_request_gives_the_same_bytes_in_another_process(tmp_path):
    code = (
        "from kernelwalk import Layer\n"
        f"for suffix in {list(FILE_FORMATS)}: Layer(**{SMALL}).figure().save(f'a.{{suffix}}')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    for suffix in FILE_FORMATS:
        assert (tmp_path / f"a.{suffix}").read_bytes() == made(SMALL, suffix)


@pytest.mark.parametrize(
    ("layer", "published"),
    [
        ({"input": "5x5", "padding": 1}, 276_460),
        ({"input": "5x5", "padding": 1, "stride": 2}, 118_422),
        ({"input": "7x7", "dilation": 2}, 124_951),
    ],
)
def test_files_are_smaller_than_the_published_animations(layer, published):
    fields = layer | {"kernel": 3, "labels": "none", "width": 395}
    gif = made(fields, "gif")
    assert Image.open(io.BytesIO(gif)).width == 395
    assert len(gif) <= published / 2
    assert len(made(fields, "svg")) <= published / 10


@needs_latex
def test_any_text_compiles_as_text(tmp_path):
    text = r"\input{x} 50% a_b #1 $&^~ <é> 漢 ^^5c w₁,₂"
    document = rf"\documentclass{{article}}\begin{{document}}{escape(text)}\end{{document}}"
    pdf = pypdfium2.PdfDocument(compiled(document.encode(), tmp_path))
    printed = re.sub(r"\s", "", pdf[0].get_textpage().get_text_range())
    pdf.close()
    assert "input{x}50%" in printed
    assert "#1$&" in printed


@pytest.mark.parametrize(
    ("options", "suffix", "message"),
    [
        ({"pin": 999}, "png", "no cell 999"),
        ({"aspect": "wide"}, "png", "as in 16:9"),
        ({"step": 9}, "png", "steps 0 to 8"),
        ({"input": "224x224", "every": 1}, "svg", "every=13"),
        ({"adjust": "input,kernel,stride,padding,dilation"}, "html", "input has 7.*list fewer"),
        ({"adjust": "colour"}, "html", "Choose from: input"),
        ({"adjust": "stride"}, "gif", "HTML only"),
    ],
)
def test_refusals_say_what_would_work(options, suffix, message):
    with pytest.raises(InputError, match=message):
        made(SMALL, suffix, **options)


@pytest.mark.parametrize(
    "fields",
    [
        {"input": "28x28", "kernel": 3},
        {"input": "128x128", "x": "sample", "w": "sobel", "shading": "picture", "view": "flat"},
        {"input": "32x32", "kernel": 5, "in_channels": 3, "out_channels": 6},
    ],
)
def test_a_long_walk_makes_a_short_gif(fields):
    gif = Image.open(io.BytesIO(made(fields, "gif")))
    assert 10 < gif.n_frames * gif.info["duration"] / 1000 < 30


def test_a_walk_that_fits_keeps_all_its_steps():
    assert len(pypdfium2.PdfDocument(made({"input": "16x16", "kernel": 3}, "pdf"))) == 14 * 14


@pytest.mark.parametrize("suffix", ["svg", "gif", "png"])
@pytest.mark.parametrize("width", [None, 400, 1500, 4096])
@pytest.mark.parametrize("options", [{}, {"every": 1}, {"every": 3}, {"aspect": "1:4"}])
@pytest.mark.parametrize("size", ["13x13", "28x28", "90x90"])
def test_a_refusal_s_fix_works(size, options, width, suffix):
    fields = {"input": size, "kernel": 3, "width": width} | options
    try:
        check_export(parse_figure(fields), suffix)
    except InputError as refusal:
        with pytest.raises(InputError, match=re.escape(refusal.message)):
            made(fields, suffix)
        check_export(parse_figure(fields | refusal.fix), suffix)


def test_a_still_shows_the_pinned_cell():
    # 9 steps, and then the padded input's cells: 9 + 8 is row 1, column 1 of 7 × 7.
    text = "".join(ElementTree.fromstring(made(SMALL, "svg", step=4, pin=17)).itertext())
    assert re.search(r"x₁₁ = \d feeds 1 output$", text)


@pytest.mark.parametrize("aspect", ["16:9", "4x3", "1", "9/16"])
def test_the_canvas_has_the_aspect_asked_for(aspect):
    width, height = map(int, [*re.findall(r"\d+", aspect), 1][:2])
    image = Image.open(io.BytesIO(made(SMALL, "png", aspect=aspect, width=1440)))
    assert image.size == (1440, 1440 * height // width)


def test_no_background_is_transparent_and_otherwise_the_same():
    clear = Image.open(io.BytesIO(made(SMALL, "png", background="none", step=2, width=800)))
    assert clear.getpixel((0, 0))[3] == 0
    on_white = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")
    assert abs(np.asarray(on_white, int) - np.asarray(png(SMALL, 2))).max() < 8
    assert b"<rect" not in made(SMALL, "svg", background="none")
    document = pypdfium2.PdfDocument(made(SMALL, "pdf", background="none", step=2))
    assert document[0].render(fill_color=(255, 0, 0, 255)).to_pil().getpixel((1, 1))[:3] == (
        255,
        0,
        0,
    )
    document.close()


def test_text_that_is_held_to_a_width_has_no_tspans():
    texts = ElementTree.fromstring(made(SMALL, "svg", step=4)).findall(".//{*}text")
    assert {len(text) for text in texts if text.get("textLength")} == {0}
    caption = texts[-1]
    assert len(caption.get("x").split()) == len("".join(caption.itertext())) > 40


def test_a_pdf_holds_a_tinted_backdrop_once():
    fields = {"input": "20x20", "kernel": 5}
    one, all_steps = len(made(fields, "pdf", step=0)), made(fields, "pdf")
    assert len(all_steps) < one + 256 * 3000
    assert difference(png(fields, 100), pages(made(fields, "pdf", step=100), 800)[0]) < ALIKE


def test_a_browser_reads_a_gif_of_few_colours(browser):
    fields = SMALL | {"labels": "none"}
    page, gif = browser.new_page(), b64encode(made(fields, "gif", step=2, width=800)).decode()
    page.set_content(f"<img src='data:image/gif;base64,{gif}'>")
    drawn = Image.open(io.BytesIO(page.locator("img").screenshot()))
    page.close()
    assert difference(png(fields, 2), drawn) < ALIKE
