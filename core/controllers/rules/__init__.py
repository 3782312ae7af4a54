"""An ordered list of if-then rules. The first rule that matches a reading gives the answer.

A genome is the rules in order, and each byte is a flag, 0 or 1:

    a rule:  a flag per input: the state matches | a flag per behaviour: it is requested

`network` computes answers, `breeding` varies the rules, and `rendering` draws the list.
`analysis.rules` converts other controllers into such a list.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from antlab.core.base.architecture import Kernels, RobotCode
from antlab.core.base.network import Buffers
from antlab.core.base.rule_table import MAX_RULES, Rule, RuleTable
from antlab.core.base.settings import (
    ControllerSettings,
    EvolutionSettings,
    ValidatedModel,
    check_length,
    setting,
)
from antlab.core.base.units import FIRING, IDLE, SILENT, Change, NetworkSnapshot, Unit
from antlab.core.controllers.rules import breeding, network, rendering
from antlab.core.drawing.sketch import LegendEntry, Sketch
from antlab.core.drawing.theme import Theme
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.jit.structs import Struct
from antlab.core.searches.genetic import BitGeneticAlgorithm
from antlab.core.searches.variation import Breedable, MutationSettings, Operators
from antlab.core.utils.formatting import format_brief


class RuleSettings(ControllerSettings):
    """The `[controller]` section of `rules`."""

    shaping = ("rules",)

    rules: int = setting(16, "Rules in the list.", 1, MAX_RULES, basic=True)


class StoredRule(ValidatedModel):
    """The schema of a rule in a controller file. Like all genomes, it uses indices, not names."""

    when: list[str]
    """One string per sensor, with "1" for each state that matches and "0" for each other."""
    then: str
    """A "1" for each behaviour that is requested, and "0" for each other."""


class RulesGenome(ValidatedModel):
    """The schema of a rule list's `genome` in a controller file."""

    rules: list[StoredRule]


class RuleList(Breedable[RuleSettings]):
    """The `rules` architecture, evolved by the genetic algorithm."""

    kind = "rules"
    title = "List of rules"
    about = (
        "It goes down a list of if-then rules, and follows the first that fits, which is lit in "
        "amber."
    )
    Settings = RuleSettings
    search = BitGeneticAlgorithm
    evolution_defaults = {"mutation": 0.03}
    kernels = Kernels(network.develop_genome, network.compute_answers, network.write_activity)

    @cached_property
    def _rule_size(self) -> int:
        """The bytes of one rule."""
        return self.interface.inputs + len(self.interface.behaviours)

    @property
    def genome_size(self) -> int:
        """The bytes of a genome: for each rule, one per input and one per behaviour."""
        return self.settings.rules * self._rule_size

    @property
    def activity_size(self) -> int:
        """The length of the activity: one level per rule."""
        return self.settings.rules

    def get_rule_table(self, genome: Bytes) -> RuleTable:
        """Return a `RuleTable` that shares its memory with `genome`."""
        return RuleTable(self.interface, genome.view(bool).reshape(-1, self._rule_size))

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `RulesState` that uses `buffers`."""
        return network.make_state(self.interface, self.settings.rules, buffers)

    def operators(self, evolution: EvolutionSettings) -> Operators:
        """Return operators that redraw conditions and behaviours, and cross between two rules."""
        assert isinstance(evolution, MutationSettings)
        return breeding.build_operators(self.interface, self.settings.rules, evolution.mutation)

    def check(self, genomes: Bytes) -> None:
        """Raise `InputError` if `genomes` have the wrong shape or a byte above 1."""
        super().check(genomes)
        if genomes.max(initial=0) > 1:
            raise InputError(f"genome.rules: each flag must be 0 or 1; got {genomes.max()}.")

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form, with one `StoredRule` dictionary per rule."""
        ends = self.interface.first_inputs + self.interface.state_counts
        rules = []
        for flags in genome.reshape(-1, self._rule_size) + ord("0"):
            *when, then = (part.tobytes().decode() for part in np.split(flags, ends))
            rules.append({"when": when, "then": then})
        return {"rules": rules}

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, rejecting strings of the wrong length or characters."""
        rules = RulesGenome.parse(data, "genome").rules
        check_length("genome.rules", rules, self.settings.rules)
        sizes = [*self.interface.state_counts.tolist(), len(self.interface.behaviours)]
        for index, rule in enumerate(rules):
            groups = [*rule.when, rule.then]
            if list(map(len, groups)) != sizes or "".join(groups).strip("01"):
                raise InputError(
                    f"genome.rules[{index}] must have a 0 or a 1 for each state of each sensor, "
                    f"and for each behaviour: strings of lengths {sizes}; "
                    f"got {format_brief(str(groups))}."
                )
        flags = "".join("".join([*rule.when, rule.then]) for rule in rules)
        return np.frombuffer(flags.encode(), np.uint8) - ord("0")

    def units(self, genome: Bytes) -> list[Unit]:
        """Return a `Unit` for each rule. Their names count from 1."""
        return [Unit(n, f"rule {n + 1}", "rule") for n in range(self.settings.rules)]

    def clamped(self, genome: Bytes, unit: Unit, firing: bool) -> Bytes:
        """Return a copy of `genome` in which the rule `unit` matches all readings, or none."""
        genome = genome.copy()
        self.get_rule_table(genome).allowed[unit.number] = firing
        return genome

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return a `Change` for each flag that differs."""
        effects = [f"fits {name}" for name in self.interface.input_names]
        effects += [f"asks for {name}" for name in self.interface.behaviours]
        changes = []
        for offset in np.flatnonzero(old != new).tolist():
            rule, flag = divmod(offset, self._rule_size)
            text = f"it {'now' if new[offset] else 'no longer'} {effects[flag]}"
            changes.append(Change(f"rule {rule + 1}", text, rule, (offset,)))
        return changes

    def explain(self, genome: Bytes, activity: Array) -> list[tuple[str, list[int]]]:
        """Return one sentence that names the first matching rule, or says that none matches."""
        for index in np.flatnonzero(activity == FIRING).tolist():
            return [
                (
                    f"Rule {index + 1} is the first to fit. {self._decode_rule(genome, index)}",
                    [index],
                )
            ]
        return [("No rule fits", [])]

    def unit_state(self, genome: Bytes, unit: Unit, activity: Array) -> str:
        """Return whether the rule `unit` was reached and matched, followed by its text."""
        states = {IDLE: "not reached", SILENT: "does not fit", FIRING: "followed"}
        return f"{states[activity[unit.number]]}. {self._decode_rule(genome, unit.number)}"

    def sketch(self, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
        """Return a sketch of the rules, with the first matching one highlighted."""
        return rendering.build_list_sketch(self.get_rule_table(snapshot.genome), snapshot, theme)

    def legend(self, theme: Theme) -> list[LegendEntry]:
        """Return legend entries for the three states of a rule."""
        return rendering.build_legend(theme)

    def robot_code(self, genome: Bytes) -> RobotCode:
        """Return the export data: the flags of `genome`, packed eight to a byte."""
        flags = np.packbits(genome, bitorder="little").tobytes()
        constants = {"RULES": self.settings.rules}
        return RobotCode(Path(__file__).parent, constants, {"flags": flags}, working_bytes=0)

    def _decode_rule(self, genome: Bytes, index: int) -> Rule:
        return self.get_rule_table(genome).describe_rule(index)
