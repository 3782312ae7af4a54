"""The worker job of the Drive tab, where the user gives one robot's answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from antlab.app.jobs.episodes import EpisodeRequest
from antlab.core.analysis.episode import Episode
from antlab.core.base.boards import RobotColumn
from antlab.core.ecosystem.policy import Policy
from antlab.core.parallel.messages import Connection
from antlab.core.rendering.world import WorldSnapshot


class DriveResult(NamedTuple):
    """The state of an episode after the user's answers in the Drive tab."""

    snapshot: WorldSnapshot
    step: int
    score: float
    reading: int
    """The watched robot's next packed reading; negative if there is none."""
    effects: int
    """The last answer's effects, as a bit mask over `task.effects`."""


def drive_robot(
    connection: Connection, request: EpisodeRequest, answers: Sequence[int]
) -> DriveResult:
    """Return the episode's state after the watched robot has given `answers`, one per step.

    The episode runs from its start. Any other robots follow `request.controller`.
    """
    episode = Episode(request.controller.task, request.resolve_board())
    interface = request.controller.interface
    robot_count = len(episode.board.robots)
    remaining_answers = list(answers[::-1])
    effects = 0
    driven_index = min(request.robot_index, robot_count - 1)
    trail = []
    policies = {
        index: Policy(request.controller) for index in range(robot_count) if index != driven_index
    }
    while not episode.is_finished:
        if episode.robot != driven_index:
            episode.act(
                policies[episode.robot].compute_answer(interface.unpack_readings(episode.reading))
                if episode.reading >= 0
                else 0
            )
            continue
        trail.append(episode.current_board.robots[driven_index, : RobotColumn.HEADING])
        if not remaining_answers:
            break
        episode.act(remaining_answers.pop())
        effects = episode.effects
    state = episode.current_board
    snapshot = WorldSnapshot(
        grid=state.grid,
        robots=state.robots,
        notes=state.notes,
        watched=driven_index,
        trail=np.array(trail),
    )
    return DriveResult(
        snapshot=snapshot,
        step=episode.step,
        score=episode.score,
        reading=episode.reading,
        effects=effects,
    )
