"""The labels under a network's parts, and each layer's size worked out."""

import re
from collections.abc import Mapping
from itertools import groupby, takewhile
from typing import NamedTuple

from kernelwalk.core.derivation import derivation, distinct_axes
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, Sizes, times
from kernelwalk.figures import lettering
from kernelwalk.figures.lettering import INPUT, KERNEL, MUTED, OUTPUT, PLAIN
from kernelwalk.figures.views.network.architecture.blocks import CONTAINERS
from kernelwalk.figures.views.network.architecture.folding import Part
from kernelwalk.figures.views.network.architecture.layers import ShownLayer
from kernelwalk.networks.labels import label

NAME_SIZE, DETAIL_SIZE = 13, 12
_SHORT_NAME, _WIDEST_NAME = 12, 115
"""In letters, and in units of the figure."""
_WORDS = re.compile(r"[^\W\d_]+(?:[123]d(?=_\d|$))?|\d+|.")
"""Of a name. The 2 of conv2d_7 is no number."""
_SHORT = {"conv_transpose": "up-conv", "max_pool": "pool", "avg_pool": "pool", "reduce": "pool"}


class Label(NamedTuple):
    name: str
    shape: str
    what: str
    field: str


def shape(layer: ShownLayer) -> str:
    """As the framework has it, less the batch."""
    return _shape(layer.tensor.shape)


def _shape(sizes: Sizes) -> str:
    return times(sizes[1:] if sizes[1:] and sizes[0] == 1 else sizes) or "1"


def _clipped(text: str) -> str:
    """With its middle left out, if it is too wide."""
    text = lettering.printable(text)
    short, kept = text, 16
    while lettering.width(short, NAME_SIZE, True) > _WIDEST_NAME:
        short, kept = f"{text[:kept]}…{text[-4:]}", kept - 1
    return short


def _shared_name(names: list[str]) -> str:
    """Such as conv2 for conv2_1 and conv2_2, or features.4–6. Empty if they share nothing."""
    words = [_WORDS.findall(name) for name in names]
    same = [c[0] for c in takewhile(lambda c: len(set(c)) == 1, zip(*words, strict=False))]
    if numbers := [n for n, word in enumerate(same) if word.isdigit()]:
        return "".join(same[: numbers[-1] + 1])
    start, (low, high) = "".join(same), ("".join(words[n][len(same) :][:1]) for n in (0, -1))
    if low.isdigit() and high.isdigit():
        return f"{start}{low}–{high}"
    if len({name[:-1] for name in names}) == 1 and names[0][2:]:
        return names[0][:-1]
    return start.strip("._/-")


def _full_name(part: Part) -> str:
    """By its blocks, or else by its layers with weights."""
    if part.module or part.kind == "layer":
        return part.module or part.last.name
    weighted = [x.name for x in part.layers if x.node and x.node.multiply_adds]
    if part.kind == "block":
        shared = _shared_name([layer.name for layer in part.layers])
        return shared or part.last.name
    names = [_full_name(p) for p in part.stacked if p.kind != "layer"] or weighted
    names = names or [layer.name for layer in part.layers]
    return (_shared_name(names) if names[1:] else "") or min(names[-1], names[0], key=len)


def name(part: Part, within: str = "") -> str:
    """Without the path of the module that it is shown in, and the start of a long one."""
    text = _full_name(part)
    if within and not (rest := text.removeprefix(f"{within}.")).isdigit():
        text = rest
    while len(text) > _SHORT_NAME and (word := re.search(r"\.(?=[^\W\d])", text)):
        text = text[word.end() :]
    return _clipped(re.sub(r"^adaptive_|^global_|(?<=pool)ing\dd", "", text))


def _operation(layer: ShownLayer, in_full: bool) -> str:
    if not layer.node:
        return ""
    plan = layer.node.plan
    if layer.fits and layer.is_pool and layer.is_flat and (not plan or plan.adaptive):
        return "global pool"
    if not plan:
        return label(layer.node) if in_full and layer.fits else layer.node.kind.replace("_", " ")
    is_depthwise = plan.weighted and 1 < plan.groups == plan.in_channels
    kind = "depthwise" if is_depthwise else _SHORT.get(plan.op, plan.op.rpartition("_")[2])
    if not in_full:
        return f"{kind} {'×'.join(map(str, plan.kernel))}" if plan.op == "conv" else kind
    text = re.sub(r", p [^,]*(,\S[^,]*)*", "", label(layer.node))
    return re.sub(r"conv(.*), g \d+", r"depthwise\1", text) if is_depthwise else text


def _block(part: Part, kinds: Mapping[str, str]) -> str:
    ops = {layer.op for layer in part.layers}
    if part.is_dense:
        return "dense block"
    if part.module and (kind := kinds.get(part.module, "")) not in CONTAINERS:
        words = re.split(r"(?<=[a-z])(?=[A-Z])", kind) if len(kind) > _SHORT_NAME else [kind]
        return " ".join(map(_clipped, words[-3:]))  # so that a long class name can wrap
    if "attention" in ops:
        return "attention block"
    if part.has_skip:
        return "concat block" if part.last.op == "concat" else "residual block"
    return f"block of {part.branches} branches" if part.branches > 1 else "block"


def what(part: Part, slabs: list[Part], kinds: Mapping[str, str]) -> str:
    if part.kind == "layer":
        return _operation(part.last, in_full=True)
    if part.is_dense:
        return f"dense block, {counted(len(slabs) - 1, 'layer')}"
    if all(slab.last.op == "linear" and slab.last.is_flat for slab in slabs) and len(slabs) < 5:
        return f"linear {', '.join(str(slab.last.channels) for slab in slabs)}"
    plans = [layer.node.plan for layer in part.layers if layer.node and layer.node.plan]
    rates = sorted({axis.dilation for plan in plans for axis in plan.axes if axis.kernel > 1})
    spread = f"{rates[0]} to {rates[-1]}" if rates[1:] else "".join(map(str, rates))
    contents = _contents(part, slabs, kinds)
    return f"{contents}, dilation {spread}" if max(rates, default=1) > 1 else contents


def _contents(part: Part, slabs: list[Part], kinds: Mapping[str, str]) -> str:
    words = [
        _operation(slab.last, in_full=False) if slab.kind == "layer" else _block(slab, kinds)
        for slab in slabs
    ]
    for period in (2, 3):
        count, unit = len(words) // period, words[:period]
        if count > 1 and words == unit * count and len(set(unit)) > 1:
            return f"{count} × ({', '.join(unit)})"
    runs = [(word, len(list(run))) for word, run in groupby(words)]
    if len(runs) > 4 or any(slab.kind == "stack" for slab in slabs):
        blocks = sum(slab.kind == "block" for slab in slabs)
        whole = 2 * blocks >= len(slabs) and all(slab.kind != "stack" for slab in slabs)
        return counted(blocks, "block") if whole else counted(len(part.layers), "layer")
    if runs[1:] and all("block" in word for word, _ in runs):
        return counted(len(slabs), "block")
    return ", ".join(_several(count, word) for word, count in runs)


def _several(count: int, word: str) -> str:
    if count == 1:
        return word
    return f"{count} {word.replace('block', 'blocks')}" if "block" in word else f"{count} × {word}"


def _sums(plan: Plan) -> str:
    """The font has no brackets for rounding, so it is said in words where it matters."""
    sums = []
    worked = derivation(plan)
    for axis, (axes, formulas) in zip(distinct_axes(plan), worked, strict=True):
        formula = formulas[-1]
        text = re.sub("[⌊⌋⌈⌉]", "", formula.in_numbers.partition(" = ")[2])
        if formula.bottom and (axis.padded - axis.span) % axis.stride:
            text += ", rounded up" if plan.ceil_mode else ", rounded down"
        sums.append(f"{' and '.join(axes)} {text}" if worked[1:] else text)
    return "; ".join(sums)


def as_subject(name: str) -> str:
    """The layers of a bare `nn.Sequential` have only numbers, which cannot start a sentence."""
    return f"Layer {name}" if name[:1].isdigit() else name


def worked_out(layer: ShownLayer) -> str:
    """What a layer does, and how its size follows."""
    subject = f"{OUTPUT}{as_subject(lettering.printable(layer.name))}{PLAIN}"
    result = f"{OUTPUT}{shape(layer)}{PLAIN}"
    if not layer.node or not layer.sources:
        return f"{subject} is {result}."
    given, plan = [x for x in layer.node.inputs if x.node is not None], layer.node.plan
    shapes = [f"{INPUT}{_shape(x.shape)}{PLAIN}" for x in given]
    taken = " and ".join(shapes) if len(shapes) < 3 else counted(len(shapes), "tensor")
    if layer.node.kind == "add" and len(shapes) == 2 == shapes.count(shapes[0]):
        return f"{subject} adds two tensors of {result}, cell by cell."
    text = f"{subject} {MUTED}({label(layer.node)}){PLAIN} turns {taken} into {result}"
    if plan and not plan.adaptive:
        return f"{text}: {_sums(plan)}."
    counts = [x.channels for x in given]
    if layer.op == "concat" and len(counts) < 7 and sum(counts) == layer.tensor.channels:
        return f"{text}: {' + '.join(map(str, counts))} = {sum(counts)} channels."
    return f"{text}."


def seen(spans: list[int], counts: list[int], sides: Sizes) -> str:
    """The end of a sentence about what a cell sees."""
    if not all(counts):
        return "no cell of the input, only padding or a gap between stamps"
    if tuple(counts) == sides:
        return f"{KERNEL}the whole input{PLAIN}"
    text = f"{KERNEL}{times(counts)} input {'cell' if counts == [1] else 'cells'}{PLAIN}"
    return text if spans == counts else f"{text}, spread over {times(spans)}"
