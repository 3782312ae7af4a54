"""Handlers for the `run`, `resume`, `fork`, `show` and `ancestry` commands."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from antlab.app.cli.common import ProgressBar, parse_overrides, print_result
from antlab.app.cli.output import print_output
from antlab.core.analysis.leaps import find_leaps
from antlab.core.evolution import launch
from antlab.core.evolution.engine import VALIDATION_COLUMN
from antlab.core.evolution.live_run import GenerationReport
from antlab.core.evolution.run import Run
from antlab.core.jit.compile import notify_on_first_compile


def _evolve_with_progress(
    options: Namespace, evolve: Callable[..., Run], *arguments: Any, **keywords: Any
) -> None:
    """Call `evolve(*arguments, **keywords)` with a progress bar; print the run's summary."""
    validation_score = math.nan

    def show_progress(report: GenerationReport) -> None:
        nonlocal validation_score
        scores = report.result.scores
        validation_score = (
            validation_score if math.isnan(scores[VALIDATION_COLUMN]) else scores[VALIDATION_COLUMN]
        )
        if bar.is_update_due:
            unit = report.experiment.task.score_unit
            validation_text = (
                ""
                if math.isnan(validation_score)
                else f", validation {unit.format_score(validation_score)}"
            )
            total = report.experiment.evolution.generations
            bar.show_progress(
                report.generation, total, f"best {unit.format_score(scores[0])}{validation_text}"
            )

    def print_compile_notice() -> None:
        print("Compiling kernels. This happens once.", file=sys.stderr)

    with ProgressBar("generation") as bar, notify_on_first_compile(print_compile_notice):
        result = evolve(
            *arguments, threads=options.threads, on_generation=show_progress, **keywords
        )
    print_result(options, result.summary())


def handle_run_command(options: Namespace) -> None:
    """Evolve an experiment into a new run file."""
    arguments = options.experiment, options.seed, options.out, parse_overrides(options)
    _evolve_with_progress(
        options, launch.evolve, *arguments, start_from=options.start_from, force=options.force
    )


def handle_resume_command(options: Namespace) -> None:
    """Continue evolving a run in its existing file."""
    _evolve_with_progress(options, launch.resume, options.run, options.generations)


def handle_fork_command(options: Namespace) -> None:
    """Evolve a new run from a generation of another."""
    arguments = options.run, options.at, options.out, parse_overrides(options), options.seed
    _evolve_with_progress(options, launch.fork, *arguments, force=options.force)


def handle_show_command(options: Namespace) -> None:
    """Print a run's summary."""
    print_result(options, Run(options.run).summary())


def handle_ancestry_command(options: Namespace) -> None:
    """Print each leap in the champion's lineage, with its cause."""

    def show_progress(done: int, total: int) -> None:
        if bar.is_update_due:
            bar.show_progress(done, total, "replaying")

    with ProgressBar("generation") as bar:
        lineage = Run(options.run).ancestry(show_progress, options.threads)
    leaps = find_leaps(lineage, threads=options.threads)
    if not options.json:
        print_output("\n".join(map(str, leaps)) or "The champion's line rose without a leap.")
        return
    leap_records = [
        {
            "generation": leap.generation,
            "before": leap.before,
            "after": leap.after,
            "won": leap.won.tolist(),
            "lost": leap.lost.tolist(),
            "causes": [cause._asdict() for cause in leap.causes],
            "text": leap.text,
        }
        for leap in leaps
    ]
    print_output(json.dumps({"line": lineage.indices.tolist(), "leaps": leap_records}))
