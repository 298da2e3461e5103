"""Windows that may take one axis from one size to another, each with a measure of its oddness."""

from collections.abc import Iterator
from math import gcd, log2
from typing import NamedTuple

from kernelwalk.core import limits
from kernelwalk.core.plan import Op, ceil_div, effective_kernel, uncropped_output
from kernelwalk.spec.frameworks import AxisPadding
from kernelwalk.spec.padding import named_padding

_KERNEL_ODDNESS = {3: 0.0, 2: 0.5, 4: 0.5, 1: 1.5, 5: 1.5, 7: 2.5, 6: 3.0}


class Wanted(NamedTuple):
    """One axis of the question. `None` is free to choose."""

    input: int
    output: int
    kernel: int | None
    stride: int | None
    dilation: int
    padding: AxisPadding | None
    output_padding: int | None


class Candidate(NamedTuple):
    oddness: float
    kernel: int
    stride: int
    padding: AxisPadding
    output_padding: int | None = None


def candidates(op: Op, wanted: Wanted) -> list[Candidate]:
    """Closed-form guesses, the most usual first. The caller checks them against the rules."""
    transposed = op == "conv_transpose"
    walk, ground = (wanted.input, wanted.output) if transposed else (wanted.output, wanted.input)
    found = set()
    for stride in _strides(wanted, walk, ground):
        for kernel in _kernels(wanted, stride, ground - (walk - 1) * stride):
            span = effective_kernel(kernel, wanted.dilation)
            # The padding that would make the windows and the ground end together.
            excess = uncropped_output(walk, span, stride) - ground
            base = _oddness(op, kernel, stride, wanted.dilation, ground / walk)
            options = _transposed if transposed else _direct
            for padding, extra in options(wanted, span, stride, excess):
                if not isinstance(padding, str) and max(padding) > limits.SIZE.most:
                    continue
                oddness = base + _padding_oddness(padding, span) + 0.6 * bool(extra)
                found.add(Candidate(round(oddness, 3), kernel, stride, padding, extra))
    return sorted(found, key=lambda c: (c.oddness, c.kernel, c.stride, str(c[3:])))


def _total_padding(wanted: Wanted, span: int) -> int:
    if isinstance(wanted.padding, str):
        return sum(named_padding(wanted.padding, wanted.input, span, 1))
    return sum(wanted.padding or ())


def _strides(wanted: Wanted, walk: int, ground: int) -> set[int]:
    if wanted.stride:
        return {wanted.stride}
    strides = {1, 2, 3, 4, ground // walk, ceil_div(ground, walk)}
    for kernel in (wanted.kernel,) if wanted.kernel else (1, 3):
        span = effective_kernel(kernel, wanted.dilation)
        room = ground + _total_padding(wanted, span) - span - (wanted.output_padding or 0)
        strides |= {room // max(walk - 1, 1), ceil_div(room, max(walk - 1, 1)), room // walk + 1}
    return {stride for stride in strides if 1 <= stride <= limits.SIZE.most}


def _kernels(wanted: Wanted, stride: int, unpadded_span: int) -> set[int]:
    if wanted.kernel:
        return {wanted.kernel}
    numbers = sum(wanted.padding) if isinstance(wanted.padding, tuple) else 0
    exact = unpadded_span - (wanted.output_padding or 0)
    # Under full padding the kernel works the other way: a wider one gives more.
    spans = (exact + numbers, exact + numbers + wanted.dilation - 1, 2 - exact, 1 + stride - exact)
    kernels = {*_KERNEL_ODDNESS, stride, 2 * stride}
    kernels |= {(span - 1) // wanted.dilation + 1 for span in spans}
    return {kernel for kernel in kernels if 1 <= kernel <= limits.SIZE.most}


Options = Iterator[tuple[AxisPadding, int | None]]


def _direct(wanted: Wanted, span: int, stride: int, excess: int) -> Options:
    if (padding := wanted.padding) is not None:
        pair = (
            named_padding(padding, wanted.input, span, stride)
            if isinstance(padding, str)
            else padding
        )
        if abs(sum(pair) - excess) <= stride:  # either way, for the sake of ceil_mode
            yield padding, None
        return
    for total in (excess, excess - stride + 1):
        even = max(ceil_div(total, 2), 0)
        if 2 * even < excess + stride:
            yield (even, even), None
    if excess > 0 and excess % 2:
        yield (excess // 2, excess // 2 + 1), None
    if excess >= span:  # ceil_mode drops a window that starts in the padding after the input
        yield (excess, 0), None
    if ceil_div(wanted.input, stride) == wanted.output and excess > 0:
        yield "same", None


def _transposed(wanted: Wanted, span: int, stride: int, excess: int) -> Options:
    given, padding = wanted.output_padding, wanted.padding
    if padding in (None, "same", "same_lower"):
        if wanted.output == wanted.input * stride and (padding or excess):
            yield padding or "same", given
        # Keras's `same` has another size once output_padding is given.
        extra = wanted.output - (wanted.input - 1) * stride - span % 2
        if 0 <= extra < stride and given in (None, extra):
            yield padding or "same", extra
    if padding is None:
        total = max(excess + (given or 0), 0)
        pairs = {(ceil_div(total, 2),) * 2, (total // 2, ceil_div(total, 2))}
        options: list[tuple[AxisPadding, int]] = [((a, b), a + b) for a, b in pairs]
    else:
        options = [(padding, _total_padding(wanted, span))]
    for option, total in options:
        extra = total - excess
        if extra == given or (given is None and 0 <= extra < max(stride, wanted.dilation)):
            yield option, extra
            if given is None and stride > span:  # Keras fills the last gap by itself
                yield option, None


def _oddness(op: Op, kernel: int, stride: int, dilation: int, ratio: float) -> float:
    oddness = _KERNEL_ODDNESS.get(kernel, 1 + log2(kernel))
    if stride > 1 and kernel in (stride, 2 * stride) and op != "conv":
        tiling_pool = kernel == stride and op != "conv_transpose"
        oddness = 0 if tiling_pool else min(oddness, 0.5)
    oddness += 4 * abs(log2(stride / max(ratio, 1))) + 6 * (kernel < stride)
    if op == "conv_transpose":
        return oddness + (kernel % stride != 0 or gcd(stride, dilation) > 1)
    return oddness + (op == "conv" and kernel % 2 == 0) + 3 * (op != "conv" and kernel == 1)


def _padding_oddness(padding: AxisPadding, span: int) -> float:
    if isinstance(padding, str):
        return 0.7
    before, after = padding
    return 3 * (before != after) + 3 * (2 * before >= span) + 6 * (before >= span)
