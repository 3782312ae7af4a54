"""The inspection contract of an `Architecture`: its units, and how to explain and edit them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from antlab.core.base.card import Card, build_default_card
from antlab.core.base.units import IDLE, Change, NetworkSnapshot, Unit, is_firing
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.utils.formatting import format_count


class Inspectable:
    """The methods with which analyses look into a genome. Evolution calls none of them.

    Each is optional. The defaults describe a genome that has no units and changes byte by byte.
    """

    def units(self, genome: Bytes) -> list[Unit]:
        """Return the units of `genome` that can affect an answer."""
        return []

    def explain(self, genome: Bytes, activity: Array) -> list[tuple[str, list[int]]]:
        """Return sentences that explain one timestep's `activity`, each with its units' numbers."""
        indices_by_role = defaultdict(list)
        for unit in sorted(self.units(genome), key=lambda unit: unit.behaviour is not None):
            indices_by_role[unit.role].append(unit.number)
        lines = []
        for role, indices in indices_by_role.items():
            firing = [index for index in indices if is_firing(activity[index])]
            total_label = format_count(len(indices), f"{role} neuron")
            lines.append((f"Firing: {len(firing)} of {total_label}", firing))
        return lines

    def unit_state(self, genome: Bytes, unit: Unit, activity: Array) -> str:
        """Return a short label, such as "firing", for `unit` in one timestep's `activity`."""
        level = activity[unit.number]
        return "idle" if level == IDLE else "firing" if is_firing(level) else "silent"

    def gene(self, genome: Bytes, unit: Unit) -> dict[str, Any]:
        """Return the parameters of `unit`, in the format of a controller file."""
        return {}

    def build_card(self, snapshot: NetworkSnapshot, unit: Unit) -> Card:
        """Return the window's card for `unit` in the timestep of `snapshot`.

        The default has a control for each value of `gene`.
        """
        return build_default_card(self.gene(snapshot.genome, unit))

    def edited(self, genome: Bytes, unit: Unit, changes: Mapping[str, Any]) -> Bytes:
        """Return a copy of `genome` with `changes`, keyed as in `gene`, applied to `unit`."""
        raise InputError(f"{unit.name} has no parameters to edit.")

    def clamped(self, genome: Bytes, unit: Unit, firing: bool) -> Bytes:
        """Return a copy of `genome` in which `unit` is forced to fire if `firing`, else silenced.

        For every reading, the unit's level is then `FIRING` or `SILENT` respectively, or `IDLE`.
        """
        raise InputError(f"{unit.name} cannot be silenced or forced.")

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return the smallest separable differences between the genomes `old` and `new`.

        Differences that cannot affect answers may be omitted. The default has one for each byte.
        """
        return [
            Change(f"byte {index:,}", f"it went from {old[index]} to {new[index]}", None, (index,))
            for index in np.flatnonzero(old != new).tolist()
        ]

    def undone(self, genome: Bytes, old: Bytes, changes: Iterable[Change]) -> Bytes:
        """Return a copy of `genome` with `changes` reverted to their values in the genome `old`."""
        indices = [index for change in changes for index in change.places]
        genome = genome.copy()
        genome[indices] = old[indices]
        return genome
