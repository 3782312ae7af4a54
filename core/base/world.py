"""The state of one episode, the task kernels that update it, and sensor noise."""

from dataclasses import field

import numpy as np
from numba import types

from antlab.core.base.boards import NOTE_COUNT, Boards, NoteIndex
from antlab.core.base.interface import Interface
from antlab.core.base.memory import MemoryBits, add_memory_to_reading, allocate_memory_bits
from antlab.core.jit.arrays import Array, Bytes, Ints, copy_array, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.random import (
    Purpose,
    derive_key,
    draw_bernoulli,
    draw_integer,
    encode_probability,
    open_stream,
)
from antlab.core.jit.structs import BoundKernel, KernelSignature, Struct

NO_READING = -1
"""The reading of a robot that gets no turn in a timestep, such as one that slips."""
LOG_READING, LOG_ANSWER, LOG_EFFECTS = range(3)
"""The columns of `Environment.turn_log`."""
ENDED = 1 << 62
"""The flag in the result of `act` that ends the episode, if set in a timestep's last turn.

    bit   62      61 .. 30   29 .. 0
          ENDED   unused     bit i: `Task.effects[i]` occurred
"""

SENSE_SIGNATURE = KernelSignature(types.int64, types.int64)
"""`sense(state, robot_index)` returns the robot's reading, or `NO_READING`."""
ACT_SIGNATURE = KernelSignature(types.int64, types.int64, types.int64)
"""`act(state, robot_index, answer)` applies the answer, and returns its effects as a bit mask."""
SCORE_SIGNATURE = KernelSignature(types.float64)
"""`score(state)` returns the episode's score if it ended now."""


class World(Struct):
    """The mutable state of one episode."""

    grid: Bytes
    """The square codes, indexed [y, x], including the margin."""
    robots: Ints
    """A row for each robot, with the columns of `RobotColumn`."""
    notes: Ints
    """`NOTE_COUNT` integers; see `NoteIndex`."""
    clock: Ints
    """Shape (1,): the number of completed timesteps."""
    margin: int
    """The thickness of the wall around the grid, in squares."""

    @classmethod
    def allocate_for(cls, boards: Boards) -> World:
        """Return a zeroed world that can hold any one of `boards`."""
        grid = scratch(boards.grids.shape[1:], np.uint8)
        robots = scratch(boards.robots.shape[1:])
        return cls(
            grid=grid,
            robots=robots,
            notes=scratch(NOTE_COUNT),
            clock=scratch(1),
            margin=boards.margin,
        )


class TaskKernels(Struct):
    """A task's kernels, bound to one world."""

    sense: BoundKernel
    act: BoundKernel
    score: BoundKernel
    step_dependence: Ints = field(default_factory=lambda: scratch(0))
    """Shape (1,): a flag that the kernels set whenever they use the clock, as `get_noise_key` does.

    It is empty if the kernels do not track that, and then no cycle is skipped.
    """


class Environment(Struct):
    """A world with its task kernels, sensor noise, memory bits and turn order."""

    world: World
    kernels: TaskKernels
    sensor_noise: int
    """The probability that a sensor reports a random state, from `encode_probability`."""
    state_counts: Ints
    shifts: Ints
    widths: Ints
    """`state_counts`, `shifts` and `widths` have shape (sensor_count,), as in `Interface`."""
    next_robot: Ints
    """Shape (1,): the index of the robot that acts next."""
    ended: Ints
    """Shape (1,): 1 once the task has ended the episode."""
    memory: MemoryBits
    turn_log: Ints
    """Shape (robot_count, 3): each robot's last reading, answer and effects. Empty if disabled."""

    @classmethod
    def allocate(
        cls,
        world: World,
        kernels: TaskKernels,
        interface: Interface,
        *,
        sensor_noise: float,
        stores_memory_bits: bool,
        logs_turns: bool,
    ) -> Environment:
        """Return an environment for `world` and the `kernels` that are bound to it.

        Args:
            sensor_noise: The probability, from 0 to 1, that a sensor reports a random state.
            stores_memory_bits: Whether it stores any memory bits of `interface`, or `kernels` do.
            logs_turns: Whether it records each robot's last turn in `turn_log`.
        """
        robot_count = len(world.robots)
        has_memory = stores_memory_bits and interface.memory_bits > 0
        return cls(
            world=world,
            kernels=kernels,
            sensor_noise=encode_probability(sensor_noise),
            state_counts=interface.state_counts,
            shifts=interface.shifts,
            widths=interface.widths,
            next_robot=scratch(1),
            ended=scratch(1),
            memory=allocate_memory_bits(interface, robot_count * has_memory),
            turn_log=scratch((robot_count * logs_turns, 3)),
        )

    @property
    def mutable_arrays(self) -> tuple[Array, ...]:
        """The arrays that hold the episode's state, for saving and restoring it."""
        world = self.world
        other_arrays = self.next_robot, self.ended, self.memory.bits
        return world.grid, world.robots, world.notes, world.clock, *other_arrays


@inline
def derive_noise_key(seed: int, purpose: int, step: int, robot_index: int) -> int:
    """Return a random key that depends only on the board's `seed` and the other arguments.

    The last two are combined as:

        bits   63 .. 16   15 .. 0
               step       robot_index
    """
    return derive_key(derive_key(seed, purpose), (step << 16) + robot_index)


@inline
def get_noise_key(world: World, purpose: Purpose, robot_index: int) -> int:
    """Return the random key for one robot and `purpose` in the current timestep of `world`."""
    return derive_noise_key(
        world.notes[NoteIndex.SEED.value], purpose.value, world.clock[0], robot_index
    )


@kernel
def reset_environment(environment: Environment, boards: Boards, index: int) -> None:
    """Start an episode on board `index` of `boards`."""
    world = environment.world
    copy_array(boards.grids[index], world.grid)
    copy_array(boards.robots[index], world.robots)
    copy_array(boards.notes[index], world.notes)
    world.clock[0] = environment.next_robot[0] = environment.ended[0] = 0
    fill_array(environment.memory.bits, 0)


@kernel
def _apply_sensor_noise(environment: Environment, robot_index: int, reading: int) -> int:
    """Return `reading` with each sensor redrawn uniformly with probability `sensor_noise`."""
    stream = open_stream(get_noise_key(environment.world, Purpose.SENSOR_NOISE, robot_index))
    for sensor_index, shift in enumerate(environment.shifts):
        if draw_bernoulli(stream, environment.sensor_noise):
            reading &= ~(((1 << environment.widths[sensor_index]) - 1) << shift)
            reading |= draw_integer(stream, environment.state_counts[sensor_index]) << shift
    return reading


@inline
def apply_memory_and_noise(environment: Environment, robot_index: int, reading: int) -> int:
    """Return the task's `reading` as the controller receives it: with memory bits and noise."""
    reading = add_memory_to_reading(environment.memory, robot_index, reading)
    if environment.sensor_noise and reading != NO_READING:
        return _apply_sensor_noise(environment, robot_index, reading)
    return reading
