"""From what was pasted to Python: without fences, prompts and magics, and line for line."""

import ast
import re
import textwrap
import warnings
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.pasted.values import at_line
from kernelwalk.spec.base import quoted

_FENCE = re.compile(r"[ \t]*(```|%%\w)")
_PROMPT = re.compile(r"(>>>|\.\.\.)( |$)")
_NOT_PYTHON = re.compile(r"([ \t]*)([%!][a-zA-Z]|print +[\"'\w])")
"""A notebook's magic, or Python 2's print."""
_DOTTED, _MOST_DOTS = re.compile(r"(?:\.[\s\\]*+[^\s.,()\[\]#\\]++[\s\\]*+)++"), 200
_PRINTED_CHILD = re.compile(r"[ \t]*\(([\w.\- ]{1,60})\): ")
PRINTED_SEQUENCES = ("Sequential", "Conv2dNormActivation", "Conv3dNormActivation")


class PastedCode(NamedTuple):
    tree: ast.Module
    pasted: list[str]
    lines: list[str]
    """As they were parsed. Each is the end of the pasted one, or else holds no layer."""
    is_printed: bool


def parse(source: str) -> PastedCode:
    limits.SOURCE.check(len(source), "source")
    pasted = re.split(r"\r\n?|\n", source)
    lines = [line.replace("\xa0", " ").lstrip("\ufeff") for line in pasted]
    lines = textwrap.dedent("\n".join("" if _FENCE.match(n) else n for n in lines)).split("\n")
    if any(line.startswith(">>> ") for line in lines):
        lines = [line[4:] if _PROMPT.match(line) else "" for line in lines]
    is_printed = any(map(_PRINTED_CHILD.match, lines))
    if is_printed:
        lines = _printed_as_python(lines)
    try:
        return PastedCode(tree_of("\n".join(lines)), pasted, lines, is_printed)
    except InputError:
        plain = [f"{m[1]}pass" if (m := _NOT_PYTHON.match(line)) else line for line in lines]
        if plain == lines:
            raise
    return PastedCode(tree_of("\n".join(plain)), pasted, plain, is_printed)


def tree_of(code: str) -> ast.Module:
    # Python's parser takes quadratic time and memory for the name in an import.
    if any(name.count(".") > _MOST_DOTS for name in _DOTTED.findall(code)):
        raise InputError("source", "The source is nested too deeply. Flatten it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        raise at_line(error.lineno or 1, f"This is not Python: {error.msg[:100]}.") from None
    except (RecursionError, MemoryError):
        raise InputError("source", "The source is nested too deeply. Flatten it.") from None
    except ValueError:
        raise InputError("source", "The source holds characters that are not text.") from None


def _printed_as_python(lines: list[str]) -> list[str]:
    """PyTorch's printed form, with each `(name): Layer()` as a pair for `Sequential`."""
    code, depth = [], 0
    for number, line in enumerate(lines, start=1):
        child = _PRINTED_CHILD.match(line)
        text = line[child.end() if child else 0 :].strip()
        start = f'("{child[1]}", ' if child else ""
        if text.endswith("("):
            if text[:-1] not in PRINTED_SEQUENCES:
                raise at_line(
                    number,
                    f"{quoted(text[:-1])} is not a Sequential, so it prints its layers in the "
                    "order of their definition, which need not be the order they run in. Paste "
                    "the code of its class instead, with its forward.",
                )
            code.append(f"{start}Sequential(dict([")
            depth += 1
        elif text == ")" and depth:
            depth -= 1
            code.append("])))," if depth else "]))")
        else:
            code.append(f"{start}{text})," if child and depth else text)
    return code
