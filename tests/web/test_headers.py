"""Caching, CORS, framing and path prefixes."""

import io
import re

import httpx
import pytest
from PIL import Image

from serving import running

SHAPE = "/api/v1/shape?input=5x5&kernel=3"


@pytest.mark.parametrize("path", [SHAPE, "/", "/embed?input=5&kernel=3", "/static/player.js"])
def test_a_known_etag_gets_304(client, path):
    tag = client.get(path).headers["etag"]
    again = client.get(path, headers={"if-none-match": tag})
    assert (again.status_code, again.content, again.headers["etag"]) == (304, b"", tag)
    assert again.headers["vary"] == "Accept-Encoding"
    assert client.get(f"{SHAPE}&stride=2", headers={"if-none-match": tag}).status_code == 200


def test_an_old_player_never_meets_new_data(client):
    player = client.get("/static/player.js")
    assert player.headers["cache-control"] == "no-cache"
    build = re.search(r"v=([0-9a-f]{12})", player.text)[1]
    scene = "/pages/element/update?input=5&kernel=3&v="
    assert "immutable" in client.get(scene + build).headers["cache-control"]
    outdated = client.get(scene + "0" * 12)
    assert (outdated.status_code, outdated.headers["cache-control"]) == (409, "no-store")


def test_errors_are_not_cached_and_figures_are_compressed(client):
    assert client.get(f"{SHAPE}&stride=0").headers["cache-control"] == "no-store"
    figure = client.get("/api/v1/figure.svg?input=5x5&kernel=3")
    assert figure.headers["content-encoding"] == "gzip"
    assert "max-age" in figure.headers["cache-control"]


def test_head(client):
    response = client.head(SHAPE)
    assert (response.status_code, response.content) == (200, b"")


def test_cors_is_open_without_credentials(client):
    asking = {"origin": "https://course.example", "access-control-request-method": "POST"}
    for response in (client.get(SHAPE), client.options("/api/v1/shape", headers=asking)):
        assert response.headers["access-control-allow-origin"] == "*"
        assert "access-control-allow-credentials" not in response.headers


@pytest.mark.parametrize(
    ("path", "framed"),
    [("/", False), ("/docs", False), ("/network", False), ("/guide", False), ("/embed", True)],
)
def test_only_embeds_can_be_framed(client, path, framed):
    policy = client.get(path).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert ("frame-ancestors 'none'" not in policy) == framed


@pytest.mark.parametrize("path", ["/", "/embed", "/pages/explorer/update"])
@pytest.mark.parametrize("field", ["kernel", "x", "view", "op", "theme", "want", "adjust", "speed"])
def test_user_text_stays_text(client, path, field):
    response = client.get(path, params={"input": "5x5", field: "\"'></script><img src=x>"})
    markup = (
        "".join(response.json()["regions"].values())
        if path == "/pages/explorer/update"
        else response.text
    )
    assert response.status_code == 200
    assert "<img src=x" not in markup


def test_oembed_is_discovered_under_a_path_prefix():
    with running("--root-path", "/kw") as (url, _), httpx.Client(trust_env=False) as client:
        page = client.get(f"{url}/?input=4x4&kernel=2&utm_source=mail").text
        found = re.search(r'json\+oembed" href="([^"]+)"', page)[1]
        image = re.search(r'og:image" content="([^"]+)"', page)[1].replace("&amp;", "&")
        assert found.startswith(f"{url}/kw/oembed?")
        embed = client.get(found.replace("/kw/", "/", 1) + "&maxwidth=500").json()
        assert f'src="{url}/kw/embed?input=4x4&amp;kernel=2"' in embed["html"]
        assert embed["width"] == 500
        for picture in (image, embed["thumbnail_url"]):
            assert (
                client.get(picture.replace("/kw/", "/", 1)).headers["content-type"] == "image/png"
            )
        assert client.get(f"{url}/oembed?url=https://elsewhere.example/").status_code == 404


def test_oembed_knows_each_page_and_keeps_to_the_height(client, server):
    def asked(path, **more):
        return client.get("/oembed", params={"url": server + path, **more})

    assert asked("/network").json()["title"].startswith("Network as blocks")
    assert [asked(path).status_code for path in ("/guide/", "/guide", "/practice")] == [404] * 3
    low = asked("/?input=5x5&kernel=3", maxheight=150).json()
    with Image.open(io.BytesIO(client.get(low["thumbnail_url"]).content)) as picture:
        assert picture.size == (low["thumbnail_width"], low["thumbnail_height"])
    assert max(low["height"], low["thumbnail_height"]) <= 150
