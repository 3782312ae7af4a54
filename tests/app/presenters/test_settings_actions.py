"""Tests of `antlab.app.presenters.settings_actions`."""

import numpy as np
import pytest

import antlab
from tests.app.driver import User
from tests.helpers import make_small_config


@pytest.mark.slow
def test_setting_changed_during_run_is_offered_as_fork(user: User):
    """The form offers to fork the run for a new mutation rate, but not for `controller.window`."""
    form, settings = user.window.evolve_presenter.form, make_small_config(evolution__generations=30)
    user.fill_form(settings)
    user.trigger_run_action("Step")
    user.wait_until(lambda: user.context.selection.run.generation == 1)
    user.trigger_run_action("Step")
    user.wait_until(lambda: user.context.selection.run.generation == 2)
    assert not form.fork_banner.isVisible()
    form.set_setting("controller.window", 4)
    assert "needs a new run" in form.fork_banner.message_label.text()
    assert not form.fork_banner.action_button.isVisible()
    form.revert_setting("controller.window")
    form.set_setting("evolution.mutation", 0.05)
    user.click(form.fork_banner.action_button)
    user.wait_until_idle()
    expected = antlab.fork(antlab.evolve(settings), 2, settings={"evolution.mutation": 0.05})
    assert user.context.selection.run.entry.run.digest == expected.digest
    assert user.window.curves_presenter.panel._main_run.fork_marks == [(2, "fork: mutation 0.05")]
    assert not form.fork_banner.isVisible()


@pytest.mark.slow
def test_new_run_can_seed_first_generation_with_displayed_controller(user: User, champion):
    form, selection = user.window.evolve_presenter.form, user.context.selection
    lesioned = champion.silence(champion.units[3])
    selection.controllers.add_lesion("silence one", lesioned)
    user.fill_form({"controller.kind": "neat", "task.mines": 60, "evolution.generations": 0})
    user.trigger_run_action("Start from the controller in view")
    assert "Champion of “Signs, tuned”, changed" in form.start_banner.message_label.text()
    entry = user.evolve({"evolution.generations": 2})
    assert np.array_equal(entry.run.population(1)[0].genome, lesioned.genome)
    user.click(form.start_banner.action_button)
    assert (form.experiment.start, form.experiment.task.settings.mines) == (None, 60)
