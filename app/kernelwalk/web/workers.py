"""Heavy work runs off the event loop, behind a bounded queue."""

from collections.abc import Awaitable, Callable
from math import prod
from typing import Any, TypeVar, cast

from anyio import Lock, move_on_after, to_process, to_thread
from fastapi import HTTPException

from kernelwalk.core import limits, windows
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan

T = TypeVar("T")
_LIGHT_CELLS = 60_000


class Queue:
    """Runs one job at a time: more would only compete for the same cores, and add memory."""

    def __init__(self, runner: Callable[[Callable[[], Any]], Awaitable[Any]], places: int) -> None:
        self.places, self.waiting, self._runner, self._turn = places, 0, runner, Lock()

    async def run(self, work: Callable[[], T]) -> T:
        if self.waiting >= self.places:
            detail = [{"loc": [], "msg": "The server is busy. Try again shortly.", "type": "busy"}]
            raise HTTPException(503, detail, {"Retry-After": "2"})
        self.waiting += 1
        try:
            async with self._turn:
                return cast(T, await self._runner(work))
        finally:
            self.waiting -= 1


async def _in_process(work: Callable[[], T]) -> T:
    limit = limits.EXPORT_SECONDS
    with move_on_after(limit.most):
        return await to_process.run_sync(work, cancellable=True)
    advice = "Ask for a smaller figure, or make it with the command line."
    raise InputError((), f"This is past the limit of {limit.most} {limit.what}. {advice}")


LARGE = Queue(to_thread.run_sync, limits.QUEUED_REQUESTS.most)
"""A thread, for work of milliseconds that someone is waiting to see."""
EXPORTS = Queue(_in_process, limits.QUEUED_EXPORTS.most)
"""A process: seconds of drawing would take half the interpreter from everyone else."""


def is_light(plan: Plan) -> bool:
    """Whether a layer's numbers take less time than a hand-over to a thread would save."""
    cells = windows.window_cells(plan) + prod(plan.y_shape) + prod(plan.x_shape)
    padded = prod(
        axis.padded * (axis.stride if plan.transposed else 1) + axis.span for axis in plan.axes
    )
    tables = sum(axis.kernel * axis.output for axis in plan.axes)
    return cells + padded + tables + plan.multiply_adds // 4 <= _LIGHT_CELLS
