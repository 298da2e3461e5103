"""One rule for each op: its shape or its misfit, its cost, what a cell reads, and its values.

Shapes include the batch. A dimension may be counted from the end, with a negative number.
"""

from kernelwalk.networks.ops.cells import (
    by_product,
    elementwise,
    mix,
    norm,
    other_input,
    places,
    reduce,
    unknown,
)
from kernelwalk.networks.ops.layout import (
    assign,
    concat,
    expand,
    flatten,
    index,
    permute,
    repeat,
    reshape,
    roll,
    split,
    stack,
)
from kernelwalk.networks.ops.products import attention, einsum, embed, linear, matmul, recurrent
from kernelwalk.networks.ops.windows import (
    pad,
    patches,
    pixel_shuffle,
    pixel_unshuffle,
    resize,
    stamps,
    window,
)

__all__ = [
    "assign",
    "attention",
    "by_product",
    "concat",
    "einsum",
    "elementwise",
    "embed",
    "expand",
    "flatten",
    "index",
    "linear",
    "matmul",
    "mix",
    "norm",
    "other_input",
    "pad",
    "patches",
    "permute",
    "pixel_shuffle",
    "pixel_unshuffle",
    "places",
    "recurrent",
    "reduce",
    "repeat",
    "reshape",
    "resize",
    "roll",
    "split",
    "stack",
    "stamps",
    "unknown",
    "window",
]
