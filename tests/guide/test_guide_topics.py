"""Each topic of the subject has a chapter that states its values, and a live figure that shows it.

The values are worked by hand or printed in Dumoulin and Visin's paper. Grids are [1, 2; 3, 4].
"""

import re
from functools import cache
from html import unescape
from urllib.parse import parse_qsl

import pytest

from kernelwalk.learn.guide import Guide
from kernelwalk.learn.guide_figures import Edition
from kernelwalk.learn.practice.sets import SetSpec, questions_of

_CELLS = (
    r'<span class="cells[^>]*aria-label="([^"]*)">(?:<span>(?:<span[^>]*>[^<]*</span>)+</span>)+'
)


@cache
def page(slug):
    return Guide().chapter(slug, Edition("../", "../", static=False))


def prose(slug):
    html = re.sub(r"<svg.*?</svg>", "", page(slug), flags=re.S)
    html = re.sub(r"</t[dh]>|<br>", " ", re.sub(_CELLS, r"[\1]", html))
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def figure_fields(slug, name):
    tag = re.search(rf'<figure id="{name}">\s*<kernelwalk-figure([^>]*)>', page(slug))[1]
    return {k.replace("-", "_"): unescape(v) for k, v in re.findall(r'([\w-]+)="([^"]*)"', tag)}


# topic: chapter, figure, {a setting of its controls: the output it shows}, what the text says
TOPICS = {
    "an output is a weighted sum of a local window": (
        "window", "weighted-sum", {"": "4 × 4"},
        ["5 × 5 input in 16 positions, which make a 4 × 4 output",
         "y₁₁ = x₁₁·w₁ + x₁₂·w₂ + x₂₁·w₃ + x₂₂·w₄", "y₁₂ = x₁₂·w₁ + x₁₃·w₂ + x₂₂·w₃ + x₂₃·w₄"],
    ),
    "the axes do not affect each other": (
        "size", "axes", {"": "3 × 4", "stride=2x3": "3 × 2"},
        ["A 7 × 5 input, a 3 × 2 kernel and a stride of 2 × 1", "then width) give 3 × 4",
         "3 × 4 × 4 volume gives 2 × 3 × 3"],
    ),
    "counting stops gives the size": (
        "size", "count", {"": "5", "kernel=2&padding=0": "4", "kernel=2": "6"},
        ["o = (i + 2p − k) + 1", "A kernel of 2 on 5 cells makes 3 moves and 4 stops",
         "a kernel of 3 stops 5 times, and a kernel of 2 stops 6 times"],
    ),
    "a stride leaves cells unread": (
        "stride", "unread", {"": "2 × 2"},
        ["the output is 2 × 2, and the last row and column play no part"],
    ),
    "padding reaches the unread cells": (
        "stride", "reached", {"": "3 × 3", "padding=0": "2 × 2"},
        ["the same input 7 × 7", "the output is 3 × 3", "[6, 17, 3; 8, 17, 13; 6, 4, 4]"],
    ),
    "the three named paddings": (
        "padding", "named", {"padding=valid": "3 × 3", "": "5 × 5", "padding=full": "7 × 7"},
        ["i − k + 1 3 × 3", "/ 2 i 5 × 5", "i + k − 1 7 × 7"],
    ),
    "an even kernel needs lopsided padding": (
        "padding", "even", {"": "4 × 4", "padding=same": "5 × 5"},
        ["padding of 1 on both sides gives 4",
         "To keep 5, the sides have to differ: 1 before and 2 after"],
    ),
    "how often each cell is used": (
        "padding", "coverage", {"": "4", "padding=same": "6", "padding=full": "8"},
        ["Valid [1, 2, 3, 3, 2, 1] [3, 3, 3, 3]", "Same [2, 3, 3, 3, 3, 2] [2, 3, 3, 3, 3, 2]",
         "Full [3, 3, 3, 3, 3, 3] [1, 2, 3, 3, 3, 3, 2, 1]"],
    ),
    "an unpadded stack runs out": (
        "depth", "shrinking", {},
        ["From 16 cells the sizes go 11, 6, 1",
         "5 zeros, 2 before and 3 after, and the sizes go 16, 16, 16"],
    ),
    "channels make partial maps": (
        "channels", "partial-maps", {"": "2 × 2", "in_channels=1": "2 × 2"},
        ["a stack of 3 grids", "The partial maps are then added"],
    ),
    "filters make the output's channels": (
        "channels", "filters", {"": "28 × 28"},
        ["is a 5 × 5 × 3 filter", "6 filters take a 32 × 32 × 3 image to 28 × 28 × 6",
         "6 · (5 · 5 · 3 + 1) = 456", "450 · 28 · 28 = 352,800"],
    ),
    "1 × 1 mixes channels": (
        "channels", "pointwise", {"": "7 × 7"}, ["1,024 + 18,432 = 19,456 weights in place of"],
    ),
    "a separable layer costs less": (
        "channels", "depthwise", {"": "5 × 5"},
        ["Depthwise 3 × 3 576 1,806,336", "The two together 8,768 27,496,448",
         "Ordinary 3 × 3 73,728 231,211,008", "8.4 times cheaper"],
    ),
    "the two kinds of pool": (
        "pooling", "pools", {"": "2 × 2", "op=avg_pool": "2 × 2"},
        ["max [6, 8; 14, 16] average [3.5, 5.5; 11.5, 13.5]"],
    ),
    "windows unrolled into rows": (
        "matrix", "patches", {"": "2 × 2"},
        ["the first row is [x₁₁, x₁₂, x₂₁, x₂₂]", "so the matrix is 4 × 4"],
    ),
    "the layer as a sparse matrix": (
        "matrix", "sparse", {"": "2 × 2"},
        ["[w₁, w₂, 0, 0, w₃, w₄" + ", 0" * 10 + "]", "into a 4 × 16 matrix", "y = C x",
         "is 4 × 16 and has 36 entries", "dx = CT dy"],
    ),
    "a transposed layer is the transposed matrix": (
        "transposed", "transpose", {"": "4 × 4"},
        ["takes a 2 × 2 input to a 4 × 4 output", "[aw₁, aw₂, bw₁, bw₂; aw₃,"],
    ),
    "stamps overlap, touch or leave gaps": (
        "transposed", "stamps", {"": "5", "stride=3": "9", "stride=4": "11"},
        ["1 5 [aw₁, aw₂ + bw₁, aw₃ + bw₂ + cw₁, bw₃ + cw₂, cw₃]", "3 9 [aw₁, aw₂, aw₃, bw₁,",
         "4 11 [aw₁, aw₂, aw₃, 0, bw₁, bw₂, bw₃, 0, cw₁, cw₂, cw₃]"],
    ),
    "padding crops the stamps": (
        "transposed", "crop", {"": "5", "padding=0": "9"}, ["down to 5: [aw₃, bw₁, bw₂, bw₃, cw₁]"],
    ),
    "a transposed layer as a direct one": (
        "transposed", "direct", {"": "5"},
        ["s − 1 zeros between the inputs", "p′ = k − p − 1", "Flip the kernel", "we get p′ = 1"],
    ),
    "output padding picks the size to return to": (
        "going-back", "output-padding", {"": "6 × 6", "output_padding=0": "5 × 5"},
        ["an input of 5 to 3. It also takes 6 to 3", "a = (i + 2p − k) mod s",
         "back to 6 takes a = 1"],
    ),
    "dilation widens the window": (
        "dilation", "dilated", {"": "3 × 3", "dilation=3": "1 × 1"},
        ["k′ = k + (k − 1)(d − 1)", "A kernel of 3 with d = 3 spans 7", "7 × 7 input to 3 × 3"],
    ),
    "the paper's worked convolution": (
        "window", "by-hand", {"": "3 × 3"}, ["= [12, 12, 17; 10, 17, 19; 9, 6, 14]"],
    ),
    "the paper's worked pools": (
        "pooling", "overlapping", {"": "3 × 3"},
        ["max [3, 3, 3; 3, 3, 3; 3, 2, 3] average [1.7, 1.7, 1.7; 1.0, 1.2, 1.8; 1.1, 0.8, 1.3]"],
    ),
    "fields grow through a stack": (
        "depth", "jump", {}, ["grow as 3, 5, 7", "doubles too: 2, 4, 8, 16", "conv 3 2 18 4"],
    ),
    "frameworks crop different ends": (
        "frameworks", "crop", {"": "6", "padding=same_lower": "6"},
        ["Keras [1, 2, 13, 20, 130, 200]", "PyTorch [2, 13, 20, 130, 200, 300]"],
    ),
}  # fmt: skip


@pytest.mark.parametrize(("slug", "name", "outputs", "sayings"), TOPICS.values(), ids=TOPICS)
def test_a_topic_has_its_text_and_its_figure(client, slug, name, outputs, sayings):
    assert [saying for saying in sayings if saying not in prose(slug)] == []
    fields = figure_fields(slug, name)
    scene = client.get("/pages/element/update", params=fields).raise_for_status().json()
    offered = {control["field"]: control["values"] for control in scene["controls"]}
    for setting, output in outputs.items():
        changes = dict(pair.split("=") for pair in setting.split("&") if pair)
        assert all(value in offered[field] for field, value in changes.items())
        shown = client.get("/pages/element/update", params=fields | changes).json()
        assert re.search(
            rf"an output of {output}(\.|,| with| × \d+\.)", shown["scene"]["description"]
        )


@pytest.mark.parametrize(
    ("slug", "correction"),
    [
        ("channels", "it is a special case"),
        ("padding", "it is the dilated size that has to be odd"),
        (
            "dilation",
            "takes 8 cells to 7 under a kernel of 2. Dilate that kernel by 2 and it spans 3",
        ),
        ("padding", "under this kernel it gives 4 outputs, and not 5"),
        ("padding", "Full padding reads every input equally often"),
        ("stride", "the last k − 1 inputs are read, but never start a window"),
        ("going-back", "only with no output padding and no dilation"),
        ("going-back", "a = 1 [2, 13, 20, 130, 200, 300]"),
        ("going-back", "[1, 2, 3, 4, 5] → [4, 12, 14] → [8, 16, 24, 26, 28]"),
        ("going-back", "it takes 5 cells to 3"),
        ("pooling", "[0, 0, 0, 7, 0, 0] [0, 7, 0] [0, 0, 0, 0, 7, 0] [0, 0, 7]"),
        ("pooling", "The result is [−1, −1, −1, −2, −2]"),
        ("window", "gave [4, 0, 9, 11, 1]. A true convolution gives [0, 8, 11, 1, −1]"),
    ],
)
def test_a_common_mistake_is_put_right(slug, correction):
    assert correction in prose(slug)


def test_the_printed_partial_maps_add_up_to_the_printed_output():
    line = re.search(r"\[(.*?)\] \+ \[(.*?)\] \+ \[(.*?)\] = \[(.*?)\]", prose("channels"))
    *parts, total = ([*map(int, re.split("[,;]", g.replace("−", "-")))] for g in line.groups())
    assert [sum(cell) for cell in zip(*parts, strict=True)] == total
    assert len({tuple(part) for part in parts}) == 3


def test_the_gallery_has_each_animation_of_the_paper_and_its_twin():
    pairs = [(4, 2), (5, 6), (5, 5), (5, 7), (5, 2), (5, 3), (6, 3)]
    expected = [sizes for i, o in pairs for sizes in ((i, o), (o, i))] + [(7, 3)]
    found = re.findall(r": (\d) × \d to (\d) × \d", prose("gallery"))
    assert [(int(i), int(o)) for i, o in found] == expected
    assert "Vincent Dumoulin and Francesco Visin" in prose("gallery")


def ideas_in(question):
    """What a student has to know for it, by the chapter that teaches that."""
    if question.topic == "field":
        return {"depth"} | {"dilation" for stage in question.stages if stage.dilation > 1}
    plans = question.layers if question.topic == "network" else [question.plan]
    axes = [axis for plan in plans for axis in plan.axes]
    needs = {
        "window": True,
        "stride": any(axis.stride > 1 for axis in axes),
        "padding": any(axis.before for axis in axes),
        "size": question.topic in ("size", "stride"),
        "channels": any(plan.in_channels > 1 for plan in plans),
        "pooling": any(not plan.weighted for plan in plans),
        "matrix": question.topic == "matrix",
        "transposed": any(plan.transposed for plan in plans),
        "going-back": question.topic == "output_padding" or any(a.output_padding for a in axes),
        "dilation": any(axis.dilation > 1 for axis in axes),
    }
    return {slug for slug, needed in needs.items() if needed}


@pytest.mark.parametrize("slug", list(Guide().chapters)[:11])
def test_a_chapter_s_practice_is_about_it_and_needs_no_later_one(slug):
    chapters = list(Guide().chapters)
    taught = set(chapters[: chapters.index(slug) + 1])
    if slug == "stride":  # it counts the stops of the window, as the formula will
        taught.add("size")
    link = unescape(re.search(r'href="../practice\?([^"]*)"', page(slug))[1])
    for question in questions_of(SetSpec.parse(dict(parse_qsl(link)) | {"count": 30})):
        assert slug in ideas_in(question)
        assert ideas_in(question) <= taught


def test_each_chapter_has_a_picture_of_its_own_in_the_contents():
    contents = Guide().contents(Edition("./", "./", static=False))
    pictures = re.findall(r'<div class="cover"[^>]*>(<svg.*?</svg>)', contents, flags=re.S)
    assert len(set(pictures)) == len(Guide().chapters)
    assert not any("<text" in picture for picture in pictures)
