"""Lists and reverts the differences between two NEAT genomes.

A `Change` is located by (node key, source key) pairs, the keys of `decode_weights`.
"""

from collections.abc import Iterable

from antlab.core.base.interface import Interface
from antlab.core.base.units import Change
from antlab.core.controllers.neat.encoding import WEIGHT_SCALE, decode_weights, encode_genome
from antlab.core.jit.arrays import Bytes


def format_node_name(key: int, interface: Interface) -> str:
    """Return the display name of the input (`key` < 0), output or hidden node with `key`."""
    if key < 0:
        return interface.input_names[~key]
    names = interface.behaviours
    return f"output {names[key]}" if key < len(names) else f"hidden {key}"


def list_changes(interface: Interface, old: Bytes, new: Bytes) -> list[Change]:
    """Return a `Change` for each weight, bias or link that differs from `old` to `new`.

    If any node was added or removed, all added and removed nodes and links form one `Change`.
    """
    before, after = decode_weights(old, interface), decode_weights(new, interface)
    rows = {key: row for row, key in enumerate(key for key, source in after if source is None)}
    unmatched = [edge for edge in before | after if (edge in before) != (edge in after)]
    changes = []
    if changed_nodes := [key for key, source in unmatched if source is None]:
        key = changed_nodes[-1]
        text = "it is a new node" if key in rows else "it is gone"
        changes.append(
            Change(format_node_name(key, interface), text, rows.get(key), tuple(unmatched))
        )
    for edge in before | after:
        key, source = edge
        link = "bias" if source is None else f"link from {format_node_name(source, interface)}"
        if edge in before and edge in after:
            text = (
                f"its {link} went from {before[edge] / WEIGHT_SCALE:.2f} "
                f"to {after[edge] / WEIGHT_SCALE:.2f}"
            )
        else:
            text = f"it has a new {link}" if edge in after else f"it lost its {link}"
        if before.get(edge) != after.get(edge) and not (changed_nodes and edge in unmatched):
            changes.append(Change(format_node_name(key, interface), text, rows.get(key), (edge,)))
    return changes


def revert_changes(
    interface: Interface, genome: Bytes, old: Bytes, changes: Iterable[Change]
) -> Bytes:
    """Return `genome` with each of `changes` restored from genome `old`.

    Links that lose a node are dropped.

    Raises:
        InputError: The result would have a cycle.
    """
    weights, old_weights = decode_weights(genome, interface), decode_weights(old, interface)
    for edge in (edge for change in changes for edge in change.places):
        if edge in old_weights:
            weights[edge] = old_weights[edge]
        else:
            weights.pop(edge, None)
    biases = {
        key: weight / WEIGHT_SCALE for (key, source), weight in weights.items() if source is None
    }
    links = [
        (source, key, weight / WEIGHT_SCALE)
        for (key, source), weight in weights.items()
        if source is not None and key in biases and (source < 0 or source in biases)
    ]
    return encode_genome(biases, links, interface)
