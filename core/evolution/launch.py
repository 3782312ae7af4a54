"""Evolving, resuming and forking from a script or the command line."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from antlab.core.base.settings import START_FROM_KEY
from antlab.core.config.presets import DEFAULT_PRESET
from antlab.core.errors import SaveError, emit_warnings
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.forking import start_fork
from antlab.core.evolution.live_run import GenerationReport, LiveRun
from antlab.core.evolution.loading import ExperimentSource, load_experiment
from antlab.core.evolution.precompile import precompile_in_background
from antlab.core.evolution.run import Run
from antlab.core.parallel.interrupts import enforce_stop
from antlab.core.storage.temporary import TemporaryRunFile, find_temporary_file
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.files import PathArgument

GenerationCallback = Callable[[GenerationReport], object]
"""A function that is called after each generation, and stops the run by returning True."""


@convert_numpy_arguments
def evolve(
    experiment: ExperimentSource = DEFAULT_PRESET,
    seed: int | None = None,
    out: PathArgument | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    start_from: Controller | Run | PathArgument | None = None,
    threads: int | None = None,
    force: bool = False,
    on_generation: GenerationCallback | None = None,
) -> Run:
    """Evolve an experiment, and return the stored run.

    Args:
        experiment: A preset's name, the path of a TOML file, a mapping or an `Experiment`.
        seed: Overrides the experiment's seed.
        out: The path of the run file, by default a temporary file.
        settings: Overrides, with keys such as "evolution.generations".
        start_from: A controller that forms the first generation together with its mutants.
        threads: The number of threads, by default one for each core.
        force: Whether to overwrite an existing `out`.
        on_generation: Called with a report after each generation. Returning True stops the run.
    """
    start_setting = {} if start_from is None else {START_FROM_KEY: start_from}
    resolved_experiment = load_experiment(experiment, seed, {**(settings or {}), **start_setting})

    def start_run(path: Path) -> LiveRun:
        with precompile_in_background(resolved_experiment, threads):
            return LiveRun.start(resolved_experiment, path, threads, force)

    return _run_to_file(out, start_run, on_generation)


@convert_numpy_arguments
def resume(
    run: Run | PathArgument,
    generations: int | None = None,
    *,
    threads: int | None = None,
    on_generation: GenerationCallback | None = None,
) -> Run:
    """Continue a stopped, killed or finished `run` in its file, and return the stored run.

    `generations` sets a new total. `threads` and `on_generation` are as in `evolve`.
    """
    run = run.reopen() if isinstance(run, Run) else Run(run)
    if run.metadata.has_ended and generations in (None, run.generations):
        return run
    return _run_until_stopped(LiveRun.reopen(run, generations, threads), on_generation)


@convert_numpy_arguments
def fork(
    run: Run | PathArgument,
    at: int,
    out: PathArgument | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    *,
    threads: int | None = None,
    force: bool = False,
    on_generation: GenerationCallback | None = None,
) -> Run:
    """Evolve and return a new run that continues from generation `at` of `run`.

    It has `run`'s history and population up to `at`, and then evolves with the overrides in
    `settings` and `seed`. The other arguments are as in `evolve`.
    """
    changes = dict(settings or {}) | ({} if seed is None else {"seed": seed})
    return _run_to_file(
        out, lambda path: start_fork(run, at, path, changes, threads, force), on_generation
    )


def _run_to_file(
    output_path: PathArgument | None,
    start_run: Callable[[Path], LiveRun],
    callback: GenerationCallback | None,
) -> Run:
    """Run `start_run(path)` to its end, in `output_path` or else in a temporary file."""
    if output_path is not None:
        return _run_until_stopped(start_run(Path(output_path)), callback)
    temporary = TemporaryRunFile()
    return _run_until_stopped(start_run(temporary.path), callback)


def _run_until_stopped(live_run: LiveRun, callback: GenerationCallback | None) -> Run:
    """Evolve `live_run` until it ends or is interrupted, and return the stored run.

    SIGINT and SIGTERM save the run and then raise `KeyboardInterrupt`. After an exception, a
    temporary file with saved generations is kept, and the error gives its path.
    """
    interrupted = threading.Event()
    try:
        with enforce_stop(interrupted.set, live_run.describe_stop), live_run:
            emit_warnings(*live_run.notices)
            live_run.should_stop = interrupted.is_set
            run = live_run.run_until_stopped(callback)
        if interrupted.is_set():
            raise KeyboardInterrupt
    except BaseException as error:
        message_has_path = isinstance(error, KeyboardInterrupt | SaveError)
        if (temporary := find_temporary_file(live_run.path)) and (
            message_has_path or live_run.saved_generation_count
        ):
            temporary.make_permanent()
            if not message_has_path:
                error.add_note(
                    f"The first {live_run.saved_generation_count:,} generations "
                    f"are saved in {live_run.display_path}."
                )
        if isinstance(error, KeyboardInterrupt) and not error.args:
            error.args = (live_run.describe_stop(),)
        raise
    return run
