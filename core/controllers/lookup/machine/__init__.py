"""A lookup table as a state machine: each state and reading gives an output and a next state.

The state is the value of the task's memory bits. A genome has shape (row_count, state_count,
entry_size), with one row for each reading of the other sensors that the task can produce. An entry
is:

    byte  0            1 to entry_size − 1
          next state | output: an action's index, or a bit per behaviour, little-endian

`breeding` varies the entries, `network` looks up answers, and `rendering` draws the machine.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from antlab.core.base.architecture import Kernels, RobotCode
from antlab.core.base.interface import MAX_LISTED_READINGS, Interface
from antlab.core.base.network import Buffers
from antlab.core.base.settings import EvolutionSettings, ValidatedModel, check_length
from antlab.core.base.units import Change, NetworkSnapshot
from antlab.core.controllers.lookup.entry_index import (
    ACTIVITY_SIZE,
    decode_entry_index,
    write_entry_index,
)
from antlab.core.controllers.lookup.machine import breeding, network, rendering
from antlab.core.controllers.lookup.settings import LookupSettings
from antlab.core.drawing.sketch import LegendEntry, Sketch
from antlab.core.drawing.theme import Theme
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Ints
from antlab.core.jit.structs import Struct
from antlab.core.searches.genetic import BitGeneticAlgorithm
from antlab.core.searches.variation import Breedable, MutationSettings, Operators
from antlab.core.utils.formatting import format_brief, join_words

MAX_ENTRIES = 1 << 19
DEFAULT_MUTATION_COUNT = 6
"""The expected number of mutations per child, from which the default rate is derived."""
ABOUT = (
    "It is always in one of its states, which are the circles. What it senses there settles what "
    "it does, and which state comes next. The amber arrow is the step in hand."
)
ABOUT_ONE_STATE = (
    "Without memory bits a machine has one state, so it is a plain table: each reading has an "
    "entry that says what to do. The one in use is amber."
)


class MachineRow(ValidatedModel):
    """The schema of one reading's entries in a controller file.

    `reading` holds each sensor's state. `does` and `next` hold the output and the next state for
    each machine state.
    """

    reading: list[int]
    does: list[int]
    next: list[int]


class MachineGenome(ValidatedModel):
    """The schema of a state machine's `genome` in a controller file."""

    machine: list[MachineRow]


class StateMachine(Breedable[LookupSettings]):
    """The `lookup` architecture when `settings.machine` is true."""

    kind = "lookup"
    title = "State machine"
    Settings = LookupSettings
    search = BitGeneticAlgorithm
    kernels = Kernels(network.develop_genome, network.compute_answers, write_entry_index)

    def __init__(self, settings: LookupSettings, interface: Interface) -> None:
        super().__init__(settings, interface)
        self.base_interface = base = interface.without_memory()
        """The task's interface without the sensors and behaviours of its memory bits."""
        row_count = len(base.possible_readings) or base.reading_count
        state_count = 1 << interface.memory_bits
        if row_count * state_count > MAX_ENTRIES or base.reading_count > MAX_LISTED_READINGS:
            raise InputError(
                f"controller.machine: a machine has at most {MAX_ENTRIES:,} entries, for a task "
                f"with at most {MAX_LISTED_READINGS:,} readings; got {row_count * state_count:,} "
                f"entries ({state_count:,} states) and {base.reading_count:,} readings. "
                "Use fewer sensors or memory bits, or another controller.",
                ("controller.machine",),
            )
        self.shape = (
            row_count,
            state_count,
            2 if interface.action_count else 1 + -(-interface.task_behaviour_count // 8),
        )
        """The genome's shape: (row_count, state_count, entry_size)."""
        self.about = ABOUT if state_count > 1 else ABOUT_ONE_STATE
        parameter_count = (
            row_count
            * state_count
            * (2 if interface.action_count else 1 + interface.task_behaviour_count)
        )
        self.evolution_defaults = {
            "mutation": min(float(f"{DEFAULT_MUTATION_COUNT / parameter_count:.1g}"), 0.15)
        }

    @cached_property
    def readings(self) -> Ints:
        """The reading of each row, without memory bits; shape (row_count,)."""
        return (
            np.array(self.base_interface.possible_readings)
            if self.base_interface.possible_readings
            else self.base_interface.list_all_readings()
        )

    @property
    def genome_size(self) -> int:
        """The bytes of a genome: at least two for each reading and state."""
        return int(np.prod(self.shape))

    @property
    def activity_size(self) -> int:
        """The length of the activity: two values that encode the index of the entry in use."""
        return ACTIVITY_SIZE

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `MachineState` that uses `buffers`."""
        return network.make_state(self.interface, self.readings, self.shape, buffers)

    def operators(self, evolution: EvolutionSettings) -> Operators:
        """Return operators whose crossover takes each reading's entries from either parent."""
        assert isinstance(evolution, MutationSettings)
        return breeding.build_operators(self.interface, self.shape[2], evolution.mutation)

    def unpack_entries(self, genomes: Bytes) -> tuple[Ints, Ints]:
        """Return the outputs and next states of `genomes`, each (..., row_count, state_count)."""
        entries = genomes.reshape(*genomes.shape[:-1], *self.shape)
        return entries[..., 1:] @ 256 ** np.arange(self.shape[2] - 1), entries[..., 0].astype(int)

    def check(self, genomes: Bytes) -> None:
        """Raise `InputError` if `genomes` have the wrong shape or an entry out of range."""
        super().check(genomes)
        for genome in genomes:
            self._validate_entries(*self.unpack_entries(genome))

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form, with one `MachineRow` dictionary per reading."""
        parts = self.base_interface.unpack_readings(self.readings), *self.unpack_entries(genome)
        rows = zip(*(part.tolist() for part in parts), strict=True)
        return {"machine": [dict(zip(MachineRow.model_fields, row, strict=True)) for row in rows]}

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, rejecting wrong readings, lengths or values."""
        rows = MachineGenome.parse(data, "genome").machine
        check_length("genome.machine", rows, self.shape[0])
        expected_readings = self.base_interface.unpack_readings(self.readings).tolist()
        for index, (row, reading) in enumerate(zip(rows, expected_readings, strict=True)):
            if row.reading != reading:
                raise InputError(
                    f"genome.machine[{index}].reading must be {reading}; "
                    f"got {format_brief(str(row.reading))}."
                )
            check_length(f"genome.machine[{index}].does", row.does, self.shape[1])
            check_length(f"genome.machine[{index}].next", row.next, self.shape[1])
        outputs, next_states = np.array([(row.does, row.next) for row in rows], object).swapaxes(
            0, 1
        )
        self._validate_entries(outputs, next_states)
        parts = [next_states, *(outputs >> 8 * byte & 0xFF for byte in range(self.shape[2] - 1))]
        return np.stack(parts, axis=-1).astype(np.uint8).ravel()

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return a `Change` for each entry that differs."""
        entry_size = self.shape[2]
        outputs, next_states = self.unpack_entries(new)
        differs = (old != new).reshape(self.shape).any(axis=2)
        return [
            Change(
                gene=f"the entry for state {state} and {self._format_reading(row)}",
                text=f"it now says {self._format_output(outputs[row, state])}, "
                f"and state {next_states[row, state]}",
                unit=None,
                places=tuple(
                    (row * self.shape[1] + state) * entry_size + n for n in range(entry_size)
                ),
            )
            for row, state in np.argwhere(differs).tolist()
        ]

    def explain(self, genome: Bytes, activity: Array) -> list[tuple[str, list[int]]]:
        """Return one sentence that names the current and the next state, or the entry in use."""
        if (entry := decode_entry_index(activity)) == network.UNLISTED:
            return [("The task cannot give this reading, so the machine has no entry for it", [])]
        if self.shape[1] == 1:
            return [(f"Entry {entry + 1:,} of {self.shape[0]:,} answers", [])]
        state, next_state = entry % self.shape[1], genome[entry * self.shape[2]]
        transition = "stays there" if state == next_state else f"goes to state {next_state}"
        return [(f"It is in state {state}, and {transition}", [])]

    def sketch(self, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
        """Return the state diagram and the current reading's entries, or a list for one state."""
        outputs, next_states = self.unpack_entries(snapshot.genome)
        entry = decode_entry_index(snapshot.activity) if snapshot.reading >= 0 else network.UNLISTED
        current = None if entry == network.UNLISTED else divmod(entry, self.shape[1])
        view = rendering.MachineView(
            outputs, next_states, current, self._format_output, self._format_reading
        )
        return (
            rendering.build_machine_sketch if self.shape[1] > 1 else rendering.build_table_sketch
        )(view, theme)

    def legend(self, theme: Theme) -> list[LegendEntry]:
        """Return legend entries for the current state and transition; none for one state."""
        return rendering.build_legend(theme) if self.shape[1] > 1 else []

    def robot_code(self, genome: Bytes) -> RobotCode:
        """Return the export data: `genome`, and each row's reading index in 3 big-endian bytes."""
        reading_indices = network.compute_reading_indices(self.base_interface, self.readings)
        index_bytes = reading_indices[:, None] >> np.array([16, 8, 0])
        constants = {
            "READINGS": self.shape[0],
            "MEMORY_BITS": self.interface.memory_bits,
            "WIDTH": self.shape[2],
        }
        tables = {"numbers": index_bytes.astype(np.uint8).tobytes(), "machine": genome.tobytes()}
        return RobotCode(Path(__file__).parent, constants, tables, working_bytes=0)

    def _validate_entries(self, outputs: Array, next_states: Array) -> None:
        """Raise `InputError` if a value in `outputs` or `next_states` is out of range."""
        output_count = self.interface.action_count or 1 << self.interface.task_behaviour_count
        for name, values, count in (
            ("does", outputs, output_count),
            ("next", next_states, self.shape[1]),
        ):
            if values.min() < 0 or values.max() >= count:
                raise InputError(
                    f"genome.machine: each value of {name} must be from 0 to {count - 1}; "
                    f"got values from {values.min()} to {values.max()}."
                )

    def _format_output(self, output: int) -> str:
        """Return the names of the behaviours that an entry's `output` requests, or "nothing"."""
        indices = (
            [output]
            if self.base_interface.action_count
            else self.base_interface.unpack_answer(int(output))
        )
        return join_words(
            [self.base_interface.behaviours[index] for index in indices] or ["nothing"], "and"
        )

    def _format_reading(self, row: int) -> str:
        """Return the reading of `row` as comma-separated "sensor: state" pairs."""
        sensor_states = self.base_interface.describe(int(self.readings[row]))
        return ", ".join(f"{name}: {state}" for name, state in sensor_states.items())
