"""A lookup table with one bit for each reading and behaviour.

An *entry* is one reading's bits, and entries are in the order of `Interface.list_all_readings`. Bit
n of the table is bit n % 8 of the genome's byte n // 8. With b behaviours:

    bit  0 to b − 1                    b to 2b − 1
         entry 0, a bit per behaviour | entry 1 | ...

`breeding` varies the bits, `network` looks up answers, and `rendering` draws the table. If
`machine` is true in the `settings`, the `machine` subpackage is used instead. Both report their
activity through `entry_index`.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from antlab.core.base.architecture import Architecture, Kernels, RobotCode
from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.base.settings import EvolutionSettings, ValidatedModel, check_length
from antlab.core.base.units import Change, NetworkSnapshot
from antlab.core.controllers.lookup import breeding, network, rendering
from antlab.core.controllers.lookup.entry_index import (
    ACTIVITY_SIZE,
    decode_entry_index,
    write_entry_index,
)
from antlab.core.controllers.lookup.machine import StateMachine
from antlab.core.controllers.lookup.settings import LookupSettings
from antlab.core.drawing.sketch import LegendEntry, Sketch
from antlab.core.drawing.theme import Theme
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.jit.structs import Struct
from antlab.core.searches.genetic import BitGeneticAlgorithm
from antlab.core.searches.variation import (
    Breedable,
    MutationSettings,
    Operators,
)

MAX_BITS = 1 << 23


class LookupGenome(ValidatedModel):
    """The schema of a lookup table's `genome` in a controller file."""

    table: list[str]
    """One string per behaviour, with a "0" or "1" per reading."""


class Lookup(Breedable[LookupSettings]):
    """The `lookup` architecture, evolved by the genetic algorithm.

    The constructor raises `InputError` if the task needs more than `MAX_BITS` bits.
    """

    kind = "lookup"
    title = "Lookup table"
    about = (
        "A table has one entry for every possible reading. The sensors' states, in amber along "
        "its edges, pick the entry, and green entries say yes."
    )
    Settings = LookupSettings
    search = BitGeneticAlgorithm
    kernels = Kernels(network.develop_genome, network.compute_answers, write_entry_index)

    @classmethod
    def from_settings(cls, settings: Any, interface: Interface) -> Architecture[Any]:
        """Return a `StateMachine` if `settings.machine` is true, else a plain table."""
        return (StateMachine if settings.machine else cls)(settings, interface)

    def __init__(self, settings: LookupSettings, interface: Interface) -> None:
        super().__init__(settings, interface)
        self.bit_count = interface.reading_count * len(interface.behaviours)
        if self.bit_count > MAX_BITS:
            raise InputError(
                f"controller.kind: a lookup table for this task's {interface.reading_count:,} "
                f"readings needs {self.bit_count:,} bits, and the limit is {MAX_BITS:,}. "
                "Use fewer sensors or memory bits, or another controller.",
                ("controller.kind",),
            )

    @property
    def genome_size(self) -> int:
        """The bytes of a genome: `bit_count` / 8, rounded up."""
        return -(-self.bit_count // 8)

    @property
    def activity_size(self) -> int:
        """The length of the activity: two values that encode the index of the entry in use."""
        return ACTIVITY_SIZE

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `LookupState` that uses `buffers`."""
        return network.make_state(self.interface, self.genome_size, buffers)

    def operators(self, evolution: EvolutionSettings) -> Operators:
        """Return operators for random bits, one-point crossover and bit-flip mutation."""
        assert isinstance(evolution, MutationSettings)
        return breeding.build_operators(self.bit_count, evolution.mutation)

    def unpack_table(self, genome: Bytes) -> Bytes:
        """Return the bits of `genome`, shape (reading_count, behaviour_count), uint8."""
        bits = np.unpackbits(genome, count=self.bit_count, bitorder="little")
        return bits.reshape(-1, len(self.interface.behaviours))

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form: a string of "0" and "1" per behaviour."""
        return {
            "table": [(row + ord("0")).tobytes().decode() for row in self.unpack_table(genome).T]
        }

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, rejecting rows of the wrong length or characters."""
        rows = LookupGenome.parse(data, "genome").table
        check_length("genome.table", rows, len(self.interface.behaviours))
        for index, row in enumerate(rows):
            check_length(f"genome.table[{index}]", row, self.interface.reading_count)
            if invalid_text := row.strip("01"):
                raise InputError(
                    f"genome.table[{index}] must contain only 0 and 1; got {invalid_text[0]!r}."
                )
        bits = np.array([np.frombuffer(row.encode(), np.uint8) for row in rows]).T - ord("0")
        return np.packbits(bits, bitorder="little")

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return a `Change` for each bit that differs, located by its bit index."""
        interface = self.interface
        table = self.unpack_table(new)
        entries, behaviours = np.nonzero(self.unpack_table(old) != table)
        states = np.transpose(np.unravel_index(entries, interface.state_counts, order="F"))
        names = np.array(interface.input_names)[states + interface.first_inputs].tolist()
        return [
            Change(
                gene=f"the entry for {', '.join(reading)}",
                text=f"it {'now' if table[entry, behaviour] else 'no longer'} asks for "
                f"{interface.behaviours[behaviour]}",
                unit=None,
                places=(entry * table.shape[1] + behaviour,),
            )
            for entry, behaviour, reading in zip(
                entries.tolist(), behaviours.tolist(), names, strict=True
            )
        ]

    def undone(self, genome: Bytes, old: Bytes, changes: Iterable[Change]) -> Bytes:
        """Return a copy of `genome` with the bit of each of `changes` restored from `old`."""
        genome = genome.copy()
        for change in changes:
            byte, bit = divmod(change.places[0], 8)
            genome[byte] ^= (genome[byte] ^ old[byte]) & 1 << bit
        return genome

    def explain(self, genome: Bytes, activity: Array) -> list[tuple[str, list[int]]]:
        """Return one sentence that names the entry in use."""
        entry = decode_entry_index(activity)
        return [(f"Entry {entry:,} of {self.interface.reading_count:,} answers", [])]

    def sketch(self, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
        """Return a sketch of the whole table, with cross-hairs on the entry in use."""
        entry = decode_entry_index(snapshot.activity) if snapshot.reading >= 0 else None
        table = self.unpack_table(snapshot.genome)
        return rendering.build_table_sketch(table, self.interface, entry, snapshot, theme)

    def legend(self, theme: Theme) -> list[LegendEntry]:
        """Return legend entries for the colours of the table and of the sensors' stripes."""
        return rendering.build_legend(theme, len(self.interface.behaviours))

    def robot_code(self, genome: Bytes) -> RobotCode:
        """Return the export data, whose only table is the unchanged `genome`."""
        return RobotCode(Path(__file__).parent, {}, {"table": genome.tobytes()}, working_bytes=0)
