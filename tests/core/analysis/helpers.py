"""Functions that several analysis tests share."""


def encode_answer(task, *behaviours):
    """Return the answer that has the bit of each of `behaviours` set."""
    return sum(1 << task.interface.behaviours.index(name) for name in behaviours)
