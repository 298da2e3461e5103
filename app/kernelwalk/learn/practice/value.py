"""Compute one output value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np

from kernelwalk.core.plan import Plan
from kernelwalk.core.values import Tensors
from kernelwalk.learn.practice.display import (
    Fact,
    Illustration,
    Ink,
    NumberGrid,
    WorkedStep,
    signed,
)
from kernelwalk.learn.practice.layers import direct_axis, figure_fields
from kernelwalk.learn.practice.question import Difficulty, Slip
from kernelwalk.learn.practice.reading import Answer, read_number
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.learn.practice.window import Cells, WindowQuestion, flat_index, in_rows
from kernelwalk.spec.arrays import array_text

Channels = tuple[tuple[int, ...], ...]

# Input, kernel, stride, padding and dilation, and then the channels.
_LAYERS: dict[Difficulty, list[tuple[tuple[int, int, int, int, int], int]]] = {
    "easy": [((3, 2, 1, 0, 1), 1), ((4, 2, 1, 0, 1), 1)],
    "medium": [
        ((5, 3, 2, 0, 1), 1),
        ((4, 3, 1, 1, 1), 1),
        ((5, 3, 2, 1, 1), 1),
        ((6, 2, 2, 0, 1), 1),
    ],
    "hard": [
        ((5, 3, 1, 1, 2), 1),
        ((6, 2, 2, 1, 3), 1),
        ((5, 2, 2, 1, 2), 1),
        ((4, 2, 2, 1, 1), 2),
        ((4, 2, 2, 0, 1), 2),
    ],
}


def _factor(number: int) -> str:
    return f"({signed(number)})" if number < 0 else str(number)


@dataclass(frozen=True)
class ValueQuestion(WindowQuestion):
    x: Channels
    w: Channels
    bias: int

    topic = "value"
    title = "One output value"
    telling = frozenset(
        {"flipped", "no_stride", "no_padding", "no_dilation", "transposed", "one_channel", "signs"}
    )

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        sizes, channels = rng.pick(_LAYERS[difficulty])
        axis = direct_axis(*sizes)
        position = rng.several(range(axis.output), 2)
        if position[0] == position[1]:  # swapping row and column would go unnoticed
            return None
        weights = (0, 1, 2, 3) if difficulty == "easy" else (-2, -1, 0, 1, 2, 3)
        x = tuple(rng.several(range(6), axis.input**2) for _ in range(channels))
        w = tuple(rng.several(weights, axis.kernel**2) for _ in range(channels))
        if any(3 * kernel.count(0) > len(kernel) for kernel in w):
            return None
        bias = rng.pick((-3, -2, -1, 1, 2, 3)) if difficulty == "hard" else 0
        plan = Plan("conv", (axis, axis), in_channels=channels, has_bias=bool(bias))
        return cls(plan, position, x, w, bias)

    @property
    def prompt(self) -> str:
        return (
            f"Compute {self.name}, {self.place} of this convolution. Rows and columns start at 1."
        )

    @property
    def facts(self) -> list[Fact]:
        return [*super().facts, Fact("bias", signed(self.bias))] if self.bias else super().facts

    @property
    def tables(self) -> list[NumberGrid]:
        tables = []
        for channel, (x, w) in enumerate(zip(self.x, self.w, strict=True), 1):
            which = f", channel {channel}" if len(self.x) > 1 else ""
            tables += [
                NumberGrid(
                    f"Input{which}", in_rows([*map(signed, x)], self.plan.input[1]), "input"
                ),
                NumberGrid(
                    f"Kernel{which}", in_rows([*map(signed, w)], self.plan.kernel[1]), "kernel"
                ),
            ]
        return tables

    @property
    def boxes(self) -> list[str]:
        return [self.name]

    @property
    def hint(self) -> str:
        return "a whole number"

    def _tensors(self) -> Tensors:
        x = np.array(self.x, float).reshape(self.plan.x_shape)
        w = np.array(self.w, float).reshape(self.plan.w_shape)
        return Tensors(self.plan, x, w, np.array([self.bias], float))

    def solve(self) -> Answer:
        return (int(self._tensors().y.item(self.index)),)

    def read(self, typed: Sequence[str]) -> Answer:
        return read_number(typed[0])

    def _pairs(self, cells: Cells) -> list[list[tuple[int, int]]]:
        """For each channel, the input and the weight of each product."""
        flats = [flat_index(cell, self.plan.input) for cell in cells]
        return [
            [(0 if at is None else x[at], weight) for at, weight in zip(flats, w, strict=True)]
            for x, w in zip(self.x, self.w, strict=True)
        ]

    def _sums(self, cells: Cells) -> list[int]:
        return [sum(map(prod, channel)) for channel in self._pairs(cells)]

    def possible_slips(self) -> Iterator[Slip]:
        for name, cells, title, why in self.misplacements():
            yield Slip(name, (sum(self._sums(cells)) + self.bias,), title, why)
        sums = self._sums(self.cells())
        pairs = [pair for channel in self._pairs(self.cells()) for pair in channel]
        if self.bias:
            why = "The bias is added once, after the products."
            yield Slip("no_bias", (sum(sums),), "Left out the bias", why)
        if len(sums) > 1:
            yield Slip(
                "one_channel",
                (sums[0] + self.bias,),
                "Used the first channel only",
                "Each channel meets its own slice of the kernel, and their sums add up.",
            )
            yield Slip(
                "bias_twice",
                (sum(sums) + len(sums) * self.bias,),
                "Added the bias for each channel",
                "A filter has one bias, however many channels it reads.",
            )
        if any(weight < 0 for _, weight in pairs):
            yield Slip(
                "signs",
                (sum(cell * abs(weight) for cell, weight in pairs) + self.bias,),
                "Dropped the minus signs",
                "A negative weight takes its product away from the sum.",
            )
        yield Slip(
            "no_weights",
            (sum(cell for cell, _ in pairs) + self.bias,),
            "Added the window without its weights",
            "Multiply each cell by the weight that lies on it, and then add.",
        )

    def working(self) -> list[WorkedStep]:
        steps, sums = [self.locating_step()], self._sums(self.cells())
        for channel, pairs in enumerate(self._pairs(self.cells())):
            terms: list[tuple[str, Ink]] = []
            for cell, weight in pairs:
                terms += [(" + ", ""), (str(cell), "input"), ("·", ""), (_factor(weight), "kernel")]
            lead = f"In channel {channel + 1}, multiply" if len(sums) > 1 else "Multiply"
            terms += [(" = ", ""), (signed(sums[channel]), "output")]
            steps.append(
                WorkedStep(f"{lead} each cell by the weight on it, and add:", terms=terms[1:])
            )
        if self.bias:
            total = " + ".join([signed(sums[0]), *map(_factor, [*sums[1:], self.bias])])
            text = "Add the channels and the bias:" if len(sums) > 1 else "Add the bias:"
            result = self.written(self.answer)
            steps.append(WorkedStep(text, terms=[(f"{total} = ", ""), (result, "output")]))
        return steps

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        tensors = self._tensors()
        assert tensors.w is not None
        x, w = (tensors.x, tensors.w) if len(self.x) > 1 else (tensors.x[0], tensors.w[0, 0])
        fields = figure_fields(
            self.plan, x=array_text(x), w=array_text(w), view="flat", step=self.index
        )
        return Illustration(
            fields | ({"bias": str(self.bias)} if self.bias else {}), self.caption(slip)
        )
