"""Typed answers, and each slip as worked out on paper."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelwalk.core.plan import Axis, Plan
from kernelwalk.learn.practice.counts import CostQuestion, ParametersQuestion
from kernelwalk.learn.practice.field import FieldQuestion, Stage
from kernelwalk.learn.practice.layers import direct_axis
from kernelwalk.learn.practice.marking import mark
from kernelwalk.learn.practice.matrix import MatrixQuestion
from kernelwalk.learn.practice.network import NetworkQuestion
from kernelwalk.learn.practice.output_padding import OutputPaddingQuestion
from kernelwalk.learn.practice.padding import PaddingQuestion
from kernelwalk.learn.practice.size import SizeQuestion
from kernelwalk.learn.practice.transposed import TransposedQuestion
from kernelwalk.learn.practice.value import ValueQuestion
from kernelwalk.learn.practice.volume import VolumeQuestion, square_layer


def conv(*axes, **fields):
    return Plan("conv", axes, **fields)


SQUARE = SizeQuestion(conv(*[direct_axis(5, 3)] * 2))
SIZE = SizeQuestion(conv(direct_axis(16, 3, 2, 3, 3), direct_axis(11, 3, 2, 3, 3)))
EVEN = PaddingQuestion(conv(Axis(15, 15, 4, 1, 3, 4, 5)))
ODD = PaddingQuestion(conv(Axis(9, 9, 3, 1, 1, 1, 1), Axis(9, 9, 5, 1, 1, 2, 2)))
# The window of y₂₃ lies on 6 8 / 16 18 in the first channel, and on ones in the second.
VALUE = ValueQuestion(
    conv(*[direct_axis(7, 2, 2, 1, 2)] * 2, in_channels=2, has_bias=True),
    (1, 2),
    (tuple(5 * row + col - 2 for row in range(7) for col in range(7)), (1,) * 49),
    ((1, -2, 3, -5), (1, 1, 1, 4)),
    2,
)
ROW = MatrixQuestion(conv(*[direct_axis(4, 2, 2)] * 2), (1, 0))
PADDED_ROW = MatrixQuestion(conv(*[direct_axis(3, 2, 1, 1, 2)] * 2), (1, 1))
UP = TransposedQuestion(
    Plan("conv_transpose", (Axis(4, 13, 3, 3, 2, 1, 1, 1), Axis(6, 19, 3, 3, 2, 1, 1, 1)))
)
FIELD = FieldQuestion((Stage(3, 2), Stage(2, 2, op="max_pool"), Stage(3, 1, 2)))
LENET = square_layer("conv", 32, 3, 6, (5, 1, 0))
GROUPED = square_layer("conv", 10, 8, 12, (3, 2, 1), groups=2)
VOLUME = VolumeQuestion(GROUPED)
COUNT = ParametersQuestion(replace(LENET, has_bias=True))
TABLE = NetworkQuestion((LENET, square_layer("max_pool", 28, 6, 0, (3, 2, 0))), flattens=True)
WORKED = {
    VOLUME: "5x5x12: kept_channels 5x5x8, one_map 5x5x1, multiplied_channels 5x5x96, "
    "per_group 5x5x6, plus_one 4x4x12, rounded_up 6x6x12, no_stride 10x10x12",
    COUNT: "456: no_bias 450, one_bias 451, bias_per_slice 468, no_channels 156, one_filter 76, "
    "one_side 96, unshared 357504",
    ParametersQuestion(
        LENET, separable=True
    ): "93: ordinary 450, depthwise_only 75, pointwise_only 18",
    CostQuestion(GROUPED): "10800: input_size 43200, one_position 432, one_row 2160, "
    "no_groups 21600, no_channels 2700, one_filter 900, doubled 21600",
    TABLE: "28x28x6|13x13x6|1014: plus_one 27x27x6|12x12x6|864, rounded_up 28x28x6|14x14x6|1176, "
    "kept_channels 28x28x3|13x13x3|507, pooled_channels 28x28x6|13x13x3|507, "
    "flat_map 28x28x6|13x13x6|169, plus_one 27x27x6|13x13x6|1014",
    OutputPaddingQuestion(conv(*[direct_axis(12, 5, 4, 1)] * 2)): "1: none 0, no_padding 3, "
    "one_side 0, most 3, quotient 2",
    SIZE: "8x6: plus_one 7x5, one_side 7x4, rounded_up 9x6, no_dilation 10x8, span_product 7x5, "
    "no_padding 5x3, no_stride 16x11, input_over_stride 8x5, swapped 6x8, area 48x48, "
    "unrounded 8.5x6",
    EVEN: "4:5: one_side 9, no_dilation 1:2, half_up 5, half_down 4, swapped 5:4, span_product 5:6",
    ODD: "1x2: one_side 2x4, half_up 2x3, unrounded 1.5x2.5, swapped 2x1",
    VALUE: "-43: flipped -11, no_stride -22, no_padding -61, no_dilation -26, transposed -83, "
    "swapped -67, from_zero 106, no_bias -45, one_channel -50, bias_twice -41, signs 169, "
    "no_weights 54",
    ROW: "0000000012003400: unbroken 000000001234, flipped 0000000043002100, "
    "no_stride 000012003400, transposed 0000000013002400, swapped 00120034, "
    "row_as_shift 00120034, by_columns 00130024",
    PADDED_ROW: "102000304: no_padding 00001, no_dilation 12034, from_zero 00001",
    UP: "13x19: added_padding 17x23, one_side 14x20, no_output_padding 12x18, no_dilation 11x17, "
    "output_padding_twice 14x20, minus_one 16x22, times_stride 12x18, no_stride 7x9, "
    "no_padding 15x21, direct 1x2, swapped 19x13",
    FIELD: "21: no_stride 8, own_stride 25, last_stride 13, reversed 10, no_dilation 13, "
    "no_pools 11, summed 10, multiplied 30, plus_one 20, last_layer 5, area 441",
}


def boxes(question, text):
    """A row of C is written here as one digit per column."""
    if question.topic == "matrix":
        return list(text.ljust(len(question.boxes)))
    return text.split("|")


@pytest.mark.parametrize("question", WORKED, ids=lambda question: question.topic)
def test_each_slip_is_named(question):
    right, slips = WORKED[question].split(": ")
    assert mark(question, boxes(question, right)).state == "right"
    for name, text in map(str.split, slips.split(", ")):
        found = question.diagnose(question.read(boxes(question, text)))
        assert name in [slip.name for slip in found], [(s.name, s.answer) for s in question.slips]


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        (
            SQUARE,
            "3x3|3 × 3|(3, 3)|3|[3,3]|3 by 3|3*3|3 3|３Ｘ３|o = 3| 3. |3.0|$3\\times3$|3 cells",
        ),
        (VALUE, "-43|−43|– 43|y₂₃ = −43|(-43)|-43.0"),
        (EVEN, "4,5|4:5|(4, 5)|4 and 5|4 before, 5 after|after 5, before 4|before=4 after=5"),
        (EVEN, "left=4, right=5|right=5, left=4|5 on the right, 4 on the left|p₂ = 5, p₁ = 4"),
        (ODD, "1x2|p = (1, 2)|h=1, w=2|w=2, h=1|p_w=2, p_h=1|2 across, 1 down"),
        (SIZE, "w=6, h=8|W: 6 H: 8|width 6, height 8|6 wide, 8 high|6 columns by 8 rows|8h x 6w"),
        (SIZE, "w_out = 6; h_out = 8|o_w=6 o_h=8|W′=6, H′=8|output: 8x6|w=6,h=8|w=6 x h=8"),
        (VOLUME, "5x5x12|(5, 5, 12)|12x5x5|c=12, h=5, w=5|5 × 5, 12 channels|5x5 and 12 maps"),
        (CostQuestion(LENET), "352800|352,800|352 800|352.800|352'800|352,800 multiply-adds"),
        (FIELD, "21|21x21|21 cells wide"),
    ],
)
def test_answers_are_read_as_people_type_them(question, texts):
    for text in texts.split("|"):
        assert mark(question, [text]).state == "right", text


@pytest.mark.parametrize(("question", "text"), [(SIZE, "w=8, h=6"), (EVEN, "right=4, left=5")])
def test_labels_count_for_more_than_the_order(question, text):
    assert [slip.name for slip in mark(question, [text]).slips] == ["swapped"]


def test_an_answer_copied_from_the_solution_does_not_score():
    wrong, shown = mark(SQUARE, ["2"]), mark(SQUARE, [""], seen=True)
    assert (wrong.reveals, shown.reveals, mark(SQUARE, ["3"]).reveals) == (True, True, False)
    assert mark(SQUARE, ["3"], seen=True).state == "aided"


def test_weights_are_read_as_people_type_them():
    row = ["0", "", " ", "-", "0.0", "", "", "", "w1", "W₂", "", "", "w_{3}", "4", "", ""]
    assert mark(ROW, row).state == "right"
    assert mark(ROW, ["[0 0 0 0 0 0 0 0 w1, w2, 0, 0, w 3, w4]"] + [""] * 15).state == "right"
    assert "w₁ to w₄" in mark(ROW, ["w5"] + [""] * 15).message


@pytest.mark.parametrize(
    ("question", "text"),
    [
        *[(SQUARE, text) for text in ("three", "3x3x3", "5-3+1", "1/0", "9" * 500, "?", "nan")],
        *[(SQUARE, text) for text in ("1 +1", "3 +3", "5 -2", "1 + 1", "3 3 w h")],
        *[(SIZE, text) for text in ("8", "h=8, h=6", "x=6, y=8", "w=6, 8", "6 wide 8")],
        (ODD, "h=1"),
        (VALUE, "4 3"),
        (VOLUME, "5x5"),
        (COUNT, "6*76"),
        (EVEN, "same"),
        (EVEN, "4 before"),
    ],
)
def test_an_unreadable_answer_is_not_wrong_and_gives_nothing_away(question, text):
    verdict = mark(question, [text])
    assert (verdict.state, verdict.figure) == ("unreadable", None)
    assert text[:10] in verdict.message


def test_a_wrong_answer_without_a_known_slip_still_gets_a_lead():
    assert "height is right" in mark(SIZE, ["8x2"]).message
    assert "output of 13 × 11" in mark(ODD, ["3"]).message
    assert "1 column: x₁₁" in mark(ROW, list("1000000012003400")).message


def test_a_table_says_which_row_to_look_at():
    assert mark(TABLE, ["28x28x6", "", "1"]).message == "Layer 2 has no answer yet."
    verdict = mark(TABLE, ["28x28x6", "9x9x6", "486"])
    assert "layer 2" in verdict.message
    assert verdict.figure.fields["op"] == "max_pool"


def test_the_figure_suits_the_slip():
    assert mark(SIZE, ["7x5"]).figure.fields["step"] == "0"
    assert mark(SIZE, ["9x6"]).figure.fields["step"] == "7"
    assert mark(SIZE, ["8x2"]).figure.fields["input"] == "11"
    assert mark(EVEN, ["1,2"]).figure.fields["padding"] == "1:2"


@settings(max_examples=150, deadline=None)
@given(st.text(max_size=8) | st.text("0123456789x-./, w", max_size=12))
def test_any_text_gets_a_verdict(text):
    for question in WORKED:
        verdict = mark(question, [text] * len(question.boxes))
        assert (verdict.figure is not None) == (verdict.state in ("right", "wrong"))
