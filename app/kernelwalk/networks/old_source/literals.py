"""The values that pasted arguments may have: constants, short tuples and whole-number sums."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import quoted

# PyTorch prints these strings without their quotes.
_BARE_WORDS = {"same", "valid", "zeros", "reflect", "replicate", "circular", "nearest", "bilinear"}
_ARITHMETIC: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_LONGEST_TUPLE = 8


def at_line(line: int, message: str) -> InputError:
    return InputError("source", f"Line {line}: {message}")


def last_name(node: ast.expr) -> str:
    """`Conv2d` of `torch.nn.Conv2d`; empty unless the node is a plain dotted name."""
    root = node
    while isinstance(root, ast.Attribute):
        root = root.value
    if not isinstance(root, ast.Name):
        return ""
    return node.attr if isinstance(node, ast.Attribute) else root.id


def literal(node: ast.expr, constants: dict[str, Any]) -> Any:
    try:
        return _value(node, constants)
    except RecursionError:
        raise InputError("source", "An argument is nested too deeply. Write its value.") from None


def _value(node: ast.expr, constants: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value) if value is None or isinstance(value, int | float | str):
            return value
        case ast.Tuple(items) | ast.List(items) if len(items) <= _LONGEST_TUPLE:
            values = tuple(_value(item, constants) for item in items)
            inner = (cell for value in values if isinstance(value, tuple) for cell in value)
            if not any(isinstance(cell, tuple) for cell in inner):
                return values
        case ast.Name() | ast.Attribute():
            if (name := last_name(node)) in constants or name in _BARE_WORDS:
                return constants.get(name, name)
            message = f"{quoted(name)} has no value here. Write the number, or assign it above."
            raise InputError("source", message)
        case ast.UnaryOp(ast.USub(), operand):
            if isinstance(number := _value(operand, constants), int | float):
                return -number
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            a, b = _value(left, constants), _value(right, constants)
            if _can_work_out(a, op, b):
                return _ARITHMETIC[type(op)](a, b)
    raise InputError("source", "An argument would have to be run. Write its value instead.")


def _can_work_out(a: Any, op: ast.operator, b: Any) -> bool:
    if not all(type(number) is int and abs(number) <= limits.SIZE.most for number in (a, b)):
        return False
    if isinstance(op, ast.Pow):
        return bool(0 <= b < 32)
    return bool(b) or not isinstance(op, ast.FloorDiv)
