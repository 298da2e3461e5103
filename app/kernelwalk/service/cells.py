"""The explorer's link for a cell of a figure that stands for a layer of its own."""

from typing import Any

import numpy as np

from kernelwalk.core.errors import InputError
from kernelwalk.service import links
from kernelwalk.service.messages import Reply, json_reply
from kernelwalk.service.updates import PageRequest, laid_out
from kernelwalk.spec.arrays import compact_text
from kernelwalk.spec.layer import field_text
from kernelwalk.spec.sizes import padding_text, whole_number

_MOST_READABLE = 1024


def _text(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray):
        # Networks are trained in single precision, and further digits only lengthen the link.
        single = value.astype(np.float32)
        short = single.astype(str) if value.size <= _MOST_READABLE else single
        return compact_text(short.astype(np.float64))
    return padding_text(value) if name == "padding" else field_text(name, value)


def link(request: PageRequest) -> Reply:
    _, scene = laid_out(request.page(), request.options.get("layout", ""))
    cell = whole_number(request.options.get("cell"), "cell", 0)
    for target, first in zip(scene.targets, scene.first_overlays, strict=True):
        if target.opens and first <= cell < first + target.cells:
            fields = {name: _text(name, v) for name, v in target.opens(cell - first).items()}
            return json_reply({"link": links.link("", fields)})
    raise InputError("cell", "No convolution or pool made this cell.")
