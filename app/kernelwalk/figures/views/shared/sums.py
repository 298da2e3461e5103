"""The worked sum of one output."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from weakref import proxy

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.matrix import subscript, weight_symbol
from kernelwalk.core.values import quietly
from kernelwalk.figures.lettering import (
    INPUT,
    KERNEL,
    MUTED,
    OUTPUT,
    PLAIN,
    factor,
    format_term,
    is_short,
)
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.layer_index import LayerIndex

MOST_TERMS = 64
PLUS = f"{PLAIN} + "


class Sums:
    def __init__(self, index: LayerIndex, symbols: bool) -> None:
        # Weak references: in a cycle, the layer's arrays would outlive their request.
        self.index: LayerIndex = proxy(index)
        weak: Sums = proxy(self)  # type: ignore[assignment]
        self.symbols = symbols
        self.plan, self.tensors = index.plan, index.tensors
        self.x_name = naming.input_names(self.plan)
        self.y_name = naming.indexed("y", self.plan.y_shape)
        self._cell: Callable[[int], str] = cache(partial(Sums._padded_text, weak))
        self._filter: Callable[[int], list[str]] = cache(partial(Sums._filter_texts, weak))

    def x_text(self, flat: int) -> str:
        return self.x_name(flat) if self.symbols else format_term(self.tensors.x.item(flat))

    def w_text(self, flat: int) -> str:
        assert self.tensors.w is not None
        return weight_symbol(flat) if self.symbols else format_term(self.tensors.w.item(flat))

    def _padded_text(self, flat: int) -> str:
        """A cell as a term, or nothing where it takes no part."""
        source = self.index.source(flat)
        if source is not None:
            text = self.x_text(source)
            return INPUT + (text if self.plan.takes_max else factor(text))
        return f"{MUTED}0" if self.plan.op == "conv" else ""

    def _filter_texts(self, out_channel: int) -> list[str]:
        weights = self.index.weights(out_channel).ravel().tolist()
        return [f"·{KERNEL}{factor(self.w_text(flat))}" for flat in weights]

    @cached_property
    @quietly
    def _rounded(self) -> bool:
        arrays = (self.tensors.x, self.tensors.w, self.tensors.bias)
        return any(
            a is not None and ((a.round(4) != a).any() or abs(a).max() >= 1e9) for a in arrays
        )

    def equals(self, value: float, ink: str = OUTPUT) -> str:
        exact = not self._rounded and (is_short(value) or abs(value) == np.inf)
        return f"{PLAIN} {'=' if exact else '≈'} {ink}{format_term(value)}"

    @cached_property
    def _divisors(self) -> windows.Ints:
        return windows.divisors(self.plan)

    def divisor(self, output: int) -> int:
        return int(self._divisors.item(output % self.index.positions))

    def __call__(self, output: int) -> str:
        terms = self._products(output) if self.plan.weighted else self._pooled(output)
        result = "" if self.symbols else self.equals(self.tensors.y.item(output))
        return f"{OUTPUT}{self.y_name(output)}{PLAIN} = {terms}{result}"

    def _products(self, output: int) -> str:
        index = self.index
        out_channel = output // index.positions
        channels, taps = len(index.channels(out_channel)), index.taps
        if channels * taps > MOST_TERMS:
            text = self._in_brief(output, out_channel)
        else:
            cells = map(self._cell, index.padded_flats(output))
            terms = [x and x + w for x, w in zip(cells, self._filter(out_channel), strict=True)]
            if channels > 1 and taps > 1:
                sums = [
                    PLUS.join(filter(None, terms[n : n + taps])) for n in range(0, len(terms), taps)
                ]
                terms = [part and f"{PLAIN}({part}{PLAIN})" for part in sums]
            text = PLUS.join(filter(None, terms)) or f"{MUTED}0 (no input reaches it)"
        if self.tensors.bias is not None:
            bias = factor(format_term(self.tensors.bias.item(out_channel)))
            text += f"{PLUS}{KERNEL}{'b' + subscript(out_channel + 1) if self.symbols else bias}"
            text += "" if self.symbols else f"{MUTED} (bias)"
        return text

    @quietly
    def _in_brief(self, output: int, out_channel: int) -> str:
        """Too many products to write: one sum to each channel."""
        index = self.index
        assert self.tensors.w is not None
        weights = self.tensors.w.ravel()[index.weights(out_channel)]
        if self.symbols:
            return f"Σ {INPUT}x·{KERNEL}w{MUTED} ({weights.size:,} products)"
        sums = (index.patch(output).reshape(weights.shape) * weights).sum(axis=1).tolist()
        text = PLUS.join(factor(format_term(value)) for value in sums[:16])
        if len(sums) > 16:
            text += f" + … {len(sums) - 16:,} more"
        each = " per channel" if len(sums) > 1 else ""
        return f"{text}{MUTED} (a sum of {index.taps:,} products{each})"

    def _pooled(self, output: int) -> str:
        index = self.index
        if index.taps > MOST_TERMS:
            terms = [f"{INPUT}the cells in the window"]
            terms[0] = terms[0] if self.plan.takes_max else f"sum of {terms[0]}"
        else:
            terms = list(filter(None, map(self._cell, index.padded_flats(output))))
        if self.plan.takes_max:
            return f"max({f'{PLAIN}, '.join(terms) or f'{MUTED}no input'}{PLAIN})"
        return f"({PLUS.join(terms) or f'{MUTED}0'}{PLAIN}) ÷ {KERNEL}{self.divisor(output)}"
