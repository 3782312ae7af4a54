"""Zstandard frames with a checksum: the encoding of every blob in a run file."""

from collections.abc import Buffer
from compression import zstd

MAX_FRAME_BYTES = 3 << 30
"""The maximum decompressed size of a frame."""


def compress_frame(data: Buffer, level: int = 3) -> bytes:
    """Return `data` as one frame that declares its decompressed size."""
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: level,
        # The 2 MiB window lets each genome match the previous one, which is nearly identical.
        zstd.CompressionParameter.window_log: 21,
        zstd.CompressionParameter.checksum_flag: True,
    }
    return zstd.compress(data, options=options)


def decompress_frame(frame: bytes) -> bytes:
    """Return the contents of `frame`.

    Raise `ValueError` if it is corrupt, or does not declare a size of at most `MAX_FRAME_BYTES`.
    """
    # `zstd.decompress` would also decode any following frames, whose sizes are not checked.
    decompressor = zstd.ZstdDecompressor()
    try:
        size = zstd.get_frame_info(frame).decompressed_size
        if size is None or size > MAX_FRAME_BYTES:
            raise ValueError(
                f"a frame must declare a size of at most {MAX_FRAME_BYTES:,} bytes; got {size}"
            )
        data = decompressor.decompress(frame, max_length=size + 1)
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from None
    if not decompressor.eof:
        raise ValueError(f"a frame of {size:,} bytes has no end marker after {len(data):,} bytes")
    return data
