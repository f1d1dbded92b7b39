"""Generated RAW files, with the structure that each maker's have."""

import struct

import numpy as np
from movies import box
from pictures import encode, photo

from dedupd.index.raw.sony import unscrambled

WIDTH, HEIGHT = 96, 64
BYTE, TEXT, SHORT, LONG, BLOB = 1, 2, 3, 4, 7


def sensor(seed):
    return (np.asarray(photo(seed, (WIDTH, HEIGHT)).convert("L"), "<u2") * 200).tobytes()


def preview():
    return encode(photo(9, (WIDTH, HEIGHT)))


def directory(at, tags):
    """`tags` has a type and a value for each: bytes, or numbers. Long values follow the list."""
    listed, values, end = b"", b"", at + 6 + 12 * len(tags)
    for tag, (type, *value) in sorted(tags.items()):
        code = {SHORT: "H", LONG: "I"}.get(type)
        raw = struct.pack(f"<{len(value)}{code}", *value) if code else value[0]
        place = raw.ljust(4, b"\0") if len(raw) <= 4 else struct.pack("<I", end + len(values))
        listed += struct.pack("<HHI", tag, type, len(value) if code else len(raw)) + place
        values += raw + bytes(len(raw) % 2) if len(raw) > 4 else b""
    return struct.pack("<H", len(tags)) + listed + bytes(4) + values


def _tiff(header, seed, make, more, private=b"", sensor_tags=()):
    """The first directory is at 8, the sensor's at 1024, and the maker's private data at 2048."""
    data = sensor(seed)
    layout = {254: (LONG, 0), 256: (LONG, WIDTH), 257: (LONG, HEIGHT), 258: (SHORT, 16)}
    layout |= {259: (SHORT, 1), 262: (SHORT, 32803), 277: (SHORT, 1), 278: (LONG, HEIGHT)}
    layout |= {273: (LONG, 4096), 279: (LONG, len(data))}
    layout |= {33421: (SHORT, 2, 2), 33422: (BYTE, b"\0\1\1\2")} | dict(sensor_tags)
    main = {271: (TEXT, make + b"\0"), 272: (TEXT, b"Model 1\0"), 274: (SHORT, 1)} | more
    first = directory(8, main | (layout if header != b"II*\0" else {330: (LONG, 1024)}))
    below = directory(1024, layout) if header == b"II*\0" else b""
    start = (header + b"\x08\0\0\0" + first).ljust(1024, b"\0") + below.ljust(1024, b"\0")
    return start + private.ljust(2048, b"\0") + data


def dng(seed=0, sensor_tags=(), preview=b""):
    tags = {50706: (BYTE, b"\1\4\0\0"), 50708: (TEXT, b"One\0")}
    if preview:
        tags |= {254: (LONG, 1), 259: (SHORT, 6), 513: (LONG, 2048), 514: (LONG, len(preview))}
    return _tiff(b"II*\0", seed, b"Maker", tags, preview, sensor_tags)


def nef(seed=0):
    return _tiff(b"II*\0", seed, b"NIKON CORPORATION", {})


def orf(seed=0):
    return _tiff(b"IIRO", seed, b"OLYMPUS IMAGING CORP.", {})


def arw(seed=0, black=512):
    key, secret = 0x44332211, directory(2304, {0x7310: (SHORT, *[black] * 4)}).ljust(64, b"\0")
    places = {0x7200: (LONG, 2304), 0x7201: (LONG, 64), 0x7221: (BLOB, struct.pack("<I", key))}
    private = directory(2048, places).ljust(256, b"\0") + unscrambled(secret, key)
    more = {50740: (BYTE, struct.pack("<I", 2048)), 254: (LONG, 1), 259: (SHORT, 6)}
    return _tiff(b"II*\0", seed, b"SONY", more, private)


def cr2(seed=0):
    data, jpeg = sensor(seed), preview()
    main = {259: (SHORT, 6), 271: (TEXT, b"Canon\0"), 273: (LONG, 512), 279: (LONG, len(jpeg))}
    raw = {259: (SHORT, 6), 273: (LONG, 512 + len(jpeg)), 279: (LONG, len(data))}
    first = bytearray(directory(16, main))
    first[50:54] = struct.pack("<I", 256)  # the next directory
    start = b"II*\0\x10\0\0\0CR\2\0\0\1\0\0" + first
    return start.ljust(256, b"\0") + directory(256, raw).ljust(256, b"\0") + jpeg + data


def rw2(seed=0):
    jpeg = preview()
    at = 256 + len(jpeg) + len(jpeg) % 2
    tags = {1: (BLOB, b"0300"), 0x2E: (BLOB, jpeg), 271: (TEXT, b"Panasonic\0"), 0x118: (LONG, at)}
    tags |= {273: (LONG, 2**32 - 1), 279: (LONG, 0)}
    start = b"IIU\0\x18\0\0\0" + bytes.fromhex("88e774d8f8251d4d947a6e77822b5d6a")
    return (start + directory(24, tags)).ljust(at, b"\0") + sensor(seed)


def raf(seed=0):
    jpeg, data = preview(), sensor(seed)
    end = 148 + len(jpeg) + 4 - len(jpeg) % 4
    start = b"FUJIFILMCCD-RAW 0201FF129502FinePix".ljust(60, b"\0") + b"0100"
    places = struct.pack(">6I", 148, len(jpeg), end, 4, end + 4, len(data))
    return ((start.ljust(84, b"\0") + places).ljust(148, b"\0") + jpeg).ljust(end + 4, b"\0") + data


def cr3(seed=0):
    tags = box(b"CMT1", b"II*\0\x08\0\0\0" + directory(8, {271: (TEXT, b"Canon\0")}))
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + box(b"CNCV", b"CanonCR3_001/00")
    start = box(b"ftyp", b"crx \0\0\0\1crx isom") + box(b"moov", box(b"uuid", canon + tags))
    return start + box(b"mdat", sensor(seed))
