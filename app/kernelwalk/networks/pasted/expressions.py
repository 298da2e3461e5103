"""Works out expressions. One that needs an unknown value is unknown itself."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from kernelwalk.networks.graph import MisfitError
from kernelwalk.networks.pasted import operators
from kernelwalk.networks.pasted.methods import dictionary
from kernelwalk.networks.pasted.objects import (
    PYTHONS_ERRORS,
    abandon,
    call,
    get,
    is_true,
    item_of,
    items_of,
    put,
    put_item,
    store,
)
from kernelwalk.networks.pasted.values import (
    Bound,
    BudgetError,
    Class,
    CodeRun,
    ScriptError,
    Unknown,
    UnknownError,
    Written,
    sized,
    spend,
    spoil,
    trusted,
    weigh,
)
from kernelwalk.spec.base import quoted

_TRAINING = ("backward", "step", "minimize", "apply_gradients", "train_on_batch")


@dataclass(eq=False, slots=True)
class CallFrame:
    names: dict[str, Any]
    parent: "CallFrame | None" = None
    shared: dict[str, "CallFrame"] = field(default_factory=dict)
    """Where its global and nonlocal names live."""
    method_of: "tuple[Class, Any] | None" = None
    """The class and the instance, for `super()`."""
    yielded: list[Any] | None = None
    is_class: bool = False

    def outwards(self) -> Iterator["CallFrame"]:
        frame: CallFrame | None = self
        while frame:
            yield frame
            frame = frame.parent


class Expressions:
    def __init__(self, run: CodeRun, assumed: dict[str, Any]) -> None:
        self.run, self.assumed = run, assumed
        self._rules: dict[type, Callable[[Any, CallFrame], Any]] = {
            getattr(ast, name[1:]): getattr(self, name)
            for name in dir(self)
            if name[0] == "_" and name[1].isupper()
        }

    def value(self, node: ast.expr, frame: CallFrame) -> Any:
        run = self.run
        run.steps += 1
        if run.steps > run.most_steps:
            spend(0)
        try:
            return (self._rules.get(type(node)) or self._not_followed)(node, frame)
        except UnknownError as error:
            return error.unknown
        except BudgetError:
            raise
        except PYTHONS_ERRORS as error:
            message = f"This cannot be worked out: {type(error).__name__}: {str(error)[:100]}."
            raise ScriptError(type(error).__name__, message) from None

    def _not_followed(self, node: ast.AST, _: CallFrame) -> Any:
        raise ScriptError("", f"Kernelwalk does not follow Python's {type(node).__name__}.")

    def _doubt(self, node: ast.stmt | ast.expr, unknown: Unknown) -> Unknown:
        if unknown.why.startswith("what this"):
            return unknown
        source = f" (line {unknown.line})" if unknown.line != node.lineno else ""
        return Unknown(f"what this does cannot be told, as {unknown.why}{source}", node.lineno)

    def _in_doubt(self, node: ast.expr, frame: CallFrame, unknown: Unknown) -> Any:
        """An expression that may or may not be reached. What it changes becomes unknown."""
        run, outer, made = self.run, self.run.doubt, len(self.run.instances)
        run.doubt = self._doubt(node, unknown)
        try:
            return self.value(node, frame)
        except (ScriptError, MisfitError):
            return unknown
        finally:
            run.doubt = outer
            del run.instances[made:]  # a layer that may never be made is no candidate for the model

    def _Constant(self, node: ast.Constant, _: CallFrame) -> Any:
        if isinstance(node.value, bytes | complex):
            return Unknown("bytes and complex numbers are not followed")
        return node.value if isinstance(node.value, float | str) else sized(node.value)

    def _Name(self, node: ast.Name, frame: CallFrame | None) -> Any:
        name = node.id
        while frame:
            if name in frame.names:
                return trusted(frame.names[name]) if self.run.spoiled else frame.names[name]
            frame = frame.parent
        if name in self.assumed:
            return self.assumed[name]
        why = f"{quoted(name)} has no value here. Write its value, or paste its definition"
        return Unknown(why, node.lineno)

    def _Attribute(self, node: ast.Attribute, frame: CallFrame) -> Any:
        owner = self.value(node.value, frame)
        self.run.line = node.lineno
        return get(owner, node.attr)

    def _Subscript(self, node: ast.Subscript, frame: CallFrame) -> Any:
        container, key = self.value(node.value, frame), self.value(node.slice, frame)
        self.run.line = node.lineno
        return item_of(container, key)

    def _Slice(self, node: ast.Slice, frame: CallFrame) -> slice:
        ends = (node.lower, node.upper, node.step)
        return slice(*(end and self.value(end, frame) for end in ends))

    def _items(self, nodes: list[ast.expr], frame: CallFrame, mark: bool = False) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += items_of(self.value(node.value, frame))
                sized(items)
            else:
                item = self.value(node, frame)
                items.append(_written(item, node) if mark else item)
        return items

    def _List(self, node: ast.List, frame: CallFrame) -> list[Any]:
        return self._items(node.elts, frame)

    def _Tuple(self, node: ast.Tuple, frame: CallFrame) -> tuple[Any, ...]:
        return tuple(self._items(node.elts, frame))

    def _Set(self, node: ast.Set, frame: CallFrame) -> set[Any]:
        weigh(items := self._items(node.elts, frame))
        return set(items)

    def _Dict(self, node: ast.Dict, frame: CallFrame) -> Any:
        pairs: list[Any] = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key:
                pairs.append((self.value(key, frame), self.value(value, frame)))
            else:
                pairs += dictionary(self.value(value, frame)).items()
        return sized(dictionary(pairs))

    def _BinOp(self, node: ast.BinOp, frame: CallFrame) -> Any:
        a, b = self.value(node.left, frame), self.value(node.right, frame)
        self.run.line, self.run.site = node.lineno, None
        return operators.binary(type(node.op), a, b)

    def _UnaryOp(self, node: ast.UnaryOp, frame: CallFrame) -> Any:
        return operators.unary(type(node.op), self.value(node.operand, frame))

    def _BoolOp(self, node: ast.BoolOp, frame: CallFrame) -> Any:
        settles, unknown, result = isinstance(node.op, ast.Or), None, None
        for part in node.values:
            if unknown is not None:
                result = self._in_doubt(part, frame, unknown)
            else:
                result = self.value(part, frame)
                if part is node.values[-1]:
                    return result
            try:
                if is_true(result) == settles:
                    # `unknown and False` is false either way. `unknown or 3` may not be 3.
                    return result if unknown is None or not settles else unknown
            except UnknownError as error:
                unknown = error.unknown
        return unknown

    def _Compare(self, node: ast.Compare, frame: CallFrame) -> Any:
        left, result = self.value(node.left, frame), True
        for op, comparator in zip(node.ops, node.comparators, strict=True):
            if not is_true(result):
                break
            right = self.value(comparator, frame)
            left, result = right, operators.compare(type(op), left, right)
        return result

    def _IfExp(self, node: ast.IfExp, frame: CallFrame) -> Any:
        try:
            chosen = node.body if is_true(self.value(node.test, frame)) else node.orelse
        except UnknownError as error:
            for branch in (node.body, node.orelse):
                self._in_doubt(branch, frame, error.unknown)
            raise
        return self.value(chosen, frame)

    def _NamedExpr(self, node: ast.NamedExpr, frame: CallFrame) -> Any:
        self.assign(node.target, value := self.value(node.value, frame), frame)
        return value

    def _JoinedStr(self, node: ast.JoinedStr, frame: CallFrame) -> Any:
        text = ""
        for part in node.values:
            text = sized(text + operators.text_of(self.value(part, frame)))
        return text

    def _FormattedValue(self, node: ast.FormattedValue, frame: CallFrame) -> str:
        value = self.value(node.value, frame)
        if node.conversion != -1:
            value = operators.text_of(value, quoting=node.conversion == ord("r"))
        spec = operators.text_of(self.value(node.format_spec, frame)) if node.format_spec else ""
        return operators.formatted(value, spec)

    def _rounds(self, loops: list[ast.comprehension], frame: CallFrame) -> Iterator[None]:
        if not loops:
            yield
            return
        loop = loops[0]
        for item in items_of(self.value(loop.iter, frame)):
            self.assign(loop.target, item, frame)
            if all(is_true(self.value(test, frame)) for test in loop.ifs):
                yield from self._rounds(loops[1:], frame)

    def _collected(self, item: ast.expr, loops: list[ast.comprehension], outer: CallFrame) -> Any:
        frame = CallFrame({}, outer)
        try:
            return sized([self.value(item, frame) for _ in self._rounds(loops, frame)])
        except UnknownError as error:
            targets = (name for loop in loops for name in names_set_by(loop.target))
            frame.names = dict.fromkeys(targets, error.unknown) | frame.names
            self._in_doubt(item, frame, error.unknown)
            raise

    def _ListComp(self, node: ast.ListComp | ast.SetComp, frame: CallFrame) -> Any:
        return self._collected(node.elt, node.generators, frame)

    _GeneratorExp = _ListComp

    def _SetComp(self, node: ast.SetComp, frame: CallFrame) -> set[Any]:
        weigh(items := self._ListComp(node, frame))
        return set(items)

    def _DictComp(self, node: ast.DictComp, frame: CallFrame) -> dict[Any, Any]:
        pair = ast.copy_location(ast.Tuple([node.key, node.value]), node)
        return dictionary(self._collected(pair, node.generators, frame))

    def _Yield(self, node: ast.Yield | ast.YieldFrom, frame: CallFrame) -> None:
        """A generator runs to its end at once, and gives a list."""
        value = self.value(node.value, frame) if node.value else None
        frame.yielded = [] if frame.yielded is None else frame.yielded
        items = value if isinstance(node, ast.YieldFrom) else [value]
        operators.binary(ast.Add, frame.yielded, items, in_place=True)

    _YieldFrom = _Yield

    def _Call(self, node: ast.Call, frame: CallFrame) -> Any:
        function, run = self.value(node.func, frame), self.run
        try:
            args, kwargs = self._arguments(node, frame)
        except UnknownError as error:
            if isinstance(function, Bound):
                abandon(function.function, function.args, error.unknown)
            args, kwargs, function = [], {}, error.unknown
        if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args:
            args = [*next((f.method_of for f in frame.outwards() if f.method_of), ())]
        if isinstance(node.func, ast.Attribute) and node.func.attr in _TRAINING:
            run.is_training = True
        run.line, run.site = node.lineno, node
        if not run.depth:
            run.outer_site = node
        if isinstance(function, Unknown):
            self.handed_over(node, function, [*args, *kwargs.values()])
        result = call(function, *args, **kwargs)
        run.line = node.lineno
        return result

    def handed_over(self, node: ast.Call, function: Unknown, arguments: list[Any]) -> None:
        """An unknown function has got these arguments."""

    def _arguments(self, node: ast.Call, frame: CallFrame) -> tuple[list[Any], dict[str, Any]]:
        args = self._items(node.args, frame, mark=True)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, frame)
            more = (
                {keyword.arg: _written(value, keyword.value)} if keyword.arg else dictionary(value)
            )
            if twice := more.keys() & kwargs.keys():
                raise ScriptError("TypeError", f"{quoted(twice.pop())} is given twice.")
            kwargs.update(more)
        return args, kwargs

    def assign(self, target: ast.expr, value: Any, frame: CallFrame) -> None:
        spend(1)
        match target:
            case ast.Name(name) if name in frame.shared:
                store(frame.shared[name].names, name, value)
            case ast.Name(name):
                frame.names[name] = value
            case ast.Attribute(owner, name):
                put(self.value(owner, frame), name, value)
            case ast.Subscript(container, key):
                put_item(self.value(container, frame), self.value(key, frame), value)
            case ast.Tuple(targets) | ast.List(targets):
                for inner, item in zip(targets, _unpacked(targets, value), strict=True):
                    self.assign(
                        inner.value if isinstance(inner, ast.Starred) else inner, item, frame
                    )

    def update(self, node: ast.AugAssign, frame: CallFrame) -> None:
        old, change = self.value(node.target, frame), self.value(node.value, frame)
        self.run.line, self.run.site = node.lineno, None
        try:
            new = operators.binary(type(node.op), old, change, in_place=True)
        except UnknownError as error:
            new = error.unknown
            if isinstance(old, list):
                spoil(old, new)
        self.assign(node.target, new, frame)


def _written(value: Any, node: ast.expr) -> Any:
    if type(value) not in (int, Written):
        return value
    number = Written(value)
    number.places = (*getattr(value, "places", ())[:3], node)
    return number


def _unpacked(targets: list[ast.expr], value: Any) -> list[Any]:
    try:
        items = items_of(value)
    except UnknownError as error:
        return [error.unknown] * len(targets)
    star = next((n for n, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        items[star:end] = [items[star:end]]
    if len(items) != len(targets):
        message = f"There are {len(items):,} values to unpack into {len(targets)} names."
        raise ScriptError("ValueError", message, is_check=True)
    return items


def walked(node: ast.AST) -> Iterator[ast.AST]:
    for inner in ast.walk(node):
        spend(1)
        yield inner


def names_set_by(code: ast.AST) -> set[str]:
    names = (node for node in walked(code) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
