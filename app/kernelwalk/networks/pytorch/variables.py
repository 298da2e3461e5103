"""PyTorch's tensors can be changed in place, and through their views. The graph's cannot."""

from dataclasses import dataclass, field, replace

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, current_graph, misfit
from kernelwalk.networks.ops.shapes import shown
from kernelwalk.networks.pytorch.table import plain_name, words

_VIEWS = words(
    "__getitem__ view view_as narrow select split chunk unbind permute transpose squeeze "
    "unsqueeze data detach"
)
_MAY_SHARE_MEMORY = _VIEWS | words(
    "reshape reshape_as flatten unflatten ravel contiguous expand expand_as broadcast_to t T mT "
    "movedim moveaxis swapaxes swapdims split_with_sizes tensor_split real to type type_as float "
    "cpu cuda dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout"
)


@dataclass(eq=False, slots=True)
class _Storage:
    """What a tensor and its views share."""

    writes: int = 0


@dataclass(eq=False, slots=True)
class Variable:
    """What one of PyTorch's tensors holds now."""

    tensor: Tensor
    base: "Variable | None" = None
    """The tensor that it is a view of."""
    written: Tensor | None = None
    """What was written into a view of it, and has not been assigned back."""
    storage: _Storage = field(default_factory=_Storage)
    writes_seen: int = 0
    """Those to the storage that `tensor` has the numbers of."""

    def derived(self, tensor: Tensor, function: str) -> "Variable":
        name = plain_name(function)
        if name not in _MAY_SHARE_MEMORY:
            return Variable(tensor)
        base = self if name in _VIEWS else None
        return Variable(tensor, base, None, self.storage, self.writes_seen)

    def expect_assignment(self, value: "Variable") -> None:
        """x[key] += y writes into a view, and then assigns that view back."""
        if self.written is value.tensor:
            self.written = None
        if value.base is self and value.writes_seen == self.writes_seen + 1:
            self.writes_seen += 1

    def read(self) -> Tensor:
        if self.written:
            inputs, self.written = [self.tensor, self.written], None
            self.tensor = ops.unknown("a write through a view", inputs, self.tensor.shape)
        if self.writes_seen != self.storage.writes and self.tensor.has_values:
            self.tensor = replace(self.tensor, load=None, has_values=False)
        return self.tensor

    def write(self, tensor: Tensor) -> None:
        old, self.tensor = self.tensor, tensor
        self.writes_seen = self.storage.writes = self.storage.writes + 1
        if tensor.cells != old.cells:
            reason = f"it writes {shown(tensor)} in place into {shown(old)}"
            raise misfit("assign", [old, tensor], reason)
        nodes = current_graph().nodes
        joins = tensor.node is not None and tensor.node >= 0 and nodes[tensor.node].sources[1:]
        if self.base and (joins or (old.node is None and tensor.node is not None)):
            self.base.written = tensor
