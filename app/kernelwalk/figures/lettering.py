"""Text in figures: its colours, its width, and numbers short enough for a cell.

A string changes colour at an ink mark, a control character, which keeps a worked sum one string.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, repeat
from pathlib import Path

TERM_DIGITS = 4
INPUT, KERNEL, OUTPUT, MUTED, PLAIN = "\x01", "\x02", "\x03", "\x04", "\x05"
INKS = {INPUT: "input", KERNEL: "kernel", OUTPUT: "output", MUTED: "muted", PLAIN: "text"}

_INK = re.compile("([\x01-\x05])")
_BREAK = re.compile(" (?<![×=≈] )(?!×)")
_GLYPHS = json.loads(Path(__file__).with_name("glyph_widths.json").read_bytes())
ADVANCES: dict[bool, dict[str, int]] = {
    bold: dict(zip(_GLYPHS["letters"], _GLYPHS[face], strict=True)) | dict.fromkeys(INKS, 0)
    for bold, face in ((False, "regular"), (True, "bold"))
}
"""By boldness, in thousandths of an em."""
_UNKNOWN = 800
"""The advance of a letter that the font lacks."""


def runs(text: str, ink: str) -> Iterator[tuple[str, str]]:
    """Each stretch of one colour, with that colour's name."""
    for part in _INK.split(text):
        if part in INKS:
            ink = INKS[part]
        elif part:
            yield part, ink


def printable(text: str) -> str:
    """A user's text, safe to mix with ink marks."""
    return "".join(c if c.isprintable() else " " for c in text)


@lru_cache(maxsize=512)
def width(text: str, size: float = 1, bold: bool = False) -> float:
    return size * sum(map(ADVANCES[bold].get, text, repeat(_UNKNOWN))) / 1000


@lru_cache(maxsize=16)
def _advances(size: float, bold: bool) -> dict[str, int]:
    return {letter: round(advance * size / 100) for letter, advance in ADVANCES[bold].items()}


def lefts(text: str, start: float, size: float, bold: bool) -> Iterator[int]:
    """Where each letter starts, in tenths."""
    for mark in INKS:
        text = text.replace(mark, "")
    advances = map(_advances(size, bold).get, text[:-1], repeat(round(_UNKNOWN * size / 100)))
    return accumulate(advances, initial=round(start * 10))


def shortened(text: str, size: float, room: float) -> str:
    """Its end, which tells most of a name such as layer1.0.conv1."""
    endings = (text, *(f"…{text[n:]}" for n in range(1, len(text))))
    return next((ending for ending in endings if width(ending, size) <= room), "…")


def wrap(text: str, size: float, room: float) -> list[str]:
    """Break at spaces, not in a size or before a result. A line starts in the last one's ink."""
    if width(text, size) <= room:
        return [text]
    lines, line, used = [], "", 0.0
    for word in _BREAK.split(text):
        needed = width(word := word + " ", size)
        if line and used + needed > room:
            lines.append(line.rstrip())
            line, used = max(INKS, key=line.rfind) if _INK.search(line) else "", 0
        line += word
        used += needed
    return [*lines, line.rstrip()]


def _signed(text: str) -> str:
    text = re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text
    return text.replace("-", "−").replace("inf", "∞").replace("nan", "?")


@lru_cache(maxsize=4096)
def format_cell(value: float) -> str:
    """For a cell: three significant digits, or a whole number of up to five."""
    value = round(value, 12) + 0.0 if abs(value) > 1e-9 else value + 0.0
    return _signed(f"{value:.0f}" if 1000 <= abs(value) < 1e5 else f"{value:.3g}")


def is_short(value: float) -> bool:
    """Whether a number has at most ten digits or is whole, a float's last bits aside."""
    return (abs(value) < 1e15 and value % 1 == 0) or float(f"{value:.10g}") == float(
        f"{value:.14g}"
    )


def significant(value: float, digits: int = TERM_DIGITS) -> str:
    """To some significant digits, though never left of the point."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def rounded(value: float, digits: int | None = None) -> str:
    """A whole number stays in full, and so does any short one unless `digits` asks for fewer."""
    if value % 1 == 0 and abs(value) < 1e15:
        return f"{value + 0.0:.0f}"
    if is_short(value) and (digits is None or digits >= 10):
        return f"{value:.10g}"
    return significant(value, digits or TERM_DIGITS)


@lru_cache(maxsize=4096)
def format_term(value: float, digits: int | None = None) -> str:
    """For a sum."""
    return _signed(rounded(value, digits))


def factor(text: str) -> str:
    """In brackets if it is negative or a sum."""
    return f"({text})" if text.startswith("−") or " " in text else text
