"""Account for the packets of an MPEG transport stream that belong to none of its tracks."""

import hashlib
from collections.abc import Collection

import numpy as np

from dedupd.index.formats import HEAD_BYTES, transport_layout
from dedupd.index.imaging.containers import is_padding
from dedupd.index.video.containers.header import Stretch

_PACKETS_AT_ONCE = 8192
_SYNC, _PROGRAMME_LIST, _FILLER = 0x47, 0, 0x1FFF
_TRACK_LIST = b"\0\2"  # the start of a programme's map
_STOCK_SERVICE = b"\x06FFmpeg\x09Service01"
_MOST_REMEMBERED = 1000


def digest_outside_tracks(whole: Stretch, track_ids: Collection[int]) -> bytes:
    """Empty if there is nothing. A table counts once, however often it is repeated."""
    size, sync_at = transport_layout(whole.head(HEAD_BYTES)) or (188, 0)
    digest, seen = hashlib.sha256(), set[bytes]()
    for at in range(0, whole.size, size * _PACKETS_AT_ONCE):
        block = whole.after(at).head(size * _PACKETS_AT_ONCE)
        count = len(block) // size
        packets = np.frombuffer(block, np.uint8, count * size).reshape(count, size)[:, sync_at:]
        ids = (packets[:, 1].astype(np.uint16) & 0x1F) << 8 | packets[:, 2]
        are_known = np.isin(ids, [*track_ids, _PROGRAMME_LIST, _FILLER]) & (packets[:, 0] == _SYNC)
        payloads = [_payload(packet.tobytes()) for packet in packets[~are_known]]
        for payload in (*payloads, block[count * size :]):
            if payload not in seen and not is_padding(payload):
                digest.update(payload)
                if len(seen) < _MOST_REMEMBERED:
                    seen.add(payload)
    return digest.digest() if seen else b""


def _payload(packet: bytes) -> bytes:
    """Empty for a packet that only sets the clock, lists the tracks or names FFmpeg."""
    if packet[0] != _SYNC:
        return packet
    if not packet[3] & 0x10:
        return b""
    payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
    is_start = packet[1] & 0x40
    is_stock = is_start and (payload.startswith(_TRACK_LIST) or _STOCK_SERVICE in payload)
    return b"" if is_stock else payload
