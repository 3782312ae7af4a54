"""The presenter of the World, Controller and Why panels, which show the current timestep."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from antlab.app.models.playback import SPEEDS
from antlab.app.presenters.context import AppContext
from antlab.core.analysis.explanation import describe_timestep
from antlab.core.base.capabilities import HasLattice
from antlab.core.drawing.lattice.snapshot import ACT_STAGE
from antlab.core.jit.arrays import Array
from antlab.core.rendering.annotations import format_reason_caption
from antlab.core.rendering.snapshots import (
    build_network_snapshot,
    build_population_overlay,
    build_world_snapshot,
    list_population_worlds,
)
from antlab.core.rendering.world import WorldSnapshot
from antlab.views.watch.network import NetworkPanel
from antlab.views.watch.why import WhyPanel
from antlab.views.watch.world import WorldPanel


class WatchPresenter(QObject):
    """The presenter that connects the World, Controller and Why panels to the models."""

    snapshot_changed = Signal()

    def __init__(self, context: AppContext, use_opengl: bool) -> None:
        super().__init__(context)
        self._context = context
        self._selection = context.selection
        self._playback = context.playback
        self.world_panel = WorldPanel(SPEEDS)
        self.network_panel = NetworkPanel(use_opengl)
        self.why_panel = WhyPanel()
        world_panel = self.world_panel
        selection = self._selection
        playback = self._playback
        world_panel.play_toggled.connect(context.commands.toggle_playback)
        world_panel.step_requested.connect(context.commands.seek_by)
        world_panel.timeline_slider.scrubbed.connect(context.commands.seek)
        world_panel.speed_selected.connect(playback.set_speed)
        world_panel.board_selected.connect(context.commands.play_board)
        world_panel.board_step_requested.connect(context.commands.step_board)
        world_panel.large_world_toggled.connect(self._set_large_world)
        world_panel.population_toggled.connect(selection.run.set_population_shown)
        for view in world_panel.world_views:
            view.spot_clicked.connect(selection.select_robot)
        self.network_panel.unit_selected.connect(selection.units.select)
        self.network_panel.stage_selector.stage_selected.connect(context.commands.show_stage)
        self.network_panel.stage_playback_toggled.connect(context.commands.toggle_stage_playback)
        self.why_panel.reason_selected.connect(self._on_reason_selected)
        self.why_panel.units_selected.connect(context.commands.mark_units)
        self.why_panel.what_if_requested.connect(self._on_reading_edited)

        for signal in (
            playback.hypothetical_changed,
            selection.units.changed,
            selection.boards.visibility_changed,
            context.stages.changed,
            context.explanations.changed,
        ):
            signal.connect(self._show_frame)
        playback.episode_changed.connect(self._show_episode)
        playback.frame_changed.connect(self._show_frame)
        playback.position_changed.connect(self._show_world)
        playback.transport_changed.connect(self._show_transport)
        playback.score_curve_changed.connect(self._show_score_curve)
        selection.run.changed.connect(self._update_population_toggle)
        self._show_episode()
        self._show_frame()
        self._show_transport()
        self._update_population_toggle()

    def _on_reading_edited(self, sensor_states: dict[str, str]) -> None:
        """Show the response to the displayed reading with `sensor_states`. Empty resets it."""
        if sensor_states and self.network_panel.snapshot:
            interface = self._playback.request.controller.interface
            displayed_reading = max(self.network_panel.snapshot.reading, 0)
            self._context.commands.show_hypothetical_reading(
                interface.make_reading(sensor_states, displayed_reading)
            )
        else:
            self._playback.set_hypothetical_reading(None)

    def _on_reason_selected(self, index: int) -> None:
        self._context.commands.seek_by(0)
        self._context.explanations.select_reason(index)

    def _set_large_world(self, enabled: bool) -> None:
        """Play the controller under the task's large-world settings, or under its own."""
        with self._context.dialogs.report_errors():
            self._selection.set_task_overrides(
                self._selection.controllers.current.task.get_large_world_settings()
                if enabled
                else {}
            )
        self._playback.set_playing(True)

    def _show_transport(self) -> None:
        """Update the play button and the speed control, and redraw the world."""
        self.world_panel.show_playback_state(self._playback.is_playing, self._playback.speed)
        self.world_panel.speed_combo_box.setEnabled(not self._playback.is_fast_forwarding)
        self._show_world()

    def _update_population_toggle(self) -> None:
        self.world_panel.population_button.setVisible(self._selection.run.generation is not None)
        self.world_panel.population_button.setChecked(self._selection.run.shows_population)

    def _show_score_curve(self, steps: Array, scores: Array) -> None:
        self.world_panel.timeline_slider.show_scores(steps, scores, None)

    def _show_episode(self) -> None:
        """Update the World panel's titles, outcome, legend and timeline for a new episode."""
        request = self._playback.request
        episode = self._playback.episode
        clip = self._playback.clip
        task = request.controller.task
        divergence = episode.divergence
        outcome_text = f"In the end: {episode.outcome}" if episode.outcome else ""
        if episode.outcome and task.score_unit.name:
            outcome_text = (
                f"Final {task.score_unit.name}: {task.score_unit.format_number(clip.scores[-1])}"
            )
        titles = request.titles
        if divergence:
            outcome_text = (
                f"They part at step {divergence.step:,}" if divergence.step else "They never part"
            )
            scores = divergence.first_score, divergence.second_score
            titles = tuple(
                f"(score {task.score_unit.format_score(score, '.3g')}) {title}"
                for score, title in zip(scores, titles, strict=True)
            )
        rollout = episode.population_rollout
        is_superimposed = bool(rollout and rollout.grids is None)
        if rollout and is_superimposed:
            final_scores = rollout.scores[-1]
            outcome_text = f"{(final_scores >= 1).sum():,} of {len(final_scores):,} solve it"
        elif rollout:
            outcome_text = ""
        is_success = (
            divergence.first_score >= divergence.second_score
            if divergence
            else episode.outcome == "solved"
        )
        self.world_panel.show_episode(
            task,
            request.board if isinstance(request.board, int) else None,
            titles,
            outcome_text,
            None
            if rollout or (task.score_unit.name and not (is_success or divergence))
            else is_success,
        )
        self.world_panel.show_legend(task, is_superimposed)
        self.world_panel.large_world_button.setChecked(
            bool(self._selection.controllers.task_overrides)
        )
        if episode.is_complete:
            self.world_panel.timeline_slider.show_scores(
                clip.steps, clip.scores, divergence.step if divergence else None
            )

    def _show_frame(self) -> None:
        """Redraw all three panels for the current frame."""
        self._show_world()
        self._show_network()

    def _show_world(self) -> None:
        """Draw the World panel at the playback position, with any population or second world."""
        playback = self._playback
        frame = playback.frame_index
        clip = playback.clip
        step_fraction = playback.position % 1 * playback.is_playing
        task = playback.request.controller.task
        board = playback.episode.board
        is_acting = self._context.stages.stage == ACT_STAGE
        frame = min(frame + is_acting, len(clip) - 1)
        snapshots = [
            build_world_snapshot(task, board, episode_clip, frame, step_fraction)
            for episode_clip in playback.episode.clips
        ]
        if not (
            is_acting
            or playback.hypothetical
            or playback.is_fast_forwarding
            or playback.episode.population_rollout
        ):
            snapshots[0] = self._annotate_reasons(snapshots[0])
        rollout = playback.episode.population_rollout
        step = int(clip.steps[frame])
        self.world_panel.show_step(task, step, clip.scores[frame])
        if self._selection.boards.is_hidden:
            self.world_panel.show_placeholder("Hidden while you drive by the sensors")
            return
        if rollout and rollout.grids is not None:
            rank = playback.request.rank
            ranks = [
                rank,
                *(other_rank for other_rank in range(rollout.grids.shape[1]) if other_rank != rank),
            ]
            worlds = list_population_worlds(rollout, board, step)
            # Unlike the rollout, the clip has every step, and the watched robot.
            worlds[0] = snapshots[0], clip.scores[frame]
            titled_worlds = [
                (world, f"#{rank + 1}, now {task.score_unit.format_number(score, '.2f')}")
                for rank, (world, score) in zip(ranks, worlds, strict=False)
            ]
            self.world_panel.show_world_grid(task, titled_worlds)
            return
        if rollout:
            snapshots[0] = replace(
                snapshots[0],
                overlay=build_population_overlay(task, board, rollout, step + step_fraction),
            )
        self.world_panel.show_snapshots(task, snapshots)

    def _annotate_reasons(self, world: WorldSnapshot) -> WorldSnapshot:
        """Return `world` with the sensors that determine the answer highlighted.

        While paused, a caption names those that have no square on the board.
        """
        playback = self._playback
        clip, task = playback.clip, playback.request.controller.task
        reading, answer = (
            int(array[playback.frame_index, clip.watched])
            for array in (clip.readings, clip.answers)
        )
        highlighted = self._context.explanations.get_highlighted_sensors(reading, answer)
        caption = "" if playback.is_playing else format_reason_caption(task, reading, highlighted)
        return replace(world, reason_sensors=highlighted, caption=caption)

    def _show_network(self) -> None:
        """Update the Controller and Why panels for this frame, and emit `snapshot_changed`."""
        playback, selection, explanations = (
            self._playback,
            self._selection,
            self._context.explanations,
        )
        controller = playback.request.controller
        clip = playback.clip
        frame = playback.frame_index
        snapshot = playback.hypothetical or build_network_snapshot(controller, clip, frame)
        stages = self._context.stages
        if stages.stage is not None and not isinstance(controller.architecture, HasLattice):
            stages.pause_at(None)  # only a tissue has stages
        silenced = (
            [unit.number for unit in selection.controllers.silenced_units]
            if playback.is_current
            else []
        )
        unit = (
            selection.units.selected_number
            if selection.units.find_selected(controller)
            or selection.units.selected_number in silenced
            else None
        )
        highlighted = explanations.get_highlighted_sensors(snapshot.reading, snapshot.answer)
        annotated = replace(
            snapshot,
            marked=[*selection.units.marked_numbers, *([] if unit is None else [unit])],
            costs=selection.units.get_costs(controller),
            shares=playback.episode.expert_usage,
            selected=unit,
            silenced=silenced,
            lit=highlighted,
            stage=stages.stage,
        )
        self.network_panel.show_snapshot(controller, annotated)
        self.network_panel.show_playback_state(stages.is_playing)
        effects = 0 if playback.hypothetical else int(clip.effects[frame, clip.watched])
        explanation = describe_timestep(
            controller, snapshot.reading, snapshot.answer, snapshot.activity, effects
        )
        explanation = explanation._replace(
            reasons=explanations.get_reasons(snapshot.reading, snapshot.answer, effects)
        )
        self.why_panel.show_explanation(
            controller.task, explanation, highlighted, playback.hypothetical is not None
        )
        self.snapshot_changed.emit()
