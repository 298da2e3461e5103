"""A network in Python."""

import webbrowser
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from math import prod
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypedDict, Unpack

from kernelwalk.api.fields import LookOptions, SizesLike
from kernelwalk.api.figure import Figure
from kernelwalk.api.pictures import as_x
from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.core.windows import Floats
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.views.network.field import traced
from kernelwalk.figures.views.network.options import NetworkFigureSpec, NetworkView
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.feeding import Pixels, fed
from kernelwalk.networks.memory import Memory
from kernelwalk.networks.one_cell import check_cell, layer_of_cell
from kernelwalk.networks.paths import Paths
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.problem import Problem
from kernelwalk.networks.report import LayerReport, ModuleReport, NetworkReport, report, text_of
from kernelwalk.networks.spec import NetworkSpec, unambiguous, with_local_model
from kernelwalk.networks.table import as_text, column_widths, table_of
from kernelwalk.networks.tiling import Tiling
from kernelwalk.networks.values import run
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
    other_inputs: str | Sequence[SizesLike]
    sample_rate: float


class InputFields(TypedDict, total=False):
    x: Any
    """An array, a picture's path, or an image of Pillow's."""
    pixels: Pixels
    digit: int
    strokes: str


class NetworkFigureOptions(LookOptions, InputFields, total=False):
    view: NetworkView
    layer: str
    axis: int
    open: str | Sequence[str]


class Network:
    """A whole network, from `layers`, a `preset`, pasted `source` or a `model`.

    >>> Network(preset="patchgan").layers[-1].receptive_field
    [70, 70]

    Raises `InputError`, a `ValueError`, if the fields make no network. Shapes that do not fit are
    no error: see `problem`. A live model is left as it was found.
    """

    def __init__(self, **fields: Unpack[NetworkFields]) -> None:
        self._spec = NetworkSpec.parse(with_local_model(fields))
        self._analysis = analyse(unambiguous(self._spec))
        self._report = report(self._analysis, with_text=False)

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
    def modules(self) -> list[ModuleReport]:
        return list(self._report.modules)

    @property
    def memory(self) -> Memory:
        """Of the activations, in bytes."""
        return self._report.memory

    @property
    def tiling(self) -> Tiling | None:
        """None if an output depends on the whole input. A note then names the layer."""
        return self._report.tiling

    @cached_property
    def text(self) -> str | None:
        """Every layer in the text form, to change and give back as `layers`, if it can say them."""
        return text_of(self._analysis)

    @property
    def report(self) -> NetworkReport:
        """All of the above, as the HTTP API answers."""
        return self._report.model_copy(update={"text": self.text})

    def table(self, depth: int | None = None) -> str:
        """With `depth` levels of modules open; by default what fits a screen. 0 lists all."""
        table = table_of(self._report)
        if depth is None and not self._analysis.model.links:
            depth = table.depth_at_a_glance
        remarks = (f"- {remark}" for remark in table.facts + self.notes)
        return "\n".join([as_text(table, depth or None), *remarks])

    def open(self) -> Path:
        """Show the figure and the table in the browser, from a file of their own."""
        figure = None
        with suppress(InputError):  # too large to draw: the table stands alone
            figure = self.figure().render("html").decode()
        page = self._html("network/document.html", figure=figure)
        with NamedTemporaryFile(
            "w", encoding="utf-8", suffix=".html", prefix="kernelwalk-", delete=False
        ) as file:
            file.write(page)
        webbrowser.open(Path(file.name).as_uri())
        return Path(file.name)

    def _html(self, template: str, **more: object) -> str:
        from kernelwalk.templating import render  # Jinja loads only when it is needed

        table, preset = table_of(self._report), PRESETS.get(self._spec.preset or "")
        title = preset.title if preset else self._analysis.graph.kinds.get("") or "Network"
        shown = {"answer": self._report, "table": table, "depth": table.depth_at_a_glance}
        return render(template, title=title, widths=column_widths(table), **shown, **more)

    def _repr_html_(self) -> str:
        return self._html("network/table.html")

    def __str__(self) -> str:
        return "\n".join([self.table(), *([self.problem.message] if self.problem else [])])

    def figure(self, **options: Unpack[NetworkFigureOptions]) -> Figure:
        return Figure(self._with(options))

    def _with(self, options: Mapping[str, Any]) -> NetworkFigureSpec:
        return NetworkFigureSpec.parse(
            {**self._spec.given_fields(), **options, "x": as_x(options.get("x"))}
        )

    def maps(self, **input: Unpack[InputFields]) -> dict[str, Floats]:
        """Each layer's values for one input, by name, in the shape that its framework gives."""
        if self.problem:
            raise InputError("layers", self.problem.message)
        network, x = self._analysis, fed(self._with(input), self._analysis).values
        return {"input": x} | {network.nodes[c.node].name: c.output for c in run(network, x)}

    def cell(self, layer: str, cell: Sequence[int], **input: Unpack[InputFields]) -> Figure:
        """The convolution or pool behind one cell, (channel, row, column) from 0, with its sum."""
        network, x = self._analysis, fed(self._with(input), self._analysis).values
        return Figure(FigureSpec.parse(layer_of_cell(network, x, network.index_of(layer), cell)))

    def paths(self, layer: str, cell: Sequence[int]) -> Floats:
        """How many paths lead from each input cell to one cell of a layer, counted from 0."""
        index = traced(self._with({"layer": layer}), self._analysis)[0]
        paths = Paths(self._analysis, index)
        check_cell(cell, paths.sides(index))
        limits.CELLS.check(prod(self._analysis.input), "input", "Use a smaller input.")
        return paths.to(tuple(cell)).within([range(side) for side in self._analysis.input])

    def __repr__(self) -> str:
        answer = self._report
        fields = {"input": self.input, "in_channels": answer.in_channels}
        more = {"framework": answer.framework, "preset": self._spec.preset}
        if self._spec.model is not None or not self.text:
            return f"<Network of {len(answer.layers):,} layers, {self.parameters:,} parameters>"
        more["layers"] = None if self._spec.preset else self.text
        given = (f"{name}={value!r}" for name, value in {**fields, **more}.items() if value)
        return f"Network({', '.join(given)})"
