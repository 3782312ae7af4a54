"""`Checkpoint`, the state of a run after one generation, and its encoding in a run file.

A checkpoint is stored as the following byte stream. The stream is split into compressed chunks,
since SQLite limits a value to a gigabyte and copies each one.

    | JSON: [array names, metadata] | newline | first array as .npy | second array | ...

The arrays are the search's, followed in a full checkpoint by the best genome, named "best".
"""

import io
import json
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.search import SearchState
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.storage.frames import compress_frame, decompress_frame

CHUNK_BYTES = 16 << 20
BEST_GENOME_NAME = "best"
NO_GENOME: Bytes = np.zeros(0, np.uint8)


class Checkpoint(NamedTuple):
    """Everything that an engine needs to breed the generation after `generation`."""

    generation: int
    state: SearchState
    best_genome: Bytes
    """The generation's best genome, or `NO_GENOME` if `is_partial`.

    A lean run stores an unvalidated best genome nowhere else.
    """
    is_partial: bool = False
    """Whether it has only the genomes that become parents, which halves its compressed size.

    Only a replay can start from a partial checkpoint, since a fork could select other parents.
    """

    def to_partial(self, child_counts: Ints) -> Checkpoint:
        """Return a partial checkpoint without the genomes whose entry in `child_counts` is 0."""
        arrays, metadata = self.state
        genomes = arrays["genomes"].copy()
        # Duplicate rows compress to almost nothing.
        genomes[child_counts == 0] = genomes[child_counts.argmax()]
        state = SearchState(arrays | {"genomes": genomes}, metadata)
        return Checkpoint(self.generation, state, NO_GENOME, is_partial=True)


def encode_checkpoint(checkpoint: Checkpoint, store_chunk: Callable[[int, bytes], None]) -> None:
    """Call `store_chunk(index, frame)` for each chunk of `checkpoint`, in order."""
    named_arrays = list(checkpoint.state.arrays.items())
    if not checkpoint.is_partial:
        named_arrays.append((BEST_GENOME_NAME, checkpoint.best_genome))
    header = [[name for name, _ in named_arrays], checkpoint.state.metadata]
    stream = _ChunkWriter(store_chunk)
    stream.write(json.dumps(header).encode() + b"\n")
    for _, array in named_arrays:
        np.lib.format.write_array(stream, array, allow_pickle=False)
    stream.flush()


def decode_checkpoint(
    generation: int, is_partial: bool, load_chunk: Callable[[int], bytes]
) -> Checkpoint:
    """Return the checkpoint of `generation` whose chunks `load_chunk(index)` returns."""
    stream = io.BufferedReader(_ChunkReader(load_chunk))
    names, metadata = json.loads(stream.readline())
    named_arrays = [(name, np.lib.format.read_array(stream, allow_pickle=False)) for name in names]
    # If the search has an array named "best" too, that is the first of the two.
    arrays = {name: named_arrays[names.index(name)][1] for name in names}
    best_genome = NO_GENOME if is_partial else dict(named_arrays)[BEST_GENOME_NAME]
    return Checkpoint(generation, SearchState(arrays, metadata), best_genome, is_partial)


class _ChunkWriter:
    """A writable stream that calls `store_chunk(index, frame)` for each compressed chunk."""

    def __init__(self, store_chunk: Callable[[int, bytes], None]) -> None:
        self._store_chunk = store_chunk
        self._chunk_indices = count()
        self._buffer = bytearray()

    def write(self, data: bytes) -> None:
        """Buffer `data`, and flush once the buffer holds at least `CHUNK_BYTES`."""
        self._buffer += data
        if len(self._buffer) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Compress and store the buffered bytes, if there are any, as the next chunk."""
        if self._buffer:
            # Checkpoints dominate a small run's file size, and a large run's time.
            level = 6 if len(self._buffer) < CHUNK_BYTES // 4 else 3
            self._store_chunk(next(self._chunk_indices), compress_frame(self._buffer, level))
            self._buffer.clear()


class _ChunkReader(io.RawIOBase):
    """A readable stream of a `_ChunkWriter`'s input. It calls `load_chunk(index)` on demand."""

    def __init__(self, load_chunk: Callable[[int], bytes]) -> None:
        self._load_chunk = load_chunk
        self._chunk_indices = count()
        self._buffer = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._buffer.readinto(buffer):
            return size
        self._buffer = io.BytesIO(decompress_frame(self._load_chunk(next(self._chunk_indices))))
        return self._buffer.readinto(buffer)
