"""The frames that an export holds, with each caption set beneath its figure."""

from collections.abc import Sequence
from math import ceil, floor
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import ceil_div
from kernelwalk.figures import lettering
from kernelwalk.figures.options import Look
from kernelwalk.figures.scene import Backdrop, Item, Overlay, Scene, Text, moved
from kernelwalk.figures.theme import PALETTES, Palette

POINTS_PER_PIXEL = 0.75
_CAPTION_SIZE, _CAPTION_LINE, _MOST_LINES = 15, 20, 5
_PAINTER_FRAMES = 20
"""A painter's own layers take the memory of this many frames."""


class Animation(NamedTuple):
    width: float
    height: float
    zoom: float
    """From the scene's units to pixels."""
    description: str
    palette: Palette
    transparent: bool
    backdrop: Backdrop
    frames: list[Overlay]
    poster: int
    fps: float


def check_step(scene: Scene, step: int | None) -> None:
    if step is not None and step >= scene.steps:
        last = scene.steps - 1
        message = f"This figure has steps 0 to {last:,}, so there is no step {step:,}."
        raise InputError("step", message, {"step": str(last)})


def _captioned(scene: Scene, look: Look) -> bool:
    return scene.captioned if look.caption is None else look.caption


def _canvas(width: int, height: int, aspect: float | None) -> tuple[float, float]:
    """The smallest of that shape that holds the figure."""
    if aspect is None:
        return width, height
    return max(width, round(height * aspect, 3)), max(height, round(width / aspect, 3))


def _wanted(scene: Scene, look: Look, still: bool) -> Sequence[int]:
    check_step(scene, look.step)
    if look.pin is not None and look.pin >= scene.overlays:
        message = f"This figure has no cell {look.pin:,} to pin. Leave pin out."
        raise InputError("pin", message, {"pin": ""})
    chosen = look.step if look.pin is None else look.pin
    if chosen is not None or still:
        return [scene.poster if chosen is None else chosen]
    return range(0, scene.steps, look.every)


def frames_of(scene: Scene, look: Look, still: bool, raster: bool) -> Sequence[int]:
    """The overlays that an export holds. Nothing is drawn, and a refusal's fix is sure to work."""
    frames = _wanted(scene, look, still)
    caption = 3 * _CAPTION_LINE if _captioned(scene, look) else 0
    width, height = _canvas(scene.width, scene.height + caption, look.ratio)
    pixels_wide = look.width or width * scene.raster_zoom
    pixels = ceil(pixels_wide**2 * height / width) if raster else 1
    most = min(limits.STEPS.most, limits.PIXELS.most // pixels)
    too_long = len(frames) > (1 if look.wants_tour else most)
    if scene.tour and too_long and len(frames) > 1 and "every" not in look.model_fields_set:
        frames = scene.tour
    if most < _PAINTER_FRAMES or (len(frames) > most and len(frames) <= limits.STEPS.most // 8):
        count = max(min(len(frames), limits.STEPS.most // 8), _PAINTER_FRAMES)
        narrower = floor(0.99 * (limits.PIXELS.most / count * width / height) ** 0.5)
        fix = {"width": str(narrower)}
        if len(frames) > count:
            fix["every"] = str(ceil_div(scene.steps, count))
        amount = pixels * max(len(frames), _PAINTER_FRAMES)
        limits.PIXELS.check(amount, "width", f"Ask for width={narrower}.", fix)
    every = str(ceil_div(scene.steps, most))
    advice = f"Ask for every={every} or more, or for one still with step."
    limits.STEPS.check(len(frames), "every", advice, {"every": every})
    limits.PIXELS.check(pixels * len(frames), "every", advice, {"every": every})
    return frames


def _lines(caption: str, room: float) -> list[str]:
    lines = lettering.wrap(caption, _CAPTION_SIZE, room)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = [f"{lettering.MUTED}…"]
    return lines


def animate(scene: Scene, look: Look, still: bool = False, raster: bool = False) -> Animation:
    numbers = frames_of(scene, look, still, raster)
    frames, height, backdrop = [scene.overlay(n) for n in numbers], scene.height, scene.backdrop
    if _captioned(scene, look):
        captions = [_lines(frame.caption, scene.width - 24) for frame in frames]
        for frame, lines in zip(frames, captions, strict=True):
            x, y = scene.width // 2, height + 14
            strings = [(line, x, y + n * _CAPTION_LINE) for n, line in enumerate(lines)]
            frame.above.append(Text(strings, _CAPTION_SIZE, fitted=True))
        height += max(map(len, captions)) * _CAPTION_LINE + 10
    size = _canvas(scene.width, height, look.ratio)
    if look.ratio:

        def centred(items: list[Item]) -> list[Item]:
            by = round((size[0] - scene.width) / 2), round((size[1] - height) / 2)
            return [moved(item, *by) for item in items]

        backdrop = Backdrop(*map(centred, backdrop))
        frames = [f._replace(below=centred(f.below), above=centred(f.above)) for f in frames]
    zoom = look.width / size[0] if look.width else scene.raster_zoom if raster else 1
    poster = min(range(len(numbers)), key=lambda n: abs(numbers[n] - scene.poster))
    palette, clear = PALETTES[look.theme or "light"], look.background == "none"
    return Animation(
        *size, zoom, scene.description, palette, clear, backdrop, frames, poster, look.fps
    )
