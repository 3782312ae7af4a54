"""Handlers for the `presets` and `export` commands."""

import json
from argparse import Namespace

from antlab.app.cli.common import parse_board_option, parse_overrides, print_result
from antlab.app.cli.output import print_output
from antlab.core.base.settings import normalize_config
from antlab.core.config.experiment import build_experiment
from antlab.core.config.presets import create_preset_config, presets
from antlab.core.export import dispatch
from antlab.core.storage.experiment_file import format_experiment


def handle_presets_command(options: Namespace) -> None:
    """List the presets, or print one as an experiment file."""
    titles = presets()
    if options.name is None:
        width = max(map(len, titles))
        lines = (f"{name:{width}}  {title}" for name, title in titles.items())
        print_output(json.dumps({"presets": titles}) if options.json else "\n".join(lines))
        return
    name = normalize_config(options.name)
    preset = build_experiment(create_preset_config(name))
    print_output(
        json.dumps(preset.to_dict())
        if options.json
        else format_experiment(preset, titles[name]).strip()
    )


def handle_export_command(options: Namespace) -> None:
    """Export `options.source` in the format of `options.to`; print the path and size."""
    path = dispatch.export(
        options.source,
        options.to,
        generation=options.generation,
        settings=parse_overrides(options),
        figure=options.figure,
        board=parse_board_option(options.board) if options.board else None,
        step=options.step,
        width=options.width,
        force=options.force,
    )
    print_result(options, {"file": str(path), "bytes": path.stat().st_size})
