"""Every real layer draws, in every view, from the few numbers that it shows."""

import io
import random
import re
import tracemalloc
from html import unescape
from urllib.parse import parse_qsl

import numpy as np
import pytest
from PIL import Image

import reference
from captions import evaluated, plain
from kernelwalk.figures.export import export
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.figures.views.catalogue import views_for
from kernelwalk.networks.presets import PRESETS
from kernelwalk.service.routes import handle
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import lazy_tensors
from layers import REAL_LAYERS, random_layer, with_values


def scene(layer, **options):
    return scene_of(parse_figure(layer | options))


def test_single_outputs_are_the_reference_s():
    for seed in range(300):
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng))
        y, spec = reference.values(layer), LayerSpec.parse(layer)
        filters = range(rng.randrange(len(y)), len(y))
        some = [np.array(sorted(rng.sample(range(n), min(n, 2)))) for n in y.shape[1:]]
        found = lazy_tensors(spec, resolve(spec)).outputs(filters, some)
        np.testing.assert_allclose(found, y[np.ix_(filters, *some)], atol=1e-12)


@pytest.mark.parametrize("name", REAL_LAYERS)
def test_a_real_layer_draws_in_every_view_and_in_little_memory(name):
    layer, rng = REAL_LAYERS[name], random.Random(name)
    for view in views_for(layer.get("op", "conv")):
        tracemalloc.start()
        figure = scene(layer, view=view)
        assert figure.backdrop.over
        last = [
            first + t.cells - 1
            for first, t in zip(figure.first_overlays, figure.targets, strict=True)
        ]
        for n in (figure.poster, figure.steps - 1, rng.randrange(figure.overlays), *last):
            assert figure.overlay(n).caption
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (8e6 if figure.targets[0].rise else 150e6), view
        assert len(figure.tour or range(figure.steps)) <= 150


@pytest.mark.parametrize("preset", PRESETS)
def test_every_explore_link_of_a_preset_draws(preset):
    page = handle("network", {"preset": preset}).body.decode()
    links = set(re.findall(r'\?([^"]*)" aria-label="Explore', page))
    assert links
    for link in links:
        figure = scene(dict(parse_qsl(unescape(link))))
        assert figure.backdrop.over
        assert re.search(" [=≈] ", figure.step(figure.poster).caption)


@pytest.mark.parametrize("view", ["oblique", "flat"])
def test_a_sum_in_a_huge_layer_is_right(view):
    layer = {"input": "1080x1920", "in_channels": 3, "x": "count", "w": "ones", "padding": 1}
    # Cells count up from 1, so a window's mean is the value in its middle, in the middle channel.
    middle = (1080 + 500) * 1920 + 700 + 1
    assert evaluated(scene(layer, view=view).step(500 * 1920 + 700).caption) == (27 * middle,) * 2


@pytest.mark.parametrize("view", ["oblique", "flat", "patches", "matrix"])
@pytest.mark.parametrize("op", ["conv", "conv_transpose"])
@pytest.mark.parametrize("groups", [1, 2, 12])
def test_chosen_channels_keep_their_names_and_their_sums(view, op, groups):
    layer = {"op": op, "input": [4], "kernel": [2], "stride": [1], "dilation": [1], "padding": 0}
    layer = with_values(
        random.Random(groups), layer | {"in_channels": 12, "out_channels": 12, "groups": groups}
    )
    caption = scene(layer, view=view, first_filter=8, first_channel=9).step(1).caption
    assert "y₈,₂ = " in plain(caption)
    assert evaluated(caption) == (reference.values(layer)[7, 1],) * 2


def test_pointing_at_a_chosen_channel_edits_that_channel():
    layer = {"input": "2x2", "kernel": 1, "in_channels": 12, "x": "count", "view": "flat"}
    overlay = scene(layer, first_channel=10).targets[1].overlay(3)
    assert overlay.edit == ("x", 9 * 4 + 3, 9 * 4 + 4)


def test_a_picture_s_walk_starts_on_an_edge_and_is_short():
    x = np.zeros((90, 120))
    x[20:70, 83:] = 255
    figure = scene({"x": x, "w": "sobel", "shading": "picture"})
    assert len(figure.tour) / 1.5 < 30
    assert figure.poster in figure.tour[:8]
    assert abs(evaluated(figure.step(figure.poster).caption)[1]) == 4 * 255


@pytest.mark.parametrize("channels", [1, 3])
def test_the_filtered_picture_is_saved_alone_a_pixel_to_a_cell(channels):
    x = np.random.default_rng(0).integers(0, 256, (channels, 30, 700))
    layer = {
        "x": x,
        "w": [[0, 1]],
        "in_channels": channels,
        "out_channels": channels,
        "groups": channels,
    }
    image = Image.open(io.BytesIO(export(parse_figure(layer | {"only": "output"}), "png")))
    assert (np.asarray(image) == np.moveaxis(x[:, :, 1:], 0, 2)).all()


def test_a_sharpened_picture_keeps_its_tones():
    x = np.full((40, 40), 40.0)
    x[:, 20:] = 200
    spec = parse_figure({"x": x, "w": "sharpen", "only": "output"})
    row = np.asarray(Image.open(io.BytesIO(export(spec, "png"))))[5, :, 0]
    assert row[17:21].tolist() == [40, 0, 255, 200]
