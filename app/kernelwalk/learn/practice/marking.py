"""What to tell someone about the answer that they typed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kernelwalk.learn.practice.display import (
    Illustration,
)
from kernelwalk.learn.practice.question import Question, Slip
from kernelwalk.learn.practice.reading import UnreadableAnswerError

Outcome = Literal["open", "unreadable", "right", "wrong", "shown"]
# Slips can meet in one answer. Past two guesses, a diagnosis is only a list.
_MOST_GUESSES = 2


class Verdict(NamedTuple):
    state: Outcome
    message: str = ""
    slips: Sequence[Slip] = ()
    figure: Illustration | None = None
    """Only once the answer may be seen."""


def mark(question: Question, typed: Sequence[str], give_up: bool = False) -> Verdict:
    """`typed` has the text of each of the question's boxes."""
    unmarked = Verdict("open")
    if any(text.strip() for text in typed):
        try:
            given = question.read(typed)
        except UnreadableAnswerError as error:
            unmarked = Verdict("unreadable", str(error))
        else:
            if given == question.answer:
                return Verdict("right", figure=question.figure(given))
            slips = question.diagnose(given)[:_MOST_GUESSES]
            figure = question.figure(given, slips[0].name if slips else "")
            return Verdict("wrong", "" if slips else question.remark(given), slips, figure)
    if give_up:
        return Verdict("shown", unmarked.message, figure=question.figure(question.answer))
    return unmarked
