"""Writes an episode as a GIF: the world beside the controller, above the reasons and a legend."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from antlab.core.analysis.evidence import Evidence, collect_evidence
from antlab.core.analysis.reasons import Reason, ReasonFinder, list_outward_sensors
from antlab.core.analysis.replay import Clip, Replay
from antlab.core.base.boards import Board
from antlab.core.base.task import Task
from antlab.core.drawing.figure import create_sketch_figure, to_pixels
from antlab.core.drawing.lattice.projection import Viewpoint
from antlab.core.drawing.sketch import Sketch, with_footer, wrap_caption
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.evaluation.controller import Controller
from antlab.core.export.figures import sample_expert_usage
from antlab.core.rendering.annotations import add_sensor_key
from antlab.core.rendering.snapshots import (
    build_network_legend,
    build_network_sketch,
    build_network_snapshot,
    build_world_snapshot,
)
from antlab.core.rendering.world import build_world_sketch
from antlab.core.rendering.world_legend import build_world_legend
from antlab.core.utils.progress import Progress, iterate_with_progress

MAX_FRAME_COUNT = 120
FRAME_MS = 500
LAST_FRAME_MS = 2000
TEXT_WIDTH = 85  # a frame's width, in multiples of the text height
FIGURE_WIDTH_INCHES = 10.0
PANEL_HEIGHT = 30.0  # in sketch units, like the next two
PANEL_WIDTHS = (36.0, 52.0)
PANEL_GAP = 1.0


def _arrange_side_by_side(world: Sketch, network: Sketch) -> Sketch:
    """Return one sketch with `world` on the left and `network` on the right, each scaled to fit."""
    frame = Sketch(0, 0, sum(PANEL_WIDTHS) + 3 * PANEL_GAP, PANEL_HEIGHT + 2 * PANEL_GAP)
    left = PANEL_GAP
    for sketch, panel_width in zip((world, network), PANEL_WIDTHS, strict=True):
        scale = min(panel_width / sketch.width, PANEL_HEIGHT / sketch.height)
        x = left + (panel_width - sketch.width * scale) / 2 - sketch.left * scale
        frame.add_sketch(
            sketch,
            x,
            PANEL_GAP + (PANEL_HEIGHT - sketch.height * scale) / 2 - sketch.top * scale,
            scale,
        )
        left += panel_width + PANEL_GAP
    return frame


def _list_outward_reasons(
    task: Task[Any], evidence: Evidence, clip: Clip, frame: int
) -> list[Reason]:
    """Return the reasons for the watched robot's behaviours in `frame`, except memory changes."""
    reading, answer, effects = (
        int(array[frame, clip.watched]) for array in (clip.readings, clip.answers, clip.effects)
    )
    reasons = (
        ReasonFinder(task, evidence, reading, answer).list_reasons(effects) if reading >= 0 else []
    )
    return [reason for reason in reasons if reason.is_outward]


def write_gif(
    controller: Controller,
    board: Board | int,
    path: Path,
    progress: Progress = None,
    robot: int = 0,
    view: Viewpoint | None = None,
    silenced: Sequence[int] = (),
) -> None:
    """Write the episode of `controller` on `board` to `path` as a looping GIF.

    It ends when the world stops changing, and long episodes skip steps to stay near
    `MAX_FRAME_COUNT` frames. `board` is a board or an inspection board's index, and `robot` is the
    index of the robot whose network is drawn. `view` is the viewpoint for a lattice, and the units
    in `silenced` are marked.
    """
    task = controller.task
    replay = Replay(controller, board)
    clip = replay.clip(stride=-(-replay.step_count // MAX_FRAME_COUNT), robot=robot)
    expert_usage = sample_expert_usage(controller)
    evidence = collect_evidence(controller)
    frames = range(clip.active_frame_count)
    reasons = [_list_outward_reasons(task, evidence, clip, frame) for frame in frames]
    captions = [
        " ".join([f"Step {clip.steps[frame]:,}.", *(f"It {reason}." for reason in reasons[frame])])
        for frame in frames
    ]
    # All frames have one size, and no reason may lose a condition to truncation.
    line_count = max(len(wrap_caption(caption, TEXT_WIDTH)) for caption in captions)
    images = []
    for frame in iterate_with_progress(frames, len(frames), progress):
        snapshot = replace(
            build_network_snapshot(controller, clip, frame, expert_usage), silenced=silenced
        )
        reason_sensors = list_outward_sensors(reasons[frame])
        world = replace(
            build_world_snapshot(task, replay.board, clip, frame), reason_sensors=reason_sensors
        )
        panels = _arrange_side_by_side(
            add_sensor_key(build_world_sketch(task, world, LIGHT_THEME), task, world, LIGHT_THEME),
            build_network_sketch(
                controller, replace(snapshot, lit=reason_sensors), LIGHT_THEME, view
            ),
        )
        legend = build_world_legend(task, LIGHT_THEME) + build_network_legend(
            controller, snapshot, LIGHT_THEME
        )
        figure = create_sketch_figure(
            with_footer(panels, captions[frame], legend, LIGHT_THEME, line_count, TEXT_WIDTH),
            FIGURE_WIDTH_INCHES,
        )
        images.append(Image.fromarray(to_pixels(figure)).quantize(255, Image.Quantize.FASTOCTREE))
    durations = [FRAME_MS] * (len(images) - 1) + [LAST_FRAME_MS]
    images[0].save(path, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
