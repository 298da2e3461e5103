import json

import pytest

LAYER = {"input": "6x6", "kernel": "3", "stride": "2", "padding": "1"}
ROUTES = ["shape", "frames", "values", "gradients", "matrix", "matrix.csv", "code", "compare"]
ROUTES += [f"figure.{suffix}" for suffix in ("svg", "gif", "png", "pdf", "tex", "html")]


@pytest.mark.parametrize("route", ROUTES)
def test_get_and_post_agree(client, route):
    got = client.get(f"/api/v1/{route}", params=LAYER)
    posted = client.post(
        f"/api/v1/{route}", json={"input": [6, 6], "kernel": 3, "stride": 2, "padding": 1}
    )
    assert (got.status_code, posted.status_code) == (200, 200)
    assert got.content == posted.content


def test_shape(client):
    shape = client.get("/api/v1/shape?Input=6×6&kernel=3&stride=2&padding=1&groups=").json()
    assert (shape["output"], shape["padding"]) == ([3, 3], [[1, 1], [1, 1]])
    assert (shape["parameters"], shape["multiply_adds"]) == (9, 81)
    assert shape["derivation"][0]["filled"] == "o = ⌊(6 + 2·1 − 3) / 2⌋ + 1 = 3"
    assert "output padding 1" in " ".join(shape["notes"])


def test_the_last_frame_of_a_huge_input(client):
    total = 99_998**2
    page = client.get(f"/api/v1/frames?input=100000x100000&kernel=3&offset={total - 1}").json()
    last = [99_997, 99_998, 99_999]
    assert page["total"] == total
    assert page["frames"] == [{"index": total - 1, "position": [99_997] * 2, "taps": [last] * 2}]


def test_values_from_a_url_and_not_finite_as_null(client):
    assert client.get("/api/v1/values?x=1,2;3,4&w=1,0;0,2").json()["y"] == [[[9]]]
    response = client.get("/api/v1/values?op=max_pool&x=7&kernel=1&padding=1")
    assert json.loads(response.text, parse_constant=pytest.fail)["y"] == [[None, 7, None]]


def test_gradients(client):
    answer = client.post(
        "/api/v1/gradients", json={"x": [1, 2, 3], "w": [10, 1], "bias": 5, "dy": [1, 2]}
    ).json()
    assert (answer["dx"], answer["dw"], answer["dbias"]) == ([[10, 21, 2]], [[[5, 8]]], [3])


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("csv?", "0.5,-2,0\n0,0.5,-2\n"),
        ("py?", "C = np.array([\n    [0.5, -2, 0],\n    [0, 0.5, -2],\n])\n"),
        ("tex?symbols=true&", "w_{1} & w_{2} & 0 \\\\\n0 & w_{1} & w_{2}"),
    ],
)
def test_the_matrix_as_text(client, route, expected):
    assert expected in client.get(f"/api/v1/matrix.{route}input=3&w=0.5,-2").text


@pytest.mark.parametrize(
    ("query", "field", "message"),
    [
        ("input=5x5&kernel=9", "kernel", "nearest kernel that fits is 5"),
        ("input=5x5&kernel=3&strde=2", "strde", "Did you mean stride"),
        ("input=5x5&kernel=3&kernel=2", "kernel", "twice"),
        ("input=5x5&kernel=3&ceil_mode=true", "ceil_mode", "no use"),
    ],
)
def test_refusals_name_the_field(client, query, field, message):
    response = client.get(f"/api/v1/shape?{query}")
    (fault,) = response.json()["detail"]
    assert (response.status_code, fault["loc"]) == (422, ["query", field])
    assert message in fault["msg"]


@pytest.mark.parametrize("body", [b"", b"[1]", b"{", b'{"x": [NaN]}', b"\xff", b"[" * 100_000])
def test_a_body_that_is_no_object_is_refused(client, body):
    response = client.post("/api/v1/values", content=body)
    assert (response.status_code, response.json()["detail"][0]["loc"][0]) == (422, "body")


def test_every_documented_example_works(client):
    document = client.get("/openapi.json").json()
    tried = 0
    for path, operations in document["paths"].items():
        if "post" not in operations:
            continue
        assert operations["post"]["description"]
        query = {p["name"]: p["example"] for p in operations["get"]["parameters"] if "example" in p}
        assert client.get(path, params=query).status_code == 200, path
        examples = operations["post"]["requestBody"]["content"]["application/json"]["examples"]
        for name, example in examples.items():
            if not path.endswith(("gif", "pdf", "html")):
                assert client.post(path, json=example["value"]).status_code == 200, (path, name)
                tried += 1
    assert tried > 40
