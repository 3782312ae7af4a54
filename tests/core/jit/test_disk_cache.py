"""The disk cache of compiled functions, `numba_internals.compile_with_cache`."""

import importlib
from pathlib import Path

import numba
import pytest
from filelock import FileLock

from antlab.core.jit import numba_internals as internals
from antlab.core.jit.numba_internals import compile_with_cache


def double(value):
    return 2 * value


def count_cache_hits(directory):
    compiled = compile_with_cache(directory, double, counts_references=False)
    assert compiled(21) == 42
    return sum(compiled.stats.cache_hits.values())


def test_jit_cache_uses_given_directory_without_changing_numba_config(monkeypatch):
    """A second dispatcher hits the cache. If the lock fails, a new signature compiles unsaved."""
    Path("cached_module.py").write_text("def double(value):\n    return 2 * value\n")
    monkeypatch.syspath_prepend(Path.cwd())
    function, numba_cache_directory = (
        importlib.import_module("cached_module").double,
        numba.config.CACHE_DIR,
    )

    def compile_cached():
        return internals.compile_with_cache(
            Path("cache").resolve(), function, counts_references=False
        )

    assert (compile_cached()(2), numba_cache_directory) == (4, numba.config.CACHE_DIR)
    reloaded = compile_cached()
    assert (reloaded(2), len(reloaded.stats.cache_hits)) == (4, 1)

    def raise_os_error(*_, **__):
        raise OSError("disk full")

    monkeypatch.setattr(FileLock, "acquire", raise_os_error)
    assert compile_cached()(0.5) == 1
    assert len(list(Path("cache").rglob("*.nbc"))) == 1


def test_recreated_closure_over_new_numba_dispatcher_hits_jit_disk_cache():
    def compile_cached():
        inner = numba.njit(lambda value: value + 1)  # numba hashes each new dispatcher differently

        def outer(value):
            return inner(value)

        return internals.compile_with_cache(Path("cache").resolve(), outer, counts_references=False)

    assert compile_cached()(1) == 2
    reloaded = compile_cached()
    assert (reloaded(1), len(reloaded.stats.cache_hits)) == (2, 1)


@pytest.mark.parametrize(
    ("pattern", "corrupt"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[: len(data) // 2]),
        ("*.nbc", lambda data: b""),
        ("*.nbc", lambda data: data[: len(data) // 2]),
        ("*.nbc", lambda data: data[:200] + bytes(400) + data[600:]),
    ],
)
def test_corrupt_jit_cache_file_causes_cache_miss_and_is_rewritten(tmp_path, pattern, corrupt):
    assert count_cache_hits(tmp_path) == 0
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(corrupt(path.read_bytes()))
    assert count_cache_hits(tmp_path) == 0
    assert count_cache_hits(tmp_path) == 1
