"""Text explanations of a controller's decision in one timestep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from antlab.core.analysis.evidence import Evidence, collect_evidence
from antlab.core.analysis.reasons import Reason, ReasonFinder
from antlab.core.analysis.replay import Clip
from antlab.core.base.capabilities import HasVoters
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.cache import LruCache


class ExplanationLine(NamedTuple):
    """One sentence of an explanation."""

    text: str
    units: list[int]
    """The `Unit.number` of each neuron that the sentence refers to."""


class Explanation(NamedTuple):
    """A description of one timestep, from the sensor states to the effects of the answer."""

    readings: dict[str, str]
    """The state name for each sensor name. Empty if the robot had no reading."""
    lines: list[ExplanationLine]
    """The architecture's description of each stage of the decision."""
    asked: list[str]
    """The names of the behaviours that the answer requests."""
    effects: list[str]
    """The names of the effects that the answer had on the world."""
    result: str = ""
    """`effects` as one line of text. Empty for a task that reports no effects."""
    because: dict[str, dict[str, str]] = {}
    """For each requested behaviour, the fewest sensors that determine it, with their states.

    A behaviour of a recurrent network is omitted if no reason is known to hold.
    """
    because_not: dict[str, dict[str, str]] = {}
    """Like `because`, for each behaviour that is not requested."""
    reasons: Sequence[Reason] = ()
    """The robot's actions with their reasons, one per sentence."""

    def __str__(self) -> str:
        sensor_text = ", ".join(f"{name}: {state}" for name, state in self.readings.items())
        request_text = f"Asks for: {', '.join(self.asked) or 'nothing'}"
        reasons = (f"It {reason}." for reason in self.reasons)
        return "\n".join(
            [
                sensor_text,
                *(line.text for line in self.lines),
                request_text,
                *reasons,
                *self.effects,
            ]
        )


def describe_timestep(
    controller: Controller, reading: int, answer: int, activity: Array, effects: int = 0
) -> Explanation:
    """Return the explanation of one recorded timestep, without its reasons. Runs no kernel.

    Args:
        controller: The controller that was run.
        reading: The packed sensor states, or −1 if the robot had no reading.
        answer: The bit mask of requested behaviours.
        activity: The network's activity, shape (activity_size,).
        effects: The resulting bit mask over `task.effects`.
    """
    interface = controller.interface
    effect_names = controller.task.effects
    reported_effects = [name for bit, name in enumerate(effect_names) if effects >> bit & 1]
    result = "; ".join(reported_effects) or ("nothing happens" if effect_names else "")
    if reading < 0:
        no_reading_line = ExplanationLine("The controller is asked nothing in this step.", [])
        return Explanation(
            readings={}, lines=[no_reading_line], asked=[], effects=reported_effects, result=result
        )
    lines = [
        ExplanationLine(*line)
        for line in controller.architecture.explain(controller.genome, activity)
    ]
    has_outputs = any(unit.behaviour is not None for unit in controller.units)
    if interface.action_count and (has_outputs or isinstance(controller.architecture, HasVoters)):
        lines.append(
            ExplanationLine("The first action that is asked for is taken, or else the last", [])
        )
    requested_names = [interface.behaviours[index] for index in interface.unpack_answer(answer)]
    return Explanation(
        readings=interface.describe(reading),
        lines=lines,
        asked=requested_names,
        effects=reported_effects,
        result=result,
    )


_evidence_cache = LruCache[Controller, Evidence](1)
"""The last controller with its evidence, since a script usually explains many steps."""


def _with_reasons(
    explanation: Explanation, controller: Controller, reading: int, answer: int, effects: int = 0
) -> Explanation:
    """Return a copy of `explanation` with `because`, `because_not` and `reasons` filled in."""
    if reading < 0:
        return explanation
    if (evidence := _evidence_cache.get(controller)) is None:
        evidence = collect_evidence(controller)
        _evidence_cache.put(replace(controller), evidence)  # the key copies the mutable genome
    finder = ReasonFinder(controller.task, evidence, reading, answer)
    interface = controller.interface
    return explanation._replace(
        because=finder.map_behaviours_to_states(interface.unpack_answer(answer)),
        because_not=finder.map_behaviours_to_states(interface.unpack_answer(~answer)),
        reasons=finder.list_reasons(effects),
    )


@convert_numpy_arguments
def explain(controller: Controller, clip: Clip, frame: int) -> Explanation:
    """Return what robot `clip.watched` senses in `frame`, what it does, why, and the effects.

    `frame` is an index into `clip`, which must have been recorded with `controller`.
    """
    reading, answer, effects = (
        int(array[frame, clip.watched]) for array in (clip.readings, clip.answers, clip.effects)
    )
    explanation = describe_timestep(controller, reading, answer, clip.activity[frame], effects)
    return _with_reasons(explanation, controller, reading, answer, effects)


@convert_numpy_arguments
def what_if(controller: Controller, readings: Mapping[str, str], base: int = 0) -> Explanation:
    """Return the explanation of what `controller` would do given hypothetical sensor states.

    `readings` maps sensor names to state names, such as {"Sign": "goal"}. The other sensors have
    their states in the packed reading `base`.
    """
    reading = controller.interface.make_reading(readings, base)
    answers, activity = controller.observe_readings([reading])
    explanation = describe_timestep(controller, reading, int(answers[0]), activity[0])._replace(
        result=""
    )
    return _with_reasons(explanation, controller, reading, int(answers[0]))
