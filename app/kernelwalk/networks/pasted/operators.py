"""Arithmetic and comparison. The size of each result is checked before it is made."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from kernelwalk.core import limits
from kernelwalk.networks.pasted.objects import call, is_true, items_of, kind_of, special
from kernelwalk.networks.pasted.values import (
    Class,
    Instance,
    ScriptError,
    Unknown,
    UnknownError,
    changing,
    sized,
    weigh,
    within,
)

Operator = tuple[str, Callable[[Any, Any], Any]]
BINARY: dict[type[ast.AST], Operator] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("truediv", operator.truediv),
    ast.FloorDiv: ("floordiv", operator.floordiv),
    ast.Mod: ("mod", operator.mod),
    ast.Pow: ("pow", operator.pow),
    ast.MatMult: ("matmul", operator.matmul),
    ast.LShift: ("lshift", operator.lshift),
    ast.RShift: ("rshift", operator.rshift),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
}
_ORDERS: dict[type[ast.AST], Operator] = {
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
}
_UNARY: dict[type[ast.AST], tuple[str, Callable[[Any], Any]]] = {
    ast.USub: ("neg", operator.neg),
    ast.UAdd: ("pos", operator.pos),
    ast.Invert: ("invert", operator.invert),
}
_PLAIN = (int, float, str, list, tuple, dict, set)


def known(*values: Any) -> None:
    for value in values:
        if isinstance(value, Unknown):
            raise UnknownError(value)


def binary(kind: type[ast.AST], a: Any, b: Any, in_place: bool = False) -> Any:
    name, function = BINARY[kind]
    if in_place and isinstance(a, list) and kind is ast.Add:
        return _extended(a, b)
    if method := (in_place and special(a, f"__i{name}__")) or special(a, f"__{name}__"):
        return call(method, b)
    if method := special(b, f"__r{name}__"):
        return call(method, a)
    known(a, b)
    if not (isinstance(a, _PLAIN) and isinstance(b, _PLAIN)):
        if isinstance(a, str) and kind is ast.Mod:
            return _percent(a, b)
        raise ScriptError("TypeError", f"{kind_of(a)} and {kind_of(b)} cannot be combined.")
    if isinstance(a, int) and isinstance(b, int):
        if kind is ast.Pow and abs(a) > 1:
            within(limits.CODE_BITS, (a.bit_length() - 1) * b)
        elif kind is ast.LShift:
            within(limits.CODE_BITS, b)
    elif kind is ast.Mult:
        sequence, count = (b, a) if isinstance(a, int) else (a, b)
        if isinstance(sequence, str | list | tuple) and isinstance(count, int):
            within(limits.CODE_ITEMS, len(sequence) * count)
    elif kind is ast.Mod and isinstance(a, str):
        return _percent(a, b)
    elif isinstance(a, set | dict):
        weigh((a, b))
    return sized(function(a, b))


def _extended(items: list[Any], more: Any) -> Any:
    known(more)
    added = items_of(more)
    changing(items)
    within(limits.CODE_ITEMS, len(items) + len(added))
    items += added
    return items


def unary(kind: type[ast.AST], value: Any) -> Any:
    if kind is ast.Not:
        return not is_true(value)
    name, function = _UNARY[kind]
    known(value)
    method = special(value, f"__{name}__")
    return call(method) if method else function(value)


def compare(kind: type[ast.AST], a: Any, b: Any) -> Any:
    known(a, b)
    if kind in (ast.Is, ast.IsNot):
        by_value = isinstance(a, int | str) and bool not in (type(a), type(b))
        same = a is b or (by_value and a == b)
        return same == (kind is ast.Is)
    if kind in (ast.In, ast.NotIn):
        return _contains(b, a) == (kind is ast.In)
    name, function = _ORDERS[kind]
    for own, other in ((a, b), (b, a)):
        if other is not None and (method := special(own, f"__{name}__")):
            return call(method, other)
    if isinstance(a, str | list | tuple | dict | set):
        weigh((a, b))
    return function(a, b)


def _contains(container: Any, item: Any) -> bool:
    if method := special(container, "__contains__"):
        return is_true(call(method, item))
    if not isinstance(container, dict | set | str):
        container = items_of(container)
    weigh(item if isinstance(container, dict | set) else (container, item))
    return item in container


def text_of(value: Any, quoting: bool = False) -> str:
    """As `str` gives it, or with `quoting` as `repr` does."""
    weigh(value)
    text: str = sized(_text(value, quoting))
    return text


def _text(value: Any, quoting: bool) -> str:
    known(value)
    if isinstance(value, str | int | float | None):
        return repr(value) if quoting else str(value)
    if isinstance(value, list | tuple):
        inner = ", ".join(_text(item, True) for item in value)
        return (
            f"[{inner}]"
            if isinstance(value, list)
            else f"({inner}{',' if len(value) == 1 else ''})"
        )
    if isinstance(value, Class):
        return f"<class '{value.name}'>"
    return f"{value.cls.name}()" if isinstance(value, Instance) else kind_of(value)


def formatted(value: Any, spec: str) -> str:
    _check_widths(spec)
    return format(value if isinstance(value, int | float) else text_of(value), spec)


def _check_widths(spec: str) -> None:
    if re.search(r"\d{3}|\*", spec):
        raise ScriptError("ValueError", "This format is too wide to be worked out.")


def _percent(template: str, values: Any) -> Any:
    if isinstance(values, dict):
        return Unknown("a format with named fields is not followed")
    weigh((template, values))
    for spec in re.findall(r"%[^a-zA-Z%]*", template):
        _check_widths(spec)
    given = values if isinstance(values, tuple) else (values,)
    return sized(template % tuple(v if isinstance(v, int | float) else text_of(v) for v in given))
