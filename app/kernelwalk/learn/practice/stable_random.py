"""Chance that repeats. `random` and NumPy do not promise the same draws in every version."""

from collections.abc import Sequence
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")


class StableRandom:
    """Draw n is the SHA-256 of the name and n."""

    def __init__(self, name: str) -> None:
        self._name, self._draws = name, 0

    def _draw(self) -> int:
        self._draws += 1
        return int.from_bytes(sha256(f"{self._name}/{self._draws}".encode()).digest())

    def pick(self, options: Sequence[T]) -> T:
        return options[self._draw() % len(options)]

    def between(self, least: int, most: int) -> int:
        return self.pick(range(least, most + 1))

    def several(self, options: Sequence[T], count: int) -> tuple[T, ...]:
        """Up to 64 picks, as the digits of one draw."""
        number, picks = self._draw(), []
        for _ in range(count):
            number, digit = divmod(number, len(options))
            picks.append(options[digit])
        return tuple(picks)
