"""A stored run: its settings, history and controllers."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from antlab.core.base.score_statistics import compute_mean_and_solved
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.base.task import Task
from antlab.core.config.experiment import Experiment, build_architecture, build_task
from antlab.core.config.kinds import resolve_classes
from antlab.core.config.raw_config import RawConfig
from antlab.core.config.upgrades import add_missing_settings, upgrade_stored_config
from antlab.core.errors import InputError, emit_warnings, prefix_errors
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.ancestry import Ancestry, trace_ancestry
from antlab.core.evolution.engine import DIVERSITY_COLUMN_NAME
from antlab.core.evolution.history import (
    build_history,
    compute_run_digest,
    find_champion_generation,
)
from antlab.core.evolution.metadata import RunMetadata
from antlab.core.evolution.population import Population, replay_diversity, replay_population
from antlab.core.evolution.run_replay import RunReplay, validate_generation
from antlab.core.evolution.segments import Segment, find_first_comparable_generation
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints
from antlab.core.jit.random import Purpose
from antlab.core.storage import run_file
from antlab.core.storage.run_tables import RunTables
from antlab.core.storage.temporary import TemporaryRunFile, find_temporary_file
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.files import PathArgument, get_display_path
from antlab.core.utils.progress import Progress


class Run:
    """A snapshot of a run file at the time of opening. Open it again to see later generations.

    If `identity` is given, the file must be the run with that `metadata.identity`.
    """

    def __init__(self, path: PathArgument, identity: str | None = None) -> None:
        self._given_path = Path(path)
        self.path = Path(path).resolve()
        self._temporary_file = find_temporary_file(self.path)
        with run_file.open_for_reading(self._given_path, identity) as tables:
            self.metadata = RunMetadata.model_validate(tables.read_metadata())
            for segment in self.metadata.segments:
                segment.settings = add_missing_settings(segment.settings)
            self.history_rows: Floats = tables.read_history(len(self.metadata.columns))
            """The stored history, shape (generations, column_count)."""
            # A writer would soon replace the checkpoint that the digest needs.
            is_unfinished = self.metadata.status == "unfinished"
            self._digest = self._compute_digest(tables) if is_unfinished else self.metadata.digest
        self._genome_block: dict[int, Bytes] = {}
        """The block of best genomes that was read last, by generation."""
        self._emitted_warnings: set[str] = set()

    @property
    def display_path(self) -> Path:
        """The path to show in messages: as the user gave it, if that still leads to the file."""
        return get_display_path(self._given_path, self.path)

    def open_tables(self) -> AbstractContextManager[RunTables]:
        """Return a context manager that yields the run's tables for reading.

        It raises `RunReplacedError` if the file is no longer this run.
        """
        return run_file.open_for_reading(self.display_path, self.metadata.identity)

    def reopen(self) -> Run:
        """Return a new `Run` with the file's current contents."""
        return Run(self.display_path, self.metadata.identity)

    @property
    def generations(self) -> int:
        """The number of generations in the history."""
        return len(self.history_rows)

    @property
    def segments(self) -> list[Segment]:
        """The segments that contain a generation, or the first if there is no generation yet.

        A stopped run may have one more, empty segment in `metadata.segments`.
        """
        return [
            segment
            for segment in self.metadata.segments
            if segment.first <= max(self.generations, 1)
        ]

    @property
    def settings(self) -> RawConfig:
        """The resolved settings of the latest segment, which a resumed run continues with."""
        return self.metadata.segments[-1].settings

    @cached_property
    def experiment(self) -> Experiment:
        """The experiment with `settings`. Building it requires the task's code."""
        return self.build_experiment(self.metadata.segments[-1])

    def build_experiment(self, segment: Segment) -> Experiment:
        """Return the experiment with `segment`'s settings and the task's current code."""
        self._build_task(segment)
        return Experiment.from_stored(segment.settings, segment.wiring)

    @cached_property
    def history(self) -> dict[str, Array]:
        """The history's columns by name, each of shape (generations,).

        NaN means that the generation was not validated, or that the task has no goal.
        """
        return build_history(self.history_rows, self.metadata, self.segments)

    @property
    def score_unit(self) -> ScoreUnit:
        """The unit of the last generation's scores."""
        return self.segments[-1].score_unit

    @property
    def digest(self) -> str:
        """A hash of the final population and the history's scores. It is equal for equal runs."""
        if not self._digest:
            with self.open_tables() as tables:
                if self.generations not in (0, *tables.list_checkpoints()):
                    raise InputError(
                        f"{self.display_path} had {self.generations} generations when it was "
                        f"opened, and now has {tables.count_generations()}. Open it again."
                    )
                self._digest = self._compute_digest(tables)
        return self._digest

    @cached_property
    def stored_generations(self) -> Ints:
        """The generations whose best genome is stored, in ascending order."""
        with self.open_tables() as tables:
            generations = tables.list_best_genome_generations()
        return generations[generations <= self.generations]

    def find_nearest_stored(self, generation: int) -> int:
        """Return the generation nearest to `generation` whose best genome can be read."""
        generation = min(max(generation, 1), self.generations)
        if not self.metadata.lean:
            return generation
        candidates = [*self.stored_generations.tolist(), self.generations]
        return min(candidates, key=lambda candidate: abs(candidate - generation))

    @cached_property
    def champion_generation(self) -> int:
        """The latest generation with the highest validation score.

        Only generations since the last change to the task, or to how a genome is decoded, count.
        """
        first_generation = find_first_comparable_generation(self.segments)
        return find_champion_generation(self.history["validation"], first_generation)

    @property
    def champion(self) -> Controller:
        """The best controller of `champion_generation`."""
        return self.controller(self.champion_generation)

    def get_segment(self, generation: int) -> Segment:
        """Return the segment that contains `generation`."""
        return next(
            segment
            for segment in reversed(self.metadata.segments)
            if segment.first <= max(generation, 1)
        )

    @convert_numpy_arguments
    def read_best_genome(self, generation: int) -> Bytes:
        """Return the best genome of `generation`, counting from 1, shape (genome_size,).

        Raise `InputError` if it is out of range, or if a lean run has not stored it.
        """
        generation = validate_generation(self, generation)
        if generation not in self._genome_block:
            with self.open_tables() as tables:
                self._genome_block = tables.read_best_genome_block(generation)
                if generation not in self._genome_block and (
                    checkpoint := tables.find_checkpoint(generation, generation)
                ):
                    return checkpoint.best_genome
        if generation not in self._genome_block:
            nearest = min(
                self.stored_generations,
                key=lambda candidate: abs(candidate - generation),
                default="none",
            )
            raise InputError(
                f"{self.display_path} stores the best genomes of validated generations only; "
                f"got generation {generation}. The nearest stored generation is {nearest}."
            )
        return self._genome_block[generation]

    def controller(self, generation: int) -> Controller:
        """Return the best controller of `generation`, with the settings that it evolved under."""
        return self.build_controller(generation, self.read_best_genome(generation))

    def build_controller(self, generation: int, genome: Bytes) -> Controller:
        """Return a controller with `genome` and the settings of `generation`.

        Warn once if the task's or the controller's code has changed since then.
        """
        segment = self.get_segment(generation)
        task = self._build_task(segment)
        with self.explain_genome_errors(segment, task):
            controller = Controller(
                task, build_architecture(upgrade_stored_config(segment.settings), task), genome
            )
        if change := segment.describe_code_change(task):
            self._warn_once(f"{change}, so its scores may differ from the stored ones")
        return controller

    @convert_numpy_arguments
    def population(
        self, generation: int, progress: Progress = None, threads: int | None = None
    ) -> Population:
        """Return the controllers, scores and parents of `generation`, counting from 1.

        This replays the run from the nearest earlier checkpoint.
        """
        with RunReplay(self, threads) as replay:
            return replay_population(replay, generation, progress)

    @convert_numpy_arguments
    def ancestry(self, progress: Progress = None, threads: int | None = None) -> Ancestry:
        """Replay the run, and return the champion's lineage."""
        with RunReplay(self, threads) as replay:
            return trace_ancestry(replay, self.champion_generation, progress)

    @convert_numpy_arguments
    def diversity(self, progress: Progress = None, threads: int | None = None) -> Ints:
        """Return the history column `diversity`, by replay if the run was stored without it."""
        if DIVERSITY_COLUMN_NAME in self.history:
            return self.history[DIVERSITY_COLUMN_NAME]
        with RunReplay(self, threads) as replay:
            return replay_diversity(replay, progress)

    @property
    def episodes(self) -> Ints:
        """The cumulative number of training episodes by generation, shape (generations,)."""
        episode_counts = np.zeros(self.generations, np.int64)
        for segment in self.segments:
            evolution = segment.settings["evolution"]
            episode_counts[segment.first - 1 :] = evolution["population"] * evolution["boards"]
        return episode_counts.cumsum()

    @contextmanager
    def explain_genome_errors(self, segment: Segment, task: Task[Any]) -> Iterator[None]:
        """Reword an `InputError` from the `with` block if the code has changed since `segment`.

        The new message gives the change to `task` as the reason that the stored genomes are
        invalid.
        """
        try:
            yield
        except InputError:
            if change := segment.describe_code_change(task):
                raise InputError(
                    f"{self.display_path}: {change}, and its genomes are invalid for the current "
                    "sensors and behaviours. Load the earlier version, or evolve again."
                ) from None
            raise

    def find_replay_problem(self) -> str:
        """Return why the current code cannot replay the run exactly, or "" if it can."""
        parts = self.experiment.task, self.experiment.architecture
        return next(
            filter(None, (segment.describe_change(*parts) for segment in self.segments)), ""
        )

    def summary(self) -> dict[str, Any]:
        """Return the dict that `antlab show` prints. A score is None if it is not available.

        If the file has no test score, the champion is tested now, provided that its code is
        unchanged.
        """
        test = self.metadata.test
        validation = None
        if self.generations:
            score = float(self.history["validation"][self.champion_generation - 1])
            validation = None if np.isnan(score) else score
            if not test and self._can_test_champion():
                champion = self.champion
                test = compute_mean_and_solved(
                    champion.scores(champion.task.test_board_count, Purpose.TEST)
                )
        unit = self.score_unit
        unit_entries = {
            "validation_value": None if validation is None else unit.to_value(validation),
            "test_value": unit.to_value(test[0]) if test else None,
            "unit": unit.name,
        }
        return {
            "file": str(self.display_path),
            "task": self.settings["task"]["kind"],
            "controller": self.settings["controller"]["kind"],
            "seed": self.settings["seed"],
            "status": self.metadata.status,
            "generations": self.generations,
            "champion_generation": self.champion_generation,
            "validation_score": validation and unit.clip_score(validation),
            "test_score": unit.clip_score(test[0]) if test else None,
            "test_solved": test[1] if test and unit.has_goal else None,
            **(unit_entries if unit.name else {}),
            "seconds": round(self.metadata.seconds, 4),
            "digest": self.digest,
        }

    def set_note(self, note: str) -> None:
        """Store the user's free-text `note` in the run file."""
        with run_file.open_for_writing(self.path, self.metadata.identity) as tables:
            tables.set_metadata(note=note)
        self.metadata.note = note

    def __repr__(self) -> str:
        return f"<Run {self.path.name}: {self.generations} generations, {self.metadata.status}>"

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, with a user's task and a temporary file's contents."""
        if self.metadata.segments[-1].task_code:
            with suppress(InputError):
                _ = self.experiment
        state: dict[str, Any] = vars(self) | {"_temporary_file": None, "_genome_block": {}}
        if self._temporary_file:
            with self.open_tables() as tables:
                state["_file"] = tables.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if file_bytes := vars(self).pop("_file", None):
            self._temporary_file = TemporaryRunFile()
            self._given_path = self.path = self._temporary_file.path
            self.path.write_bytes(file_bytes)

    def _build_task(self, segment: Segment) -> Task[Any]:
        """Return `segment`'s task, built with the current code.

        Raise `InputError` if its sensors or behaviours no longer match the stored interface
        signature, and warn if they were only renamed.
        """
        resolve_classes(segment.settings)  # raise for a missing kind without the file's path
        with prefix_errors(self.display_path):
            with prefix_errors("its settings are invalid for the current task"):
                task = build_task(upgrade_stored_config(segment.settings), signature=segment.wiring)
            renames = segment.wiring.check_compatibility(task.interface) if segment.wiring else []
        for rename in renames:
            self._warn_once(rename)
        return task

    def _can_test_champion(self) -> bool:
        """Return whether the last segment's task is available, with unchanged code and data."""
        segment = self.segments[-1]
        try:
            return not segment.describe_code_change(
                build_task(upgrade_stored_config(segment.settings))
            )
        except InputError:
            return False

    def _warn_once(self, message: str) -> None:
        if message not in self._emitted_warnings:
            self._emitted_warnings.add(message)
            emit_warnings(f"{self.display_path}: {message}.")

    def _compute_digest(self, tables: RunTables) -> str:
        """Return the digest of `history_rows` and of the matching checkpoint in `tables`."""
        genomes = (
            tables.read_checkpoint(self.generations).state.arrays["genomes"]
            if len(self.history_rows)
            else None
        )
        return compute_run_digest(self.history_rows, genomes)


def to_run(run: Run | PathArgument) -> Run:
    """Return `run` itself if it is a `Run`, or else open the file at that path."""
    return run if isinstance(run, Run) else Run(run)
