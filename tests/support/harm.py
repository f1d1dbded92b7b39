"""A whole file of each kind, and the ways in which disks and downloads harm one."""

import os
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import av
import numpy as np
import pillow_heif
from pictures import encode, photo
from systems import skip_on_windows

from dedupd.index import system
from dedupd.index.records import Stamp

pillow_heif.register_heif_opener()

_DNG = {262: 32803, 271: "Acme", 272: "X", 33421: (2, 2), 33422: b"\0\1\1\2", 50706: b"\1\4\0\0"}
_STILLS = {
    "jpg": {"format": "JPEG", "quality": 95},
    "progressive.jpg": {"format": "JPEG", "quality": 95, "progressive": True},
    "png": {"format": "PNG", "compress_level": 1},
    "webp": {"format": "WEBP", "quality": 98, "method": 0},
    "avif": {"format": "AVIF", "quality": 95, "speed": 10},
    "heic": {"format": "HEIF", "quality": 70, "enc_params": {"preset": "ultrafast"}},
    "gif": {"format": "GIF"},
    "bmp": {"format": "BMP"},
    "tif": {"format": "TIFF"},
    "lzw.tif": {"format": "TIFF", "compression": "tiff_lzw"},
}
_VIDEOS = {
    "mp4": ("mp4", "libx264", {}),
    "faststart.mov": ("mov", "libx264", {"movflags": "faststart"}),
    "mkv": ("matroska", "libx264", {}),
    "avi": ("avi", "mjpeg", {}),
    "m2ts": ("mpegts", "libx264", {}),
    "wmv": ("asf", "wmv2", {}),
}
KINDS = (*_STILLS, "dng", *_VIDEOS)


@cache
def whole(kind, seed=0, frames=24):
    """Some 50 to 300 kB. A video of 400 frames is over a megabyte, so a scan only samples it."""
    image = photo(seed, (384, 256))
    if kind in _STILLS:
        return encode(image, **_STILLS[kind])
    if kind == "dng":
        return encode(image.convert("L").convert("I;16"), "TIFF", tiffinfo=_DNG)
    format, codec, options = _VIDEOS[kind]
    rng, pixels = np.random.default_rng(seed), np.asarray(image.reduce(2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "video")
        with av.open(str(path), "w", format=format, options=options) as container:
            quick = {"preset": "ultrafast", "crf": "16"} if codec == "libx264" else {}
            stream = container.add_stream(codec, rate=24, options=quick)
            coder = stream.codec_context
            coder.height, coder.width = pixels.shape[:2]
            coder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            for n in range(frames):
                shown = np.roll(pixels, n, axis=1) ^ rng.integers(0, 16, pixels.shape, np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(shown)))
            container.mux(stream.encode())
        return path.read_bytes()


def _block(data, rng):
    return rng.randrange(len(data) // 3, len(data) * 3 // 4) // 4096 * 4096


def _replaced(data, at, part):
    return (data[:at] + part + data[at + len(part) :])[: len(data)]


def cut(data, rng):
    return data[: rng.randrange(len(data) // 3, len(data) * 9 // 10) | 1]


def lost_block(data, rng):
    return _replaced(data, _block(data, rng), bytes(4096))


def lost_start(data, _):
    return _replaced(data, 0, bytes(4096))


def lost_end(data, rng):
    """A download that was given its full size at the start."""
    return _replaced(data, _block(data, rng), bytes(len(data)))


def foreign_block(data, rng):
    return _replaced(data, _block(data, rng), rng.randbytes(2048))


def flipped(data, rng):
    at = rng.randrange(len(data) // 3, len(data) * 3 // 4)
    return _replaced(data, at, bytes([data[at] ^ 1 << rng.randrange(8)]))


def zeros(data, _):
    return bytes(len(data))


def emptied(*_):
    return b""


HARMS = cut, lost_block, lost_start, lost_end, foreign_block, flipped, zeros, emptied


def rewrite(path, data):
    """Its bytes change, and its inode and mtime do not."""
    before = path.stat()
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def rot(world, path, data):
    """As a disk does it: not even the ctime changes."""
    skip_on_windows("on Windows a program can set that time, so it proves no rot")
    rewrite(path, data)
    with world.open_state() as state:
        entry = state.catalog.entry(str(path))
        state.catalog.put(replace(entry, stamp=Stamp.of(system.stat(str(path)))))


def with_a_blank_end(data):
    """A download or a copy that was given its full size at the start, and then stopped."""
    at = len(data) // 3 // 4096 * 4096
    return data[:at] + bytes(len(data) - at)
