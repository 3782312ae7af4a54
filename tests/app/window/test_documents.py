"""Tests of `antlab.app.window.documents`."""

from pathlib import Path

import pytest

import antlab
from antlab.core.tasks.registry import TASKS
from tests.app.driver import User
from tests.app.screenshots import grab_pixels
from tests.helpers import format_set_options, make_small_config, spawn_cli


def test_window_opens_each_file_type_and_reports_invalid_files(user: User, signs_run, champion):
    documents, tiling_controller = user.window.file_commands, antlab.load_controller("tiling-3x3")
    documents.open_file(signs_run.path)
    assert user.context.selection.controllers.current == signs_run.champion
    documents.open_file(antlab.export(tiling_controller.task.board(3), "board.toml"))
    assert (user.context.selection.controllers.current, user.window.dock_manager.workspace) == (
        tiling_controller,
        "Inspect",
    )
    documents.open_file(antlab.export(champion, "champion.json"))
    assert user.context.selection.controllers.current == champion
    documents.open_file(antlab.export("tiling-2x2-paper", "experiment.toml"))
    assert user.window.evolve_presenter.form.experiment.task.settings.slip == 0
    assert (user.dialog_message, len(documents.recent_paths)) == ("", 4)
    for name in ("bad.antlab", "bad.json", "bad.toml"):
        Path(name).write_text("<b>invalid content")
        documents.open_file(Path(name))
        assert name in user.dialog_message


@pytest.mark.slow
def test_window_refreshes_opened_run_while_another_process_writes_it(user: User):
    process = spawn_cli(
        "run",
        "signs",
        "--out",
        "live.antlab",
        "--threads",
        1,
        *format_set_options(make_small_config(evolution__generations=10_000_000)),
    )
    try:
        user.wait_until(Path("live.antlab").exists)
        user.window.file_commands.open_file(Path("live.antlab"))
        entry = user.context.selection.run.entry
        initial_generation_count = entry.run.generations
        user.wait_until(
            lambda: (
                entry.run.generations > initial_generation_count
                and user.context.selection.run.generation
            )
        )
    finally:
        process.terminate()
        process.communicate()
    user.wait_until(lambda: entry.run.metadata.status == "stopped")


@pytest.mark.slow
@pytest.mark.usefixtures("isolated_task_registry")
def test_custom_task_loaded_in_window_gets_form_fields_and_world_rendering(
    user: User, monkeypatch, tmp_path
):
    antlab.write_example_task("task.py")
    monkeypatch.setattr(user.context.dialogs, "prompt_open_path", lambda *_: tmp_path / "task.py")
    user.window.file_commands.prompt_load_task()
    assert "task.food" in user.window.evolve_presenter.form.setting_rows
    user.evolve(make_small_config("foraging"))
    assert user.context.playback.episode.board.task == "foraging"
    assert (
        (
            grab_pixels(user.window.watch_presenter.world_panel.world_views[0])
            == (0x2F, 0x9E, 0x44)
        ).all(axis=2)
    ).sum() > 100


@pytest.mark.slow
def test_opening_run_of_unregistered_task_shows_error_and_fitness_history(
    user: User, isolated_task_registry
):
    antlab.write_example_task("task.py")
    antlab.load_task_file("task.py")
    antlab.evolve(make_small_config("foraging"), out="run.antlab")
    del TASKS._kinds["foraging"]
    user.window.file_commands.open_file(Path("run.antlab"))
    assert "no task foraging" in user.dialog_message
    user.context.selection.advance_episode()
    assert len(user.window.curves_presenter.panel._main_run.history["best"]) == 12
