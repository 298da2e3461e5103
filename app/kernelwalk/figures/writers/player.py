"""A scene as the data that `<kernelwalk-figure>` plays, and the script that plays it."""

import json
from collections.abc import Iterable
from functools import cache
from html import escape
from typing import Any

from kernelwalk import assets
from kernelwalk.figures import lettering
from kernelwalk.figures.options import Look
from kernelwalk.figures.scene import Item, Mark, Scene
from kernelwalk.figures.theme import CSS_PALETTE, CSS_VARIABLES, STYLES
from kernelwalk.figures.writers.animation import check_step
from kernelwalk.figures.writers.markup import Markup

PAGE = 16
"""Overlays that the player fetches at a time."""
_SPANS = [(mark, f'</span><span class="{ink}">') for mark, ink in lettering.INKS.items()]


@cache
def script() -> str:
    """One file with no imports, so that it also runs from file://."""
    styles = f":host{{{CSS_VARIABLES}}}" + " ".join(
        (assets.STATIC / "player.css").read_text("utf-8").split()
    )
    source = (assets.STATIC / "player.js").read_text("utf-8")
    return source.replace('"@STYLES@"', json.dumps(styles)).replace("@BUILD@", assets.build())


def _caption(text: str) -> str:
    text = escape(text, quote=False)
    for mark, span in _SPANS:
        text = text.replace(mark, span)
    return f"<span><span>{text}</span></span>"


def _bearings(shape: Mark) -> list[float]:
    """The highest point of a shape, and the way to its lowest: what the player glides it by."""
    points = [(y, x) for polygon in shape.polygons for x, y in polygon]
    (top, top_x), (low, low_x) = min(points), max(points)
    (x, y), (last_x, last_y) = shape.at[0], shape.at[-1]
    return [top_x + x, top + y, low_x + last_x - top_x - x, low + last_y - top - y]


def _layer(items: list[Item], markup: Markup) -> list[Any]:
    """The markup that stays put, and then each shape that glides."""
    still: list[Item] = []
    gliding = []
    for item in items:
        if isinstance(item, Mark) and STYLES[item.style].glides and item.polygons and item.at:
            gliding.append([markup([item]), _bearings(item)])
        else:
            still.append(item)
    return [markup(still), gliding]


def overlays(scene: Scene, indices: Iterable[int], markup: Markup) -> dict[int, Any]:
    drawn = {}
    for index in indices:
        below, above, caption, edit = scene.overlay(index)
        drawn[index] = [_layer(below, markup), _layer(above, markup), _caption(caption), edit]
    return drawn


def page(scene: Scene, number: int) -> dict[int, Any]:
    return overlays(
        scene, range(number * PAGE, min((number + 1) * PAGE, scene.overlays)), Markup(CSS_PALETTE)
    )


def payload(scene: Scene, look: Look, whole: bool = False) -> dict[str, Any]:
    """Unless `whole`, only the overlays needed to start: the player fetches the rest."""
    check_step(scene, look.step)
    markup = Markup(CSS_PALETTE)
    return {
        "description": scene.description,
        "width": scene.width,
        "height": scene.height,
        "under": markup(scene.backdrop.under),
        "over": markup(scene.backdrop.over),
        "steps": scene.steps,
        "poster": scene.poster,
        "step": look.step,
        "fps": look.fps,
        "theme": look.theme,
        "caption": look.caption is not False,
        "pageSize": PAGE,
        "targets": [
            {
                "name": target.name,
                "corners": target.corners,
                "rows": target.rows,
                "cols": target.cols,
                "cellWidth": target.cell_width,
                "down": target.down,
                "first": first,
            }
            for target, first in zip(scene.targets, scene.first_overlays, strict=True)
        ],
        "moments": overlays(
            scene,
            range(scene.overlays) if whole else sorted({look.step or 0, scene.poster}),
            markup,
        ),
    }
