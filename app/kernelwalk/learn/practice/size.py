"""Find the output size of a convolution or a pool."""

from collections.abc import Iterator
from math import floor, prod
from typing import Self

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Axis, Op, Plan, ceil_div
from kernelwalk.learn.practice.display import (
    Illustration,
    WorkedStep,
)
from kernelwalk.learn.practice.layers import (
    OutputSizeQuestion,
    bare_figure,
    direct_axis,
    why_dilation_counts,
)
from kernelwalk.learn.practice.question import Difficulty, Slip
from kernelwalk.learn.practice.reading import Answer
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.spec.layer import OP_NAMES

_PADDING_SLIPS = ("one_side", "no_padding")


class SizeQuestion(OutputSizeQuestion):
    topic = "size"
    title = "Output size"
    telling = frozenset({"plus_one", "rounded_up", "no_dilation", "no_stride", *_PADDING_SLIPS})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        op: Op = "conv"
        if difficulty == "easy":
            axes = [direct_axis(rng.between(5, 12), rng.between(2, 5), 1, rng.between(0, 2))] * 2
        elif difficulty == "medium":
            op = rng.pick(("conv", "conv", "conv", "max_pool"))
            size, kernel = rng.between(6, 14), rng.between(2, 5 if op == "conv" else 3)
            padding = rng.between(0, 2) if op == "conv" else 0
            axes = [direct_axis(size, kernel, rng.between(2, 3), padding)] * 2
        else:
            kernel, padding, dilation = rng.between(2, 4), rng.between(1, 3), rng.between(2, 3)
            axes = [
                direct_axis(rng.between(8, 16), kernel, rng.between(1, 3), padding, dilation)
                for _ in range(2)
            ]
            if axes[0].output == axes[1].output or axes[0].stride == axes[1].stride == 1:
                return None
        if any(a.output < 2 or 2 * a.before > a.span or a.stride > a.span for a in axes):
            return None
        return cls(Plan(op, tuple(axes)))

    @property
    def prompt(self) -> str:
        layer = OP_NAMES[self.plan.op].partition(" ")[2]
        return f"What size is the output of this {layer}?"

    def possible_slips(self) -> Iterator[Slip]:
        axes = self.plan.axes
        yield Slip(
            "plus_one",
            self.per_axis(lambda a: a.output - 1),
            "Forgot the + 1",
            "The division counts how often the window moves. Where it starts, before any move, "
            "gives an output too.",
        )
        if any(a.before for a in axes):
            yield Slip(
                "one_side",
                self.per_axis(lambda a: (a.input + a.before - a.span) // a.stride + 1),
                "Padded one side only",
                f"Padding {axes[0].before} goes on both sides, so each axis gains "
                f"{2 * axes[0].before} cells.",
            )
        if any(a.leftover for a in axes):
            yield Slip(
                "rounded_up",
                self.per_axis(lambda a: ceil_div(a.padded - a.span, a.stride) + 1),
                "Rounded up",
                "One more move would push the window over the edge, so the division rounds down "
                "and the last cells go unread.",
            )
        if any(a.dilation > 1 for a in axes):
            yield Slip(
                "no_dilation",
                self.per_axis(lambda a: (a.padded - a.kernel) // a.stride + 1),
                "Ignored the dilation",
                why_dilation_counts(axes),
            )
            yield Slip(
                "span_product",
                self.per_axis(lambda a: (a.padded - a.kernel * a.dilation) // a.stride + 1),
                "Took the span as k·d",
                f"Dilation widens only the gaps between weights, so the span is d(k − 1) + 1 = "
                f"{axes[0].span}.",
            )
        if any(a.before for a in axes):
            yield Slip(
                "no_padding",
                self.per_axis(lambda a: (a.input - a.span) // a.stride + 1),
                "Left out the padding",
                "The window slides over the padded input, and has more room there.",
            )
        if any(a.stride > 1 for a in axes):
            yield Slip(
                "no_stride",
                self.per_axis(lambda a: a.padded - a.span + 1),
                "Ignored the stride",
                "That counts every place where the window fits. A stride skips some of them.",
            )
            yield Slip(
                "input_over_stride",
                self.per_axis(lambda a: a.input // a.stride),
                "Divided the input by the stride",
                "That works only if the padding makes up for the kernel. Here it does not.",
            )
        yield self.swapped_axes()
        yield Slip(
            "area",
            (prod(self.answer),) * 2,
            "Counted all the cells",
            "That is how many outputs there are. The size is their height and width.",
        )

    def diagnose(self, given: Answer) -> list[Slip]:
        if given != self.answer and tuple(map(floor, given)) == self.answer:
            why = "Part of a move gives no output, so the division rounds down."
            return [Slip("unrounded", given, "Did not round", why)]
        return super().diagnose(given)

    def working(self) -> list[WorkedStep]:
        text = "Count the moves that the window has room for, and add one for where it starts."
        return [WorkedStep(text), *self.formula_steps()]

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        name, axis = self.wrong_axis(given)
        if slip in ("swapped", "area") or given == self.answer:
            fields = bare_figure(self.plan, 0)
            return Illustration(fields, "Each place where the window stops gives one output.")
        step, moves = axis.output - 1, counted(axis.output - 1, "move")
        caption = f"the window’s last stop, after {moves}."
        if slip == "plus_one":
            step, caption = 0, f"the first output needs no move, and {moves} give the rest."
        elif slip in _PADDING_SLIPS:
            caption = f"padding (dashed) at both ends turns {axis.input} cells into {axis.padded}."
        elif slip in ("rounded_up", "unrounded"):
            caption = (
                f"the last stop leaves {counted(axis.leftover, 'cell')}, but a move needs "
                f"{axis.stride}."
            )
        elif slip in ("no_dilation", "span_product"):
            step, caption = 0, f"{axis.kernel} weights reach across {axis.span} cells."
        elif slip == "no_stride":
            step, caption = 1, f"each move takes the window {axis.stride} cells on."
        fields = bare_figure(Plan(self.plan.op, (axis,)), step)
        return Illustration(fields, f"Along the {name}: {caption}")


def _fits(axes: list[Axis]) -> bool:
    return all(a.output >= 2 and 2 * a.before < a.span and a.stride <= a.span for a in axes)


class StrideQuestion(SizeQuestion):
    """Convolutions alone, with no dilation."""

    topic = "stride"
    title = "Size with a stride"

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        kernel, padding = rng.between(2, 5), 0 if difficulty == "easy" else rng.between(1, 2)
        axes = [
            direct_axis(rng.between(6, 18), kernel, rng.between(2, 3), padding) for _ in range(2)
        ]
        if difficulty != "hard":
            axes[1] = axes[0]
        elif axes[0].output == axes[1].output:
            return None
        return cls(Plan("conv", tuple(axes))) if _fits(axes) else None


class PoolQuestion(SizeQuestion):
    topic = "pool"
    title = "Size after a pool"

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        ops: tuple[Op, ...] = ("max_pool", "avg_pool")
        if difficulty == "easy":
            kernel, stride, padding = rng.pick(((2, 2, 0), (3, 3, 0)))
        else:
            kernel, stride, padding = rng.pick(((3, 2, 0), (3, 2, 1), (4, 2, 1), (4, 3, 0)))
        axes = [direct_axis(rng.between(6, 18), kernel, stride, padding) for _ in range(2)]
        if difficulty != "hard":
            axes[1] = axes[0]
        elif axes[0].output == axes[1].output:
            return None
        return cls(Plan(rng.pick(ops), tuple(axes))) if _fits(axes) else None
