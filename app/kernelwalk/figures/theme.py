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
    "weight": ("#854a00", "#ffd699"),
    "beam": ("#f5a623", "#ffb94d"),
    "output": ("#0b7a5e", "#62dbb3"),
    "output-fill": ("#d3f2e6", "#143f36"),
    "output-edge": ("#84cdb3", "#2c7a65"),
    "input-front": ("#b9d4f8", "#162a48"),
    "input-top": ("#eef5fe", "#2a4a79"),
    "kernel-front": ("#f4b23f", "#b87818"),
    "kernel-side": ("#ffd175", "#e09c2e"),
    "kernel-top": ("#ffe9ba", "#ffc766"),
    "idle-front": ("#fbe6bd", "#3a2d18"),
    "idle-side": ("#fdf0d5", "#46361b"),
    "idle-top": ("#fff9ec", "#564220"),
    "idle-edge": ("#dcb56e", "#977233"),
    "window-edge": ("#8f5000", "#ffe2ab"),
    "output-front": ("#a3dfc9", "#10322b"),
    "output-top": ("#ebfaf4", "#1e5a4c"),
    "pool-front": ("#d3d9e3", "#242d3c"),
    "pool-side": ("#e6eaf0", "#2e394b"),
    "pool-top": ("#f6f8fa", "#3d4a60"),
    "misfit-fill": ("#fbdcdc", "#54242a"),
    "misfit": ("#c0262d", "#ff8f8f"),
    "channel-red": ("#f3a09a", "#a5443f"),
    "channel-green": ("#9fd9a0", "#3b8a48"),
    "channel-blue": ("#9dbdf7", "#3c62b8"),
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
    "clear-window": Style(stroke="kernel-edge", glides=True),
    "frame": Style(stroke="kernel", width=2.2, glides=True),
    "beam": Style("beam", opacity=0.14, glides=True),
    "cone": Style("beam", opacity=0.16, glides=True),
    "ray": Style(stroke="kernel-edge", glides=True),
    "broken-ray": Style(stroke="kernel-edge"),
    "hidden-ray": Style(stroke="kernel-edge", width=0.9, dashed=True),
    "shell": Style("blank"),
    "empty": Style("paper"),
    "ghost": Style("output-fill", "output-edge", 0.9, opacity=0.3, dashed=True),
    "ghost-side": Style(stroke="output-edge", width=0.9, dashed=True),
    "picked": Style("output", "paper", 0.8),
    "input-picked": Style("input", "paper", 0.8),
    "input-lit": Style("input", "input", opacity=0.3),
    "input-hidden": Style(stroke="input-edge", dashed=True),
    "input-rule": Style(stroke="input-edge", width=0.6),
    "output-rule": Style(stroke="output-edge", width=0.6),
    "idle-rule": Style(stroke="idle-edge", width=0.4),
    "kernel-rule": Style(stroke="window-edge", width=0.4),
    "window-rule": Style(stroke="window-edge", width=0.4, glides=True),
    "ribbon": Style("beam", opacity=0.24),
    "bypass": Style(stroke="kernel", dashed=True),
    "flow": Style(stroke="muted", width=1.2),
    "flow-head": Style("muted"),
    "skip": Style(stroke="kernel", width=1.2),
    "skip-head": Style("kernel"),
    "skip-sign": Style(stroke="kernel"),
    "branch-sign": Style(stroke="muted", width=0.8),
    "bracket": Style(stroke="rule", width=1.2),
    "pool-rule": Style(stroke="rule", width=0.5),
    "patch": Style("kernel-side", "window-edge"),
    "light": Style("beam", opacity=0.16),
    "light-ray": Style(stroke="kernel-edge", width=0.8),
    "misfit": Style("misfit", "misfit", 1.2, opacity=0.08, dashed=True),
    "misfit-rule": Style(stroke="misfit", width=0.3),
    "misfit-sign": Style(stroke="misfit", width=2.6),
    "traced": Style("beam"),
    "gap": Style(stroke="paper", width=1.2),
    "wire": Style(stroke="rule", width=0.3),
    "sight": Style("beam", opacity=0.3),
    "read": Style("beam", "kernel", 1.2, opacity=0.25),
    "field": Style(stroke="beam", width=1.5, dashed=True),
    "cursor": Style(stroke="text", width=1.6),
    "input-bar": Style("input-edge"),
    "output-bar": Style("output-edge"),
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
for _face in ("front", "top", "side"):
    for _role in ("input", "output"):
        STYLES[f"{_role}-{_face}"] = Style(f"{_role}-{_face}".replace("side", "fill"), _role)
        STYLES[f"{_role}-outline"] = Style(stroke=_role, width=1.2)
    STYLES[f"misfit-{_face}"] = Style("misfit-fill", "misfit")
    STYLES[f"pool-{_face}"] = Style(f"pool-{_face}", "muted")
    STYLES[f"idle-{_face}"] = Style(f"idle-{_face}", "idle-edge", 0.8)
    STYLES[f"kernel-{_face}"] = Style(f"kernel-{_face}", "window-edge", 1.2)
    STYLES[f"window-{_face}"] = STYLES[f"kernel-{_face}"]._replace(glides=True)
for _colour in ("red", "green", "blue"):
    STYLES[f"channel-{_colour}"] = Style(f"channel-{_colour}", "input", 0.6)
