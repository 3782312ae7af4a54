"""Formatting finite numbers of any magnitude, with enough digits to distinguish them."""

import math
from collections.abc import Sequence

MIN_DIGITS = 4
MAX_DIGITS = 12


def format_significant(value: float, resolution: float = 0, sign: str = "") -> str:
    """Return `value` as text with `MIN_DIGITS` to `MAX_DIGITS` significant digits.

    Within those limits, all integer digits are kept, and the first two digits of a difference of
    `resolution` are shown. `sign` is "+" to print either sign.
    """
    exponent = math.floor(math.log10(abs(value) or 1))
    digits = max(MIN_DIGITS, exponent + 1)
    if 0 < resolution < math.inf:
        digits = max(digits, exponent - math.floor(math.log10(resolution)) + 2)
    return f"{value:{sign}z,.{min(digits, MAX_DIGITS)}g}"


def format_ticks(values: Sequence[float]) -> list[str]:
    """Return a label for each of the tick `values` of one axis, precise enough for their range."""
    return [format_significant(value, max(values) - min(values)) for value in values]
