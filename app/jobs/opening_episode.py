"""The episode that is shown at startup. It is bundled as a recording, so it needs no kernel."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from antlab.app.jobs.episodes import EpisodeRequest, EpisodeResult, record_episode
from antlab.core.analysis.evidence import Evidence, collect_evidence
from antlab.core.analysis.readings import ReadingAnswerCounts
from antlab.core.analysis.replay import Clip
from antlab.core.base.boards import Board
from antlab.core.config.guides import load_guides
from antlab.core.config.presets import DEFAULT_PRESET
from antlab.core.evolution.loading import load_bundled_champion
from antlab.resources import RESOURCE_DIRECTORY

OPENING_EPISODE_PATH = RESOURCE_DIRECTORY / "champions" / f"{DEFAULT_PRESET}-episode.npz"
OPENING_BOARD_INDEX = 1


def format_champion_title(preset: str) -> str:
    """Return the display title of the bundled champion of `preset`."""
    return f"Champion of “{load_guides()[preset].title}”"


def create_opening_request() -> EpisodeRequest:
    """Return the request shown at startup: the default preset's bundled champion."""
    return EpisodeRequest(
        load_bundled_champion(DEFAULT_PRESET),
        OPENING_BOARD_INDEX,
        (format_champion_title(DEFAULT_PRESET),),
    )


def save_opening_episode(path: Path = OPENING_EPISODE_PATH) -> None:
    """Record the opening episode and its controller's evidence in the .npz file `path`.

    The window plays this recording while kernels are still compiling.
    """
    episode = record_episode(None, create_opening_request())
    evidence = collect_evidence(create_opening_request().controller)
    np.savez_compressed(
        path,
        notes=episode.board.notes,
        outcome=episode.outcome,
        **evidence._asdict(),
        **vars(episode.clips[0]),
    )


def load_opening_evidence() -> Evidence:
    """Return the opening controller's evidence, read from `OPENING_EPISODE_PATH`."""
    with np.load(OPENING_EPISODE_PATH, allow_pickle=False) as stored:
        return Evidence(
            answer_counts=ReadingAnswerCounts(*stored["answer_counts"]),
            is_stateless=bool(stored["is_stateless"]),
            answer_table=stored["answer_table"],
            is_plausible=stored["is_plausible"],
        )


def load_opening_episode(request: EpisodeRequest) -> EpisodeResult:
    """Return the opening episode, read from `OPENING_EPISODE_PATH` without running a kernel."""
    with np.load(OPENING_EPISODE_PATH, allow_pickle=False) as stored:
        arrays = {field.name: stored[field.name] for field in fields(Clip)}
        clip = replace(Clip(**arrays), watched=0)
        board = Board(request.controller.task.kind, clip.grids[0], clip.robots[0], stored["notes"])
        return EpisodeResult(
            board=board,
            clips=(clip,),
            is_complete=True,
            end_step=clip.active_frame_count,
            outcome=str(stored["outcome"]),
            script_solves=True,
        )
