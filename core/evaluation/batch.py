"""`antlab.evaluate`: scoring many controllers in one call, for users' search algorithms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal, overload

import numpy as np

from antlab.core.base.boards import Boards
from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.config.validation import MAX_EPISODES, SeedSettings
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import BATCH_BYTES, Controller
from antlab.core.evaluation.factory import create_evaluator
from antlab.core.jit.arrays import Bytes, Floats, Ints, scratch
from antlab.core.jit.random import Purpose, make_key
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.cache import LruCache


class FinalStates:
    """The final state of each episode, indexed by controller and then by board."""

    def __init__(self, task: Task[Any], states: Boards, board_count: int) -> None:
        is_filtered = isinstance(task, GridTask) and task.keeps_to_palette
        grids = states.inner_grids if is_filtered else task.to_display_grids(states.grids)
        self.grids: Bytes = grids.reshape(-1, board_count, *grids.shape[1:])
        """The grids as palette codes, shape (controller_count, board_count, height, width)."""
        self.robots: Ints = states.robots.reshape(-1, board_count, *states.robots.shape[1:])
        """The robots, shape (controller_count, board_count, robot_count, 6).

        The columns are x, y, heading, holding, memory and disabled.
        """
        self.notes: Ints = states.notes.reshape(-1, board_count, states.notes.shape[1])
        """The notes, shape (controller_count, board_count, note_count)."""


class _Scorer:
    """An evaluator with its boards. It is cached, since creating it is slower than a batch."""

    def __init__(
        self,
        prototype: Controller,
        board_count: int,
        records_final_states: bool,
        thread_pool: ThreadPool,
    ) -> None:
        self._task = prototype.task
        self._boards = prototype.task.board_layout.allocate_boards(board_count)
        genome_size = prototype.architecture.genome_size
        self._genome_buffer = scratch((max(BATCH_BYTES // genome_size, 1), genome_size), np.uint8)
        """A reused batch of genomes. Allocating one for each batch would add 10% to the time."""
        self._board_key: int | None = None
        """The random key from which the current boards were generated."""
        self._evaluator = create_evaluator(
            prototype.task,
            prototype.architecture,
            self._boards,
            thread_pool,
            records_final_states=records_final_states,
        )

    def score_genomes(
        self,
        genomes: Sequence[Bytes],
        board_key: int,
        final_states: Boards | None,
        thread_pool: ThreadPool,
    ) -> Floats:
        """Return the scores of `genomes` on the boards of the random key `board_key`.

        The result has shape (genome_count, board_count). If `final_states` is given, it receives
        the final state of each episode, ordered by genome and then by board.
        """
        board_count = len(self._boards)
        if board_key != self._board_key:
            self._task.generate_boards(self._boards, board_key, np.arange(board_count))
            self._boards.version[0] += 1
            self._board_key = board_key
        self._evaluator.thread_pool = thread_pool
        batch_size = len(self._genome_buffer)
        scores = []
        for start in range(0, len(genomes), batch_size):
            batch_genomes = genomes[start : start + batch_size]
            batch = self._genome_buffer[: len(batch_genomes)]
            np.concatenate(batch_genomes, out=batch.reshape(-1))
            batch_states = (
                final_states.get_slice(start * board_count, (start + batch_size) * board_count)
                if final_states
                else None
            )
            scores.append(self._evaluator.score_uncached(batch, batch_states))
        return np.concatenate(scores)


_scorer_cache: LruCache[tuple[object, ...], _Scorer] = LruCache(1)
"""The last call's scorer. A call pops it, so that it is neither shared nor kept after an error."""


def _score_group(
    group: Sequence[Controller],
    board_count: int,
    board_key: int,
    final_states: Boards | None,
    thread_pool: ThreadPool,
) -> Floats:
    """Return the scores of controllers that differ only in their genomes.

    The result has shape (len(group), board_count). The last call's scorer is reused if it matches.
    """
    cache_key = (
        *_make_group_key(group[0]),
        board_count,
        bool(final_states),
        thread_pool.thread_count,
    )
    scorer = _scorer_cache.pop(cache_key) or _Scorer(
        group[0], board_count, bool(final_states), thread_pool
    )
    scores = scorer.score_genomes(
        [controller.genome for controller in group], board_key, final_states, thread_pool
    )
    _scorer_cache.put(cache_key, scorer)
    return scores


def _make_group_key(controller: Controller) -> tuple[object, ...]:
    """Return a key that is equal for controllers that differ only in their genomes."""
    task, architecture = controller.task, controller.architecture
    # A Gymnasium environment has no code digest.
    code_identity = id(task) if task.is_python else task.code_digest
    return type(task), code_identity, type(architecture), repr(controller.settings)


def _group_controllers(controllers: Sequence[Controller]) -> list[list[int]]:
    """Return the indices of `controllers`, in groups that can share one evaluator."""
    by_objects = defaultdict(list)
    for index, controller in enumerate(controllers):
        if not isinstance(controller, Controller):
            raise InputError(
                f"controllers[{index}] must be a Controller; got {type(controller).__name__}."
            )
        by_objects[id(controller.task), id(controller.architecture)].append(index)
    if len(by_objects) == 1:
        return list(by_objects.values())
    by_settings: dict[object, list[int]] = defaultdict(list)
    for indices in by_objects.values():
        by_settings[_make_group_key(controllers[indices[0]])] += indices
    return [sorted(indices) for indices in by_settings.values()]


def _allocate_final_states(tasks: Sequence[Task[Any]], episode_count: int) -> Boards:
    """Return blank boards for `episode_count` final states. `tasks` must share a layout."""
    if len({(type(task), task.board_layout) for task in tasks}) > 1:
        descriptions = dict.fromkeys(
            f"{task.kind} (size {task.board_layout.size}, robots {task.robots})" for task in tasks
        )
        raise InputError(
            "With ends=True, all controllers must have the same task, size and robot count; got "
            f"{' and '.join(descriptions)}."
        )
    return tasks[0].board_layout.allocate_boards(episode_count)


@overload
def evaluate(
    controllers: Iterable[Controller],
    boards: int,
    seed: int | None = None,
    ends: Literal[False] = False,
    threads: int | None = None,
) -> Floats: ...


@overload
def evaluate(
    controllers: Iterable[Controller],
    boards: int,
    seed: int | None = None,
    *,
    ends: Literal[True],
    threads: int | None = None,
) -> tuple[Floats, FinalStates]: ...


@convert_numpy_arguments
def evaluate(
    controllers: Iterable[Controller],
    boards: int,
    seed: int | None = None,
    ends: bool = False,
    threads: int | None = None,
) -> Floats | tuple[Floats, FinalStates]:
    """Return the scores of `controllers`, shape (controller_count, boards).

    Args:
        controllers: At least one controller. They may differ in task and settings.
        boards: The number of boards.
        seed: Selects a set of training boards. None selects the first inspection boards.
        ends: Whether to return a pair of the scores and each episode's final state.
        threads: The number of threads, by default one for each core.
    """
    if isinstance(controllers, Controller):
        raise InputError("controllers must be a list of controllers; got a single Controller.")
    if not (controller_list := list(controllers)):
        raise InputError("controllers must contain at least one controller; got none.")
    max_board_count = MAX_EPISODES // len(controller_list)
    if not isinstance(boards, int) or not 1 <= boards <= max_board_count:
        raise InputError(
            f"boards must be an integer from 1 to {max_board_count:,}, for at most "
            f"{MAX_EPISODES:,} episodes in all; got {boards!r}."
        )
    if seed is None:
        board_key = make_key(0, Purpose.INSPECTION)
    else:
        board_key = make_key(SeedSettings.parse({"seed": seed}).seed, Purpose.TRAINING)
    groups = _group_controllers(controller_list)
    tasks = [controller_list[indices[0]].task for indices in groups]
    states = _allocate_final_states(tasks, len(controller_list) * boards) if ends else None
    scores = np.empty((len(controller_list), boards))
    with ThreadPool(threads) as thread_pool:
        for indices in groups:
            group_states = (
                states.allocate_like(len(indices) * boards)
                if states and len(groups) > 1
                else states
            )
            group = [controller_list[index] for index in indices]
            scores[indices] = _score_group(group, boards, board_key, group_states, thread_pool)
            if states and group_states and group_states is not states:
                states.assign_boards(
                    (np.array(indices)[:, None] * boards + np.arange(boards)).ravel(), group_states
                )
    return (scores, FinalStates(tasks[0], states, boards)) if states else scores
