"""Starting a new run from a generation of a stored run."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from antlab.core.base.settings import START_FROM_KEY
from antlab.core.config.experiment import Experiment
from antlab.core.config.notices import list_warnings
from antlab.core.config.reading import read_layer
from antlab.core.config.validation import check_genome_compatibility
from antlab.core.errors import InputError
from antlab.core.evolution.live_run import LiveRun
from antlab.core.evolution.metadata import RunMetadata
from antlab.core.evolution.run import Run, to_run
from antlab.core.evolution.run_replay import ReplayDivergedError, RunReplay, validate_generation
from antlab.core.evolution.segments import Segment
from antlab.core.storage.checkpoint import Checkpoint
from antlab.core.storage.run_tables import RunTables
from antlab.core.storage.run_writer import RunWriter
from antlab.core.utils.files import PathArgument, check_output_path


def load_checkpoint(run: Run, generation: int, threads: int | None) -> Checkpoint:
    """Return the full checkpoint after `generation`: from `run`'s file, or else by replay."""
    with run.open_tables() as tables:
        if checkpoint := tables.find_checkpoint(generation, generation):
            return checkpoint
    with RunReplay(run, threads) as replay:
        try:
            replay.seek(generation - 1)  # `generation` itself may have a partial checkpoint
            replay.step()
            return replay.engine.create_checkpoint()
        except ReplayDivergedError as error:
            raise InputError(
                f"{error} Fork at its last generation, which needs no replay."
            ) from None


def resolve_fork_generation(run: Run, generation: int) -> tuple[int, list[str]]:
    """Return the generation at which a fork of `run` can start, and notices for the user.

    It is `generation` if the run can be replayed exactly. Otherwise it is the latest stored
    checkpoint up to `generation`, or else the earliest one.
    """
    if not (reason := run.find_replay_problem()):
        return generation, []
    with run.open_tables() as tables:
        candidates = tables.list_checkpoints()
    start_generation = max(
        (candidate for candidate in candidates if candidate <= generation),
        default=candidates[0],
    )
    return start_generation, [
        f"{run.display_path} cannot be replayed exactly: {reason}. "
        f"The fork starts from the stored checkpoint of generation {start_generation}."
    ]


def build_fork_experiment(run: Run, generation: int, changes: Mapping[str, Any]) -> Experiment:
    """Return the experiment in effect after `generation` of `run`, with `changes` applied.

    Raises:
        InputError: If `changes` sets `start_from`, changes the layout of the genome or of the
            search's state, or leaves no generation to evolve.
    """
    if START_FROM_KEY in read_layer(changes).config:
        raise InputError(
            f"{START_FROM_KEY} cannot change in a fork, which continues an existing population.",
            (START_FROM_KEY,),
        )
    original = run.build_experiment(run.get_segment(generation + 1))
    experiment = original.with_settings(changes)
    check_genome_compatibility(original.architecture, experiment.architecture)
    for name in experiment.architecture.search.shaping:
        expected, actual = (getattr(side.evolution, name, 0) for side in (original, experiment))
        if actual != expected:
            key = f"evolution.{name}"
            raise InputError(
                f"{key} cannot change in a fork of this search: expected {expected}; got {actual}.",
                (key,),
            )
    total_generations = experiment.evolution.generations
    if total_generations < generation + (experiment.to_dict() != original.to_dict()):
        key = "evolution.generations"
        raise InputError(
            f"{key} must be more than {generation}, where the fork starts; "
            f"got {total_generations}.",
            (key,),
        )
    return experiment


def _list_fork_notices(experiment: Experiment, changes: Mapping[str, Any]) -> list[str]:
    """Return notices about `changes`, including settings that have no effect in a fork."""
    changed_values = read_layer(changes).values
    keys = (f"controller.{name}" for name in experiment.architecture.settings.founding)
    return list_warnings(experiment, read_layer(changes)) + [
        f"{key} has no effect in a fork: only the first generation uses it."
        for key in keys
        if key in changed_values
    ]


def start_fork(
    source: Run | PathArgument,
    generation: int | None,
    path: Path,
    changes: Mapping[str, Any],
    threads: int | None = None,
    force: bool = False,
) -> LiveRun:
    """Write a run file with `source`'s history up to `generation`, and return it as a `LiveRun`.

    A `generation` of None means the last one. `changes` overrides settings from there on, and
    `force` allows overwriting `path`. Use the result in a `with` block.
    """
    run = to_run(source)
    check_output_path(path, force)
    if path.exists() and path.samefile(run.path):
        raise InputError(f"A fork cannot overwrite its source run, {path}. Choose another name.")
    generation = validate_generation(run, run.generations if generation is None else generation)
    start_generation, notices = resolve_fork_generation(run, generation)
    experiment = build_fork_experiment(run, generation, changes)
    if (
        not notices
        and experiment.to_dict()
        == run.build_experiment(run.get_segment(start_generation + 1)).to_dict()
    ):
        # Without changes it would repeat the source, so skip to the source's last segment.
        start_generation = max(start_generation, run.metadata.segments[-1].first - 1)
        experiment = run.experiment
    checkpoint = load_checkpoint(run, start_generation, threads)
    new_segment = Segment.from_experiment(experiment, start_generation + 1)
    segments = [
        segment.model_copy()
        for segment in run.metadata.segments
        if segment.first <= start_generation
    ]
    if not (
        segments[-1].can_continue_as(new_segment) and segments[-1].settings == new_segment.settings
    ):
        segments.append(new_segment)
    metadata = RunMetadata(
        segments=segments,
        columns=run.metadata.columns,
        seconds=run.metadata.seconds * start_generation / run.generations,
        note=f"Forked from {run.path.name} at generation {start_generation}.",
    )
    if start_generation == run.generations:  # valid until the fork adds a generation
        metadata.provisional = run.metadata.provisional
        metadata.test = run.metadata.test
    with ExitStack() as stack:
        writer = RunWriter(path, metadata.identity)
        live_run = stack.enter_context(LiveRun(experiment, metadata, writer, threads))
        check_output_path(path, force)  # again, now that the write lock is held
        live_run.notices = notices + _list_fork_notices(experiment, changes)
        with run.explain_genome_errors(run.get_segment(start_generation), experiment.task):
            live_run.restore_checkpoint(checkpoint, run.history_rows[:start_generation])
        with live_run.open_transaction() as tables:
            _copy_generations(run, checkpoint, tables)
        stack.pop_all()
    return live_run


def _copy_generations(run: Run, checkpoint: Checkpoint, tables: RunTables) -> None:
    """Add `checkpoint` to `tables`, with `run`'s history and best genomes up to it."""
    last_generation = checkpoint.generation
    tables.add_history(1, run.history_rows[:last_generation])
    stored_generations = run.stored_generations[run.stored_generations < last_generation].tolist()
    for start in range(0, len(stored_generations), 1000):
        batch = stored_generations[start : start + 1000]
        tables.add_best_genomes(batch, [run.read_best_genome(generation) for generation in batch])
    tables.add_best_genomes([last_generation], [checkpoint.best_genome])
    tables.add_checkpoint(checkpoint)
