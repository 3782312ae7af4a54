"""Handlers for the `new-task` and `check-task` commands."""

import json
from argparse import Namespace

from antlab.app.cli.common import print_result
from antlab.app.cli.output import print_output
from antlab.core.errors import InputError
from antlab.core.evaluation import task_check
from antlab.core.tasks.custom.loading import write_example_task


def handle_new_task_command(options: Namespace) -> None:
    """Write an example task to `options.file`, and print its path and kind."""
    kind = write_example_task(options.file, options.force, options.like)
    print_result(options, {"file": str(options.file), "kind": kind})


def handle_check_task_command(options: Namespace) -> None:
    """Check the task file `options.file`; raise an `InputError` that lists any problems."""
    findings = task_check.check_task(options.file)
    if options.json:
        print_output(json.dumps({"ok": not any(findings.values()), "problems": findings}))
    problems = [
        f"{options.file}: {kind}: {message}"
        for kind, messages in findings.items()
        for message in messages
    ]
    if problems:
        raise InputError("\n".join(problems))
    if not options.json:
        print_output(f"No problem found in {', '.join(findings)}.")
