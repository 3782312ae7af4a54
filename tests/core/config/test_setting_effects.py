"""Every setting affects the result of a run."""

import pytest

import antlab
from antlab.core.config.raw_config import flatten_config
from tests.helpers import CONTROLLER_KINDS, make_small_config

ALTERNATIVE_VALUES = {
    "seed": 99,
    "task.steps": 9,
    "task.size": 21,
    "task.legs": [1, 1],
    "task.leg_length": [2, 3],
    "task.sensors": [[1, 0], [0, 1]],
    "task.start": "pile",
    "task.spacing": 3,
    "task.reach": 1,
    "controller.regulation": "off",
    "controller.lattice": [9, 9, 2],
    "controller.start": [4, 4, 2],
    "controller.voters": "top",
    "controller.reach": [0, 1],
    "controller.concentration": [1, 2],
    "controller.gate": "bdt",
    "controller.experts": 2,
    "controller.neuron": "sigmoid",
    "controller.threshold_spread": 3,
    "evolution.stop_at": 0,
    "evolution.plateau": 1,
    "evolution.selection": "lexicase",
    "evolution.tournament": 2,
    "evolution.stagnation": 1000,
    "evolution.compatibility": 100,
    "evolution.survival": 1,
    "evolution.species": 0,
    "evolution.network_share": 0.4,
}

# For each controller kind, the settings that make all its other settings active.
ACTIVATING_SETTINGS = {
    "neat": {
        "evolution.compatibility": 1.2,
        "evolution.stagnation": 1,
        "evolution.add_node": 0.9,
        "evolution.survival": 0.3,
    },
    "esp": {"evolution.stagnation": 3},
    "h-esp": {"evolution.stagnation": 3},
}


def get_alternative_value(key, value):
    if key in ALTERNATIVE_VALUES:
        return ALTERNATIVE_VALUES[key]
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int) else value / 2 or 0.3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "controller"),
    [("sign-following", "experts"), *(("tiling", kind) for kind in CONTROLLER_KINDS)],
)
def test_changing_any_setting_changes_run_digest(task, controller):
    base = make_small_config(task, controller, evolution__validate_every=2)
    base |= ACTIVATING_SETTINGS.get(controller, {"evolution.selection": "tournament"})
    if controller not in ("neat", "lookup", "rules"):
        base["evolution.nudge"] = 0.4
    if task == "sign-following":
        base |= {
            "task.size": 9,
            "task.blocks": 4,
            "task.mines": 9,
            "task.leg_length": [1, 4],
            "task.steps": 20,
        }
    run, tested_count = antlab.evolve(base), 0
    for key, value in flatten_config(run.settings).items():
        # A task's settings are tested with one controller, and the others with one task.
        if key.endswith(".kind") or (
            controller != "experts" if key.startswith("task.") else task != "tiling"
        ):
            continue
        assert (
            antlab.evolve(base | {key: get_alternative_value(key, value)}).digest != run.digest
        ), key
        tested_count += 1
    assert tested_count >= 10
