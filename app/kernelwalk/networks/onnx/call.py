"""One operation with its inputs, as a rule sees it."""

from dataclasses import dataclass
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.plan import Sizes
from kernelwalk.networks.graph import Tensor
from kernelwalk.networks.onnx.stored import Array


class NoOnnxRuleError(Exception):
    """The shape depends on the input's values, or the op has a form that no rule covers."""


@dataclass(slots=True, eq=False)
class Known(Tensor):
    """A small constant whose numbers are at hand, since a shape may be computed from them."""

    numbers: Any = None


def known(numbers: Array) -> Known:
    return Known(numbers.shape, numbers=numbers, load=lambda: numbers)


@dataclass(slots=True)
class Call:
    op: str
    inputs: list[Any]
    """Tensors, lists of them, and None for one that is left out."""
    attributes: dict[str, Any]
    outputs: int
    opset: int

    @property
    def x(self) -> Tensor:
        return self.tensor(0)

    @property
    def tensors(self) -> list[Tensor]:
        return self.among(*range(len(self.inputs)))

    def has(self, slot: int) -> bool:
        return slot < len(self.inputs) and self.inputs[slot] is not None

    def tensor(self, slot: int) -> Tensor:
        if not self.has(slot) or not isinstance(found := self.inputs[slot], Tensor):
            raise ValueError(f"its input {slot + 1} is missing")
        return found

    def among(self, *slots: int) -> list[Tensor]:
        return [self.tensor(slot) for slot in slots if self.has(slot)]

    def integer(self, name: str, default: int | None = None) -> int:
        if not isinstance(value := self.attributes.get(name, default), int):
            raise ValueError(f"its {name} is not a whole number")
        return value

    def text(self, name: str, default: str) -> str:
        return str(self.attributes.get(name) or default)

    def numbers(self, name: str, slot: int | None = None) -> list[Any]:
        """Many settings were attributes in old opsets, and are inputs now."""
        if slot is None or not self.has(slot):
            return list(self.attributes.get(name, ()))
        if not isinstance(given := self.inputs[slot], Known):
            if self.tensor(slot).cells:
                raise NoOnnxRuleError
            return []
        return list(given.numbers.ravel().tolist())

    def integers(self, name: str, slot: int | None = None) -> Sizes:
        return tuple([int(number) for number in self.numbers(name, slot)])

    def sizes(self, name: str, count: int, least: int) -> Sizes:
        """An attribute with so many sizes. By default, each is the least that it can be."""
        sizes = self.integers(name) or (least,) * count
        if len(sizes) != count or min(sizes) < least:
            raise ValueError(f"its {name} is not {count} numbers of at least {least}")
        limits.SIZE.check(max(sizes), "model")
        return sizes
