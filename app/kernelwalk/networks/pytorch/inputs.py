"""What input a PyTorch model takes. It does not say, so the likely ones are tried in turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes, times
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Graph, Tensor
from kernelwalk.networks.model import Layout, Model, read_features, read_input
from kernelwalk.networks.spec import NetworkSpec


class Hint(NamedTuple):
    """What one of the model's layers was declared to take."""

    kind: Literal["window", "norm", "linear", "embedding", "sequence"]
    rank: int = 0
    channels: int | None = None


class _Guess(NamedTuple):
    sizes: Sizes
    channels: int
    layout: Layout = "channels_first"


def with_input(
    model: Model, spec: NetworkSpec, hints: Sequence[Hint], example: Sizes | None = None
) -> Model:
    """The first reading of the input that the model's first layer takes, or else the likeliest."""
    guesses, refusal = [], None
    if example and not spec.input and len(example) > 1:  # the code has tried it on this shape
        guesses.append(_Guess(example[2:], example[1], "channels_first" if example[2:] else "flat"))
    try:
        guesses += _likely(spec.input, spec.in_channels, hints)
    except InputError as error:
        refusal = None if guesses and not spec.input else error
    guesses += _literal(spec.input, spec.in_channels)
    first = None
    for sizes, channels, layout in dict.fromkeys(guesses):
        tried = replace(model, input=sizes, in_channels=channels, layout=layout)
        tried = replace(tried, batch=_batch(tried, spec.input, example))
        graph = tried.trace()
        tried = replace(tried, traced=graph)
        if layout in ("channels_last", "no_channels"):
            if _starts_with_a_window(graph):  # then it would fit only by chance
                continue
            graph.notes.append(f"The input is taken as {times(graph.input.shape)}.")
        # Once a layer with weights has taken it, the input is right, whatever fails later. But a
        # reshape with −1 takes any input, by making a larger batch of it.
        weighted = next((n for n in graph.nodes if n.multiply_adds and n.sources), None)
        if weighted and tried.batch in weighted.output.shape[: 1 if weighted.plan else 2]:
            return tried
        first = first or tried
        if not graph.misfit and not weighted:
            break
    if refusal or not first:
        raise refusal or _needs_a_size(spec.input)
    return first


def _batch(model: Model, given: Sizes | None, example: Sizes | None) -> int:
    """That of `input`, or else of the tensor that the code tries its model on."""
    shape = model.input_of(model.input).shape
    if given and sorted(given[1:]) == sorted(shape[1:]):
        return given[0]
    return max(example[0], 1) if example and len(example) == len(shape) else 1


def _starts_with_a_window(graph: Graph) -> bool:
    return bool(next((n.plan for n in graph.nodes if n.op not in ("identity", "pad")), None))


def _needs_a_size(given: Sizes | None) -> InputError:
    message = f"input cannot be {times(given)}" if given else "The model does not give its input"
    return InputError(
        "input", f"{message}. Set Input to a size (in code, input=224x224).", {"input": "224x224"}
    )


def _likely(given: Sizes | None, channels: int | None, hints: Sequence[Hint]) -> Iterator[_Guess]:
    if not hints:
        return
    first, on_grid = hints[0], [hint for hint in hints if hint.kind in ("window", "norm")]
    if first.kind == "embedding" and given and len(given) < 3:
        yield _Guess(given[-1:], 1, "no_channels")
    if first.kind == "linear" and (features := read_features(given, channels, first.channels)):
        yield _Guess((), features, "flat")
    if first.kind == "sequence" and given and len(given) == 1:
        yield _Guess(given, channels or first.channels or 1, "channels_last")
    if first not in on_grid and not (given and on_grid):
        return
    declared = [hint.channels for hint in on_grid if hint.channels]
    ranks = [hint.rank for kind in ("window", "norm") for hint in on_grid if hint.kind == kind]
    rank = next(filter(None, ranks), min(len(given), 3) if given else 2)
    sizes, stated = read_input(given, channels, rank, declared[0] if declared else None)
    yield _Guess(sizes, stated or 1)
    if not channels and len(given or ()) <= rank:
        yield from (_Guess(sizes, count) for count in [3, 1, *sorted(declared)[:1]])


def _literal(given: Sizes | None, channels: int | None) -> Iterator[_Guess]:
    """For a model that reshapes its input before its first layer."""
    if not given:
        return
    if len(given) > 3 and not channels:
        yield _Guess(given[2:], given[1])
    if len(given) == 3 and not channels and min(given[0], given[-1]) <= 4:
        yield _Guess(given[1:], given[0]) if given[0] <= 4 else _Guess(given[:2], given[2])
        if given[0] > 4:
            yield _Guess(given[:2], given[2], "channels_last")
    if len(given) <= 3:
        yield from (_Guess(given, count) for count in ([channels] if channels else [1, 3]))
        yield _Guess(given, channels or 1, "channels_last")
        if channels in (None, 1):
            yield _Guess(given, 1, "no_channels")
    if len(given) == 2 and not channels:
        yield _Guess((), given[1], "flat")
    if len(given) == 1:
        yield from (_Guess(given * 2, count) for count in ([channels] if channels else [1, 3]))


def all_inputs(
    x: Tensor, spec: NetworkSpec, required: int, note: Callable[[str], Any]
) -> list[Tensor]:
    """The first input, and the others that `forward` needs."""
    if spec.other_inputs:
        return [x, *(ops.other_input(_batched(shape, x.shape[0])) for shape in spec.other_inputs)]
    if required > 1:
        note(
            f"forward takes {required} inputs, and all are taken to be like the first. "
            "Give other_inputs if they are not."
        )
    return [x, *(ops.other_input(x.shape, x.channel_dim) for _ in range(required - 1))]


def _batched(shape: Sizes, batch: int) -> Sizes:
    """One size of 1 is a number for each input, such as a label or a time step."""
    return (batch,) if shape == (1,) else (batch, *shape)
