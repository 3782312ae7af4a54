"""The kernels that compute a rule list's answers. Bit masks match 64 rules at a time."""

from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.base.units import FIRING, IDLE, SILENT
from antlab.core.jit.arrays import Array, Bytes, Ints, fill_array, scratch
from antlab.core.jit.compile import kernel, to_int64
from antlab.core.jit.intrinsics import find_lowest_bit
from antlab.core.jit.simd import LANE_COUNT, count_blocks
from antlab.core.jit.structs import Struct


class RulesState(Struct):
    """A rule list as bit masks and packed answers, and the rule that matched last."""

    buffers: Buffers
    shifts: Ints
    masks: Ints
    first_inputs: Ints
    behaviour_count: int
    match_masks: Ints
    """Shape (block_count, input_count): bit i is set if rule 64 × block + i allows the input."""
    answers: Ints
    """Shape (rule_count + 1,): each rule's answer, then 0 for when no rule matches."""
    last_match: Ints
    """Shape (1,): the first matching rule for the last reading, or rule_count if none."""


def make_state(interface: Interface, rule_count: int, buffers: Buffers) -> RulesState:
    """Return a zeroed `RulesState` for `rule_count` rules."""
    return RulesState(
        buffers=buffers,
        shifts=interface.shifts,
        masks=(1 << interface.widths) - 1,
        first_inputs=interface.first_inputs,
        behaviour_count=len(interface.behaviours),
        match_masks=scratch((count_blocks(rule_count), interface.inputs)),
        answers=scratch(rule_count + 1),
        last_match=scratch(1),
    )


@kernel
def develop_genome(state: RulesState, genome: Bytes, shortcuts: bool) -> None:
    """Pack the flags of `genome` into `state`'s masks and answers. `shortcuts` has no effect."""
    input_count = state.match_masks.shape[1]
    fill_array(state.match_masks, 0)
    for rule in range(len(state.answers) - 1):
        flags = genome[rule * (input_count + state.behaviour_count) :]
        for index in range(input_count):
            state.match_masks[rule // LANE_COUNT, index] |= (
                to_int64(flags[index]) << rule % LANE_COUNT
            )
        state.answers[rule] = 0
        for behaviour in range(state.behaviour_count):
            state.answers[rule] |= to_int64(flags[input_count + behaviour]) << behaviour


@kernel
def compute_answers(state: RulesState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings in `state.buffers`."""
    for index in range(reading_count):
        reading = state.buffers.readings[index]
        first_match = len(state.answers) - 1
        for block in range(len(state.match_masks)):
            matches = -1
            for sensor in range(len(state.shifts)):
                sensor_state = reading >> state.shifts[sensor] & state.masks[sensor]
                matches &= state.match_masks[block, state.first_inputs[sensor] + sensor_state]
            if matches:
                first_match = block * LANE_COUNT + find_lowest_bit(matches)
                break
        state.buffers.answers[index] = state.answers[first_match]
        state.last_match[0] = first_match


@kernel
def write_activity(state: RulesState, activity: Array) -> None:
    """Write `FIRING` for the first matching rule, `SILENT` before it and `IDLE` after it."""
    first_match = state.last_match[0]
    for rule in range(len(activity)):
        activity[rule] = SILENT if rule < first_match else FIRING if rule == first_match else IDLE
