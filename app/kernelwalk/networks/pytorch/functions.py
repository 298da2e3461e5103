"""The whole table, for those who look functions up in it."""

from kernelwalk.networks.pytorch import layers, tensors
from kernelwalk.networks.pytorch.table import FUNCTIONAL, FUNCTIONS, Rule, plain_name

__all__ = ["layers", "rule_for", "tensors"]


def rule_for(name: str, is_functional: bool = False) -> Rule | None:
    plain = plain_name(name)
    found = (FUNCTIONAL.get(plain) if is_functional else None) or FUNCTIONS.get(plain)
    if found and name == f"__r{plain}__":
        return lambda second, first: found(first, second)
    return found
