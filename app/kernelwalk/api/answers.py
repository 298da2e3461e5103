"""The JSON answers about one layer. Their docstrings are the API's reference."""

from math import prod
from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from kernelwalk.core import limits, matrix, windows
from kernelwalk.core.derivation import derivation
from kernelwalk.core.notes import notes
from kernelwalk.core.plan import Op, Plan, Sizes
from kernelwalk.core.values import Tensors, quietly
from kernelwalk.core.windows import Floats
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.arrays import Values
from kernelwalk.spec.base import Name
from kernelwalk.spec.layer import LayerSpec, described
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import tensors, with_dy

documented = with_config(ConfigDict(use_attribute_docstrings=True))
Nested = list[Any]


@documented
class Working(TypedDict):
    axes: list[str]
    """The axes that this line holds for."""
    formula: str
    """In symbols, as in `o = ⌊(i + 2p − k) / s⌋ + 1`."""
    filled: str
    """With the numbers filled in, as in `o = ⌊(6 + 2·1 − 3) / 2⌋ + 1 = 3`."""


@documented
class ShapeAnswer(TypedDict):
    op: Op
    input: Sizes
    output: Sizes
    """The spatial sizes of the result."""
    in_channels: int
    out_channels: int
    kernel: Sizes
    """For an adaptive pool, its widest window."""
    stride: Sizes
    dilation: Sizes
    padding: list[Sizes]
    """Resolved: `[before, after]` on each axis."""
    output_padding: Sizes
    effective_kernel: Sizes
    """The cells that the dilated kernel spans."""
    parameters: int
    """Weights, and the bias if there is one."""
    multiply_adds: int
    """Each weight once per kernel position, padding included. A pool has none."""
    derivation: list[Working]
    notes: list[str]
    """What tends to surprise people about this layer."""


def shape_of(plan: Plan) -> ShapeAnswer:
    size, output, kernel, stride, dilation, before, after, extra = zip(*plan.axes, strict=True)
    return {
        "op": plan.op,
        "input": size,
        "output": output,
        "in_channels": plan.in_channels,
        "out_channels": plan.out_channels,
        "kernel": kernel,
        "stride": stride,
        "dilation": dilation,
        "padding": list(zip(before, after, strict=True)),
        "output_padding": extra,
        "effective_kernel": tuple(axis.span for axis in plan.axes),
        "parameters": plan.parameters,
        "multiply_adds": plan.multiply_adds,
        "derivation": [
            {"axes": axes, "formula": formula.in_symbols, "filled": formula.in_numbers}
            for axes, formulas in derivation(plan)
            for formula in formulas
        ],
        "notes": notes(plan),
    }


def shape(spec: LayerSpec) -> ShapeAnswer:
    """The output size with its derivation, the counts, and notes. Any size costs the same."""
    return shape_of(resolve(spec))


class FramesSpec(UnambiguousSpec):
    """A layer, and a page of its frames."""

    offset: Annotated[int, Field(ge=0, le=10**30)] = Field(0, description="The first frame.")
    limit: Annotated[int, Field(ge=0, le=limits.FRAMES.most)] = Field(
        100, description="The most frames to return."
    )


@documented
class Frame(TypedDict):
    index: int
    position: Sizes
    """The output position; for a transposed layer, the input position."""
    taps: list[list[int]]
    """Per axis, the coordinates under the kernel, counted in the unpadded input (in the output
    when transposed). Padding is below 0, or at or past the size."""


@documented
class FramesAnswer(TypedDict):
    total: int
    offset: int
    frames: list[Frame]
    """In row-major order."""


def frames(spec: FramesSpec) -> FramesAnswer:
    """Where the kernel is at each step. A page costs the same at any offset and any size."""
    plan = resolve(spec)
    total = prod(plan.position_shape)
    indices = range(min(spec.offset, total), min(spec.offset + spec.limit, total))
    limits.CELLS.check(len(indices) * sum(plan.kernel), "limit", "Ask for fewer frames.")
    page: list[Frame] = []
    for index in indices:
        position = windows.unravel(index, plan.position_shape)
        taps = [list(windows.taps(plan, a, n)) for a, n in zip(plan.axes, position, strict=True)]
        page.append({"index": index, "position": position, "taps": taps})
    return {"total": total, "offset": spec.offset, "frames": page}


def _check_nesting(plan: Plan) -> None:
    """A list takes ten times the memory of a number, and axes of size 1 add lists alone."""
    shapes = [plan.x_shape, plan.y_shape, plan.w_shape if plan.weighted else ()]
    windows.check_size(plan)
    lists = sum(prod(shape[:depth]) for shape in shapes for depth in range(len(shape)))
    limits.ANSWER_LISTS.check(lists, "out_channels")


def _listed(array: Floats | None) -> Nested | None:
    return None if array is None else list(array.tolist())


@documented
class ValuesAnswer(TypedDict):
    x: Nested
    """`[in_channels][…]`."""
    w: Nested | None
    """`[out_channels][in_channels/groups][…]`; transposed, `[in_channels][out_channels/groups][…]`.
    Null for a pool."""
    bias: Nested | None
    y: Nested
    """`[out_channels][…]`. A value that is not finite is null."""


def values(spec: LayerSpec) -> ValuesAnswer:
    """The layer's output, with the input and the weights that made it."""
    _check_nesting(plan := resolve(spec))
    numbers = tensors(spec, plan)
    x, y = numbers.x.tolist(), numbers.y.tolist()
    return {"x": x, "w": _listed(numbers.w), "bias": _listed(numbers.bias), "y": y}


class GradientsSpec(UnambiguousSpec):
    """A layer, and the gradient at its output."""

    dy: Values | None = described("Shaped like y. Default: small fixed integers.")


@documented
class GradientsAnswer(TypedDict):
    dy: Nested
    dx: Nested
    """Shaped like x. A max pool's tie goes to the first cell."""
    dw: Nested | None
    """Shaped like w. Null for a pool."""
    dbias: Nested | None
    """Null without a bias."""


def gradients(spec: GradientsSpec) -> GradientsAnswer:
    """What flows back from `dy` to the input, the weights and the bias."""
    _check_nesting(plan := resolve(spec))
    numbers = with_dy(tensors(spec, plan), spec.dy)
    return {
        "dy": numbers.dy.tolist(),
        "dx": numbers.dx.tolist(),
        "dw": _listed(numbers.dw),
        "dbias": _listed(bias_gradient(numbers)),
    }


@quietly
def bias_gradient(numbers: Tensors) -> Floats | None:
    return None if numbers.bias is None else numbers.dy.reshape(len(numbers.dy), -1).sum(axis=1)


class MatrixSpec(UnambiguousSpec):
    """A layer, and which of its matrices is wanted."""

    form: Annotated[Literal["sparse", "transpose", "patches"], Name] = Field(
        "sparse",
        description="sparse takes flattened x to flattened y, bias aside; transpose is its "
        "transpose; patches has a row per output position, and columns by channel and then tap.",
    )


@documented
class MatrixAnswer(TypedDict):
    shape: Sizes
    """Rows and columns."""
    values: Nested
    """One number per entry; for `patches`, a list of rows."""
    rows: NotRequired[list[int]]
    """Each entry's row. Entries come once each, in row-major order."""
    cols: NotRequired[list[int]]
    symbols: NotRequired[list[str]]
    """Each entry by its weights, counted from 1 in flattened w, as in `w₁ + w₃`."""


def matrix_of(spec: MatrixSpec) -> MatrixAnswer:
    """The layer as a matrix."""
    numbers = tensors(spec, resolve(spec))
    if spec.form == "patches":
        patches = matrix.patches(numbers)
        return {"shape": (len(patches), patches.shape[1]), "values": patches.tolist()}
    entries = matrix.sparse(numbers, transpose=spec.form == "transpose")
    return {
        "shape": entries.shape,
        "rows": entries.rows.tolist(),
        "cols": entries.cols.tolist(),
        "values": entries.values.tolist(),
        "symbols": entries.symbols,
    }
