"""A picture run through a network that has weights: each layer's maps, and the scores."""

from itertools import pairwise

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan, times
from kernelwalk.core.windows import Floats
from kernelwalk.figures import heat, lettering
from kernelwalk.figures.scene import Backdrop, Item, Mark, Point, Scene, Text
from kernelwalk.figures.views.network.map_columns import (
    FEW_LAYERS,
    MARGIN,
    MOST_CHANNELS,
    MOST_SCORES,
    NARROW,
    TEXT_SIZE,
    MapColumn,
    arrange,
    as_planes,
    drawn_layers,
)
from kernelwalk.figures.views.network.map_pointing import MapPointing, format_score, made_by
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.figures.views.network.plane import Plane, coarse, rectangle, shaded
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.feeding import Fed, fed
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.labels import label
from kernelwalk.networks.values import Computed, NoValuesError, as_maps, run

_LINE = 17


def _input_column(network: Analysis, given: Fed, most: int) -> MapColumn:
    maps = as_maps(given.values, network.graph.input)
    column = MapColumn(INPUT, "input", "", maps.shape, as_planes(maps, most))
    if given.picture is not None and given.picture.ndim == 3 and len(given.picture) in (1, 3):
        column.values, column.label = maps.reshape(given.picture.shape)[:1], "picture"
        column.shape = given.picture.shape
    return column


def _called(name: str) -> str:
    """The layers of a bare `nn.Sequential` have only numbers."""
    return f"layer {name}" if name.isdigit() else lettering.printable(name)


def _reads_a_picture(plan: Plan) -> bool:
    is_plain = plan.op == "conv" and plan.rank == 2 and plan.groups == 1
    return is_plain and plan.in_channels in (1, 3) and min(plan.kernel) > 1


def _column(network: Analysis, computed: Computed, most: int) -> MapColumn:
    layer = network.nodes[computed.node]
    maps, plan = as_maps(computed.output, layer.node.output), layer.plan
    words = label(layer.node).partition(",")[0].partition(" to ")[0].replace("adaptive ", "")
    name = _called(layer.name)
    words = "" if words == name else words
    column = MapColumn(
        computed.node, name, lettering.printable(words), maps.shape, as_planes(maps, most)
    )
    if column.is_flat and computed.node == len(network.nodes) - 1:
        scores = maps.ravel()
        best = np.argsort(-scores, kind="stable")[:MOST_SCORES].tolist()
        column.classes = best if len(scores) > MOST_SCORES else sorted(best)
        column.values = scores[column.classes].reshape(1, -1, 1)
    elif plan and _reads_a_picture(plan) and not column.is_flat:
        column.filters = layer.node.attributes["sliding"].numbers(*computed.inputs).w[:most]
    return column


def _columns(spec: NetworkFigureSpec, network: Analysis, given: Fed) -> tuple[list[MapColumn], str]:
    """As far as the network has values, and why it has no more."""
    chosen = network.index_of(spec.layer) if spec.layer else INPUT
    layers, most = drawn_layers(network), {chosen: MOST_CHANNELS}
    usual = 16 if len(layers) <= FEW_LAYERS else 3
    if chosen != INPUT:
        layers = [chosen]
    elif [network.nodes[n].node.kind for n in layers[-2:]] == ["linear", "softmax"]:
        del layers[-2]  # the same scores, on another scale
    columns = [_input_column(network, given, usual)]
    try:
        for computed in run(network, given.values):
            if computed.node in layers:
                columns.append(_column(network, computed, most.get(computed.node, usual)))
            if computed.node == chosen:
                break
    except NoValuesError as error:
        if len(columns) == 1:
            raise
        return columns, f"The maps end here: {lettering.printable(error.message)}"
    problem = network.problem
    return columns, f"{_called(problem.name)} does not fit" if problem else ""


def _scores(column: MapColumn, is_probability: bool) -> list[Item]:
    plane, scores = column.planes[0], column.values.ravel()
    classes, best = column.classes or [], int(np.argmax(scores))
    left = plane.x + 6 + max(lettering.width(str(n), 15, bold=True) for n in classes)
    room = plane.x + plane.width - left - 38
    shares = np.nan_to_num(scores, posinf=0, neginf=0)
    if not is_probability:  # only the differences between scores mean anything
        shares = 0.05 + 0.95 * (shares - shares.min()) / (np.ptp(shares) or 1)
    items: list[Item] = []
    for n, score in enumerate(scores.tolist()):
        y, ink = round(plane.corner(n + 0.5, 0)[1]), "output" if n == best else "muted"
        bar = rectangle(left, y - 7, left + room * shares.item(n), y + 7)
        text = format_score(score, is_probability)
        items += [
            Mark("blank", (rectangle(left, y - 7, left + room, y + 7),)),
            Mark("output-solid" if n == best else "output-bar", (bar,)),
            Text([(str(classes[n]), round(left - 6), y + 5)], 15, ink, n == best, "end"),
            Text([(text, round(left + room + 5), y + 4)], TEXT_SIZE, ink, n == best, "start"),
        ]
    return items


def _filters(column: MapColumn, filters: Floats) -> list[Item]:
    side, top = column.filter_side, float(abs(filters).max()) or 1
    planes = [
        Plane(plane.x - side - 2, plane.y + (plane.height - side) / 2, side, side, 1, 1)
        for plane in column.planes
    ]
    if filters.shape[1] == 1:
        bitmaps = list(map(coarse, shaded(filters[:, 0], "kernel", top)))
    else:
        bitmaps = [heat.shade(each, "rgb")[0] for each in filters]
    return [
        *map(Plane.picture, planes, bitmaps),
        Mark("kernel-edge", tuple(p.outline for p in planes)),
    ]


def _maps(column: MapColumn, given: Fed) -> list[Item]:
    role, values = "input" if column.node == INPUT else "output", column.values
    if column.label == "picture" and given.picture is not None:
        bitmaps = heat.shade(given.picture, "rgb" if len(given.picture) == 3 else "grey")
        if not given.picture.any():
            bitmaps = heat.shade(np.arange(2.0).reshape(2, 1, 1), "grey")[:1]
    else:
        # A few strong cells must not dim the rest, and biases alone must not look like a find.
        sizes = np.sort(abs(values[np.isfinite(values)]))
        top = float(sizes[int(len(sizes) * 0.985)] or sizes[-1]) if sizes.size else 0
        bitmaps = list(
            map(coarse, shaded(values, role, max(top, 0 if given.values.any() else 4) or 1))
        )
    items: list[Item] = list(map(Plane.picture, column.planes, bitmaps))
    if column.is_flat:
        items.append(column.planes[0].gaps())
    items.append(Mark(f"{role}-edge", tuple(plane.outline for plane in column.planes)))
    return items if column.filters is None else [*items, *_filters(column, column.filters)]


def _ports(column: MapColumn, outgoing: bool) -> list[Point]:
    """The middle of each row of maps, at its left or its right."""
    first = column.planes[0]
    x = first.x - column.thumbnail + (column.size[0] + 2 if outgoing else -2)
    rows = [plane.y + plane.height / 2 for plane in column.planes[:: column.across]]
    if column.is_flat:
        count = len(column.classes or range(min(first.rows, 8)))
        rows = [first.y + (n + 0.5) * first.height / count for n in range(count)]
    return [(round(x, 1), round(y, 1)) for y in rows]


def _wires(network: Analysis, before: MapColumn, after: MapColumn) -> Mark:
    """From each map to each that it feeds, where one layer leads straight to the next."""
    maker = made_by(network, after.node, before.node)
    if before.top != after.top or maker is None or after.across > 2:
        return Mark("wire", ())
    starts, ends = _ports(before, outgoing=True), _ports(after, outgoing=False)
    node = network.nodes[maker].node
    mixes = node.multiply_adds and not (node.plan and node.plan.groups == node.plan.in_channels > 1)
    if mixes or len(starts) != len(ends):
        return Mark("wire", tuple((start, end) for start in starts for end in ends))
    return Mark("wire", tuple(zip(starts, ends, strict=True)))


def _note(columns: list[MapColumn], given: Fed, ending: str) -> str:
    parts = ["Green is positive and purple negative, on one scale for each layer"]
    if any(column.filters is not None for column in columns):
        parts.append("small squares are filters")
    if any(column.is_cut for column in columns[1:]):
        parts.append("only the first channels are drawn")
    if any(len(column.shape) > 3 for column in columns):
        parts.append("volumes show their middle slice")
    if given.note:
        parts.append(f"input: {given.note}")
    return " · ".join(parts) + (f" · {lettering.KERNEL}{ending}" if ending else "")


def maps_scene(spec: NetworkFigureSpec, network: Analysis) -> Scene:
    if not network.nodes and network.problem:
        raise InputError("view", network.problem.message, {"view": "field"})
    given = fed(spec, network)
    columns, ending = _columns(spec, network, given)
    if spec.layout_width < NARROW:
        for column in columns:
            column.label = column.label.rstrip("0123456789× ")
    width, top = arrange(columns, spec.layout_width, spec.ratio)
    lines = lettering.wrap(_note(columns, given, ending), 13, width - 2 * MARGIN)
    pointing, last = MapPointing(network, given.values, columns), columns[-1]

    def backdrop() -> Backdrop:
        items: list[Item] = [_wires(network, *pair) for pair in pairwise(columns)]
        for column in columns:
            items += (
                _scores(column, pointing.is_probability) if column.classes else _maps(column, given)
            )
        names = [(c.heading[0], c.middle, c.top + 13) for c in columns]
        details = [
            (text, c.middle, c.top + 28 + 15 * n)
            for c in columns
            for n, text in enumerate(c.heading[1:])
        ]
        notes = [(line, width // 2, top + 6 + n * _LINE) for n, line in enumerate(lines)]
        texts: list[Item] = [Text(names, TEXT_SIZE + 1, bold=True, fitted=True)]
        texts += [Text(details, TEXT_SIZE, "muted"), Text(notes, 13, "muted", fitted=True)]
        return Backdrop(items, texts)

    def strongest(column: MapColumn) -> int:
        return int(np.nan_to_num(column.values).argmax())

    def check_whole() -> None:
        limits.STORED_MAP_CELLS.check(sum(column.values.size for column in columns), "input")

    walked = columns[1:] or columns
    description = f"An input of {times(columns[0].shape)}, and its maps up to {last.name}."
    if last.classes:
        description += f" The highest score is that of class {last.classes[strongest(last)]}."
    return Scene(
        width,
        top + len(lines) * _LINE,
        f"{description} {ending}".rstrip(),
        backdrop,
        len(walked),
        lambda step: pointing.overlay(walked[step], strongest(walked[step])),
        max(
            (n for n, column in enumerate(walked[:4]) if column.label.startswith("conv")), default=0
        ),
        list(map(pointing.target, columns)),
        check_whole=check_whole,
    )
