"""Generated questions against the core and against plain loops."""

import hashlib
import re
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from kernelwalk import Layer
from kernelwalk.core import limits
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.learn.practice.marking import mark
from kernelwalk.learn.practice.sets import TOPICS, SetSpec, questions_of

DIFFICULTIES = ("easy", "medium", "hard")
KINDS = list(product(TOPICS, DIFFICULTIES))
EVERY_TOPIC = {"topics": ",".join(TOPICS), "count": len(TOPICS)}
seeds = st.text("abcxyz0123456789-é好", min_size=1, max_size=12)


def drawn(**fields):
    return questions_of(SetSpec.parse(fields))


def typed(question, answer):
    text = question.written(answer)
    return {"single": [text], "row": text.split(), "table": text.split("→")}[question.layout]


def stated_layer(question):
    """The layer as a student reads it off the page."""
    facts = {f.name: [int(n.replace("−", "-")) for n in f.value.split("×")] for f in question.facts}
    arrays = {"Input": [], "Kernel": []}
    for table in question.tables:
        name = table.name.partition(",")[0]
        facts[name.lower()] = [len(table.rows), len(table.rows[0])][-question.plan.rank :]
        arrays[name].append(table.rows)
    facts.setdefault("kernel", facts.get("window"))
    rank = len(facts["input"])
    layer = {"op": question.plan.op, "input": facts["input"]}
    for name, default in {"kernel": 0, "stride": 1, "dilation": 1, "padding": 0}.items():
        layer[name] = (facts.get(name, [default]) * rank)[:rank]
    if "output padding" in facts:
        layer["output_padding"] = facts["output padding"] * rank
    if question.topic == "value":
        x, w = (np.char.replace(arrays[name], "−", "-").astype(int) for name in arrays)
        layer |= {"x": x, "w": w[None], "bias": facts.get("bias", [0])}
        layer |= {"in_channels": len(x), "out_channels": 1, "groups": 1}
    return layer


def check_size(question):
    layer = stated_layer(question)
    assert question.answer == Layer(**layer).output == reference.output(layer)


def check_padding(question):
    layer = stated_layer(question) | {"padding": "same"}
    sides = [question.answer] if question.uneven else [(p, p) for p in question.answer]
    assert sides == list(Layer(**layer).padding)
    assert sides == [reference.padding(layer, axis) for axis in range(len(sides))]
    assert list(reference.output(layer | {"padding": sides})) == layer["input"]


def check_value(question):
    layer, at = stated_layer(question), (0, *question.position)
    assert question.answer == (Layer(**layer).y[at],) == (reference.values(layer)[at],)
    assert question.working()[-1].terms[-1][0] == question.written(question.answer)


def check_matrix(question):
    layer = stated_layer(question)
    w = np.arange(1, prod(layer["kernel"]) + 1).reshape(layer["kernel"])
    row = np.zeros(layer["input"])
    for output, cell, tap in reference.links(layer):
        if output == question.position:
            row[cell] = w[tap]
    assert list(question.answer) == row.ravel().tolist()
    assert list(question.answer) == Layer(**layer, w=w).matrix()[question.index].tolist()


def check_field(question):
    cells = {0}
    for kernel, stride, dilation, _ in reversed(question.stages):
        cells = {cell * stride + tap * dilation for cell in cells for tap in range(kernel)}
    assert question.answer == (max(cells) + 1,) * 2
    assert question.working()[-1].terms[-1][0] == question.written(question.answer)


def check_output_padding(question):
    layer = stated_layer(question)
    back = layer | {"op": "conv_transpose", "input": reference.output(layer)}
    assert list(reference.output(back | {"output_padding": question.answer})) == layer["input"]


def stated_volume(question):
    """The layer with channels as a student reads it, with all its weights set to one."""
    facts = {fact.name: fact.value.split(" × ") for fact in question.facts}
    *size, ins = map(int, facts["input"])
    layer = {"op": question.plan.op, "input": size, "in_channels": ins, "dilation": [1, 1]}
    layer["kernel"] = [int(n) for n in facts.get("kernel", facts.get("window"))]
    layer |= {name: [int(facts[name][0])] * 2 for name in ("stride", "padding")}
    filters, groups = (
        int(facts.get(name, [n])[0]) for name, n in (("filters", ins), ("groups", 1))
    )
    if "separable" in question.prompt:
        arrays = [np.ones((ins, 1, *layer["kernel"])), np.ones((filters, ins, 1, 1))]
    else:
        arrays = [np.ones((filters, ins // groups, *layer["kernel"]))]
    return layer, arrays, filters if facts.get("bias") == ["yes"] else 0


def check_volume(question):
    layer, (w,), _ = stated_volume(question)
    assert question.answer == (*reference.output(layer), len(w))


def check_parameters(question):
    _, arrays, biases = stated_volume(question)
    assert question.answer == (sum(w.size for w in arrays) + biases,)


def check_cost(question):
    layer, arrays, _ = stated_volume(question)
    products = [one.size for w in arrays for one in w for _ in np.ndindex(reference.output(layer))]
    assert question.answer == (sum(products),)
    assert question.working()[-1].terms[-1][0] == question.written(question.answer)


def check_network(question):
    size, _, channels = map(int, question.facts[0].value.split("×"))
    shapes = []
    for label in question.boxes:
        numbers = [int(n) for n in re.findall(r"\d+", label)]
        if "flatten" in label:
            shapes.append(size * size * channels)
            continue
        if "pool" in label:
            (_, kernel, _, stride), padding = numbers, 0
        else:
            _, kernel, _, channels, stride, padding = numbers
        size = len(range(0, size + 2 * padding - kernel + 1, stride))
        shapes += [size, size, channels]
    assert list(question.answer) == shapes


CHECKS = {
    "stride": check_size,
    "pool": check_size,
    "output_padding": check_output_padding,
    "volume": check_volume,
    "parameters": check_parameters,
    "cost": check_cost,
    "network": check_network,
    "size": check_size,
    "padding": check_padding,
    "value": check_value,
    "matrix": check_matrix,
    "transposed": check_size,
    "field": check_field,
}


@settings(max_examples=60, deadline=None)
@given(seeds, st.sampled_from(DIFFICULTIES))
def test_answers_are_those_of_the_core_and_of_the_reference(seed, difficulty):
    for question in drawn(seed=seed, difficulty=difficulty, **EVERY_TOPIC):
        CHECKS[question.topic](question)


@settings(max_examples=40, deadline=None)
@given(seeds, st.sampled_from(DIFFICULTIES))
def test_a_right_answer_is_never_diagnosed_and_a_slip_always_is(seed, difficulty):
    for question in drawn(seed=seed, difficulty=difficulty, **EVERY_TOPIC):
        verdict = mark(question, typed(question, question.answer))
        assert (verdict.state, list(verdict.slips)) == ("right", [])
        assert question.diagnose(question.answer) == []
        for slip in question.possible_slips():
            if slip.answer == question.answer:
                assert slip.name not in question.telling
                continue
            assert slip in question.diagnose(slip.answer)
            verdict = mark(question, typed(question, slip.answer))
            assert verdict.state == "wrong"
            assert {found.answer for found in verdict.slips} == {slip.answer}


@pytest.mark.parametrize(("topic", "difficulty"), KINDS)
def test_the_largest_set_has_no_question_twice(topic, difficulty):
    questions = drawn(topics=topic, difficulty=difficulty, count=limits.QUESTIONS.most)
    displays = {repr((q.prompt, q.facts, q.tables, q.boxes)) for q in questions}
    assert len(displays) == limits.QUESTIONS.most


@pytest.mark.parametrize(("topic", "difficulty"), KINDS)
def test_every_figure_draws_at_its_step(topic, difficulty):
    figures = set()
    for question in drawn(topics=topic, difficulty=difficulty, count=4):
        for answer in (question.answer, *(slip.answer for slip in question.slips)):
            figures.add(tuple(mark(question, typed(question, answer)).figure.fields.items()))
    for fields in map(dict, figures):
        assert int(fields.get("step", 0)) < scene_of(parse_figure(fields)).steps


def test_more_questions_or_other_topics_leave_a_topics_questions_alone():
    assert drawn(seed="a", count=12)[:6] == drawn(seed="a")
    assert drawn(seed="a", count=12)[2::6] == drawn(seed="a", topics="value", count=2)
    assert drawn(seed=" A ", topics="field, size") == drawn(seed="a", topics="size,field")
    assert drawn(seed="a") != drawn(seed="b")


# People have stored links to sets. If one of these two fails, mend the generator, not the test.
def test_the_default_set_never_changes():
    assert [question.written(question.answer) for question in drawn()] == [
        "2 × 2",
        "4",
        "10",
        "0 0 w₁ w₂ 0 0 w₃ w₄ 0 0 w₅ w₆",
        "8 × 8",
        "12",
    ]


@pytest.mark.parametrize(
    ("topic", "digest"),
    [
        ("size", "f84017a9cb40"),
        ("padding", "41445cbf34d9"),
        ("value", "4f56fb3a752f"),
        ("matrix", "9569eb193266"),
        ("transposed", "3e384bac9a0c"),
        ("field", "1a03d4e81384"),
        ("stride", "3cd1b9d556b9"),
        ("pool", "fb17d6a1ecc5"),
        ("output_padding", "ef7a1e7ef8a4"),
        ("volume", "d0f81b25d890"),
        ("parameters", "a7bbc4148500"),
        ("cost", "12c52139fac4"),
        ("network", "662ebb99eab8"),
    ],
)
def test_stored_links_keep_their_questions(topic, digest):
    assert digest_of(topic) == digest


def axes_of(question):
    plans = question.layers if question.topic == "network" else [question.plan]
    return [axis for plan in plans for axis in plan.axes]


def digest_of(topic):
    """Of the numbers alone, so that wording is free to change."""
    numbers = [
        [[list(part) for part in (q.stages if topic == "field" else (*axes_of(q), q.answer))]]
        + [getattr(q, name, None) for name in ("position", "x", "w", "bias")]
        for seed, difficulty in product(("week-3", "好"), DIFFICULTIES)
        for q in drawn(seed=seed, topics=topic, difficulty=difficulty, count=30)
    ]
    return hashlib.sha256(repr(numbers).encode()).hexdigest()[:12]
