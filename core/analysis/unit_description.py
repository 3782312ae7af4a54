"""Text that describes how often, and for which sensor states, a unit fires."""

import numpy as np

from antlab.core.analysis.readings import (
    ReadingAnswerCounts,
    collect_reading_samples,
    count_reading_answers,
)
from antlab.core.analysis.rule_induction import MAX_FITTED_READINGS, RuleInducer
from antlab.core.base.interface import Interface
from antlab.core.base.rule_table import encode_one_hot
from antlab.core.base.units import IDLE, Unit, is_firing
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Ints
from antlab.core.utils.progress import Progress

STATELESS_BOARD_COUNT = 100
RECURRENT_BOARD_COUNT = 10
MAX_CASE_COUNT = 2
TARGET_EXPLAINED_FRACTION = 0.8  # 1 − error rate / frequency of the rarer outcome


def _describe_occurrence(interface: Interface, readings: Ints, flags: Array, counts: Ints) -> str:
    """Return a phrase for how often `flags` is true, and under which sensor conditions.

    `readings`, `flags` and their weights `counts` have shape (reading,). Conditions are given only
    if up to `MAX_CASE_COUNT` rules predict `flags` well enough.
    """
    fraction = float(np.average(flags, weights=counts))
    if fraction in (0, 1):
        return (
            "on all the readings that it meets"
            if fraction
            else "on none of the readings that it meets"
        )
    frequency_text = f"on {min(max(fraction, 0.01), 0.99):.0%} of the readings that it meets"
    binary_interface = Interface(interface.sensors, ("flag",))
    tables = RuleInducer(
        binary_interface, ReadingAnswerCounts(readings, flags.astype(np.int64), counts)
    ).fit_rule_lists(1 + MAX_CASE_COUNT)
    text = f"{frequency_text}, in no simple pattern"
    for table in tables[1:]:
        *cases, default_answer = table.answers.tolist()
        predicted = table.answers[
            table.find_matches(encode_one_hot(interface, readings)).argmax(axis=1)
        ]
        explained_fraction = 1 - np.average(predicted != flags, weights=counts) / min(
            fraction, 1 - fraction
        )
        if default_answer not in cases and explained_fraction > TARGET_EXPLAINED_FRACTION / 2:
            conditions = "; or when ".join(
                table.describe_rule(index).condition for index in range(len(cases))
            )
            qualifier = "roughly, " * bool(explained_fraction < 1) + "except " * default_answer
            text = f"{frequency_text}: {qualifier}when {conditions}"
            if explained_fraction >= TARGET_EXPLAINED_FRACTION:
                break
    return text


def describe_firing(controller: Controller, unit: Unit, progress: Progress = None) -> str:
    """Return sentences on how often, and for which sensor states, `unit` is awake and fires.

    The readings are sampled from the first inspection boards.
    """
    if controller.architecture.memory_size:
        readings, memory, frequencies = collect_reading_samples(
            controller, RECURRENT_BOARD_COUNT, progress
        )
        counts = np.ceil(frequencies * 1e6).astype(np.int64)
    else:
        readings, _, counts = count_reading_answers(controller, STATELESS_BOARD_COUNT, progress)
        memory = np.zeros((len(readings), 0))
    top_indices = np.argsort(-counts, kind="stable")[:MAX_FITTED_READINGS]
    if not len(top_indices):
        return "The controller is never asked anything."
    readings, counts = readings[top_indices], counts[top_indices]
    levels = controller.observe_readings(readings, memory[top_indices])[1][:, unit.number]
    is_awake, firing_mask = levels != IDLE, is_firing(levels)
    if not unit.counts_when_silent:
        verb = "answers" if unit in controller.expert_units else "fires"
        return (
            f"It {verb} "
            f"{_describe_occurrence(controller.interface, readings, firing_mask, counts)}."
        )
    awake_text = (
        f"It is awake {_describe_occurrence(controller.interface, readings, is_awake, counts)}."
    )
    if not is_awake.any():
        return awake_text
    firing_fraction = np.average(firing_mask[is_awake], weights=counts[is_awake])
    firing_text = {0: "never fires", 1: "always fires"}.get(
        firing_fraction, f"fires on {firing_fraction:.0%} of those"
    )
    return f"{awake_text} It then {firing_text}."
