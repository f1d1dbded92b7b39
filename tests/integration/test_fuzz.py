"""Every parser here takes damaged input with, at worst, its own error."""

import json
import os
import random
from contextlib import suppress
from itertools import islice

import pillow_heif
import pytest
import raws
from hypothesis import given
from hypothesis import strategies as st
from movies import compared, encoded, frames, remuxed, sound
from movies import side as movie_side
from pictures import encode, photo
from PIL import Image

from dedupd.daemon import event_log
from dedupd.daemon.quarantine.journal import Action, Intent
from dedupd.daemon.quarantine.record import QuarantineRecord, RecordError
from dedupd.daemon.roots.companions import stems_of
from dedupd.daemon.system.paths import is_within
from dedupd.daemon.system.text import printable
from dedupd.index.comparison import SAME_BYTES, Comparison, Kind, Side
from dedupd.index.containers import walks
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.jpeg_scans import Layout
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.metadata.merge.merging import merge
from dedupd.index.metadata.model.described import Described
from dedupd.index.raw.parts import parts_of

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
WALKS = (
    walks.jpeg_segments,
    walks.png_chunks,
    walks.riff_chunks,
    walks.gif_blocks,
    walks.iso_boxes,
    walks.iso_properties,
)


def mutations(data, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        changed = bytearray(data)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(min(len(changed), rng.choice([40, 400, len(changed)])) or 1)
            new = rng.choice([rng.randbytes(2), b"\xff" * 4, b"\0" * 4, b"\0\0\0\1", b""])
            changed[at : at + rng.choice([len(new), len(new), 1, 9999])] = new
        yield bytes(changed)


XMP = (
    b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:about="" '
    b'xmlns:d="http://purl.org/dc/elements/1.1/" xmlns:e="http://ns.adobe.com/exif/1.0/" '
    b'e:GPSLatitude="1,2.5N" e:DateTimeOriginal="2003-05"><d:subject><r:Bag><r:li>a</r:li></r:Bag>'
    b"</d:subject></r:Description></r:RDF>"
)


def sample(format, **options):
    pillow_heif.register_heif_opener()
    if format == "JXL":
        pytest.importorskip("pillow_jxl")
    exif = Image.Exif()
    exif[0x010E] = "a caption"
    note = b"Apple iOS\0\0\1MM\0\1\0\1\0\2\0\0\0\6\0\0\0\x20\0\0\0\0words\0"
    exif.get_ifd(0x8769).update({0x9003: "2003:05:04 10:11:12", 0x829A: 0.5, 0x927C: note})
    exif.get_ifd(0x8825).update({1: "N", 2: (1.0, 2.0, 3.0)})
    return encode(photo(0).resize((40, 30)), format, exif=exif.tobytes(), xmp=XMP, **options)


@pytest.mark.parametrize(
    "format", ["JPEG", "progressive", "PNG", "WEBP", "AVIF", "HEIF", "JXL", "GIF", "TIFF", "BMP"]
)
def test_a_damaged_picture_is_read_or_called_unreadable(format):
    whole = sample("JPEG", progressive=True) if format == "progressive" else sample(format)
    limits, outcomes = Limits(200 << 20), set()
    for data in mutations(whole, format):
        for walk in WALKS:
            assert sum(len(part.body) for part in walk(data)) <= len(data)
        assert 0 <= Layout(data).unfinished <= 1
        reading = read_bytes(data, "a.jpg", limits=limits)
        if reading.fingerprint.is_incomplete:  # with its brand gone, it is taken for a video
            continue
        outcomes.add(bool(reading.problem))
        assert bool(reading.problem) != bool(reading.fingerprint.hashes)
        if reading.fingerprint.hashes and reading.fingerprint.format is not Format.RAW:
            with decoding():
                twins = [Source(data, reading.fingerprint.format, limits) for _ in range(2)]
                outcomes.add(facts.with_surplus_of_stills(SAME_BYTES, *twins).adds)
    assert outcomes == {True, False, ""}


@pytest.mark.parametrize("format", ["mp4", "matroska", "avi", "mpegts"])
def test_a_damaged_video_is_compared_or_called_unreadable(format):
    codec = "mpeg4" if format == "avi" else "libx264"
    made = encoded(frames()[:4], sound()[:6000], size=(32, 32), codec=codec, format=format)
    whole = remuxed(made, format, prepare=lambda out: out.metadata.update(title="a"))
    outcomes = set()
    for data in islice(mutations(whole, format), ROUNDS // 3):
        if (clip := movie_side(data).fingerprint.clip) and clip.glimpses:
            with suppress(UnreadableError):
                outcomes.add(compared(data, whole).kind)
    assert outcomes == {Kind.PIXEL, Kind.SIMILAR}


@pytest.mark.parametrize("kind", ["dng", "cr2", "cr3", "arw", "raf", "rw2"])
def test_a_damaged_raw_file_is_split_into_its_parts(kind):
    whole = getattr(raws, kind)()
    are_same = {parts_of(data).sensor == parts_of(whole).sensor for data in mutations(whole, kind)}
    assert are_same == {True, False}


def test_a_merge_of_damaged_files_and_sidecars_holds_once_it_is_written():
    limits, written = Limits(200 << 20), 0

    def side(data):
        return Side("", read_bytes(data, "a.jpg", limits=limits).fingerprint, data)

    keeper = side(encode(photo(0).resize((40, 30))))
    packets = list(mutations(XMP, "packets"))
    for data, note, sidecar in zip(
        mutations(sample("JPEG"), 2), packets, packets[::-1], strict=True
    ):
        copy = side(data)
        for notes, before in (
            (([("a.xmp", note)], XMP), ([], sidecar)) if copy.fingerprint.hashes else ()
        ):
            ours = Described(copy, modified=1e9, notes=tuple(notes))
            pair = ours, Described(keeper), Comparison(Kind.COPY, "")
            merged = merge(*pair, before, True, limits=limits)
            if merged.sidecar:
                again = merge(*pair, merged.sidecar, True, limits=limits)
                assert (again.sidecar, again.holds) == (None, not merged.blocked)
                written += 1
    assert written


def test_whatever_follows_a_jpeg_is_its_trailer():
    rng, whole = random.Random(1), sample("JPEG")
    for _ in range(ROUNDS):
        trailer = rng.choice([b"", whole, b"\xff\xd9"]) + rng.randbytes(rng.randrange(99))
        *_, last = walks.jpeg_segments(whole + trailer)
        assert last == (walks.TRAILER, trailer, len(whole))


ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    float("nan"),
    "",
    "..",
    "../x",
    "/etc/x",
    "a/../../x",
    "\0",
    "\ud800",
    [],
    {},
    [[]],
]


def with_odd_values(value):
    """`value`, with one thing in it replaced or dropped, in every way."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key in value:
            yield {k: v for k, v in value.items() if k != key}
            yield from (value | {key: odd} for odd in with_odd_values(value[key]))
    elif isinstance(value, list) and value:
        yield from ([odd, *value[1:]] for odd in with_odd_values(value[0]))


def test_a_damaged_record_or_intent_is_refused_or_stays_inside_its_folders(world, held):
    [record] = world.held()
    intent = Intent(Action.RESTORE, record, "user", targets=(record.lead.path,))
    for original in (record, intent):
        packed, refused = original.pack(), 0
        assert type(original).unpack(packed) == original
        odd = (json.dumps(value).encode() for value in with_odd_values(json.loads(packed)))
        for data in (*mutations(packed, 1), *odd):
            try:
                parsed = type(original).unpack(data)
            except RecordError:
                refused += 1
                continue
            parsed = parsed if isinstance(parsed, QuarantineRecord) else parsed.held
            parsed.as_json()
            for part in parsed.parts:
                assert is_within(os.path.normpath(part.path), parsed.root)
                assert is_within(os.path.normpath(part.held), parsed.quarantine)
        assert refused


def test_a_damaged_log_line_is_skipped_or_is_an_event():
    line = json.dumps(event_log.event("kept", "/a.jpg", reason="why")).encode()
    parsed = [event_log.parse(data) for data in (*mutations(line, 1), b"[" * 100_000)]
    assert None in parsed
    assert all(isinstance(event["path"], str) for event in parsed if event)


@given(st.binary(max_size=80).map(lambda name: name.decode(errors="surrogateescape")))
def test_any_name_has_a_stem_and_prints_as_one_line(name):
    assert stems_of(name)
    assert printable(name).replace("\u200c", "").replace("\u200d", "").isprintable()
