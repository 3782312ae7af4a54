"""The temporary file of a run that has no output path."""

import gc
import re
import shutil
import signal
from pathlib import Path

import pytest

import antlab
from tests.helpers import make_small_config


def test_interrupted_run_keeps_temporary_file_named_in_message():
    with pytest.raises(KeyboardInterrupt) as interrupt:
        antlab.evolve(
            make_small_config(), on_generation=lambda _: signal.raise_signal(signal.SIGINT)
        )
    path = Path(re.search(r"saved in (.*)\.$", str(interrupt.value))[1])
    del interrupt
    gc.collect()
    assert antlab.resume(path).digest == antlab.evolve(make_small_config()).digest
    shutil.rmtree(path.parent)


def test_temporary_run_file_is_deleted_when_last_run_object_is_released():
    path = (resumed := antlab.resume(antlab.evolve(make_small_config()), 14)).path
    gc.collect()
    assert resumed.champion
    del resumed
    assert not path.parent.exists()
