"""The solid blocks against the nested-loop reference, read back as a pointer meets them."""

import random
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

import reference
from captions import evaluated, plain
from kernelwalk import InputError
from kernelwalk.figures.scene import Mark, Text
from kernelwalk.figures.subjects import parse_figure, scene_of
from layers import random_layer, with_values


def scene(layer, **options):
    return scene_of(parse_figure(layer | options))


def corners(overlay, style):
    marks = [item for item in overlay.above if isinstance(item, Mark) and item.style == style]
    return [np.add(mark.polygons[0], mark.at[0]) for mark in marks]


def on_plane(target, plane, point):
    """The row and the column at a point, with their fractions."""
    sides = np.array([target.down, (target.cell_width, -target.rise)]).T
    return np.linalg.solve(sides, point - target.corners[plane])


def texts(overlay):
    return [plain(s[0]) for item in overlay.above if isinstance(item, Text) for s in item.strings]


def test_the_window_and_its_output_are_where_the_reference_has_them():
    windows = 0
    for seed in range(400):
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng, ranks=(2, 3)))
        figure, y = scene(layer, labels="none"), reference.values(layer)
        result, source = figure.targets[:2]
        if not result.rise:
            assert y.ndim == 3
            assert len(y) == layer["in_channels"] == 1
            continue
        step = rng.randrange(y.size)
        overlay, (channel, *position) = figure.step(step), np.unravel_index(step, y.shape)
        (cell,) = corners(overlay, "picked")
        place = on_plane(result, step // (result.rows * result.cols), cell.mean(axis=0))
        assert np.floor(place).tolist() == position[-2:]
        if layer["op"] == "conv_transpose" or not (faces := corners(overlay, "window-side")):
            continue
        taps = [reference.windows(layer, axis)[n] for axis, n in enumerate(position)]
        before = [
            reference.padding(layer, n)[0] if "padding" in layer else 0 for n in range(len(taps))
        ]
        first, end = (np.array([axis[n] for axis in taps]) + before - n for n in (0, -1))
        groups = layer.get("groups", layer["in_channels"])
        last = (channel // (len(y) // groups) + 1) * layer["in_channels"] // groups - 1
        depth = len(source.corners) // layer["in_channels"]
        plane = last * depth + (end[0] - 1 if len(taps) == 3 else 0)
        assert on_plane(source, plane, faces[-1][0]) == pytest.approx(first[-2:], abs=0.3)
        assert on_plane(source, plane, faces[-1][2]) == pytest.approx(end[-2:], abs=0.3)
        windows += 1
    assert windows > 80


CLASSIC = {"op": "conv", "input": [5, 5], "kernel": [3, 3], "stride": [2, 2], "dilation": [1, 1]}
CLASSIC |= {"padding": 1, "in_channels": 3, "out_channels": 2, "groups": 1}


@pytest.mark.parametrize("width", [360, 720])
def test_each_channel_shows_its_numbers_and_its_partial_sum(width):
    layer = with_values(random.Random(4), CLASSIC) | {"bias": [1, 2]}
    x, w = np.array(layer["x"]), np.array(layer["w"])
    overlay = scene(layer, width=width).step(9 + 4)  # the second filter, in the middle
    partials = (x[:, 1:4, 1:4] * w[1]).sum(axis=(1, 2))
    shown = [text.replace("−", "-") for text in texts(overlay)]
    assert [text for text in shown if text.startswith("sum")] == [f"sum {n}" for n in partials]
    weights = [n for n, text in enumerate(shown) if text.startswith("×")]
    assert [shown[n] for n in weights] == [f"×{n}" for n in w[1].flat]
    assert [shown[n - 27] for n in weights] == [str(n) for n in x[:, 1:4, 1:4].flat]
    assert evaluated(overlay.caption) == (partials.sum() + 2,) * 2


def test_pointing_at_an_input_counts_what_it_feeds():
    layer = with_values(random.Random(4), CLASSIC)
    source = scene(layer).targets[1]
    overlay = source.overlay((2 * 7 + 2) * 7 + 2)  # channel 3, row 2, column 2, once padded
    fed = {y for y, x, _ in reference.terms(layer) if x == (2, 1, 1)}
    assert plain(overlay.caption).endswith(f"feeds {len(fed)} outputs")
    assert overlay.edit == ("x", 2 * 25 + 6, layer["x"][2][1][1])


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        (
            {"in_channels": 3, "out_channels": 6, "kernel": 5, "bias": True},
            "6 · (5 · 5 · 3 + 1) = 456",
        ),
        ({"in_channels": 4, "out_channels": 4, "groups": 4, "kernel": 3}, "Depthwise"),
        ({"input": "32x32x3", "kernel": 3}, "depth 32 width 3"),
    ],
)
def test_the_figure_says_what_the_layer_is(layer, words):
    items = scene({"input": "32x32"} | layer).backdrop.over
    text = " ".join(s[0] for item in items if isinstance(item, Text) for s in item.strings)
    assert words in text.replace("\xa0", " ")


def test_a_filter_past_the_last_is_refused_with_a_fix():
    with pytest.raises(InputError, match="has only 2") as refusal:
        scene(CLASSIC, first_filter=3)
    assert refusal.value.fix == {"first_filter": "2"}


def test_the_player_finds_the_cell_under_the_pointer_on_the_current_map(visit):
    layer = {"input": "6x6", "kernel": 3, "in_channels": 3, "out_channels": 3, "step": 16 + 5}
    figure, page = scene(layer), visit(f"/embed?{urlencode(layer)}")
    expect(page.locator(".caption")).to_contain_text("y₂₂₂ =")
    # The middle of row 3, column 4 on the second map, which the third would hide.
    cell = corners(figure.step(16 + 11), "picked")[0].mean(axis=0)
    box = page.locator(".stage svg").first.bounding_box()
    zoom = min(box["width"] / figure.width, box["height"] / figure.height)
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    page.mouse.move(*(middle + zoom * (cell - (figure.width / 2, figure.height / 2))))
    expect(page.locator(".caption")).to_contain_text("y₂₃₄ =")
