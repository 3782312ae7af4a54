"""Optional measures: extra values and curves that a study computes for each finished run."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from antlab.core.analysis.expert_usage import expert_scores, expert_shares
from antlab.core.analysis.robustness import robustness_over
from antlab.core.analysis.timeline import sample_generations, score_generations
from antlab.core.base.boards import HEADINGS, Board, NoteIndex, RobotColumn
from antlab.core.config.experiment import Experiment
from antlab.core.errors import InputError
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Array
from antlab.core.jit.random import Purpose
from antlab.core.tasks.signs import SignFollowing
from antlab.core.tasks.signs.rules import encode_sign

LARGE_WORLD_STEPS = (10_000, 100_000, 1_000_000)
LARGE_WORLD_BOARD_COUNT = 12
STANDARD_METRICS = (
    "test_score",
    "test_value",
    "test_solved",
    "success",
    "area",
    "final_best",
    "generations",
    "seconds",
    "solved_at",
)
"""The metrics that a claim can use without any measure."""
MIN_USAGE_FRACTION = 0.01
"""The fraction of timesteps from which an expert counts as used."""


class MeasureResult(NamedTuple):
    """The result of one measure on one run."""

    curves: dict[str, tuple[Array, Array]]
    """Each curve's (x, y), by name. Names with one prefix, as in "score: north", share a figure."""
    values: dict[str, float]
    """The scalar metrics, by name."""

    def to_json(self) -> dict[str, Any]:
        """Return the result as JSON data, as it is stored in the run's metadata."""
        curves = {
            name: [np.asarray(coordinates, float).tolist() for coordinates in xy]
            for name, xy in self.curves.items()
        }
        return {
            "curves": curves,
            "values": {name: float(value) for name, value in self.values.items()},
        }


class Measure(NamedTuple):
    """The definition of a measure, which applies if the settings `section` has this `kind`."""

    compute: Callable[[Run], MeasureResult]
    axis_label: str
    """The label of its curves' x axis."""
    section: str
    kind: str
    metric_names: tuple[str, ...]
    """The values that a claim can refer to."""
    curve_names: tuple[str, ...] = ()
    """The curves that a claim can correlate."""

    def validate_experiment(self, experiment: Experiment) -> None:
        """Raise `InputError` if `experiment` lacks the task or controller kind that it needs."""
        if (kind := experiment.to_dict()[self.section]["kind"]) != self.kind:
            raise InputError(f"a measure needs {self.section}.kind = {self.kind}; got {kind}.")


def _describe_path(task: SignFollowing, board: Board) -> str:
    """Return the two headings of `board`'s L-shaped path, such as "east, then north"."""
    x, y = board.robots[0, : RobotColumn.HEADING]
    east, south = board.notes[[NoteIndex.GOAL_X, NoteIndex.GOAL_Y]] - (x, y)
    headings = [1 if east > 0 else 3, 2 if south > 0 else 0]
    grid = np.pad(board.grid, 1)
    squares_ahead = [
        grid[y + dy + 1, x + dx + 1] for dx, dy in task.get_sensed_offsets(headings[0])[1:3]
    ]
    first, second = headings if encode_sign(headings[0] + 1) in squares_ahead else headings[::-1]
    return f"{HEADINGS[first]}, then {HEADINGS[second]}"


def measure_l_paths(run: Run) -> MeasureResult:
    """Return the score over `run`'s generations on each of the eight L-shaped paths.

    The paths have legs of length 4, among random blocks. The metrics are the largest leap in a
    path's curve, averaged over the paths, and the largest leap in the validation score.
    """
    task = run.experiment.with_settings({"task.legs": [2, 2], "task.leg_length": [4, 4]}).task
    assert isinstance(task, SignFollowing)
    boards = task.make_boards(Purpose.INSPECTION, 400)
    generations = sample_generations(run, 200)
    names = np.array(
        [
            _describe_path(task, boards.unpack_board(index, task.kind))
            for index in range(len(boards))
        ]
    )
    scores = score_generations(run, generations, boards, threads=1)
    path_curves = {
        f"path score: {name}": scores[:, names == name].mean(axis=1) for name in np.unique(names)
    }
    validation_curve = np.nan_to_num(run.history["validation"][generations - 1])

    def compute_largest_leap(curve: Array) -> float:
        """Return the largest single increase in the running maximum of `curve`."""
        return float(np.diff(np.maximum.accumulate([0, *curve])).max())

    values = {
        "path_leap": float(
            np.mean([compute_largest_leap(curve) for curve in path_curves.values()])
        ),
        "overall_leap": compute_largest_leap(validation_curve),
    }
    return MeasureResult(
        {name: (generations, curve) for name, curve in path_curves.items()}, values
    )


def measure_robustness(run: Run) -> MeasureResult:
    """Return the curves of R_p and of the mean active voters over `run`'s generations.

    The metrics are each curve's mean in its first and in its last quarter.
    """
    generations, losses, voters = robustness_over(run, 20, threads=1)
    series = {"r_p": losses, "voters": voters.mean(axis=1)}
    values: dict[str, float] = {}
    for name, curve in series.items():
        valid_values = curve[~np.isnan(curve)]
        quarter_length = max(len(valid_values) // 4, 1)
        if len(valid_values):
            values |= {
                f"{name}_early": valid_values[:quarter_length].mean(),
                f"{name}_late": valid_values[-quarter_length:].mean(),
            }
    return MeasureResult({name: (generations, curve) for name, curve in series.items()}, values)


def measure_experts(run: Run) -> MeasureResult:
    """Return each expert's usage fraction and its score alone, the most used first.

    The metrics are the score of `run`'s whole champion, the best score of a single expert, and the
    number of experts that are used.
    """
    champion = run.champion
    usage_fractions = expert_shares(champion)
    solo_scores = expert_scores(champion, 50, threads=1)
    order = np.argsort(-usage_fractions, kind="stable")
    ranks = np.arange(1, len(usage_fractions) + 1)
    values = {
        "together": float(champion.scores(50, threads=1).mean()),
        "best_alone": float(solo_scores.max()),
        "experts_used": float((usage_fractions >= MIN_USAGE_FRACTION).sum()),
    }
    return MeasureResult(
        {
            "share of use": (ranks, usage_fractions[order]),
            "score alone": (ranks, solo_scores[order]),
        },
        values,
    )


def measure_large_world(run: Run) -> MeasureResult:
    """Return the champion's score and solved fraction after each of `LARGE_WORLD_STEPS`.

    It is tested with 76 robots in the paper's world, whose side is 100 squares (99 for spacing 2).
    """
    champion = run.champion.with_settings(run.experiment.task.get_large_world_settings())
    results = [
        champion.with_settings({"task.steps": steps}).test(LARGE_WORLD_BOARD_COUNT, threads=1)
        for steps in LARGE_WORLD_STEPS
    ]
    steps = np.array(LARGE_WORLD_STEPS)
    solved_fractions, scores = np.array([(result.solved, result.score) for result in results]).T
    curves = {"perfect share": (steps, solved_fractions), "large-world score": (steps, scores)}
    return MeasureResult(curves, {"large_perfect": solved_fractions[-1], "large_score": scores[-1]})


MEASURES = {
    "l-paths": Measure(
        compute=measure_l_paths,
        axis_label="generation",
        section="task",
        kind="sign-following",
        metric_names=("path_leap", "overall_leap"),
    ),
    "robustness": Measure(
        compute=measure_robustness,
        axis_label="generation",
        section="controller",
        kind="tissue",
        metric_names=("r_p_early", "r_p_late", "voters_early", "voters_late"),
        curve_names=("r_p", "voters"),
    ),
    "experts": Measure(
        compute=measure_experts,
        axis_label="expert, by use",
        section="controller",
        kind="experts",
        metric_names=("together", "best_alone", "experts_used"),
    ),
    "large-world": Measure(
        compute=measure_large_world,
        axis_label="steps",
        section="task",
        kind="tiling",
        metric_names=("large_perfect", "large_score"),
    ),
}
