"""Account for the packets of an MPEG transport stream that belong to none of its tracks."""

import hashlib
import re
from collections.abc import Collection, Iterator

import numpy as np

from dedupd.index.containers.boxes import ByteRange
from dedupd.index.containers.videos import HEAD_BYTES, transport_layout
from dedupd.index.containers.walks import is_padding
from dedupd.index.video.movie import Movie
from dedupd.index.video.readers.header import ContainerHeader

_PACKETS_AT_ONCE = 8192
_SYNC, _PROGRAMME_LIST = 0x47, 0
_TRACK_LIST = b"\0\2"  # the start of a programme's map
_STOCK_SERVICE = re.compile(rb"\0\x42.{15}\x48\x12.\x06FFmpeg\x09Service01.{4}\xff*", re.DOTALL)
# The descriptors that name a codec, its level and rate, a track's id, or leave to copy the disc.
_OF_THE_CODEC = frozenset(b"\x02\x03\x05\x06\x0e\x1b\x1c\x28\x2a\x2b\x38\x52\x6a\x7a\x7c\x81\x88")
_LANGUAGE, _OPUS = b"\x0a\x04", b"\x7f\x02\x80"
_CHECKSUM_BYTES = 4
_MOST_REMEMBERED = 1000


def read(movie: Movie, header: ContainerHeader) -> None:
    """It has no header. All else that it holds is in `digest_outside_tracks`."""
    for stream in movie.demuxer.streams:
        header.add_language(stream.language or "")


def digest_outside_tracks(whole: ByteRange, track_ids: Collection[int]) -> bytes:
    """Empty if there is nothing. A table counts once, however often it is repeated."""
    size, sync_at = transport_layout(whole.head(HEAD_BYTES)) or (188, 0)
    digest, seen = hashlib.sha256(), set[bytes]()
    for at in range(0, whole.size, size * _PACKETS_AT_ONCE):
        block = whole.after(at).head(size * _PACKETS_AT_ONCE)
        count = len(block) // size
        packets = np.frombuffer(block, np.uint8, count * size).reshape(count, size)[:, sync_at:]
        ids = (packets[:, 1].astype(np.uint16) & 0x1F) << 8 | packets[:, 2]
        are_known = np.isin(ids, [*track_ids, _PROGRAMME_LIST]) & (packets[:, 0] == _SYNC)
        are_known &= (packets[:, 3] & 0x20 == 0) | (packets[:, 4] == 0) | (packets[:, 5] & 2 == 0)
        payloads = [_payload(packet.tobytes()) for packet in packets[~are_known]]
        for payload in (*payloads, block[count * size :]):
            if payload not in seen and not is_padding(payload):
                digest.update(payload)
                if len(seen) < _MOST_REMEMBERED:
                    seen.add(payload)
    return digest.digest() if seen else b""


def _payload(packet: bytes) -> bytes:
    """Empty for a packet that only sets the clock, lists the tracks or names FFmpeg."""
    has_private_data = packet[3] & 0x20 and packet[4] and packet[5] & 2
    if packet[0] != _SYNC or has_private_data:
        return packet
    if not packet[3] & 0x10:
        return b""
    payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
    if not packet[1] & 0x40:  # it does not begin a table
        return payload
    if payload.startswith(_TRACK_LIST):
        return b"".join(_notes_in_track_list(payload))
    return b"" if _STOCK_SERVICE.fullmatch(payload) else payload


def _notes_in_track_list(table: bytes) -> Iterator[bytes]:
    """The programme has a list of descriptors, and then each track has one."""
    at, end = 11, 4 + _length(table, 2) - _CHECKSUM_BYTES
    while at < min(end, len(table)):
        at, end_of_list = at + 2, at + 2 + _length(table, at)
        while at < min(end_of_list, len(table)):
            descriptor = table[at : at + 2 + int.from_bytes(table[at + 1 : at + 2])]
            is_language = descriptor.startswith(_LANGUAGE) and not descriptor[-1]  # read by FFmpeg
            if not (descriptor[0] in _OF_THE_CODEC or is_language or descriptor.startswith(_OPUS)):
                yield descriptor
            at += len(descriptor)
        at = end_of_list + 3
    if not is_padding(rest := table[end + _CHECKSUM_BYTES :]):
        yield rest


def _length(table: bytes, at: int) -> int:
    return int.from_bytes(table[at : at + 2]) & 0xFFF
