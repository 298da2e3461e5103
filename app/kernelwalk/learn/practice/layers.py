"""Questions about one layer: how it is built, stated and drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernelwalk.core.derivation import derivation
from kernelwalk.core.plan import (
    AXIS_NAMES,
    Axis,
    Plan,
    Sizes,
    direct_output,
    effective_kernel,
    times,
)
from kernelwalk.learn.practice.question import Answer, Fact, Question, Step, signed
from kernelwalk.learn.practice.reading import read_sizes
from kernelwalk.spec.twin import explicit_fields


def direct_axis(
    size: int, kernel: int, stride: int = 1, padding: int = 0, dilation: int = 1
) -> Axis:
    span = effective_kernel(kernel, dilation)
    output = direct_output(size, span, stride, padding, padding, ceil=False)
    return Axis(size, output, kernel, stride, dilation, padding, padding)


def brief(sizes: Sequence[int]) -> str:
    """One number where the axes agree."""
    return str(sizes[0]) if len(set(sizes)) == 1 else times(list(sizes))


def figure_fields(plan: Plan, **options: object) -> dict[str, str]:
    return explicit_fields(plan) | {name: str(value) for name, value in options.items()}


def bare_figure(plan: Plan, step: int, view: str = "flat") -> dict[str, str]:
    """For a question on sizes, where numbers in the cells would only distract."""
    return figure_fields(plan, view=view, labels="none", caption="false", step=step)


def why_dilation_counts(axes: Sequence[Axis]) -> str:
    axis = max(axes, key=lambda axis: axis.dilation)
    return (
        f"Dilation {axis.dilation} spreads the kernel’s {axis.kernel} taps over {axis.span} cells. "
        "It is that span which takes up room."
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
            Fact("stride", brief([axis.stride for axis in plan.axes])),
            Fact("padding", brief([axis.before for axis in plan.axes])),
        ]
        if any(axis.dilation > 1 for axis in plan.axes):
            facts.append(Fact("dilation", brief([axis.dilation for axis in plan.axes])))
        if any(axis.output_padding for axis in plan.axes):
            facts.append(Fact("output padding", brief([a.output_padding for a in plan.axes])))
        return facts

    def per_axis(self, rule: Callable[[Axis], int]) -> Sizes:
        return tuple([rule(axis) for axis in self.plan.axes])


class OutputSizeQuestion(LayerQuestion):
    """A question whose answer is the layer's output size."""

    @property
    def boxes(self) -> list[str]:
        return ["Output size"]

    @property
    def hint(self) -> str:
        return "height × width" if self.plan.rank == 2 else "length"

    def solve(self) -> Answer:
        return self.plan.output

    def read(self, typed: Sequence[str]) -> Answer:
        return read_sizes(typed[0], self.answer)

    def written(self, answer: Answer) -> str:
        return " × ".join(map(signed, answer))

    def remark(self, given: Answer) -> str:
        names = AXIS_NAMES[self.plan.rank]
        for name, typed, right in zip(names, given, self.answer, strict=True):
            if typed == right:
                return f"The {name} is right. Check the other axis, which has its own numbers."
        return super().remark(given)

    def formula_steps(self) -> list[Step]:
        return [
            Step(f"For the {' and the '.join(names)}:", formulas)
            for names, formulas in derivation(self.plan)
        ]

    def wrong_axis(self, given: Answer) -> tuple[str, Axis]:
        """The first axis that the answer has wrong, with its name."""
        index = next((n for n, size in enumerate(given) if size != self.answer[n]), 0)
        return AXIS_NAMES[self.plan.rank][index], self.plan.axes[index]
