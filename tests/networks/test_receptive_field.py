"""Receptive fields and traces against sets of cells carried forward one by one."""

from itertools import product
from random import Random

import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.networks.trace import Tracer


def network(**fields):
    return analyse(NetworkSpec.parse(fields))


def seen(analysed, index, start, stop=None):
    runs = Tracer(analysed, 0).back(index, [(start, stop or start + 1)]).get(-1, [])
    return [cell for run in runs for cell in range(*run)]


def forward(layer, cells):
    """`cells` holds, for each cell, the set of input cells on which it depends."""
    size = len(cells)
    if layer["op"] == "upsample":
        return [cell for cell in cells for _ in range(layer["scale"])]
    k, s, d, (before, after) = (
        *(layer[f] for f in ("kernel", "stride", "dilation")),
        *layer["padding"],
    )
    if layer["op"] == "conv_transpose":
        stamped = [set() for _ in range((size - 1) * s + (k - 1) * d + 1)]
        for i, tap in product(range(size), range(k)):
            stamped[i * s + tap * d] |= cells[i]
        return stamped[before : len(stamped) - after]
    padded = [set()] * before + cells + [set()] * after
    starts = range(0, len(padded) - (k - 1) * d, s)
    return [set().union(*padded[start : start + (k - 1) * d + 1 : d]) for start in starts]


def window(rng, op, stride):
    fields = {"op": op, "kernel": rng.randint(1, 4), "stride": stride}
    return fields | {"dilation": rng.choice((1, 1, 2, 3)), "padding": [rng.choices(range(3), k=2)]}


def random_network(rng, size):
    """Layers, and each one's dependencies. Branches go down and up again, and are cut to fit."""
    layers, depends = [], {"input": [{cell} for cell in range(size)]}

    def append(layer, *sources):
        name = f"n{len(layers)}"
        if layer["op"] in ("add", "concat"):
            least = min(len(depends[source]) for source in sources)
            cut = [depends[s][(len(depends[s]) - least) // 2 :][:least] for s in sources]
            depends[name] = [a | b for a, b in zip(*cut, strict=True)]
        else:
            depends[name] = forward(layer, depends[sources[0]])
        layers.append(layer | {"name": name, "from": list(sources)})
        return name

    def up(scale):
        return rng.choice(
            [window(rng, "conv_transpose", scale), {"op": "upsample", "scale": scale}]
        )

    last = "input"
    for _ in range(3):
        kind, stride = rng.randrange(4), rng.choice((1, 2, 2, 3))
        if kind == 0:
            last = append(up(min(stride, 2)), last)
        elif kind == 1:
            last = append(window(rng, "conv", min(stride, 2)), last)
        else:
            branch = append(up(stride), append(window(rng, "max_pool", stride), last))
            last = append({"op": "add", "center_crop": True}, last, branch)
    return layers, depends


@pytest.mark.parametrize("seed", range(120))
def test_field_and_trace_match_brute_force(seed):
    rng = Random(seed)
    layers, depends = random_network(rng, 600)
    analysed = network(input=600, layers=layers)
    assert analysed.problem is None
    for index, node in enumerate(analysed.nodes):
        cells = depends[node.name]
        middle = cells[len(cells) // 3 : -len(cells) // 3]
        widest = max((max(cell) - min(cell) + 1 for cell in middle if cell), default=0)
        assert (node.output, node.receptive_field) == ((len(cells),), (widest,))
        for cell in (0, rng.randrange(len(cells)), len(cells) - 1):
            assert seen(analysed, index, cell) == sorted(cells[cell])
            run = cells[cell : cell + rng.randint(2, 9)]
            assert seen(analysed, index, cell, cell + len(run)) == sorted(set().union(*run))


def test_axes_have_their_own_fields_and_jumps():
    last = network(input="64x64", layers="conv kernel=3x5 stride=2x1; upsample scale=1x4").nodes[-1]
    assert (last.receptive_field, last.jump) == ((3, 5), (2, 0.25))


def test_branches_give_the_wider_field():
    layers = "conv kernel=3 padding=same name=a; conv kernel=5 padding=same from=input name=b"
    assert network(input=9, layers=f"{layers}; add from=a,b").nodes[-1].receptive_field == (5,)


def test_a_global_branch_sees_the_input_once():
    layers = """adaptive_avg_pool output_size=1; upsample scale=10 name=all
        concat from=input,all; conv kernel=3 name=c; flatten; linear out_features=2"""
    assert [n.receptive_field[0] for n in network(input=10, layers=layers).nodes] == [10] * 6


def test_linear_upsampling_reads_two_neighbours():
    analysed = network(input=8, layers="upsample scale=2 mode=linear")
    assert analysed.nodes[0].receptive_field == (2,)
    # Output 4 lies at (4 + ½)/2 − ½ = 1.75.
    assert seen(analysed, 0, 4) == [1, 2]


def test_trace_shows_holes_and_follows_wrapped_padding():
    analysed = network(input=9, layers="conv kernel=3 dilation=2 padding=2 padding_mode=circular")
    assert seen(analysed, 0, 0) == [0, 2, 7]


def test_sizes_and_kernels_cost_nothing():
    layers = "upsample scale=2; conv kernel=500000000"
    assert network(input=4 * 10**8, layers=layers).nodes[-1].receptive_field == (250_000_001,)


@pytest.mark.parametrize(
    "layers",
    [
        "conv kernel=3 stride=2 padding=1;" * 40 + "upsample scale=2;" * 40,
        "conv_transpose kernel=1 stride=900000000",
        "conv kernel=1 stride=1000000000;" * 2000,
        "identity name=a; concat from=a,a name=b;" + "upsample scale=1000;" * 5,
    ],
    ids=["deep", "one stride", "long jump", "large"],
)
def test_unbounded_work_is_refused(layers):
    with pytest.raises(InputError, match="past the limit"):
        network(input=1, layers=layers)
