"""Colours and line styles. One colour has one meaning, in figures, sums and formulas."""

from typing import Literal, NamedTuple

Theme = Literal["light", "dark"]
Palette = dict[str, str]

_COLOURS = {
    "paper": ("#ffffff", "#151b26"),
    "text": ("#16202e", "#e8edf5"),
    "muted": ("#5b6779", "#9ba8bc"),
    "rule": ("#9aa6b8", "#5d6b82"),
    "blank": ("#f1f4f8", "#1e2634"),
    "input": ("#2563c4", "#86b7ff"),
    "input-fill": ("#dcebfd", "#1c3457"),
    "input-edge": ("#9dc0ee", "#39619c"),
    "kernel": ("#a85f00", "#ffc266"),
    "kernel-fill": ("#ffdf9e", "#664512"),
    "kernel-edge": ("#e2a43e", "#b9832b"),
    "beam": ("#f5a623", "#ffb94d"),
    "output": ("#0b7a5e", "#62dbb3"),
    "output-fill": ("#d3f2e6", "#143f36"),
    "output-edge": ("#84cdb3", "#2c7a65"),
}
PALETTES: dict[Theme, Palette] = {
    "light": {name: pair[0] for name, pair in _COLOURS.items()},
    "dark": {name: pair[1] for name, pair in _COLOURS.items()},
}
CSS_PALETTE: Palette = {name: f"var(--{name})" for name in _COLOURS}
CSS_VARIABLES = "".join(f"--{name}:light-dark({a},{b});" for name, (a, b) in _COLOURS.items())


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


class Style(NamedTuple):
    fill: str | None = None
    stroke: str | None = None
    width: float = 1
    opacity: float = 1
    """Of the fill."""
    dashed: bool = False
    glides: bool = False
    """Whether a mark in this style slides from one step's place to the next."""


DASH = (3, 2.5)
LEVELS = 6

STYLES: dict[str, Style] = {
    "cover": Style("paper"),
    "faded": Style("paper", opacity=0.65),
    "blank": Style("blank"),
    "inserted": Style("blank", "rule", 0.6),
    "padding": Style(stroke="rule", dashed=True),
    "copy": Style("input-fill", "input", opacity=0.45, dashed=True),
    "hatch": Style(stroke="rule", width=0.7),
    "rule": Style(stroke="muted"),
    "sign": Style("muted"),
    "link": Style(stroke="input-edge"),
    "origin": Style(stroke="input", width=1.2),
    "window": Style("kernel-fill", "kernel-edge", glides=True),
    "frame": Style(stroke="kernel", width=2.2, glides=True),
    "beam": Style("beam", opacity=0.14, glides=True),
    "cone": Style("beam", "kernel-edge", 0.8, opacity=0.14, glides=True),
    "ribbon": Style("beam", opacity=0.24),
    "bypass": Style(stroke="kernel", dashed=True),
    "traced": Style("beam"),
    "touched": Style("beam", "kernel", 1.5, opacity=0.35),
}
for _role in ("input", "kernel", "output"):
    STYLES[_role] = Style(f"{_role}-fill", f"{_role}-edge")
    STYLES[f"{_role}-fill"] = Style(f"{_role}-fill")
    STYLES[f"{_role}-edge"] = Style(stroke=f"{_role}-edge")
    STYLES[f"{_role}-ring"] = Style(stroke=_role, width=2)
    STYLES[f"{_role}-solid"] = Style(_role, _role)
    for _level in range(LEVELS):
        STYLES[f"{_role}-{_level}"] = Style(_role, f"{_role}-edge", opacity=0.08 + _level * 0.1)
