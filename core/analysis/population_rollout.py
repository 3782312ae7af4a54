"""Recording a whole population on one board, each individual in a separate world."""

from dataclasses import dataclass

import numpy as np

from antlab.core.analysis.replay import Recording, record_frames
from antlab.core.base.boards import Board, RobotColumn
from antlab.core.base.grid_task import GridTask
from antlab.core.base.rollout import create_rollout
from antlab.core.base.world import reset_environment
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints

MAX_SEPARATE_WORLDS = 6
MAX_FRAME_COUNT = 300
MAX_TURN_COUNT = 10_000_000  # summed over all robots; takes a few tenths of a second
MAX_GRID_BYTES = 16 << 20


@dataclass(frozen=True)
class PopulationRollout:
    """Recorded frames of many individuals' episodes on one board.

    Single robots on a grid are drawn overlaid on one board. Otherwise each world is drawn
    separately.
    """

    steps: Ints
    """The timestep of each frame, shape (frame,)."""
    robots: Array
    """The robot states, shape (frame, individual, robot, column), int16."""
    scores: Floats
    """The scores so far, shape (frame, individual)."""
    grids: Bytes | None
    """The grids, shape (frame, individual, y, x), or None if the robots are drawn overlaid."""

    @property
    def end_step(self) -> int:
        """The last step that is worth showing.

        After it, 90% of overlaid robots reach no new square, or none of the separate worlds
        changes.
        """
        if self.grids is not None:
            has_changed = (self.grids[1:] != self.grids[:-1]).any(axis=(1, 2, 3))
            has_changed |= (self.robots[1:] != self.robots[:-1]).any(axis=(1, 2, 3))
            return int(self.steps[1:][has_changed].max(initial=0))
        x, y = np.moveaxis(self.robots[:, :, 0, : RobotColumn.HEADING].astype(np.int64), 2, 0)
        individual_count = x.shape[1]
        first_visits = np.unique(
            (x << 16 | y) * individual_count + np.arange(individual_count), return_index=True
        )[1]
        last_new_frames = np.zeros(individual_count, np.int64)
        np.maximum.at(
            last_new_frames, first_visits % individual_count, first_visits // individual_count
        )
        return int(self.steps[np.sort(last_new_frames)[individual_count * 9 // 10]])


def record_population(
    template: Controller, genomes: Bytes, board: Board
) -> PopulationRollout | None:
    """Run `genomes`, shape (individual, genome_size), on `board`, and return their frames.

    `template` supplies the task and the architecture. Only the first genomes are run: as many as
    `MAX_TURN_COUNT` allows, and at most `MAX_SEPARATE_WORLDS` if they cannot be overlaid. Returns
    None if that leaves fewer than two.
    """
    task = template.task
    step_count = task.settings.steps
    robot_count = len(board.robots)
    is_overlaid = robot_count == 1 and isinstance(task, GridTask)
    genomes = genomes[: MAX_TURN_COUNT // (step_count * robot_count)][
        : None if is_overlaid else MAX_SEPARATE_WORLDS
    ]
    if len(genomes) < 2:
        return None
    boards = task.pack_boards([board])
    network = template.architecture.create_network(robot_count)
    rollout = create_rollout(
        network,
        task.create_environment(boards, logs_turns=True),
        task.interface,
        use_shortcuts=False,
    )
    frame_capacity = MAX_GRID_BYTES // (boards.grids[0].size * (1 if is_overlaid else len(genomes)))
    frame_count = max(min(MAX_FRAME_COUNT, frame_capacity), 1)
    steps = np.unique([*range(0, step_count, -(-step_count // frame_count)), step_count])
    recording = Recording.allocate(len(steps), rollout)
    robot_states = np.zeros((len(steps), len(genomes), *board.robots.shape), np.int16)
    scores = np.zeros((len(steps), len(genomes)))
    grids = []
    for index, genome in enumerate(genomes):
        network.develop(genome, True)
        network.buffers.memory.fill(0)
        reset_environment(rollout.environment, boards, 0)
        record_frames(rollout, recording, steps, 0)
        robot_states[:, index] = recording.robots
        scores[:, index] = recording.scores
        if not is_overlaid:
            grids.append(task.to_display_grids(recording.grids))
    return PopulationRollout(
        steps, robot_states, scores, np.stack(grids, axis=1) if grids else None
    )
