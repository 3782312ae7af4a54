"""The command line: a thin layer over the Python API.

`build_parser` maps each command to a module (`runs`, `controllers`, `files`, `studies` or
`tasks`) and to its function `handle_<command>_command`. The module is imported only after parsing,
so `--help` is fast. Handlers print results through `common` and `output`.
"""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from antlab.app.cli.output import reserve_stdout
from antlab.core.errors import InputError, capture_warnings, format_suggestion
from antlab.core.parallel import WORKER_FLAG
from antlab.core.utils.version import VERSION

EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERRUPTED = 2, 1, 130

SHARED_ARGUMENTS: dict[str, dict[str, Any]] = {
    "experiment": {"metavar": "EXPERIMENT", "help": "a preset's name or a TOML file"},
    "run": {"metavar": "RUN", "type": Path, "help": "a run file"},
    "controller": {"metavar": "CONTROLLER", "help": "a controller file, a run or a preset's name"},
    "--seed": {"metavar": "N", "type": int, "help": "the random seed"},
    "--set": {
        "metavar": "KEY=VALUE",
        "action": "append",
        "default": [],
        "help": "change a setting, as in --set task.steps=200 (repeatable)",
    },
    "--out": {"metavar": "RUN", "type": Path, "required": True, "help": "the run file to write"},
    "--threads": {"metavar": "N", "type": int, "help": "default: the cores this process may use"},
    "--generation": {"metavar": "N", "type": int, "help": "a run's best of this generation"},
    "--force": {"action": "store_true", "help": "overwrite an existing output"},
    "--json": {"action": "store_true", "help": "print one JSON object"},
    "--task-file": {
        "metavar": "FILE",
        "type": Path,
        "action": "append",
        "default": [],
        "help": "run this Python file to load a task of your own (repeatable)",
    },
}
BOARD_HELP = "a board file, or an inspection board's number"


class CommandParser(argparse.ArgumentParser):
    """An argument parser that raises `InputError`, and can add `SHARED_ARGUMENTS` by name."""

    def error(self, message: str) -> NoReturn:
        """Raise an `InputError` with `message` instead of exiting."""
        raise InputError(f"{message}. See {self.prog} --help.")

    def add_arguments(self, *names: str, **overrides: Any) -> None:
        """Add each of `names`, with its `SHARED_ARGUMENTS` entry (if any) and `overrides`."""
        for name in names:
            self.add_argument(name, **SHARED_ARGUMENTS.get(name, {}) | overrides)


def build_parser() -> tuple[CommandParser, list[str]]:
    """Return the parser for all commands, and the commands' names."""
    parser = CommandParser(
        prog="antlab",
        usage="antlab [FILE]\n       antlab COMMAND ...",
        description="Evolve robot controllers and see how they think. Without a command, open the "
        "laboratory; FILE is a run, study, experiment, controller or board.",
    )
    parser.add_argument("--version", action="version", version=f"antlab {VERSION}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", prog="antlab")

    def add_command(name: str, module: str, help: str, *options: str) -> CommandParser:
        subparser = subparsers.add_parser(
            name, help=help, description=f"{help[0].upper()}{help[1:]}."
        )
        subparser.add_arguments(*options, "--json", "--task-file")
        subparser.set_defaults(module=module, function=f"handle_{name.replace('-', '_')}_command")
        return subparser

    subparser = add_command(
        "presets", "files", "list the presets, or print one as an experiment file"
    )
    subparser.add_arguments("name", metavar="NAME", nargs="?")
    run_arguments = ("--out", "--seed", "--set", "--threads", "--force")
    subparser = add_command("run", "runs", "evolve without a window", "experiment", *run_arguments)
    subparser.add_arguments(
        "--start-from", metavar="CONTROLLER", help="begin with this controller and its mutants"
    )
    subparser = add_command(
        "resume", "runs", "continue a stopped, killed or finished run", "run", "--threads"
    )
    subparser.add_arguments("--generations", metavar="N", type=int, help="a new total")
    subparser = add_command(
        "fork", "runs", "start a new run from a generation of another", "run", *run_arguments
    )
    subparser.add_arguments(
        "--at", metavar="GENERATION", type=int, required=True, help="the last shared generation"
    )
    add_command("show", "runs", "print the summary of a run", "run")
    add_command("ancestry", "runs", "explain the leaps in a champion's descent", "run", "--threads")

    controller_arguments = ("controller", "--generation", "--set")
    subparser = add_command(
        "test", "controllers", "score a controller", *controller_arguments, "--threads"
    )
    subparser.add_arguments(
        "--boards", metavar="N", type=int, help="how many fresh boards (default: as a run's test)"
    )
    subparser.add_arguments(
        "--seed", help="which fresh boards (default 0: those that runs are tested on)"
    )
    subparser.add_arguments(
        "--board", metavar="FILE", type=Path, nargs="+", action="extend", help="board files"
    )
    subparser = add_command(
        "trace", "controllers", "print one JSON line for each timestep", *controller_arguments
    )
    subparser.add_arguments("--board", metavar="FILE", required=True, help=BOARD_HELP)
    subparser = add_command(
        "rules", "controllers", "print what a controller learned, as rules", *controller_arguments
    )
    subparser.add_arguments(
        "--length", metavar="N", type=int, help="at most so many (default: as few as will do)"
    )
    subparser.add_arguments(
        "--out", metavar="FILE", required=False, help="write them as .txt, .json, .h or .py"
    )
    subparser.add_arguments("--force")

    subparser = add_command(
        "export", "files", "write a controller, history, figure or copy of a run"
    )
    subparser.add_arguments(
        "source", metavar="SOURCE", help="a run, a controller file or a preset's name"
    )
    subparser.add_arguments(
        "--to",
        metavar="FILE",
        type=Path,
        required=True,
        help="the suffix picks the form: .json .txt .csv .toml .h .py .svg .pdf .png .gif .antlab",
    )
    subparser.add_arguments(
        "--figure", metavar="NAME", help="curves, raster, world, network, boards or robustness"
    )
    subparser.add_arguments("--board", metavar="FILE", help=BOARD_HELP)
    subparser.add_arguments(
        "--step", metavar="N", type=int, help="the timestep that a world or network shows"
    )
    subparser.add_arguments("--width", metavar="PIXELS", type=int, help="the width of a .png")
    subparser.add_arguments("--generation", "--set", "--force")

    subparser = add_command("study", "studies", "run or continue a sweep of settings and seeds")
    subparser.add_arguments("study", metavar="STUDY", help="a bundled study's name or a TOML file")
    subparser.add_arguments("--out", metavar="FOLDER", required=False, help="the study's folder")
    subparser.add_arguments("--seeds", metavar="N", type=int, help="runs of each arm")
    subparser.add_arguments("--set")
    subparser.add_arguments(
        "--workers", metavar="N", type=int, help="runs at a time (default: one for each core)"
    )
    subparser.add_arguments(
        "--scheduler", metavar="ADDRESS", help="run on the Dask scheduler at this address"
    )
    subparser.add_arguments(
        "--estimate", action="store_true", help="time a short pilot and predict time and disk"
    )
    subparser = add_command(
        "report", "studies", "write a study's report, figures and tables", "--force"
    )
    subparser.add_arguments("directory", metavar="FOLDER", type=Path, help="the study's folder")

    subparser = add_command(
        "new-task", "tasks", "write a working task to start your own from", "--force"
    )
    subparser.add_arguments("file", metavar="FILE", type=Path)
    examples = "foraging (the default), santa-fe, tartarus or gymnasium"
    subparser.add_arguments("--like", metavar="NAME", default="foraging", help=examples)
    add_command("check-task", "tasks", "check a task of your own").add_arguments(
        "file", metavar="FILE", type=Path
    )
    return parser, list(subparsers.choices)


def import_and_freeze(name: str) -> ModuleType:
    """Import and return module `name`, then exempt existing objects from garbage collection."""
    if name not in sys.modules:
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
        atexit.register(gc.freeze)  # the final collection would take 1/6 of a short command
    return sys.modules[name]


def dispatch_command(arguments: Sequence[str], exits_afterwards: bool) -> int:
    """Run the command in `arguments`, or open the window, and return the exit status.

    If `exits_afterwards`, standard output stays redirected until the process exits.
    """
    parser, commands = build_parser()
    if arguments and arguments[0] in (*commands, "-h", "--help", "--version"):
        options = parser.parse_args(arguments)
        interrupts = import_module("antlab.core.parallel.interrupts")
        with reserve_stdout(until_exit=exits_afterwards), interrupts.enforce_stop():
            module = import_and_freeze(f"antlab.app.cli.{options.module}")
            import_module("antlab.app.cli.common").load_task_files(options.task_file)
            return getattr(module, options.function)(options) or 0
    window_parser = CommandParser(prog="antlab", description="Open the laboratory.")
    window_parser.add_arguments("file", metavar="FILE", type=Path, nargs="?")
    window_parser.add_arguments("--task-file")
    if arguments and not arguments[0].startswith("-") and not Path(arguments[0]).exists():
        hint = "" if Path(arguments[0]).suffix else f" {format_suggestion(arguments[0], commands)}"
        raise InputError(f"There is no command or file {arguments[0]}.{hint}")
    options = window_parser.parse_args(arguments)
    return int(
        import_module("antlab.app.window.launch").run_application(options.file, options.task_file)
    )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `antlab` with `arguments` (default: `sys.argv[1:]`), and return the exit status.

    Input errors, OS errors and warnings are printed to standard error.
    """
    # antlab multiplies no large matrices, and idle BLAS threads would spin on its cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Gymnasium renders with pygame, which must not open a display or an audio device.
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    if sys.argv[1:] == [WORKER_FLAG]:  # a desktop bundle has no other interpreter
        import_module("antlab.core.parallel.server").serve_calls()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would redirect in a local code page
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    warnings.formatwarning = lambda message, *_, **__: f"antlab: {message}\n"
    try:
        with capture_warnings(lambda notice: print(f"antlab: {notice}", file=sys.stderr)):
            return dispatch_command(
                sys.argv[1:] if arguments is None else arguments, exits_afterwards=arguments is None
            )
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        return 0
    except (InputError, OSError) as error:
        print(f"antlab: {error}", *getattr(error, "__notes__", ()), file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILED
    except KeyboardInterrupt as interruption:
        print(f"antlab: {str(interruption) or 'Interrupted.'}", file=sys.stderr)
        return EXIT_INTERRUPTED
