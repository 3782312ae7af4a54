"""Choosing the evaluator for a task and an architecture."""

from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.boards import Boards
from antlab.core.base.evaluator import Evaluator
from antlab.core.base.python_task import PythonTask
from antlab.core.base.task import Task
from antlab.core.evaluation.controller_check import CheckedEvaluator
from antlab.core.evaluation.process_evaluator import ProcessEvaluator
from antlab.core.evaluation.thread_evaluator import ThreadEvaluator
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.plugins.sources import is_plugin


def create_evaluator(
    task: Task[Any],
    architecture: Architecture[Any],
    boards: Boards,
    thread_pool: ThreadPool,
    use_shortcuts: bool = True,
    records_final_states: bool = False,
) -> Evaluator:
    """Return an evaluator for `architecture` on `boards`.

    It uses processes for a `PythonTask`, else threads. For a plug-in controller it is wrapped in a
    `CheckedEvaluator`. `records_final_states` allows passing `final_states` to `score_uncached`.
    """
    evaluator: Evaluator
    if isinstance(task, PythonTask):
        evaluator = ProcessEvaluator(task, architecture, boards, thread_pool, use_shortcuts)
    else:
        evaluator = ThreadEvaluator(
            task, architecture, boards, thread_pool, use_shortcuts, records_final_states
        )
    return CheckedEvaluator(evaluator, architecture) if is_plugin(type(architecture)) else evaluator
