"""The hard-coded policy that decides whether a board is solvable, as a genome-less `Network`."""

from antlab.core.base.boards import Boards
from antlab.core.base.network import (
    ANSWER_SIGNATURE,
    DEVELOP_SIGNATURE,
    Buffers,
    Network,
    allocate_buffers,
)
from antlab.core.base.rollout import BatchRunner
from antlab.core.jit.arrays import Bytes
from antlab.core.jit.compile import inline, kernel
from antlab.core.tasks.signs import batched, rules

SET_SIGN_SEEN = 1 << rules.MEMORY_REQUEST_SHIFT
"""The answer bit that sets memory bit 1, which records that the robot has seen a sign."""


@inline
def _compute_answer(reading: int) -> int:
    """Return the answer to `reading`: stop at the goal, turn to obey a sign, or go forward.

    Until it has seen a sign, the robot turns right. It operates the gripper if V2 or V3 is not
    clear.
    """
    sign = reading >> rules.SIGN_SHIFT & 7
    heading = reading >> rules.HEADING_SHIFT & 3
    if sign == rules.GOAL_SIGN:
        return 0
    if sign and sign - 1 != heading:
        return SET_SIGN_SEEN | (rules.LEFT if sign - 1 == (heading + 3) & 3 else rules.RIGHT)
    if not sign and not reading >> rules.MEMORY_SHIFT & 1:
        return rules.RIGHT
    return SET_SIGN_SEEN | rules.FORWARD | (rules.GRIP if reading & 0b111100 else 0)


@kernel
def _develop(buffers: Buffers, genome: Bytes, shortcuts: bool) -> None:
    """Do nothing, since the policy has no genome."""
    pass


@kernel
def _compute_answers(buffers: Buffers, count: int) -> None:
    """Write the answers to the first `count` readings in `buffers`."""
    for index in range(count):
        buffers.answers[index] = _compute_answer(buffers.readings[index])


def create_runner(boards: Boards, steps: int) -> BatchRunner:
    """Return a runner that scores the reference policy on `boards`, for `steps` timesteps."""
    buffers = allocate_buffers(1, 0)
    network = Network(
        buffers,
        DEVELOP_SIGNATURE.bind(_develop, buffers),
        ANSWER_SIGNATURE.bind(_compute_answers, buffers),
    )
    return batched.create_runner(
        steps, rules.create_interface(memory_bits=1), network, boards, boards.allocate_like(0)
    )
