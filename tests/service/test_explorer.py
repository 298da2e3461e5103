import io
import json
from base64 import b64encode
from urllib.parse import parse_qsl

import numpy as np
import pytest

from kernelwalk.service.explorer.examples import EXAMPLES
from kernelwalk.service.explorer.page import Explorer


def after(query, *changes):
    fields = dict(parse_qsl(query))
    for change in changes:
        state = Explorer.changed(fields, dict(parse_qsl(change, keep_blank_values=True)))
        fields = state.fields
    return state


@pytest.mark.parametrize(
    "query", [query for group in EXAMPLES.values() for query in group.values()]
)
def test_every_example_draws_as_written(client, query):
    assert client.get(f"/api/v1/figure.svg?{query}&step=0").status_code == 200


@pytest.mark.parametrize(
    "start",
    [
        "input=4x4&kernel=3&padding=1&padding_mode=reflect&view=flat",
        "input=7x7&kernel=3&stride=2&padding=same&framework=keras",
        "input=6x6&kernel=4&padding=same&framework=pytorch&in_channels=2&out_channels=4&groups=2",
        "op=conv_transpose&input=4x4&kernel=3&stride=2&output_size=10&bias=true",
        "input=3x3&x=1,2,3;4,5,6;7,8,9&kernel=2&padding=full",
    ],
)
@pytest.mark.parametrize("trip", ["twin", "max_pool", "adaptive_avg_pool"])
def test_a_trip_through_another_layer_loses_nothing(start, trip):
    fields = dict(parse_qsl(start))
    there_and_back = (
        ["twin=1"] * 2 if trip == "twin" else [f"op={trip}", f"op={fields.get('op', '')}"]
    )
    assert after(start, there_and_back[0]).plan is not None or trip != "twin"
    assert after(start, *there_and_back).fields == fields


def test_what_a_layer_does_not_use_is_named():
    page = after("input=4x4&kernel=3&padding=1&padding_mode=reflect", "twin=1")
    assert "kept for later: padding mode reflect" in page.regions()["kind"]


def test_numbers_pasted_during_another_fault_are_drawn_once_it_is_mended():
    rows = "%0A".join(["1 2 3 4 5"] * 5)
    page = after("input=6x6&kernel=3", "w=1 2%0A3", f"x={rows}", "w=1 0%0A0 1")
    assert (page.plan.input, page.plan.output, page.set_aside) == ((5, 5), (4, 4), {})


def test_a_change_of_rank_during_a_fault_keeps_the_input():
    assert after("input=9x4&kernel=7", "rank=3").fields["input"] == "3x9x4"


@pytest.mark.parametrize(
    "start", ["input=28x20&kernel=3x5", "input=3x3&kernel=2&x=1,2,3;4,5,6;7,8,9"]
)
@pytest.mark.parametrize("ranks", ["12", "32", "132"])
def test_a_trip_through_other_ranks_loses_nothing(start, ranks):
    assert after(start, *(f"rank={rank}" for rank in ranks)).fields == dict(parse_qsl(start))


def test_one_cell_of_a_large_input_can_be_edited():
    page = after("input=512x512&kernel=3&x=count", "cell=x:5:-7.5")
    assert page.spec.x[0, 4:7].tolist() == [5, -7.5, 7]


def test_a_picture_comes_back_at_its_own_stop_of_the_slider():
    picture = json.dumps([[[row + col for col in range(100)] for row in range(60)]])
    page = after("input=6x6&kernel=3", f"picture={picture}")
    nudged = Explorer(page.fields | {"input": "96x96"})
    assert "|60x100|" in nudged.regions()["size-input"]
    assert Explorer.changed(nudged.fields, {"restore": "x"}).fields == page.fields


@pytest.mark.parametrize(
    ("typed", "channels"), [("32x32x3", 3), ("3x32x32", 3), ("32 x 32 x 64", 64)]
)
def test_with_two_axes_chosen_three_sizes_hold_the_channels(typed, channels):
    page = after("input=6x6&kernel=3", f"input={typed}")
    assert (page.plan.input, page.plan.in_channels) == ((32, 32), channels)
    assert f"was read as 32 × 32 with {channels} channels" in page.regions()["notices"]
    volume = Explorer.changed(page.fields, {"reading": "other"})
    assert (volume.plan.rank, volume.plan.in_channels) == (3, 1)
    assert "<p" not in volume.regions()["notices"]


def test_a_stored_volume_stays_one_and_offers_the_picture():
    page = Explorer({"input": "32x32x3", "kernel": "3"})
    assert page.plan.input == (32, 32, 3)
    assert "I meant a 32 × 32 picture with 3 channels" in page.regions()["notices"]
    assert Explorer.changed(page.fields, {"reading": "other"}).plan.x_shape == (3, 32, 32)


def test_a_column_of_decimal_commas_offers_both_readings():
    page = after("input=6&kernel=2", "x=0,5%0A1,5%0A2,5")
    assert "I meant" in page.regions()["notices"]
    assert Explorer.changed(page.fields, {"reading": "other"}).spec.x.ravel().tolist() == [
        0.5,
        1.5,
        2.5,
    ]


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


@pytest.mark.parametrize(("typed", "why"), [("five", "“five”"), ("1,000", "decimals or thousands")])
def test_a_cell_that_cannot_be_read_leaves_the_layer_as_it_was(typed, why):
    state = after("input=2x2&kernel=1&x=count", f"cell=x:2:{typed}")
    assert (state.fields["x"], state.plan.output) == ("count", (2, 2))
    assert why in state.refusal


def test_an_own_kernel_waits_while_the_layer_is_a_pool():
    pool = after("input=5x5&w=1,0;0,-1", "op=max_pool")
    assert (pool.plan.kernel, "w" in pool.drawn) == ((2, 2), False)
    back = after("input=5x5&w=1,0;0,-1", "op=max_pool", "op=conv")
    assert back.spec.w.tolist() == [[1, 0], [0, -1]]


@pytest.mark.parametrize(("rank", "size"), [(1, (5,)), (2, (7, 5)), (3, (3, 7, 5))])
def test_a_change_of_rank_keeps_the_last_axes(rank, size):
    state = after("input=7x5&kernel=3x2&padding=0:1x1", f"rank={rank}")
    assert (state.plan.input, state.plan.kernel[-1], state.plan.axes[-1].before) == (size, 2, 1)


def saved(save, array):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "shape"),
    [
        ("excel.txt", "1,5\t2\t3\r\n4\t5\t6\r\n".encode("utf-16"), (2, 3)),
        ("a.npy", saved(np.save, np.eye(4)), (4, 4)),
        ("large.txt", saved(np.savetxt, np.eye(224)), (224, 224)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_numbers_becomes_the_input(name, data, shape):
    change = {"file": b64encode(data).decode(), "file_name": name}
    page = Explorer.changed({"input": "9x9", "kernel": "2"}, change)
    assert (page.plan.input, page.spec.x.shape) == (shape, shape)


def test_the_opening_values_stay_for_its_sizes_and_go_for_another_kind_of_layer():
    assert after("", "kernel=2").fields["w"] == "sobel"
    assert not after("", "input=32x32x3").fields.keys() & {"x", "w", "shading"}
