"""Random sequences of a user's actions on each page, wrong input included."""

import json
import os
import re

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from kernelwalk.learn.practice.sets import TOPICS, SetSpec, questions_of
from kernelwalk.service import links
from kernelwalk.service.explorer.examples import EXAMPLES
from kernelwalk.service.exports import EXPORTS
from kernelwalk.service.routes import handle
from reader import Reader, fields_of, parsed, query

SETTINGS = settings(
    max_examples=int(os.environ.get("SEQUENCES", "25")),
    stateful_step_count=14,
    derandomize=True,
    phases=[Phase.generate],  # shrinking a failure takes minutes
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
PICK = st.integers(0, 10**4)
SIGNATURES = {"gif": b"GIF8", "svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF", "html": b"<!doc"}
SIZES = ["", "1", "2", "3", "5", "4x3", "7 × 5", "2x3x2", "8x8x3", "0", "-1", "two", "0:1", "same"]
MATRICES = [
    *("", "ones", "sobel", "1 2\n3 4", "1 2\n3", "1,2,3", "1 2 x", "0,5\n1,5\n2,5", "<b>", "true"),
    "\n".join(["1 2 3 4 5"] * 5),
    "\n".join([" ".join(["0.123456789"] * 26)] * 26),
]


def picked(options, number):
    options = list(options)
    return options[number % len(options)]


def figure_of(fields):
    return json.loads(handle("pages/element/update", fields).body)


class Using(RuleBasedStateMachine):
    """What holds on every page."""

    reader: Reader

    @precondition(lambda self: self.reader.buttons)
    @rule(number=PICK)
    def press_a_button(self, number):
        self.reader.press(picked(self.reader.buttons, number))

    @invariant()
    def the_link_gives_the_same_state(self):
        again = Reader(self.reader.page, fields_of(links.link("", self.reader.state)))
        assert again.state == self.reader.state
        assert again.scene == self.reader.scene
        values = [{n: c.value for n, c in r.controls.items()} for r in (again, self.reader)]
        assert values[0] == values[1]

    @invariant()
    def each_fix_mends_its_fault(self):
        for fault in self.reader.faults:
            for button in fault.all("button", name="apply"):
                tried = Reader(self.reader.page, self.reader.fields)
                tried.press(button)
                assert fault.text not in [other.text for other in tried.faults]


class UsingAFigure(Using):
    @precondition(lambda self: self.reader.scene)
    @rule(entry=st.sampled_from(list(EXPORTS)))
    def export(self, entry):
        if self.reader.scene["steps"] > 20 and not EXPORTS[entry].still:
            entry = "svg"  # the others are as sure to work, and slow
        reply = self.reader.ask("export", export=entry, step="0", speed="2")
        assert reply.status == 200, reply.body
        assert reply.body.startswith(SIGNATURES.get(EXPORTS[entry].suffix, b""))

    @precondition(lambda self: self.reader.scene)
    @rule(
        adjust=st.sampled_from(["", "input,stride", "kernel,padding,view", "dilation,output_size"])
    )
    def embed(self, adjust):
        shared = json.loads(self.reader.ask("share", adjust=adjust, home="/").body)
        boxes = {
            box.attributes["id"]: box.text
            for box in parsed(shared["regions"]["embed-snippets"]).all("textarea")
        }
        (element,) = parsed(boxes["snippet-element"]).all("kernelwalk-figure")
        attributes = {name.replace("-", "_"): text for name, text in element.attributes.items()}
        opened = figure_of(attributes)
        assert opened["scene"] == self.reader.scene
        settings = {control["field"]: control["value"] for control in opened["controls"]}
        still = attributes | settings | {"adjust": ""}
        assert figure_of(still)["scene"] == self.reader.scene
        for control in opened["controls"]:
            others = (value for value in control["values"] if value != control["value"])
            assert any(figure_of(still | {control["field"]: value})["scene"] for value in others)
        (frame,) = parsed(boxes["snippet-iframe"]).all("iframe")
        page = parsed(handle("embed", fields_of(frame.attributes["src"])).body.decode())
        (framed,) = page.all("kernelwalk-figure")
        assert figure_of(framed.attributes)["scene"] == self.reader.scene
        if "snippet-markdown" in boxes:
            address = re.fullmatch(r"!\[.*\]\(([^ )]+)\)", boxes["snippet-markdown"])[1]
            assert handle("api/v1/figure.svg", fields_of(address)).status == 200


class UsingTheExplorer(UsingAFigure):
    @initialize(start=st.sampled_from(["", *(q for g in EXAMPLES.values() for q in g.values())]))
    def open(self, start):
        self.reader = Reader("explorer", query(start))

    def acting(self, action, may_change=()):
        """No action but one on the field itself removes what was typed into it."""
        before = self.reader.state
        action()
        sized = {"input", "kernel", "in_channels", "out_channels", "groups", "typed_input"}
        if {"x": "edge", "w": "sobel"}.items() <= before.items():  # nobody typed these
            sized |= {"x", "w", "shading"}
        for name in (
            before.keys() - sized - {"view", "output_size", "other_output_size", *may_change}
        ):
            assert name in self.reader.state

    @rule(box=PICK, text=PICK)
    def type_or_choose(self, box, text):
        name, control = picked(self.reader.controls.items(), box)
        texts = MATRICES if name in ("x", "w", "dy", "bias") else SIZES
        self.type(name, picked([o.value for o in control.all("option")] or texts, text))

    @rule(name=st.sampled_from(["x", "w"]), text=st.sampled_from(MATRICES))
    def paste(self, name, text):
        if name in self.reader.controls:
            self.type(name, text)

    def type(self, name, text):
        self.acting(lambda: self.reader.apply({name: text}), [name])
        shown = self.reader.controls[name]
        if text and shown.value != text:
            said = self.reader.html.text + shown.attributes.get("placeholder", "")
            assert f"“{text}” was read as" in said or "too many to show" in said

    @rule(slider=PICK, stop=PICK)
    def move_a_slider(self, slider, stop):
        slider = picked(self.reader.html.all("input", type="range"), slider).attributes
        field, stops = slider["data-field"], slider["data-values"].split("|")[:9]
        asked = {"slider": field, "values": "|".join(near := [stops[0], picked(stops, stop)])}
        first, second = json.loads(self.reader.ask("sweep", **asked).body)
        self.acting(lambda: self.reader.set({field: near[1]}))
        assert first["regions"] | second["regions"] == self.reader.update["regions"]
        assert second["changes"] == self.reader.update["changes"]
        if scene := self.reader.scene:
            assert second["scene"] | {"overlays": {}} == scene | {"overlays": {}}

    @precondition(lambda self: self.reader.scene)
    @rule(field=st.sampled_from("xw"), text=st.sampled_from(["7", "-0,5", "seven"]))
    def edit_a_cell(self, field, text):
        before = self.reader.state
        self.acting(lambda: self.reader.apply({"cell": f"{field}:0:{text}"}))
        if self.reader.update["refusal"]:
            assert self.reader.state == before

    @invariant()
    def what_is_drawn_is_what_the_controls_say(self):
        reader = self.reader
        if not reader.scene:
            assert reader.faults or "Too large" in reader.update["message"]
            return
        assert not reader.faults
        said = {name: control.value for name, control in reader.controls.items()}
        for name in ("input", "kernel", "output_size"):
            if name in said and (reader.controls[name].attributes["placeholder"] != "any"):
                said[name] = said[name] or reader.controls[name].attributes["placeholder"]
        for name in said.keys() & {"x", "w", "dy"}:
            said[name] = said[name] or reader.state.get(name, "")
        for button in reader.buttons:
            view = button.attributes.get("aria-pressed") == "true" and "view=" in button.value
            if view or button.text == "Discard mine":
                said |= query(button.value)
        assert figure_of(said | {"want": ""})["scene"] == reader.scene


CODE = [
    "nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.MaxPool2d(2))",
    "nn.Sequential(nn.Conv2d(3, 4, 3), nn.Flatten(), nn.Linear(5, 2))",
    "nn.Sequential(\n" + "    nn.Conv2d(3, 3, 3, padding=1),  # keeps the size\n" * 50 + ")",
    "nn.Sequential(Mystery())",
    "class (",
]
LAYERS = ["conv kernel=3\nmax_pool kernel=2", "conv kernl=3", "norm name=a\nnorm\nadd from=a,input"]


class UsingTheNetworkPage(UsingAFigure):
    @initialize(start=st.sampled_from(["", "preset=lenet5&edit=1", "preset=shrinking&edit=0"]))
    def open(self, start):
        self.reader = Reader("network", query(start))

    @rule(number=PICK)
    def press_a_button(self, number):
        small = [b for b in self.reader.buttons if not re.match("preset=(?!lenet)", b.value)]
        self.reader.press(picked(small, number))

    @rule(box=PICK, text=PICK)
    def type_or_choose(self, box, text):
        name, control = picked(self.reader.controls.items(), box)
        texts = {"paste": CODE, "text": LAYERS}.get(name, SIZES)
        text = picked([option.value for option in control.all("option")] or texts, text)
        before = self.reader.state
        self.reader.apply({name: text})
        took_effect = self.reader.state != before and name not in self.reader.state
        assert took_effect or self.reader.controls[name].value == text or not text

    @invariant()
    def what_is_drawn_is_what_the_controls_say(self):
        reader = self.reader
        if not reader.scene:
            assert reader.faults or list(reader.html.all(id="problem-title"))
        elif not reader.faults and reader.controls["text"].value:
            boxes = reader.controls
            # A box may hold 8x8x3, and its placeholder says how that was read.
            sized = {
                name: boxes[name].attributes["placeholder"] for name in ("input", "in_channels")
            }
            asked = sized | {"layers": boxes["text"].value, "framework": boxes["framework"].value}
            answer = json.loads(handle("api/v1/network", asked).body)
            (total,) = reader.html.all(id="parameters")
            assert total.text == f"{answer['parameters']:,}"


class Practising(Using):
    @initialize(seed=st.integers(0, 99), topics=st.sets(st.sampled_from(list(TOPICS)), min_size=1))
    def open(self, seed, topics):
        fields = {"seed": str(seed), "count": "3", "topics": ",".join(sorted(topics))}
        self.reader = Reader("practice", fields)
        self.questions = questions_of(SetSpec.parse(fields))
        self.typed = {}

    @rule(box=PICK, kind=st.sampled_from(["right", "7", "?", "", "<b>"]))
    def type(self, box, kind):
        name = picked(self.reader.controls, box)
        question = self.questions[int(name[1]) - 1]
        right = kind == "right" and len(question.boxes) == 1
        self.typed[name] = question.written(question.answer) if right else kind
        self.reader.set({f"draft_{name}": self.typed[name]})

    @invariant()
    def the_boxes_hold_what_was_typed_and_the_marks_belong_to_it(self):
        for name, control in self.reader.controls.items():
            assert control.value == self.typed.get(name, "")
        for number, question in enumerate(self.questions, 1):
            (section,) = self.reader.html.all(id=f"q{number}")
            if section.attributes["data-state"] in ("right", "aided"):
                typed = [
                    box.value for box in section.all("input") if "data-draft" in box.attributes
                ]
                assert question.read(typed) == question.answer


TestExplorer = UsingTheExplorer.TestCase
TestNetworkPage = UsingTheNetworkPage.TestCase
TestPractice = Practising.TestCase
TestExplorer.settings = TestNetworkPage.settings = TestPractice.settings = SETTINGS
