"""Which model of a pasted text is meant."""

import ast
from collections.abc import Iterable
from typing import Any

from kernelwalk.core.errors import InputError
from kernelwalk.networks.pasted.expressions import walked
from kernelwalk.networks.pasted.functions import PastedFunction
from kernelwalk.networks.pasted.objects import call, kind_of
from kernelwalk.networks.pasted.operators import known
from kernelwalk.networks.pasted.program import Program
from kernelwalk.networks.pasted.statements import dotted
from kernelwalk.networks.pasted.text import tree_of
from kernelwalk.networks.pasted.values import (
    Class,
    Instance,
    Namespace,
    ScriptError,
    Unknown,
    UnknownError,
    at_line,
    spend,
    trusted,
)
from kernelwalk.spec.base import quoted

Definition = ast.FunctionDef | ast.ClassDef


def chosen_model(program: Program) -> Instance:
    if program.spec.entry:
        return _of_entry(program, program.spec.entry)
    if model := _built(program, 0, wholes_only=True):
        return model
    if candidates := _unused_builders(program):
        if len(candidates) > 1:
            raise _several([_spelling(program, name) for name in candidates])
        return _of_builder(program, candidates[0])
    if model := program.libraries[0].script(program) or _built(program, 0, wholes_only=False):
        return model
    for value in [*program.globals.names.values(), *program.loose][::-1]:
        if isinstance(value, Unknown):
            raise UnknownError(value)
    raise InputError("source", "The code builds no model. Paste its class, or its Sequential.")


def _of_entry(program: Program, entry: str) -> Instance:
    try:
        (statement,) = tree_of(entry.strip()).body
        expression = statement.value  # type: ignore[attr-defined]
    except (ValueError, AttributeError):
        raise InputError("entry", "Entry takes one call or name, such as UNet(3, 2).") from None
    for node in ast.walk(expression):
        node.lineno = 0  # type: ignore[attr-defined]
    program.run.line, start = None, len(program.run.instances)
    try:
        value = program.value(expression, program.globals)
        if isinstance(value, Class | PastedFunction):
            value = call(value)
        return _as_model(program, value, start)
    except ScriptError as error:
        if error.line:
            raise
        raise InputError("entry", f"In entry: {error.message}") from None
    except UnknownError as error:
        if error.unknown.line:
            raise
        raise InputError("entry", f"In entry: {error.unknown.why}.") from None


def _of_builder(program: Program, name: str) -> Instance:
    if (spelling := _spelling(program, name)) != f"{name}()":
        message = f"{name} needs arguments. Set Entry to {spelling}, with a value for each."
        raise InputError("entry", message)
    start = len(program.run.instances)
    return _as_model(program, call(program.globals.names[name]), start)


def _as_model(program: Program, value: Any, start: int) -> Instance:
    """What a call has returned or, failing that, built on its way."""
    if isinstance(value := trusted(value), Unknown):
        raise UnknownError(value)
    if isinstance(value, Instance) and program.library_of(value):
        return value
    if model := _built(program, start, wholes_only=False):
        return model
    raise ScriptError("", f"This gives {kind_of(value)}, which is no model.")


def _built(program: Program, start: int, wholes_only: bool) -> Instance | None:
    """The one layer, of those made since `start`, that is no part of another."""
    run = program.run
    layers = [layer for layer in run.instances[start:] if program.library_of(layer)]
    parts = _parts(program, layers)
    roots = [layer for layer in layers if layer not in parts]
    for unknown, layer in run.lost:
        if layer in roots:
            raise UnknownError(unknown)
    wholes = [r for r in roots if (library := program.library_of(r)) and library.is_whole(r)]
    if not wholes:
        return None if wholes_only else _of_lone_layers(program, roots)
    named = {
        value: name for name, value in program.globals.names.items() if isinstance(value, Instance)
    }
    # One call in a loop, or the same call again, builds the same model.
    distinct = {named.get(root) or _source_of(root): root for root in wholes}
    if any(root in named for root in wholes):
        distinct = {name: root for name, root in distinct.items() if root in named}
    if len({_source_of(root) for root in distinct.values()}) > 1:
        raise _several(list(distinct))
    return _as_model(program, [*distinct.values()][-1], start)


def _parts(program: Program, layers: list[Instance]) -> set[Instance]:
    parts: set[Instance] = set()
    seen: set[int] = set()
    waiting: list[Any] = [layer.attributes for layer in layers]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Instance):
            parts.add(value)
        elif isinstance(value, list | tuple | dict) and id(value) not in seen:
            seen.add(id(value))
            spend(len(value) // 8)
            waiting += value.values() if isinstance(value, dict) else value
    # What a model's own code makes and then drops is no model of its own.
    return parts | {layer for layer in layers if layer.is_nested}


def _of_lone_layers(program: Program, layers: list[Instance]) -> Instance | None:
    if not layers:
        return None
    known(*map(trusted, layers))
    for value in [*program.loose, *program.globals.names.values()]:
        if not isinstance(value, list | tuple) or len(value) < len(layers):
            continue
        spend(len(value))
        if set(map(id, layers)) <= set(map(id, value)):
            library = program.library_of(layers[0])
            return library.sequence(list(value)) if library else None
    if len(layers) > 1:
        raise at_line(
            layers[1].line,
            f"{quoted(layers[1].cls.name)} is no part of a model with the layer at line "
            f"{layers[0].line}, so the order that they run in is unknown. Paste the class with "
            "its forward, or a Sequential.",
        )
    return _as_model(program, layers[0], 0)


def _source_of(layer: Instance) -> str:
    """The call that would build it again."""
    inner, outer = layer.site, layer.outer_site
    is_literal = inner and not any(
        isinstance(n, ast.Name) for a in (*inner.args, *inner.keywords) for n in walked(a)
    )
    site = inner if is_literal else outer
    source = ast.unparse(site) if site else f"{layer.cls.name}()"
    spend(len(source) // 2)
    return source


def _several(entries: list[str]) -> InputError:
    shown = [entry if len(entry) < 60 else f"{entry[:57]}…" for entry in entries]
    listed = ", ".join(shown[:12]) + (" and others" if shown[12:] else "")
    message = (
        f"The code has several models: {listed}. Set Entry to the one that you mean, such as "
        f"{shown[0]}."
    )
    return InputError("entry", message, {} if "…" in shown[0] else {"entry": shown[0]})


def _spelling(program: Program, name: str) -> str:
    """A call of it, with the names of the arguments that it needs."""
    value = program.globals.names[name]
    function, skipped = (value.find("__init__"), 1) if isinstance(value, Class) else (value, 0)
    needed = function.required[skipped:] if isinstance(function, PastedFunction) else []
    return f"{name}({', '.join(f'{argument}=…' for argument in needed)})"


def _unused_builders(program: Program) -> list[str]:
    """The classes and functions that make layers, and that no other of them uses."""
    definitions = {n.name: n for n in program.code.tree.body if isinstance(n, Definition)}
    definitions = {
        name: node for name, node in definitions.items() if name in program.globals.names
    }
    uses, builders = {}, set()
    for name, node in definitions.items():
        inner = list(ast.walk(node))
        uses[name] = {n.id for n in inner if isinstance(n, ast.Name)} & definitions.keys() - {name}
        called = [_named(program, dotted(n.func)) for n in inner if isinstance(n, ast.Call)]
        own = [program.globals.names[name]] if isinstance(node, ast.ClassDef) else called
        if _any_layer_class(program, own) or (
            isinstance(own[0] if own else 0, Unknown) and _any_layer_class(program, called)
        ):
            builders.add(name)
    while more := {name for name in uses.keys() - builders if uses[name] & builders}:
        spend(len(uses))
        builders |= more
    # A test or a training function says least about what is meant.
    giving = {name for name in builders if _gives_a_model(definitions[name])}
    chosen = giving or builders
    unused = chosen - {used for name in chosen for used in uses[name]}
    complete = {
        name for name in unused if _holds_layers(definitions[name], uses[name] & builders, program)
    }
    return [name for name in definitions if name in (complete or unused)]


def _holds_layers(node: Definition, builders: set[str], program: Program) -> bool:
    """Unlike a loss or an activation of the user's own, which is a module too."""
    calls = (dotted(n.func) for n in ast.walk(node) if isinstance(n, ast.Call))
    return bool(builders) or _any_layer_class(program, (_named(program, name) for name in calls))


def _named(program: Program, path: str) -> Any:
    first, *rest = path.split(".")
    value = program.globals.names.get(first, program.assumed.get(first))
    for name in rest:
        value = value.members.get(name) if isinstance(value, Namespace) else None
    return value


def _any_layer_class(program: Program, values: Iterable[Any]) -> bool:
    return any(isinstance(v, Class) and program.library_of(Instance(v)) for v in values)


def _gives_a_model(node: Definition) -> bool:
    if isinstance(node, ast.ClassDef):
        return True
    returns = any(isinstance(n, ast.Return) and n.value for n in ast.walk(node))
    return returns and not node.name.lower().lstrip("_").startswith(
        ("test", "train", "main", "eval", "run")
    )
