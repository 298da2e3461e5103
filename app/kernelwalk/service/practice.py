"""The practice pages. A box's checked answer is `a3`, and what was typed since is `draft_a3`."""

import secrets
from typing import Any, NamedTuple, Self, get_args

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.learn.practice.marking import Verdict, mark
from kernelwalk.learn.practice.question import Difficulty, Question
from kernelwalk.learn.practice.reading import LONGEST
from kernelwalk.learn.practice.sets import LONGEST_SEED, TOPICS, SetSpec, questions_of
from kernelwalk.service import updates
from kernelwalk.service.links import Fields, query_of
from kernelwalk.service.messages import Cost, Reply
from kernelwalk.service.page import Page
from kernelwalk.templating import render


class AnswerBox(NamedTuple):
    name: str
    label: str
    text: str


class Item(NamedTuple):
    number: int
    question: Question
    boxes: list[AnswerBox]
    verdict: Verdict
    wants_solution: bool


def _box_names(number: int, question: Question) -> list[str]:
    count = len(question.boxes)
    return [f"a{number}_{n + 1}" for n in range(count)] if count > 1 else [f"a{number}"]


class Practice(Page):
    name, path, template = "practice", "practice", "practice/page.html"

    def __init__(self, fields: Fields) -> None:
        super().__init__({name: text for name, text in fields.items() if name in SetSpec.known})
        self.set, self.items = SetSpec(), []
        try:
            self.set = SetSpec.parse(self.fields)
        except InputError as error:
            self.error = error
            return
        self.fields = self.set.fields
        for number, question in enumerate(questions_of(self.set), 1):
            self.items.append(self._item(number, question, fields))

    def _item(self, number: int, question: Question, sent: Fields) -> Item:
        boxes, edited = [], False
        for name, label in zip(_box_names(number, question), question.boxes, strict=True):
            # One character past the longest is enough for the answer to be refused.
            checked = sent.get(name, "")[: LONGEST + 1]
            text = sent.get(f"draft_{name}", checked)[: LONGEST + 1]
            if checked:
                self.fields[name] = checked
            if text != checked:
                self.fields[f"draft_{name}"], edited = text, True
            boxes.append(AnswerBox(name, label, text))
        wants_solution, seen = bool(sent.get(f"show{number}")), bool(sent.get(f"seen{number}"))
        # A verdict belongs to the text that was checked, and goes when that text does.
        answer = ["" if edited else box.text for box in boxes]
        verdict = mark(question, answer, seen)
        if wants_solution and not verdict.figure:
            verdict = mark(question, answer, seen=True)
        flags = {f"show{number}": wants_solution, f"seen{number}": verdict.reveals}
        self.fields |= {name: "1" for name, is_set in flags.items() if is_set}
        return Item(number, question, boxes, verdict, wants_solution)

    @classmethod
    def changed(cls, fields: Fields, change: Fields) -> Self:
        """`check` is a question's number, or `all`. `restart` drops every answer."""
        before = cls(fields)
        if "restart" in change:
            return cls(before.set.fields)
        checked = [
            item for item in before.items if change.get("check") in (str(item.number), "all")
        ]
        answers = {box.name: box.text for item in checked for box in item.boxes}
        page = cls(before.fields | answers | change)
        if checked and not "".join(answers.values()).strip() and change.keys() == {"check"}:
            page.refusal = "Type an answer first."
        return page

    @classmethod
    def cost(cls, fields: Fields, change: Fields) -> Cost:
        """A small set takes a few milliseconds, and a whole class may open it at once."""
        return "light" if len(fields.get("count", "")) < 2 else "large"

    @property
    def status(self) -> int:
        return 422 if self.error else 200

    def regions(self) -> dict[str, str]:
        context = {"base": self.base, "query_of": query_of, "longest_answer": LONGEST}
        regions = {
            f"q{item.number}": render("practice/question.html", item=item, **context)
            for item in self.items
        }
        checked = {name: text for name, text in self.fields.items() if "draft" not in name}
        return regions | {
            "score": render("practice/score.html", items=self.items, link=query_of(checked))
        }

    def context(self) -> dict[str, Any]:
        return {
            "set_query": query_of(self.set.fields),
            "topics": TOPICS,
            "difficulties": get_args(Difficulty),
            "most": limits.QUESTIONS.most,
            "longest_seed": LONGEST_SEED,
        }


class EmbeddedPractice(Practice):
    name, path, template = "embedded-practice", "practice/embed", "practice/embed.html"
    embeddable = True


class AnswerKey(Practice):
    path, template = "practice/key", "practice/key.html"


PAGES = (Practice, EmbeddedPractice, AnswerKey)


def whole(request: updates.PageRequest) -> Reply:
    """Chance enters only by a redirect, so that every page is a function of its address."""
    fields = request.sent
    if fields.get("set") == "new":
        fields["seed"] = str(100_000 + secrets.randbelow(900_000))
    if fields.get("set") and not (page := Practice(fields)).error:
        return Reply(b"", status=303, headers={"location": f"?{query_of(page.set.fields)}"})
    return updates.whole(request)
