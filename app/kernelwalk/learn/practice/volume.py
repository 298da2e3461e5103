"""Find the shape of a layer's output, channels included."""

from collections.abc import Iterator, Sequence
from typing import Self

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Op, Plan, times
from kernelwalk.learn.practice.display import Fact, Illustration, WorkedStep, signed
from kernelwalk.learn.practice.layers import LayerQuestion, direct_axis, figure_fields
from kernelwalk.learn.practice.question import Difficulty, Mistake, Slip
from kernelwalk.learn.practice.reading import Answer, read_volume
from kernelwalk.learn.practice.size import SizeQuestion
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.spec.layer import OP_NAMES


def square_layer(
    op: Op, size: int, channels: int, filters: int, window: tuple[int, int, int], groups: int = 1
) -> Plan:
    """`window` is the kernel, the stride and the padding. A pool keeps its channels."""
    axes = (direct_axis(size, *window),) * 2
    if op != "conv":
        return Plan(op, axes, channels, channels, channels)
    return Plan(op, axes, channels, filters, groups)


def draw_convolution(rng: StableRandom, strided: bool, grouped: bool = False) -> Plan:
    """A layer with the numbers that textbooks use."""
    windows = ((3, 2, 1), (3, 2, 0), (4, 2, 1), (5, 2, 2), (5, 2, 1), (7, 2, 3), (5, 3, 1))
    window = rng.pick(
        windows if strided else ((3, 1, 0), (3, 1, 1), (5, 1, 0), (5, 1, 2), (1, 1, 0))
    )
    size = rng.pick((10, 12, 14, 16, 20, 28, 32))
    if not grouped:
        channels, filters = rng.pick((3, 3, 4, 8, 16)), rng.pick((6, 10, 12, 24, 32))
        return square_layer("conv", size, channels, filters, window)
    groups = rng.pick((2, 4))
    return square_layer("conv", size, rng.pick((8, 16)), rng.pick((12, 24, 32)), window, groups)


def volume_figure(plan: Plan) -> dict[str, str]:
    fields = figure_fields(plan, view="oblique", labels="none", caption="false")
    return fields | {"bias": "true"} if plan.has_bias else fields


def channel_step(plan: Plan) -> WorkedStep:
    if not plan.weighted:
        return WorkedStep(
            f"A pool works on each channel by itself, so it keeps all {plan.in_channels}."
        )
    return WorkedStep(
        f"Each filter makes one channel of the output, so there are {plan.out_channels}."
    )


class ChannelsQuestion(LayerQuestion):
    """A question about a layer with channels, whose input is stated as a volume."""

    @property
    def facts(self) -> list[Fact]:
        plan = self.plan
        facts = [Fact("input", times((*plan.input, plan.in_channels)), "input")]
        if plan.weighted:
            facts.append(Fact("filters", str(plan.out_channels), "kernel"))
        facts += super().facts[1:]
        if plan.weighted and plan.groups > 1:
            facts.append(Fact("groups", str(plan.groups)))
        return facts

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        plan = self.plan
        read = counted(plan.in_channels // plan.groups, "input channel")
        caption = f"Each filter reads {read}, and makes one channel of the output."
        if not plan.weighted:
            caption = "The window passes over one channel at a time."
        return Illustration(volume_figure(plan), caption)


class VolumeQuestion(ChannelsQuestion):
    topic = "volume"
    title = "Output volume"
    label = "Output"
    telling = frozenset({"kept_channels", "plus_one", "no_padding", "no_stride"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        if difficulty == "hard" and rng.between(1, 3) == 1:
            window = rng.pick(((2, 2, 0), (3, 2, 0), (3, 2, 1)))
            return cls(square_layer("max_pool", rng.between(11, 32), rng.pick((8, 16)), 0, window))
        return cls(draw_convolution(rng, difficulty != "easy", grouped=difficulty == "hard"))

    @property
    def prompt(self) -> str:
        return (
            f"What is the shape of the output of {OP_NAMES[self.plan.op]} with these settings? "
            "The input is height × width × channels."
        )

    @property
    def hint(self) -> str:
        return "height × width × channels"

    def solve(self) -> Answer:
        return (*self.plan.output, self.plan.out_channels)

    def read(self, typed: Sequence[str]) -> Answer:
        return read_volume(typed[0], self.answer)

    def written(self, answer: Answer) -> str:
        return " × ".join(map(signed, answer))

    @property
    def _size(self) -> SizeQuestion:
        return SizeQuestion(Plan(self.plan.op, self.plan.axes))

    def possible_slips(self) -> Iterator[Slip]:
        for name, channels, title, why in self._mistaken_channels():
            yield Slip(name, (*self.plan.output, channels), title, why)
        for slip in self._size.possible_slips():
            if slip.name not in ("swapped", "area"):
                yield slip._replace(answer=(*slip.answer, self.plan.out_channels))

    def _mistaken_channels(self) -> Iterator[Mistake]:
        plan, axis = self.plan, self.plan.axes[0]
        ins, outs = plan.in_channels, plan.out_channels
        if not plan.weighted:
            why = "A pool shrinks the height and the width. Each channel is pooled by itself."
            yield "pooled_channels", ins // axis.stride, "Pooled the channels too", why
            yield "one_map", 1, "Merged the channels", why
            return
        why = "The output has one channel for each filter, however many the input has."
        yield "kept_channels", ins, "Kept the input’s channels", why
        yield "one_map", 1, "Counted one filter only", why
        why = "A filter adds up the channels that it reads, so it makes one map, not one for each."
        yield "multiplied_channels", ins * outs, "Multiplied the channels by the filters", why
        if plan.groups > 1:
            why = "Groups limit what each filter reads. Each filter still makes one channel."
            yield "per_group", outs // plan.groups, "Divided the filters by the groups", why

    def remark(self, given: Answer) -> str:
        if given[:2] == self.plan.output:
            return "The height and the width are right. Check the channels."
        if given[2] == self.plan.out_channels:
            return "The channels are right. Check the height and the width."
        return super().remark(given)

    def working(self) -> list[WorkedStep]:
        return [*self._size.formula_steps(), channel_step(self.plan)]

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        if given[:2] != self.plan.output and given[2] == self.plan.out_channels:
            return self._size.figure(given[:2], slip)
        return super().figure(given, slip)
