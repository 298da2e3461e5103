"""A report as a table that folds by module, for a terminal or a notebook."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import times
from kernelwalk.networks.report import LayerReport, ModuleReport, NetworkReport

_ROWS_AT_A_GLANCE = 40
_TITLES = ("output", "channels", "parameters", "multiply-adds", "memory", "field", "local", "jump")


class TableRow(NamedTuple):
    """A layer, or a module with the rows inside it."""

    name: str
    label: str
    cells: list[str]
    inside: list["TableRow"]
    role: str = ""
    """`fails` or `cause`, also for a module around such a layer."""


class Table(NamedTuple):
    titles: list[str]
    rows: list[TableRow]
    total: list[str]
    facts: list[str]
    """Sentences on memory and tiling."""

    @property
    def depth_at_a_glance(self) -> int:
        """The most levels that can be shown on about one screen."""
        counts = [len(list(unfolded(self.rows, depth))) for depth in range(1, 10)]
        return max(sum(count <= _ROWS_AT_A_GLANCE for count in counts), 1)


def in_bytes(count: int) -> str:
    for power, unit in ((12, "TB"), (9, "GB"), (6, "MB"), (3, "kB")):
        if count >= 10**power:
            return f"{count / 10**power:,.1f} {unit}"
    return f"{count} B"


def _per_axis(numbers: Sequence[float | None] | None, missing: str) -> str:
    return (
        " × ".join("–" if n is None else f"{n:g}" if n % 1 else str(n) for n in numbers or ())
        or missing
    )


def _cells(last: LayerReport, costs: LayerReport | ModuleReport) -> list[str]:
    return [
        times(last.output),
        f"{last.out_channels:,}",
        f"{costs.parameters:,}",
        f"{costs.multiply_adds:,}",
        in_bytes(costs.activation_bytes),
        _per_axis(last.receptive_field, "?"),
        _per_axis(last.local_field, "–"),
        _per_axis(last.jump, "?"),
    ]


def table_of(answer: NetworkReport) -> Table:
    layers, problem = answer.layers, answer.problem
    # A classifier's head has no local field either, and that alone is not worth a column.
    has_local = any(row.local_field not in (None, row.receptive_field) for row in layers)
    shown = [n for n, title in enumerate(_TITLES) if has_local or title != "local"]
    modules = answer.modules[::-1]

    def rows(first: int, last: int) -> Iterator[TableRow]:
        while first <= last:
            if modules and modules[-1].first == first:
                module = modules.pop()
                inside = list(rows(first, module.last))
                while len(inside) == 1:  # a module that only wraps another
                    inside = inside[0].inside
                cells, role = _cells(layers[module.last], module), max(row.role for row in inside)
                label = module.kind or counted(module.last - first + 1, "layer")
                yield TableRow(module.name, label, [cells[n] for n in shown], inside, role)
                first = module.last + 1
            else:
                layer, role = layers[first], "cause" if problem and problem.cause == first else ""
                cells = _cells(layer, layer)
                yield TableRow(layer.name, layer.label, [cells[n] for n in shown], [], role)
                first += 1

    failing = (
        [TableRow(problem.name, "does not fit", [""] * len(shown), [], "fails")] if problem else []
    )
    total = [
        "",
        "",
        f"{answer.parameters:,}",
        f"{answer.multiply_adds:,}",
        in_bytes(answer.memory.total),
    ]
    return Table(
        [_TITLES[n] for n in shown],
        [*rows(0, len(layers) - 1), *failing],
        total + [""] * (len(shown) - len(total)),
        [] if problem else list(_facts(answer)),
    )


def _margin(cells: list[int]) -> str:
    before, after = cells
    ending = "on each side" if before == after else f"before and {after:,} after"
    return f"{counted(before, 'cell')} {ending}"


def _facts(answer: NetworkReport) -> Iterator[str]:
    yield f"Activations take at most {in_bytes(answer.memory.peak)} at a time, in 32-bit floats."
    if tiling := answer.tiling:
        context, halo = (
            " by ".join(dict.fromkeys(map(_margin, pairs)))
            for pairs in (tiling.context, tiling.halo)
        )
        where = f"at multiples of {times(tiling.alignment)} cells"
        cut = where if max(tiling.alignment) > 1 else "anywhere"
        yield (
            "An input that is too large to run at once can be cut into tiles, with exactly the "
            f"same output. Cut {cut}, give each tile a "
            f"margin (its halo) of {halo}, and drop the margin's outputs."
            + (f" Of that margin, the network reads only {context}." if context != halo else "")
        )
        if time := tiling.milliseconds:
            yield (
                f"In time: chunks of {time.alignment:,.4g} ms, with {time.context[0]:,.4g} ms of "
                f"left context and {time.context[1]:,.4g} ms of look-ahead."
            )


def unfolded(
    rows: list[TableRow], depth: int, level: int = 0
) -> Iterator[tuple[int, TableRow, bool]]:
    """The rows down to `depth` levels, and down to a problem's cause: level, row, whether open."""
    for row in rows:
        is_open = bool(row.inside) and (level + 1 < depth or bool(row.role))
        yield level, row, is_open
        if is_open:
            yield from unfolded(row.inside, depth, level + 1)


def as_text(table: Table, depth: int | None) -> str:
    """A `depth` of None lists every layer, and no modules."""
    lines = [["name", "layer", *table.titles]]
    for level, row, is_open in unfolded(table.rows, depth or 10**6):
        if depth is None and not is_open:
            lines.append([row.name, row.label, *row.cells])
        elif depth is not None:
            cells = [""] * len(row.cells) if is_open else row.cells
            lines.append(["  " * level + row.name, row.label, *cells])
    lines.append(["total", "", *table.total])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if n < 2 else cell.rjust(width)
            for n, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def column_widths(table: Table) -> list[int]:
    """In digits, with every module open, so that nothing moves when one opens."""
    lines = [["name", "layer", *table.titles], ["total", "", *table.total]]
    for level, row, _ in unfolded(table.rows, 10**6):
        label = f"{row.label} (the cause)" if row.role else row.label
        lines.append(["  " * (level + 1) + row.name, label, *row.cells])
    return [max(map(len, column)) for column in zip(*lines, strict=True)]
