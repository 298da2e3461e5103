"""A framework's refusal of a layer, and advice that says what taking it would cost."""

from collections.abc import Mapping

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan, times
from kernelwalk.spec.sameness import same_values

_IN_PYTHON = {"true": "True", "false": "False"}


class RefusalError(Exception):
    """`fix` is the nearest spelling that is accepted, and `exact` a way to keep the values."""

    def __init__(self, field: str, rule: str, fix: dict[str, str], exact: str) -> None:
        self.field, self.rule, self.fix, self.exact = field, rule, fix, exact

    def advising(self, changes: Mapping[str, str], wanted: Plan, got: Plan | None) -> InputError:
        """`changes` turn the layer that was wanted into `got`, if they make a layer."""
        advice = f"With {changes_in_words(changes)},"
        if got is None:
            advice = f"Try it with {changes_in_words(changes)}."
        elif same_values(wanted, got):
            return InputError(
                self.field, f"{self.rule} {advice} it gives the same values.", self.fix
            )
        elif got.output == wanted.output:
            advice += " the size is the same, but the values change."
        else:
            advice += f" the values change, and the output is {times(got.output)}"
            advice += f", not {times(wanted.output)}."
        exact = f" To keep the values, {self.exact}." if self.exact else ""
        return InputError(self.field, f"{self.rule} {advice}{exact}", self.fix)


def changes_in_words(changes: Mapping[str, str]) -> str:
    """Switches are spelled as in Python, which the fields accept too."""
    spelled = {name: _IN_PYTHON.get(text, text) for name, text in changes.items()}
    words = (f"{name}={text}" if text else f"{name} left out" for name, text in spelled.items())
    return " and ".join(words)
