"""Tests of `antlab.app.window.window_state`."""

import pytest

from tests.app.driver import WindowFactory
from tests.app.screenshots import grab_pixels


@pytest.mark.slow
def test_window_restart_restores_session_and_skips_deleted_files(
    open_window: WindowFactory, tmp_path
):
    """A new window restores the workspace, form, selection, overlays and open study."""
    first = open_window()
    runs = [first.evolve(), first.evolve({"seed": 5}), first.evolve({"seed": 6})]
    runs[0].is_overlaid = False
    first.context.commands.select_generation(4)
    first.context.commands.play_board(9)
    first.context.selection.units.select(
        unit := first.context.selection.controllers.current.units[3].number
    )
    (tmp_path / "study.toml").write_text("[study]\nseeds = 3\n")
    first.window.file_commands.open_file(tmp_path / "study.toml")
    first.window.switch_workspace("Inspect")
    config = first.window.evolve_presenter.form.config
    first.window.evolve_presenter.form.set_setting("task.size", -1)
    first.window.close()

    second = open_window()
    window, selection = second.window, second.context.selection
    assert (window.dock_manager.workspace, window.evolve_presenter.form.config) == (
        "Inspect",
        config,
    )
    assert (selection.run.entry.path, selection.run.generation) == (runs[2].path, 4)
    assert (selection.boards.history, selection.units.selected_number) == ([9], unit)
    assert {entry.path for entry in second.context.library.entries if entry.is_overlaid} == {
        entry.path for entry in runs[1:]
    }
    assert window.study_presenter.plan.run_count == 3
    table = window.run_list_presenter.panel.run_table
    second.wait_until(lambda: all(table.topLevelItem(row).text(1) for row in range(3)))
    window.close()

    for path in (runs[2].path, tmp_path / "study.toml"):
        path.unlink()
    third = open_window()
    assert (
        third.context.selection.run.entry,
        third.window.study_presenter.recent_paths,
        third.dialog_message,
    ) == (
        None,
        [],
        "",
    )


def test_restart_restores_dock_layout_and_theme(open_window: WindowFactory):
    first = open_window()
    first.window.dock_manager.docks["Details"].close()
    first.window.set_colour_scheme("dark")
    first.window.close()
    second = open_window().window
    assert not second.dock_manager.docks["Details"].isVisible()
    assert grab_pixels(second).mean() < 80
    second.set_colour_scheme("light")
    second.dock_manager.reset_layout()
    assert second.dock_manager.docks["Details"].isVisible()
