"""Selecting the runs on each side of a claim, and the metric that is measured on them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from antlab.core.base.score_unit import UNITLESS, ScoreUnit
from antlab.core.evaluation.intervals import ValueRange
from antlab.core.studies.claims import Claim, Selector, flatten_selector
from antlab.core.studies.metrics import GOAL_METRICS, choose_default_metric, get_metric_unit


class RunSample(NamedTuple):
    """The data that claims use of one run in one condition."""

    run_file: str
    """The run's file name, which is the same for conditions that share the run."""
    factors: Mapping[str, Any]
    values: Mapping[str, Any]
    """The metrics, by name."""
    ranges: Mapping[str, ValueRange]
    """The range of each metric, by name."""
    curves: Mapping[str, Sequence[float]]
    unit: ScoreUnit = UNITLESS


SamplesByRun = dict[str, RunSample]
"""Samples by `RunSample.run_file`."""


def select_runs(samples: Sequence[RunSample], selector: Selector) -> SamplesByRun:
    """Return the `samples` that match `selector`, one for each run file.

    The result is empty if any value that `selector` lists has no matching run.
    """
    allowed = flatten_selector(selector)
    matching = [
        sample
        for sample in samples
        if all(sample.factors.get(key) in values for key, values in allowed.items())
    ]
    for key, values in allowed.items():
        if not all(any(sample.factors[key] == value for sample in matching) for value in values):
            return {}
    return {sample.run_file: sample for sample in matching}


def _list_sides(claim: Claim, samples: Sequence[RunSample]) -> list[list[RunSample]]:
    """Return the samples on each of the one or two sides of `claim`."""
    selectors = [claim.of] if claim.second_selector is None else [claim.of, claim.second_selector]
    return [list(select_runs(samples, selector).values()) for selector in selectors]


def resolve_metrics(claim: Claim, samples: Sequence[RunSample]) -> tuple[str, str]:
    """Return the metric of each side of `claim`. The default depends on its runs' units."""
    metric = claim.metric or choose_default_metric(
        {sample.unit for side in _list_sides(claim, samples) for sample in side}
    )
    return metric, claim.their_metric or claim.correlates_with or metric


def find_unit_error(claim: Claim, samples: Sequence[RunSample]) -> str:
    """Return why the claim's metrics have no meaning for its runs, or "" if they have one."""
    sides = zip(resolve_metrics(claim, samples), _list_sides(claim, samples), strict=False)
    uses = sorted({(metric, sample.unit) for metric, side in sides for sample in side})
    names = sorted({get_metric_unit(metric, unit) for metric, unit in uses})
    if len(names) > 1:
        return f"its runs have different units: {', '.join(name or 'none' for name in names)}"
    for metric, unit in uses:
        if metric in GOAL_METRICS and not unit.has_goal:
            return f"{metric} is undefined, since the task has no goal"
        if metric == "test_value" and not unit.name:
            return "test_value is undefined, since the task has no unit; use test_score"
        if metric == "test_score" and not unit.is_bounded:
            return f"test_score only rescales or clips the {unit.name}; use test_value"
    return ""
