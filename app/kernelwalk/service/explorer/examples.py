"""The Examples menu: groups of titled queries."""

from urllib.parse import urlencode

from kernelwalk.learn.paper import PAPER_FIGURES, PAPER_W, PAPER_X

_STAMPS = "op=conv_transpose&view=stamp&labels=symbols"
_STRIDED = "op=conv_transpose&stride=2"
_PAPER = {"x": PAPER_X}

EXAMPLES: dict[str, dict[str, str]] = {
    "Size, stride and padding": {
        "One output is a weighted sum": "input=5x5&kernel=2&labels=symbols&view=flat",
        "Each axis has its own sizes": "input=7x5&kernel=3x2&stride=2x1&view=flat",
        "Stride leaves cells unread": "input=5x5&kernel=2&stride=2",
        "Padding reaches the last cells": "input=5x5&kernel=2&stride=2&padding=1",
        "Valid padding": "input=5x5&kernel=3&padding=valid",
        "Same padding": "input=5x5&kernel=3&padding=same",
        "Full padding": "input=5x5&kernel=3&padding=full",
        "An even kernel has no centre": "input=5x5&kernel=4&padding=same&view=flat",
        "Reflect padding": "input=4x4&kernel=3&padding=1&padding_mode=reflect&view=flat",
        "Border cells are read less often": "input=6&kernel=3&view=coverage",
        "A kernel of 6 shrinks 16 cells to 11": "input=16&kernel=6&view=flat",
        "Dilation": "input=9x9&kernel=3&dilation=3",
        "Causal and dilated": "input=10&kernel=3&dilation=2&padding=causal&view=flat",
        "A 3-D kernel": "input=4x5x5&kernel=2x3x3",
    },
    "Channels": {
        "A colour picture under six filters": "input=32x32&kernel=5&in_channels=3&out_channels=6"
        "&x=sample&shading=picture",
        "Two filters, with their numbers": "input=5x5&kernel=3&stride=2&padding=1&in_channels=3"
        "&out_channels=2&bias=true&view=flat",
        "Each channel gives a partial map": "input=4x4&kernel=2&in_channels=3&view=flat",
        "1 × 1 mixes the channels": "input=7x7&kernel=1&in_channels=8&out_channels=3",
        "Depthwise: a filter for each channel": "input=7x7&kernel=3&in_channels=4&out_channels=4"
        "&groups=4",
        "Two groups": "input=7x7&kernel=3&in_channels=6&out_channels=4&groups=2",
        "ResNet's first layer": "input=224x224&kernel=7&stride=2&padding=3&in_channels=3"
        "&out_channels=64",
    },
    "Pools, matrices and pictures": {
        "Max pooling": "op=max_pool&input=4x4&kernel=2&x=count&view=flat",
        "Average pooling": "op=avg_pool&input=4x4&kernel=2&x=count&view=flat",
        "Adaptive pooling": "op=adaptive_avg_pool&input=5x5&output_size=3&view=flat",
        "Patches (im2col)": "input=4x4&kernel=2&stride=2&view=patches&labels=symbols",
        "A convolution as a matrix C": "input=4x4&kernel=2&stride=2&view=matrix&labels=symbols",
        "C with overlapping windows": "input=4x4&kernel=3&view=matrix&labels=symbols",
        "The backward pass": "input=4x4&kernel=2&view=backward",
        "Edges in a picture": "input=128x128&x=sample&w=sobel&shading=picture&view=flat",
    },
    "Transposed convolution": {
        "The transpose of C": f"{_STRIDED}&input=2x2&kernel=2&view=matrix&labels=symbols",
        "Kernel copies overlap": f"{_STAMPS}&input=3&kernel=3",
        "Kernel copies touch": f"{_STAMPS}&input=3&kernel=3&stride=3",
        "Kernel copies leave gaps": f"{_STAMPS}&input=3&kernel=3&stride=4",
        "Padding crops the output": f"{_STAMPS}&input=3&kernel=3&stride=3&padding=2",
        "Output padding": f"{_STRIDED}&input=3x3&kernel=3&padding=1&output_padding=1",
        "Overlap makes a checkerboard": f"{_STRIDED}&input=5x5&kernel=3&view=coverage",
    },
    "From Dumoulin and Visin's guide": {
        title: urlencode(fields) for title, fields in PAPER_FIGURES.items()
    }
    | {
        "A convolution with numbers": urlencode(_PAPER | {"w": PAPER_W, "view": "flat"}),
        "With numbers, stride and padding": urlencode(
            _PAPER | {"w": PAPER_W, "stride": 2, "padding": 1, "view": "flat"}
        ),
        "Max pooling with numbers": urlencode(
            _PAPER | {"op": "max_pool", "kernel": 3, "stride": 1, "view": "flat"}
        ),
        "Average pooling with numbers": urlencode(
            _PAPER | {"op": "avg_pool", "kernel": 3, "stride": 1, "view": "flat"}
        ),
    },
}
