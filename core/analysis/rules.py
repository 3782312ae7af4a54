"""Approximating a controller by a short list of if-then rules, which is itself a controller."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from antlab.core.analysis.batch_scoring import create_scorer
from antlab.core.analysis.readings import (
    ReadingAnswerCounts,
    count_reading_answers,
    limit_board_count,
)
from antlab.core.analysis.rule_induction import RuleInducer, canonicalize_answers
from antlab.core.base.rule_table import MAX_RULES, Rule, RuleTable, encode_one_hot
from antlab.core.base.score_statistics import compute_mean_and_solved
from antlab.core.base.task import Task
from antlab.core.config.experiment import build_architecture
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Bytes, Floats
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.formatting import format_count
from antlab.core.utils.progress import Progress
from antlab.core.utils.sequences import LazySequence

DEFAULT_MAX_LENGTH = 100
DENSE_LENGTH_LIMIT = 30  # from this length on, only every tenth list is scored
# The default list is the shortest whose losses on the inspection boards are within these limits.
MAX_SCORE_LOSS = 0.005
MAX_SOLVED_LOSS = 0.05


@dataclass(frozen=True, eq=False)
class LearnedRules(LazySequence[Rule]):
    """An ordered rule list that approximates a controller, with both their test results.

    The first rule that matches a reading gives the answer. The last rule matches every reading.
    """

    table: RuleTable
    controller: Controller
    """The rules, as a controller for the original's task."""
    score: float
    """The rules' mean score on the test boards."""
    original_score: float
    solved: float
    """The fraction of the test boards on which the rules score 1."""
    original_solved: float
    """The same fraction for the original controller."""
    agreement: float
    """The fraction of sampled (board, reading) pairs on which the rules act like the original."""

    def __len__(self) -> int:
        return len(self.table)

    def _create_item(self, index: int) -> Rule:
        return self.table.describe_rule(index)

    def __repr__(self) -> str:
        return f"<Rules: {self.summary}>"

    def __str__(self) -> str:
        width = len(str(len(self)))
        lines = [f"{number:{width}}. {rule}" for number, rule in enumerate(self, 1)]
        return "\n".join([self.summary, self.usage_text, "", *lines])

    @property
    def usage_text(self) -> str:
        """A sentence or two that tell the user how to read the list."""
        idle_phrase = self.controller.task.idle_phrase
        has_idle_rule = (
            idle_phrase != Task.idle_phrase and not self.table.requested.any(axis=1).all()
        )
        idle_text = f" A robot that asks for nothing {idle_phrase}."
        return "The first rule that fits is followed." + idle_text * has_idle_rule

    @property
    def summary(self) -> str:
        """Text with the rule count, the test score against the original's, and the agreement."""
        is_graded = (self.score, self.original_score) != (self.solved, self.original_solved)
        solved_text = f" ({self.solved:.0%} of boards perfect, against {self.original_solved:.0%})"
        unit = self.controller.task.score_unit
        is_graded &= unit.has_goal
        return (
            f"{format_count(len(self), 'rule')}, with a test score of "
            f"{unit.format_score(self.score)} against "
            f"the original's {unit.format_number(self.original_score)}{solved_text * is_graded}. "
            "They act as it does on "
            f"{np.floor(1000 * self.agreement) / 10:g}% of the readings that it meets."
        )

    def find_rule_index(self, reading: int) -> int:
        """Return the index of the first rule that matches `reading`. Runs no kernel."""
        return int(
            self.table.find_matches(
                encode_one_hot(self.table.interface, np.array([reading]))
            ).argmax()
        )

    def to_json(self) -> dict[str, Any]:
        """Return the rules and their scores as the dict that `antlab rules --json` prints."""
        unit = self.controller.task.score_unit
        original = unit.to_report(self.original_score)
        return {
            "rules": [{"when": rule.when, "then": rule.then} for rule in self],
            **unit.to_report(self.score),
            **{f"original_{key}": original[key] for key in original.keys() - {"unit"}},
            "solved": self.solved if unit.has_goal else None,
            "original_solved": self.original_solved if unit.has_goal else None,
            "agreement": self.agreement,
        }


def _encode_genome(table: RuleTable, length: int) -> Bytes:
    """Return the genome of `table`, padded to `length` rules with rules that never match."""
    return np.pad(table.flags, ((0, length - len(table)), (0, 0))).ravel().view(np.uint8)


def _make_rules_controller(original: Controller, table: RuleTable, length: int) -> Controller:
    """Return `table`, padded to `length` rules, as a controller for the task of `original`."""
    settings = {"controller": {"kind": "rules", "rules": length}}
    architecture = build_architecture(settings, original.task)
    return Controller(original.task, architecture, _encode_genome(table, length))


class _RuleListSearch:
    """Fits rule lists of up to `max_length` rules to the controller `original`, and scores them."""

    def __init__(self, original: Controller, max_length: int, progress: Progress) -> None:
        if original.architecture.memory_size:
            raise InputError(
                "controller must be stateless to be described by rules; got a recurrent "
                f"{original.architecture.kind} controller, whose answers depend on its past."
            )
        self._original = original
        self._progress = progress
        self._answer_counts: ReadingAnswerCounts = count_reading_answers(
            original, original.task.held_out, progress
        )
        if not len(self._answer_counts.readings):
            raise InputError(
                "controller received no reading on the inspection boards, so it has no rules."
            )
        self._inducer = RuleInducer(original.interface, self._answer_counts)
        self.tables = self._inducer.fit_rule_lists(max_length)
        """The fitted lists. The one at index i has i + 1 rules."""
        self._longest_length = len(self.tables)
        self.default_length = self._choose_default_length()
        """The length to return if the caller requests none."""

    def sample_tables(self, *extra_lengths: int) -> list[RuleTable]:
        """Return the lists to score: short ones, every tenth, the longest, and `extra_lengths`."""
        selected_lengths = {
            *range(DENSE_LENGTH_LIMIT),
            *range(0, MAX_RULES, 10),
            self._longest_length,
            *extra_lengths,
        }
        return [table for table in self.tables if len(table) in selected_lengths]

    def _choose_default_length(self) -> int:
        """Return the length of the shortest list that scores about as well as the original.

        Rules that this list does not need are removed, and the shortened lists replace their
        entries in `tables`. If no list is within the loss limits, return the length of the
        best-scoring one.
        """
        original = self._original
        board_count = limit_board_count(original, original.task.held_out)
        original_scores = original.scores(board_count)

        def is_acceptable(scores: Floats) -> bool:
            solved_loss = (original_scores >= 1).mean() - (scores >= 1).mean()
            return bool(
                original_scores.mean() - scores.mean() <= MAX_SCORE_LOSS
                and solved_loss <= MAX_SOLVED_LOSS
            )

        mean_by_length = {}
        with self._open_scorer(Purpose.INSPECTION, board_count) as score_table:
            for table in self.sample_tables():
                if is_acceptable(scores := score_table(table)):
                    break
                mean_by_length[len(table)] = scores.mean()
            else:
                return max(mean_by_length, key=mean_by_length.__getitem__)
            is_kept = np.ones(len(table), bool)
            for rule in np.argsort(self._inducer.compute_rule_usage(table)[:-1], kind="stable"):
                is_kept[rule] = False
                shorter_table = RuleTable(table.interface, table.flags[is_kept])
                if is_acceptable(score_table(shorter_table)):
                    self.tables[len(shorter_table) - 1] = shorter_table
                else:
                    is_kept[rule] = True
        return int(is_kept.sum())

    def test_tables(self, tables: Sequence[RuleTable]) -> list[LearnedRules]:
        """Return each of `tables` with its test score and its agreement with the original."""
        original = self._original
        interface = original.interface
        readings, answers, counts = self._answer_counts
        original_result = compute_mean_and_solved(
            original.scores(original.task.held_out, Purpose.TEST)
        )
        expected = canonicalize_answers(interface, readings, answers)
        results = []
        with self._open_scorer(Purpose.TEST, original.task.held_out) as score_table:
            for table in tables:
                controller = _make_rules_controller(original, table, len(table))
                is_same = (
                    canonicalize_answers(interface, readings, controller.compute_answers(readings))
                    == expected
                )
                score, solved = compute_mean_and_solved(score_table(table))
                rules = LearnedRules(
                    table=table,
                    controller=controller,
                    score=score,
                    original_score=original_result[0],
                    solved=solved,
                    original_solved=original_result[1],
                    agreement=float(np.average(is_same, weights=counts)),
                )
                results.append(rules)
        return results

    @contextmanager
    def _open_scorer(
        self, purpose: Purpose, board_count: int
    ) -> Iterator[Callable[[RuleTable], Floats]]:
        """Yield a function that scores a rule list on each of `board_count` boards of `purpose`."""
        original = self._original
        template = _make_rules_controller(original, self.tables[0], self._longest_length)
        boards = original.task.make_boards(purpose, board_count)
        with ThreadPool() as thread_pool:
            score_genome = create_scorer(template, boards, thread_pool)

            def score_table(table: RuleTable) -> Floats:
                if self._progress:
                    self._progress(len(table), self._longest_length)
                return score_genome(_encode_genome(table, self._longest_length))

            yield score_table


@convert_numpy_arguments
def find_rules(
    controller: Controller, length: int | None = None, progress: Progress = None
) -> LearnedRules:
    """Return the shortest rule list that scores about as well as `controller`.

    If `length` is given, return the best list found with at most that many rules.

    Raises:
        InputError: `length` is out of range, or the controller is recurrent or never gets a
            reading.
    """
    if length is not None and not (isinstance(length, int) and 1 <= length <= MAX_RULES):
        raise InputError(f"length must be an integer from 1 to {MAX_RULES}; got {length!r}.")
    search = _RuleListSearch(controller, max(length or 0, DEFAULT_MAX_LENGTH), progress)
    return search.test_tables(search.tables[: length or search.default_length][-1:])[0]


def find_rules_by_length(
    controller: Controller, progress: Progress = None
) -> tuple[list[LearnedRules], int]:
    """Return tested rule lists of increasing length, and the index of `find_rules`'s default."""
    search = _RuleListSearch(controller, DEFAULT_MAX_LENGTH, progress)
    tables = search.sample_tables(search.default_length)
    return search.test_tables(tables), list(map(len, tables)).index(search.default_length)
