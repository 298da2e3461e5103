"""Formulas between dollar signs in a chapter, set in the figures' colours."""

import re
from html import unescape

from markupsafe import Markup, escape

_INKS = {
    **dict.fromkeys(("i", "x", "dx"), "input"),
    **dict.fromkeys(("k", "w", "dw", "C"), "kernel"),
    **dict.fromkeys(("o", "y", "dy"), "output"),
}
_TAG = "<[^>]*>"
# Code, drawings and attributes are matched only so that they are passed over.
_FORMULA = re.compile(
    rf"<(code|pre|svg)\b.*?</\1>|{_TAG}|\$\$(?P<display>[^$]+)\$\$|\$(?P<inline>[^$]+)\$", re.S
)
_SYMBOL = re.compile(
    rf"{_TAG}|&#?\w+;|[a-z]{{3,}}|(?P<name>d[xyw]|[A-Za-z])(?P<marks>[′₀-₉]*)(?:_(?P<index>\w+))?"
)
_ROUNDED = re.compile(r"([⌊⌈])(.+?) / (.+?)[⌋⌉]")


def _symbol(match: re.Match[str]) -> str:
    if not (name := match["name"]):
        return match[0]
    ink = f' class="{_INKS[name]}"' if name in _INKS else ""
    index = f"<sub>{match['index']}</sub>" if match["index"] else ""
    return f"<var{ink}>{name}{match['marks']}{index}</var>"


def _formula(source: str, display: bool) -> str:
    def rounded(match: re.Match[str]) -> str:
        kind, top, bottom = "floor" if match[1] == "⌊" else "ceiling", match[2], match[3]
        if not display:
            return f'<span class="{kind} flat">{top} / {bottom}</span>'
        top = re.sub(r"^\(([^()]*)\)$", r"\1", top)
        return f'<span class="{kind}"><span>{top}</span><span>{bottom}</span></span>'

    source = " ".join(source.split())
    html = _SYMBOL.sub(_symbol, source).replace("ᵀ", "<sup>T</sup>")
    html, brackets = _ROUNDED.subn(rounded, html)
    # Brackets drawn in CSS are silent, so such a formula is also given as text.
    spoken = escape(unescape(re.sub(_TAG, "", source)))
    label = f' role="math" aria-label="{spoken}"' if brackets else ""
    if display:
        return f'<div class="equation"{label}>{html}</div>'
    return f'<span class="maths"{label}>{html}</span>'


def typeset(html: str) -> Markup:
    """`$k − 1$` becomes a formula in the line, and `$$…$$` one on a line of its own."""

    def replace(match: re.Match[str]) -> str:
        source = match["display"] or match["inline"]
        return _formula(source, bool(match["display"])) if source else match[0]

    return Markup(_FORMULA.sub(replace, html))
