"""Hash a few blocks of a large video: enough to tell nearly any two apart, never to match them."""

import hashlib

from dedupd.index.containers.boxes import read_at
from dedupd.index.formats import HEAD_BYTES, Format, sniff
from dedupd.index.imaging.files import opened
from dedupd.index.limits import Limits
from dedupd.index.records import Stamp

# Samples are stored, so these never change. The ends hold the dates and tables of any container.
_BLOCKS, _BLOCK_BYTES = 3, 1 << 16


def _offsets(size: int) -> list[int]:
    return [max(0, size - _BLOCK_BYTES) * n // (_BLOCKS - 1) for n in range(_BLOCKS)]


def _hashed(blocks: list[bytes]) -> bytes:
    return hashlib.sha256(b"".join(blocks)).digest()[:16]


def sample_of_bytes(data: bytes) -> bytes:
    return _hashed([data[at : at + _BLOCK_BYTES] for at in _offsets(len(data))])


def sample_of_file(path: str, *, limits: Limits) -> tuple[bytes, Stamp]:
    """The sample is empty if the file is no video, whatever its name."""
    with opened(path) as (file, stamp):
        blocks = [read_at(file, at, _BLOCK_BYTES) for at in _offsets(stamp.size)]
    is_video = sniff(blocks[0][:HEAD_BYTES], path) is Format.VIDEO
    return _hashed(blocks) if is_video else b"", stamp
