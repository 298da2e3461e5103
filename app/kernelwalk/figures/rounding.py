"""How many digits a sum's numbers need, so that it adds up as it is printed."""

import math
from collections.abc import Sequence
from decimal import Decimal, localcontext
from functools import reduce
from itertools import chain
from operator import mul
from typing import NamedTuple

from kernelwalk.core.values import NOISE
from kernelwalk.figures.lettering import TERM_DIGITS, format_term, is_short, rounded, significant


class Total(NamedTuple):
    digits: int | None
    """For `format_term`, for each number in the sum. None where all are short, and so in full."""
    sign: str
    """= or ≈."""
    text: str


def total(products: Sequence[Sequence[float]], divisor: int = 1) -> Total:
    """The sum of some products, over a divisor."""
    numbers = list(chain.from_iterable(products))
    plain = sum(map(math.prod, products), 0.0) / divisor if divisor else math.nan
    whole = (
        divisor == 1
        and all(map(float.is_integer, numbers))
        and max(map(abs, numbers), default=0) < 1e6
    )
    if whole or not math.isfinite(plain):
        return Total(None, "=", format_term(plain))

    def as_printed(digits: int | None) -> Decimal:
        terms = (
            reduce(mul, [Decimal(rounded(n, digits)) for n in product]) for product in products
        )
        with localcontext(prec=60):
            return Decimal(sum(terms)) / divisor

    if all(map(is_short, numbers)):
        exact = as_printed(None)
        sign = "=" if Decimal(rounded(float(exact))) == exact else "≈"
        return Total(None, sign, format_term(float(exact)))
    value, scale = float(as_printed(17)), sum(abs(math.prod(p)) for p in products) / divisor
    if abs(value) <= NOISE * scale:
        return Total(TERM_DIGITS + 1, "≈", "0")
    value = float(significant(value))
    for digits in range(TERM_DIGITS, 18):
        if float(significant(float(as_printed(digits)))) == value:
            break
    return Total(digits, "≈", format_term(value))
