"""`antlab check-task`: running a task with random answers to find errors in its code."""

import random
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.task import Task
from antlab.core.base.world import ENDED, Environment, reset_environment
from antlab.core.config.experiment import build_experiment
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.jit.random import Purpose
from antlab.core.tasks.custom.loading import load_task_sections
from antlab.core.tasks.custom.task import NONDETERMINISTIC_BOARD_MESSAGE
from antlab.core.tasks.registry import TASKS
from antlab.core.utils.files import PathArgument

CHECK_BOARD_COUNT = 40
MAX_CHECK_STEPS = 200
"""The maximum number of robot turns that are checked on each board."""


class _WorldState(NamedTuple):
    """The arrays of a `World` that the rules may modify."""

    grid: Bytes
    robots: Ints
    notes: Ints
    clock: Ints


class _TurnResult(NamedTuple):
    """The results of `sense` and `score` in one robot's turn, and the state after `act`."""

    reading: int
    score: float
    state: _WorldState


def _copy_state(environment: Environment) -> _WorldState:
    """Return a copy of the current state of `environment.world`."""
    return _WorldState(*(getattr(environment.world, name).copy() for name in _WorldState._fields))


def _are_arrays_equal(first: Iterable[Any], second: Iterable[Any]) -> bool:
    return all(map(np.array_equal, first, second, strict=True))


def _check_board_determinism(task: Task[Any]) -> None:
    """Raise `InputError` if the boards depend on the order in which they are generated."""
    boards = [task.board(index) for index in range(CHECK_BOARD_COUNT)]
    if boards != [task.board(index) for index in reversed(range(CHECK_BOARD_COUNT))][::-1]:
        raise InputError(NONDETERMINISTIC_BOARD_MESSAGE)


def _check_reading_possible(task: Task[Any], reading: int) -> None:
    """Raise `InputError` if the task's `can_sense` excludes `reading`."""
    interface = task.interface.without_memory()
    if interface.possible_readings and reading not in interface.possible_readings:
        states = interface.unpack_readings(reading).tolist()
        raise InputError(f"sense gives the states {states}, for which can_sense returns False.")


def _check_robots_on_grid(robots: Ints, size: int) -> None:
    """Raise `InputError` if a row of `robots` has an invalid position or heading."""
    for robot_index, (x, y, heading) in enumerate(robots[:, :3].tolist()):
        if not (0 <= x < size and 0 <= y < size and 0 <= heading < 4):
            raise InputError(
                f"act must leave each robot with x and y from 0 to {size - 1} and a heading from 0 "
                f"to 3; robot {robot_index} has x = {x}, y = {y} and heading {heading}."
            )


def _run_turn(
    environment: Environment, start_state: _WorldState, robot_index: int, answer: int
) -> _TurnResult:
    """Reset the world to `start_state`, and run `sense`, `score` and `act` for one robot.

    Raises:
        InputError: If `sense` or `score` modifies the world, or if one of the three functions
            indexes out of bounds or divides by zero.
    """
    for name, saved_array in start_state._asdict().items():
        getattr(environment.world, name)[...] = saved_array
    function_name = "sense"
    try:
        reading = environment.kernels.sense(robot_index)
        function_name = "score"
        score = environment.kernels.score()
        function_name = "act"
        if not _are_arrays_equal(start_state, _copy_state(environment)):
            raise InputError(
                "sense or score changes the world. Only act may modify it; otherwise watching an "
                "episode would change its result."
            )
        environment.kernels.act(robot_index, answer)
    except (IndexError, ZeroDivisionError) as error:
        cause = (
            "reads or writes outside an array, such as the grid"
            if isinstance(error, IndexError)
            else "divides by zero"
        )
        raise InputError(
            f"{function_name} {cause}, with the robot at "
            f"{start_state.robots[robot_index, :2].tolist()}."
        ) from None
    return _TurnResult(reading, score, _copy_state(environment))


def _check_random_turns(task: Task[Any]) -> None:
    """Run a compiled task with random answers, and raise `InputError` for a bad turn.

    Each turn must be deterministic, give a reading that `can_sense` allows, and leave every robot
    on the grid with a heading from 0 to 3.
    """
    boards = task.make_boards(Purpose.INSPECTION, CHECK_BOARD_COUNT)
    generator = random.Random(0)
    environment = task.create_environment(boards)
    for board_index in range(CHECK_BOARD_COUNT):
        reset_environment(environment, boards, board_index)
        state = _copy_state(environment)
        for turn in range(min(task.settings.steps * task.robots, MAX_CHECK_STEPS)):
            robot_index = turn % task.robots
            answer = generator.getrandbits(task.interface.task_behaviour_count)
            if task.interface.action_count:
                answer = 1 << generator.randrange(task.interface.action_count)
            state.clock[0] = turn // task.robots
            first, second = (_run_turn(environment, state, robot_index, answer) for _ in range(2))
            if not _are_arrays_equal(
                (first.reading, first.score, *first.state),
                (second.reading, second.score, *second.state),
            ):
                raise InputError(
                    f"a step is not deterministic: on board {board_index}, the same world and "
                    f"answer ({answer}) give two different results. The rules use np.random or "
                    "random, or keep state outside the world. Use antlab.chance."
                )
            _check_reading_possible(task, first.reading)
            state = first.state
            _check_robots_on_grid(state.robots, task.board_layout.size)


def _check_python_task(task: Task[Any]) -> None:
    """Run a Python task with random actions, so that errors in its sensors are raised.

    Its determinism was already checked when the task was constructed.
    """
    boards = task.make_boards(Purpose.INSPECTION, CHECK_BOARD_COUNT)
    generator = random.Random(0)
    environment = task.create_environment(boards)
    for board_index in range(CHECK_BOARD_COUNT):
        reset_environment(environment, boards, board_index)
        while environment.world.clock[0] < MAX_CHECK_STEPS:
            if (
                environment.kernels.act(0, 1 << generator.randrange(task.interface.action_count))
                & ENDED
            ):
                break
            environment.world.clock[0] += 1


def check_task(path: PathArgument) -> dict[str, list[str]]:
    """Return the error messages for each task in the file `path`, by the task's name.

    A task that passes every check has an empty list.
    """
    problems_by_task: dict[str, list[str]] = {}
    for name, section in load_task_sections(path).items():
        problems = []
        is_python = TASKS[section["kind"]].is_python
        for check in (
            (_check_python_task,) if is_python else (_check_board_determinism, _check_random_turns)
        ):
            try:
                check(build_experiment({"task": section}).task)
            except InputError as error:
                problems.append(str(error).removeprefix(f"{name}: "))
        problems_by_task[name] = list(dict.fromkeys(problems))
    return problems_by_task
