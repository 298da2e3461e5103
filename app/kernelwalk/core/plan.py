"""A layer with every default resolved. Everything here is closed-form, so size costs nothing."""

from dataclasses import dataclass
from math import gcd, prod
from typing import Literal, NamedTuple

Op = Literal[
    "conv", "conv_transpose", "max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool"
]
PaddingMode = Literal["zeros", "reflect", "symmetric", "replicate", "circular"]
Sizes = tuple[int, ...]

AXIS_NAMES = {1: ("length",), 2: ("height", "width"), 3: ("depth", "height", "width")}


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def effective_kernel(kernel: int, dilation: int) -> int:
    return dilation * (kernel - 1) + 1


def direct_output(size: int, span: int, stride: int, before: int, after: int, ceil: bool) -> int:
    room = size + before + after - span
    if not ceil:
        return room // stride + 1
    count = ceil_div(room, stride) + 1
    starts_past_input = (count - 1) * stride >= size + before
    return count - 1 if starts_past_input else count


def uncropped_output(size: int, span: int, stride: int) -> int:
    """The cells that a transposed layer's stamps span, before crop and output padding."""
    return (size - 1) * stride + span


class Axis(NamedTuple):
    """One spatial axis. Both sizes are kept: when transposed, neither determines the other."""

    input: int
    output: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    output_padding: int = 0

    @property
    def span(self) -> int:
        return effective_kernel(self.kernel, self.dilation)

    @property
    def padded(self) -> int:
        return self.before + self.input + self.after

    @property
    def leftover(self) -> int:
        """Padded cells past the last window of a direct layer; negative if it overhangs."""
        return self.padded - uncropped_output(self.output, self.span, self.stride)


def adaptive_axis(size: int, output: int) -> Axis:
    """An adaptive pool's axis; its `kernel` is the widest of its ragged windows."""
    # Window j starts (j·size mod output)/output into a cell, at most by output − gcd.
    return Axis(size, output, ceil_div(size + output - gcd(size, output), output))


@dataclass(frozen=True, slots=True)
class Plan:
    op: Op
    axes: tuple[Axis, ...]
    in_channels: int = 1
    out_channels: int = 1
    groups: int = 1
    padding_mode: PaddingMode = "zeros"
    ceil_mode: bool = False
    count_include_pad: bool = True
    flip: bool = False
    has_bias: bool = False
    remarks: tuple[str, ...] = ()
    """What a framework's rules have to add to the notes."""

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def transposed(self) -> bool:
        return self.op == "conv_transpose"

    @property
    def weighted(self) -> bool:
        return self.op in ("conv", "conv_transpose")

    @property
    def adaptive(self) -> bool:
        return self.op in ("adaptive_max_pool", "adaptive_avg_pool")

    @property
    def takes_max(self) -> bool:
        return self.op in ("max_pool", "adaptive_max_pool")

    @property
    def windows_flip(self) -> bool:
        """Whether windows meet the kernel flipped, as those of a transposed layer do."""
        return self.transposed != self.flip

    @property
    def counts_padding(self) -> bool:
        return self.weighted or (self.op == "avg_pool" and self.count_include_pad)

    @property
    def input(self) -> Sizes:
        return tuple([axis.input for axis in self.axes])

    @property
    def output(self) -> Sizes:
        return tuple([axis.output for axis in self.axes])

    @property
    def kernel(self) -> Sizes:
        return tuple([axis.kernel for axis in self.axes])

    @property
    def position_shape(self) -> Sizes:
        """The positions that the kernel visits: outputs, or inputs when transposed."""
        return self.input if self.transposed else self.output

    @property
    def covered_shape(self) -> Sizes:
        """The cells that lie under the kernel: inputs, or outputs when transposed."""
        return self.output if self.transposed else self.input

    @property
    def x_shape(self) -> Sizes:
        return (self.in_channels, *self.input)

    @property
    def y_shape(self) -> Sizes:
        return (self.out_channels, *self.output)

    @property
    def w_shape(self) -> Sizes:
        if self.transposed:
            return (self.in_channels, self.out_channels // self.groups, *self.kernel)
        return (self.out_channels, self.in_channels // self.groups, *self.kernel)

    @property
    def parameters(self) -> int:
        if not self.weighted:
            return 0
        return prod(self.w_shape) + (self.out_channels if self.has_bias else 0)

    @property
    def multiply_adds(self) -> int:
        """Each weight once per kernel position, padding included. Pools multiply nothing."""
        return prod(self.w_shape) * prod(self.position_shape) if self.weighted else 0

    def channels_read_by(self, out_channel: int) -> range:
        """The input channels that reach one output channel. A pool is depthwise."""
        per_group = self.in_channels // self.groups
        group = out_channel // (self.out_channels // self.groups)
        return range(group * per_group, (group + 1) * per_group)

    def filters_reading(self, in_channel: int) -> range:
        per_group = self.out_channels // self.groups
        group = in_channel // (self.in_channels // self.groups)
        return range(group * per_group, (group + 1) * per_group)


def times(sizes: Sizes | list[int]) -> str:
    """Sizes as people read them: 6 × 5."""
    return " × ".join(map(str, sizes))
