"""Silencing the units that affect no answer, with a proof over every possible reading."""

from dataclasses import replace

import numpy as np

from antlab.core.analysis.inactive_units import find_inactive_units
from antlab.core.base.network import compute_answers
from antlab.core.base.units import Unit
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.utils.progress import Progress, iterate_with_progress

PRUNE_BATCH_COUNT = 4
"""The number of batches per pruning pass. Each is verified on all readings."""
MIN_PRUNE_BATCH_SIZE = 32
"""The minimum number of units in a batch, other than the last."""
MAX_COUNTEREXAMPLES = 32
"""The maximum number of readings that one failed verification adds to the sample."""
SAMPLE_STRIDE = 251
"""The stride through all readings that gives the initial sample."""


class _Pruner:
    """Silences units while keeping the answer to every possible reading unchanged.

    Candidates are screened on a small sample of readings, and the result is then verified on all of
    them. Readings on which the verification fails are added to the sample.
    """

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self.removed: set[Unit] = set()
        self._network = controller.architecture.create_network()
        self._readings = controller.interface.list_all_readings()
        self._expected_answers = self._compute_answers(controller.genome, self._readings)
        self._sample_indices = np.arange(0, len(self._readings), SAMPLE_STRIDE)

    def _compute_answers(self, genome: Bytes, readings: Ints) -> Ints:
        answers = np.zeros_like(readings)
        self._network.develop(genome, True)
        compute_answers(self._network, readings, answers)
        return answers

    def _screen_units(self, units: list[Unit] | None) -> tuple[Bytes, list[Unit]]:
        """Return a genome without those `units` that change no sampled answer, and those units.

        If `units` is None, silence all units that are inactive on the sample.
        """
        readings, expected_answers = (
            self._readings[self._sample_indices],
            self._expected_answers[self._sample_indices],
        )
        genome, silenced_units = self.controller.genome, []
        for unit in units or sorted(find_inactive_units(self.controller, readings)):
            trial_genome = self.controller.architecture.clamped(genome, unit, False)
            if not units or np.array_equal(
                self._compute_answers(trial_genome, readings), expected_answers
            ):
                genome = trial_genome
                silenced_units.append(unit)
        return genome, silenced_units

    def silence_redundant_units(self, units: list[Unit] | None = None) -> None:
        """Silence each of `units` that changes no answer, and update `controller` and `removed`.

        If `units` is None, silence at once all units that are inactive on every reading.
        """
        while True:
            genome, silenced_units = self._screen_units(units)
            if not silenced_units:
                return
            mismatch_indices = np.flatnonzero(
                self._compute_answers(genome, self._readings) != self._expected_answers
            )
            if not len(mismatch_indices):
                break
            self._sample_indices = np.append(
                self._sample_indices,
                mismatch_indices[:: len(mismatch_indices) // MAX_COUNTEREXAMPLES + 1],
            )
        self.controller = replace(self.controller, genome=genome)
        self.removed.update(silenced_units)


def prune(controller: Controller, progress: Progress = None) -> tuple[Controller, list[Unit]]:
    """Silence units one at a time, wherever that changes the answer to no possible reading.

    Returns:
        The pruned controller, and the units that were silenced.

    Raises:
        InputError: The controller is recurrent.
    """
    if controller.architecture.memory_size:
        raise InputError(
            "controller must be stateless to be pruned; got a recurrent "
            f"{controller.architecture.kind} controller, whose answers depend on its past."
        )
    pruner = _Pruner(controller)
    pruner.silence_redundant_units()  # inactive units make a large tissue's trials slow
    remaining_units = [unit for unit in controller.units if unit not in pruner.removed]
    while remaining_units:  # removing a neuron can make those that woke or fed it redundant
        batch_size = max(MIN_PRUNE_BATCH_SIZE, -(-len(remaining_units) // PRUNE_BATCH_COUNT))
        batches = [
            remaining_units[start : start + batch_size]
            for start in range(0, len(remaining_units), batch_size)
        ]
        for batch in iterate_with_progress(batches, len(batches), progress):
            pruner.silence_redundant_units(batch)
        if pruner.removed.isdisjoint(remaining_units):
            break
        remaining_units = [unit for unit in remaining_units if unit not in pruner.removed]
    return pruner.controller, [unit for unit in controller.units if unit in pruner.removed]
