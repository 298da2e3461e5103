"""The worked sum of one output."""

from functools import cached_property

import numpy as np

from kernelwalk.core import windows
from kernelwalk.core.matrix import subscript, weight_symbol
from kernelwalk.core.values import quietly
from kernelwalk.figures import lettering
from kernelwalk.figures.lettering import INPUT, KERNEL, MUTED, OUTPUT, PLAIN, factor, format_term
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.layer_index import LayerIndex

MOST_TERMS = 64
PLUS = f"{PLAIN} + "


class Sums:
    def __init__(self, index: LayerIndex, symbols: bool) -> None:
        self.index, self.symbols = index, symbols
        self.plan, self.tensors = index.plan, index.tensors
        self.x_name = naming.input_names(self.plan)
        self.y_name = naming.indexed("y", self.plan.y_shape)
        self._cells: dict[int, str] = {}
        self._filters: dict[int, list[str]] = {}

    def named(self, name: str, value: float) -> str:
        return name if self.symbols else f"{name} = {format_term(value)}"

    def padded_name(self, flat: int) -> str:
        source = self.index.source(flat)
        return "0" if source is None else self.x_name(source)

    def x_text(self, flat: int) -> str:
        return self.x_name(flat) if self.symbols else format_term(self.tensors.x.item(flat))

    def _terms(self, output: int) -> list[str]:
        """The cells of an output's window. Most are written again in the next one."""
        flats = self.index.padded_flats(output)
        self._cells |= {flat: self._padded_text(flat) for flat in flats if flat not in self._cells}
        return [self._cells[flat] for flat in flats]

    def _factors(self, out_channel: int, w: windows.Floats) -> list[str]:
        if out_channel not in self._filters:
            flats = self.index.weights(out_channel, self.plan.windows_flip).ravel().tolist()
            names = (weight_symbol(n) if self.symbols else format_term(w.item(n)) for n in flats)
            self._filters[out_channel] = [f"·{KERNEL}{factor(name)}" for name in names]
        return self._filters[out_channel]

    def _padded_text(self, flat: int) -> str:
        """A cell as a term, or nothing where it takes no part."""
        source = self.index.source(flat)
        if source is not None:
            text = self.x_text(source)
            return INPUT + (text if self.plan.takes_max else factor(text))
        return f"{MUTED}0" if self.plan.op == "conv" else ""

    @cached_property
    @quietly
    def _rounded(self) -> bool:
        arrays = (self.tensors.x, self.tensors.w, self.tensors.bias)
        return any(
            a is not None and ((a.round(4) != a).any() or abs(a).max() >= 1e9) for a in arrays
        )

    def equals(self, value: float, ink: str = OUTPUT) -> str:
        exact = not self._rounded and (lettering.is_short(value) or abs(value) == np.inf)
        return f"{PLAIN} {'=' if exact else '≈'} {ink}{format_term(value)}"

    @cached_property
    def _divisors(self) -> windows.Ints:
        return windows.divisors(self.plan)

    def divisor(self, output: int) -> int:
        return int(self._divisors.item(output % self.index.positions))

    def __call__(self, output: int) -> str:
        w = self.tensors.w
        terms = self._pooled(output) if w is None else self._products(output, w)
        result = "" if self.symbols else self.equals(self.tensors.y.item(output))
        return f"{OUTPUT}{self.y_name(output)}{PLAIN} = {terms}{result}"

    def _products(self, output: int, w: windows.Floats) -> str:
        out_channel = output // self.index.positions
        channels, taps = len(self.plan.channels_read_by(out_channel)), self.index.taps
        if channels * taps > MOST_TERMS:
            text = self._in_brief(
                output, w.ravel()[self.index.weights(out_channel, self.plan.windows_flip)]
            )
        else:
            pairs = zip(self._terms(output), self._factors(out_channel, w), strict=True)
            terms = [x and x + weight for x, weight in pairs]
            if channels > 1 and taps > 1:
                runs = (terms[n : n + taps] for n in range(0, len(terms), taps))
                sums = (PLUS.join(filter(None, run)) for run in runs)
                terms = [part and f"{PLAIN}({part}{PLAIN})" for part in sums]
            text = PLUS.join(filter(None, terms)) or f"{MUTED}0 (no input reaches it)"
        if self.tensors.bias is not None:
            bias = factor(format_term(self.tensors.bias.item(out_channel)))
            text += f"{PLUS}{KERNEL}{'b' + subscript(out_channel + 1) if self.symbols else bias}"
            text += "" if self.symbols else f"{MUTED} (bias)"
        return text

    @quietly
    def _in_brief(self, output: int, weights: windows.Floats) -> str:
        """Too many products to write: one sum to each channel."""
        index = self.index
        if self.symbols:
            return f"Σ {INPUT}x·{KERNEL}w{MUTED} ({weights.size:,} products)"
        sums = np.vecdot(index.patch(index.window(output)).reshape(weights.shape), weights).tolist()
        text = PLUS.join(factor(format_term(value)) for value in sums[:16])
        if len(sums) > 16:
            text += f" + … {len(sums) - 16:,} more"
        each = " per channel" if len(sums) > 1 else ""
        return f"{text}{MUTED} (a sum of {index.taps:,} products{each})"

    def _pooled(self, output: int) -> str:
        if self.index.taps > MOST_TERMS:
            terms = [f"{'' if self.plan.takes_max else 'sum of '}{INPUT}the cells in the window"]
        else:
            terms = list(filter(None, self._terms(output)))
        if self.plan.takes_max:
            return f"max({f'{PLAIN}, '.join(terms) or f'{MUTED}no input'}{PLAIN})"
        return f"({PLUS.join(terms) or f'{MUTED}0'}{PLAIN}) ÷ {KERNEL}{self.divisor(output)}"
