"""The pieces in which a question and its solution are shown."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from kernelwalk.core.derivation import Formula

Ink = Literal["", "input", "kernel", "output", "muted"]


class Fact(NamedTuple):
    name: str
    value: str
    ink: Ink = ""


class NumberGrid(NamedTuple):
    name: str
    rows: list[list[str]]
    ink: Ink


class Illustration(NamedTuple):
    """The fields of a <kernelwalk-figure>, and what to look at in it."""

    fields: dict[str, str]
    caption: str


class WorkedStep(NamedTuple):
    """A sentence of a worked solution, with its formulas or a line of coloured terms."""

    text: str
    formulas: Sequence[Formula] = ()
    terms: Sequence[tuple[str, Ink]] = ()


def signed(number: int | Fraction) -> str:
    return (str(number) if number.denominator == 1 else f"{float(number):.4g}").replace("-", "−")


def sizes_in_words(sizes: Sequence[int | Fraction]) -> str:
    """One number where the axes agree."""
    return signed(sizes[0]) if len(set(sizes)) == 1 else " × ".join(map(signed, sizes))
