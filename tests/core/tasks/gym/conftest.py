"""Fixtures that register test environments with Gymnasium."""

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

from antlab.core.evaluation import process_evaluator
from tests.core.tasks.gym.helpers import RandomObservationEnv
from tests.environments import ScriptedEnv


@pytest.fixture
def register_random_env(request, monkeypatch):
    """Register a `RandomObservationEnv` of six steps, and return the settings that name it."""

    def register_env(**options):
        name = f"Random{abs(hash(request.node.name))}-v0"
        spec = gymnasium.envs.registration.EnvSpec(
            name, lambda: RandomObservationEnv(**options), max_episode_steps=6
        )
        monkeypatch.setitem(gymnasium.registry, name, spec)
        return {"task.kind": "gymnasium", "task.env": name, "task.held_out": 5}

    return register_env


@pytest.fixture(autouse=True)
def isolate_tasks(isolated_task_registry):
    yield
    process_evaluator.WORKER_POOL.close()


@pytest.fixture
def register_scripted_env(monkeypatch):
    """Register an environment as Scripted-v0, and return the settings that name it."""

    def register_env(entry_point=None, time_limit=None, threshold=None, **options):
        spec = EnvSpec(
            "Scripted-v0",
            entry_point or (lambda: ScriptedEnv(**options)),
            max_episode_steps=time_limit,
            reward_threshold=threshold,
        )
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        return {"task.kind": "gymnasium", "task.env": spec.id}

    return register_env
