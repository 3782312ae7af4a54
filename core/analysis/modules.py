"""Modules: clusters of neurons with correlated activity, as evidence of task decomposition.

The method follows the first of the papers that antlab reproduces.
"""

from typing import NamedTuple

import numpy as np

from antlab.core.analysis.readings import collect_reading_samples, get_default_board_count
from antlab.core.base.interface import Interface
from antlab.core.base.units import Unit, find_active_units
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Floats, Ints
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.progress import Progress, iterate_with_progress

MIN_CORRELATION = 0.8  # the mean correlation within a module
MAX_CONDITION_COUNT = 3
MIN_EFFECT_FRACTION = 0.1  # of a module's on-time, for a behaviour to count as affected


class Module(NamedTuple):
    """A cluster of units that switch on together, with its trigger and its effects."""

    units: list[Unit]
    on_fraction: float
    """The fraction of turns in which at least half of its units are on."""
    woken_by: list[str]
    """The sensor conditions, such as "Sign: goal", whose conjunction best predicts that it is on.
    """
    correlation: float
    """The correlation between that prediction and the module's being on."""
    drives: list[str]
    """The behaviours that are no longer requested when the module is silenced."""
    inhibits: list[str]
    """The behaviours that are newly requested when the module is silenced."""


def _correlate_columns(first_columns: Array, second_columns: Array, weights: Floats) -> Floats:
    """Return the weighted Pearson correlations, shape (first column, second column).

    Both inputs have shape (row, column). `weights` has shape (row,) and sums to 1.
    """
    first, second = (
        (columns - weights @ columns) * np.sqrt(weights)[:, None]
        for columns in (first_columns, second_columns)
    )
    scale = np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0))
    return np.asarray(first.T @ second / np.maximum(scale, 1e-9))


def _find_predictive_conditions(
    interface: Interface, readings: Ints, is_module_on: Array, weights: Floats
) -> tuple[list[str], float]:
    """Return the sensor conditions that best predict `is_module_on`, and their correlation with it.

    Conditions are added greedily to a conjunction. All three arrays have shape (sample,).
    """
    names = []
    masks = []
    for (sensor, states), column in zip(
        interface.sensors, interface.unpack_readings(readings).T, strict=True
    ):
        for state_index, state in enumerate(states):
            for negated in range(1 + (len(states) > 2)):
                names.append(f"{sensor}: {'not ' * negated}{state}")
                masks.append((column == state_index) ^ bool(negated))
    candidates = np.array(masks).T
    selected_names = []
    correlation = 0.0
    for _ in range(MAX_CONDITION_COUNT):
        correlations = _correlate_columns(candidates, is_module_on[:, None], weights)[:, 0]
        best_index = int(correlations.argmax())
        if correlations[best_index] < correlation + 0.03:
            break
        selected_names.append(names[best_index])
        candidates = candidates & candidates[:, [best_index]]
        correlation = float(correlations[best_index])
    return selected_names, correlation


@convert_numpy_arguments
def find_modules(
    controller: Controller, boards: int | None = None, progress: Progress = None
) -> list[Module]:
    """Return clusters of neurons that switch on and off together, with their triggers and effects.

    Activity is sampled on the first `boards` inspection boards. Modules that drive a behaviour come
    first, and within each group those that are on most often.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    samples = collect_reading_samples(
        controller, resolve_board_count(boards, get_default_board_count(controller)), progress
    )
    answers, activity = controller.observe_readings(samples.readings, samples.memory)
    is_unit_on = find_active_units(controller.units, activity)
    varying_indices = np.flatnonzero(is_unit_on.any(axis=0) & ~is_unit_on.all(axis=0))
    labels = np.ones(len(varying_indices), int)
    if len(varying_indices) > 1:
        distances = 1 - _correlate_columns(
            is_unit_on[:, varying_indices], is_unit_on[:, varying_indices], samples.frequencies
        )
        tree = linkage(squareform(distances, checks=False).clip(0), "average")
        labels = fcluster(tree, 1 - MIN_CORRELATION, "distance")
    modules = []
    behaviour_names = controller.interface.behaviours
    for label in iterate_with_progress(np.unique(labels), len(set(labels)), progress):
        member_indices = varying_indices[labels == label]
        units = [controller.units[index] for index in member_indices]
        is_module_on = is_unit_on[:, member_indices].mean(axis=1) >= 0.5
        if not is_module_on.any():
            continue
        lesioned_answers = controller.silence(*units).observe_readings(
            samples.readings[is_module_on], samples.memory[is_module_on]
        )[0]
        weights = samples.frequencies[is_module_on] / samples.frequencies[is_module_on].sum()
        effects = []
        for changed_bits in (
            answers[is_module_on] & ~lesioned_answers,
            lesioned_answers & ~answers[is_module_on],
        ):
            effects.append(
                [
                    name
                    for bit, name in enumerate(behaviour_names)
                    if weights @ (changed_bits >> bit & 1) >= MIN_EFFECT_FRACTION
                ]
            )
        woken_by, correlation = _find_predictive_conditions(
            controller.interface, samples.readings, is_module_on, samples.frequencies
        )
        modules.append(
            Module(
                units=units,
                on_fraction=float(samples.frequencies[is_module_on].sum()),
                woken_by=woken_by,
                correlation=correlation,
                drives=effects[0],
                inhibits=effects[1],
            )
        )
    return sorted(modules, key=lambda module: (not module.drives, -module.on_fraction))
