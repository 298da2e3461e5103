"""The worked examples of Dumoulin and Visin's guide, and of the study notes on it."""

import numpy as np
import pytest

from kernelwalk.core import matrix
from kernelwalk.core.notes import notes
from kernelwalk.core.padded import Kind, pad_axes
from kernelwalk.spec.twin import twin
from layers import computed, planned

X = "3 3 2 1 0; 0 0 1 3 1; 3 1 2 2 3; 2 0 0 2 2; 2 0 0 0 1"
W = "0 1 2; 2 2 0; 0 1 2"


@pytest.mark.parametrize(
    ("i", "k", "s", "p", "d", "o"),
    [
        (5, 3, 1, 1, 1, 5),
        (5, 2, 1, 0, 1, 4),
        (5, 2, 1, 1, 1, 6),
        (5, 2, 2, 0, 1, 2),
        (5, 2, 2, 1, 1, 3),
        (5, 3, 1, "valid", 1, 3),
        (5, 3, 1, "half", 1, 5),
        (5, 3, 1, "full", 1, 7),
        (5, 4, 1, 1, 1, 4),
        (5, 4, 1, "half", 1, 4),
        (5, 4, 1, "1:2", 1, 5),
        (16, 6, 1, 0, 1, 11),
        (11, 6, 1, 0, 1, 6),
        (6, 6, 1, 0, 1, 1),
        (16, 6, 1, "2:3", 1, 16),
        (4, 3, 1, 0, 1, 2),
        (5, 4, 1, 2, 1, 6),
        (5, 3, 1, 2, 1, 7),
        (5, 3, 2, 0, 1, 2),
        (5, 3, 2, 1, 1, 3),
        (6, 3, 2, 1, 1, 3),
        (7, 3, 1, 0, 2, 3),
    ],
)
def test_sizes_and_the_way_back(i, k, s, p, d, o):
    fields = {"kernel": k, "stride": s, "padding": p, "dilation": d}
    plan = planned(input=(i, i), **fields)
    assert plan.output == (o, o)
    extra = twin(plan).axes[0].output_padding
    assert planned(op="conv_transpose", input=o, output_padding=extra, **fields).output == (i,)


def test_single_facts():
    assert planned(input="7x5", kernel="3x2", stride="2x1").output == (3, 4)
    assert planned(input=7, kernel=3, dilation=3).axes[0].span == 7
    assert planned(input=5, kernel=2, stride=2, padding=1).axes[0].padded == 7
    (axis,) = planned(input=5, kernel=4, padding="same").axes
    assert (axis.before, axis.after) == (1, 2)


def test_one_output_is_a_weighted_sum():
    y = computed(input="5x5", x="count", w="1000 100; 10 1").y
    assert y.size == 16
    assert y[0, 0, 0] == 1000 * 1 + 100 * 2 + 10 * 6 + 1 * 7


def test_the_floor_leaves_the_last_row_and_column_unread():
    read = [
        padded_axis.read.tolist()
        for padded_axis in pad_axes(planned(input="5x5", kernel=2, stride=2))
    ]
    assert read == [[True, True, True, True, False]] * 2


@pytest.mark.parametrize(
    ("padding", "feeds"),
    [("valid", [1, 2, 3, 3, 2, 1]), ("same", [2, 3, 3, 3, 3, 2]), ("full", [3] * 6)],
)
def test_how_many_outputs_each_input_feeds(padding, feeds):
    assert pad_axes(planned(input=6, kernel=3, padding=padding))[0].coverage[0].tolist() == feeds


def test_channels_add_their_partial_maps():
    rgb = computed(input="4x4", kernel=2, in_channels=3)
    partial = [computed(x=x, w=w).y for x, w in zip(rgb.x, rgb.w[0], strict=True)]
    assert rgb.y.tolist() == sum(partial).tolist()


def test_one_kernel_for_all_channels_is_called_a_special_case():
    shared = computed(input="4x4", in_channels=3, w="1 2; 3 4")
    assert shared.w.tolist() == [[[[1, 2], [3, 4]]] * 3]
    assert any("special case" in note for note in notes(shared.plan))


@pytest.mark.parametrize(
    ("fields", "y"),
    [
        ({"op": "max_pool", "input": "4x4", "x": "count", "kernel": 2}, [[6, 8], [14, 16]]),
        ({"op": "avg_pool", "input": "4x4", "x": "count", "kernel": 2}, [[3.5, 5.5], [11.5, 13.5]]),
        ({"x": X, "w": W}, [[12, 12, 17], [10, 17, 19], [9, 6, 14]]),
        ({"x": X, "w": W, "stride": 2, "padding": 1}, [[6, 17, 3], [8, 17, 13], [6, 4, 4]]),
        ({"op": "max_pool", "x": X, "kernel": 3, "stride": 1}, [[3, 3, 3], [3, 3, 3], [3, 2, 3]]),
        (
            {"op": "avg_pool", "x": X, "kernel": 3, "stride": 1},
            [[1.7, 1.7, 1.7], [1.0, 1.2, 1.8], [1.1, 0.8, 1.3]],
        ),
        ({"op": "max_pool", "x": "-1 -2", "kernel": 2, "padding": 1}, [-1, -2]),
    ],
)
def test_numerical_figures(fields, y):
    assert computed(**fields).y[0].round(1).tolist() == y


def test_patches_and_the_sparse_matrix():
    numbers = computed(input="4x4", x="count", kernel=2, stride=2)
    assert matrix.patches(numbers).shape == (4, 4)
    assert matrix.patches(numbers)[0].tolist() == [1, 2, 5, 6]
    c = matrix.sparse(numbers)
    assert (c.shape, c.cols[c.rows == 0].tolist()) == ((4, 16), [0, 1, 4, 5])
    assert c.symbols[:4] == ["w₁", "w₂", "w₃", "w₄"]
    c = matrix.sparse(computed(input="4x4", kernel=3))
    assert (c.shape, len(c.values)) == ((4, 16), 36)


def test_a_transposed_layer_scales_the_kernel():
    y = computed(op="conv_transpose", x="1 10; 100 1000", w="2 3; 5 7", stride=2).y[0]
    assert (y.shape, y[0].tolist()) == ((4, 4), [2, 3, 20, 30])


@pytest.mark.parametrize(
    ("stride", "padding", "y"),
    [
        (1, 0, [1, 12, 123, 230, 300]),
        (3, 0, [1, 2, 3, 10, 20, 30, 100, 200, 300]),
        (4, 0, [1, 2, 3, 0, 10, 20, 30, 0, 100, 200, 300]),
        (3, 2, [3, 10, 20, 30, 100]),
    ],
)
def test_stamps_overlap_touch_gap_and_crop(stride, padding, y):
    stamped = computed(op="conv_transpose", x="1 10 100", w="1 2 3", stride=stride, padding=padding)
    assert stamped.y.tolist() == [y]


def test_the_equivalent_direct_convolution():
    back = computed(
        op="conv_transpose", x="1 10 100", w="1 2 3", stride=2, padding=1, output_padding=1
    )
    pad, real, zero = Kind.PADDING, Kind.DATA, Kind.INSERTED
    assert pad_axes(back.plan)[0].kinds.tolist() == [pad, real, zero, real, zero, real, pad, pad]
    flipped = np.correlate([0, 1, 0, 10, 0, 100, 0, 0], [3, 2, 1])
    assert back.y[0].tolist() == flipped.tolist() == [2, 13, 20, 130, 200, 300]


@pytest.mark.parametrize(
    ("mode", "in_numpy"),
    [
        ("reflect", "reflect"),
        ("symmetric", "symmetric"),
        ("replicate", "edge"),
        ("circular", "wrap"),
    ],
)
@pytest.mark.parametrize("padding", [2, 11])
def test_padding_modes_are_numpy_s(mode, in_numpy, padding):
    y = computed(x=[1, 2, 3, 4], w=[1], padding=padding, padding_mode=mode).y
    assert y[0].tolist() == np.pad([1, 2, 3, 4], padding, in_numpy).tolist()
