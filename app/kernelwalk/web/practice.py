"""The practice pages. The set and the answers are all in the URL."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, get_args

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.learn.practice.marking import Verdict, mark
from kernelwalk.learn.practice.question import Difficulty, Question
from kernelwalk.learn.practice.reading import LONGEST
from kernelwalk.learn.practice.sets import LONGEST_SEED, TOPICS, SetSpec, questions_of
from kernelwalk.web.rendering import page, query_of
from kernelwalk.web.requests import known_to, page_fields
from kernelwalk.web.workers import LARGE

# A small set takes a few milliseconds, and a whole class may open it at once: it never queues.
_LIGHT_COUNT = 12
_CHOICES = {
    "topics": TOPICS,
    "difficulties": get_args(Difficulty),
    "most": limits.QUESTIONS.most,
    "longest_seed": LONGEST_SEED,
    "longest_answer": LONGEST,
}


class Box(NamedTuple):
    name: str
    label: str
    text: str


class Item(NamedTuple):
    number: int
    question: Question
    boxes: list[Box]
    verdict: Verdict
    wants_solution: bool


def _item(number: int, question: Question, fields: dict[str, Any]) -> Item:
    labels, boxes = question.boxes, []
    for place, label in enumerate(labels, 1):
        name = f"a{number}_{place}" if len(labels) > 1 else f"a{number}"
        # One character past the longest is enough for the answer to be refused.
        boxes.append(Box(name, label, fields.get(name, "")[: LONGEST + 1]))
    wants_solution = bool(fields.get(f"show{number}"))
    verdict = mark(question, [box.text for box in boxes], wants_solution)
    return Item(number, question, boxes, verdict, wants_solution)


def _fields(request: Request) -> dict[str, Any]:
    fields = page_fields(request, request.scope["query_string"])
    if len(ticked := request.query_params.getlist("topics")) > 1:  # as checkboxes send them
        fields["topics"] = ",".join(ticked)
    return fields


def _route(template: str, embeddable: bool = False) -> Callable[[Request], Awaitable[Response]]:
    def respond(request: Request, spec: SetSpec, items: list[Item], fault: str = "") -> Response:
        context = {"spec": spec, "query": query_of(spec.fields), "items": items, "fault": fault}
        status = 422 if fault else 200
        return page(request, template, embeddable, status, query_of=query_of, **context, **_CHOICES)

    def marked(request: Request, spec: SetSpec, fields: dict[str, Any]) -> Response:
        numbered = enumerate(questions_of(spec), 1)
        return respond(request, spec, [_item(n, question, fields) for n, question in numbered])

    async def route(request: Request) -> Response:
        fields = _fields(request)
        # Chance enters only by a redirect, so that every page is a function of its URL.
        if fields.get("set") == "new":
            fields["seed"] = str(100_000 + secrets.randbelow(900_000))
        try:
            spec = SetSpec.parse(known_to(SetSpec, fields))
        except InputError as error:
            return respond(request, SetSpec(), [], error.message)
        if fields.get("set"):
            return RedirectResponse(f"?{query_of(spec.fields)}", 303)
        if spec.count <= _LIGHT_COUNT:
            return marked(request, spec, fields)
        return await LARGE.run(lambda: marked(request, spec, fields))

    return route


def add_routes(app: FastAPI) -> None:
    app.add_route("/practice", _route("practice/page.html"), include_in_schema=False)
    app.add_route("/practice/key", _route("practice/key.html"), include_in_schema=False)
    app.add_route("/practice/embed", _route("practice/embed.html", True), include_in_schema=False)
