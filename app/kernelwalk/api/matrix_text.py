"""A layer's matrix as text to paste elsewhere: LaTeX, NumPy or CSV."""

import re
import unicodedata
from math import prod
from typing import Literal

from pydantic import Field

from kernelwalk.api.answers import MatrixSpec
from kernelwalk.core import limits, matrix
from kernelwalk.core.errors import InputError
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.tensors import tensors

Notation = Literal["tex", "py", "csv"]


class MatrixTextSpec(MatrixSpec):
    """A layer's matrix, to be written out in full."""

    symbols: bool = Field(False, description="Name the weights (w1, w2…), and give no numbers.")


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")


def _cells(spec: MatrixTextSpec) -> list[list[str]]:
    numbers = tensors(spec, resolve(spec))
    if spec.form == "patches":
        if spec.symbols:
            raise InputError("symbols", "Patches hold no weights to name.", {"symbols": ""})
        return [list(map(_number, row)) for row in matrix.patches(numbers).tolist()]
    limits.MATRIX_ENTRIES.check(
        numbers.x.size * numbers.plan.out_channels * prod(numbers.plan.output), "input"
    )
    entries = matrix.sparse(numbers, transpose=spec.form == "transpose")
    texts = entries.symbols if spec.symbols else map(_number, entries.values.tolist())
    cells = [["0"] * entries.shape[1] for _ in range(entries.shape[0])]
    for row, col, text in zip(entries.rows.tolist(), entries.cols.tolist(), texts, strict=True):
        cells[row][col] = unicodedata.normalize("NFKC", text)
    return cells


def matrix_text(spec: MatrixTextSpec, notation: Notation) -> str:
    cells = _cells(spec)
    if notation == "csv":
        return "".join(",".join(row) + "\n" for row in cells)
    if notation == "py":
        rows = "".join(f"    [{', '.join(row)}],\n" for row in cells)
        return "C = np.array([\n" + re.sub(r"\b(inf|nan)\b", r"np.\1", rows) + "])\n"
    # An array, since amsmath's matrices stop at ten columns.
    body = " \\\\\n".join(" & ".join(row) for row in cells).replace("inf", r"\infty")
    body = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", re.sub(r"w(\d+)", r"w_{\1}", body))
    return f"\\left(\\begin{{array}}{{*{{{len(cells[0])}}}{{c}}}}\n{body}\n\\end{{array}}\\right)\n"
