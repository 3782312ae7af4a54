"""`Controller`: an immutable genome with its architecture and task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.boards import Board, Boards
from antlab.core.base.capabilities import HasExperts
from antlab.core.base.interface import Interface
from antlab.core.base.network import Network, compute_answers, record_activity
from antlab.core.base.task import Task
from antlab.core.base.units import Unit
from antlab.core.config.experiment import (
    build_architecture,
    build_checked_task,
    serialize_task_and_controller,
)
from antlab.core.config.merging import merge_layers
from antlab.core.config.raw_config import RawConfig
from antlab.core.config.reading import Layer, read_layer
from antlab.core.config.validation import SeedSettings, check_genome_compatibility
from antlab.core.errors import InputError, emit_warnings, format_suggestion
from antlab.core.evaluation.factory import create_evaluator
from antlab.core.evaluation.genome_operators import derive_seed_key, get_operators
from antlab.core.evaluation.score import Score
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints
from antlab.core.jit.random import Purpose
from antlab.core.jit.structs import BoundKernel
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.utils.arguments import check_count, convert_numpy_arguments

MAX_TEST_BOARDS = 10_000_000
BATCH_BYTES = 16 << 20
"""The maximum size of the boards, or of the genomes, that are evaluated in one batch."""


@dataclass(frozen=True, eq=False)
class Controller:
    """An immutable controller: a genome, the architecture that decodes it, and its task.

    `genome` has shape (genome_size,), uint8. It is copied and validated on construction.
    """

    task: Task[Any]
    architecture: Architecture[Any]
    genome: Bytes

    def __post_init__(self) -> None:
        object.__setattr__(self, "genome", np.array(self.genome))
        self.architecture.check(self.genome[None])

    @property
    def settings(self) -> RawConfig:
        """The resolved `task` and `controller` sections of its settings."""
        return serialize_task_and_controller(self.task, self.architecture)

    @property
    def interface(self) -> Interface:
        """The task's sensors and behaviours."""
        return self.task.interface

    def __reduce__(self) -> tuple[Any, ...]:
        return Controller, (self.task, self.architecture, self.genome)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Controller):
            return NotImplemented
        first, second = (
            (controller.settings, controller.task.code_digest, controller.interface.sensors)
            for controller in (self, other)
        )
        return np.array_equal(self.genome, other.genome) and first == second

    def __repr__(self) -> str:
        return f"<Controller: {self.architecture.kind} for {self.task.kind}>"

    def with_settings(self, settings: Mapping[str, Any]) -> Controller:
        """Return a controller with the same genome and changed task or controller settings.

        `settings` has keys such as "task.size". A setting that has no effect gives a warning.

        Raises:
            InputError: If a key is in another section, or would change the genome's layout.
        """
        overrides = read_layer(settings)
        if invalid_sections := set(overrides.config) - {"task", "controller"}:
            raise InputError(
                f"{min(invalid_sections)}: only task and controller settings apply to a controller."
            )
        config = merge_layers(Layer(self.settings), overrides)
        task = build_checked_task(config, self.task)
        architecture = build_architecture(config, task)
        check_genome_compatibility(self.architecture, architecture)
        inactive_reasons = dict.fromkeys(architecture.settings.sampling, "on an existing genome")
        inactive_reasons |= architecture.settings.find_inactive_keys()
        for name in overrides.config.get("controller", {}).keys() & inactive_reasons.keys():
            emit_warnings(f"controller.{name} has no effect {inactive_reasons[name]}.")
        return Controller(task, architecture, self.genome)

    @convert_numpy_arguments
    def test(
        self,
        boards: int | Sequence[Board] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Score:
        """Return the mean score on test boards, with its 95% confidence interval.

        Args:
            boards: The boards to run, or the number of test boards, by default
                `task.test_board_count`. The number is capped by `task.board_count`, so that no
                board is used twice.
            seed: Selects the set of test boards. Runs use 0.
            threads: The number of threads, by default one for each core.
        """
        task = self.task
        if boards is None or isinstance(boards, int):
            count = (
                task.test_board_count if boards is None else min(boards, task.board_count or boards)
            )
            scores = self.scores(count, Purpose.TEST, seed, threads)
            return Score.from_scores(scores, task.score_unit, is_exact=count == task.board_count)
        if not boards:
            raise InputError(f"boards must contain at least one board; got {boards!r}.")
        with ThreadPool(1) as thread_pool:
            scores = np.concatenate(
                [self._score_boards(task.pack_boards([board]), thread_pool) for board in boards]
            )
        return Score.from_scores(scores, task.score_unit)

    @convert_numpy_arguments
    def scores(
        self,
        count: int,
        purpose: Purpose = Purpose.INSPECTION,
        seed: int = 0,
        threads: int | None = None,
    ) -> Floats:
        """Return the scores on the first `count` boards, shape (count,).

        `purpose` and `seed` select the set of boards.
        """
        check_count("boards", count, MAX_TEST_BOARDS)
        SeedSettings.parse({"seed": seed})
        with ThreadPool(threads) as thread_pool:
            return self.compute_scores(thread_pool, count, purpose, seed)

    def compute_scores(
        self, thread_pool: ThreadPool, count: int, purpose: Purpose, seed: int = 0
    ) -> Floats:
        """Return the scores on the first `count` boards of a set, using `thread_pool`.

        The result has shape (count,). `purpose` and `seed` select the set, which is generated in
        batches of at most `BATCH_BYTES`. Unlike `scores`, this does not validate its arguments.
        """
        batch_size = max(BATCH_BYTES // self.task.board_layout.byte_count, 1)
        return np.concatenate(
            [
                self._score_boards(
                    self.task.make_boards(purpose, min(batch_size, count - start), seed, start),
                    thread_pool,
                )
                for start in range(0, count, batch_size)
            ]
        )

    def compute_answers(self, readings: Sequence[int] | Array) -> Ints:
        """Return the packed answer to each of the packed `readings`, shape (reading_count,).

        A recurrent network answers each reading with zeroed memory, as at the start of an episode.
        """
        reading_array = np.array(readings, np.int64).reshape(-1)
        self.interface.check_readings(reading_array)
        answers = np.zeros_like(reading_array)
        network = self.architecture.create_network()
        network.develop(self.genome, True)
        compute_answers(network, reading_array, answers)
        return answers

    def observe_readings(
        self, readings: Sequence[int] | Array, memory: Array | None = None
    ) -> tuple[Ints, Array]:
        """Return the answer to each of `readings`, and the network's activity during each.

        Args:
            readings: Packed readings, shape (reading_count,). A reading of -1 is skipped.
            memory: The network's memory before each reading, shape (reading_count, memory_size), or
                None for zeros. It is not modified.

        Returns:
            The answers, shape (reading_count,), and the activity, shape (reading_count,
            activity_size), int16.
        """
        reading_array = np.array(readings, np.int64).reshape(-1)
        self.interface.check_readings(reading_array[reading_array >= 0])
        memory_array = np.zeros((len(reading_array), self.architecture.memory_size), np.int16)
        if memory is not None:
            memory_array[:] = memory
        answers = np.zeros_like(reading_array)
        activity = np.zeros((len(reading_array), self.architecture.activity_size), np.int16)
        record_activity(*self._network_and_observer, reading_array, memory_array, answers, activity)
        return answers, activity

    @cached_property
    def units(self) -> list[Unit]:
        """The neurons and experts that the genome encodes."""
        return self.architecture.units(self.genome)

    @cached_property
    def expert_units(self) -> list[Unit]:
        """The units that are experts."""
        if not isinstance(self.architecture, HasExperts):
            return []
        return self.architecture.list_expert_units(self.genome)

    def get_unit(self, which: Unit | str | int) -> Unit:
        """Return the unit that `which` identifies: a name such as "motor 4,5,0", or a number.

        A `Unit` is looked up by its name. Raise `InputError` if there is no such unit.
        """
        identifier = which.name if isinstance(which, Unit) else which
        for unit in self.units:
            if identifier in (unit.name, unit.number):
                return unit
        if not self.units:
            raise InputError(f"A {self.architecture.kind} controller has no neurons.")
        hint = format_suggestion(str(identifier), [unit.name for unit in self.units], max_count=4)
        raise InputError(f"This controller has no living neuron {identifier}. {hint}")

    def gene(self, which: Unit | str | int) -> dict[str, Any]:
        """Return the parameters of the unit `which`, in the format of a controller file."""
        return self.architecture.gene(self.genome, self.get_unit(which))

    def silence(self, *which: Unit | str | int) -> Controller:
        """Return a copy in which the neurons or experts `which` are disabled."""
        return self._clamp_units(which, False)

    def force(self, *which: Unit | str | int) -> Controller:
        """Return a copy in which the neurons `which` always fire, or the expert always answers."""
        return self._clamp_units(which, True)

    def edit(self, which: Unit | str | int, **changes: Any) -> Controller:
        """Return a copy in which the unit `which` has the parameter values in `changes`.

        The parameter names are the keys that `gene` returns.
        """
        return replace(
            self, genome=self.architecture.edited(self.genome, self.get_unit(which), changes)
        )

    def mutated(self, seed: int, settings: Mapping[str, Any] | None = None) -> Controller:
        """Return a mutated copy, which is deterministic for `seed`.

        `settings` overrides the default rates, as in {"evolution.mutation": 0.02}.
        """
        genome = self.genome.copy()
        operators = get_operators(self.task, self.architecture, settings)
        operators.mutate(genome, derive_seed_key(seed, Purpose.USER_MUTATION))
        return self._with_unchecked_genome(genome)

    def crossed(self, other: Controller, seed: int) -> Controller:
        """Return a child by crossover with `other`, without mutation.

        The child is deterministic for `seed`, and has this controller's settings.
        """
        if not isinstance(other, Controller):
            raise InputError(f"other must be a Controller; got {type(other).__name__}.")
        if other.architecture is not self.architecture:
            check_genome_compatibility(self.architecture, other.architecture)
        genome = self.genome.copy()
        operators = get_operators(self.task, self.architecture, None)
        operators.cross(genome, other.genome, derive_seed_key(seed, Purpose.USER_CROSSOVER))
        return self._with_unchecked_genome(genome)

    def _with_unchecked_genome(self, genome: Bytes) -> Controller:
        """Return a controller with `genome`, which is neither copied nor validated.

        The genetic operators produce only valid genomes, and validation takes longer than scoring.
        """
        child = object.__new__(Controller)
        vars(child).update(task=self.task, architecture=self.architecture, genome=genome)
        return child

    def _clamp_units(self, units: Sequence[Unit | str | int], is_firing: bool) -> Controller:
        """Return a copy in which `units` always fire if `is_firing`, and otherwise never do."""
        genome = self.genome
        for unit in map(self.get_unit, units):
            genome = self.architecture.clamped(genome, unit, is_firing)
        return replace(self, genome=genome)

    def _score_boards(self, boards: Boards, thread_pool: ThreadPool) -> Floats:
        """Return the score on each of `boards`, shape (board_count,)."""
        return create_evaluator(self.task, self.architecture, boards, thread_pool).score_genome(
            self.genome
        )

    @cached_property
    def _network_and_observer(self) -> tuple[Network, BoundKernel]:
        """The network, developed without shortcuts, and the kernel that records its activity."""
        network = self.architecture.create_network()
        network.develop(self.genome, False)
        return network, self.architecture.bind_observer(network)
