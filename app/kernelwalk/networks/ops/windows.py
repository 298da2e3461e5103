"""Ops that slide over a grid, or change its size. Convolutions and pools are the core's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial, reduce
from math import floor, prod
from typing import Any, NamedTuple

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Axis, PaddingMode, Plan, Sizes, times
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Floats, source_of
from kernelwalk.networks import stencils
from kernelwalk.networks.graph import (
    INPUT,
    Along,
    Graph,
    NoWeightsError,
    Tensor,
    current_graph,
    misfit,
    record,
    recording,
)
from kernelwalk.networks.ops.interpolation import ResizedAxis
from kernelwalk.networks.ops.layout import flatten
from kernelwalk.networks.ops.shapes import dim_of, expect_channels, shown
from kernelwalk.networks.stencils import Alignment, Interpolation, Stencil
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import tensors

_LONGEST_PERIOD = 600
"""Of a resize. Its cost is its period, which for odd sizes is the size itself."""
_SMALLER = "Use a smaller input, or enlarge it less."


class _Window(NamedTuple):
    spec: LayerSpec
    plan: Plan
    stencils: tuple[Stencil | None, ...]


@dataclass(slots=True)
class Sliding:
    """A convolution or a pool on numbers. Weights are in the core's layout, which is PyTorch's."""

    spec: LayerSpec
    plan: Plan
    channel_dim: int

    def numbers(self, x: Floats, w: Floats | None = None, bias: Floats | None = None) -> Tensors:
        """For the first of the batch."""
        if self.plan.weighted and w is None:
            if self.spec.w is None:
                raise NoWeightsError
            typed = tensors(self.spec, self.plan)
            w, bias = typed.w, typed.bias
        return Tensors(self.plan, self._batch(x)[0], w, bias)

    def _batch(self, x: Floats) -> Floats:
        return np.moveaxis(x, self.channel_dim, -self.plan.rank - 1).reshape(-1, *self.plan.x_shape)

    def __call__(self, x: Floats, *weights: Floats) -> Floats:
        first = self.numbers(x, *weights)
        y = np.stack([replace(first, x=each).y for each in self._batch(x)])
        return np.moveaxis(y, 1, self.channel_dim - x.ndim)


def _resolved(fields: tuple[tuple[str, Any], ...]) -> _Window:
    spec = LayerSpec.model_construct(**dict(fields))
    plan = resolve(spec)
    limits.SIZE.check(max(plan.output), "op", _SMALLER)
    of_axis = {axis: stencils.of_window(plan, axis) for axis in set(plan.axes)}
    return _Window(spec, plan, tuple(of_axis[axis] for axis in plan.axes))


# Blocks repeat, and the search for an input that fits traces the same layers again and again.
_resolved_before = lru_cache(maxsize=2048)(_resolved)


def window(
    op: str,
    x: Tensor,
    *weights: Tensor,
    rank: int,
    channels_last: bool = False,
    expects: int | None = None,
    **fields: Any,
) -> Tensor:
    """A convolution or a pool. `fields` are those of a `LayerSpec`, with sizes as tuples."""
    if x.rank - rank not in (1, 2):
        reason = f"it is {rank}-D, but gets {shown(x)}"
        if x.rank == 2:
            reason = "it needs spatial axes, and its input is flat. Put a reshape before it"
        raise misfit(op, [x], reason)
    channel_dim = x.rank - 1 if channels_last else x.rank - rank - 1
    first = channel_dim - rank if channels_last else channel_dim + 1
    sizes, channels = x.shape[first : first + rank], x.shape[channel_dim]
    expect_channels(op, x, channels, expects)
    if not x.cells:
        raise misfit(op, [x], f"its input, {shown(x)}, is empty", axes=(0, 1, 2), wants="more")
    given = {"framework": current_graph().framework, **fields}
    given |= {"op": op, "input": sizes, "in_channels": channels}
    items = tuple(item for item in given.items() if item[1] is not None)
    has_values = isinstance(fields.get("w"), np.ndarray) or isinstance(
        fields.get("bias"), np.ndarray
    )
    try:
        spec, plan, reads = _resolved(items) if has_values else _resolved_before(items)
    except InputError as error:
        raise _blame(error, LayerSpec.model_construct(**dict(items)), x) from None
    shape = list(x.shape)
    shape[first : first + rank], shape[channel_dim] = plan.output, plan.out_channels
    along = dict(enumerate(reads, start=first))
    if plan.weighted:
        along[channel_dim] = None
    sliding = Sliding(spec, plan, channel_dim)
    return record(
        op,
        [x, *weights],
        shape,
        [Along(along)],
        channel_dim=channel_dim,
        multiply_adds=plan.multiply_adds * (x.shape[0] if x.rank - rank == 2 else 1),
        plan=plan,
        spec=spec,
        attributes={"expects": expects, "sliding": sliding},
        compute=sliding,
    )


def _blame(error: InputError, spec: LayerSpec, x: Tensor) -> Exception:
    """A layer that would work on another shape is a misfit; one that never would is bad input."""
    if error.where == ("op",):
        return error
    reason = error.message[0].lower() + error.message[1:].removesuffix(".")
    if error.message.startswith(("Py", "Keras", "ONNX")):
        reason = error.message.removesuffix(".")
    sizes = spec.input or ()
    axes = tuple(range(len(sizes)))
    if error.where == ("groups",) and (spec.in_channels or 1) % (spec.groups or 1):
        return misfit(spec.op, [x], reason, fix=error.fix)
    if error.where == ("output_size",) and spec.framework != "keras" and spec.kernel:
        return misfit(spec.op, [x], reason, axes=axes, fix=error.fix)

    def works_on(sizes: Sizes) -> bool:
        try:
            resolve(spec.model_copy(update={"input": sizes}))
        except InputError:
            return False
        return True

    roomy = (limits.SIZE.most**3,) * len(axes)
    if not works_on(roomy):
        return error
    short = tuple(n for n in axes if not works_on((*roomy[:n], sizes[n], *roomy[n + 1 :])))
    return misfit(spec.op, [x], reason, axes=short, wants="more", fix=error.fix)


def pad(
    x: Tensor,
    margins: Mapping[int, tuple[int, int]],
    mode: PaddingMode = "zeros",
    op: str = "pad",
    value: float = 0,
) -> Tensor:
    """The cells to add before and after, by dimension. A negative number crops."""
    margins = {dim_of(op, x, dim): pair for dim, pair in margins.items()}
    shape = [size + sum(margins.get(dim, ())) for dim, size in enumerate(x.shape)]
    if gone := [dim for dim in margins if shape[dim] < 1]:
        axes = tuple(n for n, dim in enumerate(x.grid) if dim in gone)
        reason = f"it crops all of {times(x.sizes)} away"
        raise misfit(op, [x], reason, axes=axes, wants="more", fix={"padding": "0"})
    limits.SIZE.check(max((shape[dim] for dim in margins), default=0), "op", _SMALLER)
    along = {dim: stencils.shifted(-a, 1, mode) for dim, (a, b) in margins.items() if a or b}

    def compute(values: Floats) -> Floats:
        for dim, (before, after) in margins.items():
            cells = source_of(np.arange(-before, x.shape[dim] + after), x.shape[dim], mode)
            values = np.insert(values, x.shape[dim], value, dim).take(cells, dim)
        return values

    return record(
        op,
        [x],
        shape,
        [Along(along)],
        attributes={"margins": margins, "mode": mode},
        compute=compute,
    )


def resize(
    x: Tensor,
    dims: Sequence[int],
    *,
    sizes: Sequence[int] | None = None,
    scales: Sequence[float] | None = None,
    mode: Interpolation = "nearest",
    alignment: Alignment = "centres",
    antialias: bool = False,
) -> Tensor:
    """To `sizes`, or by `scales`, along each of `dims`."""
    dims = [dim_of("upsample", x, dim) for dim in dims]
    if sizes is None:
        sizes = [floor(x.shape[dim] * by) for dim, by in zip(dims, scales or (), strict=True)]
    if min(sizes) < 1 or not x.cells:
        reason = f"it leaves nothing of {shown(x)}"
        raise misfit("upsample", [x], reason, axes=(0, 1, 2), wants="more")
    limits.SIZE.check(max(sizes), "op", _SMALLER)
    shape = list(x.shape)
    along: dict[int, Stencil | None] = {}
    axes = []
    for n, dim in enumerate(dims):
        shape[dim] = sizes[n]
        plain = 1 / Fraction(scales[n]) if scales else Fraction(x.shape[dim], sizes[n])
        ratio = plain = plain.limit_denominator(limits.SIZE.most)
        if alignment == "corners":
            ratio = Fraction(x.shape[dim] - 1, max(sizes[n] - 1, 1))
        axes.append(ResizedAxis(dim, x.shape[dim], sizes[n], ratio, mode, alignment, antialias))
        if (x.shape[dim] == 1 and not scales) or not ratio:
            along[dim] = None
        elif ratio.denominator > _LONGEST_PERIOD and ratio.numerator > 1:
            near = plain.limit_denominator(16) or Fraction(1, round(1 / plain))
            along[dim] = stencils.resized(near, mode, alignment, antialias)._replace(is_exact=False)
        elif ratio != 1 or sizes[n] != x.shape[dim]:
            along[dim] = stencils.resized(ratio, mode, alignment, antialias)
    attributes: dict[str, Any] = {
        "dims": dims,
        "scales": scales,
        "mode": mode,
        "alignment": alignment,
    }
    # The frameworks' cubics differ.
    is_known = mode != "cubic" or (current_graph().framework == "pytorch" and not antialias)
    compute = partial(reduce, lambda values, axis: axis(values), axes) if is_known else None
    attributes["resized"] = axes if is_known else ()
    return record("upsample", [x], shape, [Along(along)], attributes=attributes, compute=compute)


def stamps(kernel: int, stride: int, crop: int) -> Stencil | None:
    """What a cell reads where each input cell spreads over a window, as in an unpooling."""
    axis = Axis(1, 1, kernel, stride, before=crop)
    return stencils.of_window(Plan("conv_transpose", (axis,)), axis)


def patches(x: Tensor, kernel: Sizes, stride: Sizes, dilation: Sizes, padding: Sizes) -> Tensor:
    """Each window's cells as channels, and the windows in a row (im2col)."""
    graph = current_graph()
    with recording(Graph(None, line=graph.line, scope=graph.scope)) as trial:
        sizes = {"kernel": kernel, "stride": stride, "dilation": dilation}
        pairs = tuple(zip(padding, padding, strict=True))
        pooled = window(
            "max_pool",
            replace(x, node=INPUT),
            rank=len(kernel),
            padding=pairs,
            channels_last=False,
            expects=None,
            **sizes,
        )
    shape = list(pooled.shape)
    shape[pooled.channel_dim] *= prod(kernel)
    grid = record("unfold", [x], shape, trial.nodes[0].readings, channel_dim=pooled.channel_dim)
    return flatten(grid, -len(kernel))


def _blocks(op: str, x: Tensor, factor: int, channels_last: bool) -> tuple[int, Sizes]:
    """The dimensions of the channels and of the two axes."""
    if x.rank < 3 or factor < 1:
        raise misfit(op, [x], f"it cannot take {shown(x)} in blocks of {factor}")
    last = x.rank - 1
    return (last, (last - 2, last - 1)) if channels_last else (last - 2, (last - 1, last))


def _shuffled(values: Floats, factor: int, channels_last: bool, by_place: bool, up: bool) -> Floats:
    values = np.moveaxis(values, -1, -3) if channels_last else values
    (channels, rows, cols), f = values.shape[-3:], factor
    # Of batch, channel, row, row in its block, column, column in its block.
    order = (0, 3, 5, 1, 2, 4) if by_place else (0, 1, 3, 5, 2, 4)
    if up:
        spread = (-1, channels // f**2, rows, f, cols, f)
        values = values.reshape([spread[n] for n in order]).transpose(np.argsort(order))
        values = values.reshape(-1, channels // f**2, rows * f, cols * f)
    else:
        values = values.reshape(-1, channels, rows // f, f, cols // f, f).transpose(order)
        values = values.reshape(-1, channels * f**2, rows // f, cols // f)
    return np.moveaxis(values, -3, -1) if channels_last else values


def pixel_shuffle(
    x: Tensor, factor: int, channels_last: bool = False, by_place: bool = False
) -> Tensor:
    """Depth to space. `by_place`, the channels for one place in a block lie together."""
    channel_dim, dims = _blocks("pixel_shuffle", x, factor, channels_last)
    if x.shape[channel_dim] % factor**2:
        reason = f"it needs a multiple of {factor**2:,} channels, but gets {x.shape[channel_dim]:,}"
        raise misfit("pixel_shuffle", [x], reason)
    shape = [size * factor if dim in dims else size for dim, size in enumerate(x.shape)]
    shape[channel_dim] //= factor**2
    reading = Along(dict.fromkeys(dims, stencils.blocks(factor, 1)))
    return record(
        "pixel_shuffle",
        [x],
        shape,
        [reading],
        attributes={"factor": factor},
        compute=lambda values: _shuffled(values, factor, channels_last, by_place, up=True),
    )


def pixel_unshuffle(
    x: Tensor, factor: int, channels_last: bool = False, by_place: bool = False
) -> Tensor:
    """Space to depth."""
    channel_dim, dims = _blocks("pixel_unshuffle", x, factor, channels_last)
    sizes = [x.shape[dim] for dim in dims]
    if uneven := tuple(n for n, size in enumerate(sizes) if size % factor):
        reason = f"it needs multiples of {factor:,}, but gets {times(sizes)}"
        raise misfit("pixel_unshuffle", [x], reason, axes=uneven)
    shape = [size // factor if dim in dims else size for dim, size in enumerate(x.shape)]
    shape[channel_dim] *= factor**2
    reading = Along(dict.fromkeys(dims, stencils.blocks(1, factor)))
    return record(
        "pixel_unshuffle",
        [x],
        shape,
        [reading],
        attributes={"factor": factor},
        compute=lambda values: _shuffled(values, factor, channels_last, by_place, up=False),
    )
