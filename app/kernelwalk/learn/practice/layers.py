"""Questions about one layer: how it is built, stated and drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernelwalk.core.derivation import derivation
from kernelwalk.core.plan import AXIS_NAMES, Axis, Plan, Sizes, direct_output, times
from kernelwalk.learn.practice.display import (
    Fact,
    WorkedStep,
    signed,
    sizes_in_words,
)
from kernelwalk.learn.practice.question import Question, Slip
from kernelwalk.learn.practice.reading import Answer
from kernelwalk.spec.twin import explicit_fields


def direct_axis(
    size: int, kernel: int, stride: int = 1, padding: int = 0, dilation: int = 1
) -> Axis:
    axis = Axis(size, 0, kernel, stride, dilation, padding, padding)
    return axis._replace(output=direct_output(size, axis.span, stride, padding, padding, False))


def figure_fields(plan: Plan, **options: object) -> dict[str, str]:
    return explicit_fields(plan) | {name: str(value) for name, value in options.items()}


def bare_figure(plan: Plan, step: int, view: str = "flat") -> dict[str, str]:
    """For a question on sizes, where numbers in the cells would only distract."""
    return figure_fields(plan, view=view, labels="none", caption="false", step=step)


def why_dilation_counts(axes: Sequence[Axis]) -> str:
    axis = max(axes, key=lambda axis: axis.dilation)
    return (
        f"Dilation {axis.dilation} spreads the kernel’s {axis.kernel} weights over {axis.span} "
        "cells. Use that span in place of the kernel’s size."
    )


@dataclass(frozen=True)
class LayerQuestion(Question):
    plan: Plan

    @property
    def facts(self) -> list[Fact]:
        plan = self.plan
        facts = [
            Fact("input", times(plan.input), "input"),
            Fact("kernel" if plan.weighted else "window", times(plan.kernel), "kernel"),
            Fact("stride", sizes_in_words([axis.stride for axis in plan.axes])),
            Fact("padding", sizes_in_words([axis.before for axis in plan.axes])),
        ]
        if any(axis.dilation > 1 for axis in plan.axes):
            facts.append(Fact("dilation", sizes_in_words([axis.dilation for axis in plan.axes])))
        if any(axis.output_padding for axis in plan.axes):
            facts.append(
                Fact("output padding", sizes_in_words([a.output_padding for a in plan.axes]))
            )
        return facts

    def per_axis(self, rule: Callable[[Axis], int]) -> Sizes:
        return tuple(map(rule, self.plan.axes))

    def swapped_axes(self) -> Slip:
        why = "Sizes are written as height × width."
        return Slip("swapped", self.answer[::-1], "Swapped the axes", why)

    def wrong_axis(self, given: Answer) -> tuple[str, Axis]:
        """The first axis that the answer has wrong, with its name."""
        index = next((n for n, size in enumerate(given) if size != self.answer[n]), 0)
        return AXIS_NAMES[self.plan.rank][index], self.plan.axes[index]


class OutputSizeQuestion(LayerQuestion):
    """A question whose answer is the layer's output size."""

    label = "Output size"

    @property
    def hint(self) -> str:
        return "height × width" if self.plan.rank == 2 else "length"

    def solve(self) -> Answer:
        return self.plan.output

    def written(self, answer: Answer) -> str:
        return " × ".join(map(signed, answer))

    def remark(self, given: Answer) -> str:
        names = AXIS_NAMES[self.plan.rank]
        for name, typed, right in zip(names, given, self.answer, strict=True):
            if typed == right:
                return f"The {name} is right. Check the other axis, which has its own numbers."
        return super().remark(given)

    def formula_steps(self) -> list[WorkedStep]:
        return [
            WorkedStep(f"For the {' and the '.join(names)}:", formulas)
            for names, formulas in derivation(self.plan)
        ]
