"""What a user's compiled rules can read: the world, the settings and random numbers."""

from functools import cache
from typing import Any, get_args

import numpy as np

from antlab.core.base.task import Task
from antlab.core.base.world import (
    World,
    get_noise_key,
)
from antlab.core.jit.arrays import Ints, scratch
from antlab.core.jit.compile import inline
from antlab.core.jit.random import DRAW_RANGE, Purpose, derive_key, draw_uint32, open_stream
from antlab.core.jit.structs import ReadOnlyArray, Struct


@inline
def chance(world: World, robot: int, which: int) -> float:
    """Return a uniform random number in [0, 1), for use in a task's rules.

    It depends only on the board's seed, the timestep, the index `robot` and `which`. Pass a
    different `which` for each independent number that a robot needs in one timestep.
    """
    key = derive_key(get_noise_key(world, Purpose.USER_TASK, robot), which)
    return draw_uint32(open_stream(key)) / DRAW_RANGE


class TrackedWorld(World):
    """A world that records each use of its clock, so that cycle skipping is exact."""

    clock_accessed: Ints
    """Shape (1,). Set to 1 whenever compiled code accesses `clock`."""


class CustomState(Struct):
    """The first argument of a custom task's kernels, from which the user's rules get theirs."""

    world: TrackedWorld
    next_world: TrackedWorld
    """For `ended`: the same arrays, but a clock that already counts the current timestep."""
    clock: Ints
    next_clock: Ints
    """The clocks of `world` and `next_world`, for accesses that must not be recorded."""
    settings: Any
    min_score: float
    max_score: float
    """The range of the user's `score`, in the task's unit."""


@cache
def _get_settings_struct_class(names: tuple[str, ...]) -> Any:
    """Return a cached `Struct` subclass whose fields are `names`."""
    return type("Settings", (Struct,), {"__annotations__": dict.fromkeys(names, Any)})


def create_settings_struct(settings: Any) -> Any:
    """Return `settings` as a `Struct` that compiled rules can read.

    Numbers are unchanged, and lists become read-only arrays. A string becomes its index among the
    setting's choices, or 0 if it is free text.
    """
    values = []
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, str):
            choices = get_args(field.annotation)
            value = choices.index(value) if value in choices else 0
        elif isinstance(value, tuple | list):
            value = np.array(value).view(ReadOnlyArray)
        elif field.annotation is float:
            value = float(value)
        values.append(value)
    return _get_settings_struct_class(tuple(type(settings).model_fields))(*values)


def create_state(task: Task[Any], world: World, clock_accessed: Ints) -> CustomState:
    """Return the kernels' state for `world`, which flags clock accesses in `clock_accessed`."""
    arrays = world.grid, world.robots, world.notes
    next_clock = scratch(1)
    return CustomState(
        world=TrackedWorld(*arrays, world.clock, world.margin, clock_accessed),
        next_world=TrackedWorld(*arrays, next_clock, world.margin, clock_accessed),
        clock=world.clock,
        next_clock=next_clock,
        settings=create_settings_struct(task.settings),
        min_score=task.score_unit.low,
        max_score=task.score_unit.high,
    )
