"""Place the weights in one row of C. An answer has each column's weight, from 1, or 0."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Self

import numpy as np

from kernelwalk.core.matrix import sparse, weight_symbol
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan
from kernelwalk.core.values import Tensors
from kernelwalk.learn.practice.display import (
    Illustration,
    Ink,
    NumberGrid,
    WorkedStep,
)
from kernelwalk.learn.practice.layers import direct_axis, figure_fields
from kernelwalk.learn.practice.question import Difficulty, Slip
from kernelwalk.learn.practice.reading import Answer, read_weights
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.learn.practice.window import WindowQuestion, cell_name, flat_index, in_rows

_MOST_ROWS = 12


class MatrixQuestion(WindowQuestion):
    topic = "matrix"
    title = "A row of the matrix"
    layout = "row"
    telling = frozenset({"flipped", "no_stride", "no_padding", "no_dilation", "unbroken"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        if difficulty == "easy":
            axes = [direct_axis(rng.between(5, 8), rng.between(2, 4), rng.between(1, 2))]
        else:
            stride, padding, dilation = rng.between(1, 2), 0, 1
            if difficulty == "hard":
                padding, dilation = rng.pick(((1, 1), (0, 2), (1, 2)))
            axes = [
                direct_axis(rng.between(3, most), rng.between(2, 3), stride, padding, dilation)
                for most in (4, 5)
            ]
        plan = Plan("conv", tuple(axes))
        if min(plan.output) < 1 or not 2 <= prod(plan.output) <= _MOST_ROWS:
            return None
        question = cls(plan, tuple(rng.between(0, size - 1) for size in plan.output))
        real = [cell for cell in question.cells() if flat_index(cell, plan.input) is not None]
        return question if len(real) > 1 and prod(plan.input) <= 16 else None

    @property
    def prompt(self) -> str:
        order = ", with x and y flattened row by row" if self.plan.rank == 2 else ""
        return (
            f"This convolution can be written as y = C·x{order}. "
            f"Fill in row {self.index + 1} of the matrix C, which gives {self.name}."
        )

    @property
    def tables(self) -> list[NumberGrid]:
        weights = [weight_symbol(tap) for tap in range(prod(self.plan.kernel))]
        return [
            NumberGrid("Input", in_rows(self.boxes, self.plan.input[-1]), "input"),
            NumberGrid("Kernel", in_rows(weights, self.plan.kernel[-1]), "kernel"),
        ]

    @property
    def boxes(self) -> list[str]:
        return [cell_name("x", cell) for cell in product(*map(range, self.plan.input))]

    @property
    def hint(self) -> str:
        return "Write w1, w2 and so on. Leave a zero blank."

    def solve(self) -> Answer:
        plan = self.plan
        numbered = np.arange(1.0, prod(plan.kernel) + 1).reshape(plan.w_shape)
        matrix = sparse(Tensors(plan, np.zeros(plan.x_shape), numbered)).dense()
        return tuple(matrix[self.index].astype(int).tolist())

    def read(self, typed: Sequence[str]) -> Answer:
        return read_weights(typed, prod(self.plan.kernel))

    def written(self, answer: Answer) -> str:
        return " ".join(weight_symbol(int(weight) - 1) if weight else "0" for weight in answer)

    def _row(self, columns: Sequence[int | None]) -> Answer:
        """The row that has each weight in its column."""
        weights = {column: weight for weight, column in enumerate(columns, 1)}
        return tuple(weights.get(column, 0) for column in range(prod(self.plan.input)))

    def possible_slips(self) -> Iterator[Slip]:
        shape, cells = self.plan.input, self.cells()
        columns = [flat_index(cell, shape) for cell in cells]
        if self.plan.rank == 2:
            first = next(column for column in columns if column is not None)
            yield Slip(
                "unbroken",
                self._row(range(first, first + len(cells))),
                "Wrote the weights in one run",
                f"A row of the input takes {shape[1]} columns of C, so the kernel’s rows are "
                "separated by zeros for the cells beside the window.",
            )
        for name, misplaced, title, why in self.misplacements():
            yield Slip(name, self._row([flat_index(c, shape) for c in misplaced]), title, why)
        if self.plan.rank == 2:
            yield Slip(
                "row_as_shift",
                self._row([self.index + row * shape[1] + col for row, col in self.cells((0, 0))]),
                "Shifted the first row by one column per row",
                "The shift follows the window. It is the stride along a row, and larger where "
                "the window goes down to its next row.",
            )
            yield Slip(
                "by_columns",
                self._row([flat_index(cell[::-1], shape[::-1]) for cell in cells]),
                "Flattened the input by columns",
                "x lists the input row by row: x₁₂ comes second, not x₂₁.",
            )

    def remark(self, given: Answer) -> str:
        wrong = [box for box, a, b in zip(self.boxes, given, self.answer, strict=True) if a != b]
        return f"Look again at {counted(len(wrong), 'column')}: {', '.join(wrong)}."

    def working(self) -> list[WorkedStep]:
        terms: list[tuple[str, Ink]] = []
        for box, weight in zip(self.boxes, self.answer, strict=True):
            if weight:
                terms += [(" + ", ""), (self.written((weight,)), "kernel"), (box, "input")]
        row: list[tuple[str, Ink]] = [
            (f"{self.written((weight,))} ", "kernel" if weight else "muted")
            for weight in self.answer
        ]
        return [
            self.locating_step(),
            WorkedStep(
                "Write out its sum:", terms=[(self.name, "output"), (" = ", ""), *terms[1:]]
            ),
            WorkedStep(
                "Each weight goes in the column of its cell, and the rest are zero:", terms=row
            ),
        ]

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        fields = figure_fields(self.plan, view="matrix", labels="symbols", step=self.index)
        return Illustration(fields, f"Row {self.index + 1} is outlined. {self.caption(slip)}")
