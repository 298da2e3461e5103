"""PyTorch's tensors can be changed in place, and through their views. The graph's cannot."""

from dataclasses import dataclass

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, current_graph, misfit
from kernelwalk.networks.ops.shapes import shown
from kernelwalk.networks.pytorch.table import plain_name, words

_VIEWS = words(
    "__getitem__ view view_as narrow select split chunk unbind permute transpose squeeze "
    "unsqueeze data detach"
)


@dataclass(eq=False, slots=True)
class Variable:
    """What one of PyTorch's tensors holds now."""

    tensor: Tensor
    base: "Variable | None" = None
    """The tensor that it is a view of."""
    written: Tensor | None = None
    """What was written into a view of it, and has not been assigned back."""

    def derived(self, tensor: Tensor, function: str) -> "Variable":
        return Variable(tensor, self if plain_name(function) in _VIEWS else None)

    def expect_assignment(self, value: "Variable") -> None:
        """x[key] += y writes into a view, and then assigns that view back."""
        if self.written is value.tensor:
            self.written = None

    def read(self) -> Tensor:
        if self.written:
            inputs, self.written = [self.tensor, self.written], None
            self.tensor = ops.unknown("a write through a view", inputs, self.tensor.shape)
        return self.tensor

    def write(self, tensor: Tensor) -> None:
        old, self.tensor = self.tensor, tensor
        if tensor.cells != old.cells:
            reason = f"it writes {shown(tensor)} in place into {shown(old)}"
            raise misfit("assign", [old, tensor], reason)
        nodes = current_graph().nodes
        joins = tensor.node is not None and tensor.node >= 0 and nodes[tensor.node].sources[1:]
        if self.base and (joins or (old.node is None and tensor.node is not None)):
            self.base.written = tensor
