"""A study's summary as CSV tables in long format, for other programs."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from antlab.core.studies.summary import Summary
from antlab.core.utils.formatting import format_value

Rows = Iterable[Sequence[Any]]


def _format_csv(headings: Sequence[str], rows: Rows) -> str:
    """Return `headings` and `rows` as CSV text, with cells that look like formulas escaped."""

    def format_cell(value: Any) -> Any:
        # A spreadsheet would evaluate text that looks like a formula.
        if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            return f"'{value}"
        return format_value(value) if isinstance(value, list) else value

    def format_row(row: Sequence[Any]) -> str:
        # The writer quotes a cell for a carriage return only if its own line end has one.
        text = io.StringIO()
        csv.writer(text, lineterminator="\r\n").writerow(map(format_cell, row))
        return text.getvalue().removesuffix("\r\n") + "\n"

    return "".join(map(format_row, (headings, *rows)))


def format_csv_tables(summary: Summary) -> dict[str, str]:
    """Return the CSV text of the tables runs, conditions, curves, pairs and claims, by name."""
    factors = {result.name: result.factors for result in summary.results}
    factor_keys = list(summary.results[0].factors)
    metric_names = list(dict.fromkeys(name for run in summary.runs for name in run.values))
    result_fields = ("test_solved", "success_rate", "generations_to_solve", "seconds_to_solve")
    has_units = any(result.unit for result in summary.results)
    unit_headings = ("test_value", "test_value_low", "test_value_high", "unit") * has_units
    # A summary stored by an earlier release has neither interval, and must give its old tables.
    has_success_intervals = any(result.success_interval for result in summary.results)
    has_pair_intervals = any(pair.interval for pair in summary.pairs)
    pair_fields = ("first", "second", "difference", "cliffs_delta", "p", "p_holm")
    return {
        "runs": _format_csv(
            ["condition", *factor_keys, "seed", *metric_names, "file", "digest"],
            (
                [
                    run.condition,
                    *factors[run.condition].values(),
                    run.seed,
                    *map(run.values.get, metric_names),
                    run.file,
                    run.digest,
                ]
                for run in summary.runs
            ),
        ),
        "conditions": _format_csv(
            [
                "condition",
                *factor_keys,
                "runs",
                "test_score",
                "test_score_low",
                "test_score_high",
                *result_fields,
                *unit_headings,
                *("success_rate_low", "success_rate_high") * has_success_intervals,
            ],
            (
                [
                    result.name,
                    *result.factors.values(),
                    result.runs,
                    *result.test_score,
                    *(getattr(result, name) for name in result_fields),
                    *(*(result.test_value or (None,) * 3), result.unit) * has_units,
                    *(result.success_interval or (None, None)) * has_success_intervals,
                ]
                for result in summary.results
            ),
        ),
        "curves": _format_csv(
            ["condition", "curve", "axis", "x", "mean", "low", "high"],
            (
                (curve.condition, curve.name, curve.axis, *point)
                for curve in summary.curves
                for point in zip(curve.x, curve.mean, curve.low, curve.high, strict=True)
            ),
        ),
        "pairs": _format_csv(
            [
                *pair_fields,
                *("difference_low", "difference_high") * has_pair_intervals,
                *("unit",) * has_units,
            ],
            (
                [
                    *(getattr(pair, name) for name in pair_fields),
                    *(pair.interval or ()),
                    *(pair.unit,) * has_units,
                ]
                for pair in summary.pairs
            ),
        ),
        "claims": _format_csv(
            ["claim", "measured", "verdict"],
            (verdict.format_cells() for verdict in summary.verdicts),
        ),
    }
