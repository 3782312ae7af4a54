"""Verifying that a plug-in controller meets the assumptions of the evaluation's shortcuts.

The answer cache, batching and cycle skipping require an answer to depend only on the genome, the
reading and the robot's row of `buffers.memory`. The `shortcuts` argument of `develop` must not
change any answer.
"""

from typing import Any, override

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.boards import Boards
from antlab.core.base.evaluator import Evaluator
from antlab.core.base.network import Network
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Floats, Ints
from antlab.core.jit.thread_pool import ThreadPool

ROBOT_COUNT = 32
STEP_COUNT = 4
IMPURE_ANSWERS_MESSAGE = (
    "{kind}: its answers depend on more than the genome, the reading and buffers.memory, so "
    "scores would differ from replays. Keep state between timesteps in buffers.memory (see "
    "memory_size), let develop overwrite all that answer reads, and keep its shortcuts exact."
)


def _answer_in_batches(network: Network, readings: Ints) -> Ints:
    """Return the answers to `readings`, with one call of `network.answer` for each step.

    Both have shape (STEP_COUNT, ROBOT_COUNT).
    """
    buffers = network.buffers
    buffers.memory[:] = 0
    answers = np.zeros_like(readings)
    for step, step_readings in enumerate(readings):
        buffers.readings[:ROBOT_COUNT] = step_readings
        buffers.askers[:ROBOT_COUNT] = range(ROBOT_COUNT)
        network.answer(ROBOT_COUNT)
        answers[step] = buffers.answers[:ROBOT_COUNT]
    return answers


def _answer_individually(network: Network, readings: Ints) -> Ints:
    """Return the answers to `readings`, with one call each, starting with the last robot.

    Both have shape (STEP_COUNT, ROBOT_COUNT).
    """
    buffers = network.buffers
    answers = np.zeros_like(readings)
    for robot_index in reversed(range(ROBOT_COUNT)):
        buffers.memory[0] = 0
        for step in range(STEP_COUNT):
            buffers.readings[0] = readings[step, robot_index]
            network.answer(1)
            answers[step, robot_index] = buffers.answers[0]
    return answers


class CheckedEvaluator(Evaluator):
    """An evaluator wrapper that checks that a plug-in controller's answers are reproducible.

    It checks the first population, and every genome that is validated or tested.
    """

    def __init__(self, evaluator: Evaluator, architecture: Architecture[Any]) -> None:
        self._evaluator = evaluator
        self._architecture = architecture
        self._reused_network = architecture.create_network()
        interface = architecture.interface
        shape = STEP_COUNT, ROBOT_COUNT, len(interface.state_counts)
        self._readings = interface.pack_states(
            np.random.default_rng(0).integers(interface.state_counts, size=shape)
        )
        self._has_checked = False

    @property
    def thread_pool(self) -> ThreadPool:
        """The thread pool of the wrapped evaluator."""
        return self._evaluator.thread_pool

    @thread_pool.setter
    def thread_pool(self, thread_pool: ThreadPool) -> None:
        self._evaluator.thread_pool = thread_pool

    @override
    def score_genomes(self, genomes: Bytes) -> Floats:
        """Return scores, shape (genome_count, board_count). The first call checks `genomes`."""
        if not self._has_checked:
            self._check_genomes(genomes)
            self._has_checked = True
        return self._evaluator.score_genomes(genomes)

    @override
    def break_score_ties(self, scores: Floats) -> Floats:
        """Return `scores` with the wrapped evaluator's tie-breaks."""
        return self._evaluator.break_score_ties(scores)

    @override
    def score_genome(self, genome: Bytes) -> Floats:
        """Check `genome`, and return its scores, shape (board_count,)."""
        self._check_genomes(genome[None].copy())
        return self._evaluator.score_genome(genome)

    @override
    def score_uncached(self, genomes: Bytes, final_states: Boards | None = None) -> Floats:
        """Return the scores, after checking that shortcuts keep the first two genomes' answers."""
        self._check_genomes(genomes[:2])
        return self._evaluator.score_uncached(genomes, final_states)

    def _check_genomes(self, genomes: Bytes) -> None:
        """Raise `InputError` if batching, shortcuts or reusing a network changes an answer."""
        for genome in genomes:
            fresh_network = self._architecture.create_network()
            fresh_network.develop(genome, False)
            self._reused_network.develop(genome, True)
            expected = _answer_individually(fresh_network, self._readings)
            if (_answer_in_batches(self._reused_network, self._readings) != expected).any():
                raise InputError(IMPURE_ANSWERS_MESSAGE.format(kind=self._architecture.kind))
