"""From padding by name, or a wanted size, to the explicit numbers of one axis."""

from kernelwalk.core.plan import Axis, ceil_div, uncropped_output
from kernelwalk.spec.sizes import PaddingName


def split(total: int, odd_cell_first: bool) -> tuple[int, int]:
    low, high = total // 2, total - total // 2
    return (high, low) if odd_cell_first else (low, high)


def named_padding(name: PaddingName, size: int, span: int, stride: int) -> tuple[int, int]:
    """A direct layer's padding, with `size` the size of its input."""
    if name in ("same", "same_lower"):
        total = uncropped_output(ceil_div(size, stride), span, stride) - size
        return split(max(total, 0), name == "same_lower")
    half, full = (span - 1) // 2, span - 1
    return {"valid": (0, 0), "half": (half, half), "full": (full, full), "causal": (full, 0)}[name]


def widest_padding(mode: str, size: int) -> int:
    """What one mirror image or one wrap can supply. `reflect` leaves out the edge cell."""
    return size - 1 if mode == "reflect" else size


def cropped_to(axis: Axis, output: int, before: int) -> Axis:
    """A transposed axis of this output size. What the stamps cannot fill is output padding."""
    spare = uncropped_output(axis.input, axis.span, axis.stride) - before - output
    extra = max(axis.output_padding, -spare)
    return axis._replace(output=output, before=before, after=spare + extra, output_padding=extra)
