"""The data that reasons are derived from: sampled episodes, and the full answer table if any."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from antlab.core.analysis.readings import (
    ReadingAnswerCounts,
    count_episode_turns,
    count_reading_answers,
)
from antlab.core.base.interface import Interface
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Ints
from antlab.core.utils.progress import Progress

MAX_EVIDENCE_BOARDS = 2000
MAX_PYTHON_EVIDENCE_BOARDS = 500
MAX_EVIDENCE_TURNS = 4_000_000
MAX_TABLE_READINGS = 1 << 20
MAX_EXACT_SENSORS = 16
"""Up to this sensor count, all subsets of the sensors are enumerated."""


class Evidence(NamedTuple):
    """What is known about one controller's mapping from readings to answers.

    The field names are keys in the bundled recording of the window's first episode.
    """

    answer_counts: ReadingAnswerCounts
    """The (reading, answer) pairs of the sampled episodes, with their counts."""
    is_stateless: bool
    """Whether the answer is a function of the reading alone."""
    answer_table: Array | None = None
    """The answer to each of `Interface.list_all_readings()`. None if stateful or too large."""
    is_plausible: Array | None = None
    """For each entry of `answer_table`, whether any three of its sensor states co-occurred."""


def count_table_readings(controller: Controller) -> int:
    """Return the length of the controller's `answer_table`, or 0 if it gets none."""
    interface = controller.interface
    is_tabulated = (
        not controller.architecture.memory_size
        and len(interface.sensors) <= MAX_EXACT_SENSORS
        and interface.reading_count <= MAX_TABLE_READINGS
    )
    return interface.reading_count if is_tabulated else 0


def count_evidence_boards(controller: Controller) -> int:
    """Return the number of boards to sample: a fixed maximum, capped by `MAX_EVIDENCE_TURNS`."""
    max_count = MAX_PYTHON_EVIDENCE_BOARDS if controller.task.is_python else MAX_EVIDENCE_BOARDS
    return min(max_count, max(MAX_EVIDENCE_TURNS // count_episode_turns(controller), 1))


def collect_evidence(controller: Controller, progress: Progress = None) -> Evidence:
    """Sample the first inspection boards, and return the data that reasons are derived from.

    The answer table is included if `controller` is stateless and has few enough readings.
    """
    answer_counts = count_reading_answers(controller, count_evidence_boards(controller), progress)
    if not count_table_readings(controller):
        return Evidence(answer_counts, is_stateless=not controller.architecture.memory_size)
    interface = controller.interface
    return Evidence(
        answer_counts,
        is_stateless=True,
        answer_table=controller.compute_answers(interface.list_all_readings()).astype(np.int32),
        is_plausible=mark_plausible_readings(interface, answer_counts.readings),
    )


def mark_plausible_readings(interface: Interface, sampled_readings: Ints) -> Array:
    """Return a mask over all readings: True where any three sensor states were sampled together.

    The plausible prefixes of a reading are extended one sensor at a time.
    """
    sampled_states = interface.unpack_readings(sampled_readings).T
    prefixes = np.zeros((0, 1), np.uint8)  # [sensor, prefix]
    for sensor, size in enumerate(interface.state_counts):
        state_bits = 1 << sampled_states[sensor]
        allowed_bits = np.full(prefixes.shape[1], np.bitwise_or.reduce(state_bits))
        for first, second in combinations_with_replacement(range(sensor), 2):
            seen_bits = np.zeros(interface.state_counts[[first, second]], np.int64)
            np.bitwise_or.at(seen_bits, (sampled_states[first], sampled_states[second]), state_bits)
            allowed_bits &= seen_bits[prefixes[first], prefixes[second]]
        indices, states = np.nonzero(allowed_bits[:, None] >> np.arange(size) & 1)
        prefixes = np.vstack([prefixes[:, indices], states.astype(np.uint8)])
    is_plausible = np.zeros(interface.state_counts[::-1], bool)
    is_plausible[tuple(prefixes[::-1])] = True
    return is_plausible.ravel()
