"""Loading task files. Only a file that the user names is executed; no data file can name one."""

from collections.abc import Iterable
from pathlib import Path

from antlab.core.base.settings import normalize_config
from antlab.core.errors import InputError, format_suggestion, prefix_errors
from antlab.core.plugins.files import execute_file, find_subclasses
from antlab.core.plugins.store import CODE_STORE
from antlab.core.plugins.user_code import SourceFile, UserCode
from antlab.core.tasks.custom.base import UserTaskBase, load_task_class
from antlab.core.tasks.custom.env_files import GYMNASIUM_KIND, EnvRegistrySnapshot, get_env_ids
from antlab.core.tasks.registry import TASKS
from antlab.core.utils.files import PathArgument, read_text, write_text
from antlab.core.utils.formatting import format_brief
from antlab.resources import RESOURCE_DIRECTORY

EXAMPLES = {
    "foraging": ("templates/foraging.py.txt", "foraging"),
    "santa-fe": ("tasks/santa_fe.py", "my-santa-fe"),
    "tartarus": ("tasks/tartarus.py", "my-tartarus"),
    "gymnasium": ("templates/environment.py.txt", "corridor"),
}
"""For each example name, its resource path and the `kind` that a written copy gets."""


def load_task_file(path: PathArgument) -> list[type[UserTaskBase]]:
    """Execute the Python file at `path`, register its task classes by `kind`, and return them.

    A file that only registers Gymnasium ids returns an empty list; `task.env` can then name them.
    """
    with prefix_errors(path):
        file = SourceFile(str(Path(path).resolve()), read_text(Path(path)))
        env_snapshot = EnvRegistrySnapshot(file)
        module, sources = execute_file(file)
        classes = find_subclasses(module, UserTaskBase)  # type: ignore[type-abstract]
        if not classes and not env_snapshot.add_file_code(module.__name__, sources):
            raise InputError(
                "the file defines no subclass of antlab.CustomTask or antlab.GymTask, and "
                "registers no Gymnasium id. antlab new-task writes an example."
            )
        # A class without a kind is a base for the others, if there are any.
        task_classes = [candidate for candidate in classes if hasattr(candidate, "kind")] or classes
        for task_class in task_classes:
            task_class.check_definition()
            TASKS.register(task_class)
            CODE_STORE.add_file_class(task_class, sources)
        return task_classes


def load_task_sections(path: PathArgument) -> dict[str, dict[str, str]]:
    """Load the task file at `path`, and return a `[task]` section that selects each of its tasks.

    The keys are the tasks' kinds, or the Gymnasium ids if the file defines no class.
    """
    if tasks := load_task_file(path):
        return {task.kind: {"kind": task.kind} for task in tasks}
    env_ids = get_env_ids(str(Path(path).resolve()))
    return {env_id: {"kind": GYMNASIUM_KIND, "env": env_id} for env_id in env_ids}


def register_task_codes(codes: Iterable[UserCode]) -> None:
    """Load and register the task class for each of `codes`, as sent to a worker by its parent."""
    for code in codes:
        TASKS.register(load_task_class(code))
        CODE_STORE.file_codes[code.key] = code


def write_example_task(path: PathArgument, force: bool = False, like: str = "foraging") -> str:
    """Write a copy of the example task named `like` to `path`, and return the copy's `kind`.

    `like` is a key of `EXAMPLES`. An existing file is overwritten only with `force`.
    """
    if (name := normalize_config(like)) not in EXAMPLES:
        raise InputError(
            f"like must name an example task; got {format_brief(like)}. "
            f"{format_suggestion(str(name), EXAMPLES)}"
        )
    resource_path, kind = EXAMPLES[name]
    text = read_text(RESOURCE_DIRECTORY / resource_path).replace(
        f'kind = "{name}"', f'kind = "{kind}"'
    )
    write_text(path, text, force)
    return kind
