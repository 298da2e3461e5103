"""What a scene marks and prints agrees with the nested-loop reference.

Marks are read back from their coordinates, as a pointer would meet them.
"""

import itertools
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from PIL import ImageFont

import reference
from captions import evaluated, number, plain
from kernelwalk import InputError
from kernelwalk.figures import lettering
from kernelwalk.figures.fonts import font_file
from kernelwalk.figures.scene import Mark, Overlay, Text
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.figures.views.catalogue import views_for
from layers import random_layer, random_values, with_values

SEEDS = range(150)


def scene(layer, **options):
    return scene_of(parse_figure(layer | options))


def target(figure, name):
    return next(found for found in figure.targets if found.name == name)


def cell_at(grid, x, y):
    for plane, (left, top) in enumerate(grid.corners):
        row = (y - top) / grid.down[1]
        col = (x - left - row * grid.down[0]) / grid.cell_width
        if 0 <= row < grid.rows and 0 <= col < grid.cols:
            return plane, int(row), int(col)
    return None


def marked(overlay, grid, style):
    shapes = [i for i in overlay.below + overlay.above if isinstance(i, Mark) and i.style == style]
    centres = [np.mean(p, axis=0) + at for s in shapes for at in s.at for p in s.polygons]
    return {cell for x, y in centres if (cell := cell_at(grid, x, y))}


def flat(grid, cells):
    return {(plane * grid.rows + row) * grid.cols + col for plane, row, col in cells}


def written(items, grid):
    """The topmost text in each cell."""
    strings = [s for item in items if isinstance(item, Text) for s in item.strings]
    strings = [s for s in strings if not s[0].startswith("×")]
    cells = [(cell_at(grid, x, y - 3), text) for text, x, y in strings]
    return {flat(grid, [cell]).pop(): text for cell, text in cells if cell}


def has_tiles(grid):
    return min(grid.cell_width, grid.down[1]) >= 6


def padding_before(layer, axis):
    return reference.padding(layer, axis)[0] if "padding" in layer else 0


def some_steps(figure, rng):
    return {0, figure.steps - 1, rng.randrange(figure.steps)}


@pytest.mark.parametrize("view", ["oblique", "flat", "patches", "matrix"])
def test_window_and_sum_agree_with_the_reference(view):
    windows = sums = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng))
        if view not in views_for(layer["op"]):
            continue
        figure = scene(layer, view=view)
        y = reference.values(layer)
        source, result = target(figure, "input"), target(figure, "output")
        as_blocks = result.rise > 0  # test_volumes.py reads those
        assert figure.steps == y.size
        for step in some_steps(figure, rng):
            overlay = figure.step(step)
            if has_tiles(result) and not as_blocks:
                assert flat(result, marked(overlay, result, "output-solid")) == {step}
            if "the cells" not in overlay.caption and "= \x04a sum of" not in overlay.caption:
                expected = pytest.approx(y.flat[step], rel=1e-3, nan_ok=True)
                assert evaluated(overlay.caption) == (expected, expected)
                sums += 1
            if layer["op"] == "conv_transpose" or as_blocks or not has_tiles(source):
                continue
            position = np.unravel_index(step, y.shape)[1:]
            laid = [
                [tap + padding_before(layer, axis) for tap in reference.windows(layer, axis)[n]]
                for axis, n in enumerate(position)
            ]
            layers, rows, cols = [[0], [0], *laid][-3:]
            depth = len(source.corners) // layer["in_channels"]
            cells = {(p % depth, r, c) for p, r, c in marked(overlay, source, "window")}
            assert cells == set(itertools.product(layers, rows, cols))
            windows += 1
    assert windows > 50
    assert sums > 200


def test_pointing_agrees_with_the_reference():
    checked = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng))
        figure = scene(layer, view="flat")
        source, result = target(figure, "input"), target(figure, "output")
        overlay = source.overlay(rng.randrange(source.cells))
        if overlay.edit is None or "max" in layer["op"] or not has_tiles(result):
            continue
        cell = np.unravel_index(overlay.edit[1], np.shape(layer["x"]))
        shape = reference.values(layer).shape
        fed = {np.ravel_multi_index(y, shape) for y, x, _ in reference.terms(layer) if x == cell}
        assert flat(result, marked(overlay, result, "kernel")) == fed
        assert (f"{len(fed)} output" if fed else "never read") in overlay.caption
        checked += 1
    assert checked > 30


def test_a_weight_marks_the_inputs_that_it_multiplies():
    figure = scene({"input": "5x5", "kernel": 3, "stride": 2}, view="flat")
    overlay = target(figure, "kernel").overlay(5)  # row 1, column 2
    assert marked(overlay, target(figure, "input"), "kernel") == {
        (0, r, c) for r in (1, 3) for c in (2, 4)
    }


def test_a_transposed_layer_shows_the_direct_convolution_with_its_kernel_flipped():
    layer = {"op": "conv_transpose", "x": [1, 10, 100], "w": [1, 2, 3], "stride": 2}
    figure = scene(layer, view="flat")
    labels = written(figure.backdrop.over, target(figure, "input"))
    assert [labels[n] for n in range(9)] == ["0", "0", "1", "0", "10", "0", "100", "0", "0"]
    assert written(figure.backdrop.over, target(figure, "kernel")) == {0: "3", 1: "2", 2: "1"}
    assert figure.steps == 7


def test_stamps_add_up_step_by_step():
    figure = scene(
        {"op": "conv_transpose", "x": [1, 10, 100], "w": [1, 2, 3], "stride": 2}, view="stamp"
    )
    canvas = target(figure, "output")
    assert written(figure.step(0).above, canvas) == {0: "1", 1: "2", 2: "3"}
    assert written(figure.step(1).above, canvas) == {2: "13", 3: "20", 4: "30"}
    assert written(figure.step(2).above, canvas) == {4: "130", 5: "200", 6: "300"}


def test_stamps_land_on_the_windows_and_all_three_views_give_y():
    checked = 0
    for seed in range(400):
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng))
        if layer["op"] != "conv_transpose":
            continue
        y = reference.values(layer).ravel()
        for view, name in (("stamp", "output"), ("flat", "output"), ("matrix", "y")):
            figure = scene(layer, view=view)
            if labels := written(figure.backdrop.under, target(figure, name)):
                assert [number(labels[n]) for n in range(y.size)] == pytest.approx(y, rel=1e-2)
                checked += 1
        bare = {
            k: v for k, v in layer.items() if k in ("op", "input", "kernel", "stride", "dilation")
        }
        figure = scene(bare, view="stamp")
        if has_tiles(canvas := target(figure, "output")):
            taps = [
                reference.windows(bare | {"padding": 0}, n)[-1] for n in range(len(bare["input"]))
            ]
            expected = set(itertools.product(*[[0], [0], *taps][-3:]))
            assert marked(figure.step(figure.steps - 1), canvas, "kernel") == expected
    assert checked > 60


def as_drawn(layer, w):
    """Weights as their grid has them: by input channel, then filter, as windows meet them."""
    transposed = layer["op"] == "conv_transpose"
    ins, outs = (layer[name] // layer["groups"] for name in ("in_channels", "out_channels"))
    cells = {}
    for c, f in itertools.product(range(layer["in_channels"]), range(layer["out_channels"])):
        if c // ins == f // outs:
            taps = (w[c, f % outs] if transposed else w[f, c % ins]).ravel()
            taps = taps[::-1] if transposed != layer["flip"] else taps
            cells |= dict(enumerate(taps, (c * layer["out_channels"] + f) * len(taps)))
    return cells


def test_backward_adds_up_to_the_gradients_step_by_step():
    checked = {"dx": 0, "dw": 0}
    for seed in SEEDS:
        rng = random.Random(seed)
        layer = with_values(rng, random_layer(rng))
        dy = np.array(random_values(rng, reference.values(layer).shape))
        figure = scene(layer, view="backward", dy=dy.tolist())
        last = figure.step(figure.steps - 1).above
        if labels := written([*figure.backdrop.under, *last], target(figure, "dx")):
            dx = reference.gradients(layer, dy)[0].ravel()
            drawn = [number(labels[n]) for n in range(dx.size)]
            assert drawn == pytest.approx(dx, rel=1e-2, abs=1e-9)
            checked["dx"] += 1
        for step in some_steps(figure, rng) if "w" in layer else ():
            so_far = np.where(np.arange(dy.size).reshape(dy.shape) <= step, dy, 0)
            expected = as_drawn(layer, reference.gradients(layer, so_far)[1])
            labels = written(figure.step(step).above, target(figure, "dw"))
            assert {n: number(text) for n, text in labels.items()} == {
                n: expected[n] for n in labels
            }
            if labels and step == figure.steps - 1:
                assert labels.keys() == expected.keys()
                checked["dw"] += 1
    assert min(checked.values()) > 40


@pytest.mark.parametrize(
    ("padding", "reads"), [("valid", "123321"), ("same", "233332"), ("full", "333333")]
)
def test_coverage_counts(padding, reads):
    figure = scene({"input": 6, "kernel": 3, "padding": padding}, view="coverage")
    labels = written(figure.backdrop.over, target(figure, "input"))
    assert "".join(labels[n] for n in range(6)) == reads


def test_an_entry_of_c_can_be_a_sum():
    layer = {"input": 4, "kernel": 3, "padding": 1, "padding_mode": "reflect"}
    figure = scene(layer, view="matrix", labels="symbols")
    assert "w₁+w₃" in [s[0] for i in figure.backdrop.over if isinstance(i, Text) for s in i.strings]


def test_a_rounded_sum_says_so():
    caption = scene({"input": "3x3", "x": "count", "w": "blur"}).step(0).caption
    assert plain(caption).endswith(f"≈ {Fraction(45, 9)}")


@pytest.mark.parametrize("bold", [False, True])
def test_the_table_of_widths_is_the_font_s(bold):
    font = ImageFont.truetype(font_file(bold), 1000, layout_engine=ImageFont.Layout.BASIC)
    letters = lettering.ADVANCES[bold].keys() - lettering.INKS.keys()
    assert letters >= set("az09é₁−×→≈…")
    assert {c: lettering.ADVANCES[bold][c] for c in letters} == {
        c: font.getlength(c) for c in letters
    }


def test_svg_with_pictures_needs_no_pillow():
    code = (
        "import sys; sys.modules['PIL'] = None; from kernelwalk import Layer\n"
        "assert b'<image' in Layer(input='90x90', kernel=3).figure(step=0).render('svg')"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_view_is_refused_where_it_means_nothing():
    with pytest.raises(InputError, match="conv has no stamp view"):
        scene({"input": 5, "kernel": 3}, view="stamp")


AWKWARD = [
    {"input": "1x9", "kernel": "1x3"},
    {"input": "20x20", "kernel": 7, "padding": 6},
    {"input": "1x1", "kernel": 1},
    {"input": 3000, "kernel": 5, "dilation": 100},
    {"input": "300x2", "kernel": 2},
    {"input": "12x12x12", "kernel": 3, "padding": 1},
    {
        "input": "8x8",
        "kernel": 3,
        "in_channels": 64,
        "out_channels": 32,
        "groups": 16,
        "bias": True,
    },
    {
        "input": "40x40",
        "w": "blur",
        "in_channels": 3,
        "out_channels": 3,
        "groups": 3,
        "shading": "picture",
    },
    {"input": "40x40", "w": "sobel", "in_channels": 3, "shading": "picture"},
    {"op": "conv_transpose", "input": "40x40", "kernel": 4, "stride": 2, "padding": 1},
    {
        "op": "conv_transpose",
        "input": 2,
        "kernel": 2,
        "stride": 3,
        "padding": "same",
        "framework": "onnx",
    },
    {
        "op": "conv_transpose",
        "input": "3x3",
        "kernel": 2,
        "in_channels": 12,
        "out_channels": 12,
        "groups": 12,
    },
    {"op": "max_pool", "input": "2x2", "kernel": 2, "padding": 3},
    {"op": "avg_pool", "input": "2x2", "kernel": 2, "padding": 3, "count_include_pad": False},
    {"op": "adaptive_max_pool", "input": "70x50", "output_size": "9x7"},
    {"x": [[1e300, -1e300], [1e-300, 123456789.5]], "w": [[1e300]]},
]


@pytest.mark.parametrize("layer", AWKWARD + [random_layer(random.Random(n)) for n in range(40)])
def test_every_view_draws_and_stays_inside_its_figure(layer):
    rng = random.Random(str(layer))
    for view in views_for(layer.get("op", "conv")):
        options = {
            "labels": rng.choice(["numbers", "symbols", "none"]),
            "width": rng.choice([360, 720]),
        }
        figure = scene(layer, view=view, **options)
        overlays = [figure.overlay(rng.randrange(figure.overlays)) for _ in range(8)]
        overlays += [figure.step(n) for n in some_steps(figure, rng)]
        assert all(overlay.caption for overlay in overlays)
        drawn = [item for m in overlays for item in m.below + m.above]
        for item in [*figure.backdrop.under, *figure.backdrop.over, *drawn]:
            if isinstance(item, Mark) and item.polygons and item.at:
                points = np.concatenate(item.polygons)
                low, high = np.min(item.at, 0) + points.min(0), np.max(item.at, 0) + points.max(0)
                assert (low >= -1).all(), (view, options, item.style)
                assert (high <= (figure.width + 1, figure.height + 1)).all(), (
                    view,
                    options,
                    item.style,
                )
            elif isinstance(item, Text):
                for string, x, _ in item.strings:
                    room = figure.width - lettering.width(string, item.size, item.bold)
                    assert -1 <= item.left_of(string, x) <= room + 1, (view, options, string)


def test_tint_shades_cells_that_keep_their_digits():
    figure = scene({"x": [[0, 0, 2, 2]] * 2, "w": [[1, -1]], "view": "flat"}, shading="tint")
    source, at_rest = target(figure, "input"), Overlay(*figure.backdrop, "")
    assert marked(at_rest, source, "input-5") == {(0, r, c) for r in (0, 1) for c in (2, 3)}
    assert len(written(figure.backdrop.over, source)) == 8
