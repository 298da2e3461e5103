"""Inputs drawn afresh, timing, and the lines of the report."""

import time
from collections.abc import Callable, Iterable
from random import Random
from statistics import median


def layer(rng: Random, smallest: int, largest: int) -> dict[str, str]:
    """A 2-D convolution whose sides lie between the two sizes."""
    height, width = rng.randint(smallest, largest), rng.randint(smallest, largest)
    kernel = rng.randint(2, min(4, smallest))
    fields = {"kernel": kernel, "stride": rng.choice((1, 1, 2)), "padding": rng.randint(0, 1)}
    return {"input": f"{height}x{width}"} | {name: str(value) for name, value in fields.items()}


def stack(rng: Random, depth: int) -> str:
    layers = (
        f"conv kernel={rng.choice((1, 3, 5))} padding=same out_channels=8" for _ in range(depth)
    )
    return "; ".join(layers)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def typical(jobs: Iterable[Callable[[], object]]) -> float:
    return median(map(seconds, jobs))


def show(work: str, taken: float, base: tuple[str, float] | None = None, most: float = 0) -> None:
    """`most` is the target: for the ratio to `base` if there is one, and else in seconds."""
    line, figure = f"  {work:<52}{taken * 1000:>10.2f} ms", taken
    if base:
        figure = taken / base[1]
        line += f"{figure:>9.3g}× {base[0]:<18}"
    if most:
        target = f"{most:.3g}×" if base else f"{most * 1000:g} ms"
        line += f"  target ≤ {target}: {'met' if figure <= most else 'MISSED'}"
    print(line.rstrip(), flush=True)
