"""A layer's shape as the command line prints it."""

from kernelwalk.core.counts import count_formulas
from kernelwalk.core.derivation import derivation
from kernelwalk.core.notes import counted, notes
from kernelwalk.core.plan import Plan, times


def shape_text(plan: Plan) -> str:
    before, after = times(plan.input), times(plan.output)
    if max(plan.in_channels, plan.out_channels) > 1:
        before += f", {counted(plan.in_channels, 'channel')}"
        after += f", {counted(plan.out_channels, 'channel')}"
    lines = [f"{before} → {after}"]
    for axes, formulas in derivation(plan):
        which = f"  ({', '.join(axes)})" if len(axes) < plan.rank else ""
        for formula in formulas:
            lines += [f"  {formula.in_symbols}{which}", f"  {formula.in_numbers}"]
    lines.append(
        f"{counted(plan.parameters, 'parameter')}, {counted(plan.multiply_adds, 'multiply-add')}"
    )
    for formula in count_formulas(plan):
        lines += [f"  {formula.in_symbols}", f"  {formula.in_numbers}"]
    return "\n".join([*lines, *(f"- {note}" for note in notes(plan))])
