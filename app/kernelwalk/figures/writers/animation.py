"""The frames that an export holds, with each caption set beneath its figure."""

from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import ceil_div
from kernelwalk.figures import lettering
from kernelwalk.figures.options import Look
from kernelwalk.figures.scene import Backdrop, Overlay, Scene, Text
from kernelwalk.figures.theme import PALETTES, Palette

POINTS_PER_PIXEL = 0.75
RASTER_ZOOM = 2
"""Pixels to a scene's unit, where no width is asked for."""
_CAPTION_SIZE, _CAPTION_LINE, _MOST_LINES = 15, 20, 5


class Animation(NamedTuple):
    width: int
    height: int
    zoom: float | None
    """From the scene's units to the width asked for."""
    description: str
    palette: Palette
    backdrop: Backdrop
    frames: list[Overlay]
    poster: int
    fps: float


def check_step(scene: Scene, step: int | None) -> None:
    if step is not None and step >= scene.steps:
        last = scene.steps - 1
        message = f"This figure has steps 0 to {last:,}, so there is no step {step:,}."
        raise InputError("step", message, {"step": str(last)})


def min_every(scene: Scene) -> int:
    """The least `every` that keeps an animation within the limit."""
    return ceil_div(scene.steps, limits.STEPS.most)


def _lines(caption: str, room: float) -> list[str]:
    lines = lettering.wrap(caption, _CAPTION_SIZE, room)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = [f"{lettering.MUTED}…"]
    return lines


def animate(scene: Scene, look: Look, still: bool = False, raster: bool = False) -> Animation:
    check_step(scene, look.step)
    if look.step is not None or still:
        steps = range(scene.poster if look.step is None else look.step, scene.steps)[:1]
    else:
        steps = range(0, scene.steps, look.every)
        advice = f"Ask for one still with step, or for every={min_every(scene)} or more."
        limits.STEPS.check(len(steps), "every", advice)
    captioned = scene.captioned if look.caption is None else look.caption
    zoom = look.width / scene.width if look.width else None
    if raster:  # a painter's own layers take the memory of many frames
        area = scene.width * (scene.height + (3 * _CAPTION_LINE if captioned else 0))
        limits.PIXELS.check(round(area * (zoom or RASTER_ZOOM) ** 2) * max(len(steps), 20), "width")
    frames, height = [scene.step(n) for n in steps], scene.height
    if captioned:
        room = scene.width - 24
        captions = [_lines(frame.caption, room) for frame in frames]
        for frame, lines in zip(frames, captions, strict=True):
            x, y = scene.width // 2, height + 14
            strings = [(line, x, y + n * _CAPTION_LINE) for n, line in enumerate(lines)]
            frame.above.append(Text(strings, _CAPTION_SIZE, fitted=True))
        height += max(map(len, captions)) * _CAPTION_LINE + 10
    palette = PALETTES[look.theme or "light"]
    poster = min(scene.poster // look.every, len(frames) - 1)
    return Animation(
        scene.width,
        height,
        zoom,
        scene.description,
        palette,
        scene.backdrop,
        frames,
        poster,
        look.fps,
    )
