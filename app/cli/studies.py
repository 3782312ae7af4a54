"""Handlers for the `study` and `report` commands."""

import json
import sys
from argparse import Namespace
from itertools import islice
from typing import Any

from antlab.app.cli.common import ProgressBar, parse_overrides, print_result
from antlab.app.cli.output import print_output
from antlab.core.errors import InputError
from antlab.core.studies.runner import StudyProgress, estimate_study, run_study

MAX_PRINTED_ERRORS = 5


def _print_failures(failures: list[dict[str, Any]]) -> None:
    """Print the distinct errors in `failures` to stderr, up to `MAX_PRINTED_ERRORS` of them."""
    files_by_error: dict[str, list[str]] = {}
    for run in failures:
        files_by_error.setdefault(run["error"], []).append(run["file"])
    for error, (first_file, *other_files) in islice(files_by_error.items(), MAX_PRINTED_ERRORS):
        description = f"{first_file} and {len(other_files):,} more" if other_files else first_file
        print(f"antlab: {description} failed: {error}", file=sys.stderr)
    if len(files_by_error) > MAX_PRINTED_ERRORS:
        print("antlab: Others failed too. --json lists every one.", file=sys.stderr)


def handle_study_command(options: Namespace) -> int:
    """Run, continue or estimate a study. Return exit status 1 if any run failed, else 0."""
    arguments = options.study, options.out, options.seeds, parse_overrides(options)
    if options.estimate:
        estimate = estimate_study(*arguments, workers=options.workers)
        print_output(json.dumps(estimate._asdict()) if options.json else estimate.description)
        return 0
    if options.out is None:
        raise InputError("--out, the study's folder, is required unless --estimate is given.")

    def show_progress(progress: StudyProgress) -> None:
        if bar.is_update_due:
            bar.show_progress(progress.done, progress.total, progress.status_text)

    with ProgressBar("run") as bar:
        try:
            runs = run_study(
                *arguments,
                workers=options.workers,
                scheduler=options.scheduler,
                on_progress=show_progress,
            )
        except KeyboardInterrupt:
            raise KeyboardInterrupt("Stopped. The same command continues the study.") from None
    distinct_runs = {run["file"]: run for run in runs}.values()
    failures = [run for run in distinct_runs if "error" in run]
    _print_failures(failures)
    if options.json:
        print_output(json.dumps({"runs": runs}))
    else:
        reused_count = sum(run.get("reused", False) for run in distinct_runs)
        print_output(
            f"{len(distinct_runs) - len(failures):,} of {len(distinct_runs):,} runs are "
            f"finished ({reused_count:,} were already)."
        )
        print_output(f"Write the report with: antlab report {options.out}")
    return 1 if failures else 0


def handle_report_command(options: Namespace) -> None:
    """Write a study's report into its directory, and print the report's path."""
    from antlab.core.studies.report import write_report

    print_result(options, {"report": str(write_report(options.directory, options.force))})
