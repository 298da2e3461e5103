"""A set of questions, as a URL names it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle, islice
from typing import Annotated, Any

from pydantic import field_validator

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.learn.practice.counts import CostQuestion, ParametersQuestion
from kernelwalk.learn.practice.field import FieldQuestion
from kernelwalk.learn.practice.matrix import MatrixQuestion
from kernelwalk.learn.practice.network import NetworkQuestion
from kernelwalk.learn.practice.output_padding import OutputPaddingQuestion
from kernelwalk.learn.practice.padding import PaddingQuestion
from kernelwalk.learn.practice.question import Difficulty, Question
from kernelwalk.learn.practice.size import PoolQuestion, SizeQuestion, StrideQuestion
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.learn.practice.transposed import TransposedQuestion
from kernelwalk.learn.practice.value import ValueQuestion
from kernelwalk.learn.practice.volume import VolumeQuestion
from kernelwalk.spec.base import Name, Spec, quoted
from kernelwalk.spec.sizes import whole_number

# Topics take turns in this order, so a new one goes at the end.
_KINDS: tuple[type[Question], ...] = (
    SizeQuestion,
    PaddingQuestion,
    ValueQuestion,
    MatrixQuestion,
    TransposedQuestion,
    FieldQuestion,
    StrideQuestion,
    PoolQuestion,
    OutputPaddingQuestion,
    VolumeQuestion,
    ParametersQuestion,
    CostQuestion,
    NetworkQuestion,
)
TOPICS = {kind.topic: kind for kind in _KINDS}
LONGEST_SEED = 40
_MOST_DRAWS = 20_000  # a full set takes a few hundred at most


class SetSpec(Spec):
    """The defaults are part of what a stored link means, so they stay as they are."""

    seed: str = "1"
    topics: tuple[str, ...] = ("size", "padding", "value", "matrix", "transposed", "field")
    difficulty: Annotated[Difficulty, Name] = "medium"
    count: int = 6

    @field_validator("seed", mode="before")
    @classmethod
    def _read_seed(cls, given: Any) -> str:
        seed = " ".join(str(given).split())
        if len(seed) > LONGEST_SEED or not seed.isprintable():
            message = f"seed takes up to {LONGEST_SEED} printable characters, not {quoted(seed)}."
            raise InputError("seed", message)
        # Bytes have only ASCII's cases, which no version of Unicode will change.
        return seed.encode().lower().decode()

    @field_validator("topics", mode="before")
    @classmethod
    def _read_topics(cls, given: Any) -> tuple[str, ...]:
        names = re.findall(r"[^\s,;]+", str(given).lower())
        for name in names or [given]:
            if name not in TOPICS:
                message = f"There is no topic {quoted(name)}. Known: {', '.join(TOPICS)}."
                raise InputError("topics", message)
        return tuple(topic for topic in TOPICS if topic in names)

    @field_validator("count", mode="before")
    @classmethod
    def _read_count(cls, given: Any) -> int:
        try:
            count = whole_number(given, "count", 1)
        except InputError:
            message = f"count takes 1 to {limits.QUESTIONS.most} questions, not {quoted(given)}."
            raise InputError("count", message) from None
        limits.QUESTIONS.check(count, "count")
        return count

    @property
    def fields(self) -> dict[str, str]:
        return {
            "seed": self.seed,
            "topics": ",".join(self.topics),
            "difficulty": self.difficulty,
            "count": str(self.count),
        }


def _stream(spec: SetSpec, topic: str) -> Iterator[Question]:
    """Each topic draws by itself, so its questions do not depend on the rest of the set."""
    rng, kind = StableRandom(f"{spec.seed}/{topic}/{spec.difficulty}"), TOPICS[topic]
    seen: set[Question] = set()
    for _ in range(_MOST_DRAWS):
        question = kind.draw(rng, spec.difficulty)
        if question is not None and question not in seen:
            seen.add(question)
            if question.is_telling():
                yield question
    raise RuntimeError(f"{topic} has too few {spec.difficulty} questions to fill a set.")


@lru_cache(maxsize=64)  # a class asks for one set again with every answer
def questions_of(spec: SetSpec) -> tuple[Question, ...]:
    """The topics take turns."""
    streams = [_stream(spec, topic) for topic in spec.topics]
    return tuple(map(next, islice(cycle(streams), spec.count)))
