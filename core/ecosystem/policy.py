"""Wraps a controller as a policy for Gymnasium and PettingZoo environments."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from antlab.core.base.memory import (
    MemoryBits,
    add_memory_to_reading,
    allocate_memory_bits,
    update_memory_bits,
)
from antlab.core.base.network import Network, compute_answer
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array
from antlab.core.jit.compile import kernel
from antlab.core.tasks.gym.task import GymTask
from antlab.core.utils.formatting import format_brief


@kernel
def _answer_with_memory(network: Network, memory: MemoryBits, reading: int) -> int:
    """Return the answer to `reading`, reading and updating any memory bits that `memory` holds."""
    return update_memory_bits(
        memory, 0, compute_answer(network, add_memory_to_reading(memory, 0, reading), 0)
    )


class Policy:
    """A controller as a function from observations to actions.

    For a Gymnasium task, those are in the environment's own spaces, and the policy keeps the memory
    bits. A controller with state needs one policy per robot, and a `reset` for each episode.
    """

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._interface = controller.interface
        self._network = controller.architecture.create_network()
        self._network.develop(controller.genome, True)
        self._memory = allocate_memory_bits(
            self._interface, int(isinstance(controller.task, GymTask))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._controller,), [array.copy() for array in self._get_state_arrays()]

    def __setstate__(self, state: list[Array]) -> None:
        for array, saved in zip(self._get_state_arrays(), state, strict=True):
            array[...] = saved

    def reset(self) -> None:
        """Clear the recurrent state and the memory bits, for a new episode."""
        for array in self._get_state_arrays():
            array.fill(0)

    def __call__(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Return the controller's action for `observation`.

        For a Gymnasium task, both are in the environment's own spaces. Otherwise `observation` has
        shape (sensor_count,), and the action is a 0 or 1 per behaviour. An environment that masks
        actions needs the `info` that came with `observation`.
        """
        task, answer = self._controller.task, self.compute_answer(observation)
        if isinstance(task, GymTask):
            return task.get_action(answer, observation, info)
        return (answer >> np.arange(len(self._interface.behaviours)) & 1).astype(np.int8)

    def compute_answer(self, observation: Any) -> int:
        """Return the answer to `observation`, with one bit per behaviour, and update the state."""
        return int(
            _answer_with_memory(self._network, self._memory, self._encode_observation(observation))
        )

    def _encode_observation(self, observation: Any) -> int:
        """Return `observation` as a reading. Raise `InputError` if it does not fit the task."""
        task, interface = self._controller.task, self._interface
        if isinstance(task, GymTask):
            try:
                return task.observation_encoder(observation)
            except (TypeError, ValueError, LookupError) as error:
                text = format_brief(" ".join(str(observation).split()))
                raise InputError(f"{text} is not an observation of {task.name}: {error}") from None
        states = np.asarray(observation)
        if (
            states.shape != interface.state_counts.shape
            or states.dtype.kind not in "biuf"
            or ((states < 0) | (states >= interface.state_counts) | (states % 1 != 0)).any()
        ):
            raise InputError(
                "observation must have one integer for each sensor, from 0 to below its state "
                f"count in {interface.state_counts.tolist()}; got {states.tolist()}."
            )
        return int(interface.pack_states(states))

    def _get_state_arrays(self) -> tuple[Array, Array]:
        """Return views of the recurrent state and of the memory bits."""
        return self._network.buffers.memory[0], self._memory.bits
