"""A network in Python."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from kernelwalk.api.fields import LookOptions, SizesLike
from kernelwalk.api.figure import Figure
from kernelwalk.core.plan import Sizes
from kernelwalk.figures.views.network.field import NetworkFigureSpec
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.problem import Problem
from kernelwalk.networks.report import LayerReport, report
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.spec.layer import Framework


class NetworkFields(TypedDict, total=False):
    input: SizesLike
    in_channels: int
    framework: Framework
    layers: str | Sequence[Mapping[str, Any]]
    preset: str
    source: str
    entry: str
    model: Any
    other_inputs: Any
    sample_rate: float


class NetworkFigureOptions(LookOptions, total=False):
    layer: str
    axis: int


class Network:
    """A whole network, from `layers`, a `preset` or pasted `source`, as in the HTTP API.

    >>> Network(preset="patchgan").layers[-1].receptive_field
    [70, 70]

    Raises `InputError`, a `ValueError`, if the fields make no network. Shapes that do not fit are
    no error: see `problem`.
    """

    def __init__(self, **fields: Unpack[NetworkFields]) -> None:
        self._spec = NetworkSpec.parse(dict(fields))
        self._report = report(analyse(self._spec))

    @property
    def input(self) -> Sizes:
        return tuple(self._report.input)

    @property
    def layers(self) -> list[LayerReport]:
        """In order, up to the layer that fails."""
        return list(self._report.layers)

    @property
    def problem(self) -> Problem | None:
        """Why the shapes do not fit, and what would."""
        return self._report.problem

    @property
    def parameters(self) -> int:
        return self._report.parameters

    @property
    def multiply_adds(self) -> int:
        return self._report.multiply_adds

    @property
    def notes(self) -> list[str]:
        return list(self._report.notes)

    @property
    def text(self) -> str:
        """Every layer in the text form, to change and give back as `layers`."""
        return self._report.text or ""

    def figure(self, **options: Unpack[NetworkFigureOptions]) -> Figure:
        given = {name: getattr(self._spec, name) for name in self._spec.model_fields_set}
        return Figure(NetworkFigureSpec.parse({**given, **options}))

    def __repr__(self) -> str:
        answer = self._report
        fields = {"input": self.input, "in_channels": answer.in_channels}
        more = {"framework": answer.framework, "preset": self._spec.preset}
        more["layers"] = None if self._spec.preset else answer.text
        given = (f"{name}={value!r}" for name, value in {**fields, **more}.items() if value)
        return f"Network({', '.join(given)})"
