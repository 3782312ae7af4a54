"""Greedy fitting of an ordered rule list to a controller's (reading, answer) pairs.

Each reading is weighted by the number of boards on which it occurred. A new rule is inserted before
the rule whose errors it corrects most, and then every rule's conditions are refitted.

A rule list under construction is two arrays. `allowed`, shape (rule, input), is True for each
sensor state that a rule accepts. `answer_indices`, shape (rule,), indexes `RuleInducer.answers`.
"""

import numpy as np

from antlab.core.analysis.readings import ReadingAnswerCounts
from antlab.core.base.interface import Interface
from antlab.core.base.rule_table import RuleTable, encode_one_hot
from antlab.core.jit.arrays import Array, Floats, Ints

MAX_FITTED_READINGS = 4000
MAX_FITTED_ANSWERS = 64
MAX_SEED_READINGS = 10
"""The number of wrongly answered readings from which a search for a new rule starts."""
CONDITION_COST = 0.4  # below the minimum weight of a reading, so it only breaks ties


def canonicalize_answers(interface: Interface, readings: Ints, answers: Ints) -> Ints:
    """Return `answers` with each memory bit's set and clear requests replaced by its next state.

    Answers that differ only in a redundant set or clear become equal. `readings` and `answers` are
    broadcast together. With n = `interface.task_behaviour_count` and
    m = `interface.memory_bits`, the layout is::

         n + m - 1             n  n - 1                0
        +------------------------+----------------------+
        | next memory bit states | outward behaviours   |
        +------------------------+----------------------+
    """
    states = interface.unpack_readings(readings)
    outward_count = interface.task_behaviour_count
    canonical = answers & (1 << outward_count) - 1
    for bit in range(interface.memory_bits):
        set_bit, clear_bit = (
            answers >> outward_count + 2 * bit + offset & 1 for offset in range(2)
        )
        next_state = (states[..., bit - interface.memory_bits] | set_bit) & ~clear_bit
        canonical = canonical | next_state << outward_count + bit
    return canonical


class RuleInducer:
    """Fits rule lists to the most frequent readings and answers in `answer_counts`."""

    def __init__(self, interface: Interface, answer_counts: ReadingAnswerCounts) -> None:
        top_indices = np.argsort(-answer_counts.counts, kind="stable")[:MAX_FITTED_READINGS]
        readings, answers, counts = (array[top_indices] for array in answer_counts)
        answers = interface.normalize_answers(answers)
        distinct_answers, inverse = np.unique(answers, return_inverse=True)
        self.interface = interface
        self.answers = distinct_answers[np.argsort(-np.bincount(inverse, counts), kind="stable")][
            :MAX_FITTED_ANSWERS
        ]
        """The answers that a rule may give, the most frequent first, shape (answer,)."""
        self.weights = counts.astype(np.float32)
        self.inputs = encode_one_hot(interface, readings).astype(np.float32)
        """The one-hot sensor states, shape (reading, input)."""
        expected = canonicalize_answers(interface, readings, answers)
        self.is_correct = (
            canonicalize_answers(interface, readings, self.answers[:, None]) == expected
        ).astype(np.float32)
        """1 where an answer is equivalent to the controller's, else 0, shape (answer, reading)."""
        self._sensor_of_input = np.repeat(np.arange(len(interface.sensors)), interface.state_counts)

    def fit_rule_lists(self, max_length: int) -> list[RuleTable]:
        """Return the best rule list found of each length, from 1 to at most `max_length`.

        Stops early once no new rule reduces the weighted error.
        """
        allowed = np.ones((1, self.interface.inputs), bool)
        answer_indices = (self.is_correct @ self.weights).argmax(keepdims=True)
        tables = [self._make_table(allowed, answer_indices)]
        # This terminates, since each iteration corrects at least one reading.
        while len(answer_indices) < max_length and (
            new_rule := self._find_new_rule(allowed, answer_indices)
        ):
            index, conditions, answer_index = new_rule
            allowed = np.insert(allowed, index, conditions, axis=0)
            answer_indices = np.insert(answer_indices, index, answer_index)
            self._refit_conditions(allowed, answer_indices)
            used_rules = np.union1d(
                self._match_readings(allowed).argmax(axis=0), [len(answer_indices) - 1]
            )
            allowed, answer_indices = allowed[used_rules], answer_indices[used_rules]
            tables[len(answer_indices) - 1 :] = [self._make_table(allowed, answer_indices)]
        return tables

    def compute_rule_usage(self, table: RuleTable) -> Array:
        """Return the total weight of the readings that each rule answers, shape (rule,)."""
        return np.bincount(table.find_matches(self.inputs).argmax(axis=1), self.weights, len(table))

    def _make_table(self, allowed: Array, answer_indices: Ints) -> RuleTable:
        behaviour_bits = (
            self.answers[answer_indices, None] >> np.arange(len(self.interface.behaviours)) & 1
        )
        return RuleTable(self.interface, np.hstack([allowed, behaviour_bits.astype(bool)]))

    def _match_readings(self, allowed: Array) -> Array:
        """Return whether each rule's conditions match each reading, shape (rule, reading)."""
        return np.asarray(~allowed @ self.inputs.T == 0)

    def _find_new_rule(self, allowed: Array, answer_indices: Ints) -> tuple[int, Array, int] | None:
        """Return (insertion index, conditions, answer index) of the best new rule, or None."""
        applied_rules = self._match_readings(allowed).argmax(axis=0)
        is_correct_now = self.is_correct[
            answer_indices[applied_rules], np.arange(len(applied_rules))
        ]
        error_indices = np.flatnonzero((is_correct_now == 0) & self.is_correct.any(axis=0))
        expected = self.is_correct[:, error_indices].argmax(axis=0)
        # Start a search from the most frequent reading of each (rule, expected answer) error.
        _, first_errors = np.unique(
            applied_rules[error_indices] * MAX_FITTED_ANSWERS + expected, return_index=True
        )
        best_gain, best_rule = 0.0, None
        for error in np.sort(first_errors)[:MAX_SEED_READINGS].tolist():
            seed, answer_index = error_indices[error], int(expected[error])
            gains = (
                self.weights
                * (self.is_correct[answer_index] - is_correct_now)
                * (applied_rules >= applied_rules[seed])
            )
            for initial_conditions in (self.inputs[seed] > 0, np.ones(allowed.shape[1], bool)):
                conditions, gain = self._optimize_conditions(initial_conditions, gains)
                if gain > best_gain:
                    best_gain, best_rule = (
                        gain,
                        (int(applied_rules[seed]), conditions, answer_index),
                    )
        return best_rule

    def _refit_conditions(self, allowed: Array, answer_indices: Ints) -> None:
        """Refit in place the conditions of each rule but the last, from the bottom up."""
        applied_rules = self._match_readings(allowed).argmax(axis=0)
        is_fallback_correct = self.is_correct[answer_indices[-1]]
        for rule in range(len(answer_indices) - 2, -1, -1):
            weights = self.weights * (applied_rules >= rule)
            is_rule_correct = self.is_correct[answer_indices[rule]]
            allowed[rule], _ = self._optimize_conditions(
                allowed[rule], weights * (is_rule_correct - is_fallback_correct)
            )
            is_fallback_correct = np.where(
                self._match_readings(allowed[rule]), is_rule_correct, is_fallback_correct
            )

    def _optimize_conditions(self, allowed: Array, gains: Floats) -> tuple[Array, float]:
        """Return one rule's conditions that locally maximize the matched `gains`, and that total.

        This is coordinate ascent from `allowed`, shape (input,); `gains` has shape (reading,). With
        the other sensors fixed, a sensor's best condition allows the states with a positive gain.
        The sensor that improves most is updated, until none improves.
        """
        starts = self.interface.first_inputs
        has_gain = gains != 0
        inputs, gains = self.inputs[has_gain], gains[has_gain]
        allowed = allowed.copy()
        while True:
            mismatch_counts = inputs @ ~allowed
            matched_gains = gains * (mismatch_counts == 0)
            input_gains = np.where(
                allowed, matched_gains @ inputs, gains * (mismatch_counts == 1) @ inputs
            )
            is_free = np.logical_and.reduceat(allowed, starts)
            current_gains = (
                np.add.reduceat(input_gains * allowed, starts) - CONDITION_COST * ~is_free
            )
            free_gains = np.add.reduceat(input_gains, starts)
            narrowed_gains = np.add.reduceat(input_gains.clip(0), starts) - CONDITION_COST
            improvements = np.maximum(free_gains, narrowed_gains) - current_gains
            sensor = int(improvements.argmax())
            if improvements[sensor] < CONDITION_COST / 4:
                return allowed, float(matched_gains.sum())
            sensor_mask = self._sensor_of_input == sensor
            allowed[sensor_mask] = (input_gains[sensor_mask] > 0) | (
                free_gains[sensor] >= narrowed_gains[sensor]
            )
