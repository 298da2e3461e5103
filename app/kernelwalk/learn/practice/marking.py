"""What to tell someone about the answer that they typed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kernelwalk.learn.practice.display import Illustration
from kernelwalk.learn.practice.question import Question, Slip
from kernelwalk.learn.practice.reading import UnreadableAnswerError

Outcome = Literal["open", "unreadable", "right", "aided", "wrong", "shown"]
"""Only `right` scores. `aided` is the right answer, given with the solution in view."""
_AIDED = "That matches the solution. You had seen it already, so it does not count for your score."
# Slips can meet in one answer. Past two guesses, a diagnosis is only a list.
_MOST_GUESSES = 2


class Verdict(NamedTuple):
    state: Outcome
    message: str = ""
    slips: Sequence[Slip] = ()
    figure: Illustration | None = None
    """Only once the answer may be seen."""

    @property
    def reveals(self) -> bool:
        """Whether it shows the solution to someone who has not found it. A page remembers that."""
        return self.state in ("aided", "wrong", "shown")


def mark(question: Question, typed: Sequence[str], seen: bool = False) -> Verdict:
    """`typed` has the text of each box. `seen`: the solution was asked for, or shown before."""
    unmarked = Verdict("open")
    if any(text.strip() for text in typed):
        try:
            given = question.read(typed)
        except UnreadableAnswerError as error:
            unmarked = Verdict("unreadable", str(error))
        else:
            if given == question.answer:
                figure = question.figure(given)
                return (
                    Verdict("aided", _AIDED, (), figure)
                    if seen
                    else Verdict("right", "", (), figure)
                )
            slips = question.diagnose(given)[:_MOST_GUESSES]
            figure = question.figure(given, slips[0].name if slips else "")
            return Verdict("wrong", "" if slips else question.remark(given), slips, figure)
    if seen:
        return Verdict("shown", unmarked.message, figure=question.figure(question.answer))
    return unmarked
