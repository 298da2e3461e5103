"""Every layer by plain loops and counting. Slow, and shares no code with the product.

A layer here is a dict as `layers.random_layer` makes it. Indices are tuples, channel first.
"""

from collections import defaultdict
from itertools import product
from math import ceil, floor, inf, nan, prod

import numpy as np


def padding(layer, axis):
    given = layer["padding"]
    if not isinstance(given, str):
        sides = given if isinstance(given, int) else given[axis]
        return (sides, sides) if isinstance(sides, int) else tuple(sides)
    size, stride = layer["input"][axis], layer["stride"][axis]
    reach = (layer["kernel"][axis] - 1) * layer["dilation"][axis]
    if given.startswith("same"):
        if layer["op"] == "conv_transpose":
            size *= stride
        sides, turn = [0, 0], int(given == "same")
        last_start = range(0, size, stride)[-1]
        while last_start + reach >= size + sum(sides):
            sides[turn] += 1
            turn = 1 - turn
        return tuple(sides)
    named = {"valid": (0, 0), "half": (reach // 2,) * 2, "full": (reach,) * 2, "causal": (reach, 0)}
    return named[given]


def windows(layer, axis):
    """The coordinates under the kernel at each of its positions."""
    size = layer["input"][axis]
    if layer["op"].startswith("adaptive"):
        count = layer["output_size"][axis]
        return [
            list(range(floor(j * size / count), ceil((j + 1) * size / count))) for j in range(count)
        ]
    before, after = padding(layer, axis)
    stride = layer["stride"][axis]
    window = [tap * layer["dilation"][axis] - before for tap in range(layer["kernel"][axis])]
    found = []
    if layer["op"] == "conv_transpose":
        return [[cell + j * stride for cell in window] for j in range(size)]
    overhang = stride - 1 if layer.get("ceil_mode") else 0
    while window[-1] < size + after + overhang:
        found.append(window)
        window = [cell + stride for cell in window]
    if layer.get("ceil_mode") and found and found[-1][0] >= size:
        found.pop()
    return found


def output(layer):
    sizes = []
    for axis, size in enumerate(layer["input"]):
        if layer["op"] != "conv_transpose":
            sizes.append(len(windows(layer, axis)))
        elif layer["padding"] in ("same", "same_lower"):
            sizes.append(size * layer["stride"][axis])
        else:
            extra = layer["output_padding"][axis] if "output_padding" in layer else 0
            sizes.append(windows(layer, axis)[-1][-1] + 1 - padding(layer, axis)[1] + extra)
    return tuple(sizes)


def source(cell, size, mode):
    """The real cell whose value stands at a coordinate, or None."""
    while not 0 <= cell < size:
        if mode == "zeros":
            return None
        if mode == "circular":
            cell += size if cell < 0 else -size
        elif mode == "symmetric":
            cell = -1 - cell if cell < 0 else 2 * size - 1 - cell
        elif mode == "replicate" or size == 1:
            cell = 0 if cell < 0 else size - 1
        else:
            cell = -cell if cell < 0 else 2 * (size - 1) - cell
    return cell


def links(layer):
    """(output position, input position, tap) for each tap that meets a real cell."""
    transposed = layer["op"] == "conv_transpose"
    mode = layer.get("padding_mode", "zeros")
    per_axis = []
    for axis, size in enumerate(output(layer) if transposed else layer["input"]):
        per_axis.append([])
        for position, window in enumerate(windows(layer, axis)):
            for tap, coordinate in enumerate(window):
                if (cell := source(coordinate, size, mode)) is not None:
                    weight = len(window) - 1 - tap if layer.get("flip") else tap
                    ends = (cell, position) if transposed else (position, cell)
                    per_axis[-1].append((*ends, weight))
    return [tuple(zip(*link, strict=True)) for link in product(*per_axis)]


def weighted_terms(layer):
    """(index in y, index in x, index in w) for each product of a convolution."""
    ins, outs = (layer[name] // layer["groups"] for name in ("in_channels", "out_channels"))
    spatial = links(layer)
    for group, i, o in product(range(layer["groups"]), range(ins), range(outs)):
        reads, writes = group * ins + i, group * outs + o
        kernel = (reads, o) if layer["op"] == "conv_transpose" else (writes, i)
        for out, cell, tap in spatial:
            yield (writes, *out), (reads, *cell), (*kernel, *tap)


def divisor(layer, position):
    counts = []
    for axis, size in enumerate(layer["input"]):
        before, after = padding(layer, axis) if layer.get("count_include_pad") else (0, 0)
        window = windows(layer, axis)[position[axis]]
        counts.append(sum(-before <= cell < size + after for cell in window))
    return prod(counts)


def pool_terms(layer):
    """(index in y, index in x, divisor) for each cell that a pool passes on."""
    x, members = np.array(layer["x"]), defaultdict(list)
    for out, cell, _ in links(layer):
        members[out].append(cell)
    for channel, (out, cells) in product(range(layer["in_channels"]), members.items()):
        cells = [(channel, *cell) for cell in sorted(cells)]
        if "max" in layer["op"]:
            yield (channel, *out), max(cells, key=x.__getitem__), 1
        else:
            count = divisor(layer, out)
            yield from (((channel, *out), cell, count) for cell in cells)


def terms(layer):
    """(index in y, index in x, factor), for any op."""
    if "w" not in layer:
        return [(out, cell, 1 / count) for out, cell, count in pool_terms(layer)]
    w = np.array(layer["w"])
    return [(out, cell, w[weight]) for out, cell, weight in weighted_terms(layer)]


def values(layer):
    x = np.array(layer["x"])
    y = np.zeros((layer.get("out_channels", len(x)), *output(layer)))
    unreached = set(np.ndindex(y.shape))
    for out, cell, factor in terms(layer):
        y[out] += factor * x[cell]
        unreached.discard(out)
    for out in unreached:
        if "max" in layer["op"]:
            y[out] = -inf
        elif "avg" in layer["op"] and divisor(layer, out[1:]) == 0:
            y[out] = nan
    for channel, bias in enumerate(layer.get("bias", ())):
        y[channel] += bias
    return y


def gradients(layer, dy):
    x = np.array(layer["x"])
    dx = np.zeros(x.shape)
    for out, cell, factor in terms(layer):
        dx[cell] += factor * dy[out]
    if "w" not in layer:
        return dx, None
    dw = np.zeros(np.shape(layer["w"]))
    for out, cell, weight in weighted_terms(layer):
        dw[weight] += x[cell] * dy[out]
    return dx, dw
