"""Fill in the shape after each layer of a small network. An answer has the rows end to end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

from kernelwalk.core.derivation import derivation
from kernelwalk.core.plan import Axis, Plan, ceil_div, times
from kernelwalk.learn.practice.display import Fact, Illustration, Ink, WorkedStep, signed
from kernelwalk.learn.practice.question import Difficulty, Question, Slip
from kernelwalk.learn.practice.reading import Answer, UnreadableAnswerError, read_count, read_volume
from kernelwalk.learn.practice.stable_random import StableRandom
from kernelwalk.learn.practice.volume import channel_step, square_layer, volume_figure

SizeRule = Callable[[Axis], int]
ChannelRule = Callable[[Plan, int], int]

# Kernel, stride and padding.
_PLAIN = ((3, 1, 0), (5, 1, 0), (3, 1, 1), (5, 1, 2))
_STRIDED = ((3, 2, 1), (5, 2, 2), (4, 2, 1), (3, 2, 0), (7, 2, 3))
_POOLS = ((2, 2, 0), (2, 2, 0), (3, 2, 0))
_PATTERNS = {
    "easy": (_PLAIN, _POOLS[:1], _PLAIN),
    "medium": (_PLAIN, _POOLS, _STRIDED),
    "hard": (_STRIDED, _POOLS, ((1, 1, 0),), _PLAIN, _POOLS),
}


def _size(axis: Axis) -> int:
    return (axis.padded - axis.span) // axis.stride + 1


def _channels(layer: Plan, channels: int) -> int:
    return layer.out_channels if layer.weighted else channels


_SIZE_SLIPS: dict[str, tuple[SizeRule, str, str]] = {
    "plus_one": (
        lambda a: _size(a) - 1,
        "Forgot the + 1",
        "The division counts the window’s moves. Where it starts gives an output too.",
    ),
    "no_padding": (
        lambda a: _size(a._replace(before=0, after=0)),
        "Left out the padding",
        "The window slides over the padded input, and has more room there.",
    ),
    "one_side": (
        lambda a: _size(a._replace(after=0)),
        "Padded one side only",
        "Padding goes on both sides, so it counts twice.",
    ),
    "rounded_up": (
        lambda a: ceil_div(a.padded - a.span, a.stride) + 1,
        "Rounded up",
        "Part of a move gives no output, so the division rounds down.",
    ),
}
_CHANNEL_SLIPS: dict[str, tuple[ChannelRule, str, str]] = {
    "kept_channels": (
        lambda _, channels: channels,
        "Kept the input’s channels",
        "A convolution’s output has one channel for each of its filters.",
    ),
    "multiplied_channels": (
        lambda layer, channels: channels * layer.out_channels if layer.weighted else channels,
        "Multiplied the channels by the filters",
        "A filter adds up the channels that it reads, so it makes one map, not one for each.",
    ),
    "pooled_channels": (
        lambda layer, channels: layer.out_channels if layer.weighted else channels // 2,
        "Pooled the channels too",
        "A pool shrinks the height and the width, and keeps every channel.",
    ),
}


def _in_words(layer: Plan) -> str:
    axis = layer.axes[0]
    if not layer.weighted:
        return f"{times(layer.kernel)} max pool, stride\xa0{axis.stride}"
    window = f"{times(layer.kernel)} convolution, {layer.out_channels} filters"
    return f"{window}, stride\xa0{axis.stride}, padding\xa0{axis.before}"


@dataclass(frozen=True)
class NetworkQuestion(Question):
    layers: tuple[Plan, ...]
    flattens: bool

    topic = "network"
    title = "Shapes through a network"
    layout = "table"
    telling = frozenset({"plus_one", "kept_channels"})

    @classmethod
    def draw(cls, rng: StableRandom, difficulty: Difficulty) -> Self | None:
        size = rng.pick((48, 56, 64, 96) if difficulty == "hard" else (20, 24, 28, 32))
        channels, layers = rng.pick((1, 3, 3)), []
        for windows in _PATTERNS[difficulty]:
            window, filters = rng.pick(windows), rng.pick((4, 6, 8, 12, 16, 32))
            is_pool = set(windows) <= set(_POOLS)
            layer = square_layer("max_pool" if is_pool else "conv", size, channels, filters, window)
            if layer.output[0] < 2 or (layer.weighted and filters == channels):
                return None
            layers.append(layer)
            size, channels = layer.output[0], layer.out_channels
        return cls(tuple(layers), flattens=difficulty != "easy")

    @property
    def prompt(self) -> str:
        return "Each layer reads the output of the one before. Write the shape of each output."

    @property
    def facts(self) -> list[Fact]:
        first = self.layers[0]
        return [Fact("input", times((*first.input, first.in_channels)), "input")]

    @property
    def boxes(self) -> list[str]:
        rows = [*map(_in_words, self.layers), *(["flatten"] if self.flattens else [])]
        return [f"Layer {number}: {row}" for number, row in enumerate(rows, 1)]

    @property
    def hint(self) -> str:
        return "height × width × channels" + ("; one number for flatten" if self.flattens else "")

    def _rows(self, answer: Answer) -> list[Answer]:
        return [answer[start : start + 3] for start in range(0, len(answer), 3)]

    def solve(self) -> Answer:
        shapes = [size for layer in self.layers for size in (*layer.output, layer.out_channels)]
        return (*shapes, prod(shapes[-3:])) if self.flattens else tuple(shapes)

    def read(self, typed: Sequence[str]) -> Answer:
        given: Answer = ()
        for number, (text, right) in enumerate(zip(typed, self._rows(self.answer), strict=True), 1):
            if not text.strip():
                raise UnreadableAnswerError(f"Layer {number} has no answer yet.")
            try:
                given += read_volume(text, right) if len(right) == 3 else read_count(text)
            except UnreadableAnswerError as error:
                raise UnreadableAnswerError(f"Layer {number}: {error}") from None
        return given

    def written(self, answer: Answer) -> str:
        return " → ".join("\xa0×\xa0".join(map(signed, row)) for row in self._rows(answer))

    def _traced(self, size_rule: SizeRule = _size, channel_rule: ChannelRule = _channels) -> Answer:
        """The table of someone who follows these rules at every layer."""
        size, channels = self.layers[0].input[0], self.layers[0].in_channels
        shapes: list[int] = []
        for layer in self.layers:
            size = size_rule(layer.axes[0]._replace(input=size))
            channels = channel_rule(layer, channels)
            shapes += [size, size, channels]
        return (*shapes, prod(shapes[-3:])) if self.flattens else tuple(shapes)

    def possible_slips(self) -> Iterator[Slip]:
        slips = []
        for name, (size_rule, title, why) in _SIZE_SLIPS.items():
            slips.append(Slip(name, self._traced(size_rule=size_rule), title, why))
        for name, (channel_rule, title, why) in _CHANNEL_SLIPS.items():
            slips.append(Slip(name, self._traced(channel_rule=channel_rule), title, why))
        yield from (slip for slip in slips if min(slip.answer) > 0)
        if self.flattens:
            why = "Flattening lists every number of every channel: height × width × channels."
            flat = (*self.answer[:-1], prod(self.layers[-1].output))
            yield Slip("flat_map", flat, "Flattened one channel only", why)

    def _first_wrong(self, given: Answer) -> int:
        pairs = enumerate(zip(self._rows(given), self._rows(self.answer), strict=True))
        return next((n for n, (typed, right) in pairs if typed != right), 0)

    def diagnose(self, given: Answer) -> list[Slip]:
        """A slip may be made once only, so it is known by the first row that goes wrong."""
        end = 3 * self._first_wrong(given) + 3
        so_far = [s for s in self.slips if s.answer[:end] == given[:end] != self.answer[:end]]
        at = f" at layer {end // 3}"
        return super().diagnose(given) or [s._replace(title=s.title + at) for s in so_far]

    def remark(self, given: Answer) -> str:
        row = self._first_wrong(given)
        return f"The first shape that is wrong is that of layer {row + 1}. Start again from there."

    def working(self) -> list[WorkedStep]:
        steps = [
            WorkedStep("Use the size formula at each layer, for the height and the width alike.")
        ]
        for number, layer in enumerate(self.layers, 1):
            shape = times((*layer.output, layer.out_channels))
            text = f"Layer {number} gives {shape}. {channel_step(layer).text}"
            ((_, (formula,)),) = derivation(layer)
            steps.append(WorkedStep(text, terms=[(formula.in_numbers, "")]))
        if self.flattens:
            product: list[tuple[str, Ink]] = [(f"{shape} = ", ""), (str(self.answer[-1]), "output")]
            steps.append(WorkedStep("Flattening lists all the numbers in one row:", terms=product))
        return steps

    def figure(self, given: Answer, slip: str = "") -> Illustration:
        row = min(self._first_wrong(given), len(self.layers) - 1)
        layer = self.layers[row]
        return Illustration(volume_figure(layer), f"Layer {row + 1}: {_in_words(layer)}.")
