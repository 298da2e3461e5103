"""A Keras layer as the table sees it, and the checks of its settings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.plan import Sizes, times
from kernelwalk.networks.graph import Scope, Tensor, current_graph, misfit, weight
from kernelwalk.networks.ops.shapes import every_axis, shown
from kernelwalk.spec.base import quoted


@dataclass(eq=False)
class KerasLayer:
    kind: str
    settings: dict[str, Any]
    trainable: bool = True
    weights: list[Tensor] | None = None
    """In Keras's order. None until it is built, which its first call does."""
    is_numbered: bool = False
    """Whether its further rows are named by their number, not after it."""

    @property
    def rank(self) -> int:
        """The number in a name such as Conv2D, or 0."""
        found = re.search(r"([123])D", self.kind)
        return int(found[1]) if found else 0

    def build(self, x: Tensor, *shapes: Sequence[int] | None) -> list[Tensor]:
        """Its weights, which must have these shapes. None is one that it does without."""
        wanted = [tuple(shape) for shape in shapes if shape is not None]
        if self.weights is None:
            self.weights = [weight(shape, self.trainable) for shape in wanted]
        for built, shape in zip(self.weights, wanted, strict=False):
            if built.shape != shape:
                reason = (
                    f"it was built with weights of {times(built.shape)}, but {shown(x)} needs "
                    f"{times(shape)}"
                )
                raise misfit(self.kind.lower(), [x], reason, axes=every_axis(x))
        return self.weights

    def built_for(self, dim: int) -> int | None:
        """A size of its first weight, if it has one yet."""
        return self.weights[0].shape[dim] if self.weights else None

    def expect_rank(self, x: Tensor) -> None:
        if x.rank != self.rank + 2:
            reason = f"it takes a batch of {self.rank}-D maps with channels, but gets {shown(x)}"
            raise misfit(self.kind.lower(), [x], reason)

    def next_row(self, kind: str, part: str) -> None:
        graph = current_graph()
        path = numbered(kind) if self.is_numbered else f"{graph.scope.path}.{part}"
        graph.scope = Scope(path, kind, is_leaf=True)


def numbered(kind: str) -> str:
    return f"{kind.lower()}_{len(current_graph().nodes) + 1}"


def whole(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, int) or value < least:
        raise ValueError(f"{name} takes a whole number from {least}, not {quoted(value)}")
    limits.SIZE.check(value, "source")
    return int(value)


def per_axis(value: Any, rank: int, name: str, least: int = 1) -> Sizes:
    values = value if isinstance(value, list | tuple) else (value,) * rank
    if len(values) != rank:
        raise ValueError(f"{name} takes one number or {rank}, not {len(values)}")
    return tuple([whole(each, name, least) for each in values])


def integers(value: Any) -> Sizes:
    """One axis or size, or several."""
    values = value if isinstance(value, list | tuple | range) else [value]
    limits.DIMENSIONS.check(len(values), "source")
    if wrong := [each for each in values if not isinstance(each, int)]:
        raise ValueError(f"a size or an axis is a whole number, not {quoted(wrong[0])}")
    return tuple(values)


def choice(value: Any, name: str, *allowed: str) -> str:
    if not isinstance(value, str) or value.lower() not in allowed:
        raise ValueError(f"{name} is {' or '.join(allowed)}, not {quoted(value)}")
    return value.lower()


def is_last(data_format: Any) -> bool:
    given = data_format or "channels_last"
    return choice(given, "data_format", "channels_last", "channels_first") == "channels_last"


def grid_of(x: Tensor, data_format: Any) -> range:
    return range(1, x.rank - 1) if is_last(data_format) else range(2, x.rank)
