"""Mutation and crossover of single genomes, for users' search algorithms."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from antlab.core.base.architecture import Architecture
from antlab.core.base.task import Task
from antlab.core.config.experiment import (
    build_experiment,
    serialize_task_and_controller,
)
from antlab.core.config.merging import merge_layers
from antlab.core.config.notices import list_inactive_warnings
from antlab.core.config.reading import Layer, read_layer
from antlab.core.config.validation import SeedSettings, check_genome_compatibility
from antlab.core.errors import InputError, emit_warnings
from antlab.core.jit.random import Purpose, make_key
from antlab.core.searches.variation import Breedable, Operators
from antlab.core.utils.cache import ThreadLocalLruCache

MAX_CACHED_OPERATORS = 64
"""The maximum number of cache entries for each architecture and thread."""

_operator_caches: WeakKeyDictionary[Architecture[Any], ThreadLocalLruCache[str, Operators]] = (
    WeakKeyDictionary()
)
"""Each architecture's operators, by `repr(settings)`.

Creating operators takes 1000 times as long as using them, and they are not thread-safe.
"""


def get_operators(
    task: Task[Any], architecture: Architecture[Any], settings: Mapping[str, Any] | None
) -> Operators:
    """Return this thread's cached mutation and crossover operators for `architecture`.

    They have the default rates of a run on `task`, overridden by `settings`.
    """
    if (cache := _operator_caches.get(architecture)) is None:
        cache = _operator_caches[architecture] = ThreadLocalLruCache(MAX_CACHED_OPERATORS)
    return cache.get_or_create(
        repr(settings),
        lambda: _create_operators(task, architecture, {} if settings is None else settings),
    )


def derive_seed_key(seed: int, purpose: Purpose) -> int:
    """Validate a user's `seed`, and return its random key for `purpose`."""
    if type(seed) is not int or not 0 <= seed < 1 << 63:
        seed = SeedSettings.parse({"seed": seed}).seed
    return make_key(seed, purpose)


def _create_operators(
    task: Task[Any], architecture: Architecture[Any], settings: Mapping[str, Any]
) -> Operators:
    """Return new operators. `settings` must change neither the task nor the genome layout."""
    if not isinstance(architecture, Breedable):
        raise InputError(
            f"mutated and crossed do not support controller.kind = {architecture.kind!r}: only its "
            "own search can mutate and recombine its genomes."
        )
    if not isinstance(settings, Mapping):
        raise InputError(
            f'settings must be a mapping, such as {{"evolution.mutation": 0.02}}; got {settings!r}.'
        )
    overrides = read_layer(settings)
    config = merge_layers(Layer(serialize_task_and_controller(task, architecture)), overrides)
    experiment = build_experiment(config, task)
    check_genome_compatibility(architecture, experiment.architecture)
    if "task" in overrides.config and experiment.task.settings != task.settings:
        raise InputError(
            f"settings must not change the task in a mutation; got {settings!r}. Use with_settings."
        )
    emit_warnings(*list_inactive_warnings(experiment, overrides))
    assert isinstance(experiment.architecture, Breedable)
    return experiment.architecture.operators(experiment.evolution)
