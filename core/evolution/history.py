"""Functions of a run's history, which has a row of scores for each generation."""

import csv
import hashlib
import io
from collections.abc import Iterator, Sequence

import numpy as np

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.evolution.engine import SCORE_COLUMNS, VALIDATION_COLUMN
from antlab.core.evolution.metadata import RunMetadata
from antlab.core.evolution.segments import Segment
from antlab.core.jit.arrays import Array, Bytes, Floats


def build_history(
    rows: Floats, metadata: RunMetadata, segments: Sequence[Segment]
) -> dict[str, Array]:
    """Return `Run.history` for the stored `rows`, shape (generation_count, column_count).

    It adds the column "generation", the provisional validation, and the scores in the task's unit
    if it has one. Stored columns other than `SCORE_COLUMNS` become integers.
    """
    rows = rows.copy()
    if metadata.provisional and len(rows):
        rows[-1, VALIDATION_COLUMN : VALIDATION_COLUMN + 2] = metadata.provisional
    generations = np.arange(1, len(rows) + 1)
    columns: dict[str, Array] = {"generation": generations}
    for name, column in zip(metadata.columns, rows.T, strict=True):
        columns[name] = column if name in SCORE_COLUMNS else column.astype(np.int64)
    for segment, is_in_segment in _iterate_segment_masks(segments, generations):
        if not segment.score_unit.has_goal:
            columns["best_solved"][is_in_segment] = np.nan
            columns["validation_solved"][is_in_segment] = np.nan
    unit = segments[-1].score_unit
    for name in ("best", "mean", "validation") if unit.name else ():
        scores = rescale_scores(segments, generations, columns[name])
        columns[f"{name}_value"] = unit.to_value(scores)
    return columns


def rescale_scores(
    segments: Sequence[Segment], generations: Array, scores: Floats, unit: ScoreUnit | None = None
) -> Floats:
    """Return the `scores` of `generations` relative to the range of `unit`.

    A fork may change the range that scores are fractions of. `unit` defaults to that of the last of
    `segments`. Scores of segments whose unit has another name are unchanged.
    """
    unit = unit or segments[-1].score_unit
    for segment, is_in_segment in _iterate_segment_masks(segments, generations):
        if segment.score_unit != unit and segment.score_unit.name == unit.name:
            rescaled = (segment.score_unit.to_value(scores) - unit.low) / (unit.high - unit.low)
            scores = np.where(is_in_segment, rescaled, scores)
    return scores


def find_champion_generation(validation_scores: Floats, first_generation: int) -> int:
    """Return the latest generation from `first_generation` on with the highest validation score.

    `validation_scores` starts at generation 1, and NaN means not validated. If no generation in the
    range is validated, the result is the last generation.
    """
    scores = validation_scores[first_generation - 1 :]
    scores = np.where(np.isnan(scores), -np.inf, scores)  # unbounded scores can be negative
    return len(validation_scores) - (int(scores[::-1].argmax()) if len(scores) else 0)


def format_history_csv(history: dict[str, Array]) -> str:
    """Return the columns of `history` as CSV text, with an empty cell for each NaN."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(history)
    rows = zip(*(column.tolist() for column in history.values()), strict=True)
    writer.writerows(["" if value != value else value for value in row] for row in rows)
    return text.getvalue()


def compute_run_digest(history_rows: Floats, genomes: Bytes | None) -> str:
    """Return the SHA-256 hex digest of the scores in `history_rows` and of `genomes`.

    `genomes` is the final population, or None for a run without generations.
    """
    scores = history_rows[:, : len(SCORE_COLUMNS)]
    digest = hashlib.sha256(np.nan_to_num(scores, nan=-1).astype("<f8").tobytes())
    if genomes is not None:
        digest.update(np.ascontiguousarray(genomes).data)
    return digest.hexdigest()


def _iterate_segment_masks(
    segments: Sequence[Segment], generations: Array
) -> Iterator[tuple[Segment, Array]]:
    """Yield each of `segments`, with a boolean mask of the `generations` that it contains."""
    ends = [*(segment.first for segment in segments[1:]), np.inf]
    for segment, end in zip(segments, ends, strict=True):
        yield segment, (segment.first <= generations) & (generations < end)
