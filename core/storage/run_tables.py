"""The tables of a run file. Every blob is a Zstandard frame with a checksum.

Table        A row holds
facts        One metadata entry, as JSON.
history      Consecutive history rows from the generation `first`, as little-endian float64.
bests        A block of generation numbers (little-endian int64) and their best genomes (uint8).
checkpoints  Chunk 0 of a checkpoint. The next full checkpoint replaces it unless `kept` is set.
pieces       One of the remaining chunks of a checkpoint.

In the last two, `generation` is negated for a partial checkpoint.
"""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from antlab.core.errors import SaveError
from antlab.core.jit.arrays import Bytes, Floats, Ints
from antlab.core.storage.checkpoint import Checkpoint, decode_checkpoint, encode_checkpoint
from antlab.core.storage.frames import compress_frame, decompress_frame
from antlab.core.storage.migrations import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"ANTL")
RUN_FORMAT_VERSION = max(MIGRATIONS) + 1
GENOME_BLOCK_BYTES = 2 << 20
MERGE_WINDOW_GENERATIONS = 64
"""A save extends a block that starts within this many generations: small ones compress badly."""

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {RUN_FORMAT_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE history (first INTEGER PRIMARY KEY, scores BLOB NOT NULL);
CREATE TABLE bests (first INTEGER PRIMARY KEY, generations BLOB NOT NULL, genomes BLOB NOT NULL);
CREATE TABLE checkpoints (
    generation INTEGER PRIMARY KEY, kept INTEGER NOT NULL, state BLOB NOT NULL
);
CREATE TABLE pieces (
    generation INTEGER NOT NULL, number INTEGER NOT NULL, state BLOB NOT NULL,
    PRIMARY KEY (generation, number)
);
"""


class RunTables:
    """Access to the tables of a run file, valid within one transaction."""

    def __init__(self, connection: sqlite3.Connection, format_version: int) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._format_version = format_version

    def read_metadata(self) -> dict[str, Any]:
        """Return the metadata entries by name, migrated in memory to the current format."""
        rows = self._execute("SELECT name, value FROM facts")
        metadata = {name: json.loads(decompress_frame(value)) for name, value in rows}
        for version in range(self._format_version, RUN_FORMAT_VERSION):
            metadata = MIGRATIONS[version].migrate_metadata(metadata, self.count_generations())
        return metadata

    def upgrade_format(self) -> None:
        """Migrate the file's schema and metadata to `RUN_FORMAT_VERSION`."""
        if self._format_version == RUN_FORMAT_VERSION:
            return
        metadata = self.read_metadata()
        for version in range(self._format_version, RUN_FORMAT_VERSION):
            for statement in MIGRATIONS[version].statements:
                self._execute(statement)
        self._execute("DELETE FROM facts")
        self.set_metadata(**metadata)
        self._execute(f"PRAGMA user_version = {RUN_FORMAT_VERSION}")
        self._format_version = RUN_FORMAT_VERSION

    def to_bytes(self) -> bytes:
        """Return the contents of the whole database file."""
        return self._connection.serialize()

    def copy_to(self, path: Path) -> None:
        """Copy the database to `path`, without holding it in memory."""
        try:
            with closing(sqlite3.connect(path)) as destination:
                self._connection.backup(destination)
        except sqlite3.Error as error:
            raise SaveError(str(error)) from None

    def count_generations(self) -> int:
        """Return the number of saved generations: that of the last full checkpoint, or 0."""
        return max(self.list_checkpoints(), default=0)

    def set_metadata(self, **metadata: Any) -> None:
        """Insert or replace the entries of `metadata`, whose values must be JSON-serializable."""
        for name, value in metadata.items():
            self._execute(
                "REPLACE INTO facts VALUES (?, ?)",
                (name, compress_frame(json.dumps(value).encode())),
            )

    def read_history(self, column_count: int) -> Floats:
        """Return the history, shape (generation_count, column_count). Row 0 is generation 1."""
        blocks = [np.zeros((0, column_count))]
        expected_generation = 1
        for first_generation, scores in self._execute(
            "SELECT first, scores FROM history ORDER BY first"
        ):
            if first_generation != expected_generation:
                raise ValueError(
                    f"the next history block must start at generation {expected_generation}; "
                    f"got {first_generation}"
                )
            blocks.append(np.frombuffer(decompress_frame(scores), "<f8").reshape(-1, column_count))
            expected_generation += len(blocks[-1])
        return np.concatenate(blocks)

    def add_history(self, first_generation: int, rows: Floats) -> None:
        """Append history `rows`, shape (row_count, column_count), from `first_generation` on."""
        if not len(rows):
            return
        data = rows.astype("<f8").tobytes()
        query = "SELECT first, scores FROM history WHERE first > ? ORDER BY first DESC LIMIT 1"
        if last_block := self._execute(
            query, (first_generation - MERGE_WINDOW_GENERATIONS,)
        ).fetchone():
            first_generation, data = last_block[0], decompress_frame(last_block[1]) + data
        self._execute(
            "REPLACE INTO history VALUES (?, ?)", (first_generation, compress_frame(data))
        )

    def list_best_genome_generations(self) -> Ints:
        """Return the generations whose best genome is stored, in ascending order."""
        rows = self._execute("SELECT generations FROM bests ORDER BY first")
        return np.frombuffer(b"".join(decompress_frame(row) for (row,) in rows), "<i8")

    def read_best_genome_block(self, generation: int) -> dict[int, Bytes]:
        """Return, by generation, the best genomes in the block that would contain `generation`."""
        query = (
            "SELECT generations, genomes FROM bests WHERE first <= ? ORDER BY first DESC LIMIT 1"
        )
        for generation_blob, genome_blob in self._execute(query, (generation,)):
            generations = np.frombuffer(decompress_frame(generation_blob), "<i8").tolist()
            rows = np.frombuffer(decompress_frame(genome_blob), np.uint8).reshape(
                len(generations), -1
            )
            return dict(zip(generations, rows, strict=True))
        return {}

    def add_best_genomes(self, generations: Sequence[int], genomes: Sequence[Bytes]) -> None:
        """Append `genomes`, the best of each of `generations`, in compressed blocks."""
        if not genomes:
            return
        block_length = max(GENOME_BLOCK_BYTES // len(genomes[0]), 8)
        query = "SELECT first FROM bests WHERE first > ? ORDER BY first DESC LIMIT 1"
        if last_block := self._execute(
            query, (generations[0] - min(block_length, MERGE_WINDOW_GENERATIONS),)
        ).fetchone():
            block = self.read_best_genome_block(last_block[0])
            generations, genomes = [*block, *generations], [*block.values(), *genomes]
        for start in range(0, len(genomes), block_length):
            block_generations = np.array(generations[start : start + block_length], "<i8")
            row = (
                int(block_generations[0]),
                compress_frame(block_generations.tobytes()),
                compress_frame(np.array(genomes[start : start + block_length]).data),
            )
            self._execute("REPLACE INTO bests VALUES (?, ?, ?)", row)

    def list_checkpoints(self, allow_partial: bool = False) -> list[int]:
        """Return the generations that have a checkpoint, in ascending order.

        Partial checkpoints count only with `allow_partial`.
        """
        query = """
            SELECT DISTINCT abs(generation) FROM checkpoints WHERE generation > 0 OR ? ORDER BY 1
        """
        return [row for (row,) in self._execute(query, (allow_partial,))]

    def find_checkpoint(
        self, first_generation: int, last_generation: int, allow_partial: bool = False
    ) -> Checkpoint | None:
        """Return the latest checkpoint from `first_generation` to `last_generation`, or None.

        Partial checkpoints count only with `allow_partial`, and a full one of the same generation
        is preferred.
        """
        query = """
            SELECT generation FROM checkpoints
            WHERE abs(generation) BETWEEN ? AND ? AND (generation > 0 OR ?)
            ORDER BY abs(generation) DESC, generation DESC
        """
        # SQLite would bind a NumPy integer as a blob, which is greater than every number.
        parameters = int(first_generation), int(last_generation), allow_partial
        if row := self._execute(query, parameters).fetchone():
            (key,) = row
            return decode_checkpoint(abs(key), key < 0, partial(self._read_chunk, key))
        return None

    def read_checkpoint(self, generation: int) -> Checkpoint:
        """Return the full checkpoint of `generation`. Raise `ValueError` if it is not stored."""
        if checkpoint := self.find_checkpoint(generation, generation):
            return checkpoint
        raise ValueError(f"the checkpoint of generation {generation} is missing")

    def add_checkpoint(self, checkpoint: Checkpoint, is_permanent: bool = True) -> None:
        """Store `checkpoint`. Unless `is_permanent`, the next full checkpoint replaces it."""
        key = -checkpoint.generation if checkpoint.is_partial else checkpoint.generation

        def store_chunk(index: int, chunk: bytes) -> None:
            if index:
                self._execute("INSERT INTO pieces VALUES (?, ?, ?)", (key, index, chunk))
            else:
                self._execute(
                    "INSERT INTO checkpoints VALUES (?, ?, ?)", (key, is_permanent, chunk)
                )

        if not checkpoint.is_partial:
            self._execute("DELETE FROM checkpoints WHERE NOT kept")
            self._execute(
                "DELETE FROM pieces WHERE generation NOT IN (SELECT generation FROM checkpoints)"
            )
        encode_checkpoint(checkpoint, store_chunk)

    def _read_chunk(self, key: int, index: int) -> bytes:
        """Return chunk `index` of the checkpoint whose `generation` column is `key`."""
        rows = (
            self._execute(
                "SELECT state FROM pieces WHERE generation = ? AND number = ?", (key, index)
            )
            if index
            else self._execute("SELECT state FROM checkpoints WHERE generation = ?", (key,))
        )
        for (chunk,) in rows:
            return chunk
        raise ValueError(f"chunk {index} of the checkpoint of generation {abs(key)} is missing")
