"""Give a fingerprint its health: at first sight cheaply, and in a scrub thoroughly."""

import zlib
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from dedupd.index.comparison import Side
from dedupd.index.containers.coded_data import Pieces, coded_data, whole_file
from dedupd.index.damage import faults
from dedupd.index.damage.health import BLOCK_BYTES, SUMS, Fault, Health, is_damaged
from dedupd.index.formats import Format
from dedupd.index.imaging.files import opened_side
from dedupd.index.limits import MAX_STILL_BYTES, Limits
from dedupd.index.records import NOT_WHOLE, Fingerprint

# These are stored, so they never change. A JPEG's tables take about 600 bytes of its coded data.
_START_BYTES, _CODED_START_BYTES, _END_BYTES = 1024, 2048, 1024
_LARGEST_VIDEO_SUMMED_AT_ONCE = 1 << 20


def first_look(side: Side, limits: Limits) -> Fingerprint:
    """Decodes only what has failed to decode, and reads little of a large video."""
    fingerprint, format = side.fingerprint, side.fingerprint.format
    is_summed = format is not Format.VIDEO or fingerprint.size < _LARGEST_VIDEO_SUMMED_AT_ONCE
    with opened_side(side) as file:
        health = _with_checksums(Health(), file, _readable_as(side, limits), is_summed)
        health = replace(health, fault=faults.plain_fault(file, format))
    if not health.fault and fingerprint.traits & NOT_WHOLE:
        suspected = Fault.DECODER_ERROR if is_damaged(fingerprint) else Fault.NONE
        health = _with(faults.decode_in_full(side, limits), replace(health, fault=suspected))
    return _as_media(health.given_to(fingerprint))


def examine(side: Side, *, limits: Limits) -> Fingerprint:
    """Decode all of the file. A fault that only its history or its twin showed is kept."""
    fingerprint, format = side.fingerprint, _readable_as(side, limits)
    with opened_side(side) as file:
        health = _with_checksums(Health.of(fingerprint), file, format, is_summed=True)
    if health.awaits_full_decode:
        health = replace(health, fault=Fault.NONE)
    if health.fault not in (Fault.NONE, Fault.TWIN):
        return _as_media(replace(health, is_decoded=True).given_to(fingerprint))
    found = faults.decode_in_full(side, limits)
    # A video that is noted as decoded is trusted as a good copy, without a second look.
    is_unclear = format is Format.VIDEO and found.has_complaint and not found.fault
    return _as_media(replace(_with(found, health), is_decoded=not is_unclear).given_to(fingerprint))


def with_sums(side: Side, *, limits: Limits) -> Fingerprint:
    with opened_side(side) as file:
        sums = _sums(coded_data(file, _readable_as(side, limits)))
    return replace(Health.of(side.fingerprint), sums=sums).given_to(side.fingerprint)


def _readable_as(side: Side, limits: Limits) -> Format:
    """A picture's tags are found only if all of it fits in memory."""
    format, size = side.fingerprint.format, side.fingerprint.size
    if format is Format.VIDEO or side.data is not None:
        return format
    if size > min(MAX_STILL_BYTES, limits.memory):
        return Format.UNKNOWN
    limits.reserve(size)
    return format


def _with(found: faults.Finding, health: Health) -> Health:
    """A harmless fault is not reported, but the file still gives way to a complete copy."""
    is_accepted = health.is_accepted or found.is_harmless
    return replace(health, fault=found.fault or health.fault, is_accepted=is_accepted)


def _as_media(fingerprint: Fingerprint) -> Fingerprint:
    """A picture that has lost its beginning has lost its format too, but is still a picture."""
    is_formless = fingerprint.format is Format.UNKNOWN and is_damaged(fingerprint)
    return replace(fingerprint, format=Format.JPEG) if is_formless else fingerprint


def _with_checksums(health: Health, file: BinaryIO, format: Format, is_summed: bool) -> Health:
    whole, coded = whole_file(file), coded_data(file, format)
    return replace(
        health,
        start=_checksum(whole, 0, _START_BYTES),
        coded_start=_checksum(coded, 0, _CODED_START_BYTES),
        end=_checksum(whole, max(0, whole.size - _END_BYTES), _END_BYTES),
        coded_size=coded.size,
        sums=_sums(coded) if is_summed else b"",
    )


def _checksum(pieces: Pieces, at: int, length: int) -> int:
    """0 if there are too few bytes, or if they are all the same and so tell no files apart."""
    data = pieces.read(at, length)
    return zlib.crc32(data) if len(data) == length and data.strip(data[:1]) else 0


def _sums(coded: Pieces) -> bytes:
    """Plain sums are many times as quick as any digest, and every flipped bit changes one."""
    sums = np.zeros(SUMS, "<u2")
    for chunk in coded.chunks():
        words = np.frombuffer(chunk + bytes(-len(chunk) % (SUMS * BLOCK_BYTES)), "<u2")
        sums += words.reshape(-1, SUMS, BLOCK_BYTES // 2).sum(axis=(0, 2), dtype="<u2")
    return sums.tobytes()
