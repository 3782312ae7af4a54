"""The code of a user's class, as plain data that can be sent to another process."""

from dataclasses import dataclass
from typing import NamedTuple

FILE_MODULE_PREFIX = "antlab_task_"
"""The start of the module name under which a user's file is executed. Stored hashes cover it."""


class SourceFile(NamedTuple):
    """A module's path and source text. A package's path ends in `__init__.py`."""

    path: str
    source: str


@dataclass(frozen=True)
class UserCode:
    """Everything that another process needs to recreate a user's class."""

    kind: str
    digest: str
    """A hash of the code, which runs store."""
    part_hashes: dict[str, str]
    """A hash of each file or global that `digest` covers, so that a change can be named."""
    modules: dict[str, SourceFile]
    """The sources to send to a process that lacks the user's files, by module name."""
    module_name: str = ""
    """The module that defines the class. Empty for a script or a notebook."""
    pickled_class: bytes = b""
    """The pickled class, if it is from a script or a notebook. It is never stored in a file."""
    pickle_error: str = ""
    """The error message, if pickling the class failed."""
    data_digest: str = ""
    """For a class from a file, a hash of the data that the file loaded when it was executed."""

    @property
    def version(self) -> tuple[str, str]:
        """The digests of the code and of the data, which together identify a loaded class."""
        return self.digest, self.data_digest

    @property
    def key(self) -> str:
        """The key in `CodeStore.file_codes`, under which newer code replaces this."""
        return self.kind
