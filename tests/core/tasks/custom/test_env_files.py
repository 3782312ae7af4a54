"""Task files that only register Gymnasium ids."""

from pathlib import Path

import gymnasium
import pytest

import antlab
from antlab.core.tasks.custom.env_files import find_env_code
from antlab.core.tasks.custom.loading import register_task_codes

pytestmark = [
    pytest.mark.usefixtures("isolated_task_registry"),
    pytest.mark.filterwarnings("ignore:.*Overriding environment"),
]


@pytest.fixture(autouse=True)
def unregister_env():
    yield
    gymnasium.registry.pop("Limited-v0", None)


def load_env_file(step_limit):
    source = (
        f"import gymnasium\ngymnasium.register('Limited-v0', dict, max_episode_steps={step_limit})"
    )
    Path("limited.py").write_text(source, "utf-8")
    antlab.load_task_file("limited.py")
    return find_env_code("Limited-v0")


def test_registering_earlier_version_of_gym_task_file_executes_it_again():
    """A worker does this when the user reverts an edit."""
    codes = {step_limit: load_env_file(step_limit) for step_limit in (1, 2)}
    for step_limit in (1, 2, 1):
        register_task_codes([codes[step_limit]])
        assert gymnasium.spec("Limited-v0").max_episode_steps == step_limit


def test_registering_loaded_version_of_gym_task_file_does_not_execute_it_again():
    code = load_env_file(1)
    spec = gymnasium.spec("Limited-v0")
    register_task_codes([code])
    assert gymnasium.spec("Limited-v0") is spec
