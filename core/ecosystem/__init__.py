"""Integration with Gymnasium, PettingZoo and notebooks.

`adapter` converts an episode's readings to observations, and actions to answers. `single` wraps it
as a Gymnasium environment, and `multi` as a PettingZoo one. `policy` converts in the other
direction, so that a controller can act in such an environment. `notebook` gives objects an HTML
display.
"""

from collections.abc import Mapping
from typing import Any

from antlab.core.base.task import Task
from antlab.core.errors import require_extra


def gymnasium_env(
    task: Task[Any] | str = "sign-following",
    settings: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> Any:
    """Return a Gymnasium environment for a task with one robot, created by `gymnasium.make`.

    Args:
        task: A task's kind, or a task such as `controller.task`.
        settings: Overrides of the task's settings, such as {"task.steps": 50}.
        render_mode: "rgb_array", "ansi" or None.
    """
    require_extra("gymnasium", "gym", "The gymnasium environment")
    import gymnasium

    from antlab.core.ecosystem.single import ENVIRONMENT_ID

    return gymnasium.make(ENVIRONMENT_ID, task=task, settings=settings, render_mode=render_mode)


def pettingzoo_env(
    task: Task[Any] | str = "tiling",
    settings: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> Any:
    """Return a PettingZoo AEC environment for a task, with one agent per robot.

    Args:
        task: A task's kind, or a task such as `controller.task`.
        settings: Overrides of the task's settings, such as {"task.steps": 50}.
        render_mode: "rgb_array", "ansi" or None.
    """
    require_extra("pettingzoo", "zoo", "The pettingzoo environment")
    from antlab.core.ecosystem.multi import MultiRobotEnv

    return MultiRobotEnv(task, settings, render_mode)
