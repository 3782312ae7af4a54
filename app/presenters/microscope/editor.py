"""The Editor tab, which edits, opens and saves boards."""

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.core.base.boards import RobotColumn
from antlab.core.export.dispatch import export
from antlab.core.storage.board_file import read_board
from antlab.views.inspect.editor import EditorTab

BOARD_FILE_FILTER = "Board (*.toml)"


class EditorPresenter(TabPresenter[EditorTab]):
    """The presenter of the Editor tab: the current board, with the controller's outcome."""

    title = "Editor"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, EditorTab())
        self.view.board_edited.connect(context.selection.boards.push_edit)
        self.view.undo_requested.connect(context.selection.boards.undo_edit)
        self.view.open_requested.connect(self._prompt_open_board)
        self.view.save_requested.connect(self._prompt_save_board)

    def get_inputs(self) -> tuple[object, ...]:
        """Return the playing episode's request, as a one-element tuple."""
        return (self.context.playback.request,)

    def refresh(self) -> None:
        """Refresh only when playback is current, because a stale episode would revert an edit."""
        if self.context.playback.is_current:
            super().refresh()

    def update_view(self) -> None:
        """Show the initial board, the robot's trail, and the controller's and solver's outcomes.

        If an edit has moved the goal sign, amend the board with its corrected goal instead.
        """
        selection = self.context.selection
        episode = self.context.playback.episode
        clip = self.context.playback.clip
        task = selection.controllers.current.task
        if episode.fitted_board and selection.boards.has_edits:
            selection.boards.amend_edit(episode.fitted_board)
            return
        lines = []
        if episode.is_complete:
            score = task.score_unit.format_score(clip.scores[-1], ".3g")
            lines.append(f"The controller: {episode.outcome}, score {score}.")
        if episode.script_solves is not None:
            solver_text = "solves" if episode.script_solves else "cannot solve"
            lines.append(f"The reference solver {solver_text} this board.")
        causes = ["unsolvable"] * (episode.script_solves is False) + [episode.outcome]
        lines += [
            task.editor_hints[cause]
            for cause in causes
            if cause in task.editor_hints and episode.outcome != "solved"
        ]
        if not selection.boards.has_edits and selection.boards.stashed_edit:
            lines.append("Undo brings back the board that you edited.")
        has_single_trail = episode.is_complete and len(episode.board.robots) == 1
        trail = clip.robots[:, 0, : RobotColumn.HEADING] if has_single_trail else None
        self.view.show_board(task, episode.board, clip.watched, trail, "\n".join(lines))
        self.view.undo_button.setEnabled(
            selection.boards.has_edits or bool(selection.boards.stashed_edit)
        )

    def _prompt_open_board(self) -> None:
        context = self.context
        if path := context.dialogs.prompt_open_path("Open a board", BOARD_FILE_FILTER):
            with context.dialogs.report_errors():
                context.selection.boards.select_saved(
                    read_board(path, context.selection.controllers.current.task)
                )

    def _prompt_save_board(self) -> None:
        context = self.context
        if path := context.dialogs.prompt_save_path(
            "Save the board", "board.toml", BOARD_FILE_FILTER
        ):
            with context.dialogs.report_errors():
                export(context.playback.episode.board, path, force=True)
                context.selection.edit_store.mark_saved(context.playback.episode.board)
