"""The worked sum of one output."""

from functools import lru_cache
from itertools import repeat

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.notes import counted
from kernelwalk.core.values import quietly, without_noise
from kernelwalk.figures.lettering import INPUT, KERNEL, MUTED, OUTPUT, PLAIN, factor, format_term
from kernelwalk.figures.rounding import Total, total
from kernelwalk.figures.views.shared.layer_index import LayerIndex
from kernelwalk.figures.views.shared.naming import Names

MOST_TERMS = 64
PLUS = f"{PLAIN} + "
_MOST_PARTIALS = 8


def equals(result: Total, ink: str = OUTPUT) -> str:
    return f"{PLAIN} {result.sign} {ink}{result.text}"


@lru_cache(maxsize=1024)
def _factor(value: float, digits: int | None) -> str:
    return factor(format_term(value, digits))


class Sums:
    def __init__(self, index: LayerIndex, names: Names, symbols: bool) -> None:
        self.index, self.names, self.symbols = index, names, symbols
        self.plan, self.numbers = index.plan, index.numbers
        self._filters: dict[int, tuple[windows.Ints, windows.Floats]] = {}

    def named(self, name: str, value: float) -> str:
        total_ = total([[value]])
        return name if self.symbols else f"{name} {total_.sign} {total_.text}"

    def padded_name(self, flat: int) -> str:
        source = self.index.source(flat)
        return "0" if source is None else self.names.x(source)

    def filter(self, out_channel: int) -> tuple[windows.Ints, windows.Floats]:
        """Its flat indices in w and its weights, as a window meets them: [channel, tap]."""
        if out_channel not in self._filters:
            assert self.numbers.w is not None
            flats = self.numbers.weight_flats(out_channel, self.plan.windows_flip)
            self._filters[out_channel] = flats, self.numbers.w.take(flats)
        return self._filters[out_channel]

    def divisor(self, output: int) -> int:
        position = windows.unravel(output % self.index.positions, self.plan.output)
        return int(windows.divisors(self.plan, [np.array([n]) for n in position]).item())

    @quietly
    def partials(self, output: int) -> list[float]:
        """What each channel in an output's window adds to it."""
        weights = self.filter(output // self.index.positions)[1]
        products = self.index.patch(self.index.window(output)).reshape(weights.shape) * weights
        return list(without_noise(products.sum(axis=1), abs(products).sum(axis=1)).tolist())

    def total_of(self, partials: list[float], output: int) -> Total:
        return total([*([partial] for partial in partials), *self._bias(output)])

    def __call__(self, output: int, by_channel: bool = False) -> str:
        """With `by_channel`, or past a length, a filter gives one partial sum for each channel."""
        channels, taps = len(self.index.window(output)[0]), self.index.taps
        if not self.plan.weighted:
            work, result = self._pooled(output) if taps <= MOST_TERMS else self._large_pool(output)
        elif channels * taps > MOST_TERMS or (
            by_channel and (min(channels, taps) > 1 or channels > _MOST_PARTIALS)
        ):
            work, result = self._by_channel(output)
        else:
            work, result = self._products(output)
        text = f"{OUTPUT}{self.names.y(output)}{PLAIN} = {work}"
        return text if self.symbols else text + equals(result)

    def _window(self, output: int) -> tuple[list[int | None], list[float]]:
        """The input in each cell of a window, and its value."""
        window = self.index.window(output)
        return self.index.sources_in(window), self.index.patch(window).ravel().tolist()

    def _input(self, source: int, value: float, digits: int | None) -> str:
        return self.names.x(source) if self.symbols else format_term(value, digits)

    def _bias(self, output: int) -> list[list[float]]:
        bias = self.numbers.bias
        return [[bias.item(output // self.index.positions)]] if bias else []

    def _plus_bias(self, output: int, digits: int | None) -> str:
        if not self.numbers.bias:
            return ""
        if self.symbols:
            return f"{PLUS}{KERNEL}{self.names.bias(output // self.index.positions)}"
        return f"{PLUS}{KERNEL}{_factor(self._bias(output)[0][0], digits)}{MUTED} (bias)"

    def _products(self, output: int) -> tuple[str, Total]:
        (sources, values), taps = self._window(output), self.index.taps
        table, factors = self.filter(output // self.index.positions)
        weights = factors.ravel().tolist()
        result = total([*zip(values, weights, strict=True), *self._bias(output)])
        if self.symbols:
            xs = ["" if source is None else self.names.x(source) for source in sources]
            ws = list(map(self.names.w, table.ravel().tolist()))
        else:
            digits = repeat(result.digits)
            xs, ws = list(map(_factor, values, digits)), list(map(_factor, weights, digits))
        terms = [
            f"{INPUT}{x}·{KERNEL}{w}"
            if source is not None
            # The zeros of a transposed layer are no part of it.
            else ("" if self.plan.transposed else f"{MUTED}0·{KERNEL}{w}")
            for source, x, w in zip(sources, xs, ws, strict=True)
        ]
        if len(terms) > taps > 1:
            sums = (
                PLUS.join(filter(None, terms[n : n + taps])) for n in range(0, len(terms), taps)
            )
            terms = [part and f"{PLAIN}({part}{PLAIN})" for part in sums]
        text = PLUS.join(filter(None, terms)) or f"{MUTED}0 (no input reaches it)"
        return text + self._plus_bias(output, result.digits), result

    def _by_channel(self, output: int) -> tuple[str, Total]:
        partials, taps = self.partials(output), self.index.taps
        remark = (
            f"a sum of {counted(taps, 'product')}" if len(partials) == 1 else "a sum per channel"
        )
        count = len(partials) * taps
        if len(partials) > _MOST_PARTIALS:
            rest = partials[4:]
            partials = [*partials[:4], float(without_noise(np.sum(rest), np.abs(rest).sum()))]
            remark = f"four channels, then the other {len(rest):,}"
        result = self.total_of(partials, output)
        text = PLUS.join(INPUT + _factor(partial, result.digits) for partial in partials)
        if self.symbols:
            text, remark = f"Σ {INPUT}x·{KERNEL}w", f"a sum of {counted(count, 'product')}"
        elif len(partials) == 1 and not self.numbers.bias:
            return MUTED + remark, result
        return f"{text}{MUTED} ({remark}){self._plus_bias(output, result.digits)}", result

    def _pooled(self, output: int) -> tuple[str, Total]:
        cells = [
            (n, value) for n, value in zip(*self._window(output), strict=True) if n is not None
        ]
        if self.plan.takes_max:
            result = total([[max((value for _, value in cells), default=-np.inf)]])
            terms = [INPUT + self._input(*cell, result.digits) for cell in cells]
            return f"max({f'{PLAIN}, '.join(terms) or f'{MUTED}no input'}{PLAIN})", result
        result = total([[value] for _, value in cells], divisor := self.divisor(output))
        terms = [INPUT + factor(self._input(*cell, result.digits)) for cell in cells]
        return f"({PLUS.join(terms) or f'{MUTED}0'}{PLAIN}) ÷ {KERNEL}{divisor}", result

    @quietly
    def _large_pool(self, output: int) -> tuple[str, Total]:
        patch = self.index.patch(self.index.window(output))
        if self.plan.takes_max:
            return f"max({INPUT}the cells in the window{PLAIN})", total([[patch.max().item()]])
        added, divisor = float(without_noise(patch.sum(), abs(patch).sum())), self.divisor(output)
        result = total([[added]], divisor)
        text = "Σ x" if self.symbols else _factor(added, result.digits)
        return f"{INPUT}{text}{MUTED} (the sum of the window){PLAIN} ÷ {KERNEL}{divisor}", result
