"""An environment's discrete actions as an indexed list, and the masks that exclude some."""

from enum import Enum
from itertools import product
from math import prod
from typing import Any

import numpy as np

from antlab.core.base.interface import MAX_BEHAVIOURS
from antlab.core.errors import InputError

MASK_KEY = "action_mask"
BINARY_UNMASKED = 2
"""In the mask of a `MultiBinary` space, 0 and 1 fix an element's value and 2 leaves it free."""


def _get_integer_ranges(space: Any) -> list[range]:
    """Return the values of each element of a non-composite `space`, in row-major order."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        bounds = space.start, space.start + space.n
    elif isinstance(space, spaces.MultiDiscrete):
        bounds = space.start, space.start + space.nvec
    elif isinstance(space, spaces.MultiBinary):
        bounds = np.zeros(space.shape, int), np.full(space.shape, 2)
    elif isinstance(space, spaces.Box) and space.dtype.kind != "f":
        bounds = space.low, space.high.astype(object) + 1
    else:
        kind = "a continuous Box" if isinstance(space, spaces.Box) else f"a {type(space).__name__}"
        raise InputError(
            f"the action space must be discrete; got {kind}. "
            "In a task file, a gymnasium.ActionWrapper can offer a few discrete actions."
        )
    starts, stops = (np.ravel(bound).tolist() for bound in bounds)
    return list(map(range, starts, stops, strict=True))


def get_subspaces(space: Any) -> dict[Any, Any] | None:
    """Return the parts of a `Dict` or `Tuple` space by key or index, or None for other spaces."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return dict(space.items())
    return dict(enumerate(space)) if isinstance(space, spaces.Tuple) else None


def _count_actions(space: Any) -> int:
    """Return the number of distinct actions in `space`, without enumerating them."""
    if (subspaces := get_subspaces(space)) is not None:
        return prod(map(_count_actions, subspaces.values()))
    return prod(values.stop - values.start for values in _get_integer_ranges(space))


def list_actions(space: Any) -> list[Any]:
    """Return every action in `space`, in the form that the environment's `step` takes."""
    from gymnasium import spaces

    if (action_count := _count_actions(space)) > MAX_BEHAVIOURS:
        raise InputError(
            f"the action space must have at most {MAX_BEHAVIOURS} actions; got {action_count:,}."
        )
    if (subspaces := get_subspaces(space)) is not None:
        combinations = product(*map(list_actions, subspaces.values()))
        if isinstance(space, spaces.Tuple):
            return list(combinations)
        return [dict(zip(subspaces, parts, strict=True)) for parts in combinations]
    combinations = product(*_get_integer_ranges(space))
    if isinstance(space, spaces.Discrete):
        return [action for (action,) in combinations]
    return [np.array(action, space.dtype).reshape(space.shape) for action in combinations]


def get_action_names(env: Any, actions: list[Any]) -> list[str]:
    """Return a name for each of `actions`: from the environment's `actions` enum, if it has one."""
    members = getattr(env.unwrapped, "actions", None)
    if isinstance(members, type) and issubclass(members, Enum) and len(members) == len(actions):
        return [member.name.lower().replace("_", " ") for member in members]
    return [f"action {_format_action(action)}" for action in actions]


def _format_action(action: Any) -> str:
    """Return `action` as text for its default name, recursing into dicts and tuples."""
    if isinstance(action, dict):
        return ", ".join(f"{key} {_format_action(part)}" for key, part in action.items())
    if isinstance(action, tuple):
        return f"({', '.join(map(_format_action, action))})"
    return str(action)


def find_action_mask(observation: Any, info: Any) -> Any:
    """Return the action mask in `info` or in a dictionary `observation`, or None."""
    if info and MASK_KEY in info:
        return info[MASK_KEY]
    return observation.get(MASK_KEY) if isinstance(observation, dict) else None


def _is_allowed(space: Any, action: Any, mask: Any) -> bool:
    """Return whether `mask`, in the form that `space.sample` takes, allows `action`."""
    if mask is None:
        return True
    if isinstance(action, int | np.integer):  # a Discrete space, tested first for speed
        if len(mask) != int(space.n):
            raise ValueError(f"expected {space.n} entries, got {len(mask)}")
        return bool(mask[action - int(space.start)])

    from gymnasium import spaces

    if (subspaces := get_subspaces(space)) is not None:
        return all(_is_allowed(part, action[key], mask[key]) for key, part in subspaces.items())
    if isinstance(space, spaces.MultiDiscrete):
        return all(_is_allowed(space[i], action[i], mask[i]) for i in range(len(space)))
    return bool(((np.asarray(mask) == BINARY_UNMASKED) | (np.asarray(mask) == action)).all())


def apply_action_mask(space: Any, actions: list[Any], index: int, mask: Any) -> int:
    """Return `index` if `mask` allows that action, else the next allowed index, cyclically."""
    try:
        for candidate in range(index - len(actions), index):
            if _is_allowed(space, actions[candidate], mask):
                return candidate % len(actions)
    except (TypeError, ValueError, LookupError) as error:
        raise InputError(
            f"its {MASK_KEY} does not fit the action space {space}: {error}. "
            f"Set task.{MASK_KEY} = false to ignore it."
        ) from None
    raise InputError(f"its {MASK_KEY} allows no action, although the episode has not ended.")
