"""The dialog that starts a fork of the selected generation."""

from functools import partial

from PySide6.QtWidgets import QDialog, QDialogButtonBox

from antlab.app.presenters.context import AppContext
from antlab.core.evolution.forking import build_fork_experiment
from antlab.views.evolve.form import SettingsForm
from antlab.views.widgets.common import make_column, make_label


def open_fork_dialog(context: AppContext) -> None:
    """Open a settings dialog that, if accepted, forks the run at the selected generation.

    The form starts with the settings of the generation after the selected one.
    """
    entry = context.selection.run.entry
    generation = context.selection.run.generation
    if not entry or not generation:
        return
    dialog = QDialog(context.dialogs.window)
    dialog.setWindowTitle(f"Fork at generation {generation:,}")
    form = SettingsForm(partial(build_fork_experiment, entry.run, generation))
    button_types = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(button_types.Ok | button_types.Cancel)

    def start_fork() -> None:
        with context.dialogs.report_errors():
            context.active_run.fork_run(entry, generation, form.changes)

    form.changed.connect(lambda: buttons.button(button_types.Ok).setEnabled(not form.error))
    form.load_config(entry.run.get_segment(generation + 1).settings)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.accepted.connect(start_fork)
    dialog.finished.connect(dialog.deleteLater)
    description = make_label(
        "The new run shares this one's history and population up to here. "
        "With nothing changed, it repeats it.",
        wrap=True,
    )
    dialog.setLayout(make_column(description, form, buttons, expanding=form, margin=8))
    dialog.resize(360, 580)
    dialog.open()
