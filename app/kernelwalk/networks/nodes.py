"""One layer given the shapes that it reads: its own shape and cost, or why it does not fit."""

from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple, TypeVar

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan, Sizes, times
from kernelwalk.networks.layer import MERGES, WINDOW_FIELDS, NetworkLayer
from kernelwalk.spec.layer import IDLE_FIELDS, Framework, LayerSpec
from kernelwalk.spec.resolve import resolve

T = TypeVar("T")


class Shape(NamedTuple):
    """After `flatten` there are no sizes, and the channels are the features."""

    channels: int
    sizes: Sizes

    @property
    def cells(self) -> int:
        return self.channels * prod(self.sizes)


class Fitted(NamedTuple):
    shape: Shape
    parameters: int = 0
    multiply_adds: int = 0
    plan: Plan | None = None
    spec: LayerSpec | None = None


@dataclass
class MisfitError(Exception):
    """Shapes that do not fit. That is an answer, unlike an `InputError`."""

    reason: str
    axes: Sizes = ()
    """The axes on which another input size could help."""
    too_small: bool = False
    fix: dict[str, str] = field(default_factory=dict)


def per_axis(values: tuple[T, ...], rank: int, name: str) -> tuple[T, ...]:
    if len(values) not in (1, rank):
        message = f"{name} has {len(values)} sizes, but the input has {rank}. Give one, or {rank}."
        raise InputError(name, message)
    return values * (rank // len(values))


def margins(layer: NetworkLayer, rank: int) -> list[tuple[int, int]]:
    """The cells that a `pad` adds before and after; negative for a `crop`."""
    assert isinstance(layer.padding, tuple)
    sign = 1 if layer.op == "pad" else -1
    return [(sign * a, sign * b) for a, b in per_axis(layer.padding, rank, "padding")]


def fit(layer: NetworkLayer, shapes: tuple[Shape, ...], framework: Framework | None) -> Fitted:
    framework = layer.framework or framework
    source = shapes[0]
    if layer.op == "linear":
        return _linear(layer, source, framework)
    if layer.expects not in (None, source.channels):
        reason = f"it was declared for {layer.expects:,} channels, but gets {source.channels:,}"
        raise MisfitError(reason, fix={"expects": str(source.channels)})
    if layer.op in MERGES:
        return Fitted(_merged(layer, shapes))
    if layer.op in ("identity", "norm"):
        return Fitted(source, layer.parameters or (layer.op == "norm") * 2 * source.channels)
    if layer.op == "flatten":
        return Fitted(Shape(source.cells, ()))
    if layer.op == "reshape":
        return Fitted(_reshaped(layer, source))
    if not source.sizes:
        raise MisfitError("it needs spatial axes, and its input is flat. Put a reshape before it")
    if layer.op in IDLE_FIELDS:
        fitted = _windowed(layer, source, framework)
    else:
        fitted = Fitted(Shape(source.channels, _resized(layer, source.sizes)))
    limits.SIZE.check(max(fitted.shape.sizes), "op", "Use a smaller input, or enlarge it less.")
    return fitted


def _windowed(layer: NetworkLayer, source: Shape, framework: Framework | None) -> Fitted:
    fields = {name: getattr(layer, name) for name in WINDOW_FIELDS & layer.model_fields_set}
    fields |= {"op": layer.op, "input": source.sizes, "in_channels": source.channels}
    if framework:
        fields["framework"] = framework
    spec = LayerSpec.model_construct(**fields)
    try:
        plan = resolve(spec)
    except InputError as error:
        raise _blame(error, spec, source) from None
    shape = Shape(plan.out_channels, plan.output)
    return Fitted(shape, plan.parameters, plan.multiply_adds, plan, spec)


def _blame(error: InputError, spec: LayerSpec, source: Shape) -> Exception:
    """A layer that would work on another shape is a misfit; one that never would is bad input."""
    reason = error.message[0].lower() + error.message[1:].removesuffix(".")
    if error.message.startswith(("Py", "Keras", "ONNX")):
        reason = error.message.removesuffix(".")
    axes = tuple(range(len(source.sizes)))
    if error.where == ("groups",) and source.channels % (spec.groups or 1):
        return MisfitError(reason, fix=error.fix)
    if error.where == ("output_size",) and spec.framework != "keras" and spec.kernel:
        return MisfitError(reason, axes, fix=error.fix)

    def works_on(sizes: Sizes) -> bool:
        try:
            resolve(spec.model_copy(update={"input": sizes}))
        except InputError:
            return False
        return True

    roomy = (limits.SIZE.most**3,) * len(axes)
    if not works_on(roomy):
        return error
    short = [n for n in axes if not works_on((*roomy[:n], source.sizes[n], *roomy[n + 1 :]))]
    return MisfitError(reason, tuple(short), too_small=True, fix=error.fix)


def _resized(layer: NetworkLayer, sizes: Sizes) -> Sizes:
    if layer.scale:
        scale = per_axis(layer.scale, len(sizes), "scale")
        return tuple(size * factor for size, factor in zip(sizes, scale, strict=True))
    result = tuple(i + a + b for i, (a, b) in zip(sizes, margins(layer, len(sizes)), strict=True))
    if short := tuple(n for n, size in enumerate(result) if size < 1):
        raise MisfitError(f"it crops all of {times(sizes)} away", short, True, {"padding": "0"})
    return result


def _merged(layer: NetworkLayer, shapes: tuple[Shape, ...]) -> Shape:
    if len({len(shape.sizes) for shape in shapes}) > 1:
        raise MisfitError("some of its sources are flat and some are not. Flatten them all")
    columns = list(zip(*(shape.sizes for shape in shapes), strict=True))
    uneven = tuple(n for n, column in enumerate(columns) if len(set(column)) > 1)
    if uneven and not layer.center_crop:
        sizes = " and ".join(list(dict.fromkeys(times(shape.sizes) for shape in shapes))[:4])
        raise MisfitError(f"it joins {sizes}", uneven, fix={"center_crop": "true"})
    counts = [shape.channels for shape in shapes]
    if layer.op == "concat":
        limits.SIZE.check(sum(counts), "from", "Concatenate fewer channels.")
    elif len(set(counts)) > 1:
        raise MisfitError(
            f"it adds {min(counts):,} channels to {max(counts):,}. Put a 1×1 conv with "
            f"out_channels={max(counts)} on the narrower branch"
        )
    return Shape(sum(counts) if layer.op == "concat" else counts[0], tuple(map(min, columns)))


def _reshaped(layer: NetworkLayer, source: Shape) -> Shape:
    sizes = layer.output_size or ()
    shape = Shape(layer.out_channels or max(source.cells // prod(sizes), 1), sizes)
    if shape.cells != source.cells:
        wanted = times((shape.channels, *sizes))
        raise MisfitError(f"{wanted} takes {shape.cells:,} values, but it gets {source.cells:,}")
    return shape


def _linear(layer: NetworkLayer, source: Shape, framework: Framework | None) -> Fitted:
    # Keras's Dense works on each position's channels. Elsewhere a flatten is implied.
    sizes = source.sizes if framework == "keras" else ()
    features = source.channels if sizes else source.cells
    if layer.expects and source.sizes and framework == "pytorch":
        raise MisfitError("nn.Linear would work on the last axis alone. Put nn.Flatten() before it")
    if layer.expects not in (None, features):
        reason = f"it was declared for {layer.expects:,} features, but gets {features:,}"
        small = features < (layer.expects or 0)
        raise MisfitError(reason, (0, 1, 2), small, {"expects": str(features)})
    outputs = layer.out_features or 1
    biases = outputs * (layer.bias is not None and layer.bias is not False)
    weights = features * outputs
    return Fitted(Shape(outputs, sizes), weights + biases, weights * prod(sizes))
