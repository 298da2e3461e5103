"""Seeded layers of every op and rank, against plain nested loops."""

from collections import defaultdict
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
from kernelwalk.core import depthwise, matrix, windows
from kernelwalk.core.padded import Kind, pad, pad_axes
from kernelwalk.core.values import Tensors
from kernelwalk.spec.tensors import with_dy
from kernelwalk.spec.twin import explicit_fields, twin
from layers import OPS, computed, planned, random_layer, random_values, with_values

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
every_kind = pytest.mark.parametrize(("op", "rank"), list(product(OPS, (1, 2, 3))))


def drawn(op, rank):
    rng = Random(f"{op} {rank}")
    for _ in range(20 if op.startswith("adaptive") else 90 // rank):
        layer = with_values(rng, random_layer(rng, [op], [rank]))
        numbers = computed(**layer)
        yield layer, with_dy(numbers, np.array(random_values(rng, numbers.plan.y_shape), float))


def assert_values_and_gradients(layer, numbers):
    dx, dw = reference.gradients(layer, numbers.dy)
    assert_allclose(numbers.y, reference.values(layer), atol=1e-11, strict=True)
    assert_allclose(numbers.dx, dx, atol=1e-11, strict=True)
    assert_array_equal(numbers.dw, dw)


@every_kind
def test_values_and_gradients(op, rank):
    for layer, numbers in drawn(op, rank):
        assert_values_and_gradients(layer, numbers)


@pytest.mark.parametrize("op", OPS[:4])
@pytest.mark.parametrize(("size", "kernel"), [([700], [20]), ([30, 20], [2, 2])])
def test_layers_that_take_several_slabs(op, size, kernel, monkeypatch):
    monkeypatch.setattr(windows, "_SLAB", 1)
    rng, ones = Random(0), [1] * len(size)
    layer = {"op": op, "input": size, "kernel": kernel, "padding": ones, "in_channels": 1}
    layer |= {"stride": ones, "dilation": ones}
    pool = {"count_include_pad": True} if op == "avg_pool" else {}
    layer = with_values(rng, layer | ({"out_channels": 1, "groups": 1} if "conv" in op else pool))
    assert_values_and_gradients(layer, with_dy(computed(**layer), None))


@pytest.mark.parametrize("size", [[40], [9, 12], [7, 6, 8]])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (1, 2), (2, 1)])
@pytest.mark.parametrize("op", OPS[:2])
def test_depthwise_channels_that_take_turns(op, size, stride, dilation, monkeypatch):
    rank = len(size)
    layer = {"op": op, "input": size, "kernel": [2] * rank, "padding": [1] * rank}
    layer |= {"stride": [stride] * rank, "dilation": [dilation] * rank, "groups": 5}
    layer |= {"in_channels": 5, "out_channels": 10 if op == "conv" else 5}
    layer = with_values(Random(0), layer)
    numbers = with_dy(computed(**layer), None)
    two_channels = 2.5 * 2**rank * np.prod(numbers.plan.position_shape)
    monkeypatch.setattr(depthwise, "_CACHED_CELLS", int(two_channels))
    assert depthwise.suits(numbers.plan)
    assert_values_and_gradients(layer, numbers)


@every_kind
def test_matrix_entries_and_symbols(op, rank):
    for layer, numbers in drawn(op, rank):
        plan, found = numbers.plan, matrix.sparse(numbers)
        rows, cols = (
            {cell: n for n, cell in enumerate(np.ndindex(shape))}
            for shape in (plan.y_shape, plan.x_shape)
        )
        expected, names = np.zeros((len(rows), len(cols))), defaultdict(list)
        for out, cell, factor in reference.terms(layer):
            expected[rows[out], cols[cell]] += factor
        if "w" in layer:
            numbered = {tap: n for n, tap in enumerate(np.ndindex(plan.w_shape), start=1)}
            for out, cell, weight in sorted(reference.weighted_terms(layer)):
                names[rows[out], cols[cell]].append(f"w{numbered[weight]}".translate(SUBSCRIPTS))
        else:
            for out, cell, count in reference.pool_terms(layer):
                names[rows[out], cols[cell]].append(f"1/{count}" if count > 1 else "1")
        assert_allclose(found.dense(), expected, strict=True)
        assert_array_equal(matrix.sparse(numbers, transpose=True).dense(), found.dense().T)
        entries = zip(found.rows.tolist(), found.cols.tolist(), found.symbols, strict=True)
        assert list(entries) == [(*at, " + ".join(terms)) for at, terms in sorted(names.items())]


@every_kind
def test_backward_is_the_adjoint_of_forward(op, rank):
    for _, numbers in drawn(op, rank):
        y = np.nan_to_num(replace(numbers, bias=None).y, neginf=0)
        assert np.vdot(y, numbers.dy) == pytest.approx(np.vdot(numbers.x, numbers.dx), abs=1e-9)


@every_kind
def test_patches_hold_each_window(op, rank):
    for layer, numbers in drawn(op, rank):
        plan = numbers.plan
        blank = -np.inf if "max" in op else 0.0
        expected = np.full((*plan.output, plan.in_channels, *plan.kernel), blank)
        # The direct convolution that equals a transposed one meets the taps in reverse.
        for out, cell, tap in reference.links(layer | {"flip": op == "conv_transpose"}):
            expected[(*out, ..., *tap)] = numbers.x[(..., *cell)]
        expected = expected.reshape(np.prod(plan.output), -1)
        assert_array_equal(matrix.patches(numbers), expected, strict=True)


@pytest.mark.parametrize("op", OPS)
def test_taps_lanes_and_coverage(op):
    for layer, numbers in drawn(op, 1):
        plan, (padded_axis,) = numbers.plan, pad_axes(numbers.plan)
        size, count = plan.input[0], plan.output[0]
        taps = [list(windows.taps(plan, plan.axes[0], j)) for j in range(plan.position_shape[0])]
        assert taps == reference.windows(layer, 0)
        pairs = {(out, cell) for (out,), (cell,), _ in reference.links(layer)}
        fed = [sorted(out for out, cell in pairs if cell == n) for n in range(size)]
        assert [padded_axis.outputs_fed_by(n) for n in range(size)] == fed
        assert padded_axis.coverage[0].tolist() == [len(outputs) for outputs in fed]
        assert padded_axis.coverage[1].tolist() == [
            sum(n == o for o, _ in pairs) for n in range(count)
        ]
        real = padded_axis.kinds == Kind.DATA
        assert padded_axis.read[real].tolist() == [bool(outputs) for outputs in fed]
        assert_array_equal(pad(numbers.x, [padded_axis])[:, real], numbers.x)
        for out in range(count):
            read = set(padded_axis.source[list(padded_axis.window(out))].tolist()) - {size}
            assert read == {cell for o, cell in pairs if o == out}


@pytest.mark.parametrize(("op", "rank"), list(product(OPS[:2], (1, 2, 3))))
def test_the_twin_is_the_transpose_and_comes_back(op, rank):
    for layer, numbers in drawn(op, rank):
        plan = replace(numbers.plan, padding_mode="zeros", has_bias=False)
        other = planned(**explicit_fields(twin(plan)))
        dx, _ = reference.gradients(layer | {"padding_mode": "zeros"}, numbers.dy)
        assert_array_equal(Tensors(other, numbers.dy, numbers.w).y, dx, strict=True)
        assert twin(other) == plan


@every_kind
def test_explicit_fields_mean_the_same_layer(op, rank):
    for _, numbers in drawn(op, rank):
        assert planned(**explicit_fields(numbers.plan)) == replace(numbers.plan, has_bias=False)
