"""Find the output size of a transposed convolution."""

from collections.abc import Iterator
from typing import Self

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Axis, Plan, effective_kernel, uncropped_output
from kernelwalk.learn.practice.display import (
    Illustration,
    WorkedStep,
)
from kernelwalk.learn.practice.layers import OutputSizeQuestion, bare_figure, why_dilation_counts
from kernelwalk.learn.practice.question import Difficulty, Slip
from kernelwalk.learn.practice.reading import Answer
from kernelwalk.learn.practice.stable_random import StableRandom

_CROP_SLIPS = ("added_padding", "one_side", "no_padding")


def _axis(
    size: int, kernel: int, stride: int, crop: int = 0, dilation: int = 1, extra: int = 0
) -> Axis:
    output = uncropped_output(size, effective_kernel(kernel, dilation), stride) - 2 * crop + extra
    return Axis(size, output, kernel, stride, dilation, crop, crop, extra)


class TransposedQuestion(OutputSizeQuestion):
    topic = "transposed"
    title = "Transposed size"
    telling = frozenset({"direct", "times_stride"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        if difficulty == "easy":
            axes = [_axis(rng.between(2, 7), rng.between(2, 5), rng.between(1, 3))] * 2
        elif difficulty == "medium":
            size, kernel, stride = rng.between(2, 9), rng.between(3, 6), rng.between(2, 3)
            axes = [_axis(size, kernel, stride, rng.between(1, 2))] * 2
        else:
            kernel, stride, crop = rng.between(2, 4), rng.between(2, 3), rng.between(1, 2)
            dilation, extra = rng.between(1, 2), rng.between(1, stride - 1)
            sizes = rng.several(range(2, 7), 2)
            if sizes[0] == sizes[1]:
                return None
            axes = [_axis(size, kernel, stride, crop, dilation, extra) for size in sizes]
        if any(not 2 <= a.output <= 22 or 2 * a.before >= a.span for a in axes):
            return None
        return cls(Plan("conv_transpose", tuple(axes)))

    @property
    def prompt(self) -> str:
        return "What size is the output of this transposed convolution?"

    def possible_slips(self) -> Iterator[Slip]:
        axes, first = self.plan.axes, self.plan.axes[0]
        if first.before:
            yield Slip(
                "added_padding",
                self.per_axis(lambda a: a.output + 4 * a.before),
                "Added the padding",
                "A convolution adds padding to its input. A transposed one goes the other way, so "
                "it cuts the padding off its output.",
            )
            yield Slip(
                "one_side",
                self.per_axis(lambda a: a.output + a.before),
                "Cropped one side only",
                f"Padding {first.before} comes off both ends: {2 * first.before} cells in all.",
            )
        if first.output_padding:
            yield Slip(
                "no_output_padding",
                self.per_axis(lambda a: a.output - a.output_padding),
                "Left out the output padding",
                f"It adds {counted(first.output_padding, 'cell')} at the end of each axis.",
            )
            yield Slip(
                "output_padding_twice",
                self.per_axis(lambda a: a.output + a.output_padding),
                "Put output padding on both sides",
                "Unlike padding, it goes at the end only.",
            )
        if first.dilation > 1:
            yield Slip(
                "no_dilation",
                self.per_axis(lambda a: a.output - a.span + a.kernel),
                "Ignored the dilation",
                why_dilation_counts(axes),
            )
        yield Slip(
            "minus_one",
            self.per_axis(lambda a: a.output + a.stride),
            "Forgot the − 1",
            "Each input stamps one copy of the kernel. Between i copies there are i − 1 strides.",
        )
        if first.stride > 1:
            yield Slip(
                "times_stride",
                self.per_axis(lambda a: a.input * a.stride),
                "Multiplied the input by the stride",
                "That works only if the padding makes up for the kernel. Here it does not.",
            )
            yield Slip(
                "no_stride",
                self.per_axis(lambda a: a.output - (a.input - 1) * (a.stride - 1)),
                "Ignored the stride",
                f"Neighbouring inputs stamp {first.stride} cells apart.",
            )
        if first.before:
            yield Slip(
                "no_padding",
                self.per_axis(lambda a: a.output + 2 * a.before),
                "Left out the padding",
                "That is the size before the padding is cut off both ends.",
            )
        if all(a.padded >= a.span for a in axes):
            yield Slip(
                "direct",
                self.per_axis(lambda a: (a.padded - a.span) // a.stride + 1),
                "Used the formula of an ordinary convolution",
                "A transposed layer goes the other way: each input stamps a whole kernel.",
            )
        yield self.swapped_axes()

    def working(self) -> list[WorkedStep]:
        text = "Each input stamps a copy of the kernel on the output, one stride after the last."
        if self.plan.axes[0].before:
            text += " Padding crops both ends."
        if self.plan.axes[0].output_padding:
            text += " Output padding, a, adds to the far end."
        return [WorkedStep(text), *self.formula_steps()]

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        name, axis = self.wrong_axis(given)
        covered = uncropped_output(axis.input, axis.span, axis.stride)
        step = axis.input - 1
        caption = f"the last stamp starts after {counted(step, 'stride')}, and ends at {covered}."
        if slip in _CROP_SLIPS:
            step = 0
            caption = f"the stamps span {covered} cells, and each end loses {axis.before}."
        elif "output_padding" in slip:
            caption = f"output padding gives the far end {counted(axis.output_padding, 'cell')}."
        elif slip == "no_dilation":
            step, caption = 0, f"one stamp reaches across {axis.span} cells."
        elif slip == "no_stride":
            step, caption = 1, f"the second stamp starts {axis.stride} cells after the first."
        fields = bare_figure(Plan("conv_transpose", (axis,)), step, "stamp")
        return Illustration(fields, f"Along the {name}: {caption}")
