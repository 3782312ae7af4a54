"""The decorators that compile kernels, and the directory in which compiled kernels are cached.

Kernels release the GIL and never allocate: with numba's reference counting off, passing an array
costs nothing. Their working memory is allocated in Python and held in a `Struct`.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from platformdirs import user_cache_path

from antlab.core.jit.numba_internals import (
    compile_with_cache,
    install_compile_listener,
    link_as_fragment,
    make_jit_decorator,
)

to_int64: Callable[[Any], int] = cast(Any, np.int64)
"""In a kernel, converts any integer or boolean to int64, the type that `int` annotates."""

KERNEL_OPTIONS: dict[str, Any] = {"counts_references": False, "nogil": True, "error_model": "numpy"}


@cache
def get_cache_directory() -> Path | None:
    """Create and return the directory of cached kernels, or return None if it is not writable.

    Its name is a hash of all source files under `core`. numba checks only a kernel's own file, but
    the functions and constants that are compiled into it may come from any other.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    root = os.environ.get("ANTLAB_CACHE") or user_cache_path("antlab")
    directory = Path(root) / digest.hexdigest()[:16]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return None
    return directory


def is_cache_empty() -> bool:
    """Return whether the cache directory is writable and holds no compiled kernel yet."""
    directory = get_cache_directory()
    return directory is not None and not any(directory.glob("*/*.nbi"))


def _is_core_function(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("antlab.core.")


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` as a kernel that Python and other kernels can call.

    It is compiled on first use, and cached on disk if it is defined in `antlab.core`.
    """
    if not _is_core_function(function):
        return cast(Function, make_jit_decorator(**KERNEL_OPTIONS)(function))
    directory = get_cache_directory()
    compiled = (
        compile_with_cache(directory, function, **KERNEL_OPTIONS)
        if directory
        else make_jit_decorator(**KERNEL_OPTIONS)(function)
    )
    return cast(Function, link_as_fragment(compiled))


def compile_user_kernel[Function: Callable[..., Any]](
    function: Function, digest: str | None, **options: Any
) -> Function:
    """Return `function`, a closure around a user's rules, as a kernel that may allocate arrays.

    It is cached on disk under `digest`, a hash of its code, unless that is None. `options` are
    passed to `numba.njit`.
    """
    options |= {"counts_references": True, "nogil": True}
    directory = get_cache_directory()
    if directory is None or digest is None:
        return cast(Function, make_jit_decorator(**options)(function))
    function.__qualname__ = f"{function.__name__}_{digest}"
    return cast(Function, compile_with_cache(directory, function, **options))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` to be inlined into the kernels that call it. Python cannot call it."""
    compiled = make_jit_decorator(forceinline=True, callable_from_python=False, **KERNEL_OPTIONS)(
        function
    )
    return cast(Function, link_as_fragment(compiled) if _is_core_function(function) else compiled)


def macro[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` like `inline`, if it returns an array view or takes functions.

    numba inlines it before type inference, which is slow to compile.
    """
    decorator = make_jit_decorator(inline="always", callable_from_python=False, **KERNEL_OPTIONS)
    return cast(Function, decorator(function))


def notify_on_first_compile(callback: Callable[[], object]) -> AbstractContextManager[None]:
    """Return a context manager that calls `callback` once, when numba first compiles in it."""
    return cast(AbstractContextManager[None], install_compile_listener(cache(callback)))
