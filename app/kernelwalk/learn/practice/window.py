"""Questions about one output's window, and the ways in which people misplace it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from kernelwalk.core.matrix import subscript
from kernelwalk.core.plan import Axis, Sizes
from kernelwalk.core.windows import taps
from kernelwalk.learn.practice.display import (
    Fact,
    WorkedStep,
    signed,
)
from kernelwalk.learn.practice.layers import LayerQuestion

Cells = list[Sizes]
"""The input coordinates that each weight meets, in the kernel's row-major order."""

_CAPTIONS = {
    "flipped": "The kernel lies on the window as written: its first weight on the first cell.",
    "transposed": "The kernel’s rows lie along the window’s rows.",
    "unbroken": "Each row of the window makes its own run of weights.",
    "no_stride": "Step back and forth: the window moves by the stride.",
    "no_padding": "The first window starts on the padding (dashed), not on the first input cell.",
    "no_dilation": "The window has gaps, and the cells in them play no part.",
}


class Misplaced(NamedTuple):
    name: str
    cells: Cells
    title: str
    why: str


def cell_name(letter: str, position: Sizes) -> str:
    return letter + subscript("".join(str(n + 1) for n in position))


def in_rows(cells: Sequence[str], width: int) -> list[list[str]]:
    return [list(cells[start : start + width]) for start in range(0, len(cells), width)]


def flat_index(position: Sizes, shape: Sizes) -> int | None:
    """Row-major, or None outside the shape."""
    index = 0
    for coordinate, size in zip(position, shape, strict=True):
        if not 0 <= coordinate < size:
            return None
        index = index * size + coordinate
    return index


@dataclass(frozen=True)
class WindowQuestion(LayerQuestion):
    position: Sizes

    @property
    def facts(self) -> list[Fact]:
        """The input and the kernel are shown as tables instead."""
        return [fact for fact in super().facts if not fact.ink]

    @property
    def name(self) -> str:
        return cell_name("y", self.position)

    @property
    def index(self) -> int:
        index = flat_index(self.position, self.plan.output)
        assert index is not None
        return index

    @property
    def place(self) -> str:
        if self.plan.rank == 1:
            return f"output number {self.position[0] + 1}"
        return f"the output in row {self.position[0] + 1}, column {self.position[1] + 1}"

    def cells(self, position: Sizes = (), axes: Sequence[Axis] = ()) -> Cells:
        pairs = zip(axes or self.plan.axes, position or self.position, strict=True)
        return list(product(*[taps(self.plan, axis, at) for axis, at in pairs]))

    def misplacements(self) -> Iterator[Misplaced]:
        axes, position, cells = self.plan.axes, self.position, self.cells()
        first = axes[0]
        yield Misplaced(
            "flipped",
            cells[::-1],
            "Flipped the kernel",
            "Signal processing flips it. A convolutional layer does not: it computes a "
            "cross-correlation, with the kernel as written.",
        )
        if first.stride > 1:
            yield Misplaced(
                "no_stride",
                self.cells(axes=[a._replace(stride=1) for a in axes]),
                "Ignored the stride",
                f"From one output to the next the window moves {first.stride} cells, not 1.",
            )
        if first.before:
            yield Misplaced(
                "no_padding",
                self.cells(axes=[a._replace(before=0) for a in axes]),
                "Ignored the padding",
                "The first window starts in the padding, which shifts every window back by "
                f"{first.before}.",
            )
        if first.dilation > 1:
            yield Misplaced(
                "no_dilation",
                self.cells(axes=[a._replace(dilation=1) for a in axes]),
                "Ignored the dilation",
                f"With dilation {first.dilation} the weights meet cells that are "
                f"{first.dilation} apart, not neighbours.",
            )
        if self.plan.rank == 2:
            yield Misplaced(
                "transposed",
                sorted(cells, key=lambda cell: cell[::-1]),
                "Read the kernel down its columns",
                "Each weight meets the cell in its own row and column of the window.",
            )
        if flat_index(position[::-1], self.plan.output) is not None:
            yield Misplaced(
                "swapped",
                self.cells(position[::-1]),
                "Swapped row and column",
                f"The first index is the row: {self.name} is {self.place}.",
            )
        if flat_index(later := tuple(at + 1 for at in position), self.plan.output) is not None:
            yield Misplaced(
                "from_zero",
                self.cells(later),
                "Counted from 0",
                "Outputs count from 1 here, so that window belongs to a later output.",
            )

    def locating_step(self) -> WorkedStep:
        names = ("cells",) if self.plan.rank == 1 else ("rows", "columns")
        covered = " and ".join(
            f"{name} {', '.join(signed(cell + 1) for cell in taps(self.plan, axis, at))}"
            for name, axis, at in zip(names, self.plan.axes, self.position, strict=True)
        )
        text = f"The window of {self.name} covers {covered} of the input."
        if any(flat_index(cell, self.plan.input) is None for cell in self.cells()):
            text += f" Anything outside 1 to {self.plan.input[0]}"
            if len(set(self.plan.input)) > 1:
                text += f" down, or 1 to {self.plan.input[1]} across,"
            text += " is padding."
        return WorkedStep(text)

    def caption(self, slip: str) -> str:
        return _CAPTIONS.get(slip, f"The window of {self.name}.")
