"""Commands that several panels share, and automatic responses to playback and evolution.

A command changes models or submits a job. Panels learn of the result from the models' signals.
"""

from PySide6.QtCore import QObject

from antlab.app.models.active_run import ActiveRunModel
from antlab.app.models.playback import PlaybackModel
from antlab.app.models.replay_cursor import ReplayCursor
from antlab.app.models.run_library import RunEntry, RunLibrary
from antlab.app.models.selection import Selection
from antlab.app.models.stage_playback import StagePlayback
from antlab.app.presenters.dialogs import Dialogs
from antlab.app.presenters.generation_commands import GenerationCommands


class PlaybackCommands(QObject):
    """Operations that involve both the selection and the playback."""

    def __init__(
        self,
        selection: Selection,
        playback: PlaybackModel,
        active_run: ActiveRunModel,
        library: RunLibrary,
        cursor: ReplayCursor,
        stages: StagePlayback,
        generation_commands: GenerationCommands,
        dialogs: Dialogs,
    ) -> None:
        super().__init__(dialogs.window)
        self._selection = selection
        self._playback = playback
        self._active_run = active_run
        self._marked_units: list[int] = []
        self._cursor = cursor
        self._stages = stages
        self._generation_commands = generation_commands
        self._dialogs = dialogs
        playback.finished.connect(self._on_episode_finished)
        playback.transport_changed.connect(self._clear_marks_if_playing)
        stages.completed.connect(self._on_stages_completed)
        active_run.run_started.connect(self._on_run_started)
        for signal in (active_run.run_extended, active_run.run_ended, library.run_extended):
            signal.connect(self._on_run_updated)
        for signal in (active_run.changed, selection.run.changed, cursor.changed):
            signal.connect(self._update_fast_forward)

    def toggle_playback(self) -> None:
        """Play or pause the episode, and stop the replay cursor."""
        self._cursor.stop()
        self._playback.set_playing(not self._playback.is_playing)

    def seek(self, step: int) -> None:
        """Pause at timestep `step`, and pin the selection."""
        self._selection.pin()
        self._playback.seek(step)

    def seek_by(self, offset: int) -> None:
        """Pause `offset` timesteps from the current one, and pin the selection. 0 only pauses."""
        self.seek(int(self._playback.position) + offset)

    def show_stage(self, stage: int | None) -> None:
        """Pause, and show the timestep up to `stage`, or all of it if None."""
        self.seek_by(0)
        self._stages.pause_at(stage)

    def advance_stage(self) -> None:
        """Pause, and show the next stage of the timestep."""
        self.show_stage(self._stages.stage)
        self._stages.advance_stage()

    def toggle_stage_playback(self) -> None:
        """Start or pause the stage-by-stage playback of timesteps."""
        if self._stages.is_playing:
            self._stages.pause_at(self._stages.stage)
        else:
            self.seek_by(0)
            self._stages.play()

    def mark_units(self, numbers: list[int]) -> None:
        """Pause, and highlight the units with these `numbers` until playback resumes."""
        self.seek_by(0)
        self._marked_units = numbers
        self._selection.units.mark(numbers)

    def show_hypothetical_reading(self, reading: int) -> None:
        """Pause, and show the controller's response to the packed `reading`."""
        self.seek_by(0)
        self._playback.set_hypothetical_reading(reading)

    def play_board(self, index: int) -> None:
        """Select and play the inspection board at `index`."""
        self._playback.starts_at_end = self._playback.starts_at_end and self._cursor.is_playing
        self._selection.boards.select(index)
        self._playback.set_playing(True)

    def step_board(self, offset: int) -> None:
        """Play the inspection board `offset` indices from the current one."""
        index = self._selection.boards.inspection_index
        self.play_board(0 if index is None else max(index + offset, 0))

    def play_run(self, entry: RunEntry) -> None:
        """Select the run of `entry`, and play its champion or, while it grows, its newest best."""
        with self._dialogs.report_errors():
            self._selection.select_run(entry)
        self._playback.set_playing(True)

    def select_generation(self, generation: int) -> None:
        """Select the best controller of `generation` in the selected run, reporting any error."""
        with self._dialogs.report_errors():
            self._selection.run.select_generation(generation)

    def set_following(self, enabled: bool) -> None:
        """If `enabled`, follow and play the run's latest controller; else keep the current one."""
        self._selection.run.set_following(enabled)
        if enabled:
            with self._dialogs.report_errors():
                self._selection.run.select_latest()
            self._playback.set_playing(True)

    def _on_run_started(self, entry: RunEntry) -> None:
        """Play `entry` on an inspection board, because its scores do not apply to an edited one."""
        with self._selection.batch_changes():
            self._selection.boards.select_unedited()
            self.play_run(entry)

    def _on_stages_completed(self) -> None:
        """Advance by one timestep, or leave stage playback at the episode's end."""
        if self._playback.position < self._playback.episode.end_step:
            self.seek_by(1)
        else:
            self._stages.pause_at(None)

    def _on_episode_finished(self) -> None:
        """Go to the cursor's generation, or to the next episode if following; else pause."""
        if self._cursor.is_playing:
            self._generation_commands.select_cursor_generation()
        elif self._selection.run.is_following:
            # Keep the board during fast-forward, so that generations are comparable.
            self._selection.advance_episode(keep_board=self._playback.is_fast_forwarding)
        else:
            self._playback.set_playing(False)

    def _update_fast_forward(self) -> None:
        """Fast-forward while the replay cursor plays or a growing run is followed."""
        run = self._selection.run
        is_advancing = run.entry is not None and self._active_run.is_advancing(run.entry)
        self._playback.set_fast_forwarding(
            self._cursor.is_playing or (is_advancing and run.is_following)
        )

    def _clear_marks_if_playing(self) -> None:
        """Clear the stage and the marks from `mark_units`, which apply to one timestep only."""
        if self._playback.is_playing:
            self._stages.pause_at(None)
        if self._playback.is_playing and self._selection.units.marked_numbers is self._marked_units:
            self._selection.units.mark([])

    def _on_run_updated(self, entry: RunEntry) -> None:
        """Select the latest controller of a followed `entry` if it is new, paused or ended.

        Otherwise the controller changes only between episodes.
        """
        run = self._selection.run
        if entry is not run.entry or not run.is_following:
            return
        if run.generation is None or not self._active_run.is_advancing(entry):
            with self._dialogs.report_errors():
                run.select_latest()
