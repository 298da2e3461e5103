"""“I have 7, I want 14”: the layers that take one size to another."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any, get_args
from urllib.parse import urlencode

import numpy as np
from pydantic import BaseModel, Field

from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import uneven_overlap
from kernelwalk.core.plan import Op, Plan, Sizes, times
from kernelwalk.porting.candidates import Candidate, Wanted, candidates
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.layer import IDLE_FIELDS, LayerSpec
from kernelwalk.spec.resolve import no_use_for, per_axis, resolve
from kernelwalk.spec.sizes import PositiveSizes, looks_like_picture, padding_text, sizes_text
from kernelwalk.spec.tensors import implied_sizes

ParsedFields = dict[str, Any]

MOST_SOLUTIONS = 20
_TRIED_PER_AXIS, _KEPT_PER_AXIS, _TRIED_PER_OP = 60, 12, 40
_REPEATED_CELLS = 100_000
_SAME_ON_ALL_AXES = ("ceil_mode", "framework", "padding_mode")
_OP_ODDNESS = {"max_pool": 0.2, "avg_pool": 0.8, "adaptive_avg_pool": 3, "adaptive_max_pool": 4}


class SolveSpec(UnambiguousSpec):
    """The fields to keep, and the size wanted. Without `op`, every op is considered."""

    output: PositiveSizes = Field(description="The spatial sizes wanted.", examples=["14x14"])


class About(BaseModel):
    description: str = Field(description="The layer in a few words.")
    uneven_overlap: bool = Field(
        description="A transposed layer whose stamps overlap unevenly or leave gaps, which is the "
        "source of checkerboard artefacts."
    )
    query: str = Field(description="The query string that opens the layer in the explorer.")


class Solutions(BaseModel):
    solutions: list[ParsedFields] = Field(
        description=f"Up to {MOST_SOLUTIONS} layers, usual ones first. Each can go to /shape as is."
    )
    about: list[About] = Field(description="One item for each solution, in the same order.")
    summary: str = Field(description="The outcome in one sentence.")


def solve(spec: SolveSpec) -> Solutions:
    """Layers that take `input` to `output` and keep every field given, usual ones first."""
    given = spec.given_fields()
    del given["output"]
    size, kernel, in_channels, _ = implied_sizes(spec)
    if looks_like_picture(size):  # so that each solution is plainly a volume
        given["in_channels"] = in_channels
    output = per_axis(spec.output, len(size), "output")
    wanted = _wanted(spec, size, output, kernel)
    ranked: list[tuple[float, ParsedFields, Plan]] = []
    refusals = []
    for op in _ops(spec):
        fixed: ParsedFields = given | {"op": op, "input": size}
        for oddness, fields in islice(_guesses(op, wanted, fixed), _TRIED_PER_OP):
            try:
                plan = resolve(LayerSpec.model_construct(**fields | fixed))
            except InputError as error:
                refusals.append(error)
                continue
            if plan.output == output:
                ranked.append((oddness + _op_oddness(plan), fields | fixed, plan))
    if not ranked and (fault := next((e for e in refusals if e.where[0] in given), None)):
        raise fault
    ranked.sort(key=lambda item: item[0])
    # Each solution repeats the arrays that were given.
    cells = sum(value.size for value in given.values() if isinstance(value, np.ndarray))
    count = min(MOST_SOLUTIONS, 1 + _REPEATED_CELLS // max(cells, 1))
    return _answer(_distinct(ranked)[:count], given, f"{times(size)} to {times(output)}")


def solve_like(spec: LayerSpec, plan: Plan, output: str) -> Solutions:
    """Other windows for this layer: its input, channels, groups, bias and framework are kept."""
    kept: ParsedFields = {"input": plan.input, "output": output, "framework": spec.framework}
    if max(plan.in_channels, plan.out_channels) > 1 or plan.rank == 3:
        kept |= {"in_channels": plan.in_channels, "out_channels": plan.out_channels}
    if plan.weighted and plan.groups > 1:
        kept["groups"] = plan.groups
    if plan.has_bias:
        kept["bias"] = spec.bias
    return solve(SolveSpec.parse(kept))


def _wanted(spec: SolveSpec, size: Sizes, output: Sizes, kernel: Sizes | None) -> list[Wanted]:
    def column(values: Any, field: str, default: int | None = None) -> tuple[Any, ...]:
        given = values if isinstance(values, tuple) else (values or default,)
        return per_axis(given, len(size), field)

    columns = (
        column(kernel, "kernel"),
        column(spec.stride, "stride"),
        column(spec.dilation, "dilation", 1),
        column(spec.padding, "padding"),
        column(spec.output_padding, "output_padding"),
    )
    return list(map(Wanted._make, zip(size, output, *columns, strict=True)))


def _ops(spec: SolveSpec) -> list[Op]:
    asked: list[Op] = [spec.op] if "op" in spec.model_fields_set else list(get_args(Op))
    ops = [op for op in asked if not IDLE_FIELDS[op] & spec.model_fields_set]
    if not ops:
        name = min(IDLE_FIELDS[asked[0]] & spec.model_fields_set)
        if len(asked) == 1:
            raise no_use_for(asked[0], name)
        message = f"No kind of layer takes {name} together with the other fields. Leave one out."
        raise InputError(name, message, {name: ""})
    return ops


def _guesses(
    op: Op, wanted: list[Wanted], fixed: ParsedFields
) -> Iterator[tuple[float, ParsedFields]]:
    if op.startswith("adaptive"):
        yield 0, {"output_size": tuple(axis.output for axis in wanted)}
        return
    options = {axis: _working(op, axis, fixed) for axis in set(wanted)}
    # Axes that ask the same get the same answer.
    choices = [dict(zip(options, picks, strict=True)) for picks in product(*options.values())]
    scored = [(_joint_oddness(list(choice.values())), choice) for choice in choices]
    for oddness, choice in sorted(scored, key=lambda item: item[0]):
        if fields := _fields([choice[axis] for axis in wanted], fixed):
            yield oddness, fields


def _working(op: Op, axis: Wanted, fixed: ParsedFields) -> list[Candidate]:
    """The candidates that the rules accept on this axis alone."""
    shared = {name: fixed[name] for name in _SAME_ON_ALL_AXES if name in fixed}
    shared |= {"op": op, "input": (axis.input,), "dilation": (axis.dilation,)}
    if (groups := fixed.get("groups")) and groups == fixed.get("in_channels"):
        shared |= dict.fromkeys(("in_channels", "out_channels", "groups"), groups)  # depthwise
    guesses = candidates(op, axis)
    if "output_size" in fixed:
        shared["output_size"] = (axis.output,)
    if fixed.get("framework") == "keras" and axis.padding is None:
        guesses = [guess for guess in guesses if guess.padding in ("same", (0, 0))]
    found: list[Candidate] = []
    for guess in guesses[:_TRIED_PER_AXIS]:
        fields = _fields([guess], fixed | {"output_padding": axis.output_padding})
        try:
            plan = resolve(LayerSpec.model_construct(**fields | shared))
        except InputError:
            continue
        if plan.output == (axis.output,):
            found.append(guess)
        if len(found) == _KEPT_PER_AXIS:
            break
    return found


def _joint_oddness(picks: list[Candidate]) -> float:
    differing = len({pick.kernel for pick in picks}) + len({pick.stride for pick in picks}) - 2
    return sum(pick.oddness for pick in picks) / len(picks) + differing


def _fields(picks: list[Candidate], fixed: ParsedFields) -> ParsedFields:
    """The layer that does each pick on its axis; empty if their paddings cannot be combined."""
    _, kernel, stride, padding, extras = zip(*picks, strict=True)
    named = isinstance(padding[0], str)
    if len({p if isinstance(p, str) else "numbers" for p in padding}) > 1:
        return {}
    fields = {"kernel": kernel, "stride": stride, "padding": padding[0] if named else padding}
    # To Keras an absent output_padding is not 0.
    zero_matters = fixed.get("framework") == "keras" and (
        padding[0] == "same" or any(k < s for k, s in zip(kernel, stride, strict=True))
    )
    if any(extras) or (0 in extras and (zero_matters or fixed.get("output_padding") is not None)):
        fields["output_padding"] = tuple(extra or 0 for extra in extras)
    return fields


def _op_oddness(plan: Plan) -> float:
    grows = any(axis.output > axis.input for axis in plan.axes)
    shrinks = any(axis.output < axis.input for axis in plan.axes)
    against_its_nature = not grows if plan.transposed else grows
    idle_pool = not plan.weighted and not shrinks
    return _OP_ODDNESS.get(plan.op, 0) + 8 * against_its_nature + 4 * idle_pool


def _distinct(ranked: list[tuple[float, ParsedFields, Plan]]) -> list[tuple[ParsedFields, Plan]]:
    """One spelling of each layer."""
    first: dict[object, tuple[ParsedFields, Plan]] = {}
    for _, fields, plan in ranked:
        first.setdefault((plan.op, plan.axes), (fields, plan))
    return list(first.values())


def _plain(name: str, value: Any, given: bool) -> Any:
    """A field as JSON. A value that was given keeps its count of axes."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if not isinstance(value, tuple):
        return value
    items = [(v[0] if v[0] == v[1] else list(v)) if isinstance(v, tuple) else v for v in value]
    single = len(items) == 1 or (not given and items.count(items[0]) == len(items))
    return items[0] if single and name != "input" and isinstance(items[0], int) else items


def _answer(found: list[tuple[ParsedFields, Plan]], given: ParsedFields, change: str) -> Solutions:
    values = {name: given[name] for name in ("x", "w", "bias") if name in given}
    # Arrays can be large, so they are converted once and shared.
    plain = {name: _plain(name, value, True) for name, value in given.items()}
    values_query = LayerSpec.model_construct(**values).as_query()
    solutions, about = [], []
    for fields, plan in found:
        names = [name for name in LayerSpec.model_fields if name in fields]
        solutions.append(
            {n: plain[n] if n in plain else _plain(n, fields[n], False) for n in names}
        )
        bare = LayerSpec.model_construct(**{n: fields[n] for n in names if n not in values})
        about.append(
            About(
                description=_description(plan, fields),
                uneven_overlap=plan.transposed and any(map(uneven_overlap, plan.axes)),
                query=urlencode(bare.as_query() | values_query, safe=":,"),
            )
        )
    summary = f"No layer was found that takes {change} with these settings. Leave one of them free."
    if found:
        summary = f"The most usual way to go from {change}: {about[0].description}."
    return Solutions(solutions=solutions, about=about, summary=summary)


def _description(plan: Plan, fields: ParsedFields) -> str:
    kind = plan.op.replace("conv_transpose", "transposed conv").replace("_", " ")
    if plan.adaptive:
        return f"{kind} to {times(plan.output)}"
    details = (
        ("kernel", sizes_text(plan.kernel), ""),
        ("stride", sizes_text(axis.stride for axis in plan.axes), ""),
        ("dilation", sizes_text(axis.dilation for axis in plan.axes), "1"),
        ("padding", padding_text(fields["padding"]), "0"),
        ("output padding", sizes_text(fields.get("output_padding", (0,))), "0"),
    )
    shown = [f"{name} {text.replace('x', '×')}" for name, text, usual in details if text != usual]
    return ", ".join([kind, *shown])
