"""Computes a study's `Summary` from its finished runs: means, curves, tests and verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.errors import InputError
from antlab.core.evaluation.intervals import MeanTerm, estimate_mean
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Array
from antlab.core.studies.claims import Claim
from antlab.core.studies.jobs import is_run_complete
from antlab.core.studies.manifest import (
    ConditionEntry,
    Manifest,
    read_manifest,
)
from antlab.core.studies.metrics import (
    RunCurves,
    get_metric_range,
    read_curves,
    read_metrics,
)
from antlab.core.studies.statistics import apply_holm_correction, compute_rank_test
from antlab.core.studies.summary import (
    ConditionResult,
    MeanCurve,
    PairwiseTest,
    RunRow,
    Summary,
)
from antlab.core.studies.verdicts import evaluate_claim
from antlab.core.utils.files import PathArgument

CURVE_DIGITS = 8
"""The significant digits that are stored of a curve's values."""
MAX_PAIR_COUNT = 2000
"""With more pairs than this, each condition is compared only with the first."""


class RunRecord(NamedTuple):
    """The data that is read from one finished run to summarise it."""

    row: RunRow
    curves: RunCurves
    versions: dict[str, str]
    unit: ScoreUnit


def _read_record(condition_name: str, file: str, run: Run) -> RunRecord:
    """Return the metrics, curves and versions of `run`, which is stored as `file`."""
    row = RunRow(
        condition=condition_name,
        file=file,
        seed=run.settings["seed"],
        digest=run.digest,
        values=read_metrics(run),
    )
    segment = run.segments[-1]
    revisions = {
        f"{component} revision": str(revision) for component, revision in segment.revisions.items()
    }
    return RunRecord(row, read_curves(run), segment.versions | revisions, run.score_unit)


def _collect_metric(records: Sequence[RunRecord], metric: str) -> Array:
    """Return `metric` for each of `records`, with NaN for None."""
    return np.array([record.row.values[metric] for record in records], float)


def _build_mean_term(
    condition: ConditionEntry, records: Sequence[RunRecord], metric: str
) -> MeanTerm:
    """Return a `MeanTerm`: the values of `metric` in `records`, and its range in `condition`."""
    return MeanTerm(
        _collect_metric(records, metric),
        get_metric_range(metric, condition.settings, records[0].unit),
    )


def _compute_result(condition: ConditionEntry, records: Sequence[RunRecord]) -> ConditionResult:
    """Return the statistics of `condition` from `records`, its finished runs."""

    def estimate_metric(metric: str) -> Any:
        return estimate_mean(_build_mean_term(condition, records, metric))

    unit = records[0].unit
    is_solved = ~np.isnan(_collect_metric(records, "solved_at"))
    generations = _collect_metric(records, "solved_at")[is_solved]
    seconds_per_generation = _collect_metric(records, "seconds") / _collect_metric(
        records, "generations"
    )
    success = estimate_metric("success") if unit.has_goal else None
    return ConditionResult(
        **{name: getattr(condition, name) for name in ConditionEntry.model_fields},
        runs=len(records),
        test_score=estimate_metric("test_score"),
        unit=unit.name,
        score_unit=unit,
        test_value=estimate_metric("test_value") if unit.name else None,
        test_solved=_collect_metric(records, "test_solved").mean() if unit.has_goal else None,
        success_rate=success and success[0],
        success_interval=success and success[1:],
        generations_to_solve=float(np.median(generations)) if is_solved.any() else None,
        seconds_to_solve=float(np.median(generations * seconds_per_generation[is_solved]))
        if is_solved.any()
        else None,
        runs_that_solve=is_solved.sum() if unit.has_goal else None,
    )


def _align_curves(records: Sequence[RunRecord]) -> Iterator[tuple[tuple[str, str], Array, Array]]:
    """Yield ((name, axis), x, y) for each curve, interpolated onto the x that reaches furthest.

    y has shape (run_count, point_count), for those of `records` that have the curve.
    """
    for key in dict.fromkeys(key for record in records for key in record.curves):
        curves = [record.curves[key] for record in records if key in record.curves]
        x = max((x for x, _ in curves), key=lambda x: x[-1])
        yield key, x, np.array([np.interp(x, *curve) for curve in curves])


def _compute_curve(
    condition_name: str, name: str, axis: str, x: Array, term: MeanTerm
) -> MeanCurve:
    """Return the mean and 95% band of `term`, whose values have shape (run_count, len(x))."""
    band = np.array(estimate_mean(term))
    if not term.is_binary:  # Student's interval is undefined at a point without spread.
        band = np.where(term.variance > 0, band, band[0])
    mean, low, high = ([float(f"{y:.{CURVE_DIGITS}g}") for y in row] for row in band.tolist())
    return MeanCurve(
        condition=condition_name,
        name=name,
        axis=axis,
        x=x.tolist(),
        mean=mean,
        low=low,
        high=high,
        method="exact binomial" if term.is_binary else "Student's t",
    )


def _compare_pairs(
    results: list[ConditionResult], groups: Mapping[str, Sequence[RunRecord]]
) -> list[PairwiseTest]:
    """Return rank tests, with Holm's correction, between pairs of the conditions `results`.

    A pair is tested if it differs in exactly one factor, has the same unit and shares no run.
    """
    files = {name: {record.row.file for record in records} for name, records in groups.items()}
    terms = {
        result.name: _build_mean_term(
            result, groups[result.name], "test_value" if result.unit else "test_score"
        )
        for result in results
    }
    candidates = [
        (first_result, second_result)
        for first_result, second_result in combinations(results, 2)
        if sum(
            first_result.factors[key] != second_result.factors[key] for key in first_result.factors
        )
        == 1
    ]
    if len(candidates) > MAX_PAIR_COUNT:
        candidates = [(results[0], other) for other in results[1:]]
    pairs = []
    for first_result, second_result in candidates:
        if first_result.unit == second_result.unit and files[first_result.name].isdisjoint(
            files[second_result.name]
        ):
            first, second = terms[first_result.name], terms[second_result.name]
            p, delta = compute_rank_test(first.values.tolist(), second.values.tolist())
            difference, low, high = map(float, estimate_mean(first, second._replace(factor=-1)))
            pairs.append(
                PairwiseTest(
                    first=first_result.name,
                    second=second_result.name,
                    difference=difference,
                    cliffs_delta=delta,
                    p=p,
                    p_holm=p,
                    interval=(low, high),
                    unit=first_result.unit,
                )
            )
    for pair, corrected in zip(
        pairs, apply_holm_correction([pair.p for pair in pairs]).tolist(), strict=True
    ):
        pair.p_holm = corrected
    return pairs


def summarise_records(manifest: Manifest, groups: Mapping[str, Sequence[RunRecord]]) -> Summary:
    """Return the summary of `manifest`'s study. `groups` has each condition's finished runs."""
    results = []
    curves = []
    samples = []
    versions = defaultdict(set)
    for condition in manifest.conditions:
        if not (records := groups.get(condition.name)):
            continue
        result = _compute_result(condition, records)
        results.append(result)
        aligned = list(_align_curves(records))
        for (name, axis), x, y in aligned:
            term = MeanTerm(y, get_metric_range(name, condition.settings, result.score_unit))
            curves.append(_compute_curve(condition.name, name, axis, x, term))
        complete_curves = {name: y for (name, _), _, y in aligned if len(y) == len(records)}
        samples += result.build_samples([record.row for record in records], complete_curves)
        for record in records:
            for package, version in record.versions.items():
                versions[package].add(version)
    claims = manifest.document["study"].get("claims", ())
    return Summary(
        title=manifest.title,
        text=manifest.text,
        planned=len({file for _, file in manifest.runs}),
        versions={
            package: sorted(package_versions) for package, package_versions in versions.items()
        },
        runs=[record.row for result in results for record in groups[result.name]],
        results=results,
        curves=curves,
        pairs=_compare_pairs(results, groups),
        verdicts=[evaluate_claim(Claim.parse(claim), samples) for claim in claims],
    )


def summarise_study(folder: PathArgument, known: dict[str, RunRecord] | None = None) -> Summary:
    """Return the summary of the finished runs of the study in the directory `folder`.

    `known` is an optional cache of the runs that were read, by file name. It is updated in place.
    """
    manifest = read_manifest(Path(folder))
    known = {} if known is None else known
    groups: dict[str, list[RunRecord]] = defaultdict(list)
    table = manifest.document["study"]
    conditions = {entry.name: entry for entry in manifest.conditions}
    for condition, file in manifest.runs:
        if file not in known and Path(folder, file).exists():
            with suppress(InputError):  # a corrupt run counts as unfinished
                run = Run(Path(folder, file))
                if conditions[condition].matches_run(run) and is_run_complete(
                    run, table.get("measures", ())
                ):
                    known[file] = _read_record(condition, file, run)
        if file in known:
            row = known[file].row.model_copy(update={"condition": condition})
            groups[condition].append(known[file]._replace(row=row))
    return summarise_records(manifest, groups)
