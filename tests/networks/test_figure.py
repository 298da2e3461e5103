"""The network figure, read back from its shapes, and through every way of asking for one."""

import json
import subprocess
import sys
from io import BytesIO
from xml.etree import ElementTree

import pytest
from PIL import Image

from captions import plain
from kernelwalk import InputError, Network
from kernelwalk.core import limits
from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Mark, Text
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.networks.presets import PRESETS


def scene(**fields):
    return scene_of(parse_figure(fields))


def marked(figure, overlay):
    """By row, the cells that a pointer would find under the marked tiles."""
    found = {}
    for shape in overlay.below:
        if isinstance(shape, Mark) and shape.style in ("kernel", "output-solid", "input-solid"):
            (left, top), _, (right, bottom), _ = shape.polygons[0]
            for x, y in shape.at:
                x, y = x + (left + right) / 2, y + (top + bottom) / 2
                (row,) = [t for t in figure.targets if 0 <= y - t.corners[0][1] < t.down[1]]
                found.setdefault(row.name, set()).add((x - row.corners[0][0]) // row.cell_width)
    return found


def dependencies(size, layers):
    """For each cell of each layer, every (layer, cell) behind it, carried forward one by one."""
    known = {"input": [{("input", cell)} for cell in range(size)]}
    for layer in layers:
        first, *others = (known[name] for name in layer["from"])
        k, s, d = (layer.get(field, 1) for field in ("kernel", "stride", "dilation"))
        if layer["op"] == "conv_transpose":
            cells = [set() for _ in range((len(first) - 1) * s + k)]
            for n, cell in enumerate(first):
                for tap in range(k):
                    cells[n * s + tap] |= cell
        elif others:
            cells = [set().union(*column) for column in zip(first, *others, strict=True)]
        else:
            padded = [set()] * layer.get("padding", 0) + first + [set()] * layer.get("padding", 0)
            starts = range(0, len(padded) - (k - 1) * d, s)
            cells = [set().union(*padded[n : n + (k - 1) * d + 1 : d]) for n in starts]
        known[layer["name"]] = [cell | {(layer["name"], n)} for n, cell in enumerate(cells)]
    return known


def layer(name, op, *sources, **fields):
    return {"name": name, "op": op, "from": list(sources), **fields}


def blocks(count):
    for n in range(count):
        before = f"b{n - 1}" if n else "input"
        yield layer(f"c{n}", "conv", before, kernel=3, dilation=1 + n % 2, padding=1 + n % 2)
        yield layer(f"n{n}", "norm", f"c{n}")
        yield layer(f"b{n}", "add", before, f"n{n}")


NETWORKS = {
    "holes": [
        layer("a", "conv", "input", kernel=2, dilation=3),
        layer("b", "conv", "a", kernel=3, dilation=4, stride=2, padding=2),
    ],
    "skip": [
        layer("a", "conv", "input", kernel=3, padding=1),
        layer("down", "max_pool", "a", kernel=2, stride=2),
        layer("b", "conv", "down", kernel=3, dilation=3, padding=3),
        layer("up", "conv_transpose", "b", kernel=2, stride=2),
        layer("join", "concat", "a", "up"),
    ],
    "branches": [
        layer("a", "conv", "input", kernel=3, padding=1),
        layer("b", "conv", "input", kernel=3, dilation=5, padding=5),
        layer("sum", "add", "a", "b"),
    ],
    "gaps": [layer("up", "conv_transpose", "input", kernel=1, stride=2)],
    "folded": list(blocks(12)),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_every_cell_of_every_row_marks_what_it_depends_on(name):
    figure, known = scene(input=30, layers=NETWORKS[name]), dependencies(30, NETWORKS[name])
    drawn = {target.name for target in figure.targets}
    assert {"input", NETWORKS[name][-1]["name"]} <= drawn
    for target, first in zip(figure.targets, figure.first_overlays, strict=True):
        assert target.cols == len(known[target.name])
        for cell, behind in enumerate(known[target.name]):
            rows = {row for row, _ in behind} & drawn
            expected = {row: {n for other, n in behind if other == row} for row in rows}
            assert marked(figure, figure.overlay(first + cell)) == expected


def caption(figure):
    return plain(figure.step(figure.poster).caption)


@pytest.mark.parametrize(("preset", "field"), [("vgg16", 212), ("patchgan", 70), ("wavenet", 1024)])
def test_the_poster_sees_the_published_field(preset, field):
    assert f"sees {field:,} input cells" in caption(scene(preset=preset))


def test_layer_and_axis_choose_what_is_walked():
    fields = {"input": "9x20", "layers": "conv kernel=2x3 dilation=3x1 name=a; conv kernel=3"}
    assert (scene(**fields).steps, scene(**fields, layer="a").steps) == (16, 18)
    assert caption(scene(**fields, layer="a", axis=0)).endswith("4 to 7, less 2 in holes")
    for wrong in ({"axis": 2}, {"layer": "b"}, {"view": "flat"}):
        with pytest.raises(InputError) as error:
            scene(**fields, **wrong)
        assert error.value.where == tuple(wrong)


def text_boxes(figure):
    for text in figure.backdrop.over:
        assert isinstance(text, Text)
        for string, x, y in text.strings:
            width = lettering.width(string, text.size, text.bold)
            left = x - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
            yield left, y - 0.7 * text.size, left + width, y + 0.2 * text.size


AWKWARD = {
    "problem": {"preset": "unet_padded", "input": "101x101"},
    "nothing fits": {"input": 2, "layers": "conv kernel=3"},
    "only flat": {"input": 4, "layers": "flatten; linear out_features=2"},
    "deep": {"input": 64, "layers": "conv kernel=3 padding=same;" * 2000},
    "huge": {"input": 10**9, "layers": "conv kernel=100000001; max_pool kernel=1000"},
    "long jump": {"input": 5, "layers": "conv kernel=1 stride=1000000000;" * 30},
    "long name": {"input": 9, "layers": f"conv kernel=3 name={'W' * 60}"},
}


@pytest.mark.parametrize("width", [360, 720])
@pytest.mark.parametrize("name", [*PRESETS, *AWKWARD])
def test_nothing_overlaps_or_leaves_the_page(name, width):
    figure = scene(**AWKWARD.get(name, {"preset": name}), width=width)
    boxes = list(text_boxes(figure))
    for row in figure.targets:
        ((left, top),) = row.corners
        boxes.append((left, top, left + row.cols * row.cell_width, top + row.down[1]))
    assert figure.width == width
    assert figure.height < 600
    assert figure.step(figure.steps - 1).below
    for n, (left, top, right, bottom) in enumerate(boxes):
        assert 0 <= left <= right <= width
        assert 0 <= top < bottom <= figure.height
        for a, b, c, d in boxes[:n]:
            assert right <= a or c <= left or bottom <= b or d <= top


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_whole_walk_fits_in_a_gif(preset):
    figure = scene(preset=preset)
    pixels = 2 * figure.width * 2 * (figure.height + 50)  # drawn at twice the size, with a caption
    assert figure.steps * pixels <= limits.PIXELS.most


def test_too_many_holes_are_refused():
    with pytest.raises(InputError, match="past the limit"):
        scene(input=10**9, layers="conv kernel=10000000 dilation=2")


def test_a_name_stays_text():
    figure = Network(input=5, layers=[{"kernel": 3, "name": r"<b>&\end{x}"}]).figure(step=0)
    assert r"<b>&\end{x}" in "".join(ElementTree.fromstring(figure.render("svg")).itertext())
    assert rb"\end{x}" not in figure.render("tex")
    assert b"<b>&" not in figure.render("html")


def test_python():
    network = Network(preset="lenet5")
    assert (network.parameters, network.problem) == (61_706, None)
    assert [layer.output for layer in network.layers[:3]] == [[28, 28], [14, 14], [10, 10]]
    assert network.figure(layer="s4").steps == 5
    broken = Network(input=(16, 16), layers="conv kernel=6;" * 4)
    assert (len(broken.layers), broken.problem.layer) == (3, 3)
    assert broken.multiply_adds == 36 * (11**2 + 6**2 + 1)
    assert eval(repr(broken)).problem == broken.problem


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("svg", b"<svg"),
        ("gif", b"GIF89a"),
        ("png", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("tex", b"\\documentclass"),
        ("html", b"<!doctype"),
    ],
)
def test_every_format_over_http(client, suffix, start):
    response = client.get(f"/api/v1/figure.{suffix}?Preset=shrinking&layer=conv_2&kernel=")
    assert start in response.content[:300]
    body = {"preset": "shrinking", "layer": "conv_2"}
    assert client.post(f"/api/v1/figure.{suffix}", json=body).content == response.content


def test_scene_and_oembed(client, server):
    assert client.get("/pages/element/update?preset=vgg16").json()["scene"]["steps"] == 7
    card = client.get("/oembed", params={"url": f"{server}/network?preset=unet&edit=1"}).json()
    assert f"{server}/embed?preset=unet" in card["html"]
    picture = Image.open(BytesIO(client.get(card["thumbnail_url"]).content))
    assert picture.size == (card["thumbnail_width"], card["thumbnail_height"])


def test_command_line_and_batch(tmp_path):
    batch = [
        {"file": "b.svg", "preset": "dcgan", "step": 1},
        {"file": "c.svg", "input": 4, "kernel": 2},
    ]
    (tmp_path / "batch.json").write_text(json.dumps(batch))
    for arguments in ("--preset lenet5 --layer s4 -o a.gif", "--batch batch.json"):
        command = [sys.executable, "-m", "kernelwalk", "figure", *arguments.split()]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 5
    assert "Cell 2 of up5" in (tmp_path / "b.svg").read_text()
    assert (tmp_path / "c.svg").exists()
