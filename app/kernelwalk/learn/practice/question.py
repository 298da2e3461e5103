"""What every kind of question has: a display, an answer, known slips and a worked solution."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

from kernelwalk.learn.practice.display import (
    Fact,
    Illustration,
    NumberGrid,
    WorkedStep,
    sizes_in_words,
)
from kernelwalk.learn.practice.reading import Answer, read_sizes
from kernelwalk.learn.practice.stable_random import StableRandom

Difficulty = Literal["easy", "medium", "hard"]


class Slip(NamedTuple):
    """A known mistake, and the answer to which it leads."""

    name: str
    answer: Answer
    title: str
    why: str


Mistake = tuple[str, int, str, str]
"""A slip in one number of an answer: its name, that number, its title and why."""


class Question(ABC):
    topic: ClassVar[str]
    title: ClassVar[str]
    label: ClassVar[str]
    layout: ClassVar[Literal["single", "row", "table"]] = "single"
    """Of the answer's boxes: one, side by side, or one to a line."""
    telling: ClassVar[frozenset[str]]
    """The slips that must not give the right answer by luck, wherever they apply."""

    @classmethod
    @abstractmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        """A candidate, or None if the numbers drawn make no good question."""

    @property
    @abstractmethod
    def prompt(self) -> str: ...

    @property
    @abstractmethod
    def facts(self) -> list[Fact]: ...

    @property
    def tables(self) -> list[NumberGrid]:
        return []

    @property
    def boxes(self) -> list[str]:
        """The label of each box that the answer is typed in."""
        return [self.label]

    @property
    @abstractmethod
    def hint(self) -> str:
        """How to write the answer. It holds no example, which could be the answer."""

    @abstractmethod
    def solve(self) -> Answer:
        """The right answer, from the core."""

    def read(self, typed: Sequence[str]) -> Answer:
        """Raises `UnreadableAnswerError` for text that is neither right nor wrong."""
        return read_sizes(typed[0], self.answer)

    def written(self, answer: Answer) -> str:
        return sizes_in_words(answer)

    @abstractmethod
    def possible_slips(self) -> Iterator[Slip]:
        """Each slip that this question leaves room for, the likeliest first."""

    @abstractmethod
    def working(self) -> list[WorkedStep]: ...

    @abstractmethod
    def figure(self, given: Answer, slip: str = "") -> Illustration:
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
