"""Handlers for the `test`, `trace` and `rules` commands."""

import json
from argparse import Namespace

from antlab.app.cli.common import parse_board_option, parse_overrides, print_result
from antlab.app.cli.output import print_output
from antlab.core.analysis.replay import Replay
from antlab.core.analysis.rules import find_rules
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.loading import load_controller
from antlab.core.export.dispatch import export
from antlab.core.storage.board_file import read_board


def _load_selected_controller(options: Namespace) -> Controller:
    """Return the controller that `options` names, with the `--set` overrides applied."""
    return load_controller(options.controller, options.generation).with_settings(
        parse_overrides(options)
    )


def handle_test_command(options: Namespace) -> None:
    """Print a controller's score on generated test boards, or on board files."""
    if options.board and (options.boards is not None or options.seed is not None):
        raise InputError(
            "--board cannot be combined with --boards or --seed, which select generated boards."
        )
    controller = _load_selected_controller(options)
    boards = [read_board(path, controller.task) for path in options.board or ()] or options.boards
    print_result(options, controller.test(boards, options.seed or 0, options.threads).to_json())


def handle_trace_command(options: Namespace) -> None:
    """Print the state after each timestep on one board, as JSON."""
    controller = _load_selected_controller(options)
    source = parse_board_option(options.board)
    board = source if isinstance(source, int) else read_board(source, controller.task)
    lines = Replay(controller, board).lines()
    if options.json:
        print_output(json.dumps({"steps": list(lines)}))
    else:
        for line in lines:
            print_output(json.dumps(line))


def handle_rules_command(options: Namespace) -> None:
    """Print a controller as if-then rules with their score, and write them to any `--out`."""
    rules = find_rules(_load_selected_controller(options), options.length)
    if options.out:
        export(rules, options.out, force=options.force)
    print_output(json.dumps(rules.to_json()) if options.json else rules)
