"""One pasted text, followed from top to bottom, and then ready to be traced."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.graph import Graph, MisfitError, current_graph, misfit, recording
from kernelwalk.networks.pasted.builtins import BUILTINS
from kernelwalk.networks.pasted.expressions import names_set_by, walked
from kernelwalk.networks.pasted.library import Library
from kernelwalk.networks.pasted.objects import PYTHONS_ERRORS
from kernelwalk.networks.pasted.packages import PACKAGES, PLAIN_OBJECT
from kernelwalk.networks.pasted.statements import Statements, dotted
from kernelwalk.networks.pasted.text import PastedCode
from kernelwalk.networks.pasted.values import (
    CodeRun,
    Instance,
    ScriptError,
    Unknown,
    UnknownError,
    at_line,
    running,
    spoil,
    undoing,
)
from kernelwalk.networks.spec import NetworkSpec

_ONLY_USES_A_MODEL = re.compile(
    r"(?<![a-z])(summar|p?print|plot|show|display|draw|visuali|log|watch|graph|save|load|dump|export|train|fit|"
    r"test|eval|valid|predict|infer|run|count|profil|flop|stat|init|check|clip|hook|append|"
    r"optim)",
    re.IGNORECASE,
)
"""The names of functions that are taken to leave a model's layers as they are."""
_PRINTED_WORDS = (
    "same",
    "valid",
    "zeros",
    "reflect",
    "replicate",
    "circular",
    "nearest",
    "bilinear",
)
"""PyTorch prints these without their quotes."""


class Program(Statements):
    def __init__(
        self, spec: NetworkSpec, code: PastedCode, libraries: Sequence[Library], run: CodeRun
    ) -> None:
        """The first library's names win where code leaves its imports out."""
        packages = PACKAGES | {k: v for library in libraries for k, v in library.packages.items()}
        assumed = {k: v for library in libraries[::-1] for k, v in library.assumed.items()}
        assumed |= {"np": PACKAGES["numpy"], "math": PACKAGES["math"]}
        assumed |= {
            "OrderedDict": BUILTINS["dict"],
            "partial": PACKAGES["functools"].members["partial"],
        }
        assumed |= {word: word for word in _PRINTED_WORDS if code.is_printed}
        # Lines cut from a class store their layers in self.
        super().__init__(run, assumed | BUILTINS | {"self": Instance(PLAIN_OBJECT)}, packages)
        self.spec, self.code, self.libraries = spec, code, libraries
        self.loose: list[Any] = []
        """The values of statements that are only an expression."""
        self._for_effect: set[ast.expr] = set()

    def library_of(self, value: Any) -> Library | None:
        if not isinstance(value, Instance):
            return None
        return next((library for library in self.libraries if value.is_a(library.layer)), None)

    @contextmanager
    def following(self) -> Iterator[None]:
        """With a fresh budget of steps, and each failure as a refusal with its line."""
        run = self.run
        limits.READING_STEPS.check(run.steps, "source")
        run.most_steps, run.depth, run.doubt = run.steps + limits.CODE_STEPS.most, 0, None
        try:
            with running(run):
                yield
        except UnknownError as error:
            raise at_line(error.unknown.line, error.unknown.sentence) from None
        except ScriptError as error:
            raise at_line(error.line, error.message) from None
        except RecursionError:
            raise at_line(run.line, "The code is nested too deeply.") from None
        except InputError:
            raise
        except PYTHONS_ERRORS as error:  # the code has put something odd inside a stand-in
            raise at_line(run.line, f"This cannot be followed: {str(error)[:100]}.") from None

    @contextmanager
    def building(self) -> Iterator[None]:
        """Layers that are called now, as to measure a shape, make no rows."""
        with self.following(), recording(Graph(None)):
            try:
                yield
            except MisfitError as error:
                raise ScriptError("", f"Shapes do not fit here: {error.reason}.") from None

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """Whatever the code changes inside is undone, so that each trace starts alike."""
        graph = current_graph()
        graph.limit = limits.LAYERS
        with self.following(), undoing():
            try:
                yield
            except ScriptError as error:
                if not error.is_about_shapes:
                    raise
                graph.line, said = error.line, error.message.removesuffix(".")
                last = graph.tensor(len(graph.nodes) - 1)
                raise misfit("call", [last], said[0].lower() + said[1:]) from None

    def follow_all(self) -> None:
        """A statement that fails spoils what it touches, which may be nothing that matters."""
        waiting = self.code.tree.body[::-1]
        while waiting:
            statement = waiting.pop()
            if isinstance(statement, ast.If) and _is_main_guard(statement):
                waiting += statement.body[::-1]
                continue
            made_before = len(self.run.instances)
            try:
                if isinstance(statement, ast.Expr | ast.Return) and statement.value:
                    self._for_effect.add(statement.value)
                    self.loose.append(self.value(statement.value, self.globals))
                else:
                    self.follow(statement, self.globals)
            except ScriptError as error:
                self._spoil(statement, made_before, error.unknown())
            except UnknownError as error:
                self._spoil(statement, made_before, error.unknown)
            except MisfitError as error:
                why = Unknown(f"shapes do not fit here: {error.reason}")
                self._spoil(statement, made_before, why)

    def _spoil(self, statement: ast.stmt, made_before: int, why: Unknown) -> None:
        names = self.globals.names
        self.loose.append(why)
        for unfinished in self.run.instances[made_before:]:
            spoil(unfinished, why)
        if not _only_reads(statement):
            for node in walked(statement):
                if isinstance(node, ast.Name) and isinstance(
                    names.get(node.id), Instance | list | dict
                ):
                    spoil(names[node.id], why)
        names.update(dict.fromkeys(names_set_by(statement), why))

    def _Expr(self, node: ast.Expr, frame: Any) -> None:
        self._for_effect.add(node.value)
        super()._Expr(node, frame)

    def _Assign(self, node: ast.Assign, frame: Any) -> None:
        # In `model = convert(model)`, an unknown function makes a new model of the old.
        first = node.value.args[:1] if isinstance(node.value, ast.Call) else []
        if first and dotted(first[0]) == dotted(node.targets[0]) != "":
            self._for_effect.add(node.value)
        super()._Assign(node, frame)

    def handed_over(self, node: ast.Call, function: Unknown, arguments: list[Any]) -> None:
        """A function that is called only for its effect may change the model that it gets."""
        if node in self._for_effect and not _ONLY_USES_A_MODEL.search(dotted(node)):
            why = Unknown(f"this may change the model, and {function.why}")
            for argument in arguments:
                if isinstance(argument, list | dict) or self.library_of(argument):
                    spoil(argument, why)


def _is_main_guard(statement: ast.If) -> bool:
    match statement.test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _only_reads(statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    stores = any(not isinstance(t, ast.Name | ast.Tuple) for t in getattr(statement, "targets", ()))
    if isinstance(statement, ast.Assert):
        return True
    return (
        not stores
        and isinstance(value, ast.Call)
        and bool(_ONLY_USES_A_MODEL.search(dotted(value)))
    )
