"""Read the private directories of a Sony ARW file, whose bytes change when a program moves them."""

import struct
from collections.abc import Collection

from dedupd.index.containers.tiff_directories import Directory, Span, Tiff, TiffTag
from dedupd.index.metadata.model.contents import Contents

_START, _LENGTH, _KEY, _FURTHER = 0x7200, 0x7201, 0x7221, 0x74C0
_MOST_SCRAMBLED_BYTES = 1 << 20
_MOST_DIRECTORIES = 64
_WORD = 0xFFFFFFFF


def read_private_data(tiff: Tiff, pointer: TiffTag, contents: Contents) -> list[Span]:
    """Gives the bytes that it takes up."""
    private = tiff.directory(struct.unpack(tiff.order + "I", pointer.raw)[0])
    add_entries(private, contents, but=(_START, _LENGTH))
    covered = [
        private.span,
        *((entry.start, entry.start + entry.size) for entry in private.entries),
    ]
    if not private.numbers(_START):
        return covered
    [start], [length] = private.numbers(_START), private.numbers(_LENGTH)
    keys = [entry.raw for entry in private.entries if entry.tag == _KEY]
    if length > _MOST_SCRAMBLED_BYTES:
        raise ValueError("private data that is too large")
    [key] = struct.unpack(tiff.order + "I", keys[0])
    start, end = int(start), int(start + length)
    plain = Tiff(tiff.data[:start] + unscrambled(tiff.data[start:end], key), tiff.order)
    add_entries(first := plain.directory(start), contents, but=(_FURTHER,))
    if len(further := first.numbers(_FURTHER)) > _MOST_DIRECTORIES:
        raise ValueError("too many directories")
    for at in filter(None, further):
        add_entries(plain.directory(int(at)), contents)
    return [*covered, (start, end)]


def add_entries(directory: Directory, contents: Contents, but: Collection[int] = ()) -> None:
    """A camera maker's private tags, each of which only the same value holds."""
    for entry in directory.entries:
        if not entry.is_whole:
            raise ValueError("a value outside the data")
        if entry.tag not in but:
            value = b"%d=%b." % (entry.tag, bytes(entry.raw))
            contents.add_bytes("the camera's private data", value)


def unscrambled(data: bytes, key: int) -> bytes:
    """Each word is XORed with the next of a sequence that the key starts. So it scrambles too."""
    words = []
    for _ in range(4):
        words.append(key := (key * 48828125 + 1) & _WORD)
    words[3] = (words[3] << 1 | (words[0] ^ words[2]) >> 31) & _WORD
    while len(words) < 127:
        words.append(((words[-4] ^ words[-2]) << 1 | (words[-3] ^ words[-1]) >> 31) & _WORD)
    while len(words) < 127 + len(data) // 4:
        words.append(words[-127] ^ words[-63])
    mask = b"".join(word.to_bytes(4) for word in words[127:]).ljust(len(data), b"\0")
    return bytes(a ^ b for a, b in zip(data, mask, strict=True))
