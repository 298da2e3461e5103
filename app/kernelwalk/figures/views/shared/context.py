"""What every view of a layer starts from."""

from kernelwalk.core.values import Tensors
from kernelwalk.figures.layout import Sheet
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Pointer, Scene, Target
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.layer_index import LayerIndex, central
from kernelwalk.figures.views.shared.sums import Sums
from kernelwalk.figures.views.shared.tour import toured


class ViewContext:
    def __init__(self, tensors: Tensors, spec: FigureSpec) -> None:
        self.tensors, self.plan, self.spec = tensors, tensors.plan, spec
        self.width, self.symbols = spec.layout_width, spec.labels == "symbols"
        self.index = LayerIndex(tensors)
        self.sums = Sums(self.index, self.symbols)

    def scene(self, sheet: Sheet, shows: str, step: Pointer, targets: list[Target]) -> Scene:
        """With a step for each output."""
        description = f"{naming.describe(self.plan)} {shows}"
        steps, poster = self.index.steps, central(self.index.output)
        size, captioned = (sheet.width, sheet.height), self.spec.labels != "none"
        scene = Scene(*size, description, sheet.backdrop, steps, step, poster, targets, captioned)
        return toured(scene, self.index.shown_out, self.index.output)
