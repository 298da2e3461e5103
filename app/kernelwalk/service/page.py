"""What all pages share. A page's state is a dict of texts, and a `Page` is one such state."""

from typing import Any, ClassVar, Self

from kernelwalk.core.errors import InputError
from kernelwalk.figures.adjust import Control, controls
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure, parse_figure, scene_of
from kernelwalk.hosting import base_of
from kernelwalk.service.links import Fields
from kernelwalk.service.messages import Cost

FILE_OPTIONS = {
    "adjust",
    "width",
    "every",
    "caption",
    "step",
    "pin",
    "aspect",
    "background",
    "only",
}
"""For a file or an embed. A page has its own stage and player."""


class Page:
    name: ClassVar[str]
    """Its script asks for `pages/NAME/update`."""
    path: ClassVar[str] = ""
    template: ClassVar[str]
    embeddable: ClassVar[bool] = False

    fields: Fields
    """The state, settled: opening these fields again gives the same page."""
    drawn: Fields
    """The fields that the figure is made from."""
    spec: AnyFigure | None = None
    error: InputError | None = None
    """Why there is no figure."""
    refusal: str = ""
    """What to say about the last change, such as why it was not made."""

    def __init__(self, fields: Fields) -> None:
        """Takes any fields at all, and sets `error` where they make nothing to show."""
        self.fields = self.drawn = fields

    @classmethod
    def changed(cls, fields: Fields, change: Fields) -> Self:
        """The state after a user's action. An empty value removes its field."""
        return cls(fields | change)

    @classmethod
    def cost(cls, fields: Fields, change: Fields) -> Cost:
        return "large"

    @property
    def base(self) -> str:
        return base_of(self.path)

    @property
    def status(self) -> int:
        return 200

    def figure_spec(self) -> AnyFigure:
        """Raises the page's error if it has no figure."""
        if self.spec is None:
            raise self.error or InputError((), "This page has no figure.")
        return self.spec

    def scene(self, spec: AnyFigure) -> Scene:
        return scene_of(spec)

    def controls(self) -> list[Control]:
        """Those that the player shows beneath the figure."""
        return []

    def regions(self) -> dict[str, str]:
        """The parts that follow the state, as HTML, by the id of their outer element."""
        return {}

    def context(self) -> dict[str, Any]:
        """What else the template needs."""
        return {}


class Element(Page):
    """`<kernelwalk-figure>` on any site. Its attributes are read as strictly as the API's."""

    name = "element"

    def __init__(self, fields: Fields) -> None:
        super().__init__({name: text for name, text in fields.items() if text})
        self._controls: list[Control] = []
        try:
            spec = parse_figure(self.fields)
            self._controls, self.spec = controls(spec), spec
        except InputError as error:
            self.error = error

    def controls(self) -> list[Control]:
        return self._controls
