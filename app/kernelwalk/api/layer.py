"""A layer in Python."""

from functools import cached_property
from typing import Any, Unpack

from numpy.typing import ArrayLike

from kernelwalk.api.answers import GradientsSpec, ShapeAnswer, shape_of
from kernelwalk.api.fields import FigureOptions, LayerFields
from kernelwalk.api.figure import Figure
from kernelwalk.core import matrix
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Floats
from kernelwalk.figures.options import FigureSpec
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import tensors, with_dy
from kernelwalk.spec.twin import explicit_fields, twin


class Layer:
    """A convolution or a pool. Its keywords are the fields of the HTTP API.

    >>> Layer(input=(5, 5), kernel=3, stride=2, padding=1).output
    (3, 3)

    Raises `InputError`, a `ValueError`, if the fields make no layer.
    """

    def __init__(self, **fields: Unpack[LayerFields]) -> None:
        self._spec = UnambiguousSpec.parse(dict(fields))
        self._plan = resolve(self._spec)

    @property
    def output(self) -> Sizes:
        return self._plan.output

    @property
    def out_channels(self) -> int:
        return self._plan.out_channels

    @property
    def padding(self) -> tuple[tuple[int, int], ...]:
        """Resolved: (before, after) on each axis."""
        return tuple((axis.before, axis.after) for axis in self._plan.axes)

    @property
    def parameters(self) -> int:
        return self._plan.parameters

    @property
    def multiply_adds(self) -> int:
        return self._plan.multiply_adds

    def shape(self) -> ShapeAnswer:
        """All that /api/v1/shape says, with the derivation and the notes."""
        return shape_of(self._plan)

    @cached_property
    def _tensors(self) -> Tensors:
        return tensors(self._spec, self._plan)

    @property
    def x(self) -> Floats:
        return self._tensors.x

    @property
    def w(self) -> Floats | None:
        return self._tensors.w

    @property
    def y(self) -> Floats:
        return self._tensors.y

    def gradients(self, dy: ArrayLike) -> tuple[Floats, Floats | None]:
        """dx and dw."""
        numbers = with_dy(self._tensors, GradientsSpec.parse({"dy": dy}).dy)
        return numbers.dx, numbers.dw

    def matrix(self) -> Floats:
        """The dense matrix that takes flattened x to flattened y, bias aside."""
        return matrix.sparse(self._tensors).dense()

    def twin(self) -> "Layer":
        """The transposed layer that gets back to this one's input size, or the reverse."""
        if not self._plan.weighted:
            raise InputError("op", f"{self._plan.op} has no transposed twin.")
        fields: dict[str, Any] = {**explicit_fields(twin(self._plan)), "w": self._spec.w}
        return Layer(**fields)

    def figure(self, **options: Unpack[FigureOptions]) -> Figure:
        return Figure(FigureSpec.parse({**self._spec.given_fields(), **options}))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={text!r}" for name, text in explicit_fields(self._plan).items())
        return f"Layer({fields})"
