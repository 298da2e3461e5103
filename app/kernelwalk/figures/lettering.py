"""Text in figures: its colours, its width, and numbers short enough for a cell.

A string changes colour at an ink mark, a control character, which keeps a worked sum one string.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, repeat
from pathlib import Path

TERM_DIGITS = 4
INPUT, KERNEL, OUTPUT, MUTED, PLAIN = "\x01", "\x02", "\x03", "\x04", "\x05"
INKS = {INPUT: "input", KERNEL: "kernel", OUTPUT: "output", MUTED: "muted", PLAIN: "text"}

_INK = re.compile("([\x01-\x05])")
_GLYPHS = json.loads(Path(__file__).with_name("glyph_widths.json").read_bytes())
ADVANCES: dict[bool, dict[str, int]] = {
    bold: dict(zip(_GLYPHS["letters"], _GLYPHS[face], strict=True)) | dict.fromkeys(INKS, 0)
    for bold, face in ((False, "regular"), (True, "bold"))
}
"""By boldness, in thousandths of an em."""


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
    return size * sum(map(ADVANCES[bold].get, text, repeat(800))) / 1000


@lru_cache(maxsize=512)
def _advances(text: str, size: float, bold: bool) -> tuple[int, ...]:
    return tuple(round(ADVANCES[bold].get(c, 800) * size / 100) for c in text)


def lefts(runs: Iterable[str], start: float, size: float, bold: bool) -> list[float]:
    """Where each letter starts, to a tenth."""
    advances = [advance for run in runs for advance in _advances(run, size, bold)]
    return [tenths / 10 for tenths in accumulate(advances[:-1], initial=round(start * 10))]


def shortened(text: str, size: float, room: float) -> str:
    """Its end, which tells most of a name such as layer1.0.conv1."""
    endings = (text, *(f"…{text[n:]}" for n in range(1, len(text))))
    return next((ending for ending in endings if width(ending, size) <= room), "…")


def wrap(text: str, size: float, room: float) -> list[str]:
    """Break at spaces, not in a size or before a result. A line starts in the last one's ink."""
    if width(text, size) <= room:
        return [text]
    lines, used, ink = [""], 0.0, ""
    for word in re.split("(?<![×=≈]) (?!×)", text):
        needed = width(word + " ", size)
        if lines[-1] and used + needed > room:
            ink = (_INK.findall(lines[-1]) or [""])[-1]
            lines.append(ink)
            used = 0
        lines[-1] += word + " "
        used += needed
    return [line.rstrip() for line in lines]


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


def rounded(value: float, digits: int = TERM_DIGITS, always: bool = False) -> str:
    """To some significant digits, though never left of the point; a short number in full."""
    if is_short(value) and not always:
        return f"{value + 0.0:.0f}" if value % 1 == 0 and abs(value) < 1e15 else f"{value:.10g}"
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


@lru_cache(maxsize=4096)
def format_term(value: float, digits: int = TERM_DIGITS) -> str:
    """For a sum."""
    return _signed(rounded(value, digits))


def factor(text: str) -> str:
    """In brackets if it is negative or a sum."""
    return f"({text})" if text.startswith("−") or " " in text else text
