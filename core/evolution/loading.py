"""Loading a controller or an experiment from a preset's name, a file or a mapping."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from antlab.core.base.settings import MAX_NESTING_DEPTH, START_FROM_KEY, normalize_config
from antlab.core.config.experiment import Experiment, build_experiment
from antlab.core.config.kinds import resolve_classes
from antlab.core.config.merging import merge_layers
from antlab.core.config.notices import list_warnings
from antlab.core.config.presets import DEFAULT_PRESET, presets
from antlab.core.config.raw_config import RawConfig
from antlab.core.config.reading import Layer, check_top_level_keys, read_layer
from antlab.core.config.start_controller import StartingController
from antlab.core.errors import InputError, emit_warnings, format_suggestion, prefix_errors
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.run import Run
from antlab.core.storage.controller_file import read_controller
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.files import PathArgument, is_bundled_name, is_run_file, read_toml
from antlab.core.utils.formatting import format_brief
from antlab.resources import RESOURCE_DIRECTORY

ExperimentSource = PathArgument | Mapping[str, Any] | Experiment


def load_bundled_champion(preset: str) -> Controller:
    """Return the champion that is bundled with the preset named `preset`."""
    return read_controller(RESOURCE_DIRECTORY / "champions" / f"{preset}.json")


@convert_numpy_arguments
def load_controller(
    source: PathArgument | Run | Controller, generation: int | None = None
) -> Controller:
    """Return the controller in a controller file, or the champion of a preset or a run.

    For a run, `generation` selects that generation's best controller instead.
    """
    if not isinstance(source, Run | Controller):
        path = Path(source)
        if is_bundled_name(source, presets()):
            source = load_bundled_champion(normalize_config(source))
        elif not path.exists() and not path.suffix:
            raise InputError(
                f"There is no preset or file {path}. {format_suggestion(str(path), presets())}"
            )
        else:
            source = Run(path) if is_run_file(path) else read_controller(path)
    if isinstance(source, Run):
        return source.champion if generation is None else source.controller(generation)
    if generation is not None:
        raise InputError(
            f"generation applies only to a run; got {generation} for a single controller."
        )
    return source


def serialize_start_controller(controller: Controller, title: str) -> dict[str, Any]:
    """Return `controller` as the `start_from` table of resolved settings, named `title`."""
    parts = controller.task, controller.architecture, controller.genome
    return StartingController.from_genome(*parts, title).to_dict()


def resolve_start_controllers(
    layer: Mapping[str, Any], base_directory: Path = Path(), depth: int = 0
) -> dict[str, Any]:
    """Return a copy of the settings `layer` with each `start_from` loaded into a table.

    Nested tables are searched too. A value may be anything that `load_controller` accepts, and a
    relative path starts from `base_directory`.
    """
    resolved = dict(layer)
    for key, value in layer.items():
        if normalize_config(str(key)).rpartition(".")[2] == START_FROM_KEY:
            with prefix_errors(START_FROM_KEY):
                resolved[key] = _load_start_controller(value, base_directory)
        elif isinstance(value, Mapping) and depth < MAX_NESTING_DEPTH:
            resolved[key] = resolve_start_controllers(value, base_directory, depth + 1)
    return resolved


def _load_start_controller(source: object, base_directory: Path) -> Mapping[str, Any] | None:
    """Return the `start_from` table for `source`. None and mappings are returned unchanged."""
    if source is None or isinstance(source, Mapping):
        return source
    if isinstance(source, Controller):
        return serialize_start_controller(source, f"a {source.architecture.kind} controller")
    if isinstance(source, Run):
        return serialize_start_controller(source.champion, source.path.name)
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"expected a preset's name, a controller file or a run; got {format_brief(source)}."
        )
    path = base_directory / str(source).strip()
    if (name := normalize_config(source)) in presets() and not path.is_file():
        return serialize_start_controller(load_bundled_champion(name), f"the champion of {name}")
    return serialize_start_controller(load_controller(path), path.name)


def _read_source(source: ExperimentSource) -> Layer:
    """Return the layer of settings in `source`, with any `start_from` loaded."""
    if isinstance(source, Experiment):
        return Layer(source.to_dict())
    if isinstance(source, Mapping):
        return read_layer(resolve_start_controllers(source))
    path = Path(source)
    # After `antlab run signs --out signs`, the file `signs` is a run, so use the preset.
    if is_bundled_name(source, presets()) or (
        normalize_config(source) in presets() and is_run_file(path)
    ):
        return read_layer({"preset": source})
    if not path.exists() and not path.suffix:
        raise InputError(
            f"There is no preset or file {source}. {format_suggestion(str(source), presets())}"
        )
    with prefix_errors(path):
        layer = read_layer(resolve_start_controllers(read_toml(path), path.parent))
        # The merge would raise for an unknown key, preset or kind too, but without the path.
        check_top_level_keys(layer, {})
        resolve_classes(layer.config)
    return layer


def load_config(source: ExperimentSource) -> RawConfig:
    """Return the merged config of `source`, whose sections are not yet validated."""
    return merge_layers(_read_source(source))


def load_experiment(
    source: ExperimentSource = DEFAULT_PRESET,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Experiment:
    """Return the validated experiment for a preset's name, a TOML file or a mapping.

    `seed` and `settings` override it; `settings` has keys such as "evolution.generations". A
    setting that has no effect gives a warning.
    """
    base = _read_source(source)
    seed_override = {} if seed is None else {"seed": seed}
    overrides = read_layer(resolve_start_controllers(settings or {}) | seed_override)
    experiment = build_experiment(merge_layers(base, overrides))
    written_layers = [overrides] if isinstance(source, Experiment) else [base, overrides]
    emit_warnings(*list_warnings(experiment, *written_layers))
    return experiment
