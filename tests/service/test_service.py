"""The service on its own, and links."""

import io
import json
import random
import subprocess
import sys

import pytest
from PIL import Image

from kernelwalk.service import links
from kernelwalk.service.routes import handle
from reader import Reader, fields_of, parsed

PAGES = """
import sys
for name in ("fastapi", "starlette", "anyio", "uvicorn", "PIL", "reportlab"):
    sys.modules[name] = None
from kernelwalk.service.routes import ROUTES, handle
picture = {"input": "64x64", "x": "sample", "w": "sobel", "shading": "picture", "view": "flat"}
asked = [(path, {}) for path in ("", "network", "practice", "practice/key", "practice/embed")]
asked += [(path, {}) for path in ("embed", "guide", "guide/channels", "docs", "static/player.js")]
asked += [(path, picture) for path in ("", "pages/explorer/update", "api/v1/figure.svg")]
print([path for path, fields in asked if handle(path, fields).status != 200])
"""


def test_every_page_renders_without_a_web_framework_or_pillow():
    assert subprocess.check_output([sys.executable, "-c", PAGES], text=True).strip() == "[]"


@pytest.fixture(scope="module")
def photo():
    noise = random.Random(0)
    values = [[[noise.randrange(256) for _ in range(128)] for _ in range(96)] for _ in range(3)]
    reader = Reader("explorer")
    reader.apply({"picture": json.dumps(values)})
    return reader


def test_a_picture_fits_in_a_link_whose_query_stays_short(photo):
    link = links.link("/", photo.state)
    assert link.index("#") < 300
    assert Reader("explorer", fields_of(link)).scene == photo.scene


@pytest.mark.parametrize("kept", [20, 200, 5000, -9])
def test_a_link_that_has_lost_its_end_says_so(photo, kept):
    reply = handle("pages/explorer/update", fields_of(links.link("/", photo.state)[:kept]))
    assert (reply.status, b"lost its end" in reply.body) == (422, True)


def test_a_state_past_the_limit_of_a_link_is_refused():
    noise = random.Random(0)
    state = {name: noise.randbytes(240_000).hex() for name in ("x", "w", "dy", "bias")}
    assert b"after the # of a link is past the limit" in handle("pages/explorer/update", state).body


def test_a_still_shows_the_pinned_cell_and_an_animation_has_the_chosen_speed():
    reader = Reader("explorer", {"x": "1,2;3,4", "kernel": "1"})
    (first,) = [target["first"] for target in reader.scene["targets"] if target["name"] == "input"]
    still = reader.ask("export", export="still", step="0", pin=str(first + 3))
    assert "x₂₂ = 4 feeds 1 output" in parsed(still.body.decode()).text
    seconds = 4 / (1.5 * 4)
    assert f'dur="{seconds:.3f}s"' in reader.ask("export", export="svg", speed="4").body.decode()


@pytest.mark.parametrize(
    ("fields", "offered"),
    [
        ({"x": "1,2,3;4,5,6;7,8,9", "w": "1,0;0,1"}, "stride,dilation,padding,view"),
        ({"op": "adaptive_avg_pool", "input": "5x5", "output_size": "3"}, "input,output_size,view"),
    ],
)
def test_the_embed_dialog_offers_only_controls_that_work(fields, offered):
    asked = "input,kernel,stride,dilation,padding,output_size,view"
    shared = json.loads(Reader("explorer", fields).ask("share", adjust=asked).body)
    assert shared["fields"]["adjust"] == offered


@pytest.mark.parametrize(
    ("home", "warned"),
    [
        ("http://localhost:8000/", 1),
        ("http://172.16.0.5/", 1),
        ("http://[fd00::1]/", 1),
        ("http://172.32.0.5/", 0),
        ("https://kw.example/", 0),
    ],
)
def test_the_embed_dialog_says_when_readers_cannot_reach_the_server(home, warned):
    assert Reader("explorer").ask("share", home=home).body.count(b"cannot reach") == warned


def test_the_filtered_picture_is_saved_alone():
    reader = Reader("explorer")
    reader.apply({"picture": "sample"})
    assert next(reader.html.all("button", value="output"))
    with Image.open(io.BytesIO(reader.ask("export", export="output").body)) as picture:
        assert picture.size == (126, 126)


def test_a_chosen_channel_waits_while_the_layer_has_fewer():
    reader = Reader("explorer", {"input": "7x7", "in_channels": "64", "first_channel": "40"})
    before = reader.scene
    reader.apply({"in_channels": "3"})
    assert reader.scene
    reader.apply({"in_channels": "64"})
    assert reader.scene == before


def test_a_power_of_ten_in_latex_has_no_leading_zero():
    reply = handle("api/v1/matrix.tex", {"input": "2", "w": "2e-7 3e20"})
    assert rb"2 \cdot 10^{-7} & 3 \cdot 10^{20}" in reply.body
