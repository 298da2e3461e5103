"""SVG that plays without a script, or one still of plain paths and text."""

from collections.abc import Sequence
from html import escape
from typing import TypeGuard

from kernelwalk.figures.scene import Item, Mark
from kernelwalk.figures.theme import STYLES
from kernelwalk.figures.writers.animation import Animation
from kernelwalk.figures.writers.markup import ROOT_ATTRIBUTES, Markup

_GLIDE = 0.3
"""The share of a step that a mark spends on the move."""
_REDUCED_MOTION = (
    "<style>@media(prefers-reduced-motion:reduce)"
    "{.kw-moving{display:none}.kw-still{display:inline}}</style>"
)


def _glides(item: Item) -> TypeGuard[Mark]:
    return isinstance(item, Mark) and STYLES[item.style].glides


class _Animator:
    def __init__(self, animation: Animation, markup: Markup) -> None:
        self.animation, self.markup = animation, markup
        count = len(animation.frames)
        self.loop = f'dur="{count / animation.fps:.3f}s" repeatCount="indefinite"'
        times = [f"{(n + part) / count:.5g}" for n in range(count) for part in (0, _GLIDE)]
        self.key_times = ";".join([*times, "1"])

    def layer(self, frames: Sequence[list[Item]], glides_first: bool) -> str:
        """Marks that keep their make-up glide. All else goes on a strip that jumps along."""
        gliding = [[item for item in items if _glides(item)] for items in frames]
        jumping = [[item for item in items if not _glides(item)] for items in frames]
        tracks = []
        if len({len(marks) for marks in gliding}) == 1:
            tracks = [self._track(marks) for marks in zip(*gliding, strict=True)]
        if not all(tracks) or not tracks:
            return self._strip(frames)
        strip = self._strip(jumping)
        return "".join([*tracks, strip] if glides_first else [strip, *tracks])

    def _strip(self, frames: Sequence[list[Item]]) -> str:
        if not any(frames):
            return ""
        pitch = 4 * self.animation.height  # well clear of the view, however it is letterboxed
        cells = [
            f'<g transform="translate(0 {n * pitch})">{self.markup(items)}</g>'
            for n, items in enumerate(frames)
        ]
        shifts = ";".join([f"0 {-n * pitch}" for n in range(len(frames))])
        return (
            f'<g transform="translate(0 {-self.animation.poster * pitch})">'
            '<animateTransform attributeName="transform" '
            f'calcMode="discrete" values="{shifts}" {self.loop}/>{"".join(cells)}</g>'
        )

    def _track(self, marks: Sequence[Mark]) -> str:
        """One path that takes each of these places in turn, or nothing if it cannot."""
        poster = marks[self.animation.poster]
        make_up = {(mark.style, len(mark.at), len(mark.polygons)) for mark in marks}
        if len(make_up) > 1 or not poster.at:
            return ""
        if len(poster.at) == 1 and all(mark.polygons == poster.polygons for mark in marks):
            x, y = poster.at[0]
            element, attribute = "animateTransform", "transform"
            values = [
                f"{round(mark.at[0][0] - x, 1)} {round(mark.at[0][1] - y, 1)}" for mark in marks
            ]
        else:
            element, attribute = "animate", "d"
            values = [self.markup.path(mark) for mark in marks]
        held = ";".join([values[0], *(f"{value};{value}" for value in values)])
        return (
            f'<path {self.markup.style(poster.style)} d="{self.markup.path(poster)}"><{element} '
            f'attributeName="{attribute}" values="{held}" keyTimes="{self.key_times}" '
            f"{self.loop}/></path>"
        )


def write(animation: Animation) -> bytes:
    markup = Markup(animation.palette)
    poster = animation.frames[animation.poster]
    below, above, style = markup(poster.below), markup(poster.above), ""
    if len(animation.frames) > 1:
        animator, style = _Animator(animation, markup), _REDUCED_MOTION
        below, above = (
            f'<g class="kw-still" display="none">{still}</g><g class="kw-moving">{moving}</g>'
            for still, moving in (
                (below, animator.layer([frame.below for frame in animation.frames], False)),
                (above, animator.layer([frame.above for frame in animation.frames], True)),
            )
        )
    zoom, colour = animation.zoom, animation.palette["paper"]
    paper = f'<rect width="{animation.width}" height="{animation.height}" fill="{colour}"/>'
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{round(animation.width * zoom)}" height="{round(animation.height * zoom)}" '
        f'viewBox="0 0 {animation.width} {animation.height}" role="img" {ROOT_ATTRIBUTES}>'
        f"<title>{escape(animation.description)}</title>{style}"
        f"{'' if animation.transparent else paper}"
        f"{markup(animation.backdrop.under)}{below}"
        f"{markup(animation.backdrop.over)}{above}</svg>"
    ).encode()
