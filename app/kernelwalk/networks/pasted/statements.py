"""Follows statements.

Where a condition is unknown, both branches are followed in doubt: whatever they set or change
becomes unknown. So a statement is never dropped, and the model is refused if it needs the result.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, Literal, NamedTuple

from kernelwalk.core import limits
from kernelwalk.networks.graph import MisfitError
from kernelwalk.networks.pasted import operators
from kernelwalk.networks.pasted.builtins import EXCEPTION
from kernelwalk.networks.pasted.expressions import CallFrame, Expressions, names_set_by
from kernelwalk.networks.pasted.functions import PastedFunction
from kernelwalk.networks.pasted.objects import (
    PYTHONS_ERRORS,
    call,
    get,
    is_true,
    items_of,
    special,
)
from kernelwalk.networks.pasted.packages import NAMED_TUPLE, record_class
from kernelwalk.networks.pasted.values import (
    MISSING,
    NOT_PASTED,
    BudgetError,
    Class,
    CodeRun,
    Instance,
    Namespace,
    Property,
    ScriptError,
    Unbound,
    Unknown,
    UnknownError,
    spend,
    spoil,
    within,
)
from kernelwalk.spec.base import quoted

_IDLE_DECORATOR = re.compile(
    r"torch|tf\b|keras|jit|grad|autocast|regist|export|abstract|cache|wraps|overload|override|"
    r"deprecat|doc",
    re.IGNORECASE,
)


class Exit(NamedTuple):
    kind: Literal["continue", "break", "return"]
    value: Any = None
    doubt: Unknown | None = None
    """Set if it may not happen."""


def dotted(node: ast.expr) -> str:
    """`torch.nn.Conv2d` of that name or of a call of it."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Call):
        spend(1)
        if isinstance(node, ast.Attribute):
            parts.append(node.attr[:60])
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return ".".join([getattr(node, "id", "")[:200], *reversed(parts)])


class Statements(Expressions):
    def __init__(
        self, run: CodeRun, assumed: dict[str, Any], packages: dict[str, Namespace]
    ) -> None:
        super().__init__(run, assumed)
        self.packages, self.globals = packages, CallFrame({})

    def block(self, statements: list[ast.stmt], frame: CallFrame) -> Exit | None:
        for number, statement in enumerate(statements):
            if leaving := self.follow(statement, frame):
                if leaving.doubt is not None:
                    later = self.perhaps(statements[number + 1 :], frame, leaving.doubt)
                    return _furthest(leaving, later)
                return leaving
        return None

    def follow(self, node: ast.stmt, frame: CallFrame) -> Exit | None:
        self.run.line = node.lineno
        spend(1)
        try:
            leaving: Exit | None = (self._rules.get(type(node)) or self._not_followed)(node, frame)
        except BudgetError:
            raise
        except PYTHONS_ERRORS as error:
            message = f"This cannot be worked out: {type(error).__name__}: {str(error)[:100]}."
            raise ScriptError(type(error).__name__, message) from None
        return leaving

    def perhaps(self, statements: list[ast.stmt], frame: CallFrame, doubt: Unknown) -> Exit | None:
        run, before, leaving = self.run, frame.names.copy(), None
        spend(len(before) // 4)
        outer, run.doubt = run.doubt, doubt
        try:
            for statement in statements:
                try:
                    leaving = _furthest(leaving, self.follow(statement, frame))
                except (ScriptError, UnknownError, MisfitError):
                    frame.names.update(dict.fromkeys(names_set_by(statement), doubt))
        finally:
            run.doubt = outer
        for name, value in frame.names.items():
            if before.get(name, MISSING) is not value:
                frame.names[name] = doubt
        return leaving and Exit(leaving.kind, doubt, doubt)

    def _Expr(self, node: ast.Expr, frame: CallFrame) -> None:
        self.value(node.value, frame)

    def _Pass(self, *_: object) -> None:
        pass

    def _Assign(self, node: ast.Assign, frame: CallFrame) -> None:
        value = self.value(node.value, frame)
        for target in node.targets:
            self.assign(target, value, frame)

    def _AnnAssign(self, node: ast.AnnAssign, frame: CallFrame) -> None:
        if frame.is_class and isinstance(node.target, ast.Name):
            dict.__setitem__(frame.names.setdefault("__annotations__", {}), node.target.id, None)
        if node.value:
            self.assign(node.target, self.value(node.value, frame), frame)

    def _AugAssign(self, node: ast.AugAssign, frame: CallFrame) -> None:
        self.update(node, frame)

    def _Delete(self, node: ast.Delete, frame: CallFrame) -> None:
        spend(len(node.targets))
        for target in node.targets:
            if isinstance(target, ast.Name):
                frame.names.pop(target.id, None)
            elif isinstance(target, ast.Attribute | ast.Subscript):
                self._delete_from(self.value(target.value, frame), target, frame)

    def _delete_from(
        self, owner: Any, target: ast.Attribute | ast.Subscript, frame: CallFrame
    ) -> None:
        is_item = isinstance(target, ast.Subscript)
        key = self.value(target.slice, frame) if isinstance(target, ast.Subscript) else target.attr
        if method := special(owner, "__delitem__" if is_item else "__delattr__"):
            call(method, key)
        elif isinstance(key, Unknown):
            spoil(owner, key)
        elif not isinstance(owner, Unknown):
            call(get(owner if is_item else owner.attributes, "pop"), key)

    def _Return(self, node: ast.Return, frame: CallFrame) -> Exit:
        return Exit("return", self.value(node.value, frame) if node.value else None)

    def _Break(self, *_: object) -> Exit:
        return Exit("break")

    def _Continue(self, *_: object) -> Exit:
        return Exit("continue")

    def _Global(self, node: ast.Global | ast.Nonlocal, frame: CallFrame) -> None:
        for name in node.names:
            spend(4)
            homes = [] if isinstance(node, ast.Global) else list(frame.outwards())[1:]
            frame.shared[name] = next((f for f in homes if name in f.names), self.globals)

    _Nonlocal = _Global

    def _If(self, node: ast.If, frame: CallFrame) -> Exit | None:
        try:
            chosen = node.body if is_true(self.value(node.test, frame)) else node.orelse
        except UnknownError as error:
            doubt = self._doubt(node, error.unknown)
            return _furthest(*(self.perhaps(b, frame, doubt) for b in (node.body, node.orelse)))
        return self.block(chosen, frame)

    def _For(self, node: ast.For, frame: CallFrame) -> Exit | None:
        def rounds() -> Iterator[None]:
            items = self.value(node.iter, frame)
            for item in items if isinstance(items, range) else items_of(items):
                self.assign(node.target, item, frame)
                yield

        return self._loop(node, rounds(), frame)

    def _While(self, node: ast.While, frame: CallFrame) -> Exit | None:
        def rounds() -> Iterator[None]:
            while is_true(self.value(node.test, frame)):
                yield

        return self._loop(node, rounds(), frame)

    def _loop(
        self, node: ast.For | ast.While, rounds: Iterator[None], frame: CallFrame
    ) -> Exit | None:
        run, leaving = self.run, None
        was_training, run.is_training = run.is_training, False
        try:
            for _ in count():
                try:
                    if next(rounds, MISSING) is MISSING:
                        return self.block(node.orelse, frame)
                except UnknownError as error:
                    doubt = self._doubt(node, error.unknown)
                    break
                leaving = self.block(node.body, frame)
                if leaving and leaving.kind != "continue":
                    if leaving.doubt is None:
                        return leaving if leaving.kind == "return" else None
                    doubt = leaving.doubt
                    break
                if run.is_training and run.originals is None:
                    doubt = Unknown("a training loop is not followed to its end", node.lineno)
                    break
            if isinstance(node, ast.For):
                self.assign(node.target, doubt, frame)
            leaving = _furthest(leaving, self.perhaps([*node.body, *node.orelse], frame, doubt))
            return leaving if leaving and leaving.kind == "return" else None
        finally:
            run.is_training |= was_training

    def _With(self, node: ast.With, frame: CallFrame) -> Exit | None:
        for item in node.items:
            context = self.value(item.context_expr, frame)
            if item.optional_vars:
                self.assign(item.optional_vars, context, frame)
        return self.block(node.body, frame)

    def _Assert(self, node: ast.Assert, frame: CallFrame) -> None:
        try:
            if is_true(self.value(node.test, frame)):
                return
        except UnknownError:
            return
        said = self.value(node.msg, frame) if node.msg else None
        self.run.line = node.lineno
        detail = f": {said[:200].rstrip('.')}" if isinstance(said, str) else ""
        raise ScriptError("AssertionError", f"An assertion fails{detail}.", is_check=True)

    def _Raise(self, node: ast.Raise, frame: CallFrame) -> None:
        error = self.value(node.exc, frame) if node.exc else None
        cls = error.cls if isinstance(error, Instance) else error
        kind = cls.name if isinstance(cls, Class) else "Exception"
        said = error.attributes.get("args") if isinstance(error, Instance) else None
        text = said[0] if isinstance(said, tuple) and said and isinstance(said[0], str) else ""
        self.run.line = node.lineno
        message = f"The code raises {kind[:60]}: {text[:200]}".rstrip(": .")
        raise ScriptError(kind, f"{message}.", is_check=kind != "NotImplementedError")

    def _Try(self, node: ast.Try, frame: CallFrame) -> Exit | None:
        try:
            leaving = self._handled(node, frame)
        except ScriptError:
            if leaving := self.block(node.finalbody, frame):
                return leaving
            raise
        return self.block(node.finalbody, frame) or leaving

    def _handled(self, node: ast.Try, frame: CallFrame) -> Exit | None:
        try:
            leaving = self.block(node.body, frame)
        except ScriptError as error:
            spend(4 * len(node.handlers))
            handler = next((h for h in node.handlers if _catches(h, error)), None)
            if handler is None:
                raise
            if handler.name:
                frame.names[handler.name] = Instance(EXCEPTION)
            return self.block(handler.body, frame)
        return leaving or self.block(node.orelse, frame)

    def _Match(self, node: ast.Match, frame: CallFrame) -> Exit | None:
        subject = self.value(node.subject, frame)
        for number, case in enumerate(node.cases):
            try:
                applies = self._matches(case.pattern, subject, frame) and (
                    not case.guard or is_true(self.value(case.guard, frame))
                )
            except UnknownError as error:
                doubt = self._doubt(node, error.unknown)
                return _furthest(*(self.perhaps(c.body, frame, doubt) for c in node.cases[number:]))
            if applies:
                return self.block(case.body, frame)
        return None

    def _matches(self, pattern: ast.pattern, subject: Any, frame: CallFrame) -> bool:
        spend(1)
        match pattern:
            case ast.MatchValue(value):
                return is_true(operators.compare(ast.Eq, subject, self.value(value, frame)))
            case ast.MatchSingleton(value):
                return is_true(operators.compare(ast.Is, subject, value))
            case ast.MatchOr(patterns):
                return any(self._matches(inner, subject, frame) for inner in patterns)
            case ast.MatchAs(None, None):
                return True
        return bool(self._not_followed(pattern, frame))

    def _package(self, path: str) -> Any:
        spend(len(path) // 16)
        absolute = path.lstrip(".")
        first, *rest = absolute.split(".")
        found = self.packages.get(path.removesuffix(absolute) + first)
        if found is None:
            return Unknown(f"{quoted(path)} is not known to Kernelwalk. {NOT_PASTED}")
        for name in rest:
            spend(1)
            found = get(found, name)
        return found

    def _Import(self, node: ast.Import, frame: CallFrame) -> None:
        for alias in node.names:
            spend(2)
            first = alias.name.partition(".")[0]
            frame.names[alias.asname or first] = self._package(
                alias.name if alias.asname else first
            )

    def _ImportFrom(self, node: ast.ImportFrom, frame: CallFrame) -> None:
        path = "." * node.level + (node.module or "")
        for alias in node.names:
            spend(2)
            if alias.name != "*":
                frame.names[alias.asname or alias.name] = self._package(f"{path}.{alias.name}")
            elif isinstance(package := self._package(path), Namespace):
                spend(len(package.members) // 4)
                frame.names.update(package.members)

    def _function(self, name: str, node: ast.FunctionDef | ast.Lambda, frame: CallFrame) -> Any:
        spec = node.args
        positional = [*spec.posonlyargs, *spec.args]
        pairs = [
            *zip(positional[::-1], spec.defaults[::-1], strict=False),
            *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
        ]
        spend((len(positional) + len(pairs)) // 4)
        defaults = {arg.arg: self.value(default, frame) for arg, default in pairs if default}

        def body(inner: CallFrame) -> Any:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, inner)
            leaving = self.block(node.body, inner)
            return inner.yielded if inner.yielded is not None else leaving and leaving.value

        closure = frame.parent if frame.is_class and frame.parent else frame
        return PastedFunction(name, spec, defaults, closure, body)

    def _Lambda(self, node: ast.Lambda, frame: CallFrame) -> Any:
        return self._function("lambda", node, frame)

    def _FunctionDef(self, node: ast.FunctionDef, frame: CallFrame) -> None:
        function = self._function(node.name, node, frame)
        frame.names[node.name] = self._decorated(function, node.decorator_list, frame)

    def _decorated(self, value: Any, decorators: Iterable[ast.expr], frame: CallFrame) -> Any:
        for node in reversed(list(decorators)):
            if isinstance(node, ast.Attribute) and node.attr == "setter":
                value = Property(self.value(node.value, frame).getter, value)
                continue
            decorator = self.value(node, frame)
            if not (isinstance(decorator, Unknown) and _IDLE_DECORATOR.search(dotted(node))):
                value = call(decorator, value)
        return value

    def _ClassDef(self, node: ast.ClassDef, frame: CallFrame) -> None:
        given = [self.value(base, frame) for base in node.bases]
        bases = [base for base in given if isinstance(base, Class)]
        unknown = [base for base in given if isinstance(base, Unknown)]
        # Beside a base that is known, an unknown one is a mixin, as for saving to a hub.
        if unknown and not any(base.members for base in bases):
            frame.names[node.name] = unknown[0]
            return
        if any("__new__" in base.members for base in bases):
            frame.names[node.name] = Unknown("a class that is a list or a dict is not followed")
            return
        spend(4 + sum(len(base.lineage) for base in bases) * 4)
        inner = CallFrame({}, frame, is_class=True)
        self.block(node.body, inner)
        cls = Class(node.name, bases, inner.names)
        within(limits.CODE_DEPTH, len(cls.lineage))
        cls.is_pasted = True
        for member in inner.names.values():
            member = member.getter if isinstance(member, Property) else member
            member = member.function if isinstance(member, Unbound) else member
            if isinstance(member, PastedFunction) and member.cls is None:
                member.cls = cls
        made = record_class(cls) if NAMED_TUPLE in bases else cls
        frame.names[node.name] = self._decorated(made, node.decorator_list, frame)


def _furthest(*exits: Exit | None) -> Exit | None:
    order = ("continue", "break", "return")
    return max(filter(None, exits), key=lambda leaving: order.index(leaving.kind), default=None)


def _catches(handler: ast.ExceptHandler, error: ScriptError) -> bool:
    """An error without a kind is ours, not Python's, so the code would never see it."""
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    spend(len(kinds))
    names = {dotted(kind) if kind else "Exception" for kind in kinds}
    return bool(error.kind and names & {error.kind, "Exception", "BaseException"})
