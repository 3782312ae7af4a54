"""Tests of `antlab.app.models.explanations`."""

from tests.app.driver import User


def test_what_if_sensor_reading_clears_selected_reason_in_why_panel(user: User):
    user.context.commands.seek(5)
    user.window.watch_presenter.why_panel.reason_selected.emit(0)
    assert user.context.explanations.selected_reason == 0
    user.window.watch_presenter.why_panel.what_if_requested.emit({"Sign": "goal"})
    user.wait_until_idle()
    assert user.context.explanations.selected_reason is None
