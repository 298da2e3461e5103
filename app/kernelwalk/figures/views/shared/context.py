"""The grids that several views share."""

from collections.abc import Callable
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.matrix import weight_symbol
from kernelwalk.core.padded import Kind
from kernelwalk.core.plan import Sizes, ceil_div, times
from kernelwalk.core.values import Tensors
from kernelwalk.core.windows import Bools, Floats, Ints
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Cells, Grid, Labels
from kernelwalk.figures.layout import Panel, Sheet
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.scene import Item, Overlay, Scene, Target
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.layer_index import LayerIndex, central, channels_shown
from kernelwalk.figures.views.shared.sums import Sums


def _plane_names(
    word: str, channels: int, depth: int, first: int = 0
) -> Callable[[int], list[str]]:
    def names(plane: int) -> list[str]:
        channel, layer = divmod(plane, depth)
        z = layer - first + 1
        if depth == 1:
            return [f"{word} {channel + 1}", f"ch {channel + 1}", str(channel + 1)]
        return (
            [f"ch {channel + 1}, z {z}", f"{channel + 1}, {z}"]
            if channels > 1
            else [f"z = {z}", str(z)]
        )

    return names


class ViewContext(LayerIndex):
    def __init__(self, tensors: Tensors, spec: FigureSpec) -> None:
        super().__init__(tensors)
        self.spec, self.width = spec, spec.layout_width
        self.symbols = spec.labels == "symbols"
        self.sums = Sums(self, self.symbols)
        plan = self.plan
        self.counts_padding = plan.weighted or (plan.op == "avg_pool" and plan.count_include_pad)

    def labels(self, values: Floats, name: Callable[[int], str], last: int = -1) -> Labels | None:
        if self.symbols:
            return Labels(
                name, lettering.width(name(last % values.size if last < 0 else last)) or 1
            )
        return naming.number_labels(values) if self.spec.labels == "numbers" else None

    def channel_grid(
        self, values: Floats, role: str, name: Callable[[int], str], **options: Any
    ) -> Grid:
        """The shown channels of [channel, depth, height, width]."""
        channels, depth, height, width = values.shape
        shown = values[: channels_shown(channels)].reshape(-1, height, width)
        options.setdefault("plane_names", _plane_names("channel", channels, depth))
        options.setdefault("labels", self.labels(shown, name))
        if self.spec.shading == "picture":
            options["ramp"] = "grey"
        return Grid((len(shown), height, width), role, values=shown, **options)

    def input_grid(self, **options: Any) -> Grid:
        x = self.tensors.x.reshape(-1, *self.input)
        return self.channel_grid(x, "input", self.sums.x_name, **options)

    def output_grid(self, **options: Any) -> Grid:
        y = self.tensors.y.reshape(-1, *self.output)
        return self.channel_grid(y, "output", self.sums.y_name, **options)

    @cached_property
    def kinds(self) -> dict[str, Bools]:
        """The style of each padded cell that is not plain input."""
        depth, height, width = self.padded_axes
        kind = np.maximum(np.maximum.outer(depth.kinds, height.kinds)[:, :, None], width.kinds)
        read = np.logical_and.outer(depth.read, height.read)[:, :, None] & width.read
        padding = "padding" if self.plan.padding_mode == "zeros" else "copy"
        masks = {
            "inserted": kind == Kind.INSERTED.value,
            padding: kind == Kind.PADDING.value,
            "blank": kind == Kind.OVERHANG.value,
            "hatch": ~read,
        }
        return {
            style: np.tile(mask, (self.shown_in, 1, 1))
            for style, mask in masks.items()
            if mask.any()
        }

    def padded_name(self, flat: int) -> str:
        source = self.source(flat)
        return "0" if source is None else self.sums.x_name(source)

    def padded_grid(self, **options: Any) -> Grid:
        """The input as the windows meet it."""
        plan = self.plan
        labels = self.labels(
            self.padded[: self.shown_in],
            self.padded_name,
            self.home(self.shown_in * prod(self.input) - 1),
        )

        ignored = [
            self.kinds[style]
            for style in ("blank", "padding")[: 2 - self.counts_padding]
            if style in self.kinds
        ]
        if labels and ignored:
            text, silent = labels.text, np.logical_or.reduce(ignored)
            labels = labels._replace(text=lambda flat: "" if silent.item(flat) else text(flat))
        options.setdefault("labels", labels)
        names = _plane_names(
            "channel", plan.in_channels, self.padded_shape[0], self.padded_axes[0].origin
        )
        return self.channel_grid(
            self.padded, "input", str, kinds=self.kinds, plane_names=names, **options
        )

    def weight_table(self, reverse: bool | None = None) -> Ints:
        """The flat index in w at each [input channel, filter, tap], or −1 across groups."""
        limits.CELLS.check(self.shown_in * self.shown_out * self.taps, "kernel")
        table = np.full((self.shown_in, self.shown_out, self.taps), -1)
        for out_channel in range(self.shown_out):
            first = self.channels(out_channel).start
            weights = self.weights(out_channel, reverse)[: max(self.shown_in - first, 0)]
            table[first : first + len(weights), out_channel] = weights
        return table

    def kernel_grid(self, table: Ints, weights: Floats, prefix: str = "", **options: Any) -> Grid:
        """A slice for each pair of channels: rows are input channels, and columns filters."""
        depth, height, width = self.kernel
        index = table.reshape(-1, height, width)
        values = weights.ravel()[index]
        labels = self.labels(
            values, lambda n: prefix + weight_symbol(index.item(n)), int(index.argmax())
        )
        if labels and index.min() < 0:
            text = labels.text
            labels = labels._replace(text=lambda flat: text(flat) if index.item(flat) >= 0 else "")

        def names(plane: int) -> list[str]:
            pair, layer = divmod(plane, depth)
            c, f = (n + 1 for n in divmod(pair, self.shown_out))
            if len(index) == depth:
                return [f"z = {layer + 1}", str(layer + 1)]
            z = f", z {layer + 1}" if depth > 1 else ""
            return (
                [f"in {c} → out {f}{z}", f"{c} → {f}{z}", f"{c}→{f}"]
                if index[plane, 0, 0] >= 0
                else []
            )

        ins, outs, _ = table.shape
        room = min(self.width / 3.2 / (width * outs * depth), 170 / (height * ins))
        options = {"least": min(26, room), "most": 40} | options
        kinds = {"blank": index < 0} if index.min() < 0 else {}
        return Grid((len(index), height, width), "kernel", labels, values, kinds, names, **options)

    def filter_of(self, output: int) -> Cells:
        """The slices of the kernel grid that make an output."""
        out_channel = output // self.positions
        return self.kernel_planes(self.channels(out_channel), range(out_channel, out_channel + 1))

    def kernel_planes(self, channels: range, filters: range) -> Cells:
        depth, height, width = self.kernel
        pairs = [
            c * self.shown_out + f
            for c in range(self.shown_in)
            if c in channels
            for f in range(self.shown_out)
            if f in filters
        ]
        return Cells(
            [pair * depth + z for pair in pairs for z in range(depth)], range(height), range(width)
        )

    def panel(
        self, grid: Grid, name: str, sizes: Sizes, wide: bool = False, **options: Any
    ) -> Panel:
        """Channels go down and depth across, or with `wide` all planes go across."""
        plan = self.plan
        channels = plan.in_channels if grid.role == "input" else plan.out_channels
        planes = grid.shape[0]
        shown = min(channels_shown(channels), planes)
        across = planes if wide and plan.rank < 3 else planes // shown
        if grid.oblique:
            across = max(
                shown if plan.rank == 3 or wide else 1,
                ceil_div(planes, 2 if wide and plan.rank == 3 else 8),
            )
        elif across > 8:
            across = round(planes**0.5 * 1.4)
        detail = times(sizes) + (f", {channels} channels" if channels > 1 else "")
        return Panel(grid, name, detail, across, **options)

    def kernel_panel(self, grid: Grid, name: str = "Kernel", flipped: bool = False) -> Panel:
        detail = times(self.plan.kernel) + ", flipped" * flipped
        return Panel(grid, name, detail, min(self.shown_out * self.kernel[0], grid.shape[0]))

    def winner(self, output: int) -> int | None:
        """The padded cell that wins a max pool's window."""
        patch = self.patch(output)
        if patch.max() == -np.inf:
            return None
        channel, *spans = self.window(output)
        flat = channel
        taps = np.unravel_index(patch.argmax(), patch.shape)[1:]
        for span, tap, size in zip(spans, taps, self.padded_shape, strict=True):
            flat = flat * size + span[tap]
        return flat

    def reveal(self, grid: Grid, output: int) -> list[Item]:
        """Hide the outputs yet to come, unless they are a picture or would stay hidden long."""
        return (
            [grid.cover_from(output)] if grid.count <= limits.STEPS.most and not grid.ramp else []
        )

    def scene(
        self,
        sheet: Sheet,
        shows: str,
        step: Callable[[int], Overlay],
        targets: list[Target],
        steps: int | None = None,
        poster: int | None = None,
    ) -> Scene:
        return Scene(
            sheet.width,
            sheet.height,
            f"{naming.describe(self.plan)} {shows}",
            sheet.backdrop,
            steps or self.steps,
            step,
            central(self.output) if poster is None else poster,
            targets,
            captioned=self.spec.labels != "none",
        )
