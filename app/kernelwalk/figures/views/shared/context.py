"""What every view of a layer starts from."""

from functools import cached_property

from kernelwalk.core.lazy_tensors import LazyTensors
from kernelwalk.core.plan import Plan
from kernelwalk.core.values import Tensors
from kernelwalk.figures.layout import Sheet
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Pointer, Scene, Target
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.layer_index import LayerIndex, central
from kernelwalk.figures.views.shared.sums import Sums
from kernelwalk.figures.views.shared.tour import toured


class ViewContext:
    """`numbers` and `plan` are of what is drawn, which may be only a part of `layer`."""

    def __init__(self, numbers: LazyTensors, spec: FigureSpec, layer: Plan) -> None:
        self.numbers, self.plan, self.spec, self.layer = numbers, numbers.plan, spec, layer
        self.page, self.symbols = spec.page, spec.labels == "symbols"
        self.index, self.names = LayerIndex(numbers), naming.Names(numbers)
        self.sums = Sums(self.index, self.names, self.symbols)

    @cached_property
    def tensors(self) -> Tensors:
        """All the numbers at once, for the views that need them."""
        return self.numbers.whole

    def scene(self, sheet: Sheet, shows: str, step: Pointer, targets: list[Target]) -> Scene:
        """With a step for each output."""
        description = f"{naming.describe(self.layer)} {shows}"
        steps, poster = self.index.steps, central(self.index.output)
        size, captioned = (sheet.width, sheet.height), self.spec.labels != "none"
        scene = Scene(*size, description, sheet.backdrop, steps, step, poster, targets, captioned)
        return toured(scene, self.index.shown_out, self.index.output)
