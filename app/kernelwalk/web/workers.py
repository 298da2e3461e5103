"""Heavy work runs off the event loop, behind a bounded queue."""

from collections.abc import Awaitable, Callable
from functools import partial
from math import prod
from typing import Any, TypeVar, cast

from anyio import CapacityLimiter, to_process, to_thread
from fastapi import HTTPException

from kernelwalk.core import limits, windows
from kernelwalk.core.plan import Plan

T = TypeVar("T")
_LIGHT_CELLS = 60_000


class Queue:
    """Runs one job at a time: more would only compete for the same cores, and add memory."""

    def __init__(self, runner: Callable[[Callable[[], Any]], Awaitable[Any]], places: int) -> None:
        self.places, self.waiting, self._runner = places, 0, runner

    async def run(self, work: Callable[[], T]) -> T:
        if self.waiting >= self.places:
            detail = [{"loc": [], "msg": "The server is busy. Try again shortly.", "type": "busy"}]
            raise HTTPException(503, detail, {"Retry-After": "2"})
        self.waiting += 1
        try:
            return cast(T, await self._runner(work))
        finally:
            self.waiting -= 1


LARGE = Queue(partial(to_thread.run_sync, limiter=CapacityLimiter(1)), limits.QUEUED_REQUESTS.most)
"""A thread, for work of milliseconds that someone is waiting to see."""
EXPORTS = Queue(
    partial(to_process.run_sync, limiter=CapacityLimiter(1)), limits.QUEUED_EXPORTS.most
)
"""A process: seconds of drawing would take half the interpreter from everyone else."""


def is_light(plan: Plan) -> bool:
    """Whether a layer's numbers take less time than a hand-over to a thread would save."""
    cells = windows.window_cells(plan) + prod(plan.y_shape) + prod(plan.x_shape)
    padded = prod(
        axis.padded * (axis.stride if plan.transposed else 1) + axis.span for axis in plan.axes
    )
    return cells + padded + plan.multiply_adds // 4 <= _LIGHT_CELLS
