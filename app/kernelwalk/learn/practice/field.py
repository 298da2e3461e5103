"""Find the receptive field of a stack of layers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Self

from kernelwalk.core.plan import effective_kernel
from kernelwalk.learn.practice.display import (
    Fact,
    Illustration,
    Ink,
    WorkedStep,
)
from kernelwalk.learn.practice.question import Difficulty, Mistake, Question, Slip
from kernelwalk.learn.practice.reading import Answer
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.spec import NetworkSpec

_WIDEST = 30


class Stage(NamedTuple):
    kernel: int
    stride: int = 1
    dilation: int = 1
    op: str = "conv"

    @property
    def span(self) -> int:
        return effective_kernel(self.kernel, self.dilation)

    @property
    def text(self) -> str:
        given = [("stride", self.stride), ("dilation", self.dilation)]
        return " ".join(
            [f"{self.op} kernel={self.kernel}", *(f"{name}={n}" for name, n in given if n > 1)]
        )

    @property
    def words(self) -> str:
        name = "convolution" if self.op == "conv" else "max pool"
        dilation = f", dilation {self.dilation}" if self.dilation > 1 else ""
        return f"{self.kernel} × {self.kernel} {name}, stride {self.stride}{dilation}"


_POOL = Stage(2, 2, op="max_pool")
_PLAIN = (Stage(2), Stage(3), Stage(3), Stage(4), Stage(5), Stage(7))
_STRIDED = (_POOL, _POOL, Stage(3, 2, op="max_pool"), Stage(3, 2), Stage(4, 2), Stage(3, 3))
_DILATED = (Stage(2, 1, 2), Stage(3, 1, 2), Stage(3, 1, 3), Stage(2, 1, 4), Stage(3, 2, 2))


def _field(stages: Sequence[Stage]) -> int:
    field = 1
    for stage in reversed(stages):
        field = (field - 1) * stage.stride + stage.span
    return field


@dataclass(frozen=True)
class FieldQuestion(Question):
    stages: tuple[Stage, ...]

    topic = "field"
    title = label = "Receptive field"
    telling = frozenset({"summed", "multiplied", "no_stride", "no_dilation", "no_pools"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        if difficulty == "easy":
            stages = rng.several(_PLAIN, rng.between(2, 3))
        elif difficulty == "medium":
            stages = (rng.pick(_PLAIN), rng.pick(_STRIDED), rng.pick(_PLAIN))
        else:
            stages = rng.several(_PLAIN[:3] + _STRIDED + _DILATED, rng.between(3, 4))
            strided = any(stage.stride > 1 for stage in stages[:-1])
            if not strided or all(stage.dilation == 1 for stage in stages):
                return None
        return cls(stages) if _field(stages) <= _WIDEST else None

    @property
    def prompt(self) -> str:
        gaps = ", gaps included" if any(stage.dilation > 1 for stage in self.stages) else ""
        return f"How many input cells wide is the receptive field of one final output{gaps}?"

    @property
    def facts(self) -> list[Fact]:
        return [Fact(f"layer {n}", stage.words) for n, stage in enumerate(self.stages, 1)]

    @property
    def hint(self) -> str:
        return "cells along one side"

    def _network(self) -> dict[str, str]:
        """One axis of it, with room for three outputs."""
        size = _field(self.stages) + 2 * prod(stage.stride for stage in self.stages)
        return {"layers": "; ".join(stage.text for stage in self.stages), "input": str(size)}

    def solve(self) -> Answer:
        return (analyse(NetworkSpec.parse(self._network())).nodes[-1].receptive_field or ()) * 2

    def _jumps(self) -> list[int]:
        """How many input cells apart the cells are that each layer reads, and then the outputs."""
        strides = [stage.stride for stage in self.stages]
        return [prod(strides[:depth]) for depth in range(len(strides) + 1)]

    def _grown(self, jumps: Sequence[int]) -> int:
        return 1 + sum((s.span - 1) * jump for s, jump in zip(self.stages, jumps, strict=False))

    def possible_slips(self) -> Iterator[Slip]:
        for name, field, title, why in self._mistaken_fields():
            yield Slip(name, (field, field), title, why)

    def _mistaken_fields(self) -> Iterator[Mistake]:
        stages, right = self.stages, _field(self.stages)
        if any(stage.stride > 1 for stage in stages):
            why = "After a stride, neighbouring cells lie further apart in the input, so every "
            why += "later layer reaches further."
            yield "no_stride", self._grown([1] * len(stages)), "Ignored the strides", why
            why = "A stride spreads out a layer’s outputs. It widens only the layers after it."
            yield "own_stride", self._grown(self._jumps()[1:]), "Applied a stride too early", why
            why = "Strides multiply: a layer’s jump is the product of all strides before it."
            last = self._grown([1, *(stage.stride for stage in stages)])
            yield "last_stride", last, "Used only the stride just before", why
            why = "Strides count for the layers after them, going from input to output."
            yield "reversed", _field(stages[::-1]), "Took the layers in reverse", why
        if any(stage.dilation > 1 for stage in stages):
            undilated = _field([stage._replace(dilation=1) for stage in stages])
            why = "A dilated kernel spans d(k − 1) + 1 cells, and the field includes the gaps."
            yield "no_dilation", undilated, "Ignored the dilation", why
        if any(stage.op != "conv" for stage in stages):
            convolutions = _field([stage for stage in stages if stage.op == "conv"])
            why = "A pool has no weights, but it has a window and a stride like any layer."
            yield "no_pools", convolutions, "Skipped the pooling", why
        why = "A window’s first cell is in the field already, so a layer adds only k − 1 more."
        yield "summed", sum(stage.span for stage in stages), "Added the kernel sizes", why
        why = "Neighbouring windows overlap, and the cells that they share count once."
        yield "multiplied", prod(stage.span for stage in stages), "Multiplied the kernel sizes", why
        why = "The layers add to a field that starts as one cell."
        yield "plus_one", right - 1, "Forgot the + 1", why
        why = "Each cell that the last layer reads has a field of its own in the layer before."
        yield "last_layer", stages[-1].span, "Looked at the last layer only", why
        why = "That is the field’s area. The question asks for one side."
        yield "area", right**2, "Counted all the cells", why

    def working(self) -> list[WorkedStep]:
        steps = [
            WorkedStep(
                "Start from one cell. Each layer adds (span − 1) × jump, where the span is the "
                "width of its window, and the jump is the product of the strides before it."
            )
        ]
        for depth, (stage, jump) in enumerate(zip(self.stages, self._jumps(), strict=False)):
            terms: list[tuple[str, Ink]] = [
                (f"{_field(self.stages[:depth])} + (", ""),
                (str(stage.span), "kernel"),
                (f" − 1)·{jump} = ", ""),
                (str(_field(self.stages[: depth + 1])), "output"),
            ]
            steps.append(
                WorkedStep(f"Layer {depth + 1}: span {stage.span}, jump {jump}.", terms=terms)
            )
        return steps

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        caption = "follow the marked output back, and see each layer widen its field."
        if "stride" in slip or slip in ("reversed", "no_pools"):
            caption = "going back through a stride multiplies the width of the field."
        elif slip == "no_dilation":
            caption = "a dilated layer reaches past the cells that it skips."
        elif slip in ("summed", "multiplied"):
            caption = "neighbouring cells share much of their fields."
        return Illustration(self._network() | {"step": "1"}, f"Along one axis: {caption}")
