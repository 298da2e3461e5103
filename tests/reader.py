"""A stand-in for a browser, which uses a page through the service as its script would."""

import json
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlsplit

from kernelwalk.service import links
from kernelwalk.service.routes import handle

_EMPTY = {"input", "img", "br", "meta", "link"}


class Node:
    def __init__(self, tag, attributes=(), parent=None):
        self.tag, self.attributes, self.parent, self.children = tag, dict(attributes), parent, []

    def all(self, *tags, **wanted):
        """Visible descendants. `kind` is a word of the class, and other keywords are attributes."""
        for child in self.children:
            if isinstance(child, str) or "hidden" in child.attributes:
                continue
            if (not tags or child.tag in tags) and all(
                value in child.attributes.get("class", "").split()
                if name == "kind"
                else child.attributes.get(name.replace("_", "-")) == value
                for name, value in wanted.items()
            ):
                yield child
            yield from child.all(*tags, **wanted)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    @property
    def value(self):
        if self.tag == "select":
            options = list(self.all("option"))
            return next((o for o in options if "selected" in o.attributes), options[0]).value
        return self.attributes.get("value", self.text.removeprefix("\n"))


class _Parser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.root = self.open = Node("root")
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.open.children.append(node := Node(tag, attrs, self.open))
        if tag not in _EMPTY:
            self.open = node

    def handle_endtag(self, tag):
        node = self.open
        while node.parent and node.tag != tag:
            node = node.parent
        self.open = node.parent or self.open

    def handle_data(self, data):
        self.open.children.append(data)


def parsed(html):
    return _Parser(html).root


def fields_of(link):
    address = urlsplit(link)
    fields = dict(parse_qsl(address.query, keep_blank_values=True))
    return fields | ({"packed": address.fragment or "lost"} if "packed" in fields else {})


def query(text):
    return dict(parse_qsl(text, keep_blank_values=True))


class Reader:
    def __init__(self, page, fields=()):
        self.page, self.fields = page, dict(fields)
        self.set({})

    def ask(self, action, **more):
        return handle(f"pages/{self.page}/{action}", self.fields | more)

    def set(self, fields, **more):
        self.fields |= fields
        reply = self.ask("update", **more)
        assert reply.status == 200, reply.body
        self.update = json.loads(reply.body)
        merged = self.fields | self.update["changes"]
        self.fields = {name: text for name, text in merged.items() if text is not None}
        self.html = parsed("".join(self.update["regions"].values()))

    def apply(self, change):
        self.set({}, apply=change)

    def press(self, button):
        self.apply(query(button.value))

    @property
    def state(self):
        return links.unpacked(self.fields)

    @property
    def scene(self):
        return self.update["scene"]

    @property
    def buttons(self):
        return [b for b in self.html.all("button", name="apply") if "disabled" not in b.attributes]

    @property
    def controls(self):
        found = self.html.all("input", "select", "textarea")
        named = [
            c for c in found if "name" in c.attributes and c.attributes.get("type") != "hidden"
        ]
        return {control.attributes["name"]: control for control in named}

    @property
    def faults(self):
        return list(self.html.all(kind="fault"))
