"""The layer that the explorer's fields make.

A page is gentler than the API: it supplies what is missing, and keeps what it cannot use just now.
"""

from contextlib import suppress

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Op, Plan
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.views.catalogue import VIEWS, views_for
from kernelwalk.service.links import Fields
from kernelwalk.service.page import FILE_OPTIONS, Page
from kernelwalk.spec.arrays import ARRAY_FIELDS
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import IDLE_FIELDS, LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.sizes import parse_sizes
from kernelwalk.spec.tensors import lazy_tensors

OPENING: Fields = {"input": "5x5", "kernel": "3", "x": "edge", "w": "sobel", "shading": "tint"}
STORED_DEFAULT: Fields = {"input": "6x6", "kernel": "3", "stride": "2", "padding": "1"}
"""What a link means that says how to look but gives no sizes."""
_PAGE_ONLY = {
    "code",
    "compare",
    "want",
    "before_twin",
    "before_rank",
    "other_output_size",
    "typed_input",
}
"""Part of the state, but no concern of the figure's."""
_LOOK = {"op", "view", "labels", "shading", "theme", "fps"}
_KNOWN = FigureSpec.known - FILE_OPTIONS | _PAGE_ONLY


def op_of(fields: Fields) -> Op:
    return next((op for op in IDLE_FIELDS if op == as_name(fields.get("op"))), "conv")


def is_own(text: str | None) -> bool:
    """Whether values are numbers, and not a sample's name."""
    return bool(text) and not str(text).strip().isalpha()


def idle_fields(op: Op) -> frozenset[str]:
    if op.endswith("pool"):
        return IDLE_FIELDS[op] | {"out_channels"}
    return IDLE_FIELDS[op] | ({"padding_mode"} if op == "conv_transpose" else set())


def plan_of(fields: Fields, *names: str) -> Plan | None:
    """What some of the fields make on their own, whatever may be wrong with the others."""
    given = {name: fields[name] for name in names or LayerSpec.known if fields.get(name)}
    with suppress(InputError):
        return resolve(LayerSpec.parse(given if "w" in given else {"kernel": "1"} | given))
    return None


class LayerState(Page):
    plan: Plan | None = None
    spec: FigureSpec | None

    def __init__(self, fields: Fields) -> None:
        fields = {name: text for name, text in fields.items() if name in _KNOWN and text.strip()}
        self.op = op_of(fields)
        self.idle = idle_fields(self.op)
        if not fields:
            fields = dict(OPENING)
        elif fields.keys() <= _LOOK | _PAGE_ONLY:
            fields = {k: v for k, v in STORED_DEFAULT.items() if k not in self.idle} | fields
        if as_name(fields.get("view")) in VIEWS.keys() - views_for(self.op):
            fields["view"] = "flat"
        self.fields = fields
        self.set_aside: dict[str, str] = {}
        """Own numbers that do not fit the present sizes, and why."""
        while not (self.plan or self.error):
            self._resolve()

    def _resolve(self) -> None:
        unused = _PAGE_ONLY | self.idle | self.set_aside.keys()
        self.drawn = {name: text for name, text in self.fields.items() if name not in unused}
        if not is_own(self.drawn.get("x")):
            self.drawn.setdefault("input", "6x6")
        if self.op.startswith("adaptive"):
            self.drawn.setdefault("output_size", "4")
        elif "w" not in self.drawn:
            self.drawn.setdefault("kernel", "3")
        spec = None
        try:
            plan = resolve(spec := FigureSpec.parse(self.drawn))
            if spec.dy is not None:
                lazy_tensors(spec, plan, spec.dy)
            counts = {"first_channel": plan.in_channels, "first_filter": plan.out_channels}
            if past := {name for name in counts if (getattr(spec, name) or 1) > counts[name]}:
                self.idle |= past
            else:
                self.spec, self.plan = spec, plan
        except InputError as error:
            if spec and (name := str(error.where[0])) in self.drawn.keys() & ARRAY_FIELDS:
                self.set_aside[name] = error.message
            else:
                self.error = error

    @property
    def rank(self) -> int:
        """An impossible layer has one too."""
        if self.plan:
            return self.plan.rank
        with suppress(InputError):
            return len(parse_sizes(self.drawn.get("input"), "input", 0))
        return own.rank if (own := self.own_input()) else 2

    def own_input(self) -> Plan | None:
        """A layer that the user's own x fits, with the present sizes where they agree with it."""
        for sizes in (("input", "in_channels"), ("in_channels",), ()):
            if is_own(self.fields.get("x")) and (plan := plan_of(self.fields, "x", *sizes)):
                return plan
        return None
