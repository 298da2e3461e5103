from urllib.parse import parse_qsl

import pytest

from kernelwalk.web.explorer.examples import EXAMPLES
from kernelwalk.web.explorer.state import changed


def after(query, *changes):
    fields = dict(parse_qsl(query))
    for change in changes:
        state = changed(fields, dict(parse_qsl(change, keep_blank_values=True)))
        fields = state.fields
    return state


@pytest.mark.parametrize(
    "query", [query for group in EXAMPLES.values() for query in group.values()]
)
def test_every_example_draws_as_written(client, query):
    assert client.get(f"/api/v1/figure.svg?{query}&step=0").status_code == 200


def test_a_change_of_op_drops_the_idle_fields():
    state = after(
        "op=conv_transpose&input=4x4&kernel=2&output_padding=1&w=ones&view=stamp", "op=max_pool"
    )
    assert state.fields == {"op": "max_pool", "input": "4x4", "kernel": "2", "view": "flat"}


def test_the_twin_gets_back_and_keeps_the_kernel():
    start = "input=6x5&w=1,2,3;4,5,6;7,8,9&stride=2&padding=1"
    there, back = after(start, "twin=1"), after(start, "twin=1", "twin=1")
    assert (there.plan.input, there.plan.output, there.fields["output_padding"]) == (
        (3, 3),
        (6, 5),
        "1x0",
    )
    assert (back.plan.op, back.plan.input, back.fields["w"]) == (
        "conv",
        (6, 5),
        "1,2,3;4,5,6;7,8,9",
    )


def test_own_numbers_are_set_aside_and_never_lost():
    moved = after("x=1,2;3,4&kernel=1", "input=3x3")
    assert (moved.plan.input, list(moved.set_aside), moved.fields["x"]) == (
        (3, 3),
        ["x"],
        "1,2;3,4",
    )
    back = after("x=1,2;3,4&kernel=1", "input=3x3", "input=2x2")
    assert back.spec.x.tolist() == [[1, 2], [3, 4]]


def test_pasted_numbers_bring_their_size():
    state = after("input=6x6&kernel=3", "w=1 2%0A3 4", "x=1 2 3%0A4 5 6")
    assert (state.plan.input, state.plan.kernel, state.set_aside) == ((2, 3), (2, 2), {})


def test_editing_one_cell_keeps_the_others():
    assert after("input=2x2&kernel=1&x=count", "cell=x:2:-0,5").fields["x"] == "1,2;-0.5,4"


@pytest.mark.parametrize(("typed", "why"), [("five", "“five”"), ("1,000", "1.000 or 1000")])
def test_a_cell_that_cannot_be_read_leaves_the_layer_as_it_was(typed, why):
    state = after("input=2x2&kernel=1&x=count", f"cell=x:2:{typed}")
    assert (state.fields["x"], state.plan.output) == ("count", (2, 2))
    assert why in state.refusal


def test_an_own_kernel_waits_while_the_layer_is_a_pool():
    pool = after("input=5x5&w=1,0;0,-1", "op=max_pool")
    assert (pool.plan.kernel, list(pool.set_aside)) == ((2, 2), ["w"])
    back = after("input=5x5&w=1,0;0,-1", "op=max_pool", "op=conv")
    assert back.spec.w.tolist() == [[1, 0], [0, -1]]


@pytest.mark.parametrize(("rank", "size"), [(1, (5,)), (2, (7, 5)), (3, (3, 7, 5))])
def test_a_change_of_rank_keeps_the_last_axes(rank, size):
    state = after("input=7x5&kernel=3x2&padding=0:1x1", f"rank={rank}")
    assert (state.plan.input, state.plan.kernel[-1], state.plan.axes[-1].before) == (size, 2, 1)
