"""Phrases for what a robot does in a timestep, including behaviours that cancel or fail."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from antlab.core.base.interface import Interface
from antlab.core.base.task import Task


class ActionPhrase(NamedTuple):
    """A verb phrase, such as "turns left"."""

    text: str
    """The phrase, in the third person and without a subject."""
    answer_mask: int
    """The bits of the answer that must have their present values for `text` to apply."""


def list_action_phrases(task: Task[Any], answer: int, effects: int = 0) -> list[ActionPhrase]:
    """Return verb phrases that describe what a robot does when it gives `answer`.

    `effects` is the bit mask over `task.effects` that resulted, or 0 if the answer was not
    executed. In `task.phrases`, the key "A + B" describes behaviour A together with behaviour or
    effect B.
    """
    interface = task.interface
    outward_mask = (1 << interface.task_behaviour_count) - 1
    phrases = [] if answer & outward_mask else [ActionPhrase(task.idle_phrase, outward_mask)]
    effect_names = [name for bit, name in enumerate(task.effects) if effects >> bit & 1]
    pairs = list(_list_behaviour_pairs(task))
    pending_mask = int(interface.normalize_answers(answer))
    for index in interface.unpack_answer(pending_mask):
        if not pending_mask >> index & 1:
            continue
        behaviour_pairs = [pair for pair in pairs if pair.answer_mask >> index & 1]
        active_pair = next(
            (pair for pair in behaviour_pairs if not pair.answer_mask & ~answer), None
        )
        if active_pair:
            phrases.append(active_pair)
            pending_mask &= ~active_pair.answer_mask
            continue
        # The phrase holds only while no overriding behaviour is requested too.
        mask = 1 << index
        for pair in behaviour_pairs:
            mask |= pair.answer_mask
        if (
            index >= interface.task_behaviour_count
            and (index - interface.task_behaviour_count) % 2 == 0
        ):
            mask |= 2 << index  # clearing a memory bit overrides setting it
        phrases.append(ActionPhrase(_describe_behaviour(task, index, effect_names), mask))
    return phrases


def _list_behaviour_pairs(task: Task[Any]) -> Iterator[ActionPhrase]:
    """Yield the entries of `task.phrases` that describe two behaviours requested together."""
    bits = {name: 1 << index for index, name in enumerate(task.interface.behaviours)}
    for key, text in task.phrases.items():
        first, _, second = key.partition(" + ")
        if first in bits and second in bits:
            yield ActionPhrase(text, bits[first] | bits[second])


def _describe_behaviour(task: Task[Any], index: int, effect_names: list[str]) -> str:
    """Return the phrase for behaviour `index`, preferring one for an effect in `effect_names`."""
    name = task.interface.behaviours[index]
    for effect in effect_names:
        if phrase := task.phrases.get(f"{name} + {effect}"):
            return phrase
        if effect.startswith(f"{name}: "):  # such as "forward: blocked"
            detail = effect.removeprefix(f"{name}: ")
            return f"{_describe_request(task.interface, index)} ({detail})"
    return task.phrases.get(name, _describe_request(task.interface, index))


def _describe_request(interface: Interface, index: int) -> str:
    """Return the default phrase, which does not claim that an outward behaviour succeeded."""
    name = interface.behaviours[index]
    if index >= interface.task_behaviour_count:
        return name.replace(" ", "s ", 1)  # "sets memory 1"
    return f"{'chooses' if index < interface.action_count else 'asks for'} {name}"
