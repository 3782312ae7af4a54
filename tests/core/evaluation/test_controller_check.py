"""Plug-in controllers must satisfy the assumptions of the evaluation shortcuts."""

import numpy as np
import pytest

import antlab
from antlab.core.controllers.registry import CONTROLLERS
from tests.helpers import make_small_config


class State(antlab.Struct):
    buffers: antlab.Buffers
    values: np.ndarray


@antlab.kernel
def develop(state, genome, shortcuts):
    state.values[0] = genome[0] & 1


@antlab.kernel
def develop_inexactly(state, genome, shortcuts):
    state.values[0] = shortcuts


@antlab.kernel
def develop_cumulatively(state, genome, shortcuts):
    state.values[0] ^= 1


@antlab.kernel
def answer(state, count):
    state.buffers.answers[:count] = state.values[0]


@antlab.kernel
def answer_with_hidden_state(state, count):
    for index in range(count):
        state.buffers.answers[index] = state.values[1] & 1
        state.values[1] = state.buffers.readings[index]


@antlab.kernel
def answer_with_declared_state(state, count):
    for index in range(count):
        memory = state.buffers.memory[state.buffers.askers[index]]
        state.buffers.answers[index] = memory[0] & 1
        memory[0] = state.buffers.readings[index] & 1


@antlab.kernel
def observe(state, activity):
    activity[0] = antlab.IDLE


def evolve_plugin(monkeypatch, develop_kernel, answer_kernel, state_size=0):
    class Plugin(antlab.FlatArchitecture):
        kind, title, activity_size, memory_size = "plugin", "Plug-in", 1, state_size
        Settings, search = antlab.NeuronSettings, antlab.GeneticAlgorithm
        kernels = antlab.Kernels(develop_kernel, answer_kernel, observe)

        def parameters(self):
            return [[antlab.Parameter(0, 255)] * 2]

        def make_state(self, buffers):
            return State(buffers, antlab.scratch(2))

    monkeypatch.setattr(CONTROLLERS, "_kinds", {"plugin": Plugin})
    return antlab.evolve(make_small_config("santa-fe", "plugin", evolution__generations=2))


@pytest.mark.parametrize(
    "kernels",
    [
        (develop, answer_with_hidden_state),
        (develop_inexactly, answer),
        (develop_cumulatively, answer),
    ],
    ids=["state-between-timesteps", "inexact-shortcuts", "state-between-genomes"],
)
def test_plugin_controller_with_undeclared_state_or_inexact_shortcuts_is_rejected(
    monkeypatch, kernels
):
    """Evolving a plug-in raises if its answers depend on hidden state or the `shortcuts` flag."""
    with pytest.raises(antlab.InputError, match=r"plugin: its answers depend on more than"):
        evolve_plugin(monkeypatch, *kernels)


def test_plugin_controller_with_declared_memory_scores_same_as_episode_replay(monkeypatch):
    champion = evolve_plugin(monkeypatch, develop, answer_with_declared_state, 1).champion
    assert champion.scores(1)[0] == antlab.Replay(champion).clip().scores[-1]
