"""The common base of user-defined tasks: registration, hashing, result caching and pickling."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ClassVar, cast

from antlab.core.base.settings import normalize_config
from antlab.core.base.task import Task
from antlab.core.errors import InputError
from antlab.core.plugins.data_files import list_changed_files, track_data_files
from antlab.core.plugins.sources import is_unimportable
from antlab.core.plugins.store import CODE_STORE
from antlab.core.plugins.user_code import FILE_MODULE_PREFIX, UserCode
from antlab.core.tasks.custom.env_files import EnvFileCode
from antlab.core.tasks.custom.rule_checks import enable_rule_checks
from antlab.core.tasks.registry import TASKS
from antlab.core.utils.cache import LruCache

BUILT_IN_PREFIXES = ("antlab.core.", "antlab.resources.")
MAX_CACHED_RESULTS = 16

_result_cache: LruCache[tuple[object, ...], Any] = LruCache(MAX_CACHED_RESULTS)
"""The results of `UserTaskBase._compute_cached`. A key starts with the task's class."""


class UserTaskBase(Task[Any]):
    """The base class of `CustomTask` and `GymTask`. Defining a subclass registers its `kind`.

    A bundled subclass is versioned by `revision`, and a user's subclass by a hash of its code.
    """

    required_attributes: ClassVar[tuple[tuple[str, ...], ...]]
    """Groups of alternative attribute names. A subclass must define one name of each group."""

    def __init_subclass__(cls) -> None:
        # Without a kind, it is an abstract base or is still being unpickled.
        if "kind" not in vars(cls):
            return
        cls.check_definition()
        # A task file's classes are registered only after the whole file has been executed.
        if not cls.__module__.startswith((FILE_MODULE_PREFIX, *BUILT_IN_PREFIXES)):
            TASKS.register(cls)
            if not is_unimportable(cls):
                CODE_STORE.get_code(cls)  # hash it now, before its file can be edited

    @classmethod
    def check_definition(cls) -> None:
        """Raise `InputError` if the class lacks a required attribute or has an invalid name.

        `kind` and the names and choices of its settings must be lower-case. Also sets a default
        `title`.
        """
        missing = [
            " or ".join(names)
            for names in cls.required_attributes
            if not any(hasattr(cls, name) for name in names)
        ]
        if missing:
            raise InputError(
                f"{cls.__name__} lacks {', '.join(missing)}, which a task must define."
            )
        if not (isinstance(cls.kind, str) and re.fullmatch(r"[a-z][a-z0-9-]*", cls.kind)):
            raise InputError(
                "kind must be a lower-case letter followed by any lower-case letters, digits and "
                f"hyphens; got {cls.kind!r}."
            )
        for field in cls.Settings.describe_fields():
            for text in (field.name, *field.choices):
                if text != normalize_config(text):
                    raise InputError(
                        f"Settings.{field.name}: a name or choice must be lower-case, because "
                        f"experiment files are converted to lower case; got {text!r}."
                    )
        cls.title = vars(cls).get("title", cls.kind.capitalize())

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.user_code = self._find_code()
        if self.user_code:
            _ = self.data_hashes  # before running the task can alter the values
            self._discard_stale_results()

    @property
    def data_hashes(self) -> dict[str, str]:
        """A hash of each value that a user's code refers to, by name. Empty for a bundled task."""
        code = self.user_code
        return CODE_STORE.get_value_hashes(self._definition, code) if code else {}

    @property
    def _definition(self) -> Any:
        """The user's class or function from which the task's data can be reached."""
        return type(self)

    def _find_code(self) -> UserCode | None:
        """Return the code of this task's class, or None if it is bundled with antlab."""
        return None if self._is_bundled else CODE_STORE.get_code(type(self), enable_rule_checks)

    def pin_code(self, code: UserCode | None) -> None:
        """Make `code`, an earlier version of this class's code, the code of this task.

        In a notebook, the class may have changed since a controller was evolved with it. A bundled
        class is unaffected: any code that it has is selected by its settings.
        """
        if not self._is_bundled:
            self.user_code = code

    @property
    def _is_bundled(self) -> bool:
        """Whether this task's class is part of antlab."""
        return self.__module__.startswith(BUILT_IN_PREFIXES)

    @property
    def data_file_hashes(self) -> dict[str, str]:
        """A hash of each file that tasks of this class have read in this process, by path."""
        return dict(CODE_STORE.data_file_hashes[type(self)])

    def _discard_stale_results(self) -> None:
        """Drop this class's cached results if one of its data files has changed."""
        file_hashes = CODE_STORE.data_file_hashes[type(self)]
        for name in list_changed_files(self.user_code, file_hashes):
            del file_hashes[name]
            _result_cache.evict_where(lambda key: key[0] is type(self))

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self.requested_settings.to_dict()
        if not self.user_code:
            return _unpickle_bundled_task, (type(self), settings)
        return _unpickle_user_task, (self.user_code, settings)

    @property
    def name(self) -> str:
        """The task's name in error messages."""
        return self.kind

    @property
    def _cache_key(self) -> object:
        """The value that distinguishes cached results of tasks with equal class and settings."""
        return self.code_digest

    def _use_task_modules(self) -> AbstractContextManager[None]:
        """Return a context in which the user's import statements get the hashed modules."""
        return CODE_STORE.use_modules(self.user_code) if self.user_code else nullcontext()

    def _track_data_files(self) -> AbstractContextManager[None]:
        """Return a context that records the files read in it in `data_file_hashes`."""
        file_hashes = CODE_STORE.data_file_hashes[type(self)]
        return track_data_files(self.user_code, file_hashes) if self.user_code else nullcontext()

    def _wrap_error(self, error: Exception, function_name: str = "") -> InputError:
        """Return `error` as an `InputError` that names this task and any `function_name`."""
        prefix = f"{self.name}: {function_name} fails" if function_name else self.name
        if isinstance(error, InputError):
            return InputError(f"{prefix}: {error}", error.keys)
        return InputError(f"{prefix}: {type(error).__name__}: {error}")

    @contextmanager
    def _guard_user_code(self, function_name: str) -> Iterator[None]:
        """Provide the context for calling the user's Python function `function_name`.

        It activates the task's modules, tracks data files, and wraps exceptions in `InputError`.
        """
        try:
            with self._use_task_modules(), self._track_data_files():
                yield
        except Exception as error:
            raise self._wrap_error(error, function_name) from error

    def _compute_cached[T](self, function_name: str, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached by `function_name` and the task's class, code and settings.

        The cache is shared between instances, because a task is built for every loaded controller.
        """

        def compute_guarded() -> T:
            with self._guard_user_code(function_name):
                return compute()

        key = type(self), function_name, self._cache_key, repr(self.settings)
        return cast(T, _result_cache.get_or_create(key, compute_guarded))


def load_task_class(code: UserCode) -> Any:
    """Return the task class that runs `code`, loading that code if this process lacks it."""
    if isinstance(code, EnvFileCode):
        code.register_envs()
        return TASKS[code.kind]
    return CODE_STORE.load_class(code)


def _unpickle_bundled_task(
    task_class: type[UserTaskBase], settings: dict[str, Any]
) -> UserTaskBase:
    """Return an instance of the bundled `task_class` with the serialized `settings`."""
    return task_class(task_class.Settings.parse(settings))


def _unpickle_user_task(code: UserCode, settings: dict[str, Any]) -> UserTaskBase:
    """Return the task for `code` and `settings`, loading its class if this process lacks it."""
    registered_class = TASKS.get_loaded(code.kind)
    task_class = load_task_class(code)
    TASKS.register(registered_class or task_class)
    task: UserTaskBase = task_class(task_class.Settings.parse(settings))
    task.pin_code(code)
    return task
