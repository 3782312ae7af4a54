"""The schedule of cycle detection, which lets a rollout skip the repeats of an episode.

The episode's state is saved at increasing intervals, and compared with the saved state every
`CHECK_INTERVAL` steps. The intervals are counted back from the last step, so that a robot that
rotates in place is detected in its final orientation. The generic rollout and the batched one for
sign following both use this schedule.
"""

from antlab.core.jit.compile import inline

CHECK_INTERVAL = 4
EARLY_STEP_COUNT = 20
"""The number of initial steps during which every checked state is saved."""
MIN_SAVE_INTERVAL = 24


@inline
def should_check_state(step: int, step_count: int) -> bool:
    """Return whether to compare the state after `step`, of `step_count`, with the saved one."""
    return (step_count - step) % CHECK_INTERVAL == 0


@inline
def should_save_state(step: int, saved_step: int, step_count: int) -> bool:
    """Return whether the state after `step` replaces the one saved at `saved_step`.

    The intervals grow geometrically, so that ever longer cycles are detected.
    """
    return step < EARLY_STEP_COUNT or (
        (step_count - step) % MIN_SAVE_INTERVAL == 0 and 3 * step >= 4 * saved_step
    )


@inline
def count_remaining_steps(step: int, saved_step: int, step_count: int) -> int:
    """Return the steps left after skipping all whole cycles of length `step - saved_step`."""
    return (step_count - step) % (step - saved_step)
