"""Tests of `antlab.app.models.run_library`."""

from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QObject

from antlab.app.models.run_library import MAX_OVERLAY_COUNT, RunEntry, RunLibrary


def create_overlaid_entry(task_kind):
    run = SimpleNamespace(settings={"task": {"kind": task_kind}})
    return RunEntry(Path(f"{task_kind}.antlab"), is_overlaid=True, _run=run)


def test_run_library_limits_chart_overlays_to_recent_runs_of_same_task(qapp, tmp_path):
    """Runs of another task, and runs beyond `MAX_OVERLAY_COUNT`, stop being overlaid."""
    parent = QObject()
    library = RunLibrary(tmp_path, parent)
    task_kinds = ["tiling", "santa-fe", *["tiling"] * (MAX_OVERLAY_COUNT + 1)]
    library.entries = list(map(create_overlaid_entry, task_kinds))
    library.trim_overlays(library.entries[0])
    expected = [True, False, *[True] * MAX_OVERLAY_COUNT, False]
    assert [entry.is_overlaid for entry in library.entries] == expected
