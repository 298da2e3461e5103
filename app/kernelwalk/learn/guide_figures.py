"""A chapter's figures: a player around a still, with a number, a caption and a link."""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.figures.adjust import Control, controls
from kernelwalk.figures.subjects import AnyFigure, parse_figure, scene_of
from kernelwalk.figures.theme import CSS_PALETTE
from kernelwalk.figures.thumbnail import thumbnail
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.figures.writers import html, svg
from kernelwalk.figures.writers.animation import animate
from kernelwalk.hosting import is_static, page_path
from kernelwalk.learn.guide_examples import LayerExample, NetworkExample, as_text
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.templating import render


class Edition(NamedTuple):
    """Where a page of the guide is read, which decides its links and what its figures need."""

    base: str
    """From the page to the folder that holds `static`."""
    app: str | None
    """From the page to the explorer, if there is one to reach."""
    static: bool

    def link(self, slug: str = "") -> str:
        """To a chapter, or to the contents."""
        if self.static:
            return f"{slug or 'index'}.html"
        return self.base + page_path(f"guide/{slug}".rstrip("/"))


def _still(spec: AnyFigure, step: int | None) -> Markup:
    """Inline, so that it follows the theme and is on paper without ever having been fetched."""
    scene = scene_of(spec)
    fills_in = scene.captioned and not (
        isinstance(spec, NetworkFigureSpec) and spec.view != "field"
    )
    if step is None:  # the last step has every output filled in
        step = scene.steps - 1 if fills_in else scene.poster
    drawn = animate(scene, spec.model_copy(update={"step": step}))
    return Markup(svg.write(drawn._replace(palette=CSS_PALETTE)).decode())


def _formulas(example: LayerExample, adjustable: list[Control]) -> dict[str, Markup]:
    """The size formula for each setting of the controls, since the browser does no arithmetic."""
    limits.STATES.check(prod(len(control["values"]) for control in adjustable), "adjust")
    names, formulas = [control["field"] for control in adjustable], {}
    for values in product(*(control["values"] for control in adjustable)):
        changes = {n: v for n, v in zip(names, values, strict=True) if n in LayerSpec.known}
        try:
            formulas["|".join(values)] = example.but(**changes).formula
        except InputError:
            continue  # the player says why this setting is no layer
    return formulas


class CoverFinder:
    """A chapter's picture in the contents: what it passes to `cover`, or else its first figure."""

    def __init__(self) -> None:
        self.picture = Markup()

    def cover(self, example: LayerExample | NetworkExample, **options: Any) -> str:
        bare = {"labels": "none"} if isinstance(example, LayerExample) else {}
        self.picture = Markup(thumbnail(parse_figure(example.fields | bare | as_text(options))))
        return ""

    def figure(self, _name: str, example: LayerExample | NetworkExample, **options: Any) -> str:
        return "" if self.picture else self.cover(example, view=options.get("view"))


class ChapterFigures:
    """`{% call figure(name, example, …) %}caption{% endcall %}` in one chapter."""

    def __init__(self, edition: Edition, chapter_number: int) -> None:
        self._edition, self._chapter_number = edition, chapter_number
        self._names: list[str] = []

    def __call__(
        self,
        name: str,
        example: LayerExample | NetworkExample,
        caller: Callable[[], str] | None = None,
        formula: bool = False,
        still: int | None = None,
        pad: bool = False,
        **options: Any,
    ) -> Markup:
        if caller is None:
            message = "Give it a caption, as in {% call figure(…) %}The caption.{% endcall %}."
            raise InputError("figure", message)
        if name in self._names:
            raise InputError("figure", f"Two figures are named {name}.")
        self._names.append(name)
        fields = example.fields | as_text(options)
        spec = parse_figure(fields)
        adjustable, app = controls(spec), self._edition.app
        shared = {k: v for k, v in fields.items() if k not in ("adjust", "width", "caption")}
        query = urlencode(shared, safe=",:")
        return Markup(
            render(
                "guide/figure.html",
                name=name,
                pad=pad,
                base=self._edition.base,
                number=f"{self._chapter_number}.{len(self._names)}",
                attributes={field.replace("_", "-"): text for field, text in fields.items()},
                bundle=html.bundle(spec) if self._edition.static or is_static() else None,
                still=_still(spec, spec.step if still is None else still),
                formulas=_formulas(example, adjustable)
                if formula and isinstance(example, LayerExample)
                else {},
                start="|".join(control["value"] for control in adjustable),
                caption=caller(),
                link=None if app is None else f"{app}{page_path(example.opens_at)}?{query}",
            )
        )
