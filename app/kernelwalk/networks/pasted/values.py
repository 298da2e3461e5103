"""The values of pasted code that are not plain Python ones, and the state of its run."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError


class Unknown:
    """What cannot be known, such as a data loader. It is an error only if the model needs it."""

    def __init__(self, why: str, line: int | None = None) -> None:
        self.why, self.line = why, line or current_run().line
        self.sentence = f"{why[:1].upper()}{why[1:]}."

    def _needed(self, *_: object) -> NoReturn:
        raise UnknownError(self)

    __bool__ = __index__ = __int__ = __float__ = __iter__ = __len__ = __getitem__ = _needed
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _needed


class UnknownError(Exception):
    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


class ScriptError(Exception):
    """An exception of the pasted code, which that code may catch."""

    def __init__(self, kind: str, message: str, is_check: bool = False) -> None:
        self.kind, self.message, self.line = kind, message, current_run().line
        self.is_about_shapes = is_check
        """The code's own check has failed. In a trace that is a misfit, not bad input."""

    def unknown(self) -> Unknown:
        """What stands for the result that was not reached."""
        unknown = Unknown(self.message.removesuffix("."), self.line)
        unknown.sentence = self.message
        return unknown


class BudgetError(InputError):
    """Past a limit, or past following. Nothing in the pasted code can catch it."""


def at_line(line: int | None, message: str) -> InputError:
    return InputError("source", f"Line {line}: {message}" if line else f"In entry: {message}")


_GIVE_THE_MODEL = "give the live model in Python, as in Network(model=model), or its ONNX export"
NOT_PASTED = f"Paste its definition in place of the import, or {_GIVE_THE_MODEL}"
BUILT_ELSEWHERE = (
    "A ready-made model's code is not part of the paste. Choose its preset if it has one, "
    f"such as resnet18 or vgg16, or {_GIVE_THE_MODEL}"
)


@dataclass(eq=False, repr=False)
class Namespace:
    name: str
    members: dict[str, Any]
    advice: str = f"Check its spelling, or paste its definition, or {_GIVE_THE_MODEL}"
    """What to do about a name that it lacks."""


class Class:
    def __init__(self, name: str, bases: list["Class"], members: dict[str, Any]) -> None:
        self.name, self.bases, self.members = name, bases, members
        self.is_pasted = False
        # Each ancestor at its last place, which is Python's order for all but tangled families.
        line = [ancestor for base in bases for ancestor in base.lineage]
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(line)))]

    def find(self, name: str) -> Any:
        """The member, or `MISSING`."""
        for ancestor in self.lineage:
            if name in ancestor.members:
                return ancestor.members[name]
        return MISSING


MISSING: Any = object()


@dataclass(eq=False, repr=False, slots=True)
class Instance:
    cls: Class
    attributes: dict[str, Any] = field(default_factory=dict)
    payload: Any = None
    """A stand-in's own object, which pasted code cannot reach."""
    site: ast.Call | None = None
    """The call that made it."""
    line: int | None = None
    outer_site: ast.Call | None = None
    """The outermost call under way then, such as `resnet18()`."""
    is_nested: bool = False
    """Made while a layer of the pasted code was being made."""

    def is_a(self, cls: Class) -> bool:
        return cls in self.cls.lineage


@dataclass(eq=False, repr=False)
class Property:
    getter: Any
    setter: Any = None


@dataclass(eq=False, repr=False)
class Unbound:
    """A static method, or with `takes_class` a class method."""

    function: Any
    takes_class: bool = False


@dataclass(eq=False, repr=False, slots=True)
class Bound:
    """A method with its instance, or a partial application."""

    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Super:
    instance: Instance
    after: Class


class Record(tuple[Any, ...]):
    """A named tuple."""

    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, **fields: Any) -> "Record":
        record = cls(fields.values())
        record.names = tuple(fields)
        return record


class Written(int):
    """A number that remembers the arguments that it came through, so that an edit can find it."""

    places: tuple[ast.expr, ...] = ()


@dataclass(eq=False)
class CodeRun:
    """One reading of pasted code, with all its traces."""

    steps: int = 0
    most_steps: int = limits.CODE_STEPS.most
    depth: int = 0
    line: int | None = None
    site: ast.Call | None = None
    outer_site: ast.Call | None = None
    making: int = 0
    """Instances whose `__init__` is under way."""
    doubt: Unknown | None = None
    """Set while code is followed that may or may not run."""
    is_training: bool = False
    """Set by a backward pass. The rest of its loop is not worth following."""
    instances: list[Instance] = field(default_factory=list)
    lost: list[tuple[Unknown, Instance]] = field(default_factory=list)
    """Instances that were stored in something unknown."""
    spoiled: dict[int, tuple[object, Unknown]] = field(default_factory=dict)
    """What may have been changed in a way that is not known, by id."""
    originals: dict[int, tuple[Any, Any]] | None = None
    """During a trace: what it has changed, and a copy from before."""
    state: dict[str, Any] = field(default_factory=dict)
    """For the stand-ins' own use."""
    notes: list[str] = field(default_factory=list)


_run: ContextVar[CodeRun] = ContextVar("run")
current_run: Callable[[], CodeRun] = _run.get


@contextmanager
def running(run: CodeRun) -> Iterator[CodeRun]:
    token = _run.set(run)
    try:
        yield run
    finally:
        _run.reset(token)


def within(limit: limits.Limit, amount: int) -> None:
    if amount > limit.most:
        raise past(limit)


def past(limit: limits.Limit) -> BudgetError:
    message = f"The code goes past the limit of {limit.most:,} {limit.what}. {limit.advice}"
    return BudgetError("source", at_line(current_run().line, message.rstrip()).message)


def spend(steps: int) -> None:
    run = current_run()
    run.steps += steps
    if run.steps > run.most_steps:
        raise past(limits.CODE_STEPS)


def sized(value: Any) -> Any:
    """The value, once its size is paid for."""
    if isinstance(value, int):
        within(limits.CODE_BITS, value.bit_length())
    elif isinstance(value, str | list | tuple | dict | set):
        within(limits.CODE_ITEMS, len(value))
        spend(len(value) // 16)
    elif isinstance(value, complex):
        raise ScriptError("ValueError", "A complex number is not understood.")
    return value


def weigh(value: Any, depth: int = 0) -> None:
    """Pay for all that a value holds, before Python compares, hashes or prints it.

    A few lines make a list that holds itself, or holds another 2⁶⁰ times.
    """
    if isinstance(value, str):
        spend(len(value) // 16)
    elif isinstance(value, list | tuple | set | dict | slice):
        within(limits.CODE_DEPTH, depth)
        if isinstance(value, slice):
            value = (value.start, value.stop, value.step)
        spend(1 + len(value))
        for item in value.items() if isinstance(value, dict) else value:
            if not isinstance(item, int | float):
                weigh(item, depth + 1)


def spoil(value: object, why: Unknown) -> None:
    current_run().spoiled.setdefault(id(value), (value, why))


def trusted(value: Any) -> Any:
    """The value, or the reason why it can no longer be known."""
    spoiled = current_run().spoiled
    return spoiled[id(value)][1] if id(value) in spoiled else value


@contextmanager
def undoing() -> Iterator[None]:
    """Whatever the code changes inside is changed back."""
    run = current_run()
    spend(len(run.spoiled) // 16)
    before, originals = (run.originals, run.spoiled.copy()), dict[int, tuple[Any, Any]]()
    run.originals = originals
    try:
        yield
    finally:
        for container, contents in originals.values():
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(contents)
        run.originals, run.spoiled = before


def changing(container: list[Any] | dict[Any, Any] | set[Any], owner: object = None) -> None:
    """To be called before each change, so that a trace can be undone, and a doubt remembered."""
    run = current_run()
    if run.originals is not None and id(container) not in run.originals:
        spend(len(container) // 16)
        run.originals[id(container)] = container, container.copy()
    if run.doubt is not None:
        spoil(container if owner is None else owner, run.doubt)
