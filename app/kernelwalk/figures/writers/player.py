"""A scene as the data that `<kernelwalk-figure>` plays. static/types.d.ts has the same names."""

from collections.abc import Iterable
from html import escape
from typing import Any, TypeVar

from kernelwalk.figures import lettering
from kernelwalk.figures.options import PHONE_WIDTH, Look
from kernelwalk.figures.scene import Item, Mark, Scene
from kernelwalk.figures.theme import CSS_PALETTE, STYLES
from kernelwalk.figures.writers.animation import check_step
from kernelwalk.figures.writers.markup import Markup

AnyLook = TypeVar("AnyLook", bound=Look)
BATCH = 16
"""Overlays that the player fetches at a time."""
_SPANS = [(mark, f'</span><span class="{ink}">') for mark, ink in lettering.INKS.items()]


def laid_out(look: AnyLook, layout: str) -> AnyLook:
    """For the stage that a player has: the usual one, `narrow`, a `wide` screen, or the `short`
    one that leaves a phone room for the explorer's controls."""
    if layout == "short":
        return look.model_copy(update={"width": PHONE_WIDTH, "aspect": "9:8"})
    if layout == "narrow" and look.width is None:
        return look.model_copy(update={"width": PHONE_WIDTH})
    if layout == "wide" and look.aspect is None:
        return look.model_copy(update={"aspect": "16:9"})
    return look


def _caption(text: str) -> str:
    text = escape(text, quote=False)
    for mark, span in _SPANS:
        text = text.replace(mark, span)
    return f"<span><span>{text}</span></span>"


def _bearings(mark: Mark) -> dict[str, float]:
    """The highest point of a mark, and the way to its lowest: what the player glides it by."""
    points = [(y, x) for polygon in mark.polygons for x, y in polygon]
    (top, top_x), (low, low_x) = min(points), max(points)
    (x, y), (last_x, last_y) = mark.at[0], mark.at[-1]
    x, y = top_x + x, top + y
    return {"x": x, "y": y, "across": low_x + last_x - x, "down": low + last_y - y}


def _layer(items: list[Item], markup: Markup) -> dict[str, Any]:
    still: list[Item] = []
    gliding = []
    for item in items:
        if isinstance(item, Mark) and STYLES[item.style].glides and item.polygons and item.at:
            gliding.append({"markup": markup([item]), "bearings": _bearings(item)})
        else:
            still.append(item)
    return {"still": markup(still), "gliding": gliding}


def _overlays(scene: Scene, indices: Iterable[int], markup: Markup) -> dict[int, Any]:
    drawn = {}
    for index in indices:
        overlay = scene.overlay(index)
        drawn[index] = {
            "below": _layer(overlay.below, markup),
            "above": _layer(overlay.above, markup),
            "caption": _caption(overlay.caption),
            "edit": overlay.edit
            and dict(zip(("field", "index", "value"), overlay.edit, strict=True)),
        }
        if change := overlay.change:
            hint = _caption(f"{lettering.MUTED} {change.hint}")
            drawn[index]["change"] = {"fields": change.fields, "hint": hint}
    return drawn


def batch(scene: Scene, number: int) -> dict[int, Any]:
    """Batch −1 is the tour."""
    indices = range(number * BATCH, min((number + 1) * BATCH, scene.overlays))
    if number < 0:
        return _overlays(scene, scene.tour or (), Markup(CSS_PALETTE))
    return _overlays(scene, indices, Markup(CSS_PALETTE))


def after_poster(scene: Scene, count: int) -> list[int]:
    """The steps that play next."""
    order = scene.tour or range(scene.steps)
    start = order.index(scene.poster) if scene.poster in order else 0
    return [order[(start + n) % len(order)] for n in range(1, count + 1)]


def payload(scene: Scene, look: Look, also: Iterable[int] = ()) -> dict[str, Any]:
    """With the overlays needed to start, and those in `also`. The player fetches the rest."""
    check_step(scene, look.step)
    markup = Markup(CSS_PALETTE)
    chosen = [index for index in (look.step, look.pin, *also) if index is not None]
    wanted = sorted({scene.poster, *(index for index in chosen if index < scene.overlays)})
    return {
        "description": scene.description,
        "width": scene.width,
        "height": scene.height,
        "under": markup(scene.backdrop.under),
        "over": markup(scene.backdrop.over),
        "steps": scene.steps,
        "poster": scene.poster,
        "step": look.step,
        "pin": look.pin,
        "tour": scene.tour and list(scene.tour),
        "fps": look.fps,
        "theme": look.theme,
        "caption": look.caption is not False,
        "batchSize": BATCH,
        "targets": [
            {
                "name": target.name,
                "corners": target.corners,
                "rows": target.rows,
                "cols": target.cols,
                "cellWidth": target.cell_width,
                "rise": target.rise,
                "down": target.down,
                "first": first,
                "opens": bool(target.opens),
            }
            for target, first in zip(scene.targets, scene.first_overlays, strict=True)
        ],
        "overlays": _overlays(scene, wanted, markup),
    }
