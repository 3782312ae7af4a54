"""Stage 4, build: from validated settings to a task, an architecture and an `Experiment`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import START_FROM_KEY, EvolutionSettings
from antlab.core.base.task import Task
from antlab.core.config.interface_signature import InterfaceSignature
from antlab.core.config.kinds import resolve_classes
from antlab.core.config.merging import apply_overrides
from antlab.core.config.raw_config import SECTIONS, RawConfig
from antlab.core.config.start_controller import StartingController
from antlab.core.config.upgrades import upgrade_stored_config
from antlab.core.config.validation import validate_evolution, validate_section, validate_seed
from antlab.core.jit.arrays import Bytes
from antlab.core.tasks.custom.base import UserTaskBase


@dataclass(frozen=True, eq=False)
class Experiment:
    """The resolved settings and objects that determine a run."""

    seed: int
    task: Task[Any]
    architecture: Architecture[Any]
    evolution: EvolutionSettings
    start: StartingController | None = None
    """The controller that the run starts from, if any."""
    start_genome: Bytes | None = None
    """The genome of `start`, converted to the layout of `architecture`."""

    @classmethod
    def from_stored(
        cls, settings: RawConfig, signature: InterfaceSignature | None = None
    ) -> Experiment:
        """Return the experiment for the `settings` of a stored file, with its stored `signature`.

        Settings added since get their backward-compatible values, and checks for new work are
        skipped.
        """
        config = upgrade_stored_config(settings)
        return _build_around_task(config, build_task(config, signature=signature))

    def to_dict(self) -> RawConfig:
        """Return every setting as a config that JSON and TOML can hold."""
        sections = serialize_task_and_controller(self.task, self.architecture)
        start = {START_FROM_KEY: self.start.to_dict()} if self.start else {}
        return {"seed": self.seed, **sections, "evolution": self.evolution.to_dict(), **start}

    def with_settings(self, settings: Mapping[str, Any]) -> Experiment:
        """Return a copy with `settings` overridden, such as {"evolution.generations": 50}."""
        return build_experiment(apply_overrides(self.to_dict(), settings), self.task)

    def find_inactive_settings(self) -> dict[str, str]:
        """Return the dotted key of each setting that has no effect here, with the reason."""
        sections = (
            self.task.find_inactive_settings(),
            self.architecture.settings.find_inactive_keys(),
            self.evolution.find_inactive_keys(),
        )
        initial_only_names = self.architecture.settings.founding if self.start else ()
        inactive = {
            f"controller.{name}": "while the run starts from a controller"
            for name in initial_only_names
        }
        if self.task.board_count == 1:
            inactive["evolution.boards"] = "while the task has a single board"
        if not self.task.score_unit.has_goal:
            inactive["evolution.stop_at"] = "while the task has no goal, which task.returns can set"
        return inactive | {
            f"{section}.{name}": reason
            for section, reasons in zip(SECTIONS, sections, strict=True)
            for name, reason in reasons.items()
        }


def build_experiment(config: RawConfig, previous_task: Task[Any] | None = None) -> Experiment:
    """Return the experiment for the merged `config`, validating each section before it is used.

    If `config` changes existing work, `previous_task` is that work's task (see
    `build_checked_task`). An invalid setting or an exceeded limit raises `InputError`.
    """
    return _build_around_task(config, build_checked_task(config, previous_task))


def _build_around_task(config: RawConfig, task: Task[Any]) -> Experiment:
    """Return the experiment for `config`, given the `task` that was built from it."""
    seed = validate_seed(config)
    architecture = build_architecture(config, task)
    evolution = validate_evolution(config, task, architecture)
    if START_FROM_KEY not in config:
        return Experiment(seed, task, architecture, evolution)
    start = StartingController.parse(config[START_FROM_KEY], START_FROM_KEY)
    start_genome = start.convert_genome(architecture)
    return Experiment(seed, task, architecture, evolution, start, start_genome)


def build_task(
    config: Mapping[str, Any],
    template: Task[Any] | None = None,
    signature: InterfaceSignature | None = None,
) -> Task[Any]:
    """Return the task that `config` describes.

    If `template` is a task of the same kind, its class and code are reused. A task that derives its
    sensors adopts those of the first available of `template`, the stored `signature` and the
    config's starting controller, so that genomes keep their meaning.
    """
    task_class = resolve_classes(config)[0]
    if template and template.kind == task_class.kind:
        task = type(template)(validate_section(config, "task", template.Settings))
        if isinstance(task, UserTaskBase):
            task.pin_code(template.user_code)
    else:
        task = task_class(validate_section(config, "task", task_class.Settings))
    if template:
        task.adopt_sensors(template.interface.sensors, template.settings.to_dict())
    elif signature:
        task.adopt_sensors(signature.get_sensors(), {})
    elif (
        START_FROM_KEY in config
        and (start := StartingController.parse(config[START_FROM_KEY], START_FROM_KEY)).wiring
    ):
        task.adopt_sensors(start.wiring.get_sensors(), start.task or {})
    return task


def build_checked_task(config: Mapping[str, Any], previous: Task[Any] | None) -> Task[Any]:
    """Return the task of `config`, and reject settings that only stored work may have.

    If `config` changes the settings of the task `previous`, that task is the template, and the
    settings that keep its values are accepted.
    """
    task = build_task(config, template=previous)
    task.check_settings(previous.requested_settings if previous else None)
    return task


def build_architecture(config: Mapping[str, Any], task: Task[Any]) -> Architecture[Any]:
    """Return the architecture that `config` describes, for the interface of `task`."""
    controller_class = resolve_classes(config)[1]
    settings = validate_section(config, "controller", controller_class.Settings)
    return controller_class.from_settings(settings, task.interface)


def serialize_task_and_controller(task: Task[Any], architecture: Architecture[Any]) -> RawConfig:
    """Return a config with the complete `task` and `controller` sections of the arguments."""
    return {
        "task": {"kind": task.kind} | task.requested_settings.to_dict(),
        "controller": {"kind": architecture.kind} | architecture.settings.to_dict(),
    }
