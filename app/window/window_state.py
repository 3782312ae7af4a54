"""Persistence of the form, selection, overlays, workspace and studies across launches.

State that can no longer be restored is skipped silently, because the user did not request it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from antlab.app.jobs.opening_episode import format_champion_title
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.evolve import EvolvePresenter
from antlab.app.presenters.study import StudyPresenter
from antlab.app.window.docks import WORKSPACES
from antlab.core.config.experiment import build_experiment
from antlab.core.config.merging import apply_overrides
from antlab.core.config.presets import DEFAULT_PRESET, presets
from antlab.core.errors import InputError, capture_warnings
from antlab.core.evolution.loading import load_bundled_champion
from antlab.core.storage.controller_file import format_controller, parse_controller

PREFERENCES_KEY = "left"
MAX_GENOME_BYTES = 100_000  # a larger controller is not stored in the preferences


class WindowState(BaseModel):
    """The state that is stored in the preferences as JSON. Field names are its keys."""

    workspace: str
    name: str
    """The stem of new run files' names."""
    base: dict[str, Any]
    """The form's base settings."""
    changes: dict[str, Any]
    """The form's edits of `base`, by dotted key."""
    overlays: list[Path]
    run: Path | None
    generation: int | None
    """The selected generation; None if the run was followed."""
    place: int | None
    """The selected individual's index in its population; None for the generation's best."""
    title: str
    controller: str
    """The text of a controller file; empty for a bundled champion, a run's best or if too large."""
    board: int
    """The inspection board's index."""
    unit: int | None
    """The selected unit's number."""
    studies: list[str]
    """The paths of recent studies."""
    study: str
    """The selected study's name or path."""


@contextmanager
def _suppress_errors() -> Iterator[None]:
    """Suppress `InputError`, `OSError` and antlab's warnings in this context."""
    with suppress(InputError, OSError), capture_warnings(lambda _: None):
        yield


def save_window_state(
    context: AppContext,
    evolve_presenter: EvolvePresenter,
    study_presenter: StudyPresenter,
    workspace: str,
) -> None:
    """Store the form, selection, overlays, studies and `workspace` in the preferences."""
    selection, form = context.selection, evolve_presenter.form
    controller = selection.controllers.source
    is_reloadable = (
        selection.run.individual_index is None
        if selection.run.entry
        else selection.controllers.title in map(format_champion_title, presets())
    )
    should_store_controller = not is_reloadable and controller.genome.nbytes <= MAX_GENOME_BYTES
    state = WindowState(
        workspace=workspace,
        name=evolve_presenter.run_name_stem,
        base=form.base,
        changes=form.changes,
        overlays=[entry.path for entry in context.library.entries if entry.is_overlaid],
        run=selection.run.entry.path if selection.run.entry else None,
        generation=None if selection.run.is_following else selection.run.generation,
        place=selection.run.individual_index,
        title=selection.controllers.title,
        controller=format_controller(controller) if should_store_controller else "",
        board=selection.boards.inspection_index or 0,
        unit=selection.units.selected_number,
        studies=study_presenter.recent_paths,
        study=study_presenter.builder.source_combo_box.get_value(),
    )
    context.preferences.setValue(PREFERENCES_KEY, state.model_dump_json())


def _drop_invalid_changes(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return `changes` without the keys that make `base` plus `changes` invalid.

    Raises:
        InputError: If the error names no key of `changes`.
    """
    try:
        build_experiment(apply_overrides(base, changes))
    except InputError as error:
        remaining = {key: value for key, value in changes.items() if key not in error.keys}
        if len(remaining) == len(changes):
            raise
        return _drop_invalid_changes(base, remaining)
    return changes


def _restore_selection(context: AppContext, state: WindowState) -> None:
    """Select the run or controller, the board and the unit that `state` records."""
    selection = context.selection
    presets_by_title = {format_champion_title(name): name for name in presets()}
    controller = parse_controller(json.loads(state.controller)) if state.controller else None
    if state.run:
        selection.select_run(context.library.open_run(state.run))
        if state.generation and state.place is not None and controller:
            selection.run.select_individual(state.generation, state.place, controller)
        elif state.generation:
            selection.run.select_generation(state.generation)
    elif controller:
        selection.select_controller(controller, state.title)
    elif (name := presets_by_title.get(state.title, DEFAULT_PRESET)) != DEFAULT_PRESET:
        selection.select_controller(load_bundled_champion(name), state.title)
        selection.run.set_following(True)
    if state.board != selection.boards.current:
        selection.boards.select(state.board)
    selection.units.select(state.unit)


def restore_window_state(
    context: AppContext, evolve_presenter: EvolvePresenter, study_presenter: StudyPresenter
) -> str | None:
    """Restore the stored state, and return its workspace's name, or None if there is none."""
    try:
        state = WindowState.model_validate_json(str(context.preferences.value(PREFERENCES_KEY)))
    except ValidationError:
        return None
    with _suppress_errors():
        evolve_presenter.load_config(
            state.base, state.name, _drop_invalid_changes(state.base, state.changes)
        )
    for path in state.overlays:
        with _suppress_errors():
            context.library.open_run(path).is_overlaid = True
    context.library.changed.emit()
    with _suppress_errors(), context.selection.batch_changes():
        _restore_selection(context, state)
    with _suppress_errors():
        study_presenter.restore_recent_studies(state.studies, state.study)
    return state.workspace if state.workspace in WORKSPACES else None
