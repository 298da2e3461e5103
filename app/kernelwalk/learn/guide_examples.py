"""The layers and networks that a chapter talks about, with their numbers ready to print."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import prod
from string import ascii_lowercase
from typing import Any, Self

from markupsafe import Markup

from kernelwalk.core import matrix, windows
from kernelwalk.core.derivation import derivation
from kernelwalk.core.errors import InputError
from kernelwalk.core.padded import PaddedAxis
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Floats
from kernelwalk.figures import lettering
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.subjects import scene_of
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.report import report
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import tensors
from kernelwalk.spec.twin import explicit_fields, twin
from kernelwalk.templating import environment

_NO_TERM = Markup('<span class="blank">0</span>')


def as_text(fields: Mapping[str, Any]) -> dict[str, str]:
    """Fields as a URL or an attribute holds them. `none` removes one."""
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in fields.items()
        if value is not None
    }


def _inked(text: str, ink: str) -> Markup:
    return Markup('<span class="{}">{}</span>').format(ink, text.replace(" × ", "\xa0×\xa0"))


class InkedSize(int):
    """A whole number that prints in the colour of what it measures."""

    ink: str

    def __new__(cls, value: int, ink: str) -> Self:
        size = super().__new__(cls, value)
        size.ink = ink
        return size

    def __html__(self) -> str:
        return _inked(str(int(self)), self.ink)


def _cells(rows: Iterable[Iterable[object]], ink: str) -> Markup:
    """A small grid, in the line of text. None is a zero that no weight or input reaches."""
    cells = [list(row) for row in rows]
    label = "; ".join(", ".join("0" if c is None else str(c) for c in row) for row in cells)
    span, join = Markup("<span>{}</span>").format, Markup("").join
    body = join(span(join(_NO_TERM if c is None else span(c) for c in row)) for row in cells)
    shell = Markup('<span class="cells of-{}" role="img" aria-label="{}">{}</span>')
    return shell.format(ink, label, body)


def _numbers(values: Floats, ink: str, decimals: int | None = None) -> Markup:
    def text(value: float) -> str:
        if decimals is None:
            return lettering.format_term(value)
        return f"{value:.{decimals}f}".replace("-", "−")

    return _cells((map(text, row) for row in values.reshape(-1, values.shape[-1]).tolist()), ink)


class LayerExample:
    """`layer(…)` in a chapter. One-letter sizes are those of the last axis."""

    opens_at = ""

    def __init__(self, **fields: Any) -> None:
        self.fields = as_text(fields)
        self._spec = LayerSpec.parse(self.fields)
        self._plan = plan = resolve(self._spec)
        axis = plan.axes[-1]
        self._padded_axis = PaddedAxis(plan, axis)
        self.i, self.o = InkedSize(axis.input, "input"), InkedSize(axis.output, "output")
        self.k, self.span = InkedSize(axis.kernel, "kernel"), InkedSize(axis.span, "kernel")
        self.s, self.d, self.a = axis.stride, axis.dilation, axis.output_padding
        self.p, self.after = axis.before, axis.after
        self.padded, self.leftover = axis.padded, axis.leftover
        self.input = _inked(times(plan.input), "input")
        self.kernel = _inked(times(plan.kernel), "kernel")
        self.output = _inked(times(plan.output), "output")
        self.x_volume = _inked(times((*plan.input, plan.in_channels)), "input")
        self.y_volume = _inked(times((*plan.output, plan.out_channels)), "output")
        self.filter = _inked(times((*plan.kernel, plan.in_channels // plan.groups)), "kernel")
        self.stride = times([axis.stride for axis in plan.axes])
        self.in_channels, self.out_channels = plan.in_channels, plan.out_channels
        self.inputs, self.outputs = prod(plan.x_shape), prod(plan.y_shape)
        self.positions, self.taps = prod(plan.position_shape), prod(plan.kernel)
        self.parameters, self.multiply_adds = plan.parameters, plan.multiply_adds

    def but(self, **changes: Any) -> "LayerExample":
        return LayerExample(**self.fields | changes)

    @property
    def twin(self) -> "LayerExample":
        """The transposed layer that gets back to this one's input size, or the reverse."""
        return LayerExample(**explicit_fields(twin(self._plan)), w=self.fields.get("w"))

    @property
    def formula(self) -> Markup:
        """The size formula, in symbols and with its numbers, for each different axis."""
        macro = environment.get_template("formula.html").module.worked  # type: ignore[attr-defined]
        steps = (step for _, steps in derivation(self._plan) for step in steps)
        return Markup('<div class="worked">{}</div>').format(Markup("").join(map(macro, steps)))

    @property
    def starts(self) -> list[int]:
        """How far each window lies from the start of the padded input."""
        return [self._padded_axis.window(n)[0] for n in range(self.o)]

    @property
    def lead(self) -> int:
        """The zeros before the first input, also in a transposed layer's direct equivalent."""
        return self._padded_axis.lead

    @property
    def feeds(self) -> Markup:
        return _cells([self._padded_axis.coverage[0]], "input")

    @property
    def sees(self) -> Markup:
        return _cells([self._padded_axis.coverage[1]], "output")

    @cached_property
    def _tensors(self) -> Tensors:
        return tensors(self._spec, self._plan)

    @property
    def x(self) -> Markup:
        return _numbers(self._tensors.x[0], "input")

    @property
    def w(self) -> Markup:
        return _numbers(self._weights[0, 0], "kernel")

    @property
    def y(self) -> Markup:
        return _numbers(self._tensors.y[0], "output")

    def y_rounded(self, decimals: int) -> Markup:
        return _numbers(self._tensors.y[0], "output", decimals)

    @property
    def y_field(self) -> str:
        """The output as text, to be the `x` of another layer."""
        return str(self._tensors.y.tolist())

    @property
    def _weights(self) -> Floats:
        if self._tensors.w is None:
            raise InputError("op", f"{self._plan.op} has no weights.")
        return self._tensors.w

    @property
    def partial_maps(self) -> list[Markup]:
        """What each input channel adds to the first output channel."""
        alone = self.fields | dict.fromkeys(("in_channels", "out_channels", "groups", "bias"))
        weights = self._weights[:, 0] if self._plan.transposed else self._weights[0]
        return [
            LayerExample(**alone | {"x": [x.tolist()], "w": [[w.tolist()]]}).y
            for x, w in zip(
                self._tensors.x, weights[: len(self._plan.channels_read_by(0))], strict=False
            )
        ]

    def sum(self, output: int = 0, labels: str = "numbers") -> Markup:
        """One output's worked sum, as the figure words it. Outputs count from 0."""
        scene = scene_of(FigureSpec.parse(self.fields | {"view": "flat", "labels": labels}))
        _check_index(output, scene.steps)
        runs = lettering.runs(scene.step(output).caption, "text")
        return Markup("").join(text if ink == "text" else _inked(text, ink) for text, ink in runs)

    @cached_property
    def _sparse(self) -> matrix.Sparse:
        return matrix.sparse(self._tensors)

    @property
    def matrix_shape(self) -> Sizes:
        return self._sparse.shape

    @property
    def entries(self) -> int:
        return len(self._sparse.values)

    @property
    def patches_shape(self) -> Sizes:
        return tuple(matrix.patches(self._tensors).shape)

    def _entries_of(self, row: int) -> dict[int, str]:
        sparse = self._sparse
        _check_index(row, sparse.shape[0])
        entries = zip(sparse.rows.tolist(), sparse.cols.tolist(), sparse.symbols, strict=True)
        return {col: symbol for at, col, symbol in entries if at == row}

    def matrix_row(self, row: int = 0) -> Markup:
        entries = self._entries_of(row)
        return _cells([(entries.get(col) for col in range(self.inputs))], "kernel")

    def patch(self, row: int = 0) -> Markup:
        """The names of the inputs that one output reads."""
        places = (windows.unravel(col, self._plan.input) for col in self._entries_of(row))
        names = ("x" + "".join(matrix.subscript(n + 1) for n in place) for place in places)
        return _cells([names], "input")

    @property
    def stamped(self) -> Markup:
        """The output in symbols, with the inputs called a, b, c…"""
        if self.inputs > len(ascii_lowercase):
            raise InputError("input", f"{self.inputs} inputs are too many to name by letter.")
        sums = [
            " + ".join(ascii_lowercase[col] + w for col, w in self._entries_of(row).items()) or None
            for row in range(self.outputs)
        ]
        return _cells((sums[n : n + self.o] for n in range(0, len(sums), self.o)), "output")


def _check_index(index: int, count: int) -> None:
    if not 0 <= index < count:
        raise InputError("output", f"The outputs are 0 to {count - 1}, so there is no {index}.")


class NetworkExample:
    """`network(…)` in a chapter."""

    opens_at = "network"

    def __init__(self, **fields: Any) -> None:
        self.fields = as_text(fields)
        found = report(analyse(NetworkSpec.parse(self.fields)))
        self.i = InkedSize(found.input[-1], "input")
        self.layers, self.parameters = found.layers, found.parameters
        self.problem = found.problem.message if found.problem else ""
        self.sizes = [InkedSize(row.output[-1], "output") for row in found.layers if row.output]
        self.receptive_fields = [
            row.receptive_field[-1] for row in found.layers if row.receptive_field
        ]
        self.jumps = [row.jump[-1] for row in found.layers if row.jump]
