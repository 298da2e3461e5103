"""Where a request's work is done: on the spot, in a thread, or in a process of its own."""

import asyncio
import math
import multiprocessing
import signal
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.service.decoding import Incoming
from kernelwalk.service.messages import Cost, Reply, failure, refusal
from kernelwalk.service.routes import Job

Work = Callable[[], Reply]
_SHORT_REQUEST, _LONG_REQUEST = 2048, 2 * 2**20
"""Bytes that can be parsed on the spot, and in a thread. The parser holds the interpreter."""
BUSY = failure(503, "busy", "The server is busy. Try again shortly.")._replace(
    headers={"retry-after": "2"}
)
_NOT_NOW = Reply(b"", status=204)
"""For work ahead of need. The page then asks for each state when it gets there."""
_LOAD_SECONDS, _SPARE_BELOW = 0.25, 0.3


def _work_until_closed(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    with suppress(EOFError, BrokenPipeError):
        while True:
            pipe.send(pipe.recv()())


class InProcess:
    """Seconds of work in a thread would take half the interpreter from everyone else.

    Windows' event loop for several workers cannot start a process, so multiprocessing does.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._child: tuple[BaseProcess, Connection] | None = None

    def _started(self) -> tuple[BaseProcess, Connection]:
        if self._child is None or not self._child[0].is_alive():
            spawn = multiprocessing.get_context("spawn")
            ours, theirs = spawn.Pipe()
            self._child = (
                spawn.Process(target=_work_until_closed, args=(theirs,), daemon=True),
                ours,
            )
            self._child[0].start()
            theirs.close()
        return self._child

    async def __call__(self, work: Work) -> Reply:
        async with self._turn:
            (process, pipe), self._child = self._started(), None
            try:
                async with asyncio.timeout(limits.EXPORT_SECONDS.most):
                    await asyncio.to_thread(pipe.send, work)
                    reply: Reply = await asyncio.to_thread(pipe.recv)
                self._child = process, pipe
            except TimeoutError:
                message = (
                    f"This is past the limit of {limits.EXPORT_SECONDS.most} "
                    f"{limits.EXPORT_SECONDS.what}. Ask for less, or use the command line."
                )
                return refusal(InputError((), message))
            except (EOFError, OSError):
                message = "The server lost the process that was working on this. Try again."
                return failure(503, "lost", message)._replace(headers=BUSY.headers)
            finally:
                if self._child is None:  # it overran, or nobody waits for it any more
                    process.kill()
            return reply


class InThread:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def __call__(self, work: Work) -> Reply:
        return await asyncio.wrap_future(self._thread.submit(work))


class InTurns:
    """One job to each turn of the event loop, as uvloop accepts only one connection in a turn.

    If a turn did the jobs of a whole class, a newcomer would wait many seconds to be let in.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._jobs = 0

    def take_this_turn(self) -> bool:
        """Whether a job can run at once: none has run in this turn, and none is waiting."""
        if self._jobs:
            return False
        self._jobs += 1
        asyncio.get_running_loop().call_soon(self._finish)
        return True

    def _finish(self) -> None:
        self._jobs -= 1

    async def __call__(self, work: Work) -> Reply:
        self._jobs += 1
        try:
            async with self._turn:
                await asyncio.sleep(0)
                return work()
        finally:
            self._finish()


class Queue:
    """One job at a time. Equal requests share a job, and one that nobody waits for is dropped."""

    def __init__(
        self, runner: Callable[[Work], Awaitable[Reply]], places: float, when_full: Reply = BUSY
    ) -> None:
        self._runner, self._places, self._when_full = runner, places, when_full
        self._jobs: dict[Hashable, asyncio.Future[Reply]] = {}
        self._waiting: Counter[Hashable] = Counter()
        self._taken = 0.0

    async def run(self, key: Hashable, work: Work, places: float = 1) -> Reply:
        if key not in self._jobs:
            if self._taken >= self._places:
                return self._when_full
            self._taken += places
            self._jobs[key] = asyncio.ensure_future(self._runner(work))
        self._waiting[key] += 1
        try:
            return await asyncio.shield(self._jobs[key])
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key]
                self._taken -= places
                self._jobs.pop(key).cancel()


class Scheduler:
    def __init__(self) -> None:
        self._turns = InTurns()
        self._queues: dict[Cost, Queue] = {
            "light": Queue(self._turns, math.inf),  # a job holds less than its connection does
            "large": Queue(InThread(), limits.QUEUED_REQUESTS.most),
            "ahead": Queue(InThread(), limits.QUEUED_SWEEPS.most, _NOT_NOW),
            "heavy": Queue(InProcess(), limits.QUEUED_EXPORTS.most),
        }
        self._sampled = time.monotonic(), time.thread_time()
        self._load = 0.0

    def _has_time_to_spare(self) -> bool:
        """Whether the event loop's thread has been idle for most of the last moment."""
        now, worked = time.monotonic(), time.thread_time()
        if now - self._sampled[0] > _LOAD_SECONDS:
            self._load = (worked - self._sampled[1]) / (now - self._sampled[0])
            self._sampled = now, worked
        return self._load < _SPARE_BELOW

    def reply(self, request: Incoming) -> Reply | Awaitable[Reply]:
        size = len(request.query) + len(request.body or b"")
        if size > _LONG_REQUEST:
            return self._queues["heavy"].run(request, request.reply)
        if size > _SHORT_REQUEST:
            return self._parsed_in_thread(request)
        job = request.job()
        if job.cost != "light":
            return self._queued(request, job)
        if self._turns.take_this_turn():
            return job.run()
        return self._queues["light"].run(request, job.run)

    async def _parsed_in_thread(self, request: Incoming) -> Reply:
        return await self._queued(request, await asyncio.to_thread(request.job))

    async def _queued(self, request: Incoming, job: Job) -> Reply:
        if job.cost == "ahead" and not self._has_time_to_spare():
            return _NOT_NOW
        if job.cost == "ahead":
            return await self._queues["ahead"].run(request, job.run)
        if job.cost != "heavy":
            # A whole class may wait here, and a short request holds next to no memory.
            short = request.body is None and len(request.query) <= _SHORT_REQUEST
            return await self._queues["large"].run(request, job.run, 1 / 16 if short else 1)
        if job.check and (checked := await self._queues["large"].run(request, job.check)).body:
            return checked
        # A job cannot be sent to a process, so there the request is parsed once more.
        return await self._queues["heavy"].run(request, request.reply)
