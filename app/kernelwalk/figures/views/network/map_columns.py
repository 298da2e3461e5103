"""Which of a network's maps are drawn, and where: a column for each layer, in bands."""

from dataclasses import dataclass, field
from math import ceil, prod

import numpy as np

from kernelwalk.core.plan import Sizes, ceil_div, times
from kernelwalk.core.windows import Floats
from kernelwalk.figures import lettering
from kernelwalk.figures.views.network.plane import Plane
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT

MARGIN, HEADING, TEXT_SIZE, NARROW = 12, 54, 12, 560
FEW_LAYERS, MOST_CHANNELS, MOST_SCORES = 12, 512, 10
_MOST_COLUMNS, _MOST_FEATURES = 34, 256
_GAP, _SPACE, _LONGEST_NAME, _SCORES_WIDTH = 21, 4, 104, 100
_SMALLEST_SIDE, _LARGEST_SIDE = 22, 128
_MOVES_CELLS = ("flatten", "reshape", "permute", "slice", "expand", "pad", "crop", "input")


def drawn_layers(network: Analysis) -> list[int]:
    """Of a small network, all that compute. Of a large one, its windows and its last layer."""
    nodes = network.nodes
    layers = [
        index
        for index, node in enumerate(nodes)
        if node.node.output.cells
        and (node.op not in _MOVES_CELLS or index == len(nodes) - 1)
        and not node.node.kind.startswith("dropout")
    ]
    if len(layers) > FEW_LAYERS:
        chief = [n for n in layers[:-1] if nodes[n].plan]
        if len(chief) < 4:
            chief = [n for n in layers[:-1] if nodes[n].plan or nodes[n].node.multiply_adds]
        picks = np.linspace(0, len(chief) - 1, min(len(chief), _MOST_COLUMNS)).round()
        layers = [*(chief[int(n)] for n in picks), layers[-1]]
    return layers


@dataclass
class MapColumn:
    node: int
    name: str
    label: str
    shape: Sizes
    """The layer's channels and sizes."""
    values: Floats
    """What is drawn, as [map, row, column]."""
    filters: Floats | None = None
    """Of a layer that reads a picture: [map, channel, row, column]."""
    classes: list[int] | None = None
    """Of the scores that are drawn as bars."""
    across: int = 1
    side: float = 0
    planes: list[Plane] = field(default_factory=list)
    middle: float = 0
    top: float = 0

    @property
    def is_flat(self) -> bool:
        return prod(self.shape[1:]) == 1

    @property
    def is_cut(self) -> bool:
        drawn = self.values.size if self.is_flat else len(self.values)
        return drawn < self.shape[0] and not self.classes

    @property
    def heading(self) -> list[str]:
        name = lettering.shortened(self.name, TEXT_SIZE + 1.5, _LONGEST_NAME)
        return [name, *filter(None, [self.label]), times(self.shape).replace(" ", "")]

    def cell(self, flat: int) -> Sizes:
        """The channel and the position of a cell that is drawn."""
        if self.is_flat:
            return (self.classes[flat] if self.classes else flat, *[0] * len(self.shape[1:]))
        channel, *position = map(int, np.unravel_index(flat, self.values.shape))
        middle = [size // 2 for size in self.shape[1:-2]]
        return (channel, *middle, *position[3 - min(len(self.shape), 3) :])

    @property
    def filter_side(self) -> float:
        return round(min(self.side * 0.55, 40))

    @property
    def thumbnail(self) -> float:
        """The room for a filter, which stands nearer to its own map than to the one before."""
        return 0 if self.filters is None else self.filter_side + 2 + self.side // 10

    @property
    def plane_size(self) -> tuple[float, float]:
        _, rows, cols = self.values.shape
        if self.classes:
            return _SCORES_WIDTH, self.side
        cell = self.side / max(rows, cols)
        return max(round(cell * cols), 8), max(round(cell * rows), min(14, self.side))

    @property
    def size(self) -> tuple[float, float]:
        """Of the maps together."""
        width, height = self.plane_size
        down = ceil_div(len(self.values), self.across)
        if self.classes:
            return width, height
        pitch = width + self.thumbnail + _SPACE
        return self.across * pitch - _SPACE, down * (height + _SPACE) - _SPACE

    @property
    def width(self) -> float:
        name, *details = self.heading
        texts = [lettering.width(name, TEXT_SIZE + 1, bold=True)]
        texts += [lettering.width(text, TEXT_SIZE) for text in details]
        return max(self.size[0], max(texts) - _GAP / 2)

    def place(self, middle: float, top: float, room: float) -> None:
        self.middle, self.top = round(middle), top
        (width, height), (across, down) = self.plane_size, self.size
        left, first = (
            round(middle - across / 2) + self.thumbnail,
            round(top + HEADING + (room - down) / 2),
        )
        for n in range(len(self.values)):
            row, col = divmod(n, self.across)
            x, y = left + col * (width + self.thumbnail + _SPACE), first + row * (height + _SPACE)
            self.planes.append(Plane(x, y, width, height, *self.values.shape[1:]))


def as_planes(maps: Floats, most: int) -> Floats:
    """The first channels. A volume shows its middle slice, and features make one map."""
    if maps[0].size == 1:
        features = maps.ravel()[:_MOST_FEATURES]
        cols = next(
            n for n in range(ceil((len(features) / 6) ** 0.5), 0, -1) if not len(features) % n
        )
        return features.reshape(1, -1, cols).copy()
    while maps.ndim > 3:
        maps = maps[:, maps.shape[1] // 2]
    return maps[:most].reshape(-1, *(1, *maps.shape[1:])[-2:]).copy()


def _fill(column: MapColumn, room: float, height: float) -> None:
    """One layer with all its channels: the largest maps that fit, or small ones and more height."""
    for column.side in range(128, _SMALLEST_SIDE - 1, -2):
        pitch = column.plane_size[0] + column.thumbnail + _SPACE
        column.across = min(max(int(room // pitch), 1), len(column.values))
        if column.size[1] <= height:
            break
    column.across = ceil_div(len(column.values), ceil_div(len(column.values), column.across))


def _choose_sizes(columns: list[MapColumn], room: float, height: float) -> None:
    """Maps shrink with their cells, but more slowly, so that the smallest can still be seen."""
    largest = max((max(c.values.shape[1:]) for c in columns if not c.is_flat), default=1)
    for column in columns:
        count, rows, cols = column.values.shape
        if column.is_flat:
            column.side = min(rows * (26 if column.classes else 12), height)
        elif len(columns) == 2 and column.node != INPUT:
            _fill(
                column,
                room - _LARGEST_SIDE - 2 * _GAP if room > 500 else room,
                height * (1 if count <= 16 else 1.6),
            )
        else:
            column.across = 2 if count > 8 and rows > 1 else 1
            down = ceil_div(count, column.across)
            roomiest = ((height + _SPACE) / down - _SPACE) * max(cols / rows, 1)
            roomiest = min(roomiest, 96 if len(columns) > 5 else _LARGEST_SIDE, room / 4)
            share = max(max(rows, cols) / largest, 0.05)
            column.side = round(roomiest * share ** (0.3 if down > 4 and height > 300 else 0.1))


def arrange(columns: list[MapColumn], width: int, aspect: float | None) -> tuple[int, int]:
    """Place the columns, and give the size that they take."""
    is_one_band = len(columns) <= FEW_LAYERS + 1 and width >= NARROW
    room: float = width - 2 * MARGIN
    _choose_sizes(columns, max(room, 500 * (aspect or 0)), 8 * 48 if is_one_band else 8 * 27)
    total = sum(column.width + _GAP for column in columns) - _GAP
    height = max(column.size[1] for column in columns) + HEADING + _GAP
    if aspect:
        bands = next(n for n in range(1, 99) if total / n <= aspect * n * height * 1.2)
        room = max(total / bands + (_LONGEST_NAME if bands > 1 else 0), aspect * bands * height)
    elif width >= NARROW and total <= 1.2 * room:  # a little smaller is better than a second band
        room = max(room, total)
    bands_of: list[list[MapColumn]] = [[]]
    for column in columns:
        if bands_of[-1] and sum(c.width + _GAP for c in bands_of[-1]) + column.width > room + 0.5:
            bands_of.append([])
        bands_of[-1].append(column)
    top = float(MARGIN)
    for band in bands_of:
        spare = room - sum(column.width for column in band)
        is_short = band is bands_of[-1] and len(bands_of) > 1
        gap = min(spare / max(len(band) - 1, 1), 30 if is_short else 70)
        left = MARGIN + (0 if is_short else (spare - gap * (len(band) - 1)) / 2)
        tallest = max(column.size[1] for column in band)
        for column in band:
            column.place(left + column.width / 2, top, tallest)
            left += column.width + gap
        top += round(HEADING + tallest + _GAP)
    return ceil(room + 2 * MARGIN), round(top)
