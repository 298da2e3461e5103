"""Find the padding that keeps the size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Self

from kernelwalk.core.derivation import Formula, distinct_axes
from kernelwalk.core.plan import AXIS_NAMES, Axis, Plan, direct_output, effective_kernel, times
from kernelwalk.learn.practice.display import (
    Fact,
    Illustration,
    WorkedStep,
    signed,
)
from kernelwalk.learn.practice.layers import LayerQuestion, bare_figure, why_dilation_counts
from kernelwalk.learn.practice.question import Difficulty, Slip
from kernelwalk.learn.practice.reading import Answer, read_sides, read_sizes
from kernelwalk.learn.practice.stable_random import StableRandom

_MOST_DRAWN = 16


def _keeping(size: int, kernel: int, dilation: int = 1) -> Axis:
    lost = effective_kernel(kernel, dilation) - 1
    return Axis(size, size, kernel, 1, dilation, lost // 2, lost - lost // 2)


class PaddingQuestion(LayerQuestion):
    """The answer is one padding per axis or, when the span is even, before and after."""

    topic = "padding"
    title = "Padding that keeps the size"
    label = "Padding"
    telling = frozenset({"one_side", "no_dilation", "half_up"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        height, width = rng.between(5, 16), rng.between(5, 16)
        other_form = rng.pick((False, True))
        if difficulty == "easy":
            axes = [_keeping(height, rng.pick((3, 5, 7, 9)))] * (1 if other_form else 2)
        elif difficulty == "medium" and other_form:
            axes = [_keeping(size, rng.pick((1, 3, 5, 7))) for size in (height, width)]
            if axes[0].kernel == axes[1].kernel:
                return None
        elif difficulty == "medium":
            axes = [_keeping(height, rng.pick((3, 3, 5)), rng.between(2, 4))] * 2
        elif other_form:
            axes = [_keeping(height, rng.pick((2, 4, 6)), rng.pick((1, 3, 5)))]
        else:
            axes = [_keeping(n, rng.between(3, 5), rng.between(2, 4)) for n in (height, width)]
            if axes[0].span == axes[1].span or any(a.before != a.after for a in axes):
                return None
        return None if any(a.span > a.input for a in axes) else cls(Plan("conv", tuple(axes)))

    @property
    def uneven(self) -> bool:
        return self.plan.axes[0].before != self.plan.axes[0].after

    @property
    def prompt(self) -> str:
        if self.uneven:
            return (
                "How many zeros before the input, and how many after it, keep its length? "
                "Share them as evenly as you can, and put the extra one after."
            )
        return "How many zeros on each side make the output the same size as the input?"

    @property
    def facts(self) -> list[Fact]:
        return [fact for fact in super().facts if fact.name != "padding"]

    @property
    def hint(self) -> str:
        if self.uneven:
            return "before, after"
        return "on each side" if len(set(self.plan.axes)) == 1 else "for the height × for the width"

    def solve(self) -> Answer:
        first = self.plan.axes[0]
        return (first.before, first.after) if self.uneven else self.per_axis(lambda a: a.before)

    def read(self, typed: Sequence[str]) -> Answer:
        if self.uneven:
            return read_sides(typed[0])
        # One number pads every axis, as it does in the frameworks.
        return read_sizes(typed[0], self.answer, one_for_all=True)

    def written(self, answer: Answer) -> str:
        if self.uneven:
            return f"{signed(answer[0])} before, {signed(answer[1])} after"
        return super().written(answer)

    def _shared(self, totals: Sequence[int]) -> Answer:
        """The answer of someone who shares out these totals, one per axis."""
        halves = tuple(total // 2 for total in totals)
        return (halves[0], totals[0] - halves[0]) if self.uneven else halves

    def possible_slips(self) -> Iterator[Slip]:
        axes, repeat = self.plan.axes, 2 if self.uneven else 1
        yield Slip(
            "one_side",
            self.per_axis(lambda a: a.span - 1) * repeat,
            "Gave the total for both sides",
            "That is the total that an axis needs. Share it between the two sides.",
        )
        if any(a.dilation > 1 for a in axes):
            yield Slip(
                "no_dilation",
                self._shared([a.kernel - 1 for a in axes]),
                "Ignored the dilation",
                why_dilation_counts(axes),
            )
        yield Slip(
            "half_up",
            self.per_axis(lambda a: (a.span + 1) // 2) * repeat,
            "Rounded half the kernel up",
            "Without padding the output is k − 1 shorter, so subtract 1 before you halve.",
        )
        if self.uneven:
            yield Slip(
                "half_down",
                (axes[0].before,) * 2,
                "Padded both sides alike",
                f"A span of {axes[0].span} has no centre cell. The {axes[0].span - 1} zeros that "
                "it needs cannot be shared equally.",
            )
            yield Slip(
                "swapped",
                self.answer[::-1],
                "Put the extra zero before",
                "That keeps the length too, but shifts every window by one cell. The question "
                "asks for it after, where “same” padding puts it.",
            )
        else:
            yield Slip(
                "unrounded",
                tuple(Fraction(a.span, 2) for a in axes),
                "Halved the whole kernel",
                "The centre cell sits on the input. Only the cells beside it stick out.",
            )
            yield Slip(
                "swapped",
                self.answer[::-1],
                "Swapped the axes",
                "The kernel’s height sets the padding above and below, and that comes first.",
            )
        if any(a.dilation > 1 for a in axes):
            yield Slip(
                "span_product",
                self._shared([a.kernel * a.dilation - 1 for a in axes]),
                "Took the span as k·d",
                "Dilation widens only the gaps between weights, so the span is d(k − 1) + 1.",
            )

    def _with_padding(self, given: Answer) -> Plan | None:
        """The layer as the answer would pad it, if that is one to draw."""
        if any(side.denominator > 1 or not 0 <= side <= _MOST_DRAWN for side in given):
            return None
        sides = [int(side) for side in given]
        pairs = [(sides[0], sides[1])] if self.uneven else [(side, side) for side in sides]
        axes = [
            a._replace(before=p, after=q, output=direct_output(a.input, a.span, 1, p, q, False))
            for a, (p, q) in zip(self.plan.axes, pairs, strict=True)
        ]
        return replace(self.plan, axes=tuple(axes))

    def remark(self, given: Answer) -> str:
        if not (padded := self._with_padding(given)):
            return super().remark(given)
        if padded.output == self.plan.input:
            return "That keeps the length, but the zeros can be shared more evenly."
        return f"That padding gives an output of {times(padded.output)}."

    def working(self) -> list[WorkedStep]:
        steps = [
            WorkedStep("Without padding the output is k − 1 cells shorter. Padding puts them back.")
        ]
        for axis, names in distinct_axes(self.plan).items():
            numbers = {"k": axis.kernel, "k′": axis.span, "d": axis.dilation, "p₁": axis.before}
            lost, formulas = "{k} − 1", []
            if axis.dilation > 1:
                lost = "{k′} − 1"
                formulas.append(Formula("k′", "{d}·({k} − 1) + 1", numbers, axis.span))
            formulas.append(Formula("p₁" if self.uneven else "p", lost, numbers, axis.before, "2"))
            if self.uneven:
                formulas.append(Formula("p₂", lost + " − {p₁}", numbers, axis.after))
            steps.append(WorkedStep(f"For the {' and the '.join(names)}:", formulas))
        return steps

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        plan = self._with_padding(given) or self.plan
        axes = list(zip(AXIS_NAMES[plan.rank], plan.axes, strict=True))
        name, axis = next(((name, a) for name, a in axes if a.output != a.input), ("", None))
        if axis:
            caption = f"with your padding, {axis.input} cells become {axis.output}."
        else:
            name, axis = axes[0][0], self.plan.axes[0]
            caption = "with the right padding, there is one window for each input cell."
        return Illustration(bare_figure(Plan("conv", (axis,)), 0), f"Along the {name}: {caption}")
