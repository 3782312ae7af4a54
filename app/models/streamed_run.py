"""The window's in-memory copy of the run that its worker is evolving."""

from functools import cached_property

import numpy as np

from antlab.app.jobs.evolution import GenerationBatch
from antlab.app.jobs.populations import RankedPopulation
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Array, Bytes


class StreamedRun(Run):
    """A `Run` extended by the worker's batches. Its file is opened only for saved genomes."""

    def __init__(self, initial_run: Run) -> None:
        vars(self).update(vars(initial_run))
        self._row_buffer = initial_run.history_rows
        self.saved_generation_count = initial_run.generations
        """The number of generations in the run's file."""
        self.latest_population: RankedPopulation | None = None
        """The newest population received."""
        self._unsaved_genomes: dict[int, Bytes] = {}

    def append_batch(self, batch: GenerationBatch) -> None:
        """Append the generations in `batch`, and invalidate the cached properties."""
        start = self.generations
        end = start + len(batch.rows)
        if end > len(self._row_buffer):
            self._row_buffer = np.pad(self.history_rows, ((0, end + 1000), (0, 0)))
        self._row_buffer[start:end] = batch.rows
        self.history_rows = self._row_buffer[:end]
        self.saved_generation_count = batch.saved_generation_count
        self.latest_population = batch.population or self.latest_population
        self._unsaved_genomes = {
            generation: genome
            for generation, genome in self._unsaved_genomes.items()
            if generation > batch.saved_generation_count
        }
        self._unsaved_genomes[end] = batch.best_genome
        self.metadata.seconds = batch.seconds
        self.metadata.status = "unfinished"
        self.metadata.provisional = self.metadata.test = None
        for name in ("history", "stored_generations", "champion_generation"):
            vars(self).pop(name, None)

    @cached_property
    def history(self) -> dict[str, Array]:
        """The history by column name, as views: a copy per batch would drop frames in long runs."""
        columns = dict(zip(self.metadata.columns, self.history_rows.T, strict=True))
        return {"generation": np.arange(1, self.generations + 1)} | columns

    def find_nearest_stored(self, generation: int) -> int:
        """Return the generation nearest to `generation` whose best genome is available.

        After the file's last generation, only the last generation of each batch is available.
        """
        candidates = [*self._unsaved_genomes]
        if self.metadata.lean:
            candidates += self.stored_generations.tolist()
        elif self.saved_generation_count:
            candidates.append(min(max(generation, 1), self.saved_generation_count))
        return min(
            candidates or [self.generations], key=lambda candidate: abs(candidate - generation)
        )

    def read_best_genome(self, generation: int) -> Bytes:
        """Return the best genome of `generation`, from a batch if it is not saved yet."""
        if generation in self._unsaved_genomes:
            return self._unsaved_genomes[generation]
        return super().read_best_genome(generation)
