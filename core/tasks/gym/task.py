"""The base class of tasks that are Gymnasium environments."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from operator import lshift, lt
from typing import Any, ClassVar, Self

from antlab.core.base.boards import Board, BoardLayout, Boards, NoteIndex, RobotColumn
from antlab.core.base.interface import MAX_READING_BITS, Interface, Sensor, count_reading_bits
from antlab.core.base.python_task import PythonTask
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.base.settings import TaskSettings
from antlab.core.base.task_display import HasImage
from antlab.core.base.world import TaskKernels, World
from antlab.core.errors import InputError, require_extra
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints
from antlab.core.jit.random import make_key
from antlab.core.tasks.custom.base import UserTaskBase
from antlab.core.tasks.gym import bins, minigrid, rules, sensors
from antlab.core.tasks.gym.actions import MASK_KEY, apply_action_mask, find_action_mask
from antlab.core.tasks.gym.driver import EnvDriver
from antlab.core.tasks.gym.environment_info import EnvironmentInfo, inspect_environment
from antlab.core.tasks.gym.episodes import EpisodeCache
from antlab.core.tasks.gym.goal import compute_return_range
from antlab.core.tasks.gym.limits import DEFAULT_STEPS, StepLimit, find_step_limit
from antlab.core.tasks.gym.novelty import add_novelty_bonus
from antlab.core.tasks.gym.renderer import EnvRenderer
from antlab.core.tasks.gym.settings import MAX_STEPS, GymSettings

MASK_EFFECT = "took the next allowed action, since that one was masked"


class GymTask(UserTaskBase, PythonTask[Any], HasImage):
    """The base class for a task that is a Gymnasium environment.

    A subclass defines `kind` and `make_env(self, render_mode)`. It may define `actions`,
    `observed`, and `sensors` together with `sense(self, observation)`. See `docs/gymnasium.md`.
    """

    Settings: ClassVar[type[TaskSettings]] = GymSettings
    required_attributes = (("kind",), ("make_env",))
    ends_early = True
    unit = "reward"
    actions: Sequence[str] = ()
    """Names for the environment's actions."""
    observed: Sequence[str] = ()
    """Names for the scalars of a flattened observation."""
    evolution_defaults = {"population": 60, "boards": 4, "generations": 300, "validate_every": 3}

    @classmethod
    def check_definition(cls) -> None:
        """Raise `InputError` if the subclass is invalid.

        Beyond the base checks, `Settings` must extend `GymSettings`, and `sensors` and `sense` must
        be defined together.
        """
        super().check_definition()
        if not issubclass(cls.Settings, GymSettings):
            raise InputError(
                "Settings must be a subclass of antlab.GymSettings; "
                f"got a subclass of {cls.Settings.__bases__[0].__name__}."
            )
        if hasattr(cls, "sensors") != hasattr(cls, "sense"):
            defined_name = "sense" if hasattr(cls, "sense") else "sensors"
            raise InputError(
                f"{cls.__name__} must define both sensors and sense, or neither; "
                f"got only {defined_name}."
            )

    def __init__(self, settings: Any) -> None:
        """Inspect the environment, and resolve automatic `steps` and `returns` in `settings`."""
        require_extra("gymnasium", "gym", "A Gymnasium task")
        # Inspect under the default settings, so that changing them cannot move automatic cuts.
        names = GymSettings.model_fields.keys() - {"action_mask", "cuts"}
        defaults = {name: getattr(self.Settings(), name) for name in names}
        defaults["steps"] = defaults["steps"] or DEFAULT_STEPS
        super().__init__(settings.model_copy(update=defaults))
        self._requested_settings = settings
        self._env_info = env_info = self._compute_cached("", self._inspect_environment)
        steps = settings.steps or env_info.default_steps
        if steps > MAX_STEPS:
            raise InputError(
                f"{self.name}: its episodes have up to {steps:,} steps, and the limit is "
                f"{MAX_STEPS:,}. Set task.steps to shorten them.",
                ("task.steps",),
            )
        threshold = None
        if env_info.threshold and steps == (env_info.threshold.steps or env_info.default_steps):
            threshold = env_info.threshold.value
        returns = settings.returns
        if returns == (0, 0):
            random_returns = [float(rewards[:steps].sum()) for rewards in env_info.probe.rewards]
            returns = compute_return_range(random_returns, threshold)
        self._has_goal = settings.returns != (0, 0) or returns[1] == threshold
        self.settings = settings.model_copy(update={"steps": steps, "returns": returns})
        self.held_out = settings.held_out
        self.evolution_defaults = {"stop_at": 1, **self.evolution_defaults}
        self.effects = (MASK_EFFECT,) if env_info.probe.has_mask else ()

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_cuts": self._cuts}

    @property
    def requested_settings(self) -> Any:
        """The settings as given: automatic `steps` and `returns` are still 0 and (0, 0)."""
        return self._requested_settings

    @property
    def package_versions(self) -> dict[str, str]:
        """The versions of the distributions that define the environment and its wrappers."""
        return self._env_info.versions

    def check_settings(self, previous: TaskSettings | None = None) -> None:
        """Raise `InputError` if a new `task.steps` exceeds a fixed limit of the environment."""
        steps = self.requested_settings.steps
        if not steps or (previous and previous.steps == steps):
            return
        limit = self._compute_cached("make_env", self._find_step_limit)
        if limit and limit.is_fixed and steps > limit.steps:
            raise InputError(
                f"task.steps = {steps:,}: {self.name} itself ends every episode after "
                f"{limit.steps:,} steps. Give at most that, or raise its limit in a task file.",
                ("task.steps",),
            )

    def adopt_sensors(self, stored: Sequence[Sensor], settings: Mapping[str, Any]) -> None:
        """Replace automatic cuts with those of the `stored` sensors, unless `bins` has changed."""
        bin_count = self.settings.bins
        if self.settings.cuts == "auto" and settings.get("bins", bin_count) == bin_count:
            self._cuts = bins.restore_cuts(self._cuts, [sensor.states for sensor in stored])

    def find_truncated(self, notes: Ints) -> Array:
        """Return whether an automatic `steps` truncated each episode, shape (episode_count,).

        `notes` holds the episodes' final notes, shape (episode_count, note_count).
        """
        return (notes[:, rules.TRUNCATED_NOTE] != 0) & (not self.requested_settings.steps)

    def with_max_steps(self) -> Self:
        """Return a copy whose episodes may last `MAX_STEPS`, with the same sensors and scores."""
        task = object.__new__(type(self))
        vars(task).update(
            vars(self), settings=self.settings.model_copy(update={"steps": MAX_STEPS})
        )
        return task

    @cached_property
    def interface(self) -> Interface:
        """The mapped sensors, and the environment's actions as mutually exclusive behaviours."""
        env_info = self._env_info
        action_names = tuple(self.actions or env_info.action_names)
        with self._guard_user_code(""):
            if len(action_names) != len(env_info.actions):
                raise InputError(
                    f"actions must have {len(env_info.actions)} names, one for each action; "
                    f"got {len(action_names)}."
                )
            mapped_sensors = self._sensor_mapping.sensors
            bit_count = count_reading_bits(mapped_sensors)
            if env_info.elements and bit_count > MAX_READING_BITS:
                raise InputError(
                    f"the sensors must fit in {MAX_READING_BITS} bits; the "
                    f"{len(env_info.elements)} observed values need {bit_count}. Use fewer "
                    f"task.bins, or ignore some in task.cuts. {sensors.CUSTOM_SENSORS_HINT}",
                    ("task.bins",),
                )
            interface = Interface(mapped_sensors, action_names, action_count=len(action_names))
            return interface.with_memory(self.settings.memory_bits)

    @cached_property
    def score_unit(self) -> ScoreUnit:
        """The unit of episode returns, in which the setting `returns` spans the scores 0 to 1."""
        low, high = self.settings.returns
        return ScoreUnit(self.unit, low, high, has_goal=self._has_goal, is_bounded=False)

    @property
    def board_layout(self) -> BoardLayout:
        """The smallest layout, of side 2 or more, whose `grid` can log each timestep's action."""
        return BoardLayout(size=max(math.isqrt(self.settings.steps - 1) + 1, 2))

    def find_inactive_settings(self) -> dict[str, str]:
        """Return the settings that have no effect, each with the reason.

        They include `bins` and `cuts` if no element is binned, and `action_mask` if no mask was
        seen.
        """
        reasons = super().find_inactive_settings()
        if all(element.is_discrete for element in self._env_info.elements):
            reasons |= dict.fromkeys(("bins", "cuts"), "while no real number is sensed")
        if self.settings.action_mask and not self._env_info.probe.has_mask:
            reasons["action_mask"] = "while the environment gives no mask"
        return reasons

    def generate_boards(self, boards: Boards, key: int, indices: Ints) -> None:
        """Give each of `boards` a 31-bit seed for `reset`, which is all that a board holds."""
        boards.notes[:, NoteIndex.SEED] = [
            make_key(key, index) >> 32 & 0x7FFFFFFF for index in indices
        ]

    def check_board(self, board: Board) -> None:
        """Raise `InputError` unless `board` has `board_layout` and an empty action log."""
        super().check_board(board)
        size = self.board_layout.size
        if (board.grid.shape, board.robots.shape) != ((size, size), (1, len(RobotColumn))):
            raise InputError(
                f"A board of {self.name} must have a grid of shape {(size, size)} and 1 robot; "
                f"got {board.grid.shape} and {len(board.robots)}."
            )
        if board.grid.any():
            raise InputError(
                f"The grid of a board of {self.name} must be all 0; got {board.grid.max()}."
            )

    def bind_kernels(self, world: World) -> TaskKernels:
        """Return the Gymnasium kernels, bound to `world` and to a new episode cache."""
        episode_cache = EpisodeCache(
            self._create_driver, len(self._env_info.actions), self.observation_encoder
        )
        return rules.bind_kernels(self, world, episode_cache, self._wrap_error)

    @cached_property
    def observation_encoder(self) -> Callable[[Any], int]:
        """The function that converts an observation to a reading without memory bits."""
        interface = self.interface.without_memory()
        sense, shifts, state_counts = (
            self._sensor_mapping.sense,
            interface.shifts.tolist(),
            interface.state_counts.tolist(),
        )

        def sense_and_validate(observation: Any) -> list[int]:
            values = list(sense(observation))
            if (states := list(map(int, values))) != values:
                raise InputError(f"sense must return integer states; got {values}.")
            is_in_range = len(states) == len(state_counts) and all(
                map(lt, states, state_counts, strict=True)
            )
            if not is_in_range or min(states) < 0:
                raise InputError(
                    "sense must return one state for each sensor, from 0 and below the state "
                    f"counts {state_counts}; got {states}."
                )
            return states

        get_states = sense_and_validate if hasattr(self, "sense") else sense
        return lambda observation: sum(map(lshift, get_states(observation), shifts, strict=False))

    def break_score_ties(self, scores: Floats, notes: Ints) -> Floats:
        """Return `scores`, plus the tie-breaking novelty bonus if the setting `explore` is on."""
        return add_novelty_bonus(scores, notes) if self.settings.explore else scores

    def get_action(self, answer: int, observation: Any, info: Mapping[str, Any] | None) -> Any:
        """Return the action to pass to `step` for `answer`, under any mask in the arguments."""
        env_info = self._env_info
        index = self.interface.unpack_answer(answer)[0]
        mask = find_action_mask(observation, info) if self.settings.action_mask else None
        if mask is not None:
            index = apply_action_mask(env_info.action_space, env_info.actions, index, mask)
        elif env_info.probe.has_mask and info is None:
            raise InputError(
                f"{self.name} masks actions in info[{MASK_KEY!r}], and the controller was scored "
                "with that mask. Call policy(observation, info)."
            )
        return deepcopy(env_info.actions[index])

    def render_image(self, grid: Bytes, notes: Ints) -> Bytes:
        """Return the environment's frame, shape (height, width, 3), uint8.

        It shows the state after the actions in `grid`, from the seed in `notes`.
        """
        try:
            return self._renderer.render_frame(
                abs(int(notes[NoteIndex.SEED])), rules.decode_actions(grid)
            )
        except Exception as error:
            raise InputError(f"{self.name} cannot be drawn: {error}") from error

    def classify_outcome(self, final_board: Board, score: float, is_moving: bool) -> str:
        """Return "played" if the task has no goal, else "solved" or "under" and the goal."""
        if not self._has_goal:
            return "played"
        return "solved" if score >= 1 else f"under {self.score_unit.format_number(1)}"

    @cached_property
    def _renderer(self) -> EnvRenderer:
        """The renderer, which has separate instances of the environment in RGB mode."""
        return EnvRenderer(partial(self._create_driver, "rgb_array"))

    @cached_property
    def _sensor_mapping(self) -> sensors.SensorMapping:
        """The user's `sensors` and `sense`, else MiniGrid's, else those derived from the space."""
        task: Any = self
        env_info = self._env_info
        if hasattr(task, "sense"):
            user_sensors = (Sensor(name, tuple(states)) for name, states in task.sensors.items())
            return sensors.SensorMapping(tuple(user_sensors), task.sense)
        if not (elements := env_info.elements):
            return minigrid.SENSOR_MAPPING
        if self.observed:
            if len(self.observed) != len(elements):
                raise InputError(
                    f"observed must have {len(elements)} names, one for each observed value; "
                    f"got {len(self.observed)}."
                )
            elements = [
                element._replace(name=label)
                for element, label in zip(elements, self.observed, strict=True)
            ]
        return sensors.create_sensor_mapping(env_info.observation_space, elements, self._cuts)

    @cached_property
    def _cuts(self) -> Sequence[Sequence[float]]:
        """The bin boundaries of each binned element: `task.cuts`, or fitted to random episodes."""
        if self.settings.cuts != "auto":
            return self.settings.cuts
        columns = zip(self._env_info.elements, self._env_info.probe.observations.T, strict=False)
        return [
            bins.fit_cuts(samples, element.low, element.high, self.settings.bins)
            for element, samples in columns
            if not element.is_discrete
        ]

    @property
    def _cache_key(self) -> object:
        """The base class's cache key, plus whether `task.steps` is set explicitly."""
        return super()._cache_key, bool(self.requested_settings.steps)

    def _create_driver(self, render_mode: str | None = None) -> EnvDriver:
        """Return a driver for a new instance of the environment with `render_mode`."""
        with self._use_task_modules():
            env = self.make_env(render_mode)  # type: ignore[attr-defined]
        return EnvDriver(env, self.settings.action_mask)

    def _find_step_limit(self) -> StepLimit | None:
        """Return the step limit of a new instance of the environment, or None if it has none."""
        with self._create_driver() as driver:
            return find_step_limit(driver)

    def _inspect_environment(self) -> EnvironmentInfo:
        """Return `inspect_environment` for this task's environment and settings."""
        return inspect_environment(
            self._create_driver,
            sense=getattr(self, "sense", None),
            has_steps=bool(self.requested_settings.steps),
            has_cuts=self.settings.cuts != "auto",
            should_hash_source=not self.user_code,
        )
