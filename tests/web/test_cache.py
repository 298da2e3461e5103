"""Answers that a worker keeps."""

import asyncio

import httpx
import pytest
from starlette.responses import Response

from kernelwalk.web.cache import ResponseCache


def was_kept(response):
    return "cache-status" in response.headers


@pytest.mark.parametrize("path", ["/", "/pages/explorer/update", "/embed", "/api/v1/figure.gif"])
def test_a_kept_answer_is_the_fresh_one(client, path):
    url = f"{path}?input=3x7&kernel=2x3&stride=1x3"
    first, again = client.get(url), client.get(url)
    fresh = client.get(url, headers={"cache-control": "no-cache"})
    assert [was_kept(r) for r in (first, again, fresh)] == [False, True, False]
    assert again.content == fresh.content
    differing = set(again.headers.items()) ^ set(fresh.headers.items())
    assert {name for name, _ in differing} - {"date"} == {"cache-status"}


def test_hosts_and_encodings_do_not_share_answers(client):
    url = "/?input=7x3&kernel=3x2"
    assert "//one.example/" in client.get(url, headers={"host": "one.example"}).text
    assert "one.example" not in client.get(url).text
    plain = client.get(url, headers={"accept-encoding": "identity"})
    assert "content-encoding" not in plain.headers


def test_posts_errors_and_new_practice_sets_are_not_kept(client):
    outputs = [client.post("/api/v1/shape", json={"input": 9, "kernel": k}).text for k in (2, 3)]
    assert outputs[0] != outputs[1]
    assert [client.get("/api/v1/shape?input=0").status_code for _ in range(2)] == [422, 422]
    assert len({client.get("/practice?set=new", follow_redirects=True).url for _ in range(4)}) > 1


def test_the_oldest_answers_make_room_and_a_large_one_is_not_kept():
    async def sized(scope, receive, send):
        await Response(bytes(int(scope["query_string"])))(scope, receive, send)

    async def kept(*sizes):
        transport = httpx.ASGITransport(ResponseCache(sized, room=1_000_000))
        async with httpx.AsyncClient(transport=transport) as client:
            return [was_kept(await client.get(f"http://app/?{size}")) for size in sizes]

    assert asyncio.run(kept(*range(50_000, 50_021), 50_020, 50_000))[-2:] == [True, False]
    assert asyncio.run(kept(10, 900_000, 900_000, 10)) == [False, False, False, True]
