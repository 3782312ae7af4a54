"""The text about sign following in the window's guide, explanations and board editor."""

from antlab.core.base.boards import HEADINGS

ABOUT = (
    "The robot must find the first sign, follow the arrows, and stop in the dashed square before "
    "the goal sign. It senses only the four squares ahead, V1 to V4, and it cannot see the mines, "
    "so it must keep to the path and lift blocks out of its way."
)

_BEHAVIOURS_AFTER_MOVE = (
    "turn right",
    "turn left",
    *(f"{verb} memory {n}" for verb in ("set", "clear") for n in range(1, 9)),
)

PHRASES = {
    "pick up / put down": "works its gripper",
    "forward": "goes forward",
    "turn right": "turns right",
    "turn left": "turns left",
    "turn right + turn left": "does not turn (right and left cancel out)",
    "pick up / put down + pick up: no block there": "tries to pick up a block",
    "pick up / put down + put down: no room": "tries to put down its block",
    "forward + forward: blocked": "tries to go forward",
    "forward + forward: the move failed": "tries to go forward",
    # A mine disables the robot before its remaining behaviours are carried out.
    **{f"{name} + forward: hit a mine": f"tries to {name}" for name in _BEHAVIOURS_AFTER_MOVE},
    **{f"V{n}: {state}": f"V{n} is a {state}" for state in ("block", "wall") for n in range(1, 5)},
    "Gripper: empty": "it holds nothing",
    "Gripper: holding": "it holds a block",
    "Sign: none": "it sees no sign",
    "Sign: goal": "it sees the goal sign",
    **{f"Sign: {heading}": f"the sign says {heading}" for heading in HEADINGS},
    **{f"Heading: {heading}": f"it heads {heading}" for heading in HEADINGS},
    **{
        f"Memory {n}: {state}": f"memory {n} is {state}"
        for state in ("clear", "set")
        for n in range(1, 9)
    },
}

RANDOM_ORDER_PHRASES = {
    f"set memory {n} + clear memory {n}": f"sets and clears memory {n} in random order"
    for n in range(1, 9)
}

EDITOR_HINTS = {
    "unsolvable": "A sign is read only on V2 or V3, the two squares straight ahead. The first must "
    "touch the robot, and each must point down a lane in which the next one lies.",
    "wrong stop": "It came to rest outside the dashed square, where the signs lead.",
    "stuck": "It faces a wall, or a block that it has no room to put aside.",
    "mine": "It ran over a mine, which it cannot sense.",
}
