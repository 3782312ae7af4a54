"""The Python API: everything here is `antlab.NAME`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from antlab.core.analysis.board_survey import survey
from antlab.core.analysis.comparison import compare, diverge
from antlab.core.analysis.episode import Episode
from antlab.core.analysis.expert_usage import expert_scores, expert_shares
from antlab.core.analysis.explanation import explain, what_if
from antlab.core.analysis.leaps import find_leaps
from antlab.core.analysis.lesions import rank_lesions
from antlab.core.analysis.modules import find_modules
from antlab.core.analysis.pruning import prune
from antlab.core.analysis.replay import Replay
from antlab.core.analysis.robustness import active_voters, r_p, robustness_over
from antlab.core.analysis.rules import find_rules
from antlab.core.analysis.timeline import board_map
from antlab.core.base.architecture import Architecture, Kernels, RobotCode
from antlab.core.base.boards import STEP_X, STEP_Y, Board, Square
from antlab.core.base.network import Buffers
from antlab.core.base.search import Search, SearchState
from antlab.core.base.settings import (
    ControllerSettings,
    EvolutionSettings,
    TaskSettings,
    memory_setting,
    setting,
)
from antlab.core.base.units import FIRING, IDLE, SILENT, Change, Link, NetworkSnapshot, Unit
from antlab.core.base.world import World
from antlab.core.config.presets import presets
from antlab.core.drawing.sketch import Discs, Lines, Polygons, Sketch, Text
from antlab.core.drawing.theme import Theme
from antlab.core.ecosystem import gymnasium_env, notebook, pettingzoo_env
from antlab.core.ecosystem.policy import Policy
from antlab.core.errors import InputError, SaveError
from antlab.core.evaluation.batch import evaluate
from antlab.core.evaluation.controller import Controller
from antlab.core.evaluation.task_check import check_task
from antlab.core.evolution.launch import evolve, fork, resume
from antlab.core.evolution.loading import load_controller, load_experiment
from antlab.core.evolution.run import Run
from antlab.core.export.dispatch import export
from antlab.core.jit.arrays import scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.structs import Struct
from antlab.core.searches.flat import FlatArchitecture
from antlab.core.searches.genetic import GeneticAlgorithm
from antlab.core.searches.variation import (
    Breedable,
    NeuronSettings,
    Operators,
    Parameter,
    sensor_weight,
    threshold,
)
from antlab.core.storage.board_file import read_board as load_board
from antlab.core.studies.aggregation import summarise_study
from antlab.core.studies.plan import bundled_studies, load_study
from antlab.core.studies.runner import estimate_study, run_study
from antlab.core.studies.summary import bundled_summary
from antlab.core.tasks.custom.loading import load_task_file, write_example_task
from antlab.core.tasks.custom.rule_state import chance
from antlab.core.tasks.custom.task import CustomTask
from antlab.core.tasks.gym.settings import GymSettings
from antlab.core.tasks.gym.task import GymTask
from antlab.core.utils.files import PathArgument

if TYPE_CHECKING:
    from antlab.core.export.figures import (
        plot_board_map,
        plot_curves,
        plot_network,
        plot_raster,
        plot_robustness,
        plot_world,
    )
    from antlab.core.studies.plots import plot_study_curves, plot_study_scores
    from antlab.core.studies.report import write_report

__all__ = [
    "FIRING",
    "IDLE",
    "SILENT",
    "STEP_X",
    "STEP_Y",
    "Architecture",
    "Board",
    "Breedable",
    "Buffers",
    "Change",
    "Controller",
    "ControllerSettings",
    "CustomTask",
    "Discs",
    "Episode",
    "EvolutionSettings",
    "FlatArchitecture",
    "GeneticAlgorithm",
    "GymSettings",
    "GymTask",
    "InputError",
    "Kernels",
    "Lines",
    "Link",
    "NetworkSnapshot",
    "NeuronSettings",
    "Operators",
    "Parameter",
    "Policy",
    "Polygons",
    "Replay",
    "RobotCode",
    "Run",
    "SaveError",
    "Search",
    "SearchState",
    "Sketch",
    "Square",
    "Struct",
    "TaskSettings",
    "Text",
    "Theme",
    "Unit",
    "World",
    "active_voters",
    "board_map",
    "bundled_studies",
    "bundled_summary",
    "chance",
    "check_task",
    "compare",
    "diverge",
    "estimate_study",
    "evaluate",
    "evolve",
    "expert_scores",
    "expert_shares",
    "explain",
    "export",
    "find_leaps",
    "find_modules",
    "find_rules",
    "fork",
    "gymnasium_env",
    "inline",
    "kernel",
    "load_board",
    "load_controller",
    "load_experiment",
    "load_study",
    "load_task_file",
    "memory_setting",
    "open",
    "pettingzoo_env",
    "plot_board_map",
    "plot_curves",
    "plot_network",
    "plot_raster",
    "plot_robustness",
    "plot_study_curves",
    "plot_study_scores",
    "plot_world",
    "presets",
    "prune",
    "r_p",
    "rank_lesions",
    "resume",
    "robustness_over",
    "run_study",
    "scratch",
    "sensor_weight",
    "setting",
    "summarise_study",
    "survey",
    "threshold",
    "what_if",
    "write_example_task",
    "write_report",
]


def open(path: PathArgument) -> Run:
    """Return the `Run` that is stored in the file at `path`."""
    return Run(path)


def __getattr__(name: str) -> Any:
    """Return the public name `name` from a module that needs matplotlib, importing it lazily."""
    for module in ("export.figures", "studies.plots", "studies.report") * (name in __all__):
        if attribute := getattr(import_module(f"antlab.core.{module}"), name, None):
            return attribute
    raise AttributeError(name)


notebook.install_html_display()
