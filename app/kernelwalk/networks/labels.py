"""A layer in a few words, as in “conv 3×3, s 2”."""

from collections.abc import Iterable
from functools import lru_cache

from kernelwalk.core.plan import Plan
from kernelwalk.networks.graph import Node
from kernelwalk.spec.sizes import PaddingName, Pairs, padding_text, sizes_text


def _crossed(sizes: Iterable[int | str], collapse: bool = True) -> str:
    return sizes_text(sizes, collapse).replace("x", "×")


def label(node: Node) -> str:
    if node.plan and node.spec:
        return _of_window(node.plan, node.spec.padding)
    kind, given = node.kind.replace("_", " "), node.attributes
    if node.op == "upsample":
        if given["scales"]:
            return f"{kind} ×{_crossed(f'{scale:.10g}' for scale in given['scales'])}"
        return f"resize to {_crossed((node.output.shape[dim] for dim in given['dims']), False)}"
    if node.op in ("pad", "crop") and given["margins"]:
        sign = 1 if node.op == "pad" else -1
        pairs = [(sign * a, sign * b) for _, (a, b) in sorted(given["margins"].items())]
        return f"{kind} {padding_text(pairs).replace('x', '×')}"
    return f"{kind}, cropped" if given.get("center_crop") else kind


@lru_cache(maxsize=512)
def _of_window(plan: Plan, padding: Pairs | PaddingName | None) -> str:
    kind = plan.op.replace("conv_transpose", "transposed conv").replace("_", " ")
    if plan.adaptive:
        return f"{kind} to {_crossed(plan.output, collapse=False)}"
    details = (
        ("s", _crossed(axis.stride for axis in plan.axes), "1"),
        ("d", _crossed(axis.dilation for axis in plan.axes), "1"),
        ("p", padding_text(padding or "0").replace("x", "×"), "0"),
        ("g", str(plan.groups if plan.weighted else 1), "1"),
    )
    shown = [f"{letter} {text}" for letter, text, default in details if text != default]
    return ", ".join([f"{kind} {_crossed(plan.kernel, collapse=False)}", *shown])
