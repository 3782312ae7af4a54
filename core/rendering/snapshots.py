"""Extracts one frame of an episode as a snapshot, and draws the controller's snapshot."""

from typing import Any

import numpy as np

from antlab.core.analysis.population_rollout import PopulationRollout
from antlab.core.analysis.replay import Clip
from antlab.core.base.boards import Board, RobotColumn
from antlab.core.base.capabilities import HasLattice
from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.base.units import NetworkSnapshot
from antlab.core.drawing.lattice.layers import sketch_lattice
from antlab.core.drawing.lattice.projection import Viewpoint
from antlab.core.drawing.lattice.snapshot import LatticeDiagram
from antlab.core.drawing.sketch import (
    Discs,
    LegendEntry,
    Sketch,
    make_crosses,
    make_disc_entry,
    to_points,
    with_footer,
)
from antlab.core.drawing.theme import Theme
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Floats
from antlab.core.rendering.population_overlay import PopulationOverlay
from antlab.core.rendering.world import WorldSnapshot

TRAIL_FRAMES = 1000
MULTI_ROBOT_TRAIL_FRAMES = 10


def build_world_snapshot(
    task: Task[Any], board: Board, clip: Clip, frame: int, fraction: float = 0
) -> WorldSnapshot:
    """Return the world in `frame` of `clip`, with the watched robot's trail.

    `fraction`, from 0 to 1, interpolates the robots' positions towards the next frame. A clip that
    skips steps has neither trail nor interpolation.
    """
    positions = clip.robots[..., : RobotColumn.HEADING]
    has_every_step = len(clip) < 2 or clip.steps[1] - clip.steps[0] == 1
    trail_length = TRAIL_FRAMES if len(board.robots) == 1 else MULTI_ROBOT_TRAIL_FRAMES
    next_positions = positions[min(frame + 1, len(clip) - 1)]
    offsets = None
    if isinstance(task, GridTask):
        moves = task.compute_displacements(positions[frame], next_positions, board.size)
        offsets = moves * fraction * has_every_step
    return WorldSnapshot(
        grid=clip.grids[frame],
        robots=clip.robots[frame],
        notes=board.notes,
        watched=clip.watched,
        trail=positions[max(frame - trail_length, 0) : frame + 1, clip.watched]
        if has_every_step
        else None,
        offsets=offsets,
    )


def build_population_overlay(
    task: Task[Any], board: Board, rollout: PopulationRollout, step: float
) -> PopulationOverlay:
    """Return each individual's only robot and its trail in `rollout` at a fractional `step`."""
    assert isinstance(task, GridTask)
    steps = rollout.steps
    frame = int(np.searchsorted(steps, step, side="right")) - 1
    next_frame = min(frame + 1, len(steps) - 1)
    fraction = (step - steps[frame]) / max(steps[next_frame] - steps[frame], 1)
    positions = rollout.robots[:, :, 0, : RobotColumn.HEADING]
    return PopulationOverlay(
        robots=rollout.robots[frame, :, 0],
        offsets=task.compute_displacements(positions[frame], positions[next_frame], board.size)
        * fraction,
        trails=positions[: frame + 1],
    )


def list_population_worlds(
    rollout: PopulationRollout, board: Board, step: float
) -> list[tuple[WorldSnapshot, float]]:
    """Return each individual's (world, score) in the last frame of `rollout` up to `step`."""
    assert rollout.grids is not None
    frame = int(np.searchsorted(rollout.steps, step, side="right")) - 1
    columns = rollout.grids[frame], rollout.robots[frame], rollout.scores[frame].tolist()
    return [
        (WorldSnapshot(grid, robots, board.notes, watched=None), score)
        for grid, robots, score in zip(*columns, strict=True)
    ]


def build_network_snapshot(
    controller: Controller, clip: Clip, frame: int, expert_usage: Floats | None = None
) -> NetworkSnapshot:
    """Return the watched robot's reading, answer, activity and memory in `frame` of `clip`.

    `expert_usage` is each expert's fraction of use, shape (expert_count,).
    """
    return NetworkSnapshot(
        genome=controller.genome,
        reading=int(clip.readings[frame, clip.watched]),
        answer=int(clip.answers[frame, clip.watched]),
        activity=clip.activity[frame],
        shares=expert_usage,
        memory=clip.memory[frame],
    )


def find_lattice_diagram(
    controller: Controller, snapshot: NetworkSnapshot
) -> LatticeDiagram | None:
    """Return the 3-D diagram of `snapshot`, or None if `controller` has no lattice."""
    if not isinstance(controller.architecture, HasLattice):
        return None
    return controller.architecture.build_lattice_diagram(snapshot)


def build_network_sketch(
    controller: Controller, snapshot: NetworkSnapshot, theme: Theme, view: Viewpoint | None = None
) -> Sketch:
    """Return the architecture's sketch of `snapshot`, with marked and silenced units flagged.

    A marked unit gets a ring, and a silenced one a cross. `view` is the viewpoint for a lattice.
    """
    if diagram := find_lattice_diagram(controller, snapshot):
        return sketch_lattice(diagram, theme, view)
    sketch = controller.architecture.sketch(snapshot, theme)
    marked, silenced = (
        to_points([sketch.spots[unit] for unit in units if unit in sketch.spots])
        for units in (snapshot.marked, snapshot.silenced)
    )
    sketch.add(
        Discs(marked, 0.75 * sketch.reach, None, theme.ink, 1.5),
        make_crosses(silenced, 0.5 * sketch.reach, theme.bad, 2),
    )
    return sketch


def build_network_legend(
    controller: Controller, snapshot: NetworkSnapshot, theme: Theme
) -> list[LegendEntry]:
    """Return the legend entries for `build_network_sketch`."""
    entries = controller.architecture.legend(theme)
    if snapshot.costs:
        entries = [
            make_disc_entry(theme.idle, 0.35, "can be spared"),
            make_disc_entry(theme.bad, 0.35, "its loss costs most"),
        ]
    silenced = Sketch(0, 0, 1, 1, [make_crosses((0.5, 0.5), 0.3, theme.bad)]), "silenced"
    return entries + [silenced] * bool(snapshot.silenced)


def build_captioned_network(
    controller: Controller, snapshot: NetworkSnapshot, theme: Theme, view: Viewpoint | None = None
) -> Sketch:
    """Return the sketch of `build_network_sketch` above its caption and legend, for export."""
    diagram = find_lattice_diagram(controller, snapshot)
    return with_footer(
        build_network_sketch(controller, snapshot, theme, view),
        diagram.caption if diagram else "",
        build_network_legend(controller, snapshot, theme),
        theme,
    )
