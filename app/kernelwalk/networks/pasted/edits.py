"""The edits of the user's own code that make a fix."""

import ast
from collections.abc import Iterator

from kernelwalk.networks.model import Edit
from kernelwalk.networks.pasted.library import Argument
from kernelwalk.networks.pasted.text import PastedCode
from kernelwalk.networks.pasted.values import Written


def edits_for(code: PastedCode, argument: Argument, value: str) -> Iterator[Edit]:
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
        if given and keyword and not own:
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
