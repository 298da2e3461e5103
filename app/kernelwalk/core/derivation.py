"""The size formula that applies to a layer, in symbols and with its numbers filled in."""

from typing import Literal, NamedTuple

from kernelwalk.core.plan import AXIS_NAMES, Axis, Plan, ceil_div


class Formula(NamedTuple):
    """`name = ⌊top / bottom⌋ tail = result`. Parts are format strings over `numbers`."""

    name: str
    top: str
    numbers: dict[str, int]
    result: int
    bottom: str = ""
    rounding: Literal["⌊⌋", "⌈⌉"] = "⌊⌋"
    tail: str = ""

    def _line(self) -> str:
        if not self.bottom:
            return self.top
        top = f"({self.top})" if " " in self.top else self.top
        return f"{self.rounding[0]}{top} / {self.bottom}{self.rounding[1]}{self.tail}"

    @property
    def in_symbols(self) -> str:
        return f"{self.name} = {symbolic(self._line())}"

    @property
    def in_numbers(self) -> str:
        return f"{self.name} = {self._line().format_map(self.numbers)} = {self.result}"


def symbolic(part: str) -> str:
    return part.replace("·", "").replace("{", "").replace("}", "")


def _formulas(plan: Plan, axis: Axis) -> list[Formula]:
    k = "{k′}" if axis.dilation > 1 else "{k}"
    numbers = {
        "i": axis.input,
        "k": axis.kernel,
        "k′": axis.span,
        "s": axis.stride,
        "d": axis.dilation,
        "p": axis.before,
        "p₁": axis.before,
        "p₂": axis.after,
        "a": axis.output_padding,
    }
    if plan.adaptive:
        return [Formula("o", "{output size}", {"output size": axis.output}, axis.output)]
    steps = []
    if axis.dilation > 1:
        steps.append(Formula("k′", "{d}·({k} − 1) + 1", numbers, axis.span))
    even = axis.before == axis.after
    if plan.transposed:
        top = "{s}·({i} − 1) + " + k + (" − 2·{p}" if even else " − {p₁} − {p₂}")
        top += " + {a}" if axis.output_padding else ""
        return [*steps, Formula("o", top, numbers, axis.output)]
    top = "{i}" + (" + 2·{p}" if even else " + {p₁} + {p₂}") + " − " + k
    if not plan.ceil_mode:
        return [*steps, Formula("o", top, numbers, axis.output, "{s}", "⌊⌋", " + 1")]
    tail = " + 1 − 1" if drops_last_window(axis) else " + 1"
    return [*steps, Formula("o", top, numbers, axis.output, "{s}", "⌈⌉", tail)]


def drops_last_window(axis: Axis) -> bool:
    """Whether `ceil_mode` discarded a window that would have started past the input."""
    return ceil_div(axis.padded - axis.span, axis.stride) == axis.output


def distinct_axes(plan: Plan) -> dict[Axis, list[str]]:
    """Each different axis once, with the names of the axes that are like it."""
    named: dict[Axis, list[str]] = {}
    for axis, name in zip(plan.axes, AXIS_NAMES[plan.rank], strict=True):
        named.setdefault(axis, []).append(name)
    return named


def derivation(plan: Plan) -> list[tuple[list[str], list[Formula]]]:
    return [(names, _formulas(plan, axis)) for axis, names in distinct_axes(plan).items()]


def parameter_sum(plan: Plan) -> str:
    """Filters times the weights and the bias of one, as in 6 · (5 · 5 · 3 + 1) = 456."""
    one = " · ".join(map(str, (*plan.kernel, plan.in_channels // plan.groups)))
    return f"{plan.out_channels} · ({one}{' + 1' if plan.has_bias else ''}) = {plan.parameters:,}"
