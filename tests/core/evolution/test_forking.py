"""Forks: the history that they keep, their champion, and the changes that they reject."""

import numpy as np
import pytest

import antlab
from antlab.core.config.raw_config import flatten_config
from antlab.core.jit.random import Purpose


@pytest.fixture(scope="module")
def unregulated_fork(signs_run):
    changes = {"controller.regulation": "off", "evolution.population": 30, "evolution.boards": 50}
    return antlab.fork(signs_run, 100, settings=changes)


@pytest.mark.parametrize("change", [{"controller.regulation": "off"}, {"controller.voters": "top"}])
def test_fork_that_changes_controller_behaviour_selects_new_champion(signs_run, change):
    fork = antlab.fork(signs_run, 100, settings=change)
    assert fork.history["validation"][109] < fork.history["validation"][99]
    assert fork.champion_generation == 110
    assert change.items() <= flatten_config(fork.champion.settings).items()
    assert fork.summary()["test_score"] == fork.champion.test().score


def test_fork_that_changes_only_breeding_settings_keeps_pre_fork_champion(signs_run):
    destructive_settings = {
        "evolution.mutation": 1,
        "evolution.elite": 0,
        "controller.neutral_weights": 0,
    }
    assert antlab.fork(signs_run, 100, settings=destructive_settings).champion_generation <= 100


def test_fork_keeps_history_before_fork_point(signs_run, unregulated_fork):
    assert np.array_equal(
        unregulated_fork.history_rows[:100], signs_run.history_rows[:100], equal_nan=True
    )
    assert unregulated_fork.controller(75) == signs_run.controller(75)


def test_fork_uses_new_settings_after_fork_point(unregulated_fork):
    assert unregulated_fork.controller(101).settings["controller"]["regulation"] == "off"
    assert (
        unregulated_fork.champion.scores(2000, Purpose.VALIDATION).mean()
        == unregulated_fork.history["validation"][109]
    )


def test_unchanged_fork_of_fork_reproduces_its_digest(unregulated_fork):
    assert (
        antlab.fork(unregulated_fork, 105).digest
        == antlab.fork(unregulated_fork, 40).digest
        == unregulated_fork.digest
    )


def test_fork_at_final_generation_with_changed_settings_is_rejected(signs_run):
    with pytest.raises(antlab.InputError, match="more than 110"):
        antlab.fork(signs_run, 110, settings={"task.mines": 0})


def test_forking_run_with_new_seed_changes_run_digest(signs_run):
    assert antlab.fork(signs_run, 100, seed=8).digest != signs_run.digest


def test_fork_that_changes_task_selects_new_champion(signs_run):
    fork = antlab.fork(signs_run, 100, settings={"task.legs": [3, 3]})
    assert fork.champion_generation == 110
    assert fork.history["validation"][109] < fork.history["validation"][99]


@pytest.mark.parametrize(
    "change",
    [
        {"controller.window": 4},
        {"controller.lattice": [11, 10, 3]},
        {"controller.kind": "experts"},
        {"task.memory_bits": 2},
    ],
)
def test_fork_that_changes_genome_layout_is_rejected(signs_run, change):
    with pytest.raises(antlab.InputError, match="genome"):
        antlab.fork(signs_run, 50, "fork.antlab", change)
