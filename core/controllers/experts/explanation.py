"""Describes one timestep of the gate and the selected expert as text."""

from collections.abc import Sequence

from antlab.core.base.units import is_firing
from antlab.core.controllers.experts.genes import ExpertsLayout
from antlab.core.jit.arrays import Array


def explain_timestep(
    layout: ExpertsLayout, behaviour_names: Sequence[str], activity: Array
) -> list[tuple[str, list[int]]]:
    """Return (sentence, units) pairs on the gate's path and the selected expert's neurons."""
    expert = layout.find_selected_expert(activity)
    members = layout.get_expert_neurons(expert)
    lines = [
        (f"Decider {decider} {'fires' if fires else 'is silent'}", [decider])
        for decider, fires in layout.compute_gate_path(expert)
    ]
    firing = [neuron for neuron in members[: layout.hidden_count] if is_firing(activity[neuron])]
    lines.append((f"Expert {expert} answers", [layout.neuron_count + expert]))
    lines.append((f"Firing: {len(firing)} of its {layout.hidden_count} hidden neurons", firing))
    for name, output in zip(behaviour_names, members[layout.hidden_count :], strict=True):
        lines.append((f"{name}: {'yes' if is_firing(activity[output]) else 'no'}", [output]))
    return lines
