"""A network's architecture. The steps walk its layers, and any cell shows what it sees."""

from collections.abc import Iterator
from functools import partial

from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Sizes, times
from kernelwalk.figures import lettering
from kernelwalk.figures.blocks import RECEDE
from kernelwalk.figures.lettering import OUTPUT, PLAIN
from kernelwalk.figures.scene import (
    Backdrop,
    Change,
    Item,
    Overlay,
    Pointer,
    Scene,
    Target,
    Text,
)
from kernelwalk.figures.views.network.architecture import inset, wording
from kernelwalk.figures.views.network.architecture.blocks import CONTAINERS
from kernelwalk.figures.views.network.architecture.diagram import MARGIN, Box, Contents
from kernelwalk.figures.views.network.architecture.fitting import fit
from kernelwalk.figures.views.network.architecture.folding import Folding, Opened, Part
from kernelwalk.figures.views.network.architecture.layers import ShownLayer
from kernelwalk.figures.views.network.architecture.light import Light, patches
from kernelwalk.figures.views.network.field import traced
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.trace import cells_in, hull

_TITLE_SIZE, _NOTE_SIZE, _NOTE_LINE = 17, 12, 16
_EVERY_CELL, _SAMPLES, _LONGEST_WALK = 32, 16, 150
"""Of a map with more cells than the first along a side, so many answer to pointing."""


def _area(name: str, box: Box, overlay: Pointer) -> Target:
    left, top, right, bottom = (round(n, 1) for n in box)
    return Target(name, [(left, top)], 1, 1, right - left, (0, bottom - top), overlay)


class Architecture:
    def __init__(self, spec: NetworkFigureSpec, network: Analysis) -> None:
        self.spec, self.network, folding = spec, network, Folding(network)
        self.layers, self.keys = folding.layers, spec.open or ()
        self.parts, self.opened = folding.shown(self.keys)
        self.owner = {layer: part for part in self.parts for layer in part.layers}
        self.slabs = {part: folding.slabs(part) for part in self.parts}
        self.labels = {part: self._label(part) for part in self.parts}
        contents = Contents(self.slabs, self.labels, self.opened)
        self.arrangement, detail = contents.arrangement, None
        self.typical = None if self.opened or network.problem else folding.typical(self.parts)
        if self.typical:
            detail = inset.contents(*self.typical, folding, network.graph.kinds)
        self.diagram, self.inset = fit(spec, contents, detail)
        self.foot = round(self.inset.height + inset.BELOW if self.inset else self.diagram.height)
        self.light = Light(network, self.diagram, self.arrangement.edges)

    def _field(self, layer: ShownLayer) -> Sizes | None:
        if layer.index == INPUT or layer.is_flat or not layer.is_traced or self.layers[0].is_flat:
            return None
        return self.network.nodes[layer.index].receptive_field

    def _label(self, part: Part) -> wording.Label:
        within = next((o.part.module for o in self.opened if part in o.inside), "")
        name, field = wording.name(part, within), self._field(part.last)
        what = wording.what(part, self.slabs[part], self.network.graph.kinds)
        what = "" if what == name.replace("_", " ") else what
        if not part.last.fits:
            return wording.Label(name, "does not fit", what, "")
        sides = field and (times(field) if len(set(field)) > 1 else str(field[0]))
        return wording.Label(
            name, wording.shape(part.last), what, f"field {sides}" if field else ""
        )

    def _note(self) -> str:
        slabs = [slab for slabs in self.slabs.values() for slab in slabs]
        has_arcs = any(part.has_skip or part.is_dense for part in (*slabs, *self.parts))
        clauses = {
            "Grey slabs are pools.": any(slab.last.is_pool for slab in slabs),
            "An arc under a block is its skip.": has_arcs,
            "A fan under a block is its parallel branches.": any(
                slab.branches > 1 and not slab.has_skip for slab in slabs
            ),
            "Orange arrows are skips.": any(edge.is_skip for edge in self.arrangement.edges),
        }
        for part in self.arrangement.conditions:
            clauses[f"Later blocks read {wording.name(part)} too."] = True
        return " ".join(clause for clause, applies in clauses.items() if applies)

    def _title(self) -> str:
        preset = PRESETS.get(self.spec.preset or "")
        title = preset.title if preset else self.network.graph.kinds.get("", "")
        if title in CONTAINERS:  # a Keras model and a file have names of their own
            title = str(getattr(self.spec.model, "name", "Network"))
        return lettering.printable(title[:28])

    def _note_lines(self) -> list[str]:
        room = self.diagram.width - 2 * MARGIN
        return lettering.wrap(note, _NOTE_SIZE, room) if (note := self._note()) else []

    def _backdrop(self) -> Backdrop:
        diagram, title = self.diagram, self._title()
        is_counted = not self.network.problem or self.network.graph.parameters is not None
        count = counted(self.network.parameters, "parameter") if is_counted else ""
        beside = round(MARGIN + lettering.width(title, _TITLE_SIZE, True) + 10), 28
        x, y = beside if diagram.anchor == "middle" else (MARGIN, 46)
        top = self.foot + 24
        notes = [(text, MARGIN, top + n * _NOTE_LINE) for n, text in enumerate(self._note_lines())]
        over: list[Item] = [
            Text([(title, MARGIN, 28)], _TITLE_SIZE, "text", True, "start", True),
            Text([(count, x, y)], 14, "muted", False, "start", True),
            Text(notes, _NOTE_SIZE, "muted", False, "start", True),
        ]
        if self.inset and self.typical:
            over += inset.draw(self.typical[0], self.inset, diagram.height)
        return Backdrop([], diagram.draw() + over)

    def _overlay(self, layer: ShownLayer, cell: Sizes | None) -> tuple[Overlay, str]:
        """A layer lit, with the field of one cell, and in words what that cell sees."""
        solid = self.diagram.solids[self.owner[layer]]
        below, above, seen = list[Item](), solid.draw(solid.slab_with(layer)), ""
        for part, inner in self.inset.solids.items() if self.inset else ():
            if layer in part.layers:
                above += inner.draw(inner.slab_with(layer))
        if cell is None:
            return Overlay(below, above, ""), seen
        try:
            reach = self.light.reach(layer, cell)
        except InputError:  # too scattered to trace; the layer is still worth its step
            return Overlay(below, above, ""), seen
        below, light = self.light.draw(layer, reach)
        above += light
        if layer is solid.part.last:
            (picked,) = patches(solid.slabs[-1][1], layer, [[(n, n + 1)] for n in cell])
            if not layer.is_flat:
                above.append(picked.faces("output-solid", ["side"]))
        inputs = [x for x in self.layers if x.op == "input" and x.is_traced and x.index in reach]
        runs = reach[inputs[0].index] if inputs else None
        counts = [cells_in(axis) for axis in runs] if runs else [0]
        spans = [cells_in([hull(axis)]) for axis in runs or ()]
        return Overlay(below, above, ""), wording.seen(spans, counts, self.network.input)

    def step(self, step: int) -> Overlay:
        layer = self.layers[step]
        if not layer.fits and (problem := self.network.problem):
            blamed: list[Item] = []
            if problem.cause is not None:
                cause = self._layer_at(problem.cause)
                solid = self.diagram.solids[self.owner[cause]]
                blamed += solid.draw(solid.slab_with(cause), "misfit")
            return Overlay([], blamed, lettering.printable(problem.message))
        middle = tuple([side // 2 for side in layer.sides]) if self._field(layer) else None
        overlay, seen = self._overlay(layer, middle)
        caption = wording.worked_out(layer)
        if seen:
            caption += f" Its middle cell sees {seen}."
        return overlay._replace(caption=caption)

    def _openable(self, part: Part, overlay: Overlay) -> Overlay:
        if part.kind == "layer":
            return overlay
        fields = {"open": ",".join([*self.keys, part.key])}
        return overlay._replace(change=Change(fields, f"Click to open {wording.name(part)}."))

    def _point_at_cell(self, part: Part, counts: Sizes, number: int) -> Overlay:
        layer = part.last
        places = divmod(number, counts[1]) if counts[1:] else (number,)
        shown = zip(places, counts, layer.sides[-2:], strict=True)
        cell = (
            *(side // 2 for side in layer.sides[:-2]),
            *((2 * place + 1) * side // (2 * count) for place, count, side in shown),
        )
        overlay, seen = self._overlay(layer, cell)
        where, name = ", ".join(f"{n + 1:,}" for n in cell), lettering.printable(layer.name)
        subject = f"{OUTPUT}Cell {f'({where})' if cell[1:] else where} of {name}{PLAIN}"
        caption = f"{subject} sees {seen}." if seen and layer.sources else subject
        return self._openable(part, overlay._replace(caption=caption))

    def _point_at_layer(self, layer: ShownLayer, _: int) -> Overlay:
        return self._openable(self.owner[layer], self.step(self.layers.index(layer)))

    def _point_at_bracket(self, opened: Opened, _: int) -> Overlay:
        name, layers = wording.name(opened.part), counted(len(opened.part.layers), "layer")
        rest = ",".join(key for key in self.keys if key not in opened.keys)
        lit = [item for part in opened.inside for item in self.diagram.solids[part].draw(0)]
        caption = f"{OUTPUT}{wording.as_subject(name)}{PLAIN} has {layers}."
        return Overlay([], lit, caption, change=Change({"open": rest}, "Click to fold it."))

    def _targets(self) -> Iterator[Target]:
        """Cells come first, since they lie within their part's box."""
        for part, solid in self.diagram.solids.items():
            layer, block = part.last, solid.slabs[-1][1]
            if layer.is_traced and not layer.is_flat:
                counts = tuple([n if n <= _EVERY_CELL else _SAMPLES for n in layer.sides[-2:]])
                rows, cols = (*counts, 1)[:2]
                width, rise = (block.depth / cols * n for n in (RECEDE[0], -RECEDE[1]))
                corner, down = block.point(block.length, 0, 0), (0, block.height / rows)
                pointer = partial(self._point_at_cell, part, counts)
                yield Target(layer.name, [corner], rows, cols, width, down, pointer, rise)
        for part, box in self.diagram.boxes.items():
            yield _area(part.key, box, partial(self._point_at_layer, part.last))
        for part, box in self.inset.boxes.items() if self.inset else ():
            yield _area(f"inset {part.key}", box, partial(self._point_at_layer, part.last))
        for opened, box in self.diagram.brackets:
            yield _area(f"fold {opened.part.key}", box, partial(self._point_at_bracket, opened))

    def _layer_at(self, node: int) -> ShownLayer:
        return [layer for layer in self.layers if layer.index <= node][-1]

    def _poster(self) -> ShownLayer:
        """The layer asked for, the one that fails, or the last whose field is a clear patch."""
        if self.spec.layer is not None:
            return self._layer_at(traced(self.spec, self.network)[0])
        if self.network.problem:
            return self.layers[-1]
        for part in reversed(self.parts):
            sides = zip(self._field(part.last) or (), self.network.input, strict=False)
            if any(1 < field <= 0.75 * side for field, side in sides):
                return part.last
        return self.layers[-1]

    def scene(self) -> Scene:
        diagram, poster = self.diagram, self.layers.index(self._poster())
        ends = {part.last for part in self.parts}
        tour = [n for n, layer in enumerate(self.layers) if layer in ends or n == poster]
        named = (f"{wording.name(p)} ({wording.shape(p.last)})" for p in self.parts if p.last.fits)
        problem = self.network.problem
        description = f"{self._title()} as blocks sized by their shapes: {', '.join(named)}."
        description += f" {lettering.printable(problem.name)} does not fit." if problem else ""
        return Scene(
            round(diagram.width),
            self.foot + 16 + _NOTE_LINE * len(self._note_lines()),
            description,
            self._backdrop,
            len(self.layers),
            self.step,
            poster,
            list(self._targets()),
            tour=tour if len(self.layers) > _LONGEST_WALK else None,
        )


def architecture_scene(spec: NetworkFigureSpec, network: Analysis) -> Scene:
    return Architecture(spec, network).scene()
