"""What a file's inputs are. It gives their shapes, but not which dimension holds the channels."""

from typing import NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks.model import SET_CHANNELS, Layout, read_features, read_input
from kernelwalk.networks.onnx.file import Body, Declared, Operation
from kernelwalk.networks.onnx.parameters import plain
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.spec.base import quoted

_WINDOWS = ("Conv", "FusedConv", "ConvTranspose", "MaxPool", "AveragePool")
_TELLING = (*_WINDOWS, "Transpose", "Unsqueeze", "Reshape", "Flatten", "Gemm", "MatMul", "Gather")


class MainInput(NamedTuple):
    name: str
    layout: Layout
    sizes: Sizes
    channels: int
    has_batch: bool = True


def main_input(body: Body, spec: NetworkSpec) -> MainInput:
    """The first with a grid, or else the first."""
    if not body.inputs:
        raise InputError("model", "The file's graph has no input.")
    name = max(body.inputs, key=lambda name: min(len(body.declared.get(name, ())), 3))
    first = _first_reader(body, name)
    weights = body.stored.get(first.inputs[1]) if first and first.inputs[1:] else None
    is_conv = first and first.op == "Conv" and first.attributes.get("group", 1) == 1
    declared = body.declared.get(name, ("",) * len(weights.shape) if weights else ())
    if not 2 <= len(declared) <= 5:
        message = f"The input {quoted(name)} has {len(declared)} dimensions. Kernelwalk reads a "
        raise InputError("model", f"{message}batch of features, or of grids with 1 to 3 axes.")
    # torchvision's detectors take one picture, and add the batch themselves.
    is_picture = len(declared) == 3 and declared[0] == 3 and first and first.op == "Unsqueeze"
    declared = (1, *declared) if is_picture else declared
    layout = _layout(declared, first)
    if layout == "flat":
        usual = declared[1] if isinstance(declared[1], int) else None
        if not (features := read_features(spec.input, spec.in_channels, usual)):
            message = "The model starts flat, so input is its number of features."
            raise InputError("input", message, {"input": str(usual or 1)})
        return MainInput(name, layout, (), features)
    channels, *grid = {
        "channels_first": declared[1:],
        "channels_last": (declared[-1], *declared[1:-1]),
        "no_channels": (1, *declared[1:]),
    }[layout]
    if isinstance(channels, str) and is_conv and weights and weights.shape[1:]:
        channels = weights.shape[1]
    own = tuple(size for size in grid if isinstance(size, int))
    given = spec.input or (own if len(own) == len(grid) else None)
    usual = channels if isinstance(channels, int) else None
    sizes, found = read_input(given, spec.in_channels, len(grid), usual)
    if spec.input and len(spec.input) == 1 and len(own) < len(grid):
        # One number sets the open axes, such as the time of a spectrogram.
        sizes = tuple(size if isinstance(size, int) else sizes[0] for size in grid)
    if not found:
        message = f"The file does not say how many channels its input has. {SET_CHANNELS}"
        raise InputError("in_channels", message, {"in_channels": "3"})
    return MainInput(name, layout, sizes, found, not is_picture)


def _first_reader(body: Body, name: str) -> Operation | None:
    """The first operation on the input's path that treats one dimension unlike another."""
    reached = {name}
    for operation in body.operations:
        if operation.op != "Shape" and not reached.isdisjoint(operation.inputs):
            if plain(operation).op in _TELLING:
                return plain(operation)
            reached.update(operation.outputs)
    return None


def _layout(declared: Declared, first: Operation | None) -> Layout:
    op, rank = first.op if first else "", len(declared)
    if rank == 2:
        is_signal = op in ("Unsqueeze", "Gather") or isinstance(declared[1], str)
        return "no_channels" if is_signal and op not in ("Gemm", "MatMul") else "flat"
    if op in _WINDOWS:
        return "channels_first"
    order = first.attributes.get("perm") if first and op == "Transpose" else None
    front, back = (isinstance(size, int) and size <= 4 for size in (declared[1], declared[-1]))
    if front != back:
        return "channels_first" if front else "channels_last"
    if order == (0, rank - 1, *range(1, rank - 1)) or (rank == 3 and op == "MatMul"):
        return "channels_last"
    return "no_channels" if op == "Unsqueeze" and rank == 3 else "channels_first"


def shapes_of(
    body: Body, main: str, shape: Sizes, others: tuple[Sizes, ...]
) -> tuple[list[Sizes], dict[str, int] | None]:
    """Each input's shape, and the open sizes; those are None if the file is for other shapes."""
    own = body.declared.get(main, ("",) * len(shape))
    symbols = {s: size for s, size in zip(own, shape, strict=True) if isinstance(s, str) and s}
    shapes, given, as_declared = [], list(others), True
    for name in body.inputs:
        declared = body.declared.get(name, own)
        if name == main:
            sizes = shape
        elif given:
            sizes = (shape[0], *given.pop(0))[-len(declared) :] if declared else ()
        elif declared[1:] == own[1:] and len(declared) > 1:
            sizes = shape
        else:
            sizes = _filled(name, declared, own[0], shape, symbols)
        shapes.append(sizes)
        pairs = list(zip(declared, sizes, strict=False))[1:]
        as_declared &= all(isinstance(a, str) or a == b for a, b in pairs)
    return shapes, symbols if as_declared else None


def _filled(
    name: str, declared: Declared, batch: int | str, main: Sizes, symbols: dict[str, int]
) -> Sizes:
    sizes = []
    for dim, size in enumerate(declared):
        if dim == 0 and (size == batch or isinstance(size, str)):
            sizes.append(main[0])
        elif isinstance(size, int) or size in symbols:
            sizes.append(size if isinstance(size, int) else symbols[size])
        elif len(declared) == len(main):
            sizes.append(main[dim])
        else:
            message = f"The file leaves the size of the input {quoted(name)} open. Give it in "
            raise InputError("other_inputs", f"{message}other_inputs, as in 3x64x64; 10.")
    return tuple(sizes)
