"""Tests of `antlab.views.evolve.form`."""

import pytest

import antlab
from antlab.core.config.guides import load_guides
from antlab.core.config.presets import create_preset_config
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.tasks.registry import TASKS
from antlab.views.evolve.editors import SettingEditor, create_editor
from antlab.views.evolve.form import SettingsForm
from tests.helpers import ROOT


@pytest.fixture
def form(qtbot):
    form = SettingsForm()
    qtbot.addWidget(form)
    form.load_config(create_preset_config("signs"))
    return form


def test_every_preset_has_introductory_guide_text():
    assert load_guides().keys() == {path.stem for path in (ROOT / "resources/presets").iterdir()}


def test_builtin_kinds_have_descriptions_and_typed_editors(qtbot):
    """No setting of a built-in task or controller falls back to the generic text editor."""
    form = SettingsForm()
    qtbot.addWidget(form)
    for task in ("sign-following", "tiling"):
        for kind in CONTROLLERS.list_names():
            form.load_config({"task": {"kind": task}, "controller": {"kind": kind}})
            assert TASKS[task].about
            assert CONTROLLERS[kind].about
            assert [
                key
                for key, field in form.setting_rows.items()
                if type(field.editor) is SettingEditor
            ] == []


def test_each_editor_widget_type_in_settings_form_changes_its_setting(qtbot):
    form = SettingsForm()
    qtbot.addWidget(form)
    form.load_config({"task": {"kind": "tiling"}, "controller": {"kind": "tissue"}})
    parts = {key: field.editor.child_widgets for key, field in form.setting_rows.items()}
    parts["controller.lattice"][4].stepUp()
    parts["controller.reach"][0].stepBy(-5)
    parts["task.slip"][0].stepDown()
    parts["evolution.plateau"][0].click()
    for square in ((0, -3), (-1, 0)):
        form.setting_rows["task.sensors"].editor.grid_view.square_pressed.emit(*square, False)
    assert form.changes == {
        "controller.lattice": [10, 10, 4],
        "controller.reach": [0, 3],
        "task.slip": 0.03,
        "evolution.plateau": 100,
        "task.sensors": [[0, 1], [1, 0], [1, -1], [1, 1], [3, 0]],
    }
    parts["evolution.plateau"][0].click()
    assert form.experiment.evolution.plateau == "never"


def test_form_keeps_only_applicable_edits_when_task_or_controller_kind_changes(form):
    changes = {"controller.threshold_spread": 3, "task.sensor_noise": 0.1}
    kinds = {"controller.kind": "recurrent", "task.kind": "tiling"}
    for key, value in (changes | {"controller.window": 2} | kinds).items():
        form.set_setting(key, value)
    assert form.changes == changes | kinds
    expected = antlab.load_experiment("signs", settings=changes | kinds)
    assert form.experiment.to_dict() == expected.to_dict()


def test_study_from_form_inherits_user_changes_but_not_preset_values(form):
    """A condition with another controller kind gets that kind's defaults, not the preset's."""
    form.set_setting("controller.threshold_spread", 3)
    vary = {"controller.kind": ["tissue", "recurrent"]}
    study = antlab.load_study(form.config | {"study": {"vary": vary}})
    tissue, recurrent = (
        condition.experiment.architecture.settings for condition in study.conditions
    )
    assert (tissue.threshold_spread, recurrent.threshold_spread) == (3, 3)
    assert (tissue.neutral_weights, recurrent.neutral_weights) == (
        0.88,
        type(recurrent)().neutral_weights,
    )


@pytest.mark.parametrize("text", ["Mixed Case", "True", "12"])
def test_string_setting_editor_emits_typed_text_without_conversion(qtbot, text):
    class Settings(antlab.TaskSettings):
        label: str = antlab.setting("", "Free text.")

    editor = create_editor(Settings.describe_fields()[-1])
    qtbot.addWidget(editor)
    values = []
    editor.edited.connect(values.append)
    qtbot.keyClicks(editor.child_widgets[0], text)
    assert values[-1] == text


def test_form_shows_no_effect_notice_on_setting_disabled_by_another_setting(form):
    form.show()
    form.set_setting("controller.reach", [2, 2])
    notice = form.setting_rows["controller.reach"].error_label
    assert not notice.isVisible()
    form.set_setting("controller.regulation", "off")
    assert (notice.isVisible(), notice.text()) == (True, 'No effect while regulation is "off".')


def test_form_shows_default_mutation_rate_of_newly_selected_controller_kind(form):
    form.set_setting("controller.reach", [2, 2])
    form.set_setting("controller.regulation", "off")
    form.set_setting("controller.kind", "esp")
    assert form.setting_rows["evolution.mutation"].editor.child_widgets[0].text() == "0.06"
