"""The Drive tab, where the user controls a robot."""

from antlab.app.jobs.driving import DriveResult, drive_robot
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.views.inspect.drive import DriveTab


class DrivePresenter(TabPresenter[DriveTab]):
    """The presenter of the Drive tab, where key presses replace the watched robot's answers."""

    title = "Drive"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, DriveTab())
        self._answers: list[int] = []
        self.view.answer_entered.connect(
            lambda answer: self._submit_answers([*self._answers, answer])
        )
        self.view.restart_requested.connect(self.update_view)
        self.view.sensed_only_check_box.toggled.connect(self.on_visibility_changed)

    def on_visibility_changed(self) -> None:
        """Hide the World panel's board while the user drives by the sensors alone."""
        self.context.selection.boards.set_hidden(
            self.is_visible and self.view.sensed_only_check_box.isChecked()
        )

    def get_inputs(self) -> tuple[object, ...]:
        """Return the selection's episode request, as a one-element tuple."""
        return (self.context.selection.request,)

    def update_view(self) -> None:
        """Restart the episode with no answers."""
        self._submit_answers([])

    def _submit_answers(self, answers: list[int]) -> None:
        """Run the episode from its start with `answers` in a worker, and show the final state."""
        request = self.context.selection.request
        self._answers = answers
        task = request.controller.task

        def show_result(result: DriveResult) -> None:
            effects = [name for bit, name in enumerate(task.effects) if result.effects >> bit & 1]
            readings = task.interface.describe(result.reading) if result.reading >= 0 else {}
            lines = (
                f"Step {result.step} of {task.settings.steps:,}, score "
                f"{task.score_unit.format_score(result.score, '.3g')}. "
                f"{'; '.join(effects).capitalize()}",
                ", ".join(f"{name}: {state}" for name, state in readings.items()),
            )
            self.view.show_world(task, result.snapshot, "\n\n".join(lines))

        self.context.episode_worker.submit_stream(
            "drive", drive_robot, request, answers, on_result=show_result
        )
