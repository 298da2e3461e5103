"""A printed sum adds up as it is printed, in exact fractions, and is the true one too."""

import random
import re
from fractions import Fraction

import numpy as np
import pytest

import reference
from captions import number, plain, sides
from kernelwalk.figures.scene import Text
from kernelwalk.figures.subjects import parse_figure, scene_of
from layers import random_layer, with_values


def scene(**fields):
    return scene_of(parse_figure(fields))


def check(caption, true):
    work, sign, result = sides(caption)
    if "inf" in work or re.search(r"/ 0$", work):
        return
    exact = eval(re.sub(r"\d+\.?\d*(e-?\d+)?", r"F('\g<0>')", work), {"F": Fraction})
    printed = Fraction(result.replace("−", "-"))
    if sign == "=":
        assert exact == printed, plain(caption)
    else:  # to the last of four digits
        assert float(exact) == pytest.approx(float(printed), rel=5.001e-4), plain(caption)
    assert number(result) == pytest.approx(true, rel=5.01e-4, abs=1e-9), plain(caption)


@pytest.mark.parametrize(
    ("x", "w", "text"),
    [
        ("0.1,0.2,0.3", "1,-2,1", "y₁ = 0.1·1 + 0.2·(−2) + 0.3·1 = 0"),
        ("1234.56789,1234.12345", "1,-1", "y₁ = 1234.56789·1 + 1234.12345·(−1) = 0.44444"),
        (
            "1,1,1",
            "0.33333333,0.33333333,-0.66666",
            "y₁ = 1·0.33333333 + 1·0.33333333 + 1·(−0.66666) = 6.66e−6",
        ),
        ([1000 + 1 / 3, 1000], [1, -1], "y₁ = 1000.3333·1 + 1000·(−1) ≈ 0.3333"),
        ([1 / 3, -0.039786257], [1, 1], "y₁ = 0.3333·1 + (−0.03979)·1 ≈ 0.2935"),
    ],
)
def test_examples(x, w, text):
    assert plain(scene(x=x, w=w).step(0).caption) == text


@pytest.mark.parametrize("view", ["oblique", "flat", "patches", "matrix", "backward"])
def test_no_cell_shows_the_noise_of_a_cancelled_sum(view):
    cancelling = "0.1,0.2,0.3,0.4,0.5"
    figure = scene(
        x=cancelling, w="1,-2,1", view=view, **{"dy": "0.1,0.2,0.3"} if view == "backward" else {}
    )
    items = [*figure.backdrop.under, *figure.backdrop.over]
    items += [item for n in range(figure.overlays) for item in figure.overlay(n).above]
    texts = [s[0] for item in items if isinstance(item, Text) for s in item.strings]
    texts += [figure.overlay(n).caption for n in range(figure.overlays)]
    assert "0" in texts
    assert not [text for text in texts if "e−1" in text]


KINDS = {
    "typed": lambda rng: round(rng.uniform(-9, 9), rng.choice((1, 2, 5))),
    "long": lambda rng: rng.gauss(0, 1),
    "nearly equal": lambda rng: rng.choice((1, -1)) * 1000 + rng.random(),
    "tiny": lambda rng: rng.gauss(0, 1e-7),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("view", ["oblique", "flat", "backward"])
def test_every_sum_adds_up_as_printed(kind, view):
    checked = 0
    for seed in range(60):
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng))
        draw = np.vectorize(lambda _, rng=rng: KINDS[kind](rng), otypes=[float])
        layer |= {name: draw(layer[name]).tolist() for name in ("x", "bias") if name in layer}
        y = reference.values(layer)
        dy = draw(np.zeros(y.shape))
        figure, first = scene(**layer, view=view, dy=dy.tolist()), 0
        if view == "backward":
            y, first = reference.gradients(layer, dy)[0], figure.first_overlays[1]
        for cell in rng.choices(range(y.size), k=3):
            caption = figure.overlay(first + cell).caption
            if (
                np.isfinite(y.flat[cell])
                and len(re.findall(" [=≈] ", caption)) == 2
                and "the cells" not in caption
            ):
                check(caption, y.flat[cell])
                checked += 1
    assert checked > 120


def test_a_sum_over_many_channels_adds_up_too():
    x, w = np.random.default_rng(1).normal(size=(2, 40, 3, 3))
    check(scene(x=x, w=w[None], bias=0.25).step(0).caption, (x * w).sum() + 0.25)


def test_channels_too_many_for_digits_show_their_sums_and_their_shades():
    rng = np.random.default_rng(2)
    x, w = rng.normal(size=(8, 7, 7)), rng.normal(size=(1, 8, 5, 5))
    step = scene(x=x, w=w, view="flat").step(4)
    sums, result = (item.strings for item in step.above if isinstance(item, Text))
    true = (x[:, 1:6, 1:6] * w[0]).sum(axis=(1, 2))
    assert [number(plain(text)) for text, _, _ in sums] == pytest.approx(true, rel=5e-3)
    assert number(result[0][0]) == pytest.approx(true.sum(), rel=5e-3)
    assert "window" not in [item.style for item in step.below]
