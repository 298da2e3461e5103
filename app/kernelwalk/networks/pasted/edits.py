"""The edits of the user's own code that make a fix."""

import ast
from collections.abc import Iterator
from math import prod

from kernelwalk.networks.batch import KEEP_BATCH
from kernelwalk.networks.graph import Graph, Node
from kernelwalk.networks.model import Edit, Fix
from kernelwalk.networks.pasted.library import Argument
from kernelwalk.networks.pasted.text import PastedCode
from kernelwalk.networks.pasted.values import Written

_RESHAPES, _FLATTENS = ("view", "reshape"), ("flatten", "Flatten")
_JOINS = ("cat", "concat", "concatenate")


def edits_for(code: PastedCode, graph: Graph, fix: Fix) -> Iterator[Edit]:
    """Each way to make the fix, the likeliest first."""
    if code.is_printed or len(fix.fields) != 1:
        return
    misfit, ((field, value),) = graph.misfit, fix.fields.items()
    node = misfit.node if misfit and fix.layer == len(graph.nodes) else graph.nodes[fix.layer]
    if field == KEEP_BATCH:
        yield from _keeping_batch(code, node)
        return
    argument = node.scope.argument(field) if node.scope.argument else None
    if argument := argument or (misfit.argument if misfit else None):
        yield from _setting(code, argument, value)


def _keeping_batch(code: PastedCode, node: Node) -> Iterator[Edit]:
    x = next((x for x in node.inputs if x.node is not None), None)
    for site in ast.walk(code.tree) if x else ():
        if not x or not isinstance(site, ast.Call) or site.lineno != node.line:
            continue
        name = getattr(site.func, "attr", getattr(site.func, "id", ""))
        owner = getattr(site.func, "value", None)
        is_function = ast.unparse(owner) in ("torch", "tf", "ops", "keras.ops") if owner else True
        if name in _JOINS and node.op == "concat":
            keyword = "axis" if any(given.arg == "axis" for given in site.keywords) else "dim"
            yield from _setting(code, Argument(site, keyword, 1), str(x.channel_dim))
        elif name in _FLATTENS and node.op != "concat":
            position = int(is_function and name == "flatten")
            yield from _setting(code, Argument(site, "start_dim", position), "1")
        elif name in _RESHAPES and node.op != "concat" and site.args[is_function:]:
            tensor, sizes = (site.args[0], site.args[1:]) if is_function else (owner, site.args)
            sizes = getattr(sizes[0], "elts", sizes)
            for first, last, text in _sizes_with_batch(tensor, sizes, prod(x.shape[1:])):
                if first.lineno == last.end_lineno:
                    end = last.end_col_offset or 0
                    yield _replaced(code, first.lineno, first.col_offset, end, text)


def _sizes_with_batch(
    tensor: ast.expr | None, sizes: list[ast.expr], features: int
) -> Iterator[tuple[ast.expr, ast.expr, str]]:
    """The first and the last of a reshape's sizes to replace, and their new text."""
    free = [ast.unparse(size) == "-1" for size in sizes]
    batch = f"{tensor.id}.shape[0]" if isinstance(tensor, ast.Name) else None
    if len(sizes) > 1 and not free[0] and (batch or not any(free)):
        yield sizes[0], sizes[0], batch or "-1"
    if len(sizes) == 2 or free == [True]:
        yield sizes[0], sizes[-1], f"-1, {features}"


def _setting(code: PastedCode, argument: Argument, value: str) -> Iterator[Edit]:
    """Where the number was first written, then nearer to the layer. `value` is as in 3 or 3x5."""
    site, keyword, position, old = argument
    text = f"({value.replace('x', ', ')})" if "x" in value else value
    places = list(old.places) if isinstance(old, Written) else []
    if site and site.lineno:
        named = [other.value for other in site.keywords if other.arg == keyword]
        is_plain = not any(isinstance(arg, ast.Starred) for arg in site.args)
        own = named or (site.args[position:][:1] if is_plain else [])
        places += [place for place in own if place not in places]
        given: list[ast.expr | ast.keyword] = [*site.args, *site.keywords]
        if keyword and not given:
            end = (site.end_col_offset or 1) - 1
            yield _replaced(code, site.end_lineno or 0, end, end, f"{keyword}={text}")
        elif keyword and not own:
            last = max(given, key=lambda node: (node.end_lineno, node.end_col_offset))
            end = last.end_col_offset or 0
            yield _replaced(code, last.end_lineno or 0, end, end, f", {keyword}={text}")
    for place in places:
        if place.lineno and place.lineno == place.end_lineno:
            yield _replaced(code, place.lineno, place.col_offset, place.end_col_offset or 0, text)


def _replaced(code: PastedCode, number: int, start: int, end: int, text: str) -> Edit:
    pasted, parsed = code.pasted[number - 1], code.lines[number - 1]
    raw = parsed.encode()  # the parser counts bytes
    indent = pasted[: len(pasted) - len(parsed)]
    return Edit(line=number, text=f"{indent}{raw[:start].decode()}{text}{raw[end:].decode()}")


def applied(code: PastedCode, edit: Edit) -> str:
    return "\n".join([*code.pasted[: edit.line - 1], edit.text, *code.pasted[edit.line :]])
