"""Heavy work runs off the event loop, behind a bounded queue."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import prod
from typing import TypeVar

from fastapi import HTTPException

from kernelwalk.core import limits, windows
from kernelwalk.core.plan import Plan

T = TypeVar("T")
_LIGHT_CELLS = 60_000


class Queue:
    """One thread: more would only fight the event loop for the interpreter, and add memory."""

    def __init__(self, name: str, places: int) -> None:
        self.places, self.waiting = places, 0
        self._thread = ThreadPoolExecutor(1, name)

    async def run(self, work: Callable[[], T]) -> T:
        if self.waiting >= self.places:
            detail = [{"loc": [], "msg": "The server is busy. Try again shortly.", "type": "busy"}]
            raise HTTPException(503, detail, {"Retry-After": "2"})
        self.waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            self.waiting -= 1


# Apart, so that someone's GIF does not hold up another's large layer.
LARGE = Queue("large", limits.QUEUED_REQUESTS.most)
EXPORTS = Queue("exports", limits.QUEUED_EXPORTS.most)


def is_light(plan: Plan) -> bool:
    """Whether a layer's numbers take less time than a hand-over to a thread would save."""
    cells = windows.window_cells(plan) + prod(plan.y_shape) + prod(plan.x_shape)
    padded = prod(
        axis.padded * (axis.stride if plan.transposed else 1) + axis.span for axis in plan.axes
    )
    return cells + padded + plan.multiply_adds // 4 <= _LIGHT_CELLS
