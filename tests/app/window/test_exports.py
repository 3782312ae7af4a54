"""Tests of `antlab.app.window.exports`."""

import os

import pytest
from PIL import Image

import antlab
from tests.app.driver import User


@pytest.mark.slow
def test_image_exports_match_displayed_runs_playback_stage_and_episode(
    user: User, monkeypatch, tmp_path
):
    user.evolve()
    user.evolve({"controller.regulation": "binary"})
    user.window.file_commands.load_preset("signs")
    user.wait_until_idle()
    user.context.commands.seek(5)
    user.context.commands.show_stage(3)
    exports = user.window.export_commands
    monkeypatch.setattr(exports, "prompt_png_width", lambda: 3000)
    file_names = {"curves": "c.svg", "network": "n.svg", "world": "w.png", "episode": "e.gif"}
    for export_kind, name in file_names.items():
        monkeypatch.setattr(
            user.context.dialogs, "prompt_save_path", lambda *_, name=name: tmp_path / name
        )
        exports.export_file(export_kind)
    user.wait_until_idle()
    assert not user.dialog_message
    assert all(
        entry.path.stem in (tmp_path / "c.svg").read_text("utf-8")
        for entry in user.context.library.entries
    )
    network_svg = (tmp_path / "n.svg").read_text("utf-8")
    assert ("wakes here" in network_svg, "of 1 fired" in network_svg) == (True, False)
    assert Image.open("w.png").width == 3000
    assert Image.open("e.gif").n_frames == user.context.playback.episode.end_step


@pytest.mark.slow
def test_window_saves_exports_renames_and_trashes_run(user: User, monkeypatch, tmp_path):
    """A name outside the directory is rejected; if trashing fails, a dialog reports it."""
    entry, documents = user.evolve(), user.window.file_commands
    monkeypatch.setattr(
        user.context.dialogs, "prompt_save_path", lambda title, name, patterns: tmp_path / name
    )
    documents.save_settings()
    documents.save_run_copy()
    user.window.export_commands.save_screenshot(user.window.panels["World"], "World")
    for export_kind in ("controller", "history", "curves"):
        user.window.export_commands.export_file(export_kind)
    user.wait_until_idle()
    assert (
        antlab.evolve("experiment.toml").digest
        == antlab.open(entry.path.name).digest
        == entry.run.digest
    )
    assert antlab.load_controller("controller.json") == entry.run.champion
    assert {"world.png", "history.csv", "curves.svg"} < set(os.listdir())
    entry.run.set_note("first try")
    user.context.library.rename_run(entry, "renamed")
    assert antlab.open(tmp_path / "runs/renamed.antlab").metadata.note == "first try"
    with pytest.raises(antlab.InputError):
        user.context.library.rename_run(entry, "../elsewhere")
    user.window.run_list_presenter.panel.trash_requested.emit(entry.path)
    assert entry.path.exists() == ("was not deleted" in user.dialog_message)
