"""Formatting a study's metric names, and its numbers with enough digits at any magnitude."""

import math
import re

from antlab.core.drawing.numbers import format_significant

MISSING_TEXT = "–"


def format_metric_value(value: float, unit: str = "", resolution: float = 0, sign: str = "") -> str:
    """Return `value` as text: with three decimals, or by `format_significant` if it has a `unit`.

    `resolution` is passed to `format_significant`. A `sign` of "+" marks positive values too.
    """
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return format_significant(value, resolution, sign) if unit else f"{value:{sign}.3f}"


def format_estimate(mean: float, low: float, high: float, unit: str = "", sign: str = "") -> str:
    """Return `mean` with its interval as text, such as "62.45 pellets (51.38 to 69.93)"."""
    interval_text = " to ".join(format_metric_value(end, unit, high - low) for end in (low, high))
    quantity = f"{format_metric_value(mean, unit, high - low, sign)} {unit}".strip()
    return f"{quantity} ({interval_text if math.isfinite(high - low) else 'no spread'})"


def format_percentage(fraction: float | None, decimals: int = 0) -> str:
    """Return `fraction` as a percentage with `decimals` decimals, or a dash for None."""
    return MISSING_TEXT if fraction is None else f"{fraction:.{decimals}%}"


def format_metric_name(metric: str) -> str:
    """Return `metric` with spaces for underscores, except in a symbol such as `r_p`."""
    return re.sub("_(?=[a-z]{2})", " ", metric)


def format_metric(metric: str, unit: str) -> str:
    """Return a metric's label, such as "test score", "test return" or "area in return"."""
    if not unit:
        return format_metric_name(metric)
    return f"test {unit}" if metric == "test_value" else f"{format_metric_name(metric)} in {unit}"
