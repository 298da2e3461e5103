"""What a stored link, text or file means, as told by the documented interfaces."""

import re
from hashlib import sha256
from html import unescape
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from kernelwalk.spec.ambiguity import as_drawn

_SHAPE = (
    *("op", "input", "output", "in_channels", "out_channels"),
    *("kernel", "stride", "dilation", "padding", "output_padding", "parameters"),
)
_LOOK = ("view", "labels", "shading", "theme", "step", "fps", "layer", "axis", "dy")
_ROW = ("op", "output", "out_channels", "parameters", "receptive_field", "jump")


def _answer(client, route, fields):
    response = client.post(f"/api/v1/{route}", json=fields)
    assert response.status_code == 200, response.text
    return response.json()


def layer_meaning(client, fields):
    fields = as_drawn(fields)  # an answer in numbers refuses what has two readings
    shape, y = _answer(client, "shape", fields), _answer(client, "values", fields)["y"]
    rounded = np.round(np.array(y, float), 6) + 0.0
    digest = sha256(str(rounded.tolist()).encode()).hexdigest()[:12]
    return {name: shape[name] for name in _SHAPE} | {"y": digest}


def network_meaning(client, fields):
    """A text names every row. Of presets and code, the rows with a window are what counts."""
    answer = _answer(client, "network", fields)
    if "layers" in fields:
        rows = [[row[name] for name in ("name", *_ROW)] for row in answer["layers"]]
    else:
        windows = [row for row in answer["layers"] if re.search("conv|pool", row["op"])]
        rows = [[row[name] for name in _ROW] for row in windows]
    totals = {name: answer[name] for name in ("input", "in_channels", "parameters")}
    return totals | {"fits": answer["problem"] is None, "rows": rows}


def figure_meaning(client, fields):
    look = {name: fields[name] for name in _LOOK if name in fields}
    subject = {name: text for name, text in fields.items() if name not in _LOOK}
    subject = {name: text for name, text in subject.items() if name not in ("width", "caption")}
    is_network = subject.keys() & {"layers", "preset", "source"}
    return look | (network_meaning if is_network else layer_meaning)(client, subject)


def link_meaning(client, link):
    """A page's preview image names the figure that it shows."""
    page = client.get(link)
    assert page.status_code == 200
    image = unescape(re.search(r'property="og:image" content="([^"]*)"', page.text)[1])
    return figure_meaning(client, dict(parse_qsl(urlsplit(image).query)))


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def question_texts(client, link):
    """The words of each question, which begins at its anchor."""
    page = client.get(link, follow_redirects=True).text
    return [words(part.partition(">")[2]) for part in re.split(r'\bid="q\d+"', page)[1:]]


def marks(client, link):
    """The score, and what stands in each box."""
    page = client.get(link, follow_redirects=True).text
    boxes = re.findall(r'<input[^>]* name="(a[\d_]+)"[^>]* value="([^"]+)"', page)
    score = re.search(r"\d+ of \d+ right", words(page))[0]
    return {"score": score, "boxes": {name: unescape(text) for name, text in boxes}}
