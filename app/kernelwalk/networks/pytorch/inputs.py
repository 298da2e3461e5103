"""What input a PyTorch model takes. It does not say, so the likely ones are tried in turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Graph, Tensor
from kernelwalk.networks.model import Layout, Model, read_features, read_input
from kernelwalk.networks.spec import NetworkSpec


class Hint(NamedTuple):
    """What one of the model's layers was declared to take."""

    kind: Literal["window", "linear", "embedding", "sequence"]
    rank: int = 0
    channels: int | None = None


class _Guess(NamedTuple):
    sizes: Sizes
    channels: int
    layout: Layout = "channels_first"


def with_input(
    model: Model, spec: NetworkSpec, hints: Sequence[Hint], example: Sizes | None = None
) -> Model:
    """The first reading of the input that fits, or else the one that gets furthest."""
    guesses, refusal = [], None
    if example and not spec.input and len(example) > 1:  # the code has tried it on this shape
        guesses.append(_Guess(example[2:], example[1], "channels_first" if example[2:] else "flat"))
    try:
        guesses += _likely(spec.input, spec.in_channels, hints)
    except InputError as error:
        refusal = None if guesses and not spec.input else error
    guesses += _literal(spec.input, spec.in_channels, hints)
    best, furthest = None, 0 if refusal else -1
    for sizes, channels, layout in dict.fromkeys(guesses):
        tried = replace(model, input=sizes, in_channels=channels, layout=layout)
        graph = tried.trace()
        if not graph.misfit:
            return replace(tried, traced=graph)
        if (passed := _layers_passed(graph)) > furthest:
            best, furthest = replace(tried, traced=graph), passed
    if best is None:
        raise refusal or InputError("input", "input is required.", {"input": "224x224"})
    return best


def _layers_passed(graph: Graph) -> int:
    return sum(node.multiply_adds > 0 and bool(node.sources) for node in graph.nodes)


def _likely(given: Sizes | None, channels: int | None, hints: Sequence[Hint]) -> Iterator[_Guess]:
    first = hints[0] if hints else Hint("window", min(len(given or "hw"), 3))
    windows = [hint for hint in hints if hint.kind == "window"]
    if first.kind == "embedding" and given and len(given) < 3:
        yield _Guess(given[-1:], 1, "no_channels")
    if first.kind == "linear" and (features := read_features(given, channels, first.channels)):
        yield _Guess((), features, "flat")
    if first.kind == "sequence" and given and len(given) == 1:
        yield _Guess(given, channels or first.channels or 1, "channels_last")
    if first.kind != "window" and not (given and windows):
        return
    declared = [hint.channels for hint in windows if hint.channels]
    rank = (windows or [first])[0].rank
    sizes, stated = read_input(given, channels, rank, declared[0] if declared else None)
    yield _Guess(sizes, stated or 1)
    if not channels and len(given or ()) <= rank:
        yield from (_Guess(sizes, count) for count in [3, 1, *sorted(declared)[:1]])


def _literal(given: Sizes | None, channels: int | None, hints: Sequence[Hint]) -> Iterator[_Guess]:
    """For a model that reshapes its input before its first layer."""
    if not given:
        return
    if len(given) > 2 and given[0] == 1 and not channels:
        yield _Guess(given[2:], given[1])
    if len(given) == 3 and not channels:
        yield _Guess(*read_input(given, 0, 2, None)) if min(given) <= 4 else _Guess(given, 1)  # type: ignore[arg-type]
    if len(given) <= 3:
        yield from (_Guess(given, count) for count in ([channels] if channels else [1, 3]))
        yield _Guess(given, channels or 1, "channels_last")
        if channels in (None, 1):
            yield _Guess(given, 1, "no_channels")


def all_inputs(
    x: Tensor, spec: NetworkSpec, required: int, note: Callable[[str], Any]
) -> list[Tensor]:
    """The first input, and the others that `forward` needs."""
    if spec.other_inputs:
        return [x, *(ops.other_input(_batched(shape)) for shape in spec.other_inputs)]
    if required > 1:
        note(
            f"forward takes {required} inputs, and all are taken to be like the first. "
            "Give other_inputs if they are not."
        )
    return [x, *(ops.other_input(x.shape, x.channel_dim) for _ in range(required - 1))]


def _batched(shape: Sizes) -> Sizes:
    """One size of 1 is a number for each input, such as a label or a time step."""
    return shape if shape == (1,) else (1, *shape)
