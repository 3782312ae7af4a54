"""The summary of a study, which the report and the window show.

The fields of every model here are keys of `summary.json`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from antlab.core.base.score_unit import UNITLESS, ScoreUnit
from antlab.core.base.settings import normalize_config
from antlab.core.jit.arrays import Array
from antlab.core.studies.formatting import MISSING_TEXT, format_estimate, format_percentage
from antlab.core.studies.manifest import ConditionEntry, StoredModel
from antlab.core.studies.metrics import (
    get_metric_range,
    is_score_curve,
)
from antlab.core.studies.samples import RunSample
from antlab.core.studies.verdicts import Verdict
from antlab.resources import RESOURCE_DIRECTORY

SIGNIFICANCE_LEVEL = 0.05
RESULT_HEADINGS = (
    "Condition",
    "Runs",
    "Test score (95%)",
    "Boards solved",
    "Runs that succeed (95%)",
    "Time to solve",
)
PAIR_HEADINGS = ("First", "Second", "Difference (95%)", "Cliff's delta", "p", "Corrected p")


class RunRow(StoredModel):
    """One finished run of one condition."""

    condition: str
    file: str
    seed: int
    digest: str
    values: dict[str, float | None]
    """The metrics, by name."""

    def get_test_result(self, unit: str) -> float:
        """Return the metric `test_value` if `unit` is not empty, else `test_score`."""
        return self.values["test_value" if unit else "test_score"] or 0.0


class MeanCurve(StoredModel):
    """A curve averaged over a condition's runs, with its 95% interval at each point."""

    condition: str
    name: str
    axis: str
    """The label of the x axis."""
    x: list[float]
    mean: list[float]
    low: list[float]
    high: list[float]
    method: str = "Bayesian bootstrap"
    """How `low` and `high` were computed. The default is that of summaries stored without it."""

    @property
    def group_and_label(self) -> tuple[str, str]:
        """The name of the figure that it is plotted in, and its label within that figure."""
        group, _, label = (
            (self.name, "", "") if is_score_curve(self.name) else self.name.partition(": ")
        )
        return group, label


class ConditionResult(ConditionEntry):
    """The statistics of one condition's finished runs."""

    runs: int
    """The number of finished runs."""
    test_score: tuple[float, float, float]
    """The (mean, low, high) of the test scores, with a 95% interval."""
    test_solved: float | None
    """The mean fraction of test boards that are solved. None if the task has no goal."""
    success_rate: float | None
    """The fraction of runs that succeed. None if the task has no goal."""
    generations_to_solve: float | None
    """The median over the runs whose validation succeeded, or None if none did."""
    seconds_to_solve: float | None
    """The median over the same runs."""
    runs_that_solve: int | None = None
    """The number of runs whose validation succeeded."""
    unit: str = ""
    test_value: tuple[float, float, float] | None = None
    """`test_score` in the task's own unit, if it has one."""
    success_interval: tuple[float, float] | None = None
    score_unit: ScoreUnit = UNITLESS

    def get_test_estimate(self, unit: str) -> tuple[float, float, float]:
        """Return (mean, low, high): `test_value` if `unit` is not empty, else `test_score`."""
        return self.test_value if unit and self.test_value else self.test_score

    def build_samples(
        self, rows: Sequence[RunRow], curves: Mapping[str, Array] = {}
    ) -> list[RunSample]:
        """Return the sample that claims use for each of `rows`, which are this condition's runs.

        `curves` maps curve names to arrays of shape (len(rows), point_count).
        """
        factors = normalize_config(self.factors)  # a claim may name an arm with other capitals
        ranges = {
            metric: get_metric_range(metric, self.settings, self.score_unit)
            for metric in {metric for row in rows for metric in row.values}
        }
        return [
            RunSample(
                run_file=row.file,
                factors=factors,
                values=row.values,
                ranges=ranges,
                curves={name: y[index] for name, y in curves.items()},
                unit=self.score_unit,
            )
            for index, row in enumerate(rows)
        ]

    def format_cells(self) -> list[str]:
        """Return the row under `RESULT_HEADINGS`."""
        generations = self.generations_to_solve
        has_unsolved_runs = self.runs_that_solve not in (None, self.runs)
        count_text = f" ({self.runs_that_solve} of {self.runs} runs)" if has_unsolved_runs else ""
        success = format_percentage(self.success_rate)
        if self.success_interval:
            success += f" ({' to '.join(map(format_percentage, self.success_interval))})"
        return [
            self.name,
            str(self.runs),
            format_estimate(*self.get_test_estimate(self.unit), self.unit),
            format_percentage(self.test_solved, 1),
            success,
            MISSING_TEXT
            if generations is None
            else f"{generations:,.0f} generations, {self.seconds_to_solve:.1f} s{count_text}",
        ]


class PairwiseTest(StoredModel):
    """A rank test between two conditions' test scores."""

    first: str
    second: str
    difference: float
    cliffs_delta: float
    p: float
    p_holm: float
    interval: tuple[float, float] | None = None
    """The 95% interval on `difference`, which is in `unit`. It has no multiplicity correction."""
    unit: str = ""

    @property
    def is_significant(self) -> bool:
        """Whether the corrected p-value is below `SIGNIFICANCE_LEVEL`."""
        return self.p_holm < SIGNIFICANCE_LEVEL

    def format_cells(self) -> list[str]:
        """Return the row under `PAIR_HEADINGS`."""
        assert self.interval
        return [
            self.first,
            self.second,
            format_estimate(self.difference, *self.interval, self.unit, "+"),
            f"{self.cliffs_delta:+.2f}",
            f"{self.p:.3g}",
            f"{self.p_holm:.3g}",
        ]


class Summary(StoredModel):
    """Everything that is reported of a study. It is usable without the run files."""

    title: str
    text: str
    """The study as TOML."""
    planned: int
    """The number of distinct runs in the study, finished or not."""
    versions: dict[str, list[str]]
    runs: list[RunRow]
    results: list[ConditionResult]
    curves: list[MeanCurve]
    pairs: list[PairwiseTest]
    verdicts: list[Verdict]

    @property
    def finished_count(self) -> int:
        """The number of distinct finished runs."""
        return len({run.file for run in self.runs})

    @property
    def unit(self) -> str:
        """The name of the unit that all conditions have, or "" if they differ or have none."""
        units = {result.unit for result in self.results}
        return units.pop() if len(units) == 1 else ""

    def list_samples(self) -> list[RunSample]:
        """Return the sample of each run in each condition, without its curves."""
        rows_by_condition = defaultdict(list)
        for row in self.runs:
            rows_by_condition[row.condition].append(row)
        return [
            sample
            for result in self.results
            for sample in result.build_samples(rows_by_condition[result.name])
        ]

    def split_by_unit(self) -> dict[str, Summary]:
        """Return, by unit, a summary whose `results` and `runs` are those with that unit."""
        units = {result.name: result.unit for result in self.results}
        return {
            unit: self.model_copy(
                update={
                    "results": [result for result in self.results if result.unit == unit],
                    "runs": [run for run in self.runs if units[run.condition] == unit],
                }
            )
            for unit in dict.fromkeys(units.values())
        }

    def get_curves(self, name: str) -> list[MeanCurve]:
        """Return every condition's curves in the figure `name`, one of `curve_names`."""
        return [curve for curve in self.curves if curve.group_and_label[0] == name]

    @property
    def curve_names(self) -> list[str]:
        """The names of the figures that the curves are grouped into."""
        return list(dict.fromkeys(curve.group_and_label[0] for curve in self.curves))


def bundled_summary(name: str) -> Summary | None:
    """Return the stored results of the bundled study `name`, or None if it has none."""
    path = RESOURCE_DIRECTORY / "studies" / f"{name}.json"
    return Summary.model_validate_json(path.read_bytes()) if path.exists() else None
