"""PyTorch's functions by name, as calls of ops. `torch.x`, `F.x` and `tensor.x` share an entry."""

import operator
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, TypeVar

from kernelwalk.core.plan import Sizes
from kernelwalk.networks.graph import Tensor, constant

Rule = Callable[..., Any]
R = TypeVar("R", bound=Rule)

FUNCTIONS: dict[str, Rule] = {}
FUNCTIONAL: dict[str, Rule] = {}
"""Those of `torch.nn.functional` that differ from their namesakes."""


class NoRuleError(Exception):
    """The function is in the table, but not with these arguments."""


def rule(names: str, table: dict[str, Rule] = FUNCTIONS) -> Callable[[R], R]:
    def enter(function: R) -> R:
        table.update(dict.fromkeys(names.split(), function))
        return function

    return enter


def named_rule(names: str) -> Callable[[R], R]:
    """The function gets its own name first."""

    def enter(function: R) -> R:
        FUNCTIONS.update({name: partial(function, name) for name in names.split()})
        return function

    return enter


def ranked_rule(stem: str) -> Callable[[R], R]:
    """For conv1d, conv2d and conv3d, and the like. The function gets the rank first."""

    def enter(function: R) -> R:
        FUNCTIONS.update({f"{stem}{rank}d": partial(function, rank) for rank in (1, 2, 3)})
        return function

    return enter


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


OPERATORS = words(
    "add sub mul truediv div floordiv mod pow matmul and or xor neg pos abs invert eq ne lt le "
    "gt ge"
)


def plain_name(name: str) -> str:
    """add for add_, __add__, __radd__ and __iadd__."""
    if not name.startswith("__"):
        return name.removesuffix("_")
    return next((core for core in (name[2:-2], name[3:-2]) if core in OPERATORS), name)


def is_in_place(name: str) -> bool:
    return name in ("__setitem__", f"{plain_name(name)}_", f"__i{plain_name(name)}__")


def whole(value: Any) -> int:
    if isinstance(value, Tensor) and value.cells == 1 and value.load:  # a size kept in a tensor
        number = value.load()
        value = number[0] if isinstance(number, list) else number
    return int(operator.index(value))


def wholes(*values: Any) -> Sizes:
    """Sizes given one by one, or as one sequence."""
    if len(values) == 1 and isinstance(values[0], list | tuple):
        values = tuple(values[0])
    return tuple(map(whole, values))


def per_axis(value: Any, rank: int) -> Sizes:
    sizes = wholes(value)
    if len(sizes) not in (1, rank):
        raise ValueError(f"it takes one size or {rank}, not {len(sizes)}")
    return sizes * (rank // len(sizes))


def operand(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Real):
        return constant((), lambda: value)
    raise TypeError("it takes tensors and numbers")


def present(*tensors: Any) -> list[Tensor]:
    """Those that are not None, such as a layer's weight and bias."""
    return [operand(tensor) for tensor in tensors if tensor is not None]
