"""How antlab's own definitions appear in the hash of a class from a script or notebook.

That hash is stored with each run, so it must not change when antlab moves a definition, or adds an
attribute or a setting to a base class. The tables here describe antlab 0.2.0, whose hashes depended
on all three. They are frozen: a new public name needs no entry.
"""

import re

_NAMES_BY_RELEASED_MODULE = {
    "analysis.comparison": "compare diverge",
    "analysis.expertise": "expert_scores expert_shares",
    "analysis.gallery": "survey",
    "analysis.leaps": "find_leaps",
    "analysis.lesions": "prune rank_lesions",
    "analysis.modules": "find_modules",
    "analysis.replay": "Replay",
    "analysis.robustness": "active_voters r_p robustness_over",
    "analysis.rules": "find_rules",
    "analysis.stepping": "Episode",
    "analysis.timeline": "board_map",
    "analysis.why": "explain what_if",
    "api": "open",
    "drawing.sketch": "Discs Lines Polygons Sketch Text",
    "drawing.theme": "Theme",
    "ecosystem": "gymnasium_env pettingzoo_env",
    "ecosystem.policy": "Policy",
    "errors": "InputError SaveError",
    "experiments.batches": "evaluate",
    "experiments.board_file": "read_board",
    "experiments.controller": "Controller",
    "experiments.drafts": "presets",
    "experiments.task_check": "check_task",
    "export.exporting": "export",
    "export.figures": (
        "plot_board_map plot_curves plot_network plot_raster plot_robustness plot_world"
    ),
    "kernels.arrays": "scratch",
    "kernels.compile": "inline kernel",
    "kernels.structs": "Struct",
    "model.architecture": "Architecture Kernels RobotCode",
    "model.boards": "Board Square",
    "model.network": "Buffers",
    "model.search": "Search SearchState",
    "model.settings": "ControllerSettings EvolutionSettings TaskSettings memory_setting setting",
    "model.units": "Change Link NetworkSnapshot Unit",
    "model.world": "World",
    "runs.launch": "evolve fork resume",
    "runs.loading": "load_controller load_experiment",
    "runs.run": "Run",
    "searches.flat": "FlatArchitecture",
    "searches.genetic": "GeneticAlgorithm",
    "searches.variation": "Breedable NeuronSettings Operators Parameter sensor_weight threshold",
    "studies.plan": "bundled_studies load_study",
    "studies.plots": "plot_study_curves plot_study_scores",
    "studies.report": "write_report",
    "studies.running": "estimate_study run_study",
    "studies.summary": "bundled_summary summarise_study",
    "tasks.custom.binding": "chance",
    "tasks.custom.loading": "load_task_file write_example_task",
    "tasks.custom.task": "CustomTask",
    "tasks.gym.settings": "GymSettings",
    "tasks.gym.task": "GymTask",
}
_RELEASED_MODULES = {
    name: f"antlab.core.{module}"
    for module, names in _NAMES_BY_RELEASED_MODULE.items()
    for name in names.split()
}

HASHED_INHERITED_FIELDS = frozenset(
    {"steps", "sensor_noise", "memory_bits", "returns", "held_out", "explore", "bins", "cuts"}
)
"""The only settings that are hashed when a user's class inherits them from antlab."""

UNHASHED_ATTRIBUTES = frozenset({"keeps_to_palette", "rules_keep_memory"})
"""The attributes that antlab assigns to a user's class, and that 0.2.0 did not."""


def get_stable_module(module_name: str, qualified_name: str) -> str:
    """Return the module name under which `qualified_name` of `module_name` is hashed.

    For a definition in `antlab.core`, that is its module in 0.2.0 if it was public then, or else
    "antlab". Any other definition keeps `module_name`.
    """
    if not str(module_name).startswith("antlab.core."):
        return module_name
    return _RELEASED_MODULES.get(qualified_name.partition(".")[0], "antlab")


def format_stable_repr(value: object) -> str:
    """Return `repr(value)` without memory addresses, and with stable modules for antlab's names."""
    return re.sub(
        r"(antlab\.core(?:\.[a-z_0-9]+)+)\.([A-Z]\w*)",
        lambda match: f"{get_stable_module(match[1], match[2])}.{match[2]}",
        re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)),
    )
