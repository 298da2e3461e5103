"""What has been learned from a pasted model so far."""

from dataclasses import dataclass, field
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.networks.old_source.syntax import Call
from kernelwalk.spec.layer import Framework
from kernelwalk.spec.sizes import sizes_text

POOLED_STATISTICS = (
    "A norm's statistics can draw on every cell. The receptive field leaves that out, as is usual."
)


@dataclass
class PastedModel:
    framework: Framework
    printed: bool
    in_channels: int | None
    channels: int | None
    """Those of the latest layer, where the source has said."""
    input: Sizes | None = None
    flat_input: bool = False
    rank: int | None = None
    layers: list[NetworkLayer] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hides_ceil_mode: list[int] = field(default_factory=list)
    _names: set[str] = field(default_factory=lambda: {"input"})

    def add(self, call: Call, op: str, **fields: Any) -> None:
        limits.LAYERS.check(len(self.layers) + 1, "source")
        name = call.name
        if not name or name.isdigit() or name in self._names:
            name = f"{call.kind.lower()}_{len(self.layers) + 1}"
        while name in self._names:
            name += "_"
        layer = NetworkLayer.parse({"op": op, "name": name, **fields})
        if self.channels is None and op != "linear":
            self.in_channels = self.channels = layer.expects
        self.channels = layer.out_channels or layer.out_features or self.channels
        self._names.add(name)
        self.layers.append(layer)
        self.lines.append(call.line)

    def set_rank(self, rank: int, kind: str) -> None:
        if self.rank not in (None, rank):
            message = f"{kind} is {rank}-D, but what comes before it is {self.rank}-D."
            raise InputError("source", message)
        self.rank = rank

    def input_size(self, given: Sizes | None) -> Sizes:
        size = given or self.input or ((1,) * (self.rank or 1) if self.flat_input else None)
        example = sizes_text((size[0] if size else 224,) * (self.rank or 2), collapse=False)
        if size is None:
            message = f"The source does not give the input's size. Add it, as in input={example}."
            raise InputError("input", message, {"input": example})
        if self.rank not in (None, len(size)):
            message = f"The model is {self.rank}-D, but input is {len(size)}-D. Try {example}."
            raise InputError("input", message, {"input": example})
        return size
