"""No labels overlap, none is under 11 px, and none leaves the figure, on a phone or a desktop."""

import random

import numpy as np
import pytest

from captions import plain
from kernelwalk.figures.scene import Mark, Text
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.figures.views.catalogue import views_for
from layers import REAL_LAYERS, random_layer

CLASSIC = {
    "input": "5x5",
    "kernel": 3,
    "stride": 2,
    "padding": 1,
    "in_channels": 3,
    "out_channels": 2,
}
TEACHING = [
    CLASSIC,
    {"input": "32x32", "kernel": 5, "in_channels": 3, "out_channels": 6, "bias": True},
    {"input": "7x7", "kernel": 3, "in_channels": 8, "out_channels": 8, "groups": 8},
    {"input": "6x6", "kernel": 1, "in_channels": 8, "out_channels": 3},
    {"input": "7x7", "kernel": 5, "in_channels": 8, "out_channels": 1, "bias": True},
    {"input": "5x5x5", "kernel": "3x3x3"},
    {"input": "12x12", "w": "blur", "padding": 1, "padding_mode": "reflect"},
    {"input": "28x28", "kernel": 5},
    {"input": "128x128", "x": "sample", "w": "sobel", "shading": "picture"},
    {"input": "7x7", "kernel": 3, "in_channels": 2048, "out_channels": 2048, "first_filter": 1000},
]
LAYERS = [*TEACHING, *REAL_LAYERS.values(), *(random_layer(random.Random(n)) for n in range(70))]


def visible_texts(figure, overlay):
    """Each string with its size and its box, less those that an opaque mark has since covered."""
    found = []
    for item in [*figure.backdrop.under, *overlay.below, *figure.backdrop.over, *overlay.above]:
        if isinstance(item, Text):
            found += [
                (s[0], item.size, np.array(item.box(*s))) for s in item.strings if s[0].strip()
            ]
        elif isinstance(item, Mark) and item.style.endswith(("cover", "window", "kernel", "solid")):
            for polygon in (np.add(p, at) for p in item.polygons for at in item.at):
                low, high = polygon.min(axis=0), polygon.max(axis=0)
                found = [
                    t for t in found if not ((low < t[2].mean(0)) & (t[2].mean(0) < high)).all()
                ]
    return found


@pytest.mark.parametrize("width", [360, 720])
@pytest.mark.parametrize("layer", LAYERS, ids=range(len(LAYERS)))
def test_every_label_can_be_read(layer, width):
    rng = random.Random(str(layer))
    for view in views_for(layer.get("op", "conv")):
        labels = rng.choice(["numbers", "numbers", "symbols"])
        figure = scene_of(parse_figure(layer | {"view": view, "width": width, "labels": labels}))
        assert figure.width <= width, view  # or it would be scaled down, and its text with it
        for n in (figure.poster, rng.randrange(figure.overlays)):
            strings, sizes, boxes = zip(*visible_texts(figure, figure.overlay(n)), strict=True)
            assert min(sizes) >= 11, view
            low, high = np.swapaxes(boxes, 0, 1)
            assert low.min() >= 0, view
            assert (high <= (figure.width, figure.height)).all(), view
            shared = np.minimum(high, high[:, None]) - np.maximum(low, low[:, None])
            pairs = np.argwhere(np.triu((shared > 0.5).all(axis=2), 1))
            assert not [(strings[a], strings[b]) for a, b in pairs], (view, labels, n)


def test_the_classic_layer_keeps_its_digits_on_a_small_laptop():
    """Where the stage is some 430 px high."""
    figure = scene_of(parse_figure(CLASSIC | {"view": "flat", "bias": True}))
    found = visible_texts(figure, figure.overlay(figure.steps))  # on padding, with all outputs made
    sizes = [size for text, size, _ in found if text.lstrip("−").isdigit()]
    assert len(sizes) == 3 * 49 + 6 * 9 + 2 * 9
    assert min(sizes) * min(430 / figure.height, 1) >= 12


def test_a_figure_says_so_where_its_digits_had_to_go():
    for size, says in (("6x6", False), ("24x24", True)):
        figure = scene_of(parse_figure({"input": size, "kernel": 3}))
        text = plain(" ".join(text for text, _, _ in visible_texts(figure, figure.step(0))))
        assert ("too small for digits" in text) == says


def test_the_beam_crosses_no_digit():
    figure = scene_of(parse_figure({"input": "7x7", "kernel": 3, "padding": 1}))
    for overlay in map(figure.step, range(figure.steps)):
        (rays,) = [item for item in overlay.below if isinstance(item, Mark) and "ray" in item.style]
        points = np.concatenate([np.linspace(*line, 200) for line in rays.polygons])
        digits = [
            box
            for item in figure.backdrop.over
            if isinstance(item, Text)
            for s in item.strings
            if s[0].isdigit()
            for box in [item.box(*s)]
        ]
        low, high = np.swapaxes(digits, 0, 1)
        assert not ((low < points[:, None]) & (points[:, None] < high)).all(axis=2).any()
