"""One of the folded blocks, layer by layer, on a panel under the network."""

from collections.abc import Mapping

from kernelwalk.figures.lettering import PLAIN
from kernelwalk.figures.scene import Item, Mark, Text
from kernelwalk.figures.views.network.architecture import wording
from kernelwalk.figures.views.network.architecture.diagram import BlockDiagram, Contents, rounded
from kernelwalk.figures.views.network.architecture.folding import Folding, Part

ABOVE, TITLE, BELOW = 14, 30, 6


def contents(
    block: Part, parts: list[Part], folding: Folding, kinds: Mapping[str, str]
) -> Contents:
    """Inside a block, what a layer does tells more than its name."""
    slabs, labels = {part: folding.slabs(part) for part in parts}, {}
    for part in parts:
        name, what = wording.name(part), wording.what(part, slabs[part], kinds)
        if part.last in block.sources:
            name, what = "in", ""
        elif part.kind == "layer":
            name, _, what = what.partition(", ")
        labels[part] = wording.Label(name, wording.shape(part.last), what, "")
    return Contents(slabs, labels, [])


def draw(block: Part, diagram: BlockDiagram, below: float) -> list[Item]:
    lefts, _, rights, _ = zip(*diagram.boxes.values(), strict=True)
    left, top, right, foot = min(lefts) - 8, below + ABOVE, max(rights) + 8, diagram.height + BELOW
    corners = [(left + 17, top), (right, top), (right, foot), (left, foot), (left, top)]
    outline = tuple((round(x, 1), round(y, 1)) for x, y in rounded([*corners, (left + 16, top)]))
    title = f"Inside {PLAIN}{wording.name(block)}", round(left + 12), round(top + 20)
    return [Mark("blank", (outline,)), *diagram.draw(), Text([title], 13, "muted", False, "start")]
