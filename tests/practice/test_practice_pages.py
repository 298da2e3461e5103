"""The pages, over HTTP and in a browser."""

import re
from urllib.parse import urlencode

import pypdfium2
import pytest
from playwright.sync_api import expect

from kernelwalk.learn.practice.sets import SetSpec, questions_of
from serving import hosting

SPEC = SetSpec.parse({"seed": "week-3", "difficulty": "hard"})
QUERY = urlencode(SPEC.fields, safe=",")
QUESTIONS = questions_of(SPEC)
RIGHT = [question.written(question.answer) for question in QUESTIONS]
WRONG = [question.written(question.slips[0].answer) for question in QUESTIONS]
ROUTES = ("/practice", "/practice/embed", "/practice/key")


def answered(texts):
    names = ["a1", "a2", "a3", "a4_1", "a5", "a6"]
    return f"{QUERY}&{urlencode(dict(zip(names, texts, strict=True)))}"


def test_a_bare_page_gives_nothing_away_and_offers_a_new_set(client):
    page = client.get("/practice").text
    assert page.count('class="card question"') == 6
    assert "<kernelwalk-figure" not in page
    assert "Worked solution" not in page
    offers = [client.get("/practice?set=new&topics=field&topics=size") for _ in range(4)]
    assert {(r.status_code, r.headers["cache-control"]) for r in offers} == {(303, "no-store")}
    assert len({r.headers["location"] for r in offers}) > 1
    assert re.match(r"\?seed=\d+&topics=size,field&", offers[0].headers["location"])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("count=31", "past the limit of 30"),
        ("count=0", "1 to 30"),
        ("count=" + "9" * 5000, "1 to 30"),
        ("topics=size,pools", "no topic “pools”"),
        ("topics=,", "no topic"),
        ("difficulty=brutal", "difficulty is “brutal”"),
        ("seed=" + "s" * 41, "up to 40"),
        ("seed=%00", "printable"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_link_gets_a_message(client, query, message):
    for route in ROUTES:
        response = client.get(f"{route}?{query}")
        assert response.status_code == 422
        assert message in response.text


def test_added_parameters_are_ignored_and_typed_text_stays_text(client):
    plain = client.get(f"/practice?{QUERY}").text
    assert client.get(f"/practice?{QUERY}&utm_source=mail&a99=1&a4=%ff").text == plain
    assert client.get(f"/practice?{QUERY.replace('&', '&amp;')}").text == plain
    markup = '"></textarea><marquee>'
    for route in ROUTES:
        response = client.get(route, params={"seed": markup, "a1": markup, "count": 30})
        assert response.status_code == 200
        assert "<marquee" not in response.text


def test_a_right_answers_solution_stays_folded_until_it_is_asked_for(client):
    right = f"/practice?{answered(RIGHT)}"
    assert "6 of 6 right" in client.get(right).text
    assert [client.get(right + show).text.count("<details open") for show in ("", "&show2=1")] == [
        0,
        1,
    ]


def test_only_the_embedded_form_can_be_framed(client):
    policies = [client.get(route).headers["content-security-policy"] for route in ROUTES]
    assert ["frame-ancestors 'none'" in policy for policy in policies] == [True, False, True]


def test_checking_keeps_the_focus_and_a_verdict_goes_with_its_answer(visit):
    page = visit(f"/practice?{QUERY}")
    box, status = page.locator("[name=a3]"), page.locator("#q3 > [role=status]")
    for text, words in (("?", "Not marked"), (RIGHT[2], "Right"), (WRONG[2], "Flipped the kernel")):
        box.fill(text)
        expect(status).to_be_empty()
        box.press("Enter")
        expect(status).to_contain_text(words)
        expect(box).to_be_focused()
    box.fill(RIGHT[2])
    box.press("Enter")
    expect(status).to_contain_text("does not count")
    page.click("#q6 >> text=Show solution")
    expect(page.locator("#q6 kernelwalk-figure .caption")).to_contain_text("sees")


def test_answers_survive_a_reload_the_key_and_back_and_stay_out_of_the_address(visit):
    page = visit(f"/practice?{QUERY}")
    page.fill("[name=a2]", RIGHT[1])
    page.fill("[name=a3]", RIGHT[2])
    page.click("text=Check all")
    expect(page.locator("#score b")).to_have_text("2 of 6 right")
    page.get_by_label("Question 3").click()
    page.fill("[name=a1]", "half typed")
    for leave in (page.reload, lambda: page.click("text=Answer key")):
        leave()
        assert page.url.endswith(QUERY)
    page.click("text=Back to the questions")
    for _ in range(2):
        expect(page.locator("[name=a1]")).to_have_value("half typed")
        expect(page.locator("#score b")).to_have_text("2 of 6 right")
        page.go_back()
        page.go_forward()
    handed_in = page.get_by_text("Link with my answers").evaluate("(link) => link.href")
    expect(visit(handed_in).locator("#score b")).to_have_text("2 of 6 right")
    own = page.url
    for other in (
        f"{own}&a1=1x1",
        own.replace("count=6", "count=2"),
        own.replace("count=6", "count=8"),
    ):
        page.goto(other)
        expect(page.locator("[name=a1]")).to_have_value("1x1" if "a1" in other else "half typed")
    expect(page.locator("#score b")).to_have_text("2 of 8 right")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Start again")
    expect(page.locator("[name=a1]")).to_have_value("")


def test_a_lost_connection_keeps_the_answer(visit):
    page = visit(f"/practice?{QUERY}", expect_errors=True)
    page.context.set_offline(True)
    page.fill("[name=a1]", RIGHT[0])
    page.click("#q1 >> text=Check")
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect(page.locator("#verdict1")).to_contain_text("Right")


def test_it_works_without_scripts(visit):
    page = visit(f"/practice?{QUERY}", java_script_enabled=False)
    page.fill("[name=a1]", WRONG[0])
    page.click("#q1 >> text=Check")
    expect(page.locator("#verdict1")).to_contain_text("Forgot the + 1")
    expect(page.locator("#q1 img")).to_be_visible()
    page.uncheck("[value=size][type=checkbox]")
    page.click("text=New set")
    expect(page.locator("#q1")).to_have_attribute("data-topic", "padding")
    assert "week-3" not in page.url


@pytest.mark.parametrize(
    ("route", "width", "scheme"),
    [
        ("/practice", 1366, "light"),
        ("/practice", 390, "dark"),
        ("/practice/embed", 390, "light"),
        ("/practice/key", 390, "dark"),
    ],
)
def test_pages_are_accessible_and_never_scroll_sideways(visit, axe, route, width, scheme):
    query = answered([WRONG[0], RIGHT[1], "?", WRONG[3], "", ""])
    page = visit(f"{route}?{query}&show6=1", width, color_scheme=scheme)
    for figure in page.locator("details[open] kernelwalk-figure").all():
        figure.scroll_into_view_if_needed()
        expect(figure.locator(".stage")).to_have_attribute("aria-label", re.compile("."))
    assert axe(page) == {}
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def printed(page):
    with pypdfium2.PdfDocument(page.pdf(format="A4")) as pdf:
        return [" ".join(sheet.get_textpage().get_text_range().split()) for sheet in pdf]


def test_a_set_prints_as_a_blank_worksheet_with_a_separate_key(visit):
    page = visit(f"/practice?{answered(['987 × 654', *WRONG[1:]])}")
    sheets = printed(page)
    assert len(sheets) <= 2
    assert all(question.title in " ".join(sheets) for question in QUESTIONS)
    assert not re.search("987|Not quite|Answer|Check|solution|Topics", " ".join(sheets))
    page.click("text=Answer key")
    key = "".join(printed(page)).replace(" ", "")
    for question, answer in zip(QUESTIONS, RIGHT, strict=True):
        assert (question.title + answer).replace(" ", "") in key


def test_the_snippet_works_on_another_site_and_grows_with_its_feedback(visit, tmp_path):
    snippet = visit(f"/practice?{answered(RIGHT)}").input_value("#snippet-iframe")
    assert "a1" not in snippet
    (tmp_path / "index.html").write_text(f'<link rel="icon" href="data:,">{snippet}')
    with hosting(tmp_path) as host:
        page = visit(host)
        taller = "least => document.querySelector('iframe').offsetHeight > least"
        page.wait_for_function(taller, arg=900)
        before = page.locator("iframe").bounding_box()["height"]
        frame = page.frame_locator("iframe")
        frame.locator("[name=a1]").fill(WRONG[0])
        frame.locator("[name=a1]").press("Enter")
        expect(frame.locator("#q1 kernelwalk-figure .play")).to_have_text("Play")
        page.wait_for_function(taller, arg=before + 200)
        expect(frame.locator(".masthead")).to_have_count(0)
