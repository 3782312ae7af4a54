"""Compiling a user's `sense`, `act`, `score` and `ended` to the kernels that a task provides."""

from functools import cache
from typing import Any, NamedTuple

from numba import types

from antlab.core.base.rollout import (
    ADVANCE_SIGNATURE,
    Rollout,
    compute_cached_answer,
    count_turns_until,
    run_turns,
)
from antlab.core.base.task import Task
from antlab.core.base.world import (
    ACT_SIGNATURE,
    ENDED,
    SCORE_SIGNATURE,
    SENSE_SIGNATURE,
    TaskKernels,
    World,
)
from antlab.core.jit.arrays import scratch
from antlab.core.jit.compile import compile_user_kernel, to_int64
from antlab.core.jit.intrinsics import find_lowest_bit, llvm_intrinsic
from antlab.core.jit.numba_internals import emit_cast, emit_int_or_zero
from antlab.core.jit.structs import BoundKernel, Struct
from antlab.core.plugins.cache_key import compute_cache_digest
from antlab.core.tasks.custom.compile_errors import explain_compile_errors
from antlab.core.tasks.custom.lossless import raise_rule_error
from antlab.core.tasks.custom.rule_checks import enable_rule_checks
from antlab.core.tasks.custom.rule_state import CustomState, create_state

SENSOR_COUNT_MESSAGE = "sense must return one state for each of the {1} sensors; got {0}."
STATE_RANGE_MESSAGE = (
    "sense gives a reading out of range: {} for sensor number {}, whose states run from 0 to {}."
)
FRACTIONAL_STATE_MESSAGE = (
    "sense gives {:g} for sensor number {}, but a state must be an integer from 0 to {}. "
    "Convert it with int() or round()."
)
SCORE_RANGE_MESSAGE = "score gives {}, but a score must lie from {:g} to {:g}."
RULE_NAMES = ("sense", "act", "score", "ended")


class CustomRollout(Struct):
    """A rollout, with the state for the user's rules that are inlined into its loop."""

    rollout: Rollout
    custom: CustomState


@llvm_intrinsic
def _unify_tuple(typing_context: Any, states: Any) -> Any:
    """In a kernel, cast the tuple `states` to all int64 or all float64, so that it is iterable."""
    is_numeric_tuple = isinstance(states, types.BaseTuple) and all(
        isinstance(item_type, types.Number | types.Boolean | types.IntEnumMember)
        for item_type in states
    )
    has_float = is_numeric_tuple and any(isinstance(item_type, types.Float) for item_type in states)
    element_type = types.float64 if has_float else types.int64
    result_type = types.UniTuple(element_type, len(states)) if is_numeric_tuple else states

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_cast(context, builder, values[0], states, result_type)

    return result_type(states), emit


@llvm_intrinsic
def _cast_effects(typing_context: Any, effects: Any) -> Any:
    """In a kernel, return `effects`, the result of the user's `act`, as int64. None becomes 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_int_or_zero(context, builder, values[0], effects)

    return types.int64(effects), emit


def _default_ended(world: World, settings: Any) -> bool:
    """Return False: the `ended` rule of a task that defines none."""
    return False


def _get_user_rules(task_class: Any) -> dict[str, Any]:
    """Return each of `RULE_NAMES` of `task_class` as an uncompiled function, by name."""
    rules = {name: getattr(task_class, name, _default_ended) for name in RULE_NAMES}
    return {name: getattr(rule, "py_func", rule) for name, rule in rules.items()}


class KernelCacheKey(NamedTuple):
    """Everything that determines a custom task's compiled kernels."""

    task_class: Any
    digest: str
    """The code digest. In a notebook, it changes when a global that the class uses is rebound."""
    sizes: tuple[int, ...]
    shifts: tuple[int, ...]
    """Each sensor's state count and bit offset. As compile-time constants they save work."""

    @classmethod
    def from_task(cls, task: Task[Any]) -> KernelCacheKey:
        """Return the key for `task` under its current settings."""
        interface = task.interface.without_memory()
        return cls(
            type(task),
            task.code_digest,
            (*interface.state_counts.tolist(),),
            (*interface.shifts.tolist(),),
        )


@cache
def _get_disk_cache_digest(key: KernelCacheKey) -> str | None:
    """Return the digest under which the kernels for `key` are cached on disk, or None if unsafe.

    It is computed once, when the kernels are first created.
    """
    task_class = key.task_class
    flags = task_class.has_actions(), len(task_class.effects)
    return compute_cache_digest(*key[1:], flags, *_get_user_rules(task_class).values())


@cache
def _create_kernels(key: KernelCacheKey) -> dict[str, Any]:
    """Return the kernels "sense", "act" and "score", which call and validate the user's rules."""
    task_class, _, sizes, shifts = key
    # Always check bounds, so that an indexing bug in a user's rules cannot corrupt a run.
    options = {"boundscheck": True, "forceinline": True}
    user_sense, user_act, user_score, user_ended = (
        compile_user_kernel(rule, None, callable_from_python=False, **options)
        for rule in _get_user_rules(task_class).values()
    )
    has_end_rule = hasattr(task_class, "ended")
    has_actions, effect_mask = task_class.has_actions(), (1 << len(task_class.effects)) - 1

    def sense(custom: CustomState, robot: int) -> int:
        """Return the states from the user's `sense`, validated and packed into a reading."""
        states = _unify_tuple(user_sense(custom.world, custom.settings, robot))
        reading = 0
        if len(states) != len(sizes):
            raise_rule_error(SENSOR_COUNT_MESSAGE, len(states), len(sizes), 0)
        for sensor, value in enumerate(states):
            state = to_int64(value)
            if state != value:
                raise_rule_error(FRACTIONAL_STATE_MESSAGE, value, sensor + 1, sizes[sensor] - 1)
            if not 0 <= state < sizes[sensor]:
                raise_rule_error(STATE_RANGE_MESSAGE, state, sensor + 1, sizes[sensor] - 1)
            reading |= state << shifts[sensor]
        return reading

    def act(custom: CustomState, robot: int, answer: int) -> int:
        """Call the user's `act`, and `ended` after the last robot. Return the effect bits."""
        world = custom.world
        action_or_answer = find_lowest_bit(answer) if has_actions else answer
        effects = (
            _cast_effects(user_act(world, custom.settings, robot, action_or_answer)) & effect_mask
        )
        if has_end_rule and robot == len(world.robots) - 1:
            custom.next_clock[0] = custom.clock[0] + 1
            effects |= ENDED if user_ended(custom.next_world, custom.settings) else 0
        return effects

    def score(custom: CustomState) -> float:
        """Return the user's `score`, validated and scaled from its range to 0 to 1."""
        value = float(user_score(custom.world, custom.settings))
        if not custom.min_score <= value <= custom.max_score:
            raise_rule_error(SCORE_RANGE_MESSAGE, value, custom.min_score, custom.max_score)
        return (value - custom.min_score) / (custom.max_score - custom.min_score)

    cache_digest = _get_disk_cache_digest(key)
    return {
        function.__name__: compile_user_kernel(function, cache_digest, **options)
        for function in (sense, act, score)
    }


@cache
def _create_advance_kernel(key: KernelCacheKey) -> Any:
    """Return the kernel for the timestep loop, with the rules for `key` inlined."""
    sense, act, _ = _create_kernels(key).values()

    def advance(state: CustomRollout, end_step: int) -> None:
        """Run the current episode until `end_step` timesteps are done."""
        environment = state.rollout.environment
        turn_count = count_turns_until(environment, end_step)
        run_turns(
            environment, turn_count, sense, act, state.custom, compute_cached_answer, state.rollout
        )

    return compile_user_kernel(advance, _get_disk_cache_digest(key))


def bind_kernels(task: Task[Any], world: World) -> TaskKernels:
    """Compile the rules of `task`, and return them bound to `world`.

    Raises:
        InputError: A rule cannot be compiled. The message names it, and the line if that is known.
    """
    state = create_state(task, world, scratch(1))
    rules = _get_user_rules(type(task))
    kernels = _create_kernels(KernelCacheKey.from_task(task))
    bound_kernels = []
    for signature, (name, function) in zip(
        (SENSE_SIGNATURE, ACT_SIGNATURE, SCORE_SIGNATURE), kernels.items(), strict=True
    ):
        with explain_compile_errors(task.kind, name, rules), enable_rule_checks():
            bound_kernels.append(signature.bind(function, state))
    sense, act, score = bound_kernels
    return TaskKernels(sense, act, score, step_dependence=state.world.clock_accessed)


def bind_advance_kernel(task: Task[Any], rollout: Rollout) -> BoundKernel:
    """Return the timestep loop bound to `rollout`, with the rules of `task` inlined.

    That saves two indirect calls per turn.
    """
    environment = rollout.environment
    custom = create_state(task, environment.world, environment.kernels.step_dependence)
    with enable_rule_checks():
        return ADVANCE_SIGNATURE.bind(
            _create_advance_kernel(KernelCacheKey.from_task(task)), CustomRollout(rollout, custom)
        )
