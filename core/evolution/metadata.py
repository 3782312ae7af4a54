"""The metadata of a stored run."""

import secrets
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from antlab.core.evolution.segments import Segment


class RunMetadata(BaseModel):
    """The metadata in a run file. The field names are stored keys; `segments` is "eras"."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    segments: list[Segment] = Field(
        min_length=1, validation_alias="eras", serialization_alias="eras"
    )
    columns: list[str]
    """The names of the history's columns."""
    identity: str = Field(default_factory=lambda: secrets.token_hex(16))
    """A random ID that distinguishes this run from any other that is later at the same path."""
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    lean: bool = False
    """Whether only validated generations' best genomes and the last checkpoint are stored."""
    status: Literal["unfinished", "stopped", "finished", "solved", "stalled"] = "unfinished"
    seconds: float = 0.0
    """The time spent evolving, over all resumptions."""
    keep_at: float = 0.0
    """The value of `seconds` from which the next full checkpoint is permanent."""
    provisional: tuple[float, float] | None = None
    """The last generation's validation (score, solved fraction), if none was scheduled for it."""
    test: tuple[float, float] | None = None
    """The champion's (mean score, solved fraction) on the test boards, once it is tested."""
    digest: str = ""
    note: str = ""
    measures: dict[str, Any] = {}
    """The results of a study's measures, by the measure's name."""

    @property
    def has_ended(self) -> bool:
        """Whether the run has reached its last generation, its goal or a plateau."""
        return self.status not in ("unfinished", "stopped")
