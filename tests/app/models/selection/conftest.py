"""Fixtures for testing the selection without a window."""

import pytest
from PySide6.QtCore import QObject

from antlab.app.jobs.episodes import EpisodeRequest
from antlab.app.models.selection import Selection


@pytest.fixture
def selection(qapp, champion):
    """A selection of the bundled `signs` champion on inspection board 1."""
    parent = QObject()
    yield Selection(EpisodeRequest(champion, 1, ("champion",)), parent)


@pytest.fixture
def restarts(selection):
    """The `restart` argument of each `request_changed` signal so far."""
    emitted = []
    selection.request_changed.connect(emitted.append)
    return emitted
