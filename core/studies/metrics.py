"""The metrics and curves that a study reads from each finished run, with ranges and units."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.evaluation.intervals import UNBOUNDED, ValueRange
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Array
from antlab.core.studies.measures import MEASURES

MAX_CURVE_POINTS = 100
SUCCESS_THRESHOLD = 0.99
"""A run succeeds if its champion scores 1 on at least this fraction of the boards."""
GOAL_METRICS = ("test_solved", "success", "solved_at")
"""The metrics that are None for a task without a goal."""
TRAINING_METRICS = ("area", "final_best")
"""The metrics of the best training score. They are in the task's unit only if it is unbounded."""
SCORE_CURVES = {"validation": "validation score", "best": "best training score"}
"""By history column, the curves that are in the task's unit if it has one."""
SOLVED_CURVE_NAME = "share of validation boards solved"
RunCurves = dict[tuple[str, str], tuple[Array, Array]]
"""The x and y of each curve, by its name and the name of its x axis."""


def is_score_curve(name: str) -> bool:
    """Return whether `name` is one of `SCORE_CURVES`, with or without a unit."""
    return name.startswith(tuple(SCORE_CURVES.values()))


def get_metric_unit(name: str, unit: ScoreUnit) -> str:
    """Return `unit.name` if the metric or curve `name` is measured in it, else ""."""
    has_unit = name == "test_value" or is_score_curve(name)
    return unit.name if has_unit or (name in TRAINING_METRICS and not unit.is_bounded) else ""


def get_metric_range(name: str, settings: Mapping[str, Any], unit: ScoreUnit) -> ValueRange:
    """Return the bounds of the metric or curve `name` in a condition with these `settings`."""
    if get_metric_unit(name, unit):
        return ValueRange(unit.to_value(0.0), unit.to_value(1.0)) if unit.is_bounded else UNBOUNDED
    if name == "test_score" and not unit.has_goal:
        return UNBOUNDED
    if name in ("generations", "solved_at"):
        return ValueRange(1, settings["evolution"]["generations"])
    if name == "experts_used":
        return ValueRange(1, settings["controller"]["experts"])
    if name.startswith(("seconds", "voters")):
        return ValueRange(0, math.inf)
    if name.startswith("r_p"):
        return ValueRange(-math.inf, 1)
    return ValueRange()


def choose_default_metric(units: Collection[ScoreUnit]) -> str:
    """Return "test_score" if `units` all have the same bounded range, else "test_value"."""
    ranges = {(unit.name, unit.low, unit.high) for unit in units}
    is_comparable = len(ranges) <= 1 and all(unit.is_bounded for unit in units)
    return "test_score" if is_comparable else "test_value"


def read_metrics(run: Run) -> dict[str, float | None]:
    """Return the metrics of the finished `run` by name: its row of `runs.csv`."""
    history, unit = run.history, run.score_unit
    total_generations = run.settings["evolution"]["generations"]
    assert run.metadata.test
    score, solved_fraction = run.metadata.test
    solved_indices = np.flatnonzero(history["validation_solved"] >= SUCCESS_THRESHOLD)
    final_best = history["best"][-1]
    area = (
        history["best"].sum() + final_best * (total_generations - run.generations)
    ) / total_generations
    training = {
        name: unit.to_value(float(best)) if get_metric_unit(name, unit) else float(best)
        for name, best in zip(TRAINING_METRICS, (area, final_best), strict=True)
    }
    values: dict[str, float | None] = {
        "test_score": unit.clip_score(score),
        "test_solved": solved_fraction,
        "success": float(unit.has_goal and solved_fraction >= SUCCESS_THRESHOLD),
        **training,
        "generations": run.generations,
        "seconds": round(run.metadata.seconds, 3),
        "solved_at": float(solved_indices[0] + 1) if len(solved_indices) else None,
    }
    if not unit.has_goal:
        values |= dict.fromkeys(GOAL_METRICS)
    for measure_result in run.metadata.measures.values():
        values |= measure_result["values"]
    if unit.name:
        values["test_value"] = unit.to_value(score)
    return values


def read_curves(run: Run) -> RunCurves:
    """Return the curves of the finished `run`, including those of its measures.

    History curves have at most `MAX_CURVE_POINTS` points, and keep their last value after an early
    stop.
    """
    history, unit, evolution = run.history, run.score_unit, run.settings["evolution"]
    total_generations = evolution["generations"]

    def resample_column(column: str) -> tuple[Array, Array]:
        step = 1 if column == "best" else min(evolution["validate_every"], total_generations)
        x = np.unique(np.linspace(1, total_generations // step, MAX_CURVE_POINTS).round() * step)
        is_valid = ~np.isnan(history[column])
        return x, np.interp(x, history["generation"][is_valid], history[column][is_valid])

    curves: RunCurves = {}
    for column, name in SCORE_CURVES.items():
        x, y = resample_column(column)
        curves[f"{name}, in {unit.name}" if unit.name else name, "generation"] = x, unit.to_value(y)
    if unit.has_goal:
        curves[SOLVED_CURVE_NAME, "generation"] = resample_column("validation_solved")
    for name, measure_result in run.metadata.measures.items():
        for label, (x, y) in measure_result["curves"].items():
            curves[label, MEASURES[name].axis_label] = np.array(x), np.array(y)
    return curves
