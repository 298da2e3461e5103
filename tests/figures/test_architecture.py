"""The architecture view: what folds, where it stands, what a cell sees, and that all is legible."""

import random
from itertools import combinations

import pytest

from architectures import MODELS, random_layers
from captions import plain
from kernelwalk.figures.export import export
from kernelwalk.figures.scene import Text
from kernelwalk.figures.subjects import parse_figure
from kernelwalk.figures.views.network.architecture.view import Architecture
from kernelwalk.figures.writers.animation import animate
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.presets import PRESETS

NETWORKS = {name: {"preset": name} for name in PRESETS} | MODELS


def drawn(network, **more):
    spec = parse_figure({**NETWORKS.get(str(network), network), "view": "architecture", **more})
    return Architecture(spec, analyse(spec))


def strings(items):
    texts = (item for item in items if isinstance(item, Text))
    return [(s[0], text.size, text.box(*s)) for text in texts for s in text.strings if s[0]]


def names(view):
    return [view.labels[part].name for part in view.parts]


def overlap(a, b):
    return all(a[0][n] < b[1][n] and b[0][n] < a[1][n] for n in (0, 1))


def assert_clear(view):
    """No label touches another or a solid, or leaves the figure."""
    scene = view.scene()
    labels = strings(scene.backdrop.over)
    solids = [*view.diagram.solids.values(), *(view.inset.solids.values() if view.inset else ())]
    boxes = [("a solid", 0, ((s.left, s.top), (s.right, s.bottom))) for s in solids]
    for text, _, ((left, top), (right, bottom)) in labels + boxes:
        assert 0 <= left < right <= scene.width, text
        assert 0 <= top < bottom <= scene.height, text
    assert [(a[0], b[0]) for a, b in combinations(labels + boxes, 2) if overlap(a[2], b[2])] == []


def target(scene, name):
    """The first overlay of a target, and the target."""
    return next(
        x for x in zip(scene.first_overlays, scene.targets, strict=True) if x[1].name == name
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_it_fits_a_slide_with_no_label_under_12_px(name):
    view = drawn(name, aspect="16:9", width=1600)
    assert_clear(view)
    slide = animate(view.scene(), view.spec)
    assert (round(slide.width * slide.zoom), round(slide.height * slide.zoom)) == (1600, 900)
    assert min(size for _, size, _ in strings(slide.backdrop.over)) * slide.zoom >= 12


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("width", [None, 600, 360, 320])
def test_labels_stay_clear_folded_and_with_each_part_opened(name, width):
    view = drawn(name, width=width)
    assert_clear(view)
    assert view.scene().width <= (width or 1600)
    for part in [part for part in view.parts if part.kind != "layer"][:3]:
        opened = drawn(name, width=width, open=part.key)
        assert len(opened.parts) > len(view.parts)
        assert_clear(opened)


@pytest.mark.parametrize("seed", range(60))
def test_any_graph_shows_each_layer_once_and_every_cell_answers(seed):
    rng = random.Random(seed)
    fields = {"layers": random_layers(rng), "input": "32x32", "width": rng.choice([None, 360])}
    view = drawn(fields)
    for _ in range(3):
        assert_clear(view)
        shown = [layer for part in view.parts for layer in part.layers]
        assert sorted(shown, key=lambda layer: layer.index) == view.layers
        scene = view.scene()
        assert all(scene.overlay(n).caption for n in [*range(scene.steps), *scene.first_overlays])
        keys = [*view.keys, *(part.key for part in view.parts if part.kind != "layer")]
        view = drawn(fields, open=keys or None)


def test_resnet_50_folds_into_its_four_stages():
    view = drawn("resnet50")
    stages = [view.labels[part] for part in view.parts if part.kind == "stack"]
    assert [(label.name, label.what, label.shape) for label in stages] == [
        ("layer1", "3 residual blocks", "256 × 56 × 56"),
        ("layer2", "4 residual blocks", "512 × 28 × 28"),
        ("layer3", "6 residual blocks", "1024 × 14 × 14"),
        ("layer4", "3 residual blocks", "2048 × 7 × 7"),
    ]
    inside = [text for text, *_ in strings(view.inset.texts)][::2]
    assert inside == ["in", "conv 1×1", "conv 3×3", "conv 1×1", "add"]


def test_blocks_are_found_where_names_tell_nothing():
    block = "conv kernel=3 padding=1 out_channels=8; conv name=b{1} kernel=1 out_channels=8"
    lines = [f"{block}; add name=a{{1}} from=a{{0}},b{{1}}".format(n, n + 1) for n in range(12)]
    view = drawn(
        {"layers": "; ".join(["conv name=a0 kernel=1 out_channels=8", *lines]), "input": "8x8"}
    )
    assert view.labels[view.parts[-1]].what == "12 residual blocks"


@pytest.mark.parametrize(
    ("name", "what"),
    [
        ("transformer", "10 × Encoder"),
        ("dense", "dense block, 6 layers"),
        ("inception", "3 × Mixed, dilation 1 to 4"),
    ],
)
def test_a_module_is_one_block(name, what):
    assert what in [label.what for label in drawn(name).labels.values()]


def test_a_click_opens_a_block_and_another_folds_it():
    scene = drawn("resnet18").scene()
    assert scene.overlay(target(scene, "conv1")[0]).change is None
    opened = drawn("resnet18", **scene.overlay(target(scene, "layer2")[0]).change.fields)
    assert names(opened)[3:7] == ["layer1", "layer2.0", "layer2.1", "layer3"]
    scene = drawn("resnet18", open="layer2.0,layer4,no_such_block").scene()
    folding = scene.overlay(target(scene, "fold layer2")[0])
    assert folding.change.fields == {"open": "layer4,no_such_block"}


def test_parallel_branches_lie_side_by_side():
    view = drawn("inception", open="blocks.0")
    fork = [edge.reader for edge in view.arrangement.edges if edge.source.last.name == "stem"]
    places = [view.diagram.solids[part].middle for part in fork]
    assert len({round(x) for x, _ in places}) == 1
    assert len({round(y) for _, y in places}) == 3


@pytest.mark.parametrize("name", ["unet", "unet_padded", "residual_unet", "pix2pix"])
def test_skips_across_resolutions_make_a_u(name):
    view = drawn(name)
    heights = [round(view.diagram.solids[part].middle[1]) for part in view.parts]
    lowest = heights.index(max(heights))
    assert heights[: lowest + 1] == sorted(heights[: lowest + 1])
    assert heights[lowest:] == sorted(heights[lowest:], reverse=True)
    skips = [edge for edge in view.arrangement.edges if edge.is_skip]
    assert len(skips) >= max(len(set(heights)) - 2, 3)
    assert all(
        view.arrangement.rows[edge.source] == view.arrangement.rows[edge.reader] for edge in skips
    )


def test_a_cell_lights_its_field_on_every_block_before_it():
    view = drawn("lenet5")
    first, s4 = target(scene := view.scene(), "s4")
    overlay = scene.overlay(first + 4 * s4.cols)
    assert plain(overlay.caption) == "Cell (5, 1) of s4 sees 16 × 16 input cells."
    patches = [item.polygons[0] for item in overlay.above if item.style == "patch"]
    # The bottom rows and the first columns: 16 of 32, 12 of 28, 6 of 14, and 2 of 10.
    shares = 16 / 32, 12 / 28, 6 / 14, 2 / 10
    for part, patch, share in zip(view.parts, patches, shares, strict=False):
        block = view.diagram.solids[part].slabs[0][1]
        lit = block.part(None, ((1 - share) * block.height, block.height), (0, share * block.depth))
        assert sum(patch, ()) == pytest.approx(sum(lit.side(), ()), abs=0.2)
    assert len(patches) == 4


def test_a_cell_of_a_second_tower_sees_its_own_input():
    view = drawn("twins")
    towers = [n for n, layer in enumerate(view.layers) if layer.op == "conv"]
    assert ["sees 5 × 5 input cells" in plain(view.step(n).caption) for n in towers] == [True, True]


def test_a_vector_that_every_stage_reads_has_one_arrow_and_a_note():
    view = drawn("timed")
    assert sum(edge.source.last.name == "time" for edge in view.arrangement.edges) == 1
    assert "Later blocks read time too." in [s[0] for s in strings(view.scene().backdrop.over)]


def test_blocks_with_two_results_fold_too():
    assert "16 blocks" in [label.what for label in drawn("skip_sums").labels.values()]


def test_a_dilated_field_shows_its_holes():
    scene = drawn({"layers": "conv kernel=3 dilation=2", "input": "9x9"}).scene()
    assert "sees 3 × 3 input cells, spread over 5 × 5" in plain(scene.step(1).caption)
    assert [len(item.polygons) for item in scene.step(1).above if item.style == "patch"] == [9]


def test_the_steps_work_out_each_size():
    scene = drawn("resnet18").scene()
    assert (
        scene.steps == 1 + 20 + 8 + 3
    )  # the input, convolutions, adds, and two pools and a linear
    assert "(224 + 2·3 − 7) / 2 + 1 = 112, rounded down" in plain(scene.step(1).caption)
    assert "2·(4 − 1) + 4 − 2·1 = 8" in plain(drawn("dcgan").step(2).caption)


def test_the_layer_that_does_not_fit_is_marked_and_so_is_its_cause():
    view = drawn("unet_padded", input="250x250")
    scene = view.scene()
    assert view.labels[view.parts[-1]][:2] == ("skip4", "does not fit")
    assert "it joins 31 × 31 and 30 × 30" in scene.step(scene.poster).caption
    assert scene.step(scene.poster).above[0].style == "misfit-front"
    assert_clear(view)


def test_two_thousand_layers_fold_to_a_few_parts():
    layers = "; ".join(
        ["conv kernel=2 stride=2", "upsample scale=2"] * 3 + ["conv kernel=1"] * 1990
    )
    view = drawn({"layers": layers, "input": "8x8"})
    assert len(view.parts) <= 13
    assert len(view.scene().tour) <= 14
    assert_clear(view)


@pytest.mark.parametrize("suffix", ["svg", "png", "gif", "pdf", "tex", "html"])
def test_it_exports_in_every_format(suffix):
    fields = {"preset": "shrinking", "input": "12x12", "view": "architecture"}
    assert len(export(parse_figure(fields), suffix)) > 2000
