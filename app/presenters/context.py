"""The objects that all presenters share: workers, models, commands and dialogs."""

import os
from pathlib import Path

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QWidget

from antlab.app.jobs.client import WorkerClient
from antlab.app.jobs.opening_episode import (
    create_opening_request,
    load_opening_episode,
    load_opening_evidence,
)
from antlab.app.models.active_run import RATE_LIMITS, ActiveRunModel
from antlab.app.models.explanations import ExplanationModel
from antlab.app.models.lineage import LineageModel
from antlab.app.models.playback import PlaybackModel
from antlab.app.models.population_loader import PopulationLoader
from antlab.app.models.replay_cursor import ReplayCursor
from antlab.app.models.run_library import RunLibrary
from antlab.app.models.selection import Selection
from antlab.app.models.stage_playback import StagePlayback
from antlab.app.presenters.commands import PlaybackCommands
from antlab.app.presenters.dialogs import Dialogs
from antlab.app.presenters.generation_commands import GenerationCommands


class AppContext(QObject):
    """The owner of a window's workers, models and commands, passed to every presenter."""

    def __init__(self, window: QWidget, preferences: QSettings) -> None:
        super().__init__(window)
        self.preferences = preferences
        # Four processes, so that slow jobs do not block low-latency ones.
        self.episode_worker = WorkerClient(self)
        self.analysis_worker = WorkerClient(self)
        self.evolution_worker = WorkerClient(self)
        self.study_worker = WorkerClient(self)
        self.workers = (
            self.episode_worker,
            self.analysis_worker,
            self.evolution_worker,
            self.study_worker,
        )

        runs_directory = os.environ.get("ANTLAB_RUNS") or preferences.value("folder")
        self.library = RunLibrary(Path(str(runs_directory or Path.home() / "antlab-runs")), self)
        request = create_opening_request()
        self.selection = Selection(request, self)
        self.playback = PlaybackModel(
            self.selection, self.episode_worker, load_opening_episode(request), self
        )
        self.stages = StagePlayback(self)
        self.explanations = ExplanationModel(
            self.playback, self.episode_worker, self.analysis_worker, load_opening_evidence()
        )
        self.active_run = ActiveRunModel(self.evolution_worker, self.library, self)
        rate_limits = {str(limit): limit for limit in RATE_LIMITS}
        self.active_run.rate_limit = rate_limits.get(
            str(preferences.value("pace")), self.active_run.rate_limit
        )
        self.population_loader = PopulationLoader(
            self.selection.run, self.active_run, self.evolution_worker, self.analysis_worker
        )
        self.lineage = LineageModel(self.selection.run, self.active_run, self.analysis_worker)
        self.cursor = ReplayCursor(self.active_run)

        self.dialogs = Dialogs(window, self.library)
        self.generation_commands = GenerationCommands(
            selection=self.selection,
            playback=self.playback,
            population_loader=self.population_loader,
            lineage=self.lineage,
            cursor=self.cursor,
            dialogs=self.dialogs,
        )
        self.commands = PlaybackCommands(
            selection=self.selection,
            playback=self.playback,
            active_run=self.active_run,
            library=self.library,
            cursor=self.cursor,
            stages=self.stages,
            generation_commands=self.generation_commands,
            dialogs=self.dialogs,
        )
        for worker in self.workers:
            worker.failed.connect(self.dialogs.show_error)
        self.active_run.notice_received.connect(self.dialogs.show_message)

    @property
    def is_idle(self) -> bool:
        """Whether every worker is idle."""
        return all(worker.is_idle for worker in self.workers)

    def close(self) -> None:
        """Stop the timers and workers, waiting only for an active run or study to be saved."""
        self.playback.close()
        self.cursor.stop()
        self.stages.pause_at(None)
        self.population_loader.clear_pending_generation()
        self.episode_worker.close(wait=False)
        self.analysis_worker.close(wait=False)
        self.evolution_worker.close(wait=bool(self.active_run.entry))
        self.study_worker.close(wait=True)
