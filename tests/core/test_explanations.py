"""Every note is true whenever it appears, and every derivation computes its own result."""

import ast
import math
import operator
import re
from collections import Counter
from random import Random

import reference
from kernelwalk.core.derivation import derivation
from kernelwalk.core.notes import notes
from layers import planned, random_layer


class Facts:
    """One 1-D layer, by counting. Each method below judges the note that `CLAIMS` gives it."""

    def __init__(self, layer):
        self.layer, (self.size,) = layer, layer["input"]
        self.windows, (self.output,) = reference.windows(layer, 0), reference.output(layer)
        self.hits = Counter(cell for window in self.windows for cell in window)
        self.extent = range(min(self.hits), max(self.hits) + 1)
        self.links = [(out, cell) for (out,), (cell,), _ in reference.links(layer)]
        if "padding" in layer:
            self.before, self.after = reference.padding(layer, 0)
            self.span = self.windows[0][-1] - self.windows[0][0] + 1

    def output_with(self, **changes):
        explicit = self.layer | {"padding": [[self.before, self.after]], "output_padding": [0]}
        return reference.output(explicit | changes)[0]

    def unread_inputs(self, count=1):
        return self.size - count == max(self.extent[-1] + 1, 0) and all(
            cell < self.size - count for _, cell in self.links
        )

    def unread_padding(self, remainder, count=1):
        unread = self.size + self.after - self.extent.stop
        return not self.layer.get("ceil_mode") and remainder == count == unread

    def overhang(self, count):
        return self.extent.stop - self.size - self.after == count

    def dropped_window(self):
        start = self.windows[-1][0] + self.layer["stride"][0]
        return start >= self.size and self.extent.stop < self.size + self.after

    def skipped(self, *_):
        return len(self.hits) < len(self.extent)

    def one_in(self, factor, _):
        return len({cell % factor for _, cell in self.links}) <= 1

    def same_output(self, *numbers):
        smallest, largest, output, *extra, back = numbers[-5 if self.leftover() else -4 :]
        sizes = [n for n in range(1, 30) if self.output_with(input=[n]) == output]
        twin = {"op": "conv_transpose", "input": [output], "output_padding": extra or [0]}
        exact = sizes == list(range(smallest, largest + 1))
        return exact and self.output_with(**twin) == back == self.size

    def leftover(self):
        return self.size + self.after - self.extent.stop

    def no_centre(self, span, _stride, before, after):
        kept = self.output_with(stride=[1], padding=[[before, after]], op="conv")
        return span == self.span and span % 2 == 0 and kept == self.size

    def blind_window(self):
        return not {0, self.output - 1} <= {out for out, _ in self.links}

    def gaps_in_output(self):
        return len({out for out, _ in self.links}) < self.output

    def uneven(self, stride, kernel):
        return kernel % stride and max(self.hits.values()) > min(self.hits.values())

    def crop(self, before, after):
        return (before, after) == (self.before, self.after)

    def kept(self, count):
        return count == self.output - max(self.output_with(), 0)

    def kept_and_reached(self, count):
        reached = {out for out, _ in self.links}
        return self.kept(count) and set(range(self.output - count, self.output)) <= reached

    def sizes_back(self, smallest, largest, size):
        sizes = [n for n in range(1, 60) if self.output_with(op="conv", input=[n]) == size]
        return sizes == list(range(smallest, largest + 1)) and size == self.size

    def plain_pool(self, kernel):
        return self.windows == [list(range(n, n + kernel)) for n in range(0, self.size, kernel)]

    def reused(self):
        return min(self.hits.values()) > 1

    def ragged(self, _output, _size, widest):
        return max(self.hits.values()) > 1 and max(map(len, self.windows)) == widest

    def padded_max(self):
        return self.layer["op"] == "max_pool" and self.before + self.after > 0


CLAIMS = {
    "one more window would not fit": Facts.unread_inputs,
    "leaves a remainder": Facts.unread_padding,
    "over the edge": Facts.overhang,
    "window is dropped": lambda facts, _: facts.dropped_window(),
    "cells are skipped": Facts.skipped,
    "share the factor": lambda facts, factor, _, n: facts.one_in(factor, n),
    "give the same": Facts.same_output,
    "has no centre": Facts.no_centre,
    "reads only padding": Facts.blind_window,
    "uncropped output receive no input": Facts.skipped,
    "some outputs receive no input": Facts.gaps_in_output,
    "overlap unevenly": Facts.uneven,
    "Padding crops": Facts.crop,
    "at the end.$": Facts.kept,
    "stamps reach that far": Facts.kept_and_reached,
    "picks which of those": Facts.sizes_back,
    "equals a plain pool": Facts.plain_pool,
    "more than once": Facts.reused,
    "windows overlap": Facts.ragged,
    "ignores its padding": Facts.padded_max,
}


def test_every_note_is_true():
    rng, seen = Random(0), set()
    for _ in range(5000):
        layer = random_layer(rng, ranks=[1])
        facts = Facts(layer)
        for note in notes(planned(**layer)):
            (claim,) = [words for words in CLAIMS if re.search(words, note)]
            assert CLAIMS[claim](facts, *map(int, re.findall(r"\d+", note))), (note, layer)
            seen.add(claim)
    assert seen == set(CLAIMS)


def test_a_note_about_one_axis_names_it():
    found = notes(planned(input="5x6", kernel=2, stride=2))
    assert "Height: The last input cell is never read: one more window would not fit." in found
    assert not any(note.startswith("Width") and "never read" in note for note in found)


def evaluate(node):
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Call):
        return getattr(math, node.func.id)(evaluate(node.args[0]))
    name = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv"}[type(node.op).__name__]
    return getattr(operator, name)(evaluate(node.left), evaluate(node.right))


def test_filled_in_formulas_come_to_their_results():
    python = str.maketrans({"−": "-", "·": "*", "⌊": "floor(", "⌈": "ceil(", "⌋": ")", "⌉": ")"})
    rng = Random(1)
    for _ in range(1000):
        layer, results = random_layer(rng), set()
        for _, formulas in derivation(planned(**layer)):
            for formula in formulas:
                _, worked, result = formula.in_numbers.split(" = ")
                assert evaluate(ast.parse(worked.translate(python)).body[0].value) == int(result)
            results.add(formulas[-1].result)
        assert results == set(reference.output(layer))
