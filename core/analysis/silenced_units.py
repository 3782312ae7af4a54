"""Detects the units that were silenced in an edited copy of a controller."""

from contextlib import suppress

import numpy as np

from antlab.core.base.units import Unit
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller


def find_silenced_units(original: Controller, changed: Controller) -> list[Unit]:
    """Return the units of `original` that are silenced or missing in its edited copy `changed`."""
    architecture, genome = changed.architecture, changed.genome
    units_by_name = {unit.name: unit for unit in changed.units}
    changed_genes = {change.gene for change in architecture.changes(original.genome, genome)}
    silenced = [unit for unit in original.units if unit.name not in units_by_name]
    for unit in units_by_name.values():
        # An expert is silenced through its neurons, whose names start with the expert's name.
        if any(name.startswith(unit.name) for name in changed_genes):
            with suppress(InputError):
                if np.array_equal(architecture.clamped(genome, unit, False), genome):
                    silenced.append(unit)
    return silenced
