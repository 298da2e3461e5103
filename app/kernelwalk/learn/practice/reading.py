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
_TOKEN = re.compile(
    r"(?P<name>(?:(?<![0-9])|(?!x))[a-z][a-z_0-9,′'^]{0,15}(?= ?[=:]))"
    r"|(?P<number>[-+]?(?:[0-9]{1,15}(?:\.[0-9]{0,9}|/[1-9][0-9]{0,3})?|\.[0-9]{1,9})(?![0-9.]))"
    r"|(?P<between>\\times|(?:x|by|and)(?![a-z])|[,;:×✕✖⨯*·])"
    r"|(?P<word>[a-z]+)|[ =]|(?P<other>.)"
)
_UNITS = re.compile(
    r"\b(?:cells?|pixels?|px|zeros?|(?:on )?each side|per side|on the|at the|for the"
    r"|param(?:eter)?s|weights|multiply-adds|multiplications|macs)\b"
)
_AFFIXES = re.compile(r"^(?:out(?:put)?|pad(?:ding)?|[op])_?(?=[a-z0-9])|_?(?:out|o|['′^])$")
_THOUSANDS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}([,.' ])[0-9]{3}(?:\1[0-9]{3})*(?![0-9])")
_WEIGHT = re.compile(r"w?([1-9][0-9]?)")
_ZERO = re.compile(r"0*\.?0*|[-·o]")

# The words by which people name each place in an answer.
Places = Sequence[str]
_HEIGHT, _WIDTH = (
    "h height high tall rows vertical down",
    "w width wide columns cols horizontal across",
)
_AXES: dict[int, Places] = {
    1: [f"l length long {_WIDTH}"],
    2: [_HEIGHT, _WIDTH],
    3: [_HEIGHT, _WIDTH, "c ch channel channels d depth deep maps filters"],
}
_SIDES: Places = ["before left l start front 1", "after right r end back 2"]


class UnreadableAnswerError(Exception):
    """Its message says how to write the answer."""


def _plain(text: str) -> str:
    if len(text) > LONGEST:
        raise UnreadableAnswerError(f"{quoted(text)} is too long for an answer.")
    # NFKC turns subscripts and full-width forms into ASCII.
    text = unicodedata.normalize("NFKC", text).translate(_DASHES).lower()
    return " ".join(re.sub(r"[$(){}\[\]]", "", text).split())


def _place_of(label: str, places: Places) -> int | None:
    spellings = {label, _AFFIXES.sub("", label)}
    return next((n for n, words in enumerate(places) if spellings & set(words.split())), None)


def _tokens(text: str, places: Places) -> list[Fraction | str] | None:
    """The numbers and the known labels, in order. None if the text holds anything else."""
    plain = re.sub(r"^- ", "-", _UNITS.sub(" ", _plain(text)).strip().removesuffix("."))
    found: list[Fraction | str] = []
    previous = None
    for token in _TOKEN.finditer(plain):
        kind, word = token.lastgroup, token[0]
        if kind == "number":
            if word[0] in "+-" and previous == "number":  # a sum, as in 1 +1
                return None
            found.append(Fraction(word))
        elif kind in ("name", "word") and _place_of(word, places) is not None:
            found.append(word)
        elif kind in ("word", "other") or (kind == "name" and found):
            return None  # only the whole answer may have a name of its own, as in o = 3
        previous = kind or previous
    return found


def _labels(text: str, places: Places) -> list[str]:
    return [token for token in _tokens(text, places) or () if isinstance(token, str)]


def _read(text: str, places: Places, advice: str, one_for_all: bool = False) -> Answer:
    """A number for each place. Labels, all before their numbers or all after, set the order."""
    tokens, labels = _tokens(text, places) or [], _labels(text, places)
    numbers = [token for token in tokens if isinstance(token, Fraction)]
    order = [_place_of(label, places) for label in labels]
    # Only the last number may have a label of its own, as in 7 × 7, 16 channels.
    in_order = not labels or (order == [len(places) - 1] and tokens[-1] == labels[0])
    paired = len(labels) == len(numbers) and labels in (tokens[::2], tokens[1::2])
    if not numbers or not (in_order or paired):
        raise UnreadableAnswerError(f"{quoted(text)} cannot be read. {advice}")
    if len(numbers) == 1 and one_for_all:
        return (numbers[0],) * len(places)
    if len(numbers) != len(places):
        raise UnreadableAnswerError(
            f"{quoted(text)} has {counted(len(numbers), 'number')}. {advice}"
        )
    if not paired:
        return tuple(numbers)
    if len(set(order)) < len(places):
        raise UnreadableAnswerError(f"{quoted(text)} names one thing twice. {advice}")
    return tuple(numbers[order.index(place)] for place in range(len(places)))


def read_number(text: str) -> Answer:
    return _read(text, [""], "Give one number, already worked out.")


def read_count(text: str) -> Answer:
    """A whole number, so any mark before three digits groups thousands."""
    return read_number(_THOUSANDS.sub(lambda count: count[0].replace(count[1], ""), _plain(text)))


def read_sizes(text: str, like: Answer, one_for_all: bool = False) -> Answer:
    """As many sizes as `like` has. One stands for all if they are equal, or if so told."""
    places = _AXES[len(like)]
    if len(like) == 1:
        row = re.sub(r"^1 ?[x×] ?(?=[0-9])", "", _plain(text))  # 1 × n
        return _read(text if row == _plain(text) else row, places, "Give one number.")
    one_for_all = len(set(like)) == 1 or (one_for_all and not _labels(text, places))
    return _read(text, places, "Give two numbers: height × width.", one_for_all)


def read_volume(text: str, like: Answer) -> Answer:
    """Height, width and channels. Without labels the channels may also come first."""
    volume = _read(text, _AXES[3], "Give three numbers: height × width × channels.")
    # The questions' maps are square, so the two sizes that agree are height and width.
    channels_first = like[0] == like[1] and volume[0] != volume[1] == volume[2]
    return (*volume[1:], volume[0]) if channels_first and not _labels(text, _AXES[3]) else volume


def read_sides(text: str) -> Answer:
    """Padding before and after. One number without a label stands for both."""
    advice = "Give two numbers: before, after."
    return _read(text, _SIDES, advice, one_for_all=not _labels(text, _SIDES))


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
