"""Answers as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.notes import counted
from kernelwalk.spec.base import quoted

Answer = tuple[int | Fraction, ...]

LONGEST = 120
_DASHES = str.maketrans(dict.fromkeys("−–—‐", "-"))
_NAME = re.compile(r"\b[a-z][a-z_0-9,′]{0,11} ?= ?")
_UNITS = re.compile(r"\b(?:cells?|pixels?|px|zeros?|wide|(?:on )?each side|per side)\b")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,9}|/[1-9][0-9]{0,3})?|\.[0-9]{1,9})")
_BETWEEN = re.compile(r"[\s,;:x×✕✖⨯*·]+|\\times|by|and")
_SIDE = re.compile(r"before|after")
_WEIGHT = re.compile(r"w?([1-9][0-9]?)")
_ZERO = re.compile(r"0*\.?0*|[-·o]")


class UnreadableAnswerError(Exception):
    """Its message says how to write the answer."""


def _plain(text: str) -> str:
    if len(text) > LONGEST:
        raise UnreadableAnswerError(f"{quoted(text)} is too long for an answer.")
    # NFKC turns subscripts and full-width forms into ASCII.
    text = unicodedata.normalize("NFKC", text).translate(_DASHES).lower()
    return " ".join(re.sub(r"[$(){}\[\]]", "", text).split())


def _numbers(text: str, advice: str) -> Answer:
    plain = _UNITS.sub(" ", _NAME.sub(" ", _plain(text)))
    plain = re.sub(r"^- ", "-", plain.strip(" .") if plain.endswith(".") else plain.strip())
    words = [word for word in _BETWEEN.split(plain) if word]
    if not words or not all(map(_NUMBER.fullmatch, words)):
        raise UnreadableAnswerError(f"{quoted(text)} cannot be read. {advice}")
    return tuple(map(Fraction, words))


def _miscounted(text: str, count: int, advice: str) -> UnreadableAnswerError:
    return UnreadableAnswerError(f"{quoted(text)} has {counted(count, 'number')}. {advice}")


def read_number(text: str) -> Answer:
    advice = "Give one number, already added up."
    if len(numbers := _numbers(text, advice)) > 1:
        raise _miscounted(text, len(numbers), advice)
    return numbers


def read_sizes(text: str, like: Answer) -> Answer:
    """As many sizes as `like` has. One stands for all, if they are equal."""
    advice = "Give one number." if len(like) == 1 else "Give two numbers: height × width."
    numbers = _numbers(text, advice)
    if len(numbers) == 1 == len(set(like)):
        return numbers * len(like)
    if len(like) == 1 and len(numbers) == 2 and numbers[0] == 1:  # a row, as 1 × n
        return numbers[1:]
    if len(numbers) != len(like):
        raise _miscounted(text, len(numbers), advice)
    return numbers


def read_sides(text: str) -> Answer:
    """Padding before and after. One number stands for both."""
    advice = "Give two numbers: before, after."
    sides = _SIDE.findall(_plain(text))
    try:
        numbers = _numbers(re.sub(r"(?i)(before|after) ?=?", " ", text), advice)
    except UnreadableAnswerError:
        raise UnreadableAnswerError(f"{quoted(text)} cannot be read. {advice}") from None
    if len(numbers) > 2 or (sides and len(numbers) == 1):
        raise _miscounted(text, len(numbers), advice)
    if len(numbers) == 1:
        return numbers * 2
    return numbers[::-1] if sides[:1] == ["after"] else numbers


def read_weights(boxes: Sequence[str], weights: int) -> Answer:
    """The number of the weight in each box, or 0. The first box may hold the whole row."""
    cells = [re.sub(r"w[ _]+", "w", _plain(box)) for box in boxes]
    if len(pasted := re.split(r"[ ,;&]+", cells[0])) > 1 and not any(cells[1:]):
        if len(pasted) > len(cells):
            raise UnreadableAnswerError(
                f"That is {len(pasted)} entries, but the row has {len(cells)}."
            )
        boxes = cells = pasted + [""] * (len(cells) - len(pasted))
    row = []
    for place, (cell, box) in enumerate(zip(cells, boxes, strict=True), 1):
        if _ZERO.fullmatch(cell):
            row.append(0)
        elif (weight := _WEIGHT.fullmatch(cell)) and int(weight[1]) <= weights:
            row.append(int(weight[1]))
        else:
            raise UnreadableAnswerError(
                f"Box {place} holds {quoted(box)}. Write one of {weight_symbol(0)} to "
                f"{weight_symbol(weights - 1)}, or leave it blank for zero."
            )
    return tuple(row)
