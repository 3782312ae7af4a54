"""Tests of `antlab.core.analysis.readings`."""

from collections import Counter

import numpy as np
import pytest

import antlab
from antlab.core.analysis import readings as readings_module
from antlab.core.analysis.readings import (
    collect_reading_samples,
    count_reading_answers,
    list_scored_readings,
)
from antlab.core.jit.random import Purpose
from tests.helpers import evolve_population, make_small_config


def count_boards_per_case(controller, board_count):
    """Return the number of boards on which each (reading, answer) pair occurs in a replay."""
    counts = Counter()
    for board in range(board_count):
        clip = antlab.Replay(controller, board).clip()
        pairs = zip(clip.readings.ravel().tolist(), clip.answers.ravel().tolist(), strict=True)
        counts.update({pair for pair in pairs if pair[0] >= 0})
    return counts


def count_turns_per_sample(controller, board_count, stride=1):
    """Return the number of replayed turns with each (reading, *memory), up to the last new state."""
    counts = Counter()
    for board in range(board_count):
        clip = antlab.Replay(controller, board).clip(stride=stride)
        for frame in range(clip.active_frame_count):
            memory = clip.memory[frame].tolist()
            readings = clip.readings[frame, : 1 if memory else None].tolist()
            counts.update((reading, *memory) for reading in readings if reading >= 0)
    return counts


def assert_samples_match(samples, counts):
    rows = np.column_stack([samples.readings, samples.memory]).tolist()
    assert list(map(tuple, rows)) == sorted(counts)
    assert samples.frequencies.tolist() == [counts[row] / counts.total() for row in sorted(counts)]


@pytest.fixture(
    scope="module",
    params=[
        make_small_config(task__sensor_noise=0.01),
        make_small_config("tiling", "recurrent"),
        make_small_config("tiling", "experts"),
    ],
    ids=["noisy-signs", "recurrent-tiling", "experts-tiling"],
)
def controller(request):
    return evolve_population(request.param)[3]


def test_count_reading_answers_matches_replayed_boards_per_reading_and_answer(controller):
    readings, answers, counts = (
        column.tolist() for column in count_reading_answers(controller, 12)
    )
    pairs = zip(readings, answers, strict=True)
    assert dict(zip(pairs, counts, strict=True)) == count_boards_per_case(controller, 12)


def test_reading_sample_frequencies_match_timestep_counts_of_replays(controller):
    assert_samples_match(
        collect_reading_samples(controller, 4), count_turns_per_sample(controller, 4)
    )


def test_reading_samples_use_stride_when_episode_exceeds_max_frames(controller, monkeypatch):
    monkeypatch.setattr(readings_module, "MAX_FRAMES_PER_EPISODE", 7)
    stride = -(-controller.task.settings.steps // 7)
    expected = count_turns_per_sample(controller, 4, stride)
    assert_samples_match(collect_reading_samples(controller, 4), expected)


def test_reading_samples_use_stride_when_episode_exceeds_max_clip_bytes(champion, monkeypatch):
    monkeypatch.setattr(
        readings_module, "MAX_CLIP_BYTES", 20 * champion.task.board_layout.byte_count
    )
    expected = count_turns_per_sample(champion, 4, stride=champion.task.settings.steps // 20)
    assert_samples_match(collect_reading_samples(champion, 4), expected)


def test_reading_samples_and_answer_counts_exclude_steps_after_episode_ends():
    controller = antlab.load_controller("santa-fe")
    assert antlab.Replay(controller).end < controller.task.settings.steps
    assert_samples_match(
        collect_reading_samples(controller, 1), count_turns_per_sample(controller, 1)
    )
    readings, answers, _ = count_reading_answers(controller, 1)
    assert set(zip(readings, answers, strict=True)) == set(count_boards_per_case(controller, 1))


def list_replayed_readings(controller, board_count):
    last_step = controller.task.settings.steps - 1
    clips = (antlab.Replay(controller, board).clip(0, last_step) for board in range(board_count))
    return {reading for clip in clips for reading in clip.readings.ravel().tolist()} - {-1}


def test_list_scored_readings_equals_set_of_readings_in_replayed_episodes(champion):
    readings = list_scored_readings(champion, champion.task.make_boards(Purpose.INSPECTION, 4))
    assert sorted(readings) == sorted(list_replayed_readings(champion, 4))
