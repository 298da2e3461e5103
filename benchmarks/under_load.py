"""A class at its sliders: 300 browsers on one worker, on loopback, while GIFs render.

Each browser asks what the explorer's script would: it opens a link, sweeps the slider that it is
about to drag, and asks for a state only if it does not hold that state yet. One update is under way
at a time, and of the moves made meanwhile only the last is asked for.
"""

import asyncio
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from random import Random
from statistics import quantiles
from subprocess import DEVNULL
from urllib.parse import parse_qsl, urlsplit

from benchmarks.measuring import layer, show
from benchmarks.over_http import Fields, body_length, request_bytes
from kernelwalk.service.explorer.examples import EXAMPLES
from kernelwalk.service.explorer.form import SIZES
from serving import running

BROWSERS, CHANGES_A_SECOND, SECONDS = 300, 2, 30
_SLIDERS = ("input", "kernel", "stride", "stride", "padding", "padding", "dilation")
_VIEWS = ("oblique", "flat", "patches", "matrix", "coverage", "backward")
_SWEEP, _ARRIVAL_SECONDS = 8, 5


def _changes(state: Fields, rng: Random) -> Iterator[tuple[str, str, list[str]]]:
    """Drags of two to five moves, and now and then another view: field, value, and all values."""
    while True:
        if rng.random() < 0.25:
            yield "view", rng.choice(_VIEWS), []
        field = rng.choice(_SLIDERS)
        least, most = SIZES[field][2:]
        rank = state["input"].count("x") + 1 if field == "input" else 1
        values = ["x".join([str(n)] * rank) for n in range(least, most + 1)]
        at = values.index(state[field]) if state.get(field) in values else 0
        direction = rng.choice((-1, 1))
        for _ in range(rng.randint(2, 5)):
            direction = direction if 0 <= at + direction < len(values) else -direction
            at += direction
            yield field, values[at], values


class _Class:
    def __init__(self, port: int) -> None:
        self.port, self.start = port, time.monotonic() + 1
        self.waits: dict[str, list[float]] = {}
        self.statuses: Counter[bytes] = Counter()
        self.changes = 0

    async def ask(self, idle: list, path: str, fields: Fields, due: float) -> bytes:
        """A wait counts from when the request was due, so a slow server cannot slow the load."""
        reused = bool(idle)
        reader, writer = (
            idle.pop() if idle else await asyncio.open_connection("127.0.0.1", self.port)
        )
        writer.write(request_bytes(path, dict(sorted(fields.items())), cached=True))
        try:
            head = await reader.readuntil(b"\r\n\r\n")
        except (ConnectionResetError, asyncio.IncompleteReadError):
            if not reused:
                raise
            return await self.ask(idle, path, fields, due)  # it was closed for being idle
        await reader.readexactly(body_length(head))
        idle.append((reader, writer))
        self.waits.setdefault(path, []).append(time.monotonic() - due)
        self.statuses[head[9:12]] += 1
        return head[9:12]

    async def browser(self, link: str, rng: Random) -> None:
        state, idle, held, sweeps = dict(parse_qsl(link)), [], set(), []
        due, dragging = self.start + rng.uniform(0, _ARRIVAL_SECONDS), None

        async def sweep(base: Fields, field: str, values: list[str], due: float) -> None:
            asked = base | {field: "", "slider": field, "values": "|".join(values)}
            if await self.ask(idle, "/pages/explorer/sweep", asked, due) == b"200":
                held.update(frozenset((base | {field: value}).items()) for value in values)

        await asyncio.sleep(due - time.monotonic())
        for path in ("/", "/static/explorer.js", "/static/site.css", "/static/explorer.css"):
            await self.ask(idle, path, state if path == "/" else {}, due)
        changes = list(islice(_changes(state, rng), SECONDS * CHANGES_A_SECOND))
        unshown: list[float] = []
        for number, (field, value, values) in enumerate(changes):
            if field != dragging:
                missing = [v for v in values if frozenset((state | {field: v}).items()) not in held]
                for n in range(0, len(missing), _SWEEP):
                    ahead = sweep(dict(state), field, missing[n : n + _SWEEP], time.monotonic())
                    sweeps.append(asyncio.create_task(ahead))
            dragging, due = field, due + 1 / CHANGES_A_SECOND
            await asyncio.sleep(due - time.monotonic())
            state[field] = value
            unshown.append(due)
            self.changes += 1
            if number + 1 < len(changes) and time.monotonic() > due + 1 / CHANGES_A_SECOND:
                continue
            if frozenset(state.items()) not in held:
                await self.ask(idle, "/pages/explorer/update", state, unshown[0])
            held.add(frozenset(state.items()))
            unshown.clear()
        await asyncio.gather(*sweeps)

    async def lecturer(self, rng: Random) -> None:
        idle: list = []
        for second in range(SECONDS):
            await asyncio.sleep(self.start + second - time.monotonic())
            fields = layer(rng, 4, 6) | {"width": "720"}
            await self.ask(idle, "/api/v1/figure.gif", fields, time.monotonic())


def _megabytes(pid: int) -> int:
    """Of the worker, and of the processes that it has started."""
    sizes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid), "--ppid", str(pid)])
    return sum(map(int, sizes.split())) // 1024


async def _load(port: int, pid: int, rng: Random) -> None:
    examples = [link for group in EXAMPLES.values() for link in group.values()]
    links = rng.sample(
        [link for link in examples if "input=" in link and "adaptive" not in link], 10
    )
    room = _Class(port)
    browsers = [room.browser(links[n % 10], Random(rng.random())) for n in range(BROWSERS)]
    everyone, memory = asyncio.gather(*browsers, room.lecturer(rng)), []
    for _ in range(5):
        await asyncio.sleep(SECONDS / 5)
        memory.append(_megabytes(pid))
    await everyone
    gifs = room.waits.pop("/api/v1/figure.gif")
    percentiles = quantiles([wait for waits in room.waits.values() for wait in waits], n=100)
    show("median wait", percentiles[49])
    show("p99", percentiles[98], most=0.25)
    for path, waits in room.waits.items():
        show(f"  p99 of {len(waits):,} × {path}", quantiles(waits, n=100)[98])
    errors = room.statuses.total() - room.statuses[b"200"] - room.statuses[b"204"]
    print(f"  {room.changes:,} changes, {len(gifs)} GIFs, {errors} errors")
    print(f"  sweeps that the server had no time for: {room.statuses[b'204']:,}")
    print(f"  resident MB over the run: {', '.join(map(str, memory))} (target: under 300)")


def run(rng: Random) -> None:
    with running(stderr=DEVNULL) as (url, process):
        asyncio.run(_load(urlsplit(url).port or 0, process.pid, rng))
