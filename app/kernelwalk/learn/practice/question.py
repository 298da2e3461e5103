"""What every kind of question has: a display, an answer, known slips and a worked solution."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

from kernelwalk.core.derivation import Formula
from kernelwalk.learn.practice.dice import Dice

Difficulty = Literal["easy", "medium", "hard"]
Answer = tuple[int | Fraction, ...]
Ink = Literal["", "input", "kernel", "output", "muted"]


class Fact(NamedTuple):
    name: str
    value: str
    ink: Ink = ""


class Table(NamedTuple):
    name: str
    rows: list[list[str]]
    ink: Ink


class Figure(NamedTuple):
    """The fields of a <kernelwalk-figure>, and what to look at in it."""

    fields: dict[str, str]
    caption: str


class Step(NamedTuple):
    """A sentence of a worked solution, with its formulas or a line of coloured terms."""

    text: str
    formulas: Sequence[Formula] = ()
    terms: Sequence[tuple[str, Ink]] = ()


class Slip(NamedTuple):
    """A known mistake, and the answer to which it leads."""

    name: str
    answer: Answer
    title: str
    why: str


def signed(number: int | Fraction) -> str:
    return (str(number) if number.denominator == 1 else f"{float(number):.4g}").replace("-", "−")


class Question(ABC):
    topic: ClassVar[str]
    title: ClassVar[str]
    telling: ClassVar[frozenset[str]]
    """The slips that must not give the right answer by luck, wherever they apply."""

    @classmethod
    @abstractmethod
    def draw(cls, dice: Dice, difficulty: Difficulty) -> Self | None:
        """A candidate, or None if the dice gave numbers that make no good question."""

    @property
    @abstractmethod
    def prompt(self) -> str: ...

    @property
    @abstractmethod
    def facts(self) -> list[Fact]: ...

    @property
    def tables(self) -> list[Table]:
        return []

    @property
    @abstractmethod
    def boxes(self) -> list[str]:
        """The label of each box that the answer is typed in."""

    @property
    @abstractmethod
    def hint(self) -> str:
        """How to write the answer. It holds no example, which could be the answer."""

    @abstractmethod
    def solve(self) -> Answer:
        """The right answer, from the core."""

    @abstractmethod
    def read(self, typed: Sequence[str]) -> Answer:
        """Raises `UnreadableError` for text that is neither right nor wrong."""

    @abstractmethod
    def written(self, answer: Answer) -> str: ...

    @abstractmethod
    def possible_slips(self) -> Iterator[Slip]:
        """Each slip that this question leaves room for, the likeliest first."""

    @abstractmethod
    def working(self) -> list[Step]: ...

    @abstractmethod
    def figure(self, given: Answer, slip: str = "") -> Figure:
        """The figure that best answers someone who gave this answer, by this slip."""

    def remark(self, given: Answer) -> str:
        """What can be said of a wrong answer that matches no slip."""
        return "Compare your steps with the working below."

    @cached_property
    def answer(self) -> Answer:
        return self.solve()

    @cached_property
    def slips(self) -> list[Slip]:
        return [slip for slip in self.possible_slips() if slip.answer != self.answer]

    def diagnose(self, given: Answer) -> list[Slip]:
        return [slip for slip in self.slips if slip.answer == given]

    def is_telling(self) -> bool:
        return not any(
            slip.name in self.telling and slip.answer == self.answer
            for slip in self.possible_slips()
        )
