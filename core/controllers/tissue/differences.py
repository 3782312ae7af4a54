"""Lists and describes the differences between two tissue genomes."""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.units import Change
from antlab.core.controllers.tissue import genes as g
from antlab.core.controllers.tissue.genes import TissueLayout
from antlab.core.jit.arrays import Bytes

NUMERIC_PARAMETER_NAMES = {
    g.THETA1: "first threshold",
    g.THETA2: "second threshold",
    **{g.REACH + index: f"reach along {axis}" for index, axis in enumerate("xyz")},
    g.CONCENTRATION: "concentration",
}


def _describe_change(
    interface: Interface, offset: int, old: int, new: int, reads_inputs: bool
) -> str:
    """Return a phrase for the change from `old` to `new` of the parameter at gene `offset`.

    `reads_inputs` is true if the cell's weights are on the inputs, not on the layer below.
    """
    if offset == g.EXPRESSED:
        return f"its gene was switched {'on' if new else 'off'}"
    if offset == g.DEAD:
        return "it died" if new else "it came to life"
    if offset == g.BEHAVIOUR:
        return f"it now votes on {interface.behaviours[new]}, not {interface.behaviours[old]}"
    if offset == g.SHAPE:
        return f"its shape went from {g.SHAPES[old]} to {g.SHAPES[new]}"
    if offset in NUMERIC_PARAMETER_NAMES:
        name = NUMERIC_PARAMETER_NAMES[offset]
    elif reads_inputs:
        name = f"weight on {interface.input_names[offset - g.WEIGHTS]}"
    else:
        name = f"weight {offset - g.WEIGHTS} on the layer below"
    return f"its {name} went from {old} to {new}"


def list_changes(
    layout: TissueLayout, interface: Interface, old: Bytes, new: Bytes
) -> list[Change]:
    """Return the changes from genome `old` to genome `new` that can affect answers.

    A cell that was added, removed or changed its type is one `Change`. In any other cell, each
    changed parameter but the replication is one. The tissue gene is ignored.
    """
    old_genes, new_genes = layout.get_genes(old), layout.get_genes(new)
    differs = old_genes != new_genes
    differs[:, g.REPLICATION] = False
    changes = []
    for site in np.flatnonzero(differs.any(axis=1)).tolist():
        cell_type = new_genes[site, g.TYPE] or old_genes[site, g.TYPE]
        name = layout.format_cell_name(site, cell_type)
        gene_offset = site * layout.stride
        if differs[site, g.TYPE]:
            text = "it is a new cell" if new_genes[site, g.TYPE] else "it is gone"
            changes.append(
                Change(name, text, site, tuple(range(gene_offset, gene_offset + layout.stride)))
            )
            continue
        reads_inputs = cell_type == g.DECISION or not layout.positions[site, 2]
        for offset in np.flatnonzero(differs[site]).tolist():
            text = _describe_change(
                interface, offset, old_genes[site, offset], new_genes[site, offset], reads_inputs
            )
            changes.append(Change(name, text, site, (gene_offset + offset,)))
    return changes
