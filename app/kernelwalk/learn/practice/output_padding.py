"""Find the output padding that gets a convolution's input size back."""

from collections.abc import Iterator, Sequence
from typing import Self

from kernelwalk.core.derivation import Formula, distinct_axes
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, times
from kernelwalk.learn.practice.display import Fact, Illustration, WorkedStep
from kernelwalk.learn.practice.layers import LayerQuestion, bare_figure, direct_axis
from kernelwalk.learn.practice.question import Difficulty, Slip
from kernelwalk.learn.practice.reading import Answer, read_sizes
from kernelwalk.learn.practice.stable_random import StableRandom


class OutputPaddingQuestion(LayerQuestion):
    topic = "output_padding"
    title = label = "Output padding"
    telling = frozenset({"quotient"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        kernel, stride = rng.between(2, 5), rng.between(2, 4)
        padding = 0 if difficulty == "easy" else rng.between(1, 2)
        axes = [direct_axis(rng.between(6, 16), kernel, stride, padding) for _ in range(2)]
        if difficulty != "hard":
            axes[1] = axes[0]
        elif axes[0].leftover == axes[1].leftover:
            return None
        fits = kernel >= max(stride, 2 * padding + 1) and all(axis.output > 1 for axis in axes)
        return cls(Plan("conv", tuple(axes))) if fits else None

    @property
    def prompt(self) -> str:
        return (
            f"This convolution gives {times(self.plan.output)}. A transposed convolution with the "
            f"same kernel, stride and padding is to get back to {times(self.plan.input)}. What "
            "output padding does it need?"
        )

    @property
    def facts(self) -> list[Fact]:
        return [*super().facts, Fact("output", times(self.plan.output), "output")]

    @property
    def hint(self) -> str:
        return "cells" if len(set(self.plan.axes)) == 1 else "for the height × for the width"

    def solve(self) -> Answer:
        return self.per_axis(lambda a: a.leftover)

    def read(self, typed: Sequence[str]) -> Answer:
        return read_sizes(typed[0], self.answer, one_for_all=True)

    def possible_slips(self) -> Iterator[Slip]:
        why = "Several input sizes give this output. Without output padding you get the smallest."
        yield Slip("none", (0, 0), "Assumed that none is needed", why)
        if self.plan.axes[0].before:
            why = "The remainder is that of the padded input, which has padding at both ends."
            bare = self.per_axis(lambda a: (a.input - a.span) % a.stride)
            yield Slip("no_padding", bare, "Left out the padding", why)
            half = self.per_axis(lambda a: (a.input + a.before - a.span) % a.stride)
            yield Slip("one_side", half, "Padded one side only", why)
        why = "That is the most that it can be. It is right only for the largest such input."
        yield Slip("most", self.per_axis(lambda a: a.stride - 1), "Took the stride less 1", why)
        why = "That is how many moves the window makes. Output padding is what is left after them."
        yield Slip("quotient", self.per_axis(lambda a: a.output - 1), "Gave the quotient", why)
        yield self.swapped_axes()

    def working(self) -> list[WorkedStep]:
        steps = [
            WorkedStep("It has to put back the cells that were left over after the last window.")
        ]
        for axis, names in distinct_axes(self.plan).items():
            numbers = {"i": axis.input, "p": axis.before, "k": axis.kernel, "s": axis.stride}
            formula = Formula("a", "({i} + 2·{p} − {k}) mod {s}", numbers, axis.leftover)
            steps.append(WorkedStep(f"For the {' and the '.join(names)}:", [formula]))
        return steps

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        name, axis = self.wrong_axis(given)
        caption = f"the convolution’s last window leaves {counted(axis.leftover, 'cell')} over."
        fields = bare_figure(Plan("conv", (axis,)), axis.output - 1)
        return Illustration(fields, f"Along the {name}: {caption}")
