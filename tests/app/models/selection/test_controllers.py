"""Tests of `antlab.app.models.selection.controllers`."""


def test_adding_lesion_stops_following_run_and_does_not_restart_episode(
    selection, restarts, champion
):
    selection.controllers.add_lesion("silenced one", champion.silence(champion.units[0]))
    assert (selection.run.is_following, restarts) == (False, [False])


def test_task_overrides_apply_to_lesioned_controller_but_not_to_its_export(
    selection, restarts, champion
):
    lesioned = champion.silence(champion.units[0])
    selection.controllers.add_lesion("silenced one", lesioned)
    selection.set_task_overrides({"task.steps": 7})
    assert selection.request.controller == lesioned.with_settings({"task.steps": 7})
    assert (selection.controllers.exportable, restarts) == (lesioned, [False, True])


def test_unsaved_lesions_can_be_restored_after_selecting_another_controller(
    selection, restarts, champion
):
    lesioned = champion.silence(champion.units[0])
    selection.controllers.add_lesion("silenced one", lesioned)
    selection.select_controller(champion, "other")
    selection.restore_edit(*selection.unsaved_edits)
    assert (selection.request.controller, selection.controllers.title) == (lesioned, "champion")
    assert (selection.edit_store.list_unsaved(), restarts) == ([], [False, True, True])
