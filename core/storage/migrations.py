"""Migration of run files from each released format to the next.

A reader migrates the metadata in memory and does not modify the file. A writer migrates the file in
the transaction of its first write. A migration converts between two fixed formats, so it imports
nothing from antlab, and never changes once released.

In the stored metadata, "eras" is the list of segments.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any, NamedTuple

RawMetadata = dict[str, Any]
"""A run's metadata as decoded JSON."""


class Migration(NamedTuple):
    """The conversion from one format to the next."""

    statements: tuple[str, ...]
    """The SQL that changes the schema. Readers do not run it, so they must not depend on it."""
    migrate_metadata: Callable[[RawMetadata, int], RawMetadata]
    """A function of the old metadata and the generation count that returns the new metadata."""


def _migrate_to_format_2(metadata: RawMetadata, generation_count: int) -> RawMetadata:
    """Return `metadata` with an identity, and with a revision for each component."""
    identity = json.dumps([metadata["created"], metadata["eras"]], sort_keys=True)
    segments: list[Any] = [
        {key: value for key, value in segment.items() if key != "revision"}
        | {"revisions": {"engine": segment["revision"], "task": 1, "controller": 1, "search": 1}}
        for segment in metadata["eras"]
    ]
    # Format 1 kept the champion after a change to its controller settings, and discarded it for a
    # segment without generations. The test score of such a run may be another controller's.
    sampling_keys = {"neutral_weights", "threshold_spread", "first_links"}
    sampling_keys |= {"start", "decision_share", "reach", "concentration"}
    controller_settings = [
        {
            key: value
            for key, value in segment["settings"]["controller"].items()
            if key not in sampling_keys
        }
        for segment in segments
    ]
    is_test_valid = (
        controller_settings.count(controller_settings[0]) == len(segments)
        and segments[-1]["first"] <= generation_count
    )
    return metadata | {
        "identity": hashlib.sha256(identity.encode()).hexdigest()[:32],
        "eras": segments,
        "test": metadata["test"] if is_test_valid else None,
    }


def _migrate_to_format_3(metadata: RawMetadata, generation_count: int) -> RawMetadata:
    """Return `metadata` with each Gymnasium segment's score unit marked as unbounded.

    Format 3 adds `has_goal` and `is_bounded` to a score unit. Other tasks use their defaults.
    """

    def migrate_segment(segment: dict[str, Any]) -> dict[str, Any]:
        if not {"returns", "explore", "cuts"} <= segment["settings"]["task"].keys():
            return segment
        return segment | {"score_unit": [*segment["score_unit"], True, False]}

    return metadata | {"eras": list(map(migrate_segment, metadata["eras"]))}


MIGRATIONS = {
    1: Migration(
        (
            "CREATE TABLE pieces (generation INTEGER NOT NULL, number INTEGER NOT NULL, "
            "state BLOB NOT NULL, PRIMARY KEY (generation, number))",
        ),
        _migrate_to_format_2,
    ),
    2: Migration((), _migrate_to_format_3),
}
"""The migrations, by the format version that each starts from."""
