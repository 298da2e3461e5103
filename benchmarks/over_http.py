"""One request at a time, on one connection, with a client too thin to hide the server's time."""

import re
import socket
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import median
from subprocess import DEVNULL
from urllib.parse import urlencode, urlsplit

from benchmarks.measuring import layer, seconds, show, stack
from serving import running

Fields = dict[str, str]


def request_bytes(path: str, fields: Fields, cached: bool = False) -> bytes:
    headers = "host: x\r\naccept-encoding: gzip\r\n" + "cache-control: no-cache\r\n" * (not cached)
    return f"GET {path}?{urlencode(fields)} HTTP/1.1\r\n{headers}\r\n".encode()


def body_length(head: bytes) -> int:
    found = re.search(rb"content-length: (\d+)", head)
    return int(found[1]) if found else 0


def fetch(connection: socket.socket, request: bytes, status: bytes = b"200") -> None:
    connection.sendall(request)
    head, _, body = connection.recv(2**20).partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 " + status):
        raise RuntimeError((request, head, body))
    missing = body_length(head) - len(body)
    while missing:
        missing -= len(connection.recv(2**20))


def run(rng: Random) -> None:
    with (
        running(stderr=DEVNULL) as (url, _),
        socket.create_connection(("127.0.0.1", urlsplit(url).port or 0)) as connection,
    ):

        def timed(path: str, draw: Callable[[], Fields], count: int) -> float:
            requests = [request_bytes(path, draw()) for _ in range(count + 1)]
            return median([seconds(partial(fetch, connection, r)) for r in requests][1:])

        def beside_healthz(
            work: str, path: str, draw: Callable[[], Fields], count: int, most: float = 0
        ) -> None:
            show(work, timed(path, draw, count), ("/healthz", timed("/healthz", dict, 500)), most)

        small, large = partial(layer, rng, 4, 8), partial(layer, rng, 100, 128)
        past = request_bytes("/api/v1/figure.gif", large() | {"every": "1", "stride": "1"})
        refusing = seconds(partial(fetch, connection, past, b"422"))
        show("refusing an export past a limit, on a fresh server", refusing, most=0.05)
        show("/healthz", timed("/healthz", dict, 3000))
        beside_healthz("/shape, up to 8×8", "/api/v1/shape", small, 2000, 2.5)
        beside_healthz(
            "/shape, up to 100000×100000",
            "/api/v1/shape",
            partial(layer, rng, 1000, 100_000),
            2000,
            2.5,
        )
        update = "/pages/explorer/update"
        beside_healthz("an explorer update, up to 8×8", update, small, 600, 7)
        beside_healthz("an explorer update, up to 128×128", update, large, 60)
        beside_healthz("animated SVG, up to 8×8", "/api/v1/figure.svg", small, 400, 10)
        fullest = {"input": "8x8", "kernel": "3", "padding": "1"}
        beside_healthz("animated SVG, 8×8 in 64 steps", "/api/v1/figure.svg", fullest.copy, 100)
        still, larger = (
            timed(
                "/api/v1/figure.svg",
                {"input": f"{side}x{side}", "kernel": "3", "step": "7"}.copy,
                60,
            )
            for side in (22, 220)
        )
        show("still SVG, 220×220", larger, ("22×22", still), 10)
        few, many = (
            timed(
                "/api/v1/network",
                lambda depth=depth: {"input": "64x64", "layers": stack(rng, depth)},
                15,
            )
            for depth in (50, 500)
        )
        show("/network, 500 layers", many, ("50 layers", few), 12)
        for route in ("frames", "values", "gradients", "matrix", "code", "figure.png"):
            beside_healthz(f"/{route}, up to 8×8", f"/api/v1/{route}", small, 30)
            beside_healthz(f"/{route}, up to 128×128", f"/api/v1/{route}", large, 8)
        for route in ("figure.gif", "figure.pdf", "figure.tex", "figure.html"):
            beside_healthz(f"/{route}, up to 8×8", f"/api/v1/{route}", small, 8)
        beside_healthz(
            "/solve",
            "/api/v1/solve",
            lambda: {"input": str(n := rng.randint(4, 99)), "output": str(2 * n)},
            20,
        )
        beside_healthz("the explorer's page", "/", small, 50)
        beside_healthz("/network, ResNet-50", "/network", {"preset": "resnet50"}.copy, 8)
        beside_healthz("/practice", "/practice", lambda: {"seed": str(rng.randrange(9999))}, 20)
