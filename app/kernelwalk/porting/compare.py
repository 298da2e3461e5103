"""What each framework makes of the same fields, and whether that is the same layer."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import AXIS_NAMES, Plan, times
from kernelwalk.core.windows import taps
from kernelwalk.spec.frameworks import RULES
from kernelwalk.spec.layer import FRAMEWORK_NAMES, Framework, LayerSpec
from kernelwalk.spec.refusal import RefusalError, changes_in_words
from kernelwalk.spec.resolve import resolve, unchecked_plan
from kernelwalk.spec.sameness import same_values
from kernelwalk.spec.sizes import sizes_text
from kernelwalk.spec.twin import explicit_fields

Fields = dict[str, str]
_MOST_REPAIRS = 8


class Window(BaseModel):
    first: int = Field(description="The first coordinate; padding is below 0.")
    last: int = Field(description="The last coordinate.")
    step: int = Field(description="The distance between taps.")


class Spelling(BaseModel):
    """A spelling that a framework accepts, and what it does."""

    fields: Fields = Field(description="The layer as URL text, without x, w and bias.")
    changes: Fields = Field(description="How it differs from `asked`; an empty field is removed.")
    output: list[int] = Field(description="Spatial sizes.")
    padding: list[list[int]] = Field(description="Resolved, [before, after] per axis.")
    first_window: list[Window] = Field(
        description="Per axis, the input cells that the first window reads; when transposed, the "
        "output cells that the first input stamps."
    )
    reads: str = Field(description="`first_window` as text, as in “−1…1 × −1…1”.")
    starts: str = Field(
        description="Where the first window starts, as in “1 cell before the input”."
    )
    same: bool = Field(description="Whether it computes the same values as the current layer.")


class FrameworkRow(BaseModel):
    framework: Framework = Field(description="The value of the `framework` field.")
    name: str = Field(description="The framework's name in prose.")
    asked: Fields = Field(description="The current fields, as this framework is asked them.")
    refusal: str | None = Field(description="Why it refuses `asked`; null if it accepts.")
    reading: Spelling | None = Field(
        description="What it makes of `asked` or, after a refusal, of the nearest spelling that "
        "it accepts. Null if there is none."
    )
    equivalent: Spelling | None = Field(
        description="A spelling that computes the same values. Null if that takes an extra step, "
        "which /code writes out."
    )


class Comparison(BaseModel):
    frameworks: list[FrameworkRow] = Field(description="PyTorch, Keras and ONNX.")
    summary: str = Field(description="The outcome in one sentence.")


def compare(spec: LayerSpec) -> Comparison:
    """What each framework makes of these fields, and how it would spell the same layer."""
    try:
        plan = resolve(spec)
    except InputError:  # a framework's refusal is worth comparing; any other fault comes again
        plan = resolve(spec.model_copy(update={"framework": None}))
    fields = _without_values(spec, plan)
    rows = [_row(framework, fields, plan) for framework in FRAMEWORK_NAMES]
    return Comparison(frameworks=rows, summary=_summary(rows, plan))


def _without_values(spec: LayerSpec, plan: Plan) -> Fields:
    fields = spec.model_copy(update=dict.fromkeys(("x", "w", "bias"))).as_query()
    implied = ("input", "kernel", "in_channels", "out_channels")
    return {k: v for k, v in explicit_fields(plan).items() if k in implied} | fields


def _start_in_words(plan: Plan, firsts: list[int]) -> str:
    grid = "output" if plan.transposed else "input"

    def words(first: int) -> str:
        if first == 0:
            return f"at the {grid}'s first cell"
        return f"{counted(abs(first), 'cell')} {'before' if first < 0 else 'into'} the {grid}"

    if len(set(firsts)) == 1:
        return words(firsts[0])
    named = zip(firsts, AXIS_NAMES[plan.rank], strict=True)
    return ", and ".join(f"{words(first)} along the {name}" for first, name in named)


def _spelling(fields: Fields, asked: Fields, current: Plan) -> Spelling:
    fields = {name: text for name, text in fields.items() if text}
    plan = resolve(LayerSpec.parse(fields))
    windows = [taps(plan, axis, 0) for axis in plan.axes]
    changes = {k: fields.get(k, "") for k in asked | fields if asked.get(k) != fields.get(k)}
    return Spelling(
        fields=fields,
        changes=changes,
        output=list(plan.output),
        padding=[[axis.before, axis.after] for axis in plan.axes],
        first_window=[Window(first=w[0], last=w[-1], step=w.step) for w in windows],
        reads=" × ".join(f"{w[0]}…{w[-1]}" for w in windows).replace("-", "−"),
        starts=_start_in_words(plan, [window[0] for window in windows]),
        same=same_values(plan, current),
    )


def _repaired(asked: Fields, error: InputError, plan: Plan) -> Spelling | None:
    """Follow the framework's own advice until it accepts."""
    fields = asked
    for _ in range(_MOST_REPAIRS):
        if not error.fix:
            break
        fields = fields | error.fix
        try:
            return _spelling(fields, asked, plan)
        except InputError as next_error:
            error = next_error
    return None


def _other_spellings(asked: Fields, plan: Plan) -> Iterator[Fields]:
    """Other ways to write the layer, the smallest change first."""
    if plan.adaptive:
        return
    explicit = explicit_fields(plan)
    plain = asked | {"output_size": "", "output_padding": explicit.get("output_padding", "")}
    if not plan.weighted:
        plain["stride"] = explicit["stride"]
    paddings = [explicit.get("padding", ""), "same", "valid", "causal"]
    others: list[Fields] = [{}]
    if plan.transposed:
        extras = [max(a.before - a.after + a.output_padding, 0) for a in plan.axes]
        even = sizes_text(max(axis.before, 0) for axis in plan.axes)
        yield plain | {"padding": even, "output_padding": sizes_text(extras) if any(extras) else ""}
        others += [{"output_padding": ""}, {"output_padding": "0"}]
    elif not plan.weighted:
        others += [{"ceil_mode": ""}, {"ceil_mode": "true"}]
        paddings.append(sizes_text(axis.before for axis in plan.axes))
    if plan.op == "avg_pool":
        divisors = ("", str(plan.count_include_pad).lower())
        others = [other | {"count_include_pad": text} for other in others for text in divisors]
    for other in others:
        for padding in paddings:
            yield plain | other | {"padding": padding}


def _equivalent(asked: Fields, plan: Plan) -> Spelling | None:
    for fields in _other_spellings(asked, plan):
        try:
            if same_values(resolve(LayerSpec.parse(fields)), plan):
                return _spelling(fields, asked, plan)
        except InputError:
            continue
    return None


def _advised(asked: Fields, instead: Spelling, plan: Plan) -> str | None:
    """The framework's rule, with the advice that leads to the spelling shown beside it."""
    try:
        spec = LayerSpec.parse(asked)
        RULES[spec.framework].check(spec, unchecked_plan(spec))
    except RefusalError as refusal:
        got = resolve(LayerSpec.parse(instead.fields))
        return refusal.advising(instead.changes, plan, got).message
    except InputError:  # in this framework the fields make no layer at all
        return None
    return None


def _row(framework: Framework, fields: Fields, plan: Plan) -> FrameworkRow:
    asked, refusal = fields | {"framework": framework}, None
    reading: Spelling | None
    try:
        reading = _spelling(asked, asked, plan)
    except InputError as error:
        refusal, reading = error.message, _repaired(asked, error, plan)
    equivalent = reading if reading and reading.same else _equivalent(asked, plan)
    if refusal and (reading := equivalent or reading):
        refusal = _advised(asked, reading, plan) or refusal
    return FrameworkRow(
        framework=framework,
        name=FRAMEWORK_NAMES[framework],
        asked=asked,
        refusal=refusal,
        reading=reading,
        equivalent=equivalent,
    )


def _summary(rows: list[FrameworkRow], plan: Plan) -> str:
    clauses = [f"{row.name} {verdict}" for row in rows if (verdict := _verdict(row, plan))]
    return "; ".join(clauses) + "." if clauses else "All three frameworks compute the same values."


def _verdict(row: FrameworkRow, plan: Plan) -> str:
    if (reading := row.reading) is None:
        return "has no such layer"
    changes = changes_in_words(reading.changes)
    if reading.same:
        return f"needs {changes} for the same values" if row.refusal else ""
    start = f"refuses this, and with {changes} " if row.refusal else ""
    if tuple(reading.output) != plan.output:
        return f"{start}gives {times(reading.output)}, not {times(plan.output)}"
    firsts = [taps(plan, axis, 0)[0] for axis in plan.axes]
    if firsts == [window.first for window in reading.first_window]:
        return f"{start}also gives {times(plan.output)}, but other values"
    verb = "writes to" if plan.transposed else "reads"
    first = f"its first window starts {reading.starts}"
    return f"{start}also gives {times(plan.output)}, but {verb} other cells ({first})"
