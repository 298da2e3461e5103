"""From pasted text to the layer calls of its one Sequential, in order of execution."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass, replace
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.old_source.literals import at_line, last_name, literal
from kernelwalk.spec.base import quoted

_PRINTED_CHILD = re.compile(r"[ \t]*\(([\w.\- ]{1,60})\): (\d{1,9} x )?")
_SEQUENTIALS = ("Sequential", "Conv2dNormActivation", "Conv3dNormActivation")
_LEAVES_LAYERS_ALONE = {"print", "summary", "compile", "fit", "eval", "train", "to", "cuda", "cpu"}
_ONLY_SEQUENTIAL = "Paste one Sequential, or give the network as layers."


@dataclass(frozen=True)
class Call:
    """One layer as it was written. An argument is only evaluated if it matters."""

    kind: str
    line: int
    arguments: list[ast.expr]
    keywords: dict[str, ast.expr]
    constants: dict[str, Any]
    name: str | None = None

    def bind(self, signature: str, ignored: str = "") -> dict[str, Any]:
        """The arguments by name. `signature` has the positional order; `_` marks an idle one."""
        order = signature.split()
        if len(self.arguments) > len(order):
            message = f"{self.kind} has too many positional arguments. Give them by name."
            raise InputError("source", message)
        nodes = dict(zip(order, self.arguments, strict=False))
        for name, node in self.keywords.items():
            if name in nodes:
                raise InputError("source", f"{self.kind} is given {name} twice.")
            if name in order:
                nodes[name] = node
            elif f"_{name}" not in order and not re.fullmatch(ignored, name):
                message = f"{self.kind} has no argument {quoted(name)} that Kernelwalk knows."
                raise InputError("source", message)
        return {k: literal(node, self.constants) for k, node in nodes.items() if k[0] != "_"}


def read_calls(text: str) -> tuple[list[Call], bool]:
    """The calls, and whether the text was PyTorch's printed form."""
    limits.SOURCE.check(len(text), "source")
    lines = re.split(r"\r\n?|\n", text.replace("\xa0", " "))
    lines = ["" if line.lstrip().startswith("```") else line for line in lines]
    names = {n: m[1] for n, line in enumerate(lines, 1) if (m := _PRINTED_CHILD.match(line))}
    code = _as_python(lines, names) if names else textwrap.dedent("\n".join(lines))
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
        reader = _Reader(names)
        reader.read(statements)
    except SyntaxError as error:
        raise at_line(error.lineno or 1, f"This is not Python: {error.msg[:100]}.") from None
    except (RecursionError, MemoryError):
        raise InputError("source", "The source is nested too deeply. Flatten it.") from None
    except UnicodeError:
        raise InputError("source", "The source holds characters that are not text.") from None
    return reader.only_model(), bool(names)


def _as_python(lines: list[str], names: dict[int, str]) -> str:
    """The printed form without its `(0):` prefixes and with commas, line for line."""
    code = []
    for number, line in enumerate(lines, start=1):
        line = (line.partition("): ")[2] if number in names else line).strip()
        if number + 1 in names and line.endswith("(") and line[:-1] not in _SEQUENTIALS:
            raise at_line(
                number,
                f"{quoted(line[:-1])} is not a Sequential, so it prints its layers in the order "
                f"of their definition, which need not be the order they run in. {_ONLY_SEQUENTIAL}",
            )
        code.append(line + "," * line.endswith(")"))
    return "\n".join(code)


class _Reader:
    def __init__(self, printed_names: dict[int, str]) -> None:
        self.printed_names = printed_names
        self.constants: dict[str, Any] = {}
        self.models: dict[str, list[Call]] = {}
        self.nested: set[str] = set()
        self.copied = 0

    def read(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Import() | ast.ImportFrom() | ast.Assert() | ast.Pass():
                    pass
                case ast.Expr(ast.Constant()) | ast.Expr(ast.Name()) | ast.Return(ast.Name()):
                    pass
                case ast.FunctionDef(args=ast.arguments(args=[], kwonlyargs=[])):
                    self.read(statement.body)
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self._assign(last_name(target), value)
                case ast.Expr(value) | ast.Return(ast.expr() as value):
                    self._expression(value)
                case ast.ClassDef():
                    message = f"A class runs its layers as its forward says. {_ONLY_SEQUENTIAL}"
                    raise at_line(statement.lineno, message)
                case _:
                    message = "This statement would have to be run. Write the layers out instead."
                    raise at_line(statement.lineno, message)

    def _assign(self, name: str, value: ast.expr) -> None:
        first = value.elts[0] if isinstance(value, ast.List) and value.elts else value
        if isinstance(first, ast.Call) or (isinstance(value, ast.List) and not value.elts):
            self.models[name] = self._calls(value)
            self.nested.discard(name)
            return
        try:
            constant = literal(value, self.constants)
        except InputError as error:
            raise at_line(value.lineno, error.message) from None
        limits.CONSTANTS.check(len(self.constants) + 1, "source")
        # A fresh dict, so that earlier calls keep the values that they were written with.
        self.constants = {**self.constants, name: constant}

    def _expression(self, value: ast.expr) -> None:
        if isinstance(value, ast.Call) and last_name(value.func) in _LEAVES_LAYERS_ALONE:
            owner = value.func.value if isinstance(value.func, ast.Attribute) else None
            if not isinstance(owner, ast.Call):
                return
        match value:
            case ast.Call(ast.Attribute(owner, method), arguments) if (
                last_name(owner) in self.models
            ):
                self._method(self.models[last_name(owner)], method, arguments, value)
            case _:
                self.models[f"line {value.lineno}:{value.col_offset}"] = self._calls(value)

    def _method(self, calls: list[Call], method: str, args: list[ast.expr], at: ast.Call) -> None:
        if method in ("add", "append", "extend") and len(args) == 1:
            calls += self._calls(args[0])
        elif method == "add_module" and len(args) == 2:
            calls += self._calls(ast.Tuple(args))
        elif method == "build" and len(shape := [*args, *(k.value for k in at.keywords)]) == 1:
            calls.insert(0, Call("Input", at.lineno, [], {"batch_shape": shape[0]}, self.constants))
        else:
            raise at_line(at.lineno, f"{quoted(method)} may change the model. {_ONLY_SEQUENTIAL}")
        limits.LAYERS.check(len(calls), "source")

    def _calls(self, node: ast.expr) -> list[Call]:
        match node:
            case ast.Tuple([ast.Constant(str(name)), layer]):
                return self._named(name, layer)
            case ast.List(items) | ast.Tuple(items):
                return self._joined(items)
            case ast.Dict(keys, values) if all(keys):
                pairs = zip(keys, values, strict=True)
                return self._joined([ast.Tuple([key, value]) for key, value in pairs if key])
            case ast.Starred(inner):
                return self._calls(inner)
            case ast.Name() | ast.Attribute() if last_name(node) in self.models:
                self.nested.add(last_name(node))
                self.copied += len(self.models[last_name(node)])
                limits.LINKS.check(self.copied, "source")
                return list(self.models[last_name(node)])
            case ast.Call(ast.Attribute(ast.Call() as model, how)) if how in _LEAVES_LAYERS_ALONE:
                return self._calls(model)
            case ast.Call():
                return self._call(node)
        message = "This is no layer, or would have to be run. Write the layers out, one by one."
        raise at_line(getattr(node, "lineno", 1), message)

    def _call(self, node: ast.Call) -> list[Call]:
        kind = last_name(node.func)
        keywords = {keyword.arg or "**": keyword.value for keyword in node.keywords}
        if not kind or "**" in keywords:
            message = f"This call would have to be run to know its layer. {_ONLY_SEQUENTIAL}"
            raise at_line(node.lineno, message)
        if kind == "OrderedDict":
            named = [ast.Tuple([ast.Constant(name), value]) for name, value in keywords.items()]
            return self._joined([*node.args, *named])
        if kind == "Sequential" or (self.printed_names and kind in _SEQUENTIALS):
            return self._joined([*node.args, *(v for k, v in keywords.items() if k == "layers")])
        name = self.printed_names.get(node.lineno)
        if isinstance(given := keywords.pop("name", None), ast.Constant):
            name = given.value if isinstance(given.value, str) else None
        return [Call(kind, node.lineno, node.args, keywords, self.constants, name)]

    def _named(self, name: str, node: ast.expr) -> list[Call]:
        calls = self._calls(node)
        return [replace(calls[0], name=name)] if len(calls) == 1 else calls

    def _joined(self, nodes: list[ast.expr]) -> list[Call]:
        calls = []
        for node in nodes:
            calls += self._calls(node)
            limits.LAYERS.check(len(calls), "source")
        return calls

    def only_model(self) -> list[Call]:
        models = [calls for name, calls in self.models.items() if calls and name not in self.nested]
        if len(models) > 1:
            first, second = models[0][0], models[1][0]
            raise at_line(
                second.line,
                f"{quoted(second.kind)} is no part of the model at line {first.line}, so the order "
                f"that they run in is unknown. {_ONLY_SEQUENTIAL}",
            )
        return models[0] if models else []
