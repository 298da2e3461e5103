"""A LaTeX document for pdflatex, with one TikZ picture to a page and a page to each step."""

import re
import textwrap
import unicodedata
import zlib
from collections.abc import Iterable
from functools import partial

from kernelwalk.core.plan import ceil_div
from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Item, Mark, Picture, Text
from kernelwalk.figures.theme import DASH, STYLES, rgb
from kernelwalk.figures.writers.animation import POINTS_PER_PIXEL, Animation

_MATHS = {
    "·": r"\cdot",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    "∞": r"\infty",
    "≈": r"\approx",
    "÷": r"\div",
    "Σ": r"\Sigma",
    "∂": r"\partial",
    "′": r"\prime",
    "<": "<",
    ">": ">",
    "|": "|",
    "\\": r"\backslash",
    "{": r"\{",
    "}": r"\}",
}
_ESCAPES = (
    {letter: f"${{{maths}}}$" for letter, maths in _MATHS.items()}
    | {letter: "\\" + letter for letter in "#$%&_"}
    | {
        # TeX's own signs are half as wide again as those that the layout allowed for.
        "−": r"\textendash{}",
        "×": r"\scalebox{0.7}[0.85]{${\times}$}",
        "^": r"\^{}",
        "~": r"\~{}",
        '"': "''",
        "…": r"\dots{}",
        "’": "'",
        "“": "``",
        "”": "''",
        "–": "--",
    }
)
_SUBSCRIPT = re.compile("([₀-₉]+(?:,[₀-₉]+)*)")
_ANCHORS = {"start": "base west", "middle": "base", "end": "base east"}
_PICTURE_SIDE = 320


def escape(text: str) -> str:
    """Any text as text. A letter that pdflatex has no glyph for loses its accent, or becomes ?."""
    parts = []
    for n, part in enumerate(_SUBSCRIPT.split(text)):
        if n % 2:
            parts.append(rf"\textsubscript{{{unicodedata.normalize('NFKD', part)}}}")
            continue
        for letter in part:
            bare = unicodedata.normalize("NFKD", letter)[0]
            known = _ESCAPES.get(letter) or _ESCAPES.get(bare)
            parts.append(known or (bare if " " <= bare <= "~" else "?"))
    return "".join(parts)


def _colour(name: str) -> str:
    return "kw" + name.replace("-", "")


def _mark(mark: Mark, scale: float) -> list[str]:
    style, options = STYLES[mark.style], []
    if style.fill:
        options += [f"fill={_colour(style.fill)}", f"fill opacity={style.opacity:.2f}"]
    if style.stroke:
        options += [f"draw={_colour(style.stroke)}", f"line width={style.width * scale:.2f}bp"]
    if style.dashed:
        options.append(f"dash pattern=on {DASH[0] * scale:.2f}bp off {DASH[1] * scale:.2f}bp")
    start = rf"\path[{','.join(options)}]"
    # TikZ takes time quadratic in a path's length, so each copy is a path of its own.
    paths = []
    for x, y in mark.at if mark.polygons else ():
        lines = ["--".join(f"({x + dx:.1f},{y + dy:.1f})" for dx, dy in p) for p in mark.polygons]
        closed = [f"{line}--cycle" if line.count(",") > 2 else line for line in lines]
        paths.append(start + "\n".join(closed) + ";")
    return paths


def _text(text: Text, scale: float) -> list[str]:
    size = text.size * scale * 0.97
    font = rf"\sffamily\fontsize{{{size:.1f}}}{{{size:.1f}}}\selectfont" + (
        r"\bfseries" if text.bold else ""
    )
    lines = []
    for string, x, y in text.strings:
        content = "".join(  # \textcolor would swallow a leading space
            rf"\textcolor{{{_colour(ink)}}}{{{{}}{escape(run)}}}"
            for run, ink in lettering.runs(string, text.ink)
        )
        if text.fitted and content:
            width = lettering.width(string, text.size, text.bold) * scale
            content = rf"\resizebox{{{width:.1f}bp}}{{\height}}{{{content}}}"
        lines.append(
            rf"\node[anchor={_ANCHORS[text.anchor]},font={font}] at ({x:g},{y:g}) {{{content}}};"
        )
    return lines


def _picture(picture: Picture, scale: float, paper: str) -> list[str]:
    """TikZ has no images of its own, so this is an inline PDF image."""
    every = ceil_div(max(picture.bitmap.pixels.shape), _PICTURE_SIDE)
    image = picture.bitmap.on_paper(rgb(paper))[::every, ::every]
    (x, y), (ax, ay), (dx, dy) = picture.corner, picture.across, picture.down
    matrix = " ".join(f"{n * scale:.2f}" for n in (ax, -ay, -dx, dy, dx, -dy))
    data = "\n".join(textwrap.wrap(zlib.compress(image.tobytes()).hex(" ", 48), 100))
    return [
        rf"\node at ({x:g},{y:g}) {{\pdfliteral{{q {matrix} cm",
        f"BI /W {image.shape[1]} /H {len(image)}",
        f"/CS /RGB /BPC 8 /F [/AHx /Fl] ID\n{data}> EI Q}}}};",
    ]


def _draw(items: Iterable[Item], scale: float, paper: str) -> list[str]:
    lines = []
    for item in items:
        if isinstance(item, Mark):
            lines += _mark(item, scale)
        else:
            lines += _text(item, scale) if isinstance(item, Text) else _picture(item, scale, paper)
    return lines


def write(animation: Animation) -> bytes:
    scale = animation.zoom * POINTS_PER_PIXEL
    draw = partial(_draw, scale=scale, paper=animation.palette["paper"])
    width, height = f"{animation.width * scale:.2f}bp", f"{animation.height * scale:.2f}bp"
    paper = rf"\fill[kwpaper] (0,0) rectangle ({animation.width},{animation.height});"
    lines = [
        f"% {escape(animation.description)}",
        r"\documentclass{article}",
        rf"\usepackage[paperwidth={width},paperheight={height},margin=0pt]{{geometry}}",
        r"\usepackage{lmodern,tikz}",
        r"\pagestyle{empty}\parindent=0pt\topskip=0pt",
        r"% For a still in your own document, load tikz and standalone, and \input this file.",
        # Definitions go in the body, because that package skips the preamble.
        r"\begin{document}%",
        *(
            rf"\definecolor{{{_colour(name)}}}{{HTML}}{{{value[1:].upper()}}}%"
            for name, value in animation.palette.items()
        ),
        rf"\tikzset{{kernelwalk/.style={{x={scale:.4f}bp,y=-{scale:.4f}bp,",
        "line join=round,inner sep=0,outer sep=0}}%",
        r"\def\kwunder{",
        rf"\useasboundingbox (0,0) rectangle ({animation.width},{animation.height - 0.1});",
        "%" if animation.transparent else paper,
        *draw(animation.backdrop.under),
        r"}\def\kwover{",
        *draw(animation.backdrop.over),
        "}%",
    ]
    for step, frame in enumerate(animation.frames):
        lines += [
            (r"\newpage" if step else "") + r"\begin{tikzpicture}[kernelwalk]\kwunder",
            *draw(frame.below),
            r"\kwover",
            *draw(frame.above),
            r"\end{tikzpicture}%",
        ]
    return "\n".join([*lines, r"\end{document}", ""]).encode()
