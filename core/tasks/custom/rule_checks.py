"""Checks on each statement of a user's rules and of their helpers, made as numba compiles it."""

import random
from contextlib import AbstractContextManager

import numpy as np

from antlab.core.errors import InputError
from antlab.core.jit.numba_internals import Statement, visit_statements
from antlab.core.plugins.sources import is_library
from antlab.core.tasks.custom.lossless import create_store_check, format_location


def _check_statement(statement: Statement) -> None:
    """Reject a user's `statement` that calls a global random generator, and guard its store."""
    if is_library(statement.module_name):
        return
    location = format_location(*statement.location)
    generator = getattr(statement.get_called_function(), "__self__", None)
    if isinstance(generator, random.Random | np.random.RandomState):
        raise InputError(
            f"{location} is not deterministic: it uses np.random or random, so a replay "
            "would differ from the scored episode. Use antlab.chance."
        )
    if (store := statement.get_store()) and (check := create_store_check(store, location)):
        statement.emit_store_check(check)


def enable_rule_checks() -> AbstractContextManager[None]:
    """Return a context in which numba compiles users' functions with these checks."""
    return visit_statements(_check_statement)
