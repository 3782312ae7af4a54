"""If-then rules over a task's sensors and behaviours, as boolean arrays and as text."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from antlab.core.base.interface import Interface, select_action
from antlab.core.jit.arrays import Array, Ints
from antlab.core.utils.formatting import join_words

MAX_RULES = 256


class Rule(NamedTuple):
    """One rule, by name. It matches a reading if each sensor in `when` has a listed state."""

    when: dict[str, list[str]]
    then: list[str]
    """The names of the behaviours that the rule requests."""
    condition: str
    """`when` as text. Empty if the rule matches every reading."""
    action: str
    """`then` as text."""

    def __str__(self) -> str:
        return f"{f'If {self.condition}' if self.condition else 'Otherwise'}: {self.action}"


def encode_one_hot(interface: Interface, readings: Array) -> Array:
    """Return `readings` as one-hot inputs, shape (reading_count, interface.inputs), bool."""
    one_hot = np.zeros((len(readings), interface.inputs), bool)
    np.put_along_axis(
        one_hot, interface.unpack_readings(readings) + interface.first_inputs, True, axis=1
    )
    return one_hot


def list_allowed_states(interface: Interface, allowed: Array) -> dict[str, list[str]]:
    """Return the names of the allowed states of each sensor that `allowed` restricts.

    `allowed` has a flag for each one-hot input.
    """
    groups = zip(interface.sensors, np.split(allowed, interface.first_inputs[1:]), strict=True)
    return {
        name: [state for state, is_allowed in zip(states, flags, strict=True) if is_allowed]
        for (name, states), flags in groups
        if not flags.all()
    }


def format_condition(interface: Interface, allowed: Array) -> str:
    """Return the input flags `allowed` as text, such as "Sign is east or south"."""
    clauses = []
    for name, included in list_allowed_states(interface, allowed).items():
        if not included:
            return f"{name} has no state, which never happens"
        excluded = [state for state in dict(interface.sensors)[name] if state not in included]
        # An "or" or a comma inside a name would be mistaken for part of the condition.
        positive, excluded = (
            [text.replace(" or ", "/") for text in group] for group in (included, excluded)
        )
        negated = ("not " if len(excluded) == 1 else "neither ") + join_words(excluded, "nor")
        states = negated if len(excluded) < len(positive) else join_words(positive, "or")
        clauses.append(f"{name.replace(',', '')} is {states}")
    is_simple = len(clauses) < 3 and not any("or " in clause for clause in clauses)
    return (" and " if is_simple else ", and ").join(clauses)


@dataclass(frozen=True, eq=False)
class RuleTable:
    """An ordered list of rules, of which the first that matches a reading gives the answer."""

    interface: Interface
    flags: Array
    """Shape (rule_count, input_count + behaviour_count), bool: `allowed`, then `requested`."""

    def __len__(self) -> int:
        return len(self.flags)

    @property
    def allowed(self) -> Array:
        """Shape (rule_count, input_count): whether each rule accepts each sensor state."""
        return self.flags[:, : self.interface.inputs]

    @property
    def requested(self) -> Array:
        """Shape (rule_count, behaviour_count): whether each rule requests each behaviour."""
        return self.flags[:, self.interface.inputs :]

    @property
    def answers(self) -> Ints:
        """Each rule's answer as a packed integer, shape (rule_count,)."""
        return self.requested @ (1 << np.arange(self.requested.shape[1]))

    def describe_rule(self, index: int) -> Rule:
        """Return rule `index` with the names of its sensor states and behaviours."""
        interface, allowed = self.interface, self.allowed[index]
        answer = int(self.answers[index])
        if interface.action_count:
            answer = select_action(answer, interface.action_count)
        behaviours = [
            interface.behaviours[behaviour_index]
            for behaviour_index in interface.unpack_answer(answer)
        ]
        action = ", ".join(behaviours)
        if not answer % (1 << interface.task_behaviour_count):
            action = f"only {action}" if behaviours else "ask for nothing"
        return Rule(
            list_allowed_states(interface, allowed),
            behaviours,
            format_condition(interface, allowed),
            action,
        )

    def find_matches(self, one_hot: Array) -> Array:
        """Return whether each rule matches each reading, shape (reading_count, rule_count).

        `one_hot` is the result of `encode_one_hot` for the readings.
        """
        return np.asarray(one_hot.astype(np.float32) @ ~self.allowed.T == 0)
