"""Tests of `antlab.core.base.task`."""

import numpy as np
import pytest

import antlab
from antlab.core.base.boards import BoardLayout, NoteIndex
from antlab.core.base.grid_task import GridTask
from antlab.core.base.interface import Interface, Sensor
from antlab.core.base.network import (
    ANSWER_SIGNATURE,
    DEVELOP_SIGNATURE,
    Network,
    allocate_buffers,
)
from antlab.core.base.task import Task, get_sample_board_count
from antlab.core.base.world import ACT_SIGNATURE, SCORE_SIGNATURE, SENSE_SIGNATURE, TaskKernels
from antlab.core.jit.compile import kernel, to_int64
from antlab.core.jit.random import Purpose
from antlab.core.tasks.registry import TASKS

COUNTER = len(NoteIndex)
STEP_COUNT = 4


@kernel
def sense_nothing(world, robot):
    return to_int64(0)


@kernel
def add_answer(world, robot, answer):
    world.notes[COUNTER] += answer
    return to_int64(0)


@kernel
def score_counter(world):
    return world.notes[COUNTER] / 10


@kernel
def develop_nothing(buffers, genome, use_shortcuts):
    pass


@kernel
def answer_one(buffers, count):
    buffers.answers[0] = 1


class CounterTask(Task):
    """A task with only the abstract members. Board n starts with a counter of n."""

    kind = "counter"
    interface = Interface((Sensor("Constant", ("on", "off")),), ("increment",))
    board_layout = BoardLayout(size=0)

    def generate_boards(self, boards, key, indices):
        boards.notes[:, COUNTER] = indices

    def bind_kernels(self, world):
        return TaskKernels(
            SENSE_SIGNATURE.bind(sense_nothing, world),
            ACT_SIGNATURE.bind(add_answer, world),
            SCORE_SIGNATURE.bind(score_counter, world),
        )


@pytest.fixture
def task():
    return CounterTask(antlab.TaskSettings(steps=STEP_COUNT))


def test_minimal_task_subclass_without_grid_scores_batch_of_episodes(task):
    buffers = allocate_buffers(1, 0)
    network = Network(
        buffers,
        DEVELOP_SIGNATURE.bind(develop_nothing, buffers),
        ANSWER_SIGNATURE.bind(answer_one, buffers),
    )
    boards, scores = task.make_boards(Purpose.TEST, 3), np.zeros(3)
    runner = task.create_batch_runner(network, boards, boards.allocate_like(0), use_shortcuts=True)
    runner.run_batch(0, 3, True, scores)
    assert scores.tolist() == [(index + STEP_COUNT) / 10 for index in range(3)]


def test_gymnasium_task_class_has_no_grid_task_attributes():
    grid_members = set(dir(GridTask)) - set(dir(Task))
    assert "get_sensed_offsets" in grid_members
    assert not {"palette", *grid_members} & set(dir(TASKS["gymnasium"]))


def test_task_board_rejects_negative_board_index(task):
    with pytest.raises(antlab.InputError, match="from 0 to 2,147,483,647; got -1"):
        task.board(-1)


def test_pack_boards_rejects_board_of_another_task(task):
    board = antlab.load_experiment("santa-fe").task.board()
    with pytest.raises(antlab.InputError, match="task must be counter; got santa-fe"):
        task.pack_boards([board])


@pytest.mark.parametrize(("held_out", "expected"), [(2000, 200), (50, 10), (4, 4)])
def test_sample_board_count_is_fraction_of_held_out_with_minimum(task, held_out, expected):
    task.held_out = held_out
    assert get_sample_board_count(task, 10) == expected
