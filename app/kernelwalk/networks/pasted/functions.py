"""A function of the pasted code, and how its arguments meet its parameters."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kernelwalk.core import limits
from kernelwalk.networks.pasted.expressions import CallFrame
from kernelwalk.networks.pasted.objects import Function
from kernelwalk.networks.pasted.values import Class, ScriptError, current_run, spend, within
from kernelwalk.spec.base import quoted


@dataclass(eq=False, repr=False)
class PastedFunction(Function):
    name: str
    parameters: ast.arguments
    defaults: dict[str, Any]
    closure: CallFrame
    body: Callable[[CallFrame], Any]
    cls: Class | None = None
    """The class that defines it, if it is a method."""

    @property
    def positional(self) -> list[str]:
        return [arg.arg for arg in (*self.parameters.posonlyargs, *self.parameters.args)]

    @property
    def required(self) -> list[str]:
        return [name for name in self.positional if name not in self.defaults]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        frame = CallFrame(self._bind(args, kwargs), self.closure)
        if self.cls and args:
            frame.method_of = self.cls, args[0]
        run = current_run()
        within(limits.CODE_DEPTH, run.depth + 1)
        run.depth += 1
        try:
            return self.body(frame)
        finally:
            run.depth -= 1

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        spec, positional = self.parameters, self.positional
        names = [*positional, *(arg.arg for arg in spec.kwonlyargs)]
        spend(4 + (len(names) + len(args) + len(kwargs)) // 2)
        given = dict(zip(positional, args, strict=False))
        if spec.vararg:
            given[spec.vararg.arg] = args[len(positional) :]
        elif len(args) > len(positional):
            raise self._error(f"is given {len(args) - len(positional)} too many arguments")
        own = set(names[len(spec.posonlyargs) :])
        others: dict[str, Any] = {}
        for name, value in kwargs.items():
            if name in own and name in given:
                raise self._error(f"is given {quoted(name)} twice")
            if name not in own and not spec.kwarg:
                raise self._error(f"has no argument {quoted(name)}")
            (given if name in own else others)[name] = value
        if spec.kwarg:
            given[spec.kwarg.arg] = others
        given = self.defaults | given
        if missing := [name for name in names if name not in given]:
            raise self._error(f"needs {' and '.join(missing[:8])}")
        return given

    def _error(self, fault: str) -> ScriptError:
        name = self.cls.name if self.cls and self.name == "__init__" else self.name
        return ScriptError("TypeError", f"{name[:60]} {fault[:200]}.")
