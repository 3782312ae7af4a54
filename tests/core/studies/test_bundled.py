"""Bundled studies have enough runs to decide their claims, and their results are current."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.base.settings import normalize_config
from antlab.core.evaluation.intervals import ValueRange
from antlab.core.studies.samples import RunSample, resolve_metrics, select_runs
from antlab.core.studies.verdicts import REFUTED, SUPPORTED, evaluate_claim
from antlab.core.tasks.registry import TASKS
from tests.helpers import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*(no effect|share their runs)")

TRIAL_COUNT = 150
FRACTION_SCALE = ValueRange()

# Each metric's typical mean, standard deviation between runs, and scale, measured on other seeds.
METRIC_DISTRIBUTIONS = {
    "success": (0.3, 0.3, ValueRange()),
    "test_score": (0.75, 0.2, ValueRange()),
    "final_best": (0.55, 0.3, ValueRange()),
    "path_leap": (0.4, 0.2, ValueRange()),
    "overall_leap": (0.4, 0.1, ValueRange()),
    "r_p": (0.2, 0.06, ValueRange(-np.inf, 1)),
    "voters": (0.6, 0.3, ValueRange(0, np.inf)),
    "solved_at": (70, 40, ValueRange(1, 200)),
    "test_solved": (0.1, 0.13, FRACTION_SCALE),
    "area": (0.92, 0.02, FRACTION_SCALE),
    "together": (0.8, 0.03, FRACTION_SCALE),
    "best_alone": (0.8, 0.12, FRACTION_SCALE),
    "experts_used": (3, 2, ValueRange(1, 16)),
    "large_perfect": (0.3, 0.4, FRACTION_SCALE),
}


def get_distribution(metric):
    return METRIC_DISTRIBUTIONS[metric.removesuffix("_early").removesuffix("_late")]


def draw_metric_values(random, metric, mean, deviation, scale, count):
    if metric == "success":
        return (random.random(count) < mean).astype(float)
    if np.isinf(scale[:2]).any():
        return random.normal(mean, deviation, count).clip(*scale[:2])
    width = scale.high - scale.low
    fraction = np.clip((mean - scale.low) / width, 0.001, 0.999)
    concentration = max(fraction * (1 - fraction) / (deviation / width) ** 2 - 1, 0.5)
    return scale.low + width * random.beta(
        fraction * concentration, (1 - fraction) * concentration, count
    )


def get_true_means(claim, typical_mean, deviation):
    """Return the true mean that warrants each verdict, if the other side's is `typical_mean`."""
    if claim.above is not None:
        return {SUPPORTED: typical_mean + claim.margin, REFUTED: typical_mean}
    if claim.matches is not None:
        return {SUPPORTED: typical_mean, REFUTED: typical_mean - 2 * claim.margin}
    if claim.at_least is not None:
        return {SUPPORTED: claim.at_least + deviation, REFUTED: claim.at_least - deviation}
    return {SUPPORTED: claim.at_most - deviation, REFUTED: claim.at_most + deviation}


def simulate_samples(random, sides):
    """Return simulated runs for `sides`, each a tuple of planned runs, metric and true mean."""
    samples = {}
    for runs, metric, mean in sides:
        _, deviation, scale = get_distribution(metric)
        values = draw_metric_values(random, metric, mean, deviation, scale, len(runs))
        for (file, run), value in zip(runs.items(), values, strict=True):
            sample = samples.setdefault(file, run._replace(values={"generations": 200}, ranges={}))
            sample.values[metric], sample.ranges[metric] = value, scale
    return list(samples.values())


@pytest.mark.slow
@pytest.mark.parametrize("name", antlab.bundled_studies())
def test_planned_run_count_gives_each_claim_over_50_percent_power(name):
    """With simulated data, both the supported and the refuted verdict are usually reached."""
    study, random, tested_designs = antlab.load_study(name), np.random.default_rng(0), set()
    factors = {
        condition.name: normalize_config(condition.factors) for condition in study.conditions
    }
    runs = [
        RunSample(job.file, factors[job.condition_name], {}, {}, {}) for job in study.iterate_jobs()
    ]
    assert min(condition.seed_count for condition in study.conditions) >= 20
    for claim in study.table.claims:
        subject_runs = select_runs(runs, claim.of)
        rival_runs = (
            {} if claim.second_selector is None else select_runs(runs, claim.second_selector)
        )
        if claim.reaches is not None:  # a fraction of runs, like the success metric
            claim = claim.model_copy(update={"metric": "success", "reaches": None})
        criterion = claim.model_dump_json(exclude={"text", "of", "above", "matches"})
        design = criterion, claim.above is None, len(subject_runs), len(rival_runs)
        if claim.correlates_with or design in tested_designs:
            continue
        tested_designs.add(design)
        metric, rival_metric = resolve_metrics(claim, runs)
        typical_mean, deviation, _ = get_distribution(metric)
        rival = rival_runs, rival_metric, typical_mean
        for verdict, mean in get_true_means(claim, typical_mean, deviation).items():
            trials = (
                simulate_samples(random, [(subject_runs, metric, mean), rival])
                for _ in range(TRIAL_COUNT)
            )
            correct_count = sum(
                evaluate_claim(claim, samples).verdict == verdict for samples in trials
            )
            assert correct_count > TRIAL_COUNT / 2, (claim.text, verdict)


@pytest.mark.parametrize("name", [*filter(antlab.bundled_summary, antlab.bundled_studies())])
def test_bundled_summary_has_current_study_definition_and_all_planned_runs(name):
    study, summary = antlab.load_study(name), antlab.bundled_summary(name)
    assert summary.text == study.to_toml()
    assert sorted(run.file for run in summary.runs) == sorted(
        job.file for job in study.iterate_jobs()
    )


@pytest.mark.parametrize("name", [*filter(antlab.bundled_summary, antlab.bundled_studies())])
def test_docs_tables_contain_bundled_results_and_verdicts(name):
    study, summary = antlab.load_study(name), antlab.bundled_summary(name)
    page = "".join(
        (ROOT / "docs" / name).read_text("utf-8") for name in ("papers.md", "benchmarks.md")
    )
    assert all(" | ".join(result.format_cells()[:3]) in page for result in summary.results)
    for claim, verdict in zip(study.table.claims, summary.verdicts, strict=True):
        assert (verdict.claim, "95%" in verdict.measured) == (claim.text, True)
        assert " | ".join(verdict.format_cells()) in page


@pytest.mark.parametrize("name", [*filter(antlab.bundled_summary, antlab.bundled_studies())])
def test_bundled_statistics_match_recomputation_from_bundled_runs(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    script = runpy.run_path(ROOT / "packaging" / "bundle_results.py")
    stored = antlab.bundled_summary(name)
    summary = script["recompute_statistics"](stored, antlab.load_study(name))
    assert [row.format_cells() for row in summary.results + summary.verdicts] == [
        row.format_cells() for row in stored.results + stored.verdicts
    ]
    assert [pair.format_cells() for pair in summary.pairs] == [
        pair.format_cells() for pair in stored.pairs
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in antlab.bundled_studies() if name not in TASKS.list_names()]
)
def test_paper_study_runs_and_its_paper_figure_has_data(name):
    signs = {"evolution.generations": 50, "evolution.population": 20, "evolution.boards": 20}
    tiling = {"evolution.generations": 2, "evolution.population": 20, "task.steps": 20}
    antlab.run_study(name, "study", 1, signs if name.startswith("ant") else tiling, workers=1)
    draw_figure = runpy.run_path(ROOT / "packaging" / "paper_figures.py")["FIGURES"][name]
    figure = draw_figure(antlab.summarise_study("study"), Path("study"))
    assert all(axes.has_data() for axes in figure.axes)
