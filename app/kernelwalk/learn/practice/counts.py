"""Count a layer's parameters, or its multiply-adds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Self

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, times
from kernelwalk.learn.practice.display import Fact, Illustration, Ink, WorkedStep, signed
from kernelwalk.learn.practice.question import Difficulty, Mistake, Slip
from kernelwalk.learn.practice.reading import Answer, read_count
from kernelwalk.learn.practice.size import SizeQuestion
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.learn.practice.volume import (
    ChannelsQuestion,
    draw_convolution,
    square_layer,
    volume_figure,
)


def _weights(plan: Plan) -> int:
    return prod(plan.w_shape)


def _sum_step(text: str, sum_: str, result: int, ink: Ink = "kernel") -> WorkedStep:
    return WorkedStep(text, terms=[(f"{sum_} = ", ""), (f"{result:,}", ink)])


def _weights_step(plan: Plan, lead: str = "") -> WorkedStep:
    depth, filters = plan.in_channels // plan.groups, plan.out_channels
    reads = counted(depth, "channel")
    if 1 < plan.groups < plan.in_channels:
        reads = f"the {plan.in_channels} / {plan.groups} = {reads} of its group"
    text = f"{lead}Each of the {filters} filters reads {reads}. So the weights are:"
    return _sum_step(text, times((filters, *plan.kernel, depth)), _weights(plan))


@dataclass(frozen=True)
class CountQuestion(ChannelsQuestion):
    separable: bool = False
    """Whether `plan` is done in two layers: depthwise, and then 1 × 1."""

    @classmethod
    def _drawn(cls, rng: StableRandom, difficulty: Difficulty, has_bias: bool) -> Self:
        separable = difficulty == "hard" and rng.pick((False, True))
        grouped = difficulty == "hard" and not separable
        plan = draw_convolution(rng, difficulty != "easy", grouped)
        return cls(replace(plan, has_bias=has_bias and not separable), separable)

    @property
    def layers(self) -> list[Plan]:
        if not self.separable:
            return [self.plan]
        plan, ins = self.plan, self.plan.in_channels
        pointwise = square_layer("conv", plan.output[0], ins, plan.out_channels, (1, 1, 0))
        return [replace(plan, out_channels=ins, groups=ins), pointwise]

    @property
    def subject(self) -> str:
        shape = "The input is height × width × channels."
        if not self.separable:
            return f"this convolution need? {shape}"
        return (
            "this depthwise-separable convolution need? It is a depthwise layer with this kernel, "
            f"and then a 1 × 1 layer with these filters. {shape}"
        )

    @property
    def hint(self) -> str:
        return "a whole number"

    def read(self, typed: Sequence[str]) -> Answer:
        return read_count(typed[0])

    def written(self, answer: Answer) -> str:
        return f"{int(answer[0]):,}" if answer[0].denominator == 1 else signed(answer[0])

    def _mistaken_weights(self) -> Iterator[Mistake]:
        """Each mistake with the count of weights to which it leads."""
        plan, (first, *rest) = self.plan, self.layers
        if self.separable:
            why = "That is the ordinary layer. Here one layer looks around, and another mixes."
            yield "ordinary", _weights(plan), "Counted an ordinary convolution", why
            why = "Both layers have weights: the depthwise one, and the 1 × 1 one after it."
            yield "depthwise_only", _weights(first), "Left out the 1 × 1 layer", why
            yield "pointwise_only", _weights(rest[0]), "Left out the depthwise layer", why
            return
        if plan.groups > 1:
            why = f"With {plan.groups} groups, a filter reads only its own share of the channels."
            yield "no_groups", _weights(plan) * plan.groups, "Ignored the groups", why
        why = "A filter has its own slice of weights for each channel that it reads."
        yield (
            "no_channels",
            plan.out_channels * prod(plan.kernel),
            "Left out the input channels",
            why,
        )
        why = f"That is one filter. The layer has {plan.out_channels}, each with its own weights."
        yield "one_filter", _weights(plan) // plan.out_channels, "Counted one filter only", why
        if plan.kernel[0] > 1:
            why = f"A {times(plan.kernel)} kernel has {prod(plan.kernel)} weights in each slice."
            yield "one_side", _weights(plan) // plan.kernel[0], "Took one side of the kernel", why

    def weight_steps(self) -> list[WorkedStep]:
        if not self.separable:
            return [_weights_step(self.plan)]
        depthwise, pointwise = self.layers
        both = f"{_weights(depthwise):,} + {_weights(pointwise):,}"
        return [
            _weights_step(depthwise, "First the depthwise layer. "),
            _weights_step(pointwise, "Then the 1 × 1 layer. "),
            _sum_step("Together:", both, sum(map(_weights, self.layers))),
        ]

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        if not self.separable:
            return super().figure(given, slip)
        if slip == "depthwise_only":
            caption = "The 1 × 1 layer: each filter reads every channel, at one position."
            return Illustration(volume_figure(self.layers[1]), caption)
        caption = "The depthwise layer: each filter reads one channel only."
        return Illustration(volume_figure(self.layers[0]), caption)


class ParametersQuestion(CountQuestion):
    topic = "parameters"
    title = "Parameter count"
    label = "Parameters"
    telling = frozenset({"no_channels", "one_filter", "no_groups", "ordinary"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        return cls._drawn(rng, difficulty, has_bias=difficulty != "easy")

    @property
    def prompt(self) -> str:
        return f"How many parameters does {self.subject}"

    @property
    def facts(self) -> list[Fact]:
        return [*super().facts, Fact("bias", "yes" if self.plan.has_bias else "no")]

    def solve(self) -> Answer:
        return (sum(layer.parameters for layer in self.layers),)

    def possible_slips(self) -> Iterator[Slip]:
        plan, weights = self.plan, sum(map(_weights, self.layers))
        biases = plan.out_channels if plan.has_bias else 0
        if plan.has_bias:
            why = "Each filter has one bias, however many channels it reads."
            yield Slip("no_bias", (weights,), "Left out the biases", why)
            yield Slip("one_bias", (weights + 1,), "Added one bias for the whole layer", why)
            slices = weights // prod(plan.kernel)
            yield Slip("bias_per_slice", (weights + slices,), "Added a bias for each channel", why)
        elif not self.separable:
            why = "This layer has no bias, so its parameters are its weights."
            yield Slip("bias", (weights + plan.out_channels,), "Added biases", why)
        for name, count, title, why in self._mistaken_weights():
            own_biases = min(biases, 1) if name == "one_filter" else biases
            yield Slip(name, (count + own_biases,), title, why)
        why = "All positions share the same weights, so the size of the image plays no part."
        unshared = (weights + biases) * prod(plan.output)
        yield Slip("unshared", (unshared,), "Counted the weights at every position", why)

    def working(self) -> list[WorkedStep]:
        steps, plan = self.weight_steps(), self.plan
        if plan.has_bias:
            total = f"{_weights(plan):,} + {plan.out_channels}"
            steps.append(_sum_step("Add one bias for each filter:", total, plan.parameters))
        return [
            *steps,
            WorkedStep("The input’s height and width, the stride and the padding play no part."),
        ]


class CostQuestion(CountQuestion):
    topic = "cost"
    title = label = "Multiply-adds"
    telling = frozenset({"no_channels", "one_filter", "no_groups", "ordinary", "one_position"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        return cls._drawn(rng, difficulty, has_bias=False)

    @property
    def prompt(self) -> str:
        zeros = " Multiplying by a padded zero counts too." if self.plan.axes[0].before else ""
        return f"How many multiply-adds does {self.subject}{zeros}"

    def solve(self) -> Answer:
        return (sum(layer.multiply_adds for layer in self.layers),)

    def possible_slips(self) -> Iterator[Slip]:
        plan, weights = self.plan, sum(map(_weights, self.layers))
        positions = prod(plan.output)
        why = f"Each weight is used once at each of the output’s {times(plan.output)} positions."
        yield Slip("input_size", (weights * prod(plan.input),), "Used the input’s size", why)
        yield Slip("one_position", (weights,), "Counted the weights only", why)
        yield Slip("one_row", (weights * plan.output[0],), "Counted one row of the output", why)
        for name, count, title, why in self._mistaken_weights():
            yield Slip(name, (count * positions,), title, why)
        why = "That is the count of operations (FLOPs). A multiplication and its addition make one."
        yield Slip("doubled", (2 * weights * positions,), "Counted the additions separately", why)

    def working(self) -> list[WorkedStep]:
        product = f"{sum(map(_weights, self.layers)):,} × {times(self.plan.output)}"
        text = "Each weight is used once at each position of the output:"
        return [
            *SizeQuestion(self.plan).formula_steps(),
            *self.weight_steps(),
            _sum_step(text, product, int(self.answer[0]), "output"),
        ]
