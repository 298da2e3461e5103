"""The player with every state rendered in advance, for pages that have no server."""

import gzip
import json
from base64 import b64encode
from itertools import product
from math import prod

from markupsafe import Markup
from pydantic_core import to_json

from kernelwalk import assets
from kernelwalk.core import limits, windows
from kernelwalk.core.errors import InputError
from kernelwalk.figures.adjust import Control, controls
from kernelwalk.figures.options import PHONE_WIDTH, FigureSpec
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure, scene_of
from kernelwalk.figures.theme import PALETTES
from kernelwalk.figures.writers import player
from kernelwalk.spec.resolve import resolve
from kernelwalk.templating import render

_NARROW_DOWN = "Adjust fewer fields, or list fewer values, as in adjust=stride:1-2,padding:0-1."
_TOO_LARGE = "Use a smaller layer, adjust fewer values, or embed the figure from a server."


def _states(spec: AnyFigure, adjustable: list[Control]) -> dict[str, AnyFigure | InputError]:
    """Every combination of the controls, or the reason why it is no layer."""
    if not isinstance(spec, FigureSpec) or not adjustable:
        return {"": spec}
    counts = ", ".join(f"{control['field']} has {len(control['values'])}" for control in adjustable)
    total = prod(len(control["values"]) for control in adjustable)
    limits.STATES.check(total, "adjust", f"Of values, {counts}. {_NARROW_DOWN}")
    fields = [control["field"] for control in adjustable]
    states: dict[str, AnyFigure | InputError] = {}
    cells = 0
    for values in product(*(control["values"] for control in adjustable)):
        changes = FigureSpec.parse(dict(zip(fields, values, strict=True)))
        update = {field: getattr(changes, field) for field in fields}
        if list(values) != [control["value"] for control in adjustable]:
            update["step"] = None
        state = spec.model_copy(update=update)
        try:
            plan = resolve(state)
        except InputError as error:
            states["|".join(values)] = error
        else:
            states["|".join(values)] = state
            cells += windows.window_cells(plan) + prod(plan.y_shape) + plan.multiply_adds // 100
    limits.WINDOW_CELLS.check(cells, "adjust", _TOO_LARGE)
    return states


def _packed(data: object) -> str:
    return b64encode(gzip.compress(to_json(data), 6, mtime=0)).decode()


def bundle(spec: AnyFigure) -> str:
    """The `data-bundle` attribute that lets a player work with no server."""
    adjustable = controls(spec)
    states = _states(spec, adjustable)
    start = "|".join(control["value"] for control in adjustable)
    scenes: dict[str, tuple[AnyFigure, Scene]] = {}
    packed, overlays = {}, 0
    for key, state in states.items():
        try:
            if isinstance(state, InputError):
                raise state
            scenes[key] = state, scene_of(state)
        except InputError as error:
            if key == start:
                raise
            packed[key] = _packed({"detail": [{"msg": error.message}]})
        else:
            overlays += scenes[key][1].overlays
            limits.OVERLAYS.check(overlays, "adjust" if adjustable else "input", _TOO_LARGE)
            scenes[key][1].check_whole()
    if (
        spec.width is None and overlays <= limits.OVERLAYS.most // 8
    ):  # room for a phone's layout too
        for key, (state, _) in list(scenes.items()):
            scenes[f"narrow:{key}"] = (
                state,
                scene_of(state.model_copy(update={"width": PHONE_WIDTH})),
            )
    for key, (state, scene) in scenes.items():
        packed[key] = _packed(player.payload(scene, state, whole=True))
    return json.dumps({"controls": adjustable, "states": packed}, separators=(",", ":"))


def scripts() -> tuple[str, str]:
    """The player, and the script that reports a framed page's height."""
    return player.script(), (assets.STATIC / "frame.js").read_text("utf-8")


def write(spec: AnyFigure, template: str = "figure.html", **context: object) -> str:
    return render(
        template,
        bundle=bundle(spec),
        description=scene_of(spec).description,
        theme=spec.theme or "light",
        paper=PALETTES[spec.theme or "light"]["paper"],
        scripts=list(map(Markup, scripts())),
        **context,
    )
