"""The explorer as a page."""

from typing import Any, Self

from kernelwalk.core.errors import InputError
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure
from kernelwalk.service import costs
from kernelwalk.service.explorer import actions, form
from kernelwalk.service.explorer.examples import EXAMPLES
from kernelwalk.service.explorer.regions import regions
from kernelwalk.service.explorer.state import LayerState
from kernelwalk.service.exports import EXPORTS
from kernelwalk.service.links import Fields
from kernelwalk.service.messages import Cost


class Explorer(LayerState):
    name, template = "explorer", "explorer/page.html"

    @classmethod
    def changed(cls, fields: Fields, change: Fields) -> Self:
        before = cls(fields)
        try:
            return cls(actions.applied(before, change))
        except InputError as error:
            before.refusal = f"Nothing was changed. {error.message}"
            return before

    @classmethod
    def cost(cls, fields: Fields, change: Fields) -> Cost:
        if change or fields.keys() & {"want", "dy"}:
            return "large"
        plan = cls(fields).plan
        return "light" if plan is None or costs.of_plan(plan) == "light" else "large"

    def scene(self, spec: AnyFigure) -> Scene:
        try:
            return super().scene(spec)
        except InputError as error:
            raise InputError(error.where, f"Too large to draw. {error.message}") from None

    def regions(self) -> dict[str, str]:
        return regions(self)

    def context(self) -> dict[str, Any]:
        return {"examples": EXAMPLES, "size_fields": form.SIZES, "exports": EXPORTS}
