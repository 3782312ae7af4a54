"""Scoring a world in mid-episode, even if the user's `score` writes to it."""

from dataclasses import replace

from antlab.core.base.world import (
    SCORE_SIGNATURE,
    TaskKernels,
    World,
)
from antlab.core.jit.arrays import copy_array
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.structs import BoundKernel, Struct, call_kernel


class IsolatedScore(Struct):
    """A bound `score`, its world, and a buffer for a copy of that world."""

    score: BoundKernel
    world: World
    backup: World


@inline
def _copy_world(source: World, target: World) -> None:
    copy_array(source.grid, target.grid)
    copy_array(source.robots, target.robots)
    copy_array(source.notes, target.notes)
    copy_array(source.clock, target.clock)


@kernel
def _score_and_restore(state: IsolatedScore) -> float:
    """Return the result of `state.score`, and undo any changes that it made to the world."""
    _copy_world(state.world, state.backup)
    score: float = call_kernel(state.score)
    _copy_world(state.backup, state.world)
    return score


def isolate_score(kernels: TaskKernels, world: World, backup: World) -> TaskKernels:
    """Return `kernels` with a `score` that leaves `world` unchanged, using `backup`."""
    state = IsolatedScore(kernels.score, world, backup)
    return replace(kernels, score=SCORE_SIGNATURE.bind(_score_and_restore, state))
