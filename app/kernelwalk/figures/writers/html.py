"""The player with every state rendered in advance, for pages that have no server."""

import gzip
import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

from markupsafe import Markup
from pydantic_core import to_json

from kernelwalk.core import limits, windows
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import ceil_div
from kernelwalk.figures.adjust import Control, adjusted, controls
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure, scene_of
from kernelwalk.figures.theme import PALETTES
from kernelwalk.figures.writers import player
from kernelwalk.figures.writers.animation import check_step
from kernelwalk.figures.writers.scripts import script
from kernelwalk.spec.resolve import resolve
from kernelwalk.templating import render

_STEPS_OF_LARGE = 256
"""What is kept of a figure that has too many cells to point at."""


def _states(spec: AnyFigure, adjustable: list[Control]) -> dict[str, AnyFigure | InputError]:
    """Every combination of the controls, or the reason why it is no layer."""
    if not isinstance(spec, FigureSpec) or not adjustable:
        return {"": spec}
    counts = ", ".join(f"{control['field']} has {len(control['values'])}" for control in adjustable)
    total = prod(len(control["values"]) for control in adjustable)
    limits.STATES.check(total, "adjust", f"Of values, {counts}.")
    fields = [control["field"] for control in adjustable]
    states: dict[str, AnyFigure | InputError] = {}
    cells = 0
    for values in product(*(control["values"] for control in adjustable)):
        state = adjusted(spec, dict(zip(fields, values, strict=True)))
        if list(values) != [control["value"] for control in adjustable]:
            state = state.model_copy(update={"step": None})
        try:
            plan = resolve(state)
        except InputError as error:
            states["|".join(values)] = error
        else:
            states["|".join(values)] = state
            cells += windows.window_cells(plan) + prod(plan.y_shape) + plan.multiply_adds // 100
    limits.WINDOW_CELLS.check(cells, "adjust", " ")
    return states


def _thinned(scene: Scene, spec: AnyFigure) -> tuple[AnyFigure, Scene]:
    """A figure too large to store whole keeps some of its steps, and has no cells to point at."""
    try:
        limits.OVERLAYS.check(scene.overlays, "input")
        scene.check_whole()
    except InputError:
        kept = scene.tour or range(0, scene.steps, ceil_div(scene.steps, _STEPS_OF_LARGE))
        shown = scene.poster if spec.step is None else spec.step
        steps = list(kept) if shown in kept else [shown, *kept]
        chosen = {"step": None if spec.step is None else steps.index(shown), "pin": None}
        return spec.model_copy(update=chosen), replace(
            scene,
            steps=len(steps),
            step=lambda n: scene.step(steps[n]),
            poster=steps.index(shown),
            targets=[],
            tour=None,
        )
    return spec, scene


def _scenes(spec: AnyFigure) -> dict[str, tuple[AnyFigure, Scene] | InputError]:
    adjustable = controls(spec)
    start = "|".join(control["value"] for control in adjustable)
    scenes: dict[str, tuple[AnyFigure, Scene] | InputError] = {}
    overlays = 0
    for key, state in _states(spec, adjustable).items():
        try:
            if isinstance(state, InputError):
                raise state
            check_step(scene := scene_of(state), state.step)
            scenes[key] = thinned = _thinned(scene, state)
        except InputError as error:
            if key == start:
                raise
            scenes[key] = error
        else:
            overlays += thinned[1].overlays
            limits.OVERLAYS.check(overlays, "adjust")
    return scenes


def stored_states(spec: AnyFigure) -> dict[str, tuple[AnyFigure, Scene] | InputError]:
    """By the controls' values. Nothing is drawn yet."""
    try:
        return _scenes(spec)
    except InputError as error:
        if error.where != ("adjust",) or not isinstance(spec, FigureSpec) or not spec.adjust:
            raise
        advice = "Adjust fewer fields, list fewer values (adjust=stride:1-2), or embed it live."
        fix = {"adjust": ",".join(spec.adjust[:-1])}
        raise InputError("adjust", f"{error.message} {advice}", fix) from None


def _packed(state: tuple[AnyFigure, Scene] | InputError) -> str:
    if isinstance(state, InputError):
        update: dict[str, object] = {"message": state.message}
    else:
        spec, scene = state
        update = {"scene": player.payload(scene, spec, range(scene.overlays))}
    return b64encode(gzip.compress(to_json(update), 6, mtime=0)).decode()


def bundle(spec: AnyFigure, layouts: Sequence[str] = ("narrow",)) -> str:
    """The `data-bundle` attribute that lets a player work with no server."""
    states = stored_states(spec)
    drawn = {key: state for key, state in states.items() if not isinstance(state, InputError)}
    if sum(scene.overlays for _, scene in drawn.values()) <= limits.OVERLAYS.most // 8:
        for layout, (key, (state, scene)) in product(layouts, drawn.items()):
            if scene.targets and (other := player.laid_out(state, layout)) is not state:
                states[f"{layout}:{key}"] = other, scene_of(other)
    packed = {key: _packed(state) for key, state in states.items()}
    return json.dumps({"controls": controls(spec), "states": packed}, separators=(",", ":"))


def scripts() -> tuple[str, str]:
    """The player, and the script that reports a framed page's height."""
    return script("player.js"), script("frame.js")


def write(spec: AnyFigure, template: str = "figure.html", **context: object) -> str:
    return render(
        template,
        bundle=bundle(spec, ("narrow", "wide") if template == "figure.html" else ("narrow",)),
        description=scene_of(spec).description,
        theme=spec.theme or "light",
        paper=PALETTES[spec.theme or "light"]["paper"],
        scripts=list(map(Markup, scripts())),
        **context,
    )
