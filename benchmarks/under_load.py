"""A class at its sliders: 300 connections on one worker, on loopback, while GIFs render."""

import asyncio
import subprocess
import time
from collections import Counter
from random import Random
from statistics import quantiles
from subprocess import DEVNULL
from urllib.parse import urlsplit

from benchmarks.measuring import layer, show
from benchmarks.over_http import Fields, body_length, request_bytes
from serving import running

CONNECTIONS, RATE, SECONDS = 300, 500, 30
_VIEWS = ["oblique"] * 5 + ["flat", "flat", "patches", "matrix", "coverage", "backward"]


def _request(rng: Random) -> tuple[str, Fields]:
    """Half are slider moves, a quarter the player's next page, and the rest API calls and files."""
    fields = layer(rng, 4, 10) if rng.random() < 0.95 else layer(rng, 11, 64)
    view, kind = {"view": rng.choice(_VIEWS)}, rng.random()
    if kind < 0.5:
        return "/update", fields | view
    if kind < 0.75:
        return "/api/v1/scene", fields | view | {"page": "0"}
    if kind < 0.9:
        return "/api/v1/shape", fields
    return ("/", fields) if kind < 0.92 else ("/static/player.js", {})


async def _client(
    port: int,
    plan: list[tuple[float, bytes]],
    waits: list[float],
    statuses: Counter[bytes],
    end: float,
) -> None:
    """A wait counts from when the request was due, so a slow server cannot slow the load."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for due, request in plan:
        await asyncio.sleep(due - time.monotonic())
        if time.monotonic() > end:
            break
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(body_length(head))
        waits.append(time.monotonic() - due)
        statuses[head[9:12]] += 1
    writer.close()


def _megabytes(pid: int) -> int:
    """Of the worker, and of the process that it renders exports in."""
    sizes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid), "--ppid", str(pid)])
    return sum(map(int, sizes.split())) // 1024


async def _load(port: int, pid: int, rng: Random, cached: bool) -> None:
    requests = [request_bytes(*_request(rng), cached) for _ in range(RATE * SECONDS)]
    start = time.monotonic() + 1
    timetable = [(start + n / RATE, request) for n, request in enumerate(requests)]
    exports = [
        (start + n, request_bytes("/api/v1/figure.gif", layer(rng, 4, 6) | {"width": "720"}))
        for n in range(SECONDS)
    ]
    waits: list[float] = []
    gifs: list[float] = []
    statuses: Counter[bytes] = Counter()
    end = start + SECONDS + 10
    clients = asyncio.gather(
        *(
            _client(port, timetable[n::CONNECTIONS], waits, statuses, end)
            for n in range(CONNECTIONS)
        ),
        _client(port, exports, gifs, statuses, end),
    )
    memory = []
    for _ in range(5):
        await asyncio.sleep(SECONDS / 5)
        memory.append(_megabytes(pid))
    await clients
    percentiles = quantiles(waits, n=100)
    show(f"median at {RATE} requests/s", percentiles[49])
    show(f"p99 at {RATE} requests/s", percentiles[98], most=0.25)
    errors = statuses.total() - statuses[b"200"]
    print(f"  {len(waits):,} of {len(requests):,} requests and {len(gifs)} GIFs; {errors} errors")
    print(f"  resident MB over the run: {', '.join(map(str, memory))} (target: under 300, flat)")


def run(rng: Random) -> None:
    for cached in (False, True):
        print("  with the worker's cache, empty at first:" if cached else "  uncached:")
        with running(stderr=DEVNULL) as (url, process):
            asyncio.run(_load(urlsplit(url).port or 0, process.pid, rng, cached))
