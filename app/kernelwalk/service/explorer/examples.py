"""The Examples menu: groups of titled queries."""

from urllib.parse import urlencode

from kernelwalk.learn.paper import PAPER_FIGURES, PAPER_W, PAPER_X

_STAMPS = "op=conv_transpose&view=stamp&labels=symbols"
_STRIDED = "op=conv_transpose&stride=2"
_PAPER = {"x": PAPER_X}

EXAMPLES: dict[str, dict[str, str]] = {
    "Sliding": {
        "One output is a weighted sum": "input=5x5&kernel=2&labels=symbols&view=flat",
        "Axes are independent": "input=7x5&kernel=3x2&stride=2x1&view=flat",
        "Stride leaves cells unread": "input=5x5&kernel=2&stride=2",
        "Padding reaches them": "input=5x5&kernel=2&stride=2&padding=1",
        "Valid padding": "input=5x5&kernel=3&padding=valid",
        "Same padding": "input=5x5&kernel=3&padding=same",
        "Full padding": "input=5x5&kernel=3&padding=full",
        "An even kernel has no centre": "input=5x5&kernel=4&padding=same&view=flat",
        "Reflect padding": "input=4x4&kernel=3&padding=1&padding_mode=reflect&view=flat",
        "Border bias": "input=6&kernel=3&view=coverage",
        "A wide kernel shrinks 16 to 11": "input=16&kernel=6&view=flat",
        "Dilation": "input=9x9&kernel=3&dilation=3",
        "Causal and dilated": "input=10&kernel=3&dilation=2&padding=causal&view=flat",
        "A volume": "input=3x4x4&kernel=2&view=flat",
    },
    "Channels, pools and matrices": {
        "RGB: a partial map each": "input=4x4&kernel=2&in_channels=3&view=flat",
        "Depthwise": "input=4x4&kernel=2&in_channels=3&out_channels=3&groups=3&view=flat",
        "1 × 1 mixes channels": "input=3x3&kernel=1&in_channels=3&out_channels=2&view=flat",
        "Max pooling": "op=max_pool&input=4x4&kernel=2&x=count&view=flat",
        "Average pooling": "op=avg_pool&input=4x4&kernel=2&x=count&view=flat",
        "Adaptive pooling": "op=adaptive_avg_pool&input=5x5&output_size=3&view=flat",
        "Patches (im2col)": "input=4x4&kernel=2&stride=2&view=patches&labels=symbols",
        "The matrix C": "input=4x4&kernel=2&stride=2&view=matrix&labels=symbols",
        "C with overlapping windows": "input=4x4&kernel=3&view=matrix&labels=symbols",
        "The backward pass": "input=4x4&kernel=2&view=backward",
        "Edges in a picture": "input=128x128&x=sample&w=sobel&shading=picture&view=flat",
    },
    "Transposed": {
        "Transposed is Cᵀ": f"{_STRIDED}&input=2x2&kernel=2&view=matrix&labels=symbols",
        "Stamps overlap": f"{_STAMPS}&input=3&kernel=3",
        "Stamps touch": f"{_STAMPS}&input=3&kernel=3&stride=3",
        "Stamps leave gaps": f"{_STAMPS}&input=3&kernel=3&stride=4",
        "Padding crops": f"{_STAMPS}&input=3&kernel=3&stride=3&padding=2",
        "Output padding": f"{_STRIDED}&input=3x3&kernel=3&padding=1&output_padding=1",
        "The checkerboard": f"{_STRIDED}&input=5x5&kernel=3&view=coverage",
    },
    "Dumoulin and Visin": {title: urlencode(fields) for title, fields in PAPER_FIGURES.items()}
    | {
        "Their numbers": urlencode(_PAPER | {"w": PAPER_W, "view": "flat"}),
        "Their numbers, strided": urlencode(
            _PAPER | {"w": PAPER_W, "stride": 2, "padding": 1, "view": "flat"}
        ),
        "Their max pool": urlencode(
            _PAPER | {"op": "max_pool", "kernel": 3, "stride": 1, "view": "flat"}
        ),
        "Their average pool": urlencode(
            _PAPER | {"op": "avg_pool", "kernel": 3, "stride": 1, "view": "flat"}
        ),
    },
}
