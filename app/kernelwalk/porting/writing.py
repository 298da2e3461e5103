"""Python source laid out for a narrow panel."""

from collections.abc import Iterable
from textwrap import wrap
from typing import Any

WIDTH = 44


def call(head: str, *arguments: object, indent: int = 0, close: str = ")") -> str:
    """`head` ends in its opening bracket. Empty arguments are left out."""
    parts = [text for argument in arguments if (text := str(argument))]
    margin = " " * indent
    line = f"{margin}{head}{', '.join(parts)}{close}"
    if (len(line) <= WIDTH and "\n" not in line) or not parts:
        return line
    rows: list[str] = []
    for part in parts:
        if rows and "\n" not in rows[-1] + part and len(rows[-1]) + len(part) + 2 <= WIDTH:
            rows[-1] += f" {part},"
        else:
            rows.append(f"{margin}    " + part.replace("\n", f"\n{margin}    ") + ",")
    return "\n".join([margin + head, *rows, margin + close])


def stacked(head: str, steps: list[str], close: str = ")") -> str:
    """Like `call`, with one argument to a line."""
    return "\n".join(
        [head, *("    " + step.replace("\n", "\n    ") + "," for step in steps), close]
    )


def sizes(values: Iterable[int]) -> str:
    """One number where all axes agree, and a tuple otherwise."""
    values = tuple(values)
    return str(values[0] if len(set(values)) == 1 else values)


def option(name: str, text: object, default: object = None) -> str:
    return "" if str(text) == str(default) else f"{name}={text}"


def comment(text: str) -> str:
    return "\n".join(wrap(text, WIDTH, initial_indent="# ", subsequent_indent="# "))


def array(head: str, values: Any, close: str = ")", row_axes: int = 1) -> str:
    """`head`, an array as nested lists with its last `row_axes` on one line, and `close`."""

    def nested(items: Any, indent: int) -> list[str]:
        if items.ndim <= row_axes:
            row = f"{items.tolist()}".replace(".0,", ",").replace(".0]", "]")[1:-1]
            lines = wrap(row, max(WIDTH - indent - 4, 26), break_on_hyphens=False)
        else:
            blocks = [nested(item, indent + 1) for item in items]
            for block in blocks[:-1]:
                block[-1] += ","
            lines = [line for block in blocks for line in block]
        lines = ["[" + lines[0], *(" " + line for line in lines[1:])]
        lines[-1] += "]"
        return lines

    lines = nested(values, 4)
    line = head + " ".join(map(str.strip, lines)) + close
    if len(line) <= WIDTH:
        return line
    return "\n".join([head, *("    " + line for line in lines), close])


def script(*blocks: str | list[str]) -> str:
    """Blocks of lines with a blank line between them."""
    texts = (b if isinstance(b, str) else "\n".join(filter(None, b)) for b in blocks)
    return "\n\n".join(filter(None, texts)) + "\n"
