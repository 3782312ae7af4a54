"""When checkpoints are taken and kept, so that a replay never starts far from its target.

One rule, `CheckpointPolicy`, spaces checkpoints by the time that it takes to evolve from one to the
next. It has three sets of parameters, since a checkpoint costs more in a file than in memory.
"""

import math
from copy import deepcopy
from typing import NamedTuple

from antlab.core.evolution.engine import Engine, count_children
from antlab.core.storage.checkpoint import Checkpoint

MAX_RECORDED_BYTES = 128 << 20


class CheckpointPolicy(NamedTuple):
    """The minimum interval between two kept checkpoints. Times are seconds spent evolving."""

    min_seconds: float
    growth: float = 0.0
    """The fraction of the time so far that is added to `min_seconds`."""
    min_generations: int = 0
    end_time: float = math.inf
    """The time after which no more checkpoints are due."""
    is_partial: bool = False

    def compute_due_time(self, previous_time: float) -> float:
        """Return the earliest time for the checkpoint after one at `previous_time`."""
        return previous_time * (1 + self.growth) + self.min_seconds


FULL_POLICY = CheckpointPolicy(min_seconds=2.0, growth=0.1)
"""For the full checkpoints that stay in a run file. Their number is logarithmic in the run time.

Every save writes a full checkpoint, which the next save replaces unless it was due.
"""
PARTIAL_POLICY = CheckpointPolicy(
    min_seconds=0.5, min_generations=200, end_time=15.0, is_partial=True
)
"""For the partial checkpoints between them, which keep a seek in a short run under a second.

`min_generations` keeps a checkpoint smaller than the best genomes stored since the previous one.
"""
CACHE_POLICY = CheckpointPolicy(min_seconds=0.05)
"""For the checkpoints that a replay keeps in memory, so that seeking backwards is fast."""


class CheckpointRecorder:
    """Copies an engine's checkpoints into memory, at the intervals of `policy`."""

    def __init__(self, policy: CheckpointPolicy) -> None:
        self._policy = policy
        self.checkpoints: dict[int, Checkpoint] = {}
        """The checkpoints by generation. The oldest are evicted beyond `MAX_RECORDED_BYTES`."""
        self.restart_interval(0, 0.0)

    def restart_interval(self, generation: int, seconds: float) -> None:
        """Measure the next interval from a checkpoint of `generation`, at the time `seconds`."""
        self._previous_generation = generation
        self._previous_time = seconds

    def record_if_due(self, engine: Engine, seconds: float) -> bool:
        """Record `engine`'s checkpoint if one is due at the time `seconds`. Return True if so."""
        policy, generation = self._policy, engine.generation
        if (
            generation - self._previous_generation < policy.min_generations
            or not policy.compute_due_time(self._previous_time) <= seconds <= policy.end_time
            or (policy.is_partial and engine.search.why_no_parents)
        ):
            return False
        self.restart_interval(generation, seconds)
        checkpoint = engine.create_checkpoint()
        arrays = checkpoint.state.arrays
        capacity = MAX_RECORDED_BYTES // sum(array.nbytes for array in arrays.values())
        if not capacity:
            return False
        checkpoint = deepcopy(checkpoint)
        if policy.is_partial:
            child_counts = count_children(engine.search, generation, len(arrays["genomes"]))
            checkpoint = checkpoint.to_partial(child_counts)
        self.checkpoints[generation] = checkpoint
        while len(self.checkpoints) > capacity:
            del self.checkpoints[next(iter(self.checkpoints))]
        return True

    def discard_if_recent(self, seconds: float) -> None:
        """Discard the last checkpoint if the run has ended within half an interval, at `seconds`.

        It would save too little replay time to be worth storing.
        """
        if seconds - self._previous_time < self._policy.min_seconds / 2:
            self.checkpoints.pop(self._previous_generation, None)
