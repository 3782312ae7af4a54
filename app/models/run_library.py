"""The window's list of runs: those in the runs directory, and any others that were opened."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import QFile, QObject, QTimer, Signal

from antlab.app.jobs.populations import RankedPopulation
from antlab.app.models.streamed_run import StreamedRun
from antlab.core.base.score_unit import UNITLESS, ScoreUnit
from antlab.core.base.settings import START_FROM_KEY
from antlab.core.config.labels import diff_configs, format_changes
from antlab.core.config.raw_config import RawConfig
from antlab.core.errors import InputError, SaveError
from antlab.core.evolution.metadata import RunMetadata
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Ints
from antlab.core.storage.run_file import open_for_reading
from antlab.core.storage.write_lock import hold_write_lock

MAX_LISTED_RUNS = 300
STALE_SECONDS = 10
POLL_INTERVAL_MS = 1000
TIME_SLICE_SECONDS = 0.01
CHANGE_DELAY_MS = 150
MAX_OVERLAY_COUNT = 5


@dataclass(eq=False)
class RunEntry:
    """One run in the list. Its file is read lazily."""

    path: Path
    is_overlaid: bool = False
    """Whether its validation curve is drawn with the selected run's curves."""
    file_size: int = 0
    modified_ns: int = 0
    is_live: bool = False
    """Whether this window is evolving the run."""
    diversity: Ints | None = None
    """Each generation's diversity, from a replay, if the file lacks that column."""
    listed_score: float | None = None
    listed_unit: ScoreUnit = UNITLESS
    """The unit of `listed_score`. The list shows both until the run is loaded."""
    _run: Run | None = None

    @property
    def run(self) -> Run:
        """The run: the worker's stream while `is_live`, else the file, read on first access."""
        return self._run or self.reload_run()

    @property
    def is_loaded(self) -> bool:
        """Whether `run` is available without reading the file."""
        return self._run is not None

    @property
    def is_growing(self) -> bool:
        """Whether any process is adding generations.

        A killed run is unfinished too, so the file must also have changed within `STALE_SECONDS`.
        """
        is_recent = time.time() - self.modified_ns / 1e9 < STALE_SECONDS
        return self.is_live or (self.run.metadata.status == "unfinished" and is_recent)

    @property
    def saved_generation_count(self) -> int:
        """The number of generations in the run's file."""
        run = self.run
        return run.saved_generation_count if isinstance(run, StreamedRun) else run.generations

    @property
    def latest_population(self) -> RankedPopulation | None:
        """The newest population received from the worker while `is_live`, else None."""
        return self._run.latest_population if isinstance(self._run, StreamedRun) else None

    def update_file_status(self) -> bool:
        """Update `file_size` and `modified_ns`, and return whether the latter changed."""
        with suppress(OSError):
            previous_ns = self.modified_ns
            status = self.path.stat()
            self.file_size = status.st_size
            self.modified_ns = status.st_mtime_ns
            return self.modified_ns != previous_ns
        return False

    def reload_run(self) -> Run:
        """Read the run's file, and cache and return the `Run`."""
        self.update_file_status()
        self._run = Run(self.path)
        return self._run

    def attach_stream(self, run: StreamedRun) -> None:
        """Use the streamed `run` instead of the file, and mark the entry live and overlaid."""
        self._run = run
        self.is_live = self.is_overlaid = True
        self.update_file_status()

    def detach_stream(self, finished_run: Run | None) -> None:
        """Replace the stream with `finished_run`, or by reading the file if that is None."""
        self.is_live = False
        if finished_run:
            self._run = finished_run
            self.update_file_status()
            return
        with suppress(InputError):
            self.reload_run()

    def describe_differences(self, settings: RawConfig) -> str:
        """Return a label of how this run differs from `settings`, or else its file's stem."""
        parts = [format_changes(diff_configs(settings, self.run.settings))]
        if (start := self.run.settings.get(START_FROM_KEY)) != settings.get(START_FROM_KEY):
            parts.append(f"from {start['title'] if start else 'random genes'}")
        return ", ".join(filter(None, parts)) or self.path.stem


class RunLibrary(QObject):
    """The list of runs, newest first. It polls loaded runs for writes by other processes."""

    changed = Signal()
    """Emitted when `entries`, or what the list or the curves show of an entry, has changed."""
    run_extended = Signal(object)
    """Emitted with a `RunEntry` whose file another process has modified."""

    def __init__(self, directory: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[RunEntry] = []
        self._reserved_paths: set[Path] = set()
        self._unscored_entries: list[RunEntry] = []
        self._score_timer = QTimer(self, interval=10)
        self._score_timer.timeout.connect(self._read_scores)
        self._change_timer = QTimer(self, singleShot=True, interval=CHANGE_DELAY_MS)
        self._change_timer.timeout.connect(self.changed)
        self.set_directory(directory)
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._reload_modified_runs)
        self._poll_timer.start()

    def set_directory(self, directory: Path) -> None:
        """Save new runs in `directory`, and list its runs after those already loaded."""
        self.directory = directory.resolve()
        loaded_entries = [entry for entry in self.entries if entry.is_loaded]
        loaded_paths = {entry.path for entry in loaded_entries}
        new_entries = [
            RunEntry(path)
            for path in self.directory.glob("[!.]*.antlab")
            if path not in loaded_paths
        ]
        for entry in new_entries:
            entry.update_file_status()
        self.entries = (
            loaded_entries
            + sorted(new_entries, key=lambda entry: -entry.modified_ns)[:MAX_LISTED_RUNS]
        )
        self._unscored_entries = self.entries[len(loaded_entries) :]
        self._score_timer.start()
        self.changed.emit()

    def reserve_path(self, stem: str, suffix: str = ".antlab") -> Path:
        """Return an unused path `<directory>/<stem>-<number><suffix>`, never the same one twice."""
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SaveError(
                f"Cannot create the runs directory {self.directory}: {error.strerror}."
            ) from None
        paths = (self.directory / f"{stem}-{number}{suffix}" for number in count(1))
        path = next(
            path for path in paths if path not in self._reserved_paths and not path.exists()
        )
        self._reserved_paths.add(path)
        return path

    def find_entry(self, path: Path) -> RunEntry | None:
        """Return the entry whose resolved path is `path`, or None."""
        return next((entry for entry in self.entries if entry.path == path), None)

    def open_run(self, path: Path) -> RunEntry:
        """Return the entry for `path`, adding it if new, and rereading its file unless live."""
        entry = self.find_entry(path.resolve()) or RunEntry(path.resolve())
        if not entry.is_live:
            entry.reload_run()
        return self._add_entry(entry)

    def add_live_run(self, run: StreamedRun) -> RunEntry:
        """Return the entry for `run`, which this window is evolving, adding it if new."""
        entry = self.find_entry(run.path) or RunEntry(run.path)
        entry.attach_stream(run)
        self.trim_overlays(entry)
        return self._add_entry(entry)

    def trim_overlays(self, newest: RunEntry) -> None:
        """Keep the first `MAX_OVERLAY_COUNT` other overlays that have the task of `newest`."""
        task_kind = newest.run.settings["task"]["kind"]
        overlaid = [entry for entry in self.entries if entry.is_overlaid and entry is not newest]
        same_task = [entry for entry in overlaid if entry.run.settings["task"]["kind"] == task_kind]
        for entry in overlaid:
            entry.is_overlaid = entry in same_task[:MAX_OVERLAY_COUNT]

    def schedule_changed_signal(self) -> None:
        """Emit `changed` within `CHANGE_DELAY_MS`, once for all calls until then."""
        if not self._change_timer.isActive():
            self._change_timer.start()

    def rename_run(self, entry: RunEntry, name: str) -> None:
        """Rename the file of `entry` to `name` plus ".antlab", in the same directory."""
        stem = name.strip().removesuffix(".antlab")
        if not stem or re.search(r'[/\\:*?"<>|\x00-\x1f]|^\.', stem):
            raise InputError(
                "The run's name must not be empty, start with a dot, or contain a control "
                f'character or any of / \\ : * ? " < > |; got {name!r}.'
            )
        target = entry.path.with_name(f"{stem}.antlab")
        if target.exists() and target != entry.path:
            raise InputError(f"Cannot rename {entry.path.name}: {target} already exists.")
        with hold_write_lock(entry.path):
            entry.reload_run()  # recovers any SQLite journal, which would keep the old name
            entry.path = entry.path.rename(target)
        entry.reload_run()
        self.changed.emit()

    def trash_run(self, entry: RunEntry) -> None:
        """Move the file of `entry` to the system's trash, and remove it from the list."""
        with hold_write_lock(entry.path):
            if entry.path.exists() and not QFile(str(entry.path)).moveToTrash():
                raise SaveError(
                    f"{entry.path} could not be moved to the trash, and was not deleted."
                )
        self.entries.remove(entry)
        self.changed.emit()

    def _add_entry(self, entry: RunEntry) -> RunEntry:
        """Insert `entry` at the top unless it is listed, emit `changed`, and return it."""
        if entry not in self.entries:
            self.entries.insert(0, entry)
        self.changed.emit()
        return entry

    def _read_scores(self) -> None:
        """Read entries' scores for `TIME_SLICE_SECONDS`, so many files do not block the GUI."""
        deadline = time.monotonic() + TIME_SLICE_SECONDS
        while self._unscored_entries and time.monotonic() < deadline:
            entry = self._unscored_entries.pop(0)
            with suppress(InputError):
                with open_for_reading(entry.path) as tables:
                    metadata = RunMetadata.model_validate(tables.read_metadata())
                test = metadata.test
                entry.listed_unit = metadata.segments[-1].score_unit
                entry.listed_score = (
                    test[0] if test else get_latest_validation_score(Run(entry.path))
                )
        if not self._unscored_entries:
            self._score_timer.stop()
            self.changed.emit()

    def _reload_modified_runs(self) -> None:
        for entry in self.entries:
            if entry.is_loaded and entry.update_file_status() and not entry.is_live:
                with suppress(InputError):
                    entry.reload_run()
                    self.schedule_changed_signal()
                    self.run_extended.emit(entry)


def get_latest_validation_score(run: Run) -> float | None:
    """Return the last validation score in the history of `run`, or None."""
    scores = run.history["validation"]
    measured = scores[~np.isnan(scores)]
    return float(measured[-1]) if len(measured) else None
