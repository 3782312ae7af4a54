"""Leaps (sharp score gains) in a champion's lineage, and the gene changes that caused them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from antlab.core.analysis.batch_scoring import create_scorer
from antlab.core.base.search import Search
from antlab.core.base.units import Change
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.ancestry import Ancestry
from antlab.core.evolution.run import Run, to_run
from antlab.core.evolution.run_replay import RunReplay
from antlab.core.jit.arrays import Bytes, Floats, Ints
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.files import PathArgument
from antlab.core.utils.formatting import format_count
from antlab.core.utils.progress import Progress

MAX_LEAP_COUNT = 10
MIN_GAIN_FRACTION = 0.05  # of the lineage's total gain
MIN_STANDARD_ERRORS = 2.5  # a smaller mean gain may be luck on a few boards
MAX_UNBATCHED_CHANGES = 500  # more changes, as in a lookup table, are screened in batches
CHANGE_BATCH_SIZE = 64
MAX_NAMED_CAUSES = 3


class Cause(NamedTuple):
    """A gene change without which the child loses at least half of its gain over its parent.

    The field names are keys of the command line's JSON output.
    """

    source: Literal["mutation", "crossover"]
    gene: str
    text: str
    """A description of the change."""
    unit: int | None
    """The `Unit.number` of the gene in the child, or None if the gene is not a unit."""
    score_without: float
    """The child's mean score with this change reverted."""

    def __str__(self) -> str:
        if self.source == "mutation":
            return f"a mutation of {self.gene} ({self.text})"
        return f"the other parent's {self.gene} ({self.text})"


@dataclass(frozen=True, eq=False)
class Leap:
    """A parent and child in a lineage, where the child scores far above every ancestor."""

    generation: int
    """The child's generation."""
    parent: Controller
    child: Controller
    before: float
    """The parent's mean score on the first inspection boards."""
    after: float
    """The child's mean score on the same boards."""
    won: Ints
    """The indices of the boards on which the child scores higher, the largest gain first."""
    lost: Ints
    """The indices of the boards on which the child scores lower, the largest loss first."""
    mutation_count: int
    crossover_gene_count: int
    """The number of genes that crossover changed."""
    causes: list[Cause]
    """Every change that the gain depends on, mutations first. Empty if no single one does."""

    @property
    def formatted_scores(self) -> tuple[str, str]:
        """`before` and `after` as text, in the task's score unit."""
        unit = self.child.task.score_unit
        return unit.format_number(self.before, ".2f"), unit.format_score(self.after, ".2f")

    @property
    def text(self) -> str:
        """A description of the causes, in two sentences."""
        if len(self.causes) == 1:
            (cause,) = self.causes
            score = self.child.task.score_unit.format_score(cause.score_without, ".2f")
            return f"The cause is {cause}. Without that the child scores {score}."
        if self.causes:
            cause_list = "; ".join(map(str, self.causes[:MAX_NAMED_CAUSES]))
            more_text = f"; and {len(self.causes) - MAX_NAMED_CAUSES} more" * (
                len(self.causes) > MAX_NAMED_CAUSES
            )
            return (
                f"No single change explains it. It needed each of these: {cause_list}{more_text}."
            )
        return (
            "No single change explains it. "
            f"Undo any one of its {format_count(self.mutation_count, 'mutation')}"
            f" or {format_count(self.crossover_gene_count, 'gene')} from "
            "crossover, and most of the gain remains."
        )

    def __str__(self) -> str:
        return f"Generation {self.generation:,}, {' to '.join(self.formatted_scores)}. {self.text}"


class _CandidateCause(NamedTuple):
    """One mutation, or the crossover changes to one gene, to be reverted together."""

    source: Literal["mutation", "crossover"]
    changes: list[Change]
    original_genome: Bytes
    """The genome from which the reverted values are taken."""


def _is_gain_significant(before: Floats, after: Floats) -> bool:
    """Return whether the mean gain exceeds `MIN_STANDARD_ERRORS` standard errors.

    `before` and `after` are scores on the same boards, shape (board,).
    """
    gains = after - before
    return bool(gains.mean() > MIN_STANDARD_ERRORS * gains.std() / len(gains) ** 0.5)


def _find_leap_rows(lineage: Ancestry) -> list[int]:
    """Return the ascending rows of `lineage.scores` that beat the best earlier score by most.

    The best score is reset where a fork changes the scoring. At most `MAX_LEAP_COUNT` rows are
    returned, and only those with a significant gain above `MIN_GAIN_FRACTION` of the total.
    """
    means = lineage.scores.mean(axis=1)
    segments = [
        lineage.run.get_segment(generation) for generation in lineage.sampled_generations.tolist()
    ]
    gains = np.zeros(len(means))
    best_mean = means[0]
    for row in range(1, len(means)):
        if segments[row] is not segments[row - 1] and not segments[row].has_comparable_scores(
            segments[row - 1]
        ):
            best_mean = means[row]
        elif means[row] > best_mean:
            gains[row] = means[row] - best_mean
            best_mean = means[row]
    rows = [
        row
        for row in np.argsort(-gains, kind="stable").tolist()
        if gains[row] > MIN_GAIN_FRACTION * gains.sum()
        and _is_gain_significant(*lineage.scores[row - 1 : row + 1])
    ]
    return sorted(rows[:MAX_LEAP_COUNT])


class _LeapAnalyser:
    """Finds the cause of the gain between rows `row - 1` and `row` of `lineage.scores`."""

    def __init__(self, replay: RunReplay, lineage: Ancestry, row: int, progress: Progress) -> None:
        self._replay = replay
        self._lineage = lineage
        self._row = row
        self._progress = progress
        self._template = lineage[lineage.sampled_generations[row] - 1].controller
        board_count = lineage.scores.shape[1]
        self._score_genome = create_scorer(self._template, board_count, replay.thread_pool)

    def analyse_leap(self) -> Leap:
        """Return the parent and child with the largest gain, and the changes that it depends on."""
        generation, parent, unmutated, child = max(
            self._replay_births(),
            key=lambda birth: (
                self._compute_mean_score(birth[3]) - self._compute_mean_score(birth[1])
            ),
        )
        architecture = self._template.architecture
        mutations = [
            _CandidateCause("mutation", [change], unmutated)
            for change in architecture.changes(unmutated, child)
        ]
        changes_by_gene = defaultdict(list)
        for change in architecture.changes(parent, unmutated):
            changes_by_gene[change.gene].append(change)
        crossovers = [
            _CandidateCause("crossover", changes, parent) for changes in changes_by_gene.values()
        ]
        before, after = self._score_genome(parent), self._score_genome(child)
        halfway_score = (before.mean() + after.mean()) / 2
        child_controller = replace(self._template, genome=child)
        causes = [
            _make_cause(
                *self._narrow_to_parameter(child, candidate, score, halfway_score), child_controller
            )
            for candidates in (mutations, crossovers)
            for candidate, score in self._revert_each(child, candidates, after)
            if score <= halfway_score
        ]
        gains = after - before
        return Leap(
            generation=generation,
            parent=replace(self._template, genome=parent),
            child=child_controller,
            before=float(before.mean()),
            after=float(after.mean()),
            won=np.argsort(-gains, kind="stable")[: (gains > 0).sum()],
            lost=np.argsort(gains, kind="stable")[: (gains < 0).sum()],
            mutation_count=len(mutations),
            crossover_gene_count=len(crossovers),
            causes=causes,
        )

    def _compute_mean_score(self, genome: Bytes) -> float:
        return float(self._score_genome(genome).mean())

    def _replay_births(self) -> Iterator[tuple[int, Bytes, Bytes, Bytes]]:
        """Yield (generation, parent, unmutated child, child) for each birth between the rows."""
        lineage, replay = self._lineage, self._replay
        first_generation, last_generation = lineage.sampled_generations[
            self._row - 1 : self._row + 1
        ].tolist()
        parent = lineage.genomes[self._row - 1]
        unmutated_genomes: list[Bytes] = []

        def capture_unmutated(search: Search[Any]) -> None:
            """Store the ancestor's genome as it was after crossover and before mutation."""
            unmutated_genomes.append(search.unmutated(individual_index))

        replay.seek(first_generation, self._progress)
        for generation in range(first_generation + 1, last_generation + 1):
            individual_index = int(lineage.indices[generation - 1])
            replay.step(capture_unmutated)
            child = replay.engine.genomes[individual_index].copy()
            yield generation, parent, unmutated_genomes.pop(), child
            parent = child

    def _revert_each(
        self, child: Bytes, candidates: Sequence[_CandidateCause], child_scores: Floats
    ) -> Iterator[tuple[_CandidateCause, float]]:
        """Yield each candidate with the mean score of `child` when only that one is reverted.

        Above `MAX_UNBATCHED_CHANGES` candidates, a batch is skipped if reverting all of it leaves
        `child_scores`, shape (board,), unchanged.
        """
        for start in range(0, len(candidates), CHANGE_BATCH_SIZE):
            if self._progress:
                self._progress(start, len(candidates))
            batch = candidates[start : start + CHANGE_BATCH_SIZE]
            with suppress(InputError):
                if len(candidates) > MAX_UNBATCHED_CHANGES and np.array_equal(
                    self._score_reverted(child, batch), child_scores
                ):
                    continue
            for candidate in batch:
                with suppress(InputError):  # this change cannot be reverted alone
                    yield candidate, float(self._score_reverted(child, [candidate]).mean())

    def _narrow_to_parameter(
        self, child: Bytes, candidate: _CandidateCause, score: float, halfway_score: float
    ) -> tuple[_CandidateCause, float]:
        """Return the only change in `candidate` that the gain depends on, with its reverted score.

        If there is not exactly one, return `candidate` and `score` as they are.
        """
        single_changes = [candidate._replace(changes=[change]) for change in candidate.changes]
        trials = self._revert_each(child, single_changes, self._score_genome(child))
        necessary = [
            (single_change, score_without)
            for single_change, score_without in trials
            if score_without <= halfway_score
        ]
        return necessary[0] if len(necessary) == 1 else (candidate, score)

    def _score_reverted(self, child: Bytes, candidates: Sequence[_CandidateCause]) -> Floats:
        """Return the per-board scores of `child` with `candidates`, all of one source, reverted."""
        changes = [change for candidate in candidates for change in candidate.changes]
        return self._score_genome(
            self._template.architecture.undone(child, candidates[0].original_genome, changes)
        )


def _make_cause(candidate: _CandidateCause, score_without: float, child: Controller) -> Cause:
    change, *other_changes = candidate.changes
    text = f"{len(candidate.changes)} of its parameters differ" if other_changes else change.text
    unit_numbers = {unit.name: unit.number for unit in child.units}
    return Cause(candidate.source, change.gene, text, unit_numbers.get(change.gene), score_without)


@convert_numpy_arguments
def find_leaps(
    source: Ancestry | Run | PathArgument, progress: Progress = None, threads: int | None = None
) -> list[Leap]:
    """Return the largest score gains along a lineage, by generation, each with its causes.

    `source` is a lineage, or a run or its path, whose champion's lineage is used. The run is
    replayed on `threads` threads.
    """
    lineage = source if isinstance(source, Ancestry) else to_run(source).ancestry(progress, threads)
    rows = _find_leap_rows(lineage)
    leaps: list[Leap] = []

    def report_progress(*_: int) -> None:
        if progress:
            progress(len(leaps), len(rows))

    with RunReplay(lineage.run, threads) as replay:
        for row in rows:
            report_progress()
            leaps.append(_LeapAnalyser(replay, lineage, row, report_progress).analyse_leap())
    return leaps
