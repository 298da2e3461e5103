"""The figures of Dumoulin and Visin, "A guide to convolution arithmetic for deep learning"."""

from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.twin import explicit_fields, twin

PAPER_X = "3,3,2,1,0;0,0,1,3,1;3,1,2,2,3;2,0,0,2,2;2,0,0,0,1"
PAPER_W = "0,1,2;2,2,0;0,1,2"

_DIRECT = {
    "No padding": (4, 3, 1, 0),
    "Arbitrary padding": (5, 4, 1, 2),
    "Half padding": (5, 3, 1, 1),
    "Full padding": (5, 3, 1, 2),
    "Stride 2": (5, 3, 2, 0),
    "Stride 2, padded": (5, 3, 2, 1),
    "Stride 2, odd fit": (6, 3, 2, 1),
}


def _figures() -> dict[str, dict[str, str]]:
    figures = {}
    for title, (i, k, s, p) in _DIRECT.items():
        plan = resolve(LayerSpec.parse({"input": (i, i), "kernel": k, "stride": s, "padding": p}))
        figures[title] = explicit_fields(plan)
        figures[f"{title}, transposed"] = explicit_fields(twin(plan))
    return figures | {"Dilated": {"input": "7x7", "kernel": "3", "dilation": "2"}}


PAPER_FIGURES = _figures()
"""The fifteen animations by title, as fields."""
